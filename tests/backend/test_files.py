import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from marionette_fights.backend.files import decode_text

WESTERN = "abc 01,;\nöéÆñ°€“”"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])))
@example("€5")
@example("coding: cp1252 é")
def test_unicode_text_is_read_as_it_was_saved(encoding, text):
    assert decode_text(f"# {text}".encode(encoding)) == f"# {text}"


@given(st.text(WESTERN))
def test_so_is_text_from_a_western_windows(text):
    assert decode_text(f"Höhe {text}".encode("cp1252")) == f"Höhe {text}"


def test_a_comment_in_another_encoding_leaves_the_numbers_whole():
    assert decode_text("# 地形、山\nv 1 2 3\n".encode("shift_jis")).endswith("\nv 1 2 3\n")

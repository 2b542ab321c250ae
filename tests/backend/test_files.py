import os

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.files import decode_text, protecting, staged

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


def write_set(target, text, *companions):
    with staged(target) as scratch:
        for name in (target.name, *companions):
            (scratch.parent / name).parent.mkdir(exist_ok=True)
            (scratch.parent / name).write_text(text)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_subfolder_is_merged_with_the_one_that_is_there(tmp_path):
    write_set(tmp_path / "a", "1", "textures/x", "textures/y")
    write_set(tmp_path / "b", "2", "textures/y")
    assert contents(tmp_path) == {"a": "1", "b": "2", "textures/x": "1", "textures/y": "2"}


def test_a_set_that_cannot_all_be_moved_in_leaves_the_old_set(tmp_path):
    write_set(tmp_path / "a", "old", "a.bin", "textures")
    with pytest.raises(MarionetteError, match="cannot write"):
        write_set(tmp_path / "a", "new", "a.bin", "a.json", "textures/x")
    assert contents(tmp_path) == dict.fromkeys(["a", "a.bin", "textures"], "old")


def test_a_companion_does_not_replace_an_input(tmp_path):
    write_set(tmp_path / "a", "old", "a.bin")
    with protecting([tmp_path / "a.bin"]), pytest.raises(MarionetteError, match="it is an input"):
        write_set(tmp_path / "a", "new", "a.bin")
    assert set(contents(tmp_path).values()) == {"old"}
    write_set(tmp_path / "a", "new", "a.bin")
    assert set(contents(tmp_path).values()) == {"new"}


def test_files_are_staged_in_a_folder_with_ordinary_permissions(tmp_path):
    """On Windows a file keeps the permissions of the folder that it was made in, and mode 0o700 means owner only."""
    umask = os.umask(0o002)
    try:
        (tmp_path / "ordinary").mkdir()
        with staged(tmp_path / "a") as scratch:
            assert scratch.parent.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    finally:
        os.umask(umask)

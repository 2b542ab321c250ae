"""`marionette draft`, and the examples of its page."""

import re

import pytest

from marionette_fights.backend.world.choreography.file import load_choreography


@pytest.fixture
def page(root):
    return (root / "docs" / "reference" / "beats.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_page_s_list_becomes_a_choreography(marionette, page, tmp_path, encoding):
    text = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1].replace("Ada", "Zo\u00eb")
    (tmp_path / "beats.txt").write_text(text, encoding=encoding, newline="\r\n")
    status, output, errors = marionette("draft", tmp_path / "beats.txt", "-o", tmp_path / "fight.json", "--fps=24")
    hits = load_choreography(tmp_path / "fight.json").hits
    assert (status, errors) == (0, "") and "frame   121  Rex: bite on Zo\u00eb, miss" in output
    assert [(hit.by, hit.action, hit.part, hit.reaction) for hit in hits] == [
        ("Rex", "bite", None, "miss"),
        ("Zo\u00eb", "slash", "shin.L", "stagger"),
        ("Zo\u00eb", "stab", None, "death"),
    ]


def test_the_page_s_lines_are_read_or_refused_as_it_says(marionette, page, tmp_path):
    def status(line):
        (tmp_path / "beats.txt").write_text(f"Cast: Ada is a hunter, Rex is a monster\n{line}")
        return marionette("draft", tmp_path / "beats.txt", "-o", tmp_path / "fight.json")[0]

    forms = re.findall(r"`((?:Ada|Rex) .*?)`", page[page.index("| Form |") : page.index("A part is")])
    refused = re.findall(r"^\| `(.*?)`", page[page.index("## What is refused") :], re.MULTILINE)
    assert {status(line) for line in forms} == {0} and {status(line) for line in refused} == {2}


def test_a_refusal_leaves_the_files_as_they_were(marionette, tmp_path):
    beats, fight = tmp_path / "beats.json", tmp_path / "fight.json"
    fight.write_text("an earlier draft")
    beats.write_text("The monster roars\nThe hunter slahses the monster")
    status, _, errors = marionette("draft", beats, "-o", fight)
    assert status == 2 and f"{beats}: line 2" in errors and "did you mean 'slash'" in errors
    beats.write_text("The monster roars")
    assert "an input" in marionette("draft", beats, "-o", beats)[2]
    assert marionette("draft", beats, "-o", fight, "--fps=nan")[0] == 2
    assert "cannot read the beat list" in marionette("draft", tmp_path / "none.txt", "-o", fight)[2]
    assert (beats.read_text(), fight.read_text()) == ("The monster roars", "an earlier draft")

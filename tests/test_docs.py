"""The manual's examples run, and its links lead somewhere."""

import re
import shutil

from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.take.take import load_take


def example(root, page, language, number=0):
    text = (root / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)[number]


def test_the_python_example(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example(root, "scripting.md", "python", 1), {})
    assert load_take(tmp_path / "take.npz").action_names(10)[0] == "roar"


def test_the_choreography_example_lands_its_hit(marionette, root, tmp_path):
    (tmp_path / "fight.json").write_text(example(root, "formats.md", "json"))
    shutil.copy(root / "scenes" / "hills.png", tmp_path)
    assert marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "take.npz")[0] == 0
    assert build_report(load_take(tmp_path / "take.npz")).hits[0].landed


def test_links(root):
    for page in (root / "README.md", *(root / "docs").glob("*.md")):
        for file, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            assert (page.parent / file).exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / file).read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]  # as on GitHub
                assert anchor in anchors, f"{page.name}: {anchor}"

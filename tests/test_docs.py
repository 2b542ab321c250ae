"""The docs' examples run, and their links lead somewhere."""

import re
import shutil

from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.take.take import load_take


def example(root, page, language, number=0):
    text = (root / "docs" / "reference" / page).read_text(encoding="utf-8")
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


def anchors_of(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_links(root):
    broken = []
    for page in (root / "README.md", root / "CHANGELOG.md", *(root / "docs").rglob("*.md")):
        for link in re.findall(r"\]\(([^)]+)\)", page.read_text(encoding="utf-8")):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.relative_to(root)}: {link}")
    assert not broken, "\n".join(broken)

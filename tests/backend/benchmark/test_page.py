import json

import pytest

from marionette_fights.backend.benchmark.page.definitions import SCENE_MEASURES, THRESHOLD_MEASURES
from marionette_fights.backend.benchmark.page.tables import number
from marionette_fights.backend.benchmark.targets import Target
from marionette_fights.backend.world.report.report import build_report


def test_the_manuals_page_is_made_from_the_stored_figures(marionette, root):
    status, page, _ = marionette("bench", "--from", root / "docs" / "measures.json", "--markdown")
    assert status == 0 and page == (root / "docs" / "measures.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "worst"),
    [
        ("standing_slide", max),
        ("floating", max),
        ("sunk_frames", max),
        ("worst_blow_depth", max),
        ("contacts_answered", min),
        ("unsupported_frames", max),
    ],
)
def test_the_readmes_figures_are_those_figures(root, name, worst):
    figures, readme = json.loads((root / "docs" / "measures.json").read_text()), (root / "README.md").read_text("utf-8")
    hills, level = (
        number(worst(figures[ground][name].values()), SCENE_MEASURES[name].unit) for ground in ("rules_on", "level")
    )
    assert f"| {hills} | {level} |" in readme


def test_every_measure_of_a_report_is_defined(take):
    assert list(build_report(take).measures) == [*SCENE_MEASURES, *THRESHOLD_MEASURES]


def test_a_miss_is_bold_even_where_rounding_hides_it():
    assert number(0.03001, "cm/s", Target(0.03)) == "**3.0 cm/s**" and number(0.03, "cm/s", Target(0.03)) == "3.0 cm/s"
    assert number(0.599, "%", Target(0.6, at_least=True)) == "**59.9%**"


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"machine": "x", "rules_on": 1}'])
def test_other_files_are_refused(marionette, tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    status, printed, error = marionette("bench", "--from", tmp_path / "a.json", "--markdown")
    assert (status, printed) == (2, "") and "bench --json" in error

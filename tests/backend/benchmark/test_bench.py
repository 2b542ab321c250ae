"""`marionette bench` runs each part, on the smallest samples, and the parts join into one page."""

import json

import pytest

from marionette_fights.backend.benchmark import blows, bodies, drills, intent, speed, suite
from marionette_fights.backend.training.clips import replay
from marionette_fights.backend.world.terrain.arena import rolling_arena
from marionette_fights.backend.world.terrain.formats.obj_files import write_obj

SHIPPED = ["monster", "hunter", "raptor", "wolf", "dragon"]


@pytest.fixture
def bench(marionette, monkeypatch):
    monkeypatch.setattr(suite, "QUICK", suite.Effort(1, 2, 2, 200, 1, 1, 1, 1, 1, 65, blows=1))
    monkeypatch.setattr(drills, "PATHS", {0: ((1.0, 0),), 1: ((1.0, 90),)})
    monkeypatch.setattr(intent, "PLAYS", 2)
    monkeypatch.setattr(intent, "_LIMP_SECONDS", 3)
    monkeypatch.setattr(intent, "_OUTCOME_SECONDS", (3, 4))
    monkeypatch.setattr(intent, "OUTFITS", {way: intent.OUTFITS[way] for way in ("fists", "sword")})
    monkeypatch.setattr(intent, "_PAUSE_SECONDS", 0.2)
    monkeypatch.setattr(speed, "_VARIATIONS", 2)
    monkeypatch.setattr(speed, "_SHORT_FIGHTS", 1)
    monkeypatch.setattr(replay, "_SLOW", 1.0)
    monkeypatch.setattr(blows, "_DIRECTIONS", 1)
    monkeypatch.setattr(bodies, "_PATH_SECONDS", 1)

    def run(*arguments):
        status, printed, errors = marionette("bench", "--quick", *arguments)
        assert status == 0, errors
        return printed

    return run


def test_the_parts_run_alone_and_join(bench, root, tmp_path):
    (tmp_path / "level.obj").write_bytes(write_obj(rolling_arena(1, 10, size=60, cell=2)))
    motion = ("--only=motion", "--only=notes", "--only=drills", "--only=pair", "--terrain", tmp_path / "level.obj")
    others = ("--only=speed", "--only=loading", "--only=painter", "--only=sets", "--only=grabs", "--against", root)
    for name, options in (("a.json", motion), ("b.json", others)):
        (tmp_path / name).write_text(bench("--json", *options))
    joined = ("--from", tmp_path / "a.json", "--from", tmp_path / "b.json")
    figures, page = json.loads(bench("--json", *joined)), bench("--markdown", *joined)

    for part in ("rules_on", "free_fights", "level", "clip_table", "rules_off"):
        assert list(figures[part]["slide"]) == SHIPPED
    assert all(figures["rules_on"]["slide"][body] < figures["rules_off"]["slide"][body] for body in SHIPPED)
    assert figures["level"]["slide"] != figures["rules_on"]["slide"] != figures["clip_table"]["slide"]
    assert sorted(figures["each_body"]) == sorted(figures["struck"]) == sorted(SHIPPED)
    assert figures["hits"]["landed"] == figures["keyed_blows"]["hits"] == 1 and figures["joins"]["largest_drift"] < 1e-4
    assert figures["groups"].keys() == {"duel", "hunt"} and figures["terrain"].keys() == {"height_map", "level"}
    assert figures["hunter"].keys() == {"interruptions", "gap_at_range", "paths", "goes_round"}
    assert 0 < figures["speed"]["whole_step"]["networks_share"] < 1
    assert (
        page.partition("\n## Figures from outside")[0].count("\n### ") == 18
        and "`level.obj`" in page
        and "times faster than in checkout" in page
    )
    assert figures["sets"]["fights"].keys() == {"Tavern", "Deck"} and figures["sets"]["throws"]["trials"] == 1
    assert figures["grabs"]["held"] == figures["rides"]["held"] == 1
    assert figures["notes"]["poses"]["degrees"] < 1
    assert "clip table and rules" in bench(*joined)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--only=level",), "give it with --terrain"),
        (("--only=level", "--terrain=gone.obj"), "gone.obj"),
        (("--only=blows", "--terrain=a.obj"), "add --only level"),
        (("--only=blows", "--set=a.obj"), "add --only sets"),
        (("--only=blows", "--shot=a.npz"), "add --only painter"),
        (("--only=blows", "--against=."), "add --only speed"),
        (("--only=speed", "--against=nowhere"), "nowhere is not a checkout"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(marionette, arguments, words):
    status, printed, errors = marionette("bench", *arguments)
    assert (status, printed) == (2, "") and words in errors

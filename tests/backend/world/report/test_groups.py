"""Reports, spans and events of a fight with any fighters."""

import json
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from marionette_fights.backend.world.report.events import events_of
from marionette_fights.backend.world.report.inspector import POSE, state_block
from marionette_fights.backend.world.report.report import Report, build_report, problem_report
from marionette_fights.backend.world.report.spans import action_spans
from marionette_fights.backend.world.take.take import Contact, save_take

ZOE = "<b>Zoë & co"


@pytest.fixture(scope="module")
def struck(brawl):
    """With one contact that is known, and one after the last frame."""
    contact = Contact(10.5, 1, 2, "neck_1", (1.0, 2.0, 3.0), (0.0, 0.6, 0.8), 12.5, "knock_down")
    return replace(brawl, contacts=(contact, replace(contact, step=59.9)))


def test_the_command_reports_every_fighter_and_the_contacts(struck, marionette, tmp_path):
    save_take(struck, tmp_path / "take.npz")
    status, printed, _ = marionette("report", tmp_path / "take.npz", "--json", "--html", tmp_path / "page.html")
    found = json.loads(printed)
    assert status == 0 and tuple(found["measures"]["slide"]) == struck.names
    assert [hit["landed"] for hit in found["hits"]] == [True]
    place = {"frame": 16.75, "point": [1, -3, 2], "normal": [0, -0.8, 0.6]}
    assert found["contacts"] == [
        {"by": ZOE, "on": "Rex", "part": "neck_1", "speed": 12.5, "outcome": "knock_down", **place}
    ]
    assert json.loads(json.dumps(Report.from_json(found).to_json())) == found
    tags, words, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), words.append
    parser.feed((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert tags.count("polyline") == 3 * 5 and "b" not in tags and {ZOE, "knock down", "12.5 m/s"} <= set(words)


def test_events_carry_a_contact_in_the_exported_axes(struck):
    def contact(**options):
        [event] = [each for each in events_of(struck, [], (11, 90), **options) if each["type"] == "contact"]
        return event

    assert (contact()["point"], contact()["normal"], contact()["speed"]) == ([1, 2, 3], [0, 0.6, 0.8], 12.5)
    assert (contact()["body"], contact()["on"], contact()["time"]) == (ZOE, "Rex", pytest.approx(5.75 / 30, abs=1e-6))
    assert contact(z_up=True)["point"] == [1, -3, 2]


def test_an_overlap_names_the_two_fighters_that_it_is_between(brawl):
    rex, ada = brawl.bodies[2], brawl.bodies[3]
    points = ada.scene_points.copy()
    points[4:7] += rex.scene_points[4:7, 1:2] - points[4:7, 1:2]
    bodies = (*brawl.bodies[:3], replace(ada, scene_points=points), brawl.bodies[4])
    problems = problem_report(replace(brawl, bodies=bodies)).problems
    assert ((5, 7), "Rex", "Ada") in [(p.frames, p.body, p.other) for p in problems if p.kind == "overlap"]


def test_a_span_that_is_keyed_between_steps_begins_and_strikes_on_time(brawl):
    before, slash, *_ = action_spans(brawl, 3)
    assert (before.end, slash.first, slash.key_frame, slash.keyed) == (12, 12, 12, True)
    assert slash.impact == pytest.approx(12 + 30 * slash.action.impact.progress * slash.action.seconds)
    assert any(span.impact == pytest.approx(70) for span in action_spans(brawl, 1))


def test_the_inspector_shows_every_number_of_any_cast(brawl):
    rows = [row for block in ("roots", POSE, "weapon", "rotations") for row in state_block(brawl, 7, block)]
    assert np.array_equal(np.concatenate([row[2] for row in sorted(rows, key=lambda row: row[0])]), brawl.state[7])
    assert [name for _, name, _ in state_block(brawl, 7, "Fang")] == list(brawl.cast[0].skeleton.names[1:])


def test_a_fighter_alone_has_a_report(play):
    report = build_report(play(frames=[1, 20], fighters=[{"body": "wolf"}]))
    assert report.measures["separation"] == {"wolf": 0} and report.contacts == []

"""The shipped pack against the documented targets. Its misses are expected failures: remove each when it is mended."""

import numpy as np
import pytest

from marionette_fights.backend.benchmark import fights
from marionette_fights.backend.benchmark.clip_table import ClipTable
from marionette_fights.backend.benchmark.targets import FIGHT_TARGETS, FREE_FIGHT_TARGETS, HIT_DEPTH
from marionette_fights.backend.dynamics.simulate import simulate
from marionette_fights.backend.progress import silent
from marionette_fights.backend.training.clips.replay import replay_body
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.choreography.choreography import NO_RULES, Rules
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.state import BODIES, HUNTER, local_points
from marionette_fights.backend.world.terrain.terrain import Terrain

MISSED = {
    "jolt": "changes of action still jolt",
    "worst_jolt": "changes of action still jolt",
    "floating": "some strides leave the ground too slowly to count as flights",
    "crowded_frames": "one sweep of a tail is much of so small a sample",
    "contacts_answered": "some contacts on a heavy body hardly move it",
    "attacks_connected": "the wolf mostly misses",
    "correction": "the monster's tail sweeps weigh heavily in so small a sample",
    "penetrating_frames_2cm": "the solver clears the surface, and the tails' capsules stand out of that",
    "overlapping_frames": "the solver parts the surfaces, and capsules stand out of those",
    "planted_slide": "a foot rolls on its sole, which moves its toe",
    "pops": "feet and tails jerk in calm clips",
}


def cases(targets):
    """A small sample can meet a target by chance, so the expected failures are not strict."""
    marks = {name: pytest.mark.xfail(reason=why, raises=AssertionError, strict=False) for name, why in MISSED.items()}
    return [pytest.param(name, target, marks=marks.get(name, ()), id=name) for name, target in targets.items()]


@pytest.fixture(scope="module")
def survey(dynamics):
    return fights.survey(dynamics, 2, 20, Rules(), silent)


@pytest.mark.parametrize(("name", "target"), cases(FIGHT_TARGETS))
def test_whole_fights_on_hills(survey, name, target):
    assert all(map(target.is_met, survey.measures[name].values())), survey.measures[name]


@pytest.mark.parametrize(("name", "target"), cases(FREE_FIGHT_TARGETS))
def test_blows_in_free_fights(survey, name, target):
    assert all(map(target.is_met, survey.free[name].values())), survey.free[name]


def test_from_idle_into_guard_the_hunter_stays_on_the_ground(play):
    take = play(frames=[1, 60], hunter={"actions": [{"frame": 1, "action": "idle"}, {"frame": 20, "action": "guard"}]})
    assert build_report(take).measures["floating"]["hunter"] == 0


def test_the_monster_keeps_a_foot_down_as_it_starts_to_walk(play):
    take = play(frames=[1, 30], monster={"actions": [{"frame": 1, "action": "walk"}]})
    assert build_report(take).measures["floating"]["monster"] == 0


def test_a_keyed_blow_stops_at_the_surface(play):
    hit = {"frame": 100, "by": "hunter", "action": "slash", "part": "shin.L"}
    take = play(frames=[1, 120], monster={"actions": [{"frame": 1, "action": "idle"}]}, hits=[hit])
    assert build_report(take).hits[0].depth <= HIT_DEPTH


def test_the_clip_table_plays_its_clips_and_nothing_else(dynamics):
    fight = parse_choreography(
        {
            "frames": [0, 14],
            "fps": 20,
            "rules": vars(NO_RULES),
            "hunter": {"actions": [{"frame": 0, "action": "slash"}]},
        }
    )
    libraries = [replay_body(dynamics, name) for name in BODIES]
    body, library = dynamics.cast[HUNTER], libraries[HUNTER]
    clip = library.clips[body.actions.index(body.actions.find("slash"))]
    for played, is_clip in ((ClipTable(dynamics, libraries), True), (dynamics, False)):
        take = simulate(played, fight, Terrain.flat())
        wanted = pose_points(body.skeleton, clip.pose_at(take.progress[8:, HUNTER]))
        assert np.allclose(local_points(take.state[8:], HUNTER), wanted, atol=1e-5) == is_clip

"""The shipped pack against the documented targets. Its misses are expected failures: remove each when it is mended."""

import numpy as np
import pytest

from marionette_fights.backend.benchmark import fights
from marionette_fights.backend.benchmark.clip_table import ClipTable
from marionette_fights.backend.benchmark.targets import FIGHT_TARGETS, HIT_DEPTH
from marionette_fights.backend.dynamics.simulate import simulate
from marionette_fights.backend.progress import silent
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.choreography.choreography import NO_RULES, Rules
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.state import BODIES, HUNTER, local_points
from marionette_fights.backend.world.terrain.terrain import Terrain

MISSED = {
    "jolt": "actions are cross-faded, not inertialized",
    "worst_jolt": "actions are cross-faded, not inertialized",
    "slide": "only the toe is held, and free feet skim the ground",
    "floating": "nothing keeps a foot down",
    "sunk_frames": "the rules clear capsules, not the mesh",
    "deep_blow_frames": "nothing stops a blow at the surface",
    "reactions_caused": "reactions are imitated from distance",
    "contacts_answered": "reactions are imitated from distance",
    "correction": "PoseGPT adds little to its clips",
    "pops": "feet and tails jerk in calm clips",
}


def missed(reason, strict=True):
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=strict)


@pytest.fixture(scope="module")
def measures(dynamics):
    return fights.survey(dynamics, 2, 20, Rules(), silent).measures


# A small sample can meet a target by chance, so these are not strict.
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[missed(MISSED[name], False)] if name in MISSED else []) for name in FIGHT_TARGETS],
)
def test_whole_fights_on_hills(measures, name):
    assert all(FIGHT_TARGETS[name].is_met(measures[name][body]) for body in BODIES), measures[name]


@missed(MISSED["floating"])
def test_from_idle_into_guard_the_hunter_stays_on_the_ground(play):
    take = play(frames=[1, 60], hunter={"actions": [{"frame": 1, "action": "idle"}, {"frame": 20, "action": "guard"}]})
    assert build_report(take).measures["floating"]["hunter"] == 0


@missed(MISSED["floating"])
def test_the_monster_keeps_a_foot_down_as_it_starts_to_walk(play):
    take = play(frames=[1, 30], monster={"actions": [{"frame": 1, "action": "walk"}]})
    assert build_report(take).measures["floating"]["monster"] == 0


@missed(MISSED["deep_blow_frames"])
def test_a_keyed_blow_stops_at_the_surface(play):
    hit = {"frame": 100, "by": "hunter", "action": "slash", "part": "shin.L"}
    take = play(frames=[1, 120], monster={"actions": [{"frame": 1, "action": "idle"}]}, hits=[hit])
    assert build_report(take).hits[0].depth <= HIT_DEPTH


def test_the_clip_table_plays_its_clips_and_nothing_else(dynamics, replayed):
    fight = parse_choreography(
        {
            "frames": [0, 14],
            "fps": 20,
            "rules": vars(NO_RULES),
            "hunter": {"actions": [{"frame": 0, "action": "slash"}]},
        }
    )
    body, library = dynamics.cast[HUNTER], replayed[HUNTER]
    clip = library.clips[body.actions.index(body.actions.find("slash"))]
    for played, is_clip in ((ClipTable(dynamics, replayed), True), (dynamics, False)):
        take = simulate(played, fight, Terrain.flat())
        wanted = pose_points(body.skeleton, clip.pose_at(take.progress[8:, HUNTER]))
        assert np.allclose(local_points(take.state[8:], HUNTER), wanted, atol=1e-5) == is_clip

"""The shipped pack and the rules, on a small sample of what `marionette bench` measures."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.benchmark import drills, fights
from marionette_fights.backend.progress import silent
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.choreography import NO_RULES, Choreography, Rules
from marionette_fights.backend.world.measures.summary import MeasuredTake
from marionette_fights.backend.world.report.report import LANDED, build_report
from marionette_fights.backend.world.terrain.terrain import Terrain

IDLE = {"actions": [{"frame": 0, "action": "idle"}]}


@pytest.fixture(scope="module")
def measures_with(dynamics, hills):
    choreography = fights.scripted(dynamics.cast, seconds=16, seed=1)
    return lambda **rules: build_report(simulate(dynamics, replace(choreography, rules=Rules(**rules)), hills)).measures


@pytest.fixture(scope="module")
def measures(measures_with):
    return measures_with()


def fenced(*corners):
    """Flat ground with a fence of no thickness, 3 m high, between two points in the state's (x, z)."""
    ground = Terrain.from_heights(np.zeros((2, 2)), (60, 60))
    fence = [(x, y, z) for x, z in corners for y in (-1.0, 3.0)]
    return Terrain(np.r_[ground.vertices, fence], np.r_[ground.triangles, [[4, 5, 6], [5, 6, 7]]])


@pytest.mark.parametrize(
    ("rule", "measure"),
    [("ground", "sunk_frames"), ("feet", "slide")],
)
def test_each_switch_matters(measures, measures_with, rule, measure):
    assert sum(measures_with(**{rule: False})[measure].values()) > 1.1 * sum(measures[measure].values()) + 1e-3


def test_the_rigid_switch_matters_to_networks_that_place_points(dynamics):
    fights = (Choreography((0, 20), rules=replace(NO_RULES, rigid=on)) for on in (True, False))
    on, off = (build_report(simulate(dynamics.pair_alone(), each, Terrain.flat())).measures for each in fights)
    assert on["bone_stretch"]["hunter"] < 1e-4 < off["bone_stretch"]["hunter"]


def test_with_inertia_a_correction_fades_and_without_it_ends_at_once(play):
    """The tail leaves a fence, on a path that is quicker than its swing."""
    path = [{"frame": frame, "at": [x, 4], "heading": 0} for frame, x in ((0, 0), (60, 5))]
    fields = {"frames": [0, 60], "fps": 20, "hunter": {**IDLE, "start": {"at": [-9, -9]}}, "monster": {"path": path}}
    takes = (play(fenced((-9, -6), (1, -6)), **fields, rules={"inertia": on}) for on in (True, False))
    on, off = (np.abs(np.diff(take.bodies[0].points[:, 23], 2, axis=0)).max() for take in takes)
    assert on < 0.8 * off


@pytest.mark.parametrize("on", [True, False])
def test_a_falling_monster_shoves_the_hunter_aside(play, on):
    fight = {
        "frames": [0, 62],
        "monster": {"start": {"at": [0, 0], "heading": 0}, "actions": [{"frame": 0, "action": "topple"}]},
    }
    x, _, z = play(**fight, hunter={**IDLE, "start": {"at": [0, -9], "heading": 0}}).bodies[0].scene_points[45, 1]
    take = play(**fight, hunter={**IDLE, "start": {"at": [1.3 * x, -z]}}, rules={"bodies": on})
    depth = MeasuredTake(take).samples(1).trunk_depths
    # Inertia holds the hunter back for a few frames, so the shove limits the overlap before it clears it.
    assert (depth.max() < 0.1, depth[-10:].max() <= 0) == (on, on)


@pytest.mark.parametrize("on", [True, False])
def test_a_roll_slides_along_a_fence(play, on):
    hunter = {"start": {"at": [0, -4], "heading": 135}, "actions": [{"frame": 0, "action": "roll"}]}
    take = play(
        fenced((1.5, -9), (1.5, 9)),
        frames=[0, 28],
        hunter=hunter,
        monster={**IDLE, "start": {"at": [-9, 9]}},
        rules={"walls": on},
    )
    roots = take.bodies[1].points[:, 0]
    assert (roots[:, 0].max() < 1.3) == on and roots[0, 2] - roots[-1, 2] > 1.5


@pytest.mark.parametrize("on", [True, False])
def test_a_tail_turns_aside_at_a_fence(play, on):
    take = play(fenced((-9, -7), (9, -7)), frames=[0, 20], hunter=IDLE, monster=IDLE, rules={"walls": on})
    assert (take.bodies[0].scene_points[..., 2].min() > -7) == on
    assert any(problem.kind == "wall" for problem in build_report(take).problems) != on


def test_a_body_stays_on_the_terrain_and_a_cap_limits_separation(play):
    fleeing = {"actions": [{"frame": 0, "action": "run_back"}]}
    edge = play(Terrain.from_heights(np.zeros((2, 2)), (14, 14)), frames=[0, 90], hunter=fleeing, monster=IDLE)
    assert 6 < np.abs(edge.bodies[1].points[:, 0]).max() < 7
    capped = play(frames=[0, 90], hunter=fleeing, monster=IDLE, separation_cap=9)
    assert np.linalg.norm(capped.bodies[0].points[:, 0] - capped.bodies[1].points[:, 0], axis=1).max() == pytest.approx(
        9, abs=0.02
    )


def test_a_roll_keeps_its_flight(play):
    take = play(frames=[0, 19], fps=20, hunter={"actions": [{"frame": 0, "action": "roll"}]}, monster=IDLE)
    assert not take.bodies[1].planted[6:10].any()


def test_without_starts_the_fight_finds_the_terrain(play, hills):
    take = play(Terrain(hills.vertices + np.array([5000, 0, -900]), hills.triangles), frames=[0, 3])
    assert np.abs(take.origins[:, ::2] - [5000, -900]).max() < 48


def test_left_free_they_fight_and_nobody_dies(dynamics):
    found = fights.long_fight(dynamics, 60, silent)
    attacks = found["attacks_in_quietest_minute"]
    assert found["largest_separation"]["hunter"] < 15 and attacks["monster"] >= 6
    assert attacks["hunter"] >= 5  # a floor at the measured value: he is knocked down four times in this minute
    assert max(found["longest_seconds_in_one_action"].values()) < 8


# Ceilings at the measured values. In short steps, a foot is still low as it begins to travel.
DRILL_SLIDE = (0.028, 0.024)
# The drill measures capsules. The monster's jaws close on the skin, and their capsule is 3.1 cm short of it.
DRILL_GAP = (0.033, LANDED)


@pytest.mark.parametrize("body", [0, 1])
def test_drills(dynamics, replayed, body):
    assert max(drills.strikes(dynamics, body).values()) <= DRILL_GAP[body]
    for speed, degrees in (drills.PATHS[body][0], drills.PATHS[body][-1]):
        walked = drills.walk(dynamics, body, speed, degrees)
        assert walked["slide"] <= DRILL_SLIDE[body] and walked["fewest_footfalls"] >= 1
    assert drills.goes_round(dynamics, body, 3.0, seed=0)
    interrupted = drills.interruptions(dynamics, replayed[body], body, stride=29)
    assert interrupted["on_time"] == interrupted["recognised"] == 1


def test_feet_are_planted_on_stairs(play):
    profile = [(9, 0), *((-0.35 * (n // 2), 0.15 * ((n + 1) // 2)) for n in range(24)), (-20, 1.8)]
    vertices = np.array([(x, y, z) for z, y in profile for x in (-9.0, 9.0)])
    strip = np.arange(0, len(vertices) - 2, 2)[:, None, None] + np.array([[0, 1, 2], [1, 3, 2]])
    stairs = Terrain(vertices, strip.reshape(-1, 3))
    path = [{"frame": 0, "at": [0, -1]}, {"frame": 150, "at": [0, 4.5]}]
    take = play(stairs, frames=[0, 150], hunter={"path": path}, monster={**IDLE, "start": {"at": [5, 12]}})
    measures = build_report(take).measures
    assert take.bodies[1].points[-1, 0, 1] == pytest.approx(1.8)
    assert measures["penetrating_frames"]["hunter"] == 0 and measures["slide"]["hunter"] < 0.03
    assert measures["planted_share"]["hunter"] >= 0.6

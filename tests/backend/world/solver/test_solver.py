"""The compiled geometry, against plain numpy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.world.body.bridge import Pose, pose_points, world_rotations
from marionette_fights.backend.world.choreography.choreography import Rules
from marionette_fights.backend.world.geometry.rotations import about_axis, quaternion_from, unit
from marionette_fights.backend.world.solver import cones
from marionette_fights.backend.world.solver.cones import least_gap
from marionette_fights.backend.world.solver.constraints import FIRM, PIN, Pin, feet_held_at
from marionette_fights.backend.world.solver.ground import floor_of, ground_height
from marionette_fights.backend.world.solver.smoothing import SMOOTHING_SECONDS, factorise, smooth
from marionette_fights.backend.world.solver.solve import MOST_TURN, solve_window
from marionette_fights.backend.world.solver.solver import Solver, arrays_of
from marionette_fights.backend.world.solver.touching import first_touch
from marionette_fights.backend.world.steps.memory import Memory
from marionette_fights.backend.world.steps.standing import BUSY
from marionette_fights.backend.world.steps.step_solve import solve_step
from marionette_fights.backend.world.terrain.terrain import Terrain

SEEDS = st.integers(0, 10_000)


def cone(start, end, *radii):
    row = np.zeros((1, cones.CONE_SIZE))
    row[0, : cones.THICKEST] = *start, *end, *radii, 1, 1, 1, 0, 1, 0, 0, 0
    row[0, [cones.THICKEST, cones.BOUND]] = max(radii), max(radii) + np.linalg.norm(np.subtract(end, start)) / 2
    return row


def bent(skeleton, random):
    turns = unit(np.array([1, 0, 0, 0]) + random.normal(0, 0.05, (len(skeleton.names), 4)))
    return Pose(np.zeros(3), skeleton.rest[1].copy(), turns)


@given(SEEDS)
def test_the_ground_is_the_terrains(hills, seed):
    x, z = np.random.default_rng(seed).uniform(-55, 55, 2)
    wanted = float(hills.ground(np.array([x, 0, z]), 0.0).height)
    assert ground_height(floor_of(hills), x, z, 0.0) == pytest.approx(wanted, abs=1e-5, nan_ok=True)


@given(SEEDS)
def test_the_gap_between_cones_is_that_of_their_nearest_balls(seed):
    random, shares = np.random.default_rng(seed), np.linspace(0, 1, 200)[:, None]
    ends, radii = random.uniform(-1, 1, (2, 2, 3)), random.uniform(0.05, 0.12, (2, 2))
    (a, b), (r, s) = ([first + shares * (last - first) for first, last in each] for each in (ends, radii))
    wanted = (np.linalg.norm(a[:, None] - b, axis=2) - r - s.T).min()
    found = least_gap(cone(*ends[0], *radii[0]), cone(*ends[1], *radii[1]), 9.0).metres
    assert found == pytest.approx(wanted, abs=0.01)


@given(st.floats(-0.6, 0.6))
def test_a_blade_that_crosses_a_limb_within_one_step_touches_it(x):
    was, now = (cone((0, 1, 0), (side, 1, 1.2), 0.02, 0.02) for side in (-1.5, 1.5))
    limb = cone((x, 0, 1), (x, 2, 1), 0.05, 0.05)
    row, share, point, _, moved = first_touch(was, now, limb, limb, 0.03)
    assert row == 0 and 0 < share < 1 and point[0] < x and moved[0] > 1


@given(SEEDS)
def test_a_pin_is_met_with_the_feet_held_and_stiff_joints_left_alone(cast, seed):
    random, skeleton = np.random.default_rng(seed), cast[1].skeleton
    solver, pose, hand = Solver(skeleton, Terrain.flat()), bent(skeleton, random), skeleton.names.index("hand.L")
    pose.hips[1] -= 0.1
    before, feet = pose_points(skeleton, pose), feet_held_at(solver.footprints(pose), FIRM)
    assert np.allclose(solver.points(pose), before)
    goal = before[hand] + random.uniform(-0.1, 0.1, 3)
    stiff = 1.0 * (np.arange(len(before)) == skeleton.names.index("chest"))
    pins = np.array([Pin(0, hand, goal, FIRM)], PIN)
    solved = solver.solved(pose, solver.unconstrained(1)._replace(freedom=1 - stiff[None], feet=feet[None], pins=pins))
    after = pose_points(skeleton, solved)
    assert np.abs(after[hand] - goal).max() < 0.002 and np.abs(after - before)[skeleton.toes].max() < 0.01
    assert np.array_equal(solved.rotations[stiff > 0], pose.rotations[stiff > 0])


def test_no_row_is_dropped_however_many_there_are(cast):
    skeleton, random = cast[0].skeleton, np.random.default_rng(0)
    solver, pose = Solver(skeleton, Terrain.flat()), bent(skeleton, random)
    goals = pose_points(skeleton, pose) + np.array([0.0, 0.05, 0.0])
    goals[skeleton.names.index("tail_tip")] = pose_points(skeleton, pose)[skeleton.names.index("tail_tip")]
    joints = [*skeleton.toes] * 40 + [skeleton.names.index("tail_tip")]
    pins = np.array([Pin(0, joint, goals[joint], FIRM) for joint in joints], PIN)
    after = solver.points(solver.solved(pose, solver.unconstrained(1)._replace(pins=pins)))
    assert after[joints] == pytest.approx(goals[joints], abs=0.001)


@given(SEEDS, st.integers(1, 12))
def test_smoothing_gives_the_least_of_its_cost(seed, count):
    random, pull = np.random.default_rng(seed), 7.0
    seconds = np.cumsum(random.uniform(0.01, 0.05, count))
    freedom, wanted = 1.0 * (random.random((count, 2)) < 0.8), random.normal(size=(count, 2, 3))
    slopes = np.diff(np.eye(count), axis=0) / np.diff(seconds)[:, None]
    bends = 2 * SMOOTHING_SECONDS**2 * np.diff(slopes, axis=0) / (seconds[2:] - seconds[:-2])[:, None]
    found = wanted.copy()
    smooth(factorise(seconds, freedom, pull), found)
    for joint, is_free in enumerate(freedom.T > 0):
        slope = (np.eye(count) + bends.T @ bends) @ found[:, joint] + pull * (found - wanted)[:, joint]
        assert slope[is_free] == pytest.approx(0, abs=1e-6)
        assert found[~is_free, joint] == pytest.approx(wanted[~is_free, joint], abs=1e-3)


def test_a_window_leads_smoothly_into_a_pin_on_one_frame(cast):
    skeleton, frames = cast[1].skeleton, 25
    solver, hand = Solver(skeleton, Terrain.flat()), skeleton.names.index("hand.L")
    reference = Pose.stacked([bent(skeleton, np.random.default_rng(1))] * frames)
    start = pose_points(skeleton, reference)[0, hand]
    pins = np.array([Pin(12, hand, start + np.array([0.0, 0.0, 0.2]), FIRM)], PIN)
    poses, debts = reference.widened(), np.zeros((frames, len(skeleton.names), 3))
    given = solver.figure, solver.floor, solver.unconstrained(frames)._replace(pins=pins), np.arange(frames) / 30
    for _ in range(4):
        solve_window(*given, arrays_of(reference), arrays_of(poses), debts, MOST_TURN)
    ahead = (pose_points(skeleton, poses)[:, hand] - start)[:, 2]
    assert ahead[12] == pytest.approx(0.2, abs=0.002) and np.abs(ahead[[0, -1]]).max() < 0.03
    assert np.all(np.diff(ahead[6:13]) > 0) and np.abs(np.diff(ahead, 2)).max() < 0.2 / (30 * SMOOTHING_SECONDS) ** 2


def stood(skeleton, pose, contacts):
    """Each of twenty steps' pose and planted feet."""
    solver = Solver(skeleton, Terrain.flat())
    memory = Memory.empty(solver.figure)
    constraints = solver.out_of_terrain(Rules(), pose.root)
    return [solve_step(solver, Rules(), pose, np.array(contacts), False, constraints, memory)[::2] for _ in range(20)]


@pytest.mark.parametrize(("degrees", "left"), [(4, 0), (40, 40)])
def test_a_sole_that_is_nearly_flat_is_laid_flat_and_a_lifted_heel_is_left(cast, degrees, left):
    skeleton = cast[1].skeleton
    pose, foot = Pose(np.zeros(3), skeleton.rest[1] - [0, 0.05, 0], np.zeros((34, 4))), skeleton.legs[0].foot
    pose.rotations[:, 0], pose.rotations[foot] = 1, quaternion_from(about_axis([1, 0, 0], np.radians(degrees)))
    solved, planted = stood(skeleton, pose, [1.0, 1.0])[-1]
    assert np.degrees(np.arccos(world_rotations(skeleton, solved)[foot, 1, 1])) == pytest.approx(left, abs=1)
    assert planted.all()


@pytest.mark.parametrize("busy", [0, 1])
def test_a_body_that_nothing_holds_up_does_not_stand_on_a_busy_foot(cast, busy):
    pose = bent(cast[1].skeleton, np.random.default_rng(0))
    planted = np.array([feet for _, feet in stood(cast[1].skeleton, pose, np.roll([BUSY, 0.0], busy))])
    assert not planted[:, busy].any() and planted[-1, 1 - busy]

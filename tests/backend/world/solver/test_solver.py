"""The compiled geometry, against plain numpy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.world.body.bridge import Pose, pose_points, world_rotations
from marionette_fights.backend.world.choreography.choreography import Rules
from marionette_fights.backend.world.geometry.rotations import about_axis, quaternion_from, unit
from marionette_fights.backend.world.solver.cones import least_gap
from marionette_fights.backend.world.solver.footwork import BUSY
from marionette_fights.backend.world.solver.ground import floor_of, ground_height
from marionette_fights.backend.world.solver.solver import Extras, Solver
from marionette_fights.backend.world.solver.stepping import Memory
from marionette_fights.backend.world.solver.tasks import FIRM
from marionette_fights.backend.world.solver.touching import first_touch
from marionette_fights.backend.world.terrain.terrain import Terrain

SEEDS = st.integers(0, 10_000)


def cone(start, end, *radii):
    return np.array([[*start, *end, *radii, 1, 1, 1, 0, 1, 0, 0, 0]], float)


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
    found = least_gap(cone(*ends[0], *radii[0]), cone(*ends[1], *radii[1]), (0.0, 0.0, 0.0), 9.0)[0]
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
    before, feet = pose_points(skeleton, pose), solver.feet(pose)
    assert np.allclose(solver.points(pose), before)
    feet[:, 7], goal = FIRM, before[hand] + random.uniform(-0.1, 0.1, 3)
    stiff = 1.0 * (np.arange(len(before)) == skeleton.names.index("chest"))
    solved = solver.stiffened(stiff).stand(Rules(ground=False), pose, feet, Extras(np.array([[*goal, hand, FIRM]])))
    after = pose_points(skeleton, solved)
    assert np.abs(after[hand] - goal).max() < 0.002 and np.abs(after - before)[skeleton.toes].max() < 0.01
    assert np.array_equal(solved.rotations[stiff > 0], pose.rotations[stiff > 0])


def stood(skeleton, pose, contacts):
    """Each of twenty steps' pose and planted feet."""
    solver = Solver(skeleton, Terrain.flat())
    memory = Memory.empty(solver.figure)
    return [solver.correct(Rules(), pose, np.array(contacts), False, Extras(), memory)[::2] for _ in range(20)]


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

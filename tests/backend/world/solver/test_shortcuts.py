"""What the compiled code skips, or does in place of numpy, changes no result."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.world.body.bridge import Pose
from marionette_fights.backend.world.body.grips.anchors import Bones
from marionette_fights.backend.world.body.skeleton import HIPS, ROOT
from marionette_fights.backend.world.choreography.choreography import Rules
from marionette_fights.backend.world.falls.ragdoll import ragdoll_of
from marionette_fights.backend.world.geometry.rotations import matrix_from, unit, yaw_quaternion
from marionette_fights.backend.world.solver.ground import first_wall, floor_of, gather_walls
from marionette_fights.backend.world.solver.solver import Solver, bones_of, pose_between
from marionette_fights.backend.world.solver.vectors import as_tuple, swing, turned
from marionette_fights.backend.world.terrain.terrain import Terrain

SEEDS = st.integers(0, 10_000)


def any_pose(skeleton, random, spread=0.3):
    rotations = unit(np.array([1.0, 0, 0, 0]) + random.normal(0, spread, (len(skeleton.names), 4)))
    rotations[ROOT] = yaw_quaternion(random.uniform(-4, 4))
    return Pose(random.uniform(-20, 20, 3), skeleton.rest[HIPS] * random.uniform(0.2, 1), rotations)


def two_sheets(rise):
    """Each is level, and they meet along x = 0 with the right one so much higher."""
    left = np.array([[-4, 0, -4], [-4, 0, 4], [0, 0, 4], [0, 0, -4]], float)
    faces = np.array([[0, 1, 2], [0, 2, 3]])
    return Terrain(np.vstack([left, left + np.array([4, rise, 0])]), np.vstack([faces, faces + 4]))


def test_only_ground_without_a_ledge_has_a_steepest_slope(hills):
    assert 0 < floor_of(hills).steepest < 2
    assert floor_of(two_sheets(0.0)).steepest == 0
    assert floor_of(two_sheets(0.3)).steepest == math.inf


@given(SEEDS)
def test_bones_that_are_taken_to_be_clear_of_the_ground_are(cast, hills, seed):
    random, skeleton = np.random.default_rng(seed), cast[seed % 2].skeleton
    pose = any_pose(skeleton, random)
    pose.root[1] = hills.ground(pose.root, 0.0).height
    quick, thorough = Solver(skeleton, hills), Solver(skeleton, hills)
    thorough.floor = thorough.floor._replace(steepest=math.inf)
    one, other = (each.solved(pose, each.out_of_terrain(Rules(), pose.root)) for each in (quick, thorough))
    assert np.array_equal(one.rotations, other.rotations) and np.array_equal(one.hips, other.hips)


@given(SEEDS)
def test_the_walls_near_a_point_are_all_that_a_segment_from_it_can_meet(seed):
    random = np.random.default_rng(seed)
    walls = random.uniform(-2, 2, (300, 1, 3)) + random.uniform(-0.7, 0.7, (300, 3, 3))
    start, way = random.uniform(-1, 1, 3), 0.8 * unit(random.normal(size=3))
    near = np.empty_like(walls)
    count = gather_walls(walls, as_tuple(start), 0.8, near)
    ends = as_tuple(start), as_tuple(start + way)
    assert count < len(walls) and first_wall(near[:count], *ends) == first_wall(walls, *ends)


@given(SEEDS)
def test_bones_and_blends_are_numpys(cast, seed):
    random, skeleton = np.random.default_rng(seed), cast[seed % 2].skeleton
    one, other, share = any_pose(skeleton, random), any_pose(skeleton, random), random.random()
    compiled = bones_of(skeleton, pose_between(one, other, share))
    plain = Bones.of(skeleton, one.blended(other, np.array(share)))
    assert np.allclose(compiled.points, plain.points) and np.allclose(compiled.turns, plain.turns)


@given(SEEDS, st.sampled_from([0.0, 1e-4, 3.0]))
def test_a_swing_takes_one_direction_to_another_even_if_they_are_opposite(seed, apart):
    random = np.random.default_rng(seed)
    start = np.eye(3)[seed % 3] if seed % 2 else unit(random.normal(size=3))
    end = unit(apart * random.normal(size=3) - start)
    assert np.allclose(turned(swing(as_tuple(start), as_tuple(end)), as_tuple(start)), end, atol=1e-5)


@given(SEEDS)
def test_a_rag_dolls_positions_survive_the_way_through_a_pose(cast, seed):
    random, skeleton = np.random.default_rng(seed), cast[seed % 2].skeleton
    ragdoll, pose = ragdoll_of(skeleton), any_pose(skeleton, random)
    positions = ragdoll.positions_of(pose)
    shown = ragdoll.pose_of(positions, pose.root, matrix_from(pose.rotations[ROOT]))
    assert np.allclose(ragdoll.positions_of(shown), positions)
    assert np.allclose(positions[ragdoll.hinge_columns], ragdoll.joints.hinge_angles(pose.rotations))
    assert np.allclose(*(matrix_from(each.rotations[ragdoll.joints.balls]) for each in (shown, pose)))


def test_two_threads_never_share_a_rag_dolls_physics(cast):
    ragdoll = ragdoll_of(cast[0].skeleton)
    state = ragdoll.model.qpos0, np.zeros(ragdoll.model.nv)
    with ThreadPoolExecutor(1) as other_thread:
        theirs = other_thread.submit(ragdoll.set_going, *state).result()
    ours = ragdoll.set_going(*state)
    assert ours[0] is not theirs[0] and ours[1] is not theirs[1] and ours[0] is not ragdoll.model

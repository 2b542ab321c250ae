import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.training.clips.grounding import collide
from marionette_fights.backend.world import state
from marionette_fights.backend.world.body import bridge
from marionette_fights.backend.world.body.body_mesh import build_mesh
from marionette_fights.backend.world.body.capsules import closest_between
from marionette_fights.backend.world.body.kinematics import move_foot
from marionette_fights.backend.world.geometry import axes, rotations
from marionette_fights.backend.world.terrain.clearance import joint_clearance

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
bodies = st.sampled_from([0, 1])


def random_pose(skeleton, random, spread=0.25, rows=3):
    turns = rotations.unit(np.array([1.0, 0, 0, 0]) + spread * random.normal(size=(rows, len(skeleton.names), 4)))
    turns[:, 0] = rotations.quaternion_from(rotations.yaw_matrix(random.uniform(-4, 4, rows)))
    return bridge.Pose(random.uniform(-9, 9, (rows, 3)), skeleton.offsets[1] + random.normal(0, 0.1, (rows, 3)), turns)


def bone_lengths(skeleton, points):
    return np.linalg.norm(points - points[:, skeleton.parent_index], axis=-1)[:, 2:]


@given(seeds)
def test_quaternions_and_matrices_agree_with_rodrigues(random):
    axis, angle = rotations.unit(random.normal(size=3)), random.choice([np.pi, random.uniform(-4, 4)])
    skew = np.cross(np.eye(3), axis)
    expected = np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * skew @ skew
    assert np.allclose(rotations.about_axis(axis, angle), expected)
    assert np.allclose(rotations.matrix_from(rotations.quaternion_from(expected)), expected)


@given(seeds, st.booleans())
def test_swing_turns_one_direction_into_another(random, opposite):
    start = rotations.unit(random.normal(size=3))
    end = -start if opposite else rotations.unit(random.normal(size=3))
    assert np.allclose(rotations.swing(start, end) @ start, end, atol=1e-6)


def test_blender_axes():
    assert axes.to_state([1, 2, 3]).tolist() == [1, 3, -2]
    assert axes.to_blender(rotations.yaw_matrix(0.0)[:, 2]).tolist() == [0, -1, 0]
    assert np.allclose(axes.to_blender(rotations.yaw_matrix(np.pi / 2)[:, 2]), [1, 0, 0])


@given(seeds, bodies)
def test_bridge_follows_the_published_formulas(random, body):
    rows, origin = random.normal(size=(4, 276)), random.normal(size=3)
    step, pose, turn = [(0, 3, 264), (162, 165, 270)][body]
    root, points = origin, bridge.world_points(rows, origin, body)
    for row, found in zip(rows, points, strict=True):
        q, r = np.linalg.qr(row[turn : turn + 6].reshape(2, 3).T)
        q = q * np.sign(np.diag(r))
        matrix = np.column_stack([q, np.cross(*q.T)])
        root = root + matrix @ row[step : step + 3]
        offsets = row[pose : pose + 3 * (state.POINTS[body] - 1)].reshape(-1, 3)
        assert np.allclose(found, [root, *(root + offsets @ matrix.T)])


@given(seeds, bodies)
def test_fitted_rotations_reproduce_rigid_points(cast, random, body):
    skeleton = cast[body].skeleton
    pose = random_pose(skeleton, random, spread=0.6)
    points = bridge.pose_points(skeleton, pose)
    fitted = bridge.fit_pose(skeleton, points, rotations.matrix_from(pose.rotations[:, 0]))
    assert np.allclose(bridge.pose_points(skeleton, fitted), points, atol=1e-7)
    assert np.allclose(bridge.fit_rigid(skeleton, points), points, atol=1e-9)
    twist_known = [bridge.world_rotations(skeleton, each)[:, skeleton.forks] for each in (pose, fitted)]
    assert np.allclose(*twist_known, atol=1e-7)


@given(seeds, bodies)
def test_rigid_fit_restores_lengths_and_stays_close(cast, random, body):
    skeleton = cast[body].skeleton
    points = bridge.pose_points(skeleton, random_pose(skeleton, random))
    fitted = bridge.fit_rigid(skeleton, points + random.normal(0, 0.01, points.shape))
    assert np.allclose(bone_lengths(skeleton, fitted), skeleton.lengths[2:])
    assert np.linalg.norm(fitted - points, axis=-1).mean() < 0.05


@given(seeds, bodies)
def test_leg_ik_reaches_without_stretching(cast, random, body):
    skeleton = cast[body].skeleton
    leg, points = skeleton.legs[0], bridge.pose_points(skeleton, random_pose(skeleton, random, spread=0.15))
    line = points[:, leg.end] - points[:, leg.upper]
    goal = points[:, leg.upper] + 0.8 * np.linalg.norm(line, axis=1, keepdims=True) * rotations.unit(line + 0.1)
    move_foot(skeleton, points, leg, goal - points[:, leg.end])
    assert np.allclose(points[:, leg.end], goal)
    move_foot(skeleton, points, leg, np.full((3, 3), 5.0))
    assert np.allclose(bone_lengths(skeleton, points), skeleton.lengths[2:])


@given(seeds, bodies)
def test_collider_clears_a_sunken_body_and_keeps_it_rigid(cast, hills, random, body):
    skeleton = cast[body].skeleton
    pose = random_pose(skeleton, random, spread=0.06)
    pose.root[:, 1] = hills.ground(pose.root, 0.0).height
    points = bridge.pose_points(skeleton, pose)
    points[:, 1:, 1] -= (joint_clearance(skeleton, hills, points).min(1) + 0.2)[:, None]
    collide(skeleton, hills, points)
    assert joint_clearance(skeleton, hills, points).min() > -0.04
    assert np.allclose(bridge.fit_rigid(skeleton, points), points, atol=1e-8)


@given(seeds, st.booleans())
def test_segment_distance_matches_brute_force(random, parallel):
    a0, a1, b0, b1 = random.normal(size=(4, 3))
    b1 = b0 + 0.5 * (a1 - a0) if parallel else b1
    brute = np.linalg.norm(np.linspace(a0, a1, 400)[:, None] - np.linspace(b0, b1, 400), axis=-1).min()
    assert np.linalg.norm(closest_between(a0, a1, b0, b1)) == pytest.approx(brute, abs=0.01)


@pytest.mark.parametrize(("body", "height"), [(0, 3.2), (1, 1.85)])
def test_bodies_are_closed_and_face_outwards(cast, body, height):
    mesh = build_mesh(cast[body].skeleton)
    edges = {tuple(edge) for edge in mesh.triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2).tolist()}
    assert all((b, a) in edges for a, b in edges)
    assert np.linalg.det(mesh.vertices[mesh.triangles]).sum() > 0
    assert mesh.vertices[:, 1].max() == pytest.approx(height, abs=0.1)


def test_a_yaw_does_not_depend_on_where_its_array_lies_in_memory():
    random = np.random.default_rng(0)
    for count in range(1, 300):
        turns = rotations.yaw_matrix(random.uniform(-3, 3, count))
        kept = [(copy := turns.copy(), rotations.yaw_of(copy)) for _ in range(6)]
        assert len({yaws.tobytes() for _, yaws in kept}) == 1


@given(seeds, bodies)
def test_a_poses_result_does_not_depend_on_the_poses_beside_it(cast, random, body):
    skeleton = cast[body].skeleton
    poses, first = random_pose(skeleton, random, rows=40), int(random.integers(1, 39))

    def results(pose):
        points, turns = bridge.pose_points(skeleton, pose), rotations.matrix_from(pose.rotations[:, 0])
        fitted = bridge.fit_pose(skeleton, bridge.fit_rigid(skeleton, points), turns, rigid=True)
        blended = fitted.blended(pose, np.full(len(points), 0.3))
        return points, blended.hips, blended.rotations, rotations.length(pose.root), rotations.yaw_of(turns)

    for together, apart in zip(results(poses), results(poses[first:]), strict=True):
        assert together[first:].tobytes() == apart.tobytes()

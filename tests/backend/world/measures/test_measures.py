"""Each measure is fed a motion with a known fault, and the same motion without it."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.world import state as layout
from marionette_fights.backend.world.body.body_mesh import build_mesh, skin
from marionette_fights.backend.world.body.bridge import Pose, pose_points
from marionette_fights.backend.world.body.skeleton import Shape
from marionette_fights.backend.world.geometry.rotations import about_axis, quaternion_from, smoothstep, unit
from marionette_fights.backend.world.measures.depths import find_overlaps, signed_depth
from marionette_fights.backend.world.measures.skin import ground_distance
from marionette_fights.backend.world.measures.summary import MeasuredTake
from marionette_fights.backend.world.measures.surface import Motion
from marionette_fights.backend.world.report.report import Report, build_report
from marionette_fights.backend.world.state import HUNTER, MONSTER
from marionette_fights.backend.world.take.take import NetworkOutputs
from marionette_fights.backend.world.terrain.terrain import Terrain

UP, SIDE = np.array([0.0, 1.0, 0.0]), np.array([1.0, 0.0, 0.0])
IDLE = {"actions": [{"frame": 0, "action": "idle"}]}


def posed(take, body, pose):
    bodies = list(take.bodies)
    bodies[body] = replace(bodies[body], scene_pose=pose, scene_points=pose_points(take.cast[body].skeleton, pose))
    return replace(take, bodies=tuple(bodies))


def shifted(take, body, by):
    pose = take.bodies[body].scene_pose
    return posed(take, body, replace(pose, root=pose.root + by))


def playing(take, body, name, first, last):
    """The take, saying that the body plays that action from frame `first` to before `last`."""
    actions, progress, action = take.actions.copy(), take.progress.copy(), take.cast[body].actions.find(name)
    steps = np.arange(round(take.choreography.step_at(first)), round(take.choreography.step_at(last)))
    actions[steps, body], progress[steps, body] = action.id, (steps - steps[0]) / (20 * action.seconds)
    return replace(take, actions=actions, progress=progress)


@pytest.fixture(scope="module", params=[30, 60])
def statues(play, request):
    """Three seconds in which both bodies stand on flat ground in their rest poses, 20 m apart, facing +Z."""
    take = play(frames=[0, 3 * request.param], fps=request.param, hunter=IDLE, monster=IDLE)
    count, state = len(take.frames), np.zeros_like(take.state)
    for body, skeleton in enumerate(each.skeleton for each in take.cast):
        rest = skeleton.rest - UP * build_mesh(skeleton).vertices[:, 1].min()
        rotations = np.tile([1.0, 0, 0, 0], (count, len(rest), 1))
        take = posed(take, body, Pose(np.tile(20 * body * SIDE, (count, 1)), np.tile(rest[1], (count, 1)), rotations))
        state[:, layout.POSE[body]] = rest[1:].ravel()
    outputs = take.network_outputs
    return replace(
        take, network_outputs=NetworkOutputs(state[:, layout.POSE_COLUMNS], outputs.likeliest, outputs.chances)
    )


@pytest.fixture
def seconds(statues):
    return statues.frames[:, None] / statues.choreography.fps


def figures(take, body=HUNTER):
    return MeasuredTake(take).samples(body).figures()


def problems(take, kind):
    fps = take.choreography.fps
    found = (each for each in build_report(take).problems if each.kind == kind)
    return [(each.body, pytest.approx(np.divide(each.frames, fps), abs=0.04), each.size) for each in found]


@pytest.mark.parametrize("body", [MONSTER, HUNTER])
def test_statues_have_no_fault(statues, body):
    found = figures(statues, body)
    assert found.pop("reactions_caused") == found.pop("contacts_answered") == 1
    assert found == pytest.approx(dict.fromkeys(found, 0), abs=0.003)


@pytest.mark.parametrize("height", [0.0, 0.011, 0.014, 0.021])
def test_hovering_just_over_the_ground_does_not_hide_a_slide(statues, seconds, height):
    assert figures(shifted(statues, HUNTER, 0.1 * seconds * SIDE + height * UP))["slide"] == pytest.approx(0.1)


def test_a_sole_counts_by_its_height(statues, seconds):
    moving = seconds > 1.5
    take = shifted(statues, HUNTER, moving * (0.1 * (seconds - 1.5) * SIDE + 0.0125 * UP))
    weight = 2 - 2**0.5
    assert figures(take)["slide"] == pytest.approx(0.1 * weight / (1 + weight), rel=0.06)
    assert figures(shifted(statues, HUNTER, seconds * SIDE + 0.026 * UP))["slide"] == 0


def test_a_foot_that_twists_round_its_held_toe_slides(statues, seconds):
    pose, skeleton = statues.bodies[HUNTER].scene_pose, statues.cast[HUNTER].skeleton
    rotations = pose.rotations.copy()
    rotations[:, 0] = quaternion_from(about_axis(UP, seconds[:, 0]))
    rotations[:, skeleton.legs[1].upper] = quaternion_from(about_axis(SIDE, -1.0))  # the other foot is up
    turning = replace(pose, rotations=rotations)
    toes = pose_points(skeleton, turning)[:, skeleton.toes[0]]
    assert 0.05 < figures(posed(statues, HUNTER, replace(turning, root=pose.root + toes[0] - toes)))["slide"] < 0.2


@pytest.mark.parametrize(("gravity", "floats"), [(9.81, False), (8.0, False), (3.0, True), (0.0, True), (25.0, True)])
def test_only_a_flight_that_falls_at_about_g_does_not_float(statues, seconds, gravity, floats):
    aloft = (seconds >= 1) & (seconds < 1.8)
    take = shifted(statues, HUNTER, aloft * (0.1 + gravity / 2 * (seconds - 1) * (1.8 - seconds)) * UP)
    assert figures(take)["floating"] == pytest.approx(floats * aloft.mean())
    expected = [("hunter", [1, 1.8], pytest.approx(0.1 + 0.08 * gravity, abs=0.005))]
    assert [(body, span, size) for body, span, size in problems(take, "floating")] == expected * floats


def test_jolt_tells_a_snap_from_the_same_move_eased(statues, seconds):
    fps = statues.choreography.fps
    changing = playing(statues, HUNTER, "guard", 1.5 * fps, 3 * fps)
    pose = changing.bodies[HUNTER].scene_pose

    def jolt(shares):
        return figures(posed(changing, HUNTER, replace(pose, hips=pose.hips - 0.2 * shares * UP)))["worst_jolt"]

    assert 0.3 < jolt(smoothstep((seconds - 1.45) / 0.3)) < 1
    calm = np.maximum(*(statues.cast[HUNTER].actions.find(name).jolts for name in ("idle", "guard")))[1:].min() * 400
    assert jolt(seconds > 1.6) == pytest.approx(0.2 / 0.05**2 / (calm + 6 * 0.2 / 0.3**2 + 8))
    assert jolt(seconds > 2.2) < 1e-6  # long after the change


def test_a_root_that_leaps_is_a_problem_and_a_quick_one_is_not(statues, seconds):
    [(body, span, size)] = problems(shifted(statues, MONSTER, (seconds >= 1) * 0.6 * SIDE), "leap")
    assert (body, size) == ("monster", pytest.approx(0.6)) and np.abs(span.expected - 1).max() < 0.07
    assert not problems(shifted(statues, MONSTER, -6 * seconds**2 * SIDE), "leap")


def test_skin_depth_under_the_ground(statues, seconds):
    sunk = (seconds >= 1) & (seconds < 2)
    found = figures(shifted(statues, HUNTER, -0.07 * sunk * UP))
    assert (found["skin_depth"], found["sunk_frames"]) == pytest.approx((0.07, sunk.mean()), abs=0.002)


@pytest.mark.parametrize("depth", [-0.05, 0.04, 0.7])
def test_skin_depth_in_a_wall(statues, depth):
    skeleton, ground = statues.cast[MONSTER].skeleton, Terrain.from_heights(np.zeros((2, 2)), (60, 60))
    back = build_mesh(skeleton).vertices[:, 2].min() + depth
    fence = [(x, y, back) for x in (-9.0, 9.0) for y in (-1.0, 5.0)]
    walled = Terrain(np.r_[ground.vertices, fence], np.r_[ground.triangles, [[4, 5, 6], [5, 6, 7]]])
    assert figures(replace(statues, terrain=walled), MONSTER)["skin_depth"] == pytest.approx(max(depth, 0), 0.1, 0.01)


@pytest.mark.parametrize("body", [MONSTER, HUNTER])
def test_the_distance_to_the_ground_is_that_of_the_skinned_mesh(take, body):
    skeleton, motion = take.cast[body].skeleton, Motion.of(take, body)[::9]
    mesh, expected = build_mesh(skeleton), []
    for row in range(len(motion.points)):
        vertices = skin(skeleton, mesh, motion.pose[row])[0]
        ground = take.terrain.ground(vertices, motion.points[row, 0, 1])
        expected.append(((vertices[:, 1] - ground.height) * ground.normal[:, 1]).min())
    assert ground_distance(motion, take.terrain) == pytest.approx(expected, abs=0.012)


def test_depths_agree_with_a_search_of_both_cones(statues):
    random, base = np.random.default_rng(0), Motion.of(statues, HUNTER)[:1]
    for _ in range(60):
        ends, radii = random.normal(0, 0.4, (2, 2, 3)), random.uniform(0.02, 0.2, (2, 2))
        shapes = [Shape(1, *map(tuple, ends[n]), tuple(radii[n]), (0, 0, 0)) for n in range(2)]
        one, other = (replace(base, skeleton=replace(base.skeleton, shapes=(shape,))) for shape in shapes)
        centres, sizes = (np.linspace(each[:, 0], each[:, 1], 300, axis=1) for each in (ends, radii))
        expected = (sizes[0, :, None] + sizes[1] - np.linalg.norm(centres[0, :, None] - centres[1], axis=-1)).max()
        assert signed_depth(one, np.array([1]), other) == pytest.approx(expected, abs=0.012)
        assert len(find_overlaps(one, other, 0.1).rows) == (expected > -0.1) or abs(expected + 0.1) < 0.012


def ball_monster(take, joint, depth, during):
    """The monster is one ball of 1 m radius, which takes in the end of one of the hunter's bones `during` some rows."""
    hunter, monster = take.cast[HUNTER].skeleton, take.cast[MONSTER]
    ball = Shape(1, *[tuple(monster.skeleton.rest[1])] * 2, (1.0, 1.0), (0, 0, 0))
    take = replace(take, cast=(replace(monster, skeleton=replace(monster.skeleton, shapes=(ball,))), take.cast[HUNTER]))
    end = hunter.names.index(joint)
    bones = build_mesh(hunter)
    outwards = unit(hunter.offsets[end])
    beyond = ((bones.vertices[np.isin(bones.joints, (hunter.parents[end], end))] - hunter.rest[end]) @ outwards).max()
    centre = take.bodies[HUNTER].scene_points[0, end] + (beyond + 1 - depth) * outwards
    return shifted(take, MONSTER, during * (centre - take.bodies[MONSTER].scene_points[0, 1]))


@pytest.mark.parametrize("depth", [0.04, 0.4])
def test_blow_depth_and_its_problem(statues, seconds, depth):
    fps, during = statues.choreography.fps, (seconds >= 1.2) & (seconds < 1.4)
    take = playing(ball_monster(statues, "weapon_tip", depth, during), HUNTER, "slash", fps, 2 * fps)
    found = figures(take)
    assert (found["blow_depth"], found["worst_blow_depth"]) == pytest.approx((depth, depth), abs=0.01)
    assert found["deep_blow_frames"] == pytest.approx(during.mean() * (depth > 0.1))
    assert problems(take, "deep_blow") == [("hunter", [1.2, 1.4], pytest.approx(depth, abs=0.01))] * (depth > 0.1)


def test_a_limb_in_the_other_body(statues, seconds):
    take = ball_monster(statues, "fist.L", 0.2, seconds >= 2)
    assert problems(take, "limb_inside") == [("hunter", [2, 3], pytest.approx(0.2, abs=0.02))]
    assert not problems(ball_monster(statues, "fist.L", 0.05, seconds >= 2), "limb_inside")


@pytest.mark.parametrize(
    ("depth", "reacts_at", "target", "expected"),
    [
        (0.05, 1.3, "idle", (1, 1, 1, 1)),
        (0.05, None, "idle", (0, 1, 1, 0)),
        (0.05, 2.3, "idle", (1, 0, 1, 0)),
        (-0.3, 1.3, "idle", (1, 0, 0, 1)),
        (0.05, None, "get_up", (0, 1, 0, 1)),
    ],
)
def test_answered(statues, seconds, depth, reacts_at, target, expected):
    fps, during = statues.choreography.fps, (seconds >= 1.2) & (seconds < 1.4)
    take = playing(ball_monster(statues, "weapon_tip", depth, during), HUNTER, "slash", fps, 2 * fps)
    take = playing(take, MONSTER, target, 0.5 * fps, 3 * fps)
    found = figures(playing(take, MONSTER, "flinch", reacts_at * fps, 3 * fps) if reacts_at else take, MONSTER)
    names = ("reactions", "reactions_caused", "open_contacts", "contacts_answered")
    assert tuple(found[name] for name in names) == expected


def test_correction_is_how_far_the_joints_were_moved_and_not_the_root(statues, seconds):
    pose = statues.bodies[HUNTER].scene_pose
    moved = replace(pose, root=pose.root + seconds * SIDE, hips=pose.hips + 0.04 * UP)
    assert figures(posed(statues, HUNTER, moved))["correction"] == pytest.approx(0.04, abs=1e-5)
    assert "correction" not in build_report(replace(statues, network_outputs=None)).measures


def test_a_hit_has_a_signed_depth_and_an_older_report_opens_without_it(play):
    hits = [
        {"frame": 100, "by": "hunter", "action": "slash"},
        {"frame": 190, "by": "hunter", "action": "stab", "reaction": "miss"},
    ]
    report = build_report(play(frames=[1, 200], monster=IDLE, hits=hits))
    assert report.hits[0].gap == 0 < report.hits[0].depth and -0.6 < report.hits[1].depth < 0
    stored = {"measures": {}, "problems": [], "hits": [{"frame": 1, "landed": True, "gap": 0.0}]}
    assert Report.from_json(stored).hits[0].depth is None

"""Hand Over on each kind of rig, measured on the rig as Blender evaluates it."""

import bpy
import numpy as np
import pytest
from controls.hand_made import ik_doll
from controls.polishing import curves, deforming, gaps, planted, poses, shift_keys
from own.dolls import doll
from own_rigs import add_rig

HIT = 80
# The target is 0.3. A foot with no roll control has 0.31 here, since the take shuffles it in steps of three frames.
BUSIEST = 0.33
DOLL_FEET = [["LeftFoot", "LeftToeBase"], ["RightFoot", "RightToeBase"]]
# Each has: what makes the rig, its fighter, its torso, the first foot's control, and the bones of each foot.
KINDS = {
    "generated": (None, "hunter", "hips", "IK foot.L", [[f"{b}.{s}" for b in ("foot", "toe", "heel")] for s in "LR"]),
    "generated monster": (None, "monster", "hips", "IK foot.L", [[f"foot.{s}", f"toe.{s}"] for s in "LR"]),
    "deform only": (doll, "hunter", "Hips", "IK foot.L", DOLL_FEET),
    "plain IK": (ik_doll, "hunter", "Hips", "LeftFoot IK", DOLL_FEET),
    "no poles": (lambda: ik_doll(poles=False, feet_copy=False, euler=True), "hunter", "Hips", "LeftFoot IK", DOLL_FEET),
    "switched IK": (lambda: ik_doll(switched=True), "hunter", "Hips Control", "LeftFoot IK", DOLL_FEET),
    "Rigify human": (
        lambda: add_rig(None, "rigify"),
        "hunter",
        "torso",
        "foot_ik.L",
        [[f"DEF-foot.{s}", f"DEF-toe.{s}"] for s in "LR"],
    ),
    "Rigify wolf": (
        lambda: add_rig(None, "rigify:wolf"),
        "wolf",
        "torso",
        "foot_ik.L",
        [[f"DEF-{front}toe.{s}"] for front in ("", "front_") for s in "LR"],
    ),
}
# A ceiling at the measured metres. On one frame, the IK of Rigify's hind leg ends that far from its control.
LOWERED_FOOT = {"Rigify wolf": 0.003}


def longest_stance(foot):
    """The longest run of rows on which a foot (F, 4, 4) stays within half a millimetre, and does not turn."""
    ends = [(first, last) for first in range(len(foot)) for last in range(first + 1, len(foot))]
    limits = np.array([0.002, 0.002, 0.002, 0.0005])
    still = (np.arange(*each) for each in ends if (np.ptp(foot[slice(*each)], axis=0) < limits).all())
    return max(still, key=len)


@pytest.mark.filterwarnings("error:.*limbs of|.*the controls of")
@pytest.mark.parametrize("kind", KINDS)
def test_the_controls_play_the_take_with_few_keys(addon, fight, scene, kind):
    make, name, torso, foot, feet = KINDS[kind]
    scene.render.fps, scene.frame_end = 30, 100
    if name == "wolf":
        fight.change_fighter(name := "monster", body="wolf")
    if make:
        fight.use_rig(name, make())
    fight.key_action(name, 1, "idle")
    fight.key_action(name, 15, "free")
    fight.key_hit(name, HIT, "slash" if name == "hunter" else "bite")
    take = fight.simulate()
    rig = fight.objects(name).target or fight.objects(name).rig
    names, before = deforming(rig), poses(rig)
    on_ground = np.zeros(before.shape[:2], bool)
    for is_down, bones in zip(planted(take, name).T, feet, strict=True):
        on_ground |= np.outer(is_down, np.isin(names, bones))

    action = fight.hand_over(name)
    assert action == rig.animation_data.action and deforming(rig) == names and fight.stale_frame is None
    rig.animation_data.use_nla = False  # the Blender action needs nothing under it
    after = poses(rig)
    assert gaps(before, after).max() < 0.01 and gaps(before, after)[on_ground].max() < 0.002
    assert np.abs(after - before)[..., :3, :3].max() < 0.25, "no bone is twisted either"
    assert [hit.landed for hit in fight.report().hits] == [True]

    keys = {curve: np.array([each.co for each in curve.keyframe_points]) for curve in addon.curves.curves_of(rig)}
    moving = {curve: each for curve, each in keys.items() if np.ptp(each[:, 1]) > 0}
    shares = [len(each) / len(take.frames) for each in moving.values()]
    assert np.mean(shares) <= 0.3 and max(shares) <= BUSIEST
    assert {point.interpolation for curve in moving for point in curve.keyframe_points} == {"BEZIER"}
    assert all(HIT in keys[curve][:, 0] for curve in curves(addon, rig, torso) if curve in moving)
    assert len({tuple(keys[curve][:, 0]) for curve in curves(addon, rig, foot) if curve in moving}) == 1
    for curve in (curve for curve in moving if "rotation" in curve.data_path):
        steps = np.diff([curve.evaluate(frame) for frame in take.frames])
        assert np.abs(steps).max() < (2 if "euler" in curve.data_path else 1), f"{curve.data_path} flips"

    stance = longest_stance(before[:, names.index(feet[0][0])]) + 1
    for curve in curves(addon, rig, foot):
        assert len(stance) > 5 and not np.isin(keys[curve][:, 0], stance[1:-1]).any()
        assert np.ptp([curve.evaluate(frame) for frame in stance]) < 1e-5

    shift_keys(addon, rig, torso, -0.15)
    moved = gaps(after, poses(rig))
    assert moved[on_ground].max() < LOWERED_FOOT.get(kind, 0.002) and moved.max(1).min() > 0.14


def test_a_rig_with_its_own_ik_is_as_it_was_when_it_is_given_back(fight, scene):
    def state():
        parents = {bone.name: bone.parent and bone.parent.name for bone in rig.pose.bones}
        constraints = {bone.name: [(each.name, each.mute) for each in bone.constraints] for bone in rig.pose.bones}
        return parents, constraints, len(rig.animation_data.drivers)

    rig = ik_doll(feet_copy=False, switched=True)
    before = state()
    fight.use_rig("hunter", rig)
    fight.simulate()
    action = fight.hand_over("hunter")
    scene.frame_set(30)
    assert state() != before and rig.pose.bones["Root"]["FK"] == 0
    bpy.ops.marionette.clear_rig(body="hunter")
    scene.frame_set(31)
    assert state() == before and rig.pose.bones["Root"]["FK"] == 1 and action.use_fake_user
    assert [track.name for track in rig.animation_data.nla_tracks] == ["Take"] and not rig.animation_data.action


@pytest.mark.filterwarnings("error:.*limbs of|.*the controls of")
def test_a_rigify_horse_gets_ik_on_its_legs_of_five_bones(addon, fight, scene):
    scene.frame_end = 20
    fight.change_fighter("monster", body="wolf")
    fight.use_rig("monster", rig := add_rig(None, "rigify:horse"))
    fight.key_action("monster", 1, "walk")
    fight.simulate()
    before = poses(rig)
    fight.hand_over("monster")
    assert gaps(before, poses(rig)).max() < 0.01 and curves(addon, rig, "forefoot_ik.L")


def test_ik_that_cannot_reach_the_take_is_replaced_with_a_warning(fight):
    rig = ik_doll()
    limit = rig.pose.bones["LeftHand IK"].constraints.new("LIMIT_LOCATION")
    limit.use_max_z, limit.max_z = True, 0.3
    fight.use_rig("hunter", rig)
    fight.simulate()
    before = poses(rig)
    with pytest.warns(UserWarning, match=r"got new controls.*upper_arm.L"):
        fight.hand_over("hunter")
    assert gaps(before, poses(rig)).max() < 0.01 and "IK hand.R" not in rig.data.bones

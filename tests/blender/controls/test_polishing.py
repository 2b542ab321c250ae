"""Working with a fighter that has been handed over: ranges, notes, corrections, checking and export."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from controls.polishing import curves, deforming, gaps, poses, shift_keys
from own.dolls import doll
from own_rigs import add_rig
from readers import bvh_joints

WITHOUT_ADD_ON = """
import os, sys, bpy, numpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
bpy.context.scene.frame_set(40)
rig = bpy.data.objects["Hunter"]
numpy.save(sys.argv[2], [rig.matrix_world @ rig.pose.bones[name].matrix for name in sys.argv[3:]])
os._exit(0)
"""


@pytest.fixture
def rig(fight):
    fight.key_action("hunter", 1, "walk")
    fight.simulate()
    return fight.objects("hunter").rig


def polish(addon, rig):
    """Each kind of key that an animator might leave beside a range."""
    shift_keys(addon, rig, "IK hand.L", 0.1)
    kinds = (("BEZIER", "AUTO_CLAMPED"), ("LINEAR", "VECTOR"), ("BOUNCE", "FREE"), ("CONSTANT", "AUTO"))
    for curve, (interpolation, handle) in zip(curves(addon, rig, "IK hand.R"), kinds, strict=False):
        for point in curve.keyframe_points:
            point.interpolation, point.handle_left_type, point.handle_right_type = interpolation, handle, handle
        curve.update()
    curves(addon, rig, "head")[1].modifiers.new("NOISE").strength = 0.001
    for curve in curves(addon, rig, "IK hand.L", "rotation"):
        for point in curve.keyframe_points:  # the same rotations, written the other way
            point.co.y, point.handle_left.y, point.handle_right.y = (
                -point.co.y,
                -point.handle_left.y,
                -point.handle_right.y,
            )


def test_a_note_is_handed_over_and_the_polish_round_it_stays(addon, fight, scene, rig):
    action = fight.hand_over("hunter")
    polish(addon, rig)
    outside = [*range(1, 24), *range(46, 61)]
    between = {"names": ["hand.L", "foot.L", "head"], "frames": [21.5, 22.5, 46.5, 47.5]}
    polished, kept, kept_between = poses(rig), poses(rig, frames=outside), poses(rig, **between)
    assert fight.changed_since_hand_over("hunter") is None

    fight.key_action("hunter", 30, "slash")
    fight.simulate()
    assert gaps(polished, poses(rig)).max() < 1e-5, "a new take changes nothing that was handed over"
    first, last = fight.changed_since_hand_over("hunter")
    assert 1 < first <= 31 and last == 60
    bpy.ops.marionette.show_take(body="hunter")
    noted = poses(rig)
    assert gaps(polished, noted).max() > 0.5

    with pytest.warns(UserWarning) as warned:
        assert fight.hand_over("hunter", first=24, last=45) == action
    assert np.abs(poses(rig, frames=outside) - kept).max() < 1e-4
    assert np.abs(poses(rig, **between) - kept_between).max() < 1e-4
    assert gaps(noted, poses(rig))[23:45].max() < 0.01
    for curve in curves(addon, rig, "IK hand.L", "rotation"):
        assert np.abs(np.diff([curve.evaluate(frame) for frame in range(1, 61)])).max() < 1
    assert any("jumps" in str(each.message) and "46" in str(each.message) for each in warned)

    rig.animation_data.action = bpy.data.actions["Hunter Hand Over Before"]
    assert gaps(polished, poses(rig)).max() < 1e-5, "the keys that were replaced are still in the file"


def test_a_blend_eases_out_of_the_polish(addon, fight, rig):
    take = poses(rig, ["hand.L"])
    fight.hand_over("hunter")
    shift_keys(addon, rig, "IK hand.L", 0.1)
    with pytest.warns(UserWarning, match="kept in the Blender action"):
        fight.hand_over("hunter", first=20, last=45, blend=6)
    raised = (poses(rig, ["hand.L"]) - take)[:, 0, 2, 3]
    assert (
        np.abs(np.diff(raised)).max() < 0.04 and raised[[18, 45]].min() > 0.085 and np.abs(raised[25:39]).max() < 0.01
    )


def test_outside_a_first_range_the_take_goes_on_playing(addon, fight, scene, rig):
    before = poses(rig)
    fight.settings.fighter, fight.settings.note_first, fight.settings.note_last = "hunter", 10, 20
    bpy.ops.marionette.hand_over(frames="RANGE")
    shift_keys(addon, rig, "hips", -0.1)
    moved = gaps(before, poses(rig)).max(1)
    assert moved[9:20].min() > 0.09 and max(moved[:9].max(), moved[20:].max()) < 1e-5

    with pytest.warns(UserWarning):
        action = fight.hand_over("hunter", first=40, last=50)
    again = gaps(before, poses(rig)).max(1)
    assert action.frame_range[:] == (10, 50) and again[:20] == pytest.approx(moved[:20], abs=1e-4)
    assert again[20:50].max() < 0.01 and again[50:].max() < 1e-5


def test_the_changed_frames_are_handed_over_with_one_click(fight, scene, rig):
    fight.hand_over("hunter")
    with pytest.raises(RuntimeError, match="has not changed"):
        bpy.ops.marionette.hand_over(body="hunter", frames="CHANGED")
    fight.key_action("hunter", 45, "slash")
    take = fight.simulate()
    bpy.ops.marionette.hand_over(body="hunter", frames="CHANGED")
    hand = take.bodies[1].scene_points[:, take.cast[1].skeleton.names.index("hand.R")]
    assert np.linalg.norm(poses(rig, ["hand.R"])[:, 0, [0, 2, 1], 3] * [1, 1, -1] - hand, axis=1).max() < 0.01
    assert fight.changed_since_hand_over("hunter") is None and "Hunter Hand Over Before" not in bpy.data.actions


def test_corrections_are_handed_over_too_and_come_back(fight, scene, rig):
    scene.frame_set(20)
    for frame, angle in ((10, 0.0), (20, 0.3), (30, 0.0)):
        scene.frame_set(frame)
        rig.pose.bones["upper_arm.L"].rotation_quaternion.x += angle
        rig.pose.bones["upper_arm.L"].keyframe_insert("rotation_quaternion")
    corrections, corrected, bones = rig.animation_data.action, poses(rig), rig.data.bones.keys()
    action = fight.hand_over("hunter")
    assert gaps(corrected, poses(rig)).max() < 0.01
    fight.hand_over("hunter", tolerance=0.003)
    assert gaps(corrected, poses(rig)).max() < 0.003

    fight.take_back("hunter")
    assert gaps(corrected, poses(rig)).max() < 1e-4 and rig.data.bones.keys() == bones and action.use_fake_user
    assert (rig.animation_data.action, rig.animation_data.action_blend_type) == (corrections, "COMBINE")
    assert not any(bone.constraints or bone.custom_shape for bone in rig.pose.bones) and not rig.animation_data.drivers


def test_it_is_one_undo_step_and_the_file_plays_without_the_add_on(addon, rig, tmp_path):
    bones, blocks = len(rig.data.bones), [len(each) for each in (bpy.data.scenes, bpy.data.armatures)]
    bpy.ops.ed.undo_push()
    bpy.ops.marionette.hand_over("EXEC_DEFAULT", True, body="hunter")
    assert [len(each) for each in (bpy.data.scenes, bpy.data.armatures)] == blocks
    bpy.ops.ed.undo()
    rig = bpy.data.objects["Hunter"]
    assert len(rig.data.bones) == bones and rig.animation_data.action is None
    bpy.ops.ed.redo()
    rig = bpy.data.objects["Hunter"]
    shift_keys(addon, rig, "hips", -0.1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    arguments = [tmp_path / "a.blend", tmp_path / "a.npy", *deforming(rig)]
    subprocess.run([sys.executable, "-c", WITHOUT_ADD_ON, *arguments], check=True, capture_output=True)
    assert np.abs(np.load(tmp_path / "a.npy") - poses(rig, frames=[40])[0]).max() < 1e-5


@pytest.mark.parametrize(
    ("make", "foot", "bone"),
    [
        (None, "IK foot.L", "foot.L"),
        (doll, "IK foot.L", "LeftFoot"),
        (lambda: add_rig(None, "rigify"), "foot_ik.L", "DEF-foot.L"),
    ],
    ids=["generated", "deform only", "Rigify"],
)
def test_problems_painting_and_export_see_the_polish(addon, fight, scene, tmp_path, make, foot, bone):
    def painted_foot():
        scene.frame_set(10)
        view = addon.views.read_view(scene, bpy.context.evaluated_depsgraph_get())
        return view.points[1][fight.take().cast[1].skeleton.names.index("foot.L")]

    def sunk():
        return [each for each in fight.report().problems if each.body == "hunter" and each.kind == "penetration"]

    scene.frame_end = 20
    if make:
        fight.use_rig("hunter", make())
    fight.key_action("hunter", 1, "idle")
    fight.simulate()
    rig, before = fight.objects("hunter").target or fight.objects("hunter").rig, painted_foot()
    bpy.context.view_layer.objects.active = fight.objects("monster").rig
    bpy.context.view_layer.update()
    fight.settings.fighter = "hunter"
    fight.hand_over("hunter")
    assert painted_foot() == pytest.approx(before, abs=0.01) and fight.settings.fighter == "hunter"
    assert not sunk() and not addon.inspection.lags_behind_polish(scene)
    shift_keys(addon, rig, "Hips" if make is doll else "torso" if make else "hips", -0.2)
    shift_keys(addon, rig, foot, -0.15)
    bpy.context.view_layer.update()
    assert addon.inspection.lags_behind_polish(scene) and sunk()
    assert painted_foot() - before == pytest.approx([0, -0.15, 0], abs=0.01)

    fight.export(tmp_path / "fight.bvh")
    joints, _ = bvh_joints(tmp_path / "fight_hunter.bvh", 9)
    x, y, z = poses(rig, [bone], [10])[0, 0, :3, 3]
    assert joints[bone] == pytest.approx([x, z, -y], abs=1e-3) and foot not in joints


def test_a_blow_on_a_rig_that_has_no_skin_still_lands(fight):
    fight.use_rig("hunter", doll(skinned=False))
    fight.key_action("hunter", 1, "idle")
    fight.settings.hunter.start.location.y = 0
    fight.key_hit("monster", 50, "bite", part="head")
    fight.simulate()
    fight.hand_over("hunter", first=45, last=55)
    assert fight.report().hits[0].landed


def test_a_weapon_keeps_the_hand_over_and_another_size_takes_it_back(fight, rig):
    action = fight.hand_over("hunter")
    before = poses(rig, ["foot.L", "hand.R"])
    fight.set_weapon("hunter", 0.6)
    fight.simulate()
    assert rig.animation_data.action == action and gaps(before, poses(rig, ["foot.L", "hand.R"])).max() < 1e-3
    fight.change_fighter("hunter", scale=1.5)
    fight.simulate()
    assert rig.animation_data.action is None and action.use_fake_user and "IK foot.L" not in rig.data.bones
    larger = poses(rig)
    fight.hand_over("hunter")
    assert gaps(larger, poses(rig)).max() < 0.01


def test_mistakes_are_refused_and_change_nothing(addon, fight):
    error = addon.api.MarionetteError
    with pytest.raises(error, match="no take yet"):
        fight.hand_over("hunter")
    fight.simulate()
    rig = fight.objects("hunter").rig
    for arguments, words in (
        ({"tolerance": 0}, "tolerance of 0"),
        ({"tolerance": float("nan")}, "tolerance of nan"),
        ({"last": 500}, "frame 500 is outside the take"),
        ({"first": 30, "last": 20}, "ends before it begins"),
        ({"first": 2.5}, "not a whole number"),
        ({"blend": -1}, "blend of -1"),
    ):
        with pytest.raises(error, match=words):
            fight.hand_over("hunter", **arguments)
    with pytest.raises(error, match="hunter"):
        fight.hand_over("huntr")
    with pytest.raises(error, match="has not been handed over"):
        fight.take_back("hunter")
    with pytest.raises(error, match="made without"):
        fight.hand_over(fight.add_fighter("wolf"))
    rig.animation_data.nla_tracks["Take"].mute = True
    with pytest.raises(error, match="unmute the track"):
        fight.hand_over("hunter")
    assert rig.animation_data.action is None and "IK foot.L" not in rig.data.bones


def test_a_version_5_file_keeps_its_polish_and_can_be_taken_back(addon, root):
    """The hunter was handed over on frames 5 to 20, over a correction of his head. His hips were then lowered."""
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_5.blend"))
    fight = addon.api.Fight()
    rig = fight.objects("hunter").rig
    polished = poses(rig, ["hips", "foot.L"], [2, 10])
    assert fight.changed_since_hand_over("hunter") is None and fight.settings.hand_over_tolerance == 2
    fight.take_back("hunter")
    moved = gaps(polished, poses(rig, ["hips", "foot.L"], [2, 10]))
    assert moved == pytest.approx(np.array([[0, 0], [0.1, 0]]), abs=0.02) and curves(addon, rig, "head")


def test_a_version_4_file_is_brought_up_to_date_and_can_be_handed_over(addon, root):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_4.blend"))
    fight = addon.api.Fight()
    assert fight.settings.version == 5 and fight.choreography == fight.take().choreography
    rig = fight.objects("Ada").target
    before = poses(rig)
    fight.hand_over("Ada")
    assert gaps(before, poses(rig)).max() < 0.01

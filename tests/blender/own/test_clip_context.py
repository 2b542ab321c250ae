"""A clip plays as it was made: from its rig's slot, at its file's frame rate, and against a true rest pose."""

import bpy
import numpy as np
import pytest
from own.dolls import doll, key_turns
from own_rigs import played

GUARD = {
    "Hips": (0, 0, 35),
    "Spine": (20, 0, 25),
    "Head": (10, 0, -55),
    "LeftArm": (0, 60, -20),
    "RightArm": (0, -60, 30),
    "RightForeArm": (0, 0, 70),
    "LeftUpLeg": (-30, 0, 15),
    "LeftLeg": (40, 0, 0),
    "LeftFoot": (-10, 0, 0),
}
ENDS = ["LeftHand", "RightHand", "HeadTop_End", "LeftToeBase", "RightToeBase"]


def seconds_of(fight, name):
    return next(action.seconds for action in fight.simulate().cast[1].actions if action.name == name)


def new_fight(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 30
    return addon.api.Fight()


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="Blender has slots from 4.4")
@pytest.mark.parametrize("order", [("Abe", "Zoe"), ("Zoe", "Abe")])
def test_a_paired_move_plays_the_slot_of_the_fighters_own_rig(fight, scene, order):
    partner, hero = (doll(name) for name in order)
    key_turns(partner, 1, LeftArm=(0, 75, 0))
    action = hero.animation_data_create().action = partner.animation_data.action
    hero.animation_data.action_slot = action.slots.new("OBJECT", "Second")
    for frame in (1, 40):
        key_turns(hero, frame, LeftArm=(0, -75, 0))
    fight.use_rig("hunter", hero)
    fight.key_action("hunter", 1, fight.add_clip("hunter", action, name="pair"))
    fight.simulate()
    assert played(scene, hero, ["LeftHand"])[20, 0, 1] == pytest.approx(1.97, abs=0.05)


@pytest.mark.parametrize("suffix", [".blend", ".fbx", ".glb"])
def test_a_clip_lasts_as_long_as_in_its_file(addon, tmp_path, suffix):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, bpy.context.scene.frame_start, bpy.context.scene.frame_end = 60, 0, 120
    rig = doll()
    for frame in (0, 120):
        key_turns(rig, frame, LeftArm=(0, frame / 2, 0))
    path, scenes = str(tmp_path / f"wave{suffix}"), bpy.ops.export_scene
    {".blend": bpy.ops.wm.save_as_mainfile, ".fbx": scenes.fbx, ".glb": scenes.gltf}[suffix](filepath=path)
    fight = new_fight(addon)
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 50, 2.0
    assert seconds_of(fight, fight.add_clip("hunter", "", name="wave", file=path)) == pytest.approx(2, abs=0.02)
    assert (bpy.context.scene.render.fps, bpy.context.scene.render.fps_base) == (50, 2.0)


@pytest.mark.parametrize(("on_its_rig", "most"), [(True, 0.01), (False, 0.05)])
def test_a_clip_without_a_skin_does_not_rest_in_its_first_pose(addon, tmp_path, on_its_rig, most):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end, rig = 30, doll(skinned=False)
    for frame, share in ((1, 1), (12, 0), (30, 0)):
        key_turns(rig, frame, **{name: share * np.array(turn) for name, turn in GUARD.items()})
    for name, frame in (("square", 30), ("guard", 1)):
        bpy.context.scene.frame_set(frame)
        bpy.ops.export_scene.fbx(
            filepath=str(tmp_path / f"{name}.fbx"),
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            primary_bone_axis="X",
            secondary_bone_axis="Z",
        )
    fight, ends = new_fight(addon), []
    for name in ("square", "guard"):
        fight.add_clip("hunter", "", name=f"from_{name}", file=tmp_path / f"{name}.fbx")
    fight.use_rig("hunter", rig := doll())
    for name in ("square", "guard"):
        if on_its_rig:
            fight.add_clip("hunter", "", name=f"from_{name}", file=tmp_path / f"{name}.fbx")
        fight.key_action("hunter", 1, f"from_{name}")
        fight.simulate()
        ends.append(played(bpy.context.scene, rig, ENDS)[20])
    assert np.linalg.norm(ends[0] - ends[1], axis=1).max() < most
    assert np.degrees(rig.pose.bones["Head"].matrix_basis.to_quaternion().angle) < 12

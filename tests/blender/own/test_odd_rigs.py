"""Rigs with misnamed sides, missing joints, moving parents and other units play as their makers mean them to."""

import json

import bpy
import numpy as np
import pytest
from own.dolls import doll, vertices
from own_rigs import add_rig, played

from marionette_fights import api
from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import length


def joint_of(take, joint):
    return take.bodies[1].scene_points[:, take.cast[1].skeleton.names.index(joint)]


def key_a_hit(fight):
    fight.settings.hunter.start.location.y = -1
    fight.key_action("monster", 1, "idle")
    fight.key_hit("hunter", 50, "slash")


def exported_meshes(fight, path):
    fight.export(path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    return {item.name: item for item in bpy.data.objects if item.type == "MESH"}


def test_a_robot_with_swapped_sides_and_no_hands_or_toes_walks_forwards(fight, scene):
    fight.use_rig("hunter", rig := doll(without=("Hand", "Toe"), mirrored=True))
    fight.key_action("monster", 1, "idle")
    fight.key_action("hunter", 1, "walk")
    take, hips = fight.simulate(), rig.pose.bones["Hips"]
    way = np.diff(played(scene, rig, ["Hips"])[[0, -1], 0], axis=0)[0]
    front = axes.to_state((hips.matrix @ hips.bone.matrix_local.inverted()).to_3x3().col[1]) * -1
    assert front @ way > 0.9 * np.linalg.norm(way) > 0.5
    assert length(played(scene, rig, ["RightForeArm"])[:, 0] - joint_of(take, "forearm.L")).max() < 0.01


@pytest.mark.parametrize("without", [("Toe",), ("Foot", "Toe")])
def test_a_leg_that_lacks_a_joint_stands_on_the_ground(fight, scene, without):
    fight.use_rig("hunter", doll(without=without))
    fight.key_action("hunter", 1, "idle")
    fight.simulate()
    soles = [vertices(bpy.data.objects["Doll Skin"], frame)[:, 2].min() for frame in range(1, 60, 6)]
    assert np.abs(soles).max() < 0.02 and fight.objects("hunter").warning == ""


def test_a_foot_bone_as_long_as_the_shin_is_not_taken_for_the_toe(fight, scene):
    rig = doll(without=("Toe",), skinned=False)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in (bone for bone in rig.data.edit_bones if "Foot" in bone.name):
        bone.length = bone.parent.length
    bpy.ops.object.mode_set(mode="OBJECT")
    fight.key_action("hunter", 1, "run")
    take = fight.simulate()
    fight.use_rig("hunter", rig)
    assert length(played(scene, rig, ["LeftFoot"])[:, 0] - joint_of(take, "foot.L")).max() < 0.06


def test_an_arm_without_a_hand_lands_its_hit_with_a_sword_that_is_exported(fight, scene, tmp_path):
    fight.use_rig("hunter", rig := doll(without=("Hand",)))
    bones = [name for name in rig.data.bones.keys() if "(" not in name]  # noqa: SIM118
    bpy.ops.marionette.clear_rig(body="hunter")
    assert rig.data.bones.keys() == bones
    fight.use_rig("hunter", rig)
    key_a_hit(fight)
    tip = axes.to_blender(joint_of(fight.simulate(), "weapon_tip")[49])
    assert fight.report(armatures=True).hits[0].landed
    bpy.data.objects["Hunter Weapon"].hide_set(True)
    sword = exported_meshes(fight, tmp_path / "a.glb")["Hunter Weapon"]
    assert length(vertices(sword, 49) - tip).min() < 0.05


def test_a_rig_with_no_bone_for_the_weapon_fights_unarmed(fight):
    fight.use_rig("hunter", doll())
    fight.objects("hunter").bones["hand.R"].bone = ""
    bpy.ops.marionette.apply_map(body="hunter")
    body = fight.simulate().cast[1]
    assert not body.skeleton.weapon_points and "Hunter Weapon" not in bpy.data.objects
    assert "kick" in [action.name for action in body.actions]


def test_a_skin_beside_its_rig_under_a_moving_parent_stays_on_the_rig(fight, scene):
    fight.use_rig("hunter", doll("Plain"))
    fight.change_fighter("hunter", scale=1.5)
    fight.key_action("hunter", 1, "walk")
    fight.simulate()
    wanted, rig = vertices(bpy.data.objects["Plain Skin"], 40), doll()
    skin, lift = bpy.data.objects["Doll Skin"], bpy.data.objects.new("Lift", None)
    scene.collection.objects.link(lift)
    lift.driver_add("location", 2).driver.expression = "frame - 40"
    rig.parent = skin.parent = lift
    fight.use_rig("hunter", rig)
    fight.change_fighter("hunter", scale=1.5)
    fight.simulate()
    assert np.abs(vertices(skin, 40) - wanted).max() < 1e-3 and np.abs(vertices(skin, 50)[:, 2]).min() < 0.05
    bpy.ops.marionette.clear_rig(body="hunter")
    assert rig.parent == skin.parent == lift and vertices(skin, 50)[:, 2].min() == pytest.approx(10, abs=1e-3)


def test_a_rigify_weapon_stays_in_the_hand_under_ik(fight, scene):
    fight.use_rig("hunter", rig := add_rig(None, "rigify"))
    fight.key_action("hunter", 1, "slash")
    fight.simulate()
    sword = bpy.data.objects["Hunter Weapon"]

    def in_hand(frame):
        scene.frame_set(frame)
        return np.array((rig.matrix_world @ rig.pose.bones["DEF-hand.R"].matrix).inverted() @ sword.matrix_world)

    before = in_hand(20)
    rig.pose.bones["upper_arm_parent.R"]["IK_FK"] = 0.0
    rig.update_tag()
    assert np.abs(in_hand(21) - before).max() < 1e-3


def test_a_choreography_can_use_a_rig_in_centimetres(addon, marionette, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    doll().scale = 100, 100, 100
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "big.glb"))
    fighter = {"name": "Ada", "body": "hunter", "scale": 0.01, "actions": [{"frame": 1, "action": "idle"}]}
    with pytest.raises(MarionetteError, match=r"without a `rig`, write one from 0\.25 to 4"):
        api.simulate({"frames": [1, 9], "fighters": [fighter]})
    (tmp_path / "fight.json").write_text(json.dumps({"frames": [1, 9], "fighters": [fighter | {"rig": "big.glb"}]}))
    assert marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "take.npz")[0] == 0
    assert marionette("export", tmp_path / "take.npz", "-o", tmp_path / "out.glb")[0] == 0
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "out.glb"), disable_bone_shape=True)
    heights = [vertices(bpy.data.objects["Doll Skin"], 5)[:, 2].max()]
    for name in ("fight.json", "saved.json"):
        bpy.ops.wm.read_homefile(use_empty=True)
        fight = addon.api.Fight()
        fight.load(tmp_path / name)
        fight.save(tmp_path / "saved.json")
        heights.append(vertices(bpy.data.objects["Doll Skin"], 5)[:, 2].max())
    assert heights == pytest.approx([1.75] * 3, abs=0.15)


@pytest.mark.parametrize(("name", "body"), [("more/bird.glb", "monster"), ("more/spider.glb", "monster")])
def test_a_creature_of_another_build_is_mapped(fight, shared, name, body):
    fight.use_rig(body, add_rig(shared, name))
    bones = fight.objects(body).bones
    assert "Leg" in bones["thigh.L"].bone and "Leg" not in bones["upper_arm.L"].bone

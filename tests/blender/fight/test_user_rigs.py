"""Takes on other people's rigs."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from own_rigs import add_rig, played
from readers import gltf_joints

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import unit

RIGS = {
    "rigs/unreal_names_male.glb": (
        "hunter",
        {"hand.R": "hand_r", "chest": "spine_03", "neck": "neck_01", "root": "root"},
    ),
    "hunter/prisbrey_melee.glb": ("hunter", {"shin.L": "DEF-shin.L", "hips": "DEF-hips", "head": "DEF-head"}),
    "rigs/cmu_01_01.bvh": ("hunter", {"shin.R": "RightLeg", "upper_arm.L": "LeftArm", "chest": "Spine1"}),
    "monster/kaiju_trex_skin.glb": (
        "monster",
        {
            "hock.L": "Back_Leg_Ankle_L",
            "hand.R": "Hand_R",
            "tail_1": "Tail_Base",
            "jaw": "Chin",
            "thigh.R": "Back_Leg_Upper_R",
        },
    ),
    "rigify": ("hunter", {"forearm.R": "forearm_fk.R", "hips": "torso"}),
}


def slide(take, body, toes):
    """Mean metres a second while the take has that foot planted."""
    steps = np.array([take.choreography.step_at(frame) for frame in take.frames])
    planted = take.bodies[body].planted
    down = planted[np.floor(steps[:-1]).astype(int)] & planted[np.ceil(steps[1:]).astype(int)]
    assert down.sum() > 15
    return (np.linalg.norm(np.diff(toes, axis=0)[..., ::2], axis=-1) * take.choreography.fps)[down].mean()


@pytest.mark.parametrize("name", RIGS)
def test_a_take_plays_on_a_strangers_rig(fight, scene, shared, name):
    (body, expected), rig = RIGS[name], add_rig(shared, name)
    rig.matrix_world = Matrix.Translation((3, 1, 0)) @ rig.matrix_world
    bpy.ops.marionette.use_rig(body=body)
    bones = {entry.name: entry.bone for entry in getattr(fight.settings, body).bones}
    assert expected.items() <= bones.items()
    fight.key_action("hunter", 5, "slash")
    fight.key_action("monster", 1, "bite")
    take, index = fight.simulate(), int(body == "hunter")
    skeleton, points = take.cast[index].skeleton, take.bodies[index].scene_points
    for limb in skeleton.limbs:
        joints = [limb.upper, limb.middle, limb.end]
        names = [bones[skeleton.names[joint]] for joint in joints]
        theirs = played(scene, rig, [f"DEF-{n.replace('_fk', '')}" for n in names] if name == "rigify" else names)
        alike = (unit(np.diff(theirs, axis=1)) * unit(np.diff(points[:, joints], axis=1))).sum(-1)
        assert alike.min() > 0.99
        assert np.linalg.norm(theirs - points[:, joints], axis=-1).max() < 0.03 * skeleton.leg_length


@pytest.mark.parametrize("legs", [0.8, 1.2])
def test_other_legs_and_an_a_pose_stay_planted_on_a_slope(fight, scene, shared, legs):
    bpy.ops.mesh.primitive_plane_add(size=60, rotation=(np.radians(20), 0, 0))
    fight.settings.terrain = bpy.context.object
    rig = add_rig(shared, "rigs/unreal_names_male.glb")
    bpy.ops.object.mode_set(mode="EDIT")
    for number, bone in enumerate(rig.data.edit_bones):
        ends = [end.copy() for end in (bone.head, bone.tail)]
        bone.use_connect = False
        for end in ends:
            end.z += (legs - 1) * np.clip(end.z - 0.1, 0, 0.83) - max(abs(end.x) - 0.17, 0) * (end.z > 1.2)
        bone.head, bone.tail, bone.roll = *ends, number
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.rotation_mode, rig.rotation_euler.z = "XYZ", 2.0
    bpy.context.view_layer.update()
    fight.key_action("hunter", 1, "walk")
    fight.key_action("hunter", 35, "slash")
    take = fight.simulate()
    bpy.ops.marionette.use_rig(body="hunter")
    toes = played(scene, rig, ["ball_l", "ball_r"])
    own = take.bodies[1].scene_points[:, take.cast[1].skeleton.toes]  # they move as a planted foot rolls
    assert tuple(rig.scale) == pytest.approx((1, 1, 1)) and slide(take, 1, toes - own) < 0.05
    assert np.median(np.abs(toes - own)) < 0.03


def test_an_override_with_an_edited_map_and_a_weapon_is_saved_and_exported(addon, shared, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    name = add_rig(shared, "rigs/unreal_names_male.glb").name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, fight = bpy.context.scene, addon.api.Fight()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = [name]
    scene.collection.objects.link(linked.objects[0])
    bpy.context.view_layer.objects.active, scene.frame_end = linked.objects[0], 12
    with pytest.raises(RuntimeError, match="make a library override"):
        bpy.ops.marionette.use_rig(body="hunter")
    rig = bpy.context.view_layer.objects.active = linked.objects[0].override_create(remap_local_usages=True)
    bpy.ops.marionette.use_rig(body="hunter")
    fight.simulate()
    fight.settings.hunter.bones["shin.L"].bone = "head"
    with pytest.raises(RuntimeError, match="two joints are mapped to one bone"):
        bpy.ops.marionette.apply_map(body="hunter")
    fight.settings.hunter.bones["shin.L"].bone, fight.settings.hunter.bones["neck"].bone = "calf_l", ""
    bpy.ops.marionette.apply_map(body="hunter")
    bpy.ops.mesh.primitive_cube_add(size=0.05)
    sword = bpy.context.object
    sword.data.vertices[0].co.z = 1.0
    bpy.context.view_layer.update()
    bpy.ops.marionette.attach_weapon()
    take = fight.simulate()
    scene.frame_set(9)
    base, tip = take.bodies[1].scene_points[8, -2:]
    assert np.linalg.norm(axes.to_state(sword.matrix_world.translation) - base) < 0.03
    assert unit(axes.to_state(sword.matrix_world.col[2].xyz)) @ unit(tip - base) > 0.98

    hand = played(scene, rig, ["hand_r"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    hunter = bpy.context.scene.marionette.hunter
    assert hunter.bones["neck"].bone == "" and np.allclose(
        played(bpy.context.scene, hunter.target, ["hand_r"]), hand, atol=1e-5
    )
    bpy.ops.marionette.export(filepath=str(tmp_path / "a.glb"))
    tops, _ = gltf_joints(tmp_path / "a.glb", 8)
    assert (
        set(tops) == {"Monster", name}
        and "Cube" in tops[name]
        and np.abs(tops[name]["hand_r"] - hand[8, 0]).max() < 1e-3
    )


def test_a_pack_is_trained_from_the_panel_and_fights_in_the_scene(addon, fight, scene, shared, tmp_path):
    rig, settings = add_rig(shared, "monster/quaternius_trex.glb"), fight.settings.training
    settings.rig, settings.minutes, before = rig, 0.02, (set(bpy.data.objects), rig.animation_data.action)
    bpy.ops.marionette.suggest_moves()
    assert (settings.moves["attack"].role, settings.moves["attack"].strikes) == ("attack", "head_tip")
    settings.moves["attack"].name, settings.moves["jump"].role = "chomp", "skip"
    bpy.ops.marionette.train_pack(directory=str(tmp_path / "pack"))
    assert "To use it" in addon.jobs.trainer.subject and (set(bpy.data.objects), rig.animation_data.action) == before
    preferences = bpy.context.preferences.addons[addon.package].preferences
    preferences.pack = str(tmp_path / "pack")
    try:
        bpy.data.objects.remove(fight.settings.monster.rig)
        fight.key_action("monster", 5, "chomp")
        take = fight.simulate()
    finally:
        preferences.pack = ""
    assert take.action_names(5)[0] == "chomp" and "jump" not in [action.name for action in take.cast[0].actions]
    assert "head_tip" in fight.settings.monster.rig.pose.bones

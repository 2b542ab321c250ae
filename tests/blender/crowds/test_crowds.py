"""Crowds in a scene. The bones as Blender plays them, and files read back, are the judge."""

import json

import bpy
import numpy as np
import pytest
from own_rigs import add_rig

from marionette_fights.backend.world.geometry import axes

FRAMES = (1, 17, 38, 60)


@pytest.fixture
def battle(fight):
    fight.add_crowd("Red", count=3, area=[[10, 2], [15, 4]], outfits=[{"shield": True}, {"weapon": {"kind": "spear"}}])
    fight.add_crowd("Blue", count=2, area=[[10, -4], [15, -2]], scale=1.2)
    return fight


def shown(scene, rig, bones, frame):
    scene.frame_set(frame)
    played = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return axes.to_state([played.matrix_world @ played.pose.bones[name].head for name in bones])


def astray(scene, take, name, rig=None, bones=None, frames=FRAMES):
    """Metres between the bones of an extra's armature and its joints in the take."""
    joints = next(extra for extra in take.extras if extra.name == name).body.skeleton.names
    bones = bones or dict(zip(joints, joints, strict=True))
    points = take.motion_of(name).scene_points[:, [joints.index(joint) for joint in bones]]
    rig = rig or bpy.data.objects[name]
    return max(np.abs(shown(scene, rig, bones.values(), frame) - points[frame - 1]).max() for frame in frames)


def test_extras_play_without_curves_outlast_edits_and_saving_and_can_be_baked(addon, scene, battle, tmp_path):
    battle.simulate()
    take = battle.take()
    assert [extra.name for extra in take.extras] == ["Red 1", "Red 2", "Red 3", "Blue 1", "Blue 2"]
    assert max(astray(scene, take, extra.name) for extra in take.extras) < 1e-4
    rig = bpy.data.objects["Red 1"]
    assert rig.animation_data is None and rig.data == bpy.data.objects["Red 3"].data
    assert addon.tasks.Order.of(scene, bpy.context.evaluated_depsgraph_get()).stale_frame is None

    battle.key_action("hunter", 30, "roll")
    battle.simulate()
    assert battle.take().battle is take.battle and bpy.data.objects["Red 1"] == rig
    assert [text.name for text in bpy.data.texts].count(".Marionette Battle") == 1

    battle.bake_crowds()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.app.handlers.frame_change_pre.remove(addon.crowd_playback.on_frame_change)
    try:
        assert astray(scene, take, "Blue 2") < 1e-4
    finally:
        bpy.app.handlers.frame_change_pre.append(addon.crowd_playback.on_frame_change)

    addon.takes._loaded.clear()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.marionette.unbake_crowds()
    assert not addon.crowd_playback.is_baked(bpy.context.scene)
    assert astray(bpy.context.scene, take, "Red 2") < 1e-4


def test_moving_an_area_makes_the_take_stale_and_moves_its_extras(addon, scene, battle):
    scene.frame_end = 12
    battle.simulate()
    battle.crowd("red").area.location.x += 20
    battle.crowd("red").area.scale.y *= 2
    assert addon.tasks.Order.of(scene, bpy.context.evaluated_depsgraph_get()).stale_frame == 1
    battle.simulate()
    assert battle.take().choreography.crowds[0].area == ((30, 1), (35, 5))
    assert 29.9 < shown(scene, bpy.data.objects["Red 1"], ["root"], 1)[0, 0] < 35.1
    battle.crowd("Red").count = 90
    with pytest.raises(Exception, match="Red: 90 extras do not fit its area"):
        battle.simulate()
    for name in battle.crowds:
        battle.remove_crowd(name)
    battle.simulate()
    assert not [item for item in bpy.data.objects if item.name.startswith(("Red", "Blue", "Avoid"))]
    assert ".Marionette Battle" not in bpy.data.texts


def test_an_extra_becomes_a_named_fighter_with_its_motion_so_far(scene, battle):
    battle.simulate()
    before = battle.take()
    assert battle.make_fighter("red 2", 40) == "Red 2"
    battle.key_action("Red 2", 45, "roll")
    battle.simulate()
    after = battle.take()
    assert "Red 2" in after.names and len(after.extras) == 4 and after.action_names(50)[-1] == "roll"
    assert astray(scene, before, "Red 2", battle.objects("Red 2").rig, frames=(1, 17, 40)) < 1e-3
    for name in ("Red 1", "Blue 2"):
        assert np.allclose(*(take.motion_of(name).scene_points[:36] for take in (before, after)), atol=1e-6)


def test_extras_wear_the_rigs_of_a_collection(addon, shared, scene, fight):
    looks = bpy.data.collections.new("Looks")
    scene.collection.children.link(looks)
    rig = add_rig(shared, "hunter/prisbrey_melee.glb")
    looks.objects.link(rig)
    fight.add_crowd("Red", count=2, area=[[10, 2], [15, 4]], looks=looks, shield=True)
    fight.add_crowd("Blue", count=1, area=[[10, -4], [15, -2]])
    fight.simulate()
    take, worn = fight.take(), bpy.data.objects["Red 2"]
    fitted = addon.extra_objects.read_fitted(take.choreography.crowds[0].outfits[0].fitted_rig, "")
    limbs = ("hips", "head", "forearm.L", "hand.R", "shin.R", "foot.L")
    bones = {joint: fitted.bones[fitted.names.index(joint)] for joint in limbs}
    assert astray(scene, take, "Red 2", worn, bones) < 0.002
    own = {item.data for item in rig.children_recursive if item.type == "MESH"}
    assert own and own < {item.data for item in worn.children_recursive}
    fight.make_fighter("Red 2", 20)
    fight.simulate()
    assert astray(scene, take, "Red 2", fight.objects("Red 2").target, bones, frames=(1, 20)) < 0.03


def test_crowds_go_through_files_lanes_and_inserted_time(addon, scene, battle, tmp_path):
    battle.crowd_manner("Red", 1, aggression=0)
    battle.crowd_manner("Red", 20, aggression=0.9)
    battle.insert_time(10, 5)
    saved = addon.reading.read_choreography(scene).crowds
    assert [key.frame for key in saved[0].manners] == [1, 25] and saved[0].avoid == saved[1].avoid != ()
    addon.choreography_files.save(scene, bpy.context.evaluated_depsgraph_get(), tmp_path / "fight.json")
    addon.choreography_files.load(scene, tmp_path / "fight.json", simulate=False)
    assert addon.reading.read_choreography(scene).crowds == saved
    assert sum(item.name.startswith("Avoid") for item in bpy.data.objects) == 1
    labels = {mark.label for mark in addon.lane_marks.marks(scene)}
    assert {"Red, 3 extras", "Blue, 2 extras", "aggression 0.9"} <= labels
    with pytest.raises(Exception, match="there are 501 fighters"):
        battle.add_crowd(count=494)
    assert battle.crowds == ["Red", "Blue"]


def test_an_export_has_the_extras_and_their_events(scene, battle, tmp_path):
    scene.frame_end = 20
    battle.simulate()
    points = battle.take().motion_of("Blue 1").scene_points
    battle.export(tmp_path / "battle.glb", with_events=True)
    events = json.loads((tmp_path / "battle.events.json").read_text())["clips"][0]["events"]
    assert "Blue 1" in {event["body"] for event in events}
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "battle.glb"))
    [rig] = [item for item in bpy.data.objects if item.type == "ARMATURE" and item.name.startswith("Blue 1")]
    assert np.abs(shown(bpy.context.scene, rig, ["hand.R"], 19)[0] - points[19, 24]).max() < 1e-3


def test_a_version_5_file_plays_its_extras_and_keeps_its_grab_and_its_flight(addon, root):
    """It is `battle_3.json`, loaded and simulated."""
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "battle_5.blend"))
    fight = addon.api.Fight()
    keys = fight.choreography
    assert keys == fight.take().choreography and (keys.grabs[0].grip, keys.crowds[0].count) == ("throat", 2)
    assert keys.tracks[2].path[0].fly and astray(bpy.context.scene, fight.take(), "Red 2", frames=(1, 12)) < 1e-4

"""The weapons of the dead, as Blender shows, hands over, paints and exports them."""

import json

import bpy
import numpy as np
import pytest
from own.dolls import doll, vertices
from own_rigs import add_rig
from PIL import Image
from readers import bvh_joints, fbx_joints, gltf_joints, usd_joints

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.take.loose import carried_by

DEATH, LAST, FPS = 12, 70, 24
FRAMES = (DEATH + 3, DEATH + 5, DEATH + 9, LAST)
CENTIMETRE = 0.01


@pytest.fixture
def dying(fight, scene):
    scene.frame_end = LAST
    fight.settings.keep_rest = False
    for name in fight.fighters:
        fight.key_action(name, 1, "idle")
    fight.key_action("hunter", DEATH, "death")
    return fight


def club():
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0.35), scale=(0.06, 0.09, 0.9))
    bpy.ops.object.transform_apply()
    bpy.context.object.name = "Club"
    return bpy.context.object


def worst_miss(take, shown, frames=FRAMES):
    """Metres between points that `shown(frame)` gives in Blender's world, and where the take's weapon carries them."""
    track = take.bodies[1].weapon.track
    origin, *ways = carried_by(track[:1], np.vstack([np.zeros(3), np.eye(3)]))[0]
    own = (axes.to_state(shown(1)) - origin) @ (np.array(ways) - origin).T
    return max(np.abs(axes.to_state(shown(frame)) - carried_by(track[[frame - 1]], own)[0]).max() for frame in frames)


def tip_of(rig, frame):
    bpy.context.scene.frame_set(frame)
    return axes.to_state(rig.matrix_world @ rig.pose.bones["weapon_tip"].head)


def test_a_generated_weapon_falls_and_another_take_leaves_no_trace_of_that(dying, scene, tmp_path):
    before = set(bpy.data.objects.keys())
    take, rig = dying.simulate(), dying.objects("hunter").rig
    tips = take.bodies[1].scene_points[:, -1]
    assert take.bodies[1].is_weapon_loose[-1]
    assert max(np.abs(tip_of(rig, frame) - tips[frame - 1]).max() for frame in range(1, LAST + 1)) < 1e-3
    assert not [each for each in dying.report(armatures=True).problems if "weapon" in each.joint]

    rig.pose.bones["upper_arm.R"].rotation_quaternion = (0.8, 0.6, 0, 0)
    rig.pose.bones["upper_arm.R"].keyframe_insert("rotation_quaternion", frame=LAST)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"), use_scripts=False)
    rig = dying.__class__().objects("hunter").rig
    assert np.abs(tip_of(rig, LAST) - tips[-1]).max() < 1e-3, "it lies still, whatever the arm does"

    fight = dying.__class__()
    fight.remove_keys("hunter", DEATH, DEATH)
    fight.simulate()
    assert set(bpy.data.objects.keys()) == before and not rig.pose.bones["weapon_base"].constraints


def test_an_object_on_a_generated_body_falls_in_a_scene_of_centimetres(dying, scene):
    dying.set_weapon("hunter", item := club())
    scene.unit_settings.scale_length = 0.01
    dying.objects("hunter").start.location.y = -400
    dying.objects("monster").start.location.y = 600
    assert worst_miss(dying.simulate(), lambda frame: vertices(item, frame) / 100) < CENTIMETRE / 5


@pytest.mark.parametrize("rig_file", ["rigs/unreal_names_male.glb", "rigify"])
def test_an_object_on_an_own_rig_falls_and_keeps_its_keys(addon, dying, scene, shared, rig_file):
    dying.use_rig("hunter", rig := add_rig(shared, rig_file))
    dying.set_weapon("hunter", item := club())
    item.keyframe_insert("location", frame=1)
    action, keys, parent = item.animation_data.action, addon.curves.signature_of(item), item.parent_bone
    take = dying.simulate()
    assert worst_miss(take, lambda frame: vertices(item, frame)) < CENTIMETRE
    assert (item.animation_data.action, addon.curves.signature_of(item), item.parent_bone) == (action, keys, parent)
    hand = take.bodies[1].scene_points[-1, take.cast[1].skeleton.names.index("hand.R")]
    wrist = axes.to_state(rig.matrix_world @ rig.pose.bones[parent].head)
    assert np.abs(wrist - hand).max() < 3 * CENTIMETRE, "the arm is not raised for a weapon that it no longer holds"

    addon.rig_reading.forget()  # the rig is read anew on a frame on which its weapon lies on the ground
    bpy.ops.marionette.apply_map(body="hunter")
    assert dying.stale_frame is None
    bpy.ops.marionette.clear_rig(body="hunter")
    assert not item.constraints and not item.animation_data.drivers and item.animation_data.action == action


def test_the_weapons_that_a_rig_came_with_fall(dying, shared):
    dying.use_rig("hunter", add_rig(shared, "hunter/kaykit_knight.glb"))
    take = dying.simulate()
    for name in ("1H_Sword", "2H_Sword"):
        assert worst_miss(take, lambda frame, name=name: vertices(bpy.data.objects[name], frame)) < CENTIMETRE
    assert not bpy.data.objects["Round_Shield"].constraints


def test_a_weapon_that_is_skinned_to_a_bone_of_its_own_falls(dying):
    rig = doll(skinned=True)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bone, hand = rig.data.edit_bones.new("Sword"), rig.data.edit_bones["RightHand"]
    bone.head, bone.tail, bone.parent = hand.tail, hand.tail + type(hand.tail)((0, -0.9, 0)), hand
    middle = (bone.head + bone.tail) / 2
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_cube_add(size=1, location=middle, scale=(0.06, 0.9, 0.03))
    blade = bpy.context.object
    blade.vertex_groups.new(name="Sword").add(range(8), 1, "REPLACE")
    blade.modifiers.new("Armature", "ARMATURE").object = rig
    dying.use_rig("hunter", rig)
    assert worst_miss(dying.simulate(), lambda frame: vertices(blade, frame)) < CENTIMETRE


@pytest.mark.parametrize("is_own", [False, True])
def test_a_hand_over_keeps_the_weapon_as_it_was_handed_over(addon, dying, scene, is_own):
    if is_own:
        dying.use_rig("hunter", doll())
    dying.set_weapon("hunter", item := club())
    first = dying.simulate()
    dying.hand_over("hunter")

    def shown(frame):
        return vertices(item, frame)

    handed = {frame: shown(frame) for frame in FRAMES}
    lying = carried_by(first.bodies[1].weapon.track[-1:], np.zeros((1, 3)))[0, 0]
    assert worst_miss(first, shown) < 3 * CENTIMETRE and not dying.warnings
    assert np.abs(axes.to_state(item.matrix_world.translation) - lying).max() < 1e-3
    assert not [each for each in dying.report().problems if "weapon" in each.joint]

    dying.move_keys("hunter", DEATH, DEATH, by=20)
    later = dying.simulate()
    assert max(np.abs(shown(frame) - handed[frame]).max() for frame in FRAMES) < 1e-4
    addon.hand_over.toggle_take(scene, "hunter")
    assert worst_miss(later, shown) < CENTIMETRE
    addon.hand_over.toggle_take(scene, "hunter")
    dying.hand_over("hunter", first=60, last=LAST, blend=4)
    assert np.abs(shown(DEATH + 9) - handed[DEATH + 9]).max() < 1e-4 < np.abs(shown(LAST) - handed[LAST]).max()
    dying.take_back("hunter")
    assert worst_miss(later, shown) < CENTIMETRE


def test_a_fighter_that_was_handed_over_alive_holds_on_when_the_take_kills_it(dying):
    dying.remove_keys("hunter", DEATH, DEATH)
    dying.simulate()
    dying.hand_over("hunter")
    held = tip_of(rig := dying.objects("hunter").rig, LAST)
    dying.key_action("hunter", DEATH, "death")
    assert dying.simulate().bodies[1].weapon and np.abs(tip_of(rig, LAST) - held).max() < 1e-4


def test_a_ghost_shows_it(addon, dying, scene):
    take = dying.simulate()
    dying.ghost(dying.takes[0])
    dying.switch(dying.duplicate())
    dying.key_action("hunter", DEATH, "guard")
    dying.simulate()
    scene.frame_set(LAST)
    _, (_, points, _, _) = addon.ghosts.ghosts(scene)
    assert np.linalg.norm(axes.to_state(points) - take.bodies[1].scene_points[-1, -1], axis=1).min() < 0.03


@pytest.mark.parametrize("is_own", [False, True])
def test_the_painter_shows_it_where_it_lies(dying, scene, tmp_path, is_own):
    if is_own:
        dying.use_rig("hunter", doll())
    ends = axes.to_blender(dying.simulate().bodies[1].scene_points[-1, -2:])
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.data.lens = (*(ends[0] + 0.75 * (ends[1] - ends[0]))[:2], 1.5), 60
    scene.render.resolution_x, scene.render.resolution_y = 128, 72
    dying.settings.paint_camera, dying.settings.paint.painter, dying.settings.paint.full_size = "SCENE", "mask", True
    dying.paint(LAST, LAST, tmp_path / "a.png")
    assert np.array(Image.open(tmp_path / f"a_{LAST:04}.png"))[34:38, 62:66, 2].any()


def test_every_format_has_a_generated_weapon_and_the_event(dying, tmp_path):
    take = dying.simulate()
    for suffix in ("glb", "fbx", "usda", "bvh"):
        assert not dying.export(tmp_path / f"a.{suffix}", separate=True, with_events=True).warnings
    for row in (DEATH + 6, LAST - 1):
        read = (
            gltf_joints(tmp_path / "a_hunter.glb", row)[0]["Hunter"],
            fbx_joints(tmp_path / "a_hunter.fbx", row, FPS)[0],
            usd_joints(tmp_path / "a_hunter.usda", row)[0],
            bvh_joints(tmp_path / "a_hunter.bvh", row)[0],
        )
        for joints in read:
            ends = np.array([joints["weapon_base"], joints["weapon_tip"]])
            assert np.abs(ends - take.bodies[1].scene_points[row, -2:]).max() < 1e-3
    [clip] = json.loads((tmp_path / "a.events.json").read_text())["clips"]
    [drop] = (event for event in clip["events"] if event["type"] == "drop")
    assert (drop["body"], drop["item"], drop["frame"]) == (
        "hunter",
        "weapon",
        take.bodies[1].is_weapon_loose.argmax() + 1,
    )


def test_the_formats_with_meshes_have_an_object_on_an_own_rig(dying, scene, tmp_path):
    dying.use_rig("hunter", doll())
    dying.set_weapon("hunter", item := club())
    dying.simulate()
    shown = {frame: vertices(item, frame) for frame in (1, *FRAMES)}
    origin = axes.to_state(item.matrix_world.translation)
    for suffix in ("glb", "fbx", "usdc"):
        assert not dying.export(tmp_path / f"a.{suffix}", separate=True).warnings
    assert np.abs(fbx_joints(tmp_path / "a_hunter.fbx", LAST - 1, FPS)[0]["Club"] - origin).max() < 1e-3
    for suffix, importer in (("glb", bpy.ops.import_scene.gltf), ("usdc", bpy.ops.wm.usd_import)):
        bpy.ops.wm.read_homefile(use_empty=True)
        importer(filepath=str(tmp_path / f"a_hunter.{suffix}"))
        [read] = (each for each in bpy.data.objects if each.parent and each.parent.name.startswith("Club"))
        for frame, wanted in shown.items():
            gaps = np.linalg.norm(vertices(read, frame - 1)[:, None] - wanted, axis=2).min(0)
            assert gaps.max() < 1e-3, (suffix, frame)


def test_a_fighter_that_is_deleted_takes_its_empty_and_its_shield_along(dying):
    dying.simulate()
    before, first = set(bpy.data.objects.keys()), dying.takes[0]
    dying.switch(dying.duplicate())
    name = dying.add_fighter("hunter", "Bo")
    dying.set_shield(name)
    dying.key_action(name, DEATH, "death")
    dying.simulate()
    assert {"Bo Dropped Weapon", "Bo Shield"} < set(bpy.data.objects.keys())
    dying.remove_keys(name, 1, LAST)
    dying.switch(first)
    dying.delete(dying.takes[1])
    dying.remove_fighter(name)
    assert set(bpy.data.objects.keys()) == before

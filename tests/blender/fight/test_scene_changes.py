"""Linked copies, another unit scale and inserted time leave the fight and its scene in step."""

import wave

import bpy
import numpy as np
import pytest
from readers import gltf_joints


def exported_head(fight, path, row):
    assert fight.export(path, separate=True)
    [joints] = gltf_joints(path.with_stem(f"{path.stem}_hunter"), row)[0].values()
    return joints["head"]


def head_in(take, row):
    return take.bodies[1].scene_points[row, take.cast[1].skeleton.names.index("head")]


def test_each_of_two_linked_scenes_plays_and_exports_its_own_take(addon, fight, scene, tmp_path):
    first = fight.simulate()
    bpy.ops.scene.new(type="LINK_COPY")
    copy, other = bpy.context.scene, addon.api.Fight()
    other.settings.seed = 7
    other.change_fighter("hunter", scale=1.5)
    second = other.simulate()
    assert np.linalg.norm(head_in(first, 50) - head_in(second, 50)) > 0.5
    for shown, own, take in ((scene, fight, first), (copy, other, second)):
        bpy.context.window.scene = shown
        assert exported_head(own, tmp_path / "a.glb", 50) == pytest.approx(head_in(take, 50), abs=1e-3)

    bpy.context.window.scene = scene
    for _ in range(3):
        addon.auto_simulate.tick()
    scene.frame_set(51)
    played = addon.rigs.joint_positions(scene.marionette.hunter.rig, first.cast[1].skeleton)
    assert played == pytest.approx(first.bodies[1].scene_points[50], abs=1e-3)


@pytest.mark.parametrize(("before", "after"), [(1, 0.01), (0.01, 1)])
def test_after_a_change_of_unit_the_fight_still_has_its_real_size(addon, tmp_path, before, after):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.unit_settings.scale_length = 10, before
    fight = addon.api.Fight()
    take = fight.simulate()
    scene.unit_settings.scale_length = after
    assert exported_head(fight, tmp_path / "a.glb", 5) == pytest.approx(head_in(take, 5), abs=1e-3)
    assert fight.report(armatures=True).measures["bone_stretch"]["hunter"] < 1e-3
    take = fight.simulate()
    assert exported_head(fight, tmp_path / "a.glb", 5) == pytest.approx(head_in(take, 5), abs=1e-3)


def keyed_frame(addon, block):
    [frame] = {point.co.x for curve in addon.curves.curves_of(block) for point in curve.keyframe_points}
    return frame


@pytest.mark.parametrize("by", [10, -10])
def test_time_edits_move_all_that_the_scene_has_keyed(addon, fight, scene, by):
    bpy.ops.mesh.primitive_cube_add()
    cube, glow, unused = bpy.context.object, bpy.data.materials.new("Glow"), bpy.data.materials.new("Unused")
    cube.data.materials.append(glow)
    scene.world = bpy.data.worlds.new("Sky")
    shader, sky = addon.meshes.node_of(glow, "BSDF_PRINCIPLED"), addon.meshes.node_of(scene.world, "BACKGROUND")
    group = bpy.data.node_groups.new("Inner", "ShaderNodeTree")
    glow.node_tree.nodes.new("ShaderNodeGroup").node_tree = group
    for socket in (shader.inputs["Roughness"], sky.inputs["Strength"], group.nodes.new("ShaderNodeMath").inputs[0]):
        socket.keyframe_insert("default_value", frame=40)
    for material in (glow, unused):
        material.keyframe_insert("diffuse_color", frame=40)
    scene.keyframe_insert("view_settings.exposure", frame=40)
    cube.modifiers.new("Sparks", "PARTICLE_SYSTEM")
    sparks = cube.particle_systems[0].settings
    sparks.frame_start, sparks.frame_end = 40, 45
    for frame in (5, 40):
        cube.location.x = frame
        cube.keyframe_insert("location", frame=frame)
    pushed_down, cube.animation_data.action = cube.animation_data.action, None
    addon.curves.assign(cube.animation_data.nla_tracks.new().strips.new("Slide", 5, pushed_down), pushed_down)
    bpy.ops.object.gpencil_add() if bpy.app.version < (4, 3) else bpy.ops.object.grease_pencil_add()
    drawings = bpy.context.object.data.layers.new("Board").frames
    drawings.new(40)

    (fight.insert_time if by > 0 else fight.remove_time)(20, abs(by))
    blocks = (glow, glow.node_tree, group, scene.world.node_tree, scene)
    assert [keyed_frame(addon, block) for block in blocks] == [40 + by] * 5 and keyed_frame(addon, unused) == 40
    assert (sparks.frame_start, sparks.frame_end, drawings[0].frame_number) == (40 + by, 45 + by, 40 + by)
    for frame, x in ((5, 5), (40 + by, 40)):
        scene.frame_set(frame)
        assert cube.location.x == pytest.approx(x)


@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this bpy was built without sound")
@pytest.mark.parametrize("by", [10, -10])
def test_time_edits_keep_sound_in_step(addon, fight, scene, tmp_path, by):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 16000))
    editor = scene.sequence_editor_create()
    strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
    strips.new_sound("Speech", str(tmp_path / "a.wav"), 1, 1)
    strips.new_sound("Clang", str(tmp_path / "a.wav"), 2, 40).keyframe_insert("volume", frame=42)

    (fight.insert_time if by > 0 else fight.remove_time)(20, abs(by))
    found = sorted((each.channel, each.frame_final_start, each.frame_final_end, each.frame_start) for each in strips)
    assert found == [(1, 1, 20, 1), (1, 20 + max(by, 0), 49 + by, 1 + by), (2, 40 + by, 88 + by, 40 + by)]
    assert keyed_frame(addon, scene) == 42 + by

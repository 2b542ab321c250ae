import json
import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from readers import gltf_joints

from marionette_fights.backend.world.choreography.file import load_choreography
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.take.take import save_take
from marionette_fights.backend.world.terrain.formats.loading import load_terrain

WITHOUT_THE_ADD_ON = """
import json, os, sys, bpy
bpy.ops.wm.read_factory_settings()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
assert not hasattr(bpy.context.scene, "marionette")
bpy.context.scene.frame_set(int(sys.argv[2]))
rig = bpy.data.objects["Hunter"]
print(json.dumps({bone.name: list(rig.matrix_world @ bone.head) for bone in rig.pose.bones}), flush=True)
os._exit(0)
"""


def heads(rig, names):
    return axes.to_state([rig.matrix_world @ rig.pose.bones[name].head for name in names])


def assert_exported(path, take, row):
    joints, times = gltf_joints(path, row)
    assert np.allclose(times, np.arange(len(take.frames)) / take.choreography.fps, atol=1e-4)
    for body, played in zip(take.cast, take.bodies, strict=True):
        exported = [joints[body.name.title()][name] for name in body.skeleton.names]
        assert np.abs(exported - played.scene_points[row]).max() < 1e-3


def marked(addon, scene):
    """The depths that the viewport marks."""
    sheets = addon.overlays.sheets(scene, bpy.context.evaluated_depsgraph_get())
    return [depth for sheet in sheets for depth, _, _ in sheet.figure.faults]


def recast_terrain(scene, shared):
    bpy.ops.wm.obj_import(filepath=str(shared("terrain/recast_undulating.obj")))
    return bpy.context.selected_objects[0]


def modified_grid(scene, shared):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=60, y_subdivisions=60, size=20, location=(7, -3, 5))
    grid = bpy.context.object
    grid.scale = (-2, 2, 1)
    displace = grid.modifiers.new("Hills", "DISPLACE")
    displace.texture = bpy.data.textures.new("Hills", "CLOUDS")
    displace.texture.noise_scale, displace.texture.noise_depth, displace.strength = 5.0, 0, 2.5
    return grid


@pytest.mark.parametrize("make_terrain", [recast_terrain, modified_grid])
def test_key_simulate_inspect_paint_export_and_save(addon, shared, tmp_path, make_terrain):
    from mathutils import Vector

    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.frame_start = 1120, 1001
    ground = make_terrain(scene, shared)
    bpy.ops.marionette.new_fight()
    fight, handle = scene.marionette, scene.marionette.hunter.handle
    fight.terrain = ground  # 5 km from the origin, for the Recast level: the fight moves there
    middle = fight.hunter.start.location.lerp(fight.monster.start.location, 0.5)

    path = {1030: (1.5, -4.0, 90), 1062: (4.0, -1.5, 170)}
    for frame, (x, y, heading) in path.items():
        scene.frame_set(frame)
        handle.location.xy, handle.rotation_euler.z = (middle.x + x, middle.y + y), math.radians(heading)
        bpy.ops.marionette.key_root(body="hunter", release=frame == 1062)
    scene.frame_set(1070)
    bpy.ops.marionette.key_action(body="hunter", action="roll")
    fight.monster.handle.marionette.action = "roar"
    fight.monster.handle.keyframe_insert("marionette.action", frame=1010)
    [curve] = addon.curves.curves_of(fight.monster.handle)
    curve.keyframe_points[0].co.x += 8  # as a drag in the Dope Sheet does
    assert bpy.ops.marionette.simulate() == {"FINISHED"}

    take = addon.takes.load(scene)
    assert (take.action_names(1018)[0], take.action_names(1070)[1]) == ("roar", "roll")
    assert take.choreography.monster.actions[0].frame == 1018 and take.choreography.fps == 24
    for frame in range(1001, 1121):
        scene.frame_set(frame)
        for body, played in zip(take.cast, take.bodies, strict=True):
            joints = heads(getattr(fight, body.name).rig, body.skeleton.names)
            assert np.linalg.norm(joints - played.scene_points[frame - 1001], axis=1).max() < 1e-3
        root = fight.hunter.rig.matrix_world @ fight.hunter.rig.pose.bones["root"].head
        if frame in path:
            assert (root.xy - (middle.xy + Vector(path[frame][:2]))).length < 1e-3
            local = ground.matrix_world.inverted()
            _, hit, *_ = ground.ray_cast(local @ (root + Vector((0, 0, 30))), local.to_3x3() @ Vector((0, 0, -1)))
            assert abs((ground.matrix_world @ hit).z - root.z) < 1e-3
    for rig in (fight.hunter.rig, fight.monster.rig):
        curves = addon.curves.curves_of(addon.baking.take_player(rig))
        moving = {c.data_path for c in curves if not c.data_path.endswith("rotation_quaternion")}
        assert moving == {'pose.bones["root"].location', 'pose.bones["hips"].location'}

    scene.frame_set(1005)
    assert marked(addon, scene) == []
    ground.location.z += 0.3
    marks = marked(addon, scene)
    assert len(marks) > 8 and 0.3 * np.cos(np.pi / 4) < max(marks) < 0.33, "depths are square to the slope"
    ground.location.z -= 0.3
    scene.frame_set(1006)
    assert marked(addon, scene) == []

    scene.frame_set(1080)
    bpy.ops.marionette.paint()
    assert fight.painted_frame == 1080 and np.array(fight.painting.pixels).reshape(-1, 4)[:, :3].std() > 0.05

    selected = set(bpy.context.selected_objects)
    bpy.ops.marionette.export(filepath=str(tmp_path / "fight.glb"))
    assert_exported(tmp_path / "fight.glb", take, 79)
    assert set(bpy.context.selected_objects) == selected and scene.frame_current == 1080

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fight.blend"))
    command = [sys.executable, "-c", WITHOUT_THE_ADD_ON, tmp_path / "fight.blend", "1080"]
    bones = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1])
    played = axes.to_state([bones[name] for name in take.cast[1].skeleton.names])
    assert np.abs(played - take.bodies[1].scene_points[79]).max() < 1e-3

    stored = addon.takes.stored_bytes(scene)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fight.blend"))
    assert addon.takes.stored_bytes(bpy.context.scene) == stored


def test_the_command_exports_a_take_with_negative_frames(marionette, play, tmp_path):
    take = play(frames=[-20, 15], fps=23.976)
    save_take(take, tmp_path / "take.npz")
    assert marionette("export", tmp_path / "take.npz", "-o", tmp_path / "fight.glb")[0] == 0
    assert_exported(tmp_path / "fight.glb", take, 30)
    assert marionette("export", tmp_path / "take.npz", "-o", tmp_path / "my fight.gltf")[0] == 0
    gltf = json.loads((tmp_path / "my fight.gltf").read_text())
    ends = [gltf["accessors"][sampler["input"]]["max"][0] for sampler in gltf["animations"][0]["samplers"]]
    assert max(ends) == pytest.approx(35 / 23.976) and (tmp_path / "my fight.bin").exists()


def test_the_demo_scene_opens_with_keys_that_give_the_same_fight(addon, marionette, play, root, tmp_path):
    choreography = load_choreography(root / "scenes" / "ambush.json")
    fields = {**choreography.to_json(), "frames": [1, 160]}
    del fields["terrain"]
    take = play(load_terrain(choreography.terrain, root / "scenes"), **fields)
    save_take(take, tmp_path / "take.npz")
    assert marionette("export", tmp_path / "take.npz", "-o", tmp_path / "fight.blend")[0] == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fight.blend"))
    assert np.array_equal(addon.takes.load(bpy.context.scene).state, take.state)
    bpy.ops.marionette.simulate()
    again = addon.takes.load(bpy.context.scene)
    assert np.array_equal(again.actions, take.actions)
    assert np.abs(again.bodies[1].points - take.bodies[1].points).mean() < 0.005

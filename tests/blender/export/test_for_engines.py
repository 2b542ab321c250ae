"""What a technical animator checks first: the axes, the cameras' zoom, hidden meshes, and events that fit."""

import json

import bpy
import numpy as np
import pytest
from export.characters import unreal_rig, use
from export.engines import play_in_three
from mathutils import Quaternion

from marionette_fights.backend.world.exchange.gltf import read_gltf


def fbx_turns(path):
    """Degrees at rest, by the name of each top node and of its children."""
    from io_scene_fbx import parse_fbx

    parts = {each.id: each.elems for each in parse_fbx.parse(str(path))[0].elems}
    models = {each.props[0]: each for each in parts[b"Objects"] if each.id == b"Model"}
    links = [each.props[1:3] for each in parts[b"Connections"] if each.props[0] == b"OO" and each.props[1] in models]
    tops = {child for child, parent in links if parent == 0}
    turns = {}
    for model in (models[child] for child, parent in links if parent == 0 or parent in tops):
        found = [p.props[4:] for group in model.elems for p in group.elems if p.props[0] == b"Lcl Rotation"]
        turns[model.props[1].split(b"\0")[0].decode()] = found[0] if found else [0, 0, 0]
    return turns


def mesh_names(path):
    return sorted(node["name"] for node in read_gltf(path).fields["nodes"] if "mesh" in node)


def cube(name, parent=None, at=(0, 0, 0)):
    bpy.ops.mesh.primitive_cube_add(size=0.2, location=at)
    item = bpy.context.object
    item.name = name
    if parent:
        item.parent, item.parent_type, item.parent_bone = parent, "BONE", "head"
    return item


@pytest.mark.parametrize("has_own_rig", [False, True])
def test_the_top_node_and_the_root_bone_are_not_turned(fight, scene, tmp_path, has_own_rig):
    scene.frame_end = 4
    fight.objects("hunter").start.rotation_euler.z = 0
    fight.key_heading("hunter", 1, 0)
    bpy.ops.mesh.primitive_plane_add(size=40)
    fight.settings.terrain = bpy.context.object
    if has_own_rig:
        use(unreal_rig())
    fight.simulate()
    for preset in ("unity", "godot"):
        fight.export(tmp_path / "a.fbx", preset=preset, with_terrain=True)
        turns = fbx_turns(tmp_path / "a_hunter.fbx") | fbx_turns(tmp_path / "a_terrain.fbx")
        assert {"root", "Plane"} < turns.keys() and np.abs(list(turns.values())).max() < 0.1, turns
        fight.export(tmp_path / "a.glb", preset=preset)
        nodes = read_gltf(tmp_path / "a_hunter.glb").fields["nodes"]
        [root] = [number for number, node in enumerate(nodes) if node["name"] == "root"]
        [top] = [node for node in nodes if root in node.get("children", ())]
        for node in (top, nodes[root]):
            assert np.abs(node.get("rotation", (0, 0, 0, 1))) == pytest.approx((0, 0, 0, 1), abs=1e-3)


def test_a_unity_file_has_its_props_ground_and_camera_where_the_scene_has(fight, scene, tmp_path):
    scene.frame_end = 4
    bpy.ops.mesh.primitive_cube_add(size=40, location=(1, 2, -20))
    fight.settings.terrain = bpy.context.object
    fight.simulate()
    hat, camera = cube("Hat", fight.objects("hunter").rig, (0.1, 0.2, 0.3)), fight.bake_camera()
    hat.data.vertices[0].co.x -= 0.3

    def corners(item):
        return np.array([item.matrix_world @ vertex.co for vertex in item.data.vertices])

    scene.frame_set(1)
    wanted = {"Hat": corners(hat), "Cube": corners(fight.settings.terrain)}, np.array(camera.matrix_world)
    files = fight.export(tmp_path / "a.fbx", preset="unity", with_terrain=True, with_camera=True).files
    bpy.ops.wm.read_homefile(use_empty=True)
    for file in files:
        bpy.ops.import_scene.fbx(filepath=str(file), anim_offset=0)
    bpy.context.scene.frame_set(0)
    for name, points in wanted[0].items():
        assert corners(bpy.data.objects[name]) == pytest.approx(points, abs=1e-3)
    [camera] = [item for item in bpy.data.objects if item.type == "CAMERA"]
    assert np.array(camera.matrix_world) == pytest.approx(wanted[1], abs=1e-3)


def test_a_gltf_camera_keeps_its_zoom(fight, scene, tmp_path):
    scene.frame_end, scene.render.fps_base = 10, 1.001
    fight.simulate()
    bpy.ops.object.camera_add()
    scene.camera, angles = bpy.context.object, []
    for frame, lens in ((1, 24), (10, 85)):
        scene.camera.data.lens = lens
        scene.camera.data.keyframe_insert("lens", frame=frame)
        angles.append(2 * np.arctan(18 * 1080 / 1920 / lens))
    assert fight.export(tmp_path / "a.glb", with_camera=True).warnings == []
    gltf = read_gltf(tmp_path / "a.glb")
    [animation] = gltf.fields["animations"]
    [zoom] = [each for each in animation["channels"] if "/perspective/yfov" in json.dumps(each["target"])]

    def numbers(accessor):
        described = gltf.fields["accessors"][animation["samplers"][zoom["sampler"]][accessor]]
        start = gltf.fields["bufferViews"][described["bufferView"]].get("byteOffset", 0)
        return np.frombuffer(gltf.buffer, "<f4", described["count"], start)

    assert numbers("output")[[0, -1]] == pytest.approx(angles, abs=1e-4)
    assert numbers("input")[[0, -1]] == pytest.approx([0, 9 * 1.001 / 24], abs=1e-5)
    assert play_in_three({tmp_path / "a.glb": 24})[tmp_path / "a.glb"]["errors"] == []


def test_hidden_meshes_stay_out_unless_that_leaves_no_body(fight, scene, tmp_path):
    scene.frame_end = 2
    fight.simulate()
    rig = fight.objects("hunter").rig
    cube("Shown", rig)
    cube("Unrendered", rig).hide_render = True
    cube("Disabled", rig).hide_viewport = True
    cube("Hidden", rig).hide_set(True)
    fight.export(tmp_path / "a.glb", separate=True)
    assert mesh_names(tmp_path / "a_hunter.glb") == ["Hunter Body", "Shown"]
    bpy.data.objects["Hunter Body"].hide_set(True)
    fight.export(tmp_path / "a.glb", separate=True)
    assert {"Hunter Body", "Shown"} <= set(mesh_names(tmp_path / "a_hunter.glb")) - {"Unrendered"}


def events(fight, folder, kind, body="hunter"):
    fight.export(folder / "a.bvh", with_events=True)
    [clip] = json.loads((folder / "a.events.json").read_text())["clips"]
    return [event for event in clip["events"] if (event["type"], event["body"]) == (kind, body)]


def correct(rig, bone, **values):
    for name, value in values.items():
        setattr(rig.pose.bones[bone], name, value)
        rig.pose.bones[bone].keyframe_insert(name, frame=1)


@pytest.mark.parametrize("has_own_rig", [False, True])
def test_a_leg_that_is_corrected_off_the_ground_has_no_footsteps(fight, tmp_path, has_own_rig):
    rig = unreal_rig() if has_own_rig else fight.objects("hunter").rig
    if has_own_rig:
        use(rig)
    fight.key_action("hunter", 1, "walk")
    fight.simulate()
    before = events(fight, tmp_path, "footstep")
    assert {event["foot"] for event in before} == {"toe.L", "toe.R"}
    correct(rig, "calf_l" if has_own_rig else "shin.L", rotation_quaternion=Quaternion((1, 0, 0), 2.0))
    assert events(fight, tmp_path, "footstep") == [event for event in before if event["foot"] == "toe.R"]


def test_a_contact_moves_with_its_part_and_goes_if_a_correction_makes_it_a_miss(fight, tmp_path):
    fight.key_action("monster", 1, "idle")
    fight.key_hit("hunter", 55, "slash", "shin.L")
    fight.simulate()
    [before] = [event for event in events(fight, tmp_path, "contact") if event["frame"] == 55]
    for name in fight.fighters:
        rig = fight.objects(name).rig
        rig.location.z += 0.5
        correct(rig, "head", scale=(1, 1, 1))
    [after] = [event for event in events(fight, tmp_path, "contact") if event["frame"] == 55]
    assert np.subtract(after["point"], before["point"]) == pytest.approx([0, 0.5, 0], abs=2e-3)
    assert events(fight, tmp_path, "hit")[0]["landed"]

    fight.objects("hunter").rig.location.x += 3
    assert not [event for event in events(fight, tmp_path, "contact") if event["frame"] == 55]
    assert not events(fight, tmp_path, "hit")[0]["landed"]

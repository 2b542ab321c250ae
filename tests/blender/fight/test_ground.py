"""Terrain from the scene and from mesh files. Blender's own ray casts are the judge."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from PIL import Image
from rasterio.crs import CRS
from readers import gltf_joints

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.take.take import load_take
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.source import TerrainSource

SECONDS = int(os.environ.get("MARIONETTE_TEST_SECONDS", "8"))


def terrain_of(addon):
    return addon.ground.scene_terrain(bpy.context.scene, bpy.context.evaluated_depsgraph_get())


def height(terrain, x, y, reference=50.0):
    return float(terrain.ground(axes.to_state([x, y, 0]), reference).height)


def scatter(item, rock):
    """Geometry nodes that keep the mesh, and put a rock on each of its vertices."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = (
        "NodeGroupInput",
        "GeometryNodeObjectInfo",
        "GeometryNodeInstanceOnPoints",
        "GeometryNodeJoinGeometry",
        "NodeGroupOutput",
    )
    source, info, points, join, result = map(tree.nodes.new, kinds)
    info.inputs["Object"].default_value = rock
    tree.links.new(source.outputs[0], points.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], points.inputs["Instance"])
    for start, end in ((source, join), (points, join), (join, result)):
        tree.links.new(start.outputs[0], end.inputs[0])
    item.modifiers.new("Scatter", "NODES").node_group = tree


def test_a_collection_is_read_as_it_is_evaluated(addon, scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add(size=2, location=(0, 0, 0))
    rock, props, level = bpy.context.object, bpy.data.collections.new("Props"), bpy.data.collections.new("Level")
    rock.users_collection[0].objects.unlink(rock)
    props.objects.link(rock)
    bpy.data.libraries.write(str(tmp_path / "props.blend"), {props})
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, linked):
        linked.collections = ["Props"]
    scene.collection.children.link(level)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Level"]

    bpy.ops.mesh.primitive_plane_add(size=20, rotation=(0.1, 0, 0))
    bpy.context.object.scale = (-1.5, 1, 1)
    scatter(bpy.context.object, rock)
    for x, source, scale in ((5, props, (1, 2, -1.5)), (-5, linked.collections[0], (1, 1, 1))):
        bpy.ops.object.empty_add(location=(x, 0, 4), rotation=(0, 0.2, 0))
        bpy.context.object.instance_type, bpy.context.object.instance_collection = "COLLECTION", source
        bpy.context.object.scale = scale
    bpy.ops.curve.primitive_bezier_circle_add(radius=2, location=(0, 20, 2))
    bpy.context.object.data.bevel_depth = 0.6
    scene.marionette.terrain_collection = level
    bpy.data.batch_remove([item for item in scene.objects if item.name.endswith("Body")])

    def compare():
        places, terrain = np.random.default_rng(0).uniform((-17, -12), (17, 12), (3000, 2)), terrain_of(addon)
        casts = (scene.ray_cast(bpy.context.evaluated_depsgraph_get(), (x, y, 50), (0, 0, -1)) for x, y in places)
        wanted = np.array([cast[1].z if cast[0] else np.nan for cast in casts])
        assert terrain.ground(axes.to_state(np.c_[places, np.zeros(3000)]), 50.0).height == pytest.approx(
            wanted, abs=1e-3, nan_ok=True
        )
        return terrain

    assert height(compare(), 5, 0, 0.0) == pytest.approx(0, abs=1e-6), "under the mirrored block is the floor"
    assert height(terrain_of(addon), 2, 20) == pytest.approx(2.6, abs=0.02), "Blender 4.2 casts no rays at curves"
    rock.location.z = 0.5
    compare()
    bpy.data.objects["Plane"].hide_set(True)
    assert height(terrain_of(addon), 0, 0) == pytest.approx(0, abs=1e-6)


def test_a_scene_in_centimetres_plays_the_same_fight(addon, tmp_path):
    takes = []
    for unit in (1, 0.01):
        bpy.ops.wm.read_homefile(use_empty=True)
        scene = bpy.context.scene
        scene.unit_settings.scale_length, scene.frame_end = unit, 30
        bpy.ops.mesh.primitive_plane_add(size=40 / unit, location=(0, 0, 2 / unit), rotation=(0.2, 0, 0))
        ground, fight = bpy.context.object, addon.api.Fight()
        fight.settings.terrain = ground
        fight.key_root("hunter", 25, (1, -3))
        takes.append(fight.simulate())
    scene.frame_set(25)
    rig, wanted = fight.settings.hunter.rig, takes[1].bodies[1].scene_points[24]
    assert np.abs(takes[0].state - takes[1].state).max() < 1e-3
    assert np.array(rig.matrix_world @ rig.pose.bones["crown"].head) == pytest.approx(
        100 * axes.to_blender(wanted[8]), abs=0.1
    )
    assert (fight.settings.hunter.handle.location.xy - Vector((100, -300))).length < 0.01
    bpy.ops.marionette.export(filepath=str(tmp_path / "fight.glb"))
    assert gltf_joints(tmp_path / "fight.glb", 24)[0]["Hunter"]["crown"] == pytest.approx(wanted[8], abs=1e-3)


EXPORTERS = {
    "glb": lambda path: bpy.ops.export_scene.gltf(filepath=path, use_selection=True),
    "fbx": lambda path: bpy.ops.export_scene.fbx(filepath=path, use_selection=True),
    "obj": lambda path: bpy.ops.wm.obj_export(filepath=path, export_selected_objects=True),
    "ply": lambda path: bpy.ops.wm.ply_export(filepath=path, export_selected_objects=True),
    "stl": lambda path: bpy.ops.wm.stl_export(filepath=path, export_selected_objects=True),
    "usdc": lambda path: bpy.ops.wm.usd_export(filepath=path, selected_objects_only=True),
}


@pytest.mark.parametrize("suffix", EXPORTERS)
def test_every_mesh_format_gives_the_same_ramp(addon, fight, marionette, tmp_path, suffix):
    bpy.ops.mesh.primitive_plane_add(size=20, location=(3, 1, 2))
    for vertex in bpy.context.object.data.vertices:
        vertex.co.z = 0.1 * vertex.co.x + 0.25 * vertex.co.y
    EXPORTERS[suffix](str(tmp_path / f"ramp é.{suffix}"))
    objects, scenes = len(bpy.data.objects), len(bpy.data.scenes)
    bpy.ops.marionette.import_terrain(filepath=str(tmp_path / f"ramp é.{suffix}"))
    terrains = [terrain_of(addon)]
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == (objects + 1, scenes)
    if suffix in ("glb", "usdc"):
        (tmp_path / "fight.json").write_text(json.dumps({"frames": [1, 2], "terrain": {"file": f"ramp é.{suffix}"}}))
        assert marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "take.npz")[0] == 0
        terrains.append(load_take(tmp_path / "take.npz").terrain)
    for terrain in terrains:
        assert [height(terrain, *at) for at in ((3, 1), (12, 1), (3, -8))] == pytest.approx([2, 2.9, -0.25], abs=1e-5)


@pytest.mark.parametrize("name", ["a.usda", "a.usdc"])
def test_a_usd_file_in_centimetres_with_y_up(addon, fight, tmp_path, name):
    (tmp_path / "a.usda").write_text(
        '#usda 1.0\n(\n metersPerUnit = 0.01\n upAxis = "Y"\n)\ndef Mesh "Ramp" {\n int[] faceVertexCounts = [4]\n'
        " int[] faceVertexIndices = [0, 1, 2, 3]\n"
        " point3f[] points = [(-900, 0, 900), (900, 0, 900), (900, 200, -900), (-900, 200, -900)]\n}\n"
    )
    to_binary = "from pxr import Sdf; Sdf.Layer.FindOrOpen('a.usda').Export('a.usdc')"
    subprocess.run([sys.executable, "-c", to_binary], cwd=tmp_path, check=True)  # bpy has another copy of USD
    fight.import_terrain(tmp_path / name)
    assert [height(terrain_of(addon), 0, y) for y in (-4.5, 4.5)] == pytest.approx([0.5, 1.5], abs=1e-4)


@pytest.mark.parametrize("name", ["a.glb", "a.fbx", "a.ply", "a.stl", "a.usd", "a.exr"])
def test_a_damaged_file_is_refused_and_leaves_nothing(scene, tmp_path, name):
    (tmp_path / name).write_bytes(b"no terrain at all")
    with pytest.raises(RuntimeError, match=f"terrain .*{name}: .*export it again"):
        bpy.ops.marionette.import_terrain(filepath=str(tmp_path / name), size=(5, 5))
    assert bpy.data.scenes[:] == [scene] and scene.marionette.terrain is None


def test_a_grid_in_feet_is_read_by_the_backend_and_its_warning_is_reported(addon, fight, tmp_path, capfd, monkeypatch):
    (tmp_path / "a.asc").write_text("ncols 2\nnrows 2\nxllcorner 7e5\nyllcorner 1e6\ncellsize 100\n10 20\n10 10")
    (tmp_path / "a.prj").write_text(CRS.from_epsg(2222).to_wkt(version="WKT1_ESRI"))
    (tmp_path / "a.json").write_text('{"frames": [1, 9], "terrain": {"file": "a.asc"}}')
    monkeypatch.setitem(sys.modules, "rasterio", None)  # as in Blender
    for operator, name, options in (
        ("import_terrain", "a.asc", {}),
        ("load_choreography", "a.json", {"simulate": False}),
    ):
        getattr(bpy.ops.marionette, operator)(filepath=str(tmp_path / name), **options)
        assert np.ptp(terrain_of(addon).vertices, axis=0) == pytest.approx([30.48, 3.048, 30.48], abs=1e-4)
        assert re.search("Warning: terrain .*a.asc: .*taken to be feet", capfd.readouterr().out)


def test_blender_cuts_a_concave_face_itself(addon, fight, tmp_path, monkeypatch):
    (tmp_path / "a.obj").write_text("v 10 0 0\nv 10 0 4\nv 4 0 4\nv 4 0 10\nv 0 0 10\nv 0 0 0\nf 1 6 5 4 3 2\n")
    monkeypatch.setitem(sys.modules, "mapbox_earcut", None)
    faces = fight.import_terrain(tmp_path / "a.obj").data.polygons
    assert sum(face.area * face.normal.z for face in faces) == pytest.approx(64)
    assert np.isnan(height(terrain_of(addon), 4.5, -4.5))


def test_a_large_height_map_keeps_its_cells_until_its_mesh_is_edited(addon, fight, tmp_path):
    levels = np.random.default_rng(0).integers(0, 65536, (1100, 1100)).astype(np.uint16)
    Image.fromarray(levels).save(tmp_path / "a.png", compress_level=0)
    ground = fight.import_terrain(tmp_path / "a.png", (109.9, 109.9), 0.65535)
    ground.location.z = 2
    assert height(terrain_of(addon), 0.15, -0.15) == pytest.approx(2 + levels[551, 551] / 1e5, abs=1e-4)
    fight.settings.terrain.data.vertices[0].co.z += 1
    fight.settings.terrain.data.update()
    assert terrain_of(addon).field is None


def test_an_arena_ten_kilometres_out_is_as_exact(addon, tmp_path):
    found = []
    for far in (0, 10_000):
        bpy.ops.wm.read_homefile(use_empty=True)
        corners = [
            f"v {far + x} {0.1003 * x + 0.0507 * z} {z - far}" for x, z in ((-20, 20), (20, 20), (20, -20), (-20, -20))
        ]
        (tmp_path / "a.obj").write_text("\n".join([*corners, "f 1 2 3 4"]))
        starts = {body: {"start": {"at": [far, far + y]}} for body, y in (("hunter", -3), ("monster", 3))}
        (tmp_path / "a.json").write_text(json.dumps({"frames": [1, 60], "terrain": {"file": "a.obj"}, **starts}))
        fight = addon.api.Fight()
        fight.load(tmp_path / "a.json")
        bpy.context.scene.frame_set(60)
        rig = fight.settings.hunter.rig
        found.append(np.array([bone.head for bone in rig.pose.bones], float) + np.array(rig.location) - (far, far, 0))
    assert np.abs(found[0] - found[1]).max() < 1e-4


def deepest_joint(take, terrain):
    """Metres from the surface of the joint that is furthest inside the ground, or in a solid."""
    middle = terrain.vertices.mean(0)
    tree = BVHTree.FromPolygons(axes.to_blender(terrain.vertices - middle).tolist(), terrain.triangles.tolist())
    worst = 0.0, ""
    for body, played in zip(take.cast, take.bodies, strict=True):
        for frame, points in zip(take.frames, axes.to_blender(played.scene_points - middle).tolist(), strict=True):
            for name, point in zip(body.skeleton.names[1:], points[1:], strict=True):
                above, normal, _, _ = tree.ray_cast(point, (0, 0, 1))
                # Under a face that points up is ground, unless that face is a roof well above the body's own floor.
                if above and normal.z > 0 and (above.z < points[0][2] + 2 or not tree.ray_cast(point, (0, 0, -1))[0]):
                    worst = max(worst, (tree.find_nearest(point)[3], f"{body.name} {name}, frame {frame}"))
    return worst


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("montblanc_16bit.png", {"size": (300, 300), "height": 22}),
        ("montblanc_513.r16", {"size": (240, 240), "height": 22}),
        ("west_bijou_gully.asc", {}),
        ("recast_nav_test.obj", {}),
        ("recast_undulating.obj", {}),
    ],
)
def test_public_terrain_carries_a_fight(play, shared, name, fields):
    terrain = load_terrain(TerrainSource(name, **fields), shared(f"terrain/{name}").parent)
    take = play(terrain, frames=[1, 24 * SECONDS], fps=24)
    depth, where = deepest_joint(take, terrain)
    roots = np.concatenate([body.scene_points[:, 0] for body in take.bodies])
    assert depth < 0.15, where
    assert np.isfinite(terrain.ground(roots, roots[:, 1]).height).all()


def test_the_ray_casts_notice_a_sunken_body(take, hills):
    assert deepest_joint(take, replace(hills, vertices=hills.vertices + np.array([0, 0.3, 0])))[0] > 0.2


def test_a_fight_under_an_overhang_stays_on_the_floor(play, shared):
    terrain = load_terrain(TerrainSource("recast_nav_test.obj"), shared("terrain/recast_nav_test.obj").parent)
    take = play(
        terrain,
        frames=[1, 24 * SECONDS],
        fps=24,
        hunter={"start": {"at": [8, -19]}},
        monster={"start": {"at": [15, -19]}},
    )
    roots = np.stack([body.scene_points[:, 0] for body in take.bodies])
    covered = np.isfinite(terrain.headroom(roots))
    assert covered[:, 0].all() and covered.mean() > 0.3 and np.abs(roots[..., 1] - roots[0, 0, 1])[covered].max() < 0.5
    assert deepest_joint(take, terrain)[0] < 0.15


def height_at(addon, x, y):
    return height(terrain_of(addon), x, y)


@pytest.mark.parametrize("how", ["eye", "disabled", "excluded"])
def test_hidden_instances_are_terrain_and_stay_hidden(addon, scene, how):
    bpy.ops.mesh.primitive_cube_add(size=2)
    rock, kit, level = bpy.context.object, bpy.data.collections.new("Kit"), bpy.data.collections.new("Level")
    rock.users_collection[0].objects.unlink(rock)
    kit.objects.link(rock)
    placed = bpy.data.objects.new("Placed", None)
    placed.instance_type, placed.instance_collection, placed.location = "COLLECTION", kit, (20, 0, 2)
    level.objects.link(placed)
    scene.collection.children.link(level)
    bpy.context.view_layer.update()
    if how == "eye":
        placed.hide_set(True)
    placed.hide_viewport = how == "disabled"
    bpy.context.view_layer.layer_collection.children["Level"].exclude = how == "excluded"
    scene.marionette.terrain_collection = level
    assert height_at(addon, 20, 0) == pytest.approx(3) and terrain_of(addon) is terrain_of(addon)
    placed.location.z = 4
    assert height_at(addon, 20, 0) == pytest.approx(5)
    assert not placed.visible_get() and placed.users_collection == (level,)


@pytest.mark.parametrize("scale", [(2, 0.5, 3), (-1, 1, 1), (0.1, -0.1, 0.1)])
def test_a_scaled_height_map_keeps_all_its_samples(addon, fight, tmp_path, scale):
    """Its pit lies between the vertices of the mesh that is drawn."""
    heights = np.full((1101, 1101), 30000, "<u2")
    heights[301, 201], heights[0, 0] = 0, 60000
    (tmp_path / "a.r16").write_bytes(heights.tobytes())
    ground = fight.import_terrain(tmp_path / "a.r16", size=(110, 110), height=2)
    ground.scale = scale
    bpy.context.view_layer.update()
    x, y, _ = ground.matrix_world @ (Vector((-55 + 20.1, 55 - 30.1, 0)) - ground.location)
    assert terrain_of(addon).field.heights.shape == heights.shape
    assert height_at(addon, x + 1, y) - height_at(addon, x, y) == pytest.approx(scale[2], rel=0.01)

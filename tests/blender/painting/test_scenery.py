"""Painters see what the camera sees. Blender's own rays are the judge."""

import importlib
import json

import bpy
import numpy as np
import pytest
from mathutils import Vector
from own_rigs import add_rig
from PIL import Image

SIZE = (128, 72)


def camera_at(scene, place):
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.data.lens = place, 35
    camera.rotation_euler = (Vector((0, 0, 1)) - Vector(place)).to_track_quat("-Z", "Y").to_euler()
    return camera


def coloured(item, colour):
    material = bpy.data.materials.new("Own")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = (*colour, 1)
    item.data.materials.clear()
    item.data.materials.append(material)
    return material.node_tree, shader


def hit_by_rays(scene):
    """The name of the object (H, W) that each pixel shows."""
    depsgraph, camera = bpy.context.evaluated_depsgraph_get(), scene.camera
    right_top, _, left_bottom, _ = camera.data.view_frame(scene=scene)
    names = np.full(SIZE[::-1], "", object)
    for row, column in np.ndindex(names.shape):
        shares = Vector(((column + 0.5) / SIZE[0], 1 - (row + 0.5) / SIZE[1], 0))
        way = camera.matrix_world.to_3x3() @ (left_bottom + shares * (right_top - left_bottom))
        found, place, *_, item, _ = scene.ray_cast(depsgraph, camera.matrix_world.translation, way.normalized())
        names[row, column] = item.name if found and place.z > 0 else ""
    return names


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.fixture
def staged(fight, scene):
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.frame_end, fight.settings.paint.full_size, fight.settings.paint_camera = 26, True, "SCENE"
    for name, y in (("hunter", -1.6), ("monster", 3.0)):
        fight.objects(name).start.location = (0, y, 0)
        fight.key_action(name, 1, "idle")
    fight.key_action("hunter", 2, "slash")
    scene.camera = camera_at(scene, (6, -2, 2))
    return fight


def test_characters_weapons_and_props_across_a_cut(addon, staged, scene, shared, marionette, monkeypatch, tmp_path):
    rig = add_rig(shared, "rigs/unreal_names_male.glb")
    bpy.ops.marionette.use_rig(body="hunter")
    hunter, body = staged.simulate().cast[1], [each.name for each in rig.children_recursive if each.type == "MESH"]
    bpy.ops.mesh.primitive_cube_add(size=1, scale=(0.12, 0.12, 1.6))
    addon.user_rigs.attach_weapon(scene, hunter, club := bpy.context.object)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.6, location=(2, 1, 0.5))
    coloured(rock := bpy.context.object, (0.8, 0, 0.8))
    for frame, camera in ((1, scene.camera), (14, camera_at(scene, (4.5, -4, 1.5)))):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera

    monkeypatch.setattr(
        importlib.import_module(f"{addon.package}.marionette_blender.painting.scenery"), "_PIECE_BYTES", 1
    )
    for staged.settings.paint.painter in ("mask", "embedded"):
        staged.paint(11, 14, tmp_path / f"{staged.settings.paint.painter}.png")
    for frame in (11, 14):
        scene.frame_set(frame)
        names = hit_by_rays(scene)
        mask, painted = (np.array(Image.open(tmp_path / f"{each}_{frame:04}.png")) for each in ("mask", "embedded"))
        assert iou(mask[..., 1] > 0, np.isin(names, body)) > 0.9 and iou(mask[..., 2] > 0, names == club.name) > 0.9
        assert iou(mask[..., 0] > 0, names == "Monster Body") > 0.9
        assert iou(painted[..., 1] < 0.65 * painted[..., ::2].min(-1), names == rock.name) > 0.9

    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "shot.blend"), copy=True)
    options = ("--painter=mask", "--frames=14", "--size=128x72")
    assert marionette("paint", blend, "-o", tmp_path / "frames", *options)[0] == 0
    assert np.array_equal(np.array(Image.open(tmp_path / "frames" / "frame_0014.png")), mask)


def test_textures_ground_and_what_makes_a_picture_stale(addon, staged, scene, tmp_path):
    bpy.ops.mesh.primitive_plane_add(size=12)
    staged.settings.terrain = ground = bpy.context.object
    staged.simulate()

    def painted():
        staged.paint(1, 1, tmp_path / "a.png")
        addon.canvas.refresh(scene, bpy.context.evaluated_depsgraph_get())
        assert not addon.canvas.shown.stale
        return np.array(Image.open(tmp_path / "a_0001.png"))[-4, [8, -8]].astype(int)

    def is_stale():
        addon.canvas.refresh(scene, bpy.context.evaluated_depsgraph_get())
        return addon.canvas.shown.stale

    assert (painted().argmax(1) == 1).all(), "the look's meadow"
    tree, shader = coloured(ground, (1, 1, 1))
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Halves", 1, 16)
    texture.image.pixels = [1, 0, 0, 1] * 5 + [0, 0, 1, 1] * 11  # red where y is under -2.25
    tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    assert is_stale() and painted().argmax(1).tolist() == [0, 2]
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 9))
    assert is_stale()
    bpy.context.object.hide_render = True
    assert not is_stale()


def test_a_take_is_painted_with_the_rig_that_its_choreography_names(marionette, shared, tmp_path):
    """The generated monster is red, and this one's texture is teal."""
    fighter = {"body": "monster", "rig": str(shared("monster/kaiju_trex_skin.glb"))}
    (tmp_path / "a.json").write_text(json.dumps({"frames": [1, 2], "fighters": [fighter]}))
    assert marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "a.npz")[0] == 0
    status, _, errors = marionette(
        "paint", tmp_path / "a.npz", "-o", tmp_path / "frames", "--look=desert", "--frames=1"
    )
    assert status == 0, errors
    red, green, blue = np.array(Image.open(tmp_path / "frames" / "frame_0001.png"), int)[90:].T
    assert ((blue > red + 20) & (green > red + 20)).sum() > 200 and not (red > 2 * green + 20).sum() > 50


def test_a_file_without_a_fight_is_refused(marionette, addon, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    status, _, errors = marionette("paint", tmp_path / "a.blend", "-o", tmp_path / "a.mp4")
    assert status == 2 and "take" in errors and [path.name for path in tmp_path.iterdir()] == ["a.blend"]

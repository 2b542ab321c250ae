"""Renders the pictures that the painter learns from. Each function replaces the open file: use a process of its own."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.training.painter.shots import Shots
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import length
from ...backend.world.shots.camera import Camera
from ...backend.world.shots.looks import recoloured
from ...backend.world.terrain.surfaces import face_normals
from ..data import units
from ..data.images import read_pixels
from ..data.meshes import new_mesh, node_of
from ..fight import lighting
from ..fight.cameras import add_camera, set_lens


def render_shots(shots: Shots, folder: Path) -> dict[str, Array]:
    """Pictures from Cycles and, if they are wanted, masks that are 1 on the monster and 2 on the hunter."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, views = bpy.context.scene, list(shots.shot.views.values())
    lighting.add_daylight(scene)
    ground = lighting.add_ground(scene, shots.shot.terrain)
    bodies = [_add_body(scene, skin.vertices, skin.triangles) for skin in shots.skins]
    areas = [length(face_normals(skin.vertices[skin.triangles]))[:, 0] for skin in shots.skins]
    prepare(scene, shots.size, views[0].camera, folder)
    cycles = scene.cycles
    scene.render.engine, scene.render.use_persistent_data, scene.world.cycles.sampling_method = "CYCLES", True, "NONE"
    cycles.samples, cycles.max_bounces, cycles.use_denoising, cycles.filter_width = shots.samples, 0, False, 1.2

    def pose(index: int) -> None:
        for number, (body, skin) in enumerate(zip(bodies, shots.skins, strict=True)):
            vertices = skin.posed(shots.shot.skeletons[number], views[index].points[number], views[index].turns[number])
            body.data.vertices.foreach_set("co", axes.to_blender(vertices).astype(np.float32).ravel())
            body.data.update()

    pictures, masks = [], []
    for index, look in enumerate(shots.looks):
        if not index or look != shots.looks[index - 1]:
            lighting.set_look(scene, ground, look)
            for number, (body, skin) in enumerate(zip(bodies, shots.skins, strict=True)):
                colours = np.c_[recoloured(skin.colours, areas[number], look, number), np.ones(len(skin.colours))]
                body.data.attributes["paint"].data.foreach_set("color", colours.astype(np.float32).ravel())
        pose(index)
        pictures.append(render_through(scene, views[index].camera))
    if shots.with_masks:
        _flat_colours(scene, ground, bodies)
        for index, view in enumerate(views):
            pose(index)
            masks.append((render_through(scene, view.camera)[..., :2] > 127) @ np.array([1, 2], np.uint8))
    return {"pictures": np.array(pictures), "masks": np.array(masks)}


def prepare(scene: Any, size: tuple[int, int], camera: Camera, folder: Path) -> None:
    """Give the scene a camera of our own, and make it render one plain PNG into `folder`."""
    render = scene.render
    scene.camera = add_camera(scene.collection, np.zeros(1), [camera])
    scene.camera.animation_data_clear()
    scene.timeline_markers.clear()  # they would switch cameras
    render.resolution_x, render.resolution_y = size
    render.resolution_percentage, render.pixel_aspect_x, render.pixel_aspect_y, render.dither_intensity = 100, 1, 1, 0
    render.use_border = render.use_sequencer = render.use_motion_blur = render.film_transparent = render.use_stamp = (
        False
    )
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "IMAGE"
    render.image_settings.file_format, render.image_settings.color_depth = "PNG", "8"
    render.filepath = str(folder / "shot.png")
    render.use_multiview = False
    for tree in filter(None, (getattr(scene, "node_tree", None), *bpy.data.node_groups)):
        for node in [node for node in tree.nodes if node.type == "OUTPUT_FILE"]:
            tree.nodes.remove(node)  # it would write over the scene's final frames


def render_through(scene: Any, camera: Camera) -> Array:
    place = np.eye(4)
    place[:3, :3], place[:3, 3] = axes.to_blender(camera.axes.T).T, units.from_state(scene, camera.eye)
    scene.camera.matrix_world = Matrix(place.tolist())
    set_lens(scene.camera, camera)
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    picture = read_pixels(image)
    bpy.data.images.remove(image)
    return picture


def _add_body(scene: Any, vertices: Array, triangles: Array) -> Any:
    body = bpy.data.objects.new("Body", new_mesh("Body", vertices, triangles))
    scene.collection.objects.link(body)
    body.data.attributes.new("paint", "FLOAT_COLOR", "FACE")
    body.data.materials.append(material := bpy.data.materials.new("Body"))
    shader = node_of(material, "BSDF_PRINCIPLED")
    paint = material.node_tree.nodes.new("ShaderNodeAttribute")
    paint.attribute_name, shader.inputs["Roughness"].default_value = "paint", 0.6
    material.node_tree.links.new(paint.outputs["Color"], shader.inputs["Base Color"])
    return body


def _flat_colours(scene: Any, ground: Any, bodies: list[Any]) -> None:
    scene.render.engine, scene.display.render_aa, scene.world.color = "BLENDER_WORKBENCH", "OFF", (0, 0, 0)
    scene.display.shading.light, scene.display.shading.color_type = "FLAT", "OBJECT"
    ground.color, bodies[0].color, bodies[1].color = (0, 0, 0, 1), (1, 0, 0, 1), (0, 1, 0, 1)

"""Renders whole stages with Cycles, to teach and to judge the painter. It replaces the open file."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.training.painter.shots import Shots
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, quaternion_from, swing, unit
from ...backend.world.shots import outdoors
from ...backend.world.shots.looks import Look
from ...backend.world.shots.scenery import Faces, SceneObject
from ...backend.world.shots.shot import Shot, View
from ...backend.world.shots.stage import UNDER_FLOORS, Stage, clear_air, creased_ground, sun_of
from ...backend.world.terrain.surfaces import face_normals
from ..data.meshes import new_mesh
from . import stage_nodes
from .training_renders import prepare, render_through

_BOUNCES = 3
_FILTER_PIXELS = 1.2


def render_stage(shots: Shots, folder: Path) -> dict[str, Array]:
    """Denoised "pictures", the "seconds" that each took and, if wanted, "masks": 1 and 2 on the first two fighters."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, views = bpy.context.scene, list(shots.shot.views.values())
    built = _BuiltStage(scene, shots.shot)
    prepare(scene, shots.size, views[0].camera, folder)
    _use_cycles(scene, shots)
    pictures, seconds, masks = [], [], []
    for index, (view, look) in enumerate(zip(views, shots.looks, strict=True)):
        built.show(view, look, shots.roughness[index] if shots.roughness else outdoors.ROUGHNESS)
        began = time.perf_counter()
        pictures.append(built.render(view))
        seconds.append(time.perf_counter() - began)
    if shots.with_masks:
        scene.render.engine, scene.display.render_aa, scene.world.color = "BLENDER_WORKBENCH", "OFF", (0, 0, 0)
        scene.display.shading.light, scene.display.shading.color_type = "FLAT", "OBJECT"
        for view, look in zip(views, shots.looks, strict=True):
            built.show(view, look, outdoors.ROUGHNESS)
            masks.append((built.render(view)[..., :2] > 127) @ np.array([1, 2], np.uint8))
    return {"pictures": np.array(pictures), "seconds": np.array(seconds), "masks": np.array(masks)}


def _use_cycles(scene: Any, shots: Shots) -> None:
    cycles, render = scene.cycles, scene.render
    render.engine, render.use_persistent_data, scene.view_settings.view_transform = "CYCLES", True, "Standard"
    render.image_settings.compression = 0
    cycles.samples, cycles.seed, cycles.max_bounces = shots.samples, shots.seed, _BOUNCES
    cycles.filter_width, cycles.use_light_tree, cycles.use_adaptive_sampling = _FILTER_PIXELS, False, False
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.use_denoising = True
    if shots.quick_denoiser:
        cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"


class _BuiltStage:
    """Objects that stay from one view to the next are kept, so that Cycles need not prepare them again."""

    def __init__(self, scene: Any, shot: Shot) -> None:
        self._scene, self._stage = scene, Stage(shot.skeletons)
        self._origin = shot.views[shot.first].points[0][0].round()  # Blender's float32 is only exact near its own
        self._materials: dict[bytes, Any] = {}
        self._objects: dict[tuple[Any, ...], Any] = {}
        pattern = stage_nodes.new_image(outdoors.pattern(), is_data=True)
        scene.world = stage_nodes.sky(pattern)
        self._sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
        self._sun.rotation_mode, self._sun.data.angle = "QUATERNION", np.radians(outdoors.SUN_DEGREES)
        scene.collection.objects.link(self._sun)
        vertices, triangles, normals = creased_ground(shot.terrain)
        vertices = vertices - (self._origin * UP if shot.terrain.is_flat else self._origin) - UNDER_FLOORS * UP
        self._ground = self._add(vertices, triangles, normals[triangles])
        self._ground.data.materials.append(stage_nodes.ground(pattern, self._origin))

    def show(self, view: View, look: Look, roughness: float) -> None:
        wanted = {
            (each.mesh.digest, faces.digest, place.tobytes()): (each, faces, place)
            for each in self._stage.objects(view, look)
            for faces in each.mesh.faces
            for place in each.places
        }
        bpy.data.batch_remove(
            [
                part
                for key in self._objects.keys() - wanted
                for item in [self._objects.pop(key)]
                for part in (item, item.data)
            ]
        )
        self._objects |= {key: self._add_faces(*parts) for key, parts in wanted.items() if key not in self._objects}
        if self._ground.hide_render != view.scenery.hides_terrain:
            self._ground.hide_render = view.scenery.hides_terrain
        self._light(view, look, roughness)

    def render(self, view: View) -> Array:
        projection = view.camera.projection
        camera = self._scene.camera.data
        # Both shifts are in picture heights.
        camera.shift_x = projection[0, 2] / 2 * projection[1, 1] / projection[0, 0]
        camera.shift_y = projection[1, 2] / 2
        return render_through(self._scene, replace(view.camera, eye=view.camera.eye - self._origin))

    def _light(self, view: View, look: Look, roughness: float) -> None:
        strength = max(*look.sunlight, 1e-6)
        self._sun.data.energy, self._sun.data.color = strength, np.divide(look.sunlight, strength)
        self._sun.rotation_quaternion = quaternion_from(swing(np.array([0.0, 0, 1]), axes.to_blender(sun_of(view))))
        values = {name: getattr(look, name) for name in ("horizon", "zenith", "rock", "haze", "relief")}
        values |= {f"ground_{stop}": colour for stop, colour in enumerate(look.ground)}
        values |= {"cloud": outdoors.cloud_colour(look), "threshold": outdoors.cloud_threshold(look)}
        for owner in (self._scene.world, self._ground.data.materials[0], *self._materials.values()):
            stage_nodes.set_inputs(owner.node_tree, values | {"clear_air": clear_air(view), "roughness": roughness})

    def _add_faces(self, item: SceneObject, faces: Faces, place: Array) -> Any:
        corners, turn = faces.corners(item.mesh.vertices), place[:, :3]
        vertices = item.mesh.vertices @ turn.T + place[:, 3] - self._origin
        added = self._add(vertices, faces.triangles, corners[..., 3:6] @ np.linalg.pinv(turn))
        added.color = (item.owner == 0, item.owner == 1, 0, 1)
        added.data.uv_layers.new().uv.foreach_set("vector", corners[..., 6:8].ravel())
        colours = np.concatenate([corners[..., 8:], np.ones_like(corners[..., :1])], -1)
        added.data.attributes.new("paint", "FLOAT_COLOR", "CORNER").data.foreach_set("color", colours.ravel())
        if (key := faces.texture.tobytes()) not in self._materials:
            self._materials[key] = stage_nodes.surface(faces.texture)
        added.data.materials.append(self._materials[key])
        return added

    def _add(self, vertices: Array, triangles: Array, normals: Array) -> Any:
        """`normals` (N, 3, 3) are the corners'. One that is 0, or crosses a sharp edge, gives way to its face's."""
        squares, normals = unit(face_normals(vertices[triangles]))[:, None], unit(normals)
        agreement = (normals * squares).sum(-1, keepdims=True)
        normals = np.where(np.abs(agreement) > outdoors.CREASE, np.sign(agreement) * normals, squares)
        mesh = new_mesh("Stage", vertices, triangles)
        mesh.normals_split_custom_set(axes.to_blender(normals).reshape(-1, 3).tolist())
        added = bpy.data.objects.new(mesh.name, mesh)
        added.color = (0, 0, 0, 1)
        self._scene.collection.objects.link(added)
        return added

"""Translucent bodies in the viewport: other takes, and the browser's preview."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...backend.errors import MarionetteError
from ...backend.world.body.body_mesh import build_mesh, placed, skin
from ...backend.world.body.skeleton import ROOT, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import unit
from ..data import units
from ..fight import fighters, takes
from ..fight.fight_objects import in_scene
from . import browser

_TAKE_COLOURS = ((0.34, 0.71, 0.91), (0.8, 0.47, 0.65), (0.94, 0.89, 0.26))
_PREVIEW_COLOUR, _OPACITY = (1.0, 0.62, 0.1), 0.45

Ghost = tuple[Skeleton, Array, Array, tuple[float, ...]]  # vertices and normals in Blender's world, and a colour


def ghosts(scene: Any) -> Iterator[Ghost]:
    fight = scene.marionette
    shown = [slot.holder for slot in fight.takes if slot.ghost and slot.holder != fight.take]
    for number, holder in enumerate(shown):
        with contextlib.suppress(MarionetteError):  # selecting a damaged take reports it
            take = takes.read(holder)
            row = int(np.clip(scene.frame_current - take.frames[0], 0, len(take.frames) - 1))
            for body, played in zip(take.cast, take.bodies, strict=True):
                [turns] = played.scene_turns(body.skeleton, slice(row, row + 1))
                surface = placed(body.skeleton, build_mesh(body.skeleton), played.scene_points[row], turns)
                vertices, normals = map(axes.to_blender, surface)
                yield body.skeleton, vertices / units.metres(scene), normals, _TAKE_COLOURS[number % len(_TAKE_COLOURS)]
    entry = (preview := browser.previewed()) and fight.fighters.get(preview[0])
    if preview and entry and in_scene(scene, rig := fighters.objects(entry).rig):
        skeleton, root = browser.previewed_body().skeleton, rig.pose.bones[ROOT]
        place = np.array(rig.matrix_world @ root.matrix @ root.bone.matrix_local.inverted())
        place[:3, :3] = unit(place[:3, :3].T).T / units.metres(scene)  # the armature may be scaled to a new size
        vertices, normals = (
            axes.to_blender(each) @ place[:3, :3].T for each in skin(skeleton, build_mesh(skeleton), preview[1])
        )
        yield skeleton, vertices + place[:3, 3], unit(normals), _PREVIEW_COLOUR


def draw() -> None:
    context = bpy.context
    if not (context.scene.marionette.version and context.space_data.overlay.show_overlays):
        return
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    towards_viewer = np.array(context.region_data.view_matrix)[2, :3]
    for skeleton, vertices, normals, colour in ghosts(context.scene):
        light = 0.45 + 0.55 * np.abs(normals @ towards_viewer)[:, None]
        colours = np.hstack([light * colour, np.full_like(light, _OPACITY)]).astype(np.float32)
        arrays = {"pos": np.ascontiguousarray(vertices, np.float32), "color": colours}
        batch = batch_for_shader(shader, "TRIS", arrays, indices=build_mesh(skeleton).triangles.astype(np.int32))
        gpu.state.depth_test_set("LESS")
        gpu.state.face_culling_set("BACK")
        gpu.state.blend_set("ALPHA")
        batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.face_culling_set("NONE")
    gpu.state.blend_set("NONE")

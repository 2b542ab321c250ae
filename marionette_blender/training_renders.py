"""Renders the pictures that the painter learns from."""

from pathlib import Path

import bpy
import numpy as np

from ..backend.training.shots import Shots
from ..backend.world.rotations import Array
from . import baking, rigs, stage
from .cameras import add_camera, set_lens


def render_shots(shots: Shots, folder: Path) -> Array:
    """8-bit pictures (N, H, W, 3) from Cycles. Replaces the open file, so it belongs in a process of its own."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, take = bpy.context.scene, shots.take
    stage.add_daylight(scene)
    stage.add_ground(scene, take.terrain)
    numbers, rows = np.arange(len(shots.frames)), np.array([take.row_of(frame) for frame in shots.frames])
    for body, played in zip(take.cast, take.bodies, strict=True):
        rig = rigs.build_rig(body, scene, scene.collection)
        baking.bake(rig, numbers, baking.keys_for(rig, body.skeleton, played.scene_pose[rows]))
    scene.camera = add_camera(scene.collection, numbers, shots.cameras)

    render, cycles = scene.render, scene.cycles
    render.engine, render.use_persistent_data, render.dither_intensity = "CYCLES", True, 0.0
    render.resolution_x, render.resolution_y = shots.size
    render.filepath = str(folder / "shot.png")
    cycles.samples, cycles.max_bounces, cycles.use_denoising, cycles.use_animated_seed = 8, 1, False, True
    scene.world.cycles.sampling_method = "NONE"
    pictures = np.empty((len(numbers), shots.size[1], shots.size[0], 4), np.float32)
    for number, camera in enumerate(shots.cameras):
        scene.frame_set(number)
        set_lens(scene.camera, camera)
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(render.filepath)
        image.pixels.foreach_get(pictures[number].ravel())
        bpy.data.images.remove(image)
    return (255 * pictures[:, ::-1, :, :3]).round().astype(np.uint8)

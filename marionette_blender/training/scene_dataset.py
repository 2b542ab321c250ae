"""Renders a user's own scene for the painter to learn from. It replaces the open file: use a process of its own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.training.painter.shots import choose_pairs
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import unit
from ...backend.world.shots.daylight import SUN
from ...backend.world.shots.shot import Shot
from ..data import units
from ..fight import takes
from ..fight.ground import scene_terrain
from ..fight.views import read_view
from ..painting.saved_shots import open_fight
from ..painting.scenery import read_scenery
from .training_renders import prepare, render_through

_MOST_SAMPLES = 16


def render_scene(blend: Path, pairs: int, seed: int, size: tuple[int, int], folder: Path) -> dict[str, Any]:
    """A shot, its "pictures" and the "sun", with the scene's own engine, lights and materials."""
    scene = open_fight(blend)
    with units.as_baked(scene):
        return _rendered(scene, pairs, seed, size, folder)


def _rendered(scene: Any, pairs: int, seed: int, size: tuple[int, int], folder: Path) -> dict[str, Any]:
    played = Shot.of_take(takes.load(scene))
    chosen, views, pictures = choose_pairs(played, pairs, np.random.default_rng(seed)), [], []
    prepare(scene, size, chosen[0][1].camera, folder)
    scene.cycles.samples, scene.cycles.use_denoising = min(scene.cycles.samples, _MOST_SAMPLES), False
    scene.eevee.taa_render_samples = min(scene.eevee.taa_render_samples, _MOST_SAMPLES)
    for frame, view in chosen:
        scene.frame_set(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        views.append(replace(read_view(scene, depsgraph, view.camera), scenery=read_scenery(scene, depsgraph)))
        pictures.append(render_through(scene, view.camera))
    shot = Shot(played.skeletons, scene_terrain(scene, bpy.context.evaluated_depsgraph_get()), dict(enumerate(views)))
    return {**shot.to_arrays(), "pictures": np.array(pictures), "sun": _sun(scene)}


def _sun(scene: Any) -> Array:
    suns = [item for item in scene.objects if item.type == "LIGHT" and item.data.type == "SUN" and not item.hide_render]
    strongest = max(suns, key=lambda item: item.data.energy, default=None)
    return unit(axes.to_state(np.array(strongest.matrix_world)[:3, 2])) if strongest else SUN

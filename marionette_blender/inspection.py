"""Measures the armatures as they are evaluated, corrections included, against the terrain as it is now."""

import json
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..backend.errors import MarionetteError
from ..backend.world.clearance import joint_clearance
from ..backend.world.metrics import SHALLOW
from ..backend.world.report import Report, build_report
from ..backend.world.rotations import Array
from ..backend.world.skeleton import ROOT
from ..backend.world.take import Take
from . import takes, units
from .fight import in_scene, objects_of
from .ground import scene_terrain
from .rigs import joint_positions


@dataclass(frozen=True)
class Penetration:
    body: str
    joint: str
    position: Array  # in Blender's world
    depth: float  # metres, of the capsule that ends at the joint


def posed(scene: Any, depsgraph: Any, take: Take) -> list[Array | None]:
    """Each body's joints (P, 3) now, in the state's axes; None where its armature or a bone is gone."""
    rigs = [objects_of(scene, body.name).rig for body in take.cast]
    return [
        joint_positions(rig.evaluated_get(depsgraph), body.skeleton, units.metres(scene))
        if in_scene(scene, rig)
        else None
        for rig, body in zip(rigs, take.cast, strict=True)
    ]


def penetrations(scene: Any, depsgraph: Any) -> list[Penetration]:
    """Deepest first. Empty without a take, or when it or the terrain cannot be read; Simulate reports those."""
    found = []
    try:
        take, terrain = takes.load(scene), scene_terrain(scene, depsgraph)
        for body, points in zip(take.cast, posed(scene, depsgraph, take), strict=True):
            if points is not None:
                depths = -joint_clearance(body.skeleton, terrain, points[None])[0]
                rows = zip(body.skeleton.names, units.from_state(scene, points), depths.tolist(), strict=True)
                found += [Penetration(body.name, name, at, depth) for name, at, depth in rows if depth > SHALLOW]
    except MarionetteError:
        return []
    return sorted(found, key=lambda penetration: -penetration.depth)


def measure_armatures(scene: Any) -> Report:
    """Play through the take. Its problems and hits are then these, until the take changes."""
    take, shown, window = takes.load(scene), scene.frame_current, bpy.context.window_manager
    terrain, rows = scene_terrain(scene, bpy.context.evaluated_depsgraph_get()), []
    window.progress_begin(0, len(take.frames))
    try:
        for frame in take.frames.tolist():
            scene.frame_set(frame)
            rows.append(posed(scene, bpy.context.evaluated_depsgraph_get(), take))
            if any(points is None for points in rows[-1]):
                raise MarionetteError("an armature or one of its bones is missing; click Simulate to restore it")
            window.progress_update(len(rows))
    finally:
        window.progress_end()
        scene.frame_set(shown)
    bodies = [
        replace(body, scene_points=points, scene_pose=replace(body.scene_pose, root=points[:, ROOT]))
        for body, points in zip(take.bodies, map(np.array, zip(*rows, strict=True)), strict=True)
    ]
    report = build_report(replace(take, terrain=terrain, bodies=tuple(bodies)))
    scene.marionette.measured = json.dumps({"take": scene.marionette.take["id"], **report.to_json()})
    return report


def is_measured(scene: Any) -> bool:
    fight = scene.marionette
    return fight.take is not None and fight.measured.startswith(f'{{"take": "{fight.take.get("id")}"')


def shown_report(scene: Any) -> Report:
    """That of the armatures if they were measured for this take, or else the take's own."""
    fight = scene.marionette
    return takes.parse_report(fight.measured) if is_measured(scene) else takes.report_of(fight.take)

"""Measures the armatures as they are evaluated, corrections included, against the terrain as it is now."""

import contextlib
import json
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose
from ...backend.world.body.skeleton import HIPS, ROOT, Skeleton
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import frame_from, quaternion_from, rotate, transposed
from ...backend.world.report.report import Report, build_report
from ...backend.world.take.take import FighterMotion, Take
from ..controls import handing, layers
from ..data import edits, evaluated, units
from ..data.rigs import joint_positions
from ..service import jobs
from . import takes
from .fight_objects import in_scene, objects_of
from .ground import scene_terrain
from .mesh_hits import on_own_meshes
from .played import handed_over, is_polished_on_own_rig, shown_bones, shown_rig

_last_keys: dict[tuple[int, int], str] = {}  # at most one digest, by its scene and the count of edits


def posed(scene: Any, depsgraph: Any, take: Take) -> list[Array | None]:
    """Each body's joints (P, 3) now, in the state's axes; None where its armature is hidden or gone, or a bone is."""
    return [_joints_now(scene, depsgraph, body) for body in take.cast]


def _joints_now(scene: Any, depsgraph: Any, body: Body) -> Array | None:
    rig = objects_of(scene, body.name).rig
    if not in_scene(scene, rig) or rig.hide_render:
        return None
    points = joint_positions(rig.evaluated_get(depsgraph), body.skeleton, units.metres(scene))
    if points is not None and is_polished_on_own_rig(scene, body.name):
        return shown_bones(scene, depsgraph, body)[0]
    return points


def measure_armatures(scene: Any) -> Report:
    """Play through the take. Its problems and hits are then these, until the take changes."""
    with units.as_baked(scene):
        return _measure_armatures(scene)


def _measure_armatures(scene: Any) -> Report:
    take = takes.load(scene)
    terrain, rows = scene_terrain(scene, bpy.context.evaluated_depsgraph_get()), []
    with jobs.blocking() as progress, evaluated.sweeping(scene):
        for frame in take.frames.tolist():
            scene.frame_set(frame)
            depsgraph = bpy.context.evaluated_depsgraph_get()
            rows.append([shown_bones(scene, depsgraph, body) for body in take.cast])
            progress("Measuring", len(rows) / len(take.frames))
    bodies = [_as_played(take, body, [row[body] for row in rows]) for body in range(len(take.cast))]
    report = on_own_meshes(scene, take, build_report(replace(take, terrain=terrain, bodies=tuple(bodies))))
    scene.marionette.measured = json.dumps({"take": scene.marionette.take["id"], **report.to_json()})
    scene.marionette.measured_names = json.dumps(take.names)
    _last_keys.clear()
    scene.marionette.measured_keys = _handed_over_keys(scene)
    return report


def _as_played(take: Take, body: int, bones: list[tuple[Array, Array]]) -> FighterMotion:
    points, turns = (np.array(column) for column in zip(*bones, strict=True))
    return replace(
        take.bodies[body], scene_points=points, scene_pose=pose_from(take.cast[body].skeleton, points, turns)
    )


def pose_from(skeleton: Skeleton, points: Array, turns: Array) -> Pose:
    """From the bones (F, P) as `bones_of` gives them."""
    turns = frame_from(turns[..., 0], turns[..., 1])  # without any stretch
    local = transposed(turns[:, skeleton.parent_index]) @ turns
    local[:, ROOT] = turns[:, ROOT]
    hips = rotate(transposed(turns[:, ROOT]), points[:, HIPS] - points[:, ROOT])
    return Pose(points[:, ROOT], hips, quaternion_from(local))


def is_measured(scene: Any) -> bool:
    fight = scene.marionette
    return fight.take is not None and fight.measured.startswith(f'{{"take": "{fight.take.get("id")}"')


def lags_behind_polish(scene: Any) -> bool:
    """Whether a fighter is handed over, and its keys are not those that the listed problems were found on."""
    if not is_measured(scene):
        return bool(handed_over(scene))
    now = scene.session_uid, edits.without_frames()
    if now not in _last_keys:
        _last_keys.clear()
        _last_keys[now] = _handed_over_keys(scene)
    return _last_keys[now] != scene.marionette.measured_keys


def _handed_over_keys(scene: Any) -> str:
    return " ".join(handing.keys_digest(layers.player_of(shown_rig(scene, name))) for name in handed_over(scene))


def shown_report(scene: Any) -> Report:
    """That of the armatures if they were measured for this take, or else the take's own."""
    fight = scene.marionette
    measured = is_measured(scene)
    report = takes.parse_report(fight.measured) if measured else takes.report_of(fight.take)
    with contextlib.suppress(MarionetteError, ValueError):  # no take, or a damaged one
        then = json.loads(fight.measured_names) if measured and fight.measured_names else None
        return takes.named_report(scene, report, tuple(then or takes.read(fight.take).names))
    return report

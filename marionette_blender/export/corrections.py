"""The take as the animator has corrected it, so that an export's events fit the motion in its files."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose
from ...backend.world.report.corrected import with_poses
from ...backend.world.report.problem import HitResult
from ...backend.world.report.report import problem_report
from ...backend.world.take.take import Take
from ..data import baking, evaluated
from ..data.loose.followers import other_constraints
from ..data.sampling import revealed
from ..fight.fight_objects import objects_of
from ..fight.inspection import pose_from, shown_report
from ..fight.played import bones_of, own_rig_pose


def as_corrected(scene: Any, take: Take, rigs: dict[str, Any]) -> tuple[Take, list[HitResult]]:
    """With the results of its keyed hits. `rigs` are the armatures that play its fighters, by name."""
    corrected = {place: body for place, body in enumerate(take.cast) if _is_corrected(rigs.get(body.name))}
    if not corrected:
        return take, shown_report(scene).hits
    rows: dict[int, list[Pose]] = {place: [] for place in corrected}
    needed = {rig for body in corrected.values() for rig in (rigs[body.name], objects_of(scene, body.name).rig)}
    camera = scene.camera
    with evaluated.sweeping(scene), revealed(scene, needed):
        for frame in take.frames.tolist():
            scene.frame_set(frame)
            for place, body in corrected.items():
                rows[place].append(_pose_now(scene, body, rigs[body.name]))
    scene.camera = camera  # markers switch it
    played = with_poses(take, {place: _stacked(poses) for place, poses in rows.items()})
    return played, problem_report(played).hits


def _is_corrected(rig: Any) -> bool:
    """By keys, or by a constraint to another object. A rig's constraints to itself are its own mechanism."""
    if rig is None:
        return False
    constraints = (each for owner in (rig, *rig.pose.bones) for each in other_constraints(owner) if not each.mute)
    is_constrained = any(getattr(each, "target", None) not in (None, rig) for each in constraints)
    players = baking.correctors(rig)
    tracks = rig.animation_data.nla_tracks if players else ()
    muted = [strip for track in tracks for strip in track.strips if track.mute or strip.mute]
    return is_constrained or any(player not in muted for player in players)


def _pose_now(scene: Any, body: Body, rig: Any) -> Pose:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if rig != objects_of(scene, body.name).rig:
        return own_rig_pose(scene, depsgraph, body)
    points, turns = bones_of(scene, depsgraph, body.name, body.skeleton)
    return pose_from(body.skeleton, points[None], turns[None])[0]


def _stacked(poses: list[Pose]) -> Pose:
    columns = zip(*((pose.root, pose.hips, pose.rotations) for pose in poses), strict=True)
    return Pose(*map(np.array, columns))

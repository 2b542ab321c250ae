"""The yardstick for the measures: the artists' own clips, uncleaned, each alone on flat ground."""

from collections import Counter

import numpy as np

from ..training.clips.library import source_points
from ..training.rigs.recipe import Recipe
from ..training.rigs.rig_motion import RigMotion
from ..training.rigs.rigging import build_skeleton
from ..world.body.bodies import Body
from ..world.body.bridge import fit_pose
from ..world.geometry.rotations import yaw_matrix
from ..world.measures.floating import floating_heights
from ..world.measures.jolt import WINDOW, jolt, velocity_changes
from ..world.measures.skin import skin_depth
from ..world.measures.slide import sole_speeds
from ..world.measures.summary import SUNK
from ..world.measures.surface import Motion
from ..world.report.measures import skating
from ..world.state import STEP_RATE
from ..world.terrain.terrain import Terrain
from .fights import FPS


def artists_measures(recipe: Recipe, rig: RigMotion, body: Body, steps: Counter[int]) -> dict[str, float]:
    """Each clip counts for as long as the fights played its action. A clip has no changes of action, so its jolts
    are those of windows laid end to end.
    """
    flat, means, shares, jolts, deepest = Terrain.flat(), [], [], [], 0.0
    for move in recipe.moves:
        points, yaws, seconds = source_points(recipe, rig, body.skeleton, move)
        rows = slice(None, None, round((len(points) - 1) / (seconds * FPS)))
        motion = Motion(body.skeleton, points[rows], fit_pose(body.skeleton, points[rows], yaw_matrix(yaws[rows])), FPS)
        (speeds, weights), depths = sole_speeds(motion, flat), skin_depth(motion, flat)
        parts = (speeds * weights, weights, floating_heights(motion, flat) > 0, depths > SUNK)
        means.append([part.mean() for part in parts])
        shares.append(steps[move.id])
        changes, span = velocity_changes(motion.points, FPS)
        peaks = np.array(body.actions.find(move.id).jolts) * STEP_RATE**2
        jolts += [jolt(motion, changes / span, first, peaks) for first in range(0, len(changes), round(WINDOW * FPS))]
        deepest = max(deepest, float(depths.max()))
    slid, weight, floating, sunk = np.average(means, 0, shares).tolist()
    figures = {"jolt": float(np.percentile(jolts, 95)), "worst_jolt": max(jolts), "slide": slid / weight}
    return figures | {"floating": floating, "skin_depth": deepest, "sunk_frames": sunk}


def artists_skate(recipe: Recipe, rig: RigMotion, steps: Counter[int]) -> dict[str, float]:
    skeleton, travelled, qualifying = build_skeleton(recipe, rig), 0.0, 0.0
    for move in recipe.moves:
        points, _, seconds = source_points(recipe, rig, skeleton, move)
        every = round((len(points) - 1) / (seconds * STEP_RATE))
        samples = [skating(skeleton, Terrain.flat(), points[offset::every]) for offset in range(every)]
        speed, low = (np.concatenate(column) for column in zip(*samples, strict=True))
        travelled += steps[move.id] * float((speed * low).mean())
        qualifying += steps[move.id] * float(low.mean())
    return {"skate": travelled / qualifying, "skate_share": qualifying / steps.total()}

"""The yardstick for skate: the artists' own clips, uncleaned, played for as long as the fights played each action."""

from collections import Counter

import numpy as np

from ..training.clips.library import source_points
from ..training.rigs.recipe import Recipe
from ..training.rigs.rig_motion import RigMotion
from ..training.rigs.rigging import build_skeleton
from ..world.report.measures import skating
from ..world.state import STEP_RATE
from ..world.terrain.terrain import Terrain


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

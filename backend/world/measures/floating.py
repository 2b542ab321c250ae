"""Floating: being off the ground without falling."""

import numpy as np

from ..geometry.arrays import Array
from ..take.take import Take
from ..terrain.terrain import Terrain
from .skin import ground_distance
from .surface import Motion, runs_of, steps_of

AIRBORNE = 0.03  # metres under the lowest part
GRAVITY = 9.81  # metres a second, each second
_ABOUT = (0.7, 1.3)  # times gravity, at which a flight may fall
_ANSWER_STEPS = 2
_OFF_ARC = 0.02  # metres by which the centre of mass may stray from that arc


def floating_heights(motion: Motion, terrain: Terrain, struck: Array | None = None) -> Array:
    """Metres (F,) under the body's lowest part while it floats, and otherwise 0. Over a hole nobody can say.

    A flight may change its course on the frames (F,) on which the body is `struck`.
    """
    return floating_among(motion, heights_over_ground(motion, terrain), struck)


def heights_over_ground(motion: Motion, terrain: Terrain) -> Array:
    """Metres (F,) under the lowest part or, on the many frames on which a foot is down, under that foot."""
    heights = ground_distance(motion, terrain, tuple(np.unique(motion.skeleton.feet).tolist()))
    lifted = np.flatnonzero(heights > AIRBORNE)
    heights[lifted] = ground_distance(motion[lifted], terrain)
    return heights


def floating_among(motion: Motion, heights: Array, struck: Array | None) -> Array:
    """As `floating_heights`, from the motion's `heights_over_ground`."""
    floating = np.zeros(len(heights))
    for rows in runs_of((heights > AIRBORNE) & np.isfinite(heights) & (True if struck is None else ~struck)):
        if not _is_flight(mass_heights(motion[rows]), motion[rows].seconds):
            floating[rows] = heights[rows]
    return floating


def struck_frames(take: Take, body: int) -> Array:
    """(F,) from each blow that it takes until its answer has begun."""
    steps, struck = steps_of(take), np.zeros(len(take.frames), bool)
    for contact in (each for each in take.contacts if each.on == body and each.outcome != "brushed"):
        struck[slice(*np.searchsorted(steps, contact.step + np.array([0, _ANSWER_STEPS])))] = True
    return struck


def mass_heights(motion: Motion) -> Array:
    """The centre of mass's height."""
    runs = (np.average(each.ends[..., 1].mean(2), 1, each.cones.masses * each.is_present) for each in motion.surfaces())
    return np.concatenate(list(runs))


def _is_flight(heights: Array, seconds: Array) -> bool:
    if len(np.unique(seconds)) < 3:
        return True  # some arc goes through any two frames
    falling = np.clip(-2 * np.polyfit(seconds, heights, 2)[0] / GRAVITY, *_ABOUT) * GRAVITY
    unfallen = heights + falling * seconds**2 / 2
    return bool(np.abs(unfallen - np.polyval(np.polyfit(seconds, unfallen, 1), seconds)).max() < _OFF_ARC)

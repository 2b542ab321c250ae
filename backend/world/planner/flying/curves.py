"""Where a root is between the keys of a flight: on a smooth curve through them, which passes over any hill."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...body.bodies import Body
from ...choreography.choreography import Choreography, PathKey
from ...choreography.paths import path_heights, path_positions, place
from ...geometry.arrays import Array
from ...geometry.rotations import UP
from ...state import STEP_RATE
from ...terrain.terrain import Terrain
from ..editing import steps_for

_CLEARANCE = 0.8  # leg lengths between the feet and a hill, half way from one key to the next
_STEEPENING = 0.55  # leg lengths
_STEEP_STEPS = 36  # after a take-off and before a landing, for a leg of a metre
_SOFTER = 1.5  # the power of a bell that begins with no acceleration
_BY_A_KEY = 0.15  # of the time between two keys, in which a course is not bent for the ground's sake


def flight_places(
    choreography: Choreography,
    terrain: Terrain,
    body: Body,
    path: Sequence[PathKey],
    flight: slice,
    at: Sequence[float],
    steps: Array,
) -> Array:
    """The root (S, 3) on these `steps` of one `flight` of a path, whose keys fall on the steps `at`.

    Beyond a key in the air that begins or ends the path, it keeps the velocity that it has there.
    """
    keys = path[flight]
    heights = _key_heights(terrain, keys)

    def on_curve(times: Array) -> Array:
        frames = choreography.frames[0] + times * choreography.fps / STEP_RATE
        return np.insert(path_positions(path, frames), 1, path_heights(keys, heights, frames), axis=1)

    places = on_curve(steps)
    for key, end, inwards in ((keys[0], at[0], 1), (keys[-1], at[-1], -1)):
        if key.fly:
            outer, inner = on_curve(np.array([end, end + inwards]))
            beyond = np.maximum(inwards * (end - steps), 0)
            places[beyond > 0] = outer + beyond[beyond > 0, None] * (outer - inner)
    for key, end, neighbour in ((keys[0], at[0], at[:2][-1]), (keys[-1], at[-1], at[-2:][0])):
        if not key.fly:
            span = math.copysign(min(abs(neighbour - end), steps_for(body, _STEEP_STEPS)), neighbour - end)
            places += _steepening(body, span) * _bell(np.clip((steps - end) / span, 0, 1))[:, None] ** _SOFTER * UP
    for begins, ends in pairwise(at):
        between = np.arange(math.floor(begins) + 1, math.ceil(ends))
        bulge = _bulge_over_ground(terrain.still, body, on_curve(between), (between - begins) / (ends - begins))
        places += bulge * _bell(np.clip((steps - begins) / (ends - begins), 0, 1))[:, None] * UP
    return places


def _key_heights(terrain: Terrain, keys: Sequence[PathKey]) -> list[float]:
    """Of one flight. It lands on the floor that its last key names, or else on the one that it comes down to."""
    heights: list[float] = []
    for key in keys:
        point, ground = place(key.at), terrain.on(key.frame)
        layer = heights[-1] if heights and math.isnan(point[1]) else point[1]
        if key.fly:
            heights.append(float(layer))
        else:
            heights.append(
                ground.lowest_floor(point) if math.isnan(layer) else float(ground.ground(point, layer).height)
            )
    return heights


def _steepening(body: Body, steps: float) -> float:
    """Metres by which a curve is raised over so many `steps` beside the ground, so that the feet do not skim that."""
    return _STEEPENING * body.skeleton.leg_length * (steps / steps_for(body, _STEEP_STEPS)) ** 2


def _bell(shares: Array) -> Array:
    return np.sin(np.pi * shares) ** 2


def _bulge_over_ground(terrain: Terrain, body: Body, places: Array, shares: Array) -> float:
    """Metres by which the middle of a curve must rise, to pass over the ground that lies between two keys."""
    is_between = np.abs(shares - 1 / 2) < 1 / 2 - _BY_A_KEY
    if terrain.is_flat or not is_between.any():
        return 0.0
    places, bells = places[is_between], _bell(shares[is_between])
    depths = np.nan_to_num(terrain.ground_for_body(places, places[:, 1]).height - places[:, 1], nan=-np.inf)
    if depths.max() <= 0:
        return 0.0
    return float((depths / bells).max()) + _CLEARANCE * body.skeleton.leg_length

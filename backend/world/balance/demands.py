"""What physics and the legs demand of a shift of the hips, as linear inequalities on each moment.

The hips carry most of the mass. Shifting them moves the weight over the base, and speeding that shift up takes force
from the ground. So a demand is a margin that grows with the shift and with its acceleration, and must not be negative.
"""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled, compiled_in_place
from ..solver.figure import Figure
from ..solver.vectors import AXES, UP, ZERO, Vec, add, cross, dot, level, mix, size, sub, times, unit, vec
from .base import bearing_places, outline
from .loads import Loads

_CARRIED = 0.85  # of the body's mass, that goes with the hips while the feet stay
_GRIP = 0.85  # the most sideways force on a sole, over the force that presses it down
_RIM = 0.03  # metres by which the base reaches beyond the places that touch
_STRETCH = 0.98  # of a straight leg's length, that a shift may stretch it to
_FURTHEST = 0.25  # leg lengths of shift, in any level direction
_REACH_WEIGHT = 6.0  # body weights that count as much as a leg's length beyond reach
_SHORT_EDGE = 0.01  # metres. The outline has no direction to speak of along a shorter one
_ROUND = np.array([(math.sin(turn), 0.0, math.cos(turn)) for turn in np.arange(8) * math.pi / 4])


class Demand(NamedTuple):
    """margin + by_shift · shift + by_acceleration · acceleration ≥ 0, in body weights, metres and g."""

    moment: int
    margin: float
    by_shift: Vec
    by_acceleration: Vec


class _Load(NamedTuple):
    centre: Vec
    force: Vec
    torque: Vec


@compiled
def demands_of(figure: Figure, loads: Loads, steps: Array, weights: Array, standing: Array) -> list[Demand]:
    """The demands on K moments at these fractional `steps`.

    `weights` (K,) are the shares of each fault of physics that are to be made good. `standing` (K, legs) says which
    feet must stay in reach.
    """
    demands = [Demand(0, 0.0, ZERO, ZERO) for _ in range(0)]
    for moment, step in enumerate(steps):
        for demand in _physics(figure, loads, moment, step):
            margin = demand.margin * (weights[moment] if demand.margin < 0 else 1.0)
            if weights[moment]:
                demands.append(Demand(moment, margin, demand.by_shift, demand.by_acceleration))
        per_metre = _REACH_WEIGHT / figure.leg_length
        for way in range(len(_ROUND)):
            demands.append(Demand(moment, _REACH_WEIGHT * _FURTHEST, times(vec(_ROUND, way), per_metre), ZERO))
        for index, leg in enumerate(figure.legs):
            if standing[moment, index]:
                to_hip = vec(loads.legs[round(step)], index)
                straight = size(vec(figure.offsets, leg.knee)) + size(vec(figure.offsets, leg.ankle))
                spare = max(_STRETCH * straight - size(to_hip), 0.0)
                demands.append(Demand(moment, spare * per_metre, times(unit(to_hip), -per_metre), ZERO))
    return demands


@compiled
def _physics(figure: Figure, loads: Loads, moment: int, step: float) -> list[Demand]:
    """In the air nothing pushes. On the ground the soles do not slip, and the body tips over no edge of its base."""
    load = _load_at(loads, step)
    bearing, normal = bearing_places(loads, step)
    if not len(bearing):
        return [_on_force(load, moment, times(axis, side)) for axis in AXES for side in (-1.0, 1.0)]

    demands = [_on_force(load, moment, _inside_grip(normal, vec(_ROUND, way))) for way in range(len(_ROUND))]
    corners = outline(bearing)
    for index, corner in enumerate(corners):
        start = vec(bearing, corner)
        edge = sub(vec(bearing, corners[(index + 1) % len(corners)]), start)
        if size(level(edge)) > _SHORT_EDGE:
            demands.append(_on_tipping(figure, load, moment, start, unit(edge)))
    for way in range(0, len(_ROUND), 2):  # these close the ends of a base that is a line or a point
        along = unit(cross(normal, vec(_ROUND, way)))
        demands.append(_on_tipping(figure, load, moment, _furthest(bearing, cross(along, normal)), along))
    return demands


@compiled_in_place
def _load_at(loads: Loads, step: float) -> _Load:
    before = int(step)
    after = math.ceil(step)
    share = step - before
    return _Load(
        mix(vec(loads.centres, before), vec(loads.centres, after), share),
        mix(vec(loads.forces, before), vec(loads.forces, after), share),
        mix(vec(loads.torques, before), vec(loads.torques, after), share),
    )


@compiled_in_place
def _inside_grip(normal: Vec, way: Vec) -> Vec:
    """The direction into the cone of friction, from its side that faces a level `way`."""
    sideways = unit(sub(way, times(normal, dot(way, normal))))
    return unit(sub(times(normal, _GRIP), sideways))


@compiled_in_place
def _furthest(places: Array, way: Vec) -> Vec:
    best = vec(places, 0)
    for row in range(len(places)):
        if dot(vec(places, row), way) > dot(best, way):
            best = vec(places, row)
    return best


@compiled_in_place
def _on_force(load: _Load, moment: int, way: Vec) -> Demand:
    """The force must not go against a unit `way`."""
    return Demand(moment, dot(load.force, way), ZERO, times(way, _CARRIED))


@compiled_in_place
def _on_tipping(figure: Figure, load: _Load, moment: int, through: Vec, along: Vec) -> Demand:
    """The body must not tip over an edge that goes `through` a place and `along` a unit vector, base on its left."""
    rim = add(through, times(unit(cross(along, UP)), _RIM))
    lever = cross(along, sub(load.centre, rim))
    per_torque = 1 / math.hypot(size(lever), figure.leg_length)
    margin = (dot(along, load.torque) + dot(lever, load.force)) * per_torque
    by_shift = times(cross(load.force, along), _CARRIED * per_torque)
    return Demand(moment, margin, by_shift, times(lever, _CARRIED * per_torque))

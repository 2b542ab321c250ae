"""The paper's follow camera: behind the hunter, towards the monster. Its video model knows no other view."""

import math
from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, bearing, length, limited, wrap
from ..terrain.terrain import Terrain
from .camera import Camera

_ARM, _PIVOT, _AIM, _LEAD = 6.15, 2.41, 1.68, 3.0  # metres
_TOO_CLOSE, _CUT = 1.5, 20.0  # metres: within the first the bearing holds, and a jump of the second begins anew
_DEAD_ZONE, _TURN_RATE = math.radians(12), math.radians(150)  # the second is per second
_EYE_LIMITS, _TARGET_LIMITS = (40.0, 80.0), (30.0, 60.0)  # metres a second, and a second squared
_SWERVES = np.radians(np.arange(15, 91, 15))
_CLIMB = np.radians(np.arange(10, 91, 10))
_STEEPEST = math.radians(40)
_SIGHT_LINE = np.linspace(0.2, 1, 5)[:, None]
_ROOM = 0.3  # metres between the ground and a clear line of sight


def shoulder_cameras(monster: Array, hunter: Array, terrain: Terrain, fps: float, aspect: float) -> list[Camera]:
    """One for each frame of the two roots (F, 3)."""
    cuts = np.flatnonzero(length(np.diff(hunter, axis=0))[:, 0] > _CUT) + 1
    shots = (slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(hunter)]))
    return [camera for shot in shots for camera in _shot(monster[shot], hunter[shot], terrain, 1 / fps, aspect)]


def _shot(monster: Array, hunter: Array, terrain: Terrain, seconds: float, aspect: float) -> list[Camera]:
    apart = length((monster - hunter)[:, ::2])[:, 0]
    elevation = np.degrees(np.arctan2(monster[:, 1] - hunter[:, 1], apart))
    pitches = np.radians(np.clip(np.maximum(0.5 * elevation, -0.3 * elevation) - 5, -50, 50))
    eyes = _with_clear_view(terrain, hunter, _yaws(bearing(hunter - monster), apart, seconds), pitches)
    targets = hunter + _AIM * UP + limited(monster - hunter, _LEAD)
    fields = np.minimum(42 + np.maximum(np.abs(elevation) - 20, 0), 75).tolist()
    for frame in range(1, len(fields)):
        fields[frame] += (fields[frame - 1] - fields[frame]) * math.exp(-seconds / 0.6)
    every = Camera.looking(
        _chasing(eyes, seconds, *_EYE_LIMITS), _chasing(targets, seconds, *_TARGET_LIMITS), aspect, 90
    )
    lenses = np.tile(every.projection, (len(fields), 1, 1))
    lenses[:, :2] /= np.tan(np.radians(fields) / 2)[:, None, None]
    return list(map(Camera, every.eye, every.axes, lenses))


def _yaws(bearings: Array, apart: Array, seconds: float) -> Array:
    smooth = yaw = float(bearings[0])
    yaws, most = [], _TURN_RATE * seconds
    for wanted, distance in zip(bearings.tolist(), apart.tolist(), strict=True):
        smooth += wrap(wanted - smooth) * (1 - math.exp(-seconds / 0.1)) * (distance > _TOO_CLOSE)
        beyond = math.copysign(max(abs(off := wrap(smooth - yaw)) - _DEAD_ZONE, 0), off)
        yaws.append(yaw := yaw + min(max(beyond * (1 - math.exp(-seconds / 0.3)), -most), most))
    return np.array(yaws)


def _with_clear_view(terrain: Terrain, hunter: Array, yaws: Array, pitches: Array) -> Array:
    """Where the ground is in the way the eye swerves, to the side that it took last if it can, and then it climbs."""
    pivots = hunter + _PIVOT * UP
    eyes, side = pivots + _arm(yaws, pitches), 0
    frames = np.flatnonzero(_blocked(terrain, pivots, eyes))
    turns = np.r_[_SWERVES, -_SWERVES, 0 * _CLIMB]
    raised = np.minimum(pitches[frames, None] + np.r_[0 * _SWERVES, 0 * _SWERVES, _CLIMB], _STEEPEST)
    options = pivots[frames, None] + _arm(yaws[frames, None] + turns, raised)
    blocked = _blocked(terrain, pivots[frames, None], options).tolist()
    for frame, places, barred in zip(frames, options, blocked, strict=True):
        swerves = [each for each in range(2 * len(_SWERVES)) if not barred[each]]
        climbs = (each for each in range(2 * len(_SWERVES), len(turns)) if not barred[each])
        best = min(swerves, key=lambda each: (turns[each] * side < 0, abs(turns[each])), default=next(climbs, -1))
        eyes[frame], side = places[best], np.sign(turns[best]) or side
    return eyes


def _arm(yaws: Array, pitches: Array) -> Array:
    return _ARM * np.stack([np.sin(yaws) * np.cos(pitches), np.sin(pitches), np.cos(yaws) * np.cos(pitches)], -1)


def _blocked(terrain: Terrain, pivots: Array, eyes: Array) -> Array:
    along = pivots[..., None, :] + _SIGHT_LINE * (eyes - pivots)[..., None, :]
    buried = terrain.ground(along, pivots[..., None, 1] - _PIVOT).height + _ROOM > along[..., 1]
    return buried.any(-1) | terrain.walls.crossed(pivots, eyes)


def _chasing(wanted: Array, seconds: float, speed: float, acceleration: float) -> Array:
    """As near to the points as the limits allow, and never too fast to stop at them."""
    places, velocity = [wanted[0]], np.zeros(3)
    for goal, pace in zip(wanted[1:], np.diff(wanted, axis=0) / seconds, strict=True):
        pace = limited(pace, 0.25 * speed)  # a goal that jumps does not go on as it jumped
        behind = goal - pace * seconds - places[-1]
        closing = limited(behind / seconds, math.sqrt(acceleration * math.hypot(*behind)))
        velocity = limited(velocity + limited(pace + closing - velocity, acceleration * seconds), speed)
        places.append(places[-1] + velocity * seconds)
    return np.array(places)

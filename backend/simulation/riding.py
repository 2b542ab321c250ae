"""Ground that moves takes along whoever is on it, and shoves whoever is in its way.

That happens before the rest of a step, which then plays as it would on ground that stands still.
"""

import math
from dataclasses import replace

import numpy as np

from ..world.body.skeleton import ROOT
from ..world.falls.positions import HIPS_PLACE, HIPS_TURN
from ..world.fighters.setting import Setting
from ..world.fighters.state import Fall, Fighters
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import (
    LEVEL,
    UP,
    bearing,
    cross,
    matrix_from,
    quaternion_from,
    transposed,
    unit,
    yaw_matrix,
)
from ..world.physics.barriers import push_from
from ..world.routes.walker import walker_of, wall_margin
from ..world.solver.cones import END, START
from ..world.steps.memory import Memory
from ..world.steps.solving import Footing
from ..world.terrain.movers import STILL, TURN, into_world, out_of_world
from ..world.terrain.terrain import Terrain

_FORESIGHT_STEPS = 35  # of its present speed, at which a fighter sees a mover coming
_LEAST_SPEED = 0.01  # metres a step, of one that it minds
_LANES = np.linspace(-1, 1, 33)  # times the furthest that it steps aside
_FURTHEST_ASIDE = 8  # wall margins
_MOST_SHOVE = 0.3  # metres a step


def ride(setting: Setting, fighters: Fighters, footing: Footing, last_frame: float, frame: float) -> None:
    """Move every fighter as the set moves between two scene frames. The `setting` is that of the second."""
    roots, before = fighters.roots, setting.terrain.on(last_frame)
    under = np.asarray(before.ground(roots.place, roots.place[:, 1]).mover)
    for index in setting.indices:
        if not fighters.air.flight[index]:  # in the air it keeps the speed of what it has left
            roots.mover[index] = under[index]
        mover = int(roots.mover[index])
        turn = _turn_of(before, mover, frame)
        shift = before.carried(roots.place[index], mover, frame) - roots.place[index]
        _carry_feet(before, footing.memories[index], roots.place[index], shift, frame)
        if fall := fighters.air.fall[index]:
            fighters.air.fall[index] = _carried_fall(before, fall, mover, shift, frame)
        _carry_body(fighters, index, shift, float(bearing(turn[:, 2])))
        if setting.rules.walls and not fighters.air.fall[index]:
            roots.barged[index] = _shove(setting, index, roots.place[index], mover, frame)
            fighters.ways.sidestep[index] = _sidestep(setting, index, roots.place[index], mover, last_frame)


def _turn_of(terrain: Terrain, mover: int, frame: float) -> Array:
    """The matrix by which a mover turns from the terrain's own frame to another."""
    if mover == STILL:
        return np.eye(3)
    before, after = matrix_from(terrain.movers[mover].placings(np.array([terrain.frames, frame]))[:, TURN])
    return after @ transposed(before)


def _carry_feet(terrain: Terrain, memory: Memory, root: Array, shift: Array, frame: float) -> None:
    """Each goes with what is under it. The networks' pose, from which it lags, goes with the root's `shift`."""
    feet = memory.feet
    movers = np.asarray(terrain.ground(feet["place"], root[1]).mover)
    feet["place"] = terrain.carried(feet["place"], movers, frame)
    feet["posed"] += shift
    for leg in np.flatnonzero((movers != STILL) & feet["turn"].any(1)).tolist():
        turn = _turn_of(terrain, int(movers[leg]), frame)
        feet["turn"][leg] = quaternion_from(turn @ matrix_from(feet["turn"][leg]))
    memory.weight["centre"] += shift[1]
    memory.weight["last_centre"] += shift[1]


def _carried_fall(terrain: Terrain, fall: Fall, mover: int, shift: Array, frame: float) -> Fall:
    positions = fall.positions.copy()
    positions[HIPS_PLACE] = terrain.carried(positions[HIPS_PLACE], mover, frame)
    positions[HIPS_TURN] = quaternion_from(_turn_of(terrain, mover, frame) @ matrix_from(positions[HIPS_TURN]))
    return fall._replace(positions=positions, root=fall.root + shift)


def _carry_body(fighters: Fighters, index: int, shift: Array, yaw: float) -> None:
    """Shift and turn a root with its past, so that only its own motion counts as speed."""
    roots, postures = fighters.roots, fighters.postures
    roots.carry[index] = shift
    if not (shift.any() or yaw):
        return
    roots.place[index] += shift
    roots.last_place[index] += shift
    roots.yaw[index] += yaw
    roots.last_yaw[index] += yaw
    roots.facing[index] = yaw_matrix(roots.yaw[index])
    postures.points[index] = postures.points[index] + shift
    postures.cones[index] = postures.cones[index].copy()
    for column in (START, END):
        postures.cones[index][:, column : column + 3] += shift
    for poses in (postures.shown, postures.last_shown):
        rotations = poses[index].rotations.copy()
        rotations[ROOT] = quaternion_from(yaw_matrix(yaw) @ matrix_from(rotations[ROOT]))
        poses[index] = replace(poses[index], root=poses[index].root + shift, rotations=rotations)


def _shove(setting: Setting, index: int, root: Array, own_mover: int, frame: float) -> Array:
    """The move that takes a root clear of the movers that it does not stand on."""
    body = setting.bodies[index]
    knee, margin = root + walker_of(body).step * UP, wall_margin(body)
    shove = np.zeros(3)
    for number, mover in enumerate(setting.terrain.movers):
        if number != own_mover:
            placing = mover.placings(frame)
            walls = into_world(placing, mover.shape.barriers.near(out_of_world(placing, knee), margin))
            shove += push_from(np.ascontiguousarray(walls), tuple(knee.tolist()), margin)
    return shove * min(_MOST_SHOVE / max(float(np.linalg.norm(shove)), 1e-9), 1.0)


def _sidestep(setting: Setting, index: int, root: Array, own_mover: int, last_frame: float) -> Array:
    """The way to the nearest lane that is clear of a mover which is coming at a root, or 0 if none is."""
    body, terrain = setting.bodies[index], setting.terrain
    knee, margin = root + walker_of(body).step * UP, wall_margin(body)
    for number, mover in enumerate(terrain.movers):
        coming = (terrain.carried(knee, own_mover, last_frame) - terrain.carried(knee, number, last_frame)) * LEVEL
        if math.hypot(*coming) < _LEAST_SPEED:
            continue
        aside = unit(cross(coming, UP))
        starts = knee + _FURTHEST_ASIDE * margin * _LANES[:, None] * aside + margin * unit(coming)
        ends = starts - _FORESIGHT_STEPS * coming - 2 * margin * unit(coming)
        placing = mover.placings(terrain.frames)
        is_swept = mover.shape.barriers.crossed(out_of_world(placing, starts), out_of_world(placing, ends))
        lanes_in_margin = len(_LANES) // (2 * _FURTHEST_ASIDE)
        is_tight = np.convolve(is_swept, np.ones(2 * lanes_in_margin + 1), "same") > 0
        if is_tight[len(_LANES) // 2] and not is_tight.all():
            return aside * np.sign(_LANES[~is_tight][np.abs(_LANES[~is_tight]).argmin()])
    return np.zeros(3)

"""Bends the toes of someone else's rig. The body's own foot is rigid, and stands on its tip as its heel rises.

The tip stays where it is. The toes lie down flat behind it, and the foot and the leg follow the ball to the ground.
Each frame is treated by itself, so that a locked frame depends on no other.
"""

from typing import NamedTuple

import numpy as np

from ..body.rigs.rig_tree import Rig
from ..geometry.arrays import Array
from ..geometry.rotations import (
    UP,
    angle_of,
    cross,
    dot,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    slerp,
    smoothstep,
    swing,
    transposed,
    unit,
)
from ..terrain.clearance import walkable_heights
from ..terrain.terrain import Terrain
from .rig_poses import RigPose, RigSkin, reach_with_legs

_MOST_BEND = np.radians(45)  # beyond it the toes peel off the ground, from the ball to the tip
_EASING = np.radians(8)  # of the foot's pitch, over which the bend sets in
_OVERTURNED = np.radians((90, 120))  # between these pitches the toes let go, as those of a body that lies
_ON_ITS_SIDE = (0.4, 0.7)  # and between these sines of the foot's roll
_PUSHING_OFF = np.radians(30)  # the pitch at which the point that counts as the tip is the lowest
_ROUNDS = 3  # in which a leg that is nearly straight and its foot find their way to the ball
_GIVING_UP = 0.7  # the power of its excess by which a bend is cut. A leg strays by more than in proportion
# As shares of the hips' height.
_RELAXED = 0.09  # over the ground, from which the toes are left as they are
_LEEWAY = 0.027  # by which a knee or an ankle may leave its place in the take. Long toes bend less for that
_SHORTEST = 0.02  # from the ball to the tip, for toes that are worth bending


class _Foot(NamedTuple):
    leg: Array  # (3,) the thigh, the shin and the ankle
    bone: int
    toe: int
    tip: Array  # (3,) at rest
    sole: RigSkin  # all that the foot carries
    toe_points: Array  # (P, 3) those of the toes alone, at rest


class Toes:
    def __init__(self, rig: Rig, skin: RigSkin | None, facing: Array, hip_height: float, floor: float) -> None:
        """`facing` turns the rig at rest to face ahead. Its soles are then at the height `floor`."""
        self._rig = rig
        self._skin = skin
        self._side, self._up, self._ahead = facing
        self._size = hip_height
        self._floor = floor
        self._feet: list[_Foot] = []

    def add_foot(self, leg: Array, foot: int, toe: int) -> None:
        """A toe bone that has no flesh on the ground ahead of it is left out."""
        sole = self._sole_of(foot, toe)
        points = sole.points[np.isin(sole.owners, self._rig.subtree(toe))]
        if not len(points):
            return
        downwards = np.sin(_PUSHING_OFF) * self._ahead - np.cos(_PUSHING_OFF) * self._up
        tip = points[(points @ downwards).argmax()]
        is_long = (tip - self._rig.heads[toe]) @ self._ahead > _SHORTEST * self._size
        if is_long and tip @ self._up - self._floor < _RELAXED * self._size:
            self._feet.append(_Foot(leg, foot, toe, tip, sole, points))

    def bend(self, posed: RigPose, terrain: Terrain, roots: Array) -> None:
        """Lay the toes of each low foot on the ground, as far as its heel is raised."""
        for foot in self._feet:
            rigid = posed.carried([foot.bone] * len(foot.sole.points), foot.sole.points)
            clearance = self._clearance(rigid, terrain, roots)
            tip = posed.carried([foot.bone], foot.tip[None])[:, 0]
            normal = np.nan_to_num(terrain.ground(tip, roots[:, 1]).normal)
            normal = np.where(length(normal) > 0, normal, UP)
            reached, share = self._bend_for(posed.turns[:, foot.bone], normal, clearance)
            if not share.any():
                continue
            for _ in range(_ROUNDS):
                tried = posed.copy()
                self._lay_down(tried, foot, normal, reached * share, share)
                strays = length(tried.heads[:, foot.leg] - posed.heads[:, foot.leg]).max((1, 2))
                if strays.max() <= _LEEWAY * self._size:
                    break
                reached = reached * (_LEEWAY * self._size / np.maximum(strays, _LEEWAY * self._size)) ** _GIVING_UP
            self._lay_down(posed, foot, normal, reached * share, share)
            sunk = clearance - self._clearance(posed.skinned(foot.sole), terrain, roots)
            _shift_foot(posed, foot, (np.maximum(sunk, 0) * share)[:, None] * UP)

    def straighten(self, posed: RigPose) -> None:
        """Undo `bend`: pose each leg with a rigid foot whose tip is where that of the bent toes is."""
        for foot in self._feet:
            bent = posed.turns[:, foot.toe].copy()
            turn = posed.turns[:, foot.bone]
            if np.allclose(bent, turn, atol=1e-4):
                continue
            tip = posed.carried([foot.toe], foot.tip[None])[:, 0]
            ankle = posed.heads[:, foot.bone].copy()
            reach = foot.tip - self._rig.heads[foot.bone]
            along = unit(ankle - posed.heads[:, foot.toe])  # the ankle has come down this line
            for _ in range(_ROUNDS):
                rigid_tip = tip + (_depth(foot, turn, UP) - _depth(foot, bent, UP)) * UP
                shift = _to_sphere(ankle - rigid_tip, along, length(reach)) * along
                turn = swing(turn @ reach, rigid_tip - ankle - shift) @ turn
            posed.turn(foot.bone, turn @ transposed(posed.turns[:, foot.bone]))
            _shift_foot(posed, foot, shift)

    def _sole_of(self, foot: int, toe: int) -> RigSkin:
        """Without a skin, the toes are the points on the floor under their bone's ends."""
        rig = self._rig
        if self._skin is not None:
            own = np.isin(self._skin.owners, rig.subtree(foot))
            return RigSkin(self._skin.points[own], self._skin.weights[own])
        last = rig.subtree(toe)[-1]
        ends = np.array([rig.heads[toe], rig.tails[toe] if last == toe else rig.heads[last]])
        ends -= (ends @ self._up - self._floor)[:, None] * self._up
        return RigSkin(ends, np.eye(len(rig.names))[[toe, toe]])

    def _clearance(self, points: Array, terrain: Terrain, roots: Array) -> Array:
        """Return the metres (F,) from the ground up to the lowest of the points (F, P, 3)."""
        return np.minimum(walkable_heights(terrain, points, np.zeros(1), roots).min(1), self._size)

    def _bend_for(self, turn: Array, normal: Array, clearance: Array) -> tuple[Array, Array]:
        """Return how much of the way to flat (F,) the toes can bend, and how much of that (F,) they are to do."""
        side, up, ahead = (dot(turn @ axis, normal)[:, 0] for axis in (self._side, self._up, self._ahead))
        pitch = angle_of(-ahead, up)
        share = _rise(pitch, 0.0, _EASING)
        share *= 1 - _rise(pitch, *_OVERTURNED)
        share *= 1 - _rise(np.abs(side), *_ON_ITS_SIDE)
        share *= 1 - _rise(clearance, 0.0, _RELAXED * self._size)
        tilt = angle_of(np.hypot(side, ahead), up)
        return _MOST_BEND / np.maximum(tilt, _MOST_BEND), share

    def _lay_down(self, posed: RigPose, foot: _Foot, normal: Array, bend: Array, share: Array) -> None:
        """Turn the toes a part `bend` (F,) of the way to flat. A clip's own bend gives way to that by `share` (F,)."""
        turn = posed.turns[:, foot.bone].copy()
        tip = posed.carried([foot.bone], foot.tip[None])[:, 0]
        lying = swing(UP, normal) @ swing(turn @ self._up, UP) @ turn  # it keeps its yaw, as a planted foot does
        flat = _mixed(turn, lying, bend)
        clips_own = transposed(turn) @ posed.turns[:, foot.toe]
        self._bring_ball_to(posed, foot, self._ball_for(foot, tip, turn, flat, normal))
        posed.turn(foot.toe, _mixed(flat @ clips_own, flat, share) @ transposed(posed.turns[:, foot.toe]))

    def _ball_for(self, foot: _Foot, tip: Array, turn: Array, flat: Array, normal: Array) -> Array:
        """Return the place (F, 3) of the toe bone's head, once the toes have turned about their tip to lie `flat`."""
        lift = _depth(foot, flat, normal) - _depth(foot, turn, normal)
        return tip + lift * normal + flat @ (self._rig.heads[foot.toe] - foot.tip)

    def _bring_ball_to(self, posed: RigPose, foot: _Foot, ball: Array) -> None:
        """The foot points at the `ball`, and the leg makes up what its length lacks."""
        for _ in range(_ROUNDS):
            ankle = posed.heads[:, foot.bone]
            posed.turn(foot.bone, swing(posed.heads[:, foot.toe] - ankle, ball - ankle))
            _shift_foot(posed, foot, ball - posed.heads[:, foot.toe])


def _shift_foot(posed: RigPose, foot: _Foot, shifts: Array) -> None:
    """By (F, 3), as far as its leg reaches."""
    reach_with_legs(posed, foot.leg[None], shifts[:, None], posed.rig.parents[foot.leg[0]], max_drop=0.0)


def _depth(foot: _Foot, turns: Array, normal: Array) -> Array:
    """Return the metres (F, 1) by which the lowest point of the toes is under their tip, when they have `turns`."""
    return ((foot.tip - foot.toe_points) @ rotate(transposed(turns), normal).T).max(0)[:, None]


def _to_sphere(start: Array, way: Array, radius: Array) -> Array:
    """Return how far (F, 1) a point goes along the unit vector `way`, until it is `radius` from the origin."""
    aside = cross(start, way)
    return np.sqrt(np.maximum(radius**2 - dot(aside, aside), 0)) - dot(start, way)


def _mixed(turns: Array, others: Array, shares: Array) -> Array:
    """Return the rotations (F, 3, 3) that are `shares` (F,) of the way from `turns` to `others`."""
    return matrix_from(slerp(quaternion_from(turns), quaternion_from(others), shares[:, None]))


def _rise(values: Array, start: float, end: float) -> Array:
    """From 0 at `start` to 1 at `end`."""
    return smoothstep(np.clip((values - start) / (end - start), 0, 1))

"""The last word on inertia. IK and the ground can jerk a knee or twist a limb; the whole body shares that out."""

from dataclasses import dataclass

import numpy as np

from ..body.bridge import bone_turns
from ..body.linkage import Linkage
from ..body.skeleton import ROOT, Skeleton
from ..body.twist import twist_axes
from ..geometry.arrays import Array
from ..geometry.rotations import UP, angle_of, clamp, cross, dot, length, transposed, unit, wrap
from ..geometry.rows import Rows
from ..terrain.clearance import walkable_heights
from ..terrain.terrain import Terrain
from .feet import HOVER

_ROUNDS = 5
_HEADROOM, _SLACK_METRES, _SLACK_RADIANS = 1.45, 0.019, 0.083  # a limit is the clips' jolt times the first, plus slack
_MARGIN = 0.9  # a joint over its limit is brought back to this share of it
# Weights, against 1 for moving one joint by a metre.
_TURNING, _JOLT, _TWIST, _CONTACT = 0.01, 300.0, 30.0, 1e5
# As shares of the leg's length plus the joint's distance from the hips: in one step, and from the network's pose.
_NUDGE, _ASTRAY = 0.08, 0.2
_MAX_TURN = 0.35  # radians in one round, beyond which the linear model does not hold
_SKEW = cross(np.eye(3), np.eye(3)[:, None]).reshape(9, 3)  # from a rotation matrix to twice its sine times its axis


class Easer:
    def __init__(self, skeleton: Skeleton, terrain: Terrain) -> None:
        self._skeleton, self._terrain, self._linkage = skeleton, terrain, Linkage(skeleton)
        self._sizes = skeleton.leg_length + skeleton.reach[:, None]
        self._soles = skeleton.ancestry[:, [leg.foot for leg in skeleton.legs]].T  # (legs, P)
        self._feet = skeleton.ancestry[:, skeleton.leg_joints[2]].T
        self._twist_axes = twist_axes(skeleton)[self._linkage.twisted]

    def __call__(
        self, points: Array, raw: Array, facing: Array, planted: Array, jolts: Array, coasting: Array, spinning: Array
    ) -> tuple[Array, Array]:
        """`points` (N, P, 3), moved as little as keeps each joint's jolt near the clips' `jolts`, and their twists.

        With no jolt the joints would be `coasting` and their twists `spinning`. Planted feet stay where they are, and
        nothing enters the ground. `raw` is the network's pose.
        """
        held, twists = planted @ self._soles > 0, self.twists(points, facing)
        metres = np.where(held, np.inf, _HEADROOM * jolts[:, 0] + _SLACK_METRES)
        metres[:, ROOT] = np.inf
        radians = _HEADROOM * jolts[:, 1].take(self._linkage.twisted, 1) + _SLACK_RADIANS
        task = _Task(points, facing, planted, held, coasting, spinning, metres, radians)
        (rows,) = np.concatenate(task.over(points, twists), 1).any(1).nonzero()
        if len(rows):
            eased, wrung = self._eased(task[rows], twists[rows])
            start, raw = points[rows], raw[rows]
            # A limb that needs more than a nudge is braking from a fast move. Calm clips allow it only 2 to 5 cm, and
            # holding it to that makes it overshoot by a metre or more, which looks far worse than the pop.
            astray = length(eased - raw) > np.maximum(length(start - raw), _ASTRAY * self._sizes)
            nudged = ((length(eased - start) < _NUDGE * self._sizes) & ~astray).all((1, 2))
            points = points.copy()
            points[rows[nudged]], twists[rows[nudged]] = eased[nudged], wrung[nudged]
        return points, twists

    def twists(self, points: Array, facing: Array) -> Array:
        """As `twist_angles` but for whole turns, of the joints that can twist, and without making quaternions."""
        turns = bone_turns(self._skeleton, points, facing, rigid=True).take(self._linkage.twisted, 1)
        sine, cosine = dot(turns.reshape(*turns.shape[:2], 9) @ _SKEW, self._twist_axes), 1 + turns.trace(0, 2, 3)
        return 2 * angle_of(sine[..., 0], cosine)

    def _eased(self, task: "_Task", twists: Array) -> tuple[Array, Array]:
        points, lowest = task.start.copy(), self._lowest(task.start, task.planted)
        jolted, wrung, sunk = np.zeros(lowest.shape, bool), np.zeros(twists.shape, bool), np.zeros(lowest.shape, bool)
        for _ in range(_ROUNDS):
            over, room = task.over(points, twists), points[..., 1] - lowest
            (rows,) = np.concatenate([*over, room < -1e-3], 1).any(1).nonzero()
            if not len(rows):
                break
            jolted, wrung, sunk = jolted | over[0], wrung | over[1], sunk | (room < 2e-3)
            points[rows] = self._nudged(
                task[rows], *(each[rows] for each in (points, twists, jolted, wrung, sunk, room))
            )
            twists[rows] = self.twists(points[rows], task.facing[rows])
        return points, twists

    def _nudged(
        self, task: "_Task", points: Array, twists: Array, jolted: Array, wrung: Array, sunk: Array, room: Array
    ) -> Array:
        """One round of weighted least squares, with a row for each axis of each point and one along its jolt."""
        linkage, jolt, wring = self._linkage, points - task.coasting, wrap(twists - task.spinning)
        axes = linkage.axes(points)
        moves = linkage.jacobian(points, axes)
        moves = np.concatenate([moves, unit(jolt)[..., None, :] @ moves], 2).reshape(len(points), -1, linkage.size)
        holding, lifting = _CONTACT * task.held[..., None], _CONTACT * sunk[..., None] * UP
        weights = np.concatenate([1 + holding + lifting, _JOLT * jolted[..., None]], 2).reshape(len(points), -1, 1)
        excess = np.minimum(_MARGIN * task.metres[..., None] - length(jolt), 0) * (_JOLT * jolted[..., None])
        pulls = np.concatenate([holding * (task.start - points) + lifting * np.maximum(-room, 0)[..., None], excess], 2)
        stiffness = transposed(moves) @ (weights * moves) + _TURNING * np.eye(linkage.size)
        forces = transposed(moves) @ pulls.reshape(weights.shape)
        stiffness[:, linkage.twists, linkage.twists] += _TWIST * wrung
        allowed = _MARGIN * task.radians
        forces[:, linkage.twists, 0] += _TWIST * wrung * (clamp(wring, -allowed, allowed) - wring)
        amounts = np.linalg.solve(stiffness, forces)[..., 0]
        largest = np.maximum(np.abs(amounts).max(1, keepdims=True), _MAX_TURN)
        return linkage.moved(points, axes, amounts * (_MAX_TURN / largest))

    def _lowest(self, points: Array, planted: Array) -> Array:
        """The height (N, P) that each point may sink to. A foot that is not planted must not come to drag."""
        room = walkable_heights(self._terrain, points, self._skeleton.thickness, points[:, ROOT])
        room -= HOVER * (~planted @ self._feet)
        room[:, ROOT] = np.inf
        return points[..., 1] - np.maximum(room, 0)


@dataclass(frozen=True, eq=False)
class _Task(Rows):
    start: Array
    facing: Array
    planted: Array
    held: Array  # (N, P)
    coasting: Array
    spinning: Array
    metres: Array  # (N, P) the limits
    radians: Array

    def over(self, points: Array, twists: Array) -> tuple[Array, Array]:
        """Which joints, and which twists, exceed their limit."""
        return length(points - self.coasting)[..., 0] > self.metres, np.abs(wrap(twists - self.spinning)) > self.radians

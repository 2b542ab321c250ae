"""The last word on inertia. IK and the ground can jerk a knee or twist a limb; the whole body shares that out."""

import numpy as np

from .actions import Playing
from .bridge import fit_pose
from .clearance import walkable_heights
from .linkage import Linkage
from .planting import HOVER
from .pops import twist_angles
from .rotations import Array, length, unit, wrap
from .skeleton import ROOT, Skeleton
from .smoothing import clip_jolts
from .terrain import Terrain

_ROUNDS = 5
_HEADROOM, _SLACK_METRES, _SLACK_RADIANS = 1.45, 0.019, 0.083  # a limit is the clips' jolt times the first, plus slack
_MARGIN = 0.9  # a joint over its limit is brought back to this share of it
# Weights, against 1 for moving one joint by a metre.
_TURNING, _JOLT, _TWIST, _CONTACT = 0.01, 300.0, 30.0, 1e5
# As shares of the leg's length plus the joint's distance from the hips: in one step, and from the network's pose.
_NUDGE, _ASTRAY = 0.08, 0.2
_MAX_TURN = 0.35  # radians in one round, beyond which the linear model does not hold


class Easer:
    """One body's last two poses. Call it once a step."""

    def __init__(self, skeleton: Skeleton, terrain: Terrain) -> None:
        self._skeleton, self._terrain, self._linkage = skeleton, terrain, Linkage(skeleton)
        self._sizes = skeleton.leg_length + skeleton.reach[:, None]
        self._past: list[tuple[Array, Array]] = []

    def __call__(self, points: Array, facing: Array, planted: Array, playing: Playing, raw: Array) -> Array:
        """`points` (P, 3), moved as little as keeps each joint's jolt near what the playing clips have.

        Planted feet stay where they are, and nothing enters the ground. `raw` is the network's pose.
        """
        twists = self._twists(points, facing)
        if len(self._past) == 2:
            metres, radians = clip_jolts(playing, 0.0)
            limits = _HEADROOM * metres + _SLACK_METRES, _HEADROOM * radians[self._linkage.twisted] + _SLACK_RADIANS
            eased = self._eased(points, twists, facing, planted, *limits)
            # A limb that needs more than a nudge is braking from a fast move. Holding it back would make it flail.
            astray = length(eased[0] - raw) > np.maximum(length(points - raw), _ASTRAY * self._sizes)
            if (length(eased[0] - points) < _NUDGE * self._sizes).all() and not astray.any():
                points, twists = eased
        self._past = [*self._past[-1:], (points, twists)]
        return points

    def remember(self, points: Array, facing: Array) -> None:
        self._past = [*self._past[-1:], (points, self._twists(points, facing))]

    def _eased(
        self, points: Array, twists: Array, facing: Array, planted: Array, metres: Array, radians: Array
    ) -> tuple[Array, Array]:
        linkage, start, lowest = self._linkage, points, None
        coasting, spinning = (2 * last - before for before, last in zip(*self._past, strict=True))
        held = [j for leg, down in zip(self._skeleton.legs, planted, strict=True) if down for j in self._sole(leg.foot)]
        jolted, wrung, sunk = np.zeros(len(points), bool), np.zeros(len(twists), bool), np.zeros(len(points), bool)
        for _ in range(_ROUNDS):
            jolt, wring = points - coasting, wrap(twists - spinning)
            jolt[[ROOT, *held]] = 0.0
            over = length(jolt)[:, 0] > metres, np.abs(wring) > radians
            under = np.zeros(len(points), bool) if lowest is None else points[:, 1] < lowest - 1e-3
            if not (over[0].any() or over[1].any() or under.any()):
                break
            lowest = self._lowest(start, planted) if lowest is None else lowest
            jolted, wrung, sunk = jolted | over[0], wrung | over[1], sunk | under | (points[:, 1] < lowest + 2e-3)
            axes = linkage.axes(points)
            moves = linkage.jacobian(points, axes)
            outwards = np.einsum("pa,paf->pf", unit(jolt), moves)
            demands = (
                (_JOLT, outwards[jolted], np.minimum(_MARGIN * metres - length(jolt)[:, 0], 0)[jolted]),
                (
                    _TWIST,
                    np.eye(linkage.size)[linkage.twists[wrung]],
                    (np.clip(wring, -_MARGIN * radians, _MARGIN * radians) - wring)[wrung],
                ),
                (_CONTACT, moves[held].reshape(-1, linkage.size), (start - points)[held].ravel()),
                (_CONTACT, moves[sunk, 1], np.maximum(lowest - points[:, 1], 0)[sunk]),
            )
            every = moves.reshape(-1, linkage.size)
            stiffness = every.T @ every + _TURNING * np.eye(linkage.size)
            stiffness += sum(weight * rows.T @ rows for weight, rows, _ in demands)
            amounts = np.linalg.solve(stiffness, sum(weight * rows.T @ wanted for weight, rows, wanted in demands))
            points = linkage.moved(points, axes, amounts * min(1.0, _MAX_TURN / max(np.abs(amounts).max(), 1e-9)))
            twists = self._twists(points, facing)
        return points, twists

    def _lowest(self, points: Array, planted: Array) -> Array:
        """The height (P,) that each point may sink to. A foot that is not planted must not come to drag."""
        skeleton = self._skeleton
        room = walkable_heights(self._terrain, points[None], skeleton.thickness, points[None, ROOT])[0]
        for leg, down in zip(skeleton.legs, planted, strict=True):
            room[skeleton.subtrees[leg.end]] -= 0.0 if down else HOVER
        room[ROOT] = np.inf
        return points[:, 1] - np.maximum(room, 0)

    def _sole(self, foot: int) -> list[int]:
        return self._skeleton.subtrees[foot].tolist()

    def _twists(self, points: Array, facing: Array) -> Array:
        return twist_angles(self._skeleton, fit_pose(self._skeleton, points, facing))[self._linkage.twisted]

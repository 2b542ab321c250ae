"""A two-handed grip: the weapon is drawn in until both arms reach it, and the second hand closes on its haft."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import dot, frame_from, length, matrix_from, quaternion_from, rotate, slerp, transposed
from ..skeleton import Skeleton
from .postures import Posture
from .weapons import base_of, blade_line, span_of, weapon_arm

HELD_IN = ("idle", "travel", "guard", "turn", "attack", "display")  # roles; in the others the second hand lets go

# As shares of an arm's length.
_HAFT, _AHEAD, _BEHIND = 0.5, 0.55, 0.2  # behind the grip, which makes a polearm; and the second hand's two places
_EASY_REACH = 0.9
_OFF_THE_CHEST = 0.45


class TwoHands:
    def __init__(self, skeleton: Skeleton) -> None:
        self._main = weapon_arm(skeleton)
        self._base = base_of(skeleton)
        self._second = next(arm for arm in skeleton.arms if arm != self._main)
        self._arm = float(skeleton.lengths[[self._second.middle, self._second.end]].sum())
        self._along = blade_line(*skeleton.offsets[-2:])
        grip = skeleton.offsets[self._base]
        is_polearm = span_of(skeleton)[0] > _HAFT * self._arm
        self._place = grip + self._along * self._arm * (_AHEAD if is_polearm else -_BEHIND)  # from the main wrist
        self._fist = (grip - self._along * (grip @ self._along)) * [-1, 1, 1]  # from the second wrist
        self._from_rest = transposed(frame_from(self._along, self._fist))
        self._under = skeleton.subtrees[self._second.end]
        tops = skeleton.ancestry[[self._main.upper, self._second.upper]].all(0)
        self._chest = int(np.flatnonzero(tops)[-1])

    def hold(self, posture: Posture, shares: Array, draw_in: bool = True) -> None:
        """Put both hands on the weapon, in each pose by its share (F, 1). The weapon keeps its direction."""
        points = posture.points
        arms = [self._main, self._second]
        turn = posture.turns[:, self._main.end]
        wrist = points[:, self._main.end]
        place = rotate(turn, self._place)
        shoulders = points[:, [arm.upper for arm in arms]]
        moved = wrist + shares * (self._drawn_in(posture, shoulders, wrist, place) - wrist) if draw_in else wrist
        outwards = moved + place - shoulders[:, 1] + 0.3 * self._arm * posture.turns[:, self._chest, :, 2]
        hand = frame_from(rotate(turn, self._along), outwards) @ self._from_rest
        second = points[:, self._second.end]
        goals = np.stack([moved, second + shares * (moved + place - rotate(hand, self._fist) - second)], axis=1)
        chosen = slice(0 if draw_in else 1, None)
        posture.reach(arms[chosen], points, goals[:, chosen], posture.hinges(arms[chosen], points))
        both = quaternion_from(np.stack([posture.turns[:, self._second.end], hand]))
        posture.turns[:, self._under] = matrix_from(slerp(both[0], both[1], shares))[:, None]

    def _drawn_in(self, posture: Posture, shoulders: Array, wrist: Array, place: Array) -> Array:
        """The nearest place for the main wrist from which both grips are in reach, and in front of the chest."""
        ahead, reach = posture.turns[:, self._chest, :, 2], _EASY_REACH * self._arm
        for _ in range(6):
            nearest = np.minimum(
                dot(wrist + place - shoulders[:, 1], ahead), dot(wrist - shoulders[:, 0], ahead) + 0.3 * self._arm
            )
            wrist = wrist + ahead * np.maximum(_OFF_THE_CHEST * self._arm - nearest, 0)
            for centre, most in ((shoulders[:, 0], reach), (shoulders[:, 1] - place, reach + 0.5 * length(self._fist))):
                wrist = centre + (wrist - centre) * np.minimum(most / np.maximum(length(wrist - centre), 1e-9), 1)
        return wrist

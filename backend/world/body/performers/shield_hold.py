"""Carries a shield in front of the body, through actions whose own left arm would let it hang or swing."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import slerp
from ..actions.playing import Playing
from ..skeleton import HIPS, Skeleton
from ..ways import AT_EASE, SHIELD
from .postures import Posture
from .shields import shield_arm
from .two_hands import HELD_IN

# For a left arm, in arm lengths from the shoulder:
_WRIST = np.array([-0.2, -0.38, 0.55])
_ELBOW_POINTS = np.array([0.8, -0.6, 0.0])
_FIRMNESS = 0.85  # so that some of the action's own swing still shows
_FIRMNESS_AT_EASE = 0.35


class ShieldHold:
    def __init__(self, skeleton: Skeleton) -> None:
        arm = shield_arm(skeleton)
        self._skeleton = skeleton
        self._arm = arm
        self._joints = [arm.upper, arm.middle, arm.end]

        side = np.array([np.sign(skeleton.rest[arm.end, 0]), 1.0, 1.0])
        way = side * _WRIST * skeleton.lengths[[arm.middle, arm.end]].sum()
        posture = Posture(skeleton, skeleton.rest[None, HIPS], np.tile(np.eye(3), (1, len(skeleton.names), 1, 1)))
        posture.place_end(arm, skeleton.rest[None, arm.upper] + way, side * _ELBOW_POINTS)
        posture.turns[:, skeleton.subtrees[arm.end]] = posture.turns[:, [arm.middle]]
        self._rotations = posture.rotations[0, self._joints]

    def share_in(self, now: Playing) -> float:
        """How firmly the shield is held in an action. One that was made for a shield, or strikes with it, is left."""
        impact, skeleton = now.action.impact, self._skeleton
        strikes_with_arm = impact and skeleton.ancestry[skeleton.names.index(impact.part), self._arm.upper]
        if now.mark == SHIELD or strikes_with_arm or now.action.role not in (*HELD_IN, "reaction", "dodge"):
            return 0.0
        return _FIRMNESS_AT_EASE if now.mark == AT_EASE else _FIRMNESS

    def hold(self, rotations: Array, share: Array | float) -> None:
        """Draw the arm in `rotations` (..., P, 4) towards the hold, in place, by each pose's `share` (...,)."""
        arms = rotations[..., self._joints, :]
        rotations[..., self._joints, :] = slerp(arms, self._rotations, np.asarray(share)[..., None, None])

"""How far a fighter turns its head from where its action has it. PoseGPT is told, and the teacher shows it how."""

import math
from typing import NamedTuple

from ..body.actions.playing import Playing

_MOST_YAW = 1.0  # radians
_MOST_PITCH = 0.45
_LOST = 2.5  # radians of yaw at which a target is out of sight
_FADING = 0.9  # radians before that, over which it is let go
_SETTLING = 0.72  # the double pole with which the gaze follows: critically damped
_AT_EASE = ("idle", "travel", "guard", "turn")  # the roles that leave the head free


class Gaze(NamedTuple):
    """Radians to the left and up, on this step and the last."""

    yaw: float = 0.0
    pitch: float = 0.0
    last_yaw: float = 0.0
    last_pitch: float = 0.0

    def towards(self, yaw: float, pitch: float, now: Playing) -> "Gaze":
        """The gaze one step later, on its way to these angles. An action that needs the head takes it back."""
        share = 0.0
        if now.action.role in _AT_EASE:
            share = min(max((_LOST - abs(yaw)) / _FADING, 0.0), 1.0)
        return Gaze(
            _followed(share * _MOST_YAW * math.tanh(yaw / _MOST_YAW), self.yaw, self.last_yaw),
            _followed(share * _MOST_PITCH * math.tanh(pitch / _MOST_PITCH), self.pitch, self.last_pitch),
            self.yaw,
            self.pitch,
        )


def _followed(wanted: float, last: float, before: float) -> float:
    """An angle on this step, as it follows the `wanted` one from where it was on the last two."""
    return (1 - _SETTLING) ** 2 * wanted + 2 * _SETTLING * last - _SETTLING**2 * before

"""How far a fighter turns its head from where its action has it. PoseGPT is told, and the teacher shows it how."""

import math
from typing import NamedTuple

from ..body.actions import Playing

MOST_WATCHING = 1.0, 0.45  # radians of yaw and pitch
_LOST, _FADING = 2.5, 0.9  # radians of yaw at which a target is out of sight, and over which it is let go
_SETTLING = 0.72  # a double pole
_AT_EASE = ("idle", "travel", "guard", "turn")


class Gaze(NamedTuple):
    """Radians to the left and up, on this step and the last."""

    yaw: float = 0.0
    pitch: float = 0.0
    last_yaw: float = 0.0
    last_pitch: float = 0.0

    def towards(self, yaw: float, pitch: float, now: Playing) -> "Gaze":
        """One step later. An action that needs the head takes it back."""
        share = min(max((_LOST - abs(yaw)) / _FADING, 0.0), 1.0) * (now.action.role in _AT_EASE) * (1 - _SETTLING) ** 2
        yaw, pitch = (
            share * most * math.tanh(wanted / most) + 2 * _SETTLING * own - _SETTLING**2 * last
            for wanted, most, own, last in zip((yaw, pitch), MOST_WATCHING, self[:2], self[2:], strict=True)
        )
        return Gaze(yaw, pitch, self.yaw, self.pitch)

"""An attack's wind-up, strike and recovery, each played at a speed of its own.

`Own` steps are those of the action at its usual speed. All other steps are those of the fight, without any hold.
"""

from typing import NamedTuple

from .holds import EASE_STEPS, eased_in

SLOWEST = 0.25  # the speed of any key, at least
FASTEST = 4.0
USUAL_SPEEDS = (1.0, 1.0, 1.0)
_SHORTEST = 1e-6  # steps of a phase


class Phases(NamedTuple):
    own_wind_up: float
    own_strike: float
    own_recovery: float
    speeds: tuple[float, ...] = USUAL_SPEEDS  # of those three
    skipped: float = 0.0  # steps of the attack that have gone by when it is first shown

    @property
    def top(self) -> float:
        """Steps from the start to the top of the wind-up."""
        return self.own_wind_up / self.speeds[0]

    @property
    def impact(self) -> float:
        """Steps from the start to the impact."""
        return self.top + self.own_strike / self.speeds[1]

    @property
    def end(self) -> float:
        """Steps from the start to the end of the recovery."""
        _, strike, recovery = self.speeds
        eased = (strike - recovery) * self._recovery_ease / 2
        return self.impact + (self.own_recovery - eased) / recovery

    def played_by(self, steps: float) -> float:
        """The own steps that have been played so long after the attack was first shown.

        The speed eases from one phase's to the next one's: round the top, and then only after the impact.
        """
        steps += self.skipped
        wind_up, strike, recovery = self.speeds
        ease = min(EASE_STEPS, 2 * self.top, 2 * (self.impact - self.top))
        striking = eased_in(steps - self.top + ease / 2, ease)
        recovering = eased_in(steps - self.impact, self._recovery_ease)
        return wind_up * steps + (strike - wind_up) * striking + (recovery - strike) * recovering

    def speed_between(self, first: float, last: float) -> float:
        """The mean speed between two moments, in steps since the attack was first shown."""
        return (self.played_by(last) - self.played_by(first)) / (last - first)

    def speeds_to_meet(self, top: float, impact: float, end: float) -> tuple[float, float, float]:
        """The speeds at which those three moments would come so many steps after the start."""
        wind_up = self.own_wind_up / max(top, _SHORTEST)
        strike = self.own_strike / max(impact - top, _SHORTEST)
        half_ease = self._recovery_ease / 2
        recovery = (self.own_recovery - strike * half_ease) / max(end - impact - half_ease, _SHORTEST)
        return wind_up, strike, recovery

    @property
    def _recovery_ease(self) -> float:
        """Short enough to end inside the recovery, at the highest speed that a key can have."""
        return min(EASE_STEPS, self.own_recovery / FASTEST)

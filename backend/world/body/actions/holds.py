"""A moving hold: an attack slows almost to a stop at the top of its wind-up, and then strikes."""

from typing import NamedTuple

EASE_STEPS = 2.0  # over which it slows down, and over which it speeds up again
_CREEP = 0.08  # of its speed, that it keeps
_MOST_CREPT = 2.0  # steps of the action, however long the hold


class Hold(NamedTuple):
    top: float  # steps from the attack's start to the top of its wind-up, at its own speed
    steps: float  # that the hold adds, which is more than 0

    def speed_at(self, age: int) -> float:
        """The share of its speed that the attack has on the step after this `age`."""
        return 1 - (self.lost_by(age + 1) - self.lost_by(age))

    def lost_by(self, age: float) -> float:
        """The steps that the hold has added by this `age`."""
        crept = min(_CREEP * self.steps, _MOST_CREPT)
        slow_steps = self.steps + crept
        begins = max(self.top - (EASE_STEPS + crept) / 2, 0.0)
        return self.steps / slow_steps * (eased_in(age - begins) - eased_in(age - begins - slow_steps))


def eased_in(steps: float, ease: float = EASE_STEPS) -> float:
    """How far a clock has run after so many steps, if its speed rises evenly from 0 to 1 in `ease` steps."""
    if steps <= 0:
        return 0.0
    if steps < ease:
        return steps**2 / (2 * ease)
    return steps - ease / 2

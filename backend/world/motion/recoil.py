"""What a blow does to a body's root and to its balance. The teacher and the loop both go by this."""

import math
from dataclasses import dataclass, replace

from ..body.actions import Action, Playing
from ..body.skeleton import Skeleton
from ..solver.footwork import GRAVITY
from ..state import STEP_RATE

SWAY_SIZE = 5
_CLIMB = 0.45  # the slope at which a thrown body leaves the ground
_SKID, _SKID_STEPS = 0.08, 4  # the share of a throw that is covered after landing
_LYING = 0.6  # the progress of a fall at which the body is down


@dataclass(frozen=True)
class Recoil:
    bearing: float  # radians, in the world: the way that the blow goes
    strength: float  # about 1 for a blow between equals
    height: float  # of the blow, as a share of the body's
    distance: float  # metres that the root gives way
    steps: int  # that it takes over that, or that it flies
    thrown: bool = False
    age: int = 0

    @classmethod
    def of(
        cls, skeleton: Skeleton, bearing: float, strength: float, height: float, distance: float, action: Action | None
    ) -> "Recoil":
        if action and action.role in ("fall", "death") and distance > 0.5 * skeleton.leg_length:
            return cls(
                bearing, strength, height, distance, max(round(math.sqrt(2 * _CLIMB * distance / GRAVITY)), 6), True
            )
        steps = (7 + 9 * distance / skeleton.leg_length) * math.sqrt(skeleton.leg_length)
        return cls(
            bearing, strength, height, distance, round(min(steps, action.seconds * STEP_RATE) if action else steps)
        )

    def playing(self, action: Action) -> Playing:
        """A thrown body is down by the time that it lands."""
        haste = _LYING * action.seconds * STEP_RATE / self.steps if self.thrown else 1.0
        return Playing(action, speed=round(min(max(haste, 1.0), 2.0), 3))

    def advanced(self) -> "Recoil | None":
        return replace(self, age=self.age + 1) if self.age < max(self.steps + _SKID_STEPS, 3 * STEP_RATE) else None

    @property
    def flying(self) -> bool:
        return self.thrown and 0 < self.age < self.steps

    @property
    def step(self) -> tuple[float, float]:
        """The root's (x, z) on this step, in the world."""
        metres = self.distance * (self._covered(self.age) - self._covered(self.age - 1))
        return metres * math.sin(self.bearing), metres * math.cos(self.bearing)

    def turn(self, skeleton: Skeleton, yaw: float) -> float:
        """An upright body falls on its face, so in the air it comes round until the blow is from its front or back."""
        if not self.flying or skeleton.is_long:
            return 0.0
        return math.remainder(self.bearing - yaw, math.pi) * min(2 / (self.steps - self.age + 1), 0.5)

    def sway(self, skeleton: Skeleton, yaw: float, now: Playing) -> list[float]:
        """For PoseGPT: the push (x, z) in the body's frame, the same by height, and how far a flinch is set aside."""
        time = self.age / (3.5 * math.sqrt(skeleton.leg_length))
        push, angle = self.strength * time**1.5 * math.exp(1.5 * (1 - time)), self.bearing - yaw
        x, z, high = push * math.sin(angle), push * math.cos(angle), 2 * self.height - 1
        reacting = sum(share for each, share in now.layers if each.action.role == "reaction")
        # A body's own flinch is that of a blow from the front.
        return [x, z, x * high, z * high, reacting * min(1.2 * (1 + math.cos(angle)), 1.0)]

    def _covered(self, age: int) -> float:
        if not self.thrown:
            return 1 - (1 - min(max(age / self.steps, 0.0), 1.0)) ** 2.2
        skidded = min(max((age - self.steps) / _SKID_STEPS, 0.0), 1.0)
        return (1 - _SKID) * min(max(age / self.steps, 0.0), 1.0) + _SKID * (1 - (1 - skidded) ** 2)

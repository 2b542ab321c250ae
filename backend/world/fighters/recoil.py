"""What a blow does to a body's root and to its balance."""

import math
from dataclasses import dataclass, replace

from ..body.actions.action import Action
from ..body.actions.playing import Playing
from ..body.regions import Region, region_of
from ..body.skeleton import ROOT, Skeleton
from ..body.ways import PUSHED_LEFT, PUSHED_RIGHT
from ..geometry.rotations import rise_and_fall
from ..state import GRAVITY, STEP_RATE

SWAY_SIZE = 5
NO_SWAY = (0.0,) * SWAY_SIZE

_THROWN = 0.5  # leg lengths; a body that falls further back than this leaves the ground
_CLIMB = 0.45  # the slope at which it does so
_SHORTEST_THROW = 6  # steps
_SKID = 0.08  # the share of a throw that is covered after landing
_SKID_STEPS = 4
_LYING = 0.6  # the progress of a fall at which the body is down
_FASTEST_FALL = 2.0  # times its own speed
_STAGGER_STEPS = 7  # for a leg of a metre
_STEPS_PER_LEG = 9  # more for each leg length that it gives way
_BRAKING = 2.2  # the power with which a stagger slows down
_SWAY_STEPS = 3.5  # after which a body with a leg of a metre has swayed furthest
_REMEMBERED_STEPS = 3 * STEP_RATE  # after which that sway has died away
_FROM_BEHIND = 1.2  # how soon a flinch is set aside, as a blow comes round from the front
_SIDE_FLINCH_SET_ASIDE = 0.25
_FLINCH_SET_ASIDE = {Region.LEG: 1.0, Region.GUT: 1.0, Region.HEAD: 0.75, Region.OTHER: 0.4}  # for a wound's own answer


@dataclass(frozen=True)
class Recoil:
    bearing: float  # radians, in the world: the way that the blow goes
    strength: float  # about 1 for a blow between equals
    height: float  # of the blow, as a share of the body's
    distance: float  # metres that the root gives way
    steps: int  # that it takes over that, or that it flies
    thrown: bool = False
    age: int = 0
    joint: int = ROOT  # that was struck
    felt: float = 0.0  # from 0 to 1, how far the body answers as a wound there would make it
    is_keyed: bool = False  # whether a key gave the distance
    to: tuple[float, ...] | None = None  # the place that a key gave instead

    @classmethod
    def of(
        cls, skeleton: Skeleton, bearing: float, strength: float, height: float, distance: float, action: Action | None
    ) -> "Recoil":
        """The recoil from a blow that is answered with `action`, which decides how long it takes."""
        size = skeleton.leg_length
        if action and action.role in ("fall", "death") and distance > _THROWN * size:
            flight_steps = round(math.sqrt(2 * _CLIMB * distance / GRAVITY))  # GRAVITY is per step, each step
            return cls(bearing, strength, height, distance, max(flight_steps, _SHORTEST_THROW), thrown=True)
        steps = (_STAGGER_STEPS + _STEPS_PER_LEG * distance / size) * math.sqrt(size)
        if action:
            steps = min(steps, action.seconds * STEP_RATE)
        return cls(bearing, strength, height, distance, round(steps))

    def playing(self, action: Action) -> Playing:
        """The start of the reaction. A thrown body plays it faster, so that it is down by the time that it lands."""
        haste = _LYING * action.seconds * STEP_RATE / self.steps if self.thrown else 1.0
        return Playing(action, speed=round(min(max(haste, 1.0), _FASTEST_FALL), 3))

    def advanced(self) -> "Recoil | None":
        """The recoil one step later, or None once it is over."""
        if self.age >= max(self.steps + _SKID_STEPS, _REMEMBERED_STEPS):
            return None
        return replace(self, age=self.age + 1)

    @property
    def flying(self) -> bool:
        return self.thrown and 0 < self.age < self.steps

    @property
    def step(self) -> tuple[float, float]:
        """The root's move (x, z) on this step, in the world."""
        metres = self.distance * (self._covered(self.age) - self._covered(self.age - 1))
        return metres * math.sin(self.bearing), metres * math.cos(self.bearing)

    def turn(self, skeleton: Skeleton, yaw: float) -> float:
        """The root's turn on this step. An upright body in the air comes round until the blow is from front or back."""
        if not self.flying or skeleton.is_long:
            return 0.0
        steps_left = self.steps - self.age + 1
        return math.remainder(self.bearing - yaw, math.pi) * min(2 / steps_left, 0.5)

    def sway(self, skeleton: Skeleton, yaw: float, now: Playing) -> tuple[float, ...]:
        """For PoseGPT: the push (x, z) in the body's frame, the same by height, and how far a flinch is set aside."""
        time = self.age / (_SWAY_STEPS * math.sqrt(skeleton.leg_length))
        push = self.strength * rise_and_fall(time)
        angle = self.bearing - yaw
        x = push * math.sin(angle)
        z = push * math.cos(angle)
        high = 2 * self.height - 1
        reacting = sum(share for each, share in now.layers if each.action.role == "reaction")
        # A body's own flinch is that of a blow to the chest from the front.
        set_aside = min(_FROM_BEHIND * (1 + math.cos(angle)), 1.0)
        if self.felt:
            set_aside = max(set_aside, self.felt * _FLINCH_SET_ASIDE[region_of(skeleton, self.joint)])
        if now.mark in (PUSHED_LEFT, PUSHED_RIGHT):  # which was made for this very blow
            set_aside *= _SIDE_FLINCH_SET_ASIDE
        return x, z, x * high, z * high, reacting * set_aside

    def _covered(self, age: int) -> float:
        """The share of the distance that the root has gone at this age."""
        elapsed = min(max(age / self.steps, 0.0), 1.0)
        if not self.thrown:
            return 1 - (1 - elapsed) ** _BRAKING
        skidded = min(max((age - self.steps) / _SKID_STEPS, 0.0), 1.0)
        return (1 - _SKID) * elapsed + _SKID * (1 - (1 - skidded) ** 2)

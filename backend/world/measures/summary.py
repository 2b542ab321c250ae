"""Every measure of one body: as samples, which several takes can pool, and as the figures of a report."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rows import Rows
from ..state import BODIES
from ..take.take import Take
from .blows import TOUCHING, Swing, answers, blow_depths, find_swings
from .correction import corrections
from .depths import Overlaps, find_overlaps
from .floating import floating_heights
from .jolt import jolts
from .skin import skin_depth
from .slide import slide, sole_speeds
from .surface import Motion

SUNK, DEEP = 0.02, 0.1  # metres of skin under the ground, and of a part in another body, for the shares of frames


class MeasuredTake:
    """What both measures and problems need, worked out once. Lists are by body."""

    def __init__(self, take: Take) -> None:
        self.take, self.motions = take, [Motion.of(take, body) for body in range(len(BODIES))]

    @cached_property
    def floating(self) -> list[Array]:
        return [floating_heights(motion, self.take.terrain) for motion in self.motions]

    @cached_property
    def overlaps(self) -> list[Overlaps]:
        found = find_overlaps(self.motions[0], self.motions[1], TOUCHING)
        return [found, found.swapped()]

    @cached_property
    def swings(self) -> list[list[Swing]]:
        return [find_swings(self.take, body, overlaps) for body, overlaps in enumerate(self.overlaps)]

    def samples(self, body: int) -> "Samples":
        take, motion, striking = self.take, self.motions[body], np.zeros(len(self.take.frames))
        for swing in self.swings[body]:
            striking[swing.rows] = np.maximum(swing.depths, 0)
        speeds, weights = sole_speeds(motion, take.terrain)
        return Samples(
            jolts(take, body),
            speeds.ravel(),
            weights.ravel(),
            self.floating[body] > 0,
            skin_depth(motion, take.terrain),
            blow_depths(self.swings[body]),
            striking,
            *answers(take, body, self.swings[1 - body]),
            corrections(take, body),
        )


@dataclass(frozen=True, eq=False)
class Samples(Rows):
    """`Samples.joined` pools them."""

    jolts: Array  # per change of action
    sole_speeds: Array  # per frame and foot
    sole_weights: Array
    floating: Array  # per frame
    skin_depths: Array
    blow_depths: Array  # per swing of this body that enters the other
    striking_depths: Array  # per frame
    reactions_caused: Array  # per reaction of this body
    contacts_answered: Array  # per contact on this body while it was open
    corrections: Array  # per frame

    def figures(self) -> dict[str, float]:
        """docs/measures.md defines each. With nothing to count, a figure is at its best."""
        figures = {
            "jolt": _percentile(self.jolts, 95),
            "worst_jolt": _percentile(self.jolts, 100),
            "slide": slide(self.sole_speeds, self.sole_weights),
            "floating": _mean(self.floating),
            "skin_depth": _percentile(self.skin_depths, 100),
            "sunk_frames": _mean(self.skin_depths > SUNK),
            "blow_depth": _percentile(self.blow_depths, 50),
            "worst_blow_depth": _percentile(self.blow_depths, 100),
            "deep_blow_frames": _mean(self.striking_depths > DEEP),
            "reactions": float(len(self.reactions_caused)),
            "reactions_caused": 1 - _mean(~self.reactions_caused),
            "open_contacts": float(len(self.contacts_answered)),
            "contacts_answered": 1 - _mean(~self.contacts_answered),
        }
        return figures | ({"correction": _mean(self.corrections)} if len(self.corrections) else {})


def _percentile(values: Array, percent: float) -> float:
    return float(np.percentile(values, percent)) if len(values) else 0.0


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0

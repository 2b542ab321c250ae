"""Every measure of one body: as samples, which several takes can pool, and as the figures of a report."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from ..body.skeleton import Skeleton
from ..geometry.arrays import Array
from ..geometry.rows import Rows
from ..take.take import Take
from .blows import TOUCHING, Swing, answers, blow_depths, find_swings
from .correction import corrections
from .depths import Overlaps
from .floating import floating_among, heights_over_ground, struck_frames
from .jolt import contact_frames, jolts
from .limbs import INSIDE, own_depths
from .reuse import FrameMeasures
from .skin import skin_depth
from .slide import slide, sole_speeds_on_frames
from .support import NOTICED, REACH_SECONDS, unsupported_of, with_frames_set_aside
from .surface import falling_frames
from .wings import flying_frames

SUNK, DEEP = 0.02, 0.1  # metres of skin under the ground, and of a part in another body, for the shares of frames
CROWDED = 0.05  # metres of one trunk in another


class MeasuredTake:
    """What both measures and problems need, worked out once. Lists are by body."""

    def __init__(self, take: Take, earlier: FrameMeasures | None = None) -> None:
        """With the `frames` of an `earlier` take, what the two share is not measured again."""
        self.take = take
        self.frames = FrameMeasures(take, earlier)
        self.motions = self.frames.motions

    @cached_property
    def floating(self) -> list[Array]:
        take, heights = self.take, []
        for body, motion in enumerate(self.motions):
            set_aside = struck_frames(take, body) | flying_frames(take, body)
            heights.append(floating_among(motion, self.frames.of(body, heights_over_ground), set_aside))
        return heights

    @cached_property
    def unsupported(self) -> list[Array]:
        return [
            with_frames_set_aside(self.take, body, self.frames.of(body, unsupported_of, REACH_SECONDS))
            for body in range(len(self.motions))
        ]

    def soles(self, body: int) -> tuple[Array, Array]:
        """The speeds and the weights (F, legs) of `sole_speeds_on_frames`."""
        found = self.frames.of(body, sole_speeds_on_frames, reach=1 / self.take.choreography.fps)
        return found[:, 0], found[:, 1]

    def others(self, body: int) -> list[int]:
        return [other for other in range(len(self.motions)) if other != body]

    def overlaps_of(self, body: int, other: int) -> Overlaps:
        if body > other:
            return self.overlaps_of(other, body).swapped()
        return self.frames.overlaps(body, other, TOUCHING)

    @property
    def overlaps(self) -> list[Overlaps]:
        """Of a fight of two."""
        return [self.overlaps_of(0, 1), self.overlaps_of(1, 0)]

    def swings_at(self, body: int, *others: int, weapons: bool = False) -> list[Swing]:
        return find_swings(self.take, body, {other: self.overlaps_of(body, other) for other in others}, weapons)

    @cached_property
    def swings(self) -> list[list[Swing]]:
        """With their depths in anyone."""
        return [self.swings_at(body, *self.others(body)) for body in range(len(self.motions))]

    def depths_in_others(self, body: int, joints: Array, parts: Callable[[Skeleton], Array]) -> Array:
        """Metres (F,) that what these joints carry is inside those `parts` of any other."""
        depths = np.zeros(len(self.take.frames))
        for other in self.others(body):
            pairs = self.overlaps_of(body, other)
            chosen = np.isin(pairs.joints[0], joints) & np.isin(pairs.joints[1], parts(self.take.cast[other].skeleton))
            depths = np.maximum(depths, pairs.deepest(chosen, len(depths))[0])
        return depths

    def samples(self, body: int) -> "Samples":
        take, motion, skeleton = self.take, self.motions[body], self.motions[body].skeleton
        striking = self.depths_in_others(
            body, np.arange(skeleton.flesh[-1] + 1, len(skeleton.names)), attrgetter("flesh")
        )
        for swing in self.swings[body]:
            striking[swing.rows] = np.maximum(swing.depths, striking[swing.rows])
        parried = self.swings_at(body, *self.others(body), weapons=True)
        speeds, weights = (each[1:] for each in self.soles(body))
        return Samples(
            jolts(take, body, contact_frames(take, body)),
            speeds.ravel(),
            weights.ravel(),
            falling_frames(take, body)[1:].repeat(len(skeleton.legs)),
            self.floating[body] > 0,
            skin_depth(motion, take.terrain),
            blow_depths(self.swings[body]),
            striking,
            *answers(
                take, body, [swing for other in self.others(body) for swing in self.swings_at(other, body)], parried
            ),
            corrections(take, body),
            self.depths_in_others(body, skeleton.torso, attrgetter("torso")),
            jolts(take, body),
            np.array(
                [len(a.contacts) + len(b.contacts) > 0 for a, b in zip(self.swings[body], parried, strict=True)], bool
            ),
            np.maximum(own_depths(motion), self.depths_in_others(body, _every_joint(skeleton), _every_joint)),
            self.unsupported[body][~np.isnan(self.unsupported[body])],
            np.array([each.speed for each in take.contacts if each.by == body and each.outcome != "brushed"]),
        )


@dataclass(frozen=True, eq=False)
class Samples(Rows):
    """`Samples.joined` pools them."""

    jolts: Array  # per change of action
    sole_speeds: Array  # per frame and foot
    sole_weights: Array
    soles_falling: Array  # whether the body is in a knock-down or a death then
    floating: Array  # per frame
    skin_depths: Array
    blow_depths: Array  # per swing of this body that enters the other
    striking_depths: Array  # per frame
    reactions_caused: Array  # per reaction of this body
    contacts_answered: Array  # per contact on this body while it was open
    corrections: Array  # per frame
    trunk_depths: Array
    all_jolts: Array  # per change of action, with the frames of contacts
    connected: Array  # per attack
    limb_depths: Array  # per frame: of any part, in another fighter or in its own body
    unsupported: Array  # per frame that is not set aside
    blow_speeds: Array  # per blow that this body lands

    def figures(self) -> dict[str, float]:
        """docs/measures.md defines each. With nothing to count, a figure is at its best."""
        figures = {
            "jolt": _percentile(self.jolts, 95),
            "worst_jolt": _percentile(self.jolts, 100),
            "jolt_with_contacts": _percentile(self.all_jolts, 95),
            "slide": slide(self.sole_speeds, self.sole_weights),
            "standing_slide": slide(self.sole_speeds, self.sole_weights * ~self.soles_falling),
            "floating": _mean(self.floating),
            "unsupported": _mean(self.unsupported),
            "unsupported_frames": _mean(self.unsupported > NOTICED),
            "skin_depth": _percentile(self.skin_depths, 100),
            "sunk_frames": _mean(self.skin_depths > SUNK),
            "blow_depth": _percentile(self.blow_depths, 50),
            "worst_blow_depth": _percentile(self.blow_depths, 100),
            "blow_speed": _percentile(self.blow_speeds, 99),
            "deep_blow_frames": _mean(self.striking_depths > DEEP),
            "crowded_frames": _mean(self.trunk_depths > CROWDED),
            "limbs_inside": _mean(self.limb_depths > INSIDE),
            "attacks": float(len(self.connected)),
            "attacks_connected": _mean(self.connected),
            "reactions": float(len(self.reactions_caused)),
            "reactions_caused": 1 - _mean(~self.reactions_caused),
            "open_contacts": float(len(self.contacts_answered)),
            "contacts_answered": 1 - _mean(~self.contacts_answered),
        }
        return figures | ({"correction": _mean(self.corrections)} if len(self.corrections) else {})


def _every_joint(skeleton: Skeleton) -> Array:
    return np.arange(len(skeleton.names))


def _percentile(values: Array, percent: float) -> float:
    return float(np.percentile(values, percent)) if len(values) else 0.0


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0

"""How a trunk bends over its feet."""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ..neck import neck_of
from ..skeleton import HIPS, Skeleton

# A turn of a joint and all that it carries, in radians about the root's axes: first over, then forwards, then left.
BEND = np.dtype([("joint", int), ("forwards", float), ("left", float), ("over", float)])
_TWIST_IN_HIPS = 0.35
_HEAD_STAYS = 0.5  # of a bow and a twist, that the head takes back


class Lean(NamedTuple):
    sink: float = 0.0  # leg lengths that the hips go down
    back: float = 0.0  # and back
    hinge: float = 0.0  # radians forwards at the hips
    bow: float = 0.0  # and so many more along the spine
    twist: float = 0.0  # radians to the left
    tilt: float = 0.0  # and over to the right
    feet_back: float = 0.0  # leg lengths by which the feet stand further back

    def times(self, share: float) -> "Lean":
        return Lean(*(share * each for each in self))

    def plus(self, other: "Lean") -> "Lean":
        return Lean(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def shift(self, skeleton: Skeleton) -> Array:
        """Of the hips, in the root's frame."""
        return -skeleton.leg_length * np.array([0.0, self.sink, self.back])

    def bends(self, skeleton: Skeleton) -> Array:
        """Records of BEND, from the hips up to the head."""
        neck = neck_of(skeleton)
        spine = (neck.spine_and_neck if skeleton.is_long or not len(neck.spine) else neck.spine).tolist()
        count, spine_twist = len(spine), (1 - _TWIST_IN_HIPS) * self.twist
        bends = [(HIPS, self.hinge, _TWIST_IN_HIPS * self.twist, 0.0)]
        bends += [(joint, self.bow / count, spine_twist / count, self.tilt / count) for joint in spine]
        bends += [(neck.head, -_HEAD_STAYS * (self.hinge + self.bow), -_HEAD_STAYS * self.twist, 0.0)]
        return np.array(bends, BEND)

"""What a pixel shows, as a number, and how any fighter is shown to a painter that knows a monster and a hunter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..world.body.bodies import Bodies
from ..world.body.skeleton import HIPS, Skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import length
from ..world.shots.stage import part_in_pair

SKY, GROUND = 0, 1
FIRST_BONE = (2, 66)  # of the first two fighters: a pixel's label is this plus the number of the joint that moves it
LABELS = 128  # in a fight of two
_LEAST_ROOM = FIRST_BONE[1] - FIRST_BONE[0]


def first_labels(skeletons: Sequence[Skeleton]) -> list[int]:
    """Each fighter's first label."""
    return np.cumsum([FIRST_BONE[0], *(max(len(each.names), _LEAST_ROOM) for each in skeletons[:-1])]).tolist()


def label_count(skeletons: Sequence[Skeleton]) -> int:
    return max(first_labels(skeletons)[-1] + len(skeletons[-1].names), LABELS)


@dataclass(frozen=True)
class StandIns:
    """By label: the pair's label that stands for it, and the scale and shift into that body's rest pose."""

    labels: Array
    scales: Array
    shifts: Array

    @classmethod
    def of(cls, skeletons: Sequence[Skeleton], pair: Bodies) -> "StandIns":
        count = label_count(skeletons)
        found = cls(np.arange(count), np.ones((count, 1), np.float32), np.zeros((count, 3), np.float32))
        for own, first in zip(skeletons, first_labels(skeletons), strict=True):
            part = part_in_pair(own)
            known, labels = pair[part].skeleton, slice(first, first + len(own.names))
            scale = known.leg_length / own.leg_length
            joints = [_like(own, joint, known, scale) for joint in range(len(own.names))]
            found.labels[labels], found.scales[labels] = FIRST_BONE[part] + np.array(joints), scale
            found.shifts[labels] = known.rest[joints] - scale * own.rest
        return found


def _like(own: Skeleton, joint: int, known: Skeleton, scale: float) -> int:
    """The joint of that name, or else the nearest at rest. A tip moves no surface, so a painter never saw its label."""
    bearing = sorted({HIPS, *(shape.joint for shape in known.shapes)})
    if (name := own.names[joint]) in known.names and (own.names == known.names or known.names.index(name) in bearing):
        return known.names.index(name)
    return bearing[int(length(known.rest[bearing] - scale * own.rest[joint]).argmin())]

"""The motion of an object that a fighter does not always hold, such as a weapon that the dead let go of."""

from dataclasses import dataclass
from enum import IntEnum

from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, rotate

# A row of a track:
PLACE = slice(0, 3)  # of the object's origin, in the world
TURN = slice(3, 7)  # a quaternion, from the object's own axes into the world's
TRACK_COLUMNS = 7


class Grip(IntEnum):
    """How a fighter has an object. A take stores these numbers."""

    FIRM = 0  # it moves as the hand does
    SLACK = 1  # it is still in the hand, but lies as it falls
    DROPPED = 2


@dataclass(frozen=True)
class LooseMotion:
    """One object on F scene frames."""

    track: Array  # (F, TRACK_COLUMNS)
    grips: Array  # (F,) a Grip on each

    @property
    def is_loose(self) -> Array:
        """(F,) whether the track says where it is, and not the hand."""
        return self.grips != Grip.FIRM

    def __getitem__(self, rows: slice | Array) -> "LooseMotion":
        return LooseMotion(self.track[rows], self.grips[rows])


def carried_by(track: Array, points: Array) -> Array:
    """Where a track (F, TRACK_COLUMNS) takes an object's `points` (K, 3), as (F, K, 3) in the world."""
    return track[:, None, PLACE] + rotate(matrix_from(track[:, TURN])[:, None], points)

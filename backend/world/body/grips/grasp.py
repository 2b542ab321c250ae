"""How one body holds another, whatever the grip."""

from dataclasses import dataclass
from typing import NamedTuple

from ...geometry.arrays import Array
from ...geometry.rotations import yaw_matrix
from ..skeleton import Limb
from .anchors import Anchor


class Tie(NamedTuple):
    """A point of the holder that stays on a point of the other. A rider counts as the holder of its mount."""

    joint: int  # the holder's, which is led there
    own: Anchor
    theirs: Anchor
    arm: Limb | None = None  # if the joint is a fist


@dataclass(frozen=True, eq=False)
class Grasp:
    ties: tuple[Tie, ...]  # the first is the one that must hold
    bones: Array  # the holder's, that may press into the other
    stand: Array  # (3,) the holder's root as it takes hold, in the frame of the other's
    turn: float  # and its heading there
    stoop: float = 0.0  # from 0 to 1, how far it must bend down for that
    lifts: bool = False  # the held one leaves the ground, and hangs
    drawn: tuple[Limb, Array] | None = None  # an arm that is held, and where its wrist goes in its own root's frame
    their_stoop: float = 0.0  # by which that arm is pulled down
    gape: float = 0.0  # radians that a jaw stays open

    @property
    def offset(self) -> Array:
        """The other's root, in the frame of the holder's."""
        return -self.stand @ yaw_matrix(self.turn)

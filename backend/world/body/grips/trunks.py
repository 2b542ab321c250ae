"""Places on a trunk, and how far a body bends to reach down."""

from functools import lru_cache

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, about_axis, length, yaw_matrix
from ..neck import neck_of
from ..performers.postures import Posture
from ..skeleton import HIPS, Skeleton
from .leaning import Lean

LIFTING_MASSES = 4.0  # a body lifts one that it outweighs so many times
_LEFT = (1.0, 0.0, 0.0)
_STOOPS = np.linspace(0, 1, 11)
_UPRIGHT_STOOP = Lean(sink=0.38, back=0.1, hinge=0.5, bow=0.4)
_LONG_STOOP = Lean(sink=0.22, back=0.1, hinge=0.45, bow=0.75)
_ROOM = 0.3  # leg lengths from a root to the front of an upright body in its stance
_FLANKS = np.radians([65, 45, 90, 25])  # from straight ahead, at which a long body is taken. The first is the best
_WAY_IN = np.linspace(0.2, 1.0, 5)[:, None]  # leg lengths from the grip, at which limbs are looked for
_CLEAR = 0.2  # leg lengths from those, which is room enough
_LANES = np.linspace(0, 8, 161)  # leg lengths, at which room is looked for


@lru_cache(maxsize=64)
def spine_of(skeleton: Skeleton) -> Array:
    """The joints from the hips to the head."""
    return np.flatnonzero(skeleton.ancestry[neck_of(skeleton).head])[HIPS:]


def chest_of(skeleton: Skeleton) -> int:
    """The last joint of the spine that carries a limb."""
    carries_limb = skeleton.ancestry[[limb.upper for limb in skeleton.limbs]].any(0)
    return int(max(joint for joint in spine_of(skeleton) if carries_limb[joint]))


def along_spine(skeleton: Skeleton, start: int, end: int, share: float) -> tuple[int, Array]:
    """The point that is a share of the way between two joints of the spine, and the joint that carries it."""
    spine = spine_of(skeleton)
    metres = skeleton.reach[start] + share * (skeleton.reach[end] - skeleton.reach[start])
    point = np.array([np.interp(metres, skeleton.reach[spine], axis) for axis in skeleton.rest[spine].T])
    return int(spine[np.searchsorted(skeleton.reach[spine], metres, "right") - 1]), point


def can_lift(holder: Skeleton, held: Skeleton) -> bool:
    return holder.volume >= LIFTING_MASSES * held.volume


def stooping(skeleton: Skeleton, stoop: float) -> Lean:
    return (_LONG_STOOP if skeleton.is_long else _UPRIGHT_STOOP).times(stoop)


def stoop_for(skeleton: Skeleton, joint: int, height: float, most: float = 1.0) -> tuple[float, Array]:
    """The least stoop that brings a joint above the legs down to a height, as far as any does, and where it then is."""
    stoops = most * _STOOPS
    deepest = stooping(skeleton, 1.0)
    turns = np.tile(np.eye(3), (len(stoops), len(skeleton.names), 1, 1))
    for bent, forwards, _, _ in deepest.bends(skeleton).tolist():
        carried = skeleton.subtrees[bent]
        turns[:, carried] = about_axis(_LEFT, forwards * stoops)[:, None] @ turns[:, carried]
    hips = skeleton.rest[HIPS] + stoops[:, None] * deepest.shift(skeleton)
    places = Posture(skeleton, hips, turns).points[:, joint]
    least = min(np.flatnonzero(places[:, 1] <= height), default=-1)
    return float(stoops[least]), places[least]


def with_room(holder: Skeleton, held: Skeleton, stand: Array, away: Array) -> Array:
    """A holder's place in the other's frame, moved `away` until it stands clear of that one's trunk and legs."""
    parts = np.union1d(held.torso, np.concatenate([held.subtrees[leg.upper] for leg in held.legs]))
    parts = parts[held.rest[parts, 1] - held.radii[parts] < holder.height]
    places = stand + holder.leg_length * _LANES[:, None] * away
    gaps = length((places[:, None] - held.rest[parts]) * LEVEL)[..., 0] - held.radii[parts]
    return places[(gaps.min(1, initial=np.inf) > _ROOM * holder.leg_length).argmax()]


def open_side(held: Skeleton, point: Array, side: float, size: float) -> Array:
    """The level way from a point of a body to a holder whose leg has that `size`, with no limb between them.

    An upright body is taken from the front.
    """
    if not held.is_long:
        return yaw_matrix(0.0)[:, 2]
    limbs = np.setdiff1d(held.flesh, held.torso)
    ways = yaw_matrix(side * _FLANKS)[..., 2]
    places = point + size * _WAY_IN * ways[:, None]
    gaps = length(places[:, :, None] - held.rest[limbs])[..., 0] - held.radii[limbs]
    return ways[np.minimum(gaps.min((1, 2)), _CLEAR * size).argmax()]

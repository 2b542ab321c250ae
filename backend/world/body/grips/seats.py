"""Where a rider sits on a mount's back, and where its legs go."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, bearing, cross, length, unit, yaw_matrix
from ..bodies import Body
from ..neck import neck_of
from ..skeleton import HIPS, Leg, Skeleton
from .anchors import Anchor, on_skin
from .grasp import Grasp, Tie
from .trunks import along_spine, chest_of, with_room

_LEFT = np.array([1.0, 0.0, 0.0])
_STATIONS = np.linspace(0.35, 0.85, 8)  # of the way from the hips to the chest, at which a seat is looked for
_PRESSED = 0.85  # of the way from a rider's hips to its skin, that those stay off the mount's
_ROOM_FOR_RIDER = np.array([-0.12, 0.12, 0.24])  # of its leg's length along the back, that must be clear too
_FLANK, _BEHIND_WINGS = np.radians([90, 155])  # from straight ahead, where a rider stands to get on
_RUN_UP = 0.7  # leg lengths that it stands off from the flank
_KNEES_FORWARD = 0.55  # of a thigh
_LEG_RADII = 1.1  # by which the joints of a leg stay off the flank


class Seat(NamedTuple):
    bone: int  # the mount's
    anchor: Anchor  # of the rider's hips
    knees: Array  # (legs, 3) from those, at rest
    ankles: Array


@lru_cache(maxsize=64)
def seat_on(rider: Body, mount: Body) -> Seat:
    """The deepest hollow of the back, so that the rider sits between spikes and not on one."""
    ours, theirs = rider.skeleton, mount.skeleton
    chest = chest_of(theirs)
    along = unit(theirs.rest[chest] - theirs.rest[HIPS])
    dorsal = cross(along, _LEFT)
    trunk = np.setdiff1d(theirs.torso, theirs.subtrees[neck_of(theirs).head])

    def back_over(bone: int, inside: Array) -> Anchor:
        return on_skin(mount, trunk, inside, dorsal, bone)

    def roughness(share: float) -> float:
        """Metres by which the back stands higher round a seat than on it, plus its own height over the spine."""
        bone, inside = along_spine(theirs, HIPS, chest, share)
        round_it = (inside + each * ours.leg_length * along for each in (0.0, *_ROOM_FOR_RIDER))
        return max(float((back_over(bone, each).rest - inside) @ dorsal) for each in round_it)

    bone, inside = along_spine(theirs, HIPS, chest, min(_STATIONS.tolist(), key=roughness))
    back = back_over(bone, inside)
    anchor = back.moved(_PRESSED * _under_hips(rider, dorsal) * dorsal)
    half_width = float(on_skin(mount, trunk, inside, _LEFT, bone).rest[0] - inside[0])
    centre = back.rest - max(half_width, float(length(back.rest - inside)[0]) / 2) * dorsal
    legs = [_astride(ours, leg, anchor.rest, centre, half_width, dorsal) for leg in ours.legs]
    knees, ankles = np.array(legs).swapaxes(0, 1) - anchor.rest
    return Seat(bone, anchor, knees, ankles)


def astride(rider: Body, mount: Body, side: float) -> Grasp:
    ours, seat = rider.skeleton, seat_on(rider, mount)
    away = yaw_matrix(side * (_BEHIND_WINGS if mount.skeleton.wings else _FLANK))[:, 2]
    stand = with_room(ours, mount.skeleton, seat.anchor.rest * LEVEL, away) + _RUN_UP * ours.leg_length * away
    tie = Tie(HIPS, Anchor.on_bone(ours, HIPS, ours.rest[HIPS]), seat.anchor)
    return Grasp((tie,), np.array([HIPS]), stand, float(bearing(-away)))


def _under_hips(rider: Body, dorsal: Array) -> float:
    """Metres from the rider's hips to the skin that it sits on."""
    skeleton = rider.skeleton
    hips = skeleton.rest[HIPS]
    return float(length(on_skin(rider, np.array([HIPS]), hips, -dorsal, HIPS).rest - hips)[0])


def _astride(
    skeleton: Skeleton, leg: Leg, hips: Array, centre: Array, radius: float, dorsal: Array
) -> tuple[Array, Array]:
    """The knee and the ankle of a leg that goes down round a barrel of that `centre` and `radius`."""
    outwards = math.copysign(1.0, skeleton.rest[leg.upper, 0]) * _LEFT
    thigh, shin = skeleton.lengths[[leg.middle, leg.end]]
    hip = hips + skeleton.rest[leg.upper] - skeleton.rest[HIPS]
    clear = radius + _LEG_RADII * skeleton.radii[leg.middle]
    seen = hip - centre
    apart = math.hypot(seen @ outwards, seen @ dorsal)
    # The thigh lies on the barrel's tangent from the hip.
    spread = math.asin(min(clear / apart, 1.0)) - math.atan2(seen @ outwards, seen @ dorsal)
    round_barrel = math.sin(spread) * outwards - math.cos(spread) * dorsal
    knee = hip + thigh * unit(round_barrel + _KNEES_FORWARD * cross(_LEFT, dorsal))
    lacking = max(clear - (knee - centre) @ outwards, 0.0)
    return knee, knee + shin * unit(lacking * outwards - shin * UP - shin / 4 * cross(_LEFT, UP))

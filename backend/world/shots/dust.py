"""Dust that a fight raises: where a blow touches, and where a foot or a body comes down hard."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..body.skeleton import HIPS, ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import UP
from ..measures.surface import steps_of
from ..state import STEP_RATE
from ..take.take import Take

PUFF_NUMBERS = 6  # its centre, its radius in metres, its thickness, and a number from 0 to 1 that decides its shape
NO_DUST = np.zeros((0, PUFF_NUMBERS))

_SECONDS, _BURST_SECONDS = 1.2, 0.22  # a cloud's life, and the time in which it spreads most
_HARDEST = 6.0  # metres a second, at which a landing raises most
_STOPPED = 0.35  # of its speed of fall, that a joint keeps when it lands
_PAUSE_SECONDS = 0.2  # before the same fighter can raise another cloud
_FASTEST_BLOW = 25.0  # metres a second
_PUFFS = 6  # in a cloud


@dataclass(frozen=True)
class _Landing:
    least_speed: float  # metres a second
    size: float  # in lengths of the fighter's leg
    thickness: float


_ON_FEET, _ON_BODY = _Landing(2.3, 0.55, 0.5), _Landing(1.4, 1.1, 0.8)


@dataclass(frozen=True)
class _Cloud:
    row: int  # of the take, on which it begins
    place: Array
    size: float  # metres from its middle, when it has spread
    thickness: float
    flatness: float  # 1 along the ground, and 0 in the air


def dust_on(take: Take, frame: int) -> Array:
    """The puffs (K, PUFF_NUMBERS) in the air on a scene frame. They slow down and freeze with the fight."""
    clouds, rows, seconds = _clouds(take)
    if not 0 <= (row := frame - int(take.frames[0])) < len(seconds):
        return NO_DUST
    alive = np.flatnonzero((rows <= row) & (seconds[row] - seconds[rows] < _SECONDS))
    return np.concatenate([NO_DUST, *(_puffs(clouds[each], seconds[row] - seconds[rows[each]]) for each in alive)])


def _puffs(cloud: _Cloud, age: float) -> Array:
    chance = np.random.default_rng(cloud.row).random((4, _PUFFS))
    spread = 1 - 0.8 * np.exp(-age / _BURST_SECONDS)
    angles = 2 * np.pi * (np.arange(_PUFFS) + chance[0]) / _PUFFS
    ways = np.c_[np.sin(angles), (1 - cloud.flatness) * (2 * chance[1] - 1), np.cos(angles)]
    radii = cloud.size * (0.35 + 0.3 * chance[2]) * (spread + 0.4 * age)
    centres = cloud.place + cloud.size * spread * (0.3 + 0.6 * chance[3, :, None]) * ways
    centres += UP * (0.35 * cloud.flatness * radii[:, None] + 0.2 * cloud.size * age)
    return np.c_[centres, radii, np.full(_PUFFS, cloud.thickness * (1 - age / _SECONDS) ** 2), chance[1]]


@lru_cache(maxsize=2)
def _clouds(take: Take) -> tuple[list[_Cloud], Array, Array]:
    """Return the take's clouds, the row on which each begins, and the fight's seconds on every row."""
    seconds = steps_of(take) / STEP_RATE
    clouds = []
    for contact in take.contacts:
        force = min(contact.speed / _FASTEST_BLOW, 1)
        row = int(seconds.searchsorted(contact.step / STEP_RATE - 1e-3))
        if row < len(seconds):
            size = (0.25 + 0.3 * force) * take.cast[contact.on].skeleton.leg_length
            clouds.append(_Cloud(row, np.array(contact.point), size, 0.4 + 0.4 * force, 0.0))
    for body, played in zip(take.cast, take.bodies, strict=True):
        skeleton = body.skeleton
        in_legs = {int(joint) for leg in skeleton.legs for joint in skeleton.subtrees[leg.middle][1:]}
        trunk = set(range(HIPS, len(skeleton.names) - skeleton.weapon_points)) - in_legs
        for joints, kind in ((in_legs, _ON_FEET), (trunk, _ON_BODY)):
            clouds += _landings(skeleton, played.scene_points, seconds, np.array(sorted(joints), int), kind)
    return clouds, np.array([cloud.row for cloud in clouds], int), seconds


def _landings(skeleton: Skeleton, points: Array, seconds: Array, joints: Array, kind: _Landing) -> list[_Cloud]:
    """Return a cloud for each hard landing of `joints`.

    A landing is a fall that ends at once, by a joint that is about as low as the fighter's root and lowest part.
    """
    flesh = slice(HIPS, len(skeleton.names) - skeleton.weapon_points)
    gaps = np.diff(seconds)[:, None]
    bottoms = points[..., 1] - skeleton.radii
    leg = skeleton.leg_length
    floors = np.minimum(bottoms[:, flesh].min(1) + 0.2 * leg, points[:, ROOT, 1] + 0.3 * leg)
    falls = -np.diff(bottoms[:, joints], axis=0) / np.maximum(gaps, 1e-6)
    before = np.maximum(falls, np.r_[falls[:1], falls[:-1]])[:-1]  # an eased landing takes two frames
    stopped = (falls[1:] < _STOPPED * before) & (gaps[1:] > 1e-6) & (bottoms[:, joints] < floors[:, None])[2:]
    speeds = before * stopped
    clouds: list[_Cloud] = []
    for row in (2 + np.flatnonzero(speeds.max(1, initial=0) > kind.least_speed)).tolist():
        if clouds and seconds[row] - seconds[clouds[-1].row] < _PAUSE_SECONDS:
            continue
        joint = joints[speeds[row - 2].argmax()]
        force = min(speeds[row - 2].max() / _HARDEST, 1)
        place = points[row, joint] - skeleton.radii[joint] * UP
        size = kind.size * (0.4 + force) * leg
        clouds.append(_Cloud(row, place, size, kind.thickness * (0.4 + force), 1.0))
    return clouds

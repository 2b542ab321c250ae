"""An upright fighter ducks under a low roof, and begins to before it gets there."""

import math

import numpy as np

from ..body.bridge import Pose
from ..body.neck import neck_of
from ..body.skeleton import HIPS, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Roots, Ways
from ..routes.walker import walker_of
from ..solver.bending import bend
from ..solver.solver import bones_of
from ..solver.vectors import as_tuple
from .barriers import lowest_roof

_FORESIGHT_STEPS = 9  # of its present speed, by which it looks ahead
_BEHIND = 0.25  # leg lengths behind the root that must be clear too
_AHEAD = 0.45  # and in front of it, where a bowed head is
_CLEAR = 0.12  # metres over its head, for the bob of a stride and for a crest
_STOOP = 0.12  # metres under its height, down to which the head of a body that walks may be
_BY_HIPS = 0.6  # of what the head must sink, that the hips do. The bow does the rest
_BOWING = 0.6  # of the height over the hips, that a bow swings
_DEEPEST_BOW = 1.1  # radians
_LOOKING_UP = 0.25  # of the bow, that the neck takes back
_HIPS_BACK = 0.5  # of what they sink, to stay over the feet
_SETTLING = 0.6  # the double pole with which it follows that: critically damped
_UPRIGHT = 1e-4  # metres


def duck(setting: Setting, roots: Roots, ways: Ways, index: int) -> float:
    """Return the metres by which a fighter's head must be down on this step, and note them in `ways`."""
    skeleton = setting.skeletons[index]
    if not setting.terrain.ceilings or skeleton.is_long or not setting.rules.walls:
        return 0.0
    walker = walker_of(setting.bodies[index])
    x, _, z = (roots.place[index] - roots.last_place[index]).tolist()
    speed = math.hypot(x, z)
    way = (x / speed, 0.0, z / speed) if speed else as_tuple(roots.facing[index, :, 2])
    behind = _BEHIND * skeleton.leg_length
    ahead = _AHEAD * skeleton.leg_length + _FORESIGHT_STEPS * speed
    root = as_tuple(roots.place[index])
    room = lowest_roof(setting.solvers[index].floor, root, way, behind, ahead, walker.step)
    wanted = max(walker.height + _CLEAR - room, 0.0) if room >= walker.ducked else 0.0

    last, before = ways.ducked[index].tolist()
    metres = (1 - _SETTLING) ** 2 * wanted + 2 * _SETTLING * last - _SETTLING**2 * before
    ways.ducked[index] = metres, last
    return metres if metres > _UPRIGHT else 0.0


def ducked(skeleton: Skeleton, pose: Pose, metres: float) -> Pose:
    """The pose with its head so much lower than when it walks: the knees give, and the back bows."""
    lowered = skeleton.height - _STOOP - (bones_of(skeleton, pose).points[skeleton.flesh, 1].max() - pose.root[1])
    metres = max(metres - max(lowered, 0.0), 0.0)
    sunk = _BY_HIPS * metres
    swung = _BOWING * (skeleton.height - skeleton.rest[HIPS, 1])
    setting_in = math.tanh(metres / _CLEAR)  # gently, since the first degrees hardly lower the head
    bow = min(setting_in * math.acos(max(1 - (metres - sunk) / swung, 0.0)), _DEEPEST_BOW)
    neck, rotations = neck_of(skeleton), pose.rotations.copy()
    bend(rotations, neck.spine[:2], (bow, 0.0, 0.0))
    bend(rotations, neck.neck_and_head, (-_LOOKING_UP * bow, 0.0, 0.0))
    return Pose(pose.root, pose.hips - sunk * np.array([0.0, 1.0, _HIPS_BACK]), rotations)

"""The fighters as obstacles to each other. Of two parts that meet, the one that carries less gives way."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import Skeleton
from ..geometry.arrays import Array
from ..solver.compiling import compiled
from ..solver.cones import CONE_SIZE, FIRMNESS, put_cones
from ..solver.constraints import FIRM, INTANGIBLE, STRIKING, UNYIELDING
from ..solver.figure import NO_LEG, Figure, figure_of
from ..solver.parts import joints_of_cones, parts_of, striking_cones
from ..solver.placing import place
from ..solver.solve import Poses
from ..solver.solver import arrays_of
from .blows import NO_JOINT
from .drafts import Draft

_TIE_BREAK = 1e-6  # by which each fighter is firmer than the one before it, so that one of two twins gives way
_LEAST = 1e-12  # the firmness of a striking part as an obstacle: it stops other blows, and no limb dodges it


class _Roles(NamedTuple):
    """What decides how firm each of a skeleton's S cones is."""

    volumes: Array  # (S,) cubic metres of its bone and of all that hangs from it
    legs: Array  # (S,) whose foot it is part of, or NO_LEG
    is_weapon: Array  # (S,)


def firmness_of(draft: Draft, index: int, striking: Array) -> Array:
    """How firm each of a fighter's cones is (M, S) on all its moments, on which these joints (M,) are `striking`.

    A foot that stands and a clip of the animator's give way only where they strike. A held pose never does,
    nor does a hand for a weapon that it has let go of.
    """
    roles = _roles_of(draft.skeleton)
    is_standing = (draft.feet["softness"] <= FIRM)[:, roles.legs] & (roles.legs != NO_LEG)
    firmness = np.where(is_standing | draft.plays_clip[:, None], UNYIELDING, roles.volumes * (1 + _TIE_BREAK * index))
    for joint in set(striking.tolist()) - {NO_JOINT}:
        firmness[np.ix_(striking == joint, striking_cones(draft.skeleton, joint))] = STRIKING
    firmness[np.outer(draft.is_empty_handed, roles.is_weapon)] = UNYIELDING
    firmness[~draft.freedom.any(1)] = UNYIELDING
    return firmness


def as_obstacles(skeleton: Skeleton, poses: Pose, firmness: Array) -> Array:
    """A fighter's cones (F, S) in these poses, as the others meet them. Nothing gives way to a weapon."""
    return _cones_in(figure_of(skeleton), arrays_of(poses), firmness, _roles_of(skeleton).is_weapon)


@compiled
def _cones_in(figure: Figure, poses: Poses, firmness: Array, is_weapon: Array) -> Array:
    cones = np.empty((len(poses.roots), len(figure.cones), CONE_SIZE))
    for frame in range(len(cones)):
        placed = place(figure, poses.roots[frame], poses.hips[frame], poses.rotations[frame])
        put_cones(figure.cones, placed.points, placed.turns, cones[frame])
        for row in range(len(is_weapon)):
            cones[frame, row, FIRMNESS] = INTANGIBLE if is_weapon[row] else max(firmness[frame, row], _LEAST)
    return cones


@lru_cache(maxsize=64)
def _roles_of(skeleton: Skeleton) -> _Roles:
    balls, joints = figure_of(skeleton).balls, joints_of_cones(skeleton)
    carried = (skeleton.ancestry[balls["joint"]] * balls["mass"][:, None]).sum(0)
    legs = np.full(len(joints), NO_LEG)
    for number, leg in enumerate(skeleton.legs):
        legs[skeleton.ancestry[joints, leg.foot] > 0] = number
    is_weapon = np.isin(np.arange(len(joints)), parts_of(skeleton).weapon)
    return _Roles(skeleton.volume * carried[joints], legs, is_weapon)

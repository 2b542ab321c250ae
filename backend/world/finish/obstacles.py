"""The fighters as obstacles to each other. Of two parts that meet, the one that carries less gives way."""

from functools import lru_cache

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import Skeleton
from ..geometry.arrays import Array
from ..solver.compiling import compiled
from ..solver.cones import CONE_SIZE, FIRMNESS
from ..solver.constraints import FIRM, INTANGIBLE, STRIKING, UNYIELDING
from ..solver.figure import Figure, figure_of
from ..solver.parts import joints_of_cones, parts_of, striking_cones
from ..solver.placing import points_and_cones
from ..solver.solve import Poses
from ..solver.solver import arrays_of
from .blows import NO_JOINT
from .drafts import Draft

_TIE_BREAK = 1e-6  # by which each fighter is firmer than the one before it, so that one of two twins gives way
_LEAST = 1e-12  # the firmness of a striking part as an obstacle: it stops other blows, and no limb dodges it


def firmness_of(draft: Draft, index: int, rows: Array, striking: Array) -> Array:
    """How firm each of a fighter's cones is on these rows (F, S), on which these joints (F,) are `striking`.

    A foot that stands and a clip of the animator's give way only where they strike. A held pose never does,
    nor does a hand for a weapon that it has let go of.
    """
    skeleton = draft.skeleton
    firmness = np.tile(_carried_volumes(skeleton) * (1 + _TIE_BREAK * index), (len(rows), 1))
    is_standing = draft.feet["softness"][rows] <= FIRM
    firmness[is_standing @ _cones_of_feet(skeleton)] = UNYIELDING
    firmness[draft.plays_clip[rows]] = UNYIELDING
    for joint in set(striking.tolist()) - {NO_JOINT}:
        firmness[np.ix_(striking == joint, striking_cones(skeleton, joint))] = STRIKING
    firmness[np.ix_(draft.is_empty_handed[rows], parts_of(skeleton).weapon)] = UNYIELDING
    firmness[~draft.freedom[rows].any(1)] = UNYIELDING
    return firmness


def as_obstacles(skeleton: Skeleton, poses: Pose, firmness: Array) -> Array:
    """A fighter's cones (F, S) in these poses, as the others meet them. Nothing gives way to a weapon."""
    cones = _cones_in(figure_of(skeleton), arrays_of(poses))
    cones[..., FIRMNESS] = np.maximum(firmness, _LEAST)
    cones[:, parts_of(skeleton).weapon, FIRMNESS] = INTANGIBLE
    return cones


@compiled
def _cones_in(figure: Figure, poses: Poses) -> Array:
    cones = np.empty((len(poses.roots), len(figure.cones), CONE_SIZE))
    for frame in range(len(cones)):
        _, placed = points_and_cones(figure, poses.roots[frame], poses.hips[frame], poses.rotations[frame])
        for row in range(len(placed)):
            for column in range(CONE_SIZE):
                cones[frame, row, column] = placed[row, column]
    return cones


@lru_cache(maxsize=64)
def _carried_volumes(skeleton: Skeleton) -> Array:
    """For each cone (S,), the cubic metres of its bone and of all that hangs from it."""
    balls = figure_of(skeleton).balls
    carried = (skeleton.ancestry[balls["joint"]] * balls["mass"][:, None]).sum(0)
    return skeleton.volume * carried[joints_of_cones(skeleton)]


@lru_cache(maxsize=64)
def _cones_of_feet(skeleton: Skeleton) -> Array:
    """(legs, S) which cones each foot has."""
    return skeleton.ancestry[joints_of_cones(skeleton)][:, [leg.foot for leg in skeleton.legs]].T > 0

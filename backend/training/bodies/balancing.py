"""Gives the teacher's poses weight with the finish's own balance solve, so that PoseGPT learns to shift its hips.

The finish sees under a second ahead. Here a whole bout is solved at once.
"""

import numpy as np

from ...world.balance.hips import AIMED_STIFFNESS, UNMOVED_STIFFNESS, Knots, hips_shifts
from ...world.balance.loads import loads_of
from ...world.body.actions.playing import Playing
from ...world.body.bridge import Pose
from ...world.body.skeleton import ROOT
from ...world.choreography.choreography import Rules
from ...world.geometry.arrays import Array
from ...world.solver.constraints import FIRM, FREE, LOOSE, feet_held_at
from ...world.solver.solver import Solver, arrays_of
from .teacher import Bout

_FALLING = ("fall", "death")
_STRUCK_STEPS = 3  # after a blow, in which the other fighter gives force that the ground cannot
_AIMED_SECONDS = 0.075  # either side of an impact, in which the hips stay where the attack's range was measured


def balanced(solver: Solver, bout: Bout, pose: Pose, standing: Array) -> Pose:
    """A bout's solved `pose` (T) with its hips shifted. The feet that are `standing` (T, legs) stay where they are."""
    shifted = Pose(pose.root, pose.hips + _shifts(solver, bout, pose, standing), pose.rotations)
    prints = solver.footprints_of(pose)
    poses = []
    for row, is_down in enumerate(standing):
        feet = feet_held_at(prints[row], np.where(is_down, FIRM, LOOSE if is_down.any() else FREE))
        constraints = solver.out_of_terrain(Rules(), pose.root[row])._replace(feet=feet[None])
        poses.append(solver.solved(shifted[row], constraints))
    return Pose.stacked(poses)


def _shifts(solver: Solver, bout: Bout, pose: Pose, standing: Array) -> Array:
    """The shifts (T, 3) in the root's frame. Balance is not asked of a fighter that falls or has just been struck."""
    is_falling = np.array([now.action.role in _FALLING for now in bout.playing])
    is_struck = np.array([recoil is not None and recoil.age < _STRUCK_STEPS for recoil in bout.recoils])
    stiffness = np.array([_stiffness(now) for now in bout.playing])
    knots = Knots(
        places=np.arange(len(bout.playing), dtype=float),
        weights=np.where(is_falling | is_struck, 0.0, 1.0),
        standing=np.ascontiguousarray(standing),
        stiffness=stiffness / solver.figure.leg_length,
        facings=np.ascontiguousarray(pose.rotations[:, ROOT]),
    )
    loads = loads_of(solver.figure, solver.floor, arrays_of(pose))
    return hips_shifts(solver.figure, loads, knots, np.zeros_like(pose.hips))


def _stiffness(now: Playing) -> float:
    if now.action.role in _FALLING:
        return UNMOVED_STIFFNESS
    return AIMED_STIFFNESS if abs(now.seconds_to_impact) < _AIMED_SECONDS else 1.0

"""Pose keys in the loop: the networks' pose is drawn towards the key's, and the feet step to where that has them."""

import math
from typing import NamedTuple

import numpy as np

from ..body.bodies import Body
from ..body.bridge import Pose
from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, length, slerp, smoothstep
from ..planner.pose_keys import keyed_pose
from ..planner.step_notes import Posing
from ..solver.constraints import FIRM, free_feet
from ..solver.solver import Solver

ON_GROUND = 0.02  # metres under a sole that is down
_CLEARANCE = 0.09  # metres under a foot that steps, for a leg of a metre
_LIFTING = 0.15  # leg lengths that a step counts as, besides its way
_TURN_LEVER = 0.6  # leg lengths of way for a foot that must turn right round
_NO_STEP = 0.03  # leg lengths; a foot with less far to go is hardly lifted
_IN_PLACE = 0.12  # of a step's time, at either end, in which the foot only rises or sinks
_SHIFT = 0.35  # of the way to over the standing feet, that the weight goes before the others lift
_ALOFT = 0.4  # leg lengths under a keyed foot, from which a straight way there could drag the hips after it
_LET_GO = 20.0  # the softness that such a foot's track ends with
_FORE = 0.1  # leg lengths in front of the middle of the feet, from which one is a front foot


class Footsteps(NamedTuple):
    """The feet on one step of their way into a pose."""

    feet: Array  # (legs,) their constraints
    planted: Array  # (legs,)
    shift: Array  # (3,) of the weight, in the world


def towards_keys(body: Body, pose: Pose, layers: tuple[Posing, ...]) -> tuple[Pose, Array]:
    """The pose under the keys, and each joint's share (P,) that is theirs. The root's is that of the hips' place."""
    hips = pose.hips
    rotations = pose.rotations.copy()
    shares = np.zeros(len(rotations))
    for layer in layers:
        if not layer.share:
            continue
        keyed = keyed_pose(body, layer.key)
        rotations[keyed.joints] = slerp(rotations[keyed.joints], keyed.rotations, np.array([layer.share]))
        shares[keyed.joints] += layer.share * (1 - shares[keyed.joints])
        if keyed.hips is not None:
            hips = hips + layer.share * (keyed.hips - hips)
            shares[ROOT] += layer.share * (1 - shares[ROOT])
    return Pose(pose.root, hips, rotations), shares


def footsteps(body: Body, solver: Solver, pose: Pose, layer: Posing, start: Array) -> Footsteps:
    """Where the feet are on their way from the footprints `start` to those of a pose key.

    They go in two turns, each with the one that is diagonally across. The longer way gets more of the time.
    """
    size = body.skeleton.leg_length
    goal = _footprints_in_key(body, solver, pose, layer, start)
    goes_second = _second_turn(body.skeleton, start, goal)
    turned = 1 - np.abs((goal["turn"] * start["turn"]).sum(1))
    ways = length(goal["place"] - start["place"])[:, 0] / size + _TURN_LEVER * np.sqrt(np.abs(turned))
    first_time = math.sqrt(_LIFTING + ways[~goes_second].max(initial=0.0))
    second_time = math.sqrt(_LIFTING + ways[goes_second].max(initial=0.0))
    elapsed = (layer.stepped or 0.0) * (first_time + second_time)
    done = np.clip(np.where(goes_second, (elapsed - first_time) / second_time, elapsed / first_time), 0, 1)

    lift = np.tanh(ways / _NO_STEP) * np.sin(np.pi * done) ** 2
    along = smoothstep((done - _IN_PLACE) / (1 - 2 * _IN_PLACE))[:, None]
    feet = free_feet(len(goal))
    feet["turn"] = slerp(start["turn"], goal["turn"], along)
    feet["place"] = start["place"] + along * (goal["place"] - start["place"])
    feet["place"] += _CLEARANCE * math.sqrt(size) * lift[:, None] * UP
    feet["softness"] = FIRM + _LET_GO * along[:, 0] * (goal["gap"] > _ALOFT * size)
    planted = (lift < 1e-6) & (np.where(done > 0.5, goal["gap"], start["gap"]) < ON_GROUND)

    second_has_begun = done[goes_second].max(initial=0.0) > 0
    standing = feet["place"][~goes_second if second_has_begun else goes_second]
    if not len(standing):
        return Footsteps(feet, planted, np.zeros(3))
    off_centre = (standing.mean(0) - feet["place"].mean(0)) * LEVEL
    return Footsteps(feet, planted, off_centre * _SHIFT * math.sqrt(lift.max()))


def _footprints_in_key(body: Body, solver: Solver, pose: Pose, layer: Posing, start: Array) -> Array:
    """Where a key has the feet. Those of the legs that it leaves free stay at the `start`."""
    keyed = keyed_pose(body, layer.key)
    in_key, _ = towards_keys(body, pose, (layer._replace(share=1.0),))
    goal = solver.footprints(in_key)
    goal["gap"] = np.nan_to_num(goal["gap"], posinf=0.0)
    is_free = np.array([leg.upper not in keyed.joints for leg in body.skeleton.legs])
    if keyed.hips is None:  # it sinks or rises until a foot is down
        lowest = goal["gap"][~is_free].min()
        goal["place"][:, 1] -= lowest
        goal["gap"] -= lowest
    goal[is_free] = start[is_free]
    return goal


def _second_turn(skeleton: Skeleton, start: Array, goal: Array) -> Array:
    """Which feet go second: of the two diagonals the one that ends higher, so that the other is down by then."""
    toes = skeleton.rest[skeleton.toes]
    is_left = toes[:, 0] > 0
    is_front = toes[:, 2] > toes[:, 2].mean() + _FORE * skeleton.leg_length
    diagonal = is_left ^ is_front
    rising = goal["gap"] - np.nan_to_num(start["gap"], posinf=0.0)
    return ~diagonal if rising[diagonal].sum() < rising[~diagonal].sum() else diagonal

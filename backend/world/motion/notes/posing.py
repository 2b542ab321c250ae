"""Pose keys in the loop: the networks' pose is drawn towards the key's, and the feet step to where that has them."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...body.bodies import Body
from ...body.bridge import Pose
from ...body.skeleton import ROOT
from ...choreography.notes import PoseKey
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, length, slerp, smoothstep, unit
from ...planner.notes import keyed_joints
from ...planner.step_notes import Posing
from ...solver.solver import Solver
from ...solver.tasks import FIRM

DOWN = 0.02  # metres under a sole that is on the ground
_CLEAR = 0.09  # metres under a foot that steps, for a leg of a metre
_LIFTING = 0.15  # leg lengths that a step counts as, besides its way
_SHIFT = 0.35  # of the way to over the standing feet, that the weight goes before the others lift


class Keyed(NamedTuple):
    joints: Array  # without the root
    rotations: Array
    hips: Array | None


@lru_cache(maxsize=256)
def keyed(body: Body, key: PoseKey) -> Keyed:
    turns = {joint: turn for joint, turn in keyed_joints(body, key).items() if joint != ROOT}
    rotations = unit(np.array(list(turns.values()), float).reshape(-1, 4))
    return Keyed(np.array(list(turns), int), rotations, None if key.hips is None else np.array(key.hips, float))


def towards(body: Body, pose: Pose, layers: tuple[Posing, ...]) -> tuple[Pose, Array]:
    """The pose under the keys, and each joint's share (P,) that is theirs. The root's is that of the hips' place."""
    hips, rotations, shares = pose.hips, pose.rotations.copy(), np.zeros(len(pose.rotations))
    for key, share, _ in (layer for layer in layers if layer.share):
        joints, turns, place = keyed(body, key)
        rotations[joints] = slerp(rotations[joints], turns, np.array([share]))
        shares[joints] += share * (1 - shares[joints])
        if place is not None:
            hips, shares[ROOT] = hips + share * (place - hips), shares[ROOT] + share * (1 - shares[ROOT])
    return Pose(pose.root, hips, rotations), shares


def stepping(body: Body, solver: Solver, pose: Pose, layer: Posing, start: Array) -> tuple[Array, Array, Array]:
    """On the way from the feet at `start`: their tasks, which are down, and how far the weight shifts in the world.

    The feet go in two turns, each with the one that is diagonally across. The longer way gets more of the time.
    """
    skeleton, (joints, _, hips) = body.skeleton, keyed(body, layer.key)
    goal = solver.feet(towards(body, pose, (layer._replace(share=1.0),))[0])
    free, room = np.array([leg.upper not in joints for leg in skeleton.legs]), np.nan_to_num(goal[:, 7], posinf=0.0)
    if hips is None:  # it sinks or rises until a foot is down
        goal[:, 5], room = goal[:, 5] - room[~free].min(), room - room[~free].min()
    goal[free], room[free] = start[free], start[free, 7]
    left, along = skeleton.rest[skeleton.toes, 0] > 0, skeleton.rest[skeleton.toes, 2]
    second = left ^ (along > along.mean() + 0.1 * skeleton.leg_length)
    rising = room - np.nan_to_num(start[:, 7], posinf=0.0)
    second ^= bool(rising[second].sum() < rising[~second].sum())
    turned = 1 - np.abs((goal[:, :4] * start[:, :4]).sum(1, keepdims=True))
    ways = length(goal[:, 4:7] - start[:, 4:7]) / skeleton.leg_length + 0.6 * np.sqrt(np.abs(turned))
    early, late = (math.sqrt(_LIFTING + ways[turn].max(initial=0.0)) for turn in (~second, second))
    elapsed = (layer.stepped or 0.0) * (early + late)
    done = np.clip(np.where(second, (elapsed - early) / late, elapsed / early), 0, 1)[:, None]
    lift, along = np.tanh(ways / 0.03) * np.sin(np.pi * done) ** 2, smoothstep((done - 0.12) / 0.76)
    places = (
        start[:, 4:7] + along * (goal[:, 4:7] - start[:, 4:7]) + _CLEAR * math.sqrt(skeleton.leg_length) * lift * UP
    )
    feet = np.c_[slerp(start[:, :4], goal[:, :4], along), places, np.full(len(goal), FIRM)]
    down = (lift[:, 0] < 1e-6) & (np.where(done[:, 0] > 0.5, room, start[:, 7]) < DOWN)
    over = places[second == (done[second].max(initial=0.0) == 0)]
    shift = (over.mean(0) - places.mean(0)) * LEVEL * _SHIFT * math.sqrt(lift.max()) if len(over) else np.zeros(3)
    return feet, down, shift

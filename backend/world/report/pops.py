"""Pops: joints that move more abruptly, at a change of action or of footing, than the source clips ever do."""

import numpy as np

from ..body.actions.playing import BLEND_STEPS
from ..body.bodies import Body
from ..body.bridge import Pose, pose_points
from ..body.skeleton import ROOT, Skeleton
from ..body.twist import twist_angles
from ..geometry.arrays import Array
from ..geometry.rotations import length, wrap

_FACTOR, _SLACK_METRES, _SLACK_DEGREES = 1.5, 0.02, 5.0


def jolts(skeleton: Skeleton, pose: Pose) -> tuple[Array, Array]:
    """Second differences (T - 2, P) of each joint's position in metres, and of each bone's twist in degrees."""
    twisting = wrap(np.diff(twist_angles(skeleton, pose), axis=0))
    metres = length(np.diff(pose_points(skeleton, pose), 2, axis=0))[..., 0]
    metres[:, ROOT] = twisting[:, ROOT] = 0.0  # the root is no part of the body; what it does shows in the joints
    return metres, np.degrees(np.abs(np.diff(twisting, axis=0)))


def find_pops(body: Body, pose: Pose, actions: Array, planted: Array) -> tuple[Array, Array]:
    """The steps at which the action or the footing changes, and whether a joint pops at each."""
    changed = (actions[1:] != actions[:-1]) | (planted[1:] != planted[:-1]).any(1)
    events = np.flatnonzero(changed[:-1]) + 1
    return events, jolt_ratios(body, pose, actions, events) > 1


def jolt_ratios(body: Body, pose: Pose, actions: Array, steps: Array) -> Array:
    """For the change into each step, the worst joint's second difference as a share of what counts as a pop."""
    metres, degrees = jolts(body.skeleton, pose)
    ratios = np.zeros(len(steps))
    for index, step in enumerate(steps):
        involved = [body.actions.find(int(each)) for each in set(actions[max(step - BLEND_STEPS, 0) : step + 2])]
        rows = slice(max(step - 2, 0), step)  # centred on the steps either side of the change
        jolt_limit = _FACTOR * np.max([action.jolts for action in involved], axis=0) + _SLACK_METRES
        twist_limit = _FACTOR * np.max([action.twists for action in involved], axis=0) + _SLACK_DEGREES
        ratios[index] = max((metres[rows] / jolt_limit).max(), (degrees[rows] / twist_limit).max())
    return ratios

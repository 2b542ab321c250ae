"""Correction: how far the rules and the finishing pass move the joints that PoseGPT placed."""

import numpy as np

from ..body.bridge import fit_pose, neighbours, pose_points
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from
from ..geometry.rows import chunks
from ..state import local_points
from ..take.take import Take
from .surface import steps_of


def corrections(take: Take, body: int) -> Array:
    """Metres (F,), the mean over joints in the root's frame. It is empty for a take without the networks' outputs."""
    if take.network_outputs is None:
        return np.zeros(0)
    skeleton, played, steps, found = take.cast[body].skeleton, take.bodies[body], steps_of(take), []
    for rows in chunks(len(steps)):
        before, after, share = neighbours(steps[rows], len(take.state))
        states = np.zeros((2, len(share), take.layout.size))
        states[..., take.layout.pose_columns] = take.network_outputs.raw_pose[[before, after]]
        raw = local_points(states, body, take.layout)
        # Between steps the bones turn, as they do in a take. What is not rigid about the points goes in a line.
        poses = fit_pose(skeleton, raw, np.eye(3))
        early, late = raw - pose_points(skeleton, poses)
        wanted = (
            pose_points(skeleton, poses[0].blended(poses[1], share)) + early + share[:, None, None] * (late - early)
        )
        points = played.scene_points[rows]
        shown = (points - points[:, ROOT, None]) @ matrix_from(played.scene_pose.rotations[rows, ROOT].astype(float))
        found.append(length(shown - wanted)[:, HIPS:, 0].mean(1))
    return np.concatenate(found)

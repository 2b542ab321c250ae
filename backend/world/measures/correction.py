"""Correction: how far the rules and the finish move the joints that PoseGPT placed."""

from collections.abc import Iterator

import numpy as np

from ..body.bridge import fit_pose, neighbours, pose_points
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from
from ..geometry.rows import chunks
from ..state import local_points
from ..take.take import Take
from .surface import Motion, steps_of

_GIVING_STEPS, _VISIBLE = 6, 0.02  # and metres


def corrections(take: Take, body: int) -> Array:
    """Metres (F,), the mean over joints in the root's frame. It is empty for a take without the networks' outputs."""
    runs = _moves(take, body) if take.network_outputs else ()
    return np.concatenate([np.zeros(0), *(length(moves)[:, HIPS:, 0].mean(1) for moves in runs)])


def gives_way(take: Take, body: int, row: int) -> bool:
    """Whether, after a contact near that row, the struck joint leaves the networks' pose along the blow."""
    steps = steps_of(take)
    for contact in take.contacts if take.network_outputs else ():
        if contact.on == body and abs(contact.step - steps[row]) < _GIVING_STEPS:
            rows = slice(*np.searchsorted(steps, contact.step + np.array([-2.5, _GIVING_STEPS])).tolist())
            facing = matrix_from(take.bodies[body].scene_pose.rotations[rows.start, ROOT].astype(float))
            moves = next(_moves(take, body, rows))[:, take.cast[body].skeleton.names.index(contact.part)]
            if ((moves - moves[0]) @ (np.array(contact.direction) @ facing)).max() > _VISIBLE:
                return True
    return False


def _moves(take: Take, body: int, only: slice | None = None) -> Iterator[Array]:
    """(F, P, 3) in the root's frame, a run of frames at a time."""
    assert take.network_outputs is not None
    skeleton, played, steps = take.cast[body].skeleton, take.bodies[body], steps_of(take)
    has_joints = Motion.of(take, body).has_joints
    for rows in [only] if only else chunks(len(steps)):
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
        yield (shown - wanted) * has_joints[rows, :, None]

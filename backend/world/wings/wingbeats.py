"""The motion that a fighter flies with: a beat of its wings, and perhaps a glide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..body.actions.action import Action
from ..body.bodies import Body
from ..body.bridge import Pose, pose_points
from ..body.performers.performer import playback_of
from ..body.performers.postures import Posture
from ..body.skeleton import HIPS, Skeleton


class Cycle(NamedTuple):
    """An action of the role fly, with evenly spaced poses from progress 0 to 1."""

    action: Action
    poses: Pose

    def at(self, progress: float) -> Pose:
        return self.poses.resampled(np.array(progress * (len(self.poses.hips) - 1)))


@dataclass(frozen=True, eq=False)
class Wingbeats:
    beat: Cycle
    glide: Cycle | None
    top: float  # the progress of the beat at which the wings are highest
    half_span: float  # metres from the middle to a wing's tip


def wingbeats_from(body: Body, learned: Callable[[int], Pose]) -> Wingbeats | None:
    """None for a fighter that cannot fly. `learned` gives PoseGPT's poses for an action's id, at size 1."""
    if not body.actions.flying:
        return None
    beat, *glides = (_cycle(body, action, learned) for action in body.actions.flying)
    skeleton = body.skeleton
    ends = np.array([(shape.start, shape.end) for shape in skeleton.shapes]).reshape(-1, 3)
    half_span = float(np.abs(np.vstack([skeleton.rest, ends])[:, 0]).max())
    return Wingbeats(beat, next(iter(glides), None), _top_of(skeleton, beat.poses), half_span)


def _cycle(body: Body, action: Action, learned: Callable[[int], Pose]) -> Cycle:
    """On the fighter's own skeleton, over a root that is under its hips, and as high as its feet hang on average."""
    playback = playback_of(body)
    if playback and action.id in playback.moves:
        poses = playback.moves[action.id].pose
    else:
        poses = learned(action.id)
        poses = Pose(poses.root, body.scale * poses.hips, poses.rotations)
        if playback and playback.transfer:
            posture = playback.transfer(Posture.of(playback.source, poses.hips, poses.rotations))
            poses = Pose(poses.root, posture.hips, posture.rotations)
    hips = poses.hips - poses.hips.mean(0) + body.skeleton.rest[HIPS]
    toes = Posture.of(body.skeleton, hips, poses.rotations).points[:, body.skeleton.toes, 1]
    hips[:, 1] += max(body.skeleton.rest[body.skeleton.toes, 1].min() - toes.min(1).mean(), 0.0)
    return Cycle(action, Pose(0 * hips, hips, poses.rotations[:, : len(body.skeleton.names)]))


def _top_of(skeleton: Skeleton, poses: Pose) -> float:
    """A clip of the animator's has been made to begin there, since its wings may be bones that have no joints."""
    if not skeleton.wings:
        return 0.0
    heights = pose_points(skeleton, poses)[:, skeleton.wing_joints, 1].sum(1)
    return float(heights.argmax() / (len(heights) - 1))

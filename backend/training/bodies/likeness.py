"""How near PoseGPT comes to captured takes that it has not learned from, beside a table of clips."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...networks.bodies import compiled
from ...networks.bodies.player import CompiledBody
from ...world.body.bridge import Pose, pose_points
from ...world.body.skeleton import Skeleton
from ...world.fighters.state import RawPose
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import length
from ...world.state import STEP_RATE
from ..capture.footage import Footage
from ..clips.cross_fading import cross_faded, in_first_performance
from ..clips.library import Library
from .captured_bouts import LEAD_IN, Stretch, stretches_of


@dataclass(frozen=True)
class Likeness:
    """The mean metres between a joint and the actor's, given the actor's root and actions and none of the poses."""

    takes: int
    seconds: float  # mirror images included
    pose_gpt: float
    clip_table: float  # with one clip for each action: its first
    captured_table: float  # with the mean of the other takes as the clip, where there is one


def likeness_of(networks: CompiledBody, library: Library, kept_back: Footage) -> Likeness | None:
    """None if there is no locomotion in those takes."""
    stretches = list(stretches_of(networks.body, kept_back))
    if not stretches:
        return None

    def error(play: Callable[[Stretch], list[RawPose]]) -> float:
        return float(np.concatenate([_errors(library.body.skeleton, each, play(each)) for each in stretches]).mean())

    return Likeness(
        takes=len(kept_back.takes),
        seconds=sum(len(each.playing) - LEAD_IN for each in stretches) / STEP_RATE,
        pose_gpt=error(lambda each: _generated(networks, each)),
        clip_table=error(lambda each: [cross_faded(library, in_first_performance(now), 1.0) for now in each.playing]),
        captured_table=error(lambda each: [cross_faded(library, now, 1.0) for now in each.playing]),
    )


def _generated(networks: CompiledBody, stretch: Stretch) -> list[RawPose]:
    """PoseGPT's poses, each after its own last one."""
    cache, numbers = compiled.empty_cache(networks.config.pose), networks.mean_pose
    poses = []
    for step, (now, inputs) in enumerate(zip(stretch.playing, stretch.inputs, strict=True)):
        numbers = networks.pose_after(numbers, now, inputs, cache, step)
        poses.append(RawPose(*compiled.read_pose(numbers, networks.joints, len(networks.body.skeleton.names))))
    return poses


def _errors(skeleton: Skeleton, stretch: Stretch, poses: list[RawPose]) -> Array:
    """Metres (T, joints) after the lead-in. A weapon is left out, since the actors have none."""
    hips = np.array([each.hips for each in poses])
    rotations = np.array([each.rotations for each in poses])
    apart = pose_points(skeleton, Pose(0 * hips, hips, rotations)) - pose_points(skeleton, stretch.pose)
    return length(apart[LEAD_IN:, skeleton.flesh])[..., 0]

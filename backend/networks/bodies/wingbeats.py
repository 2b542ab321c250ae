"""PoseGPT's actions of the role fly. They depend on nothing in a fight, so each is played once and then kept."""

from functools import lru_cache
from typing import Protocol

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.actions.playing import BLEND_STEPS, Playing
from ...world.body.bodies import Body
from ...world.body.bridge import Pose
from ...world.body.skeleton import ROOT
from ...world.fighters.gaze import Gaze
from ...world.fighters.recoil import NO_SWAY
from ...world.geometry.arrays import Array
from ...world.state import STEP_RATE
from ...world.terrain.patch import PATCH_SIZE
from ...world.wings.wingbeats import Wingbeats, wingbeats_from
from . import compiled
from .config import BodyConfig
from .encoding import blow_inputs, pose_inputs

_SAMPLES_PER_STEP = 3
_RUN_IN = 16  # steps that give PoseGPT a past


class Posing(Protocol):
    """One body's PoseGPT, ready to play."""

    body: Body
    config: BodyConfig
    joints: Array
    mean_pose: Array

    def pose_after(self, last: Array, now: Playing, inputs: Array, cache: Array, step: int) -> Array: ...


def inputs_in_the_air(now: Playing) -> Array:
    """What PoseGPT is told as it plays such an action: no ground, no motion, no blow and no look."""
    still = np.zeros(4)
    return pose_inputs(np.zeros(PATCH_SIZE), still, still, now, blow_inputs(now, NO_SWAY, (0.0, 0.0), Gaze()))


@lru_cache(maxsize=64)
def wingbeats_of(networks: Posing, fighter: Body) -> Wingbeats | None:
    """What a fighter of the body that has these `networks` flies with, or None if it cannot fly."""
    return wingbeats_from(fighter, lambda identity: _played(networks, networks.body.actions.find(identity)))


def _played(networks: Posing, action: Action) -> Pose:
    """One cycle from progress 0 to 1. PoseGPT plays it several times over, each time a share of a step later."""
    steps = round(action.seconds * STEP_RATE)
    poses = {}
    for offset in range(_SAMPLES_PER_STEP):
        cache, numbers = compiled.empty_cache(networks.config.pose), networks.mean_pose
        for step in range(_RUN_IN + steps):
            sample = (step % steps) * _SAMPLES_PER_STEP + offset
            now = Playing(action, sample / (steps * _SAMPLES_PER_STEP), age=BLEND_STEPS)
            numbers = networks.pose_after(numbers, now, inputs_in_the_air(now), cache, step)
            hips, rotations, _ = compiled.read_pose(numbers, networks.joints, len(networks.body.skeleton.names))
            rotations[ROOT] = 1.0, 0.0, 0.0, 0.0
            poses[sample] = Pose(np.zeros(3), hips, rotations)
    return Pose.stacked([poses[sample % len(poses)] for sample in range(len(poses) + 1)])

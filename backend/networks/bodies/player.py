"""Plays each fighter of a fight with its body's own networks."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...world.body.actions.playing import Playing
from ...world.body.bodies import Body
from ...world.fighters.setting import Setting
from ...world.fighters.state import Fighters, RawPose
from ...world.geometry.arrays import Array
from ...world.planner.commands import Command
from ...world.wings.wingbeats import Wingbeats
from ..interface import Networks
from . import compiled
from .config import BodyConfig
from .encoding import MOVE_UNIT, Knots, timing, turning_joints
from .senses import action_inputs, own_motion, posing_inputs, seen_by, shown_by
from .wingbeats import wingbeats_of


class CompiledBody:
    """One body's weights, arranged for playing."""

    def __init__(self, body: Body, config: BodyConfig, weights: compiled.Weights) -> None:
        self.body = body
        self.config = config
        self.joints = turning_joints(body.skeleton)
        self.action_knots = Knots(body.actions, config.action.knots_per_second)
        self.pose_knots = Knots(body.actions, config.pose.knots_per_second)
        self.action = compiled.trunk(weights, "action", config.action)
        self.pose = compiled.trunk(weights, "pose", config.pose)
        self.choices = compiled.layer(weights, "action.choices")
        self.root = tuple(compiled.layer(weights, f"action.root_{name}") for name in ("in", "middle", "out"))
        self.heads = tuple(compiled.layer(weights, f"pose.{n}") * weights["pose.spread"] for n in ("direct", "head"))
        self.mean_pose = weights["pose.spread"] * weights["pose.direct.bias"]

    def action_picks(self, now: Playing) -> Array:
        """The rows of ActionGPT's table for one place in an action, with their weights."""
        return np.array(self.action_knots.picks([(now, 1.0)]), np.float32)

    def pose_after(self, last: Array, now: Playing, inputs: Array, cache: Array, step: int) -> Array:
        """PoseGPT's numbers for one step, after the `last` that it gave."""
        picks = np.array(self.pose_knots.picks(now.layers), np.float32)
        numbers = np.concatenate([inputs, last - self.mean_pose])
        return compiled.pose(self.pose, self.heads, picks, numbers, cache, step)


class _Decision(NamedTuple):
    """What ActionGPT's root head needs from its choice of action on the same step."""

    hidden: Array
    inputs: Array


class BodyPlayer(Networks):
    def __init__(self, bodies: Sequence[CompiledBody]) -> None:
        self._bodies = bodies
        self._step = 0
        self._action_caches = [compiled.empty_cache(each.config.action) for each in bodies]
        self._pose_caches = [compiled.empty_cache(each.config.pose) for each in bodies]
        self._last_poses = [each.mean_pose for each in bodies]
        self._decisions: list[_Decision] = []
        self._shown: list[Playing] = []  # on this step, from `move` on

    def decide(self, setting: Setting, fighters: Fighters, commands: Sequence[Command]) -> list[Array]:
        all_scores = []
        self._decisions = []
        for index, (own, cache) in enumerate(zip(self._bodies, self._action_caches, strict=True)):
            seen = seen_by(setting, fighters, index)
            inputs = action_inputs(setting, fighters, index, seen)
            picks = own.action_picks(fighters.actions.playing[index])
            scores, hidden = compiled.decide(own.action, own.choices, picks, inputs, cache, self._step)
            all_scores.append(scores.astype(float))
            self._decisions.append(_Decision(hidden, inputs))
        return all_scores

    def move(self, setting: Setting, fighters: Fighters) -> list[Array]:
        moves = []
        self._shown = [shown_by(setting, fighters, index) for index in setting.indices]
        for index, (own, decision, now) in enumerate(zip(self._bodies, self._decisions, self._shown, strict=True)):
            timings = np.array(timing(now), np.float32)
            outputs = compiled.move(
                own.action.knots, own.root, decision.hidden, own.action_picks(now), decision.inputs, timings
            )
            x, z, turn = _root_move(outputs, now.stride, own_motion(setting, fighters, index))
            slower = math.sqrt(setting.bodies[index].scale)
            moves.append(np.array([x * slower, z * slower, turn / slower]))
        return moves

    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        poses = []
        for index, (own, cache) in enumerate(zip(self._bodies, self._pose_caches, strict=True)):
            now, inputs = self._shown[index], posing_inputs(setting, fighters, index)
            numbers = own.pose_after(self._last_poses[index], now, inputs, cache, self._step)
            self._last_poses[index] = numbers
            hips, rotations, contacts = compiled.read_pose(numbers, own.joints, len(own.body.skeleton.names))
            poses.append(RawPose(hips * setting.bodies[index].scale, rotations, contacts))
        self._step += 1
        return poses

    def wingbeats(self, index: int, fighter: Body) -> Wingbeats | None:
        return wingbeats_of(self._bodies[index], fighter)

    def copy(self) -> "BodyPlayer":
        twin = copy.copy(self)
        twin._action_caches = [cache.copy() for cache in self._action_caches]
        twin._pose_caches = [cache.copy() for cache in self._pose_caches]
        twin._last_poses = self._last_poses.copy()
        return twin

    @property
    def cache_bytes(self) -> int:
        return sum(cache.nbytes for cache in (*self._action_caches, *self._pose_caches))


def _root_move(outputs: Array, stride: float, last_motion: Array) -> list[float]:
    """The root's (x, z, turn) from its head's outputs: a steady part, one by the stride, and a share of the last."""
    x, _, z, turn = last_motion.tolist()
    steady, timed, kept = outputs.reshape(3, 3).tolist()
    move = []
    for axis, last in enumerate((x, z, turn)):
        share = 0.5 + 0.5 * math.tanh(kept[axis] / 2)  # the sigmoid
        move.append(MOVE_UNIT * (steady[axis] + timed[axis] * stride) + last * share)
    return move

"""Plays each fighter of a fight with its body's own networks."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from ...world.body.bodies import Body
from ...world.geometry.arrays import Array
from ...world.motion.awareness import Awareness, awareness, awareness_row
from ...world.motion.features import patch_points
from ...world.motion.fighter import LiveFighter, RawPose
from ...world.planner.commands import Command
from ...world.solver.stepping import read_pose
from ..interface import Networks
from . import compiled
from .config import BodyConfig
from .encoding import Knots, blow_inputs, pose_inputs, timing, turning_joints

_PATCH = patch_points(np.zeros(3), np.zeros(()))


class CompiledBody:
    """One body's weights, arranged for playing."""

    def __init__(self, body: Body, config: BodyConfig, weights: compiled.Weights) -> None:
        self.body, self.config, self.joints = body, config, turning_joints(body.skeleton)
        self.action_knots, self.pose_knots = (Knots(body.actions, n.knots_per_second) for n in vars(config).values())
        self.action, self.pose = (compiled.trunk(weights, name, size) for name, size in vars(config).items())
        self.choices = compiled.layer(weights, "action.choices")
        self.root = tuple(compiled.layer(weights, f"action.root_{name}") for name in ("in", "middle", "out"))
        self.heads = tuple(compiled.layer(weights, f"pose.{n}") * weights["pose.spread"] for n in ("direct", "head"))


class BodyPlayer(Networks):
    def __init__(self, bodies: Sequence[CompiledBody]) -> None:
        self._bodies, self._step = bodies, 0
        self._caches = [[compiled.empty_cache(size) for size in vars(each.config).values()] for each in bodies]

    def decide(self, fighters: Sequence[LiveFighter], commands: Sequence[Command]) -> list[Array]:
        scores, self._thoughts = [], []
        for index, (own, networks, (cache, _)) in enumerate(zip(fighters, self._bodies, self._caches, strict=True)):
            seen = awareness(fighters, index)
            if own.target is not None and (own.playing.may_choose or own.playing.action.role == "travel"):
                seen = seen._replace(detour=own.detour(seen.bearing, seen.gap * own.body.scale))
            seen = self._as_known(own, seen)
            row = _numbers(awareness_row(own, seen))
            picks = _numbers(networks.action_knots.picks([(own.playing, 1.0)]))
            own_scores, hidden = compiled.decide(networks.action, networks.choices, picks, row, cache, self._step)
            scores.append(own_scores.astype(float))
            self._thoughts.append((hidden, row))
        return scores

    def move(self, fighters: Sequence[LiveFighter]) -> list[Array]:
        moves, self._timings = [], [_numbers(timing(own.playing)) for own in fighters]
        for own, networks, (hidden, row), times in zip(
            fighters, self._bodies, self._thoughts, self._timings, strict=True
        ):
            picks = _numbers(networks.action_knots.picks([(own.playing, 1.0)]))
            parts = compiled.move(networks.action.knots, networks.root, hidden, picks, row, times).tolist()
            (x, _, z, turn), stride, slower = own.own_motion.tolist(), own.playing.stride, math.sqrt(own.body.scale)
            x, z, turn = (
                0.1 * (parts[axis] + parts[3 + axis] * stride) + last * (0.5 + 0.5 * math.tanh(parts[6 + axis] / 2))
                for axis, last in enumerate((x, z, turn))
            )
            moves.append(np.array([x * slower, z * slower, turn / slower]))
        return moves

    def pose(self, fighters: Sequence[LiveFighter]) -> list[RawPose]:
        poses = []
        for own, networks, (_, cache), times in zip(fighters, self._bodies, self._caches, self._timings, strict=True):
            scale = float(own.body.scale)
            patch = own.ground_round(_PATCH)
            blows = _numbers(blow_inputs(own.playing, own.sway, own.aim, own.gaze))
            given = (
                _numbers(networks.pose_knots.picks(own.playing.layers)),
                pose_inputs(patch, own.own_motion, own.last_motion, times, blows),
            )
            numbers = compiled.pose(networks.pose, networks.heads, *given, cache, self._step)
            poses.append(RawPose(*read_pose(numbers, networks.joints, len(networks.body.skeleton.names), scale)))
        self._step += 1
        return poses

    def copy(self) -> "BodyPlayer":
        twin = copy.copy(self)
        twin._caches = [[cache.copy() for cache in own] for own in self._caches]
        return twin

    @property
    def cache_bytes(self) -> int:
        return sum(cache.nbytes for own in self._caches for cache in own)

    def _as_known(self, own: LiveFighter, seen: Awareness) -> Awareness:
        return seen


def _numbers(values: Sequence[float]) -> Array:
    return np.array(values, np.float32)

"""Both networks for playing: the sums of their `forward` methods, for one step of N fights, in few operations.

A step is three calls, because keys and rules have their say in between. Each call is one array in and one out.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...world.body.bodies import Bodies
from ...world.geometry.arrays import Array
from ...world.geometry.rows import Rows
from ...world.planner.commands import Command
from ...world.state import POSE_SIZE
from ...world.terrain.patch import PATCH_SIZE
from .action_gpt import WEAPON_SIZE, ActionGPT
from .decoder import CacheSlots, Dense, Mlp
from .embeddings import AGE_STEPS, TERRAIN_WIDTH, scaled_motion
from .features import KEY_JOINTS, MOTION_SIZE, OPPONENT_SIZE, key_clearance, opponent_view
from .graphs import DeviceCall
from .inference import InferenceModel, Moment, StepBatch, timed
from .pose_gpt import PoseGPT
from .steps import SPEED
from .transformer import Cache

_BODIES = 2
_ACTION_GPT, _POSE_GPT = range(2)  # their places in the lists of decoders, slots and terrain layers
_TIMINGS = 4
_GROUND_SIZE = 2 * PATCH_SIZE + KEY_JOINTS


@dataclass(frozen=True, eq=False)
class NetworkInputs(Rows):
    """The last step of each fight, with the fields of `Steps`. Here every patch is a `marked_patch`."""

    clock: Array
    motion: Array
    opponent: Array
    patch: Array
    clearance: Array
    pose: Array


class _Table:
    """Both bodies' `ActionEmbedding` as one table, of which a clock picks a few rows and weighs them."""

    def __init__(self, embeddings: Iterable[Any], blended: bool) -> None:
        parts, self._bodies, start = [], [], 0
        for each in embeddings:
            knots = each.knot_table + each.action_table.repeat_interleave(each.spans + 1, 0)
            parts += [each.timing.weight.T, knots]
            self._bodies.append((start, (start + _TIMINGS + each.first_knot).tolist(), each.spans.tolist()))
            start += _TIMINGS + len(knots)
        self._rows, self._blended = torch.cat(parts), blended
        self._picks = _TIMINGS + (4 if blended else 2)
        self.size = 2 * _BODIES * self._picks

    def picks(self, clocks: Array) -> Array:
        """For clocks (N, 2, 7): each fight's row numbers, and then their weights."""
        picks = []
        for clock in clocks.tolist():
            rows: list[float] = []
            weights: list[float] = []
            for (start, firsts, spans), (*places, blend, age, speed) in zip(self._bodies, clock, strict=True):
                rows += range(start, start + _TIMINGS)
                weights += [1 - blend, 4 * blend * (1 - blend), math.exp(-age / AGE_STEPS), math.log(speed)]
                shares = (blend, 1 - blend) if self._blended else (1.0,)
                for action, progress, share in zip(map(int, places[::2]), places[1::2], shares, strict=False):
                    position = progress * spans[action]
                    below = min(int(position), spans[action] - 1)
                    rows += [firsts[action] + below, firsts[action] + below + 1]
                    weights += [share * (1 + below - position), share * (position - below)]
            picks.append(rows + weights)
        return np.array(picks)

    def __call__(self, picks: Tensor) -> Tensor:
        """(N, 2, width)"""
        rows, weights = picks.view(len(picks), 2, _BODIES, self._picks).unbind(1)
        return (functional.embedding(rows.long(), self._rows) * weights[..., None]).sum(2)


def _per_body(bodies: Iterable[Any]) -> Mlp:
    """Each body's own layers, for inputs (2, N, size)."""
    stages = zip(*(body.children() for body in bodies), strict=True)
    return Mlp([Dense.per_body(layers) for layers in stages if isinstance(layers[0], nn.Linear)])


class CachedModel(InferenceModel):
    @torch.inference_mode()
    def __init__(self, action: ActionGPT, pose: PoseGPT, cast: Bodies) -> None:
        super().__init__(action.transformer, pose.transformer)
        self.deciding_table = _Table(action.actions, blended=False)
        self.moving_table = _Table(action.chosen, blended=False)
        self.posing_table = _Table(pose.actions, blended=True)
        self.terrain = [_per_body(each.mlp for each in network.terrain) for network in (action, pose)]
        self.numbers, self.roots = Dense.of(action.numbers), _per_body(action.root_heads)
        heads: list[Any] = list(action.choice_heads)
        self.choices = Dense(torch.cat([head.weight for head in heads]), torch.cat([head.bias for head in heads]))
        self.monster_actions = len(heads[0].bias)
        last_pose = 0.25 * pose.last_pose.weight / pose.spread
        self.pose_in = Dense(torch.cat([pose.numbers.weight, last_pose], 1), pose.numbers.bias - last_pose @ pose.mean)
        self.pose_out = Dense(
            torch.cat([pose.spread[:, None] * pose.pose_head.weight, pose.contact_head.weight]),
            torch.cat([pose.mean + pose.spread * pose.pose_head.bias, pose.contact_head.bias]),
        )
        self._mean, self._cast = pose.mean.cpu().numpy(), cast

    def opening(self, moment: Moment) -> tuple[NetworkInputs, list[Cache]]:
        first = replace(self.see(moment), clearance=np.zeros((1, _BODIES, KEY_JOINTS)), pose=self._mean[None])
        return first, self.new_caches()

    def see(self, moment: Moment) -> NetworkInputs:
        bodies = zip(self._cast, moment.points, strict=True)
        clearance = np.array([key_clearance(body.skeleton, moment.terrain, points) for body, points in bodies])
        opponent = opponent_view(moment.roots, moment.yaws)
        return NetworkInputs(moment.clock, moment.motion, opponent, moment.patch, clearance.swapaxes(0, 1), moment.pose)

    def _new_batch(self, count: int) -> "Batch":
        return Batch(self, count)


class Batch(StepBatch):
    def __init__(self, weights: CachedModel, count: int) -> None:
        super().__init__(weights, count)
        self._weights = weights
        self._slots = [CacheSlots(decoder.transformer, count) for decoder in weights.decoders]
        self._decide_call = DeviceCall(self._decide, weights.device)
        self._move_call = DeviceCall(self._move, weights.device)
        self._pose_call = DeviceCall(self._pose, weights.device)
        width = weights.decoders[_ACTION_GPT].transformer.config.width
        self._summary = torch.zeros(count, _BODIES, width + MOTION_SIZE + OPPONENT_SIZE + TERRAIN_WIDTH).to(
            weights.device
        )

    @timed
    def decide(
        self, before: NetworkInputs, caches: Sequence[Cache], commands: Sequence[Sequence[Command]] = ()
    ) -> list[Array]:
        positions = self._slots[_ACTION_GPT].advance(caches)
        picks = self._weights.deciding_table.picks(before.clock)
        given = (
            picks,
            np.concatenate([before.patch, before.clearance], 2),
            before.motion,
            2 * before.opponent,
            before.pose[:, -WEAPON_SIZE:],
        )
        scores = self._decide_call(self._packed(np.array(positions), *given))
        first_of_hunter = self._weights.monster_actions
        return [scores[:, :first_of_hunter], scores[:, first_of_hunter:]]

    @timed
    def move(self, clock: Array, caches: Sequence[Cache] = ()) -> Array:
        motion = 0.1 * self._move_call(self._packed(self._weights.moving_table.picks(clock)))
        motion[..., :2] *= clock[..., SPEED, None]
        return motion

    @timed
    def pose(
        self, before: NetworkInputs, clock: Array, motion: Array, patch: Array, caches: Sequence[Cache]
    ) -> list[Array]:
        positions = self._slots[_POSE_GPT].advance(caches)
        picks = self._weights.posing_table.picks(clock)
        given = (picks, np.concatenate([patch, before.clearance], 2), motion, before.motion, before.pose)
        result = self._pose_call(self._packed(np.array(positions), *given))
        return [result[:, :POSE_SIZE], result[:, POSE_SIZE:]]

    def _packed(self, *parts: Array) -> Array:
        return np.concatenate([part.reshape(self._count, -1) for part in parts], axis=1, dtype=np.float32)

    def _decide(self, inputs: Tensor) -> Tensor:
        weights, sizes = self._weights, (_BODIES * MOTION_SIZE, _BODIES * OPPONENT_SIZE, WEAPON_SIZE)
        positions, actions, terrain, (motion, opponent, weapon) = self._read(inputs, _ACTION_GPT, sizes)
        motion, ground = scaled_motion(motion[:, None]), terrain.flatten(1)
        tokens = weights.numbers(torch.cat([motion, opponent, weapon, ground], 1)) + actions
        hidden = weights.decoders[_ACTION_GPT](tokens, positions, self._slots[_ACTION_GPT])
        own = (each.view(self._count, _BODIES, -1) for each in (motion, opponent))
        torch.cat([(0.25 * hidden)[:, None].expand(-1, _BODIES, -1), *own, terrain], 2, out=self._summary)
        return weights.choices(torch.cat([hidden, ground], 1))

    def _move(self, picks: Tensor) -> Tensor:
        chosen = self._weights.moving_table(picks)
        width = chosen.shape[2]
        inputs = torch.cat([self._summary[..., :width], chosen, self._summary[..., width:]], 2)
        return self._weights.roots(inputs.transpose(0, 1)).transpose(0, 1)

    def _pose(self, inputs: Tensor) -> Tensor:
        weights = self._weights
        sizes = (2 * _BODIES * MOTION_SIZE, POSE_SIZE)
        positions, actions, terrain, (motions, pose) = self._read(inputs, _POSE_GPT, sizes)
        tokens = weights.pose_in(torch.cat([scaled_motion(motions[:, None]), terrain.flatten(1), pose], 1)) + actions
        return weights.pose_out(weights.decoders[_POSE_GPT](tokens, positions, self._slots[_POSE_GPT]))

    def _read(self, inputs: Tensor, network: int, sizes: Sequence[int]) -> tuple[Tensor, Tensor, Tensor, list[Tensor]]:
        """What both networks begin with: positions, action vectors and terrain features. Then the rest, by `sizes`."""
        table = self._weights.posing_table if network == _POSE_GPT else self._weights.deciding_table
        positions, picks, ground, *rest = inputs.split_with_sizes([1, table.size, _BODIES * _GROUND_SIZE, *sizes], 1)
        terrain = self._weights.terrain[network](ground.view(self._count, _BODIES, -1).transpose(0, 1))
        return positions[:, 0].long(), table(picks).sum(1), terrain.transpose(0, 1), rest

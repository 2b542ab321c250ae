"""A body's networks for a crowd: one step of many fighters at once, in numpy or, on a graphics card, in torch.

It is the arithmetic of `compiled`, on the same weights. The few operations that it needs are spelled alike in both
libraries, so one piece of code serves both.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...world.geometry.arrays import Array
from . import compiled
from .config import NetworkSize
from .player import CompiledBody

Tensor = Any  # an array of the library that computes
_VARIANCE_FLOOR = 1e-5  # as in torch's layer norm


class Library:
    """numpy, on the CPU."""

    module: Any = np

    def sent(self, array: Array) -> Tensor:
        return array

    def fetched(self, tensor: Tensor) -> Array:
        return tensor


class TorchLibrary(Library):
    def __init__(self, device: str) -> None:
        import torch

        self.module = torch
        self._device = device

    def sent(self, array: Array) -> Tensor:
        return self.module.tensor(np.ascontiguousarray(array), device=self._device)

    def fetched(self, tensor: Tensor) -> Array:
        return tensor.cpu().numpy()


class Picks(NamedTuple):
    """Rows of a network's table of knots, each (N, K)."""

    rows: Array
    weights: Array


class _Trunk:
    """One transformer, with the keys and the values of each fighter's last steps."""

    def __init__(self, weights: compiled.Trunk, size: NetworkSize, count: int, library: Library) -> None:
        self._weights = compiled.Trunk(*map(library.sent, weights))
        self._size = size
        self._library = library
        ring = size.layers, count, size.heads, size.window, size.width // size.heads
        self._keys = library.sent(np.zeros(ring, np.float32))
        self._values = library.sent(np.zeros(ring, np.float32))
        self._step = 0

    def embedded(self, picks: Picks) -> Tensor:
        rows = self._library.sent(picks.rows)
        weights = self._library.sent(picks.weights.astype(np.float32))
        return (weights[:, None] @ self._weights.knots[rows])[:, 0]

    def hidden(self, embedded: Tensor, numbers: Tensor) -> Tensor:
        """Play one step."""
        weights, module = self._weights, self._library.module
        x = _linear(weights.numbers, numbers) + embedded
        for block in range(self._size.layers):
            x = x + _linear(weights.out[block], self._attended(block, _linear(weights.qkv[block], _normed(x))))
            x = x + _linear(weights.down[block], _silu(module, _linear(weights.up[block], _normed(x))))
        self._step += 1
        return _normed(x)

    def _attended(self, block: int, qkv: Tensor) -> Tensor:
        size, module = self._size, self._library.module
        by_head = qkv.reshape(len(qkv), 3, size.heads, -1)
        self._keys[block, :, :, self._step % size.window] = by_head[:, 1]
        self._values[block, :, :, self._step % size.window] = by_head[:, 2]
        filled = min(self._step + 1, size.window)
        lags = [(self._step - slot) % size.window for slot in range(filled)]
        matches = (self._keys[block, :, :, :filled] @ by_head[:, 0, :, :, None])[..., 0]
        scores = matches / math.sqrt(by_head.shape[-1]) + self._weights.lags[block][:, lags]
        odds = module.exp(scores - module.amax(scores, -1)[..., None])
        shares = odds / odds.sum(-1)[..., None]
        return (shares[:, :, None] @ self._values[block, :, :, :filled]).reshape(len(qkv), -1)


class BatchedBody:
    """ActionGPT and PoseGPT for `count` fighters of one body. Each step calls `decide`, `move` and `pose`."""

    def __init__(self, body: CompiledBody, count: int, library: Library) -> None:
        self._library = library
        self._action = _Trunk(body.action, body.config.action, count, library)
        self._pose = _Trunk(body.pose, body.config.pose, count, library)
        self._choices = library.sent(body.choices)
        self._root = [library.sent(layer) for layer in body.root]
        self._direct, self._head = map(library.sent, body.heads)
        self._mean_pose = library.sent(body.mean_pose)
        self._last_poses = library.sent(np.tile(body.mean_pose, (count, 1)))
        self._decided: list[Tensor] = []

    def decide(self, picks: Picks, seen: Array) -> Array:
        """ActionGPT's scores (N, actions)."""
        sent = self._library.sent(seen)
        hidden = self._action.hidden(self._action.embedded(picks), sent)
        self._decided = [hidden, sent]
        return self._library.fetched(_linear(self._choices, hidden))

    def move(self, picks: Picks, timings: Array) -> Array:
        """(N, ROOT_OUTPUTS), from which ActionGPT's root motion for the chosen actions is put together."""
        module = self._library.module
        hidden, seen = self._decided
        x = module.concatenate([hidden * 0.25, self._action.embedded(picks), seen, self._library.sent(timings)], 1)
        for layer in self._root[:-1]:
            x = _silu(module, _linear(layer, x))
        return self._library.fetched(_linear(self._root[-1], x))

    def pose(self, picks: Picks, inputs: Array) -> Array:
        """PoseGPT's numbers (N, pose_size)."""
        embedded = self._pose.embedded(picks)
        numbers = self._library.module.concatenate([self._library.sent(inputs), self._last_poses - self._mean_pose], 1)
        self._last_poses = _linear(self._direct, embedded) + _linear(self._head, self._pose.hidden(embedded, numbers))
        return self._library.fetched(self._last_poses)

    def looked_up(self, picks: Picks) -> Array:
        """The numbers that PoseGPT's knots give by themselves, for any number of picks. No step passes."""
        return self._library.fetched(_linear(self._direct, self._pose.embedded(picks)))


def _linear(matrix: Tensor, x: Tensor) -> Tensor:
    product = x @ matrix[:-1]
    product += matrix[-1]
    return product


def _normed(x: Tensor) -> Tensor:
    centred = x - x.sum(-1)[:, None] / x.shape[-1]
    variances = (centred[:, None] @ centred[:, :, None])[:, 0] / x.shape[-1]
    return centred * (variances + _VARIANCE_FLOOR) ** -0.5


def _silu(module: Any, x: Tensor) -> Tensor:
    """x times its sigmoid, in a form that cannot overflow."""
    half = 0.5 * x
    return half + half * module.tanh(half)

"""A body's networks for playing: one fighter's next step, compiled, on the CPU and without torch.

Each fighter is computed by itself, in a fixed order of sums, so its result cannot depend on what steps beside it.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...world.geometry.arrays import Array
from ...world.solver.compiling import compiled, compiled_concurrent
from ...world.solver.vectors import as_vec, put, turn_from
from .config import NetworkSize

Weights = Mapping[str, Array]
_VARIANCE_FLOOR = 1e-5  # as in torch's layer norm, with which the networks are trained


class Trunk(NamedTuple):
    """A linear layer is one matrix (inputs + 1, outputs), whose last row is the bias."""

    knots: Array
    numbers: Array
    lags: Array  # these five have a row for each block
    qkv: Array
    out: Array
    up: Array
    down: Array


def layer(weights: Weights, name: str) -> Array:
    return np.ascontiguousarray(np.vstack([weights[f"{name}.weight"].T, weights[f"{name}.bias"]]), np.float32)


def trunk(weights: Weights, network: str, size: NetworkSize) -> Trunk:
    blocks = [f"{network}.blocks.{index}" for index in range(size.layers)]
    return Trunk(
        weights[f"{network}.knot_table"].astype(np.float32),
        layer(weights, f"{network}.numbers"),
        np.array([weights[f"{block}.lag_table"] for block in blocks], np.float32),
        *(np.array([layer(weights, f"{block}.{name}") for block in blocks]) for name in ("qkv", "out", "up", "down")),
    )


def empty_cache(size: NetworkSize) -> Array:
    """A ring of each block's queries, keys and values."""
    return np.zeros((size.layers, size.window, 3 * size.width), np.float32)


@compiled
def _linear(matrix: Array, x: Array) -> Array:
    """Multiply by a layer's matrix and add its bias. Four rows at a time are quicker, as `y` is written less often."""
    y = matrix[len(x)].copy()
    whole = len(x) // 4 * 4
    for row in range(0, whole, 4):
        a, first = x[row], matrix[row]
        b, second = x[row + 1], matrix[row + 1]
        c, third = x[row + 2], matrix[row + 2]
        d, fourth = x[row + 3], matrix[row + 3]
        for column in range(len(y)):
            y[column] += (a * first[column] + b * second[column]) + (c * third[column] + d * fourth[column])
    for row in range(whole, len(x)):
        for column in range(len(y)):
            y[column] += x[row] * matrix[row, column]
    return y


@compiled
def _normed(x: Array) -> Array:
    """Shift and scale the values to a mean of 0 and a variance of 1."""
    mean = 0.0
    mean_square = 0.0
    for value in x:
        mean += value / len(x)
        mean_square += np.float64(value) * value / len(x)
    scale = 1 / math.sqrt(mean_square - mean * mean + _VARIANCE_FLOOR)
    y = np.empty_like(x)
    for index in range(len(x)):
        y[index] = (x[index] - mean) * scale
    return y


@compiled
def _silu(x: Array) -> Array:
    for index in range(len(x)):
        x[index] /= 1 + math.exp(-x[index])
    return x


@compiled
def _added(x: Array, y: Array) -> Array:
    for index in range(len(x)):
        x[index] += y[index]
    return x


@compiled
def _embedded(knots: Array, picks: Array) -> Array:
    x = np.zeros(knots.shape[1], np.float32)
    for pick in range(0, len(picks), 2):
        row, weight = knots[int(picks[pick])], picks[pick + 1]
        for column in range(len(x) if weight else 0):
            x[column] += weight * row[column]
    return x


@compiled
def _attended(ring: Array, lags: Array, step: int) -> Array:
    """Mix the values of the last steps, for each head by how well their keys match this step's query.

    Each row of `ring` is one step's query, key and value, side by side. `lags` is a bias for each head and each age.
    """
    heads, window = lags.shape
    width = ring.shape[1] // 3
    head_width = width // heads
    keys_at, values_at = width, 2 * width
    query = ring[step % window]
    scores = np.empty(min(step + 1, window))
    y = np.zeros(width, np.float32)
    for head in range(heads):
        first, last = head * head_width, (head + 1) * head_width
        best = -math.inf
        for lag in range(len(scores)):
            past = ring[(step - lag) % window]
            score = 0.0
            for column in range(first, last):
                score += query[column] * past[keys_at + column]
            scores[lag] = score / math.sqrt(head_width) + lags[head, lag]
            best = max(best, scores[lag])
        total = 0.0
        for lag in range(len(scores)):
            scores[lag] = math.exp(scores[lag] - best)
            total += scores[lag]
        for lag in range(len(scores)):
            past = ring[(step - lag) % window]
            weight = np.float32(scores[lag] / total)
            for column in range(first, last):
                y[column] += weight * past[values_at + column]
    return y


@compiled
def _hidden(network: Trunk, embedded: Array, numbers: Array, cache: Array, step: int) -> Array:
    x = _added(_linear(network.numbers, numbers), embedded)
    for block in range(len(cache)):
        slot = cache[block, step % cache.shape[1]]
        slot[:] = 0
        _added(slot, _linear(network.qkv[block], _normed(x)))
        _added(x, _linear(network.out[block], _attended(cache[block], network.lags[block], step)))
        _added(x, _linear(network.down[block], _silu(_linear(network.up[block], _normed(x)))))
    return _normed(x)


@compiled_concurrent
def decide(network: Trunk, choices: Array, picks: Array, seen: Array, cache: Array, step: int) -> tuple[Array, Array]:
    """ActionGPT's scores, and what `move` needs."""
    hidden = _hidden(network, _embedded(network.knots, picks), seen, cache, step)
    return _linear(choices, hidden), hidden


@compiled
def move(knots: Array, layers: tuple[Array, ...], hidden: Array, picks: Array, seen: Array, timing: Array) -> Array:
    """The nine numbers from which ActionGPT's root motion is put together."""
    x = np.concatenate((hidden * np.float32(0.25), _embedded(knots, picks), seen, timing))
    return _linear(layers[2], _silu(_linear(layers[1], _silu(_linear(layers[0], x)))))


@compiled_concurrent
def pose(network: Trunk, layers: tuple[Array, ...], picks: Array, numbers: Array, cache: Array, step: int) -> Array:
    """PoseGPT's output, from its direct layer and its head."""
    embedded = _embedded(network.knots, picks)
    return _added(_linear(layers[0], embedded), _linear(layers[1], _hidden(network, embedded, numbers, cache, step)))


@compiled
def read_pose(numbers: Array, joints: Array, count: int) -> tuple[Array, Array, Array]:
    """The hips, the rotations (`count`, 4) and the feet's contacts in PoseGPT's output, which turns these `joints`."""
    numbers = numbers.astype(np.float64)
    rotations = np.zeros((count, 4))
    rotations[:, 0] = 1.0
    at = 3
    for joint in joints:  # each has the first two columns of its matrix
        put(rotations, joint, turn_from(as_vec(numbers[at:]), as_vec(numbers[at + 3 :])))
        at += 6
    return numbers[:3], rotations, numbers[at:]

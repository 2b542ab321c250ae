"""What a rollout asks of any pair of networks: ours, or the paper's."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from ...world.geometry.arrays import Array
from ...world.geometry.rows import Rows
from ...world.planner.commands import Command
from ...world.terrain.terrain import Terrain
from .decoder import Decoder
from .transformer import Cache, Transformer

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Moment:
    """N fights after a step, as the rules have left them. The second axis is the body."""

    terrain: Terrain
    clock: Array
    roots: Array
    yaws: Array
    motion: Array
    patch: Array  # a `marked_patch`
    pose: Array  # (N, 258)
    points: tuple[Array, ...]  # per body, (N, P, 3)


class InferenceModel(ABC):
    """Both networks, arranged for playing. Hold `lock` for the whole of a step: its calls share static memory."""

    def __init__(self, action: Transformer, pose: Transformer) -> None:
        self.lock, self.device = threading.Lock(), pose.positions.device
        self.decoders = Decoder(action), Decoder(pose)
        self.seconds = 0.0  # spent in the networks so far
        self._batches: dict[int, StepBatch] = {}

    def new_caches(self) -> list[Cache]:
        return [Cache(decoder.transformer.config, 1, self.device) for decoder in self.decoders]

    def batch(self, count: int) -> "StepBatch":
        """The one for a single fight is kept. Of the others, which can be large, only the latest is."""
        if count not in self._batches:
            self._batches = {size: each for size, each in self._batches.items() if size == 1 or count == 1}
            self._batches[count] = self._new_batch(count)
        return self._batches[count]

    @abstractmethod
    def opening(self, moment: Moment) -> tuple[Rows, list[Cache]]:
        """What one fight has seen before its first step, and its caches. The moment's pose is the rest pose."""

    @abstractmethod
    def see(self, moment: Moment) -> Rows:
        """What the networks read of a step: the next step's `before`."""

    @abstractmethod
    def _new_batch(self, count: int) -> "StepBatch": ...


class StepBatch(ABC):
    """One step of N fights. Call `decide`, `move` and `pose` in that order, in inference mode."""

    def __init__(self, weights: InferenceModel, count: int) -> None:
        self._model, self._count = weights, count

    @abstractmethod
    def decide(self, before: Any, caches: Sequence[Any], commands: Sequence[Sequence[Command]] = ()) -> list[Array]:
        """Per body, scores (N, actions) for this step's action. `caches` are ActionGPT's."""

    @abstractmethod
    def move(self, clock: Array, caches: Sequence[Cache] = ()) -> Array:
        """Each root's (x, z, turn) (N, 2, 3), given the actions that were chosen. `caches` are PoseGPT's."""

    @abstractmethod
    def pose(self, before: Any, clock: Array, motion: Array, patch: Array, caches: Sequence[Any]) -> list[Array]:
        """The poses (N, 258), and a logit per foot for being on the ground. `caches` are PoseGPT's."""


def timed(method: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(method)
    def counting(calls: StepBatch, *arguments: Any) -> Result:
        began, result = time.perf_counter(), method(calls, *arguments)
        calls._model.seconds += time.perf_counter() - began
        return result

    return counting

"""Lets networks that play a monster and a hunter together drive the loop: a version 1 pack's, or the paper's."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch

from ...world.body.bodies import Bodies, layout_of
from ...world.body.bridge import fit_pose, fit_rigid
from ...world.geometry.arrays import Array
from ...world.motion.features import height_patch
from ...world.motion.fighter import LiveFighter, RawPose
from ...world.planner.commands import Command
from ...world.state import MONSTER, POINTS, POSE_COLUMNS
from ..interface import Networks
from .features import marked_patch
from .inference import InferenceModel, Moment
from .steps import clock_row

Item = TypeVar("Item")


class PairPlayer(Networks):
    imitates_reactions = True

    def __init__(self, model: InferenceModel, cast: Bodies) -> None:
        self._model, self._order = model, layout_of(cast).order
        self._cast = tuple(self._swapped(cast))

    @contextmanager
    def stepping(self) -> Iterator[None]:
        with self._model.lock, torch.inference_mode():
            self._batch = self._model.batch(1)
            yield

    def begin(self, fighters: Sequence[LiveFighter]) -> None:
        self._clock, self._patch = self._clock_of(fighters), self._patch_of(fighters)
        rest = np.concatenate([body.skeleton.rest[1:].ravel() for body in self._cast])
        self._before, self._caches = self._model.opening(self._moment(fighters, rest))

    def decide(self, fighters: Sequence[LiveFighter], commands: Sequence[Command]) -> list[Array]:
        scores = self._batch.decide(self._before, self._caches[:1], [self._swapped(commands)])
        return self._swapped([each[0].astype(float) for each in scores])

    def move(self, fighters: Sequence[LiveFighter]) -> list[Array]:
        self._clock = self._clock_of(fighters)
        return self._swapped(list(self._batch.move(self._clock, self._caches[1:])[0].astype(float)))

    def pose(self, fighters: Sequence[LiveFighter]) -> list[RawPose]:
        self._patch, motion = self._patch_of(fighters), self._placed(fighters)[2]
        numbers, contacts = self._batch.pose(self._before, self._clock, motion, self._patch, self._caches[1:])
        blocks = np.split(numbers[0].astype(float).reshape(-1, 3), [POINTS[MONSTER] - 1])
        poses = []
        for body, block, feet in zip(
            self._cast, blocks, np.split(contacts[0], [len(self._cast[0].skeleton.legs)]), strict=True
        ):
            points = np.vstack([np.zeros(3), block])
            pose = fit_pose(body.skeleton, fit_rigid(body.skeleton, np.nan_to_num(points)), np.eye(3), rigid=True)
            poses.append(RawPose(pose.hips, pose.rotations, (feet > 0) * 1.0, points))
        return self._swapped(poses)

    def observe(self, fighters: Sequence[LiveFighter], state: Array) -> None:
        self._before = self._model.see(self._moment(fighters, state[POSE_COLUMNS]))

    def copy(self) -> "PairPlayer":
        twin = copy.copy(self)
        with self._model.lock, torch.inference_mode():
            twin._caches = [cache.copy() for cache in self._caches]
        return twin

    @property
    def cache_bytes(self) -> int:
        return sum(cache.tokens.nbytes + cache.layers.nbytes for cache in self._caches)

    def _swapped(self, items: Sequence[Item]) -> list[Item]:
        """Between the order of the fight and that of the networks, which have the monster first."""
        return [items[place] for place in self._order]

    def _clock_of(self, fighters: Sequence[LiveFighter]) -> Array:
        return clock_row(self._cast, [each.playing for each in self._swapped(fighters)])[None]

    def _placed(self, fighters: Sequence[LiveFighter]) -> list[Array]:
        """Roots (1, 2, 3), yaws (1, 2) and their last motions (1, 2, 4)."""
        return [
            np.array([[getattr(each, name) for each in self._swapped(fighters)]]) for name in ("root", "yaw", "motion")
        ]

    def _patch_of(self, fighters: Sequence[LiveFighter]) -> Array:
        return marked_patch(height_patch(fighters[0].terrain, *self._placed(fighters)[:2]))

    def _moment(self, fighters: Sequence[LiveFighter], pose: Array) -> Moment:
        roots, yaws, motion = self._placed(fighters)
        points = tuple(each.points[None] for each in self._swapped(fighters))
        return Moment(fighters[0].terrain, self._clock, roots, yaws, motion, self._patch, pose[None], points)

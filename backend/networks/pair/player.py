"""Lets networks that play a monster and a hunter together drive the loop: a version 1 pack's, or the paper's."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch

from ...world.body.bodies import Bodies, Body, layout_of
from ...world.body.bridge import fit_pose, fit_rigid
from ...world.fighters.setting import Setting
from ...world.fighters.state import Fighters, RawPose
from ...world.geometry.arrays import Array
from ...world.planner.commands import Command
from ...world.state import MONSTER, POINTS, POSE_COLUMNS
from ...world.terrain.patch import height_patch
from ..interface import Networks
from .features import marked_patch
from .inference import InferenceModel, Moment
from .steps import clock_row

Item = TypeVar("Item")


class PairPlayer(Networks):
    imitates_reactions = True
    plays_own_falls = True

    def __init__(self, model: InferenceModel, cast: Bodies) -> None:
        self._model, self._order = model, layout_of(cast).order
        self._cast = tuple(self._swapped(cast))

    @contextmanager
    def stepping(self) -> Iterator[None]:
        with self._model.lock, torch.inference_mode():
            self._batch = self._model.batch(1)
            yield

    def begin(self, setting: Setting, fighters: Fighters) -> None:
        self._clock = self._clock_of(fighters)
        self._patch = self._patch_of(setting, fighters)
        rest = np.concatenate([body.skeleton.rest[1:].ravel() for body in self._cast])
        self._before, self._caches = self._model.opening(self._moment(setting, fighters, rest))

    def decide(self, setting: Setting, fighters: Fighters, commands: Sequence[Command]) -> list[Array]:
        scores = self._batch.decide(self._before, self._caches[:1], [self._swapped(commands)])
        return self._swapped([each[0].astype(float) for each in scores])

    def move(self, setting: Setting, fighters: Fighters) -> list[Array]:
        self._clock = self._clock_of(fighters)
        moves = self._batch.move(self._clock, self._caches[1:])[0]
        return self._swapped(list(moves.astype(float)))

    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        self._patch = self._patch_of(setting, fighters)
        motion = self._as_batch(fighters.roots.motion)
        numbers, logits = self._batch.pose(self._before, self._clock, motion, self._patch, self._caches[1:])
        joints = np.split(numbers[0].astype(float).reshape(-1, 3), [POINTS[MONSTER] - 1])
        feet = np.split(logits[0], [len(self._cast[MONSTER].skeleton.legs)])
        return self._swapped(list(map(_fitted, self._cast, joints, feet)))

    def observe(self, setting: Setting, fighters: Fighters, state: Array) -> None:
        self._before = self._model.see(self._moment(setting, fighters, state[POSE_COLUMNS]))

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

    def _as_batch(self, values: Array) -> Array:
        """Values (2, ...) by fighter, as a batch of one fight in the networks' order."""
        return values[None, list(self._order)]

    def _clock_of(self, fighters: Fighters) -> Array:
        return clock_row(self._cast, self._swapped(fighters.actions.playing))[None]

    def _patch_of(self, setting: Setting, fighters: Fighters) -> Array:
        roots = fighters.roots
        return marked_patch(height_patch(setting.terrain, self._as_batch(roots.place), self._as_batch(roots.yaw)))

    def _moment(self, setting: Setting, fighters: Fighters, pose: Array) -> Moment:
        """The fight as the networks read it, with these columns of the state as its `pose`."""
        roots = fighters.roots
        return Moment(
            terrain=setting.terrain,
            clock=self._clock,
            roots=self._as_batch(roots.place),
            yaws=self._as_batch(roots.yaw),
            motion=self._as_batch(roots.motion),
            patch=self._patch,
            pose=pose[None],
            points=tuple(each[None] for each in self._swapped(fighters.postures.points)),
        )


def _fitted(body: Body, joints: Array, foot_logits: Array) -> RawPose:
    """The pose in rotations that comes nearest to the `joints` which the networks have placed."""
    points = np.vstack([np.zeros(3), joints])
    rigid = fit_rigid(body.skeleton, np.nan_to_num(points))
    pose = fit_pose(body.skeleton, rigid, np.eye(3), rigid=True)
    return RawPose(pose.hips, pose.rotations, (foot_logits > 0).astype(float), points)

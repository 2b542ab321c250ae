"""The baseline for PoseGPT: the same loop, choices and rules, with each pose looked up in a table of clips."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..networks.bodies.player import BodyPlayer, CompiledBody
from ..networks.dynamics import Dynamics
from ..networks.interface import Networks
from ..networks.pair.cached_model import Batch, CachedModel, NetworkInputs
from ..networks.pair.inference import InferenceModel
from ..networks.pair.networks import PairNetworks
from ..networks.pair.player import PairPlayer
from ..networks.pair.steps import ACTION, BLEND, OUTGOING, OUTGOING_PROGRESS, PROGRESS
from ..networks.pair.transformer import Cache
from ..training.clips.cross_fading import cross_faded
from ..training.clips.library import Library
from ..world.body.bodies import Bodies
from ..world.body.bridge import pose_points
from ..world.fighters.setting import Setting
from ..world.fighters.state import Fighters, RawPose
from ..world.geometry.arrays import Array


class ClipTable(Dynamics):
    """`dynamics` without its PoseGPT. The clips are cross-faded, and know nothing of slopes, strides or turns.

    The `libraries` are the monster's, the hunter's, and then any others.
    """

    def __init__(self, dynamics: Dynamics, libraries: Sequence[Library]) -> None:
        super().__init__(dynamics.config, dynamics.cast, dynamics.bodies, lambda: dynamics.pair)
        self._libraries = libraries

    def networks_for(self, cast: Bodies) -> Networks:
        if self.needs_pair(cast):
            return PairPlayer(self._pair_model, cast)
        bodies = [self.bodies[body.kind] for body in cast]
        return _TablePlayer(bodies, {each.body.name: each for each in self._libraries})

    @cached_property
    def _pair_model(self) -> InferenceModel:
        return _Model(self.pair, self._libraries[: len(self.cast)])


class _TablePlayer(BodyPlayer):
    def __init__(self, bodies: Sequence[CompiledBody], libraries: dict[str, Library]) -> None:
        super().__init__(bodies)
        self._libraries = libraries

    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        self._step += 1
        playing = zip(setting.bodies, fighters.actions.playing, strict=True)
        return [cross_faded(self._libraries[body.kind], now, body.scale) for body, now in playing]


class _Model(CachedModel):
    def __init__(self, pair: PairNetworks, libraries: Sequence[Library]) -> None:
        super().__init__(pair.action_gpt, pair.pose_gpt, pair.cast)
        self._libraries = libraries

    def _new_batch(self, count: int) -> Batch:
        return _Batch(self, count, self._libraries)


class _Batch(Batch):
    def __init__(self, model: CachedModel, count: int, libraries: Sequence[Library]) -> None:
        super().__init__(model, count)
        self._libraries = libraries

    def pose(
        self, before: NetworkInputs, clock: Array, motion: Array, patch: Array, caches: Sequence[Cache]
    ) -> list[Array]:
        fights = [
            [np.concatenate(part) for part in zip(*map(_look_up, self._libraries, row), strict=True)] for row in clock
        ]
        return [np.array(column) for column in zip(*fights, strict=True)]


def _look_up(library: Library, clock: Array) -> tuple[Array, Array]:
    """One body's columns of the pose, and for each foot a number that is positive while it is down."""
    (old, old_at), (new, new_at) = (
        (library.clips[int(clock[action])], clock[progress, None])
        for action, progress in ((OUTGOING, OUTGOING_PROGRESS), (ACTION, PROGRESS))
    )
    blend = clock[BLEND, None]
    points = pose_points(library.body.skeleton, old.pose_at(old_at).blended(new.pose_at(new_at), blend))
    down = (1 - blend) * old.at(old.contacts, old_at) + blend * new.at(new.contacts, new_at)
    return points[0, 1:].ravel(), down[0] - 0.5

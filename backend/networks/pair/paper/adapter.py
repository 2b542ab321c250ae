"""The paper's networks behind the interface of our pair's. What they do differently from ours ends here.

They have no clock, read absolute headings, sense the ground round the monster alone, want to know the next action, take
the roots from PoseGPT, and say nothing of feet.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ....files import write_bytes
from ....world import state as layout
from ....world.body.bodies import Bodies
from ....world.geometry.arrays import Array
from ....world.geometry.rotations import length, rotate, wrap, yaw_matrix, yaw_of
from ....world.geometry.rows import Rows
from ....world.planner.commands import Command
from ....world.state import MONSTER, STEP_RATE
from ..config import WEIGHTS_FILE, DynamicsConfig
from ..inference import InferenceModel, Moment, StepBatch, timed
from ..networks import PairNetworks
from ..steps import ACTION, PROGRESS
from ..transformer import Cache
from .caching import Cached, prime
from .features import PaperFeatures
from .networks import STATE, TOKENS, PaperNetworks, rows_of, with_tokens

OPENINGS = "openings"  # the weight (K, S, ...) that has the rows of each seed
REST_STEPS = 5  # of idling at the end of a one-shot. A token that never changes would not start it again
_TOUCHING, _SLIDING = 0.06, 1.3  # of the leg's length, and metres a second: a toe under both is on the ground


class PaperPair(PairNetworks):
    openings: Tensor

    def __init__(
        self, config: DynamicsConfig, cast: Bodies, senses: PaperFeatures, weights: Mapping[str, Tensor]
    ) -> None:
        super().__init__(config, cast)
        self.networks = PaperNetworks(
            config, senses, {name: each for name, each in weights.items() if name != OPENINGS}
        )
        self.register_buffer(OPENINGS, weights[OPENINGS])
        for body, count in zip(cast, self.networks.vocabularies, strict=True):
            if [action.id for action in body.actions] != list(range(count)):
                raise ValueError(f"the {body.name}'s actions are not the networks' tokens")

    def save(self, folder: Path) -> None:
        """As float32, so that they stay the release's own numbers."""
        weights = {**self.networks.state_dict(), OPENINGS: self.openings}
        write_bytes(folder / WEIGHTS_FILE, safetensors.torch.save({name: each.cpu() for name, each in weights.items()}))

    def _add_networks(self) -> None:
        """They are sized by their weights, so the constructor adds them."""

    def _arranged(self) -> InferenceModel:
        return _CachedModel(self.networks, self.cast, self.openings.cpu().numpy())


@dataclass(frozen=True, eq=False)
class _Seen(Rows):
    tokens: Array
    steps: Array  # (N, 2, 3) of the roots
    yaws: Array
    pose: Array
    ground: Array
    floors: Array  # (N, feet) metres from each foot's root up to the ground under its toe


class _Deciding(Cache):
    health: Array
    turned: Array  # (2,) radians from each body's heading in the scene to the one that the networks know it by


class _Posing(Cache):
    toes: Array  # (feet, 3) where PoseGPT last put them, in their root's frame


class _CachedModel(InferenceModel):
    @torch.inference_mode()
    def __init__(self, networks: PaperNetworks, cast: Bodies, openings: Array) -> None:
        super().__init__(networks.action.transformer, networks.pose.transformer)
        self.networks, self.cast, self._openings = networks, cast, openings
        self._rests_from = [
            np.array(
                [np.inf if each.loops else 1 - (REST_STEPS + 0.5) / (each.seconds * STEP_RATE) for each in body.actions]
            )
            for body in cast
        ]
        self._idles = [body.actions.idle.id for body in cast]
        feet = [(index, toe, body.skeleton) for index, body in enumerate(cast) for toe in body.skeleton.toes]
        self.owners = np.array([index for index, _, _ in feet])
        self._toes = np.array([index * (layout.POINTS[MONSTER] - 1) + toe - 1 for index, toe, _ in feet])
        self.soles = np.array([each.radii[toe] + _TOUCHING * each.leg_length for _, toe, each in feet])

    @torch.inference_mode()
    def opening(self, moment: Moment) -> tuple[Rows, list[Cache]]:
        """The fight goes on from the seed whose bodies face each other most nearly as ours do, turned to match."""
        lasts = self.networks.restored(self._openings[:, -1, STATE])
        turned = wrap(_yaws(lasts) - moment.yaws)
        best = int(np.abs(wrap(turned[:, 0] - turned[:, 1])).argmin())
        rows, config = self._openings[best], self.networks.config
        before = self.see(replace(moment, pose=lasts[best, None].take(layout.POSE_COLUMNS, 1)))
        deciding, posing = _Deciding(config.action, 1, self.device), _Posing(config.pose, 1, self.device)
        prime(self.networks.action, rows, deciding)
        prime(self.networks.pose, with_tokens(rows, np.concatenate([rows[1:, TOKENS], before.tokens])), posing)
        deciding.health, deciding.turned, posing.toes = np.ones(2), turned[best], self.toes(before.pose)[0]
        return before, [deciding, posing]

    def see(self, moment: Moment) -> _Seen:
        def heights(points: Array, reference: Array) -> Array:
            return moment.terrain.ground(points, reference).height

        ground = self.networks.senses.read(heights, moment.points[MONSTER], yaw_matrix(moment.yaws[:, MONSTER]))
        toes = [points.take(body.skeleton.toes, 1) for body, points in zip(self.cast, moment.points, strict=True)]
        levels = moment.roots[:, self.owners, 1]
        floors = np.nan_to_num(heights(np.concatenate(toes, 1), levels) - levels)
        return _Seen(self.tokens(moment.clock), moment.motion[..., :3], moment.yaws, moment.pose, ground, floors)

    def tokens(self, clock: Array) -> Array:
        playing = clock[..., ACTION].astype(int)
        ends = np.stack([limits[playing[:, body]] for body, limits in enumerate(self._rests_from)], 1)
        return np.where(clock[..., PROGRESS] > ends, self._idles, playing)

    def toes(self, pose: Array) -> Array:
        return pose.reshape(len(pose), -1, 3).take(self._toes, 1)

    def _new_batch(self, count: int) -> StepBatch:
        return _Batch(self, count)


class _Batch(StepBatch):
    def __init__(self, model: _CachedModel, count: int) -> None:
        super().__init__(model, count)
        self._paper, self._networks = model, model.networks
        self._action = Cached(self._networks.action, model.decoders[0], count)
        self._pose = Cached(self._networks.pose, model.decoders[1], count)

    @timed
    def decide(
        self, before: _Seen, caches: Sequence[_Deciding], commands: Sequence[Sequence[Command]] = ()
    ) -> list[Array]:
        self._yaws = before.yaws + [cache.turned for cache in caches]
        state = np.zeros((self._count, layout.STATE_SIZE))
        state[:, layout.POSE_COLUMNS] = before.pose
        for body in range(2):
            layout.write_root(state, body, yaw_matrix(self._yaws[:, body]), before.steps[:, body])
        normalised = np.where(self._networks.constant, 0.0, self._networks.normalised(state))
        goals = [list(map(_goal, *each)) for each in zip(before.tokens.tolist(), commands, strict=True)]
        health = np.array([cache.health for cache in caches])
        self._rows = rows_of(normalised, before.tokens, np.array(goals), health, before.ground)
        scores, health = self._networks.decided(self._action(self._rows, caches))
        for cache, own in zip(caches, health, strict=True):
            cache.health = own
        return scores

    @timed
    def move(self, clock: Array, caches: Sequence[Cache] = ()) -> Array:
        outputs = self._pose(with_tokens(self._rows, self._paper.tokens(clock)), caches)
        self._state = self._networks.restored(self._networks.posed(outputs))
        self._steps = np.stack([self._state[:, columns] for columns in layout.ROOT_STEP], 1)
        self._turns = wrap(_yaws(self._state) - self._yaws)
        return np.concatenate([self._steps[..., ::2], self._turns[..., None]], 2)

    def pose(self, before: _Seen, clock: Array, motion: Array, patch: Array, caches: Sequence[_Posing]) -> list[Array]:
        """A foot is judged by the motion that PoseGPT meant, so that it still stands when a path moves the root."""
        pose, owners = self._state[:, layout.POSE_COLUMNS], self._paper.owners
        toes, steps = self._paper.toes(pose), self._steps[:, owners]
        moved = rotate(yaw_matrix(self._turns[:, owners]), toes + steps) - [cache.toes for cache in caches]
        slow = _SLIDING / STEP_RATE + 0.5 * length(steps) - length(moved[..., ::2])
        for cache, own in zip(caches, toes, strict=True):
            cache.toes = own
        return [pose, np.minimum(self._paper.soles + before.floors - toes[..., 1], slow[..., 0])]


def _goal(token: int, command: Command) -> int:
    """The release reads the next different action from a recording. We have the animator's keys, or else no change."""
    return next((each for each in command.action.upcoming if each != token), token)


def _yaws(state: Array) -> Array:
    return np.stack([yaw_of(layout.root_rotation(state, body)) for body in range(2)], -1)

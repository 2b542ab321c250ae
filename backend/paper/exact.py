"""The release's own rollout: from a recorded seed, at temperature 0, with no rules."""

from dataclasses import dataclass

import numpy as np
import torch

from ..networks.pair.decoder import Decoder
from ..networks.pair.paper.caching import Cached, prime
from ..networks.pair.paper.features import Heights
from ..networks.pair.paper.networks import GROUND, HEALTH, STATE, TOKENS, Network, PaperNetworks, rows_of, with_tokens
from ..networks.pair.transformer import Cache
from ..world.body.bridge import world_points
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import rotate
from ..world.state import HUNTER, MONSTER, ROOT_STEP, root_rotation


@dataclass(frozen=True, eq=False)
class Seed:
    state: Array  # (S, 276)
    tokens: Array  # (S, 2)
    anchors: Array  # (2, 3) the monster's root on the first of these steps, and the hunter's on the one after the last


@dataclass(frozen=True, eq=False)
class Played:
    state: Array  # (T, 276) for the seed's steps too, as are the next three
    tokens: Array
    ground: Array  # the patch, then the clearances
    health: Array
    points: tuple[Array, ...]  # per body, for the steps after the seed
    first_scores: list[Array]


def seed_rows(networks: PaperNetworks, seed: Seed, goals: Array, heights: Heights) -> Array:
    normalised = networks.normalised(seed.state)
    ground = _ground(networks, normalised, seed, heights)
    return rows_of(normalised, seed.tokens, goals[: len(ground)], np.ones((len(ground), 2)), ground)


@torch.inference_mode()
def roll_out(
    networks: PaperNetworks,
    seed: Seed,
    goals: Array,
    heights: Heights,
    forced: Array | None = None,
    cached: bool = False,
) -> Played:
    """As many steps as `goals` (T, 2) has rows. `forced` has the hunter's tokens for those after the seed.

    Unless `cached`, both networks compute their whole window for each step.
    """
    rows = seed_rows(networks, seed, goals, heights)
    first = len(seed.state)
    first_scores: list[Array] = []
    action, pose = (_Windows(each, cached) for each in (networks.action, networks.pose))
    for step in range(first, len(goals)):
        logits, health = networks.decided(action(rows))
        tokens = np.array([[each.argmax() for each in logits]])
        if forced is not None:
            tokens[0, HUNTER] = forced[step - first]
        normalised = networks.posed(pose(with_tokens(rows, np.concatenate([rows[1:, TOKENS], tokens]))))
        ground = _ground(networks, np.concatenate([rows[:, STATE], normalised]), seed, heights, slice(-1, None))
        rows = np.concatenate([rows, rows_of(normalised, tokens, goals[step, None], health, ground)])
        first_scores = first_scores or [each[0] for each in logits]
    state = networks.restored(rows[:, STATE])
    points = _anchored(state, seed, MONSTER)[first:], _anchored(state[first:], seed, HUNTER)
    return Played(state, rows[:, TOKENS].astype(int), rows[:, GROUND], rows[:, HEALTH], points, first_scores)


class _Windows:
    """A network's outputs (1, ...) for a fight's rows so far. Each call must have one more than the last."""

    def __init__(self, network: Network, cached: bool) -> None:
        self._network, self._config = network, network.transformer.config
        self._cached = Cached(network, Decoder(network.transformer), 1) if cached else None
        self._cache = Cache(self._config, 1, network.first.device)

    def __call__(self, rows: Array) -> Array:
        if self._cached is None:
            window = torch.from_numpy(rows[None, -self._config.window :])
            return self._network(window.to(self._network.first.device)).cpu().numpy()
        if not self._cache.length:
            prime(self._network, rows[:-1], self._cache)
        return self._cached(rows[-1:], [self._cache])


def _ground(
    networks: PaperNetworks, normalised: Array, seed: Seed, heights: Heights, steps: slice = slice(None)
) -> Array:
    state = networks.restored(normalised)
    return networks.senses.read(heights, _anchored(state, seed, MONSTER)[steps], root_rotation(state[steps], MONSTER))


def _anchored(state: Array, seed: Seed, body: int) -> Array:
    """World points for which the root of the first row is the body's anchor, whatever that row's own step is."""
    first_step = rotate(root_rotation(state[0], body), state[0, ROOT_STEP[body]].astype(float))
    return world_points(state, seed.anchors[body] - first_step, body)

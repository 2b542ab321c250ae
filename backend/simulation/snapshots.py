"""Rollouts as they stood at earlier steps, so that a run after an edit can start from the last one before it."""

import hashlib
from collections import OrderedDict

from ..world.choreography.choreography import Choreography
from ..world.geometry.arrays import Array
from ..world.terrain.terrain import Terrain
from .rollout import Rollout

_MAX_BYTES = 96 * 2**20
_OVERHEAD = 64 * 2**10  # bytes, besides the caches
_NO_GROUND = Terrain.flat()  # in place of a large terrain, which must not be kept alive


class Snapshots:
    """Each is found by the rows that led to it, so takes that begin alike share them. The oldest are dropped."""

    def __init__(self) -> None:
        self._rollouts: OrderedDict[bytes, Rollout] = OrderedDict()

    def keep(self, history: "History", rollout: Rollout) -> None:
        self._rollouts[history.key] = rollout.copy(terrain=_NO_GROUND)
        self._rollouts.move_to_end(history.key)
        while len(self._rollouts) > max(_MAX_BYTES // (rollout.cache_bytes + _OVERHEAD), 1):
            self._rollouts.popitem(last=False)

    def find(self, key: bytes, choreography: Choreography, terrain: Terrain) -> Rollout | None:
        if key not in self._rollouts:
            return None
        self._rollouts.move_to_end(key)
        return self._rollouts[key].copy(choreography, terrain)


class History:
    """A digest of a fight so far.

    In two sets, fighters may move alike for a while on other routes, or on another mover. So those count too.
    """

    def __init__(self, choreography: Choreography, terrain: Terrain, origins: Array) -> None:
        bodies = [(each.body, each.scale, each.outfit.to_json()) for each in choreography.roster]
        fighters = choreography.teams, bodies, bool(choreography.props)  # with props they have more actions
        movers = [each.shape.digest for each in terrain.movers]
        self._digest = hashlib.sha256(repr((choreography.rules, fighters, movers)).encode() + origins.tobytes())

    def add(self, state: Array, searches: Array) -> None:
        """Add one step's rows."""
        self._digest.update(state.tobytes() + searches.tobytes())

    @property
    def key(self) -> bytes:
        return self._digest.digest()

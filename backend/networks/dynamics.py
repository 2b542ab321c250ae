"""A pack's networks, and which of them play a fight."""

import copy
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Self

from ..hardware import one_numpy_thread
from ..world.body.bodies import Bodies
from ..world.body.performers.performer import playback_of
from ..world.choreography.choreography import Choreography
from ..world.choreography.fighters import cast_from
from .bodies.batched import Library, TorchLibrary
from .bodies.performers import PerformerPlayer
from .bodies.player import BodyPlayer, CompiledBody
from .interface import Networks
from .pair.config import DynamicsConfig

if TYPE_CHECKING:
    from .pair.networks import PairNetworks


class Dynamics:
    """Each body's own networks, and the pair's, which play a monster and a hunter together.

    `config` and `cast` are the pair's. Only its networks need torch, so `load_pair` is not called until they are used.
    """

    def __init__(
        self,
        config: DynamicsConfig,
        cast: Bodies,
        bodies: Mapping[str, CompiledBody],
        load_pair: Callable[[], "PairNetworks"],
        crowd_device: str | None = None,
    ) -> None:
        """With a `crowd_device`, torch plays crowds there. Otherwise numpy does."""
        self.crowd_device = crowd_device
        self.config = config
        self.cast = cast
        self.bodies = dict(bodies)
        self._load_pair = cache(load_pair)  # copies of this object share the one result

    @staticmethod
    def of_pair(pair: "PairNetworks") -> "Dynamics":
        """Wrap a pair's networks that are already in memory, so that they can play."""
        return Dynamics(pair.config, pair.cast, {}, lambda: pair)

    @property
    def pair(self) -> "PairNetworks":
        """The pair's networks. The first use imports torch and reads their file."""
        return self._load_pair()

    def pair_alone(self) -> Self:
        """Return a copy without the bodies' own networks, so that the pair's play."""
        twin = copy.copy(self)
        twin.bodies = {}
        return twin

    def bodies_alone(self) -> Self:
        """Return a copy without the pair's networks, which can be sent to another process."""
        twin = copy.copy(self)
        del twin._load_pair
        return twin

    def cast_of(self, choreography: Choreography) -> Bodies:
        """Return the body of each of the choreography's fighters."""
        own = {name: each.body for name, each in self.bodies.items()}
        return cast_from(choreography, own, self.cast)

    def needs_pair(self, cast: Bodies) -> bool:
        """Tell whether the pair's networks play this cast, as they do unless every body has its own."""
        return any(body.kind not in self.bodies for body in cast)

    def networks_for(self, cast: Bodies) -> Networks:
        """Return the networks for one fight of this cast, with empty caches."""
        if self.needs_pair(cast):
            from .pair.player import PairPlayer

            return PairPlayer(self.pair.inference_model(), cast)
        bodies = [self.bodies[body.kind] for body in cast]
        if any(playback_of(body) for body in cast):
            return PerformerPlayer(bodies)
        return BodyPlayer(bodies)

    def crowd_library(self) -> Library:
        """What computes the networks of crowds."""
        return TorchLibrary(self.crowd_device) if self.crowd_device else Library()

    def threads_for(self, choreography: Choreography) -> AbstractContextManager[object]:
        """Return a context that limits the threads to as many as this fight's networks gain from."""
        if self.needs_pair(self.cast_of(choreography)):
            from ..devices import threads_for

            return threads_for(self.pair)
        return one_numpy_thread()

"""What the loop asks of a fight's networks: each body's own, or a pair's that play both together."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from ..world.body.bodies import Bodies, Body
from ..world.choreography.choreography import Choreography
from ..world.fighters.setting import Setting
from ..world.fighters.state import Fighters, RawPose
from ..world.geometry.arrays import Array
from ..world.planner.commands import Command
from ..world.wings.wingbeats import Wingbeats


class Networks(ABC):
    """The networks of one fight, with their caches. Each step calls `decide`, `move`, `pose` and `observe`.

    They only read the fighters' state. Their results are lists by fighter.
    """

    imitates_reactions = False  # whether they may begin a reaction that no contact has caused
    plays_own_falls = False  # whether their poses stay in a fall, so that no rag doll takes over

    def stepping(self) -> AbstractContextManager[object]:
        """A context that the loop holds from `decide` to `pose`."""
        return nullcontext()

    def begin(self, setting: Setting, fighters: Fighters) -> None:  # noqa: B027
        """See the fighters before the first step."""

    @abstractmethod
    def decide(self, setting: Setting, fighters: Fighters, commands: Sequence[Command]) -> list[Array]:
        """Each fighter's scores for its next action."""

    @abstractmethod
    def move(self, setting: Setting, fighters: Fighters) -> list[Array]:
        """Each root's (x, z, turn), given the actions that were really chosen."""

    @abstractmethod
    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        """Each fighter's pose, given where the roots really went."""

    def wingbeats(self, index: int, fighter: Body) -> Wingbeats | None:
        """What a fighter flies with, or None if it cannot fly."""
        return None

    def observe(self, setting: Setting, fighters: Fighters, state: Array) -> None:  # noqa: B027
        """See the step as the solver has left it, with its row of the take's `state`."""

    @abstractmethod
    def copy(self) -> "Networks":
        """Networks that go on exactly as these would, with caches of their own."""

    @property
    @abstractmethod
    def cache_bytes(self) -> int: ...


class Casting(Protocol):
    """Whatever can supply a fight with bodies and with networks to play them: a pack, or the teacher."""

    def cast_of(self, choreography: Choreography) -> Bodies: ...

    def networks_for(self, cast: Bodies) -> Networks: ...

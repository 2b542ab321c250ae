"""What the loop asks of a fight's networks: each body's own, or a pair's that play both together."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from ..world.geometry.arrays import Array
from ..world.motion.fighter import LiveFighter, RawPose
from ..world.planner.commands import Command


class Networks(ABC):
    """The networks of one fight, with their caches. Each step calls `decide`, `move`, `pose` and `observe`."""

    imitates_reactions = False  # it may begin a reaction that no contact has caused

    def stepping(self) -> AbstractContextManager[object]:
        """Held from `decide` to `pose`."""
        return nullcontext()

    def begin(self, fighters: Sequence[LiveFighter]) -> None:  # noqa: B027
        """Before the first step."""

    @abstractmethod
    def decide(self, fighters: Sequence[LiveFighter], commands: Sequence[Command]) -> list[Array]:
        """Each fighter's scores for its next action."""

    @abstractmethod
    def move(self, fighters: Sequence[LiveFighter]) -> list[Array]:
        """Each root's (x, z, turn), given the actions that were really chosen."""

    @abstractmethod
    def pose(self, fighters: Sequence[LiveFighter]) -> list[RawPose]:
        """Given where the roots really went."""

    def observe(self, fighters: Sequence[LiveFighter], state: Array) -> None:  # noqa: B027
        """The step as the solver has left it."""

    @abstractmethod
    def copy(self) -> "Networks": ...

    @property
    @abstractmethod
    def cache_bytes(self) -> int: ...

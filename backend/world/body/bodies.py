"""The two bodies of a fight, as packs and takes describe them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ..state import BODIES, POINTS
from .actions import ActionSet
from .skeleton import Skeleton


@dataclass(frozen=True)
class Body:
    name: str
    skeleton: Skeleton
    actions: ActionSet
    reads_ahead: bool = False  # its networks are told which actions are keyed next

    @cached_property
    def described(self) -> str:
        return json.dumps(
            {**self.skeleton.to_json(), "actions": self.actions.to_json(), "reads_ahead": self.reads_ahead}
        )


Bodies = tuple[Body, ...]  # in the order of BODIES


def bodies_to_json(cast: Bodies) -> dict[str, Any]:
    return {body.name: json.loads(body.described) for body in cast}


def bodies_digest(cast: Bodies) -> str:
    return hashlib.sha256("".join(body.described for body in cast).encode()).hexdigest()


def bodies_from_json(data: dict[str, Any]) -> Bodies:
    """Raises KeyError, TypeError or ValueError for a damaged description."""
    cast = tuple(_body(name, json.dumps(data[name])) for name in BODIES)
    if tuple(len(body.skeleton.names) for body in cast) != POINTS:
        raise ValueError("the skeletons do not fit the state")
    return cast


@lru_cache(maxsize=8)
def _body(name: str, described: str) -> Body:
    """Takes from one pack share their bodies, and so all that has been worked out about them."""
    data = json.loads(described)
    return Body(
        name, Skeleton.from_json(data), ActionSet.from_json(name, data["actions"]), bool(data.get("reads_ahead"))
    )

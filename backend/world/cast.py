"""The two bodies of a fight, as packs and takes describe them."""

from dataclasses import dataclass
from typing import Any

from .actions import ActionSet
from .skeleton import Skeleton
from .state import BODIES, POINTS


@dataclass(frozen=True)
class Body:
    name: str
    skeleton: Skeleton
    actions: ActionSet


Cast = tuple[Body, ...]  # in the order of BODIES


def cast_to_json(cast: Cast) -> dict[str, Any]:
    return {body.name: {**body.skeleton.to_json(), "actions": body.actions.to_json()} for body in cast}


def cast_from_json(data: dict[str, Any]) -> Cast:
    """Raises KeyError, TypeError or ValueError for a damaged description."""
    cast = tuple(
        Body(name, Skeleton.from_json(data[name]), ActionSet.from_json(name, data[name]["actions"])) for name in BODIES
    )
    if tuple(len(body.skeleton.names) for body in cast) != POINTS:
        raise ValueError("the skeletons do not fit the state")
    return cast

"""The bodies of a pack and the fighters of a fight, as packs and takes describe them."""

import hashlib
import json
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..geometry.rotations import yaw_matrix
from ..state import BODIES, POINTS, Layout
from .actions.action import Action
from .actions.action_set import ActionSet
from .skeleton import Skeleton

_SECTORS = 16
_ROUNDING = 1e-6  # by which two computers' numbers for one body may differ
ELBOW_ROOM = 0.27  # metres


@dataclass(frozen=True)
class Body:
    """In a fight's cast it is one fighter: `name` is the fighter's, and the skeleton and actions have its size."""

    name: str
    skeleton: Skeleton
    actions: ActionSet
    reads_ahead: bool = False  # its networks are told which actions are keyed next
    of: str = ""  # the body of a fighter that has a name of its own
    scale: float = 1.0
    rival_girth: float | None = None  # of the opponent that its attacks' ranges were measured against
    # Only a performer has these: digests of its meshes and, by their ids, of its clips; and how it holds its weapon.
    fit: str = ""
    clips: tuple[tuple[int, str], ...] = ()
    two_handed: bool = False

    def __hash__(self) -> int:
        """Caches are asked about a body on every step, and hashing all its actions would outlast the answer."""
        return hash((self.name, self.skeleton))

    @property
    def kind(self) -> str:
        return self.of or self.name

    def range_of(self, action: Action, target: "Body") -> float:
        """Metres between the roots from which an attack strikes that target."""
        return (
            action.range if self.rival_girth is None else action.range - self.rival_girth + girth_towards(target, self)
        )

    @cached_property
    def described(self) -> str:
        data = {**self.skeleton.to_json(), "actions": self.actions.to_json(), "reads_ahead": self.reads_ahead}
        own = {"scale": self.scale, "fit": self.fit, "clips": self.clips, "two_handed": self.two_handed}
        return json.dumps(data | own if self.fit or self.clips or self.two_handed else data)

    @cached_property
    def _without_clips(self) -> str:
        data = json.loads(self.described)
        data["actions"] = [action for action in data["actions"] if action["id"] not in dict(self.clips)]
        return json.dumps(
            data | {"scale": float(self.scale), "fit": self.fit, "clips": (), "two_handed": self.two_handed}
        )

    def plays_like(self, other: "Body") -> bool:
        """A clip that only one of them has makes no difference until it is keyed."""
        if not (self.clips or other.clips):
            return _are_alike(self.described, other.described)
        same_clips = all(dict(other.clips).get(identity, own) == own for identity, own in self.clips)
        return same_clips and _are_alike(self._without_clips, other._without_clips)


@lru_cache(maxsize=64)
def _are_alike(described: str, other: str) -> bool:
    """Whether two descriptions differ only in how they were rounded. Blender's numpy is not the backend's."""
    return described == other or _is_near(json.loads(described), json.loads(other))


def _is_near(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_near(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_near, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, abs_tol=_ROUNDING)
    return bool(one == other)


Bodies = tuple[Body, ...]  # a pack's pair in the order of BODIES, or a fight's cast in the order of its fighters


def girth_towards(body: Body, attacker: Body, angle: float = 0.0) -> float:
    """Metres from a body's root to where an attacker meets it, who comes from `angle` radians off its heading."""
    girths = _girths(body.skeleton, attacker.skeleton.height, attacker.scale)
    sector, share = divmod(angle / math.tau * _SECTORS, 1)
    return (1 - share) * girths[int(sector) % _SECTORS] + share * girths[(int(sector) + 1) % _SECTORS]


@lru_cache(maxsize=512)
def _girths(skeleton: Skeleton, height: float, scale: float) -> list[float]:
    """Return the metres that an attacker of that `height` keeps from the body's root, in each sector round it.

    A snout that is over the attacker's head is not in its way.
    """
    joints = skeleton.torso[skeleton.rest[skeleton.torso, 1] - skeleton.radii[skeleton.torso] < 0.9 * height]
    radii = skeleton.radii[joints]
    bearings = np.arange(_SECTORS) * math.tau / _SECTORS
    seen = skeleton.rest[joints] @ yaw_matrix(bearings)
    ahead = np.where(np.abs(seen[..., 0]) < radii + 2 * ELBOW_ROOM * scale, seen[..., 2] + radii, 0.0)
    return (ahead.max(1, initial=0.27 * skeleton.leg_length) + ELBOW_ROOM * scale).tolist()


def layout_of(cast: Bodies) -> Layout:
    return _layout(tuple(body.kind for body in cast), tuple(len(body.skeleton.names) for body in cast))


_layout = lru_cache(maxsize=16)(Layout.of)


@lru_cache(maxsize=64)
def as_fighter(body: Body, name: str, scale: float) -> Body:
    if (name, scale) == (body.name, 1):
        return body
    sized = _sized(body.skeleton, scale), body.actions.sized(name, scale)
    return Body(name, *sized, body.reads_ahead, body.name, scale, body.rival_girth and body.rival_girth * scale)


@lru_cache(maxsize=64)
def _sized(skeleton: Skeleton, scale: float) -> Skeleton:
    return skeleton.sized(scale)


def bodies_to_json(cast: Bodies) -> dict[str, Any]:
    return {body.name: json.loads(body.described) for body in cast}


def bodies_digest(cast: Bodies) -> str:
    return hashlib.sha256("".join(body.described for body in cast).encode()).hexdigest()


def play_alike(one: Bodies, other: Bodies) -> bool:
    return len(one) == len(other) and all(map(Body.plays_like, one, other))


def bodies_from_json(data: dict[str, Any]) -> Bodies:
    """Raises KeyError, TypeError or ValueError for a damaged description."""
    cast = tuple(body_from_json(name, data[name]) for name in BODIES)
    if tuple(len(body.skeleton.names) for body in cast) != POINTS:
        raise ValueError("the skeletons do not fit the state")
    return cast


def body_from_json(name: str, data: dict[str, Any], of: str = "", scale: float = 1.0) -> Body:
    """Raises KeyError, TypeError or ValueError for a damaged description."""
    return _body(name, json.dumps(data), of, scale)


@lru_cache(maxsize=64)
def _body(name: str, described: str, of: str, scale: float) -> Body:
    """Takes from one pack share their bodies, and so all that has been worked out about them."""
    data = json.loads(described)
    actions = ActionSet.from_json(name, data["actions"])
    clips = tuple((int(identity), str(digest)) for identity, digest in data.get("clips", ()))
    own = float(data.get("scale", scale)), None, str(data.get("fit", "")), clips, bool(data.get("two_handed"))
    return Body(name, Skeleton.from_json(data), actions, bool(data.get("reads_ahead")), of, *own)

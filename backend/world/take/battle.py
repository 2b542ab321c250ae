"""A battle: the motion of all the extras in a take's crowds, in a small part of the room that a named fighter takes.

Only the steps are kept, as rotations in whole numbers. `extra_poses` makes the scene frames from them.
"""

import json
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...archives import pack_arrays, unpack_arrays
from ..body.bodies import Body, body_from_json
from ..body.performers.postures import Posture
from ..body.skeleton import HIPS, Skeleton
from ..choreography.checked_json import decoded
from ..choreography.crowds import MAX_CAST
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, quaternion_from
from .many_postures import ManyPostures

OUTCOMES = ("guard", "flinch", "stagger", "death")
# One blow. `by` and `on` are places among the extras, `with` is the attacker's joint, and `part` the target's.
BLOW = np.dtype(
    [
        *((name, np.int32) for name in ("step", "by", "on", "with", "part", "outcome")),
        *((name, float, 3) for name in ("point", "normal")),
        ("speed", float),
    ]
)
_WHOLE = 2**14  # what a quaternion's 1 is stored as


@dataclass(frozen=True, eq=False)
class TroopMotion:
    """The K extras that have one body and one outfit, on each of T steps.

    Directions are the world's. Places are counted from each extra's root, in lengths of the body at its own size.
    """

    body: Body
    members: Array  # (K,) places among the extras, in rising order
    hips: Array  # (T, K, 3)
    turns: Array  # (T, K, J, 4) of the `turning_joints`, from the rest pose
    ankles: Array  # (T, K, legs, 3)
    planted: Array  # (T, K, legs)

    @classmethod
    def empty(cls, body: Body, members: Array, steps: int) -> "TroopMotion":
        shape, legs = (steps, len(members)), len(body.skeleton.legs)
        turns = np.zeros((*shape, len(turning_joints(body.skeleton)), 4), np.int16)
        hips = np.zeros((*shape, 3), np.float32)
        ankles = np.zeros((*shape, legs, 3), np.float32)
        return cls(body, members, hips, turns, ankles, np.zeros((*shape, legs), bool))

    def store(self, steps: Array | int, rows: Array, posture: Posture) -> None:
        skeleton = self.body.skeleton
        self.hips[steps, rows] = posture.hips
        self.turns[steps, rows] = np.rint(_WHOLE * quaternion_from(posture.turns[:, turning_joints(skeleton)]))
        self.ankles[steps, rows] = posture.points[:, skeleton.leg_joints[2]]

    def posture_on(self, steps: Array, rows: Array) -> Posture:
        """Of each of the `rows`, on its own step."""
        return posture_from(self.body.skeleton, self.hips[steps, rows], self.turns[steps, rows])


@dataclass(frozen=True, eq=False)
class Battle:
    """Of N extras on T steps. It has no names, so that it outlasts a renaming. It may have more steps than its take."""

    key: str  # a digest of all that it depends on
    crowds: Array  # (N,) each extra's crowd, as a place in the choreography
    numbers: Array  # (N,) from 1, in that crowd
    sizes: Array  # (N,) times that of its troop's body
    roots: Array  # (T, N, 3)
    yaws: Array  # (T, N)
    actions: Array  # (T, N) ids
    progress: Array  # (T, N)
    blows: Array  # BLOW records, in order of step
    troops: tuple[TroopMotion, ...]

    def __len__(self) -> int:
        return len(self.crowds)

    def troop_of(self, extra: int) -> tuple[TroopMotion, int]:
        """An extra's troop, and its row in that."""
        troop = next(troop for troop in self.troops if extra in troop.members)
        return troop, int(np.searchsorted(troop.members, extra))

    @cached_property
    def stored(self) -> bytes:
        """As an archive of its own, so that takes with the same battle can share it."""
        names = [each.name for each in fields(self) if each.name not in ("troops", "blows")]
        arrays: dict[str, Any] = {name: getattr(self, name) for name in names}
        arrays |= {f"blow_{name}": self.blows[name] for name in BLOW.names or ()}
        bodies = [troop.body for troop in self.troops]
        listed = [{"name": body.name, "scale": body.scale, "body": json.loads(body.described)} for body in bodies]
        arrays["bodies"] = np.frombuffer(json.dumps(listed).encode(), np.uint8)
        for number, troop in enumerate(self.troops):
            arrays |= {f"{number}_{name}": value for name, value in vars(troop).items() if name != "body"}
            arrays[f"{number}_turns"] = _packed(troop.turns)
        return pack_arrays(arrays, compress=True)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Battle":
        """Raises KeyError, TypeError or ValueError if they are damaged."""
        arrays = unpack_arrays(data)
        steps, count = arrays["yaws"].shape

        def array(name: str, kinds: str, *shape: int) -> Array:
            found = arrays[name]
            if found.shape != shape or found.dtype.kind not in kinds or not np.isfinite(found).all():
                raise ValueError(f"its array {name!r} is not {' x '.join(map(str, shape))} finite numbers")
            return found

        troops = []
        for number, listed in enumerate(decoded(arrays["bodies"].tobytes().decode())):
            body = body_from_json(str(listed["name"]), listed["body"], scale=float(listed["scale"]))
            members = arrays[f"{number}_members"]
            shape, legs = (steps, len(members)), len(body.skeleton.legs)
            turns = array(f"{number}_turns", "u", 2, 4, len(turning_joints(body.skeleton)), *shape[::-1])
            hips = array(f"{number}_hips", "f", *shape, 3)
            ankles = array(f"{number}_ankles", "f", *shape, legs, 3)
            planted = array(f"{number}_planted", "b", *shape, legs)
            troops.append(TroopMotion(body, members, hips, _unpacked(turns), ankles, planted))
        blows = np.zeros(len(arrays["blow_step"]), BLOW)
        for name in BLOW.names or ():
            blows[name] = array(f"blow_{name}", blows[name].dtype.kind, *blows[name].shape)
        battle = cls(
            key=str(arrays["key"]),
            crowds=array("crowds", "i", count),
            numbers=array("numbers", "i", count),
            sizes=array("sizes", "f", count),
            roots=array("roots", "f", steps, count, 3),
            yaws=array("yaws", "f", steps, count),
            actions=array("actions", "i", steps, count),
            progress=array("progress", "f", steps, count),
            blows=blows,
            troops=tuple(troops),
        )
        _check(battle)
        vars(battle)["stored"] = data
        return battle


@lru_cache(maxsize=64)
def turning_joints(skeleton: Skeleton) -> Array:
    """All that carry another joint, but for the root. A leaf turns with its parent."""
    return np.setdiff1d(np.arange(HIPS, len(skeleton.names)), skeleton.leaves)


@lru_cache(maxsize=64)
def turn_columns(skeleton: Skeleton) -> Array:
    """(P,) for each joint, which of the `turning_joints` has its turn."""
    every = np.arange(len(skeleton.names))
    carriers = np.where(np.isin(every, skeleton.leaves), skeleton.parent_index, every)
    return np.searchsorted(turning_joints(skeleton), carriers)


def posture_from(skeleton: Skeleton, hips: Array, turns: Array) -> Posture:
    """From the quaternions (K, J, 4) of the `turning_joints`, which may have any length. The root is not turned."""
    matrices = matrix_from(turns.astype(float))[:, turn_columns(skeleton)]
    matrices[:, :HIPS] = np.eye(3)
    return ManyPostures(skeleton, hips.astype(float), matrices)


def _check(battle: Battle) -> None:
    members = np.concatenate([np.zeros(0, int), *(troop.members for troop in battle.troops)])
    is_listed_once = members.dtype.kind == "i" and np.array_equal(np.sort(members), np.arange(len(battle)))
    if len(battle) > MAX_CAST or not is_listed_once or not (battle.sizes > 0).all():
        raise ValueError("its troops are not its extras")
    joints = np.zeros(len(battle), int)
    for troop in battle.troops:
        joints[troop.members] = len(troop.body.skeleton.names)
        if not np.isin(battle.actions[:, troop.members], [action.id for action in troop.body.actions]).all():
            raise ValueError("an extra plays an action that its body does not have")
    blows = battle.blows
    are_extras = np.isin([blows["by"], blows["on"]], range(len(battle))).all()
    if not (are_extras and np.isin(blows["outcome"], range(len(OUTCOMES))).all()):
        raise ValueError("a blow is of an extra that it does not have")
    for joint, extra in (("with", "by"), ("part", "on")):
        if not ((blows[joint] >= 0) & (blows[joint] < joints[blows[extra]])).all():
            raise ValueError("a blow is of a joint that its extra does not have")


def _packed(turns: Array) -> Array:
    """The changes from step to step, as all their low bytes and then all their high ones. Those compress far better."""
    changes = np.diff(turns, axis=0, prepend=np.zeros_like(turns[:1])).astype("<i2")
    return np.ascontiguousarray(changes[..., None].view(np.uint8).T)


def _unpacked(planes: Array) -> Array:
    changes = np.ascontiguousarray(planes.astype(np.uint8).T).view("<i2")[..., 0]
    return np.cumsum(changes, axis=0, dtype=np.int16)

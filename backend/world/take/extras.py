"""A battle's extras as fighters with names, for whoever reads a take."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..body.bodies import Body
from ..body.skeleton import Skeleton
from ..choreography.choreography import Choreography
from ..choreography.crowds import Crowd
from ..geometry.arrays import Array
from .battle import OUTCOMES, Battle
from .extra_poses import ExtraPoses, poses_at

_LENGTHS = ("rest", "radii", "foot_heights", "start", "end")  # in a skeleton's description
_GRAIN = 2.0**-14  # to which a file's metres and quaternions are rounded, so that they compress


@dataclass(frozen=True, eq=False)
class Extra:
    battle: Battle
    place: int  # among its extras
    crowd: Crowd

    @property
    def number(self) -> int:
        return int(self.battle.numbers[self.place])

    @property
    def name(self) -> str:
        return self.crowd.name_of(self.number)

    @property
    def id(self) -> str:
        """What a take's arrays are named by."""
        return f"extra_{self.crowd.id}_{self.number}"

    @property
    def size(self) -> float:
        """Times that of its `body`."""
        return float(self.battle.sizes[self.place])

    @property
    def body(self) -> Body:
        """Its troop's."""
        return self.battle.troop_of(self.place)[0].body

    @property
    def skeleton(self) -> Skeleton:
        """At its own size."""
        return self.body.skeleton.sized(self.size)

    @property
    def planted(self) -> Array:
        """(T, legs)"""
        troop, row = self.battle.troop_of(self.place)
        return troop.planted[:, row]

    def poses(self, steps: Array) -> ExtraPoses:
        """At these fractional steps."""
        troop, row = self.battle.troop_of(self.place)
        return poses_at(self.battle, troop, np.asarray(steps, float), np.full(len(steps), row))


def extras_of(battle: Battle | None, choreography: Choreography) -> list[Extra]:
    if battle is None:
        return []
    return [Extra(battle, place, choreography.crowds[crowd]) for place, crowd in enumerate(battle.crowds.tolist())]


def scene_steps(choreography: Choreography) -> Array:
    """The fractional step of each scene frame."""
    return np.array([choreography.step_at(frame) for frame in choreography.scene_frames.tolist()])


def blow_fields(extras: list[Extra], steps: int, first_place: int) -> list[dict[str, Any]]:
    """The battle's blows on so many steps, as the fields of contacts. The extras have the places from `first_place`."""
    blows = extras[0].battle.blows if extras else ()
    return [
        {
            "step": float(blow["step"]),
            "by": first_place + int(blow["by"]),
            "on": first_place + int(blow["on"]),
            "part": extras[blow["on"]].body.skeleton.names[blow["part"]],
            "point": tuple(blow["point"].tolist()),
            "normal": tuple(blow["normal"].tolist()),
            "speed": float(blow["speed"]),
            "outcome": OUTCOMES[blow["outcome"]],
            "direction": tuple((-blow["normal"]).tolist()),
        }
        for blow in blows
        if blow["step"] < steps
    ]


def spell_out(battle: Battle, choreography: Choreography, meta: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Add the extras to a take's `meta` and `arrays` as its named fighters are there, after those.

    That is for other programs. A take is read back from its battle alone, which is exact and far smaller.
    """
    extras, steps, on_frames = extras_of(battle, choreography), choreography.steps, scene_steps(choreography)
    meta["contacts"] += blow_fields(extras, steps, len(choreography.roster))
    arrays["origins"] = np.concatenate([arrays["origins"], battle.roots[0]])
    for name in ("actions", "progress"):
        arrays[name] = np.concatenate([arrays[name], getattr(battle, name)[:steps]], axis=1)
    for extra in extras:
        key, skeleton = extra.id, extra.body.skeleton
        team = extra.crowd.team or extra.crowd.name
        listed = {"name": extra.name, "id": key, "body": extra.crowd.body, "team": team, "crowd": extra.crowd.name}
        meta["fighters"].append(listed)
        meta[key] = _described(extra)
        arrays[f"planted_{key}"] = extra.planted[:steps]
        joints = len(skeleton.flesh) + 1
        for prefix, poses in (("", extra.poses(np.arange(steps))), ("scene_", extra.poses(on_frames))):
            points, pose = _rounded(poses.points), poses.pose()
            arrays[prefix + key] = points[:, :joints]
            arrays[f"{prefix}hips_{key}"] = _rounded(pose.hips)
            arrays[f"{prefix}rotations_{key}"] = _rounded(pose.rotations)
            if skeleton.weapon_points:
                arrays[f"{prefix}weapon_{key}"] = points[:, joints:]


def _described(extra: Extra) -> dict[str, Any]:
    """Its skeleton, and of its actions only what tells them apart."""
    actions = [{"name": each.name, "id": each.id, "role": each.role} for each in extra.body.actions]
    return _sized(_as_json(extra.body.skeleton), extra.size) | {
        "actions": actions,
        "scale": extra.body.scale * extra.size,
    }


_as_json = lru_cache(maxsize=16)(Skeleton.to_json)


def _sized(part: dict[str, Any], size: float) -> dict[str, Any]:
    """A skeleton's description, or that of its weapon or one of its shapes, at another size."""
    sized = part | {name: (size * np.array(part[name])).round(5).tolist() for name in _LENGTHS if name in part}
    if "shapes" in part:
        sized |= {"weapon": _sized(part["weapon"], size), "shapes": [_sized(each, size) for each in part["shapes"]]}
    return sized


def _rounded(values: Array) -> Array:
    """In single precision, unless they are so far from the origin that this would be coarser than the grain."""
    rounded = np.rint(values / _GRAIN) * _GRAIN
    single = rounded.astype(np.float32)
    return single if (single == rounded).all() else rounded

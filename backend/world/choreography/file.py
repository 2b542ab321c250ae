"""Reads choreography files."""

import json
import math
import numbers
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...errors import ChoreographyError
from ...files import decode_text, read_bytes
from ..state import BODIES, STEP_RATE
from ..terrain.source import TerrainSource
from .checked_json import check_extent, checked, decoded, syntax_mistake
from .choreography import (
    CHOREOGRAPHY_VERSION,
    DISPLACING,
    MAX_SECONDS,
    SCALES,
    ActionKey,
    Choreography,
    Fighter,
    HeadingKey,
    Hit,
    Lock,
    PathKey,
    Reroll,
    Rules,
    Start,
    TargetKey,
    Track,
)
from .crowd_checks import check_crowds, crowd_from
from .fighters import check_count, with_checked_names
from .grab_checks import with_checked_grabs
from .grabs import Grab
from .notes import Aim, Jump, Look, Pin, PoseKey, Slow
from .outfits import outfit_from
from .prop_checks import check_prop_count, prop_from, with_checked_props
from .props import Carry
from .schema import PHASE_SPEEDS, PLACE, SCHEMA, Schema
from .story import MANNERS, MannerKey, Outcome

MAX_FILE_BYTES = 256 * 2**20


def load_choreography(path: Path) -> Choreography:
    text = decode_text(read_bytes(path, "choreography", ChoreographyError, MAX_FILE_BYTES))
    try:
        return parse_choreography(decoded(text))
    except json.JSONDecodeError as error:
        raise ChoreographyError(f"{path}, {syntax_mistake(error)}") from error
    except (ChoreographyError, ValueError) as error:
        raise ChoreographyError(f"{path}: {error}") from error


def parse_choreography(data: Any) -> Choreography:
    """A choreography from decoded JSON, or from a script's own numbers and sequences."""
    version = data.get("version") if isinstance(data, Mapping) else None
    if isinstance(version, numbers.Integral) and int(version) > CHOREOGRAPHY_VERSION:
        raise ChoreographyError(f"version {version} is newer than this release; update Marionette Fights")
    try:
        check_extent(data)
        values = checked(data, SCHEMA, whole="the choreography")
    except ValueError as error:
        raise ChoreographyError(str(error)) from None
    values.pop("version", None)
    if "fighters" in values:
        if both := [body for body in BODIES if body in values]:
            raise ChoreographyError(f"both 'fighters' and {both[0]!r} are given; list the {both[0]} among the fighters")
        check_count(len(values["fighters"]))
        listed = enumerate(values["fighters"])
        values["fighters"] = tuple(_fighter(_track_fields(each, f"fighters[{place}]")) for place, each in listed)
    for body in BODIES:
        values[body] = Track(**_track_fields(values.get(body, {}), body))
    values["hits"] = tuple(sorted((_hit(hit) for hit in values.get("hits", ())), key=lambda hit: hit.frame))
    for hit in values["hits"]:
        check_landing(hit)
    values["locks"] = tuple(Lock(**lock) for lock in values.get("locks", ()))
    values["rerolls"] = tuple(Reroll(**reroll) for reroll in values.get("rerolls", ()))
    values["slow"] = tuple(Slow(**each) for each in values.get("slow", ()))
    check_prop_count(len(values.get("props", ())))
    values["props"] = tuple(prop_from(each, f"props[{place}]") for place, each in enumerate(values.get("props", ())))
    values["grabs"] = tuple(Grab(**grab) for grab in values.get("grabs", ()))
    values["crowds"] = tuple(
        crowd_from(each, place, _manners(each, f"crowds[{place}]"))
        for place, each in enumerate(values.get("crowds", ()))
    )
    values["rules"] = Rules(**values.get("rules", {}))
    values["terrain"] = TerrainSource(**values["terrain"]) if "terrain" in values else None
    if outcome := values.get("outcome"):
        values["outcome"] = Outcome(str(outcome["winner"]), outcome["frame"])
    choreography = Choreography(**values)
    for name in ("locks", "rerolls", "slow"):
        for place, item in enumerate(values[name]):
            _check_range(item.frames, f"{name}[{place}].")
    first, last = _check_range(choreography.frames, "")
    if last - first > MAX_SECONDS * choreography.fps or choreography.step_at(last) > MAX_SECONDS * STEP_RATE:
        raise ChoreographyError(f"frames: a fight can last {MAX_SECONDS // 60} minutes at most; split it into shots")
    check_crowds(choreography)
    return with_checked_grabs(with_checked_props(with_checked_names(choreography)))


def check_landing(hit: Hit) -> None:
    """Refuse a hit whose `to` is no point, or contradicts its other fields."""
    where = f"hit on frame {hit.frame}"
    if hit.to is None:
        return
    _check_field(hit, "to", PLACE)
    if hit.knock_back is not None:
        raise ChoreographyError(f"{where}: `to` and `knock_back` both say how far the target goes; remove one")
    if hit.reaction not in (None, *DISPLACING):
        remedy = f"remove it, or choose one of: {', '.join(DISPLACING)}"
        raise ChoreographyError(f"{where}: `to` cannot move a target whose reaction is {hit.reaction!r}; {remedy}")


def check_speeds(hit: Hit) -> None:
    """Refuse a hit whose `speeds` are not three within the limits."""
    if hit.speeds is not None:
        _check_field(hit, "speeds", PHASE_SPEEDS)


def check_fly_key(key: PathKey, where: str) -> None:
    """Refuse a path key that flies, and does not say how high."""
    if key.fly and len(key.at) < 3:
        remedy = "write its `at` as [x, y, z], or remove `fly`"
        raise ChoreographyError(f"{where}, path key on frame {key.frame}: it flies, but has no height; {remedy}")


def check_manner(key: MannerKey, where: str) -> None:
    """Refuse a key that says nothing, or that names a part and no wound."""
    where = f"{where}, manner on frame {key.frame}"
    if key.part is not None and key.wounded is None:
        raise ChoreographyError(f"{where}: it has a `part` but no `wounded`; say how badly, from 0 to 1")
    if all(getattr(key, name) is None for name in MANNERS):
        raise ChoreographyError(f"{where}: it keys nothing; give one of: {', '.join(MANNERS)}")


def _hit(fields: dict[str, Any]) -> Hit:
    own = dict(fields)
    prop = own.pop("with", None)
    return Hit(**own, prop=prop)


def _check_field(hit: Hit, name: str, schema: Schema) -> None:
    try:
        checked(getattr(hit, name), schema, f"`{name}`")
    except ValueError as error:
        raise ChoreographyError(f"hit on frame {hit.frame}: {error}") from None


def _track_fields(track: dict[str, Any], where: str) -> dict[str, Any]:
    kinds = {"actions": ActionKey, "path": PathKey, "headings": HeadingKey, "targets": TargetKey}
    keys: dict[str, Any] = {
        name: _in_order((kind(**key) for key in track.get(name, ())), f"{where}.{name}") for name, kind in kinds.items()
    }
    for key in keys["path"]:
        check_fly_key(key, where)
    keys["poses"] = _in_order((_pose(key, where) for key in track.get("poses", ())), f"{where}.poses")
    keys["manners"] = _manners(track, where)
    for name, note in (("pins", Pin), ("looks", Look), ("jumps", Jump)):
        notes = (_ranged(note(**each), f"{where}.{name}[{i}]") for i, each in enumerate(track.get(name, ())))
        keys[name] = tuple(sorted(notes, key=lambda each: each.frames))
    carries = (Carry(**each) for each in track.get("carries", ()))
    keys["carries"] = tuple(sorted(carries, key=lambda carry: carry.frames))
    team = {"team": str(track["team"])} if "team" in track else {}
    keys["outfit"] = outfit_from(track, where)
    if not (keys["outfit"].rig or SCALES[0] <= track.get("scale", 1.0) <= SCALES[1]):
        raise ChoreographyError(
            f"{where}.scale: found {track['scale']:g}; without a `rig`, write one from {SCALES[0]:g} to {SCALES[1]:g}"
        )
    return {**track, **keys, **team, "start": Start(**track.get("start", {}))}


def _manners(fields: dict[str, Any], where: str) -> tuple[MannerKey, ...]:
    keys = _in_order((MannerKey(**key) for key in fields.get("manners", ())), f"{where}.manners")
    for key in keys:
        check_manner(key, where)
    return keys


def _pose(fields: dict[str, Any], where: str) -> PoseKey:
    rotations, where = fields.get("rotations", {}), f"{where}, pose on frame {fields['frame']}"
    if not (rotations or "hips" in fields):
        raise ChoreographyError(f"{where}: it has no joints; give `rotations` or `hips`")
    for joint in (joint for joint, turn in rotations.items() if abs(math.hypot(*turn) - 1) > 0.1):
        raise ChoreographyError(f"{where}: {joint!r} has no rotation; write a quaternion [w, x, y, z] of length 1")
    return PoseKey(**{**fields, "rotations": tuple(sorted(rotations.items()))})


def _ranged(note: Any, where: str) -> Any:
    first, last = _check_range(note.frames, f"{where}.")
    if not isinstance(note, Aim):
        if first == last:
            raise ChoreographyError(f"{where}: it lands on the frame of its take-off; land it later")
    elif (note.at is None) == (not note.along):
        raise ChoreographyError(f"{where}: give either `at`, a point or a fighter, or `along`, a point for each frame")
    elif len(note.along) not in (0, last - first + 1):
        raise ChoreographyError(f"{where}: `along` has {len(note.along)} points; give {last - first + 1}, one a frame")
    elif note.part and not isinstance(note.at, str):
        raise ChoreographyError(f"{where}: a point has no `part`; remove that, or name a fighter in `at`")
    return note


def _check_range(frames: tuple[int, int], where: str) -> tuple[int, int]:
    if frames[1] < frames[0]:
        raise ChoreographyError(
            f"{where}frames: the last ({frames[1]}) comes before the first ({frames[0]}); swap them"
        )
    return frames


def _fighter(fields: dict[str, Any]) -> Fighter:
    body = fields["body"].strip().lower()
    return Fighter(**{**fields, "body": body, "name": fields.get("name", body).strip()})


def _in_order(keys: Iterable[Any], where: str) -> tuple[Any, ...]:
    ordered = tuple(sorted(keys, key=lambda key: key.frame))
    for frame, count in Counter(key.frame for key in ordered).items():
        if count > 1:
            raise ChoreographyError(f"{where}: {count} keys on frame {frame}; keep one")
    return ordered

"""Reads choreography files."""

import json
import numbers
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...errors import ChoreographyError
from ...files import decode_text, read_bytes
from ..state import BODIES
from ..terrain.source import TerrainSource
from .checked_json import checked, decoded, syntax_mistake
from .choreography import (
    CHOREOGRAPHY_VERSION,
    MAX_SECONDS,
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
from .fighters import check_count, with_checked_names
from .schema import SCHEMA


def load_choreography(path: Path) -> Choreography:
    text = decode_text(read_bytes(path, "choreography", ChoreographyError))
    try:
        return parse_choreography(decoded(text))
    except json.JSONDecodeError as error:
        raise ChoreographyError(f"{path}, {syntax_mistake(error)}") from error
    except (ChoreographyError, RecursionError, ValueError) as error:
        raise ChoreographyError(f"{path}: {error}") from error


def parse_choreography(data: Any) -> Choreography:
    """A choreography from decoded JSON, or from a script's own numbers and sequences."""
    version = data.get("version") if isinstance(data, Mapping) else None
    if isinstance(version, numbers.Integral) and int(version) > CHOREOGRAPHY_VERSION:
        raise ChoreographyError(f"version {version} is newer than this release; update Marionette Fights")
    try:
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
    values["hits"] = tuple(sorted((Hit(**hit) for hit in values.get("hits", ())), key=lambda hit: hit.frame))
    values["locks"] = tuple(Lock(**lock) for lock in values.get("locks", ()))
    values["rerolls"] = tuple(Reroll(**reroll) for reroll in values.get("rerolls", ()))
    values["rules"] = Rules(**values.get("rules", {}))
    values["terrain"] = TerrainSource(**values["terrain"]) if "terrain" in values else None
    choreography = Choreography(**values)
    ranges = [(f"{name}[{i}].", item.frames) for name in ("locks", "rerolls") for i, item in enumerate(values[name])]
    for where, (first, last) in [*ranges, ("", choreography.frames)]:
        if last < first:
            raise ChoreographyError(f"{where}frames: the last ({last}) comes before the first ({first}); swap them")
    first, last = choreography.frames
    if (last - first) / choreography.fps > MAX_SECONDS:
        raise ChoreographyError(f"frames: a fight can last {MAX_SECONDS // 60} minutes at most; split it into shots")
    return with_checked_names(choreography)


def _track_fields(track: dict[str, Any], where: str) -> dict[str, Any]:
    kinds = {"actions": ActionKey, "path": PathKey, "headings": HeadingKey, "targets": TargetKey}
    keys = {
        name: _in_order((kind(**key) for key in track.get(name, ())), f"{where}.{name}") for name, kind in kinds.items()
    }
    team = {"team": str(track["team"])} if "team" in track else {}
    return {**track, **keys, **team, "start": Start(**track.get("start", {}))}


def _fighter(fields: dict[str, Any]) -> Fighter:
    body = fields["body"].strip().lower()
    return Fighter(**{**fields, "body": body, "name": fields.get("name", body).strip()})


def _in_order(keys: Iterable[Any], where: str) -> tuple[Any, ...]:
    ordered = tuple(sorted(keys, key=lambda key: key.frame))
    for frame, count in Counter(key.frame for key in ordered).items():
        if count > 1:
            raise ChoreographyError(f"{where}: {count} keys on frame {frame}; keep one")
    return ordered

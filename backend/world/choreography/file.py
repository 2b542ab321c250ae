"""Reads choreography files. The schema is walked here because Blender ships no JSON Schema library."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...errors import ChoreographyError, suggest
from ...files import decode_text, read_bytes
from ..state import BODIES
from ..terrain.source import TerrainSource
from .choreography import (
    CHOREOGRAPHY_VERSION,
    MAX_SECONDS,
    ActionKey,
    Choreography,
    HeadingKey,
    Hit,
    Lock,
    PathKey,
    Reroll,
    Rules,
    Start,
    Track,
)
from .schema import SCHEMA, Schema

_TYPE_WORDS = {"object": "{...}", "array": "a list", "string": "text in quotes", "boolean": "true or false"}


def load_choreography(path: Path) -> Choreography:
    text = decode_text(read_bytes(path, "choreography", ChoreographyError))
    try:
        return parse_choreography(json.loads(text, object_pairs_hook=_unique_fields))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ChoreographyError(f"{path}, {place}: not valid JSON ({error.msg}); correct the file there") from error
    except (ChoreographyError, RecursionError, ValueError) as error:
        raise ChoreographyError(f"{path}: {error}") from error


def parse_choreography(data: Any) -> Choreography:
    """A choreography from decoded JSON."""
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > CHOREOGRAPHY_VERSION:
        raise ChoreographyError(f"version {version} is newer than this release; update Marionette Fights")
    values = _checked(data, SCHEMA, "")
    values.pop("version", None)
    for body in BODIES:
        track = values.get(body, {})
        values[body] = Track(
            Start(**track.get("start", {})),
            _in_order((ActionKey(**key) for key in track.get("actions", ())), f"{body}.actions"),
            _in_order((PathKey(**key) for key in track.get("path", ())), f"{body}.path"),
            _in_order((HeadingKey(**key) for key in track.get("headings", ())), f"{body}.headings"),
        )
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
    return choreography


def _in_order(keys: Iterable[Any], where: str) -> tuple[Any, ...]:
    ordered = tuple(sorted(keys, key=lambda key: key.frame))
    for frame, count in Counter(key.frame for key in ordered).items():
        if count > 1:
            raise ChoreographyError(f"{where}: {count} keys on frame {frame}; keep one")
    return ordered


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ChoreographyError(f"the field {name!r} is given {count} times in one object; keep one")
    return dict(pairs)


def _checked(value: Any, schema: Schema, where: str) -> Any:
    """`value` if it fits the schema, with lists as tuples and whole numbers as integers."""
    for option in schema.get("anyOf", [schema]):
        kind = option.get("type")
        if kind == "object" and isinstance(value, dict):
            return _checked_fields(value, option, where)
        if kind == "array" and isinstance(value, list):
            if option.get("minItems", 0) <= len(value) <= option.get("maxItems", len(value)):
                return tuple(_checked(item, option["items"], f"{where}[{i}]") for i, item in enumerate(value))
        elif kind in ("number", "integer") and (number := _as_number(value)) is not None:
            if option["minimum"] <= number <= option["maximum"] and (kind == "number" or number == int(number)):
                return int(number) if kind == "integer" else number
        elif (kind, type(value)) in (("string", str), ("boolean", bool)):
            return value
        elif isinstance(value, str):
            words = (
                {"true": True, "false": False} if kind == "boolean" else {w.lower(): w for w in option.get("enum", ())}
            )
            if value.strip().lower() in words:
                return words[value.strip().lower()]
    found = json.dumps(value, ensure_ascii=False)
    shown = found if len(found) < 60 else found[:57] + "..."
    raise ChoreographyError(f"{where or 'the choreography'}: found {shown}; write {_expected(schema)}")


def _as_number(value: Any) -> float | None:
    """Also from one in quotes. A comma is a decimal mark, unless three digits follow it: that could be thousands."""
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?\d{1,15}(\.\d*|,(\d{1,2}|\d{4,}))?\s*", value):
        return float(value.replace(",", "."))
    return value if type(value) in (int, float) else None


def _checked_fields(value: dict[str, Any], schema: Schema, where: str) -> dict[str, Any]:
    value = _unique_fields([(name.strip().lower(), item) for name, item in value.items()])
    known, prefix = schema["properties"], f"{where}: " if where else ""
    for name in value:
        if name not in known:
            raise ChoreographyError(f"{prefix}unknown field {name!r}; {suggest(name, known)}")
    for name in schema["required"]:
        if value.get(name) is None:
            raise ChoreographyError(f"{prefix}the field {name!r} is missing; add it as {_expected(known[name])}")
    given = {name: item for name, item in value.items() if item is not None}
    return {name: _checked(item, known[name], f"{where}.{name}".lstrip(".")) for name, item in given.items()}


def _expected(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(_expected(option) for option in schema["anyOf"])
    if "enum" in schema:
        return " or ".join(json.dumps(word) for word in schema["enum"])
    if "minimum" in schema:
        noun = "a whole number" if schema["type"] == "integer" else "a number"
        return f"{noun} from {schema['minimum']:.10g} to {schema['maximum']:.10g}"
    if "minItems" in schema:
        return f"a list of {' or '.join(map(str, sorted({schema['minItems'], schema['maxItems']})))} numbers"
    return _TYPE_WORDS[schema["type"]]

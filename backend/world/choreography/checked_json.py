"""JSON that people edit, checked against a schema. That is walked here because Blender ships no library for it."""

import json
import math
import numbers
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from ...errors import suggest
from .schema import Schema

_TYPE_WORDS = {
    "null": "null",
    "object": "{...}",
    "array": "a list",
    "string": "text in quotes",
    "boolean": "true or false",
}
_SLIPS = {  # by the text before and after the place where the parser stops, with a NUL between them
    r"\A\s*\0\s*\Z": "the file is empty",
    r"\0\s*(//|/\*|#)": "JSON has no comments",
    r"\0\s*```": "``` is left over from a chat or a README",
    r",\s*\0\s*[\]}]|\0,\s*[\]}]": "no comma may follow the last item",
    r"\0\s*['\u2018\u2019\u201c\u201d\u201e]": 'text needs straight double quotes, "',
    r"\0\\|\\\0": "write a path with /, or with each \\ twice",
    r"\d,\0\d": "write a decimal point in place of the comma",
    r"\0(True|False|None|TRUE|FALSE)": "write true, false and null in small letters",
    r"\0\u00a0": "there is a no-break space",
}
_NAMES = (
    ".action",
    ".part",
    ".name",
    ".by",
    ".on",
    ".target",
    ".team",
    ".body",
)  # one spelling of an accent is kept for these, but a path stays as it is
MAX_KEYS, MAX_NESTING = 250_000, 16
_NESTING = Mapping | list | tuple
_TOO_DEEP = f"its brackets nest more than {MAX_NESTING} deep; remove those that are too many"
_SHOWN = 60  # characters of a wrong value


def decoded(text: str | bytes) -> Any:
    """Raises json.JSONDecodeError, or ValueError for a field that is given twice and for too deep a nesting."""
    try:
        return json.loads(text, object_pairs_hook=_unique_fields)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def check_extent(data: Any) -> None:
    """Raises ValueError if lists and objects nest too deeply, or hold too many objects. It stops at the limit."""
    level, objects = [data], 0
    for _ in range(MAX_NESTING):
        objects += sum(isinstance(each, Mapping) for each in level)
        if objects > MAX_KEYS:
            raise ValueError(f"it has over {MAX_KEYS:,} keys, hits and notes; split it into shots")
        contents = (
            each.values() if isinstance(each, Mapping) else each for each in level if isinstance(each, _NESTING)
        )
        level = [item for content in contents for item in content if isinstance(item, _NESTING)]
    if level:
        raise ValueError(_TOO_DEEP)


def syntax_mistake(error: json.JSONDecodeError) -> str:
    around = f"{error.doc[: error.pos][-_SHOWN:]}\0{error.doc[error.pos :][:_SHOWN]}"
    cause = next((words for pattern, words in _SLIPS.items() if re.search(pattern, around)), error.msg)
    return f"line {error.lineno}, column {error.colno}: not valid JSON ({cause}); correct the file there"


def keyword(text: str) -> str:
    """As it is compared: without regard to letter case, outer spaces, or how its letters were typed."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def checked(value: Any, schema: Schema, where: str = "", whole: str = "the file") -> Any:
    """`value` if it fits the schema, with lists as tuples and whole numbers as integers. Raises ValueError."""
    value = _plain(value)
    for option in schema.get("anyOf", [schema]):
        kind = option.get("type")
        if kind == "object" and isinstance(value, dict):
            if items := option.get("additionalProperties"):
                return {str(name): checked(item, items, f"{where}.{name}") for name, item in value.items()}
            return _checked_fields(value, option, where)
        if kind == "array" and isinstance(value, list):
            if option.get("minItems", 0) <= len(value) <= option.get("maxItems", len(value)):
                return tuple(checked(item, option["items"], f"{where}[{i}]") for i, item in enumerate(value))
        elif kind in ("number", "integer") and (number := _as_number(value)) is not None:
            if option["minimum"] <= number <= option["maximum"] and (kind == "number" or number == int(number)):
                return int(number) if kind == "integer" else number
        elif kind == "null" and value is None:
            return None
        elif (kind, type(value)) in (("string", str), ("boolean", bool)):
            return unicodedata.normalize("NFC", value) if where.endswith(_NAMES) else value
        elif isinstance(value, str):
            words = (
                {"true": True, "false": False} if kind == "boolean" else {w.lower(): w for w in option.get("enum", ())}
            )
            if keyword(value) in words:
                return words[keyword(value)]
    raise ValueError(f"{where or whole}: found {_shown(value)}; write {_expected(schema)}")


def _plain(value: Any) -> Any:
    """As JSON would have given it. Scripts pass numpy's numbers and arrays, tuples, Blender's vectors and paths."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if value is None or isinstance(value, bool | bytes):
        return value
    if isinstance(value, str | os.PathLike):
        return "".join(os.fsdecode(value))
    if isinstance(value, numbers.Real | Decimal):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if hasattr(value, "__len__") and hasattr(value, "__getitem__") else value


def _shown(value: Any) -> str:
    def plain_or_named(item: Any) -> Any:
        return repr(item) if (plain := _plain(item)) is item else plain

    found = json.dumps(value, ensure_ascii=False, skipkeys=True, default=plain_or_named)
    return found if len(found) < _SHOWN else found[: _SHOWN - 3] + "..."


def _as_number(value: Any) -> float | None:
    """Also from one in quotes. A comma is a decimal mark, unless three digits follow it: that could be thousands."""
    pattern = r"\s*[-+]?\d{1,15}(\.\d*|,(\d{1,2}|\d{4,}))?([eE][-+]?\d{1,3})?\s*|\s*[-+]?0,\d{3}\s*"
    if isinstance(value, str) and re.fullmatch(pattern, value):
        value = int(value) if value.strip(" +-").isdigit() else float(value.replace(",", "."))
    return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the field {name!r} is given {count} times in one object; keep one")
    return dict(pairs)


def _checked_fields(value: dict[str, Any], schema: Schema, where: str) -> dict[str, Any]:
    value = _unique_fields([(keyword(str(name)), item) for name, item in value.items()])
    known, prefix = schema["properties"], f"{where}: " if where else ""
    for name in value:
        if name not in known:
            raise ValueError(f"{prefix}unknown field {name!r}; {suggest(name, known)}")
    for name in schema["required"]:
        if value.get(name) is None:
            raise ValueError(f"{prefix}the field {name!r} is missing; add it as {_expected(known[name])}")
    given = {name: item for name, item in value.items() if item is not None or _may_be_null(known[name])}
    return {name: checked(item, known[name], f"{where}.{name}".lstrip(".")) for name, item in given.items()}


def _may_be_null(schema: Schema) -> bool:
    """Elsewhere a null is the same as no field."""
    return {"type": "null"} in schema.get("anyOf", ())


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

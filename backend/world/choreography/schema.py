"""The choreography file's JSON Schema. `marionette schema` prints it, and the reader checks files against it."""

from dataclasses import fields
from typing import Any

from ..body.actions.action import OTHER, ROLES
from ..body.actions.phases import FASTEST, SLOWEST
from ..body.performers.outfit import FIRST_CLIP, MAX_CLIPS, WEAPON_LENGTHS
from ..body.ways import WEAPON_KINDS
from .choreography import (
    CHOREOGRAPHY_VERSION,
    MAX_HOLD,
    MAX_KNOCK_BACK,
    MAX_STOP,
    OPPONENT,
    REACTIONS,
    RIG_UNITS,
    TRAVEL,
    UNPINNED,
    Rules,
)
from .crowds import MAX_AVOIDED, MAX_CROWDS, MAX_OUTFITS
from .grabs import GRIPS, THROWS
from .notes import RATES
from .props import HANDS, PROP_MASSES, PROP_SIZES
from .story import MANNERS

Schema = dict[str, Any]


def _object(required: tuple[str, ...] = (), **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _array(items: Schema, **limits: Any) -> Schema:
    return {"type": "array", "items": items, **limits}


def _number(low: float, high: float, kind: str = "number") -> Schema:
    return {"type": kind, "minimum": low, "maximum": high}


_FRAME = _number(-1_048_574, 1_048_574, "integer")  # Blender's own limits
_FRAMES = _array(_FRAME, minItems=2, maxItems=2)
PLACE = _array(_number(-1e7, 1e7), minItems=2, maxItems=3)
PHASE_SPEEDS = _array(_number(SLOWEST, FASTEST), minItems=3, maxItems=3)
_DEGREES = _number(-1e6, 1e6)
_SEED = _number(0, 2**32 - 1, "integer")
_NAME = {"type": "string"}
_ACTION = {"anyOf": [_number(0, 2**31 - 1, "integer"), {"type": "string"}]}
_POINT = _array(_number(-1e7, 1e7), minItems=3, maxItems=3)
_AIM: dict[str, Any] = {"frames": _FRAMES, "at": {"anyOf": [_POINT, _NAME]}, "part": _NAME, "along": _array(_POINT)}
_FLAG = {"type": "boolean"}
_SHIELD = _object(file=_NAME, object=_NAME, fitted=_NAME)
_WEAPON = _object(
    length=_number(*WEAPON_LENGTHS), two_handed=_FLAG, kind={"enum": list(WEAPON_KINDS)}, **_SHIELD["properties"]
)
_SHARE = _number(0, 1)
MANNER = _object(("frame",), frame=_FRAME, part=_NAME, **dict.fromkeys(MANNERS, _SHARE))
OUTCOME = _object(("winner", "frame"), winner={"anyOf": [_NAME, _number(0, 2**31 - 1, "integer")]}, frame=_FRAME)
_QUATERNION = _array(_number(-2, 2), minItems=4, maxItems=4)
PROP = _object(
    ("name", "at"),
    name=_NAME,
    at=_POINT,
    size=_array(_number(*PROP_SIZES), minItems=3, maxItems=3),
    rotation=_QUATERNION,
    mass=_number(*PROP_MASSES),
    file=_NAME,
    object=_NAME,
)
CARRY = _object(("frames", "prop"), frames=_FRAMES, prop=_NAME, hand={"enum": list(HANDS)})
GRAB = _object(
    ("frames", "by", "on"),
    frames=_FRAMES,
    by=_NAME,
    on=_NAME,
    grip={"enum": list(GRIPS)},
    to=PLACE,
    throw={"enum": list(THROWS)},
)
_CLIP = _object(
    ("name",),
    name=_NAME,
    id=_number(FIRST_CLIP, FIRST_CLIP + MAX_CLIPS, "integer"),
    file=_NAME,
    action=_NAME,
    impact=_number(_FRAME["minimum"], _FRAME["maximum"]),
    part=_NAME,
    loop=_FLAG,
    motion=_NAME,
    role={"enum": [role for role in ROLES if role != OTHER]},
)
OUTFIT = _object(
    rig=_NAME,
    fitted_rig=_NAME,
    weapon={"anyOf": [_WEAPON, {"type": "null"}]},
    shield={"anyOf": [_SHIELD, _FLAG]},
    clips=_array(_CLIP),
    only_clips=_FLAG,
    all_clips={"anyOf": [_FLAG, _NAME]},
)
_WORN = {name: OUTFIT["properties"][name] for name in ("rig", "fitted_rig", "weapon", "shield")}
_COUNT = _number(1, 2**31 - 1, "integer")
CROWD = _object(
    ("name", "body", "count", "area"),
    name=_NAME,
    id=_SEED,
    body=_NAME,
    count=_COUNT,
    area=_array(PLACE, minItems=2, maxItems=2),
    team={"anyOf": [_NAME, _number(0, 2**31 - 1, "integer")]},
    scale=_number(*RIG_UNITS),
    avoid=_array(_object(("at", "radius"), at=PLACE, radius=_number(0.01, 1e4)), maxItems=MAX_AVOIDED),
    manners=_array(MANNER),
    outfits=_array(_object((), **_WORN), maxItems=MAX_OUTFITS),
    leavers=_array(_object(("number", "frame"), number=_COUNT, frame=_FRAME)),
    **_WORN,
)
_TRACK = _object(
    **OUTFIT["properties"],
    poses=_array(
        _object(
            ("frame",),
            frame=_FRAME,
            hold=_number(0, 2 * _FRAME["maximum"], "integer"),
            rotations={"type": "object", "additionalProperties": _QUATERNION},
            hips=_array(_number(-1000, 1000), minItems=3, maxItems=3),
        )
    ),
    pins=_array(_object(("frames", "joint"), joint=_NAME, **_AIM)),
    looks=_array(_object(("frames",), **_AIM)),
    jumps=_array(_object(("frames", "to"), frames=_FRAMES, to=PLACE)),
    team={"anyOf": [_NAME, _number(0, 2**31 - 1, "integer")]},
    scale=_number(*RIG_UNITS),
    weight=_SHARE,
    manners=_array(MANNER),
    carries=_array(CARRY),
    disarmed=_FRAME,
    targets=_array(_object(("frame", "target"), frame=_FRAME, target=_NAME)),
    start=_object(at=PLACE, heading=_DEGREES),
    actions=_array(_object(("frame", "action"), frame=_FRAME, action=_ACTION, speed=_number(SLOWEST, FASTEST))),
    path=_array(
        _object(
            ("frame", "at"),
            frame=_FRAME,
            at=PLACE,
            heading={"anyOf": [_DEGREES, {"enum": [TRAVEL, OPPONENT, UNPINNED]}]},
            release={"type": "boolean"},
            fly=_FLAG,
        )
    ),
    headings=_array(
        _object(
            ("frame", "heading"),
            frame=_FRAME,
            heading={"anyOf": [_DEGREES, {"enum": [OPPONENT]}]},
            release={"type": "boolean"},
        )
    ),
)

SCHEMA: Schema = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "Marionette Fights choreography",
    **_object(
        ("frames",),
        version=_number(1, CHOREOGRAPHY_VERSION, "integer"),
        frames=_FRAMES,
        fps=_number(1, 240),
        seed=_SEED,
        temperature=_number(0, 10),
        terrain=_object(
            ("file",),
            file={"type": "string"},
            up={"enum": ["Y", "Z"]},
            size=_array(_number(0.01, 1e6), minItems=2, maxItems=2),
            height=_number(0, 1e5),
        ),
        monster=_TRACK,
        hunter=_TRACK,
        fighters=_array(_object(("body",), name=_NAME, body=_NAME, id=_SEED, **_TRACK["properties"])),
        hits=_array(
            _object(
                ("frame", "by", "action"),
                frame=_FRAME,
                by=_NAME,
                on=_NAME,
                action=_ACTION,
                part={"type": "string"},
                reaction={"enum": list(REACTIONS)},
                knock_back=_number(0, MAX_KNOCK_BACK),
                stop={"type": "integer", "minimum": 0, "maximum": MAX_STOP},
                to=PLACE,
                hold=_number(0, MAX_HOLD, "integer"),
                speeds=PHASE_SPEEDS,
                **{"with": _NAME},
            )
        ),
        locks=_array(_object(("frames", "take"), frames=_FRAMES, body=_NAME, take={"type": "string"})),
        rerolls=_array(_object(("frames", "seed"), frames=_FRAMES, seed=_SEED, body=_NAME)),
        rules=_object(**{rule.name: {"type": "boolean"} for rule in fields(Rules)}),  # type: ignore[arg-type]
        separation_cap=_number(2, 1e4),
        slow=_array(
            _object(("frames", "rate"), frames=_FRAMES, rate=_number(*RATES), ramp=_number(0, 10_000, "integer"))
        ),
        loop={"type": "boolean"},
        outcome=OUTCOME,
        props=_array(PROP),
        grabs=_array(GRAB),
        crowds=_array(CROWD, maxItems=MAX_CROWDS),
    ),
}

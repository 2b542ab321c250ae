"""Suggests what each of a rig's clips is for. The suggestions are a JSON file that the user can correct."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import MarionetteError, suggest
from ...files import decode_text, read_bytes
from ...world.body.actions.action import FREE, ROLES
from ...world.body.bodies import Body
from ...world.body.clip_names import KEYED, SKIP, role_by_name, short_names
from ...world.body.naming.bone_names import words_of
from ...world.choreography.checked_json import check_extent, checked, decoded, keyword, syntax_mistake
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, length, unit
from ..recipes import RECIPES
from ..rigs.fitting import fit_recipe
from ..rigs.normalising import bone_path, normalised
from ..rigs.recipe import Cut, Footstep, Gesture, Move, Recipe
from ..rigs.rig_motion import ROOT_BONE, SAMPLE_RATE, RigMotion
from .found import Found
from .library import build_library

MOVES_VERSION = 2
_NOT_TAUGHT = r"pose|bind|swim|fly|glide|fall|air|ladder|climb"  # the teacher plays only what moves on the ground
_STRIKES_WITH = {"kick|stomp": "thigh", "tail": "tail", "head.?but": "head", "punch|claw": "upper_arm|front_thigh"}
_SOFT = {"ear", "eye", "hair", "whisker", "tongue", "belly", "stomach", "breast", "ribcage"}
_STILL = (0.0, 0.0, 0.0)
_TEXT, _AMOUNT = {"type": "string"}, {"type": "number", "minimum": 0, "maximum": 1e6}
_MOVE = {
    "type": "object",
    "required": ["clip", "name", "role", "id", "seconds"],
    "properties": {
        **dict.fromkeys(("clip", "name", "role", "strikes"), _TEXT),
        **dict.fromkeys(("seconds", "impact"), _AMOUNT),
        "id": {"type": "integer", "minimum": 0, "maximum": 9999},
        "speed": {**_AMOUNT, "minimum": -1e6},
    },
}
_FOUND = {
    "type": "object",
    "required": ["take", "kind", "begins", "ends"],
    "properties": {
        **dict.fromkeys(("take", "kind"), _TEXT),
        **dict.fromkeys(("begins", "ends", "impact"), _AMOUNT),
        "mirrored": {"type": "boolean"},
    },
}
_SCHEMA = {
    "type": "object",
    "required": ["moves"],
    "properties": {
        "version": {"type": "integer", "minimum": 0, "maximum": MOVES_VERSION},
        "scale": _AMOUNT,
        "feet": {"type": "array", "items": _TEXT},
        "moves": {"type": "array", "items": _MOVE},
        "found": {"type": "array", "items": _FOUND},
    },
}


@dataclass(frozen=True)
class Suggestion:
    clip: str
    name: str
    role: str  # idle, travel and guard loop
    id: int
    seconds: float  # a shorter time plays it faster
    strikes: str | None = None  # an attack's joint
    impact: float | None = None  # seconds; None to have it found
    speed: float | None = None  # metres a second that the feet give a gait; for information only


@dataclass(frozen=True)
class Suggestions:
    scale: float | None = None  # metres per unit of the file
    feet: tuple[str, ...] = ()  # the left toes that are planted
    moves: tuple[Suggestion, ...] = ()
    found: tuple[Found, ...] | None = None  # in uncut takes. With None they are searched

    def to_text(self) -> str:
        """As version 1 if that can hold it."""
        data = {"version": MOVES_VERSION, **asdict(self)}
        if self.found is None:
            data["version"] = 1
            del data["found"]
        return json.dumps(data, indent=1, ensure_ascii=False) + "\n"


def read_suggestions(path: Path) -> Suggestions:
    try:
        data = decoded(decode_text(read_bytes(path, "moves", MarionetteError)))
        if isinstance(data, dict) and isinstance(version := data.get("version"), int) and version > MOVES_VERSION:
            raise MarionetteError(f"{path} is from a newer release; update Marionette Fights")
        check_extent(data)
        fields = checked(data, _SCHEMA)
        moves = tuple(_read_move(move, f"moves[{index}]") for index, move in enumerate(fields["moves"]))
    except json.JSONDecodeError as error:
        raise MarionetteError(f"{path}, {syntax_mistake(error)}") from error
    except ValueError as error:
        raise MarionetteError(f"{path} is not a list of moves as `marionette suggest` writes it: {error}") from error
    found = tuple(Found(**{**each, "kind": keyword(each["kind"])}) for each in fields.get("found", ()))
    return Suggestions(fields.get("scale"), fields.get("feet", ()), moves, found if "found" in fields else None)


def _read_move(fields: dict[str, Any], where: str) -> Suggestion:
    move = Suggestion(**fields)
    if not move.seconds:
        raise ValueError(f"{where}.seconds: found 0; write how long the move lasts")
    if (move.impact or 0) > move.seconds:
        raise ValueError(f"{where}.impact: {move.impact:g} is after its end; write at most {move.seconds:g} seconds")
    if not move.name.strip() and keyword(move.role) != SKIP:
        raise ValueError(f"{where}.name: it is empty; write a name for the action")
    return replace(move, name=move.name.strip(), role=keyword(move.role))


def recipe_for(
    rig: RigMotion, body: int, credit: str, chosen: Suggestions | None = None, known: Body | None = None
) -> tuple[Recipe, RigMotion, Suggestions]:
    """With the rig as the recipe sees it. Actions that the `known` body has by name keep their ids."""
    written = RECIPES[body]
    if chosen is None and is_source_of(written, rig):
        return written, rig, Suggestions()
    rig, scale = normalised(rig, written.body, chosen.scale if chosen else None)
    recipe = fit_recipe(rig, written.body, credit)
    rig = replace(rig, clips={clip: _while_stepping(recipe, rig, clip) for clip in rig.clips})
    chosen = chosen or Suggestions(
        scale, tuple(leg[-1] for leg in (recipe.leg, *recipe.more_legs)), _guessed(recipe, rig, known)
    )
    used = _checked(recipe, rig, [move for move in chosen.moves if move.role != SKIP])
    feet = _checked_feet(recipe, chosen.feet)
    recipe = replace(recipe, more_legs=tuple(leg for leg in recipe.more_legs if leg[-1] in feet or not feet))
    rig = _with_root(recipe, rig, {move.clip for move in used if move.role == "travel"})
    moves = [
        Move(m.id, m.name.strip().lower(), m.role, m.clip, max(m.seconds, 0.25), strikes=m.strikes, impact=m.impact)
        for m in used
    ]
    return replace(recipe, moves=(*moves, *_missing(recipe, rig, moves, known))), rig, chosen


def is_source_of(recipe: Recipe, rig: RigMotion) -> bool:
    clips = {clip for move in recipe.moves for clip in move.sources}
    return clips <= set(rig.clips) and {joint.bone for joint in recipe.joints} <= set(rig.bones)


def measured(recipe: Recipe, rig: RigMotion, chosen: Suggestions) -> Suggestions:
    """With the speeds and impacts that the clip library finds."""
    actions = {action.id: action for action in build_library(recipe, rig).body.actions}

    def filled(move: Suggestion) -> Suggestion:
        if move.role == SKIP:
            return move
        impact, speed = actions[move.id].impact, actions[move.id].speed
        return replace(move, impact=round(impact.progress * move.seconds, 3) if impact else None, speed=round(speed, 2))

    return replace(chosen, moves=tuple(map(filled, chosen.moves)))


def _guessed(recipe: Recipe, rig: RigMotion, known: Body | None) -> tuple[Suggestion, ...]:
    moves: list[Suggestion] = []
    for clip, name in short_names(rig.clips).items():
        seconds = round((len(rig.clips[clip]) - 1) / SAMPLE_RATE, 3)
        role = _role_of(recipe, rig, clip, name)
        role = SKIP if seconds < 0.2 or (role == "travel" and not _way_of(recipe, rig, clip).any()) else role
        if name in (FREE, *(move.name for move in moves)):
            name += f"_{len(moves)}"
        strikes = _striker(recipe, rig, clip) if role == "attack" else None
        moves.append(
            Suggestion(clip, name, role, _id_for(name, [move.id for move in moves], known), max(seconds, 0.05), strikes)
        )
    return tuple(sorted(moves, key=lambda move: (move.role != "idle", len(move.name) * (move.role == "idle"))))


def _role_of(recipe: Recipe, rig: RigMotion, clip: str, name: str) -> str:
    role = role_by_name(name)
    if role and role not in (SKIP, KEYED):
        return role
    return SKIP if role and re.search(_NOT_TAUGHT, name) else _by_motion(recipe, rig, clip)


def _id_for(name: str, taken: list[int], known: Body | None) -> int:
    ids = {action.name: action.id for action in known.actions} if known else {}
    return ids[name] if name in ids and ids[name] not in taken else max([-1, *taken, *ids.values()]) + 1


def _path(recipe: Recipe, rig: RigMotion, clip: str, name: str) -> Array:
    joint = next(joint for joint in (*recipe.joints, *recipe.weapon) if joint.name == name)
    return bone_path(rig, clip, rig.bones.index(joint.bone), np.array(joint.at))


def _way_of(recipe: Recipe, rig: RigMotion, clip: str) -> Array:
    """Metres a second at which the body passes over its standing foot, in place or not; 0 if it does not."""
    foot, hips = (_path(recipe, rig, clip, name) for name in (recipe.leg[-2], "hips"))
    if len(foot) < 3:
        return np.zeros(3)
    low = foot[1:, 1] <= np.percentile(foot[1:, 1], 35)
    way = np.median(np.diff(hips - foot, axis=0)[low], axis=0) * LEVEL * SAMPLE_RATE
    way *= np.abs(way) > 0.3 * np.abs(way).max()
    return way * (length(way) > 0.15)


def _while_stepping(recipe: Recipe, rig: RigMotion, clip: str) -> Array:
    """A gait without the hold at its end that an exporter adds where some stray key lies after the cycle."""
    transforms = rig.clips[clip]
    if len(transforms) < 3 or role_by_name(clip) != "travel":
        return transforms
    steps = length(np.diff(_path(recipe, rig, clip, recipe.leg[-2]) - _path(recipe, rig, clip, "hips"), axis=0))[:, 0]
    frames = int(np.flatnonzero(steps >= 0.02 * steps.max())[-1]) + 2
    return transforms[:frames] if frames < 0.8 * len(transforms) else transforms


def _by_motion(recipe: Recipe, rig: RigMotion, clip: str) -> str:
    """For a clip whose name says nothing."""
    if len(rig.clips[clip]) < 3:
        return SKIP
    paths = np.stack([_path(recipe, rig, clip, joint.name) for joint in recipe.joints], 1)
    local = paths - paths[:, :1] * LEVEL
    size = paths[0, 0, 1]  # the hips' height on the first frame
    loops = length(local[0] - local[-1]).max() < 0.05 * size
    if loops and length(_way_of(recipe, rig, clip))[0] > 0.4 * size and np.ptp(paths[:, 0, 1]) < 0.3 * size:
        return "travel"
    return "death" if paths[-1, 0, 1] < 0.5 * size else "display"


def _striker(recipe: Recipe, rig: RigMotion, clip: str) -> str:
    """The weapon, or else the end of the body that swings furthest. The clip's name may say which part that is."""
    if recipe.weapon:
        return recipe.weapon[-1].name
    lines = {"root": ""}  # the names from the hips down to each joint
    for joint in recipe.joints:
        lines[joint.name] = f"{lines[joint.parent]} {joint.name}"
    hard = [joint for joint in recipe.joints if joint.colour and not _SOFT.intersection(words_of(lines[joint.name]))]
    ends = [joint.name for joint in hard if joint.name not in {each.parent for each in hard}]
    paths = {name: _path(recipe, rig, clip, name) for name in ends}
    hips = _path(recipe, rig, clip, "hips")
    for words, part in _STRIKES_WITH.items():
        if re.search(words, clip.lower()) and (named := [name for name in ends if re.search(part, lines[name])]):
            return max(named, key=lambda name: length(np.ptp(paths[name] - hips, axis=0))[0])
    return max(ends, key=lambda name: paths[name][:, 2].max() + 0.5 * np.ptp(paths[name], axis=0).max())


def _as_spelt(typed: str, known: Iterable[str]) -> str:
    """The one known name that differs from it only in letter case, spaces or accents' encoding; else itself."""
    alike = [name for name in known if keyword(name) == keyword(typed)]
    return alike[0] if len(alike) == 1 else typed


def _checked_feet(recipe: Recipe, typed: tuple[str, ...]) -> list[str]:
    joints = [joint.name for joint in recipe.joints]
    feet = [_as_spelt(foot, joints) for foot in typed]
    for foot in feet:
        if foot not in (*joints, "toe.L"):
            toes = [leg[-1] for leg in (recipe.leg, *recipe.more_legs)]
            raise MarionetteError(f"feet: no foot {foot!r}; {suggest(foot, toes)}")
    return feet


def _checked(recipe: Recipe, rig: RigMotion, moves: list[Suggestion]) -> list[Suggestion]:
    joints = [joint.name for joint in (*recipe.joints, *recipe.weapon)]
    moves = [
        replace(move, clip=_as_spelt(move.clip, rig.clips), strikes=move.strikes and _as_spelt(move.strikes, joints))
        for move in moves
    ]
    for move in moves:
        for what, value, allowed in (
            ("clip", move.clip, rig.clips),
            ("role", move.role, (*ROLES, SKIP)),
            ("joint", move.strikes or "hips", joints),
        ):
            if value not in allowed:
                raise MarionetteError(f"move {move.name!r}: no {what} {value!r}; {suggest(str(value), allowed)}")
        if move.role == "travel" and not _way_of(recipe, rig, move.clip).any():
            raise MarionetteError(f"move {move.name!r}: its feet do not step; give it another role than travel")
    if min(len({move.id for move in moves}), len({move.name.strip().lower() for move in moves} - {FREE})) < len(moves):
        raise MarionetteError(f"two moves share a name or an id, or one is called {FREE!r}; change it")
    return [
        replace(m, strikes=(m.strikes or _striker(recipe, rig, m.clip)) if m.role == "attack" else None) for m in moves
    ]


def _hip_height(recipe: Recipe) -> float:
    """Return the height in metres at which the recipe places the hips, or 1 if it leaves that to the rig."""
    hips = recipe.joints[0]
    return hips.at[1] if hips.at else 1.0


def _with_root(recipe: Recipe, rig: RigMotion, gaits: set[str]) -> RigMotion:
    """A bone on the ground that carries each clip's travel. A gait that plays in place is set moving."""
    clips = {}
    size = _hip_height(recipe)
    for name, transforms in rig.clips.items():
        hips = _path(recipe, rig, name, "hips") * LEVEL
        share = np.linspace(0, 1, len(transforms))[:, None]
        net = hips[-1] - hips[0]
        transforms = np.concatenate([transforms, transforms[:, :1]], 1)  # room for the new bone
        if name in gaits:
            travel = share * _way_of(recipe, rig, name) * (len(hips) - 1) / SAMPLE_RATE
            transforms[..., 3] += (travel - share * net - (hips - share * net).mean(0))[:, None]
        else:
            moved = np.clip((hips - hips[0]) @ unit(net) / max(length(net)[0], 1e-9), 0, 1)[:, None]
            travel = np.maximum.accumulate(moved) * net * (length(net)[0] > 0.3 * size)
        transforms[:, -1, :, :3], transforms[:, -1, :, 3] = np.eye(3), travel
        clips[name] = transforms
    surface = rig.surface and replace(rig.surface, weights=np.pad(rig.surface.weights, ((0, 0), (0, 1))))
    return RigMotion((*rig.bones, ROOT_BONE), np.vstack([rig.heads, np.zeros(3)]), clips, (*rig.parents, -1), surface)


def _missing(recipe: Recipe, rig: RigMotion, moves: list[Move], known: Body | None) -> list[Move]:
    """Plain stand-ins for the roles that a fight needs, made on the idle clip or on a held pose."""
    roles = {move.role for move in moves}
    size = _hip_height(recipe)
    calm = next((move.sources[0] for move in moves if move.role == "idle"), next(iter(rig.clips)))
    legs, made = range(2 + 2 * len(recipe.more_legs)), list[Move]()

    def add(
        name: str, role: str, seconds: float, gesture: Gesture | None = None, clip: Any = None, **more: Any
    ) -> None:
        if any(move.name == name for move in moves):
            name += "_made"
        identity = _id_for(name, [move.id for move in (*moves, *made)], known)
        made.append(
            Move(identity, name, role, clip or (Cut(calm, (0.0, 0.0), seconds),), seconds, gesture=gesture, **more)
        )

    def thrown(moment: float, seconds: float, metres: float) -> Gesture:
        return Gesture(hips={0.0: _STILL, moment: (0.0, -0.08 * size, metres), seconds: _STILL})

    if "idle" not in roles:
        add("idle", "idle", 2.0, Gesture(hips={0.0: _STILL, 1.0: (0.0, -0.02 * size, 0.0), 2.0: _STILL}))
    forwards = [m for m in moves if m.role == "travel" and _way_of(recipe, rig, m.sources[0])[2] > 0]
    if forwards and not any(m.role == "travel" and _way_of(recipe, rig, m.sources[0])[2] < 0 for m in moves):
        slowest = min(
            forwards, key=lambda move: ("walk" not in move.name, length(_way_of(recipe, rig, move.sources[0]))[0])
        )
        add("back_step", "travel", 1.1 * (slowest.seconds or 1.0), clip=slowest.clip, backwards=True)
    if not forwards:
        # Diagonal legs go together. Each swings forwards through the air and then pushes back along the ground.
        halves = [((0.0, 0.6), (0.6, 1.2))[:: 1 if leg in (0, 3) else -1] for leg in legs]
        steps = [
            Footstep(leg, own[part], (0.0, 0.0, 0.35 * size * (1 - 2 * part)), 0.12 * size * (1 - part))
            for leg, own in enumerate(halves)
            for part in range(2)
        ]
        add("walk", "travel", 1.2, Gesture(travel={0.0: _STILL, 1.2: (0.0, 0.0, 0.001)}, steps=tuple(steps)))
    if "reaction" not in roles:
        add("flinch", "reaction", 0.8, thrown(0.2, 0.8, -0.2 * size))
    if "attack" not in roles:
        add("lunge", "attack", 1.2, thrown(0.5, 1.2, 0.35 * size), strikes=_striker(recipe, rig, calm), impact=0.5)
    return made

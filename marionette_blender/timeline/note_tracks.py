"""Between the notes on a handle and a choreography's poses, pins, looks, jumps, carries and disarming."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...backend.errors import ChoreographyError, MarionetteError, suggest
from ...backend.world.choreography.choreography import NOTES, Track
from ...backend.world.choreography.notes import Aim, Jump, Look, Pin
from ...backend.world.choreography.props import Carry
from ..data import object_paths, rigs, units
from ..data.curves import animate, clear_animation
from ..fight import fighters
from ..fight.fight_objects import in_scene
from ..fight.properties.note_settings import CARRY, DISARM, FIGHTER, FREE_HAND, JUMP, LOOK, OBJECT, PIN, POINT, POSE
from ..props import prop_list
from .note_keys import Note, note_of, pose_note, pose_of

_MADE_FOR_A_NOTE = "marionette_aim"  # on an empty that carries the moving point of a choreography file

Followed = tuple[Any, str]  # an object, and its bone


def track_fields(scene: Any, entry: Any) -> dict[str, tuple[Any, ...]]:
    """Return a fighter's notes as its poses, pins, looks and jumps. One aimed at a removed fighter is left out."""
    found: dict[str, list[Any]] = {name: [] for name in NOTES}
    for stored in _stored(entry, POSE, PIN, LOOK, JUMP):
        note = note_of(stored)
        frames = (note.first, note.last)
        where = f"{entry.name}, {note.kind} on frame {note.first}"
        if note.kind == POSE:
            found["poses"].append(pose_of(note, fighters.scale_of(entry)))
        elif note.kind == JUMP:
            found["jumps"].append(Jump(frames, note.point[: 2 if note.any_layer else 3]))
        elif aim := _aim(scene, note, stored.item, where):
            made = Pin(frames=frames, joint=note.joint, **aim) if note.kind == PIN else Look(frames=frames, **aim)
            found[f"{note.kind}s"].append(made)
    return {name: tuple(notes) for name, notes in found.items()}


def carries_of(scene: Any, entry: Any) -> tuple[Carry, ...]:
    carries = []
    for note in map(note_of, _stored(entry, CARRY)):
        name = prop_list.present_name(scene, note.prop, f"{entry.name}, carry on frame {note.first}")
        carries.append(Carry((note.first, note.last), name, None if note.hand == FREE_HAND else note.hand))
    return tuple(carries)


def disarming_of(entry: Any) -> int | None:
    """The frame on which the fighter loses its weapon, if it does."""
    frames = [stored.first for stored in _stored(entry, DISARM)]
    if len(frames) > 1:
        listed = " and ".join(map(str, frames))
        raise ChoreographyError(f"{entry.name} is disarmed on frames {listed}; delete all but one")
    return frames[0] if frames else None


def notes_from(scene: Any, name: str, track: Track, followed: Sequence[Followed] = ()) -> list[Note]:
    """A point that one of the `followed` gives is aimed at that again. Any other that moves gets an empty."""
    notes = [pose_note(key, track.scale) for key in track.poses]
    notes += [Note(JUMP, *j.frames, point=(*j.to, 0.0)[:3], any_layer=len(j.to) == 2) for j in track.jumps]
    notes += [Note(CARRY, *each.frames, prop=each.prop, hand=each.hand or FREE_HAND) for each in track.carries]
    if track.disarmed is not None:
        notes.append(Note(DISARM, track.disarmed, track.disarmed))
    for each in (*track.pins, *track.looks):
        note = Note(PIN, *each.frames, each.joint) if isinstance(each, Pin) else Note(LOOK, *each.frames)
        if isinstance(each.at, str):
            notes.append(replace(note, aim=FIGHTER, on=each.at, part=each.part or ""))
        elif found := next((own for own in followed if _gives(scene, own, each)), None):
            notes.append(replace(note, aim=OBJECT, item=found[0].name_full, bone=found[1]))
        elif each.at is None:
            item = _empty_along(scene, f"{rigs.shown_name(name)} {note.kind.title()}", each)
            notes.append(replace(note, aim=OBJECT, item=item.name_full))
        else:
            notes.append(replace(note, point=each.at))
    return notes


def followed_in(scene: Any) -> list[Followed]:
    handles = filter(None, (fighters.objects(entry).handle for entry in fighters.entries(scene)))
    notes = (note for handle in handles for note in handle.marionette.notes)
    return list(dict.fromkeys((note.item, note.bone) for note in notes if note.aim == OBJECT and note.item))


def drop_unused_empties(scene: Any, before: Sequence[Followed]) -> None:
    """Those that were made for notes which are gone, unless anything else uses them."""
    for item in {item for item, _ in before} - {item for item, _ in followed_in(scene)}:
        if item.get(_MADE_FOR_A_NOTE) and not item.children and item.users <= 1:
            clear_animation(item)
            bpy.data.objects.remove(item)


def check_object(scene: Any, item: Any, bone: str, where: str) -> None:
    if not (isinstance(item, bpy.types.Object) and in_scene(scene, item)):
        problem = f"its object {item.name!r} is not in the scene" if hasattr(item, "name") else "it has no object"
        raise ChoreographyError(f"{where}: {problem}; pick one, or delete the note")
    if bone and bone not in (bones := item.pose.bones.keys() if item.pose else []):
        remedy = suggest(bone, bones) if bones else "leave the bone out"
        raise ChoreographyError(f"{where}: {item.name!r} has no bone {bone!r}; {remedy}")
    movers = object_paths.movers_of(item)
    for entry in fighters.entries(scene):
        own = fighters.objects(entry)
        if any(each in movers for each in (own.rig, own.target, own.handle)):
            problem = f"{item.name!r} moves with {entry.name!r}, and so with every new take"
            raise ChoreographyError(f"{where}: {problem}; aim at that fighter, and choose its part")
    if prop := next((each for each in movers if prop_list.entry_of(scene, each) or prop_list.ARROW in each), None):
        problem = f"{prop.name!r} is a prop, and so moves with every new take"
        raise ChoreographyError(f"{where}: {problem}; aim at a point, or at the fighter that carries it")
    if any(each.rigid_body and each.rigid_body.type == "ACTIVE" and not each.rigid_body.kinematic for each in movers):
        raise ChoreographyError(f"{where}: {item.name!r} is moved by physics; bake that to keyframes")


def _stored(entry: Any, *kinds: str) -> list[Any]:
    handle = fighters.objects(entry).handle
    return [each for each in handle.marionette.notes if each.kind in kinds] if handle else []


def _aim(scene: Any, note: Note, item: Any, where: str) -> dict[str, Any]:
    if note.aim == POINT:
        return {"at": note.point}
    if note.aim == FIGHTER:
        if not note.on:
            raise ChoreographyError(f"{where}: it names no fighter; choose one, or delete the note")
        return {"at": note.on, "part": note.part or None} if note.on in fighters.names_of(scene) else {}
    check_object(scene, item, note.bone, where)
    points = object_paths.path_of(scene, item, note.bone, note.first, note.last)
    return {"at": points[0]} if len(set(points)) == 1 and not item.get(_MADE_FOR_A_NOTE) else {"along": points}


def _gives(scene: Any, followed: Followed, aim: Aim) -> bool:
    with contextlib.suppress(MarionetteError):
        note = Note(LOOK, *aim.frames, aim=OBJECT, bone=followed[1])
        return _aim(scene, note, followed[0], "") == ({"along": aim.along} if aim.along else {"at": aim.at})
    return False


def _empty_along(scene: Any, name: str, aim: Aim) -> Any:
    item = bpy.data.objects.new(name, None)
    item[rigs.MARKER] = item[_MADE_FOR_A_NOTE] = True
    item.empty_display_type, item.empty_display_size = "SPHERE", 0.1 / units.metres(scene)
    frames = np.arange(aim.frames[0], aim.frames[1] + 1)
    animate(item, name, frames, {"location": np.array(aim.along) / units.metres(scene)})
    scene.marionette.collection.objects.link(item)
    return item

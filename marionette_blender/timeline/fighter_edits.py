"""What the fighter list's buttons do. No key of another fighter changes its meaning through them."""

from dataclasses import replace
from typing import Any

import bpy
from mathutils import Vector

from ...backend.errors import ChoreographyError
from ...backend.world.body.actions.action import FREE
from ...backend.world.body.bodies import as_fighter
from ...backend.world.body.performers.handling.hands import has_hands
from ...backend.world.choreography.choreography import SCALES
from ...backend.world.choreography.fighters import check_count, check_name
from ..data import outfits, units
from ..data.curves import assign, curves_of, remove_keys
from ..fight import fighters, roster
from ..fight.fight_objects import create_fight, in_scene, settle_on_terrain, wait_at_starts
from ..fight.properties.menus import ANY
from ..fight.properties.note_settings import CARRY, DISARM, GRAB, JUMP, OUTCOME, PIN, POSE
from . import story_edits, writing
from .channels import FLY, LOCATION, Channels
from .key_sets import LAST_FRAME, KeySet, read_keys
from .keying import marker_of
from .note_keys import Note, check_note, read_notes, write_notes
from .off_ground.grab_notes import check_bodies, grabs_of

_COPIED = ("speed", "in_force", "heading", "turn_in_force", "curve", "along", "target")  # they count even unkeyed
_APART = 3.2  # girths between a fighter and its copy


def add(scene: Any, body: str, name: str = "", team: str = "", scale: float = 1.0) -> str:
    """It stands where there is most room round the others, and becomes selected. Returns its name."""
    check_count(len(fighters.listed(scene)) + 1)
    body = fighters.kind_named(body.strip().lower()).name
    check_scale(scale)
    name = name.strip() or fighters.free_name(body, scene.marionette.fighters.keys())
    check_name(name, fighters.names_of(scene))
    _pin_victims(scene)
    roster.free_up(scene, name)
    entry = fighters.add_entry(scene, name, body)
    entry.team, entry.scale = team, scale
    try:
        create_fight(scene)
    except Exception:
        roster.set_aside(scene, name)
        roster.drop_unneeded(scene)
        raise
    return _selected(scene, name)


def duplicate(scene: Any, body: str, name: str = "") -> str:
    """An ally with the same keys, which starts and walks beside it. Returns its name.

    Props and grabs stay with the first.
    """
    start, handle, own = marker_of(scene, body, "start"), marker_of(scene, body), fighters.find(scene, body)
    team, girth = own.team.strip() or own.name, fighters.body_of(own).skeleton.girth
    name = add(scene, own.body, name or fighters.free_name(own.name, scene.marionette.fighters.keys()), team, own.scale)
    fighters.find(scene, body).team = team
    fighters.find(scene, name).weight = fighters.find(scene, body).weight
    kept = replace(fighters.outfit_of(fighters.find(scene, body)), rig=None, fitted_rig=None)  # a rig plays only one
    outfits.write(fighters.objects(fighters.find(scene, name)), kept)
    aside = start.matrix_basis.to_quaternion() @ Vector((max(_APART * girth, 1.5) / units.metres(scene), 0, 0))
    others = [fighters.objects(each).start for each in fighters.listed(scene) if each.name != name]
    places = (start.location + times * aside for step in range(1, len(others) + 1) for times in (step, -step))
    shift = (
        next(at for at in places if all((at - o.location).xy.length > 0.9 * aside.length for o in others))
        - start.location
    )
    _copy_marker(start, marker_of(scene, name, "start"), shift)
    _copy_marker(handle, copy := marker_of(scene, name), shift)
    for setting in _COPIED:
        setattr(copy.marionette, setting, getattr(handle.marionette, setting))
    notes = (note for note in read_notes(handle) if note.kind not in (OUTCOME, CARRY, GRAB))
    write_notes(copy, (_beside(note, shift * units.metres(scene)) for note in notes))
    for frame in Channels(copy).hit_props():
        remove_keys(copy, writing.HIT_CHANNELS, frame, frame)
    settle_on_terrain(scene, bpy.context.evaluated_depsgraph_get())
    return name


def remove(scene: Any, body: str) -> None:
    """Its keys, its locks and the hits on it rest until it is brought back, and takes still play it."""
    name = fighters.find(scene, body).name
    if len(fighters.listed(scene)) == 1:
        raise ChoreographyError(f"a fight keeps its last fighter; add another before you remove {name!r}")
    _pin_victims(scene)
    story_edits.leave_outcome_to_ally(scene, name)
    roster.set_aside(scene, name)
    roster.drop_unneeded(scene)


def bring_back(scene: Any, name: str) -> None:
    removed = [entry.name for entry in fighters.entries(scene) if entry.removed]
    if name not in removed:
        remedy = f"choose one of: {', '.join(removed)}" if removed else "add a new one"
        raise ChoreographyError(f"no removed fighter is called {name!r}; {remedy}")
    check_count(len(fighters.listed(scene)) + 1)
    _pin_victims(scene)
    roster.put_back(scene, name)
    create_fight(scene)
    _selected(scene, name)


def change_body(scene: Any, body: str, kind: str) -> None:
    """Give the fighter called `body` another kind of body.

    Its keys carry over by their names. A key that the new body cannot play, or a lock, refuses the change.
    """
    place = fighters.place_of(scene, body)
    entry = fighters.find(scene, body)
    cast = fighters.cast_of(scene)
    new = as_fighter(fighters.kind_named(kind.strip().lower()), entry.name, fighters.scale_of(entry))
    if new.kind == entry.body:
        return
    handles = [marker_of(scene, each.name) for each in cast]
    after = (*cast[:place], new, *cast[place + 1 :])
    keys = [_concerning(read_keys(handle, cast, own), entry.name, own == place) for own, handle in enumerate(handles)]
    try:
        for lock in scene.marionette.locks:
            if lock.body == entry.name:
                raise ChoreographyError(f"it is locked on frames {lock.first} to {lock.last}; remove that lock")
        for clip in fighters.outfit_of(entry).clips:
            raise ChoreographyError(f"its clip {clip.name!r} was read for a {entry.body}; remove that clip")
        for key in keys[place].actions.values():
            new.actions.keyed(key.action, f", frame {key.frame}")
        for each in keys:
            for hit in each.hits.values():
                writing.check_hit(after, hit)
        for note in keys[place].notes.values():
            if note.kind == CARRY and not has_hands(new.skeleton):
                raise ChoreographyError(f"it carries {note.prop!r} on frame {note.first}; delete that carry")
            if note.kind == DISARM and not new.skeleton.weapon_points:
                raise ChoreographyError(f"it is disarmed on frame {note.first}; delete that")
            if note.kind == POSE:
                raise ChoreographyError(f"its pose on frame {note.first} is a {entry.body}'s; delete that")
        for grab in (each for each in grabs_of(scene) if entry.name in (each.by, each.on)):
            check_bodies(scene, grab, after)
        flying = [frame for frame, is_on in Channels(handles[place]).keys(FLY).items() if is_on]
        if flying and not new.actions.flying:
            raise ChoreographyError(f"it flies on frame {flying[0]}; delete that flight")
        for owner, each in zip(after, keys, strict=True):
            for note in each.notes.values():
                check_note(note, owner, after)
    except ChoreographyError as error:
        raise ChoreographyError(f"{entry.name!r} cannot become a {new.kind} yet: {error}") from error
    _pin_victims(scene)
    roster.change_body(scene, entry, new.kind)
    create_fight(scene)
    remove_keys(handles[place], (*writing.ACTION_CHANNELS, *writing.HIT_CHANNELS), -LAST_FRAME, LAST_FRAME)
    handles[place].marionette.action = FREE
    handles[place].marionette.hit = ANY
    for key in keys[place].actions.values():
        writing.write_action(handles[place], new, key)
    for handle, each in zip(handles, keys, strict=True):
        for hit in each.hits.values():
            writing.write_hit(handle, after, hit)


def check_scale(scale: float) -> None:
    if not SCALES[0] <= scale <= SCALES[1]:
        raise ChoreographyError(f"a fighter cannot have size {scale:g}; choose one from {SCALES[0]:g} to {SCALES[1]:g}")


def _concerning(keys: KeySet, name: str, is_own: bool) -> KeySet:
    return keys if is_own else replace(keys, hits={at: hit for at, hit in keys.hits.items() if hit.on == name})


def _beside(note: Note, shift: Any) -> Note:
    """A copy lands and holds on beside the original, and looks at the same thing."""
    return replace(note, point=tuple(Vector(note.point) + shift)) if note.kind in (JUMP, PIN) else note


def _copy_marker(original: Any, copy: Any, shift: Any) -> None:
    copy.parent, copy.matrix_parent_inverse = original.parent, original.matrix_parent_inverse
    copy.rotation_mode, copy.matrix_basis = original.rotation_mode, original.matrix_basis
    copy.location += shift
    if curves_of(original):
        assign(copy.animation_data_create(), original.animation_data.action.copy())
    for curve in (curve for curve in curves_of(copy) if curve.data_path == LOCATION):
        for point in curve.keyframe_points:
            point.co_ui.y += shift[curve.array_index]


def _pin_victims(scene: Any) -> None:
    for entry in fighters.listed(scene):
        if in_scene(scene, handle := fighters.objects(entry).handle):
            writing.pin_victims(handle)


def _selected(scene: Any, name: str) -> str:
    scene.marionette.fighter = name
    wait_at_starts(scene)
    return name

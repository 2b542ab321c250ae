"""Fighters join the list, leave it and change their names, and their objects follow."""

import contextlib
import re
from collections.abc import Collection
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.body.performers.outfit import NO_OUTFIT
from ...backend.world.choreography.choreography import BOTH, Choreography
from ...backend.world.choreography.fighters import check_name
from ...backend.world.take.take import Take
from ..data import baking, outfits, rigs
from ..data.curves import clear_animation, curves_of
from ..data.integers import to_stored
from ..service import jobs
from . import armatures, fighters, takes, user_rigs
from .fight_objects import in_scene, open_fight
from .own import rig_shields
from .properties import SCENE_VERSION

_WAS_HIDDEN = "marionette_was_hidden"  # on a removed fighter's object: its two switches before that
_REFERRING = ("marionette.target", "marionette.hit_on")  # the channels whose keys are fighters' numbers


def rename(entry: Any, name: str) -> None:
    check_name(name := name.strip(), [each.name for each in fighters.listed(entry.id_data) if each != entry])
    free_up(entry.id_data, name, entry)
    _set_name(entry, name)


def on_name_change(entry: Any) -> None:
    wanted, entry.name = entry.name, entry.accepted_name
    try:
        rename(entry, wanted)
        jobs.status.error = ""
    except MarionetteError as error:
        jobs.status.error = str(error)


def free_up(scene: Any, name: str, taker: Any = None) -> None:
    """A removed fighter of that name gets a number."""
    for entry in fighters.entries(scene):
        if entry.removed and entry != taker and not fighters.is_free(name, [entry.name]):
            _set_name(entry, fighters.free_name(entry.name, [name, *scene.marionette.fighters.keys()]))


def set_aside(scene: Any, name: str) -> None:
    """Take a fighter out of the fight. It is kept, hidden, with its keys."""
    fight, place = scene.marionette, fighters.place_of(scene, name)
    entry = fight.fighters[place]
    if fighters.objects(entry).target:
        user_rigs.give_back(scene, entry.name)
    if fight.note_body == entry.name:
        fight.note_body = BOTH
    entry.removed = True
    _show(entry, False)
    fight.fighters.move(place, len(fight.fighters) - 1)
    fight.fighter_index = max(fight.fighter_index - (place < fight.fighter_index), 0)


def put_back(scene: Any, name: str) -> None:
    """A removed fighter joins the end of the list again."""
    known, listed = scene.marionette.fighters, fighters.listed(scene)
    entry = known[name]
    if any(each.id == entry.id for each in listed):
        entry.id = fighters.unused_id(scene)
    entry.removed = False
    _show(entry, True)
    known.move(known.find(name), len(listed))


def change_body(scene: Any, entry: Any, body: str) -> None:
    """Its own rig, weapon and clips were read for the old body, so it gives them up."""
    if fighters.objects(entry).target:
        user_rigs.give_back(scene, entry.name)
    rig_shields.take_off(fighters.objects(entry))
    outfits.write(fighters.objects(entry), NO_OUTFIT)
    fighters.set_body(entry, body)


def enlist(scene: Any, choreography: Choreography) -> None:
    """Its fighters become the scene's, in its order. Those that the scene has already keep their objects."""
    open_fight(scene)
    known, roster = scene.marionette.fighters, choreography.roster
    numbers = [entry and entry.number for entry in fighters.matching(scene, roster)]
    for name in [each.name for each in fighters.listed(scene) if each.number not in numbers]:
        set_aside(scene, name)
    for entry in known:
        entry.removed = True  # so that any of them gives its name up
    for place, (fighter, number) in enumerate(zip(roster, numbers, strict=True)):
        own = next((each for each in known if each.number == number), None)
        free_up(scene, fighter.name, own)
        entry = own or fighters.add_entry(scene, fighter.name, fighter.body)
        _set_name(entry, fighter.name)
        entry.id, entry.team, entry.scale = to_stored(fighter.id or 0), fighter.team or "", fighter.scale
        entry.weight = fighter.weight
        entry.removed = False
        if entry.body != fighter.body:
            change_body(scene, entry, fighter.body)
        outfits.replace(fighters.objects(entry), fighter.outfit)
        if in_scene(scene, rig := fighters.objects(entry).rig) and rig.hide_render:
            _show(entry, True)
        known.move(known.find(fighter.name), place)
    scene.marionette.version = SCENE_VERSION


def make_room(scene: Any, take: Take) -> Take:
    """Give each of its fighters an entry. Returns the take under their names."""
    open_fight(scene)
    roster = take.choreography.roster
    if not fighters.entries(scene):
        enlist(scene, take.choreography)
    for fighter in [each for each, entry in zip(roster, fighters.matching(scene, roster), strict=True) if not entry]:
        name = fighters.free_name(fighter.name, scene.marionette.fighters.keys())
        fighters.add_entry(scene, name, fighter.body, fighter.id, removed=True).scale = fighter.scale
    return takes.named(scene, take)


def show_only(scene: Any, names: Collection[str]) -> None:
    """For a take of those fighters. Removed ones appear if it has them, and all others stop playing."""
    for entry in fighters.entries(scene):
        objects = fighters.objects(entry)
        if entry.removed:
            _show_rig(scene, objects.rig, entry.name in names)
        for rig in (objects.rig, objects.target):
            if entry.name not in names and in_scene(scene, rig):
                baking.drop_take(rig)


def is_in_a_take(entry: Any) -> bool:
    fight = entry.id_data.marionette
    for holder in {each.holder for each in (*fight.takes, *fight.locks) if each.holder}:
        with contextlib.suppress(MarionetteError):  # a damaged take has nobody
            if entry in fighters.matching(entry.id_data, takes.read(holder).choreography.roster):
                return True
    return False


def drop_unneeded(scene: Any) -> None:
    """Delete the removed fighters that carry none of the animator's work, and that no take, lock or key needs."""
    for place in reversed(range(len(fighters.entries(scene)))):
        entry = scene.marionette.fighters[place]
        if entry.removed and not (_is_keyed(entry) or is_in_a_take(entry)):
            _delete_objects(fighters.objects(entry))
            scene.marionette.fighters.remove(place)


def _is_keyed(entry: Any) -> bool:
    fight, own = entry.id_data.marionette, fighters.objects(entry)
    handles = [handle for each in fight.fighters if (handle := fighters.objects(each).handle)]
    curves = (curve for handle in handles for curve in curves_of(handle) if curve.data_path in _REFERRING)
    return (
        any(curve.keyframe_points for curve in curves_of(own.handle))
        or armatures.has_animators_work(own)
        or any(round(point.co.y) == entry.number for curve in curves for point in curve.keyframe_points)
        or any(entry.name in (handle.marionette.target, handle.marionette.hit_on) for handle in handles)
        or bool(own.handle and own.handle.marionette.notes)
        or any(note.on == entry.name for handle in handles for note in handle.marionette.notes)
        or any(each.body == entry.name for each in (*fight.locks, *fight.rerolls))
    )


def _delete_objects(objects: Any) -> None:
    if objects.rig:
        armatures.remove(objects.rig)
    for marker in filter(None, (objects.start, objects.handle)):
        clear_animation(marker)
        bpy.data.batch_remove([marker, *[marker.data] * (marker.data.users == 1)])


def _set_name(entry: Any, name: str) -> None:
    if name != (old := entry.accepted_name):
        fighters.set_name(entry, name)
        _rename_objects(entry, old)


def _rename_objects(entry: Any, old: str) -> None:
    """Those that the animator has named keep their names."""
    objects = fighters.objects(entry)
    meshes = rigs.generated_meshes(objects.rig) if objects.rig else []
    for item in filter(None, (objects.rig, objects.start, objects.handle, *meshes)):
        if ours := re.fullmatch(re.escape(rigs.shown_name(old)) + r"( Start| Handle| Body|)(\.\d+)?", item.name):
            item.name = item.data.name = rigs.shown_name(entry.name) + ours[1]


def _show(entry: Any, shown: bool) -> None:
    objects = fighters.objects(entry)
    for marker in filter(None, (objects.start, objects.handle)):
        marker.hide_viewport = not shown
    _show_rig(entry.id_data, objects.rig, shown)


def _show_rig(scene: Any, rig: Any, shown: bool) -> None:
    """The armature is still evaluated, since the selected take may have the fighter."""
    if in_scene(scene, rig) and rig.hide_render == shown:
        for item in rig.children_recursive:
            _show_child(item, shown)
        rig.hide_render = not shown
        with contextlib.suppress(RuntimeError):  # it is not in the view layer
            rig.hide_set(not shown)


def _show_child(item: Any, shown: bool) -> None:
    """One that the animator had hidden stays so when its fighter comes back."""
    if shown:
        item.hide_viewport, item.hide_render = map(bool, item.get(_WAS_HIDDEN, (False, False)))
        item.pop(_WAS_HIDDEN, None)
    else:
        item[_WAS_HIDDEN] = [item.hide_viewport, item.hide_render]
        item.hide_viewport = item.hide_render = True

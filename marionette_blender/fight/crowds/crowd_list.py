"""A scene's list of crowds with their areas and circles, to and from a choreography's."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ....backend.errors import ChoreographyError, MarionetteError, suggest
from ....backend.world.choreography.crowds import Avoided, Crowd, Leaver
from ....backend.world.choreography.fighters import folded
from ....backend.world.choreography.story import MANNERS, MannerKey
from ...data import rigs, units
from ...data.integers import from_stored, to_stored
from ..fight_objects import in_scene
from ..markers import outlined
from . import crowd_looks

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_CIRCLE = np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(48) * math.tau / 48])
_DIGITS = 4


def find(scene: Any, name: str) -> Any:
    for entry in scene.marionette.crowds:
        if folded(entry.name) == folded(str(name)):
            return entry
    names = scene.marionette.crowds.keys()
    raise MarionetteError(f"no crowd {name!r}; {suggest(str(name), names) if names else 'add one first'}")


def selected(scene: Any) -> Any:
    fight = scene.marionette
    return fight.crowds[fight.crowd_index] if 0 <= fight.crowd_index < len(fight.crowds) else None


def read_crowds(scene: Any) -> tuple[Crowd, ...]:
    return tuple(_read(scene, entry) for entry in scene.marionette.crowds)


def write_crowds(scene: Any, crowds: Sequence[Crowd]) -> None:
    """They replace the scene's. A crowd that it has already keeps its looks, if its outfits still have rigs."""
    looks = {from_stored(entry.id): entry.looks for entry in scene.marionette.crowds}
    while scene.marionette.crowds:
        remove(scene, 0)
    for crowd in crowds:
        add(scene, crowd).looks = looks.get(crowd.id) if any(each.fitted_rig for each in crowd.outfits) else None


def add(scene: Any, crowd: Crowd) -> Any:
    """Returns its entry. It shares each circle that another crowd avoids already."""
    known = {_avoided(scene, each.item): each.item for entry in scene.marionette.crowds for each in _avoids(entry)}
    entry = scene.marionette.crowds.add()
    entry.name, entry.id = crowd.name, to_stored(crowd.id)
    entry.body, entry.team = crowd.body, crowd.team or ""
    entry.count, entry.scale = crowd.count, crowd.scale
    place_area(scene, entry, crowd.area)
    crowd_looks.write_arms(entry, crowd.outfits)
    for each in crowd.avoid:
        entry.avoids.add().item = known.get(Avoided(each.at[:2], each.radius)) or new_circle(scene, each)
    for key in crowd.manners:
        key_manner(entry, key)
    for leaver in crowd.leavers:
        added = entry.leavers.add()
        added.number, added.frame = leaver.number, leaver.frame
    return entry


def remove(scene: Any, place: int) -> None:
    """With its area, and the circles that only it avoids."""
    crowds = scene.marionette.crowds
    items = [crowds[place].area, *(each.item for each in crowds[place].avoids)]
    crowds.remove(place)
    _drop_unused(items)


def remove_row(entry: Any, listed: str, index: int) -> None:
    """From a crowd's `arms`, `avoids` or `manners`."""
    rows = getattr(entry, listed)
    if index >= len(rows):
        raise MarionetteError(f"there is no entry {index}; the list has {len(rows)}")
    circle = getattr(rows[index], "item", None)
    rows.remove(index)
    _drop_unused([circle])
    entry.id_data.update_tag()


def _drop_unused(items: Sequence[Any]) -> None:
    """Delete those of our own outlines that no crowd of any scene uses."""
    entries = [entry for each in bpy.data.scenes for entry in each.marionette.crowds]
    used = {entry.area for entry in entries} | {each.item for entry in entries for each in entry.avoids}
    for item in {item for item in items if item and rigs.MARKER in item} - used:
        bpy.data.batch_remove([item, *[item.data] * (item.data.users == 1)])


def place_area(scene: Any, entry: Any, corners: Sequence[Sequence[float]]) -> None:
    plan = np.array([corner[:2] for corner in corners], float)
    heights = [corner[2] for corner in corners if len(corner) > 2]
    if not in_scene(scene, entry.area):
        entry.area = _outline(scene, f"{entry.name} Area", _SQUARE)
    entry.picks_floor = bool(heights)
    units.place(scene, entry.area, (*plan.mean(0), float(np.mean(heights or [0.0]))))
    entry.area.scale = (*(np.ptp(plan, axis=0) / 2 / units.metres(scene)), 1.0)


def new_circle(scene: Any, avoided: Avoided) -> Any:
    circle = _outline(scene, "Avoid", _CIRCLE)
    units.place(scene, circle, avoided.at)
    circle.scale = [avoided.radius / units.metres(scene)] * 3
    return circle


def key_manner(entry: Any, key: MannerKey) -> None:
    """Each of a crowd's keys has all four amounts. Those that `key` leaves out stay as they are on its frame."""
    earlier = max((each for each in entry.manners if each.frame <= key.frame), key=lambda e: e.frame, default=None)
    amounts = {name: getattr(earlier, name) for name in MANNERS} if earlier else {}
    amounts |= {name: getattr(key, name) for name in MANNERS if getattr(key, name) is not None}
    keyed = earlier if earlier and earlier.frame == key.frame else entry.manners.add()
    keyed.frame = key.frame
    for name, amount in amounts.items():
        setattr(keyed, name, amount)


def _read(scene: Any, entry: Any) -> Crowd:
    if not in_scene(scene, entry.area):
        raise ChoreographyError(f"{entry.name}: its area has been deleted; click Restore Area under Crowds")
    middle, sizes = _placing(scene, entry.area)
    corners = [np.r_[middle[:2] + side * sizes[:2], middle[2:][: entry.picks_floor]] for side in (-1, 1)]
    keys = {each.frame: {name: round(getattr(each, name), _DIGITS) for name in MANNERS} for each in entry.manners}
    return Crowd(
        name=entry.name.strip(),
        body=entry.body,
        count=entry.count,
        area=tuple(_rounded(corner) for corner in corners),
        id=from_stored(entry.id),
        team=entry.team.strip() or None,
        scale=round(entry.scale, _DIGITS),
        avoid=tuple(_avoided(scene, each.item) for each in _avoids(entry)),
        manners=tuple(MannerKey(frame, **keys[frame]) for frame in sorted(keys)),  # type: ignore[arg-type]
        outfits=crowd_looks.outfits_of(scene, entry),
        leavers=tuple(Leaver(each.number, each.frame) for each in entry.leavers if each.number <= entry.count),
    )


def _avoids(entry: Any) -> list[Any]:
    """A circle that has been deleted is no longer avoided."""
    return [each for each in entry.avoids if in_scene(entry.id_data, each.item)]


def _avoided(scene: Any, circle: Any) -> Avoided:
    middle, sizes = _placing(scene, circle)
    return Avoided(_rounded(middle[:2]), max(round(float(sizes[:2].max()), _DIGITS), 0.01))


def _placing(scene: Any, item: Any) -> tuple[Any, Any]:
    """Its place and its scale, in metres. Unless it has a parent, the scene need not have been evaluated."""
    place, scale = (
        (item.matrix_world.translation, item.matrix_world.to_scale()) if item.parent else (item.location, item.scale)
    )
    return units.metres(scene) * np.array(place), units.metres(scene) * np.abs(scale)


def _rounded(values: Any) -> tuple[float, ...]:
    return tuple(round(float(each), _DIGITS) + 0.0 for each in values)


def _outline(scene: Any, name: str, corners: Any) -> Any:
    item = outlined(name, corners)
    item.show_in_front = item.show_name = item.hide_render = True
    item.lock_rotation = True, True, True
    scene.marionette.collection.objects.link(item)
    return item

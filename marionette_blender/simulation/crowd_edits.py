"""The animator's changes to crowds. One that cannot be played is refused, and leaves the scene as it was."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count as numbers
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError, suggest
from ...backend.world.body.performers.outfit import NO_OUTFIT
from ...backend.world.choreography.choreography import SCALES
from ...backend.world.choreography.crowds import Avoided
from ...backend.world.choreography.fighters import check_count, folded
from ...backend.world.choreography.file import parse_choreography
from ...backend.world.geometry import axes
from ...backend.world.report.report import Report
from ...backend.world.take.extras import Extra
from ...backend.world.take.leaving import solo_take
from ...backend.world.take.take import Take
from ..data import outfits, units
from ..data.integers import from_stored
from ..fight import fighters, takes, user_rigs
from ..fight.crowds import crowd_list, crowd_playback, extra_objects
from ..fight.fight_objects import create_fight, objects_of
from ..timeline import fighter_edits
from ..timeline.reading import read_choreography

Corners = Sequence[Sequence[float]]
_NAMES = ("Red", "Blue", "Green", "Yellow", "Purple", "Orange", "Black", "White")
_DUEL_ROOM = 4.0  # metres round the named fighters' starts, that a new crowd avoids
_APPROACH = 10.0  # metres from that circle to a new area
_ROOM_EACH = 4.5  # girths each way, that a new area has for an extra
_WIDE = 4.0  # times its depth


def add(
    scene: Any,
    name: str = "",
    body: str = "hunter",
    count: int = 30,
    area: Corners | None = None,
    avoid: Sequence[dict[str, Any]] | None = None,
    looks: Any = None,
    **fields: Any,
) -> str:
    """`fields` are those of a crowd in a file. By default it stands to one side of the named fighters, and avoids them.

    It becomes selected. Returns its name.
    """
    choreography = read_choreography(scene)
    taken = [*(crowd.name for crowd in choreography.crowds), *choreography.names]
    name = name or fighters.free_name(next((each for each in _NAMES if fighters.is_free(each, taken)), "Crowd"), taken)
    duel = _round_the_starts(scene)
    shared = choreography.crowds[-1].avoid if choreography.crowds else (duel,)
    identity = next(each for each in numbers() if each not in [crowd.id for crowd in choreography.crowds])
    data = {"name": name, "id": identity, "body": body, "count": count, "area": area or [[0, 0], [0, 0]], **fields}
    data["avoid"] = [{"at": each.at, "radius": each.radius} for each in shared] if avoid is None else avoid
    whole = choreography.to_json()
    crowd = parse_choreography(whole | {"crowds": [*whole.get("crowds", ()), data]}).crowds[-1]
    girth = fighters.kind_named(crowd.body, f"{name}: ").skeleton.girth * crowd.scale
    if any(outfit.files for outfit in crowd.outfits):
        raise MarionetteError(f"{name}: a crowd in a scene wears objects, and no files; give `looks` a collection")
    if area is None:
        crowd = replace(crowd, area=_beside(duel, len(choreography.crowds), crowd.count * (_ROOM_EACH * girth) ** 2))
    entry = crowd_list.add(scene, crowd)
    try:
        entry.looks = looks
        read_choreography(scene)
    except (MarionetteError, TypeError):
        crowd_list.remove(scene, len(choreography.crowds))
        raise
    scene.marionette.crowd_index = len(choreography.crowds)
    return crowd.name


def remove(scene: Any, name: str) -> None:
    fight = scene.marionette
    crowd_list.remove(scene, list(fight.crowds).index(crowd_list.find(scene, name)))
    fight.crowd_index = max(min(fight.crowd_index, len(fight.crowds) - 1), 0)
    scene.update_tag()


def restore_area(scene: Any, name: str) -> None:
    """An area that was deleted in the viewport has only left the scene."""
    entry = crowd_list.find(scene, name)
    if entry.area and not entry.area.users_scene:
        scene.marionette.collection.objects.link(entry.area)
    elif not entry.area:
        girth = fighters.kind_named(entry.body).skeleton.girth * entry.scale
        crowd_list.place_area(
            scene, entry, _beside(_round_the_starts(scene), 0, entry.count * (_ROOM_EACH * girth) ** 2)
        )


def avoid_cursor(scene: Any, name: str) -> None:
    """Add a circle at the 3D cursor."""
    at = tuple(units.metres(scene) * np.array(scene.cursor.location))
    crowd_list.find(scene, name).avoids.add().item = crowd_list.new_circle(scene, Avoided(at, _DUEL_ROOM))


def key_manner(scene: Any, name: str, frame: int, **amounts: float | None) -> None:
    key = {"frame": frame, **{kind: amount for kind, amount in amounts.items() if amount is not None}}
    checked = parse_choreography({"frames": [1, 2], "hunter": {"manners": [key]}}).hunter.manners[0]
    crowd_list.key_manner(crowd_list.find(scene, name), checked)
    scene.update_tag()


def make_fighter(scene: Any, name: str, frame: int | None = None) -> str:
    """Make an extra a named fighter, which is locked to the extra's motion up to that frame. Returns its name.

    The other extras move as they did until then. From then on they no longer see it.
    """
    take = takes.load(scene)
    extra = _extra_called(take, name)
    first, last = take.choreography.frames
    frame = min(max(scene.frame_current if frame is None else int(frame), first), last)
    entry = next((each for each in scene.marionette.crowds if from_stored(each.id) == extra.crowd.id), None)
    if entry is None or extra.number in [each.number for each in entry.leavers]:
        raise MarionetteError(f"{extra.name} is no longer an extra of any crowd; click Simulate")
    check_count(len(fighters.listed(scene)) + 1)
    read_choreography(scene)  # a fight that cannot be read is refused before anything changes

    look = extra_objects.look_of(scene, extra, crowd_playback.looks_for(scene, extra))
    free = fighters.free_name(extra.name, fighters.names_of(scene))
    scale = float(np.clip(round(extra.size * extra.crowd.scale, 4), *SCALES))
    name = fighter_edits.add(scene, extra.crowd.body, free, extra.crowd.team or extra.crowd.name, scale)
    left = entry.leavers.add()
    left.number, left.frame = extra.number, frame
    _dress(scene, name, extra, look, scale)
    for marker in (objects_of(scene, name).start, objects_of(scene, name).handle):
        units.place(scene, marker, axes.to_blender(extra.battle.roots[0, extra.place]).tolist())
        marker.rotation_euler.z = float(extra.battle.yaws[0, extra.place])

    choreography = read_choreography(scene)
    fighter = choreography.roster[choreography.names.index(name)]
    source = solo_take(take, extra, fighter, fighters.body_of(fighters.find(scene, name)))
    lock = scene.marionette.locks.add()
    lock.name, lock.holder = f"{name} as an extra", takes.hold(source, Report({}, [], []))
    lock.first, lock.last, lock.body = first, frame, name
    return name


def _dress(scene: Any, name: str, extra: Extra, look: Any, scale: float) -> None:
    """Give a new fighter an extra's outfit, and a copy of the rig that it wears."""
    outfit = extra.crowd.outfit_of(extra.number)
    holds_its_own = look and outfit.weapon and outfit.weapon.fitted
    worn = (
        replace(outfit, rig=None, fitted_rig=None, weapon=None if holds_its_own else outfit.weapon) if look else outfit
    )
    if worn != NO_OUTFIT:
        outfits.write(objects_of(scene, name), worn)
    if look:
        rig = extra_objects.copy_rig(scene, look, scene.marionette.collection)[0]
        rig.name, rig.data = f"{name} Rig", look.data.copy()
        bpy.context.view_layer.update()
        user_rigs.assign(scene, fighters.body_of(fighters.find(scene, name)), rig, fit_size=False)
        fighters.find(scene, name).scale = scale
    create_fight(scene)


def _extra_called(take: Take, name: str) -> Extra:
    for extra in (each for each in take.extras if folded(each.name) == folded(str(name))):
        return extra
    known = [extra.name for extra in take.extras]
    raise MarionetteError(
        f"the take has no extra {name!r}; {suggest(str(name), known[:12]) if known else 'add a crowd'}"
    )


def _round_the_starts(scene: Any) -> Avoided:
    markers = [fighters.objects(entry).start for entry in fighters.listed(scene)]
    starts = units.metres(scene) * np.array([fighters.position_of(marker).xy for marker in markers if marker])
    middle = (starts.min(0) + starts.max(0)) / 2
    return Avoided(
        tuple(middle.round(1).tolist()), math.ceil(np.linalg.norm(starts - middle, axis=1).max() + _DUEL_ROOM)
    )


def _beside(duel: Avoided, number: int, square_metres: float) -> tuple[tuple[float, ...], ...]:
    """The area of the crowd of that number: north of the duel, then south, east and west, and then further out."""
    depth = math.sqrt(square_metres / _WIDE)
    near = duel.radius + _APPROACH + number // 2 * _WIDE * depth / 2
    corners = np.array([(-_WIDE * depth / 2, near), (_WIDE * depth / 2, near + depth)]) * (-1) ** number
    turned = corners[:, ::-1] if number // 2 % 2 else corners
    return tuple(map(tuple, (turned + duel.at).round(1).tolist()))

"""A scene's list of fighters. Those that were removed, but that takes or keys still need, come last in it."""

import contextlib
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import bpy

from ...backend.errors import ChoreographyError, MarionetteError, suggest
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.body.performers.outfit import NO_OUTFIT, Outfit
from ...backend.world.body.performers.performer import outfitted
from ...backend.world.choreography.choreography import Fighter
from ...backend.world.choreography.fighters import MAX_NAME, check_name, find_fighter
from ...backend.world.state import BODIES
from ..data import outfits
from ..data.integers import to_stored
from ..props import prop_list
from ..service.preferences import current_pack

_STOCK_NUMBERS = {"hunter": 1, "monster": 2}  # as the locks of version 2 store them


def entries(scene: Any) -> list[Any]:
    """Adding or removing one makes Blender move the others, so they must be looked up again."""
    if scene.marionette.version and not scene.marionette.fighters:
        with contextlib.suppress(AttributeError):  # a panel may not change data while it draws
            list_stock_pair(scene)
    return list(scene.marionette.fighters)


def listed(scene: Any) -> list[Any]:
    return [entry for entry in entries(scene) if not entry.removed]


def names_of(scene: Any) -> list[str]:
    return [entry.name for entry in listed(scene)]


def place_of(scene: Any, name: str) -> int:
    return find_fighter(str(name), names_of(scene))


def find(scene: Any, name: str) -> Any:
    return scene.marionette.fighters[place_of(scene, name)]


def selected_place(scene: Any) -> int:
    return max(min(scene.marionette.fighter_index, len(listed(scene)) - 1), 0)


def objects(entry: Any) -> Any:
    """A .blend keeps those of its first monster and hunter in properties of their own."""
    return getattr(entry.id_data.marionette, entry.stock) if entry.stock else entry.objects


def owner_of(handle: Any) -> Any:
    """The fighter whose handle that object is, if any."""
    scenes = (bpy.context.scene, *bpy.data.scenes)
    return next((each for scene in scenes if scene for each in entries(scene) if objects(each).handle == handle), None)


def kind_named(name: str, where: str = "") -> Body:
    kinds = current_pack().kinds
    if name not in kinds:
        raise ChoreographyError(f"{where}the pack has no body {name!r}; {suggest(name, kinds)}")
    return kinds[name]


def scale_of(entry: Any) -> float:
    return round(entry.scale, 4)


def body_of(entry: Any) -> Body:
    kind = kind_named(entry.body, f"{entry.name}: ")
    return outfitted(kind, entry.name, scale_of(entry), outfit_of(entry), has_props(entry.id_data))


def has_props(scene: Any) -> bool:
    """Only then can fighters swing and throw them."""
    return any(map(prop_list.is_present, scene.marionette.props))


def outfit_of(entry: Any) -> Outfit:
    own = objects(entry)
    return outfits.read(own) if own.outfit.digest and takes_outfits(entry.id_data) else NO_OUTFIT


def takes_outfits(scene: Any) -> bool:
    """Networks that play a pair together know only their own skeletons, so a rig can only be dressed on."""
    return current_pack().bodies.keys() >= {entry.body for entry in listed(scene)}


def cast_of(scene: Any) -> Bodies:
    return tuple(map(body_of, listed(scene)))


def position_of(marker: Any) -> Any:
    """In the world. Unless it has a parent, the scene need not have been evaluated since it was moved."""
    return marker.matrix_world.translation if marker.parent else marker.location


def opponent_of(entry: Any, target: str = "") -> Any:
    """The fighter called `target`, or else the enemy that starts nearest, or else an ally. None if it is alone."""
    others = [each for each in listed(entry.id_data) if each != entry]
    start = objects(entry).start
    team = entry.team.strip().casefold()

    def remoteness(other: Any) -> tuple[bool, bool, float]:
        their_start = objects(other).start
        apart = (position_of(start) - position_of(their_start)).xy.length if start and their_start else 0
        is_ally = bool(team) and team == other.team.strip().casefold()
        return other.name != target, is_ally, apart

    return min(others, key=remoteness, default=None)


def add_entry(scene: Any, name: str, body: str, identity: int | None = None, removed: bool = False) -> Any:
    """Add an entry to the list, ahead of the removed ones, and return it. It has no objects yet."""
    known = scene.marionette.fighters
    is_stock = name == body and name in BODIES and all(each.stock != name for each in known)
    number = _STOCK_NUMBERS[name] if is_stock else max([*_STOCK_NUMBERS.values(), *(e.number for e in known)]) + 1
    identity = unused_id(scene) if identity is None else to_stored(identity)
    place = sum(not each.removed for each in known)
    entry = known.add()
    set_name(entry, name)
    entry.body = body
    entry.id = identity
    entry.number = number
    entry.stock = name if is_stock else ""
    entry.removed = removed
    known.move(len(known) - 1, place)
    return known[place]


def list_stock_pair(scene: Any) -> None:
    for identity, name in enumerate(BODIES):
        add_entry(scene, name, name, identity)


def unused_id(scene: Any) -> int:
    used = {each.id for each in scene.marionette.fighters}
    return next(identity for identity in count() if identity not in used)


def set_name(entry: Any, name: str) -> None:
    entry.accepted_name = name
    entry.name = name


def is_free(name: str, taken: Sequence[str]) -> bool:
    try:
        check_name(name, taken)
    except MarionetteError:
        return False
    return True


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted` if no other fighter has it, or else with the next number."""
    (stem, _, last), names = wanted.rpartition(" "), list(taken)
    stem = (stem if stem.strip() and last.isdecimal() else wanted)[: MAX_NAME - 4]
    numbered = (f"{stem} {number}" for number in count(2))
    return wanted if is_free(wanted, names) else next(name for name in numbered if is_free(name, names))


def set_body(entry: Any, body: str) -> None:
    """The fighter stays the one that plays its earlier takes."""
    entry.former_bodies = " ".join(sorted({entry.body, *entry.former_bodies.split()} - {body}))
    entry.body = body
    if handle := objects(entry).handle:
        handle.marionette.body = body


def matching(scene: Any, roster: Sequence[Fighter]) -> list[Any]:
    """Return the entry of each fighter of a choreography, or None.

    An entry matches if it has or had the fighter's body, and has its id or else its name.
    """
    unmatched = entries(scene)
    found: list[Any] = [None] * len(roster)
    for needs_id, needs_name in ((True, True), (True, False), (False, True)):
        for place, fighter in enumerate(roster):
            if found[place] is not None:
                continue
            for entry in unmatched:
                has_id = entry.id == to_stored(fighter.id or 0)
                has_name = entry.name == fighter.name
                has_body = fighter.body in (entry.body, *entry.former_bodies.split())
                if has_body and (has_id or not needs_id) and (has_name or not needs_name):
                    found[place] = entry
                    unmatched.remove(entry)
                    break
    return found

"""The scene's list of props. A prop is called as its object is, and keys refer to it by a number that never changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ...backend.errors import ChoreographyError, suggest
from ...backend.world.choreography.fighters import folded

ARROW = "marionette_arrow"  # on an arrow's object: its id in takes

Children = dict[Any, list[Any]]


def listed(scene: Any) -> list[Any]:
    """The entries whose objects are in the scene."""
    return [entry for entry in scene.marionette.props if is_present(entry)]


def is_present(entry: Any) -> bool:
    return entry.item is not None and entry.id_data.objects.get(entry.item.name) == entry.item


def name_of(entry: Any) -> str:
    """One whose object has been deleted keeps its last name."""
    return entry.item.name.strip() if entry.item else entry.known_as.rpartition("\n")[2]


def entry_of(scene: Any, item: Any) -> Any:
    return next((entry for entry in scene.marionette.props if entry.item == item), None)


def find(scene: Any, prop: Any) -> Any:
    """Return the entry of a prop, given its object or its name."""
    if isinstance(prop, bpy.types.Object):
        if entry := entry_of(scene, prop):
            return entry
        raise ChoreographyError(f"{prop.name!r} is no prop; add it to the props first")
    names = {name_of(entry): entry for entry in scene.marionette.props}
    for name, entry in names.items():
        if folded(name) == folded(str(prop)):
            return entry
    remedy = suggest(str(prop), names) if names else "add an object to the props first"
    raise ChoreographyError(f"there is no prop {prop!r}; {remedy}")


def present_name(scene: Any, name: str, where: str) -> str:
    """Return the name of a prop that a key uses, or say why it cannot be used."""
    if not name:
        raise ChoreographyError(f"{where}: it names no prop; choose one, or delete it")
    if not is_present(find(scene, name)):
        raise ChoreographyError(f"{where}: {name!r} is no longer in the scene; pick another object for that prop")
    return name


def add_entry(scene: Any, item: Any) -> Any:
    entries = scene.marionette.props
    number = max((each.number for each in entries), default=0) + 1
    entry = entries.add()
    entry.number = number
    entry.item = item
    remember_name(entry, name_of(entry))
    return entry


def remember_name(entry: Any, name: str) -> None:
    """Takes call a prop as it was called when they were made."""
    known = entry.known_as.splitlines()
    if name not in known:
        entry.known_as = "\n".join([*known, name])


def remember_names(scene: Any) -> None:
    for entry in listed(scene):
        remember_name(entry, name_of(entry))


def matching(scene: Any, names: Sequence[str]) -> list[Any]:
    """For each of a take's or a file's props, the entry that has or once had its name, or None."""
    entries = list(scene.marionette.props)
    found = [next((each for each in entries if name_of(each) == name), None) for name in names]
    for place, name in enumerate(names):
        former = (each for each in entries if each not in found and name in each.known_as.splitlines())
        found[place] = found[place] or next(former, None)
    return found


def children_in(scene: Any) -> Children:
    """Each object's children. Blender's own list of them looks through the whole file each time."""
    children: Children = defaultdict(list)
    for item in scene.objects:
        children[item.parent].append(item)
    return children


def with_children(items: Iterable[Any], children: Children) -> list[Any]:
    found = list(items)
    for item in found:
        found += children[item]
    return list(dict.fromkeys(found))


def arrows_in(scene: Any) -> list[Any]:
    collection = scene.marionette.collection
    return [item for item in collection.objects if ARROW in item] if collection else []


def moved_objects(scene: Any) -> list[Any]:
    """The props and the arrows, with their children."""
    items = [*(entry.item for entry in listed(scene)), *arrows_in(scene)]
    return with_children(items, children_in(scene)) if items else []

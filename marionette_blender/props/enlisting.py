"""Objects become props and stop being props, one at a time or as a choreography lists them."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.errors import ChoreographyError, warn
from ...backend.world.choreography.fighters import folded
from ...backend.world.choreography.prop_checks import check_prop_count, prop_from
from ...backend.world.choreography.props import PROP_MASSES, Prop
from ...backend.world.geometry import axes
from ...backend.world.shots.prop_meshes import mesh_of
from ...backend.world.take.props import PropKind
from ..data import held, units
from ..data.loose import followers
from ..data.meshes import new_body_mesh
from ..sets import object_motion
from . import boxes, prop_list, showing

_MADE = "marionette_made_for_a_prop"  # on an object that a choreography has brought
_SAME_SIZE = 0.01  # metres
_SAME_PLACE = 1e-4  # metres, or parts of a rotation matrix

Maker = Callable[[Any, Prop], Any]  # takes a scene, and returns a new object in it that has the prop's size


def add(scene: Any, item: Any, mass: float | None, first_frame: int) -> Any:
    """Make an object a prop, or change the mass of one that is. Returns its entry."""
    if mass is not None and not (isinstance(mass, Real) and PROP_MASSES[0] <= mass <= PROP_MASSES[1]):
        raise ChoreographyError(
            f"a prop cannot have a mass of {mass!r}; give {PROP_MASSES[0]:g} to {PROP_MASSES[1]:g} kg"
        )
    entry = prop_list.entry_of(scene, item) if isinstance(item, bpy.types.Object) else None
    if entry is None:
        check(scene, item, first_frame)
        followers.release(item)  # a copy of a prop has its constraint
        entry = prop_list.add_entry(scene, item)
    entry.mass = mass or 0.0
    scene.marionette.prop_index = list(scene.marionette.props).index(entry)
    scene.update_tag()
    return entry


def check(scene: Any, item: Any, first_frame: int) -> None:
    """Refuse an object that cannot be one more of the scene's props."""
    if not (isinstance(item, bpy.types.Object) and scene.objects.get(item.name) == item):
        raise ChoreographyError(f"{getattr(item, 'name', item)!r} is no object of this scene; choose one that is")
    if not can_be_prop(item):
        raise ChoreographyError(f"{item.name!r} is a rig or belongs to a fighter, so it cannot be a prop; deselect it")
    if item == scene.marionette.terrain:
        raise ChoreographyError(f"{item.name!r} is the terrain, so it cannot be a prop; deselect it")
    if not item.is_editable:
        raise ChoreographyError(f"{item.name!r} is linked from another file; override it, or instance its collection")
    entries = prop_list.listed(scene)
    check_prop_count(len(entries) + 1)
    if folded(item.name) in (folded(prop_list.name_of(each)) for each in entries):
        raise ChoreographyError(f"another prop is called {item.name!r} already; rename one of them")
    bpy.context.view_layer.update()
    box = boxes.box_of(scene, item, first_frame, prop_list.children_in(scene))
    prop_from({"name": item.name, "at": (0.0, 0.0, 0.0), "size": tuple(box.size)}, "the prop")


def can_be_prop(item: Any) -> bool:
    return held.can_be_held(item) and prop_list.ARROW not in item


def drop_entry(scene: Any, entry: Any) -> None:
    """Its object stays in the scene, as it was before any take moved it."""
    showing.stop_showing(entry)
    entries = scene.marionette.props
    entries.remove(list(entries).index(entry))
    scene.marionette.prop_index = min(scene.marionette.prop_index, max(len(entries) - 1, 0))
    scene.update_tag()


def new_box(scene: Any, prop: Prop) -> Any:
    assert prop.size
    sides = np.abs(axes.to_state(prop.size)) / units.metres(scene)
    mesh = new_body_mesh(prop.name, mesh_of(PropKind.BOX, tuple(sides)))
    mesh.shade_flat()
    item = bpy.data.objects.new(prop.name, mesh)
    scene.collection.objects.link(item)
    return item


def enlist(scene: Any, props: Sequence[Prop], first_frame: int, make: Maker = new_box) -> None:
    """Make these the scene's props, in their order and places.

    An object that has a prop's name and size is used for it. No object of the animator's is deleted or scaled.
    """
    entries = scene.marionette.props
    numbers = [entry and entry.number for entry in prop_list.matching(scene, [prop.name for prop in props])]
    for entry in reversed([each for each in entries if each.number not in numbers]):
        _show_if_made(entry.item, False)
        drop_entry(scene, entry)
    for place, (prop, number) in enumerate(zip(props, numbers, strict=True)):
        known = next((each for each in entries if each.number == number), None)
        entry = _entry_for(scene, prop, known, first_frame, make)
        entry.mass = prop.mass or 0.0
        prop_list.remember_name(entry, prop.name)
        _place(scene, entry.item, prop, first_frame)
        entries.move(list(entries).index(entry), place)


def _entry_for(scene: Any, prop: Prop, entry: Any, first_frame: int, make: Maker) -> Any:
    """An object that an earlier choreography has brought gives way if it has another size."""
    if entry and prop_list.is_present(entry):
        if _MADE not in entry.item or _has_size(scene, entry.item, prop, first_frame):
            return entry
        _show_if_made(entry.item, False)
    item = _namesake(scene, prop, first_frame)
    if item is None:
        if (older := bpy.data.objects.get(prop.name)) and _MADE in older:
            older.name = f"{prop.name} Unused"
        item = make(scene, prop)
        item[_MADE] = True
    _show_if_made(item, True)
    if entry is None:
        return prop_list.add_entry(scene, item)
    showing.stop_showing(entry)
    entry.item = item
    return entry


def _namesake(scene: Any, prop: Prop, first_frame: int) -> Any:
    item = scene.objects.get(prop.name)
    try:
        check(scene, item, first_frame)
    except ChoreographyError:
        return None
    return item if _has_size(scene, item, prop, first_frame) else None


def _has_size(scene: Any, item: Any, prop: Prop, first_frame: int) -> bool:
    size = boxes.box_of(scene, item, first_frame, prop_list.children_in(scene)).size
    return bool(np.abs(size - prop.size).max() < _SAME_SIZE)


def _place(scene: Any, item: Any, prop: Prop, first_frame: int) -> None:
    bpy.context.view_layer.update()
    box = boxes.box_of(scene, item, first_frame, prop_list.children_in(scene))
    if np.abs(box.size - prop.size).max() >= _SAME_SIZE:
        warn(f"the prop {item.name!r} has another size than in the choreography, and keeps its own")
    if np.abs(box.pose - boxes.pose_of(prop)).max() < _SAME_PLACE:
        return
    if not object_motion.is_placed_plainly(item):
        warn(f"the prop {item.name!r} has keys or constraints of its own, so it starts where those have it")
        return
    parent = (
        object_motion.unkeyed_matrix(item.parent) @ np.array(item.matrix_parent_inverse) if item.parent else np.eye(4)
    )
    world = boxes.pose_of(prop) @ box.object_in_box
    world[:3] = world[:3] / units.metres(scene)
    item.matrix_basis = Matrix((np.linalg.pinv(parent) @ world).tolist())


def _show_if_made(item: Any, is_shown: bool) -> None:
    for each in (item, *item.children_recursive) if item and _MADE in item else ():
        each.hide_viewport = each.hide_render = not is_shown

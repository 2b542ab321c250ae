"""The files that a choreography names for its props: reading their sizes, and putting their objects into the scene."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....backend.errors import MarionetteError, suggest, warn
from ....backend.files import named_in
from ....backend.world.choreography.choreography import Choreography
from ....backend.world.choreography.props import Prop
from ...data import held, units
from ...props import boxes, enlisting, prop_list
from .rig_imports import Imported, importing

_FILE, _OBJECT = "marionette_file", "marionette_file_object"  # on the parent of what a prop's file has brought


def with_sizes_read(scene: Any, choreography: Choreography, folder: Path) -> Choreography:
    """Give each prop that has a file and no size the size of that file's meshes. The scene is left as it was."""
    props = []
    for prop in choreography.props:
        size = prop.size
        if prop.file and size is None:
            with importing(scene, named_in(folder, prop.file)) as found:
                size = _size_of(scene, _gathered(scene, found, prop))
        props.append(replace(prop, size=size))
    return replace(choreography, props=tuple(props))


def bring_in(scene: Any, choreography: Choreography, folder: Path | None) -> None:
    """Make its props the scene's. One whose file cannot be read from the `folder` becomes a box."""
    enlisting.enlist(scene, choreography.props, choreography.frames[0], partial(_new_object, folder or Path()))


def with_files_named(scene: Any, choreography: Choreography, folder: Path) -> Choreography:
    """For saving in `folder`: a prop that came from a file names that again."""
    props = []
    for prop in choreography.props:
        item = prop_list.find(scene, prop.name).item
        path = Path(item.get(_FILE, ""))
        if path.is_file():
            name = path.relative_to(folder.resolve()) if path.is_relative_to(folder.resolve()) else path
            props.append(replace(prop, file=name.as_posix(), object=item.get(_OBJECT)))
        else:
            props.append(prop)
    return replace(choreography, props=tuple(props))


def _new_object(folder: Path, scene: Any, prop: Prop) -> Any:
    if prop.file is None or prop.size is None:
        return enlisting.new_box(scene, prop)
    places = [named_in(folder, name) for name in (prop.file, PureWindowsPath(prop.file).name)]
    path = next(filter(Path.is_file, places), places[0])
    try:
        with importing(scene, path) as found:
            holder = _gathered(scene, found, prop)
            holder.scale = np.divide(prop.size, _size_of(scene, holder)) / units.metres(scene)
            found.kept = [holder, *holder.children_recursive]
    except MarionetteError as error:
        warn(f"the prop {prop.name!r} is shown as a box: {error}")
        return enlisting.new_box(scene, prop)
    holder.name = prop.name
    holder[_FILE] = str(path.resolve())
    if prop.object:
        holder[_OBJECT] = prop.object
    return holder


def _gathered(scene: Any, found: Imported, prop: Prop) -> Any:
    """Return a new parent of the prop's objects, which has the file's axes."""
    tops = [item for item in found.objects if item.parent is None and held.meshes_of(item)]
    named = {re.sub(r"\.\d{3}$", "", item.name): item for item in found.objects if held.meshes_of(item)}
    if not tops:
        raise MarionetteError(f"{found.path} has no mesh for the prop {prop.name!r}; export it again")
    if prop.object is not None and prop.object not in named:
        raise MarionetteError(f"{found.path.name} has no object {prop.object!r}; {suggest(prop.object, named)}")
    holder = bpy.data.objects.new("Prop", None)
    holder.empty_display_size = 0.1
    scene.collection.objects.link(holder)
    for item in tops if prop.object is None else [named[prop.object]]:
        world = item.matrix_world.copy()
        item.animation_data_clear()
        item.parent = holder
        item.matrix_parent_inverse = Matrix()
        item.matrix_basis = world
    for item in (item for item in found.objects if item.name == prop.name):
        item.name = f"{prop.name} Mesh"
    found.objects.append(holder)
    return holder


def _size_of(scene: Any, holder: Any) -> tuple[float, ...]:
    """A file's unit is a metre."""
    holder.scale = [1 / units.metres(scene)] * 3
    bpy.context.view_layer.update()
    size = boxes.box_of(scene, holder, scene.frame_start, prop_list.children_in(scene)).size
    return tuple(size.round(5).tolist())

"""Adds bones and constraints to an armature, and takes every one of them away again. They deform nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.world.geometry.arrays import Array
from ..data import rig_bones
from . import widgets
from .layout import property_path

ADDED = "marionette_control"  # on such a bone
_PREFIX = "Hand Over"  # of the name of such a constraint
_CONTROLS, _MECHANISM = "Hand Over Controls", "Hand Over Mechanism"  # bone collections
_SWITCH = "IK"  # a custom property of a limb's control


@dataclass(frozen=True)
class NewBone:
    name: str
    parent: str  # empty for none
    rest: Array  # (4, 4) in the armature's own space
    length: float
    shape: str = ""  # one of the widgets. A bone without one is hidden mechanism
    adopts: str = ""  # a bone of the same parent, which becomes its child
    has_own_axes: bool = True  # for its location. Otherwise that is along its parent's axes


def is_added(bone: Any) -> bool:
    return ADDED in bone


def own_parents(rig: Any) -> dict[str, str]:
    """Return each bone with its parent, or "" at the top, as if none had been added."""
    parents = {}
    for bone in (bone for bone in rig.data.bones if not is_added(bone)):
        parents[bone.name] = next((each.name for each in bone.parent_recursive if not is_added(each)), "")
    return parents


def can_add_to(rig: Any) -> bool:
    """Blender allows no new bones in an armature that is linked, even with a library override."""
    return not (rig.data.library or rig.data.override_library)


def free_name(rig: Any, wanted: str) -> str:
    """Return a name that none of the animator's own bones has."""
    bones = rig.data.bones
    while wanted in bones and not is_added(bones[wanted]):
        wanted = f"_{wanted}"
    return wanted


def add(rig: Any, wanted: Sequence[NewBone]) -> None:
    """Add those that the rig lacks. Each must come after its parent."""
    if missing := [each for each in wanted if each.name not in rig.data.bones]:
        with rig_bones.nothing_selected(), rig_bones.editing(rig.data) as bones:
            for each in missing:
                _add_edit_bone(rig.data, bones, each)
        bpy.context.view_layer.update()
    for each in wanted:
        posed = rig.pose.bones[each.name]
        if each.shape and not posed.custom_shape:
            posed.custom_shape = widgets.widget(each.shape)
            posed.bone.color.palette = widgets.colour_of(each.name)


def _add_edit_bone(armature: Any, bones: Any, new: NewBone) -> None:
    bone = bones.new(new.name)
    bone.tail = (0.0, new.length, 0.0)
    bone.matrix = Matrix(new.rest.tolist())
    bone.parent = bones.get(new.parent)
    bone.use_deform = False
    bone.use_local_location = new.has_own_axes
    bone[ADDED] = True
    if new.adopts:
        bones[new.adopts].parent = bone
    name = _CONTROLS if new.shape else _MECHANISM
    if name not in armature.collections_all:
        armature.collections.new(name).is_visible = name == _CONTROLS
    armature.collections_all[name].assign(bone)


def constrain(rig: Any, bone: str, kind: str, target: str = "", switch: str = "", **settings: Any) -> None:
    """Give a bone a constraint, unless it has it already. The property at the path `switch` drives its influence."""
    constraints = rig.pose.bones[bone].constraints
    name = f"{_PREFIX} {kind.replace('_', ' ').title()}"
    if name in constraints:
        return
    constraint = constraints.new(kind)
    constraint.name = name
    if target:
        constraint.target = rig
        constraint.subtarget = target
    for setting, value in settings.items():
        setattr(constraint, setting, value)
    if switch:
        driver = constraint.driver_add("influence").driver
        driver.type = "AVERAGE"  # which plays even where Blender may run no Python
        source = driver.variables.new().targets[0]
        source.id = rig
        source.data_path = switch


def add_switch(rig: Any, bone: str) -> str:
    """Give a bone the property that turns a limb's added constraints on, and return its data path. It starts off."""
    posed = rig.pose.bones[bone]
    if _SWITCH not in posed:
        posed[_SWITCH] = 0.0
        words = "At 1 the limb follows its controls, and at 0 its own rotations"
        posed.id_properties_ui(_SWITCH).update(min=0.0, max=1.0, description=words)
    return property_path(posed, _SWITCH)


def frame_at(place: Array, along: Array, across: Array) -> Array:
    """Return a bone's matrix (4, 4) whose Y axis lies `along`, and whose X axis leans towards `across`."""
    y = along / np.linalg.norm(along)
    z = np.cross(across, y)
    z /= np.linalg.norm(z)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([np.cross(y, z), y, z, place])
    return matrix


def remove_all(rig: Any) -> None:
    """The bones stay while something of the animator's hangs on one, or another object's constraints need them."""
    for bone in rig.pose.bones:
        for constraint in _added_constraints(bone):
            constraint.driver_remove("influence")
            bone.constraints.remove(constraint)
        if widgets.is_widget(bone.custom_shape) and not is_added(bone.bone):
            widgets.take_off(bone)
    added = {bone.name for bone in rig.data.bones if is_added(bone)}
    if not added or not can_add_to(rig) or _are_needed(rig, added):
        return
    with rig_bones.nothing_selected(), rig_bones.editing(rig.data) as bones:
        for name in added:
            bones.remove(bones[name])  # its children go back to its parent
    for name in {_CONTROLS, _MECHANISM} & set(rig.data.collections_all.keys()):
        if not rig.data.collections_all[name].bones:
            rig.data.collections.remove(rig.data.collections_all[name])
    bpy.context.view_layer.update()


def _added_constraints(bone: Any) -> list[Any]:
    return [each for each in bone.constraints if each.name.startswith(_PREFIX)]


def _are_needed(rig: Any, added: set[str]) -> bool:
    sharing = [item for item in bpy.data.objects if item.data == rig.data and item.pose]
    is_constrained = any(_added_constraints(bone) for item in sharing for bone in item.pose.bones)
    return is_constrained or any(child.parent_bone in added for item in sharing for child in item.children)

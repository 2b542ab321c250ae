"""The box that stands for a prop's object, where the animator's own transform has that on the fight's first frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backend.errors import ChoreographyError
from ...backend.world.choreography.props import PROP_SIZES, Prop
from ...backend.world.exchange.transforms import rigid
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import matrix_from, quaternion_from
from ..sets import object_motion
from . import prop_list
from .prop_list import Children

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


@dataclass(frozen=True)
class Box:
    """Matrices are (4, 4), in metres and Blender's axes."""

    pose: Array  # of its centre, without any scale
    size: Array  # (3,) along its own axes
    world: Array  # of the object

    @property
    def object_in_box(self) -> Array:
        return np.linalg.inv(self.pose) @ self.world


def read_props(scene: Any, frame: int) -> tuple[Prop, ...]:
    """Return the scene's props as they start on that frame."""
    entries = prop_list.listed(scene)
    children = prop_list.children_in(scene) if entries else {}
    return tuple(_as_prop(entry, box_of(scene, entry.item, frame, children)) for entry in entries)


def box_of(scene: Any, item: Any, frame: int, children: Children) -> Box:
    """Return the box round an object and its children, along the object's own axes."""
    if fighter := object_motion.fighter_behind(item):
        raise ChoreographyError(f"the prop {item.name!r} moves with {fighter.name!r}; unparent it, and key a carry")
    others = {entry.item for entry in scene.marionette.props}
    corners = [*_corners(item, np.eye(4), children, others)]
    if not corners:
        raise ChoreographyError(f"the prop {item.name!r} has no surface; choose an object with a mesh")
    world = object_motion.matrix_on(scene, item, frame)
    pose = rigid(world)
    points = _placed(np.concatenate(corners), np.linalg.inv(pose) @ world)
    size = np.maximum(np.ptp(points, axis=0), PROP_SIZES[0])
    if size.max() > PROP_SIZES[1]:
        problem = f"the prop {item.name!r} is {size.max():.0f} m long"
        raise ChoreographyError(f"{problem}; a prop has {PROP_SIZES[1]:g} m at most, so scale it down")
    pose[:3, 3] = _placed((points.min(0) + points.max(0)) / 2, pose)
    return Box(pose, size, world)


def pose_of(prop: Prop) -> Array:
    """Return the matrix (4, 4) of a choreography's box."""
    pose = np.eye(4)
    pose[:3, :3] = matrix_from(np.divide(prop.rotation, np.linalg.norm(prop.rotation)))
    pose[:3, 3] = prop.at
    return pose


def _as_prop(entry: Any, box: Box) -> Prop:
    turn = quaternion_from(box.pose[:3, :3])
    return Prop(
        prop_list.name_of(entry),
        at=_rounded(box.pose[:3, 3]),
        size=_rounded(box.size),
        rotation=_rounded(-turn if turn[0] < 0 else turn),
        mass=float(f"{entry.mass:.6g}") if entry.mass else None,
    )


def _corners(item: Any, place: Array, children: Children, props: set[Any]) -> Iterator[Array]:
    """Yield the corners (8, 3) of its parts, in the space that `place` leads into.

    A child that is a prop itself, or that moves by itself, is no part.
    """
    if item.type in _SURFACES and np.ptp(item.bound_box, axis=0).any():
        yield _placed(np.array(item.bound_box), place)
    if item.instance_type == "COLLECTION" and item.instance_collection:
        offset = np.eye(4)
        offset[:3, 3] = -item.instance_collection.instance_offset
        for each in item.instance_collection.all_objects:
            yield from _corners(each, place @ offset @ object_motion.unkeyed_matrix(each), {}, props)
    for child in children.get(item, ()):
        if child not in props and not child.hide_render and not object_motion.moves_on_its_parent(child):
            on_parent = np.array(child.matrix_parent_inverse) @ np.array(child.matrix_basis)
            yield from _corners(child, place @ on_parent, children, props)


def _placed(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _rounded(values: Array) -> tuple[float, ...]:
    """To less than Blender's precision, so that a value that is written and read again is the same."""
    return tuple(round(value, 5) + 0.0 for value in values.tolist())

"""Plain stand-ins for what is exported, made while the user's scene is still the current one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...backend.world.exchange.transforms import rigid
from ...backend.world.geometry.arrays import Array
from ..data.sampling import Sampled, revealed
from . import weights
from .attachments import bound_to, holding_bone, skinned_to
from .bones import Bones, bind_space, export_bones
from .surfaces import instanced_surfaces, own_surface, transform
from .temporary import Temporary, temporary

_FLAT = 1e-9  # the ratio of an object's least scale to its greatest, under which it has no inverse


@dataclass(frozen=True)
class Twin:
    """Its mesh is in metres, and holds the original's scale."""

    item: Any
    source: Sampled
    world: Array | None  # (F, 4, 4); None for a skinned mesh, which is in the bones' rest space
    is_own: bool = True  # false for the instances that the source makes


@dataclass(frozen=True)
class Group:
    """A character, or else one object of the set."""

    name: str
    bones: Bones | None
    twins: list[Twin]


@contextmanager
def at_rest(moving: Sequence[Sampled]) -> Iterator[None]:
    items = [each.item for top in moving for each in (top, *top.attached)]
    with revealed(bpy.context.scene, items), temporary() as kept:
        for armature in {item.data for item in items if item.pose}:
            kept.change(armature, "pose_position", "REST")
        bpy.context.view_layer.update()
        yield


def make_groups(
    moving: Sequence[Sampled], metres: float, all_bones: bool, kept: Temporary, warn: Callable[[str], None]
) -> list[Group]:
    with at_rest(moving):
        sources = [each for top in moving for each in (top, *top.attached) if not each.item.pose]
        instanced = instanced_surfaces([each.item for each in sources], kept, warn)
        meshes = {each.item: (own_surface(each.item, kept, warn), instanced[each.item]) for each in sources}
        groups = []
        for top in moving:
            members = [each for each in (top, *top.attached) if not each.item.pose]
            if not top.item.pose:
                twins = [twin for each in members for twin in _solid(each, *meshes[each.item], metres, kept)]
                groups.append(Group(top.item.name, None, twins))
                continue
            to_bind = bind_space(top.item, metres)
            bones = export_bones(top, to_bind, all_bones)
            twins = _skinned(members, meshes, bones, to_bind)
            done = {twin.source.item for twin in twins}
            for each in (each for each in members if each.item not in done):
                made = _solid(each, *meshes[each.item], metres, kept)
                twins += [twin for twin in made if twin.item.data or holding_bone(each.item)]  # sockets, not groups
            groups.append(Group(top.item.name, bones, [twin for twin in twins if not twin.source.is_left_out]))
    return groups


def _skinned(
    members: list[Sampled], meshes: dict[Any, tuple[Any, list[Any]]], bones: Bones, to_bind: Array
) -> list[Twin]:
    """What has no weights of its own, such as a bound cloak or scattered spikes, borrows those of the skin under it."""
    skins, twins = dict[Any, Any](), []

    def bind(twin: Any, source: Sampled, lender: Any = None) -> None:
        transform(twin.data, to_bind @ np.array(source.item.matrix_world))
        if lender:
            weights.borrow_weights(twin, lender)
        weights.weigh_the_rest(twin, bones.names[0])
        twins.append(Twin(twin, source, None, is_own=twin == meshes[source.item][0]))
        skins.setdefault(source.item, twin)

    for each in (each for each in members if meshes[each.item][0]):
        deforming = {
            bone.name: bones.names[bones.numbers[armature, bone.name]]
            for armature in skinned_to(each.item)
            for bone in armature.data.bones
            if bone.use_deform and (armature, bone.name) in bones.numbers
        }
        if weights.keep_groups(meshes[each.item][0], deforming):
            bind(meshes[each.item][0], each)
    for each in members:
        own, instanced = meshes[each.item]
        if lender := next((skins[item] for item in (each.item, *bound_to(each.item)) if item in skins), None):
            for twin in filter(None, (None if each.item in skins else own, *instanced)):
                bind(twin, each, lender)
    return twins


def _solid(source: Sampled, own: Any, instanced: list[Any], metres: float, kept: Temporary) -> list[Twin]:
    """What moves as a whole."""
    item, world = source.item, source.world
    if not (own or instanced):
        if item.type not in ("CAMERA", "LIGHT", "EMPTY"):
            return []
        data = item.data and item.type != "EMPTY" and kept.own(item.data.copy(), item.data.name)
        if data:
            data.animation_data_clear()
        if item.type == "CAMERA":
            for name in ("clip_start", "clip_end", "ortho_scale"):
                setattr(data, name, getattr(data, name) * metres)
            data.dof.focus_distance *= metres
        return [
            Twin(kept.own(bpy.data.objects.new("Marionette Export", data or None), item.name), source, rigid(world))
        ]
    largest = world[np.abs(np.linalg.det(world)).argmax()]
    scale = np.linalg.inv(rigid(largest)) @ largest
    unscaled = rigid(world) if 1 / np.linalg.cond(scale[:3, :3]) < _FLAT else world @ np.linalg.inv(scale)
    twins = [Twin(twin, source, unscaled, is_own=twin == own) for twin in filter(None, (own, *instanced))]
    for twin in twins:
        twin.item.vertex_groups.clear()
        transform(twin.item.data, scale)
    return twins

"""The skeleton that an engine gets: one root, the bones that matter, and no scale from the object."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...backend.world.exchange.transforms import rigid
from ...backend.world.geometry.arrays import Array
from ..data.rig_bones import is_idle
from ..data.sampling import Sampled
from .attachments import holding_bone

Source = tuple[Any, str]  # an armature object, and the name of one of its bones
_ROOT = "root"
_ROOT_LENGTH = 0.3  # metres, of a root that is added
_RIGIFY_PREFIXES = ("ORG-", "MCH-")  # of the bones that a DEF- bone of the same name copies


@dataclass(frozen=True)
class Bones:
    """In metres and Blender's axes. The first is the root, and each comes after its parent."""

    names: list[str]
    parents: list[int]
    rest: Array  # (B, 4, 4) without scale
    lengths: Array  # (B,)
    poses: Array  # (F, B, 4, 4) in the world
    numbers: dict[Source, int]


@dataclass(frozen=True)
class _Bone:
    rest: Array
    length: float
    poses: Array


def bind_space(rig: Any, metres: float) -> Array:
    """From the world to where the rig stands at the origin, at its size. Where it is in the shot changes nothing."""
    world = rig.matrix_world
    upright = world.to_euler("XYZ")
    upright.z = 0.0
    home = np.eye(4)
    home[:3, :3] = metres * np.array(upright.to_matrix()) * np.array(world.to_scale())
    return home @ np.linalg.inv(np.array(world))


def export_bones(rig: Sampled, to_bind: Array, all_bones: bool) -> Bones:
    """Return one skeleton for the rig and the armatures attached to it, all of which must be in their rest position."""
    every = {source: bone for each in (rig, *rig.attached) if each.item.pose for source, bone in _read(each, to_bind)}
    root = _root_of(rig)
    if root not in every:
        motion = rig.root_motion if rig.root_motion is not None else rigid(rig.world)
        every[root] = _Bone(np.eye(4), _ROOT_LENGTH, motion)
    elif rig.root_motion is not None and root[1] != rig.bone_map.get(_ROOT):
        every[root] = replace(every[root], poses=rig.root_motion @ every[root].rest)
    kept = set(every) if all_bones else {root, *_that_matter(rig, [each for each in every if each != root])}
    parents = _parents([each for each in every if each in kept and each != root], root)
    order = list(_from_the_top(root, parents))
    numbers = {source: number for number, source in enumerate(order)}
    bones = [every[source] for source in order]
    return Bones(
        _unique_names(order, rig.item),
        [-1, *(numbers[parents[source]] for source in order[1:])],
        np.array([bone.rest for bone in bones]),
        np.array([bone.length for bone in bones]),
        np.stack([bone.poses for bone in bones], axis=1),
        numbers,
    )


def _read(armature: Sampled, to_bind: Array) -> Iterator[tuple[Source, _Bone]]:
    scaled = to_bind @ np.array(armature.item.matrix_world) @ armature.rest.reshape(-1, 4, 4)
    rest = rigid(scaled)
    poses = armature.bones @ np.linalg.pinv(scaled) @ rest  # so that each moves its skin as it did
    for number, bone in enumerate(armature.item.pose.bones):
        if is_idle(bone.bone):
            continue
        length = bone.bone.length * float(np.linalg.norm(scaled[number, :3, 1]))
        yield (armature.item, bone.name), _Bone(rest[number], length, poses[:, number])


def _root_of(rig: Sampled) -> Source:
    """It may be a bone that the rig lacks. Blender imports an Unreal skeleton's root as the armature object."""
    bones = rig.item.data.bones
    tops = [bone.name for bone in bones if not bone.parent]
    if rig.bone_map.get(_ROOT, "") in bones:
        return rig.item, rig.bone_map[_ROOT]
    if rig.root_motion is None and len(tops) == 1:
        return rig.item, tops[0]
    for name in (name for name in tops if name.casefold() == _ROOT and name not in rig.bone_map.values()):
        return rig.item, name
    name = rig.item.name if rig.item.name.casefold() == _ROOT else _ROOT
    while name in bones:
        name += "_motion"
    return rig.item, name


def _that_matter(rig: Sampled, sources: list[Source]) -> set[Source]:
    """Those that deform, those between them that the take keys, and sockets on either that hold something."""
    kept = {source for source in sources if source[0].data.bones[source[1]].use_deform} or set(sources)
    for source in list(kept):
        for above in _ancestors(source):
            if _stand_in(above, kept) not in (None, source):
                break
            if above[0] == rig.item and above[1] in rig.bone_map.values() and "rig_id" not in rig.item.data:
                kept.add(above)
    held = set(sources) & {holding_bone(each.item) for each in rig.attached}
    return kept | {source for source in held if next(_ancestors(source), None) in kept}


def _ancestors(source: Source) -> Iterator[Source]:
    """They go on into the armature that holds this one."""
    armature, name = source
    yield from ((armature, bone.name) for bone in armature.data.bones[name].parent_recursive)
    if (holder := holding_bone(armature)) and holder[0] != armature and holder[1] in holder[0].data.bones:
        yield holder
        yield from ((holder[0], bone.name) for bone in holder[0].data.bones[holder[1]].parent_recursive)


def _stand_in(source: Source, kept: set[Source]) -> Source | None:
    armature, name = source
    twins = ((armature, "DEF-" + name.removeprefix(prefix)) for prefix in _RIGIFY_PREFIXES if name.startswith(prefix))
    return next((each for each in (source, *twins) if each in kept), None)


def _parents(sources: list[Source], root: Source) -> dict[Source, Source]:
    """Each hangs from the nearest bone above it that is kept, or else from the root."""
    kept, parents = {root, *sources}, dict[Source, Source]()

    def is_below(bone: Source | None, top: Source) -> bool:
        while bone is not None and bone != top:
            bone = parents.get(bone)
        return bone is not None

    for source in sources:
        above = (_stand_in(each, kept) for each in _ancestors(source))
        parents[source] = next((each for each in above if each and not is_below(each, source)), root)
    return parents


def _from_the_top(top: Source, parents: dict[Source, Source]) -> Iterator[Source]:
    yield top
    for child in (child for child, parent in parents.items() if parent == top):
        yield from _from_the_top(child, parents)


def _unique_names(sources: list[Source], rig: Any) -> list[str]:
    """The rig's own bones keep theirs."""
    names, taken = [], {name for armature, name in sources if armature == rig}
    for armature, name in sources:
        unique, number = name, 1
        while armature != rig and unique in taken:
            unique = f"{name[:56]}_{(number := number + 1)}"
        taken.add(unique)
        names.append(unique)
    return names

"""A scratch scene for Blender's exporters: plain twins of the fight's objects, with a key on each frame from 0."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.world.exchange.transforms import Keys, bone_keys
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import quaternion_from, without_flips
from ..data.curves import assign, new_action
from ..data.sampling import Sampled, watched_vertices
from .attachments import holding_bone
from .bones import Bones
from .engine_axes import turned_y_up, with_upright_root
from .surfaces import transform
from .temporary import Temporary, temporary
from .twins import Group, Twin, make_groups

_ORIGIN_GRID = 256.0  # metres. Poses are float32, so a distant fight's armature stands near it
_STEADY = 1e-4  # metres, or parts of a rotation matrix, within which an object needs no keys
_SHORTEST_BONE = 0.01  # metres. A shorter one would lose its direction to rounding
_NOTICED = 0.01  # metres by which a mesh may differ from the scene's before the user is told
_COMPARED_FRAMES = 7


@dataclass(frozen=True)
class Rules:
    """What a format or an engine needs of the scene."""

    unit: float = 1.0  # metres in one of the file's units
    even_scale: bool = False  # bones may not stretch along one axis
    upright_root: bool = False  # the root bone rests with no turn in a file whose Y is up
    y_up: bool = False  # the scene is built lying on its back, so that the exporter need not turn it
    all_bones: bool = False
    warn: Callable[[str], None] = print


@contextmanager
def scratch_scene(
    name: str,
    moving: Sequence[Sampled],
    still: Sequence[Any],
    metres: float,
    rig_name: str = "",
    rules: Rules | None = None,
) -> Iterator[Any]:
    """Yield a scene of twins of the objects, which is the window's scene meanwhile.

    The twins have their originals' names, or `rig_name` for an armature.
    """
    rules = rules or Rules()
    frame_count = max((len(each.world) for each in moving), default=1)
    placed = (np.diag([metres, metres, metres, 1.0]) @ np.array(item.matrix_world) for item in still)
    fixed = [Sampled(item, world[None], np.zeros((1, 0, 4, 4))) for item, world in zip(still, placed, strict=True)]
    with object_mode(), temporary() as kept:
        groups = make_groups(
            [*moving, *(each for each in fixed if not each.item.pose)], metres, rules.all_bones, kept, rules.warn
        )
        groups = [with_upright_root(group) for group in groups] if rules.upright_root else groups
        scene = kept.own(bpy.data.scenes.new("Marionette Export"), name)
        scene.frame_start = 0
        scene.frame_end = frame_count - 1
        scene.unit_settings.scale_length = rules.unit
        with _shown(scene):
            for group in groups:
                _Builder(scene, name, kept, rules).add(turned_y_up(group) if rules.y_up else group, rig_name)
            _compare([twin for group in groups for twin in group.twins], scene, rules)
            kept.take_names()
            scene.frame_set(0)
            yield scene


@contextmanager
def object_mode() -> Iterator[None]:
    with ExitStack() as undo:
        if (active := bpy.context.view_layer.objects.active) and active.mode != "OBJECT":
            undo.callback(bpy.ops.object.mode_set, mode=active.mode)
            bpy.ops.object.mode_set(mode="OBJECT")
        yield


@contextmanager
def _shown(scene: Any) -> Iterator[None]:
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    before = window.scene, window.view_layer
    try:
        window.scene = scene
        with bpy.context.temp_override(window=window):
            yield
    finally:
        window.scene, window.view_layer = before


class _Builder:
    def __init__(self, scene: Any, name: str, kept: Temporary, rules: Rules) -> None:
        self._scene, self._name, self._kept, self._rules = scene, name, kept, rules

    def add(self, group: Group, rig_name: str) -> None:
        if group.bones is None:
            for twin in group.twins:
                self._link(twin)
                self._place(twin.item, twin.world)
            return
        # Engines find nodes by name, and Blender names an Unreal skeleton's armature after its root bone.
        taken = {name.casefold() for name in group.bones.names}
        rig, bones = self._add_rig(
            rig_name or ("Armature" if group.name.casefold() in taken else group.name), group.bones
        )
        for twin in group.twins:
            self._link(twin)
            self._kept.made[twin.item] += " Object" * (self._kept.made[twin.item].casefold() in taken)
            if twin.world is None:
                twin.item.parent = twin.item.modifiers.new("Armature", "ARMATURE").object = rig
            else:
                self._hang(twin.item, twin.world, rig, bones, _carrier(twin, bones))

    def _hang(self, item: Any, world: Array, rig: Any, bones: Bones, bone: int) -> None:
        local = np.linalg.inv(bones.poses[:, bone]) @ world
        local[:, 1, 3] = local[:, 1, 3] - bones.lengths[bone]  # Blender hangs a child from the bone's tail
        if item.type == "MESH" and _moves(local):  # Blender's FBX importer ignores the keys of a mesh on a bone
            name = f"{self._kept.made[item]} Motion"
            item.parent = self._kept.own(bpy.data.objects.new("Marionette Export", None), name)
            self._scene.collection.objects.link(item := item.parent)
        item.parent, item.parent_type, item.parent_bone = rig, "BONE", bones.names[bone]
        self._place(item, local)

    def _link(self, twin: Twin) -> None:
        item, values, unit = twin.item, twin.source.values, self._rules.unit
        self._scene.collection.objects.link(item)
        if item.type == "MESH":
            transform(item.data, np.diag([1 / unit] * 3 + [1.0]))
            if item.data.shape_keys and values is not None:
                keys = enumerate(item.data.shape_keys.key_blocks[1:], 1)
                self._key(item.data.shape_keys, {key.path_from_id("value"): values[:, [n]] for n, key in keys}, "KEY")
        elif item.type == "CAMERA":
            for name in ("clip_start", "clip_end", "ortho_scale"):
                setattr(item.data, name, getattr(item.data, name) / unit)
            item.data.dof.focus_distance /= unit
            if values is not None:
                zoom, values = ("ortho_scale", values / unit) if item.data.type == "ORTHO" else ("lens", values)
                setattr(item.data, zoom, values[0, 0])
                if np.ptp(values):
                    self._key(item.data, {zoom: values}, "CAMERA")

    def _add_rig(self, name: str, bones: Bones) -> tuple[Any, Bones]:
        """Add a keyed armature to the scene. Return it, and the bones as they are on it."""
        unit = self._rules.unit
        armature = self._kept.own(bpy.data.armatures.new("Marionette Export"), name)
        rig = self._kept.own(bpy.data.objects.new("Marionette Export", armature), name)
        self._scene.collection.objects.link(rig)
        bpy.context.view_layer.objects.active = rig
        lengths = np.maximum(bones.lengths, _SHORTEST_BONE)
        bpy.ops.object.mode_set(mode="EDIT")
        for number, parent in enumerate(bones.parents):
            bone = armature.edit_bones.new(bones.names[number])
            bone.tail = (0.0, lengths[number] / unit, 0.0)
            bone.matrix = Matrix(_in_units(bones.rest[number], 1 / unit).tolist())
            bone.parent = armature.edit_bones[bones.names[parent]] if parent >= 0 else None
        bpy.ops.object.mode_set(mode="OBJECT")

        # Blender keeps a bone as two points and a roll, which is not quite the matrix that it was given.
        rest = _in_units(np.array([armature.bones[each].matrix_local for each in bones.names]), unit)
        stand = np.eye(4)
        stand[:3, 3] = np.round(bones.poses[0, 0, :3, 3] / _ORIGIN_GRID) * _ORIGIN_GRID
        rig.location = stand[:3, 3] / unit
        wanted = np.linalg.inv(stand) @ bones.poses @ np.linalg.inv(bones.rest) @ rest
        keys, reached = bone_keys(bones.parents, rest, wanted, self._rules.even_scale)
        paths = (rig.pose.bones[each].path_from_id() for each in bones.names)
        channels = zip(paths, map(self._channels, keys), strict=True)
        self._key(rig, {f"{path}.{part}": values for path, parts in channels for part, values in parts.items()})
        return rig, replace(bones, rest=rest, lengths=lengths, poses=stand @ reached)

    def _place(self, item: Any, matrices: Any) -> None:
        channels, item.rotation_mode = self._channels(Keys.of(matrices)), "QUATERNION"
        for name, values in channels.items():
            setattr(item, name, values[0])
        if _moves(matrices) or item.type == "CAMERA":
            self._key(item, channels)

    def _channels(self, keys: Keys) -> dict[str, Array]:
        """A location or a scale that does nothing is left out."""
        channels = {"rotation_quaternion": without_flips(quaternion_from(keys.rotation))}
        if keys.location.any():
            channels["location"] = keys.location / self._rules.unit
        if (keys.scale != 1).any():
            channels["scale"] = keys.scale
        return channels

    def _key(self, owner: Any, channels: dict[str, Array], kind: str = "OBJECT") -> None:
        frames = np.arange(len(next(iter(channels.values()))))
        assign(owner.animation_data_create(), self._kept.own(new_action(self._name, frames, channels, kind)))


def _moves(matrices: Array) -> bool:
    return bool(np.ptp(matrices, axis=0).max() > _STEADY)


def _in_units(matrices: Array, factor: float) -> Array:
    scaled = matrices.copy()
    scaled[..., :3, 3] *= factor
    return scaled


def _carrier(twin: Twin, bones: Bones) -> int:
    """Return the number of the bone that is to carry the twin.

    That is the bone that holds it, if exported. Else it is the one it moves least against; of equals, the nearest.
    """
    if (held := holding_bone(twin.source.item)) in bones.numbers:
        return bones.numbers[held]
    assert twin.world is not None
    local = np.linalg.inv(bones.poses) @ twin.world[:, None]
    wander = np.ptp(local, axis=0).max((1, 2))
    distance = np.linalg.norm(local[0, :, :3, 3], axis=1)
    is_steady = wander < wander.min() + _STEADY
    return int(np.where(is_steady, distance, np.inf).argmin())


def _compare(twins: list[Twin], scene: Any, rules: Rules) -> None:
    """Tells of meshes that deform in a way that bones and shape keys cannot follow."""
    watched = [twin for twin in twins if twin.is_own and twin.source.vertices is not None]
    worst = np.zeros(len(watched))
    for row in np.unique(np.linspace(0, scene.frame_end, _COMPARED_FRAMES).astype(int)).tolist() if watched else ():
        scene.frame_set(row)
        for number, twin in enumerate(watched):
            assert twin.source.vertices is not None
            played = twin.item.evaluated_get(bpy.context.evaluated_depsgraph_get())
            ours = rules.unit * _in_world(watched_vertices(played.data), np.array(played.matrix_world))
            theirs = _in_world(twin.source.vertices[row], twin.source.world[row])
            theirs = axes.to_state(theirs) if rules.y_up else theirs
            worst[number] = max(worst[number], np.linalg.norm(ours - theirs, axis=1).max())
    for twin, metres in zip(watched, worst, strict=True):
        if metres > _NOTICED:
            rules.warn(
                f"{twin.source.item.name!r} is {100 * metres:.0f} cm from its shape in the scene: "
                "files hold only plain bones and shape keys, without bendy bones, Preserve Volume or simulation"
            )


def _in_world(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]

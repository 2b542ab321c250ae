"""Plays a copy of a rig in a scene of its own. That is quick, and leaves the animator's scene as it is."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...backend.world.geometry.arrays import Array
from ..data import baking, evaluated, rig_bones
from ..data.curves import assign, channels_of, new_action, write_curve
from ..data.loose import followers
from . import layers

Channel = tuple[str, int]  # a data path and an index
_TARGETS = ("subtarget", "pole_subtarget", "space_subtarget")  # the settings by which a constraint names a bone


@dataclass(frozen=True)
class Played:
    """Bones on F frames."""

    numbers: Mapping[str, int]
    poses: Array  # (F, B, 4, 4) in the armature's own space

    def __getitem__(self, bone: str) -> Array:
        return self.poses[:, self.numbers[bone]]


class Stage:
    """At first the copy plays the take and the animator's corrections of it, but nothing that was handed over."""

    def __init__(self, scene: Any, twin: Any, frames: Array) -> None:
        self._scene = scene
        self.twin = twin
        self.frames = frames

    def play_take(self) -> tuple[Played, Played]:
        """Return the bones' poses, and their own transforms as their channels give them."""
        poses, transforms = self._sweep(self.frames, "matrix", "matrix_basis")
        return poses, transforms

    def play(self, channels: Mapping[Channel, Array], rows: Array | slice = slice(None)) -> Played:
        """Return the bones' poses with these values (F,) in place of the take, on all frames or on those `rows`."""
        animation = self.twin.animation_data
        if animation.action is None:
            for track in animation.nla_tracks:
                track.mute |= baking.take_player(self.twin) in track.strips[:]
            assign(animation, new_action(".Marionette Controls", self.frames, {}))
            layers.play_over(animation)
        for (path, index), values in channels.items():
            write_curve(channels_of(animation.action), path, index, self.frames, values)
        animation.action.update_tag()
        return self._sweep(self.frames[rows], "matrix")[0]

    def play_roughly(self, channels: Mapping[Channel, Array]) -> Played:
        """As `play`, but IK is hardly solved. It would take long to give up on targets that are far away."""
        solvers = [each for bone in self.twin.pose.bones for each in bone.constraints if each.type == "IK"]
        iterations = [each.iterations for each in solvers]
        for each in solvers:
            each.iterations = 1
        played = self.play(channels)
        for each, count in zip(solvers, iterations, strict=True):
            each.iterations = count
        return played

    def evaluated(self) -> Any:
        """Return the copy as it was on the last frame that was played."""
        return self.twin.evaluated_get(self._scene.view_layers[0].depsgraph)

    def _sweep(self, frames: Array, *matrices: str) -> list[Played]:
        rows = []
        for frame in frames.tolist():
            self._scene.frame_set(frame)
            bones = self.evaluated().pose.bones
            rows.append([evaluated.matrices(bones, name) for name in matrices])
        numbers = {name: number for number, name in enumerate(bones.keys())}
        return [Played(numbers, poses) for poses in np.array(rows).swapaxes(0, 1)]


@contextmanager
def staged(rig: Any, frames: Array, needed: Collection[str]) -> Iterator[Stage]:
    """The copy has only the `needed` bones and those that they depend on, since a face costs more than the body."""
    scene = bpy.data.scenes.new(".Marionette Hand Over")
    twin = rig.copy()
    twin.data = rig.data.copy()
    try:
        twin.hide_viewport = False
        twin.data.pose_position = "POSE"
        followers.release_all(twin)  # a dropped weapon is handed over by itself
        layers.keep_only_the_take(twin)
        _keep_bones(twin, _with_dependencies(twin, needed))
        scene.collection.objects.link(twin)
        with evaluated.sweeping(scene):
            yield Stage(scene, twin, frames)
    finally:
        action = twin.animation_data.action
        is_temporary = action is not None and action.users == 1
        bpy.data.batch_remove([twin.data, twin, scene, *([action] if is_temporary else [])])


def _with_dependencies(rig: Any, needed: Collection[str]) -> set[str]:
    bones = rig.pose.bones
    moved_by: dict[str, set[str]] = defaultdict(set)  # by a bone's name; "" stands for the object itself
    for curve in rig.animation_data.drivers:
        sources = [target for variable in curve.driver.variables for target in variable.targets]
        read = {each.bone_target or layers.bone_in(each.data_path) for each in sources}
        moved_by[layers.bone_in(curve.data_path)] |= read
    for bone in bones:
        moved_by[bone.name].add(bone.parent.name if bone.parent else "")
        for constraint in bone.constraints:
            moved_by[bone.name].update(getattr(constraint, setting, "") for setting in _TARGETS)
            moved_by[bone.name].update(each.subtarget for each in getattr(constraint, "targets", ()))
            if hasattr(constraint, "chain_count"):  # IK turns the bones above its owner too
                for above in bone.parent_recursive[: constraint.chain_count - 1 if constraint.chain_count else None]:
                    moved_by[above.name].add(bone.name)
    kept: set[str] = set()
    waiting = {"", *needed}
    while waiting:
        kept |= waiting
        waiting = {name for each in waiting for name in moved_by[each]} - kept
    return kept


def _keep_bones(twin: Any, kept: set[str]) -> None:
    twin.data.animation_data_clear()
    drivers = twin.animation_data.drivers
    for curve in [curve for curve in drivers if layers.bone_in(curve.data_path) not in kept]:
        drivers.remove(curve)
    with rig_bones.nothing_selected(), rig_bones.editing(twin.data) as bones:
        for bone in [bone for bone in bones if bone.name not in kept]:
            bones.remove(bone)

"""Objects and their bones as they are evaluated on each frame, with corrections and constraints, in metres."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.progress import Progress
from ...backend.world.geometry.arrays import Array
from . import evaluated, units


@dataclass(frozen=True)
class Sampled:
    """Matrices are in Blender's axes."""

    item: Any
    world: Array  # (F, 4, 4)
    bones: Array  # (F, B, 4, 4) in the world, in the order of the pose's; B is 0 for anything but an armature

    def __getitem__(self, rows: slice) -> "Sampled":
        return replace(self, world=self.world[rows], bones=self.bones[rows])

    @property
    def rest(self) -> Array:
        """(B, 4, 4) in the armature's own space."""
        return np.array([bone.bone.matrix_local for bone in self.item.pose.bones])

    @property
    def parents(self) -> list[int]:
        bones = self.item.pose.bones
        return [bones.find(bone.parent.name) if bone.parent else -1 for bone in bones]

    def in_place(self, body: "Sampled") -> "Sampled":
        """Less the motion of the generated `body`'s first bone, which is the root."""
        home = self.world[0].copy()
        home[:3, 3] = 0.0
        bones = body.rest[0] @ np.linalg.inv(body.bones[:, :1]) @ self.bones
        return replace(self, world=np.broadcast_to(home, self.world.shape), bones=bones)


def sample(scene: Any, items: dict[str, Any], frames: range, progress: Progress) -> dict[str, Sampled]:
    size, rows = np.diag([*[units.metres(scene)] * 3, 1.0]), []
    bpy.context.view_layer.update()  # until then it does not list an object that a script has just added
    with evaluated.sweeping(scene), ExitStack() as undo:
        for item in items.values():
            if item.name not in bpy.context.view_layer.objects:
                raise MarionetteError(f"{item.name!r} is in an excluded collection; include it, then export")
            if item.hide_viewport:  # Blender would not evaluate it
                undo.callback(setattr, item, "hide_viewport", True)
                item.hide_viewport = False
        for frame in frames:
            scene.frame_set(frame)
            rows.append(
                [_now(item.evaluated_get(bpy.context.evaluated_depsgraph_get()), size) for item in items.values()]
            )
            progress("Reading the armatures", len(rows) / len(frames))
    return {
        name: Sampled(item, *(np.array([row[index][part] for row in rows]) for part in range(2)))
        for index, (name, item) in enumerate(items.items())
    }


def _now(played: Any, size: Array) -> tuple[Array, Array]:
    world = size @ np.array(played.matrix_world)
    return world, world @ evaluated.matrices(played.pose.bones, "matrix") if played.pose else np.zeros((0, 4, 4))

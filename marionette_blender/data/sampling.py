"""Objects and their bones as they are evaluated on each frame, with corrections and constraints, in metres."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ...backend.progress import Progress
from ...backend.world.geometry.arrays import Array
from . import evaluated, units

_WATCHED_VERTICES = 96


@dataclass(frozen=True)
class Sampled:
    """Matrices are in Blender's axes."""

    item: Any
    world: Array  # (F, 4, 4)
    bones: Array  # (F, B, 4, 4) in the world, in the order of the pose's; B is 0 for anything but an armature
    values: Array | None = (
        None  # (F, K) of a mesh's shape keys, or (F, 1) a camera's focal length or orthographic width
    )
    vertices: Array | None = None  # (F, V, 3) the `watched_vertices` of a mesh that can deform, in its own space
    attached: tuple["Sampled", ...] = ()  # the objects that go with it
    root_motion: Array | None = None  # (F, 4, 4) for a rig that may have no bone to carry it
    bone_map: Mapping[str, str] = field(default_factory=dict)  # from the joints of the body that it plays
    is_left_out: bool = False  # of an export

    def __getitem__(self, rows: slice) -> "Sampled":
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, attached=tuple(each[rows] for each in self.attached), **arrays)  # type: ignore[arg-type]

    @property
    def rest(self) -> Array:
        """(B, 4, 4) in the armature's own space."""
        return np.array([bone.bone.matrix_local for bone in self.item.pose.bones])

    @property
    def parents(self) -> list[int]:
        bones = self.item.pose.bones
        return [bones.find(bone.parent.name) if bone.parent else -1 for bone in bones]

    @property
    def travel(self) -> Array:
        """(F, 4, 4) the motion of a generated body's first bone, which is the root."""
        return self.bones[:, 0] @ np.linalg.inv(self.rest[0])

    def in_place(self, body: "Sampled") -> "Sampled":
        """Less the travel of the generated `body`."""
        home = self.world[0].copy()
        home[:3, 3] = 0.0
        return replace(self._moved(np.linalg.inv(body.travel)), world=np.broadcast_to(home, self.world.shape))

    def _moved(self, by: Array) -> "Sampled":
        return replace(
            self,
            world=by @ self.world,
            bones=by[:, None] @ self.bones,
            attached=tuple(each._moved(by) for each in self.attached),
            root_motion=None if self.root_motion is None else by @ self.root_motion,
        )


def sample(
    scene: Any,
    items: dict[str, Any],
    frames: range,
    progress: Progress,
    attached: Mapping[str, Sequence[Any]] | None = None,
) -> dict[str, Sampled]:
    """Play the frames, and return how each of the `items` moves on them.

    `attached` lists, by the same names, the objects that go with an item. By default they are its children.
    """
    if attached is None:
        present = set(scene.objects)
        attached = {name: [c for c in item.children_recursive if c in present] for name, item in items.items()}
    rows: dict[Any, list[Any]] = {item: [] for group in (items.values(), *attached.values()) for item in group}
    metres = units.metres(scene)
    to_metres = np.diag([metres, metres, metres, 1.0])
    camera = scene.camera
    try:
        with evaluated.sweeping(scene), revealed(scene, rows):
            for done, frame in enumerate(frames, 1):
                scene.frame_set(frame)
                depsgraph = bpy.context.evaluated_depsgraph_get()
                for item, seen in rows.items():
                    seen.append(_now(item, depsgraph, to_metres))
                progress("Reading the armatures", done / len(frames))
    finally:
        if scene.camera != camera:  # markers switch it
            scene.camera = camera
    found = {item: _stacked(item, seen) for item, seen in rows.items()}
    return {
        name: replace(found[item], attached=tuple(found[each] for each in attached.get(name, ())))
        for name, item in items.items()
    }


@contextmanager
def revealed(scene: Any, items: Iterable[Any]) -> Iterator[None]:
    """Blender does not evaluate what is disabled or in an excluded collection, nor list a hidden object's instances."""
    bpy.context.view_layer.update()  # until then it does not list an object that a script has just added
    with ExitStack() as undo:
        hidden = [item for item in items if not item.visible_get()]
        for item in hidden:
            if scene.collection.objects.get(item.name) != item:
                scene.collection.objects.link(item)
                undo.callback(scene.collection.objects.unlink, item)
            if item.hide_viewport:
                undo.callback(setattr, item, "hide_viewport", True)
                item.hide_viewport = False
        bpy.context.view_layer.update()
        for item in (item for item in hidden if item.hide_get()):
            undo.callback(item.hide_set, True)
            item.hide_set(False)
        yield


def watched_vertices(mesh: Any) -> Array:
    """(V, 3) a spread of its vertices: enough to tell whether a copy deforms as it does."""
    points = np.zeros((max(len(mesh.vertices), 1), 3), np.float32)
    if len(mesh.vertices):
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points[np.linspace(0, len(points) - 1, _WATCHED_VERTICES).astype(int)]


def _now(item: Any, depsgraph: Any, size: Array) -> tuple[Any, ...]:
    played = item.evaluated_get(depsgraph)
    world = size @ np.array(played.matrix_world)
    bones = world @ evaluated.matrices(played.pose.bones, "matrix") if played.pose else np.zeros((0, 4, 4))
    values = vertices = None
    if item.type == "CAMERA":
        values = [size[0, 0] * played.data.ortho_scale if played.data.type == "ORTHO" else played.data.lens]
    if item.type == "MESH":
        if keys := item.data.shape_keys:
            values = [0.0 if key.mute else key.value for key in keys.evaluated_get(depsgraph).key_blocks]
        if keys or item.modifiers or item.parent_type in ("ARMATURE", "LATTICE"):
            vertices = watched_vertices(played.data)
    return world, bones, values, vertices


def _stacked(item: Any, rows: list[tuple[Any, ...]]) -> Sampled:
    world, bones, values, vertices = zip(*rows, strict=True)
    optional = (None if column[0] is None else np.array(column) for column in (values, vertices))
    return Sampled(item, np.array(world), np.array(bones), next(optional), next(optional))

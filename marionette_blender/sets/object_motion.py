"""How the animator's own keys, drivers and constraints move objects, whatever frame the playhead is on.

The frames are played in a scene of their own, so the playhead and unkeyed poses stay as they are.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...backend.progress import silent
from ...backend.world.geometry.arrays import Array
from ..data import baking, evaluated, object_paths, units
from ..data.curves import curves_of, signature_of
from ..data.loose import followers
from ..data.rigs import BUILT_AT
from ..data.sampling import sample

_PLACING = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


_known: dict[int, tuple[list[Any], dict[int, Array]]] = {}  # by session_uid: matrices by frame, after their sources


def forget() -> None:
    _known.clear()


def leaders_of(item: Any) -> list[Any]:
    """The object, its parents, and whatever their own constraints and drivers read."""
    found = [item]
    for each in found:
        read = (target.id for target in _driver_targets(each) if isinstance(target.id, bpy.types.Object))
        others = dict.fromkeys((each.parent, *_constraint_targets(each), *read))
        found += [other for other in others if other and other not in found]
    return found


def is_animated(item: Any) -> bool:
    """Whether anything that could move it has keys or drivers."""
    if not (item.parent or item.animation_data or item.constraints):  # as most of a large set
        return False
    return any(_has_animation(each) or _is_timed_path(each) for each in leaders_of(item))


def changes_shape(item: Any) -> bool:
    """Whether keyed shape keys, or an animated object behind one of its modifiers, may deform it."""
    keys = getattr(item.data, "shape_keys", None)
    others = filter(None, (getattr(modifier, "object", None) for modifier in item.modifiers))
    return bool(keys and keys.animation_data) or any(map(is_animated, others))


def moves_on_its_parent(item: Any) -> bool:
    """Whether its place on its parent, or in the world if it has none, may be more than its own transform."""
    is_on_a_part = item.parent and (item.parent_type != "OBJECT" or item.parent.type == "CURVE")
    return bool(is_on_a_part or _has_animation(item) or followers.other_constraints(item))


def fighter_behind(item: Any) -> Any:
    """The fighter's armature that moves the object, and so moves it otherwise in each take. None if none does."""
    rigs = (each for each in leaders_of(item) if each.type == "ARMATURE")
    return next((rig for rig in rigs if BUILT_AT in rig or baking.take_player(rig)), None)


def mover_of(item: Any) -> Any:
    """The object, or the one of its parents, that it moves rigidly with. None if nothing can move it."""
    while item and not moves_on_its_parent(item):
        item = item.parent
    return item if item and is_animated(item) else None


def motion_signature(item: Any) -> list[Any]:
    """Differs whenever the object's motion may. It is the same on every frame."""
    found: list[Any] = []
    for each in leaders_of(item):
        found += each.session_uid, object_paths.edits_of(each), signature_of(each), _unkeyed_place(each)
    return found


def unkeyed_matrix(item: Any) -> Array:
    """The world matrix (4, 4) of an object that has only plain parents, without what a take does to it."""
    own = np.array(item.matrix_basis)
    return unkeyed_matrix(item.parent) @ np.array(item.matrix_parent_inverse) @ own if item.parent else own


def is_placed_plainly(item: Any) -> bool:
    """Whether `unkeyed_matrix` holds for it."""
    return item is None or (not moves_on_its_parent(item) and is_placed_plainly(item.parent))


def matrix_on(scene: Any, item: Any, frame: int) -> Array:
    """Return the object's world matrix (4, 4) on a frame, in metres and without what a take does to it.

    While Blender draws, no other frame can be played. The current one then stands in for any that is not known yet.
    """
    metres = units.metres(scene)
    to_metres = np.diag([metres, metres, metres, 1.0])
    if is_placed_plainly(item):
        return to_metres @ unkeyed_matrix(item)
    sources, matrices = _known.get(item.session_uid, ([], {}))
    if sources != [metres, *motion_signature(item)]:
        matrices = {}
    if frame not in matrices:
        if evaluated.is_only_looking():
            return to_metres @ np.array(item.matrix_world)
        matrices[frame] = world_matrices(scene, [item], range(frame, frame + 1))[0, 0]
        bpy.context.view_layer.update()  # so that reading it counts as no edit
        _known[item.session_uid] = [metres, *motion_signature(item)], matrices
    return matrices[frame]


def world_matrices(scene: Any, items: Sequence[Any], frames: range) -> Array:
    """Return each object's matrix on each frame, as (N, F, 4, 4) in metres and Blender's axes."""
    if not items:
        return np.zeros((0, len(frames), 4, 4))
    leaders = {each for item in items for each in leaders_of(item)}
    with followers.held_back(leaders):
        if any(_reads_a_scene(each) for each in leaders):
            return _played_in_place(scene, items, frames)
        return _played_aside(scene, items, frames)


@contextmanager
def evaluated_on(scene: Any, items: Sequence[Any], frame: int) -> Iterator[Any]:
    """Yield a dependency graph that has these objects as they are on that frame."""
    if any(_reads_a_scene(each) for item in items for each in leaders_of(item)):
        with evaluated.sweeping(scene):
            scene.frame_set(frame)
            yield bpy.context.evaluated_depsgraph_get()
        return
    with _side_scene(scene) as stage:
        for item in items:
            stage.collection.objects.link(item)
        stage.frame_set(frame)
        yield stage.view_layers[0].depsgraph


@contextmanager
def _side_scene(scene: Any) -> Iterator[Any]:
    stage = bpy.data.scenes.new("Motion")
    try:
        stage.render.fps = scene.render.fps
        stage.render.fps_base = scene.render.fps_base
        yield stage
    finally:
        bpy.data.scenes.remove(stage)


def _played_aside(scene: Any, items: Sequence[Any], frames: range) -> Array:
    """An empty follows each object, so that no mesh is evaluated."""
    matrices = np.empty((len(items), len(frames), 4, 4))
    with ExitStack() as cleanup:
        stage = cleanup.enter_context(_side_scene(scene))
        probes = [_probe_on(item, stage) for item in items]
        cleanup.callback(bpy.data.batch_remove, probes)
        for row, frame in enumerate(frames):
            stage.frame_set(frame)
            depsgraph = stage.view_layers[0].depsgraph
            matrices[:, row] = [probe.evaluated_get(depsgraph).matrix_world for probe in probes]
    matrices[..., :3, :] *= units.metres(scene)
    return matrices


def _played_in_place(scene: Any, items: Sequence[Any], frames: range) -> Array:
    """This is slower, but a driver that reads the scene's current frame would see no other scene's."""
    named = {item.name_full: item for item in items}
    return np.array([each.world for each in sample(scene, named, frames, silent, attached={}).values()])


def _probe_on(item: Any, stage: Any) -> Any:
    probe = bpy.data.objects.new("Probe", None)
    stage.collection.objects.link(probe)
    probe.constraints.new("COPY_TRANSFORMS").target = item
    return probe


def _has_animation(item: Any) -> bool:
    animation = item.animation_data
    return bool(animation and (animation.action or animation.nla_tracks or followers.other_drivers(item)))


def _is_timed_path(item: Any) -> bool:
    return item.type == "CURVE" and item.data.animation_data is not None


def _reads_a_scene(item: Any) -> bool:
    return any(isinstance(each.id, bpy.types.Scene) and "frame" in each.data_path for each in _driver_targets(item))


def _driver_targets(item: Any) -> Iterator[Any]:
    for curve in followers.other_drivers(item):
        for variable in curve.driver.variables:
            yield from variable.targets


def _constraint_targets(item: Any) -> Iterator[Any]:
    for constraint in followers.other_constraints(item):
        for link in getattr(constraint, "targets", [constraint]):
            yield getattr(link, "target", None)


def _unkeyed_place(item: Any) -> list[float]:
    """The channels of its transform that no curve sets. Blender reports no edit of a hidden object."""
    if item.animation_data and item.animation_data.nla_tracks:
        return []
    animated = {(curve.data_path, curve.array_index) for curve in (*curves_of(item), *followers.other_drivers(item))}
    channels = ((path, index, value) for path in _PLACING for index, value in enumerate(getattr(item, path)))
    return [value for path, index, value in channels if (path, index) not in animated]

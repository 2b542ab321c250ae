"""A fighter's pose as the scene plays it now, on its generated armature or on the animator's own rig."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose, pose_points, world_rotations
from ...backend.world.body.skeleton import ROOT, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed
from ..controls import layers
from ..data import edits, units
from ..data.evaluated import matrices
from . import fighters, takes, user_rigs
from .fight_objects import in_scene, objects_of
from .own import rig_reading

_readers: dict[tuple[Any, ...], Callable[[Any], Pose]] = {}  # they last until the next edit


def shown_rig(scene: Any, body: str) -> Any:
    """Return the armature that shows a fighter in the selected take, or None if it has been deleted."""
    entry = scene.marionette.fighters[body]
    is_as_simulated = any((each.name, each.kind) == (body, entry.body) for each in _selected_cast(scene))
    target = user_rigs.target_of(scene, body)
    rig = target if target and is_as_simulated else fighters.objects(entry).rig
    return rig if in_scene(scene, rig) else None


def _selected_cast(scene: Any) -> tuple[Body, ...]:
    return takes.load(scene).cast if scene.marionette.take else ()


def handed_over(scene: Any) -> list[str]:
    """Return the names of the fighters whose rigs play a hand-over."""
    return [name for name in fighters.names_of(scene) if layers.player_of(shown_rig(scene, name))]


def bones_of(scene: Any, depsgraph: Any, body: str, skeleton: Skeleton) -> tuple[Array, Array]:
    """Return each bone's place (P, 3), and its turn and stretch from the rest pose (P, 3, 3), in the state's axes.

    They are those of the generated armature.
    """
    rig = objects_of(scene, body).rig
    order = [rig.pose.bones.find(name) for name in skeleton.names] if in_scene(scene, rig) else [-1]
    if -1 in order:
        raise MarionetteError("an armature or one of its bones is missing; click Simulate to restore it")
    played = rig.evaluated_get(depsgraph)
    rest = matrices(rig.data.bones, "matrix_local")[[rig.data.bones.find(name) for name in skeleton.names], :3, :3]
    world = units.metres(scene) * np.array(played.matrix_world) @ matrices(played.pose.bones, "matrix")[order]
    return axes.to_state(world[:, :3, 3]), axes.rotation_to_state(world[:, :3, :3] @ transposed(rest))


def is_polished_on_own_rig(scene: Any, body: str) -> bool:
    """Whether the generated armature, which goes on playing the take, no longer tells where the fighter is."""
    target = user_rigs.target_of(scene, body)
    return layers.player_of(target) is not None and shown_rig(scene, body) == target


def shown_bones(scene: Any, depsgraph: Any, body: Body) -> tuple[Array, Array]:
    """Return the same as `bones_of`, but from the animator's own rig once that has been handed over."""
    if not is_polished_on_own_rig(scene, body.name):
        return bones_of(scene, depsgraph, body.name, body.skeleton)
    pose = own_rig_pose(scene, depsgraph, body)
    return pose_points(body.skeleton, pose), world_rotations(body.skeleton, pose)


def own_rig_pose(scene: Any, depsgraph: Any, body: Body) -> Pose:
    """Return the fighter's pose on the animator's rig. A joint without a bone is as on the generated armature."""
    made_at = scene.session_uid, edits.without_frames()
    if any(key[0] != made_at for key in _readers):
        _readers.clear()
    key = made_at, body.name, body.skeleton, units.metres(scene)
    if key not in _readers:
        _readers[key] = _reader(scene, body)
    return _readers[key](depsgraph)


def _reader(scene: Any, body: Body) -> Callable[[Any], Pose]:
    """Reading a rig's structure takes far longer than reading one of its poses."""
    own, mover = user_rigs.read(scene, body)
    showing = rig_reading.showing_bones(objects_of(scene, body.name).target, own)

    def pose_now(depsgraph: Any) -> Pose:
        scene = depsgraph.scene
        points, turns = bones_of(scene, depsgraph, body.name, body.skeleton)
        played = objects_of(scene, body.name).target.evaluated_get(depsgraph)
        return mover.pose_from(*rig_reading.posed(scene, played, own, showing), points[ROOT], turns)

    return pose_now

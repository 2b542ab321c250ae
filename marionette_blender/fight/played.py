"""A fighter's pose as the scene plays it now, on its generated armature or on the animator's own rig."""

import contextlib
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose, pose_points, world_rotations
from ...backend.world.body.performers.weapons import base_of
from ...backend.world.body.skeleton import ROOT, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed
from ..controls import layers
from ..data import evaluated, units
from ..data.evaluated import matrices
from ..data.loose import followers
from . import fighters, takes, user_rigs
from .fight_objects import in_scene, objects_of
from .own import rig_fits, rig_reading

_Reader = Callable[[Any, Any], Pose]  # takes the scene and its dependency graph
_readers: dict[str, tuple[object, _Reader]] = {}  # by a fighter's name, each with what it was made from


def shown_rig(scene: Any, body: str) -> Any:
    """Return the armature that shows a fighter in the selected take, or None if it has been deleted."""
    entry = scene.marionette.fighters[body]
    rig = user_rigs.target_of(scene, body)
    if rig is None or _was_another_body(scene, entry):
        rig = fighters.objects(entry).rig
    return rig if in_scene(scene, rig) else None


def _was_another_body(scene: Any, entry: Any) -> bool:
    """In the selected take. The animator's rig is mapped to the present one."""
    cast = takes.load(scene).cast if takes.selected_cast(scene) else ()
    return any(each.name == entry.name and each.kind != entry.body for each in cast)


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
    """Return the same as `bones_of`, but from the animator's own rig once that has been handed over.

    While Blender draws, a rig that has not been read yet cannot be. The take then stands in until `keep_up` has run.
    """
    if not is_polished_on_own_rig(scene, body.name) or (evaluated.is_only_looking() and not _is_read(scene, body)):
        return bones_of(scene, depsgraph, body.name, body.skeleton)
    pose = own_rig_pose(scene, depsgraph, body)
    points, turns = pose_points(body.skeleton, pose), world_rotations(body.skeleton, pose)
    if has_loose_weapon(scene, depsgraph, body):
        weapon = slice(base_of(body.skeleton), None)
        points[weapon], turns[weapon] = (each[weapon] for each in bones_of(scene, depsgraph, body.name, body.skeleton))
    return points, turns


def has_loose_weapon(scene: Any, depsgraph: Any, body: Body) -> bool:
    """Whether the fighter's weapon follows its empty on this frame, and not its hand."""
    bones = objects_of(scene, body.name).rig.evaluated_get(depsgraph).pose.bones
    base = bones.get(body.skeleton.names[base_of(body.skeleton)]) if body.skeleton.weapon_points else None
    return base is not None and followers.is_following(base)


def keep_up(scene: Any, *_: Any) -> None:
    """Read the structure of the animator's handed-over rigs, so that overlays can follow them."""
    with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take or a wrong map
        for body in takes.load(scene).cast if scene.marionette.take else ():
            if is_polished_on_own_rig(scene, body.name) and objects_of(scene, body.name).target.mode != "EDIT":
                _current_reader(scene, body)


def own_rig_pose(scene: Any, depsgraph: Any, body: Body) -> Pose:
    """Return the fighter's pose on the animator's rig. A joint without a bone is as on the generated armature."""
    return _current_reader(scene, body)(scene, depsgraph)


def _structure_of(scene: Any, body: Body) -> object:
    objects = objects_of(scene, body.name)
    rests = matrices(objects.target.data.bones, "matrix_local").tobytes()
    world = rig_reading.world_of(scene, objects.target).tobytes()
    return objects.target.session_uid, rests, world, objects.outfit.state, rig_fits.map_of(objects), body.skeleton


def _is_read(scene: Any, body: Body) -> bool:
    return body.name in _readers and _readers[body.name][0] == _structure_of(scene, body)


def _current_reader(scene: Any, body: Body) -> _Reader:
    if not _is_read(scene, body):
        _readers[body.name] = _structure_of(scene, body), _reader(scene, body)
    return _readers[body.name][1]


def _reader(scene: Any, body: Body) -> _Reader:
    """Reading a rig's structure takes far longer than reading one of its poses, so that is done once."""
    own, mover = user_rigs.read(scene, body)
    bpy.context.view_layer.update()  # its skin is read in the rest position, in which it was last evaluated
    showing = rig_reading.showing_bones(objects_of(scene, body.name).target, own)

    def pose_now(scene: Any, depsgraph: Any) -> Pose:
        points, turns = bones_of(scene, depsgraph, body.name, body.skeleton)
        played = objects_of(scene, body.name).target.evaluated_get(depsgraph)
        return mover.pose_from(*rig_reading.posed(scene, played, own, showing), points[ROOT], turns)

    return pose_now

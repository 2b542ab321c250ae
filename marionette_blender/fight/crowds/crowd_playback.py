"""Plays the selected take's extras. Their bones have no keys: they are posed from the battle as the frame changes."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....backend.errors import MarionetteError
from ....backend.progress import Progress
from ....backend.world.body.performers.packed import digest
from ....backend.world.body.skeleton import ROOT
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import without_flips, yaw_matrix
from ....backend.world.shots.extra_scenery import dye_of
from ....backend.world.take.extra_poses import ExtraPoses, poses_at
from ....backend.world.take.extras import Extra, scene_steps
from ....backend.world.take.take import Take
from ...data import baking, units
from ...data.integers import from_stored
from .. import takes
from ..fight_objects import in_scene
from ..own import rig_reading
from . import crowd_looks, extra_objects
from .bone_drives import BoneDrive
from .extra_objects import EXTRA

_CAST = "marionette_cast"  # on the extras' collection: a digest of whom its objects are built for
_MOTION = "marionette_motion"  # and of the motion that they are placed for
_ORIGIN_GRID = 256.0  # metres. An armature's origin is near the battle, since Blender poses in single precision
_STILL = 1e-5  # by which a channel may change and still need no curve
_drives: dict[str, dict[int, BoneDrive]] = {}  # for the last cast, by the session_uid of an armature's data


def show_take(scene: Any, take: Take) -> None:
    """Give its extras their armatures. Those of the last take stay if they fit, and so do their baked keys."""
    fight = scene.marionette
    if not (take.extras or fight.extras):
        return
    if fight.extras not in scene.collection.children_recursive:
        fight.extras = bpy.data.collections.new("Extras")
        fight.collection.children.link(fight.extras)
    collection = fight.extras
    if collection.get(_CAST) != (cast := _cast_of(scene, take)) or len(rigs_of(scene)) != len(take.extras):
        unbake(scene)
        extra_objects.clear(collection)
        for extras, rigs, crowd in _groups(scene, take):
            extra_objects.build(scene, collection, extras, rigs, dye_of(take.choreography, crowd))
        collection[_CAST], collection[_MOTION] = cast, ""
    if not collection.objects and not collection.children:
        bpy.data.collections.remove(collection)
    elif collection[_MOTION] != (motion := _motion_of(scene, take)):
        unbake(scene)
        _place(scene, take)
        collection[_MOTION] = motion
    pose(scene)


def rigs_of(scene: Any) -> dict[int, Any]:
    """The extras' armatures, by their places in the battle."""
    collection = scene.marionette.extras
    return {item[EXTRA]: item for item in collection.objects if EXTRA in item} if collection else {}


def parts_by_rig(scene: Any) -> dict[Any, list[Any]]:
    """What is shown of all that each armature carries. Blender's own list of children goes through every object."""
    parts = defaultdict(list)
    for item in (each for each in scene.objects if each.parent and not each.hide_render):
        parts[_rig_above(item)].append(item)
    return parts


def _rig_above(item: Any) -> Any:
    while item and EXTRA not in item:
        item = item.parent
    return item


def extra_of(scene: Any, item: Any) -> Extra | None:
    """The extra that an object is, or is part of."""
    item = _rig_above(item)
    is_ours = item is not None and rigs_of(scene).get(item[EXTRA]) == item
    return next((each for each in takes.load(scene).extras if each.place == item[EXTRA]), None) if is_ours else None


def looks_for(scene: Any, extra: Extra) -> list[Any]:
    """The rigs of its crowd, with the one whose turn it is first."""
    entries = (entry for entry in scene.marionette.crowds if from_stored(entry.id) == extra.crowd.id)
    rigs = [rig for entry in entries for rig in crowd_looks.rigs_of(entry) if in_scene(scene, rig)]
    turn = (extra.number - 1) % len(extra.crowd.outfits) % max(len(rigs), 1)
    return rigs[turn:] + rigs[:turn]


@bpy.app.handlers.persistent
def on_frame_change(scene: Any, *_: Any) -> None:
    if scene.marionette.extras and scene.marionette.take:
        with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take
            pose(scene)


@contextlib.contextmanager
def playing() -> Iterator[None]:
    """Extras follow the frame meanwhile, even in a process that has not registered the add-on."""
    handlers = bpy.app.handlers.frame_change_pre
    with contextlib.ExitStack() as undo:
        if on_frame_change not in handlers:
            handlers.append(on_frame_change)
            undo.callback(handlers.remove, on_frame_change)
        yield


def pose(scene: Any) -> None:
    """Put every extra that is not baked into its pose on the current frame."""
    take = takes.read(scene.marionette.take)
    live = {place: rig for place, rig in rigs_of(scene).items() if not baking.take_player(rig)}
    if take.battle is None or not live:
        return
    first, last = take.choreography.frames
    step = take.choreography.step_at(min(max(scene.frame_current_final, first), last))
    for troop in take.battle.troops:
        rows = np.arange(len(troop.members))
        points, turns = _own_joints(take, troop.members, poses_at(take.battle, troop, np.full(len(rows), step), rows))
        looks = defaultdict(list)
        for row, place in enumerate(troop.members.tolist()):
            if place in live:
                looks[live[place].data].append((row, live[place]))
        for worn in looks.values():
            own, rigs = map(list, zip(*worn, strict=True))
            rotations, locations = _drive_of(scene, rigs[0]).channels(points[own], turns[own])
            for rig, rotation, location in zip(rigs, rotations.astype("f4"), locations.astype("f4"), strict=True):
                rig.pose.bones.foreach_set("rotation_quaternion", rotation.ravel())
                rig.pose.bones.foreach_set("location", location.ravel())
                rig.update_tag(refresh={"DATA"})


def bake(scene: Any, progress: Progress) -> None:
    """Key every extra, so that the scene plays without the add-on. A take with another battle removes those keys."""
    take = takes.load(scene)
    if not take.extras:
        raise MarionetteError("the take has no extras; add a crowd, and click Simulate")
    steps, rigs = scene_steps(take.choreography), rigs_of(scene)
    for extra in take.extras:
        progress("Baking", extra.place / len(take.extras))
        if rig := rigs.get(extra.place):
            joints = _own_joints(take, np.full(len(steps), extra.place), extra.poses(steps))
            rotations, locations = _drive_of(scene, rig).channels(*joints)
            channels = {}
            for bone, turns, places in zip(
                rig.pose.bones, *(e.swapaxes(0, 1) for e in (rotations, locations)), strict=True
            ):
                bone.rotation_quaternion, bone.location = turns[0], places[0]
                for name, values in (("rotation_quaternion", without_flips(turns)), ("location", places)):
                    if np.ptp(values, axis=0).max() > _STILL:
                        channels[bone.path_from_id(name)] = values
            if channels:
                baking.bake(rig, take.frames, baking.RigKeys(None, channels), extra.battle.key)


def unbake(scene: Any) -> None:
    for rig in filter(baking.take_player, rigs_of(scene).values()):
        baking.drop_take(rig)


def is_baked(scene: Any) -> bool:
    return any(map(baking.take_player, rigs_of(scene).values()))


def _groups(scene: Any, take: Take) -> list[tuple[list[Extra], list[Any], int]]:
    """The extras that share a crowd and an outfit, with the rigs that they may wear and that crowd's place."""
    groups = defaultdict(list)
    for extra in take.extras:
        groups[int(extra.battle.crowds[extra.place]), (extra.number - 1) % len(extra.crowd.outfits)].append(extra)
    return [(extras, looks_for(scene, extras[0]), crowd) for (crowd, _), extras in groups.items()]


def _cast_of(scene: Any, take: Take) -> str:
    return digest(
        [
            (
                [(extra.name, extra.place) for extra in extras],
                extras[0].body.described,
                [(rig.name, rig_reading.state_of(scene, rig)) for rig in rigs],
                dye_of(take.choreography, crowd),
            )
            for extras, rigs, crowd in _groups(scene, take)
        ]
    )


def _motion_of(scene: Any, take: Take) -> str:
    key = None if take.battle is None else take.battle.key
    return digest(key, int(take.frames[0]), scene_steps(take.choreography).tobytes(), units.metres(scene))


def _place(scene: Any, take: Take) -> None:
    """An armature stays at the battle's origin, at its extra's size. Only its bones move."""
    to_units = Matrix.Scale(1 / units.metres(scene), 4)
    for place, rig in rigs_of(scene).items():
        extra = take.extras[place]
        at_origin = Matrix.Translation(axes.to_blender(_origin_of(take)))
        sized = Matrix.Scale(extra.size * extra.crowd.scale, 4)
        rig.matrix_basis = to_units @ at_origin @ sized @ Matrix(_drive_of(scene, rig).world.tolist())


def _origin_of(take: Take) -> Array:
    assert take.battle is not None
    return np.round(take.battle.roots[0, 0] / _ORIGIN_GRID) * _ORIGIN_GRID


def _own_joints(take: Take, places: Array, poses: ExtraPoses) -> tuple[Array, Array]:
    """The points and turns of extras, as their armatures have them: from the origin, and without their sizes."""
    assert take.battle is not None
    scales = np.array([crowd.scale for crowd in take.choreography.crowds])[take.battle.crowds[places]]
    poses.posture.turns[:, ROOT] = yaw_matrix(poses.yaws)
    return (poses.points - _origin_of(take)) / (scales * poses.sizes)[:, None, None], poses.posture.turns


def _drive_of(scene: Any, rig: Any) -> BoneDrive:
    cast = scene.marionette.extras.get(_CAST, "")
    if cast not in _drives:
        _drives.clear()
    known = _drives.setdefault(cast, {})
    if rig.data.session_uid not in known:
        known[rig.data.session_uid] = BoneDrive.of(rig)
    return known[rig.data.session_uid]

"""A scene's fight: its armatures, start markers and root handles, and the frames that it covers."""

import contextlib
import math
from typing import Any

import bpy
import numpy as np

from ...backend.errors import TerrainError
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.body.skeleton import ROOT
from ...backend.world.state import BODIES
from ...backend.world.terrain.start_place import START_DISTANCE, find_start_place
from ...backend.world.terrain.terrain import Terrain
from ..data import baking, rigs, units
from ..data.curves import curves_of
from . import appending, takes
from .ground import scene_terrain
from .properties import SCENE_VERSION

_SPARE = "marionette_spare"  # on an armature that is hidden while another pack plays: its body
_HANDLE_AHEAD = 2.0  # metres in front of the start, so that the two can be told apart and picked


def objects_of(scene: Any, body: str) -> Any:
    return getattr(scene.marionette, body)


def in_scene(scene: Any, item: Any) -> bool:
    """A deleted object lives on for as long as our pointer to it does, so being set is not enough."""
    return item is not None and scene.objects.get(item.name) == item


def is_complete(scene: Any) -> bool:
    parts = (getattr(objects_of(scene, body), part) for body in BODIES for part in ("rig", "start", "handle"))
    return all(in_scene(scene, part) for part in parts)


def create_fight(scene: Any, cast: Bodies, to_play: bool = False) -> None:
    """Add whatever the scene's fight lacks, around the 3D cursor.

    Armatures from another pack make way only if they play no take, or if a take of this cast is `to_play`.
    """
    fight = scene.marionette
    if collection := appending.appended(scene):
        appending.adopt(scene, collection)
    takes.upgrade(scene)
    fight.version = SCENE_VERSION
    if fight.collection not in scene.collection.children_recursive:
        fight.collection = bpy.data.collections.new("Fight")
        scene.collection.children.link(fight.collection)
    for body, side in zip(cast, (1, -1), strict=True):
        objects, heading = objects_of(scene, body.name), 0.0 if side > 0 else math.pi
        if not in_scene(scene, objects.start):
            objects.start = _marker(scene, body, "Start", side * START_DISTANCE, heading)
        if not in_scene(scene, objects.handle):
            objects.handle = _marker(scene, body, "Handle", side * (START_DISTANCE - _HANDLE_AHEAD), heading)
            objects.handle.marionette.body = body.name
        if (
            (to_play or not fight.take)
            and in_scene(scene, objects.rig)
            and rigs.is_for_another(objects.rig, body.skeleton)
        ):
            _swap_rig(scene, objects, body)
        if not in_scene(scene, objects.rig):
            _remove_remains(objects.rig)
            objects.rig = rigs.build_rig(body, scene, fight.collection)
            objects.rig.scale = [1 / units.metres(scene)] * 3
            _stand_at_start(objects, body.skeleton.names[ROOT])


def frame_range(scene: Any) -> tuple[int, int]:
    owner = scene.marionette if scene.marionette.own_range else scene
    return owner.frame_start, owner.frame_end


def settle_on_terrain(scene: Any, depsgraph: Any) -> None:
    """Drop the markers that have no keys, and rigs that have no take, onto the terrain.

    A fight that is beside the terrain, and has no position keys to spoil, is first moved to a clearing on it.
    """
    if not is_complete(scene):
        return
    bodies = [objects_of(scene, body) for body in BODIES]
    markers = [marker for objects in bodies for marker in (objects.start, objects.handle)]
    loose = [m for m in markers if m.parent is None and all(c.data_path != "location" for c in curves_of(m))]
    # An unusable terrain is reported by Simulate; a property's callback has no way to.
    with contextlib.suppress(TerrainError):
        terrain = scene_terrain(scene, depsgraph)
        starts = units.to_state(scene, [objects.start.location for objects in bodies])
        stranded = loose == markers and np.isnan(terrain.ground(starts, 0.0).height).any()
        shift = units.from_state(scene, find_start_place(terrain) - starts.mean(0)) if stranded else np.zeros(3)
        for marker in loose:
            marker.location = np.array(marker.location) + shift
            drop_to_ground(scene, marker, terrain)
        for objects in bodies:
            if not objects.rig.animation_data:
                _stand_at_start(objects, objects.rig.pose.bones[ROOT].name)
        if stranded:
            look_at_starts(scene)


def look_at_starts(scene: Any) -> None:
    point = scene.marionette.monster.start.location.lerp(scene.marionette.hunter.start.location, 0.5)
    for area in bpy.context.screen.areas if bpy.context.screen else ():
        if area.type == "VIEW_3D":
            view = area.spaces.active.region_3d
            view.view_location, view.view_distance = point, 5 * START_DISTANCE / units.metres(scene)


def drop_to_ground(scene: Any, marker: Any, terrain: Terrain) -> None:
    point = units.to_state(scene, marker.location)
    height = float(terrain.ground(point, point[1]).height)
    if marker.parent is None and not math.isnan(height):
        marker.location.z = height / units.metres(scene)


def _marker(scene: Any, body: Body, kind: str, offset: float, heading: float) -> Any:
    """An outline on the ground that points where the body faces: a ring for a start, an arrow for a handle."""
    if kind == "Start":
        angles = np.linspace(0.5, 2 * np.pi - 0.5, 24)
        outline = np.array([(0.0, -1.0), *zip(0.7 * np.sin(angles), -0.7 * np.cos(angles), strict=True)])
    else:
        half = np.array([(0.45, -0.3), (0.2, -0.3), (0.2, 0.5)])
        outline = np.array([(0.0, -0.9), *half, *(half[::-1] * [-1, 1])])
    name, count = f"{body.name.title()} {kind}", len(outline)
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(count - 1)
    spline.points.foreach_set(
        "co", np.c_[outline * body.skeleton.leg_length / units.metres(scene), np.zeros(count), np.ones(count)].ravel()
    )
    spline.use_cyclic_u = True

    marker = bpy.data.objects.new(name, curve)
    marker[rigs.MARKER] = True
    marker.location = scene.cursor.location
    marker.location.y += offset / units.metres(scene)
    marker.rotation_euler.z = heading
    marker.show_in_front = marker.hide_render = True
    marker.lock_rotation, marker.lock_scale = (True, True, False), (True, True, True)
    scene.marionette.collection.objects.link(marker)
    return marker


def _stand_at_start(objects: Any, root: str) -> None:
    bone = objects.rig.pose.bones[root]
    rest = bone.bone.matrix_local
    place = (objects.rig.matrix_basis.inverted() @ objects.start.matrix_basis).normalized()
    bone.matrix_basis = rest.inverted() @ place @ rest


def _swap_rig(scene: Any, objects: Any, body: Body) -> None:
    """Hide another pack's armature, with all the animator's work on it, and bring back this body's if it has one."""
    spares = (
        item for item in scene.objects if item.get(_SPARE) == body.name and not rigs.is_for_another(item, body.skeleton)
    )
    old, objects.rig = objects.rig, next(spares, None)
    for rig in filter(None, (old, objects.rig)):
        rig[_SPARE] = body.name if rig == old else ""
        for item in (rig, *rig.children_recursive):
            item.hide_viewport = item.hide_render = rig == old


def _remove_remains(rig: Any) -> None:
    """A deleted armature leaves its generated body behind, standing at the origin."""
    if rig is not None and not rig.users_scene:
        remains = [item for item in bpy.data.objects if item.get(rigs.BODY_OF) == rig]
        take = baking.take_player(rig)
        owned = [*(item.data for item in remains), rig.data, *([take.action] if take else [])]
        for action in baking.corrections(rig):
            action.use_fake_user = True  # the animator's work outlives the armature
        bpy.data.batch_remove([*remains, rig, *(data for data in owned if data.users == 1)])

"""A scene's fight: its armatures, start markers and root handles, and the frames that it covers."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...backend.errors import MarionetteError, TerrainError
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.body.skeleton import ROOT
from ...backend.world.state import BODIES
from ...backend.world.terrain.start_place import START_DISTANCE, find_start_place
from ...backend.world.terrain.terrain import Terrain
from ..data import baking, held, rigs, units
from ..data.curves import curves_of
from . import appending, fighters, takes
from .ground import scene_terrain
from .properties import SCENE_VERSION

_SPARE = "marionette_spare"  # on an armature that is hidden while another pack or size plays: its fighter
_BEARINGS, _ELBOW_ROOM = 48, 3.5  # that are tried for a new fighter, and metres between neighbours on that ring
_HANDLE_AHEAD = 2.0  # metres in front of the start, so that the two can be told apart and picked


def objects_of(scene: Any, body: str) -> Any:
    """Of the fighter of that name, which may be a removed one that a take still has."""
    if entry := scene.marionette.fighters.get(body):
        return fighters.objects(entry)
    if body in BODIES and not scene.marionette.fighters:
        return getattr(scene.marionette, body)
    return fighters.objects(fighters.find(scene, body))


def in_scene(scene: Any, item: Any) -> bool:
    """A deleted object lives on for as long as our pointer to it does, so being set is not enough."""
    return item is not None and scene.objects.get(item.name) == item


def is_complete(scene: Any) -> bool:
    listed = [fighters.objects(entry) for entry in fighters.listed(scene)]
    return bool(listed) and all(in_scene(scene, part) for own in listed for part in (own.rig, own.start, own.handle))


def open_fight(scene: Any) -> None:
    """The scene has a fight of today's version afterwards, though perhaps no fighter."""
    fight = scene.marionette
    if collection := appending.appended(scene):
        appending.adopt(scene, collection)
    takes.upgrade(scene)
    if fight.collection not in scene.collection.children_recursive:
        fight.collection = bpy.data.collections.new("Fight")
        scene.collection.children.link(fight.collection)


def create_fight(scene: Any, cast: Bodies = (), to_play: bool = False) -> None:
    """Add whatever the scene's fight lacks, around the 3D cursor. `cast` overrules the pack for its fighters.

    Armatures of another pack or size make way only if they play no take, or if a take of this cast is `to_play`.
    """
    open_fight(scene)
    scene.marionette.version = SCENE_VERSION
    for entry in fighters.entries(scene):
        given = next((each for each in cast if (each.name, each.kind) == (entry.name, entry.body)), None)
        if entry.removed and not (given and to_play):
            continue
        objects = fighters.objects(entry)
        if (
            given is None
            and to_play
            and all(in_scene(scene, each) for each in (objects.rig, objects.start, objects.handle))
        ):
            continue
        is_current = given and (to_play or given.fit or given.scale == fighters.scale_of(entry))
        body = given if given and is_current else fighters.body_of(entry)
        if not entry.removed:
            _add_markers(scene, entry, body)
        may_swap = (to_play and given) or not scene.marionette.take
        if not in_scene(scene, objects.rig) or (may_swap and rigs.is_for_another(objects.rig, body.skeleton)):
            with held.carried_over(objects):
                _give_rig(scene, entry, body)


def _give_rig(scene: Any, entry: Any, body: Body) -> None:
    objects = fighters.objects(entry)
    if in_scene(scene, objects.rig):
        _swap_rig(scene, entry, body)
    if not in_scene(scene, objects.rig):
        if objects.rig and not objects.rig.users_scene:
            remove_rig(objects.rig)  # a deleted armature leaves its generated body behind
        objects.rig = rigs.build_rig(body, scene, scene.marionette.collection)
        objects.rig.scale = [1 / units.metres(scene)] * 3
        _stand_at_start(entry)
    for mesh in generated_meshes(objects.rig):
        mesh.hide_viewport = mesh.hide_render = in_scene(scene, objects.target)


def frame_range(scene: Any) -> tuple[int, int]:
    owner = scene.marionette if scene.marionette.own_range else scene
    return owner.frame_start, owner.frame_end


def settle_on_terrain(scene: Any, depsgraph: Any) -> None:
    """Drop the markers that have no keys, and rigs that have no take, onto the terrain.

    A fight that is beside the terrain, and has no position keys to spoil, is first moved to a clearing on it.
    """
    if not is_complete(scene):
        return
    bodies = [fighters.objects(entry) for entry in fighters.listed(scene)]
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
        wait_at_starts(scene)
        if stranded:
            look_at_starts(scene)


def wait_at_starts(scene: Any, *_: Any) -> None:
    """A fighter that the take lacks stands on its ring, at its size."""
    for entry in fighters.listed(scene):
        rig = fighters.objects(entry).rig
        if in_scene(scene, rig) and rig.mode == "OBJECT" and not (baking.take_player(rig) or baking.correctors(rig)):
            _stand_at_start(entry)


def look_at_starts(scene: Any) -> None:
    point = _middle(list(_starts(scene)))
    for area in bpy.context.screen.areas if bpy.context.screen else ():
        if area.type == "VIEW_3D":
            view = area.spaces.active.region_3d
            view.view_location, view.view_distance = point, 5 * START_DISTANCE / units.metres(scene)


def drop_to_ground(scene: Any, marker: Any, terrain: Terrain) -> None:
    point = units.to_state(scene, marker.location)
    height = float(terrain.ground(point, point[1]).height)
    if marker.parent is None and not math.isnan(height):
        marker.location.z = height / units.metres(scene)


def generated_meshes(rig: Any) -> list[Any]:
    return [item for item in bpy.data.objects if item.get(rigs.BODY_OF) == rig]


def remove_rig(rig: Any) -> None:
    """With its generated body. What the animator has keyed on it or hung on it stays in the file."""
    remains, take = generated_meshes(rig), baking.take_player(rig)
    owned = [*(item.data for item in remains), rig.data, *([take.action] if take else [])]
    for action in baking.corrections(rig):
        action.use_fake_user = True
    bpy.data.batch_remove([*remains, rig, *(data for data in owned if data.users == 1)])


def has_animators_work(rig: Any) -> bool:
    return bool(baking.correctors(rig)) or any(rigs.BODY_OF not in item for item in rig.children_recursive)


def _starts(scene: Any) -> Iterator[Any]:
    starts = (fighters.objects(entry).start for entry in fighters.listed(scene))
    return (fighters.position_of(start) for start in starts if in_scene(scene, start))


def _middle(places: list[Any]) -> Any:
    return sum(places, Vector()) / len(places)


def _add_markers(scene: Any, entry: Any, body: Body) -> None:
    objects = fighters.objects(entry)
    if in_scene(scene, objects.start) and in_scene(scene, objects.handle):
        return
    place, heading = _start_for(scene, entry, body)
    if not in_scene(scene, objects.start):
        objects.start = _marker(scene, body, "Start", place, heading)
    if not in_scene(scene, objects.handle):
        ahead = Vector((math.sin(heading), -math.cos(heading), 0)) * _HANDLE_AHEAD / units.metres(scene)
        objects.handle = _marker(scene, body, "Handle", place + ahead, heading)
        objects.handle.marionette.body = entry.body


def _start_for(scene: Any, entry: Any, body: Body) -> tuple[Any, float]:
    """A place and a heading: either side of the 3D cursor for the stock pair, else the roomiest round the others."""
    size, others = 1 / units.metres(scene), list(_starts(scene))
    if not others or (entry.stock and len(fighters.listed(scene)) == len(BODIES)):
        side = -1 if entry.stock == BODIES[1] else 1
        return scene.cursor.location + Vector((0, side * START_DISTANCE * size, 0)), 0.0 if side > 0 else math.pi
    middle, angles = _middle(others), np.linspace(0, 2 * np.pi, _BEARINGS, endpoint=False)
    radius = size * max(START_DISTANCE + 2 * body.skeleton.girth, _ELBOW_ROOM * (len(others) + 1) / (2 * np.pi))
    places = np.array(middle) + radius * np.c_[-np.sin(angles), np.cos(angles), 0 * angles]
    room = np.linalg.norm(places[:, None, :2] - np.array(others)[:, :2], axis=2).min(1)
    with contextlib.suppress(MarionetteError):  # an unusable terrain is reported by Simulate
        points = units.to_state(scene, places)
        heights = scene_terrain(scene, bpy.context.evaluated_depsgraph_get()).ground(points, points[0, 1]).height
        places[:, 2], room = np.where(np.isnan(heights), middle.z, size * heights), room * np.isfinite(heights)
    best = room.round(3).argmax()
    return Vector(places[best]), float(angles[best])


def _marker(scene: Any, body: Body, kind: str, place: Any, heading: float) -> Any:
    """An outline on the ground that points where the body faces: a ring for a start, an arrow for a handle."""
    if kind == "Start":
        angles = np.linspace(0.5, 2 * np.pi - 0.5, 24)
        outline = np.array([(0.0, -1.0), *zip(0.7 * np.sin(angles), -0.7 * np.cos(angles), strict=True)])
    else:
        half = np.array([(0.45, -0.3), (0.2, -0.3), (0.2, 0.5)])
        outline = np.array([(0.0, -0.9), *half, *(half[::-1] * [-1, 1])])
    name, count = f"{rigs.shown_name(body.name)} {kind}", len(outline)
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
    marker.location, marker.rotation_euler.z = place, heading
    marker.show_in_front = marker.hide_render = True
    marker.lock_rotation, marker.lock_scale = (True, True, False), (True, True, True)
    scene.marionette.collection.objects.link(marker)
    return marker


def _stand_at_start(entry: Any) -> None:
    """Until it is simulated at a new size, the armature is only scaled to that."""
    rig, start = fighters.objects(entry).rig, fighters.objects(entry).start
    if not (start and rig.pose and rig.pose.bones):
        return
    built_at = rig.get(rigs.BUILT_AT, 1.0)
    wanted = built_at if fighters.outfit_of(entry).fitted_rig else fighters.scale_of(entry)
    size = wanted / built_at / units.metres(entry.id_data)
    if not np.allclose(rig.scale, size):
        rig.scale = size, size, size
    bone, ring = rig.pose.bones[ROOT], start.matrix_world if start.parent else start.matrix_basis
    rest = bone.bone.matrix_local
    pose = rest.inverted() @ (rig.matrix_basis.inverted() @ ring).normalized() @ rest
    if not np.allclose(bone.matrix_basis, pose, atol=1e-3):  # each change makes Blender evaluate the scene
        bone.matrix_basis = pose


def _swap_rig(scene: Any, entry: Any, body: Body) -> None:
    """Hide the armature, with all the animator's work on it, and bring back this body's if it has one."""
    objects, tag = fighters.objects(entry), entry.stock or f"fighter {entry.number}"
    spares = (
        item for item in scene.objects if item.get(_SPARE) == tag and not rigs.is_for_another(item, body.skeleton)
    )
    old, objects.rig = objects.rig, next(spares, None)
    for rig in filter(None, (old, objects.rig)):
        rig[_SPARE] = tag if rig == old else ""
        for item in (rig, *rig.children_recursive):
            item.hide_viewport = item.hide_render = rig == old
    if (old.get(rigs.BUILT_AT, 1.0) != body.scale or objects.outfit.digest) and not has_animators_work(old):
        remove_rig(old)  # or trying out sizes and weapons would fill the file

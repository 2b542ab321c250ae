"""A scene's fight: its armatures, start markers and root handles, and the frames that it covers."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.body.skeleton import ROOT
from ...backend.world.routes.walker import wall_margin
from ...backend.world.state import BODIES
from ...backend.world.terrain.open_ground import is_in_solid, nearest_open_place
from ...backend.world.terrain.start_place import START_DISTANCE, find_start_place
from ...backend.world.terrain.terrain import Terrain
from ..data import baking, rigs, units
from ..data.curves import curves_of
from ..sets import marks
from . import appending, armatures, fighters, markers, takes
from .ground import scene_terrain
from .properties import SCENE_VERSION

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

    An armature is fitted to its fighter's changes only if it plays no take, or if a take of this cast is `to_play`.
    """
    if not scene.marionette.version:
        scene.marionette.keep_rest = True
    open_fight(scene)
    scene.marionette.version = SCENE_VERSION
    for entry in fighters.entries(scene):
        given = next((each for each in cast if each.name == entry.name and (to_play or each.kind == entry.body)), None)
        is_played = to_play and given is not None
        if entry.removed and not is_played:
            continue
        objects = fighters.objects(entry)
        _put_back_deleted(scene, objects)
        if to_play and not is_played and objects.rig and objects.start and objects.handle:
            continue
        is_current = given and (to_play or given.fit or given.scale == fighters.scale_of(entry))
        body = given if given and is_current else fighters.body_of(entry)
        if not entry.removed:
            _add_markers(scene, entry, body)
        _fit_rig(scene, entry, body, is_played)


def repair_fight(scene: Any) -> None:
    """As `create_fight`. Bones that were moved or deleted in Edit Mode are put back too."""
    create_fight(scene)
    for entry in fighters.listed(scene):
        rig, body = fighters.objects(entry).rig, fighters.body_of(entry)
        if _has_spoiled_bones(scene, entry):
            armatures.refit(scene, rig, body)
            _stand_at_start(entry)


def has_spoiled_bones(scene: Any) -> bool:
    with contextlib.suppress(MarionetteError):  # a body that the pack lacks
        return any(_has_spoiled_bones(scene, entry) for entry in fighters.listed(scene))
    return False


def _has_spoiled_bones(scene: Any, entry: Any) -> bool:
    rig, skeleton = fighters.objects(entry).rig, fighters.body_of(entry).skeleton
    return in_scene(scene, rig) and not (rigs.is_for_another(rig, skeleton) or rigs.has_joints_of(rig, skeleton))


def _put_back_deleted(scene: Any, objects: Any) -> None:
    """An object that was deleted in the viewport has only left the scene, and still has all that was on it."""
    meshes = rigs.generated_meshes(objects.rig) if objects.rig and not in_scene(scene, objects.rig) else []
    for item in (objects.rig, objects.start, objects.handle, *meshes):
        if item and not in_scene(scene, item):
            scene.marionette.collection.objects.link(item)
    for mesh in (mesh for mesh in meshes if mesh.parent is None):
        mesh.parent, mesh.matrix_basis = objects.rig, Matrix()


def _fit_rig(scene: Any, entry: Any, body: Body, is_played: bool) -> None:
    objects = fighters.objects(entry)
    if objects.rig is None:
        objects.rig = rigs.build_rig(body, scene.marionette.collection)
    elif rigs.is_for_another(objects.rig, body.skeleton) and (is_played or not baking.take_player(objects.rig)):
        armatures.refit(scene, objects.rig, body)
    else:
        return
    objects.rig.scale = [1 / units.metres(scene)] * 3
    _stand_at_start(entry)
    if in_scene(scene, objects.target):
        for mesh in rigs.generated_meshes(objects.rig):
            mesh.hide_viewport = mesh.hide_render = True


def frame_range(scene: Any) -> tuple[int, int]:
    owner = scene.marionette if scene.marionette.own_range else scene
    return owner.frame_start, owner.frame_end


def mark_objects(scene: Any, items: Iterable[Any], mark: str) -> None:
    """Say what the objects are to a fighter. New ground is settled on, as a new terrain is."""
    marks.set_marks(items, mark)
    if mark == marks.GROUND and not (scene.marionette.terrain or scene.marionette.terrain_collection):
        settle_on_terrain(scene, bpy.context.evaluated_depsgraph_get())


def settle_on_terrain(scene: Any, depsgraph: Any) -> None:
    """Drop the markers that have no keys, and rigs that have no take, onto the terrain.

    A fight that is beside the terrain, and has no position keys to spoil, is first moved to a clearing on it.
    """
    if not is_complete(scene):
        return
    bodies = [fighters.objects(entry) for entry in fighters.listed(scene)]
    every = [marker for objects in bodies for marker in (objects.start, objects.handle)]
    loose = [m for m in every if m.parent is None and all(c.data_path != "location" for c in curves_of(m))]
    # An unusable terrain is reported by Simulate; a property's callback has no way to.
    with contextlib.suppress(MarionetteError):
        terrain = scene_terrain(scene, depsgraph)
        starts = units.to_state(scene, [objects.start.location for objects in bodies])
        stranded = loose == every and np.isnan(terrain.ground(starts, 0.0).height).any()
        shift = units.from_state(scene, find_start_place(terrain) - starts.mean(0)) if stranded else np.zeros(3)
        for marker in loose:
            marker.location = np.array(marker.location) + shift
            drop_to_ground(scene, marker, terrain)
        for entry in fighters.listed(scene):
            if fighters.objects(entry).start in loose:
                _step_into_the_open(scene, entry, terrain)
        wait_at_starts(scene)
        if stranded:
            look_at_starts(scene)


def _step_into_the_open(scene: Any, entry: Any, terrain: Terrain) -> None:
    """A start that lies inside a pillar or a wall goes to the nearest place with room."""
    start = fighters.objects(entry).start
    place = units.to_state(scene, start.location)
    if terrain.is_open_country or not is_in_solid(terrain, place):
        return
    body, others = fighters.body_of(entry), units.to_state(scene, list(_starts(scene)))
    others = others[(others != place).any(1)]
    place = nearest_open_place(terrain, place, wall_margin(body), body.skeleton.height, others)
    start.location = units.from_state(scene, place)
    drop_to_ground(scene, start, terrain)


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


def walk_to(scene: Any, marker: Any, at: Sequence[float], terrain: Terrain) -> None:
    """Move a marker to (x, y, z) in metres. For (x, y), it keeps to its floor on the way there."""
    start = units.to_state(scene, marker.location)
    units.place(scene, marker, at)
    if len(at) == 2 and marker.parent is None:
        height = terrain.floor_towards(start, units.to_state(scene, marker.location))
        marker.location.z = marker.location.z if math.isnan(height) else height / units.metres(scene)


def _starts(scene: Any) -> Iterator[Any]:
    starts = (fighters.objects(entry).start for entry in fighters.listed(scene))
    return (fighters.position_of(start) for start in starts if in_scene(scene, start))


def _middle(places: list[Any]) -> Any:
    return sum(places, Vector()) / len(places)


def _add_markers(scene: Any, entry: Any, body: Body) -> None:
    objects = fighters.objects(entry)
    if objects.start and objects.handle:
        return
    place, heading = _start_for(scene, entry, body)
    if not objects.start:
        objects.start = markers.new_marker(scene, body, "start", place, heading)
        markers.restore_copy(objects, "start")
    if not objects.handle:
        ahead = Vector((math.sin(heading), -math.cos(heading), 0)) * _HANDLE_AHEAD / units.metres(scene)
        objects.handle = markers.new_marker(scene, body, "handle", place + ahead, heading)
        objects.handle.marionette.body = entry.body
        markers.restore_copy(objects, "handle")


def _start_for(scene: Any, entry: Any, body: Body) -> tuple[Any, float]:
    """Return a place and a heading for a new fighter.

    The stock pair start on either side of the 3D cursor. Any other takes the roomiest place round the others.
    """
    size = 1 / units.metres(scene)  # scene units in a metre
    others = list(_starts(scene))
    if not others or (entry.stock and len(fighters.listed(scene)) == len(BODIES)):
        side = -1 if entry.stock == BODIES[1] else 1
        return scene.cursor.location + Vector((0, side * START_DISTANCE * size, 0)), 0.0 if side > 0 else math.pi
    return roomiest_place(scene, others, body)


def roomiest_place(scene: Any, others: list[Any], body: Body) -> tuple[Any, float]:
    """Return the place on a ring round the `others` that is farthest from them, and a heading towards their middle."""
    size = 1 / units.metres(scene)  # scene units in a metre
    middle = _middle(others)
    angles = np.linspace(0, 2 * np.pi, _BEARINGS, endpoint=False)
    radius = size * max(START_DISTANCE + 2 * body.skeleton.girth, _ELBOW_ROOM * (len(others) + 1) / (2 * np.pi))
    places = np.array(middle) + radius * np.c_[-np.sin(angles), np.cos(angles), 0 * angles]
    room = np.linalg.norm(places[:, None, :2] - np.array(others)[:, :2], axis=2).min(1)
    with contextlib.suppress(MarionetteError):  # an unusable terrain is reported by Simulate
        points = units.to_state(scene, places)
        terrain = scene_terrain(scene, bpy.context.evaluated_depsgraph_get())
        points[:, 1] = heights = terrain.ground(points, points[0, 1]).height
        places[:, 2] = np.where(np.isnan(heights), middle.z, size * heights)
        room = np.where(np.isfinite(heights), room, 0.0)
        if not terrain.is_open_country:
            room *= [bool(free) and not is_in_solid(terrain, point) for free, point in zip(room, points, strict=True)]
    best = room.round(3).argmax()
    return Vector(places[best]), float(angles[best])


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

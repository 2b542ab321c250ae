"""The scene's terrain as it is evaluated, read once and kept until one of its objects changes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...backend.archives import pack_arrays, unpack_arrays
from ...backend.errors import TerrainError
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.terrain.terrain import Terrain, check_triangles
from ..data import units
from ..data.meshes import read_mesh
from ..data.rigs import BODY_OF, MARKER
from ..service import jobs

_FIELD = "marionette_heights"  # on an object whose mesh only stands for a larger height map: all of that terrain
_edits: dict[int, int] = {}  # by session_uid, how often an object's geometry has changed
_FLAT = Terrain.flat()  # always the same one, since what is drawn on a terrain is kept by it
_terrains: dict[int, tuple[Any, Terrain]] = {}  # by the scene's session_uid, with the signature that it was read at


def terrain_objects(scene: Any) -> list[Any]:
    """The terrain with its children, and its collection. The fight's own objects never count."""
    fight, present = scene.marionette, set(scene.objects)
    listed = [fight.terrain, *fight.terrain.children_recursive] if fight.terrain else []
    listed += fight.terrain_collection.all_objects if fight.terrain_collection else ()
    ours = (BODY_OF, MARKER)
    return [item for item in dict.fromkeys(listed) if item in present and not any(mark in item for mark in ours)]


def terrain_signature(scene: Any, depsgraph: Any) -> list[Any]:
    """Differs whenever the terrain may. A change of frame moves an object unannounced, so transforms are compared."""
    items = terrain_objects(scene)
    for item in items:  # it grows: what is instanced counts too
        instanced = item.instance_collection.all_objects if item.instance_collection else ()
        items += [each for each in instanced if each not in items]
    states = ((item.session_uid, item.evaluated_get(depsgraph).matrix_world.copy()) for item in items)
    return [units.metres(scene), *((uid, _edits.get(uid), matrix) for uid, matrix in states)]


def scene_terrain(scene: Any, depsgraph: Any) -> Terrain:
    fight = scene.marionette
    if fight.terrain is not None and scene.objects.get(fight.terrain.name) != fight.terrain:
        raise TerrainError(
            f"the terrain {fight.terrain.name!r} is no longer in the scene; pick another mesh, or clear the field"
        )
    if fight.terrain is None and fight.terrain_collection is None:
        return _FLAT
    signature = terrain_signature(scene, depsgraph)
    if _terrains.get(scene.session_uid, (None,))[0] != signature:
        name = (fight.terrain or fight.terrain_collection).name
        with jobs.blocking() as progress:
            terrain = read_objects(terrain_objects(scene), depsgraph, units.metres(scene))
            progress("Indexing", 0.4)
            terrain.index()
        if terrain.is_flat:
            raise TerrainError(f"the terrain {name!r} has no faces; pick something with a surface, or clear the field")
        _terrains[scene.session_uid] = signature, terrain
    return _terrains[scene.session_uid][1]


def read_objects(items: list[Any], depsgraph: Any, metres: float) -> Terrain:
    """Their surfaces and those of their instances, as one terrain. It is flat if they have none."""
    parts, count = [], 0
    for owner, (vertices, triangles), matrix in _surfaces(items, depsgraph):
        if len(triangles):
            check_triangles(count := count + len(triangles))
            world = metres * axes.to_state(vertices @ matrix[:3, :3].T + matrix[:3, 3])
            parts.append(_with_field(owner, Terrain(world, triangles)))
    return Terrain.joined(parts) if parts else Terrain.flat()


def keep_field(item: Any, terrain: Terrain, origin: Array) -> None:
    assert terrain.field is not None
    field = replace(terrain.field, corner=terrain.field.corner - origin)
    item[_FIELD] = pack_arrays(replace(terrain, vertices=terrain.vertices - origin, field=field).to_arrays())


def forget_terrains() -> None:
    _terrains.clear()
    _edits.clear()


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, depsgraph: Any) -> None:
    for update in depsgraph.updates:
        if update.is_updated_geometry:
            _edits[update.id.original.session_uid] = _edits.get(update.id.original.session_uid, 0) + 1


def _surfaces(items: list[Any], depsgraph: Any) -> Iterator[tuple[Any, tuple[Array, Array], Array]]:
    """Curves, text and geometry nodes all come as meshes here. Each is read once, however often it is instanced."""
    meshes, unseen = {}, dict.fromkeys(items)
    wanted = set(items)
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted:
            unseen.pop(owner, None)
            if instance.object.type == "MESH":
                if (key := instance.object.data.as_pointer()) not in meshes:
                    meshes[key] = read_mesh(instance.object)
                yield owner, meshes[key], np.array(instance.matrix_world)
    # Hidden objects are not listed, and a hidden collision mesh is a usual way to keep the terrain simple.
    for item in (item for item in unseen if item.type == "MESH"):
        evaluated = item.evaluated_get(depsgraph)
        yield item, read_mesh(evaluated), np.array(evaluated.matrix_world)


def _with_field(owner: Any, part: Terrain) -> Terrain:
    """The full height map counts while its mesh has only been moved. Once that is edited, the mesh is the terrain."""
    if _FIELD not in owner:
        return part
    try:
        whole = Terrain.from_arrays(unpack_arrays(bytes(owner[_FIELD])))
    except (KeyError, TypeError, ValueError) as error:
        raise TerrainError(f"the height map kept with {owner.name!r} is damaged; import it again") from error
    if not whole.field or whole.vertices.shape != part.vertices.shape:
        return part
    shifts = part.vertices - whole.vertices
    if np.ptp(shifts, axis=0).max() > 1e-3 + 1e-6 * np.abs(whole.vertices).max():
        return part
    field = replace(whole.field, corner=whole.field.corner + shifts.mean(0).round(4))
    return replace(whole, vertices=part.vertices, field=field)

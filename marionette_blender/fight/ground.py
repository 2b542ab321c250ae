"""The scene's terrain as it is evaluated, read once and kept until one of its objects changes."""

import contextlib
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
from ..data import evaluated, units
from ..data.meshes import read_mesh
from ..data.rigs import BODY_OF, MARKER
from ..data.sampling import revealed
from ..service import jobs

_FIELD = "marionette_heights"  # on an object whose mesh only stands for a larger height map: all of that terrain
_edits: dict[int, int] = {}  # by session_uid, how often an object's geometry has changed
_FLAT = Terrain.flat()  # always the same one, since what is drawn on a terrain is kept by it
_terrains: dict[int, tuple[Any, Terrain]] = {}  # by the scene's session_uid, with the signature that it was read at
_wanted: set[int] = set()  # the scenes whose terrain `keep_up` is to read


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
    return [
        units.metres(scene),
        *((item.session_uid, _edits.get(item.session_uid), _place(item, depsgraph)) for item in items),
    ]


def _place(item: Any, depsgraph: Any) -> Any:
    """Blender does not evaluate a disabled or excluded object, so only its own transform shows that it has moved."""
    played = item.evaluated_get(depsgraph)
    if played.is_evaluated and not item.hide_viewport:
        return played.matrix_world.copy()
    return item.matrix_basis.copy(), item.parent and _place(item.parent, depsgraph)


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
        name, items = (fight.terrain or fight.terrain_collection).name, terrain_objects(scene)
        hidden = [item for item in items if not item.visible_get()]
        if hidden and evaluated.is_only_looking():
            return _last_terrain(scene)
        with jobs.blocking() as progress:
            terrain = _read_all(scene, depsgraph, items, hidden)
            signature = terrain_signature(scene, depsgraph)  # showing an object counts as an edit of it
            progress("Indexing", 0.4)
            terrain.index()
        if terrain.is_flat:
            raise TerrainError(f"the terrain {name!r} has no faces; pick something with a surface, or clear the field")
        _terrains[scene.session_uid] = signature, terrain
    return _terrains[scene.session_uid][1]


def keep_up(scene: Any, depsgraph: Any) -> None:
    """A timer calls this. What is drawn cannot read hidden terrain itself, and asks for that to be done."""
    if scene.session_uid in _wanted:
        _wanted.discard(scene.session_uid)
        with contextlib.suppress(TerrainError):  # Simulate reports it
            scene_terrain(scene, depsgraph)
            jobs.redraw()


def _last_terrain(scene: Any) -> Terrain:
    _wanted.add(scene.session_uid)
    if scene.session_uid not in _terrains:
        raise TerrainError("the terrain has not been read yet")
    return _terrains[scene.session_uid][1]


def _read_all(scene: Any, depsgraph: Any, items: list[Any], hidden: list[Any]) -> Terrain:
    """Hidden ones are shown meanwhile. A hidden collision mesh is a usual way to keep the terrain simple."""
    if not hidden:
        return read_objects(items, depsgraph, units.metres(scene))
    with revealed(scene, hidden):
        terrain = read_objects(items, bpy.context.evaluated_depsgraph_get(), units.metres(scene))
    bpy.context.view_layer.update()
    return terrain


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


def geometry_edits(item: Any) -> int:
    """How often Blender has reported a change of the object's geometry."""
    return _edits.get(item.session_uid, 0)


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
    meshes, wanted = {}, set(items)
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted and instance.object.type == "MESH":
            if (key := instance.object.data.as_pointer()) not in meshes:
                meshes[key] = read_mesh(instance.object)
            yield owner, meshes[key], np.array(instance.matrix_world)


def _with_field(owner: Any, part: Terrain) -> Terrain:
    """The full height map counts while its mesh has only been moved, scaled or mirrored. Otherwise the mesh does."""
    if _FIELD not in owner:
        return part
    try:
        whole = Terrain.from_arrays(unpack_arrays(bytes(owner[_FIELD])))
    except (KeyError, TypeError, ValueError) as error:
        raise TerrainError(f"the height map kept with {owner.name!r} is damaged; import it again") from error
    if not whole.field or whole.vertices.shape != part.vertices.shape:
        return part
    scales, shifts = _stretch_between(whole.vertices, part.vertices)
    misfit = np.abs(whole.vertices * scales + shifts - part.vertices).max()
    if misfit > 1e-3 + 1e-6 * np.abs(part.vertices).max() or not scales[::2].all():
        return part
    return replace(whole, vertices=part.vertices, field=whole.field.stretched(scales, shifts))


def _stretch_between(before: Array, after: Array) -> tuple[Array, Array]:
    """The factors (3,) and then the shifts (3,) that best take one set of points to the other, axis by axis."""
    middle, new_middle = before.mean(0, dtype=float), after.mean(0, dtype=float)
    spread = ((before - middle) ** 2).sum(0)
    together = ((before - middle) * (after - new_middle)).sum(0)
    scales = np.divide(together, spread, out=np.ones(3), where=spread > 0).round(7)
    return scales, (new_middle - scales * middle).round(4)

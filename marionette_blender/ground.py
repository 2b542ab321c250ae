"""The scene's terrain, read once and kept until one of its objects changes."""

from typing import Any

import bpy
import numpy as np

from ..backend.errors import TerrainError
from ..backend.world.terrain import Terrain
from .meshes import read_terrain
from .rigs import BODY_OF

_edits: dict[int, int] = {}  # by session_uid, how often an object's geometry has changed
_terrains: dict[int, tuple[Any, Terrain]] = {}  # by the scene's session_uid, with the signature that it was read at


def terrain_objects(scene: Any) -> list[Any]:
    fight = scene.marionette
    listed = [fight.terrain, *(fight.obstacles.all_objects if fight.obstacles else ())]
    meshes = (item for item in dict.fromkeys(listed) if item and item.type == "MESH" and BODY_OF not in item)
    return [item for item in meshes if scene.objects.get(item.name) == item]


def terrain_signature(scene: Any, depsgraph: Any) -> list[Any]:
    """Differs whenever the terrain may. A change of frame moves an object unannounced, so transforms are compared."""
    return [
        (item.session_uid, _edits.get(item.session_uid), item.evaluated_get(depsgraph).matrix_world.copy())
        for item in terrain_objects(scene)
    ]


def scene_terrain(scene: Any, depsgraph: Any) -> Terrain:
    """The terrain and the obstacles as one mesh."""
    ground, items = scene.marionette.terrain, terrain_objects(scene)
    if ground is not None and ground not in items:
        raise TerrainError(
            f"the terrain {ground.name!r} is no longer in the scene; pick another mesh, or clear the field"
        )
    if not items:
        return Terrain.flat()
    signature = terrain_signature(scene, depsgraph)
    if _terrains.get(scene.session_uid, (None,))[0] != signature:
        parts = [read_terrain(item, depsgraph) for item in items]
        starts = np.cumsum([0, *(len(part.vertices) for part in parts)]).tolist()
        triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
        _terrains[scene.session_uid] = signature, Terrain(np.concatenate([part.vertices for part in parts]), triangles)
    return _terrains[scene.session_uid][1]


def forget_terrains() -> None:
    _terrains.clear()
    _edits.clear()


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, depsgraph: Any) -> None:
    for update in depsgraph.updates:
        if update.is_updated_geometry:
            _edits[update.id.original.session_uid] = _edits.get(update.id.original.session_uid, 0) + 1

"""Terrain files, read from inside Blender."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils.geometry import tessellate_polygon

from ...backend.archives import unpack_arrays
from ...backend.errors import BackendError, TerrainError
from ...backend.world.geometry.arrays import Array
from ...backend.world.terrain.formats.height_maps import HeightMap
from ...backend.world.terrain.formats.loading import load_terrain
from ...backend.world.terrain.source import TerrainSource
from ...backend.world.terrain.terrain import Terrain
from ..fight import lighting
from ..fight.fight_objects import create_fight, in_scene
from ..service import jobs
from ..service.backend_process import convert
from ..service.preferences import backend_python, current_pack
from ..sets.terrain_reading import read_objects

_LOADED = "marionette_loaded"  # on a terrain that came from a file
_USD = ("wm", "usd_import")
_IMPORTERS = {
    ".glb": ("import_scene", "gltf"),
    ".gltf": ("import_scene", "gltf"),
    ".fbx": ("import_scene", "fbx"),
    ".ply": ("wm", "ply_import"),
    ".stl": ("wm", "stl_import"),
}
_DATA = ("objects", "meshes", "materials", "images", "armatures", "actions", "cameras", "lights", "curves")
_CONTAINERS = ("collections", "scenes", "worlds", "cache_files")


def import_terrain(scene: Any, source: TerrainSource) -> None:
    with jobs.blocking() as progress:
        terrain = read_terrain_file(source, Path())
        progress("Making the mesh", 0.5)
        create_fight(scene, current_pack().cast)
        use_terrain(scene, terrain)


def use_terrain(scene: Any, terrain: Terrain) -> None:
    """Add it as the fight's terrain. One that was added so before is hidden, and the animator's own is left alone."""
    fight = scene.marionette
    if in_scene(scene, fight.terrain) and fight.terrain.get(_LOADED):
        fight.terrain.hide_viewport = fight.terrain.hide_render = True
    fight.terrain = None if terrain.is_flat else lighting.add_ground(scene, terrain)
    if fight.terrain:
        fight.terrain[_LOADED] = True


def read_terrain_file(source: TerrainSource | None, folder: Path) -> Terrain:
    return load_terrain(source, folder, _read_image, read_mesh_file, _tessellated)


def read_mesh_file(path: Path) -> Terrain:
    """Read a terrain with Blender's own importers, in a scratch scene in metres. All that they add is removed again."""
    kinds = [getattr(bpy.data, kind) for kind in (*_DATA, *_CONTAINERS)]
    before = {item for kind in kinds for item in kind}
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    shown = window.scene
    group, name = _IMPORTERS.get(path.suffix.lower(), _USD)
    try:
        window.scene = scratch = bpy.data.scenes.new("Marionette Import")
        with bpy.context.temp_override(window=window):
            if "FINISHED" not in getattr(getattr(bpy.ops, group), name)(filepath=str(path)):
                raise RuntimeError("the importer gave up")
            scratch = window.scene  # a glTF file may bring scenes of its own
            visible = [item for item in scratch.objects if item.visible_get()]
            terrain = read_objects(
                visible, bpy.context.evaluated_depsgraph_get(), _usd_metres(path) if (group, name) == _USD else 1.0
            )
    except AttributeError as error:
        raise TerrainError("this Blender has no importer for that type; enable it, or save the file as OBJ") from error
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1] if "Location" not in str(error) else "the importer failed"
        raise TerrainError(f"Blender cannot read it ({cause}); export it again") from error
    finally:
        window.scene = shown
        bpy.data.batch_remove([item for kind in kinds for item in kind if item not in before])
    if terrain.is_flat:
        raise TerrainError("it has no faces; export it again as a mesh")
    return terrain


def _usd_metres(path: Path) -> float:
    """Metres in one of the imported units. Before Blender 4.4 the importer ignores the file's unit."""
    if "apply_unit_conversion_scale" in bpy.ops.wm.usd_import.get_rna_type().properties:
        return 1.0
    from pxr import Usd, UsdGeom  # Blender ships it with its importer

    return float(UsdGeom.GetStageMetersPerUnit(Usd.Stage.Open(str(path), Usd.Stage.LoadNone)))


def _tessellated(outline: Array) -> Array:
    return np.array(tessellate_polygon([[(x, y, 0.0) for x, y in outline.tolist()]]), int).reshape(-1, 3)


def _read_image(path: Path) -> HeightMap:
    try:
        return HeightMap.from_arrays(unpack_arrays(convert(backend_python(), "read_image", path.absolute())))
    except BackendError as error:
        raise TerrainError(str(error)) from error

"""Terrain from a file, by its suffix."""

from collections.abc import Callable
from pathlib import Path

from ....errors import TerrainError
from ....files import decode_text, named_in, read_bytes
from ...geometry import axes
from ..source import TerrainSource
from ..terrain import Terrain
from .chunks import chunk_files, read_chunks
from .height_grids import read_asc, read_csv, read_raw
from .height_images import read_image
from .height_maps import HeightMap
from .obj_files import read_obj

IMAGES = (".png", ".tif", ".tiff", ".exr")
GRIDS = (".r16", ".raw", ".asc", ".csv")
BLENDER_MESHES = (".glb", ".gltf", ".fbx", ".ply", ".stl", ".usd", ".usda", ".usdc", ".usdz")
SUFFIXES = (".obj", *BLENDER_MESHES, *IMAGES, *GRIDS, ".bin", ".bin.gz")
_Y_UP = (".obj", ".glb", ".gltf")  # by convention; PLY and STL are taken as Z-up, and FBX and USD state their own


def load_terrain(
    source: TerrainSource | None,
    folder: Path,
    image: Callable[[Path], HeightMap] = read_image,
    mesh: Callable[[Path], Terrain] | None = None,
) -> Terrain:
    """The terrain that a choreography in `folder` names; flat ground if it names none.

    Blender has no image libraries, and only it has the importers for `mesh`, so each side supplies what it lacks.
    """
    if source is None:
        return Terrain.flat()
    path = named_in(folder, source.file)
    if chunks := chunk_files(path):
        if source.up or source.size or source.height is not None:
            raise TerrainError(f'terrain {path}: chunks keep their own axes and size; give only its "file"')
        return read_chunks(chunks).terrain()
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise TerrainError(f"cannot read the terrain {path}: unknown type; save it as one of {', '.join(SUFFIXES)}")
    data = read_bytes(path, "terrain", TerrainError)
    try:
        if suffix in IMAGES or suffix in GRIDS:
            if source.up:
                raise TerrainError('"up" is for meshes; remove it from the terrain')
            return (image(path) if suffix in IMAGES else _read_grid(path, data)).terrain(source)
        if source.size or source.height is not None:
            raise TerrainError('a mesh keeps its own size; remove "size" and "height" from the terrain')
        if suffix != ".obj" and mesh is None:
            raise TerrainError(
                "only Blender reads this type; use the add-on or the marionette command, or save it as OBJ"
            )
        return _upright(mesh(path) if mesh and suffix != ".obj" else Terrain(*read_obj(data)), suffix, source.up)
    except (ValueError, OverflowError) as error:
        raise TerrainError(f"terrain {path}: {error}; correct the file or export it again") from error
    except TerrainError as error:
        raise TerrainError(f"terrain {path}: {error}") from error


def _read_grid(path: Path, data: bytes) -> HeightMap:
    if path.suffix.lower() == ".asc":
        beside = path.with_suffix(".prj")
        return read_asc(data, decode_text(read_bytes(beside, "projection", TerrainError)) if beside.is_file() else "")
    return read_csv(data) if path.suffix.lower() == ".csv" else read_raw(data)


def _upright(terrain: Terrain, suffix: str, up: str | None) -> Terrain:
    """`terrain` was read by its type's convention, which `up` may contradict."""
    if up is None or (up == "Y") == (suffix in _Y_UP):
        return terrain
    if suffix not in (*_Y_UP, ".ply", ".stl"):
        raise TerrainError('this type of file states its own axes; remove "up" from the terrain')
    return Terrain((axes.to_state if up == "Z" else axes.to_blender)(terrain.vertices), terrain.triangles)

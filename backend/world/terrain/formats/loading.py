"""Terrain from a file, by its suffix."""

from collections.abc import Callable
from pathlib import Path

from ....errors import TerrainError, warn, warnings_to
from ....files import named_in, read_bytes
from ...geometry import axes
from ..source import TerrainSource
from ..terrain import Terrain
from .chunks import chunk_files, read_chunks
from .gdal import projection_text
from .height_grids import TEXT_GRIDS, read_text_grid
from .height_images import read_image
from .height_maps import HeightMap
from .obj_files import read_obj
from .plausibility import warn_of_mesh_size
from .polygons import Cutter, earcut
from .raw_heights import raw_height_map

IMAGES = (".png", ".tif", ".tiff", ".exr", ".hgt")
GRIDS = (".r16", ".raw", *TEXT_GRIDS)
BLENDER_MESHES = (".glb", ".gltf", ".fbx", ".ply", ".stl", ".usd", ".usda", ".usdc", ".usdz")
SUFFIXES = (".obj", *BLENDER_MESHES, *IMAGES, *GRIDS, ".bin", ".bin.gz")
_Y_UP = (".obj", ".glb", ".gltf")  # by convention; PLY and STL are taken as Z-up, and FBX and USD state their own


def load_terrain(
    source: TerrainSource | None,
    folder: Path,
    image: Callable[[Path], HeightMap] = read_image,
    mesh: Callable[[Path], Terrain] | None = None,
    cut: Cutter = earcut,
) -> Terrain:
    """The terrain that a choreography in `folder` names; flat ground if it names none.

    Blender has no libraries for images and maps or to `cut` faces, and only it has the importers for `mesh`, so each
    side supplies what it lacks.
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
    heard: list[str] = []
    try:
        with warnings_to(heard.append):
            if suffix in IMAGES or suffix in GRIDS:
                terrain = _from_height_map(path, data, source, image)
            else:
                terrain = _from_mesh(path, data, source, mesh, cut)
    except (ValueError, OverflowError) as error:
        raise TerrainError(f"terrain {path}: {error}; correct the file or export it again") from error
    except TerrainError as error:
        raise TerrainError(f"terrain {path}: {error}") from error
    for message in heard:
        warn(f"terrain {path}: {message}")
    return terrain


def _from_height_map(path: Path, data: bytes, source: TerrainSource, image: Callable[[Path], HeightMap]) -> Terrain:
    if source.up:
        raise TerrainError('"up" is for meshes; remove it from the terrain')
    suffix = path.suffix.lower()
    if suffix in IMAGES or (suffix in TEXT_GRIDS and projection_text(path)):
        return image(path).terrain(source)
    return (read_text_grid(suffix, data) if suffix in TEXT_GRIDS else raw_height_map(data)).terrain(source)


def _from_mesh(
    path: Path, data: bytes, source: TerrainSource, mesh: Callable[[Path], Terrain] | None, cut: Cutter
) -> Terrain:
    if source.size or source.height is not None:
        raise TerrainError('a mesh keeps its own size; remove "size" and "height" from the terrain')
    suffix = path.suffix.lower()
    if suffix == ".obj":
        terrain = Terrain(*read_obj(data, source.up or "Y", cut))
    elif mesh:
        terrain = mesh(path)
    else:
        raise TerrainError("only Blender reads this type; use the add-on or the marionette command, or save it as OBJ")
    terrain = _upright(terrain, suffix, source.up)
    warn_of_mesh_size(terrain)
    return terrain


def _upright(terrain: Terrain, suffix: str, up: str | None) -> Terrain:
    """`terrain` was read by its type's convention, which `up` may contradict."""
    if up is None or (up == "Y") == (suffix in _Y_UP):
        return terrain
    if suffix not in (*_Y_UP, ".ply", ".stl"):
        raise TerrainError('this type of file states its own axes; remove "up" from the terrain')
    return Terrain((axes.to_state if up == "Z" else axes.to_blender)(terrain.vertices), terrain.triangles)

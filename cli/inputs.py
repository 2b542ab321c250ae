"""The files that a command reads through the ones that it is given. No output may replace them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ..backend.files import named_in
from ..backend.pack import DEFAULT_PACK, pack_files
from ..backend.world.choreography.file import load_choreography

# What raster and mesh readers look for beside a file: its projection, placement, header, mask and materials.
_SIDECARS = (".prj", ".tfw", ".tifw", ".pgw", ".wld", ".hdr", ".mtl", ".aux.xml", ".msk", ".ovr")


def fight_inputs(fight: Path) -> list[Path]:
    """A choreography, its terrain, its fighters' and its props' files, and its locks' takes."""
    choreography = load_choreography(fight)
    terrain = with_companions(named_in(fight.parent, choreography.terrain.file)) if choreography.terrain else ()
    outfits = [track.outfit for track in choreography.tracks]
    outfits += [outfit for crowd in choreography.crowds for outfit in crowd.outfits]
    own = with_companions(*(named_in(fight.parent, file) for outfit in outfits for file in outfit.files))
    props = with_companions(*(named_in(fight.parent, prop.file) for prop in choreography.props if prop.file))
    return [fight, *terrain, *own, *props, *(named_in(fight.parent, lock.take) for lock in choreography.locks)]


def pack_inputs(folder: Path | None) -> list[Path]:
    return pack_files(folder or DEFAULT_PACK)


def with_companions(*paths: Path | None) -> Iterator[Path]:
    """Each file with those that are read along with it. A folder stands for its terrain chunks."""
    for path in filter(None, paths):
        yield path
        if path.is_dir():
            yield from path.glob("*.bin*")
        elif path.is_file():
            yield from (path.with_name(name + end) for name in (path.stem, path.name) for end in _SIDECARS)
            if path.suffix.lower() == ".gltf":
                yield from _named_by_gltf(path)


def _named_by_gltf(path: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError, TypeError, AttributeError):  # the file's reader says what is wrong with it
        gltf = json.loads(path.read_bytes())
        names = (entry.get("uri", "") for kind in ("buffers", "images") for entry in gltf.get(kind, ()))
        yield from (named_in(path.parent, unquote(name)) for name in names if name and not name.startswith("data:"))

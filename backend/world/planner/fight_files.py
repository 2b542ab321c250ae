"""A choreography file together with the files that it names: its terrain, and the takes of its locks."""

import json
from dataclasses import replace
from pathlib import Path

from ...errors import ChoreographyError
from ...files import named_in, staged
from ..choreography.choreography import Choreography
from ..take.take import Take, load_take
from ..terrain.formats.obj_files import write_obj
from ..terrain.source import TerrainSource
from ..terrain.terrain import Terrain
from .locks import Sources


def load_sources(choreography: Choreography, folder: Path) -> dict[str, Take]:
    """The takes that the locks of a choreography in `folder` name."""
    return {name: load_take(named_in(folder, name)) for name in {lock.take for lock in choreography.locks}}


def save_fight(path: Path, choreography: Choreography, terrain: Terrain, sources: Sources) -> None:
    """Write the choreography and, beside it, its terrain as a mesh and its locks' takes."""
    if path.suffix.lower() != ".json":
        raise ChoreographyError(f"cannot save a choreography as {path.name}: end the name in .json")
    if terrain.field:
        raise ChoreographyError(
            "the terrain is a height map too large to save as a mesh; clear it, save, and name its file in the result"
        )
    used = dict.fromkeys(lock.take for lock in choreography.locks)
    files = {name: f"{path.stem}.lock{number}.npz" for number, name in enumerate(used, 1)}
    ground = None if terrain.is_flat else TerrainSource(f"{path.stem}.terrain.obj")
    locks = tuple(replace(lock, take=files[lock.take]) for lock in choreography.locks)
    with staged(path) as scratch:
        for name, file in files.items():
            scratch.with_name(file).write_bytes(sources[name].to_bytes())
        if ground:
            scratch.with_name(ground.file).write_bytes(write_obj(terrain))
        fields = replace(choreography, terrain=ground, locks=locks).to_json()
        scratch.write_text(json.dumps(fields, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

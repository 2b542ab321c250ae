"""What the `marionette` command does in a Blender process of its own. Each task turns one file into another."""

import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from ...backend.archives import pack_arrays
from ...backend.errors import MarionetteError, explained, warnings_to
from ...backend.files import named_in, protecting
from ...backend.pack import load_pack
from ...backend.training.painter.shots import Shots
from ...backend.world.choreography.file import parse_choreography
from ...backend.world.choreography.shared_names import place_of
from ...backend.world.exchange.blender_process import WARNINGS_FILE
from ...backend.world.exchange.export_options import ExportOptions
from ...backend.world.take.take import load_take
from ...backend.world.terrain.formats.height_images import read_image


def _read_rig(source: Path, target: Path) -> None:
    from ..training.rig_reader import read_rig

    target.write_bytes(pack_arrays(read_rig(source).to_arrays()))


def _read_rigs(order: Path, folder: Path) -> None:
    for number, path in enumerate(json.loads(order.read_bytes())):
        _read_rig(Path(path), folder / f"{number}.npz")


def _render(source: Path, target: Path) -> None:
    from ..training.stage_renders import render_stage
    from ..training.training_renders import render_shots

    shots = Shots.from_bytes(source.read_bytes())
    target.write_bytes(pack_arrays((render_stage if shots.whole_stage else render_shots)(shots, target.parent)))


def _render_scene(source: Path, target: Path) -> None:
    from ..training.scene_dataset import render_scene

    blend, pairs, seed, size = json.loads(source.read_bytes())
    target.write_bytes(pack_arrays(render_scene(Path(blend), pairs, seed, tuple(size), target.parent)))


def _read_shots(source: Path, target: Path) -> None:
    from ..painting.saved_shots import write_shots

    target.write_text(json.dumps(write_shots(*json.loads(source.read_bytes()))))


def _film(source: Path, target: Path) -> None:
    from .standalone import film_file

    blend, folder, *settings = json.loads(source.read_bytes())
    film_file(Path(blend), Path(folder), *settings)
    target.touch()


def _bench(source: Path, target: Path) -> None:
    from .benchmark.editing import measure

    target.write_text(json.dumps(measure(*json.loads(source.read_bytes()))))


def _bench_hand_over(source: Path, target: Path) -> None:
    from .benchmark.hand_over import measure

    target.write_text(json.dumps(measure(*json.loads(source.read_bytes()))))


def _bench_crowds(source: Path, target: Path) -> None:
    from .benchmark.battles import measure

    target.write_text(json.dumps(measure(json.loads(source.read_bytes()))))


def _export(source: Path, target: Path) -> None:
    from .standalone import export_take

    take, output, options, cut = json.loads(source.read_bytes())
    chosen = ExportOptions(**{**options, "frames": options["frames"] and tuple(options["frames"])})
    warnings: list[str] = []
    loaded, folder = load_take(Path(take)), Path(take).parent
    outfits = [track.outfit for track in loaded.choreography.tracks]
    named = [place_of(outfit, name, folder) for outfit in outfits for name in outfit.files]
    named += [named_in(folder, prop.file) for prop in loaded.choreography.props if prop.file]
    with protecting([Path(take), *named]), warnings_to(warnings.append):
        export_take(loaded, Path(output), chosen, warnings.append, folder, cut)
    target.write_text(json.dumps(warnings))


def _read_outfits(source: Path, target: Path) -> None:
    from .standalone import read_outfits

    choreography, folder, pack = json.loads(source.read_bytes())
    read = read_outfits(parse_choreography(choreography), Path(folder), load_pack(Path(pack)))
    target.write_text(json.dumps(read.to_json()))


def _read_mesh(source: Path, target: Path) -> None:
    import bpy

    from ..simulation.terrain_import import read_mesh_file

    bpy.ops.wm.read_homefile(use_empty=True)
    target.write_bytes(pack_arrays(read_mesh_file(source).to_arrays()))


def _read_image(source: Path, target: Path) -> None:
    """The one task that needs no bpy: here it is Blender that asks, for libraries that it lacks."""
    try:
        target.write_bytes(pack_arrays(read_image(source).to_arrays()))
    except ValueError as error:
        raise MarionetteError(f"{error}; correct the file or export it again") from error


_TASKS: dict[str, Callable[[Path, Path], None]] = {
    "read_mesh": _read_mesh,
    "read_image": _read_image,
    "read_rig": _read_rig,
    "read_rigs": _read_rigs,
    "render": _render,
    "render_scene": _render_scene,
    "read_shots": _read_shots,
    "film": _film,
    "bench": _bench,
    "bench_crowds": _bench_crowds,
    "bench_hand_over": _bench_hand_over,
    "export": _export,
    "read_outfits": _read_outfits,
}


def run(task: str, source: Path, target: Path, message: Path) -> NoReturn:
    """Exits 0, or 2 with the cause in the file `message`. Its warnings go into a file beside that."""
    status, warnings = 0, list[str]()
    try:
        with explained(), warnings_to(warnings.append):
            _TASKS[task](source, target)
        message.with_name(WARNINGS_FILE).write_text(json.dumps(warnings))
    except MarionetteError as error:
        message.write_text(str(error), encoding="utf-8", errors="surrogateescape")
        status = 2
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # bpy can hang or crash while Python shuts down

"""`marionette train --body`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.errors import MarionetteError
from ..backend.files import decode_text, protecting, read_bytes
from ..backend.pack import BODY_NAME, Pack, check_output, is_pack, load_pack
from ..backend.world.body.bodies import Body
from . import blender
from .common import shown_progress
from .inputs import pack_inputs, with_companions

if TYPE_CHECKING:
    from ..backend.training.bodies.source import Source
    from ..backend.training.capture.footage import Footage
    from ..backend.training.clips.library import Library

_LONGEST_CREDIT = 2**16  # bytes


def train_bodies(
    names: list[str],
    files: list[Path],
    moves: Path | None,
    output: Path,
    minutes: float,
    pack: Path | None,
    from_scratch: bool,
    device: str,
) -> None:
    """Each for `minutes`. A pack at `output` keeps its other bodies; a new one begins as a copy of `pack`."""
    names = [*map(_checked_name, names)]
    if len(files) != len(names) or len(set(names)) < len(names):
        raise MarionetteError("write --body NAME FILE once for each body")
    if moves and len(names) > 1:
        raise MarionetteError("--moves describes one body; train the others with a command each")
    check_output(output)
    start = load_pack(output if is_pack(output) else pack)
    if start.senses:
        raise MarionetteError(f"{start.folder} is an imported pack, which takes no bodies; choose another")
    from ..backend.devices import pick_device
    from ..backend.loading import load_dynamics
    from ..backend.training import pipeline, workers

    with protecting(with_companions(*source_files(*files), moves), *pack_inputs(output)), shown_progress() as progress:
        progress("Reading the rigs", 0.0)
        shipped = load_dynamics(replace(load_pack(), bodies={}), "cpu")
        sources = [body_source(name, file, moves, start) for name, file in zip(names, files, strict=True)]
        libraries = [source.library(name, shipped) for name, source in zip(names, sources, strict=True)]
        for library, source in zip(libraries, sources, strict=True):
            run = pipeline.Run(output, minutes, pick_device(device), progress, None if from_scratch else start)
            pipeline.train_body(run, library, start, source.footage.parted()[0])
            workers.wait()
            start = load_pack(output)
        workers.part()
    if not workers.is_first():
        return
    for library, source in zip(libraries, sources, strict=True):
        print_actions(library.body)
        _print_likeness(start, library, source.footage.parted()[1])


def _print_likeness(pack: Pack, library: "Library", kept_back: "Footage") -> None:
    from ..backend.loading import load_dynamics
    from ..backend.training.bodies.likeness import likeness_of

    if likeness := likeness_of(load_dynamics(pack, "cpu").bodies[library.body.name], library, kept_back):
        errors = f"{100 * likeness.pose_gpt:.1f} cm, and {100 * likeness.clip_table:.1f} cm for the clips alone"
        print(f"Joint error on {likeness.takes} takes that were kept back: {errors}")


def source_files(*sources: Path) -> list[Path]:
    """Each file itself, and all that is read in each folder."""
    from ..backend.training.capture.folders import CREDIT_FILE, files_in

    return [file for each in sources for file in ([*files_in(each), each / CREDIT_FILE] if each.is_dir() else [each])]


def print_actions(body: Body) -> None:
    print(f"{body.name}: " + ", ".join(f"{action.name} ({action.role})" for action in body.actions))


def body_source(name: str, path: Path, moves: Path | None, start: Pack) -> "Source":
    """From a rig's file, or from a folder that also has uncut takes."""
    from ..backend.training.bodies.source import source_of
    from ..backend.training.capture.folders import CREDIT_FILE, files_in, sorted_files
    from ..backend.training.clips.suggesting import read_suggestions

    name, chosen = _checked_name(name), read_suggestions(moves) if moves else None
    if not path.is_dir():
        return source_of(name, blender.read_rig(path), _shown(path.name), chosen, start.kinds.get(name))
    files = files_in(path)
    rigs = dict(
        zip((_shown(file.relative_to(path).as_posix()) for file in files), blender.read_rigs(files), strict=True)
    )
    file, rig, takes = sorted_files(rigs, path)
    credit = ""
    if (path / CREDIT_FILE).exists():
        credit = decode_text(read_bytes(path / CREDIT_FILE, "credit", MarionetteError, _LONGEST_CREDIT))
    return source_of(name, rig, file, chosen, start.kinds.get(name), takes, credit)


def _shown(file: str) -> str:
    return file.encode(errors="replace").decode()


def _checked_name(typed: str) -> str:
    if not BODY_NAME.fullmatch(name := typed.strip().lower()):
        raise MarionetteError(f"{typed!r} is no name for a body; use a letter, then up to 31 letters, digits or _")
    return name

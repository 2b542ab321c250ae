"""`marionette train --body`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.errors import MarionetteError
from ..backend.files import protecting
from ..backend.pack import BODY_NAME, Pack, check_output, is_pack, load_pack
from ..backend.world.body.bodies import Body
from . import blender
from .common import shown_progress
from .inputs import pack_inputs, with_companions

if TYPE_CHECKING:
    from ..backend.training.clips.suggesting import Suggestions
    from ..backend.training.rigs.recipe import Recipe
    from ..backend.training.rigs.rig_motion import RigMotion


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
    from ..backend.training.bodies.fitting import body_library

    if not workers.is_alone():
        raise MarionetteError("--body trains in one process; run it without accelerate or torchrun, once for each body")
    with protecting(with_companions(*files, moves), *pack_inputs(output)), shown_progress() as progress:
        progress("Reading the rigs", 0.0)
        shipped = load_dynamics(replace(load_pack(), bodies={}), "cpu")
        sources = [body_source(name, file, moves, start)[:2] for name, file in zip(names, files, strict=True)]
        libraries = [body_library(name, *source, shipped) for name, source in zip(names, sources, strict=True)]
        for library in libraries:
            run = pipeline.Run(output, minutes, pick_device(device), progress, None if from_scratch else start)
            pipeline.train_body(run, library, start)
            start = load_pack(output)
    for library in libraries:
        print_actions(library.body)


def print_actions(body: Body) -> None:
    print(f"{body.name}: " + ", ".join(f"{action.name} ({action.role})" for action in body.actions))


def body_source(name: str, file: Path, moves: Path | None, start: Pack) -> tuple["Recipe", "RigMotion", "Suggestions"]:
    from ..backend.training.bodies.recipe_choice import body_recipe
    from ..backend.training.clips.suggesting import read_suggestions

    name, chosen = _checked_name(name), read_suggestions(moves) if moves else None
    credit = f"{name.title()}: {file.name.encode(errors='replace').decode()}"
    return body_recipe(name, blender.read_rig(file), credit, chosen, start.kinds.get(name))


def _checked_name(typed: str) -> str:
    if not BODY_NAME.fullmatch(name := typed.strip().lower()):
        raise MarionetteError(f"{typed!r} is no name for a body; use a letter, then up to 31 letters, digits or _")
    return name

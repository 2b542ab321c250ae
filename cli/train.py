"""`marionette train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..backend.dynamics.config import PRESETS
from ..backend.errors import MarionetteError, suggest
from ..backend.pack import load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.training.library import Library, build_library, with_ranges
from ..backend.training.recipes import RECIPES
from ..backend.training.rig_motion import RigMotion
from . import blender
from .common import DeviceOption, shown_progress

MonsterOption = Annotated[Path | None, typer.Option("--monster", metavar="FILE", help="The monster's rig and clips.")]
HunterOption = Annotated[
    Path | None, typer.Option("--hunter", metavar="FILE", help="The hunter's. Default: replayed from the shipped pack.")
]


class Part(StrEnum):
    dynamics = "dynamics"
    painter = "painter"


def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PACK")],
    monster: MonsterOption = None,
    hunter: HunterOption = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="Time for learning; preparing data comes on top.")] = 60.0,
    preset: Annotated[str, typer.Option(help=" or ".join(PRESETS))] = "compact",
    only: Annotated[Part | None, typer.Option(help="Train one part, and keep the other if PACK has it.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Train a pack. Run the same command again to resume after an interruption."""
    if preset not in PRESETS:
        raise MarionetteError(f"no preset {preset!r}; {suggest(preset, PRESETS)}")
    if monster is None and only != Part.painter:
        raise MarionetteError("there is nothing to train on; give the monster's file with --monster")
    blender.require_blender()
    if only != Part.dynamics:
        require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import pick_device
    from ..backend.training import pipeline

    pipeline.check_output(output)
    with shown_progress() as progress:
        run = pipeline.Run(output, minutes, pick_device(device), progress)
        if only == Part.painter:
            pipeline.retrain_painter(run, blender.render)
            return
        progress("Reading the rigs", 0.0)
        accuracy = pipeline.train_pack(
            run, libraries_from(read_rigs(monster, hunter)), PRESETS[preset], None if only else blender.render
        )
    error = accuracy.forced_actions
    print(f"Joint error under forced actions: monster {100 * error.monster:.1f} cm, hunter {100 * error.hunter:.1f} cm")


def read_rigs(*files: Path | None) -> list[RigMotion | None]:
    return [blender.read_rig(file) if file else None for file in files]


def libraries_from(rigs: list[RigMotion | None]) -> tuple[Library, ...]:
    """Each body's clips, from its rig or else from the shipped pack."""
    from ..backend.devices import pick_device
    from ..backend.dynamics.networks import Dynamics
    from ..backend.training.replay import replay_library

    def library(body: int, rig: RigMotion | None) -> Library:
        if rig:
            return build_library(RECIPES[body], rig)
        pack = load_pack()
        return replay_library(Dynamics.load(pack, pick_device("cpu")), body, pack.credits[body])

    return with_ranges(tuple(library(body, rig) for body, rig in enumerate(rigs)))

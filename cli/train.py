"""`marionette train` and `train-painter`."""

import hashlib
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..backend.dynamics.config import PRESETS
from ..backend.errors import MarionetteError, suggest
from ..backend.files import read_bytes
from ..backend.pack import load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.training.library import Library, build_library, with_ranges
from ..backend.training.recipes import RECIPES
from ..backend.training.rig_motion import RigMotion
from ..backend.training.skins import Skin, artists_skin, generated_skin
from ..backend.world.cast import Cast
from . import blender
from .common import DeviceOption, PackOption, shown_progress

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
        progress("Reading the rigs", 0.0)
        rigs = read_rigs(monster, hunter)
        if only == Part.painter:
            pipeline.retrain_painter(run, blender.render, skins_from(rigs, load_pack(output).cast))
            return
        libraries = libraries_from(rigs)
        skins = skins_from(rigs, tuple(library.body for library in libraries))
        accuracy = pipeline.train_pack(run, libraries, PRESETS[preset], None if only else blender.render, skins)
    error = accuracy.forced_actions
    print(f"Joint error under forced actions: monster {100 * error.monster:.1f} cm, hunter {100 * error.hunter:.1f} cm")


def train_painter(
    scene: Annotated[Path, typer.Argument(metavar="SCENE.blend")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PACK")],
    minutes: Annotated[float, typer.Option(min=0.01, help="Time for learning; rendering comes on top.")] = 15.0,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Copy a pack, and teach its painter the look of your own scene. Run it again to resume."""
    digest = hashlib.sha256(read_bytes(scene, "scene", MarionetteError)).hexdigest()
    blender.require_blender()
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import pick_device
    from ..backend.training import pipeline

    pipeline.check_output(output)
    with shown_progress() as progress:
        run = pipeline.Run(output, minutes, pick_device(device), progress)
        pipeline.teach_scene(run, load_pack(pack), partial(blender.render_scene, scene), digest)
    print(f"Paint with it: set Pack in the add-on's preferences to {output.resolve()}, or pass --pack")


def read_rigs(*files: Path | None) -> list[RigMotion | None]:
    return [blender.read_rig(file) if file else None for file in files]


def skins_from(rigs: list[RigMotion | None], cast: Cast) -> list[Skin]:
    return [
        artists_skin(recipe, rig, body.skeleton) if rig else generated_skin(body.skeleton)
        for recipe, rig, body in zip(RECIPES, rigs, cast, strict=True)
    ]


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

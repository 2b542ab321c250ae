"""`marionette train`, `suggest` and `train-painter`."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..backend import system
from ..backend.errors import MarionetteError, suggest
from ..backend.files import protecting, read_bytes, write_bytes
from ..backend.networks.pair.config import PRESETS
from ..backend.pack import Pack, check_output, is_pack, load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.training.clips.library import Library, build_library, with_ranges
from ..backend.training.clips.suggesting import Suggestions, measured, read_suggestions, recipe_for
from ..backend.training.painter.skins import Skin, artists_skin, generated_skin
from ..backend.training.rigs.recipe import Recipe
from ..backend.training.rigs.rig_motion import RigMotion
from ..backend.world.body.bodies import Bodies
from ..backend.world.state import BODIES
from . import blender
from .bodies import body_source, print_actions, source_files, train_bodies
from .common import DeviceOption, PackOption, shown_progress
from .inputs import pack_inputs, with_companions

if TYPE_CHECKING:
    from ..backend.training.pair.evaluate import JointError

MonsterOption = Annotated[Path | None, typer.Option("--monster", metavar="FILE", help="The monster's rig and clips.")]
HunterOption = Annotated[
    Path | None, typer.Option("--hunter", metavar="FILE", help="The hunter's. Default: played back by the pack.")
]


MovesOption = Annotated[Path | None, typer.Option(metavar="MOVES.json", help="Corrected from `marionette suggest`.")]
Source = tuple[Recipe, RigMotion]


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
    monster_moves: MovesOption = None,
    hunter_moves: MovesOption = None,
    pack: Annotated[
        Path | None, typer.Option(help="The pack to start from. Default for rigs: the shipped one.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    exit_with_parent: Annotated[bool, typer.Option("--exit-with-parent", hidden=True)] = False,
    device: DeviceOption = "auto",
    takes: Annotated[
        list[Path] | None, typer.Option(metavar="DIR|TAKE.npz", help="Recorded fights, in place of rigs.")
    ] = None,
    more_takes: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="A rig or a folder for each --body; otherwise as --takes."),
    ] = None,
    body: Annotated[
        list[str] | None, typer.Option(metavar="NAME FILE", help="A body that can meet any other. May be repeated.")
    ] = None,
    moves: MovesOption = None,
) -> None:
    """Train bodies, or a pair on rigs or takes. Run the same command again to resume after an interruption."""
    if body:
        if monster or hunter or takes or only == Part.painter or monster_moves or hunter_moves:
            raise MarionetteError("--body trains one body's networks; leave out the pair's rigs, takes and painter")
        if exit_with_parent:
            system.exit_with_parent()
        train_bodies(body, more_takes or [], moves, output, minutes, pack, from_scratch, device)
        return
    if moves:
        raise MarionetteError("--moves belongs to --body; for a pair, use --monster-moves or --hunter-moves")
    if preset not in PRESETS:
        raise MarionetteError(f"no preset {preset!r}; {suggest(preset, PRESETS)}")
    recorded = [*(takes or ()), *(more_takes or ())]
    if not (monster or hunter or recorded) and only != Part.painter:
        raise MarionetteError(
            "there is nothing to train on; give a rig's file with --body, --monster or --hunter, or --takes"
        )
    if recorded and (monster or hunter or only == Part.painter):
        raise MarionetteError("takes train the networks for both bodies; leave out the rigs, and --only painter")
    if only != Part.painter and load_pack(pack).senses:
        raise MarionetteError(
            f"training cannot start from the imported pack {pack}; record takes with it and use those"
        )
    if exit_with_parent:
        system.exit_with_parent()
    if recorded:
        _train_on_takes(
            recorded, output, minutes, preset, load_pack(pack) if pack and not from_scratch else None, device
        )
        return
    if only != Part.dynamics:
        blender.require_blender()
        require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import pick_device
    from ..backend.training import pipeline, workers

    if only == Part.painter and not workers.is_first():
        return
    check_output(output)
    start = load_pack(pack)
    inputs = with_companions(monster, hunter, monster_moves, hunter_moves)
    with protecting(inputs, *pack_inputs(output)), shown_progress() as progress:
        run = pipeline.Run(output, minutes, pick_device(device), progress, None if from_scratch else start)
        progress("Reading the rigs", 0.0)
        files = zip((monster, hunter), (monster_moves, hunter_moves), strict=True)
        sources = [_source(file, body, moves, start)[:2] if file else None for body, (file, moves) in enumerate(files)]
        if only == Part.painter:
            pipeline.retrain_painter(run, blender.render, skins_from(sources, load_pack(output).cast))
            return
        libraries = libraries_from(sources, start)
        skins = skins_from(sources, tuple(library.body for library in libraries))
        accuracy = pipeline.train_pack(run, libraries, PRESETS[preset], None if only else blender.render, skins)
    if accuracy is None:
        return
    for own in (library.body for library, source in zip(libraries, sources, strict=True) if source):
        print_actions(own)
    _print_error(accuracy.forced_actions)


def _train_on_takes(
    paths: list[Path], output: Path, minutes: float, preset: str, start: Pack | None, device: str
) -> None:
    check_output(output)
    from ..backend.devices import pick_device
    from ..backend.training import pipeline
    from ..backend.training.pair.recordings.recordings import held_out, read_recordings

    with protecting(paths, *pack_inputs(output)), shown_progress() as progress:
        run, config = pipeline.Run(output, minutes, pick_device(device), progress, start), PRESETS[preset]
        recordings = read_recordings(paths, config.pose.window, start is not None, progress)
        accuracy = pipeline.train_on_takes(run, recordings, config)
    if accuracy is None:
        return
    if unseen := recordings.unseen:
        print(f"Left out, since no take shows them: {', '.join(unseen[:20])}" + ", ..." * (len(unseen) > 20))
    print(
        f"Measured on {accuracy.fights} takes that were "
        + ("kept back" if held_out(recordings.fights) else "trained on")
    )
    _print_error(accuracy.forced_actions)


def _print_error(error: "JointError") -> None:
    print(f"Joint error under forced actions: monster {100 * error.monster:.1f} cm, hunter {100 * error.hunter:.1f} cm")


def suggest_moves(
    rig: Annotated[Path, typer.Argument(metavar="FILE|FOLDER")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MOVES.json")],
    body: Annotated[str, typer.Option(help="The name that it will be trained under.")] = BODIES[0],
    pack: PackOption = None,
) -> None:
    """Write what training would make of a rig's clips and of a folder's takes, for you to correct."""
    with protecting([*with_companions(*source_files(rig)), *pack_inputs(pack)], output):
        if body in BODIES and not rig.is_dir():
            recipe, motion, chosen = _source(rig, BODIES.index(body), None, load_pack(pack))
        else:
            source = body_source(body, rig, None, load_pack(pack))
            recipe, motion, chosen = source.recipe, source.rig, source.chosen
    if not chosen.moves and chosen.found is None:
        raise MarionetteError(
            f"{rig.name} is the default {recipe.body}'s source, whose moves are in its recipe; edit that"
        )
    write_bytes(output, measured(recipe, motion, chosen).to_text().encode())


def _source(file: Path, body: int, moves: Path | None, start: Pack) -> tuple[Recipe, RigMotion, Suggestions]:
    chosen, name = read_suggestions(moves) if moves else None, file.name.encode(errors="replace").decode()
    return recipe_for(blender.read_rig(file), body, f"{BODIES[body].title()}: {name}", chosen, start.cast[body])


def train_painter(
    scene: Annotated[Path, typer.Argument(metavar="SCENE.blend")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PACK")],
    minutes: Annotated[float, typer.Option(min=0.01, help="Time for learning; rendering comes on top.")] = 15.0,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Teach a pack's painter the look of your own scene. Run it again to resume."""
    digest = hashlib.sha256(read_bytes(scene, "scene", MarionetteError)).hexdigest()
    blender.require_blender()
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import pick_device
    from ..backend.training import pipeline

    check_output(output)
    with protecting([scene], *pack_inputs(output)), shown_progress() as progress:
        run = pipeline.Run(output, minutes, pick_device(device), progress)
        start = load_pack(pack or (output if is_pack(output) else None))
        pipeline.teach_scene(run, start, partial(blender.render_scene, scene), digest)
    print(f"Paint with it: set Pack in the add-on's preferences to {output.resolve()}, or pass --pack")


def read_rigs(*files: Path | None) -> list[Source | None]:
    """Of the monster and the hunter."""
    return [_source(file, body, None, load_pack())[:2] if file else None for body, file in enumerate(files)]


def skins_from(sources: Sequence[Source | None], cast: Bodies) -> list[Skin]:
    pairs = zip(sources, cast, strict=True)
    return [artists_skin(*source, body.skeleton) if source else generated_skin(body.skeleton) for source, body in pairs]


def libraries_from(sources: Sequence[Source | None], pack: Pack | None = None) -> tuple[Library, ...]:
    """Each body's clips, from its rig or else played back by a pack."""
    from ..backend.loading import load_dynamics
    from ..backend.training.clips.replay import replay_library

    def library(body: int, source: Source | None) -> Library:
        if source:
            return build_library(*source)
        known = pack or load_pack()
        return replay_library(load_dynamics(known, "cpu"), body, known.credits[body])

    return with_ranges(tuple(library(body, source) for body, source in enumerate(sources)))

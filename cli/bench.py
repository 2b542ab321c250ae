"""`marionette bench`: the figures in docs/measures.md.

The extension leaves out backend/benchmark, so it is imported only once the command has found it.
"""

import json
import lzma
import os
import platform
import tempfile
from dataclasses import dataclass, replace
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..backend.errors import MarionetteError
from ..backend.files import read_bytes
from ..backend.observation.style import EMBEDDED
from ..backend.pack import Pack, load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.training.recipes import RECIPES
from ..backend.training.rigs.rig_motion import RigMotion
from ..backend.world.choreography.choreography import Fighter
from ..backend.world.choreography.file import parse_choreography
from ..backend.world.exchange.blender_process import with_files_read
from ..backend.world.shots.shot import Shot
from ..backend.world.terrain.formats.loading import load_terrain
from ..backend.world.terrain.source import TerrainSource
from ..backend.world.terrain.terrain import Terrain
from . import blender
from .common import ROOT, DeviceOption, JsonOption, PackOption, shown_progress
from .pictures import scene_shots
from .train import skins_from

if TYPE_CHECKING:
    from ..backend.benchmark.suite import Suite

Figures = dict[str, Any]  # as --json prints them
SourceOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="With both source files, the pack is compared with their clips too.")
]


class Part(StrEnum):
    speed = "speed"
    blender = "blender"
    painter = "painter"
    motion = "motion"
    fights = "fights"
    level = "level"
    baselines = "baselines"
    bodies = "bodies"
    blows = "blows"
    falls = "falls"
    intent = "intent"
    notes = "notes"
    drills = "drills"
    loading = "loading"
    sets = "sets"
    grabs = "grabs"
    flight = "flight"
    crowds = "crowds"
    gpu = "gpu"
    hand_over = "hand_over"
    pair = "pair"
    takes = "takes"
    capture = "capture"
    likeness = "likeness"


_LARGEST_TAKE = 64 * 2**20  # bytes of a captured one, unpacked
_MOTION = (Part.fights, Part.level, Part.baselines, Part.bodies, Part.blows, Part.falls, Part.intent)
_USUAL = (Part.speed, Part.painter, Part.motion, Part.notes, Part.drills, Part.loading)
_WITHOUT_CLIPS = {Part.speed, Part.blender, Part.painter, Part.loading, Part.capture}


@dataclass(frozen=True)
class _Order:
    parts: set[Part]
    quick: bool
    rigs: list[Path]  # the monster's and the hunter's first
    has_pair: bool  # whether those two are among them
    level: Path | None
    against: Path | None
    sheet: Path | None
    shot: Path | None
    capture: Path | None
    footage: Path | None
    sets: list[Path]
    flyer: Path | None


def bench(
    as_json: JsonOption = False,
    quick: Annotated[bool, typer.Option("--quick", help="A small sample, in a few minutes.")] = False,
    monster: SourceOption = None,
    hunter: SourceOption = None,
    only: Annotated[
        list[Part] | None,
        typer.Option(help="Run only these. `motion` is the seven after it. Those from `sets` on run only if named."),
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw painted frames beside renders.")] = None,
    pack: PackOption = None,
    device: DeviceOption = "auto",
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a page with each figure's method.")] = False,
    saved: Annotated[
        list[Path] | None, typer.Option("--from", metavar="FILE.json", help="Show what --json printed; run nothing.")
    ] = None,
    source: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Another shipped body's source file. May be repeated.")
    ] = None,
    terrain: Annotated[Path | None, typer.Option(metavar="FILE", help="A mesh for `level` and `hand_over`.")] = None,
    sets: Annotated[
        list[Path] | None, typer.Option("--set", metavar="FILE", help="A mesh for `sets`. May be repeated.")
    ] = None,
    flyer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A rig with four legs and a clip of flying, for `flight`.")
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Another checkout, to time beside this in `speed` and `crowds`."),
    ] = None,
    shot: Annotated[
        Path | None, typer.Option(metavar="TAKE.npz|SCENE.blend", help="Two characters, to judge the painter on.")
    ] = None,
    capture: Annotated[Path | None, typer.Option(metavar="FOLDER", help="ACCAD's BVH takes, for `capture`.")] = None,
    footage: Annotated[Path | None, typer.Option(metavar="FOLDER", help="CMU's BVH takes, for `likeness`.")] = None,
) -> None:
    """Measure speed, motion and painting on terrain that the pack was not trained on."""
    if not (ROOT / "backend" / "benchmark" / "__init__.py").is_file():
        raise MarionetteError("the extension has no bench; run this command from a checkout of Marionette Fights")
    if as_json and markdown:
        raise MarionetteError("--json and --markdown are two ways to print the figures; give one")
    if saved:
        try:
            print(_shown(_joined(saved), as_json, markdown))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise MarionetteError(f"--from needs what `bench --json` prints ({error!r}); run that again") from error
        return
    if (monster is None) != (hunter is None):
        raise MarionetteError("comparing with the clips needs both bodies' files; give --monster and --hunter")
    parts = set(only or _usual_parts())
    if Part.level in parts and not terrain:
        raise MarionetteError("the part `level` needs a mesh to fight on; give it with --terrain")
    if Part.motion in parts:
        parts = {*parts, *_MOTION} - {Part.motion}
    if terrain and not parts & {Part.level, Part.hand_over}:
        raise MarionetteError("--terrain is for the parts `level` and `hand_over`; add --only level")
    if sets and Part.sets not in parts:
        raise MarionetteError("--set is for the part `sets`; add --only sets")
    if flyer and Part.flight not in parts:
        raise MarionetteError("--flyer is for the part `flight`; add --only flight")
    if against and (not parts & {Part.speed, Part.crowds} or pack):
        raise MarionetteError("--against times each checkout's shipped pack; add --only speed, and leave out --pack")
    if shot and Part.painter not in parts:
        raise MarionetteError("--shot is for the part `painter`; add --only painter")
    if (Part.capture in parts) != (capture is not None):
        raise MarionetteError("the part `capture` and its folder go together; give --only capture --capture FOLDER")
    if (Part.likeness in parts) != (footage is not None):
        raise MarionetteError("the part `likeness` and its folder go together; give --only likeness --footage FOLDER")
    rigs = [file for file in (monster, hunter, *(source or ())) if file]
    order = _Order(
        parts, quick, rigs, bool(monster), terrain, against, sheet, shot, capture, footage, sets or [], flyer
    )
    print(_shown(_run(order, pack, device), as_json, markdown))


def _usual_parts() -> tuple[Part, ...]:
    """Return the parts that run when none is named. That of Blender is among them only where bpy is installed."""
    return (*_USUAL, Part.blender) if find_spec("bpy") else _USUAL


def _joined(files: list[Path]) -> Figures:
    """Where two have the same part, the later one's counts."""
    parts = [json.loads(read_bytes(file, "figures", MarionetteError)) for file in files]
    return {"machine": parts[-1]["machine"]} | {name: value for part in parts for name, value in part.items()}


def _shown(figures: Figures, as_json: bool, markdown: bool) -> str:
    from ..backend.benchmark.page.page import bench_page

    if as_json:
        return json.dumps(figures, indent=2)
    return bench_page(figures) if markdown else "\n".join([*_side_by_side(figures), *_lines(figures)])


def _side_by_side(figures: Figures) -> list[str]:
    from ..backend.benchmark.page.definitions import SCENE_MEASURES
    from ..backend.benchmark.page.motion_sections import COMPARED
    from ..backend.benchmark.page.tables import pair

    if not {"rules_on", "clip_table"} <= figures.keys():
        return []
    artists = figures.get("artists_clips", {})
    bodies = " / ".join(figures["rules_on"]["jolt"])
    rows: list[tuple[str, ...]] = [(bodies, "networks and rules", "clip table and rules", "artists' clips")]
    for name in COMPARED:
        unit = SCENE_MEASURES[name].unit
        of_artists = {body: own[name] for body, own in artists.items() if name in own}
        columns = (figures["rules_on"][name], figures["clip_table"][name], of_artists)
        rows.append((name, *(pair(column, unit) for column in columns)))
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    return [*("".join(map(str.ljust, row, widths)).rstrip() for row in rows), ""]


def _run(order: _Order, pack: Path | None, device: str) -> Figures:
    if order.parts & {Part.painter, Part.blender, Part.hand_over}:
        require_libraries(GRAPHICS_LIBRARIES)
    import torch

    from ..backend.benchmark import processes, relearning, suite
    from ..backend.benchmark.capture import captured
    from ..backend.benchmark.crowds import gpu
    from ..backend.devices import pick_device
    from ..backend.loading import load_dynamics
    from ..backend.training.simulator.record import HELD_OUT

    loaded, level = load_pack(pack), None
    if loaded.senses and order.parts - _WITHOUT_CLIPS:
        raise MarionetteError("those trials need a trained pack's clips; for an imported one, give --only speed")
    if order.against:
        processes.check_checkout(order.against)
    if file := order.level:
        level = _named_mesh(file)
    sets = tuple(map(_named_mesh, order.sets))
    rigs = [blender.read_rig(file) for file in order.rigs]
    dynamics = load_dynamics(loaded, pick_device(device))
    machine = f"{platform.machine()}, {os.cpu_count()} cores, {dynamics.pair.device}, {torch.get_num_threads()} threads"
    figures: Figures = {"machine": machine}
    with shown_progress() as progress:
        effort = suite.QUICK if order.quick else suite.FULL
        trials = suite.Suite(dynamics, rigs, effort, progress, level, sets, _flyers(order.flyer, loaded))
        if Part.speed in order.parts:
            figures |= _speed(order, trials, loaded)
        if Part.blender in order.parts:
            progress("In Blender", 0.0)
            timed = json.dumps([_timed_seconds(order), HELD_OUT]).encode()
            figures["blender"] = json.loads(blender.exchange("bench", timed))
        if Part.hand_over in order.parts:
            figures["hand_over"] = _hand_over(order, trials)
        if Part.crowds in order.parts:
            figures["crowds"] = _crowds(order, trials)
        if Part.gpu in order.parts:
            figures["gpu"] = gpu.on_device(loaded, dynamics, dynamics.pair.device, order.quick, progress)
        if Part.painter in order.parts:
            figures |= _painter(order, trials, loaded)
        for name, part in suite.PARTS.items():
            figures |= part(trials) if name in order.parts else {}
        if order.capture:
            figures["capture"] = captured(_captured_takes(order.capture).values())
        if order.footage:
            figures |= trials.likeness(_captured_takes(order.footage))
        if Part.takes in order.parts:
            figures["takes"] = relearning.relearned(dynamics, *((2, 0.05) if order.quick else (40, 8.0)), progress)
    return figures


def _flyers(rig: Path | None, pack: Pack) -> tuple[Fighter, ...]:
    """The rig with all its clips, as a body that has wing joints and as one that has none."""
    if rig is None:
        return ()
    own = {"rig": rig.name, "all_clips": True}
    listed = [{"name": f"Own rig as a {body}", "body": body, **own} for body in ("dragon", "monster")]
    return with_files_read(parse_choreography({"frames": [0, 1], "fighters": listed}), rig.parent, pack.folder).roster


def _named_mesh(file: Path) -> tuple[str, Terrain]:
    return file.name, load_terrain(TerrainSource(file.name), file.parent, mesh=blender.read_mesh)


def _captured_takes(folder: Path) -> dict[str, RigMotion]:
    """Its BVH files at any depth, which may be compressed with xz, by their names."""
    files = sorted([*folder.rglob("*.bvh"), *folder.rglob("*.bvh.xz")])
    if not files:
        raise MarionetteError(f"{folder} has no .bvh or .bvh.xz file; give a folder of captured takes")
    with tempfile.TemporaryDirectory() as scratch:
        unpacked = [Path(scratch, f"{place}.bvh") for place in range(len(files))]
        for file, plain in zip(files, unpacked, strict=True):
            with (lzma.open if file.suffix == ".xz" else open)(file, "rb") as source:
                plain.write_bytes(source.read(_LARGEST_TAKE + 1))
            if plain.stat().st_size > _LARGEST_TAKE:
                raise MarionetteError(f"{file} holds over {_LARGEST_TAKE >> 20} MB; leave it out")
        names = [file.name.removesuffix(".xz") for file in files]
        return dict(zip(names, blender.read_rigs(unpacked), strict=True))


def _timed_seconds(order: _Order) -> int:
    return 3 if order.quick else 20


def _speed(order: _Order, trials: "Suite", pack: Pack) -> Figures:
    from ..backend.benchmark import processes, speed

    dynamics, seconds, rounds = trials.dynamics, _timed_seconds(order), 1 if order.quick else 3
    figures: Figures = {"paper_preset": speed.paper_preset(dynamics, order.quick)}
    figures |= speed.speeds(dynamics, seconds, min(10 * seconds, trials.effort.long_seconds), trials.progress)
    trials.progress("Other processes", 0.0)
    figures["start"] = processes.starts(pack.folder, str(dynamics.pair.device), rounds)
    if order.against:
        figures["against"] = processes.against(order.against, seconds, rounds)
    trials.progress("Planning", 0.0)
    return {"speed": figures, "planning": speed.planning(dynamics.cast, 5 if order.quick else 500)}


def _hand_over(order: _Order, trials: "Suite") -> Figures:
    from ..backend.benchmark.hand_over.beats import beats_played
    from ..backend.benchmark.hand_over.cuts import cuts_checked
    from ..backend.training.simulator.record import HELD_OUT

    count = 1 if order.quick else 20
    cuts = {"hills": cuts_checked(trials.dynamics, trials.progress, count)}
    if trials.level:
        name, terrain = trials.level
        cuts[name] = cuts_checked(trials.dynamics, trials.progress, count, terrain)
    trials.progress("Hand Over", 0.0)
    seconds = _timed_seconds(order)
    rigs = json.loads(blender.exchange("bench_hand_over", json.dumps([seconds, HELD_OUT]).encode()))
    return {
        "seconds": seconds,
        "rigs": rigs,
        "beats": beats_played(trials.dynamics, trials.progress, count),
        "cuts": cuts,
    }


def _crowds(order: _Order, trials: "Suite") -> Figures:
    from ..backend.benchmark.crowds import armies, conduct, costs

    extras, seconds, seeds = (4, 3, 1) if order.quick else (120, 20, 3)
    cast, few = (6, 2) if order.quick else (200, 48)
    figures = {
        "conduct": conduct.conduct(trials.dynamics, extras, seconds, seeds, trials.progress),
        "costs": costs.costs(cast, few, seconds / 2, order.against, trials.progress),
    }
    if find_spec("bpy") and not order.quick:
        trials.progress("Crowds in Blender", 0.0)
        fight = json.dumps(armies.battle(extras, seconds)).encode()
        figures["blender"] = json.loads(blender.exchange("bench_crowds", fight))
    return figures


def _painter(order: _Order, trials: "Suite", pack: Pack) -> Figures:
    from ..backend.benchmark.painter import pictures, stage_pictures
    from ..backend.observation.movies import write_png
    from ..backend.observation.shading.storage import painter_version
    from ..backend.observation.sheet import contact_sheet
    from ..backend.painting.painters import load_painter

    painter, effort = load_painter(EMBEDDED, pack, trials.dynamics.pair.device), trials.effort
    skins = skins_from([*zip(RECIPES, trials.rigs, strict=False)], pack.cast) if order.has_pair else []
    trial = pictures.Trial(trials.dynamics, painter, skins, blender.render, trials.progress)
    is_first = painter_version(pack.painter_folder) == 1
    if order.shot and is_first:
        raise MarionetteError("a painter of version 1 knows only its pair; give --monster and --hunter, not --shot")
    shot = _judged_shot(order.shot) if order.shot else None
    figures: Figures = {"seconds_per_painted_frame": pictures.seconds_per_frame(trial, effort.painted_frames)}
    if not (shot or skins):
        return figures
    if is_first:
        figures["painter"], stills = pictures.likeness(trial, 3 if order.quick else 12, effort.seconds)
    else:
        shot = shot or stage_pictures.wearing(Shot.of_take(trial.fight(1, 10)), skins)
        judged, stills = stage_pictures.likeness(
            trial, shot, stage_pictures.QUICK if order.quick else stage_pictures.FULL
        )
        figures |= judged
    if order.sheet:
        write_png(order.sheet, contact_sheet(stills, columns=3))
    return figures


def _judged_shot(file: Path) -> Shot:
    from ..backend.observation.embedded import SIZE

    with scene_shots(file, None, EMBEDDED, SIZE) as (pieces, _):
        shots = [shot for shot, _ in pieces]
    return replace(shots[0], views={frame: view for shot in shots for frame, view in shot.views.items()})


def _lines(results: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for name, value in results.items():
        if isinstance(value, dict) and all(isinstance(item, float) for item in value.values()):
            lines.append(f"{indent + name:34}" + "".join(f"{key} {item:<10.4f}" for key, item in value.items()))
        elif isinstance(value, dict):
            lines += [indent + name, *_lines(value, indent + "  ")]
        else:
            lines.append(f"{indent + name:34}{value:.3f}" if isinstance(value, float) else f"{indent + name:34}{value}")
    return lines

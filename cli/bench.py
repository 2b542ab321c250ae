"""`marionette bench`: the figures in docs/measures.md."""

import json
import os
import platform
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from ..backend.benchmark.definitions import SCENE_MEASURES
from ..backend.benchmark.page import bench_page
from ..backend.benchmark.tables import Figures, pair
from ..backend.errors import MarionetteError
from ..backend.files import read_bytes
from ..backend.pack import load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.training.recipes import RECIPES
from . import blender
from .common import DeviceOption, JsonOption, PackOption, shown_progress
from .train import skins_from

SourceOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="With both source files, the pack is compared with their clips too.")
]


class Part(StrEnum):
    speed = "speed"
    blender = "blender"
    painter = "painter"
    motion = "motion"
    takes = "takes"


def bench(
    as_json: JsonOption = False,
    quick: Annotated[bool, typer.Option("--quick", help="A small sample, in a minute or two.")] = False,
    monster: SourceOption = None,
    hunter: SourceOption = None,
    only: Annotated[
        list[Part] | None, typer.Option(help="Run only these. `takes` trains, so it runs only if named.")
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw painted frames beside renders.")] = None,
    pack: PackOption = None,
    device: DeviceOption = "auto",
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a page with each figure's method.")] = False,
    saved: Annotated[
        list[Path] | None, typer.Option("--from", metavar="FILE.json", help="Show what --json printed; run nothing.")
    ] = None,
) -> None:
    """Measure speed, motion and painting on terrain that the pack was not trained on."""
    if as_json and markdown:
        raise MarionetteError("--json and --markdown are two ways to print the figures; give one")
    if not saved:
        print(_shown(_run(quick, monster, hunter, only, sheet, pack, device), as_json, markdown))
        return
    try:
        print(_shown(_joined(saved), as_json, markdown))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise MarionetteError(f"--from needs what `bench --json` prints ({error!r}); run that again") from error


def _joined(files: list[Path]) -> Figures:
    """Where two have the same part, the later one's counts."""
    parts = [json.loads(read_bytes(file, "figures", MarionetteError)) for file in files]
    return {"machine": parts[-1]["machine"]} | {name: value for part in parts for name, value in part.items()}


def _shown(figures: Figures, as_json: bool, markdown: bool) -> str:
    if as_json:
        return json.dumps(figures, indent=2)
    return bench_page(figures) if markdown else "\n".join([*_side_by_side(figures), *_lines(figures)])


def _side_by_side(figures: Figures) -> list[str]:
    if "clip_table" not in figures:
        return []
    artists = figures.get("artists_clips", {})
    rows: list[tuple[str, ...]] = [("monster / hunter", "networks and rules", "clip table and rules", "artists' clips")]
    for name, (unit, _) in SCENE_MEASURES.items():
        clips = {body: own[name] for body, own in artists.items() if name in own}
        rows.append(
            (name, *(pair(each, unit) for each in (figures["rules_on"][name], figures["clip_table"][name], clips)))
        )
    return [*("".join(f"{cell:26}" for cell in row).rstrip() for row in rows), ""]


def _run(
    quick: bool,
    monster: Path | None,
    hunter: Path | None,
    only: list[Part] | None,
    sheet: Path | None,
    pack: Path | None,
    device: str,
) -> Figures:
    if (monster is None) != (hunter is None):
        raise MarionetteError("comparing with the clips needs both bodies' files; give --monster and --hunter")
    require_libraries(GRAPHICS_LIBRARIES)
    import torch

    from ..backend.benchmark import pictures, relearning, speed, suite
    from ..backend.devices import pick_device
    from ..backend.loading import load_dynamics
    from ..backend.observation.movies import write_png
    from ..backend.observation.sheet import contact_sheet
    from ..backend.painting.painters import load_painter
    from ..backend.training.simulator.record import HELD_OUT

    loaded, rigs = load_pack(pack), [blender.read_rig(file) for file in (monster, hunter) if file]
    dynamics, effort = load_dynamics(loaded, pick_device(device)), suite.QUICK if quick else suite.FULL
    usual = [Part.speed, Part.painter, Part.motion, *[Part.blender] * bool(find_spec("bpy"))]
    parts, seconds = only or usual, 3 if quick else 20
    if loaded.senses and {Part.motion, Part.takes} & set(parts):
        raise MarionetteError("those trials need a trained pack's clips; for an imported one, give --only speed")
    machine = f"{platform.machine()}, {os.cpu_count()} cores, {dynamics.device}, {torch.get_num_threads()} threads"
    figures: Figures = {"machine": machine}
    with shown_progress() as progress:
        if Part.speed in parts:
            paper = {"paper_preset": speed.paper_preset(dynamics, quick)}
            figures["speed"] = paper | speed.speeds(dynamics, seconds, effort.long_seconds, progress)
            figures["planning"] = speed.planning(dynamics.cast, 5 if quick else 500)
        if Part.blender in parts:
            progress("In Blender", 0.0)
            figures["blender"] = json.loads(blender.exchange("bench", json.dumps([seconds, HELD_OUT]).encode()))
        if Part.painter in parts:
            painter, skins = (
                load_painter("embedded", loaded, dynamics.device),
                skins_from([*zip(RECIPES, rigs, strict=True)], loaded.cast) if rigs else [],
            )
            trial = pictures.Trial(dynamics, painter, skins, blender.render, progress)
            figures["seconds_per_painted_frame"] = pictures.seconds_per_frame(trial, effort.painted_frames)
            if rigs:
                figures["painter"], stills = pictures.likeness(trial, 3 if quick else 12, effort.seconds)
                if sheet:
                    write_png(sheet, contact_sheet(stills, columns=3))
        if Part.motion in parts:
            figures |= suite.run_suite(dynamics, rigs, effort, progress)
        if Part.takes in parts:
            figures["takes"] = relearning.relearned(dynamics, *((2, 0.05) if quick else (40, 8.0)), progress)
    return figures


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

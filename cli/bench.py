"""`marionette bench`: the figures in docs/measures.md."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..backend.errors import MarionetteError
from ..backend.pack import load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from . import blender
from .common import DeviceOption, JsonOption, PackOption, shown_progress

SourceOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="With both source files, the pack is compared with their clips too.")
]


def bench(
    as_json: JsonOption = False,
    quick: Annotated[bool, typer.Option("--quick", help="A small sample, in a minute or two.")] = False,
    monster: SourceOption = None,
    hunter: SourceOption = None,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Measure speed and motion quality on terrain that the pack was not trained on."""
    if (monster is None) != (hunter is None):
        raise MarionetteError("comparing with the clips needs both bodies' files; give --monster and --hunter")
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.benchmark.suite import FULL, QUICK, run_suite
    from ..backend.devices import pick_device
    from ..backend.dynamics.networks import Dynamics
    from ..backend.observation.painting import load_painter

    loaded, rigs = load_pack(pack), [blender.read_rig(file) for file in (monster, hunter) if file]
    dynamics = Dynamics.load(loaded, pick_device(device))
    painter = load_painter("embedded", loaded, dynamics.device)
    with shown_progress() as progress:
        figures = run_suite(dynamics, painter, rigs, QUICK if quick else FULL, progress)
    print(json.dumps(figures, indent=2) if as_json else "\n".join(_lines(figures)))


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

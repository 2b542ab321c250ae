"""`marionette bench`: the figures in docs/measures.md."""

import json
import platform
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from ..backend.errors import MarionetteError
from ..backend.pack import load_pack
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.world.arena import rolling_arena
from ..backend.world.choreography import NO_RULES, Choreography, Rules
from ..backend.world.report import build_report
from ..backend.world.state import BODIES
from .common import DeviceOption, JsonOption, PackOption, shown_progress
from .train import libraries_from

SourceOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="With both source files, joint error is measured too.")
]
_PAINTED_FRAMES = 20


def bench(
    as_json: JsonOption = False,
    fights: Annotated[int, typer.Option(min=1, help="How many 30 s fights to measure on.")] = 7,
    monster: SourceOption = None,
    hunter: SourceOption = None,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Measure speed and motion quality on terrain that the pack was not trained on."""
    if (monster is None) != (hunter is None):
        raise MarionetteError("joint error needs the source files of both bodies; give --monster and --hunter")
    require_libraries(GRAPHICS_LIBRARIES)
    import torch

    from ..backend.devices import pick_device
    from ..backend.dynamics.networks import Dynamics
    from ..backend.dynamics.simulate import simulate
    from ..backend.observation.painting import load_painter, paint_frames
    from ..backend.training.evaluate import evaluate
    from ..backend.training.record import HELD_OUT

    loaded = load_pack(pack)
    dynamics = Dynamics.load(loaded, pick_device(device))
    painter = load_painter("embedded", loaded, dynamics.device)
    results: dict[str, Any] = {"machine": f"{platform.machine()}, {dynamics.device}, {torch.get_num_threads()} threads"}
    with shown_progress() as progress:
        for name, rules in (("rules_on", Rules()), ("rules_off", NO_RULES)):
            measures, seconds = [], 0.0
            for index in range(fights):
                progress(f"Free fights, {name.replace('_', ' ')}", index / fights)
                terrain = rolling_arena(HELD_OUT + index, slope=30 * (index + 1) / fights)
                began = time.perf_counter()
                take = simulate(dynamics, Choreography((0, 900), seed=index, rules=rules), terrain)
                seconds += time.perf_counter() - began
                measures.append(build_report(take).measures)
            means = {
                key: {body: float(np.mean([m[key][body] for m in measures])) for body in BODIES} for key in measures[0]
            }
            results[name] = {"times_real_time": 30 * fights / seconds, **means}
        began = time.perf_counter()
        for done, _ in enumerate(paint_frames(painter, take, range(_PAINTED_FRAMES)), 1):
            progress("Painting", done / _PAINTED_FRAMES)
        results["seconds_per_painted_frame"] = (time.perf_counter() - began) / _PAINTED_FRAMES
        if monster and hunter:
            results["accuracy"] = asdict(evaluate(dynamics, libraries_from(monster, hunter), fights, progress))
    print(json.dumps(results, indent=2) if as_json else "\n".join(_lines(results)))


def _lines(results: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for name, value in results.items():
        if isinstance(value, dict) and all(isinstance(item, float) for item in value.values()):
            lines.append(f"{indent + name:30}" + "".join(f"{key} {item:<10.4f}" for key, item in value.items()))
        elif isinstance(value, dict):
            lines += [indent + name, *_lines(value, indent + "  ")]
        else:
            lines.append(f"{indent + name:30}{value:.3f}" if isinstance(value, float) else f"{indent + name:30}{value}")
    return lines

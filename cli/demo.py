"""`marionette demo`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ..backend.files import protecting, staged
from ..backend.observation.style import Models, Style
from ..backend.system import BLENDER_LIBRARIES, GRAPHICS_LIBRARIES, require_libraries
from ..backend.world.exchange.export_options import ExportOptions
from ..backend.world.measures.surface import steps_of
from ..backend.world.report.report import build_report
from ..backend.world.take.take import Take, save_take
from . import blender
from .common import ROOT, DeviceOption, shown_progress
from .fights import simulate_file
from .inputs import fight_inputs
from .pictures import loaded_painter, paint_scene

DEMO_FIGHT = ROOT / "scenes" / "showdown.json"
_FILES = ("fight.blend", "fight.glb", "take.npz", "report.json", "painted.mp4")
_MARGINS = (0.08, 0.8)  # the part of the painted frames in which blows count, so that each has a run-up and an effect


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR")] = Path("demo"),
    fight: Annotated[
        Path, typer.Option(metavar="FIGHT.json", help="Default: two hunters and a monster, 19 s.", show_default=False)
    ] = DEMO_FIGHT,
    device: DeviceOption = "auto",
    painted_seconds: Annotated[float, typer.Option(min=0.1, help="Paint this much, where most blows land.")] = 3.0,
) -> None:
    """Run the whole job: write fight.blend with its cuts, fight.glb, take.npz, report.json and painted.mp4."""
    require_libraries(BLENDER_LIBRARIES | GRAPHICS_LIBRARIES)
    blender.require_blender()
    with protecting(fight_inputs(fight), *(output / name for name in _FILES)), shown_progress() as progress:
        take = simulate_file(fight, None, None, device, progress)
        # All five files appear together, or none does.
        with staged(output / "take.npz") as stored:
            save_take(take, stored)
            stored.with_name("report.json").write_text(json.dumps(build_report(take).to_json(), indent=2) + "\n")
            for done, name in enumerate(("fight.blend", "fight.glb")):
                progress(f"Exporting: {name}", done / 2)
                blender.export(stored, stored.with_name(name), ExportOptions(), cut=name.endswith(".blend"))
            paint_scene(
                stored.with_name("fight.blend"),
                busiest_frames(take, painted_seconds),
                stored.with_name("painted.mp4"),
                Style(),
                takes_seed=True,
                load=partial(loaded_painter, None, device, progress, Models()),
                progress=progress,
            )
    print(f"Wrote fight.blend, fight.glb, take.npz, report.json and painted.mp4 to {output.resolve()}")


def busiest_frames(take: Take, seconds: float) -> range:
    """The stretch of that length with the most contacts. Of several, the middle one."""
    count = max(round(min(seconds * take.choreography.fps, len(take.frames))), 1)
    contact_rows = steps_of(take).searchsorted([each.step for each in take.contacts])
    starts = np.arange(len(take.frames) - count + 1)
    shares = (contact_rows - starts[:, None]) / count  # how far through each stretch each contact lies
    blows = ((shares >= _MARGINS[0]) & (shares <= _MARGINS[1])).sum(1)
    best = np.flatnonzero(blows == blows.max())
    first = int(take.frames[best[len(best) // 2]])
    return range(first, first + count)

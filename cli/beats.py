"""The command that turns a beat list into a choreography."""

from pathlib import Path
from typing import Annotated

import typer

from ..backend.errors import ChoreographyError, warn
from ..backend.files import protecting
from ..backend.world.beats.draft import draft_fight
from ..backend.world.beats.lines import lines_of_file
from ..backend.world.choreography.file import parse_choreography
from ..backend.world.planner.fight_files import save_fight
from ..backend.world.terrain.terrain import Terrain
from .common import PackOption, pack_in_use
from .inputs import pack_inputs


def draft(
    beats: Annotated[Path, typer.Argument(metavar="BEATS.txt")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FIGHT.json")],
    fps: Annotated[float, typer.Option(min=1, max=240, help="Frames a second.")] = 30,
    pack: PackOption = None,
) -> None:
    """Turn a list of beats, one a line, into a choreography, and print how each was understood."""
    fps = parse_choreography({"frames": [1, 2], "fps": fps}).fps  # the option's own range lets "nan" through
    with protecting([beats, *pack_inputs(pack)], output):
        loaded, lines = pack_in_use(pack), lines_of_file(beats)
        try:
            drafted = draft_fight(lines, loaded.kinds, fps=fps)
        except ChoreographyError as error:
            raise ChoreographyError("\n".join(f"{beats}: {each}" for each in str(error).splitlines())) from None
        loaded.cast_of(drafted.choreography)  # a pack that has only a pair refuses any other cast
        save_fight(output, drafted.choreography, Terrain.flat(), {})
    for frame, words in drafted.understood:
        print(f"frame {frame:5}  {words}")
    for warning in drafted.warnings:
        warn(warning)

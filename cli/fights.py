"""Commands that make and read takes."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..backend.errors import MarionetteError
from ..backend.files import protecting, write_bytes
from ..backend.pack import load_pack
from ..backend.progress import Progress
from ..backend.world.choreography.file import load_choreography
from ..backend.world.choreography.schema import SCHEMA
from ..backend.world.exchange.blender_process import with_files_read
from ..backend.world.exchange.export_options import PRESETS, ExportOptions
from ..backend.world.planner.fight_files import load_sources
from ..backend.world.planner.planner import plan
from ..backend.world.planner.reach import out_of_reach
from ..backend.world.report.page import report_page
from ..backend.world.report.problem import advice
from ..backend.world.report.report import HitResult, Report, build_report, describe
from ..backend.world.take.take import Take, load_take, save_take
from ..backend.world.terrain.formats.loading import load_terrain
from . import blender
from .common import (
    DeviceOption,
    FramesOption,
    JsonOption,
    PackOption,
    TakeArgument,
    chosen_frames,
    pack_in_use,
    shown_progress,
)
from .inputs import fight_inputs, pack_inputs

_SHOWN = 20  # problems, and contacts
_MORE = "  ... --json lists them all"


def actions(pack: PackOption = None, as_json: JsonOption = False) -> None:
    """List the actions that can be keyed."""
    listing = {
        body.name: [
            {"name": a.name, "id": a.id, "kind": a.kind, "seconds": a.seconds, "role": a.role} for a in body.actions
        ]
        for body in sorted(load_pack(pack).kinds.values(), key=lambda body: body.name)
    }
    if as_json:
        print(json.dumps(listing, indent=2))
        return
    for name, rows in listing.items():
        print(name)
        for row in rows:
            print(f"  {row['id']:3}  {row['name']:18}{row['kind']:6}{row['seconds']:5.2f} s  {row['role']}")


def simulate(
    fight: Annotated[Path, typer.Argument(metavar="FIGHT.json")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TAKE.npz")],
    pack: PackOption = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, help="Overrides the choreography's.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Simulate a choreography and save the take."""
    with protecting([*fight_inputs(fight), *pack_inputs(pack)], output), shown_progress() as progress:
        save_take(simulate_file(fight, pack, seed, device, progress), output)


def simulate_file(fight: Path, folder: Path | None, seed: int | None, device: str, progress: Progress) -> Take:
    choreography, pack = load_choreography(fight), pack_in_use(folder)
    choreography = choreography if seed is None else replace(choreography, seed=seed)
    choreography = with_files_read(choreography, fight.parent, pack.folder)
    terrain = load_terrain(choreography.terrain, fight.parent, mesh=blender.read_mesh)
    sources = load_sources(choreography, fight.parent)
    cast = pack.cast_of(choreography)
    plan(choreography, cast, terrain, sources)  # a bad key is refused before the networks are loaded
    for warning in filter(None, (out_of_reach(hit, cast) for hit in choreography.hits)):
        print(f"warning: {warning}", file=sys.stderr)

    from ..backend.loading import load_dynamics
    from ..backend.simulation.simulate import simulate

    return simulate(load_dynamics(pack, device), choreography, terrain, progress, sources=sources)


def report(
    take: TakeArgument,
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page with plots.")] = None,
) -> None:
    """Measure a take and list its problems and contacts."""
    if html and html.suffix.lower() not in (".html", ".htm"):
        raise MarionetteError(f"cannot write a page to {html}: give a file that ends in .html")
    loaded = load_take(take)
    found = build_report(loaded)
    if html:
        with protecting([take]):
            write_bytes(html, report_page(loaded, found, take.name).encode(errors="replace"))
    print(json.dumps(found.to_json(), indent=2) if as_json else _as_text(found, loaded.names))


def export(
    take: TakeArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")],
    preset: Annotated[str, typer.Option(help=", ".join(PRESETS))] = "none",
    separate: Annotated[bool, typer.Option("--separate", help="A file for each fighter.")] = False,
    in_place: Annotated[bool, typer.Option("--in-place", help="Without root motion.")] = False,
    camera: Annotated[bool, typer.Option("--camera", help="With the follow camera.")] = False,
    terrain: Annotated[bool, typer.Option("--terrain", help="With the ground.")] = False,
    events: Annotated[bool, typer.Option("--events", help="Also write NAME.events.json.")] = False,
    frames: FramesOption = None,
    handles: Annotated[int, typer.Option(min=0, help="Frames to add before and after --frames.")] = 0,
) -> None:
    """Export a take as .glb, .gltf, .fbx, .bvh, .usd, .usda, .usdc or .blend, by the suffix."""
    chosen = chosen_frames(load_take(take), frames)
    span = (chosen[0], chosen[-1]) if frames else None
    with protecting([take], output):
        blender.export(
            take, output, ExportOptions(preset, separate, in_place, camera, terrain, events, span, handles=handles)
        )


def schema() -> None:
    """Print the JSON Schema of choreography files."""
    print(json.dumps(SCHEMA, indent=2))


def _as_text(found: Report, names: tuple[str, ...]) -> str:
    """Lay the report out for a terminal. `names` are the fighters'."""
    lines = [*_measure_lines(found, names), *_crowd_lines(found), "", *_problem_lines(found)]
    lines += [_hit_line(hit) for hit in found.hits]
    lines += ["", *_contact_lines(found)]
    return "\n".join(lines)


def _measure_lines(found: Report, names: tuple[str, ...]) -> list[str]:
    widths = {name: max(10, len(name) + 2) for name in names}
    lines = [f"{'measure':24}" + "".join(name.rjust(width) for name, width in widths.items())]
    for measure, row in found.measures.items():
        lines.append(f"{measure:24}" + "".join(f"{row[name]:{width}.4f}" for name, width in widths.items()))
    return lines


def _crowd_lines(found: Report) -> list[str]:
    return [
        f"crowd {crowd}: " + ", ".join(f"{name} {value:.4g}" for name, value in measures.items())
        for crowd, measures in found.crowds.items()
    ]


def _problem_lines(found: Report) -> list[str]:
    if not found.problems:
        return ["0 problems"]
    lines = [f"{len(found.problems)} problems, worst first:"]
    for problem in found.problems[:_SHOWN]:
        frames = "{} to {}".format(*problem.frames)
        lines.append(f"  frames {frames}: {problem.body} {problem.joint}, {describe(problem)} ({problem.kind})")
    if len(found.problems) > _SHOWN:
        lines.append(_MORE)
    remedies = [f"for {problem.kind}: {advice(problem)}" for problem in found.problems]
    return [*lines, *dict.fromkeys(remedies)]


def _hit_line(hit: HitResult) -> str:
    if hit.landed:
        result = "landed"
    elif hit.as_keyed:
        result = f"{hit.gap:.2f} m from its target, as keyed"
    else:
        result = f"{hit.gap:.2f} m from its target"
    if hit.depth and hit.depth > 0:
        result += f", and goes {100 * hit.depth:.0f} cm into the body"
    return f"hit on frame {hit.frame}: {result}"


def _contact_lines(found: Report) -> list[str]:
    if not found.contacts:
        return ["0 contacts"]
    lines = [f"{len(found.contacts)} contacts:"]
    for each in found.contacts[:_SHOWN]:
        lines.append(
            f"  frame {each.frame:.1f}: {each.by} on {each.on} {each.part}, {each.speed:.1f} m/s ({each.outcome})"
        )
    if len(found.contacts) > _SHOWN:
        lines.append(_MORE)
    return lines


def play_variations() -> None:
    """Play seeds of a fight for the process that has started this one."""
    from ..backend.simulation.variations import play_for_parent

    play_for_parent()

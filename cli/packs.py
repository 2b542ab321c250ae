"""`marionette pack`: the paper's published release."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..backend import system
from ..backend.errors import MarionetteError
from ..backend.pack import load_pack, save_pack
from ..backend.paper.download import LICENCE
from ..backend.renaming import renamed, with_body
from ..backend.world.body.actions.action import OTHER, ROLES
from ..backend.world.state import BODIES
from .common import shown_progress

FolderArgument = Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds weights, data and dynamics.")]
app = typer.Typer(help="Import and check the paper's published release.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_pack(
    folder: FolderArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PACK")],
    video: Annotated[bool, typer.Option(help="Copy the video model, of 10 GB, for the paper painter.")] = True,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="On a terminal, accept the licence without being asked.")
    ] = False,
    exit_with_parent: Annotated[bool, typer.Option("--exit-with-parent", hidden=True)] = False,
) -> None:
    """Turn a download of the release into a pack."""
    print(LICENCE, file=sys.stderr)
    if not yes and sys.stdin and sys.stdin.isatty() and not typer.confirm("Import it on these terms?", err=True):
        raise MarionetteError("the licence was not accepted, so nothing was imported")
    if exit_with_parent:
        system.exit_with_parent()
    from ..backend.paper_import.importing import import_release

    with shown_progress() as progress:
        notes = import_release(folder, output, video, progress)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    for body in load_pack(output).cast:
        known = ", ".join(f"{action.name} ({action.role})" for action in body.actions if action.role != OTHER)
        print(f"{body.name}: {len(body.actions)} actions, among them {known}")


@app.command()
def verify(folder: FolderArgument) -> None:
    """Compare our results with the reference outputs in FOLDER/expected. Exits 1 on a mismatch."""
    print(LICENCE, file=sys.stderr)
    from ..backend.paper_import import verifying

    results = []
    for each in verifying.verify(folder, lambda message: print(f"Not compared: {message}")):
        results.append(each.matches)
        print(f"{'ok' if each.matches else 'MISMATCH':9}{each.name:52}{each.error:8.1e}, allowed {each.tolerance:.0e}")
    print(f"{sum(results)} of {len(results)} comparisons match")
    if not all(results):
        raise typer.Exit(1)


@app.command()
def rename(
    folder: Annotated[Path, typer.Argument(metavar="PACK")],
    body: Annotated[str, typer.Argument(help=" or ".join(BODIES))],
    action: Annotated[str, typer.Argument(help="Its number or its name.")],
    name: str,
    role: Annotated[str | None, typer.Option(help=f"Also say what it is: {', '.join(ROLES)}.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0.1, max=30, help="How long a one-shot's token is held.")] = None,
) -> None:
    """Name one of an imported pack's actions."""
    pack = load_pack(folder)
    pack = with_body(pack, own := renamed(pack, body, action, name))
    if role or seconds:
        from ..backend.paper_import.roles import with_role

        found = own.actions.find(name.strip().replace(" ", "_"))
        pack = with_body(pack, with_role(pack, BODIES.index(body), found.id, role or found.role, seconds))
    save_pack(pack)

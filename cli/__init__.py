"""The `marionette` command. Commands import torch and bpy only when they run, so that the rest start at once."""

import atexit
import gc
import io
import sys

import typer

from ..backend.errors import MarionetteError, explained, warnings_to
from . import beats, bench, blender, demo, doctor, editing, fights, packs, pictures, service, train

# Between two searches for garbage. Importing numba and torch makes so many that Python's 700 costs a fifth of a start.
_YOUNG_OBJECTS = 50_000

app = typer.Typer(
    help="Simulate, inspect, paint and export fights between hunters, monsters and beasts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    fights.actions,
    beats.draft,
    fights.simulate,
    fights.report,
    fights.export,
    pictures.paint,
    editing.edit,
    pictures.sheet,
    train.train,
    train.train_painter,
    bench.bench,
    service.serve,
    doctor.doctor,
    fights.schema,
    service.extension,
):
    app.command()(command)
app.add_typer(packs.app, name="pack")
app.command("compile")(doctor.compile_ahead)
app.command("suggest")(train.suggest_moves)
app.command("edit-footage", hidden=True)(editing.edit_footage)
app.command("play-variations", hidden=True)(fights.play_variations)
app.command(blender.CHILD_COMMAND, hidden=True)(blender.child)


def _print_warning(message: str) -> None:
    print(f"marionette: warning: {message}", file=sys.stderr)


def main() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or Python would search them all once more as it ends
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale lacks must not lose the result
    try:
        with explained(), warnings_to(_print_warning):
            app(prog_name="marionette")
    except MarionetteError as error:
        print(f"marionette: {error}", file=sys.stderr)
        sys.exit(2)

"""Commands that set the add-on up: its backend, its zip, and a check of this computer."""

import importlib.metadata
import json
import os
import secrets
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from .. import __version__
from ..backend.errors import MarionetteError
from ..backend.files import staged, write_bytes
from ..backend.pack import load_pack
from ..backend.server.protocol import TOKEN_VARIABLE
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from .blender import require_blender
from .common import ROOT, DeviceOption, PackOption

_EXTENSION_FILES = ("blender_manifest.toml", "LICENSE", "__init__.py", "__main__.py")
_EXTENSION_FOLDERS = ("backend", "cli", "marionette_blender", "operators", "panels", "scenes")


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
    pack: PackOption = None,
    device: DeviceOption = "auto",
    ready_file: Annotated[Path | None, typer.Option(help="Write the port and device here, as JSON, once up.")] = None,
    exit_with_parent: Annotated[
        bool, typer.Option("--exit-with-parent", help="Exit when standard input closes.")
    ] = False,
) -> None:
    """Run the backend on loopback. The token comes from MARIONETTE_TOKEN, or is made up and printed."""
    from ..backend.devices import pick_device
    from ..backend.server import serve as server
    from ..backend.server.engine import Engine

    if exit_with_parent:
        server.exit_with_parent()
    engine, given = Engine(load_pack(pack), pick_device(device)), os.environ.get(TOKEN_VARIABLE)
    token = given or secrets.token_hex(16)

    def announce(bound: int) -> None:
        if ready_file:
            write_bytes(ready_file, json.dumps({"port": bound, "device": str(engine.device)}).encode())
        if not ready_file or not given:
            print(f"Serving on http://127.0.0.1:{bound}" + ("" if given else f" with token {token}"), flush=True)

    server.serve(engine, port, token, announce)


def doctor(pack: PackOption = None) -> None:
    """Check that this computer can simulate, paint and export."""

    def networks() -> str:
        from ..backend.devices import pick_device
        from ..backend.dynamics.networks import Dynamics

        loaded = Dynamics.load(load_pack(pack), pick_device())
        return f"torch {importlib.metadata.version('torch')} on {loaded.device}"

    def painting() -> str:
        require_libraries(GRAPHICS_LIBRARIES)
        from ..backend.devices import pick_device
        from ..backend.observation.painting import load_painter
        from ..backend.observation.raster import Rasteriser
        from ..backend.world.terrain import Terrain

        with Rasteriser([], Terrain.flat(), (8, 8)):
            load_painter("embedded", load_pack(pack), pick_device())
        return f"diffusers {importlib.metadata.version('diffusers')}"

    def blender() -> str:
        require_blender()
        return f"bpy {importlib.metadata.version('bpy')}"

    print(f"Marionette Fights {__version__}\nBackend Python: {sys.executable}")
    results = [_check(*item) for item in (("Simulate", networks), ("Paint", painting), ("Export and train", blender))]
    if not all(results):
        raise typer.Exit(1)


def extension(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.zip")],
    portable: Annotated[bool, typer.Option("--portable", help="Leave out the path of this Python.")] = False,
) -> None:
    """Build the zip to install in Blender. By default its backend runs on this Python."""
    if output.suffix.lower() != ".zip":
        raise MarionetteError(f"cannot build {output}: Blender needs a name that ends in .zip")
    found = (path for folder in _EXTENSION_FOLDERS for path in sorted((ROOT / folder).rglob("*")) if path.is_file())
    names = [*map(Path, _EXTENSION_FILES), *(path.relative_to(ROOT) for path in found)]
    with (
        staged(output) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in names:
            if not any(part == "__pycache__" or part.startswith(".") or part.endswith(".work") for part in name.parts):
                archive.write(ROOT / name, name.as_posix())
        if not portable:
            archive.writestr("backend_python.txt", sys.executable)


def _check(name: str, probe: Callable[[], str]) -> bool:
    try:
        print(f"{name}: ready ({probe()})")
    except (MarionetteError, ImportError) as error:
        print(f"{name}: NOT READY: {error}")
        return False
    return True

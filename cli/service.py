"""Commands that set the add-on up: its backend and its zip."""

import json
import os
import secrets
import sys
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from ..backend import system
from ..backend.errors import MarionetteError
from ..backend.files import staged, write_bytes
from ..backend.observation.style import Models
from ..backend.server.protocol import LOOPBACK, TOKEN_VARIABLE
from ..backend.user_folder import offer_this_python
from .common import (
    ROOT,
    ControlNetOption,
    DeviceOption,
    OfflineOption,
    PackOption,
    PaperOption,
    StillsOption,
    VideoOption,
    pack_in_use,
)

_EXTENSION_FILES = ("blender_manifest.toml", "LICENSE", "__init__.py", "__main__.py", "api.py")
_EXTENSION_FOLDERS = ("backend", "cli", "marionette_blender", "operators", "panels", "scenes")
# Only developers need them. blender_manifest.toml leaves them out too.
_BENCH_FOLDERS = (Path("backend", "benchmark"), Path("marionette_blender", "headless", "benchmark"))


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 lets other computers call.")] = LOOPBACK[
        0
    ],
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that they call it by.")
    ] = None,
    pack: PackOption = None,
    device: DeviceOption = "auto",
    stills_model: StillsOption = Models.stills,
    controlnet: ControlNetOption = Models.controlnet,
    video_model: VideoOption = Models.video,
    offline: OfflineOption = False,
    low_priority: Annotated[bool, typer.Option("--low-priority", help="Let other programs go first.")] = False,
    ready_file: Annotated[Path | None, typer.Option(help="Write the port and device here, as JSON, once up.")] = None,
    exit_with_parent: Annotated[
        bool, typer.Option("--exit-with-parent", help="Exit when standard input closes.")
    ] = False,
    paper_model: PaperOption = Models.paper,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE.pem", help="Serve HTTPS with this certificate.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE.pem", help="Its private key. Default: in the certificate's file.")
    ] = None,
    no_tls: Annotated[bool, typer.Option("--no-tls", help="Plain HTTP even off loopback, behind a proxy.")] = False,
) -> None:
    """Run the backend. The token comes from MARIONETTE_TOKEN, or is made up and printed."""
    if key and not certificate:
        raise MarionetteError("a key alone cannot serve HTTPS; give its certificate with --certificate")
    if certificate and no_tls:
        raise MarionetteError("--no-tls would leave the certificate unused; give one or the other")
    if exit_with_parent:
        system.exit_with_parent()
    if low_priority:
        import psutil

        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    from ..backend.server import serve as server
    from ..backend.server.engine import Engine

    tls = server.Certificate(certificate, key or certificate) if certificate else None
    if tls is None and host not in LOOPBACK and not no_tls:
        from ..backend.server.own_certificate import issue

        own, authority = issue(host, allow_host or ())
        tls = server.Certificate(own, own)
        print(f"Copy {authority} to each computer that calls, and choose it as Certificate there", file=sys.stderr)
    models = Models(stills_model, controlnet, video_model, not offline, paper_model)
    engine = Engine(pack_in_use(pack), device, models)
    if note := engine.health["device_note"]:
        print(note, file=sys.stderr, flush=True)
    token = (given := os.environ.get(TOKEN_VARIABLE)) or secrets.token_hex(16)

    def announce(bound: int) -> None:
        if ready_file:
            write_bytes(ready_file, json.dumps({"port": bound, "device": engine.health["device"]}).encode())
        if not ready_file or not given:
            address = f"{'https' if tls else 'http'}://{host}:{bound}"
            print(f"Serving on {address}" + ("" if given else f" with token {token}"), flush=True)

    server.serve(engine, port, token, announce, host, allow_host or (), tls)


def extension(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.zip")],
    portable: Annotated[bool, typer.Option("--portable", help="Do not offer this Python to the add-on.")] = False,
) -> None:
    """Build the zip to install in Blender. On this computer, its backend then runs on this Python."""
    if output.suffix.lower() != ".zip":
        raise MarionetteError(f"cannot build {output}: Blender needs a name that ends in .zip")
    found = (path for folder in _EXTENSION_FOLDERS for path in sorted((ROOT / folder).rglob("*")) if path.is_file())
    names = [*map(Path, _EXTENSION_FILES), *(path.relative_to(ROOT) for path in found)]
    with (
        staged(output) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in names:
            if _ships(name):
                archive.write(ROOT / name, name.as_posix())
    if not portable:
        offer_this_python()


def _ships(name: Path) -> bool:
    """Tell whether the file at this path from the checkout's root belongs in the extension."""
    if any(name.is_relative_to(folder) for folder in _BENCH_FOLDERS):
        return False
    return not any(part == "__pycache__" or part.startswith(".") or part.endswith(".work") for part in name.parts)

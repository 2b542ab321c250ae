"""Runs Blender's share of some work in a child process, where bpy cannot disturb torch or hang our exit."""

import importlib.util
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from ...errors import MarionetteError, warn
from ...system import BLENDER_LIBRARIES, require_libraries
from ..choreography.choreography import Choreography
from ..choreography.crowd_checks import with_crowd_files_read
from ..choreography.file import parse_choreography

CHILD_COMMAND = "blender-task"
WARNINGS_FILE = "warnings.json"  # beside the child's message
_MAIN = Path(__file__).resolve().parents[3] / "__main__.py"


def require_blender() -> None:
    if importlib.util.find_spec("bpy") is None:
        if platform.machine() == "aarch64":
            raise MarionetteError(
                "this command needs Blender's bpy module, and there is none for Linux on ARM64; "
                "use the add-on in Blender, or run the command on another computer"
            )
        raise MarionetteError(
            "this command needs Blender's bpy module; with Python 3.11 or 3.13, install the project's `blender` extra: "
            'pip install ".[blender]"'
        )
    require_libraries(BLENDER_LIBRARIES)


def run_task(task: str, source: Path, target: Path) -> None:
    require_blender()
    with tempfile.TemporaryDirectory() as folder:
        message = Path(folder) / "message"
        command: list[str | Path] = [
            sys.executable,
            "-P",
            _MAIN,
            CHILD_COMMAND,
            task,
            source.resolve(),
            target.resolve(),
            message,
        ]
        environment = {**os.environ, "BLENDER_USER_RESOURCES": folder, "PYTHONUTF8": "1"}
        result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
        if message.exists():
            raise MarionetteError(message.read_text(encoding="utf-8", errors="surrogateescape"))
        if not result.returncode:
            for warning in json.loads(message.with_name(WARNINGS_FILE).read_bytes()):
                warn(warning)
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or ["no message"])[-1]
        raise MarionetteError(f"Blender stopped with status {result.returncode} ({cause}); run: marionette doctor")


def exchange(task: str, order: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "order", Path(folder) / "result"
        source.write_bytes(order)
        run_task(task, source, target)
        return target.read_bytes()


def as_utf8(path: Path) -> str:
    """The child reads file names as UTF-8, whatever the locale."""
    return os.fsencode(path.resolve()).decode(errors="surrogateescape")


def with_files_read(choreography: Choreography, folder: Path, pack: Path) -> Choreography:
    """With what Blender finds in its fighters' and crowds' rigs, weapons and clips, and in its props' files."""
    choreography = with_crowd_files_read(choreography, lambda wearers: with_files_read(wearers, folder, pack))
    has_unread_props = any(prop.size is None for prop in choreography.props)
    if not (has_unread_props or any(track.outfit.files for track in choreography.tracks)):
        return choreography
    order = json.dumps([choreography.to_json(), as_utf8(folder), as_utf8(pack)]).encode()
    return parse_choreography(json.loads(exchange("read_outfits", order)))

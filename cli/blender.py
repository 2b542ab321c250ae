"""Runs Blender's share of a command in a child process, where bpy cannot disturb torch or hang our exit."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from ..backend.archives import unpack_arrays
from ..backend.errors import MarionetteError, TerrainError
from ..backend.files import read_bytes
from ..backend.system import BLENDER_LIBRARIES, require_libraries
from ..backend.training.painter.shots import Shots
from ..backend.training.rigs.rig_motion import RigMotion
from ..backend.world.exchange.export_options import ExportOptions
from ..backend.world.geometry.arrays import Array
from ..backend.world.terrain.terrain import Terrain
from .common import ROOT

CHILD_COMMAND = "blender-task"


def require_blender() -> None:
    if importlib.util.find_spec("bpy") is None:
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
            ROOT / "__main__.py",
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
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or ["no message"])[-1]
        raise MarionetteError(f"Blender stopped with status {result.returncode} ({cause}); run: marionette doctor")


def read_rig(path: Path) -> RigMotion:
    data = read_bytes(path, "rig", MarionetteError)
    if path.suffix == ".npz":  # sampled by the add-on, whose backend has no bpy
        try:
            return RigMotion.from_arrays(unpack_arrays(data))
        except (ValueError, KeyError) as error:
            raise MarionetteError(f"{path} is not a sampled rig; give a .blend, .glb, .fbx or .bvh file") from error
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "rig.npz"
        run_task("read_rig", path, target)
        return RigMotion.from_arrays(unpack_arrays(target.read_bytes()))


def read_mesh(path: Path) -> Terrain:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "terrain.npz"
        try:
            run_task("read_mesh", path, target)
        except MarionetteError as error:
            raise TerrainError(str(error)) from error
        return Terrain.from_arrays(unpack_arrays(target.read_bytes()))


def exchange(task: str, order: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "order", Path(folder) / "result"
        source.write_bytes(order)
        run_task(task, source, target)
        return target.read_bytes()


def export(take: Path, output: Path, options: ExportOptions) -> None:
    order = json.dumps([*map(_as_utf8, (take, output)), asdict(options)]).encode()
    for warning in json.loads(exchange("export", order)):
        print(f"Warning: {warning}", file=sys.stderr)


def _as_utf8(path: Path) -> str:
    """The child reads file names as UTF-8, whatever the locale."""
    return os.fsencode(path.resolve()).decode(errors="surrogateescape")


def render(shots: Shots) -> dict[str, Array]:
    return unpack_arrays(exchange("render", shots.to_bytes()))


def render_scene(blend: Path, pairs: int, seed: int, size: tuple[int, int]) -> dict[str, Array]:
    return unpack_arrays(exchange("render_scene", json.dumps([_as_utf8(blend), pairs, seed, size]).encode()))


def child(task: str, source: Path, target: Path, message: Path) -> None:
    from ..marionette_blender.headless.child import run

    run(task, source, target, message)

"""Blender's share of the commands, which runs in a child process."""

import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..backend.archives import unpack_arrays
from ..backend.errors import MarionetteError, TerrainError
from ..backend.files import read_bytes
from ..backend.training.painter.shots import Shots
from ..backend.training.rigs.rig_motion import RigMotion
from ..backend.world.exchange.blender_process import CHILD_COMMAND, as_utf8, exchange, require_blender, run_task
from ..backend.world.exchange.export_options import ExportOptions
from ..backend.world.geometry.arrays import Array
from ..backend.world.terrain.terrain import Terrain

__all__ = ["CHILD_COMMAND", "exchange", "require_blender", "run_task"]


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


def read_rigs(paths: Sequence[Path]) -> list[RigMotion]:
    """Many files, in one process."""
    with tempfile.TemporaryDirectory() as folder:
        order = Path(folder) / "order.json"
        order.write_text(json.dumps([as_utf8(path) for path in paths]))
        run_task("read_rigs", order, Path(folder))
        results = (Path(folder, f"{number}.npz").read_bytes() for number in range(len(paths)))
        return [RigMotion.from_arrays(unpack_arrays(data)) for data in results]


def read_mesh(path: Path) -> Terrain:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "terrain.npz"
        try:
            run_task("read_mesh", path, target)
        except MarionetteError as error:
            raise TerrainError(str(error)) from error
        return Terrain.from_arrays(unpack_arrays(target.read_bytes()))


def export(take: Path, output: Path, options: ExportOptions, cut: bool = False) -> None:
    """With `cut`, a .blend gets cameras and markers that cut between them."""
    order = json.dumps([*map(as_utf8, (take, output)), asdict(options), cut]).encode()
    for warning in json.loads(exchange("export", order)):
        print(f"Warning: {warning}", file=sys.stderr)


def render(shots: Shots) -> dict[str, Array]:
    return unpack_arrays(exchange("render", shots.to_bytes()))


def render_scene(blend: Path, pairs: int, seed: int, size: tuple[int, int]) -> dict[str, Array]:
    return unpack_arrays(exchange("render_scene", json.dumps([as_utf8(blend), pairs, seed, size]).encode()))


def read_shots(
    blend: Path, folder: Path, span: tuple[int, int] | None, painter: str, size: tuple[int, int] | None
) -> dict[str, Any]:
    return json.loads(
        exchange("read_shots", json.dumps([*map(as_utf8, (blend, folder)), span, painter, size]).encode())
    )


def film(
    blend: Path, folder: Path, name: str, handles: int, pace: float | None, size: tuple[int, int] | None, keyed: bool
) -> None:
    """Write a scene's footage into `folder`, for a timeline called `name`. `size` overrules the scene's.

    A scene that was made from a take is not `keyed`, and is never called stale.
    """
    exchange("film", json.dumps([as_utf8(blend), as_utf8(folder), name, handles, pace, size, keyed]).encode())


def child(task: str, source: Path, target: Path, message: Path) -> None:
    from ..marionette_blender.headless.child import run

    run(task, source, target, message)

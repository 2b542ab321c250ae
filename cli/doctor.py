"""`marionette doctor` and `compile`: what this computer can do and what is missing, and making it ready."""

import importlib.metadata
import platform
import sys
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..backend.errors import MarionetteError, warn
from ..backend.pack import load_pack
from ..backend.server.protocol import PROTOCOL
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.version import __version__
from ..backend.world.terrain.terrain import Terrain
from .blender import require_blender
from .common import DeviceOption, PackOption, shown_progress


class Part(StrEnum):
    simulate = "simulate"
    paint = "paint"
    export = "export"


def doctor(
    pack: PackOption = None,
    only: Annotated[Part | None, typer.Option(help="Check one of them.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Check that this computer can simulate, paint and export."""
    print(f"Marionette Fights {__version__}, protocol {PROTOCOL}, on {platform.system()} {platform.machine()}")
    print(f"Backend Python: {sys.executable} ({platform.python_version()})")
    probes: dict[Part, tuple[str, Callable[[], str]]] = {
        Part.simulate: ("Simulate", partial(_networks, pack, device)),
        Part.paint: ("Paint", partial(_painting, pack, device)),
        Part.export: ("Export and train", _blender),
    }
    results = [_check(*probe) for part, probe in probes.items() if only in (None, part)]
    if not all(results):
        raise typer.Exit(1)


def compile_ahead() -> None:
    """Compile the solver and the networks now, and not in the first fight. It is needed once for each version."""
    from ..backend.loading import load_dynamics
    from ..backend.simulation.warm_up import compile_loop

    with shown_progress(every=1.0) as progress:
        compile_loop(load_dynamics(load_pack(), "cpu"), progress)
    if folder := _cache_folder():
        print(f"Compiled into {folder}")


def _cache_folder() -> Path | None:
    """Warns if there is none."""
    from ..backend.world.solver.compiling import cache_folder, is_cached

    if not is_cached():
        warn(f"cannot write {cache_folder()}, so every start compiles again; set NUMBA_CACHE_DIR to a folder of yours")
    return cache_folder() if is_cached() else None


def _networks(pack: Path | None, device: str) -> str:
    import torch

    from ..backend.devices import choose_device
    from ..backend.loading import load_dynamics
    from ..backend.server import serve  # noqa: F401
    from ..backend.simulation.warm_up import compile_loop

    choice = choose_device(device)
    loaded = load_dynamics(load_pack(pack), choice.device)
    pair = loaded.pair  # a damaged file should be found now, and not in the first fight that needs it
    with shown_progress() as progress:
        compile_loop(loaded, progress)
    _cache_folder()
    card = f", {torch.cuda.get_device_name(pair.device)}" if pair.device.type == "cuda" else ""
    if choice.note:
        print(f"Device: {choice.note}")
    return f"{_versions('torch', 'numba', 'numpy')} on {pair.device}{card}"


def _painting(pack: Path | None, device: str) -> str:
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import choose_device
    from ..backend.observation.raster import Rasteriser
    from ..backend.painting.painters import load_painter

    with Rasteriser([], Terrain.flat(), (8, 8)):
        load_painter("embedded", load_pack(pack), choose_device(device).device)
    return _versions("diffusers", "transformers", "moderngl")


def _blender() -> str:
    require_blender()
    return _versions("bpy")


def _versions(*packages: str) -> str:
    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages)


def _check(name: str, probe: Callable[[], str]) -> bool:
    try:
        print(f"{name}: ready ({probe()})")
    except MarionetteError as error:
        print(f"{name}: NOT READY: {error}")
    except (ImportError, OSError) as error:
        print(f"{name}: NOT READY: {error}; install the package again, with its dependencies")
    else:
        return True
    return False

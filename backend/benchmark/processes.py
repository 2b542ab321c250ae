"""Trials that need a process of their own: another checkout's speed, and how soon the backend is ready."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..archives import pack_arrays
from ..errors import MarionetteError
from ..training.simulator.record import HELD_OUT
from ..world.terrain.arena import rolling_arena

_ROOT = Path(__file__).resolve().parents[2]
_PATIENCE = 180.0  # seconds for a backend to start
# Every checkout runs this same program, so it keeps to the documented API. The hills come in a file.
_STOCK_PAIR = """
import importlib.util, sys, time, numpy
folder, ground, seed, seconds = *sys.argv[1:3], *map(int, sys.argv[3:])
spec = importlib.util.spec_from_file_location("marionette_fights", folder + "/__init__.py")
spec.loader.exec_module(sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec)))
from marionette_fights import api
simulator, terrain = api.Simulator(device="cpu"), api.Terrain(**numpy.load(ground))
simulator.simulate({"frames": [0, 60]}, seed=seed, terrain=terrain)
began = time.perf_counter()
simulator.simulate({"frames": [0, 30 * seconds]}, seed=seed, terrain=terrain)
print(time.perf_counter() - began)
"""


def check_checkout(folder: Path) -> None:
    if not (folder / "api.py").is_file():
        raise MarionetteError(f"{folder} is not a checkout of Marionette Fights; make one with `git worktree add`")


def against(folder: Path, seconds: int, rounds: int) -> dict[str, float | str]:
    """The shipped monster and hunter on the CPU, here and in the checkout in `folder`, by turns."""
    times = [[_stock_pair(each, seed, seconds) for each in (_ROOT, folder.resolve())] for seed in range(rounds)]
    ours, theirs = map(statistics.mean, zip(*times, strict=True))
    starting = [[_one_second(each, ["--device=cpu"]) for each in (_ROOT, folder.resolve())] for _ in range(rounds)]
    our_start, their_start = map(statistics.median, zip(*starting, strict=True))
    return {
        "checkout": commit_of(folder),
        "seconds": ours,
        "theirs": theirs,
        "times_faster": theirs / ours,
        "start_share": our_start / their_start,
    }


def starts(pack: Path, device: str, count: int) -> dict[str, float]:
    """Median seconds, with the compiled loop in its cache: until `serve` listens, and for a whole `simulate` of 1 s."""
    options = ["--pack", str(pack), "--device", device]
    with tempfile.TemporaryDirectory() as name:
        serving = [_until_serving(options, Path(name, f"ready_{turn}.json")) for turn in range(count)]
    simulating = [_one_second(_ROOT, options) for _ in range(count)]
    return {"backend": statistics.median(serving), "first_fight": statistics.median(simulating)}


def _one_second(folder: Path, options: list[str]) -> float:
    """Seconds that a checkout's whole command takes to simulate that much."""
    with tempfile.TemporaryDirectory() as name:
        fight = Path(name, "fight.json")
        fight.write_text(json.dumps({"frames": [0, 30]}))
        began = time.perf_counter()
        output_of(str(folder / "__main__.py"), "simulate", str(fight), "-o", str(Path(name, "take.npz")), *options)
        return time.perf_counter() - began


def _stock_pair(folder: Path, seed: int, seconds: int) -> float:
    hills = rolling_arena(HELD_OUT - 1, slope=15, size=160)
    with tempfile.TemporaryDirectory() as name:
        ground = Path(name, "hills.npz")
        ground.write_bytes(pack_arrays({"vertices": hills.vertices, "triangles": hills.triangles}))
        return float(output_of("-c", _STOCK_PAIR, *map(str, (folder, ground, seed, seconds))).split()[-1])


def _until_serving(options: list[str], ready: Path) -> float:
    command = [sys.executable, "-P", str(_ROOT / "__main__.py"), "serve", f"--ready-file={ready}", "--exit-with-parent"]
    began = time.perf_counter()
    with subprocess.Popen([*command, *options], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as backend:
        while not ready.exists() and backend.poll() is None and time.perf_counter() < began + _PATIENCE:
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        backend.kill()
    if not ready.exists():
        raise MarionetteError("the backend did not start; run: marionette doctor")
    return seconds


def output_of(*arguments: str) -> str:
    ran = subprocess.run([sys.executable, "-P", *arguments], capture_output=True, errors="replace", check=False)
    if ran.returncode:
        raise MarionetteError(f"a timed process failed: {(ran.stderr.strip().splitlines() or ['no message'])[-1]}")
    return ran.stdout


def commit_of(folder: Path) -> str:
    """Or the folder's name, where git cannot tell."""
    command = ["git", "-C", str(folder), "rev-parse", "--short", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return folder.resolve().name

"""What a battle costs: beside named fighters in another checkout, and as it grows. Times are the processor's."""

import json
from pathlib import Path
from typing import Any

from ...progress import Progress
from ...world.state import STEP_RATE
from ..processes import commit_of, output_of
from .armies import battle, melee

_ROOT = Path(__file__).resolve().parents[3]
_NAMED = 16
_FRONT = 9.0  # metres, so that most of the time is spent fighting
# Every checkout runs this same program, so it keeps to the documented API. Tracing is slow, so it has a run of its own.
_PROGRAM = """
import importlib.util, json, sys, time, tracemalloc, threadpoolctl
folder, fight, traces = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3] == "True"
spec = importlib.util.spec_from_file_location("marionette_fights", folder + "/__init__.py")
spec.loader.exec_module(sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec)))
from marionette_fights import api
simulator = api.Simulator(device="cpu")
api.report(simulator.simulate({"frames": [1, 60], "fighters": fight["fighters"][:2]}))
threadpoolctl.threadpool_limits(1)
began = time.process_time()
take = simulator.simulate(fight)
played = time.process_time()
api.report(take)
figures = {"simulating": played - began, "reporting": time.process_time() - played}
if traces:
    tracemalloc.start()
    api.report(simulator.simulate({**fight, "seed": 1}))
    figures["megabytes"] = tracemalloc.get_traced_memory()[1] / 1e6
print(json.dumps(figures))
"""


def costs(cast: int, few: int, seconds: float, against: Path | None, progress: Progress) -> dict[str, Any]:
    """For a battle of `cast` fighters in all, and for `few` extras beside ten times as many."""
    progress("A battle's cost", 0.0)
    figures: dict[str, Any] = {"seconds": seconds, "cast": cast, "few": few}
    figures["battle"] = _for_each(_timed(_ROOT, battle(cast - 2, seconds, front=_FRONT)), cast, seconds)
    if against:
        figures["named"] = _for_each(_timed(against.resolve(), melee(_NAMED, seconds)), _NAMED, seconds)
        figures |= {"checkout": commit_of(against), "named_count": _NAMED}
    progress("A battle's cost", 0.5)
    small, large = (_timed(_ROOT, battle(count, seconds, front=_FRONT), traces=True) for count in (few, 10 * few))
    figures["ten_times"] = {
        "time": (large["simulating"] + large["reporting"]) / (small["simulating"] + small["reporting"]),
        "memory": large["megabytes"] / small["megabytes"],
        "megabytes": large["megabytes"],
    }
    return figures


def _timed(folder: Path, fight: dict[str, Any], traces: bool = False) -> dict[str, float]:
    return json.loads(output_of("-c", _PROGRAM, str(folder), json.dumps(fight), str(traces)).splitlines()[-1])


def _for_each(times: dict[str, float], fighters: int, seconds: float) -> dict[str, float]:
    """Milliseconds for one fighter on one step."""
    return {name: 1000 * spent / (fighters * seconds * STEP_RATE) for name, spent in times.items()}

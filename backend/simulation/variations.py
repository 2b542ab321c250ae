"""Plays one fight under several seeds, side by side.

Most of a fight's time is spent in Python, so threads would only take turns. The caller plays seeds itself, and a child
process on each other core takes those that still wait once it has started.
"""

import contextlib
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread
from typing import IO, Any

import psutil

from ..networks.dynamics import Dynamics
from ..progress import Progress, silent
from ..world.choreography.choreography import Choreography
from ..world.planner.locks import Sources
from ..world.take.take import Take, near_terrain
from ..world.terrain.terrain import Terrain
from .simulate import simulate

_MAIN = Path(__file__).resolve().parents[2] / "__main__.py"
_STEPS_TO_START = 1500  # of one fighter, that could be played in the time that a child takes to start
_MOST_CHILDREN = 7
_CHILD_BYTES = 2**30  # of free memory for each
_POLLING_SECONDS = 0.05


@dataclass(frozen=True)
class _Job:
    dynamics: Dynamics
    choreography: Choreography
    terrain: Terrain
    sources: Sources

    def played(self, seed: int, progress: Progress) -> Take:
        fight = replace(self.choreography, seed=seed)
        return simulate(self.dynamics, fight, self.terrain, progress, sources=self.sources)

    def for_children(self) -> "_Job":
        """Without the pair's networks, and without the terrains' indexes, which a child makes for itself."""
        sources = {name: replace(take, terrain=replace(take.terrain)) for name, take in self.sources.items()}
        return _Job(self.dynamics.bodies_alone(), self.choreography, replace(self.terrain), sources)


def simulate_variations(
    dynamics: Dynamics,
    choreography: Choreography,
    terrain: Terrain,
    seeds: Sequence[int],
    progress: Progress = silent,
    *,
    sources: Sources | None = None,
) -> list[Take]:
    """A take for each seed, which is the one that the seed gives alone."""
    job = _Job(dynamics, choreography, terrain, dict(sources or {}))
    distinct = list(dict.fromkeys(seeds))
    waiting = deque(distinct)
    takes: dict[int, Take] = {}

    def report(stage: str, share: float) -> None:
        progress(stage, min((len(takes) + share) / len(distinct), 1.0))

    with contextlib.ExitStack() as stack:
        children = [stack.enter_context(_Child(job, waiting, takes)) for _ in range(_children_for(job, len(distinct)))]
        while (seed := _next_of(waiting)) is not None:
            takes[seed] = job.played(seed, report)
        for child in children:
            child.wait(report)
    for seed in (each for each in distinct if each not in takes):  # its child has failed, and this will say why
        takes[seed] = job.played(seed, report)
    return [takes[seed] for seed in seeds]


def _children_for(job: _Job, seeds: int) -> int:
    """There are none for a fight that needs torch, which has threads of its own, or that is over too soon."""
    fight, dynamics = job.choreography, job.dynamics
    if dynamics.needs_pair(dynamics.cast_of(fight)) or (fight.crowds and dynamics.crowd_device):
        return 0
    fighters = len(fight.roster) + sum(crowd.count for crowd in fight.crowds)
    if (seeds - 1) * fight.steps * fighters < _STEPS_TO_START:
        return 0
    other_cores = (psutil.cpu_count(logical=False) or 1) - 1
    return min(seeds - 1, other_cores, psutil.virtual_memory().available // _CHILD_BYTES, _MOST_CHILDREN)


def _next_of(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class _Child:
    """A process that plays `waiting` seeds into `takes`, and the thread that talks to it."""

    def __init__(self, job: _Job, waiting: deque[int], takes: dict[int, Take]) -> None:
        command = [sys.executable, "-P", str(_MAIN), "play-variations"]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._has_started = False
        self._thread = Thread(target=self._talk, args=(job, waiting, takes), daemon=True)
        self._thread.start()

    def __enter__(self) -> "_Child":
        return self

    def __exit__(self, *error: object) -> None:
        self._process.kill()
        self._thread.join()
        self._process.wait()

    def wait(self, progress: Progress) -> None:
        """Until it has handed back the seed that it is playing, if any."""
        while self._has_started and self._thread.is_alive():
            progress("Simulating", 0.0)
            self._thread.join(_POLLING_SECONDS)

    def _talk(self, job: _Job, waiting: deque[int], takes: dict[int, Take]) -> None:
        orders, replies = self._process.stdin, self._process.stdout
        assert orders is not None and replies is not None
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), orders, replies:
            _send(job.for_children(), orders)
            self._has_started = pickle.load(replies)
            while (seed := _next_of(waiting)) is not None:
                _send(seed, orders)
                take = pickle.load(replies)
                near = near_terrain(job.terrain, [each.points for each in take.bodies], job.choreography.crowds)
                takes[seed] = replace(take, choreography=replace(job.choreography, seed=seed), terrain=near)


def play_for_parent() -> None:
    """Read a job and then seeds from the standard input, and write each take to the output, without its terrain."""
    orders, replies = sys.stdin.buffer, sys.stdout.buffer
    job: _Job = pickle.load(orders)
    _send(True, replies)
    while True:  # until the parent ends it, or closes the pipe
        take = job.played(pickle.load(orders), silent)
        _send(replace(take, terrain=Terrain.flat()), replies)


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()

"""The backend's loaded models, and the work that jobs do with them."""

import importlib.metadata
import io
import json
import math
import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..archives import pack_arrays, with_array
from ..errors import BackendError
from ..hardware import AUTO, CPU, is_surely_cpu, one_numpy_thread
from ..loading import load_dynamics
from ..observation.style import Models
from ..pack import Pack
from ..progress import Progress
from ..simulation.drive import drive, driven_place, without_keys_from
from ..simulation.run import Run
from ..simulation.simulate import simulate
from ..simulation.snapshots import Snapshots
from ..simulation.variations import simulate_variations
from ..system import GRAPHICS_LIBRARIES, require_libraries
from ..version import __version__
from ..world.geometry.arrays import Array
from ..world.measures.reuse import FrameMeasures
from ..world.measures.summary import MeasuredTake
from ..world.report.report import problem_report
from ..world.solver.compiling import compiling_reported
from ..world.terrain.terrain import Terrain
from .feed import Feed
from .protocol import PROTOCOL, MovieRequest, PaintRequest, SimulateRequest

if TYPE_CHECKING:
    import torch

    from .painter_pool import PainterPool


class Engine:
    """It imports torch only to paint, to play a pair's networks, or to find out whether a graphics card works."""

    def __init__(self, pack: Pack, device: str = AUTO, models: Models | None = None) -> None:
        self.pack = pack
        self._device_name = device
        self._models = models or Models()
        self._dynamics = load_dynamics(pack, device)
        self._snapshots, self._terrain = Snapshots(), Terrain.flat()
        self._last_measures: FrameMeasures | None = None  # of the take that the next edit is likeliest to begin from
        self.health: dict[str, Any] = {
            "version": __version__,
            "protocol": PROTOCOL,
            "device": CPU,
            "device_note": "",
            "python": platform.python_version(),
            "torch": _torch_version(),
            "cast": pack.digest,
            "bodies": list(pack.kinds),
        }
        if not is_surely_cpu(device):
            self._choose_device()

    def simulate(self, request: SimulateRequest, progress: Progress, feed: Feed | None = None) -> bytes:
        choreography, terrain, revision = self._indexed(request)
        take = simulate(
            self._dynamics,
            choreography,
            terrain,
            progress,
            sources=revision.sources,
            base=revision.base,
            keep_from=revision.keep_from,
            snapshots=self._snapshots,
            watch=feed.follow if feed else None,
            known_battle=revision.known_battle,
        )
        measured = MeasuredTake(take, self._last_measures)
        reply = _reply(measured, revision.lean, progress)
        self._last_measures = measured.frames
        return reply

    def variations(self, request: SimulateRequest, progress: Progress, feed: Feed | None = None) -> bytes:
        choreography, terrain, revision = self._indexed(request)
        if not revision.seeds:
            raise BackendError("the request has no seeds; see docs/reference/backend.md for its arrays")
        takes = simulate_variations(
            self._dynamics, choreography, terrain, revision.seeds, progress, sources=revision.sources
        )
        with one_numpy_thread() as threads, ThreadPoolExecutor(threads) as pool:
            replies = pool.map(lambda take: _reply(MeasuredTake(take), revision.lean, progress), takes)
            return pack_arrays({f"take_{index}": np.frombuffer(each, np.uint8) for index, each in enumerate(replies)})

    def feed_for_driving(self, request: SimulateRequest) -> Feed:
        """Input may arrive before the job begins, so its feed knows the fighter's actions from the start."""
        choreography, _, revision = request
        return Feed(actions=self.pack.cast_of(choreography)[driven_place(choreography, revision.driven)].actions)

    def drive(self, request: SimulateRequest, progress: Progress, feed: Feed) -> bytes:
        choreography, terrain, revision = self._indexed(request)
        opening, closing = choreography.frames
        frame = opening if revision.drive_from is None else min(max(revision.drive_from, opening), closing)
        first, keyless = (
            math.floor(choreography.step_at(frame)),
            without_keys_from(choreography, frame, revision.driven),
        )

        def watch(run: Run) -> None:
            feed.follow(run)
            progress("Driving" if run.step >= first else "Catching up", run.step / choreography.steps)

        with self._dynamics.threads_for(keyless), compiling_reported(progress):
            run = Run(self._dynamics, keyless, terrain, revision.sources, revision.base, self._snapshots, first)
            keys = drive(run, frame, feed.pad, watch, revision.driven)
        frames = [choreography.key_frame(first), choreography.key_frame(run.step)]
        return json.dumps({"frames": frames, "actions": [asdict(key) for key in keys]}).encode()

    def paint(self, request: PaintRequest, progress: Progress, feed: Feed) -> bytes:
        progress("Loading the painter", 0.0)
        return self.painter_pool.paint(request, progress, feed)

    def movie(self, request: MovieRequest, progress: Progress, feed: Feed) -> bytes:
        from ..observation.movies import encode_mp4, read_png

        def pictures() -> Iterator[Array]:
            for done, png in enumerate(request.pictures):
                progress("Encoding", done / len(request.pictures))
                yield read_png(png)

        encode_mp4(file := io.BytesIO(), pictures(), request.fps, request.lossless, request.sound)
        return file.getvalue()

    @cached_property
    def painter_pool(self) -> "PainterPool":
        require_libraries(GRAPHICS_LIBRARIES)
        from .painter_pool import PainterPool  # its libraries take seconds to import; Simulate need not wait

        return PainterPool(self.pack, self._choose_device(), self._models)

    def _choose_device(self) -> "torch.device":
        """Ask torch for the device, and record its answer in `health`."""
        from ..devices import choose_device

        choice = choose_device(self._device_name)
        self.health |= {"device": str(choice.device), "device_note": choice.note}
        return choice.device

    def _indexed(self, request: SimulateRequest) -> SimulateRequest:
        """Most edits leave the ground as it was, so its index is kept."""
        choreography, terrain, revision = request
        self._terrain = self._terrain if terrain.digest == self._terrain.digest else terrain
        if revision.base and revision.base.terrain is terrain:
            revision = replace(revision, base=replace(revision.base, terrain=self._terrain))
        return choreography, self._terrain, revision


def _torch_version() -> str:
    try:
        return importlib.metadata.version("torch")
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


def _reply(measured: MeasuredTake, lean: bool, progress: Progress) -> bytes:
    """The take is packed on another core while its problems are found."""
    take = measured.take
    progress("Looking for problems", 1.0)
    battle = {} if take.battle is None else {"battle": np.frombuffer(take.battle.stored, np.uint8)}
    with ThreadPoolExecutor(1) as pool:
        packed = pool.submit(pack_arrays, {**take.to_arrays(not lean), **battle}, compress=lean)
        found = json.dumps(problem_report(take, measured).to_json())
        progress("Storing the take", 1.0)
        return with_array(packed.result(), "findings", found)

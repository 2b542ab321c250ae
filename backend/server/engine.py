"""The backend's loaded models, and the work that jobs do with them."""

import json
import math
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING

import torch

from ..dynamics.drive import drive, without_keys_from
from ..dynamics.networks import Dynamics
from ..dynamics.run import Run
from ..dynamics.simulate import simulate
from ..dynamics.snapshots import Snapshots
from ..files import pack_arrays
from ..pack import Pack
from ..progress import Progress
from ..system import GRAPHICS_LIBRARIES, require_libraries
from ..world.choreography import Choreography
from ..world.report import findings
from ..world.terrain import Terrain
from .feed import Feed
from .protocol import Revision, read_paint_request, read_simulate_request

if TYPE_CHECKING:
    from ..observation.painting import Painter


class Engine:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        self.pack, self.device = pack, device
        self._dynamics = Dynamics.load(pack, device)
        self._snapshots, self._terrain = Snapshots(), Terrain.flat()

    def simulate(self, request: bytes, progress: Progress, feed: Feed | None = None) -> bytes:
        choreography, terrain, revision = self._read(request)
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
        )
        return pack_arrays({**take.to_arrays(), "findings": json.dumps(findings(take).to_json())})

    def drive(self, request: bytes, progress: Progress, feed: Feed) -> bytes:
        choreography, terrain, revision = self._read(request)
        opening, closing = choreography.frames
        frame = opening if revision.drive_from is None else min(max(revision.drive_from, opening), closing)
        first, keyless = math.floor(choreography.step_at(frame)), without_keys_from(choreography, frame)
        run = Run(self._dynamics, keyless, terrain, revision.sources, revision.base, self._snapshots, first)

        def watch(run: Run) -> None:
            feed.follow(run)
            progress("Driving" if run.step >= first else "Catching up", run.step / choreography.steps)

        keys = drive(run, frame, feed.pad, watch)
        frames = [choreography.key_frame(first), choreography.key_frame(run.step)]
        return json.dumps({"frames": frames, "actions": [asdict(key) for key in keys]}).encode()

    def paint(self, request: bytes, progress: Progress) -> bytes:
        take, frame, camera = read_paint_request(request)
        progress("Loading the painter", 0.1)
        require_libraries(GRAPHICS_LIBRARIES)
        from ..observation.painting import paint_frames  # diffusers takes seconds to import; Simulate need not wait

        painter = self._painter
        progress("Painting", 0.5)
        [picture] = paint_frames(painter, take, [frame], camera)
        return pack_arrays({"picture": picture})

    def _read(self, request: bytes) -> tuple[Choreography, Terrain, Revision]:
        """Most edits leave the ground as it was, so its index is kept."""
        choreography, terrain, revision = read_simulate_request(request)
        self._terrain = self._terrain if terrain.digest == self._terrain.digest else terrain
        if revision.base and revision.base.terrain is terrain:
            revision = replace(revision, base=replace(revision.base, terrain=self._terrain))
        return choreography, self._terrain, revision

    @cached_property
    def _painter(self) -> "Painter":
        from ..observation.painting import load_painter

        return load_painter("embedded", self.pack, self.device)

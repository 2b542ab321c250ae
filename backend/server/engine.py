"""The backend's loaded models, and the work that jobs do with them."""

from functools import cached_property
from typing import TYPE_CHECKING

import torch

from ..dynamics.networks import Dynamics
from ..dynamics.simulate import simulate
from ..files import pack_arrays
from ..pack import Pack
from ..progress import Progress
from ..system import GRAPHICS_LIBRARIES, require_libraries
from .protocol import read_paint_request, read_simulate_request

if TYPE_CHECKING:
    from ..observation.painting import Painter


class Engine:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        self.pack, self.device = pack, device
        self._dynamics = Dynamics.load(pack, device)

    def simulate(self, request: bytes, progress: Progress) -> bytes:
        return simulate(self._dynamics, *read_simulate_request(request), progress).to_bytes()

    def paint(self, request: bytes, progress: Progress) -> bytes:
        take, frame, camera = read_paint_request(request)
        progress("Loading the painter", 0.1)
        require_libraries(GRAPHICS_LIBRARIES)
        from ..observation.painting import paint_frames  # diffusers takes seconds to import; Simulate need not wait

        painter = self._painter
        progress("Painting", 0.5)
        [picture] = paint_frames(painter, take, [frame], camera)
        return pack_arrays({"picture": picture})

    @cached_property
    def _painter(self) -> "Painter":
        from ..observation.painting import load_painter

        return load_painter("embedded", self.pack, self.device)

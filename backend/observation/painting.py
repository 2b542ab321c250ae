"""Paints the frames of a take."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch

from ..errors import MarionetteError, suggest
from ..pack import Pack
from ..world.camera import Camera, follow_cameras
from ..world.rotations import Array
from ..world.take import Take
from .control import control_frame
from .embedded import SIZE, EmbeddedPainter
from .raster import Rasteriser

PAINTERS = ("embedded",)


class Painter(Protocol):
    def paint(self, control: Array, seed: int) -> Array:
        """An 8-bit RGB picture of a control frame."""


def load_painter(name: str, pack: Pack, device: torch.device) -> Painter:
    if name not in PAINTERS:
        raise MarionetteError(f"no painter {name!r}; {suggest(name, PAINTERS)}")
    return EmbeddedPainter.load(pack.painter_folder, device)


def picture_size(aspect: float) -> tuple[int, int]:
    """Width and height with about as many pixels as the painter is trained at."""
    height = round((SIZE[0] * SIZE[1] / min(max(aspect, 0.1), 10.0)) ** 0.5)
    return round(SIZE[0] * SIZE[1] / height), height


def cameras_for(take: Take) -> list[Camera]:
    """The follow camera on every frame of the take."""
    points = tuple(body.scene_points for body in take.bodies)
    return follow_cameras(points, take.terrain, take.choreography.fps, SIZE[0] / SIZE[1])


def paint_frames(painter: Painter, take: Take, frames: Sequence[int], camera: Camera | None = None) -> Iterator[Array]:
    """One picture per frame, through `camera` or else the follow camera."""
    rows = [take.row_of(frame) for frame in frames]
    cameras = [camera] * len(take.frames) if camera else cameras_for(take)
    size = picture_size(cameras[0].projection[1, 1] / cameras[0].projection[0, 0])
    with Rasteriser([body.skeleton for body in take.cast], take.terrain, size) as rasteriser:
        for frame, row in zip(frames, rows, strict=True):
            yield painter.paint(control_frame(rasteriser, take, frame, cameras[row]), take.choreography.seed)

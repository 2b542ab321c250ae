"""What every painter works with: the frames to paint, and a rasteriser that is kept for as long as it fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from PIL import Image

from ..errors import ModelError
from ..progress import Progress, silent
from ..world.geometry.arrays import Array
from ..world.shots.shot import Shot
from .raster import Rasteriser
from .shading.layers import PlainShader
from .style import Style, chain_start

Pictures = Iterator[tuple[int, Array]]  # scene frames in order, each with its 8-bit RGB picture


@dataclass(frozen=True)
class PaintJob:
    shot: Shot  # it may begin before `frames`, for a painter that has to work its way up to them
    frames: Sequence[int]
    style: Style
    painted: Callable[[int], Array | None] = lambda frame: None  # pictures from an earlier run
    progress: Progress = silent

    def report(self, done: float) -> None:
        self.progress("Painting", done / len(self.frames))

    def chain(self) -> list[int]:
        """What the embedded painter paints: the frames, and those that the shot has since their restarts."""
        led_in = {each for frame in self.frames for each in range(chain_start(frame), frame + 1)}
        return sorted(led_in & set(self.shot.views))

    def generator(self, frame: int) -> torch.Generator:
        """Noise is a function of the seed and the frame. It is drawn on the CPU, so the device does not change it."""
        return torch.Generator().manual_seed(
            int(np.random.SeedSequence([self.style.seed, frame % 2**32]).generate_state(1)[0])
        )


class RasteriserCache:
    """Use it on one thread, and release it."""

    def __init__(self) -> None:
        self._held: tuple[object, Rasteriser | PlainShader] | None = None

    def rasteriser(self, shot: Shot, size: tuple[int, int]) -> Rasteriser:
        return self._kept(Rasteriser, shot, size)

    def shader(self, shot: Shot, size: tuple[int, int]) -> PlainShader:
        """It takes the place of any rasteriser, and the other way round."""
        return self._kept(PlainShader, shot, size)

    def _kept(self, kind: type[Rasteriser | PlainShader], shot: Shot, size: tuple[int, int]) -> Any:
        key = kind, shot.terrain.digest, size, [(each.rest.tobytes(), repr(each.shapes)) for each in shot.skeletons]
        if self._held is None or self._held[0] != key:
            self.release()
            self._held = key, kind(shot.skeletons, shot.terrain, size)
        return self._held[1]

    def release(self) -> None:
        if self._held:
            self._held[1].release()
        self._held = None


class Painter(Protocol):
    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures: ...


def eight_bit(pictures: Array) -> Array:
    """From a pipeline's values of 0 to 1."""
    if not np.isfinite(pictures).all():
        raise ModelError("the model gave a value that is not finite; download it again, or paint on another device")
    return (255 * pictures).round().astype(np.uint8)


def resized(picture: Array, size: tuple[int, int]) -> Array:
    return np.array(Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS))


def nearest_multiples(size: tuple[int, int], multiple: int) -> tuple[int, int]:
    """A size that a model takes. The frame is drawn stretched to it, and the picture is stretched back."""
    width, height = (max(round(side / multiple), 1) * multiple for side in size)
    return width, height

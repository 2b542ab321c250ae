"""Trains the embedded painter on Blender's renders of fights that the pack's own networks play."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..dynamics.networks import Dynamics
from ..dynamics.simulate import simulate
from ..files import pack_arrays, unpack_arrays, write_bytes
from ..observation.control import control_frame
from ..observation.embedded import SIZE, EmbeddedPainter
from ..observation.raster import Rasteriser
from ..progress import Progress
from ..world.arena import rolling_arena
from ..world.choreography import Choreography
from ..world.rotations import Array
from .optimise import optimise
from .shots import Shots, choose_shots

Renderer = Callable[[Shots], Array]  # 8-bit pictures (N, H, W, 3)

_SHOTS_PER_FIGHT = 40
# Small crops give many more steps per minute; whole frames keep the UNet's normalisation true to what it will paint.
_CROP, _CROPS_PER_BATCH, _WHOLE_FRAME_SHARE = 80, 6, 0.25


def training_pairs(
    dynamics: Dynamics, render: Renderer, count: int, work: Path, progress: Progress
) -> tuple[Tensor, Tensor]:
    """Control frames and their pictures. The renders are kept in `work`, so an interrupted run does not repeat them."""
    controls, pictures = [], []
    fights = math.ceil(count / _SHOTS_PER_FIGHT)
    for seed in range(fights):
        progress("Rendering pictures for the painter", seed / fights)
        cache = work / f"renders_{seed}.npz"
        if not cache.exists():
            write_bytes(cache, pack_arrays(rendered_fight(dynamics, render, seed, min(count, _SHOTS_PER_FIGHT)), True))
        arrays = unpack_arrays(cache.read_bytes())
        controls.append(torch.from_numpy(arrays["controls"]))
        pictures.append(torch.from_numpy(arrays["pictures"]))
    return torch.cat(controls), torch.cat(pictures)


def rendered_fight(dynamics: Dynamics, render: Renderer, seed: int, count: int) -> dict[str, Array]:
    terrain = rolling_arena(seed, slope=3.0 + 4 * (seed % 7))
    take = simulate(dynamics, Choreography((0, 5 * count), fps=10, seed=seed), terrain)
    shots = choose_shots(take, count, SIZE, seed)
    with Rasteriser([body.skeleton for body in take.cast], terrain, SIZE) as rasteriser:
        controls = [control_frame(rasteriser, take, *shot) for shot in zip(shots.frames, shots.cameras, strict=True)]
    return {"controls": np.array(controls, np.float16), "pictures": render(shots)}


def train_painter(
    controls: Tensor, pictures: Tensor, seconds: float, device: torch.device, work: Path, progress: Progress
) -> EmbeddedPainter:
    painter, random = EmbeddedPainter.untrained().to(device), np.random.default_rng()

    def next_loss() -> Tensor:
        whole = random.random() < _WHOLE_FRAME_SHARE
        size = (SIZE[1] // 16 * 16, SIZE[0]) if whole else (_CROP, _CROP)
        windows = [_window(controls, size, random) for _ in range(1 if whole else _CROPS_PER_BATCH)]
        control = torch.stack([controls[window] for window in windows]).to(device).float()
        picture = torch.stack([pictures[window] for window in windows]).to(device).permute(0, 3, 1, 2) / 127.5 - 1
        return painter.loss(control, picture)

    checkpoint = work / "painter.safetensors"
    optimise(
        painter, next_loss, name="the painter", seconds=seconds, rate=2e-3, checkpoint=checkpoint, progress=progress
    )
    return painter


def _window(controls: Tensor, size: tuple[int, int], random: np.random.Generator) -> tuple[int, slice, slice]:
    """A random crop of a random frame, usually around a body: they cover little of the picture and matter most."""
    index = int(random.integers(len(controls)))
    on_body = np.argwhere(controls[index, ::4, ::4, 0].numpy() > 0) * 4
    frame = np.array(controls.shape[1:3])
    centre = random.choice(on_body) if len(on_body) and random.random() < 0.75 else random.integers(frame)
    top, left = np.clip(centre - np.array(size) // 2 + random.integers(-24, 25, 2), 0, frame - size)
    return index, slice(top, top + size[0]), slice(left, left + size[1])

"""Trains the embedded painter on its dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...observation.conditioning import LABEL
from ...observation.embedded_network import PainterNetwork, signed
from ...observation.movies import write_png
from ...observation.raster import FIRST_BONE
from ...observation.style import LOOKS_FOLDER
from ...progress import Progress
from ..optimise import optimise
from .dataset import PainterDataset

# Small crops give many more steps per minute; whole frames keep the UNet's normalisation true to what it will paint.
_CROP, _CROPS_PER_BATCH, _WHOLE_FRAME_SHARE = 80, 6, 0.15
_BODY_WEIGHTS = (1.5, 4.0)  # extra, on and round each body: they cover little of a picture and matter most


def train_painter(
    network: PainterNetwork, dataset: PainterDataset, seconds: float, rate: float, work: Path, progress: Progress
) -> None:
    random, device, (height, width) = np.random.default_rng(), network.sun.device, dataset.conditioning.shape[1:3]
    looks = dataset.looks.numpy()

    def next_loss() -> Tensor:
        whole = random.random() < _WHOLE_FRAME_SHARE
        size = (height // 16 * 16, width // 16 * 16) if whole else (_CROP, _CROP)
        windows = [_window(dataset.conditioning, size, random) for _ in range(1 if whole else _CROPS_PER_BATCH)]
        conditioning, picture, last = (
            torch.stack([each[window] for window in windows]).to(device)
            for each in (dataset.conditioning, dataset.pictures, dataset.lasts)
        )
        others = [_reference(looks, index, random) for index, _, _ in windows]
        picture, last, reference = map(signed, (picture, last, dataset.references[others].to(device)))
        if len(set(looks.tolist())) > 1 and random.random() < 0.25:
            order = random.permutation(3).tolist()  # other hues, for nothing
            picture = picture[:, order]
            last = last[:, [*order, 3]]  # its fourth channel is no colour
            reference = reference[:, order]
        return network.loss(
            conditioning.float(), reference, _spoiled(last), picture, _weights(conditioning[:, None, ..., LABEL])
        )

    checkpoint = work / "painter.safetensors"
    optimise(
        network, next_loss, name="the painter", seconds=seconds, rate=rate, checkpoint=checkpoint, progress=progress
    )


def save_looks(dataset: PainterDataset, names: Sequence[str], folder: Path) -> None:
    """For each named look, as its reference, the picture that shows sky, ground and both bodies best."""
    labels = dataset.conditioning[:, ::4, ::4, LABEL].flatten(1).float().contiguous()
    kinds = torch.bucketize(labels, torch.tensor([1.0, *FIRST_BONE]), right=True)
    shown = torch.stack([(kinds == kind).float().mean(1) for kind in range(4)])
    merit = (shown / torch.tensor([0.2, 0.4, 0.06, 0.015])[:, None]).clamp(max=1).prod(0)
    for number, name in enumerate(names):
        if (dataset.looks == number).any():
            best = torch.where(dataset.looks == number, merit, -1).argmax()
            write_png(folder / LOOKS_FOLDER / f"{name}.png", dataset.pictures[best].numpy())


def _reference(looks: np.ndarray, index: int, random: np.random.Generator) -> int:
    """A picture in the same look, from another pair if there is one."""
    others = np.flatnonzero((looks == looks[index]) & (np.arange(len(looks)) // 2 != index // 2))
    return int(random.choice(others)) if len(others) else index


def _spoiled(last: Tensor) -> Tensor:
    """When it paints, the last picture is the network's own. If it trusted that as it can a render, it would drift."""
    each = (len(last), 1, 1, 1)  # the shape of one number for each picture
    coarse = torch.randn(len(last), 3, 6, 6, device=last.device)
    errors = 0.06 * functional.interpolate(coarse, last.shape[2:], mode="bilinear")
    errors += 0.35 * torch.rand(each, device=last.device) * torch.randn_like(errors)
    return torch.cat([last[:, :3] + errors, last[:, 3:] * (torch.rand(each, device=last.device) < 0.4)], 1)


def _weights(labels: Tensor) -> Tensor:
    """Return how much each pixel's error counts, which is more on and round the bodies."""
    on_monster = (labels >= FIRST_BONE[0]) & (labels < FIRST_BONE[1])
    on_hunter = labels >= FIRST_BONE[1]
    monster_weight, hunter_weight = _BODY_WEIGHTS
    return 1 + monster_weight * _widened(on_monster) + hunter_weight * _widened(on_hunter)


def _widened(mask: Tensor) -> Tensor:
    """Return 1 within three pixels of the mask, and 0 elsewhere."""
    across = functional.max_pool2d(mask.float(), (1, 7), 1, (0, 3))
    return functional.max_pool2d(across, (7, 1), 1, (3, 0))


def _window(conditioning: Tensor, size: tuple[int, int], random: np.random.Generator) -> tuple[int, slice, slice]:
    """A random crop of a random frame, usually around a body."""
    index = int(random.integers(len(conditioning)))
    frame = np.array(conditioning.shape[1:3])
    on_body = np.argwhere(conditioning[index, ::3, ::3, LABEL].numpy() >= FIRST_BONE[int(random.random() < 0.35)]) * 3
    centre = random.choice(on_body) if len(on_body) and random.random() < 0.75 else random.integers(frame)
    top, left = np.clip(centre - np.array(size) // 2 + random.integers(-24, 25, 2), 0, frame - size)
    return index, slice(top, top + size[0]), slice(left, left + size[1])

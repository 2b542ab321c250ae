"""The network of an embedded painter of version 1: a small diffusion model that is conditioned on bones."""

import json
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from diffusers import DDIMScheduler, UNet2DModel
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from ..errors import PackError
from ..files import read_bytes, staged, write_bytes
from ..world.geometry.arrays import Array
from ..world.shots.daylight import SUN
from .conditioning import CONDITIONING_CHANNELS, LABEL, REST
from .raster import LABELS

PAINTER_VERSION = 1
SIZE = (384, 216)  # what it is trained at
REFERENCE_SIZE = (128, 72)
_SHUFFLE = 4  # pixels along each side of one UNet cell
_MULTIPLE = 16  # of the sizes that the UNet takes
_HIDDEN, _FEATURES = 32, 6  # per pixel; the first three features are the underpainting
_STYLE, _SWATCHES = 192, 12
_DETAIL_GAIN = 4.0  # brings the difference from the underpainting to the scale that the noise schedule expects
# The control frame leaves little open, so sampling stays at the noisy end of the schedule. Lower levels add grain
# that changes from frame to frame.
_LEVELS, _LEAST_TRAINED = (999, 985), 500
_WEIGHTS_FILE, _SETTINGS_FILE = "painter.safetensors", "painter.json"


class ReferenceEncoder(nn.Module):
    """Finds regions of a picture, such as sky, ground or hide, and reads their mean colours."""

    def __init__(self) -> None:
        super().__init__()
        self.regions = nn.Sequential(
            nn.Conv2d(4, 16, 3, 2, 1), nn.SiLU(), nn.Conv2d(16, 24, 3, 1, 2, 2), nn.SiLU(),
            nn.Conv2d(24, _SWATCHES, 3, 1, 4, 4),
        )  # fmt: skip
        self.mlp = nn.Sequential(nn.Linear(3 * _SWATCHES, _STYLE), nn.SiLU(), nn.Linear(_STYLE, _STYLE))

    def forward(self, reference: Tensor) -> Tensor:
        height = torch.linspace(1, -1, reference.shape[2], device=reference.device)[:, None].expand_as(reference[:, :1])
        weights = (4 * self.regions(torch.cat([2 * reference, height], 1))).flatten(2).softmax(2)
        return self.mlp(2 * (weights @ reference[:, :, ::2, ::2].flatten(2).mT).flatten(1))


class PainterNetwork(nn.Module):
    """A per-pixel MLP lays an underpainting, which keeps edges sharp; the UNet diffuses what the picture adds to it.

    Conditioning is (B, H, W, 11), pictures and references (B, 3, H, W) in -1 to 1, and `last` is a carried picture
    (B, 4, H, W) in the same range, with 0 where there is none.
    """

    sun: Tensor

    def __init__(self, unet: UNet2DModel, scheduler: DDIMScheduler) -> None:
        super().__init__()
        self.unet, self.scheduler, self.style = unet, scheduler, ReferenceEncoder()
        self.register_buffer("sun", torch.tensor(SUN, dtype=torch.float32))
        self.label_table = nn.Parameter(0.05 * torch.randn(LABELS, _HIDDEN))
        self.first, self.second = nn.Linear(CONDITIONING_CHANNELS + 2, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN)
        self.palette = nn.Linear(_STYLE, (_HIDDEN + 1) * _FEATURES)  # the last layer's weights come from the reference
        self.palette.weight.data *= 0.2

    def loss(self, conditioning: Tensor, reference: Tensor, last: Tensor, picture: Tensor, weights: Tensor) -> Tensor:
        style = self.style(reference)
        features = self._features(conditioning, style)
        detail = _DETAIL_GAIN * (picture - features[:, :3].detach())
        level = torch.randint(_LEAST_TRAINED, 1200, (len(picture),), device=picture.device).clamp(max=_LEVELS[0])
        noisy = self.scheduler.add_noise(detail, torch.randn_like(detail), level)
        guess = self._denoise(noisy, level, self._cells(features, last), style)
        errors = (
            functional.smooth_l1_loss(guess, detail, beta=0.15, reduction="none")
            + 2 * (features[:, :3] - picture).abs()
        )
        return (errors * weights).mean()

    def sample(self, conditioning: Tensor, style: Tensor, last: Tensor, generator: torch.Generator) -> Tensor:
        height, width = conditioning.shape[1:3]
        padding = (0, -width % _MULTIPLE, 0, -height % _MULTIPLE)
        features, last = (
            functional.pad(each, padding, "replicate") for each in (self._features(conditioning, style), last)
        )
        cells, detail = self._cells(features, last), torch.zeros_like(features[:, :3])
        noise = torch.randn(detail.shape, generator=generator).to(detail.device)
        for level in torch.tensor(_LEVELS, device=detail.device)[:, None]:
            detail = self._denoise(self.scheduler.add_noise(detail, noise, level), level, cells, style)
        return (features[:, :3] + detail / _DETAIL_GAIN)[..., :height, :width]

    def _features(self, conditioning: Tensor, style: Tensor) -> Tensor:
        numbers = torch.cat(
            [conditioning[..., REST] / 2, (5 * conditioning[..., REST]).sin(), 2 * conditioning[..., REST.stop :]], -1
        )
        hidden = self.first(numbers) + functional.embedding(conditioning[..., LABEL].long(), self.label_table) * 8
        hidden = functional.silu(self.second(functional.silu(hidden)))
        layer = self.palette(style).view(-1, _FEATURES, _HIDDEN + 1)
        features = torch.baddbmm(layer[..., -1:], layer[..., :-1], hidden.flatten(1, 2).mT)
        return features.unflatten(2, conditioning.shape[1:3])

    def _cells(self, features: Tensor, last: Tensor) -> Tensor:
        """The last picture enters as its difference from the underpainting, at half size."""
        change = torch.cat([_DETAIL_GAIN * (last[:, :3] - features[:, :3].detach()) * last[:, 3:], last[:, 3:]], 1)
        halved = functional.pixel_unshuffle(functional.avg_pool2d(change, 2), _SHUFFLE // 2)
        return torch.cat([functional.pixel_unshuffle(2 * features, _SHUFFLE), halved], 1)

    def _denoise(self, noisy: Tensor, level: Tensor, cells: Tensor, style: Tensor) -> Tensor:
        signal = self.scheduler.alphas_cumprod.to(noisy.device)[level].view(-1, 1, 1, 1).sqrt()
        inputs = torch.cat([functional.pixel_unshuffle(signal * noisy, _SHUFFLE), cells], 1)
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        return functional.pixel_shuffle(self.unet(inputs, level, class_labels=style).sample, _SHUFFLE)

    def save(self, folder: Path) -> None:
        for part in (self.unet, self.scheduler):
            with staged(folder / part.config_name) as scratch:
                part.to_json_file(scratch)
        weights = {name: tensor.detach().cpu().half().contiguous() for name, tensor in self.state_dict().items()}
        write_bytes(folder / _WEIGHTS_FILE, safetensors.torch.save(weights))
        write_bytes(folder / _SETTINGS_FILE, json.dumps({"version": PAINTER_VERSION}).encode() + b"\n")

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "PainterNetwork":
        if not (folder / _WEIGHTS_FILE).is_file():
            raise PackError(f"the pack {folder.parent} has no painter of version 1; copy or train the pack again")
        try:
            unet, scheduler = (kind.from_config(kind.load_config(folder)) for kind in (UNet2DModel, DDIMScheduler))
            network = cls(unet, scheduler)
            network.load_state_dict(safetensors.torch.load(read_bytes(folder / _WEIGHTS_FILE, "painter", PackError)))
        except (safetensors.SafetensorError, OSError, RuntimeError, ValueError, KeyError, TypeError) as error:
            raise PackError(f"the painter in {folder} is damaged; copy or train the pack again") from error
        return network.to(device).eval()


def small_reference(picture: Array) -> Array:
    return np.array(Image.fromarray(picture).resize(REFERENCE_SIZE, Image.Resampling.BOX))


def signed(pictures: Tensor) -> Tensor:
    """From 8-bit (B, H, W, C) to what the network takes. A fourth channel becomes 0 or 1."""
    planes = pictures.permute(0, 3, 1, 2) / 127.5 - 1
    planes[:, 3:] = planes[:, 3:].clamp(min=0)
    return planes

"""The diffusion model that turns plain shading into full light."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .conditioning import CHANNELS
from .layers import AMBIENT, PLAIN, SEEN, SUNLIT

WIDTHS = (48, 64, 80)  # of the UNet's three levels
_WEIGHTS = 9  # per pixel: two for the sun, three for the ambient light, three that are added, and one for softening
_GAIN = 8.0  # brings a detail to the scale of the noise
# The share of signal at each step. Geometry leaves little open, so sampling stays at the noisy end: later steps would
# only add blotches.
_SIGNALS, _MOST_TRAINED = (0.0, 0.04), 0.12


class Block(nn.Module):
    """It has no normalisation, so a crop is treated as it would be in a whole frame."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, 1, dilation, dilation)
        self.second = nn.Conv2d(width, width, 3, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(functional.relu(self.first(x)))


class LightNetwork(nn.Module):
    """What is diffused is the detail: a picture less its plain shading, at half size.

    A UNet reads the conditioning once, and a small denoiser runs at each step. That does not draw the detail itself.
    It gives weights for the layers of light, so edges and textures stay as sharp as they were drawn.

    `light` and `cells` are a `Frame`'s. `last` is the last frame's detail, `carried`. Pictures are sRGB, 0 to 1.
    """

    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        self.widths = fine, middle, coarse = tuple(widths)
        self.enter = nn.Sequential(nn.Conv2d(CHANNELS + 16, 2 * fine, 1), nn.ReLU(), nn.Conv2d(2 * fine, fine, 1))
        self.fine = Block(fine)
        self.middle = nn.Sequential(nn.Conv2d(fine, middle, 2, 2), Block(middle))
        self.coarse = nn.Sequential(
            nn.Conv2d(middle, coarse, 2, 2), Block(coarse), Block(coarse, 2), nn.Conv2d(coarse, middle, 1)
        )
        self.rise = nn.Sequential(Block(middle), nn.Conv2d(middle, fine, 1))
        self.noisy = nn.Conv2d(12 + 1, fine, 1)
        self.denoiser = nn.Sequential(nn.Conv2d(fine, fine, 3, 1, 1), nn.ReLU())
        self.leave = nn.Conv2d(2 * fine, 4 * _WEIGHTS, 1)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(self.leave.bias)  # type: ignore[arg-type]
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def guess(self, light: Tensor, cells: Tensor, last: Tensor, detail: Tensor) -> Tensor:
        """For training: the picture, given its true `detail` under a random amount of noise."""
        signal = (_MOST_TRAINED * (2 * torch.rand_like(detail[:, :1, :1, :1]) - 1)).clamp(min=0)
        return _lit(light, self._denoise(self._read(cells, last), detail, torch.randn_like(detail), signal))

    def sample(self, light: Tensor, cells: Tensor, last: Tensor, generator: torch.Generator) -> Tensor:
        features = self._read(cells, last)
        half = functional.avg_pool2d(light, 2)
        noise = torch.randn(half[:, PLAIN].shape, generator=generator).to(light.device)
        plain = encoded(half[:, PLAIN])
        detail = torch.zeros_like(noise)
        for signal in noise.new_tensor(_SIGNALS).view(-1, 1, 1, 1, 1):
            weights = self._denoise(features, detail, noise, signal)
            detail = _lit(half, weights) - plain
        return _lit(light, weights)

    def _read(self, cells: Tensor, last: Tensor) -> Tensor:
        past = functional.pixel_unshuffle(torch.cat([_GAIN / 2 * last[:, :3], last[:, 3:]], 1), 2)
        fine = self.fine(self.enter(torch.cat([cells, past], 1).contiguous(memory_format=torch.channels_last)))
        middle = self.middle(fine)
        return fine + _doubled(self.rise(middle + _doubled(self.coarse(middle))))

    def _denoise(self, features: Tensor, detail: Tensor, noise: Tensor, signal: Tensor) -> Tensor:
        noisy = functional.pixel_unshuffle(signal * _GAIN * detail + (1 - signal**2).sqrt() * noise, 2)
        told = torch.cat([noisy, torch.ones_like(noisy[:, :1])], 1) * signal
        hidden = features + self.noisy(told.contiguous(memory_format=torch.channels_last))
        weights = self.leave(torch.cat([hidden, self.denoiser(hidden)], 1))
        return functional.pixel_shuffle(weights.float().contiguous(), 2)


def detail_of(picture: Tensor, light: Tensor) -> Tensor:
    return functional.avg_pool2d(picture - encoded(light[:, PLAIN]), 2)


def encoded(linear: Tensor) -> Tensor:
    """As sRGB. Below black it runs on, so that training can find its way back."""
    curved = 1.055 * (linear.clamp(0.0031308, 1.0).log() / 2.4).exp() - 0.055
    return torch.minimum(12.92 * linear, curved)


def decoded(picture: Tensor) -> Tensor:
    return torch.where(picture > 0.04045, ((picture.clamp(min=0) + 0.055) / 1.055) ** 2.4, picture / 12.92)


def _lit(light: Tensor, weights: Tensor) -> Tensor:
    if weights.shape[2:] != light.shape[2:]:
        weights = _doubled(weights)
    sun, unshadowed, ambient, added, softening = weights.split([1, 1, 3, 3, 1], 1)
    linear = torch.addcmul(light[:, PLAIN], light[:, SUNLIT], torch.addcmul(sun, unshadowed, 1 - light[:, SEEN]))
    linear = torch.addcmul(linear, _sag(light[:, PLAIN]), softening)
    return encoded(torch.addcmul(linear, light[:, AMBIENT], ambient).add_(added, alpha=0.02))


def _sag(planes: Tensor) -> Tensor:
    """The mean of each pixel's four neighbours, less the pixel."""
    wide = functional.pad(planes, (1, 1, 1, 1), "replicate")
    above = wide[..., :-2, 1:-1]
    below = wide[..., 2:, 1:-1]
    left = wide[..., 1:-1, :-2]
    right = wide[..., 1:-1, 2:]
    return (above + below + left + right) / 4 - planes


def _doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2, mode="bilinear")

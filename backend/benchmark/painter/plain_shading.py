"""The baseline for the painter: the best picture that can be shaded from its inputs, pixel by pixel."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...observation.shading.layers import AMBIENT, FIGHTER, NORMAL, PLAIN, SEEN, SUNLIT
from ...observation.shading.network import decoded, encoded
from ...world.geometry.arrays import Array

_ROUNDS = 3


def best_plain(layers: Array, truth: Array) -> Array:
    """Pictures like `truth` (N, H, W, 3), from their layers (N, 16, H, W).

    They have the painter's sky, ground, haze, gloss, hard shadows and antialiasing. The strengths of sun and ambient
    light, in and out of shadow and by the normal, and the pixel filter are fitted to the very pictures that are judged,
    for each channel, and for fighters apart from the rest.
    """
    planes = torch.from_numpy(layers).float()
    wanted = torch.tensor(truth).permute(0, 3, 1, 2) / 255
    channels = [_fitted(_terms(planes, channel), wanted[:, channel].flatten()) for channel in range(3)]
    return (255 * torch.stack(channels, -1).clamp(0, 1)).round().byte().view(truth.shape).numpy()


def _terms(planes: Tensor, channel: int) -> Tensor:
    """(pixels, terms). The first is the painter's own plain shading."""
    plain, sunlit, ambient = (planes[:, each][:, channel, None] for each in (PLAIN, SUNLIT, AMBIENT))
    seen = planes[:, SEEN]
    upwards = planes[:, NORMAL][:, 1:2]
    blurred = functional.avg_pool2d(plain, 3, 1, 1, count_include_pad=False)
    lights = [sunlit, sunlit * seen, ambient, ambient * seen, ambient * upwards, ambient * upwards**2]
    terms = torch.cat([plain, blurred, *lights, torch.ones_like(plain)], 1)
    return torch.cat([terms, terms * planes[:, FIGHTER]], 1).movedim(1, -1).flatten(0, 2)


def _fitted(terms: Tensor, wanted: Tensor) -> Tensor:
    """Light adds up linearly and is judged in sRGB, so this is Gauss-Newton. It never ends worse than it began."""
    linear, tried = decoded(wanted), [encoded(terms[:, 0])]
    for _ in range(_ROUNDS):
        slopes = 1.055 / 2.4 * linear.clamp(min=0.0031308) ** (1 / 2.4 - 1) * ((linear < 1) | (wanted < 1))
        jacobian = (terms * slopes[:, None]).double()
        targets = (wanted - encoded(linear) + slopes * linear).double()
        weights = np.linalg.lstsq((jacobian.T @ jacobian).numpy(), (jacobian.T @ targets).numpy(), rcond=1e-10)[0]
        tried.append(encoded(linear := terms @ torch.from_numpy(weights).float()))
    return min(tried, key=lambda each: float((each.clamp(0, 1) - wanted).square().mean()))

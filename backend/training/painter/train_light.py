"""Trains the network of a painter of version 2."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...observation.shading.conditioning import MULTIPLE, carried, varied
from ...observation.shading.layers import AMBIENT, PLAIN, SUNLIT
from ...observation.shading.network import LightNetwork, detail_of
from ...progress import Progress
from ..optimise import optimise
from .light_dataset import Example

_CROP, _PAIRS_PER_BATCH = 112, 4
_SQUARED_BELOW = 0.08  # errors up to this count by their square, so that the renders' noise averages out
_GREATEST_NEED = 0.06  # beyond this error, a place is not practised more often
_BLACK = 8  # of 255; a picture with nothing brighter was taken from inside something
_STEADINESS = 0.5  # the weight of a change between frames that the renders do not have


def train_light(
    network: LightNetwork,
    examples: Sequence[Example],
    seconds: float,
    rate: float,
    work: Path,
    progress: Progress,
    vary: bool = True,
) -> None:
    """The second frame of each pair is shown the network's own first, as it is when it paints.

    With `vary`, examples are also mirrored and given other hues. That does not suit the light of one scene.
    """
    random, device = np.random.default_rng(), network.leave.weight.device
    needs = np.array([each.needs.numpy() for each in examples], float)
    is_lit = np.array([bool(each.picture.max() > _BLACK) for each in examples])
    needs[~is_lit] = 0.0
    needs = needs.clip(max=_GREATEST_NEED) + 1e-4
    shares = needs.cumsum() / needs.sum()

    def painted(batch: Sequence[Tensor], last: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """Its loss, its detail, and the true detail."""
        light, cells, _, picture = batch
        wanted = detail_of(picture := picture / 255, light)
        last = torch.zeros_like(wanted[:, :1]).expand(-1, 4, -1, -1) if last is None else last
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            guess = network.guess(light, cells, last, wanted)
        return _loss(guess, picture), wanted + functional.avg_pool2d(guess - picture, 2), wanted

    def next_loss() -> Tensor:
        # Crops lie most often where plain shading is worst.
        places = np.transpose(np.unravel_index(shares[:-1].searchsorted(random.random(_PAIRS_PER_BATCH)), needs.shape))
        room = MULTIPLE * np.array(needs.shape[1:]) - _CROP
        corners = MULTIPLE * places[:, 1:] - random.integers(8, _CROP - 16, (len(places), 2))
        corners = np.clip(corners, 0, room) // 4 * 4
        first, second = (_batch([examples[each ^ n] for each in places[:, 0]], corners, device) for n in (0, 1))
        if vary:
            hues, mirror = random.permutation(3).tolist(), random.random() < 0.5
            first, second = (_varied(each, hues, mirror) for each in (first, second))
        loss, detail, wanted = painted(first, None)
        doubt = 0.6 + 0.8 * torch.rand_like(detail[:, :1, :1, :1])  # or its own errors could grow along a shot
        more, next_detail, next_wanted = painted(second, carried(doubt * detail.detach(), second[2]))
        before = carried(detail - wanted, second[2])
        return loss + more + _STEADINESS * _loss((next_detail - next_wanted) * before[:, 3:], before[:, :3])

    checkpoint = work / "light.safetensors"
    # Under AdamW, nearly all of the deeper units stopped firing.
    kernels = [each for each in network.parameters() if each.ndim == 4 and each is not network.leave.weight]
    optimise(
        network,
        next_loss,
        name="the painter",
        seconds=seconds,
        rate=rate,
        checkpoint=checkpoint,
        progress=progress,
        kernels=kernels,
    )


def _batch(examples: Sequence[Example], corners: np.ndarray, device: torch.device) -> list[Tensor]:
    def crops(name: str, step: int) -> Tensor:
        side = _CROP // step
        windows = zip((getattr(each, name) for each in examples), corners // step, strict=True)
        return torch.stack([each[:, y : y + side, x : x + side] for each, (y, x) in windows]).to(device).float()

    return [crops("light", 1), crops("cells", 4), crops("flow", 2), crops("picture", 1)]


def _varied(batch: Sequence[Tensor], hues: list[int], mirror: bool) -> list[Tensor]:
    light, cells, flow, picture = batch
    light, picture = light.clone(), picture[:, hues]
    for colours in (PLAIN, SUNLIT, AMBIENT):
        light[:, colours] = light[:, colours][:, hues]
    if mirror:
        light, flow, picture = light.flip(3), flow.flip(3), picture.flip(3)
        flow[:, 0] *= -1
    return [light, varied(cells, hues, mirror), flow, picture]


def _loss(guess: Tensor, wanted: Tensor) -> Tensor:
    return 100 * functional.smooth_l1_loss(guess, wanted, beta=_SQUARED_BELOW)


def _has_bfloat16(device: torch.device) -> bool:
    """Where it is imitated, it is slower than float32."""
    known = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return device.type == "cpu" and bool(known.get("avx512_bf16"))

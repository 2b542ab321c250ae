"""What a painter of version 2 learns from: renders of neighbouring frames, beside their plain shading."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ...archives import pack_arrays, unpack_arrays
from ...files import write_bytes
from ...networks.dynamics import Dynamics
from ...observation.shading.conditioning import flow_between, frame_of
from ...observation.shading.layers import PLAIN, PlainShader
from ...observation.shading.network import encoded
from ...progress import Progress
from ...world.geometry.arrays import Array
from ...world.shots.looks import Look
from ...world.shots.shot import Shot
from .dataset import Renderer, SceneRenderer
from .scene_look import fitted_look
from .shots import Shots
from .skins import Skin
from .stages import random_stages

_PAIRS_PER_BATCH = 20
_SCENE_SIZE = (384, 224)
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Example:
    """One frame. Examples come in pairs."""

    light: Tensor  # as a `Frame`'s, without the batch, in float16
    cells: Tensor
    flow: Tensor  # to the pair's other frame
    picture: Tensor  # (3, H, W) uint8
    needs: Tensor  # (H / 16, W / 16) how far plain shading is from the picture


def stage_examples(
    dynamics: Dynamics, skins: Sequence[Skin], render: Renderer, pairs: int, work: Path, progress: Progress
) -> list[Example]:
    """The renders are kept in `work`, so an interrupted run does not repeat them."""

    def rendered(seed: int, count: int) -> dict[str, Array]:
        shots = random_stages(dynamics, skins, seed, count)
        return shots.to_arrays() | {"pictures": render(shots)["pictures"]}

    batches = ((Shots.from_arrays(each), each["pictures"]) for each in _kept(rendered, pairs, work, progress))
    return [each for shots, pictures in batches for each in examples_of(shots.shot, shots.looks, pictures)]


def scene_examples(render: SceneRenderer, pairs: int, work: Path, progress: Progress) -> tuple[list[Example], Look]:
    """From a user's own scene, with the look that comes nearest to it."""
    examples, look = [], None
    for arrays in _kept(lambda seed, count: render(count, seed, _SCENE_SIZE), pairs, work, progress):
        shot, pictures = Shot.from_arrays(arrays), arrays["pictures"]
        look = look or fitted_look(shot, pictures)
        examples += examples_of(shot, [look] * len(pictures), pictures)
    assert look
    return examples, look


def examples_of(shot: Shot, looks: Sequence[Look], pictures: Array) -> list[Example]:
    """For a shot whose views come in pairs, and pictures of a size that the network takes."""
    with PlainShader(shot.skeletons, shot.terrain, (pictures.shape[2], pictures.shape[1])) as shader:
        views = zip(shot.views.values(), looks, strict=True)
        frames = [frame_of(shader.draw(view, look), view, look, _CPU) for view, look in views]
    examples = []
    for index, (frame, picture) in enumerate(zip(frames, torch.tensor(pictures).permute(0, 3, 1, 2), strict=True)):
        errors = (encoded(frame.light[0, PLAIN]) - picture / 255).square().mean(0, keepdim=True)
        planes = (each[0].half() for each in (frame.light, frame.cells, flow_between(frame, frames[index ^ 1])))
        examples.append(Example(*planes, picture.contiguous(), functional.avg_pool2d(errors, 16)[0].sqrt()))  # type: ignore[call-arg]
    return examples


def _kept(
    render: Callable[[int, int], dict[str, Array]], pairs: int, work: Path, progress: Progress
) -> Iterator[dict[str, Array]]:
    batches = math.ceil(pairs / _PAIRS_PER_BATCH)
    for seed in range(batches):
        progress("Rendering pictures for the painter", seed / batches)
        cache = work / f"renders_{seed}.npz"
        if not cache.exists():
            write_bytes(cache, pack_arrays(render(seed, min(pairs, _PAIRS_PER_BATCH))))
        yield unpack_arrays(cache.read_bytes())

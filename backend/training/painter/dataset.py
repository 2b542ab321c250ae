"""What the painter learns from: Blender's renders, in pairs of neighbouring frames, beside their conditioning."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...archives import pack_arrays, unpack_arrays
from ...files import write_bytes
from ...networks.dynamics import Dynamics
from ...observation.conditioning import carried, conditioning_of
from ...observation.embedded_network import SIZE, small_reference
from ...observation.labels import StandIns
from ...observation.raster import Rasteriser
from ...pack import load_pack
from ...progress import Progress
from ...simulation.simulate import simulate
from ...world.body.bodies import Bodies
from ...world.choreography.choreography import Choreography
from ...world.geometry.arrays import Array
from ...world.shots.daylight import SUN
from ...world.shots.looks import LOOKS, mixed_look
from ...world.shots.shot import Shot
from ...world.terrain.arena import rolling_arena
from .shots import Shots, choose_pairs
from .skins import Skin

Renderer = Callable[[Shots], dict[str, Array]]  # "pictures" (N, H, W, 3) uint8 and, if asked for, "masks" (N, H, W)
SceneRenderer = Callable[[int, int, tuple[int, int]], dict[str, Array]]  # given pairs, a seed and a size

_PAIRS_PER_FIGHT, _MIXED_LOOKS_PER_FIGHT = 20, 3
_SECONDS_PER_PAIR = 0.8


@dataclass(frozen=True)
class PainterDataset:
    conditioning: Tensor  # (N, H, W, 11) float16
    pictures: Tensor  # (N, H, W, 3) uint8
    lasts: Tensor  # (N, H, W, 4) the pair's other picture, carried into this one's place
    references: Tensor  # the pictures, small
    looks: Tensor  # (N,) equal for pictures that can be each other's reference; the named looks come first


def fight_dataset(
    dynamics: Dynamics, skins: Sequence[Skin], render: Renderer, pairs: int, work: Path, progress: Progress
) -> PainterDataset:
    """The renders are kept in `work`, so an interrupted run does not repeat them."""
    return _gathered(lambda seed, count: _fight(dynamics, skins, render, seed, count), pairs, work, progress)[0]


def scene_dataset(
    render: SceneRenderer, pairs: int, work: Path, progress: Progress, cast: Bodies = ()
) -> tuple[PainterDataset, Array]:
    """From a user's own scene, all in one look, for a pack with that `cast`. Returns the direction of its sun too."""

    def part(seed: int, count: int) -> dict[str, Array]:
        arrays = render(count, seed, SIZE)
        shot = Shot.from_arrays(arrays).without_scenery()
        looks = np.zeros(2 * count, int)
        sun = arrays["sun"]
        stand_ins = StandIns.of(shot.skeletons, cast or load_pack().cast)
        return dataset_of(shot, arrays["pictures"], looks, sun, stand_ins) | {"sun": sun}

    dataset, rest = _gathered(part, pairs, work, progress)
    return dataset, rest["sun"]


def _gathered(
    make: Callable[[int, int], dict[str, Array]], pairs: int, work: Path, progress: Progress
) -> tuple[PainterDataset, dict[str, Array]]:
    """The dataset, and whatever else their first part holds."""
    batches, parts = math.ceil(pairs / _PAIRS_PER_FIGHT), []
    for seed in range(batches):
        progress("Rendering pictures for the painter", seed / batches)
        cache = work / f"dataset_{seed}.npz"
        if not cache.exists():
            write_bytes(cache, pack_arrays(make(seed, min(pairs, _PAIRS_PER_FIGHT))))
        parts.append(unpack_arrays(cache.read_bytes()))
    columns = (np.concatenate([part.pop(name) for part in parts]) for name in PainterDataset.__annotations__)
    return PainterDataset(*map(torch.from_numpy, columns)), parts[0]


def dataset_of(
    shot: Shot, pictures: Array, looks: Array, sun: Array = SUN, stand_ins: StandIns | None = None
) -> dict[str, Array]:
    """For a shot whose views come in pairs."""
    views, (height, width) = list(shot.views.values()), pictures.shape[1:3]
    with Rasteriser(shot.skeletons, shot.terrain, (width, height)) as rasteriser:
        seen = [rasteriser.draw(view, sun=sun) for view in views]
    lasts = [
        carried(shot, seen[i], views[i], views[i ^ 1], seen[i ^ 1].labels, pictures[i ^ 1]) for i in range(len(views))
    ]
    return {
        "conditioning": np.array(
            [conditioning_of(each, view.camera, sun, stand_ins) for each, view in zip(seen, views, strict=True)],
            np.float16,
        ),
        "pictures": pictures,
        "lasts": np.array(lasts),
        "references": np.array([small_reference(picture) for picture in pictures]),
        "looks": looks,
    }


def _fight(dynamics: Dynamics, skins: Sequence[Skin], render: Renderer, seed: int, pairs: int) -> dict[str, Array]:
    """Half of its pairs are in the named looks, and half in mixed ones."""
    random, frames = np.random.default_rng(seed), (0, round(30 * _SECONDS_PER_PAIR * pairs))
    take = simulate(dynamics, Choreography(frames, seed=seed), rolling_arena(seed, slope=3.0 + 4 * (seed % 7)))
    shot = Shot.of_take(take)
    shot = shot.with_views([view for _, view in choose_pairs(shot, pairs, random)])
    looks = [*LOOKS.values(), *(mixed_look(random) for _ in range(_MIXED_LOOKS_PER_FIGHT))]
    named_count = max(pairs // 2, min(pairs, len(LOOKS)))
    named = np.arange(named_count) + seed
    mixed = np.arange(pairs) % _MIXED_LOOKS_PER_FIGHT
    numbers = np.sort(np.r_[named % len(LOOKS), len(LOOKS) + mixed][:pairs]).repeat(2)
    pictures = render(Shots(shot, SIZE, tuple(looks[number] for number in numbers), tuple(skins)))["pictures"]
    return dataset_of(shot, pictures, numbers + (numbers >= len(LOOKS)) * seed * _MIXED_LOOKS_PER_FIGHT)

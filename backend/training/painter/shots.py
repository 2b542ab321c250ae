"""Shots for the painter to learn from: moments of fights, each with a camera and a look."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ...archives import pack_arrays, unpack_arrays
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, yaw_matrix
from ...world.shots.camera import Camera
from ...world.shots.looks import Look, look_from_json
from ...world.shots.shot import Shot, View
from .skins import Skin

_OF_STAGES = ("whole_stage", "roughness", "quick_denoiser", "seed")


@dataclass(frozen=True)
class Shots:
    """What Blender is asked to render. Without skins it renders the user's own scene, which has a look already."""

    shot: Shot
    size: tuple[int, int]
    looks: tuple[Look, ...] = ()  # per view
    skins: tuple[Skin, ...] = ()  # per body
    samples: int = 8
    with_masks: bool = False  # also which body each pixel shows
    # What follows is for painters of version 2, which learn the whole stage: scenery, sky, ground detail and bounces.
    whole_stage: bool = False
    roughness: tuple[float, ...] = ()  # per view, of everything but the ground; by default, what the painter assumes
    quick_denoiser: bool = False  # its quickest settings, in place of Blender's usual ones
    seed: int = 0

    def to_bytes(self) -> bytes:
        return pack_arrays(self.to_arrays())

    def to_arrays(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("size", "samples", "with_masks", *_OF_STAGES)}
        arrays = {f"skin_{i}_{name}": value for i, skin in enumerate(self.skins) for name, value in vars(skin).items()}
        described = json.dumps({**settings, "looks": [asdict(look) for look in self.looks], "skins": len(self.skins)})
        return {**self.shot.to_arrays(), **arrays, "shots": described}

    @classmethod
    def from_bytes(cls, data: bytes) -> "Shots":
        return cls.from_arrays(unpack_arrays(data))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Shots":
        shots = json.loads(str(arrays["shots"]))
        skins = [Skin(*(arrays[f"skin_{i}_{name}"] for name in Skin.__annotations__)) for i in range(shots["skins"])]
        looks = tuple(look_from_json(look) for look in shots["looks"])
        return cls(
            Shot.from_arrays(arrays),
            tuple(shots["size"]),
            looks,
            tuple(skins),
            shots["samples"],
            shots["with_masks"],
            **{name: shots[name] for name in _OF_STAGES if name in shots},
        )


def choose_pairs(shot: Shot, count: int, random: np.random.Generator) -> list[tuple[int, View]]:
    """`count` pairs of neighbouring frames. Half keep the shot's camera, and half get one from anywhere."""
    frames, views = list(shot.views), []
    for index, row in enumerate(random.permutation(np.linspace(0, max(len(frames) - 2, 0), count).astype(int))):
        pair = [(frame, shot.views[frame]) for frame in (frames[row], frames[min(row + 1, len(frames) - 1)])]
        if index % 2:
            target = pair[0][1].points[random.integers(len(shot.skeletons))][0] + random.uniform(0.9, 1.8) * UP
            distance = np.exp(random.uniform(np.log(4), np.log(16)))
            eye = target + distance * (yaw_matrix(random.uniform(0, 2 * np.pi))[:, 2] + random.uniform(-0.05, 0.6) * UP)
            eye[1] = np.fmax(eye[1], shot.terrain.ground(eye, eye[1]).height + 1.2)
            camera = Camera.looking(eye, target, shot.aspect, random.uniform(22, 50))
            pair = [(frame, replace(view, camera=camera)) for frame, view in pair]
        views += pair
    return views

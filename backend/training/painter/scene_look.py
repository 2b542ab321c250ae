"""Finds the look whose plain shading comes nearest to the renders of a user's scene."""

from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from ...observation.shading.layers import PLAIN, PlainShader
from ...observation.shading.network import decoded
from ...world.geometry.arrays import Array
from ...world.shots.looks import Look, vectors
from ...world.shots.shot import Shot

_VIEWS, _SHRINK, _ROUNDS = 4, 4, 30
_BLACK, _GREY = (0.0, 0.0, 0.0), 0.3
_UNLIT = Look(_BLACK, _BLACK, _BLACK, (_BLACK,) * 3, _BLACK, clouds=0.0, haze=1 / 400, relief=0.3)
_LIGHTS = {"horizon": 1.0, "zenith": 1.0, "sunlight": np.pi}  # each at a strength that lights about as much
_TONES = np.array([[0.85], [1.0], [1.15], [1.0]])  # of the three ground colours and the rock


def fitted_look(shot: Shot, pictures: Array) -> Look:
    """Plain shading is linear in each light and nearly so in the ground's colour, so the two are solved for in turn."""
    rows = np.unique(np.linspace(0, len(pictures) - 1, _VIEWS).astype(int))
    small = functional.avg_pool2d(decoded(torch.tensor(pictures[rows]).permute(0, 3, 1, 2) / 255), _SHRINK).numpy()
    probes = [
        _with_ground(replace(_UNLIT, **{name: (strength,) * 3}), np.full(3, ground))  # type: ignore[arg-type]
        for ground in (0.0, _GREY)
        for name, strength in _LIGHTS.items()
    ]
    with PlainShader(shot.skeletons, shot.terrain, (small.shape[3], small.shape[2])) as shader:
        views = [list(shot.views.values())[row] for row in rows]
        drawn = np.array([[shader.draw(view, look)[PLAIN] for look in probes] for view in views], float)
    bare, grey = np.nan_to_num(drawn).transpose(1, 2, 0, 3, 4).reshape(2, len(_LIGHTS), 3, -1)
    by_channel = [
        _solved(bare[:, each].T, (grey - bare)[:, each].T / _GREY, small[:, each].ravel()) for each in range(3)
    ]
    *lights, ground = np.transpose(by_channel)
    horizon, zenith, sunlight = vectors(np.array(lights) * np.array([*_LIGHTS.values()])[:, None])
    return _with_ground(replace(_UNLIT, horizon=horizon, zenith=zenith, sunlight=sunlight), ground)


def _solved(bare: Array, by_ground: Array, wanted: Array) -> Array:
    """The lights and the ground's colour, none negative, for which (bare + ground * by_ground) @ lights is `wanted`."""
    lights, ground = np.full(len(_LIGHTS), 0.5), _GREY
    for _ in range(_ROUNDS):
        basis = bare + ground * by_ground
        for index, column in enumerate(basis.T):
            lights[index] = max(lights[index] + column @ (wanted - basis @ lights) / (column @ column + 1e-3), 0)
        lit = by_ground @ lights
        ground = np.clip(ground + lit @ (wanted - basis @ lights) / (lit @ lit + 1e-3), 0, 1)
    return np.r_[lights, ground]


def _with_ground(look: Look, colour: Array) -> Look:
    low, middle, high, rock = vectors(_TONES * colour)
    return replace(look, ground=(low, middle, high), rock=rock)

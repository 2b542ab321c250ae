"""Raw 16-bit heights. Nothing in the file gives their byte order or sign, but read wrongly they are far rougher."""

import math

import numpy as np

from ...geometry.arrays import Array
from .height_maps import Doubt, HeightMap, check_size

_SAMPLED_LINES = 64  # rows, and as many columns
_FEWEST_TO_JUDGE = 4  # samples on a side
_FEWEST_FOR_NOISE = 16  # samples on a side
_CLEARLY = 2.0  # times smoother
_NOISE = 1.25  # steps over spread; it is 1.41 for random numbers
_WRAP, _SMOOTH = 60_000, 4096  # levels: a step from -1 to 0 when it is read unsigned, and the largest true step


def raw_height_map(data: bytes) -> HeightMap:
    side = math.isqrt(len(data) // 2)
    if 2 * side * side != len(data) or side < 2:
        depths = [8 * size for size in (1, 4) if data and size * math.isqrt(len(data) // size) ** 2 == len(data)]
        hint = f", though they could be one of {' or '.join(map(str, depths))} bits" if depths else ""
        raise ValueError(f"{len(data)} bytes are not a square of 16-bit heights{hint}")
    check_size(side, side)
    little, big = (np.frombuffer(data, kind).reshape(side, side) for kind in ("<u2", ">u2"))
    if side < _FEWEST_TO_JUDGE:
        return HeightMap(little, False)
    little, big = _signed_if_it_wraps(little), _signed_if_it_wraps(big)
    # Both tests, since a few spikes on gentle ground can fool the first, and 8-bit data the second.
    swapped = _CLEARLY * _roughness(big) < _roughness(little) and _steps(big).mean() < _steps(little).mean()
    values, doubts = big if swapped else little, []
    if values.dtype.kind == "i":
        doubts.append(Doubt("its heights were taken to be signed, since they would otherwise jump from 0 to 65535"))
    if side >= _FEWEST_FOR_NOISE and _roughness(values) > _NOISE:
        doubts.append(Doubt("it looks like noise in either byte order; check that it holds 16-bit heights"))
    return HeightMap(values, False, doubts=tuple(doubts))


def _lines(values: Array) -> Array:
    every = max(len(values) // _SAMPLED_LINES, 1)
    return np.concatenate([values[::every], values[:, ::every].T]).astype(float)


def _steps(values: Array) -> Array:
    return np.abs(np.diff(_lines(values)))


def _roughness(values: Array) -> float:
    return math.sqrt(np.mean(_steps(values) ** 2)) / (float(_lines(values).std()) or 1.0)


def _signed_if_it_wraps(values: Array) -> Array:
    signed = values.view(values.dtype.str.replace("u", "i"))
    wraps = _steps(values).max() > _WRAP and _steps(signed).max() < _SMOOTH
    return signed if wraps and _lines(signed).min() < -1 else values  # -1 alone is a wall of the full height

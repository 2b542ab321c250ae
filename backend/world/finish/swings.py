"""Eases each footstep with a look ahead. The loop only learns that a foot lands as it does, and so stops it dead."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import unit, without_flips

_PASSES = 2  # each reads two steps either way
_GAIN = 1 / 9  # of the fourth difference. From 1/8 on, the passes would not settle


def eased_swings(prints: Array, planted: Array, clearance: float) -> Array:
    """The footprints (T, legs), with those in the air moved to where the foot accelerates less. Planted ones stay.

    No foot is eased down to less than `clearance` metres, since it would then be seen to slide.
    """
    eased = prints.copy()
    is_free = ~planted & np.isfinite(prints["gap"])
    gaps = np.nan_to_num(prints["gap"], posinf=0.0)
    eased["place"] = _eased(prints["place"], is_free[..., None])
    eased["turn"] = unit(_eased(without_flips(prints["turn"]), is_free[..., None]))
    eased["gap"][is_free] = np.maximum(_eased(gaps, is_free), np.minimum(gaps, clearance))[is_free]
    return eased


def _eased(values: Array, is_free: Array) -> Array:
    """Values by step, after a few passes of descent on the sum of their squared accelerations."""
    values = values.copy()
    for _ in range(_PASSES if len(values) > 4 else 0):
        values[2:-2] -= np.where(is_free[2:-2], _GAIN * np.diff(values, 4, axis=0), 0.0)
    return values

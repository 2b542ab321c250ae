"""Cells that mean "no data" in a file that does not say so."""

import numpy as np

from ...geometry.arrays import Array
from .height_maps import NO_HEIGHT, Doubt
from .plausibility import HIGHEST

_LOW_MARKS = (-999, -999.9, -999.99, -8888, -9998, -9999, -9999.9, -9999.99, -32766, -32767, -32768, -99999, -999999)
_HIGH_MARKS = (9999, 32767, 55537, 65535, 99999, 999999)  # 55537 is -9999 in 16 unsigned bits
_MARKS = np.array([*_LOW_MARKS, *_HIGH_MARKS], np.float32)
_HUGE = 9_999_999  # every number from here on may be a mark
_GAP = 500.0  # in the file's unit: a mark lies at least so far from every true height
_CLIFF = 100.0  # in the file's unit: from here on, a drop to exactly 0 is suspect


def without_voids(values: Array, surveyed: bool) -> tuple[Array, tuple[Doubt, ...]]:
    """Usual marks become NaN where they lie far from all other heights. So does 0, if the map is of a real place."""
    ends = np.array([np.fmin.reduce(values, None), np.fmax.reduce(values, None)], float)
    if not _may_be_mark(ends).any() and (ends[0] != 0 or ((values > 0) & (values <= _CLIFF)).any()):
        return values, ()
    marked = _may_be_mark(values)
    others = ~marked & (values != 0) & np.isfinite(values)
    if not others.any() and not (values == 0).any():
        return values, ()
    lowest, highest = (float(end(values[others])) if others.any() else 0.0 for end in (np.min, np.max))
    relief = highest - lowest
    # Grey levels may end at a high mark, so those must lie further off than the low ones.
    void = (values < min(lowest, 0) - max(_GAP, relief / 4)) | (values > highest + max(_GAP, relief))
    void &= marked & (others.any() | (values < 0))
    doubts = []
    if lowest > max(_CLIFF, relief) and highest < HIGHEST and (zeros := values == 0).any():
        if surveyed and lowest > _GAP:
            void |= zeros
        else:
            fix = "if that means no data, mark it so in the file"
            doubts.append(Doubt(f"0 is the height of {_cells(zeros)}, and all others are {lowest:g} or more; {fix}"))
    if (unusual := void & (np.abs(values.astype(float, copy=False)) < NO_HEIGHT)).any():
        marks = " and ".join(f"{mark:.7g}" for mark in np.unique(values[unusual])[:4])
        doubts.append(Doubt(f"{marks} in {_cells(unusual)} was taken to mean no data, which leaves a hole"))
    return np.where(void, np.nan, values) if void.any() else values, tuple(doubts)


def _may_be_mark(values: Array) -> Array:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32, copy=False)
    return np.isin(single, _MARKS) | (np.abs(single) >= _HUGE)


def _cells(mask: Array) -> str:
    count = int(mask.sum())
    return f"{count:,} cell" + "s" * (count != 1)

"""Inertia: no joint may change speed more abruptly than it does in the clips of the actions that are playing."""

import numpy as np

from .actions import Playing
from .rotations import Array, length
from .skeleton import HIPS, ROOT, Skeleton

_HEADROOM, _SLACK = 1.2, 0.011  # the limit is the clips' largest second difference times the first, plus the second
_SETTLING = 0.6  # a lag dies away with this double pole: critically damped, in about six steps
_HIPS_LAG, _LAG_PER_METRE = 0.12, 0.35  # of the leg's length, and per metre from the hips: keys must still be obeyed


class Smoother:
    """One body's recent motion. A joint that is asked to jerk lags behind, then catches up; otherwise it is exact."""

    def __init__(self, skeleton: Skeleton) -> None:
        reach = skeleton.ancestry[:, HIPS + 1 :] @ skeleton.lengths[HIPS + 1 :]
        self._max_lag = (_HIPS_LAG * skeleton.leg_length + _LAG_PER_METRE * reach)[:, None]
        self._max_lag[ROOT] = 0.0
        self._past: list[tuple[Array, Array]] = []  # the last two results, each with its lag

    def __call__(self, points: Array, playing: Playing, pace: float) -> Array:
        """This step's world points (P, 3), given those that the network wants."""
        lag = np.zeros_like(points)
        if len(self._past) == 2:
            (older, older_lag), (last, last_lag) = self._past
            coasting = 2 * last - older
            change = points + 2 * _SETTLING * last_lag - _SETTLING**2 * older_lag - coasting
            jolts = [np.array(p.action.jolts) * max(p.rate(pace), 1) ** 2 for p in (playing, playing.outgoing) if p]
            change = _limited(change, _HEADROOM * np.max(jolts, axis=0)[:, None] + _SLACK)
            lag = _limited(coasting + change - points, self._max_lag)
        self._past = [*self._past[-1:], (points + lag, lag)]
        return points + lag


def _limited(vectors: Array, most: Array) -> Array:
    return vectors * np.minimum(1.0, most / np.maximum(length(vectors), 1e-12))

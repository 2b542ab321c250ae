"""Inertia: how abruptly a joint may change speed, and corrections that fade out instead of ending at once."""

from dataclasses import dataclass

import numpy as np

from ..body.actions import Playing
from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import dot, length
from ..geometry.rows import Rows

_HEADROOM, _SLACK = 1.1, 0.010  # the limit is the clips' largest second difference times the first, plus the second
_SETTLING = 0.6  # a lag dies away with this double pole: critically damped, in about six steps
_HIPS_LAG, _LAG_PER_METRE = 0.2, 0.35  # of the leg's length, and per metre from the hips: keys must still be obeyed


def clip_jolts(playing: Playing, pace: float) -> Array:
    """Each joint's largest second difference (2, P) in the clips that are playing: metres, and radians of twist."""
    jolts = playing.action.limits * max(playing.rate(pace), 1) ** (1 if playing.action.loops else 2)
    return np.maximum(jolts, clip_jolts(playing.outgoing, pace)) if playing.outgoing else jolts


def jolt_limits(playing: Playing, pace: float) -> Array:
    """Metres a step, each step (P, 1), by which each joint may change its velocity."""
    return _HEADROOM * clip_jolts(playing, pace)[0][:, None] + _SLACK


@dataclass(frozen=True, eq=False)
class Follower(Rows):
    """Points (N, K, 3) that chase targets. They lag while a target jerks, and are otherwise exact."""

    points: Array
    velocity: Array
    lag: Array
    last_lag: Array

    @classmethod
    def resting(cls, points: Array) -> "Follower":
        return cls(points, *np.zeros((3, *points.shape)))

    @property
    def straying(self) -> Array:
        """The speed (N, K, 1), relative to its target, of each point that is moving away from it."""
        drift = self.lag - self.last_lag
        return length(drift) * (dot(drift, self.lag) > 0)

    @property
    def next_lag(self) -> Array:
        """What is left of the lag on the next step, if nothing limits the points."""
        return 2 * _SETTLING * self.lag - _SETTLING**2 * self.last_lag

    def towards(self, wanted: Array, limits: Array, along: Array) -> Array:
        """The next points, accelerating only `along` the axes that are 1."""
        coasting = self.points + self.velocity
        return coasting + limited((wanted - coasting) * along, limits)

    def arrived(self, points: Array, targets: Array) -> "Follower":
        return Follower(points, points - self.points, points - targets, self.lag)


class Smoother:
    """Carries one body's corrections into the next steps, where they die away.

    It sets no limit on acceleration: a joint that is moving fast when a calm action begins would overshoot by metres.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self._max_lag = (_HIPS_LAG * skeleton.leg_length + _LAG_PER_METRE * skeleton.reach)[:, None]
        self._max_lag[ROOT] = 0.0

    def __call__(self, joints: Follower, targets: Array) -> Array:
        """This step's world points (N, P, 3), given those that the network wants."""
        return targets + limited(joints.next_lag, self._max_lag)


def limited(vectors: Array, most: Array | float) -> Array:
    return vectors * np.minimum(1.0, most / np.maximum(length(vectors), 1e-12))

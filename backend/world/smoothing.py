"""Inertia: how abruptly a joint may change speed, and corrections that fade out instead of ending at once."""

import numpy as np

from .actions import Playing
from .rotations import Array, dot, length
from .skeleton import ROOT, Skeleton

_HEADROOM, _SLACK = 1.1, 0.010  # the limit is the clips' largest second difference times the first, plus the second
_SETTLING = 0.6  # a lag dies away with this double pole: critically damped, in about six steps
_HIPS_LAG, _LAG_PER_METRE = 0.2, 0.35  # of the leg's length, and per metre from the hips: keys must still be obeyed


def clip_jolts(playing: Playing, pace: float) -> tuple[Array, Array]:
    """Each joint's largest second difference (P,) in the clips that are playing: metres, and radians of twist."""
    jolts = [
        np.array([each.action.jolts, each.action.twists]) * max(each.rate(pace), 1) ** (1 if each.action.loops else 2)
        for each in (playing, playing.outgoing)
        if each
    ]
    metres, degrees = np.max(jolts, axis=0)
    return metres, np.radians(degrees)


def jolt_limits(playing: Playing, pace: float) -> Array:
    """Metres a step, each step (P, 1), by which each joint may change its velocity."""
    return _HEADROOM * clip_jolts(playing, pace)[0][:, None] + _SLACK


class Follower:
    """Points that chase targets with limited acceleration. They lag while a target jerks, and are otherwise exact."""

    def __init__(self, points: Array) -> None:
        self.points, self.velocity = points, np.zeros_like(points)
        self._lags = [np.zeros_like(points)] * 2

    @property
    def drift(self) -> Array:
        """Velocity relative to the targets."""
        return self._lags[1] - self._lags[0]

    @property
    def straying(self) -> Array:
        """Whether each point (N, 1) is moving away from its target."""
        return dot(self.drift, self._lags[1]) > 0

    def chasing(self, targets: Array) -> Array:
        """Where the points would go next, without a limit: to the targets, but for a lag that is dying away."""
        return targets + 2 * _SETTLING * self._lags[1] - _SETTLING**2 * self._lags[0]

    def towards(self, wanted: Array, limits: Array, along: Array | float = 1.0) -> Array:
        """The next points, accelerating only `along` the axes that are 1."""
        coasting = self.points + self.velocity
        return coasting + limited(np.multiply(wanted - coasting, along), limits)

    def correct(self, points: Array) -> None:
        """A later rule moved the points, on the step that they have just arrived in."""
        moved = points - self.points
        self.points, self.velocity, self._lags = points, self.velocity + moved, [self._lags[0], self._lags[1] + moved]

    def arrive(self, points: Array, targets: Array) -> None:
        self.points, self.velocity, self._lags = points, points - self.points, [self._lags[1], points - targets]


class Smoother:
    """Carries one body's corrections into the next steps, where they die away. Call it once a step.

    It sets no limit on acceleration: a joint that is moving fast when a calm action begins would overshoot by metres.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self._max_lag = (_HIPS_LAG * skeleton.leg_length + _LAG_PER_METRE * skeleton.reach)[:, None]
        self._max_lag[ROOT] = 0.0
        self._joints: Follower | None = None

    def __call__(self, targets: Array) -> Array:
        """This step's world points (P, 3), given those that the network wants."""
        if self._joints is None:
            return targets.copy()
        return targets + limited(self._joints.chasing(targets) - targets, self._max_lag)

    def remember(self, points: Array, targets: Array) -> None:
        """Where the later rules left the joints."""
        self._joints = self._joints or Follower(points)
        self._joints.arrive(points, targets)


def limited(vectors: Array, most: Array | float) -> Array:
    return vectors * np.minimum(1.0, most / np.maximum(length(vectors), 1e-12))

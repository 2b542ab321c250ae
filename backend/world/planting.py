"""Foot planting: a foot in contact holds its place, and steps to catch up when the body has moved too far from it."""

import numpy as np

from .clearance import sole_clearance
from .kinematics import knee_directions, place_feet, stand_on
from .rotations import LEVEL, UP, Array, length
from .skeleton import HIPS, Skeleton
from .smoothing import Follower, limited
from .terrain import Terrain

# As shares of the leg's length.
_MAX_LAG = 0.3  # between a held toe and where the pose wants it
_SETTLED = 0.08  # a foot that is catching up may land once it is this close to the pose
_MAX_REACH_DOWN = 0.25
_SAG, _MAX_HIP_DROP = 0.06, 0.2

_BRAKING = 0.5  # share of its drift that a foot may always lose in a step
_STEP_HEIGHT = 0.6  # metres of lift per metre that a foot has still to catch up
_KNEE_SHARE = 0.75  # a foot's jolt is magnified at the knee, so the foot gets this share of the knee's limit
HOVER = 0.014  # metres: a foot that is not planted stays this far off the ground, so that it never drags
_HELD = 0.002  # metres: a foot further than this from its place is not planted


class FootPlanter:
    """One body's memory of where its feet are. Call it once a step.

    A foot has inertia like any joint: it brakes just above the ground before it is planted, and leaves gradually.
    """

    def __init__(self, skeleton: Skeleton, terrain: Terrain) -> None:
        self._skeleton, self._terrain = skeleton, terrain
        self._standing = np.zeros(len(skeleton.legs), bool)
        self._toes: Follower | None = None

    def __call__(self, points: Array, raw: Array, contact: Array, limits: Array, slack: float = 1.0) -> Array:
        """Plant, in `points` (1, P, 3), the feet that `contact` (legs,) puts on the ground. Returns those that hold.

        `raw` (P, 3) is the pose as the network gave it. With less `slack`, a foot steps sooner to keep up with it.
        """
        skeleton, size = self._skeleton, self._skeleton.leg_length
        now, posed = points[0, skeleton.toes], raw[skeleton.toes]
        toes = self._toes = self._toes or Follower(posed)
        limits = np.array(
            [
                np.minimum(limits[skeleton.subtrees[leg.end]].min(0), _KNEE_SHARE * limits[leg.middle])
                for leg in skeleton.legs
            ]
        )
        standing = self._bearing(toes, posed, contact, slack * size)
        wanted = np.where(standing[:, None], toes.points, toes.chasing(posed))
        # The clips of a body that stands still would never stop a foot that is moving, and it would fly off.
        limits = np.maximum(limits, _BRAKING * length(toes.drift) * toes.straying)
        level = toes.towards(wanted, limits, along=LEVEL) * LEVEL
        shifts = limited(level - posed * LEVEL, 1.5 * _MAX_LAG * size)

        floor = now[:, 1] - sole_clearance(skeleton, self._terrain, points, ((posed + shifts - now) * LEVEL)[None])[0]
        standing &= posed[:, 1] - floor < _MAX_REACH_DOWN * size
        still = standing & (length((posed + shifts - toes.points) * LEVEL)[:, 0] < _HELD)
        lowest = floor + np.where(still, 0.0, HOVER)
        stepping = np.maximum(wanted[:, 1], floor + np.minimum(_STEP_HEIGHT * length(shifts)[:, 0], 0.15 * size))
        height = toes.towards(np.where(standing, lowest, stepping)[:, None], limits, along=UP)[:, 1]
        shifts[:, 1] = np.maximum(height, lowest) - posed[:, 1]

        # The hips sink for low ground, but hardly for a trailing foot: that one lifts instead, or a run would squat.
        sag = min(_SAG * size + np.max((posed[:, 1] - floor)[standing], initial=0.0), _MAX_HIP_DROP * size)
        sag = max(sag - max(raw[HIPS, 1] - points[0, HIPS, 1], 0.0), 0.0)
        knees = knee_directions(skeleton, raw[None])
        stand_on(skeleton, points, (posed + shifts - now)[None], standing, knees, sag)
        toes.arrive(points[0, skeleton.toes], posed)
        reached = length(toes.points - posed - shifts)[:, 0] < _HELD
        self._standing = standing & (reached | ~still)
        return still & reached & (toes.points[:, 1] - floor < _HELD)

    def correct(self, points: Array) -> None:
        """Where the later rules left the body (P, 3)."""
        if self._toes:
            self._toes.correct(points[self._skeleton.toes])

    def remember(self, points: Array, raw: Array, planted: Array) -> None:
        """In place of a call, for a step that is replayed."""
        self._toes = self._toes or Follower(points[self._skeleton.toes])
        self._toes.arrive(points[self._skeleton.toes], raw[self._skeleton.toes])
        self._standing = planted

    def _bearing(self, toes: Follower, posed: Array, contact: Array, size: float) -> Array:
        """Which feet hold their place on this step."""
        lag = length((toes.points - posed) * LEVEL)[:, 0]
        landing = length((toes.chasing(posed) - posed) * LEVEL)[:, 0] < _SETTLED * size
        standing = contact & np.where(self._standing, lag < _MAX_LAG * size, landing)
        # A foot that has lagged too far waits, while it can, for another to come down.
        waiting = contact & self._standing & (lag < 1.4 * _MAX_LAG * size) & (lag == lag.min())
        return standing if standing.any() else waiting


def replant(skeleton: Skeleton, terrain: Terrain, points: Array, toes: Array, planted: Array) -> None:
    """Put the `planted` (N, legs) feet of `points` back on the ground at `toes` (N, legs, 3), in place."""
    shifts = (toes - points[:, skeleton.toes]) * [1.0, 0.0, 1.0] * planted[..., None]
    soles = sole_clearance(skeleton, terrain, points, shifts)
    shifts[..., 1] = np.where(planted & (soles < _MAX_REACH_DOWN * skeleton.leg_length), -soles, 0.0)
    place_feet(skeleton, points, shifts, _MAX_HIP_DROP * skeleton.leg_length)

"""The rules that correct one body's pose inside the loop, in their order."""

import numpy as np

from .actions import Playing
from .bridge import fit_rigid
from .choreography import Rules
from .collider import collide
from .deflection import deflect
from .easing import Easer
from .kinematics import point_elbows
from .planting import FootPlanter
from .rotations import Array
from .skeleton import Skeleton
from .smoothing import Smoother, jolt_limits
from .terrain import Terrain

_EASY_CADENCE = 1.1  # a gait that is driven faster than this has to stop and start its feet much harder than its clip


class PoseRules:
    """Call it, or `remember`, once a step."""

    def __init__(self, switches: Rules, skeleton: Skeleton, terrain: Terrain) -> None:
        self._switches, self._skeleton, self._terrain = switches, skeleton, terrain
        self._smoother, self._planter = Smoother(skeleton), FootPlanter(skeleton, terrain)
        self._easer = Easer(skeleton, terrain)
        self._elbows = np.zeros((len(skeleton.arms), 3))

    def __call__(
        self, points: Array, facing: Array, contact: Array, playing: Playing, pace: float, slack: float = 1.0
    ) -> tuple[Array, Array]:
        """Corrected world points (P, 3), and which feet are planted. `facing` is the root's rotation."""
        switches, limits = self._switches, jolt_limits(playing, pace)
        rows = (self._smoother(points) if switches.inertia else points.copy())[None]
        if switches.rigid:
            rows = fit_rigid(self._skeleton, rows)
            if switches.inertia:
                self._elbows = point_elbows(self._skeleton, rows[0], points, self._elbows)
        haste = max(playing.rate(pace) / _EASY_CADENCE, 1.0) ** 3 if playing.action.loops else 1.0
        planted = self._planter(rows, points, contact, haste * limits, slack) if switches.feet else contact
        if switches.ground:
            collide(self._skeleton, self._terrain, rows)
        if switches.inertia and switches.rigid:
            rows[0] = self._easer(rows[0].copy(), facing, planted, playing, points)
        if switches.walls:
            deflect(self._skeleton, self._terrain, rows)
        self._smoother.remember(rows[0], points)
        self._planter.correct(rows[0])
        return rows[0], planted

    def remember(self, points: Array, raw: Array, facing: Array, planted: Array) -> None:
        """Take `points` as this step's result, where the network wanted `raw`, so that the next step joins on."""
        self._smoother.remember(points, raw)
        self._planter.remember(points, raw, planted)
        self._easer.remember(points, facing)

"""The rules that correct one body's pose inside the loop, in their order."""

from .actions import Playing
from .bridge import fit_rigid
from .choreography import Rules
from .collider import collide
from .deflection import deflect
from .planting import FootPlanter
from .rotations import Array
from .skeleton import Skeleton
from .smoothing import Smoother, jolt_limits
from .terrain import Terrain


class PoseRules:
    """Call it once a step. The terrain comes last, so that nothing can push a joint back into it."""

    def __init__(self, switches: Rules, skeleton: Skeleton, terrain: Terrain) -> None:
        self._switches, self._skeleton, self._terrain = switches, skeleton, terrain
        self._smoother, self._planter = Smoother(skeleton), FootPlanter(skeleton, terrain)

    def __call__(self, points: Array, contact: Array, playing: Playing, pace: float) -> tuple[Array, Array]:
        """Corrected world points (P, 3), and which feet are planted."""
        limits = jolt_limits(playing, pace)
        rows = (self._smoother(points, limits) if self._switches.inertia else points.copy())[None]
        if self._switches.rigid:
            rows = fit_rigid(self._skeleton, rows)
        planted = self._planter(rows, points, contact, limits) if self._switches.feet else contact
        if self._switches.ground:
            collide(self._skeleton, self._terrain, rows)
        if self._switches.walls:
            deflect(self._skeleton, self._terrain, rows)
        self._smoother.remember(rows[0], points)
        return rows[0], planted

"""What stays the same from one step of a fight to the next."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ..body.bodies import Bodies
from ..body.skeleton import Skeleton
from ..choreography.choreography import Choreography, Rules
from ..solver.parts import Parts, parts_of
from ..solver.solver import Solver
from ..terrain.terrain import Terrain


@dataclass(frozen=True)
class Setting:
    """Who fights, on what ground and under which rules. Its tuples are by fighter."""

    bodies: Bodies
    skeletons: tuple[Skeleton, ...]
    parts: tuple[Parts, ...]
    solvers: tuple[Solver, ...]
    teams: tuple[int, ...]
    weights: tuple[float, ...]  # how far physics holds, from 0 to 1
    terrain: Terrain
    rules: Rules
    leash: float  # metres that a free fighter may get from its target

    @classmethod
    def of(cls, bodies: Bodies, choreography: Choreography, terrain: Terrain) -> "Setting":
        skeletons = tuple(body.skeleton for body in bodies)
        return cls(
            bodies=bodies,
            skeletons=skeletons,
            parts=tuple(parts_of(each) for each in skeletons),
            solvers=tuple(Solver(each, terrain) for each in skeletons),
            teams=tuple(choreography.teams),
            weights=choreography.weights,
            terrain=terrain,
            rules=choreography.rules,
            leash=choreography.separation_cap or math.inf,
        )

    def on(self, frame: float) -> "Setting":
        """With the set as it is on a fractional scene frame."""
        if not self.terrain.movers:
            return self
        return replace(self, solvers=tuple(each.on(frame) for each in self.solvers), terrain=self.terrain.on(frame))

    @cached_property
    def indices(self) -> range:
        """Each fighter's place in every array."""
        return range(len(self.bodies))

"""Compiles the loop ahead of the first fight, by playing a short one that uses all of it."""

from dataclasses import replace

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..world.choreography.choreography import Choreography, Hit, Lock
from ..world.solver.compiling import compiling_reported
from ..world.terrain.arena import rolling_arena
from .simulate import simulate

_FRAMES, _LOCKED, _HIT_FRAME = (1, 60), (1, 10), 50


def compile_loop(dynamics: Dynamics, progress: Progress) -> None:
    """It reports only while it compiles, and takes a moment if the cache is complete."""
    free, hills = Choreography(_FRAMES), rolling_arena(0, slope=10, size=32)
    attacks = ((body.name, attack) for body in dynamics.cast_of(free) for attack in body.actions if attack.impact)
    hits = [Hit(_HIT_FRAME, name, attack.name) for name, attack in attacks][-1:]
    with compiling_reported(progress):
        take = simulate(dynamics, free, hills)
        directed = replace(free, hits=tuple(hits), locks=(Lock(_LOCKED, "take"),))
        simulate(dynamics, directed, hills, sources={"take": take})

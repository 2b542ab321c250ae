"""Compiles the loop ahead of the first fight, by playing a short one that uses all of it."""

from dataclasses import replace

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..world.body.grips.leaning import Lean
from ..world.choreography.choreography import Choreography, Hit, Lock
from ..world.grabs.reaching import leaned, own_points, reaching
from ..world.solver.compiling import compiling_reported
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from .simulate import simulate

_FRAMES = (1, 120)
_LOCKED = (1, 10)
_HIT_FRAME = 100
_FPS = 60  # high enough for frames that lie between the finish's knots


def compile_loop(dynamics: Dynamics, progress: Progress) -> None:
    """Play a free fight, and then one with a kill and a lock. Progress is reported only while something compiles."""
    free = Choreography(_FRAMES, _FPS)
    hills = rolling_arena(0, slope=10, size=32)
    attacks = ((body.name, attack) for body in dynamics.cast_of(free) for attack in body.actions if attack.impact)
    hits = [Hit(_HIT_FRAME, name, attack.name, reaction="death") for name, attack in attacks][-1:]
    with compiling_reported(progress):
        take = simulate(dynamics, free, hills)
        directed = replace(free, hits=tuple(hits), locks=(Lock(_LOCKED, "take"),))
        simulate(dynamics, directed, hills, sources={"take": take})
        _pose_as_in_grab(take)


def _pose_as_in_grab(take: Take) -> None:
    """Not every pack has a body that can grab."""
    skeleton, pose = take.cast[0].skeleton, take.bodies[0].pose[0].widened()
    limb = skeleton.limbs[0]
    reaching(skeleton, leaned(skeleton, pose, Lean()), limb, own_points(skeleton, pose)[limb.end], 1.0)

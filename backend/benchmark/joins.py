"""Where stored rows meet new ones: either side of a lock, and where a run goes on from a reopened take."""

from dataclasses import replace

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.bridge import world_points
from ..world.choreography.choreography import ActionKey, Choreography, Lock, Track
from ..world.report.pops import jolt_ratios
from ..world.state import BODIES
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena


def join_jolt(take: Take, body: int, step: int) -> float:
    """The worst jolt between `step` and the one before it, as a share of what counts as a pop."""
    pose = take.bodies[body].pose
    return float(jolt_ratios(take.cast[body], pose, take.actions[:, body], np.array([step]))[0])


def joins(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    """Free fights of 9 s, run again with another seed around a lock, and from their middle with one more key."""
    jolts: dict[str, list[bool]] = {"into_lock": [], "out_of_lock": [], "resumed": []}
    drift = 0.0
    for seed in range(count):
        progress("Joins", seed / count)
        terrain, fight = rolling_arena(HELD_OUT + seed, slope=15), Choreography((0, 270), seed=seed)
        first = simulate(dynamics, fight, terrain)
        edited = replace(fight, seed=seed + count, locks=(Lock((150, 210), "first"),))
        locked = simulate(dynamics, edited, terrain, sources={"first": first})
        resumed = simulate(
            dynamics, replace(fight, hunter=Track(actions=(ActionKey(225, "roll"),))), terrain, base=first
        )
        for body in range(len(BODIES)):
            for name, take, step in zip(jolts, (locked, locked, resumed), (100, 141, 150), strict=True):
                jolts[name].append(join_jolt(take, body, step) > 1)
            integrated = world_points(locked.state, locked.origins[body], body)
            drift = max(drift, float(np.abs(integrated - locked.bodies[body].points).max()))
    pops = {f"pops_{name}": float(np.sum(popped)) for name, popped in jolts.items()}
    return {"joins_of_each_kind": 2.0 * count, **pops, "largest_drift": drift}

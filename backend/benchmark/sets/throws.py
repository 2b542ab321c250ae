"""Random throws and shots at moving targets: how many touch their part, and how a prop sits in the hand before."""

import math
from typing import Any

import numpy as np

from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.simulate import simulate
from ...training.simulator.record import HELD_OUT
from ...world.body.skeleton import ROOT
from ...world.choreography.choreography import Choreography
from ...world.choreography.file import parse_choreography
from ...world.geometry import axes
from ...world.geometry.arrays import Array
from ...world.geometry.boxes import CORNERS, Box, grips_of
from ...world.geometry.rotations import length
from ...world.report.prop_problems import prop_hit
from ...world.take.take import Take
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain

_RATES = (24, 25, 30, 60, 23.976)
_METRES = (3.0, 30.0)
_FASTEST_TARGET = 3.5  # metres a second
_SLOPE = 6  # degrees, of the ground in every other pair of trials
_PICK_UP, _THROW_LANDS, _SHOT_LANDS = 2.0, 5.6, 2.6  # seconds into the fight
_SIZES = ((0.35, 0.35, 0.45), (0.09, 0.09, 0.12), (0.07, 0.07, 0.32), (0.9, 0.05, 0.05), (0.4, 0.3, 0.06))
_PARTS = {
    "hunter": ("head", "chest", "spine_1", "forearm.L", "upper_arm.R", "thigh.L", "shin.R"),
    "monster": ("snout", "neck_1", "chest", "belly", "thigh.L", "tail_2"),
}


def random_launch(seed: int, terrain: Terrain) -> Choreography:
    """A throw for an even seed, and a shot for an odd one. The target is on a straight path, in any direction."""
    random = np.random.default_rng([seed, 2])
    fps = _RATES[seed % len(_RATES)]
    is_throw, body = seed % 2 == 0, "monster" if seed % 3 == 2 else "hunter"
    frame = round((_THROW_LANDS if is_throw else _SHOT_LANDS) * fps)
    last = frame + round(fps / 4)
    bearing = random.uniform(0, math.tau)
    metres = random.uniform(*_METRES) + 2.0 * (body == "monster")  # its root is that far behind its chest
    struck_at = metres * _level(bearing)
    course = bearing + random.choice([-1, 1]) * random.uniform(0.35, 0.65) * math.pi
    velocity = random.uniform(0.8, _FASTEST_TARGET) * _level(course) / fps
    path = [{"frame": each, "at": struck_at + (each - frame) * velocity} for each in (0, last)]
    hit = {"frame": frame, "by": "A", "on": "B", "action": "shoot", "part": str(random.choice(_PARTS[body]))}
    attacker: dict[str, Any] = {"name": "A", "body": "hunter", "weapon": {"kind": "bow"}, "start": {"at": [0, 0]}}
    fight: dict[str, Any] = {"frames": [0, last], "fps": fps, "seed": seed, "hits": [hit]}
    if is_throw:
        size = _SIZES[random.integers(len(_SIZES))]
        floor = terrain.lowest_floor(np.zeros(3))
        fight["props"] = [{"name": "Prop", "size": size, "at": [*axes.to_blender([0, floor + size[2] / 2, 0])]}]
        hit |= {"action": "throw", "with": "Prop"}
        attacker["start"] = {"at": random.uniform(1, 2.5) * _level(random.uniform(0, math.tau))}
        attacker["carries"] = [{"frames": [round(_PICK_UP * fps), frame], "prop": "Prop"}]
        attacker["weapon"] = None if seed % 4 else {}
    return parse_choreography({**fight, "fighters": [attacker, {"name": "B", "body": body, "path": path}]})


def _level(radians: float) -> Array:
    return np.array([math.cos(radians), math.sin(radians)])


def grip_errors(take: Take, prop: int = 0) -> tuple[float, float]:
    """Of a prop's first carry, in metres: the furthest that the fist gets from its grip, and the prop's jump.

    The jump is the most that a corner moves on to the frame of the pick-up or, beyond the fist's own move, off it.
    """
    motion = take.props[prop]
    rows = np.flatnonzero(motion.holders >= 0)
    holder = int(motion.holders[rows[0]])
    names = take.cast[holder].skeleton.names
    fists = take.bodies[holder].scene_points[rows][:, [names.index("fist.L"), names.index("fist.R")]]
    boxes = Box.at(motion.track, motion.size)
    gaps = length(boxes.placed(grips_of(motion.size))[rows, :, None] - fists[:, None])[..., 0]
    grip, hand = np.unravel_index(gaps[0].argmin(), gaps[0].shape)
    corners = boxes.placed(CORNERS * boxes.half)[rows[0] - 1 : rows[0] + 2]
    moves = np.diff(corners, axis=0) - np.array([np.zeros(3), fists[1, hand] - fists[0, hand]])[:, None]
    return float(gaps[:, grip, hand].max()), float(length(moves).max())


def throws_and_shots(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    """The figures of so many trials, of which half are throws. Lengths are in metres."""
    landed = reported = too_deep = 0
    distances, strays, jumps = [], [], []
    for seed in range(count):
        progress("Throws and shots", seed / count)
        terrain = rolling_arena(HELD_OUT + seed % 8, slope=_SLOPE) if seed // 2 % 2 else Terrain.flat()
        take = simulate(dynamics, random_launch(seed, terrain), terrain)
        hit = take.choreography.hits[0]
        result, problems = prop_hit(take, hit)
        landed += result.landed
        reported += not result.landed and bool(problems)
        too_deep += any(problem.kind == "deep_hit" for problem in problems)
        distances.append(math.dist(*(each.scene_points[take.row_of(hit.frame), ROOT] for each in take.bodies)))
        if hit.is_throw and (take.props[0].holders >= 0).any():
            stray, jump = grip_errors(take)
            strays.append(stray)
            jumps.append(jump)
    return {
        "trials": float(count),
        "landed": float(landed),
        "reported_missed": float(reported),
        "too_deep": float(too_deep),
        "nearest": min(distances),
        "furthest": max(distances),
        "pick_ups": float(math.ceil(count / 2)),
        "picked_up": float(len(strays)),
        "worst_grip": max(strays, default=0.0),
        "worst_jump": max(jumps, default=0.0),
    }

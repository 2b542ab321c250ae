"""A free hunter makes for one who waits somewhere else in a set. Does he get there, and by how long a way?"""

import math
from typing import NamedTuple

import numpy as np

from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.run import Run
from ...world.body.skeleton import ROOT
from ...world.choreography.choreography import ActionKey, Choreography, Fighter, Start
from ...world.geometry import axes
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, length
from ...world.routes.regions import Region, region_over
from ...world.routes.search import Query, cheapest_way
from ...world.routes.smoothing import smoothed
from ...world.routes.walker import COMFORT_CELLS, walker_of
from ...world.solver.compiling import compiled
from ...world.state import STEP_RATE
from ...world.terrain.open_ground import is_in_solid
from ...world.terrain.terrain import Terrain

ARRIVED = 2.5  # metres between the roots, with no wall between them
_SLOWEST = 0.7  # metres a second. One who takes longer than at that, and some seconds more, has not arrived
_SPARE_SECONDS = 8
_SAME_FLOOR = 1.5  # metres
_CHEST = 1.2  # metres

_search = compiled(cheapest_way)


class Chase(NamedTuple):
    start: Array
    goal: Array
    shortest: float  # metres; infinite if there is no way
    walked: float  # metres, and the straight rest of the way; infinite if he did not arrive


def whole_map(terrain: Terrain, dynamics: Dynamics, body: str = "hunter") -> Region:
    return region_over(terrain, walker_of(dynamics.bodies[body].body), *terrain.extent)


def random_spot(terrain: Terrain, region: Region, random: np.random.Generator) -> int:
    """One on any floor, but not on ground that only runs on inside something solid."""
    while True:
        spot = int(random.integers(len(region.clearances)))
        if not is_in_solid(terrain, region.places(np.array(spot))):
            return spot


def shortest_way(region: Region, start: int, goal: int, may_jump: bool = True) -> float:
    """Level metres of a string that is pulled taut between two spots, as near to the walls as the body fits.

    It stays on foot if it can. It is infinite if there is no way.
    """
    plain = region._replace(
        graph=region.graph._replace(costs=np.ones(len(region.clearances))),
        clearances=np.full(len(region.clearances), COMFORT_CELLS),
    )
    across, along = region.graph.cells[goal].astype(float).tolist()
    for jump_cost in (math.inf, 0.0)[: 1 + may_jump]:
        query = Query(start, goal, across, along, 0.0, region.walker.cell, region.walker.step, jump_cost)
        before, reached, _ = _search(plain.graph, query)
        if reached == goal:
            return _taut_length(plain, before, goal)
    return math.inf


def _taut_length(region: Region, before: Array, goal: int) -> float:
    chain = [goal]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    is_jump = np.abs(np.diff(region.graph.cells[chain], axis=0)).max(1, initial=0) > 1
    points = np.concatenate([smoothed(region, each) for each in np.split(np.array(chain), np.flatnonzero(is_jump) + 1)])
    return float(length(np.diff(points[:, ::2], axis=0)).sum())


def start_at(place: Array) -> Start:
    return Start(tuple(axes.to_blender(place).tolist()))


def chased(dynamics: Dynamics, terrain: Terrain, region: Region, seed: int) -> Chase:
    """Between two random spots."""
    random = np.random.default_rng([seed, 30])
    first, last = (random_spot(terrain, region, random) for _ in range(2))
    start, goal = region.places(np.array([first, last]))
    shortest = shortest_way(region, first, last)
    if shortest == math.inf:
        return Chase(start, goal, shortest, math.inf)
    fighters = (
        Fighter(name="a", body="hunter", start=start_at(start)),
        Fighter(name="b", body="hunter", start=start_at(goal), actions=(ActionKey(0, "idle"),)),
    )
    steps = round((shortest / _SLOWEST + _SPARE_SECONDS) * STEP_RATE)
    run = Run(dynamics, Choreography((0, steps), STEP_RATE, seed, fighters=fighters), terrain, {})
    walked, last = 0.0, start
    while not run.done:
        run.advance()
        here, there = (points[ROOT] for points in run.rows[-1].points)
        walked += math.dist(here[::2], last[::2])
        last = here
        is_near = math.dist(here[::2], there[::2]) < ARRIVED and abs(here[1] - there[1]) < _SAME_FLOOR
        if is_near and not terrain.walls.crossed(here + _CHEST * UP, there + _CHEST * UP):
            return Chase(start, goal, shortest, walked + math.dist(here[::2], there[::2]))
    return Chase(start, goal, shortest, math.inf)


def chases(dynamics: Dynamics, terrain: Terrain, count: int, progress: Progress) -> dict[str, float]:
    region, played = whole_map(terrain, dynamics), []
    for seed in range(count):
        progress("Routes", seed / count)
        played.append(chased(dynamics, terrain, region, seed))
    possible = [each for each in played if each.shortest < math.inf]
    ratios = [each.walked / max(each.shortest, ARRIVED) for each in possible if each.walked < math.inf]
    return {
        "pairs": float(count),
        "with_a_way": float(len(possible)),
        "arrived": len(ratios) / max(len(possible), 1),
        "median_way": float(np.median(ratios or [1.0])),
        "longest_way": max(ratios, default=1.0),
    }

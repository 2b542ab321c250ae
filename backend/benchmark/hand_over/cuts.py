"""Cuts fights on hills and on a level, and counts the faults that `cut_checks` finds."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ...errors import TerrainError
from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.simulate import simulate
from ...training.simulator.record import HELD_OUT
from ...world.beats.draft import draft_fight
from ...world.beats.lines import lines_of_text
from ...world.choreography.choreography import Choreography, Start
from ...world.cutting.planning import plan_cuts
from ...world.cutting.setups import Kind
from ...world.geometry import axes
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, yaw_matrix
from ...world.take.take import Take
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain
from ..fights import bodies_of
from .beat_lists import BEAT_LISTS
from .beats import split_list
from .cut_checks import KINDS_OF_FAULT, check_edit

ASPECT = 16 / 9
_SLOPES = (12, 20, 28)  # degrees
_START_RADIUS = 3.0  # metres from the middle of a fight on a level
_HEADROOM = 3.0  # metres over each start
_MOST_RISE = 1.0  # metres between a start and the middle
_MOST_TRIES = 2000  # places on a level


def trial_fights(dynamics: Dynamics, count: int, level: Terrain | None = None, seed: int = 0) -> Iterator[Take]:
    """Play the beat lists on hills or, given a `level`, at random places on it, whatever walls and roofs are near.

    In every third fight only the hits are keyed, so the fighters move and strike freely between them.
    """
    for number in range(count):
        text, _ = split_list(BEAT_LISTS[number % len(BEAT_LISTS)])
        fight = replace(draft_fight(lines_of_text(text), bodies_of(dynamics)).choreography, seed=seed + number)
        if number % 3 == 2:
            fight = replace(fight, fighters=tuple(replace(each, actions=()) for each in fight.fighters))
        if level:
            yield simulate(dynamics, _placed(fight, level, np.random.default_rng([seed, number])), level)
        else:
            yield simulate(dynamics, fight, rolling_arena(HELD_OUT + seed + number, _SLOPES[number // 3 % 3]))


def cuts_checked(
    dynamics: Dynamics, progress: Progress, count: int = 20, level: Terrain | None = None, seed: int = 0
) -> dict[str, float]:
    """Return the figures of `count` fights on hills or, given a `level`, on that."""

    def takes() -> Iterator[Take]:
        for number, take in enumerate(trial_fights(dynamics, count, level, seed)):
            progress("Cutting cameras", number / count)
            yield take

    return figures_of(takes())


def figures_of(takes: Iterable[Take]) -> dict[str, float]:
    """Cut each take, and return the number of faults of each kind with what the edits were made of."""
    counts = Counter[str](dict.fromkeys((*KINDS_OF_FAULT, *(f"{kind}_shots" for kind in Kind)), 0))
    lengths: list[float] = []
    turns: list[float] = []
    spent = 0.0
    for take in takes:
        began = time.process_time()
        edit = plan_cuts(take, ASPECT)
        spent += time.process_time() - began
        found = check_edit(take, edit.shots, ASPECT)
        counts.update(found.counts)
        counts.update(f"{shot.kind}_shots" for shot in edit.shots)
        counts.update(fights=1, impacts=found.impacts, cuts=len(edit.shots) - 1, warnings=len(edit.warnings))
        lengths += [len(shot.eyes) / take.choreography.fps for shot in edit.shots]
        turns += found.turns
    return {name: float(count) for name, count in counts.items()} | {
        "shortest_shot_seconds": min(lengths),
        "mean_shot_seconds": float(np.mean(lengths)),
        "least_turn_degrees": min(turns, default=180.0),
        "planning_seconds_per_second": spent / sum(lengths),
    }


def _placed(fight: Choreography, level: Terrain, random: np.random.Generator) -> Choreography:
    """Return the fight with its starts on a ring round a random place, from which each start can be walked to."""
    for _ in range(_MOST_TRIES):
        middle = random.uniform(level.vertices.min(0), level.vertices.max(0))
        middle[1] = level.lowest_floor(middle)
        yaws = random.uniform(0, 2 * np.pi) + np.linspace(0, 2 * np.pi, len(fight.fighters), endpoint=False)
        starts = middle + _START_RADIUS * yaw_matrix(yaws)[..., 2]
        if np.isfinite(middle[1]) and _is_open(level, middle, starts):
            places = map(tuple, axes.to_blender(starts).round(2).tolist())
            fighters = (replace(each, start=Start(at)) for each, at in zip(fight.fighters, places, strict=True))
            return replace(fight, fighters=tuple(fighters))
    raise TerrainError(f"the level has no open place that is {2 * _START_RADIUS:g} m across; choose another")


def _is_open(level: Terrain, middle: Array, starts: Array) -> bool:
    floors = starts.copy()
    floors[:, 1] = level.ground(starts, middle[1]).height
    if not (np.abs(floors[:, 1] - middle[1]) < _MOST_RISE).all():
        return False
    is_walled = level.walls.crossed(middle + UP, floors + UP).any()
    return bool(not is_walled and (level.headroom(floors) > _HEADROOM).all())

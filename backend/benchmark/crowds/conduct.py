"""How extras behave, on level ground, on hills and in the village, and what a named fighter's edit does to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.battles import battle_of
from ...simulation.simulate import simulate
from ...training.simulator.record import HELD_OUT
from ...world.choreography.choreography import ActionKey
from ...world.choreography.file import parse_choreography
from ...world.measures.crowds import blow_gaps, crowd_measures, motion_of
from ...world.measures.skin import wall_depth
from ...world.report.crowds.events import extra_events
from ...world.take.extras import scene_steps
from ...world.take.take import Take
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain
from ...world.terrain.village import village
from .armies import battle

TOUCHING = 0.03  # metres
IN_WALL = 0.05
_WALL_FRAMES = 15  # between those on which walls are looked at


def conduct(dynamics: Dynamics, extras: int, seconds: float, seeds: int, progress: Progress) -> dict[str, Any]:
    grounds = {"Level": Terrain.flat(), "Hills": rolling_arena(HELD_OUT - 1, slope=15, size=100), "Village": village()}
    figures: dict[str, Any] = {"extras": extras, "seconds": seconds, "battles": seeds, "grounds": {}}
    for place, (name, terrain) in enumerate(grounds.items()):
        progress("Battles", place / len(grounds))
        fights = (parse_choreography(battle(extras, seconds, seed)) for seed in range(seeds))
        takes = [simulate(dynamics, fight, terrain) for fight in fights]
        figures["grounds"][name] = _pooled([_figures(take) for take in takes])
    figures["moved_by_edit"] = _moved_by_edit(dynamics, takes[0], terrain)
    return figures


def _figures(take: Take) -> dict[str, float]:
    crowds = list(crowd_measures(take).values())
    gaps, steps = blow_gaps(take), scene_steps(take.choreography)[::_WALL_FRAMES]
    attacks = sum(event.kind == "impact" for event in extra_events(take, take.choreography.frames, z_up=False))
    in_walls = [wall_depth(motion_of(take, extra, steps), take.terrain) > IN_WALL for extra in take.extras]
    return {name: float(np.mean([each[name] for each in crowds])) for name in crowds[0]} | {
        "in_avoid": sum(each["in_avoid"] for each in crowds),
        "landed": len(gaps) / max(attacks, 1),
        "touching": float(np.mean(gaps < TOUCHING)) if len(gaps) else 1.0,
        "in_walls": float(np.mean(in_walls)),
    }


def _pooled(battles: Sequence[dict[str, float]]) -> dict[str, float]:
    means = {name: float(np.mean([each[name] for each in battles])) for name in battles[0]}
    return means | {
        "in_avoid": sum(each["in_avoid"] for each in battles),
        "least_fought": min(e["fought"] for e in battles),
    }


def _moved_by_edit(dynamics: Dynamics, take: Take, terrain: Terrain) -> float:
    """The most metres by which any extra's root differs when the battle is played afresh beside an edited duel."""
    edited = take.choreography.with_track(0, actions=(ActionKey(take.choreography.frames[0], "roll"),))
    again = battle_of(dynamics, replace(edited, fighters=edited.fighters[::-1]), terrain)
    assert again is not None and take.battle is not None
    return float(np.abs(again.roots - take.battle.roots).max())

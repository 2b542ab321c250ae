"""Runs every trial of motion and gathers the figures."""

from dataclasses import asdict, dataclass

import numpy as np

from ..dynamics.networks import Dynamics
from ..progress import Progress
from ..training.clips.library import Library, build_library, with_ranges
from ..training.clips.replay import replay_library
from ..training.evaluate import evaluate, on_flat_ground
from ..training.recipes import RECIPES
from ..training.rigs.rig_motion import RigMotion
from ..world.choreography.choreography import NO_RULES, Rules
from ..world.state import BODIES
from . import drills, fights, grounds, hits, joins
from .artists import artists_measures
from .clip_table import ClipTable
from .skate import artists_skate
from .tables import Figures


@dataclass(frozen=True)
class Effort:
    fights: int  # of each kind
    seconds: int  # each
    long_seconds: int
    pair_stride: int
    held_out_fights: int
    obstacles: int  # of each kind, per body
    painted_frames: int
    hits: int
    joins: int
    terrain_side: int  # samples of the height map; the level has a quarter as many vertices each way


FULL, QUICK = Effort(12, 60, 600, 1, 11, 3, 30, 100, 15, 4097), Effort(1, 10, 20, 37, 1, 1, 3, 2, 1, 257)


def run_suite(dynamics: Dynamics, rigs: list[RigMotion], effort: Effort, progress: Progress) -> Figures:
    """Without the artists' `rigs`, the figures that compare with their clips are left out.

    The table of clips is then recovered from the pack.
    """
    on, off = (fights.survey(dynamics, effort.fights, effort.seconds, rules, progress) for rules in (Rules(), NO_RULES))
    figures: Figures = {
        "effort": asdict(effort),
        "rules_on": {"times_real_time": on.times_real_time, **on.measures},
        "rules_off": {"times_real_time": off.times_real_time, **off.measures},
        "long_fight": fights.long_fight(dynamics, effort.long_seconds, progress),
        "hits": hits.landings(dynamics, effort.hits, progress),
        "joins": joins.joins(dynamics, effort.joins, progress),
        "terrain": grounds.loading(effort.terrain_side, progress),
    }
    if rigs:
        libraries = with_ranges(tuple(map(build_library, RECIPES, rigs)))
        figures["accuracy"] = asdict(evaluate(dynamics, libraries, effort.held_out_fights, progress))
        figures["accuracy"]["forced_actions_on_flat_ground"] = asdict(
            on_flat_ground(dynamics, libraries, effort.held_out_fights)
        )
        figures["artists_clips"] = {
            name: artists_measures(recipe, rig, library.body, steps) | artists_skate(recipe, rig, steps)
            for name, recipe, rig, library, steps in zip(BODIES, RECIPES, rigs, libraries, on.steps, strict=True)
        }
    else:
        libraries = tuple(replay_library(dynamics, body, "") for body in range(len(BODIES)))
    table = fights.survey(ClipTable(dynamics, libraries), effort.fights, effort.seconds, Rules(), progress)
    figures["clip_table"] = {"times_real_time": table.times_real_time, **table.measures}
    for body, name in enumerate(BODIES):
        progress("Drills", body / len(BODIES))
        figures[name] = _drills(dynamics, libraries[body], body, effort)
    return figures


def _drills(dynamics: Dynamics, library: Library, body: int, effort: Effort) -> Figures:
    def share_round(rise: float) -> float:
        return float(np.mean([drills.goes_round(dynamics, body, rise, seed) for seed in range(effort.obstacles)]))

    return {
        "interruptions": drills.interruptions(dynamics, library, body, effort.pair_stride),
        "gap_at_range": drills.strikes(dynamics, body),
        "paths": {f"{v} m/s at {angle} deg": drills.walk(dynamics, body, v, angle) for v, angle in drills.PATHS[body]},
        "goes_round": {"wall": share_round(3.0), "pit": share_round(-3.0)},
    }

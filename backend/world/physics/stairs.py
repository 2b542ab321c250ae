"""On stairs a fighter takes shorter and quicker steps, and its hips rise evenly.

The networks have learned only slopes. On one as steep they take three treads at a time, and sag and spring at each.
"""

import math

from ..body.skeleton import ROOT
from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..solver.ledges import is_by_ledge
from ..solver.vectors import as_tuple

_SEEN_SPEED = 0.5  # of its own, that PoseGPT is told on stairs. A stride goes with the square root of that
_FOLLOWING = 0.25  # of the way to the networks' height, that the hips go in a step there
_EASING = 0.2  # of the way to those, or back, in a step
_FASTEST = 0.06  # metres a step, for a leg of a metre, of one that no route leads
_OFF_STAIRS = 1e-3
_STEEP = 0.2  # the slope of a root's way, from which it is climbing and not only passing a ledge


def evened_hips(setting: Setting, fighters: Fighters, index: int) -> float:
    """Metres by which a fighter's hips should be over those of its shaped pose. It notes how far it is climbing."""
    if setting.terrain.is_open_country:
        return 0.0
    ways = fighters.ways
    climbing = ways.climbing[index] + _EASING * (_is_on_stairs(setting, fighters, index) - ways.climbing[index])
    ways.climbing[index] = climbing if climbing > _OFF_STAIRS else 0.0
    fighters.roots.seen_speed[index] = 1 - ways.climbing[index] * (1 - _SEEN_SPEED)

    posed = float(fighters.postures.shaped[index].hips[1])
    behind = ways.climbing[index] * (1 - _FOLLOWING) * (ways.hips_height[index] - posed)
    ways.hips_height[index] = posed + behind
    return float(behind)


def at_stair_pace(setting: Setting, fighters: Fighters, index: int, x: float, z: float) -> tuple[float, float]:
    """A root's own step, slowed as far as it is climbing."""
    fastest = _FASTEST * math.sqrt(setting.skeletons[index].leg_length)
    excess = fighters.ways.climbing[index] * (1 - fastest / max(math.hypot(x, z), fastest))
    return x - excess * x, z - excess * z


def _is_on_stairs(setting: Setting, fighters: Fighters, index: int) -> bool:
    solver, root = setting.solvers[index], fighters.postures.shaped_points[index][ROOT]
    x, rise, z, _ = fighters.roots.motion[index].tolist()
    is_walking = fighters.actions.playing[index].action.role == "travel" and not fighters.air.flight[index]
    is_steep = abs(rise) > _STEEP * math.hypot(x, z)
    if not (is_walking and is_steep):
        return False
    return is_by_ledge(solver.floor, as_tuple(root), root[1], solver.figure.leg_length)

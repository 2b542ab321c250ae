"""What an extra's attack does on the step of its impact: it misses, is guarded, or makes its target flinch or fall."""

from dataclasses import dataclass

import numpy as np

from ...body.skeleton import Skeleton
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, bearing, clamp, dot, length, unit
from ..choosing import begin
from ..manners import WOUNDED
from ..repertoire import NO_ACTION
from ..state import MARKS, NOBODY, Arena, Host
from .posing import Figures

_REACHABLE = 0.35  # leg lengths between a striking part and its mark, that `landing` can close
_GUARD_RADIUS = 0.02  # leg lengths
_HURTS = (0.2, 0.55)  # of a blow between equals. An extra of the usual stamina dies at 1
_STAGGERING = 0.45  # the hurt of one blow that staggers
_WOUND_TELLS = 2.0  # times the hurt, for a wound of 1
_SCATTER = 0.5  # radians by which a blow's push may stray from straight away
_GIVES_WAY = {"guard": 0.12, "flinch": 0.25, "stagger": 0.6, "death": 0.55}  # leg lengths
_FURTHEST_THROWN = 3.0  # times that, by a far heavier body
_WEAK = 0.5  # the force of a blow, against one between equals, under which a body only sways
_SHOULDER = np.array([0.0, 0.8, 0.0])  # from a root, in heights of its body


@dataclass(frozen=True)
class Strikes:
    """The K blows that one troop lands on one step."""

    step: int
    by: Array
    on: Array
    parts: Array  # the joints that strike
    marks: Array  # (K, 3) the centre of the ball that each is to touch
    radii: Array
    balls: Array  # which of the target's marks that is, or of the guard's
    outcomes: Array  # their names


def strike(arena: Arena, host: Host, who: Array, figures: Figures, random: np.random.Generator) -> Strikes | None:
    """Decide the blows of one troop, whose members are `who`, and begin their targets' reactions."""
    muster, clocks = arena.muster, host.clocks
    is_due = (clocks.steps_to_impact == 0) & (host.target != NOBODY) & host.is_fighting[host.target]
    rows = np.flatnonzero(is_due[who])
    rows = rows[np.unique(host.target[who[rows]], return_index=True)[1]]  # one blow at a time on each
    if not len(rows):
        return None
    by = who[rows]
    on = host.target[who[rows]]
    parts = muster.repertoire.parts[clocks.action[who[rows]]]
    is_guarded = clocks.plays("guard")[on] & (host.target[on] == by)
    along = np.linspace(0, 1, MARKS)[:, None]
    guards = host.guards[on, :1] + along * (host.guards[on, 1:] - host.guards[on, :1])
    centres = np.where(is_guarded[:, None, None], guards, host.marks[on])
    radii = np.where(is_guarded[:, None], _GUARD_RADIUS * muster.leg_length[on, None], host.mark_radii[on])
    gaps = gaps_to(figures.chosen(rows), parts, centres, radii)[1]
    # Of the balls that it is inside, the blow has met the nearest first.
    nearness = length(centres - host.roots.place[by, None] - muster.height[by, None, None] * _SHOULDER)[..., 0]
    balls = (np.maximum(gaps, 0.0) + 0.01 * nearness).argmin(1)
    (landed,) = (gaps.min(1) < _REACHABLE * muster.leg_length[by]).nonzero()
    by, on, balls = by[landed], on[landed], balls[landed]
    marks = centres[landed, balls]
    outcomes = _take_blows(arena, host, by, on, marks, is_guarded[landed], random)
    return Strikes(host.step, by, on, parts[landed], marks, radii[landed, balls], balls, outcomes)


def gaps_to(figures: Figures, parts: Array, centres: Array, radii: Array) -> tuple[Array, Array]:
    """From each figure's striking part to balls (K, B): the part's nearest points (K, B, 3), and the metres between."""
    skeleton, rows = figures.posture.skeleton, np.arange(len(parts))
    points = figures.in_world(figures.posture.points)
    starts = points[rows, skeleton.capsule_starts[parts], None]
    ends = points[rows, parts, None]
    bones = ends - starts
    nearest = starts + bones * clamp(dot(centres - starts, bones) / np.maximum(dot(bones, bones), 1e-12), 0.0, 1.0)
    return nearest, length(centres - nearest)[..., 0] - radii - (figures.sizes * _thickness(skeleton)[parts])[:, None]


def _thickness(skeleton: Skeleton) -> Array:
    """(P,) the radius with which each part strikes. A blade may strike with its flat, so it has next to none."""
    return np.where(np.isin(np.arange(len(skeleton.names)), skeleton.flesh), skeleton.radii, 0.0)


def _take_blows(
    arena: Arena, host: Host, by: Array, on: Array, marks: Array, is_guarded: Array, random: np.random.Generator
) -> Array:
    """Hurt the targets `on`, and begin their reactions. Returns the outcomes."""
    muster, table, recoils = arena.muster, arena.muster.repertoire, host.recoils
    forces = np.sqrt(muster.mass[by] / muster.mass[on])
    hurts = forces * random.uniform(*_HURTS, len(on)) * ~is_guarded
    host.hurt[on] += hurts * (1 + _WOUND_TELLS * host.manners[on, WOUNDED]) / muster.stamina[on]
    dies = (host.hurt[on] >= 1) & ~is_guarded
    outcomes = np.select([is_guarded, dies, hurts > _STAGGERING], ["guard", "death", "stagger"], "flinch")

    away = unit((host.roots.place[on] - host.roots.place[by]) * LEVEL)
    gives_way = np.select([outcomes == name for name in _GIVES_WAY], list(_GIVES_WAY.values()))
    recoils.bearing[on] = bearing(away) + random.uniform(-_SCATTER, _SCATTER, len(on))
    recoils.strength[on] = np.minimum(forces, 1.5) * np.where(is_guarded, 0.4, 1.0)
    recoils.height[on] = clamp((marks[:, 1] - host.roots.place[on, 1]) / muster.height[on], 0.0, 1.0)
    recoils.distance[on] = gives_way * muster.leg_length[on] * np.minimum(forces, _FURTHEST_THROWN)
    recoils.age[on] = 0

    troops = muster.troop[on]
    falls = table.deaths[troops, random.integers(table.deaths.shape[1], size=len(on))]
    reactions = np.select([dies, outcomes == "stagger"], [falls, table.stagger[troops]], table.flinch[troops])
    is_shrugged_off = (forces < _WEAK) & ~dies
    reacts = ~is_guarded & ~is_shrugged_off & (reactions != NO_ACTION)
    host.is_dead[on[dies]] = True
    begin(arena, host, on[reacts], reactions[reacts], random)
    return outcomes

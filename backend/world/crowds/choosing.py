"""Which action each extra plays next: the gait of its march, a guard against a blow, or else ActionGPT's choice."""

import numpy as np

from ..body.actions.action_set import STANDING_PACE
from ..body.actions.playing import BLEND_STEPS
from ..geometry.arrays import Array
from ..geometry.rotations import clamp, length, wrap
from ..state import STEP_RATE
from .manners import AGGRESSION, PROUD, USUAL_AGGRESSION, weariness_of
from .muster import Muster
from .repertoire import NO_ACTION
from .senses import Sight
from .state import NOBODY, Arena, Host

_FULL_VARIETY = 0.9  # the temperature from which plays of an action differ as much as they can
_GUARDS_BEFORE = 7  # steps before an impact, at which its target may raise a guard
_GUARD_CHANCE = 0.35  # at the usual aggression
_LOWERS_GUARD = 13  # steps after raising it
_FACING = 0.9  # radians to a target, beyond which an extra neither attacks nor guards
_OUT_OF_RANGE = 0.25  # leg lengths beyond an attack's range
_TOO_NEAR = 0.8  # leg lengths, besides its lunge, inside that range
_BRISK = 2.2  # leg lengths a second
_LUNGES = (0.2, 1.25)  # times an attack's own
# What is added to ActionGPT's scores:
_IN_BATTLE = 3.0  # for an attack, since nobody in a battle has time to circle
_ATTACKING = 2.0  # for the whole way from the usual aggression to the most
_ADVANCING = 1.0
_OUT_OF_TURN = -4.0  # for an attack into a blow that is coming
_SHOWING_OFF = 3.0  # for a pride of 1
_LAME = -6.0  # for running, at the worst weariness


def choose_actions(arena: Arena, host: Host, sight: Sight, scores: Array, random: np.random.Generator) -> None:
    """Move every clock on by a step. `scores` (N, actions) are ActionGPT's, and minus infinity beyond a body's own."""
    muster, clocks, table = arena.muster, host.clocks, arena.muster.repertoire
    is_guarding = clocks.plays("guard")
    may_choose = np.where(is_guarding, clocks.ages[:, 0] >= _LOWERS_GUARD, clocks.may_choose) & host.is_fighting
    is_settled = table.loops[clocks.action] & (clocks.ages[:, 0] >= BLEND_STEPS - 1) & ~is_guarding

    chosen = np.full(len(muster), NO_ACTION)
    free = np.flatnonzero(may_choose & ~host.is_marching)
    chosen[free] = _drawn(arena, host, sight, free, scores[free], random)
    marching = np.flatnonzero(host.is_marching & (may_choose | is_settled))
    chosen[marching] = _gaits(muster, host, marching)
    guarding = _guarding(muster, host, sight, random)
    chosen[guarding] = table.guard[muster.troop[guarding]]

    goes_on = (chosen == clocks.action) & table.loops[clocks.action]
    clocks.advance(host.roots.paces(muster.leg_length))
    who = np.flatnonzero((chosen != NO_ACTION) & ~goes_on)
    begin(arena, host, who, chosen[who], random)
    attacking = who[table.lunges[chosen[who]] > 0]
    beyond = sight.gap[attacking] / muster.size[attacking] - table.ranges[chosen[attacking]]
    clocks.styles[attacking, 0, -1] = clamp(1 + beyond / table.lunges[chosen[attacking]], *_LUNGES) - 1


def begin(arena: Arena, host: Host, who: Array, actions: Array, random: np.random.Generator) -> None:
    """The extras `who` begin these actions. Those who have no target and no route do so at ease."""
    is_at_ease = (host.target[who] == NOBODY) & ~host.is_marching[who]
    host.clocks.begin(who, actions, is_at_ease, min(arena.temperature / _FULL_VARIETY, 1.0), random)
    host.lunged[who] = 0.0


def _drawn(arena: Arena, host: Host, sight: Sight, who: Array, scores: Array, random: np.random.Generator) -> Array:
    """ActionGPT's choice for each of the extras `who`, among the actions that make sense."""
    muster, table = arena.muster, arena.muster.repertoire
    rows = np.minimum(table.firsts[muster.troop[who], None] + np.arange(scores.shape[1]), len(table.ids) - 1)
    is_attack, is_gait = table.has_role(rows, "attack"), table.has_role(rows, "travel")
    aggression = host.manners[who, AGGRESSION, None]
    has_target = host.target[who, None] != NOBODY
    eagerness = (aggression - USUAL_AGGRESSION) / USUAL_AGGRESSION
    legs = (muster.leg_length / muster.size)[who, None]

    scores = scores + is_attack * (_IN_BATTLE + _ATTACKING * eagerness + _OUT_OF_TURN * (sight.threat[who, None] > 0))
    scores += is_gait * table.forwards[rows] * _ADVANCING * eagerness
    scores += table.has_role(rows, "display") * _SHOWING_OFF * host.manners[who, PROUD, None]
    scores += is_gait * (table.speeds[rows] > _BRISK * legs) * _LAME * weariness_of(host)[who, None] ** 2
    scores += arena.temperature * random.gumbel(size=scores.shape)

    beyond = (sight.gap / muster.size)[who, None] - table.ranges[rows]
    is_in_range = (beyond < _OUT_OF_RANGE * legs) & (beyond > -table.lunges[rows] - _TOO_NEAR * legs)
    is_faced = np.abs(sight.bearing[who, None]) < _FACING
    may_attack = has_target & host.is_fighting[host.target[who], None] & (aggression > 0) & is_in_range & is_faced
    is_allowed = table.is_chosen[rows] & (may_attack | ~is_attack) & (has_target | ~is_gait)
    return rows[np.arange(len(who)), np.where(is_allowed, scores, -np.inf).argmax(1)]


def _gaits(muster: Muster, host: Host, who: Array) -> Array:
    """For each of the extras `who`, the gait that needs the least warping for its march, or its idle."""
    table = muster.repertoire
    turning = 0.4 * muster.leg_length[who] * np.minimum(np.abs(wrap(host.heading - host.roots.yaw)[who]), 0.1)
    steps = (length(host.march[who]) + length(host.roots.velocity[who]))[:, 0] / 2
    paces = (steps + turning) * STEP_RATE / np.sqrt(muster.size[who])
    gaits = table.marches[muster.troop[who]]
    speeds = np.maximum(table.speeds[gaits], STANDING_PACE / 4)
    misfits = np.abs(np.log(np.maximum(paces, 1e-3)[:, None] / speeds))
    misfits -= 0.25 * (gaits == host.clocks.action[who, None])  # so that it does not change back and forth
    return gaits[np.arange(len(who)), misfits.argmin(1)]


def _guarding(muster: Muster, host: Host, sight: Sight, random: np.random.Generator) -> Array:
    """The extras that raise a guard on this step. Nothing stops a far larger body."""
    attackers = np.flatnonzero((host.clocks.steps_to_impact == _GUARDS_BEFORE) & (host.target != NOBODY))
    targets = host.target[attackers]
    chances = (
        _GUARD_CHANCE * (1 - weariness_of(host)[targets]) * (1 + USUAL_AGGRESSION - host.manners[targets, AGGRESSION])
    )
    is_ready = host.clocks.plays("idle", "travel", "turn", "display") & (np.abs(sight.bearing) < _FACING)
    is_able = is_ready & host.is_fighting & (muster.repertoire.guard[muster.troop] != NO_ACTION)
    is_match = (host.target[targets] == attackers) & (muster.mass[attackers] < 3 * muster.mass[targets])
    return targets[is_able[targets] & is_match & (random.random(len(targets)) < chances)]

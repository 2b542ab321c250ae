"""Whom each extra fights: a near enemy that it can walk straight to, and that few others have chosen."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.neighbours import least_of_each, level_distance, near_pairs
from .state import NOBODY, Arena, Host

_LOOKS_EVERY = 4  # steps. Extras look in turn, so that they do not all choose the same enemy
_SIGHT = 6.0  # of the longest leg in the battle
_WAY_SAMPLES = np.linspace(0, 1, 16)[1:, None]
_MOST_ATTACKERS = 2.0  # on an enemy of its own girth
_AT_HAND = 2.4  # leg lengths from its girth, within which an enemy can be struck without passing anyone
_LEFT_OVER = 0.5  # enemies that nobody has chosen, for each extra that looks for one
_HELD_UP = 0.3  # leg lengths a second
# Metres by which an enemy seems further off, or nearer:
_FOR_EACH_ATTACKER = 2.5
_IF_BUSY = 1.0
_IF_AT_HAND = -6.0
_IF_MUTUAL = -2.0
_IF_CHOSEN = -1.0


def pair_off(arena: Arena, host: Host) -> None:
    """Update the targets. One that is attacking keeps its own."""
    muster, places, targets = arena.muster, host.roots.place, host.target
    is_fighting = host.is_fighting
    is_free = ~host.clocks.plays("attack")
    targets[~is_fighting | ~host.is_present[targets] | (is_free & ~is_fighting[targets])] = NOBODY
    is_its_turn = (np.arange(len(muster)) + host.step) % _LOOKS_EVERY == 0
    looking, living = np.flatnonzero(is_fighting & is_free & is_its_turn), np.flatnonzero(is_fighting)

    ours, theirs = near_pairs(places[looking], places[living], _SIGHT * muster.leg_length.max())
    ours, theirs = looking[ours], living[theirs]
    is_chosen, is_mutual = targets[ours] == theirs, targets[theirs] == ours
    attackers = attackers_of(host)[theirs] - is_chosen
    room = _MOST_ATTACKERS * np.maximum(muster.girth[theirs] / muster.girth[ours], 1.0)
    distances = level_distance(places[ours], places[theirs])
    is_at_hand = distances < muster.standoff[theirs] + _AT_HAND * muster.leg_length[ours]
    costs = distances + _IF_AT_HAND * is_at_hand + _FOR_EACH_ATTACKER * attackers * _MOST_ATTACKERS / room
    costs += _IF_CHOSEN * is_chosen + np.where(is_mutual, _IF_MUTUAL, _IF_BUSY * (targets[theirs] != NOBODY))
    has_room = np.where(_may_gang_up(arena, host)[ours] | is_chosen | is_at_hand, attackers + 1 <= room, attackers == 0)
    (possible,) = ((muster.team[ours] != muster.team[theirs]) & (has_room | is_mutual)).nonzero()
    best = possible[least_of_each(ours[possible], costs[possible])]
    ours, theirs = ours[best], theirs[best]

    targets[looking] = NOBODY
    is_reached = _has_way(arena, host, ours, theirs)
    targets[ours[is_reached]] = theirs[is_reached]


def attackers_of(host: Host) -> Array:
    """How many have chosen each extra."""
    return np.bincount(host.target[host.target != NOBODY], minlength=len(host.target))


def _may_gang_up(arena: Arena, host: Host) -> Array:
    """Whether each may choose an enemy that another has chosen.

    While enough enemies are left over, one that is running runs on past the first duels, so that the two sides mingle.
    """
    muster = arena.muster
    teams = len(muster.crowds)
    unchosen = np.bincount(muster.team[host.is_fighting & (attackers_of(host) == 0)], minlength=teams)
    searching = np.bincount(muster.team[host.is_fighting & (host.target == NOBODY)], minlength=teams)
    are_few_left = unchosen.sum() - unchosen < _LEFT_OVER * searching
    is_held_up = host.roots.paces(muster.leg_length) < _HELD_UP * muster.leg_length
    return are_few_left[muster.team] | is_held_up


def _has_way(arena: Arena, host: Host, ours: Array, theirs: Array) -> Array:
    """Whether the line between two extras is open, for one or the other, as their maps may differ."""
    starts = host.roots.place[ours, None]
    ends = host.roots.place[theirs, None]
    samples = starts + _WAY_SAMPLES * (ends - starts)
    is_open = arena.is_open(ours, samples)
    is_open[:, len(_WAY_SAMPLES) // 2 :] |= arena.is_open(theirs, samples[:, len(_WAY_SAMPLES) // 2 :])
    return is_open.all(1)

"""How extras get to the fight: by a route to the enemies that are least beset, and round whoever is in the way."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.neighbours import level_distance, near_pairs, summed
from ..geometry.rotations import LEVEL, bearing, clamp, cross, dot, unit
from ..state import STEP_RATE
from .battlefield import NO_NODE
from .manners import AGGRESSION, weariness_of
from .pairing import attackers_of
from .state import NOBODY, Arena, Host

_SEARCHES_EVERY = STEP_RATE  # steps
_FOR_EACH_ATTACKER = 10.0  # metres that a route pays to end at an enemy
_LONGEST_LEAD = 10.0  # metres
_IN_THE_WAY = 2.0  # times the way, that a route pays beside someone who is fighting or dead
_RUN = 4.0  # metres a second, for a leg of a metre
_WALK = 0.3  # of that
# In leg lengths:
_ENGAGES = 3.2  # from its target's girth, where ActionGPT takes over
_DISENGAGES = 4.5
_WAITS = 2.5  # from an enemy that has its hands full
_BRAKES = 3.0  # before that
_NOTICES = 2.6  # someone in its way
_FEELER = 0.4  # ahead, where a wall stops it from swerving
_SWERVING = 1.3


class Routes:
    """For each crowd, the cost from every node of its battlefield to an enemy."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._distances: dict[int, Array] = {}

    def face_the_enemy(self, host: Host) -> None:
        """Turn everyone along its route. Without one, it faces the middle of the battle."""
        places = host.roots.place
        ways, _ = self._along_routes(host)
        host.roots.yaw = bearing(np.where(ways.any(1, keepdims=True), ways, places.mean(0) - places))
        host.heading = host.roots.yaw.copy()
        host.is_marching[:] = True  # on the spot, until it is led

    def lead(self, host: Host) -> None:
        """Set who is marching on this step, and by which step and heading."""
        muster, places, targets = self._arena.muster, host.roots.place, host.target
        ways, speeds = self._along_routes(host)
        has_target = targets != NOBODY
        gaps = (level_distance(places, places[targets]) - muster.standoff[targets]) / muster.leg_length
        is_far = gaps > np.where(host.is_marching, _ENGAGES, _DISENGAGES)
        ways[has_target] = unit((places[targets] - places) * LEVEL)[has_target]
        speeds[has_target] = clamp((gaps - _ENGAGES) / _BRAKES, 2 * _WALK, 1.0)[has_target]
        host.is_marching = host.is_fighting & np.where(has_target, is_far, ways.any(1))

        aggression = host.manners[:, AGGRESSION]
        hurry = clamp(3 * aggression, _WALK, 1.0) * (1 - (1 - _WALK) * weariness_of(host))
        speeds *= muster.haste * hurry * (aggression > 0) * (host.step >= muster.sets_off)
        swerved, room = _round_the_others(self._arena, host, ways)
        speeds *= room
        who = np.flatnonzero(host.is_marching & (swerved != ways).any(1))
        is_walled = ~self._arena.is_open(who, places[who] + _FEELER * muster.leg_length[who, None] * swerved[who])
        swerved[who[is_walled]] = ways[who[is_walled]]
        host.march = swerved * (speeds * _RUN * np.sqrt(muster.leg_length) / STEP_RATE)[:, None]
        faced = np.where(speeds[:, None] > _WALK / 2, swerved, ways)
        host.heading = np.where(ways.any(1) & (host.step >= muster.sets_off), bearing(faced), host.roots.yaw)

    def _along_routes(self, host: Host) -> tuple[Array, Array]:
        """Each extra's level direction (N, 3), which is 0 if it has no route, and the share of its speed there."""
        muster, places = self._arena.muster, host.roots.place
        ways, speeds = np.zeros_like(places), np.zeros(len(places))
        for crowd, field in enumerate(self._arena.fields):
            who = np.flatnonzero((muster.crowd == crowd) & host.is_fighting & (host.target == NOBODY))
            if not len(who):
                self._distances.pop(crowd, None)
                continue
            if crowd not in self._distances or (host.step + crowd) % _SEARCHES_EVERY == 0:
                self._distances[crowd] = self._searched(host, crowd, muster.team[who[0]])
            distances = self._distances[crowd]
            corners = field.nodes_round(places[who])
            nodes = corners[np.arange(len(who)), distances[corners].argmin(1)]
            is_routed = np.isfinite(distances[nodes])
            who, nodes = who[is_routed], nodes[is_routed]
            ways[who] = field.ways_down(places[who], nodes, distances)
            speeds[who] = 1.0
        return ways, speeds * self._short_of_enemies(host, ways)

    def _searched(self, host: Host, crowd: int, team: int) -> Array:
        muster, field = self._arena.muster, self._arena.fields[crowd]
        corners = field.nodes_round(host.roots.place)
        is_enemy = host.is_fighting & (muster.team != team)
        head_starts = np.repeat(_FOR_EACH_ATTACKER * attackers_of(host)[is_enemy], corners.shape[1])
        head_starts += np.repeat(_leads(host.roots.place, is_enemy, muster.crowd == crowd), corners.shape[1])
        standing = corners[host.is_present & ~is_enemy & (host.is_dead | (host.target != NOBODY))].ravel()
        beside = field.neighbours[standing[standing != NO_NODE]].ravel()
        costs = field.costs.copy()
        costs[beside[beside != NO_NODE]] += _IN_THE_WAY
        ours = corners[host.is_fighting & (muster.crowd == crowd)].max(1)
        return field.distances_from(corners[is_enemy].ravel(), head_starts, costs, ours[ours != NO_NODE])

    def _short_of_enemies(self, host: Host, ways: Array) -> Array:
        """The share of its speed that each keeps, so that one without a target waits its turn at a distance."""
        muster, places = self._arena.muster, host.roots.place
        walking, living = np.flatnonzero(ways.any(1)), np.flatnonzero(host.is_fighting)
        ours, theirs = near_pairs(places[walking], places[living], (_WAITS + _BRAKES) * muster.leg_length.max())
        ours, theirs = walking[ours], living[theirs]
        is_beset = (muster.team[ours] != muster.team[theirs]) & (attackers_of(host)[theirs] > 1)
        ours, theirs = ours[is_beset], theirs[is_beset]
        lines = (places[theirs] - places[ours]) * LEVEL
        gaps = level_distance(places[ours], places[theirs]) / muster.leg_length[ours]
        is_ahead = dot(unit(lines), ways[ours])[:, 0] > 0.7
        shares = np.ones(len(places))
        np.minimum.at(shares, ours[is_ahead], clamp((gaps[is_ahead] - _WAITS) / _BRAKES, 0.0, 1.0))
        return shares


def _leads(places: Array, is_enemy: Array, is_ours: Array) -> Array:
    """Metres by which each enemy is ahead of the main body. Routes ignore those, or all would make for the foremost."""
    if not is_enemy.any():
        return np.zeros(0)
    onwards = unit((places[is_ours].mean(0) - places[is_enemy].mean(0)) * LEVEL)
    advances = dot(places[is_enemy], onwards)[:, 0]
    return clamp(advances - np.median(advances), 0.0, _LONGEST_LEAD)


def _round_the_others(arena: Arena, host: Host, ways: Array) -> tuple[Array, Array]:
    """The `ways`, bent to pass whoever is ahead, and the share of its speed that each has room for."""
    muster, places = arena.muster, host.roots.place
    walking, present = np.flatnonzero(host.is_marching), np.flatnonzero(host.is_present)
    middles = host.trunks.mean(1)
    ours, theirs = near_pairs(places[walking], middles[present], _NOTICES * muster.leg_length.max())
    ours, theirs = walking[ours], present[theirs]
    is_other = (ours != theirs) & (host.target[ours] != theirs)
    ours, theirs = ours[is_other], theirs[is_other]

    lines = (middles[theirs] - places[ours]) * LEVEL
    lefts = cross(np.array([[0.0, 1.0, 0.0]]), ways[ours])
    ahead = dot(lines, ways[ours])[:, 0]
    aside = dot(lines, lefts)[:, 0]
    width = muster.girth[ours] + muster.girth[theirs]
    nearness = clamp(1 - ahead / (_NOTICES * muster.leg_length[ours]), 0.0, 1.0) * (ahead > 0)
    blocking = nearness * clamp(1 - np.abs(aside) / width, 0.0, 1.0)
    swerves = summed(ours, -np.copysign(blocking, aside)[:, None] * lefts, len(places))

    keeps_up = dot(host.roots.velocity[theirs], ways[ours])[:, 0] * STEP_RATE / _RUN
    room = np.ones(len(places))
    np.minimum.at(room, ours, np.maximum(1 - 2 * blocking, clamp(keeps_up, _WALK * host.is_dead[theirs], 1.0)))
    return np.where(swerves.any(1, keepdims=True), unit(ways + _SWERVING * swerves), ways), room

"""Keeps the trunks of posed extras out of each other, and falling bodies out of walls."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.neighbours import level_distance, near_pairs, summed
from ...geometry.rotations import LEVEL, length, limited, unit
from ..moving import stand_on_ground, step_along_walls
from ..state import Arena, Host

_ROUNDS = 3
_CLEARANCE = 0.1  # leg lengths between two trunks, which also covers what they move between two steps
_FASTEST = 0.12  # leg lengths that a body is pushed in one round
_OFF_WALLS = 0.07  # leg lengths a step, by which a falling body slides away from a wall


def keep_apart(arena: Arena, host: Host) -> None:
    """Push roots apart, and their `trunks` with them. Seen from above none overlap, so nobody stands on the dead."""
    muster, places = arena.muster, host.roots.place
    present = np.flatnonzero(host.is_present)
    middles = host.trunks.mean(1)
    extents = (level_distance(host.trunks, middles[:, None]) + host.trunk_radii).max(1)
    extents += (_CLEARANCE + _FASTEST) * muster.leg_length
    moving = present[~host.is_at_rest[present]]
    ours, theirs = near_pairs(middles[moving], middles[present], 2 * extents.max())
    ours, theirs = moving[ours], present[theirs]
    is_near = (ours != theirs) & (level_distance(middles[ours], middles[theirs]) < extents[ours] + extents[theirs])
    is_near &= np.abs(places[ours, 1] - places[theirs, 1]) < muster.height[ours]  # on one floor
    ours, theirs = ours[is_near], theirs[is_near]

    before = places.copy()
    pushes = _off_walls(arena, host)
    for _ in range(_ROUNDS):
        trunks = host.trunks + (places - before)[:, None]
        pushes += summed(ours, _pushes(arena, host, trunks, ours, theirs), len(muster))
        pushed = np.flatnonzero(pushes.any(1))
        if not len(pushed):
            break
        step_along_walls(arena, host, pushed, limited(pushes[pushed], _FASTEST * muster.leg_length[pushed, None]))
        pushes[:] = 0.0
    stand_on_ground(arena, host, np.flatnonzero((places != before).any(1)))
    host.marks += (places - before)[:, None]


def _pushes(arena: Arena, host: Host, trunks: Array, ours: Array, theirs: Array) -> Array:
    """(K, 3) for each pair: our share of the move that parts its two deepest balls."""
    muster, rows = arena.muster, np.arange(len(ours))
    balls = trunks.shape[1]
    lines = ((trunks[ours, :, None] - trunks[theirs, None]) * LEVEL).reshape(len(ours), balls**2, 3)
    radii = (host.trunk_radii[ours, :, None] + host.trunk_radii[theirs, None]).reshape(len(ours), balls**2)
    depths = radii + _CLEARANCE * muster.leg_length[ours, None] - length(lines)[..., 0]
    deepest = depths.argmax(1)
    # Leaning away from the other's middle decides the matter when two trunks lie across each other.
    ways = unit(unit(lines[rows, deepest]) + unit(lines.mean(1)))
    shares = np.where(host.is_at_rest[theirs], 1.0, muster.mass[theirs] / (muster.mass[ours] + muster.mass[theirs]))
    return (shares * np.maximum(depths[rows, deepest], 0.0))[:, None] * ways


def _off_walls(arena: Arena, host: Host) -> Array:
    """(N, 3) that draws each falling body back from where its ends would lie in a wall, or over an edge."""
    places = host.roots.place
    who = np.flatnonzero(host.is_dead & host.is_present & ~host.is_at_rest)
    spine = (host.trunks[who, -1] - host.trunks[who, 0]) * LEVEL
    ends = np.stack([host.trunks[who, -1], host.trunks[who, 0] - spine], axis=1)  # its head, and about its feet
    lines = (ends - places[who, None]) * LEVEL
    rises = (lines * host.roots.slope[who, None]).sum(-1)
    on_ground = places[who, None] + lines
    on_ground[..., 1] += rises
    is_blocked = ~arena.is_open(who, on_ground)
    pushes = np.zeros_like(places)
    pushes[who] = -(is_blocked[..., None] * unit(lines)).sum(1) * _OFF_WALLS * arena.muster.leg_length[who, None]
    return pushes

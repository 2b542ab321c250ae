"""Moves every root by one step: as ActionGPT, a march or a blow has it, and round the others and along walls."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.neighbours import near_pairs, summed
from ..geometry.rotations import LEVEL, UP, bearing, clamp, length, limited, rotate, transposed, unit, wrap, yaw_matrix
from ..state import GRAVITY
from .state import NOBODY, Arena, Host

_GRIP = 0.9  # of gravity, by which a step may differ from the last
_TURN_SHARE = 0.35  # of what is left of a turn on the march, that is made in a step
_FASTEST_TURN = 0.22  # radians a step, for a leg of a metre
_GIVING_WAY_STEPS = 12  # after a blow
_BRAKING = 2.2  # the power with which that slows down
_ELBOW_ROOM = 2.0  # times two girths, that those keep who are not fighting each other
_YIELDING = 0.2  # leg lengths a step, that each gives way at most
_HOMING = 0.12  # leg lengths a step, by which an attack may stray from its own travel
_WIDEST_SWING = 0.7  # radians by which an attacker may face away from its target, to land a blow that comes from aside
_SIDESTEPS = np.radians([0, 30, -30, 60, -60, 85, -85])  # that are tried in turn, where a wall is in the way
_SLOPE_PROBES = np.array([(0.0, 0.0, 0.0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_PROBED = 0.4  # leg lengths from the root
_STEEPEST = 0.9


def move_roots(arena: Arena, host: Host, proposed: Array, strike_points: Array) -> None:
    """`proposed` (N, 3) is ActionGPT's (x, z, turn). `strike_points` (N, 3) are in each attacker's own frame."""
    muster, roots = arena.muster, host.roots
    last_place, last_yaw = roots.place.copy(), roots.yaw.copy()
    steps, turns = _own_steps(arena, host, proposed)
    _home_in(arena, host, steps, turns, strike_points)
    roots.velocity = steps
    roots.yaw = wrap(roots.yaw + turns)

    steps = steps + _giving_way(host) + _making_room(arena, host)
    moving = np.flatnonzero(host.is_present & ~host.is_at_rest)
    step_along_walls(arena, host, moving, steps[moving])
    stand_on_ground(arena, host, moving)
    roots.last_motion = roots.motion
    own_moves = rotate(transposed(yaw_matrix(roots.yaw)), roots.place - last_place)
    roots.motion = np.column_stack([own_moves, wrap(roots.yaw - last_yaw)])
    # What a wall has stopped must not build up into speed.
    roots.velocity = limited(roots.velocity, length(own_moves) + _GRIP * GRAVITY * muster.scale[:, None])


def step_along_walls(arena: Arena, host: Host, who: Array, steps: Array) -> None:
    """Move the extras `who` by their level `steps`, or by as much of those as leads along what is in the way."""
    places = host.roots.place
    (blocked,) = (~arena.is_open(who, places[who] + steps)).nonzero()
    if len(blocked):
        tried = np.cos(_SIDESTEPS)[:, None] * rotate(yaw_matrix(_SIDESTEPS), steps[blocked, None])
        is_open = arena.is_open(who[blocked], places[who[blocked], None] + tried)
        steps = steps.copy()
        steps[blocked] = tried[np.arange(len(blocked)), is_open.argmax(1)] * is_open.any(1)[:, None]
    places[who] += steps


def stand_on_ground(arena: Arena, host: Host, who: Array) -> None:
    """Put roots on the ground, with its ledges blurred into a slope. A wall or a drop beside one counts as level."""
    roots, reach = host.roots, _PROBED * arena.muster.leg_length[who, None]
    probes = roots.place[who, None] + reach[..., None] * _SLOPE_PROBES
    heights = arena.terrain.ground(probes, roots.place[who, 1:2]).height
    middle = np.where(np.isnan(heights[:, :1]), roots.place[who, 1:2], heights[:, :1])
    rises = np.nan_to_num(heights - middle)
    rises[np.abs(rises) > _STEEPEST * reach] = 0.0
    roots.place[who, 1] = middle[:, 0] + rises.mean(1)
    roots.slope[who] = (rises[..., None] * _SLOPE_PROBES).sum(1) / (2 * reach)


def _own_steps(arena: Arena, host: Host, proposed: Array) -> tuple[Array, Array]:
    """Each extra's own step (N, 3) in the world, and its turn."""
    muster, roots, clocks = arena.muster, host.roots, host.clocks
    x, z, turns = proposed.T
    lunges = 1 + clocks.shares[:, 0] * clocks.styles[:, 0, -1]
    steps = rotate(yaw_matrix(roots.yaw + turns), np.stack([x, 0 * x, z * lunges], axis=1))

    is_led = host.is_marching & clocks.plays("idle", "travel")
    astray = wrap(host.heading - roots.yaw)
    fastest = _FASTEST_TURN / np.maximum(muster.leg_length, 1.0)
    turns = np.where(is_led, clamp(_TURN_SHARE * astray, -fastest, fastest), turns)
    steps[is_led] = (host.march * np.maximum(np.cos(astray), 0.0)[:, None])[is_led]

    is_reeling = clocks.plays("reaction", "fall", "death")
    steps[is_reeling] = 0.0
    grip = _GRIP * GRAVITY / np.maximum(muster.leg_length, 1.0)[:, None]
    within_grip = roots.velocity + limited(steps - roots.velocity, grip)
    is_lunging = clocks.plays("attack")[:, None]  # which must reach its range
    return np.where(is_lunging, steps, within_grip), turns * ~is_reeling


def _home_in(arena: Arena, host: Host, steps: Array, turns: Array, strike_points: Array) -> None:
    """Change the steps and turns of those who are winding up, so that the striking part arrives at the target."""
    muster, roots, clocks = arena.muster, host.roots, host.clocks
    steps_left = clocks.steps_to_impact + 1
    is_ahead = strike_points[:, 2] > 0  # a tail comes round with a turn of its own, which is left as it is
    who = np.flatnonzero((steps_left > 0) & (host.target != NOBODY) & is_ahead)
    targets, points, steps_left = host.target[who], strike_points[who], steps_left[who]
    nearest = length(host.marks[targets] - (roots.place[who] + points * UP)[:, None])[..., 0].argmin(1)
    lines = (host.marks[targets, nearest] - roots.place[who]) * LEVEL
    ways = unit(lines)

    astray = wrap(bearing(lines) - clamp(bearing(points), -_WIDEST_SWING, _WIDEST_SWING) - roots.yaw[who])
    turns[who] = clamp(astray / np.minimum(steps_left, 4), -_FASTEST_TURN, _FASTEST_TURN)

    onward = (steps[who] * ways).sum(1)
    lunges = muster.repertoire.lunges[clocks.action[who]] * muster.size[who] * (1 + clocks.styles[who, 0, -1])
    to_come = clamp(lunges - host.lunged[who] - onward, 0.0, 0.2 * muster.leg_length[who] * (steps_left - 1))
    reaches = length(points * LEVEL)[:, 0] + host.mark_radii[targets, nearest]
    short = length(lines)[:, 0] - reaches - onward - to_come
    most = _HOMING * muster.leg_length[who]
    steps[who] += clamp(short / steps_left, -most, most)[:, None] * ways
    host.lunged[who] += onward


def _giving_way(host: Host) -> Array:
    """The steps (N, 3) by which the last blows push the roots."""
    recoils = host.recoils
    before, now = (clamp(1 - age / _GIVING_WAY_STEPS, 0.0, 1.0) ** _BRAKING for age in (recoils.age - 1, recoils.age))
    return (recoils.distance * (before - now))[:, None] * yaw_matrix(recoils.bearing)[..., 2]


def _making_room(arena: Arena, host: Host) -> Array:
    """The steps (N, 3) by which those on their feet ease away from each other. PoseGPT sees these, and steps."""
    muster, places = arena.muster, host.roots.place
    living = np.flatnonzero(host.is_fighting)
    ours, theirs = near_pairs(
        places[living], places[living], 2 * max(_ELBOW_ROOM * muster.girth.max(), muster.standoff.max())
    )
    is_other = ours != theirs
    ours, theirs = living[ours[is_other]], living[theirs[is_other]]
    lines = places[ours] - places[theirs]
    are_opponents = (host.target[ours] == theirs) | (host.target[theirs] == ours)
    elbow_room = _ELBOW_ROOM * (muster.girth[ours] + muster.girth[theirs])
    room = np.where(are_opponents, muster.standoff[ours] + muster.standoff[theirs], elbow_room)
    urges = np.maximum(1 - length(lines)[:, 0] / room, 0.0) ** 2
    shares = 2 * muster.mass[theirs] / (muster.mass[ours] + muster.mass[theirs])
    pushes = limited(summed(ours, (shares * urges)[:, None] * unit(lines * LEVEL), len(muster)), 1.0)
    return _YIELDING * muster.leg_length[:, None] * pushes

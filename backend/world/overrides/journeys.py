"""Decides whether a fighter needs a route to where it is going, and keeps that route up to date."""

import math
from typing import NamedTuple

import numpy as np

from ..body.bodies import Body
from ..fighters.setting import Setting
from ..fighters.state import Fighters, Journey
from ..geometry.arrays import Array
from ..geometry.blurring import blurred
from ..geometry.rotations import LEVEL, UP, bearing, length, unit, wrap
from ..routes import searches
from ..routes.finding import LONGEST_ROUTE, Route, find_route
from ..routes.search import cheapest_way
from ..routes.straight import ledge_rises, walked_heights
from ..routes.walker import COMFORT_CELLS, RADIUS_CELLS, Walker, walker_of, wall_margin
from ..solver.compiling import compiled_concurrent
from ..state import GRAVITY
from ..terrain.movers import STILL, into_world, out_of_world
from ..terrain.terrain import Terrain

LOOKING_STEPS = 4  # between two looks at whether the way is open
_STRAYED = 0.25  # of the way that is left, by which a goal may move before its route is found again
_LEAST_STRAYED = 0.5  # metres
_OFF_ROUTE = 5  # cells by which a fighter may be pushed off its route
_SAME_FLOOR = 0.7  # of its height, within which it can fight someone who is higher or lower
_CHEST = 0.7  # of its height
_SHIN = 0.3  # metres over a place, from which a floor above it is looked for
_TURNING = 0.4 * GRAVITY  # the acceleration that it takes a corner with
_BRAKING = 0.35 * GRAVITY
_BEND_CELLS = 2.0  # over which a route's bends and slopes are averaged
_STAIRS = 0.4  # the slope of stairs from which it climbs at its slowest
_STAIR_POINTS = 7  # of a route, over which that slope is taken
_RUN_UP_POINTS = 5  # of a route, either side of a take-off, that are run at the speed of the jump
_SLOPE_SHARE = 0.35  # of a smooth slope, that counts like that
# Metres a step, for a leg of a metre:
_CLIMBING_SPEED = 0.043
_CORNERING_SPEED = 0.06  # at least
_DUCKING_SPEED = 0.055
_SQUEEZING_SPEED = 0.1  # through the narrowest door
_ROOMY_SPEED = 0.35  # and where it has room
_JUMPING_SPEED = 0.11

_search = compiled_concurrent(cheapest_way)


class Destination(NamedTuple):
    """Where a fighter is going, in the world."""

    goal: Array
    mover: int  # that the goal is on
    within: float  # metres from the goal at which it has arrived
    may_jump: bool


def out_of_mover(terrain: Terrain, mover: int, points: Array) -> Array:
    """A journey's points in the world."""
    return points if mover == STILL else into_world(terrain.movers[mover].placings(terrain.frames), points)


def into_mover(terrain: Terrain, mover: int, points: Array) -> Array:
    return points if mover == STILL else out_of_world(terrain.movers[mover].placings(terrain.frames), points)


def journey_for(
    setting: Setting, fighters: Fighters, index: int, destination: Destination, must_look: bool
) -> Journey | None:
    """The fighter's journey on this step, or None if it can go straight. Unless it `must_look`, nothing is decided.

    Routes lie on one part of the set. Between two parts that move apart, it goes straight.
    """
    mover, last = int(fighters.roots.mover[index]), fighters.ways.journey[index]
    ground = setting.terrain.still if mover == STILL else setting.terrain.movers[mover].shape
    if mover != destination.mover or ground.is_open_country:
        return None
    last = last if last and last.mover == mover else None
    if not must_look:
        return last
    body, search = setting.bodies[index], fighters.ways.searches[index]
    walker = walker_of(body)
    root, goal = into_mover(setting.terrain, mover, np.array([fighters.roots.place[index], destination.goal]))
    direct = math.hypot(*(goal - root)[::2])
    if direct > LONGEST_ROUTE * walker.cell:
        return None
    search[searches.START], search[searches.GOAL] = root[::2], goal[::2]
    search[searches.SEARCHED] = direct + 4 * wall_margin(body)
    fighters.ways.has_open_way[index] = _is_open(
        ground, body, root, goal, destination.within, is_under_way=last is not None
    )
    if fighters.ways.has_open_way[index]:
        return None
    if (
        last is None
        or _is_out_of_date(last, walker, root, goal)
        or (_has_jump_ahead(last) and not destination.may_jump)
    ):
        route = find_route(ground, walker, root, goal, destination.may_jump, _search)
        search[searches.SEARCHED] = route.searched
        last = Journey(route, goal, mover, _speeds_along(ground, route, body))
    return last


def _is_open(terrain: Terrain, body: Body, root: Array, goal: Array, within: float, is_under_way: bool) -> bool:
    """Whether a straight walk gets near enough. For a fighter that is there already, only a wall or a floor counts."""
    walker, way = walker_of(body), (goal - root) * LEVEL
    metres = math.hypot(*way) - within
    end = root + unit(way) * max(metres, 0.0)
    if metres > (0.0 if is_under_way else wall_margin(body)):
        line = np.linspace(root, end, math.ceil(metres / (2 * walker.cell)) + 1)
        line[:, 1] = walked_heights(terrain, walker._replace(ducked=walker.height), line, wall_margin(body))
        if math.isnan(line[-1, 1]) or np.count_nonzero(ledge_rises(terrain, line)) > 1:  # stairs need a route's pace
            return False
        end = line[-1]
    chest = _CHEST * walker.height * UP
    is_on_its_floor = abs(goal[1] - end[1]) < _SAME_FLOOR * walker.height + within / 2
    return bool(
        is_on_its_floor
        and not terrain.walls.crossed(end + chest, goal + chest)
        and _is_under_no_floor(terrain, end, goal)
    )


def _is_under_no_floor(terrain: Terrain, one: Array, other: Array) -> bool:
    """Whether the lower of two places is not under the floor of the higher."""
    lower, higher = sorted((one, other), key=lambda each: each[1])
    return bool(terrain.headroom(lower + _SHIN * UP) > higher[1] - lower[1])


def _is_out_of_date(journey: Journey, walker: Walker, root: Array, goal: Array) -> bool:
    """Whether the goal has left the end of a route, or the fighter has been pushed off it."""
    route = journey.route
    left = route.distances[-1] - journey.metres
    has_strayed = math.dist(goal, journey.goal) > max(_STRAYED * left, _LEAST_STRAYED)
    off_route = root - route.place_at(journey.metres)
    is_off_route = math.hypot(*off_route[::2]) > _OFF_ROUTE * walker.cell or abs(off_route[1]) > 2 * walker.step
    if not route.arrives and left < walker.radius:  # it has come as near as it can, and may have stepped about since
        return has_strayed or route.is_escape
    return has_strayed or is_off_route


def _has_jump_ahead(journey: Journey) -> bool:
    """Whether it has still to land from a jump of its route."""
    route = journey.route
    return bool((route.distances[1:][route.is_take_off[:-1]] > journey.metres).any())


def _speeds_along(terrain: Terrain, route: Route, body: Body) -> Array:
    """Metres a step (K,): slower in bends and doors, on stairs and under beams, and in time for each of those."""
    size = math.sqrt(body.skeleton.leg_length)
    strides = np.maximum(np.diff(route.distances), 1e-9)
    points = blurred(route.points, _BEND_CELLS) if len(strides) > 2 else route.points
    ways = np.diff(points, axis=0)
    lengths = np.maximum(length(ways * LEVEL)[:, 0], walker_of(body).cell / 2)
    bends = np.abs(wrap(np.diff(bearing(ways), prepend=bearing(ways[:1])))) / lengths
    on_foot = ledge_rises(terrain, route.points) * ~route.is_take_off[:-1]
    stairs = np.convolve(on_foot, np.ones(_STAIR_POINTS), "full")[_STAIR_POINTS // 2 :][: len(on_foot)]
    stairs /= _STAIR_POINTS * walker_of(body).cell
    steepness = np.maximum(stairs, _SLOPE_SHARE * np.abs(ways[:, 1]) / lengths)
    room = (route.clearances[1:] - RADIUS_CELLS) / (COMFORT_CELLS - RADIUS_CELLS)
    limits = [
        np.maximum(np.sqrt(_TURNING / np.maximum(bends, 1e-3)), size * _CORNERING_SPEED),
        size * _CLIMBING_SPEED / np.clip(steepness / _STAIRS, 1e-3, 1.0) ** 2,
        size * (_SQUEEZING_SPEED + room * (_ROOMY_SPEED - _SQUEEZING_SPEED)),
        np.where(route.must_duck[1:], size * _DUCKING_SPEED, np.inf),
    ]
    speeds = np.r_[np.min(limits, axis=0), size * _SQUEEZING_SPEED if route.arrives else 0.0]
    is_by_jump = np.convolve(route.is_take_off, np.ones(2 * _RUN_UP_POINTS + 1))[_RUN_UP_POINTS:-_RUN_UP_POINTS] > 0
    speeds[is_by_jump] = size * _JUMPING_SPEED
    # The most speed from which it can brake to every later one:
    later = speeds**2 + 2 * _BRAKING * route.distances
    return np.sqrt(np.maximum(np.minimum.accumulate(later[::-1])[::-1] - 2 * _BRAKING * route.distances, 0.0))

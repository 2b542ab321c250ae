"""Leads a fighter along its route: to its opponent if it is free, or to a hit, a note, a path or a lock."""

import math
from dataclasses import replace

import numpy as np

from ..body.bodies import Body
from ..body.turning import turn_limit, turning_size
from ..fighters.setting import Setting
from ..fighters.state import NOBODY, TURN, Fighters, Journey
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, length, limited, unit, wrap
from ..planner.commands import Approach, Command, Goal
from ..planner.step_notes import NO_NOTES
from ..routes import searches
from ..routes.walker import walker_of
from ..state import GRAVITY, STEP_RATE
from .hurdling import has_ended, leap_ahead, with_leap
from .journeys import LOOKING_STEPS, Destination, into_mover, journey_for, out_of_mover
from .steering import RootOverride, steer

_ROUTED_ROLES = ("idle", "travel")
_CRUISING = 0.52  # of the top speed of an upright body, which is a run and not a sprint
_LONG_CRUISING = 0.7  # the same for a body whose spine is level
_ACCELERATION = 0.55 * GRAVITY  # for a leg of up to a metre
_HURRIED_ACCELERATION = 1.5 * GRAVITY  # of one that must arrive on time
_LEAD_CELLS = 2.5  # ahead on the route, at which a fighter aims, at least
_LEAD_STEPS = 4  # and at speed
_PROGRESS_CELLS = 12  # ahead of where it was, within which its place on the route is looked for
_PROGRESS_SAMPLES = 3 * _PROGRESS_CELLS + 1
_TURN_SHARE = 0.45  # of what is left of a turn, that it would like to make in a step
_TURN_RESPONSE = 0.55  # of the way from its last turn to that
_SQUARING_UP = 1.5  # leg lengths before it arrives, from which it turns to its opponent
_STRIKING_SHARE = 0.9  # of the range of its shortest attack, at which it has arrived
_SIDESTEP = 0.28  # of its top speed
_STOPPED = 0.004  # metres a step


def with_route_leap(setting: Setting, fighters: Fighters, index: int, command: Command) -> Command:
    """The command, with the next step of a jump on the fighter's route. Until it flies, anything stops that."""
    journey = fighters.ways.journey[index]
    if journey is None or journey.leap is None:
        return command
    leap = journey.leap._replace(age=journey.leap.age + 1)
    is_free = _is_free(fighters, index, command) or (leap.age > 1 and not command.replay)
    if has_ended(leap) or not is_free:
        fighters.ways.journey[index] = journey._replace(leap=None)
        return command
    fighters.ways.journey[index] = journey._replace(leap=leap)
    landing = out_of_mover(setting.terrain, journey.mover, np.array(leap.to))
    return with_leap(setting.bodies[index], command, leap._replace(to=tuple(landing.tolist())))


def routed(setting: Setting, fighters: Fighters, index: int, command: Command, step: int) -> RootOverride | None:
    """A fighter's root on this step, or None if it needs no route. It notes the journey in `fighters`."""
    ways, roots = fighters.ways, fighters.roots
    ways.searches[index] = 0.0
    roots.is_routed[index] = False
    if setting.terrain.is_open_country or not setting.rules.walls:
        return None
    journey = ways.journey[index]
    if ways.sidestep[index].any() and _is_free(fighters, index, command):
        return _stepping_aside(setting.bodies[index], fighters, index)
    if journey is None or journey.leap is None:
        destination = _destination_of(setting, fighters, index, command)
        must_look = step % LOOKING_STEPS == 0 and not fighters.air.flight[index]
        journey = journey_for(setting, fighters, index, destination, must_look) if destination else None
    if journey is None:
        ways.journey[index] = None
        return None

    journey = ways.journey[index] = _advanced(setting, roots.place[index], index, journey)
    left = journey.route.distances[-1] - journey.metres
    if not (journey.route.arrives or journey.route.is_escape):
        if command.has_place:  # a key wins over the walls
            return None
        ways.searches[index, searches.SHORT_BY] = math.dist(journey.route.points[-1], journey.goal)
        if left < walker_of(setting.bodies[index]).radius:
            return None
    if command.goal and not journey.leap:
        override = _in_time(setting, fighters, index, command, journey)
    else:
        override = _at_a_run(setting, fighters, index, journey)
    roots.is_routed[index] = override.place is not None
    return override


def _stepping_aside(body: Body, fighters: Fighters, index: int) -> RootOverride:
    """Out of the path of something that moves. An upright body goes on facing as it does."""
    roots, way = fighters.roots, fighters.ways.sidestep[index]
    velocity = (roots.place[index] - roots.last_place[index]) * LEVEL
    step = velocity + limited(way * _SIDESTEP * body.actions.top_speed / STEP_RATE - velocity, _ACCELERATION)
    facing = way if body.skeleton.is_long else roots.facing[index, :, 2]
    return RootOverride(roots.place[index] + step, _yaw_towards(body, fighters, index, facing))


def _is_free(fighters: Fighters, index: int, command: Command) -> bool:
    """Whether no key and no action of its own has a claim on a fighter's root."""
    cue, now = command.action, fighters.actions.playing[index]
    is_keyed = cue.start or cue.held or cue.loop or command.replay or command.goal or command.deadline
    is_ready = now.action.role in _ROUTED_ROLES or (now.finished and now.action.role != "fall")
    return is_ready and not (is_keyed or command.has_fixed_heading) and command.notes == NO_NOTES


def _destination_of(setting: Setting, fighters: Fighters, index: int, command: Command) -> Destination | None:
    """Where a key sends a fighter or else, if it is free and seeks a fight, its target. None if neither holds."""
    roots, goal, target = fighters.roots, command.goal, fighters.attention.target[index]
    if isinstance(goal, Goal):
        is_keyed = goal.exact or command.deadline  # and not a tactic's, which only gives a direction
        if goal.steps < 2 or not is_keyed or command.notes.leap or command.replay:
            return None
        place = np.array([goal.at[0], roots.place[index, 1] if goal.floor is None else goal.floor, goal.at[1]])
        ground = setting.terrain.ground(place, place[1])
        place[1] = ground.height
        return None if math.isnan(place[1]) else Destination(place, int(ground.mover), 0.0, may_jump=False)
    if target == NOBODY:
        return None
    place, mover = roots.place[target], int(roots.mover[target])
    if isinstance(goal, Approach):
        return Destination(place, mover, goal.standoff, may_jump=False)
    has_no_quarrel = fighters.actions.playing[target].action.role == "death" or not command.manner.aggression
    if has_no_quarrel or not _is_free(fighters, index, command):
        return None
    return Destination(place, mover, _striking_distance(setting.bodies[index], setting.bodies[target]), may_jump=True)


def _striking_distance(body: Body, target: Body) -> float:
    """Metres between the roots from which all of a fighter's attacks reach."""
    ranges = [body.range_of(each, target) for each in body.actions.usable("attack")]
    return max(_STRIKING_SHARE * min(ranges, default=0.0), body.skeleton.girth + target.skeleton.girth + 0.1)


def _advanced(setting: Setting, root: Array, index: int, journey: Journey) -> Journey:
    """The journey with the fighter's place on it, which never goes back."""
    route, cell = journey.route, walker_of(setting.bodies[index]).cell
    ahead = np.minimum(journey.metres + np.linspace(0, _PROGRESS_CELLS * cell, _PROGRESS_SAMPLES), route.distances[-1])
    places = np.column_stack([np.interp(ahead, route.distances, axis) for axis in route.points.T])
    nearest = length((places - into_mover(setting.terrain, journey.mover, root)) * LEVEL).argmin()
    return journey._replace(metres=float(ahead[nearest]))


def _way_ahead(setting: Setting, fighters: Fighters, index: int, journey: Journey) -> Array:
    """The level direction in which a fighter follows its route."""
    roots = fighters.roots
    speed = math.hypot(*(roots.place[index] - roots.last_place[index])[::2])
    lead = max(_LEAD_CELLS * walker_of(setting.bodies[index]).cell, _LEAD_STEPS * speed)
    aim = out_of_mover(setting.terrain, journey.mover, journey.route.place_at(journey.metres + lead))
    return unit((aim - roots.place[index]) * LEVEL)


def _at_a_run(setting: Setting, fighters: Fighters, index: int, journey: Journey) -> RootOverride:
    """For a free fighter: as fast as the route allows, once it faces that way."""
    body, roots, route = setting.bodies[index], fighters.roots, journey.route
    root = roots.place[index]
    velocity = (root - roots.last_place[index]) * LEVEL
    way = facing = _way_ahead(setting, fighters, index, journey)
    cruising = (_LONG_CRUISING if body.skeleton.is_long else _CRUISING) * body.actions.top_speed / STEP_RATE
    speed = min(cruising, float(np.interp(journey.metres, route.distances, journey.speeds)))

    target = fighters.attention.target[index]
    if route.arrives and not journey.leap:
        to_go = route.distances[-1] - journey.metres - _striking_distance(body, setting.bodies[target])
        speed = min(speed, math.sqrt(_ACCELERATION * max(to_go, body.skeleton.leg_length / 2)))
        if to_go < _SQUARING_UP * body.skeleton.leg_length and not body.skeleton.is_long:
            facing = unit(way + unit((roots.place[target] - root) * LEVEL))
    if journey.leap:
        facing = (out_of_mover(setting.terrain, journey.mover, np.array(journey.leap.to)) - root) * LEVEL
        facing = facing if journey.leap.age < journey.leap.steps / 2 else way
    else:
        _look_for_leap(setting, fighters, index, journey, math.hypot(*velocity))

    alignment = max(math.cos(float(bearing(facing)) - roots.yaw[index]), 0.0)
    most = _ACCELERATION / max(body.skeleton.leg_length, 1.0)
    step = velocity + limited(way * max(speed * alignment**2, _STOPPED) - velocity, most)
    return RootOverride(root + step, _yaw_towards(body, fighters, index, facing), exact=route.is_escape)


def _look_for_leap(setting: Setting, fighters: Fighters, index: int, journey: Journey, speed: float) -> None:
    """Begin the route's next jump on the next step, if it is time."""
    route, cell = journey.route, walker_of(setting.bodies[index]).cell
    ahead = route.distances - journey.metres
    (coming,) = (route.is_take_off & (ahead > -2 * cell) & (ahead < _PROGRESS_CELLS * cell)).nonzero()
    if not len(coming) or fighters.air.flight[index]:
        return
    own_ends = route.points[coming[0] : coming[0] + 2]
    ends = out_of_mover(setting.terrain, journey.mover, own_ends)
    if leap := leap_ahead(setting.terrain, setting.bodies[index], ends, float(ahead[coming[0]]), speed):
        fighters.ways.journey[index] = journey._replace(leap=leap._replace(to=tuple(own_ends[1].tolist())))


def _in_time(setting: Setting, fighters: Fighters, index: int, command: Command, journey: Journey) -> RootOverride:
    """For a fighter that must arrive on a step: steer as if the rest of the route lay straight ahead."""
    body, roots, goal = setting.bodies[index], fighters.roots, command.goal
    root, way = roots.place[index], _way_ahead(setting, fighters, index, journey)
    left = journey.route.distances[-1] - journey.metres
    if isinstance(goal, Approach):
        left = max(left - goal.standoff, body.skeleton.girth)
        goal = Goal.on_any_floor(root, goal.steps, exact=False)
    assert goal is not None
    x, _, z = (root + left * way).tolist()
    arrival = goal.arrival and tuple((math.hypot(*goal.arrival) * way).tolist())
    straightened = replace(command, goal=goal._replace(at=(x, z), floor=None, arrival=arrival))
    target, now = fighters.attention.target[index], fighters.actions.playing[index]
    override = steer(body, roots, fighters.postures.points, target, index, now, straightened)
    if override.place is None:
        return override
    velocity = (root - roots.last_place[index]) * LEVEL
    step = velocity + limited(way * math.hypot(*(override.place - root)[::2]) - velocity, _HURRIED_ACCELERATION)
    yaw = override.yaw if command.has_fixed_heading else _yaw_towards(body, fighters, index, way)
    return RootOverride(root + step, yaw, override.exact or journey.route.is_escape)


def _yaw_towards(body: Body, fighters: Fighters, index: int, way: Array) -> float:
    """The heading after one step of an eased turn."""
    yaw = float(fighters.roots.yaw[index])
    last = float(fighters.roots.motion[index, TURN])
    most = turn_limit(turning_size(body))
    wanted = min(max(_TURN_SHARE * float(wrap(bearing(way) - yaw)), -most), most)
    return yaw + last + _TURN_RESPONSE * (wanted - last)

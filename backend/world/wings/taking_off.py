"""Who is in the air on a step: it takes off as its course says, and stays up until it lands or is brought down."""

import math
from dataclasses import replace

from ..body.actions.action import FLY, Action
from ..body.actions.playing import Playing
from ..body.bodies import Body
from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..geometry.arrays import Array
from ..planner.commands import Approach, Command, Course, Goal
from ..state import STEP_RATE
from ..take.aloft import NEVER, Aloft

_CATCHING_UP_STEPS = 25  # to the next key, at least, for a fighter that has missed its take-off
_WORTH_FLYING_STEPS = 50  # and to the landing
_LEFT_BEHIND = 1.5  # leg lengths from its path, beyond which one that has been brought down walks after it
_LANDING_STEPS = 30  # that it takes to come down by itself from a leg's height. That grows with the root of the height
_SETTLING_STEPS = 17  # after a landing, for a leg of a metre, in which the fighter begins nothing of its own
_WALKING_ON = 0.3  # leg lengths a second, from which a path that goes on after a landing needs a gait


def with_flight(setting: Setting, fighters: Fighters, index: int, command: Command, is_opening: bool) -> Command:
    """Note whether a fighter flies on this step, and return its command for that. The flight then has its root."""
    body, now = setting.bodies[index], fighters.actions.playing[index]
    last = fighters.air.aloft[index]
    if command.replay:
        fighters.air.aloft[index] = command.replay.recorded.aloft
        return command
    cue, course = command.action, command.course
    keyed = cue.loop or (cue.start and cue.start.action)
    if not (last or command.is_on_flight_path or course or (keyed and keyed.role == FLY)):
        return command

    is_down = (cue.start or now).action.is_down
    state = last or Aloft()
    if is_down:
        state = state._replace(is_flying=False, since_take_off=NEVER, to_landing=NEVER)
    else:
        state = _counted_on(setting, fighters, index, state, command, is_opening)
    fighters.air.aloft[index] = state
    if state.is_flying:
        return _in_the_air(body, state, command)
    if last and last.is_flying and not is_down:  # it has been set down, and has not fallen there
        fighters.air.flight[index] = None
    if is_down or (course and course.is_in_the_air):
        return replace(command, goal=None, heading=None) if command.is_on_flight_path else command
    command = _after_its_path(body, fighters.roots.place[index], command)
    if -_SETTLING_STEPS * math.sqrt(body.skeleton.leg_length) < state.to_landing <= 0:
        return _just_landed(body, now, fighters.roots.place[index], command)
    return command


def _counted_on(
    setting: Setting, fighters: Fighters, index: int, last: Aloft, command: Command, is_opening: bool
) -> Aloft:
    """The state one step later, as far as its take-off and its landing go."""
    course = command.course
    since = min(last.since_take_off + 1, NEVER)
    to_landing = last.to_landing - 1 if last.to_landing < NEVER / 2 else NEVER
    if course and course.is_in_the_air:
        if not (last.is_flying or is_opening or _may_take_off(fighters.actions.playing[index], last, course)):
            return last._replace(since_take_off=NEVER, to_landing=to_landing)
        if is_opening:
            last = last._replace(spread=1.0, borne=1.0)
        return last._replace(is_flying=True, since_take_off=since, to_landing=course.lands_in)
    if last.is_flying and to_landing == NEVER:
        to_landing = _steps_to_land(setting, fighters.roots.place[index], index, command)
    is_flying = last.is_flying and to_landing > 0
    if course and not is_flying:
        since = -course.lifts_in
    return last._replace(is_flying=is_flying, since_take_off=since, to_landing=to_landing)


def _may_take_off(now: Playing, last: Aloft, course: Course) -> bool:
    """It is due to, or else it has the time to catch up with its keys."""
    if last.since_take_off <= 0 or course.lifts_in >= -1:
        return True
    return now.action.loops and course.due >= _CATCHING_UP_STEPS and course.lands_in >= _WORTH_FLYING_STEPS


def _steps_to_land(setting: Setting, root: Array, index: int, command: Command) -> float:
    """For a fighter whose keys have left it in the air. Over no ground it never does."""
    metres = root[1] - float(setting.terrain.ground_for_body(root, root[1]).height)
    if math.isnan(metres):
        return NEVER
    steps = math.ceil(_LANDING_STEPS * max(metres, setting.skeletons[index].leg_length) ** 0.5)
    goal = command.goal
    return min(steps, goal.steps - 1) if isinstance(goal, Goal) and goal.steps > _CATCHING_UP_STEPS else steps


def _in_the_air(body: Body, state: Aloft, command: Command) -> Command:
    """The command with no jump and no gait. A one-shot that is keyed plays on, under the wingbeat."""
    cue = command.action
    if cue.start and cue.start.action.loops and cue.start.action.role != FLY:
        cue = cue._replace(start=None)
    is_one_shot = cue.held and not cue.loop
    if not (is_one_shot or (cue.loop and cue.loop.role == FLY)):
        cue = cue._replace(held=False, loop=_leading_action(body, state))
    goal = command.goal if isinstance(command.goal, Goal) and not command.course else None
    return replace(
        command, action=cue, goal=goal and goal._replace(must_walk=False), notes=replace(command.notes, leap=None)
    )


def _leading_action(body: Body, state: Aloft) -> Action:
    """The beat, or the glide while that shows more."""
    return body.actions.flying[-1 if state.glide > 1 / 2 else 0]


def _just_landed(body: Body, now: Playing, root: Array, command: Command) -> Command:
    """It stands while its legs take the landing, unless a key has its action or its path walks on."""
    cue, goal = command.action, command.goal
    speed = math.dist(goal.at, root[::2]) * STEP_RATE / goal.steps if isinstance(goal, Goal) else 0.0
    is_walking = speed > _WALKING_ON * body.skeleton.leg_length or (now.action.role == "travel" and goal)
    if cue.held or cue.start or is_walking or isinstance(goal, Approach):
        return command
    return replace(command, action=cue._replace(loop=body.actions.idle))


def _after_its_path(body: Body, root: Array, command: Command) -> Command:
    """A fighter that has been left behind by the rest of its path is not dragged along it."""
    goal = command.goal
    if not (isinstance(goal, Goal) and goal.steps == 1 and command.is_on_flight_path):
        return command
    reach = _LEFT_BEHIND * body.skeleton.leg_length + body.actions.top_speed / STEP_RATE
    is_left_behind = math.dist(goal.at, root[::2]) > reach
    return replace(command, goal=goal._replace(exact=False, must_walk=True)) if is_left_behind else command

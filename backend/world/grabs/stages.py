"""The loop's stages for grabs, in their order: the commands, the roots, and the poses."""

from collections.abc import Sequence
from dataclasses import replace

from ..body.actions.playing import Playing
from ..choreography.grabs import JAWS
from ..fighters.state import NOBODY, Fighters
from ..geometry.rotations import limited
from ..overrides.steering import NO_OVERRIDE, RootOverride
from ..planner.commands import Command, Goal
from ..planner.step_notes import NO_NOTES, PUSH_STEPS, Holding, Mark
from ..take.grabs import Fate
from .clinching import brace_holder, clutch, draw_arm, hand_share, reach_with_hands, reach_with_jaws, resist
from .hanging import hang
from .letting_fly import fallers, let_fly
from .pacing import closing_in, in_step
from .pair import Pair
from .seating import LANDING_STEPS, jump_steps, jumping_off, jumping_on, sit
from .throws import is_off_its_feet

_NEARING_STEPS = 20  # before it seizes, from which the two may come nearer than others
_MOST_LEAN = 0.2  # leg lengths
_PIN_SHARE = 0.9  # under 1, a pin is soft. The finish makes the grip exact
_AHEAD = (0.0, 1.0, 5.0)  # times its height, where a creature with its prey looks
_CROUCHING_STEPS = 16  # before a rider's take-off


def direct(pairs: Sequence[Pair], fighters: Fighters, planned: Sequence[Command]) -> list[Command]:
    """Everyone's commands, with what the grabs ask. It notes in `fighters` who is paired and who is carried."""
    commands = list(planned)
    fighters.roots.is_paired[:] = False
    fighters.air.is_carried[:] = False
    for pair in pairs:
        grab = pair.grab
        if grab.fate == Fate.MISSED:
            continue
        is_jumping = pair.step <= grab.last + grab.jump_steps
        is_near = pair.step > grab.seizes - _NEARING_STEPS and (pair.share > 0 or not pair.is_let_go or is_jumping)
        fighters.roots.is_paired[[grab.by, grab.on], [grab.on, grab.by]] |= is_near
        if pair.step == grab.last + 1:
            _let_go(pair, commands)
        if grab.is_ride:
            _direct_ride(pair, commands)
        elif grab.fate == Fate.CLOSING:
            closing_in(pair, commands, grab.seizes)
        else:
            _direct_hold(pair, commands)
    for index, command in enumerate(commands):
        if command.target is not None:
            fighters.attention.target[index] = command.target
    return commands


def _let_go(pair: Pair, commands: list[Command]) -> None:
    for index, landing in fallers(pair).items():
        command, actions = commands[index], pair.setting.bodies[index].actions
        now = command.action.start or pair.fighters.actions.playing[index]
        falling = actions.reaction("knock_down")
        if command.replay or not (falling or now.action.is_down):
            continue
        let_fly(pair, index, landing)
        start = command.action.start if now.action.role == "death" or not falling else Playing(falling)
        cue = command.action._replace(start=start, held=True, loop=None, release=False)
        commands[index] = replace(command, action=cue, goal=None, heading=None, notes=NO_NOTES)


def _direct_hold(pair: Pair, commands: list[Command]) -> None:
    grab = pair.grab
    if pair.share > 0:
        commands[grab.by] = _occupied(pair, grab.by, commands[grab.by])
    if pair.is_let_go and pair.share > 0 and not pair.fighters.air.fall[grab.on]:
        commands[grab.on] = _occupied(pair, grab.on, commands[grab.on])
    if not pair.is_holding:
        return
    held = _occupied(pair, grab.on, commands[grab.on])
    if is_off_its_feet(pair):
        pair.fighters.air.is_carried[grab.on] = True
        held = _carried(held)
    commands[grab.on] = held if held.blow else replace(held, target=grab.by)
    if commands[grab.by].blow is None:
        commands[grab.by] = _facing(pair, commands[grab.by])


def _facing(pair: Pair, command: Command) -> Command:
    """The holder's command. It watches the other, but cannot watch what is in its own jaws."""
    roots, by = pair.fighters.roots, pair.grab.by
    if pair.grab.grip != JAWS or not pair.grasp.lifts or command.notes.look:
        return replace(command, target=pair.grab.on)
    ahead = roots.place[by] + pair.holder.height * roots.facing[by] @ _AHEAD
    return replace(command, target=pair.grab.on, notes=replace(command.notes, look=Mark(tuple(ahead.tolist()))))


def _occupied(pair: Pair, index: int, command: Command) -> Command:
    """The command of one that chooses nothing for itself, and whose feet go as its root does."""
    cue, now = command.action, pair.fighters.actions.playing[index]
    if command.replay or (cue.start or now).action.is_down:
        return command
    is_busy = not (now.action.loops or now.finished)
    if not (cue.start or (cue.held and is_busy) or (cue.loop and cue.loop.role != "travel")):
        idle = pair.setting.bodies[index].actions.idle
        cue = cue._replace(held=True, loop=None if is_busy and now.action.impact else idle)
    goal = command.goal
    if isinstance(goal, Goal) and goal.exact:
        return replace(command, action=cue, goal=goal._replace(must_walk=True))
    on_the_spot = Goal.on_any_floor(pair.fighters.roots.place[index], 1, exact=False)
    return replace(
        command, action=cue, goal=on_the_spot, heading=command.heading if command.has_fixed_heading else None
    )


def _carried(command: Command) -> Command:
    return command if command.replay else replace(command, goal=None, heading=None, notes=NO_NOTES)


def _direct_ride(pair: Pair, commands: list[Command]) -> None:
    grab, fighters = pair.grab, pair.fighters
    leaves = grab.seizes - jump_steps(pair)
    if pair.step <= leaves:
        closing_in(pair, commands, leaves - PUSH_STEPS)
    rider = commands[grab.by]
    if rider.replay:
        pass
    elif leaves - _CROUCHING_STEPS < pair.step <= grab.seizes:
        rider = jumping_on(pair, rider)
    elif pair.is_holding:
        rider = _carried(_occupied(pair, grab.by, rider))
    elif grab.comes_down and pair.step <= grab.last + grab.jump_steps + LANDING_STEPS:
        rider = jumping_off(pair, rider)
    fighters.air.is_carried[grab.by] = pair.is_holding and pair.step > grab.seizes
    commands[grab.by] = rider
    if leaves < pair.step <= grab.last and fighters.attention.target[grab.on] == grab.by:
        commands[grab.on] = replace(commands[grab.on], target=_another_enemy(pair))


def _another_enemy(pair: Pair) -> int:
    """The nearest that a mount has, apart from its rider."""
    teams, grab = pair.setting.teams, pair.grab
    enemies = (each for each, team in enumerate(teams) if team != teams[grab.on] and each != grab.by)
    return min(enemies, key=lambda each: pair.fighters.roots.distance(grab.on, each), default=NOBODY)


def pace(pairs: Sequence[Pair], commands: list[Command], overrides: list[RootOverride]) -> None:
    """Change the `overrides` of those that hold each other."""
    for pair in pairs:
        grab = pair.grab
        is_down = (commands[grab.by].action.start or pair.fighters.actions.playing[grab.by]).action.is_down
        if grab.has_held and not (grab.is_ride or is_down) and pair.share > 0:
            in_step(pair, commands, overrides)
        if pair.fighters.air.is_carried[grab.carried] and not commands[grab.carried].replay:
            overrides[grab.carried] = NO_OVERRIDE


def shape(pairs: Sequence[Pair], commands: list[Command]) -> None:
    """Shape the poses of both fighters of each grab, and add the pins of its hands to the `commands`."""
    for pair in sorted(pairs, key=lambda each: each.grab.is_ride):  # a mount may be holding someone
        grab = pair.grab
        if grab.is_ride:
            if not commands[grab.by].locked and grab.has_held:
                sit(pair, commands[grab.by])
        elif pair.share > 0:
            _shape_hold(pair, commands)


def _shape_hold(pair: Pair, commands: list[Command]) -> None:
    grab, air = pair.grab, pair.fighters.air
    holder_is_free = not (commands[grab.by].locked or air.fall[grab.by])
    held_is_free = not commands[grab.on].locked
    hangs = held_is_free and is_off_its_feet(pair)
    resists = hangs or (held_is_free and not air.fall[grab.on])
    if resists:
        resist(pair)
    if holder_is_free:
        brace_holder(pair)
    if holder_is_free and grab.grip == JAWS:
        reach_with_jaws(pair)
    if hangs:
        hang(pair)
    if holder_is_free and grab.grip != JAWS:
        reach_with_hands(pair)
    if resists and pair.grasp.drawn and pair.is_holding:
        draw_arm(pair)
    if holder_is_free and grab.grip != JAWS:
        commands[grab.by] = _with_pins(pair, commands[grab.by])
    if resists and pair.held_share > 0 and grab.grip != JAWS:
        clutch(pair)


def _with_pins(pair: Pair, command: Command) -> Command:
    """The solver brings the wrists the rest of the way with the whole body, as far as that is only a lean."""
    if pair.is_let_go:
        return command
    points = pair.fighters.postures.shaped_points[pair.grab.by]
    theirs = pair.bones(pair.grab.on)
    pins = []
    for tie in pair.grasp.ties:
        assert tie.arm is not None
        way = limited(tie.theirs.on(theirs) - points[tie.joint], _MOST_LEAN * pair.holder.leg_length)
        mark = Mark(tuple((points[tie.arm.end] + way).tolist()))
        pins.append(Holding(tie.arm.end, mark, _PIN_SHARE * hand_share(pair, tie) ** 4, due=0))
    return replace(command, notes=replace(command.notes, pins=(*command.notes.pins, *pins)))

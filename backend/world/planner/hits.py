"""Plans a hit: when its attack begins, how the attacker closes in, and what the target may do meanwhile."""

import math
from bisect import bisect_left
from dataclasses import replace
from itertools import compress

from ...errors import ChoreographyError, suggest
from ..body.actions.action import Action
from ..body.actions.holds import EASE_STEPS, Hold
from ..body.actions.phases import USUAL_SPEEDS, Phases
from ..body.actions.playing import Playing
from ..body.bodies import Bodies, Body
from ..body.guarding import guarding_bones
from ..body.heft import heft_of
from ..body.performers.handling.hands import has_hands
from ..body.ranged.names import IDS, SHOOT
from ..choreography.choreography import OPPONENT, Choreography, Hit
from ..choreography.fighters import find_fighter
from ..choreography.paths import flies_on
from ..state import BODIES, STEP_RATE
from .carries import swung_reach
from .commands import LOOK_AHEAD, Approach, Command, Deadline, Heading, KeyedBlow, PlannedHit
from .editing import steps_within

Cues = dict[int, Playing | None]  # step to the action that begins there; None frees the body

_GUARD_STEPS = 8  # either side of a guarded hit
_RUN_UP = 16  # steps before the wind-up in which the attacker's footing is still adjusted
_FOLLOW_THROUGH = 3  # steps after a near miss in which the swing must stay clear too
_PARRY_STEPS = 5  # before the blades meet
_CANCEL_STEPS = 2  # after an impact, from which the next attack of a combo may begin
_STRIKE_STEPS = 4.8  # for a leg of a metre
_LEAST_WIND_UP = 0.3  # of the time until the impact, however quick the attack
_HEFT_STEPS = 0.6  # as many again, for each share of its speed that a blade loses
_MISS_BY = 0.6  # metres further off, as a first guess
_TO_THE_PART = 0.6  # of the target's leg length: how much nearer an attacker stands to a named part than to a root
_BEHIND = 0.5  # of that length behind its root, from which a part is struck from behind
_THROWN = 1.5  # of that length, beyond which a knock-back is a knock-down


def attack_of(hit: Hit, cast: Bodies) -> Action:
    """The hit's action, once the hit is known to make sense for these bodies."""
    attacker, target = (cast[index] for index in sides_of(hit, cast))
    if hit.is_shot and not any(action.id == IDS[SHOOT] for action in attacker.actions):
        remedy = "give it a `weapon` whose `kind` is bow"
        raise ChoreographyError(f"hit on frame {hit.frame}: {attacker.name} has no bow to shoot; {remedy}")
    if hit.prop and not has_hands(attacker.skeleton):
        problem = f"a {attacker.kind} has no hands to carry {hit.prop!r} in"
        raise ChoreographyError(f"hit on frame {hit.frame}: {problem}; choose another attacker")
    action = attacker.actions.find(hit.action, f", hit on frame {hit.frame}")
    if action.impact is None:
        attacks = ", ".join(attack.name for attack in attacker.actions.with_role("attack"))
        raise ChoreographyError(f"hit on frame {hit.frame}: {action.name!r} is no attack; choose one of: {attacks}")
    parts = target.skeleton.names[1:]
    if hit.part is not None and hit.part not in parts:
        problem = f"the {target.name} has no joint {hit.part!r}"
        raise ChoreographyError(f"hit on frame {hit.frame}: {problem}; {suggest(hit.part, parts)}")
    return action


def sides_of(hit: Hit, cast: Bodies = ()) -> tuple[int, int]:
    """The attacker's and the target's places in the cast."""
    names, where = [body.name for body in cast] or BODIES, f"hit on frame {hit.frame}: "
    attacker = find_fighter(hit.by, names, where)
    if hit.on is None and len(names) != 2:
        raise ChoreographyError(f"{where}it has no target; say whom it is `on`")
    return attacker, 1 - attacker if hit.on is None else find_fighter(hit.on, names, where)


def struck_part(hit: Hit, target: Body) -> str | None:
    """The name of the joint that a hit must touch, if any. A guard or a parry takes it on what guards."""
    guarding = guarding_bones(target.skeleton)
    if hit.reaction not in ("guard", "parry") or not len(guarding):
        return hit.part
    if target.skeleton.shield_joint is None and target.skeleton.weapon_points:
        return target.skeleton.names[-1]
    return hit.part or target.skeleton.names[target.skeleton.children[guarding[0]][0]]


def plan_hits(choreography: Choreography, cast: Bodies) -> tuple[PlannedHit, ...]:
    """The hits within the frame range. Their steps never overlap: a later one waits for the one before."""
    strikes = []
    free_from = 0
    for hit in choreography.hits:
        action = attack_of(hit, cast)
        if not choreography.frames[0] <= hit.frame <= choreography.frames[1]:
            continue
        assert action.impact is not None
        attacker, target = sides_of(hit, cast)
        at = choreography.step_at(hit.frame)
        victim, part = cast[target].skeleton, struck_part(hit, cast[target])
        parts = (victim.names.index(part),) if part else tuple(victim.flesh.tolist())
        striking = cast[attacker].skeleton.names.index(action.impact.part)
        _check_still_armed(choreography, cast, hit, striking)
        if hit.is_ranged:  # it is aimed as it flies, so none of its steps is played twice
            last = min(math.ceil(at), choreography.steps - 1)
            strikes.append(PlannedHit(hit, attacker, action, striking, parts, at, last + 1, last, target))
            continue
        flies = flies_on(choreography.tracks[attacker].path, hit.frame)  # a swoop takes longer than a step does
        run_up = LOOK_AHEAD if flies else _RUN_UP
        first = max(wind_up(choreography, cast, hit)[0] - run_up, _sets_off(choreography, cast, hit), free_from)
        last = math.ceil(at) + (_FOLLOW_THROUGH if hit.reaction == "miss" else 0)
        last = min(last, choreography.steps - 1)
        reach = swung_reach(choreography, cast[attacker], hit, action)
        strikes.append(PlannedHit(hit, attacker, action, striking, parts, at, first, last, target, reach))
        free_from = max(free_from, last + 1)
    return tuple(strikes)


def _check_still_armed(choreography: Choreography, cast: Bodies, hit: Hit, striking: int) -> None:
    attacker = sides_of(hit, cast)[0]
    disarmed = choreography.tracks[attacker].disarmed
    needs_weapon = hit.is_shot or striking not in cast[attacker].skeleton.flesh
    if needs_weapon and disarmed is not None and disarmed < hit.frame:
        problem = f"{hit.by} has lost its weapon on frame {disarmed}"
        raise ChoreographyError(f"hit on frame {hit.frame}: {problem}; choose a punch or a kick, or disarm it later")


def steps_after(strikes: tuple[PlannedHit, ...], attacker: int) -> list[int]:
    """The first step after each of a body's hits, in order."""
    return sorted(strike.last + 1 for strike in strikes if strike.attacker == attacker)


def last_before(steps: list[int], limit: float) -> int:
    """The last of the ordered steps that is below the limit, or else 0."""
    count = bisect_left(steps, limit)
    return steps[count - 1] if count else 0


def wind_up(choreography: Choreography, cast: Bodies, hit: Hit) -> tuple[int, Playing]:
    """The step on which a hit's attack begins, a fraction of a step into it so that the impact is on its frame.

    In a combo it begins once the attack before may be cancelled, with as much less of its hold and its wind-up.
    """
    action = attack_of(hit, cast)
    phases = _phases(choreography, cast, hit)
    held = held_steps(choreography, hit)
    begins = choreography.step_at(hit.frame) - phases.impact - held
    first = math.ceil(begins)
    if before := choreography.hits_before.get(hit):
        cancels = math.ceil(choreography.step_at(before.frame)) + _CANCEL_STEPS
        first = max(first, min(cancels, math.floor(choreography.step_at(hit.frame)) - 1))
    skipped = first - begins
    hold = Hold(min(phases.top, phases.impact - EASE_STEPS), held - skipped) if skipped < held else None
    phases = phases._replace(skipped=max(skipped - held, 0.0))
    start = Playing(action, phases.played_by(0) / (action.seconds * STEP_RATE), hold=hold)
    if phases.speeds == USUAL_SPEEDS:
        return first, start
    return first, replace(start, speed=phases.speed_between(0, 1), phases=phases)


def phases_of(hit: Hit, body: Body, action: Action, weight: float) -> Phases:
    """The wind-up, the strike and the recovery of a hit's attack, when this body plays it."""
    steps = action.seconds * STEP_RATE
    to_impact = action.impact.progress * steps if action.impact else 0.0
    top = max(to_impact - _strike_steps(body, action, weight), _LEAST_WIND_UP * to_impact)
    return Phases(top, to_impact - top, steps - to_impact, hit.speeds or USUAL_SPEEDS)


def _phases(choreography: Choreography, cast: Bodies, hit: Hit) -> Phases:
    attacker = sides_of(hit, cast)[0]
    return phases_of(hit, cast[attacker], attack_of(hit, cast), choreography.weights[attacker])


def _strike_steps(body: Body, action: Action, weight: float) -> float:
    """From the top of a wind-up to the impact. A larger body takes longer, and so does a blade with heft."""
    steps = _STRIKE_STEPS * body.skeleton.leg_length / math.sqrt(body.scale)
    return steps * (1 + _HEFT_STEPS * heft_of(body.skeleton, action, weight))


def held_steps(choreography: Choreography, hit: Hit) -> float:
    """For which the top of a hit's wind-up is held."""
    return (hit.hold or 0) * STEP_RATE / choreography.fps


def _sets_off(choreography: Choreography, cast: Bodies, hit: Hit) -> int:
    """The first step on which a hit may direct its attacker. An attack that is held or slowed sets off earlier."""
    phases = _phases(choreography, cast, hit)
    slowed = max(phases.impact - (phases.own_wind_up + phases.own_strike), 0.0)
    added = math.ceil(held_steps(choreography, hit) + slowed)
    return math.ceil(choreography.step_at(hit.frame)) - LOOK_AHEAD - added


def reaction_to(hit: Hit, body: Body) -> Action | None:
    """The action with which the target answers a keyed hit; None if the hit leaves that open, or wants none."""
    kind = reaction_kind(hit, body)
    if kind is None or kind in ("miss", "none"):
        return None
    found = _defence(body, kind) if kind in ("guard", "parry") else body.actions.reaction(kind)
    if found is None:
        raise ChoreographyError(f"hit on frame {hit.frame}: the {body.name} cannot {kind}; remove the reaction")
    return found


def _defence(body: Body, kind: str) -> Action | None:
    """The action called guard or parry, or else any guard. A parry needs a weapon."""
    if kind == "parry" and not body.skeleton.weapon_points:
        return None
    named = [action for action in compress(body.actions, body.actions.is_usable) if action.name == kind]
    return next(iter(named + body.actions.usable("guard") + body.actions.with_role("guard")), None)


def reaction_kind(hit: Hit, body: Body) -> str | None:
    """The reaction that a hit asks for. With none keyed, a landing has a fall and a knock-back goes by its length."""
    if hit.to and not hit.reaction:
        return "knock_down" if body.actions.reaction("knock_down") else "stagger"
    if hit.reaction or not hit.knock_back:
        return hit.reaction
    thrown = hit.knock_back > _THROWN * body.skeleton.leg_length and body.actions.reaction("knock_down")
    return "knock_down" if thrown else "stagger"


def reaction_step(choreography: Choreography, hit: Hit) -> int:
    """The step on which the answer to a hit begins."""
    return math.ceil(choreography.step_at(hit.frame)) + 1


def hit_cues(choreography: Choreography, cast: Bodies, body: Body) -> Cues:
    """The body's attacks and reactions. An attack is not given up for a reaction."""
    cues: Cues = {}
    for hit in (hit for hit in choreography.hits if cast[sides_of(hit, cast)[1]].name == body.name):
        struck = math.floor(choreography.step_at(hit.frame))
        if not (action := reaction_to(hit, body)):
            continue
        if hit.reaction in ("guard", "parry"):
            cues[struck - (_GUARD_STEPS if action.loops else _PARRY_STEPS)] = Playing(action)
            cues |= {struck + _GUARD_STEPS: None} if action.loops else {}
        else:
            cues[reaction_step(choreography, hit)] = Playing(action)
    for hit in (hit for hit in choreography.hits if hit.by == body.name and not hit.is_ranged):
        begins, start = wind_up(choreography, cast, hit)
        for step in range(begins, math.ceil(choreography.step_at(hit.frame)) + 1):
            cues.pop(step, None)
        cues[begins] = start
        if hit.reaction == "parry" and (thrown := body.actions.reaction("stagger")):
            cues[reaction_step(choreography, hit)] = Playing(thrown)
    return cues


def prepare(commands: list[Command], choreography: Choreography, cast: Bodies, strike: PlannedHit, body: int) -> None:
    """Before a hit the attacker makes for its range, and a free target does nothing that would spoil it."""
    if body == strike.attacker and not strike.hit.is_ranged:
        _prepare_attacker(commands, choreography, cast, strike)
    elif body == strike.target:
        _prepare_target(commands, cast, strike)


def _named_part(strike: PlannedHit, cast: Bodies) -> int | None:
    """The one joint of the target's own body that the hit names, if it does."""
    is_flesh = strike.parts[0] in cast[strike.target].skeleton.flesh
    return strike.parts[0] if strike.hit.part and is_flesh else None


def _prepare_attacker(commands: list[Command], choreography: Choreography, cast: Bodies, strike: PlannedHit) -> None:
    hit, target = strike.hit, cast[strike.target]
    struck = math.ceil(strike.at)
    begins, _ = wind_up(choreography, cast, hit)
    part = _named_part(strike, cast)
    standoff = cast[strike.attacker].range_of(strike.action, target) + strike.reach
    if hit.reaction == "miss":
        standoff += _MISS_BY
    if part is not None:
        standoff -= _TO_THE_PART * target.skeleton.leg_length
    reaction = reaction_kind(hit, target)
    for step in steps_within(commands, _sets_off(choreography, cast, hit), struck + 1):
        now = commands[step]
        if step >= begins and hit.reaction != "miss":
            early = 1.0 if step < struck else struck - strike.at
            blow = KeyedBlow(
                strike.target, strike.parts, early, reaction, hit.knock_back, hit.to, hit.prop, strike.reach
            )
            now = replace(now, blow=blow, target=strike.target)
        if now.deadline is None:  # otherwise an earlier hit comes first
            now = replace(now, deadline=Deadline(max(begins - step, 0)), target=strike.target)
            if step < begins:
                now = replace(now, goal=Approach(standoff, part, begins - step), heading=Heading(OPPONENT))
        commands[step] = now


def _prepare_target(commands: list[Command], cast: Bodies, strike: PlannedHit) -> None:
    skeleton, part = cast[strike.target].skeleton, _named_part(strike, cast)
    struck = math.ceil(strike.at)
    # A target that went on turning to face its attacker would never show its tail.
    from_behind = part is not None and bool(skeleton.rest[part, 2] < -_BEHIND * skeleton.leg_length)
    for step in steps_within(commands, struck - LOOK_AHEAD, struck + 1):
        if commands[step].deadline is None:
            deadline = Deadline(struck - step, still=from_behind)
            target = commands[step].target if strike.hit.is_ranged else strike.attacker  # it need not see that coming
            commands[step] = replace(commands[step], deadline=deadline, target=target)

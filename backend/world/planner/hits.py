"""Plans a hit: when its attack begins, how the attacker closes in, and what the target may do meanwhile."""

import math
from bisect import bisect_left
from dataclasses import replace

from ...errors import ChoreographyError, suggest
from ..body.actions import Action, Playing
from ..body.bodies import Bodies, Body
from ..choreography.choreography import OPPONENT, Choreography, Hit
from ..choreography.fighters import find_fighter
from ..state import BODIES, STEP_RATE
from .commands import LOOK_AHEAD, Command, KeyedBlow, PlannedHit

Cues = dict[int, Playing | None]  # step to the action that begins there; None frees the body

AIM_SECONDS = 0.4  # either side of a hit, over which its bend fades in and out
_GUARD_STEPS = 8  # either side of a guarded hit
_RUN_UP = 16  # steps before the wind-up in which the attacker's footing is still adjusted
_FOLLOW_THROUGH = 3  # steps after a near miss in which the swing must stay clear too
_PARRY_STEPS = 5  # before the blades meet
_CANCEL_STEPS = 2  # after an impact, from which the next attack of a combo may begin
_MISS_BY = 0.6  # metres further off, as a first guess


def attack_of(hit: Hit, cast: Bodies) -> Action:
    """The hit's action, once the hit is known to make sense for these bodies."""
    attacker, target = (cast[index] for index in sides_of(hit, cast))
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
    """A guard or a parry takes the blow on the weapon."""
    return (
        target.skeleton.names[-1] if hit.reaction in ("guard", "parry") and target.skeleton.weapon_points else hit.part
    )


def plan_hits(choreography: Choreography, cast: Bodies) -> tuple[PlannedHit, ...]:
    """The hits within the frame range. Their steps never overlap: a later one waits for the one before."""
    strikes, free_from = [], 0
    for hit in choreography.hits:
        action, (attacker, target) = attack_of(hit, cast), sides_of(hit, cast)
        if choreography.frames[0] <= hit.frame <= choreography.frames[1]:
            assert action.impact is not None
            at, victim = choreography.step_at(hit.frame), cast[target].skeleton
            part = struck_part(hit, cast[target])
            parts = (victim.names.index(part),) if part else tuple(victim.flesh.tolist())
            first = max(wind_up(choreography, cast, hit)[0] - _RUN_UP, math.ceil(at) - LOOK_AHEAD, free_from)
            last = min(math.ceil(at) + _FOLLOW_THROUGH * (hit.reaction == "miss"), choreography.steps - 1)
            striking = cast[attacker].skeleton.names.index(action.impact.part)
            strikes.append(PlannedHit(hit, attacker, action, striking, parts, at, first, last, target))
            free_from = max(free_from, last + 1)
    return tuple(strikes)


def steps_after(strikes: tuple[PlannedHit, ...], attacker: int) -> list[int]:
    """The first step after each of a body's hits, in order."""
    return sorted(strike.last + 1 for strike in strikes if strike.attacker == attacker)


def last_before(steps: list[int], limit: float) -> int:
    """The last of the ordered steps that is below the limit, or else 0."""
    count = bisect_left(steps, limit)
    return steps[count - 1] if count else 0


def wind_up(choreography: Choreography, cast: Bodies, hit: Hit) -> tuple[int, Playing]:
    """The step on which a hit's attack begins, a fraction of a step into it so that the impact is on its frame.

    In a combo it begins once the attack before may be cancelled, with as much less of its wind-up.
    """
    action = attack_of(hit, cast)
    assert action.impact is not None
    steps = action.seconds * STEP_RATE
    begins = choreography.step_at(hit.frame) - action.impact.progress * steps
    first = math.ceil(begins)
    if before := choreography.hits_before.get(hit):
        cancels = math.ceil(choreography.step_at(before.frame)) + _CANCEL_STEPS
        first = max(first, min(cancels, math.floor(choreography.step_at(hit.frame)) - 1))
    return first, Playing(action, (first - begins) / steps)


def reaction_to(hit: Hit, body: Body) -> Action | None:
    """The action with which the target answers a keyed hit; None if the hit leaves that open, or wants none."""
    actions, kind = body.actions, reaction_kind(hit, body)
    if kind in (None, "miss", "none"):
        return None
    if kind in ("guard", "parry"):
        named = [action for action in actions if action.name == kind]
        found = (
            next(iter(named + actions.with_role("guard")), None)
            if kind == "guard" or body.skeleton.weapon_points
            else None
        )
    else:
        found = actions.reaction(str(kind))
    if found is None:
        raise ChoreographyError(f"hit on frame {hit.frame}: the {body.name} cannot {kind}; remove the reaction")
    return found


def reaction_kind(hit: Hit, body: Body) -> str | None:
    """A knock-back with no reaction keyed has the one that goes with its length."""
    if hit.reaction or not hit.knock_back:
        return hit.reaction
    thrown = hit.knock_back > 1.5 * body.skeleton.leg_length and body.actions.reaction("knock_down")
    return "knock_down" if thrown else "stagger"


def reaction_step(choreography: Choreography, hit: Hit) -> int:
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
    for hit in (hit for hit in choreography.hits if hit.by == body.name):
        begins, start = wind_up(choreography, cast, hit)
        for step in range(begins, math.ceil(choreography.step_at(hit.frame)) + 1):
            cues.pop(step, None)
        cues[begins] = start
        if hit.reaction == "parry" and (thrown := body.actions.reaction("stagger")):
            cues[reaction_step(choreography, hit)] = Playing(thrown)
    return cues


def prepare(commands: list[Command], choreography: Choreography, cast: Bodies, strike: PlannedHit, body: int) -> None:
    """Before a hit the attacker makes for its range, and a free target does nothing that would spoil it."""
    hit, struck, victim = strike.hit, math.ceil(strike.at), cast[strike.target].skeleton
    if body not in (strike.attacker, strike.target):
        return
    begins = wind_up(choreography, cast, hit)[0]
    part = strike.parts[0] if hit.part and strike.parts[0] in victim.flesh else None
    reach = cast[strike.attacker].range_of(strike.action, cast[strike.target])
    standoff = reach + _MISS_BY * (hit.reaction == "miss") - 0.6 * victim.leg_length * bool(part)
    # A target that went on turning to face its attacker would never show its tail.
    from_behind = part is not None and victim.rest[part, 2] < -0.5 * victim.leg_length
    for step in range(max(struck - LOOK_AHEAD, 0), min(struck + 1, len(commands))):
        now = commands[step]
        if body == strike.attacker and step >= begins and hit.reaction != "miss":
            early = 1.0 if step < struck else struck - strike.at
            keyed = KeyedBlow(
                strike.target, strike.parts, early, reaction_kind(hit, cast[strike.target]), hit.knock_back
            )
            now = commands[step] = replace(now, blow=keyed, target=strike.target)
        if now.due is not None:
            continue  # an earlier hit comes first
        if body != strike.attacker:
            commands[step] = replace(now, due=struck - step, still=from_behind, target=strike.attacker)
        elif step < begins:
            closing = replace(now, standoff=standoff, part=part, steps=begins - step, heading=OPPONENT, errand=True)
            commands[step] = replace(closing, due=begins - step, target=strike.target)
        else:
            commands[step] = replace(now, due=0, target=strike.target)

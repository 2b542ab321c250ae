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
from .commands import LOOK_AHEAD, Command, PlannedHit

Cues = dict[int, Playing | None]  # step to the action that begins there; None frees the body

AIM_SECONDS = 0.4  # either side of a hit, over which its bend fades in and out
_GUARD_STEPS = 8  # either side of a guarded hit
_RUN_UP = 16  # steps before the wind-up in which the attacker's footing is still adjusted
_FOLLOW_THROUGH = 3  # steps after a near miss in which the swing must stay clear too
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


def plan_hits(choreography: Choreography, cast: Bodies) -> tuple[PlannedHit, ...]:
    """The hits within the frame range. Their steps never overlap: a later one waits for the one before."""
    strikes, free_from = [], 0
    for hit in choreography.hits:
        action, (attacker, target) = attack_of(hit, cast), sides_of(hit, cast)
        if choreography.frames[0] <= hit.frame <= choreography.frames[1]:
            assert action.impact is not None
            at, victim = choreography.step_at(hit.frame), cast[target].skeleton
            parts = (victim.names.index(hit.part),) if hit.part else tuple(victim.flesh.tolist())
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
    """The step on which a hit's attack begins, a fraction of a step into it so that the impact is on its frame."""
    action = attack_of(hit, cast)
    assert action.impact is not None
    steps = action.seconds * STEP_RATE
    begins = choreography.step_at(hit.frame) - action.impact.progress * steps
    return math.ceil(begins), Playing(action, (math.ceil(begins) - begins) / steps)


def hit_cues(choreography: Choreography, cast: Bodies, body: Body) -> Cues:
    """The body's attacks and reactions. An attack is not given up for a reaction."""
    cues: Cues = {}
    for hit in (hit for hit in choreography.hits if cast[sides_of(hit, cast)[1]].name == body.name):
        struck = math.floor(choreography.step_at(hit.frame))
        if hit.reaction == "guard" and (guards := body.actions.with_role("guard")):
            cues[struck - _GUARD_STEPS], cues[struck + _GUARD_STEPS] = Playing(guards[0]), None
        elif hit.reaction == "flinch" and (reactions := body.actions.with_role("reaction")):
            cues[struck + 1] = Playing(reactions[0])
        elif hit.reaction not in (None, "miss"):
            raise ChoreographyError(
                f"hit on frame {hit.frame}: the {body.name} cannot {hit.reaction}; remove the reaction"
            )
    for hit in (hit for hit in choreography.hits if hit.by == body.name):
        begins, start = wind_up(choreography, cast, hit)
        for step in range(begins, math.ceil(choreography.step_at(hit.frame)) + 1):
            cues.pop(step, None)
        cues[begins] = start
    return cues


def prepare(commands: list[Command], choreography: Choreography, cast: Bodies, strike: PlannedHit, body: int) -> None:
    """Before a hit the attacker makes for its range, and a free target does nothing that would spoil it."""
    hit, struck, victim = strike.hit, math.ceil(strike.at), cast[strike.target].skeleton
    if body not in (strike.attacker, strike.target):
        return
    begins = wind_up(choreography, cast, hit)[0]
    part = strike.parts[0] if hit.part else None
    reach = cast[strike.attacker].range_of(strike.action, cast[strike.target])
    standoff = reach + _MISS_BY * (hit.reaction == "miss") - 0.6 * victim.leg_length * bool(part)
    # A target that went on turning to face its attacker would never show its tail.
    from_behind = part is not None and victim.rest[part, 2] < -0.5 * victim.leg_length
    for step in range(max(struck - LOOK_AHEAD, 0), min(struck + 1, len(commands))):
        now = commands[step]
        if now.due is not None:
            continue  # an earlier hit comes first
        if body != strike.attacker:
            commands[step] = replace(now, due=struck - step, still=from_behind, target=strike.attacker)
        elif step < begins:
            closing = replace(now, standoff=standoff, part=part, steps=begins - step, heading=OPPONENT, errand=True)
            commands[step] = replace(closing, due=begins - step, target=strike.target)
        else:
            commands[step] = replace(now, due=0, target=strike.target)

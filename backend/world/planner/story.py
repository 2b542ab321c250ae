"""Plans the keys of the story: each fighter's manners, and the blows that bring the outcome about."""

import math
from dataclasses import replace

from ...errors import ChoreographyError, suggest
from ..body.actions.action import Action
from ..body.bodies import Bodies, Body
from ..body.performers.performer import without_weapon
from ..body.ranged.names import SHOOT
from ..body.skeleton import HIPS
from ..body.ways import BOW
from ..choreography.choreography import Choreography, Hit
from ..choreography.fighters import winners_of
from ..choreography.story import MANNERS, MannerKey
from ..state import STEP_RATE
from .carries import laden_steps
from .commands import Command, Manner
from .editing import steps_within
from .hits import sides_of
from .reach import attacks_on, out_of_reach

_TURNING_STEPS = 12 * STEP_RATE  # before the outcome, over which the fight turns the winners' way
_FORTUNE_LEVELS = 10  # in which it does so. Steps of one level share their commands
_SECONDS_BETWEEN_DEATHS = 4.0
_LONGEST_FINISH = 2.0  # seconds of an attack, at size 1. A longer one is a flourish, which lands less surely


def plan_manners(commands: list[Command], choreography: Choreography, body: Body, index: int) -> None:
    """Write a fighter's manner keys, its fortune round the outcome, what weighs it down, and when it is disarmed."""
    changes: dict[int, dict[str, object]] = {}  # by step, the fields of the manner that change on it
    for key in choreography.tracks[index].manners:
        step = max(math.floor(choreography.step_at(key.frame)), 0)
        changes.setdefault(step, {}).update(_keyed_fields(key, body))
    for step, fields in _fortunes(choreography, index):
        changes.setdefault(max(step, 0), {}).update(fields)
    for step, is_laden in laden_steps(choreography, index):
        changes.setdefault(max(step, 0), {}).update(is_laden=is_laden)
    if (disarmed := choreography.tracks[index].disarmed) is not None:
        if not body.skeleton.weapon_points:
            raise ChoreographyError(f"{body.name} has no weapon to lose on frame {disarmed}; remove `disarmed`")
        changes.setdefault(max(math.ceil(choreography.step_at(disarmed)) + 1, 0), {}).update(is_disarmed=True)

    manner, firsts = Manner(), sorted(changes)
    for first, stop in zip(firsts, [*firsts[1:], len(commands)], strict=False):
        manner = manner._replace(**changes[first])  # type: ignore[arg-type]
        with_manner: dict[int, tuple[Command, Command]] = {}  # by identity, so that steps go on sharing their objects
        for step in steps_within(commands, first, stop):
            plain = commands[step]
            if id(plain) not in with_manner:
                with_manner[id(plain)] = plain, replace(plain, manner=manner)
            commands[step] = with_manner[id(plain)][1]


def _keyed_fields(key: MannerKey, body: Body) -> dict[str, object]:
    fields = {name: getattr(key, name) for name in MANNERS if getattr(key, name) is not None}
    if key.part is None:
        return fields
    parts = body.skeleton.names[HIPS : body.skeleton.flesh[-1] + 1]
    if key.part not in parts:
        problem = f"{body.name}, manner on frame {key.frame}: it has no joint {key.part!r}"
        raise ChoreographyError(f"{problem}; {suggest(key.part, parts)}")
    return {**fields, "part": body.skeleton.names.index(key.part)}


def _fortunes(choreography: Choreography, index: int) -> list[tuple[int, dict[str, object]]]:
    """The steps on which a fighter's fortune changes, each with its new fields."""
    if choreography.outcome is None:
        return []
    wins = index in winners_of(choreography)
    end = math.ceil(choreography.step_at(choreography.outcome.frame))
    fortunes: list[tuple[int, dict[str, object]]] = []
    for level in range(1, _FORTUNE_LEVELS + 1):
        share = level / _FORTUNE_LEVELS
        step = end - round((1 - share + 1 / _FORTUNE_LEVELS) * _TURNING_STEPS)
        fortunes.append((step, {"fortune": share if wins else -share}))
    return fortunes if wins else [*fortunes, (end + 1, {"is_doomed": True})]


def with_finishing_blows(choreography: Choreography, cast: Bodies) -> Choreography:
    """The choreography with a killing hit on each loser whose death is not keyed. The last is on its frame."""
    if choreography.outcome is None:
        return choreography
    frame = choreography.outcome.frame
    winners = winners_of(choreography)
    living = [index for index in range(len(cast)) if not _is_dead_by(choreography, cast, index, frame)]
    killers = [index for index in living if index in winners]
    if not killers:
        problem = f"outcome: all of {choreography.outcome.winner!r} are keyed to die by frame {frame}"
        raise ChoreographyError(f"{problem}; let one live, or choose another winner")

    hits = []
    for turn, loser in enumerate(index for index in living if index not in winners):
        if cast[loser].actions.reaction("death") is None:
            raise ChoreographyError(f"outcome: {cast[loser].name} has no death to play; choose another winner")
        at = frame - round(turn * _SECONDS_BETWEEN_DEATHS * choreography.fps)
        hits.append(_finishing_blow(choreography, cast, killers[turn % len(killers)], loser, at))
    return replace(choreography, hits=tuple(sorted([*choreography.hits, *hits], key=lambda hit: hit.frame)))


def _is_dead_by(choreography: Choreography, cast: Bodies, index: int, frame: int) -> bool:
    """Whether the keys kill a fighter on or before a frame, and do not raise it again."""
    body = cast[index]
    keyed = ((key.frame, body.actions.keyed(key.action)) for key in choreography.tracks[index].actions)
    events = [(at, action.role) for at, action in keyed if action and action.role in ("death", "rise")]
    killing = (hit for hit in choreography.hits if hit.reaction == "death")
    events += [(hit.frame, "death") for hit in killing if sides_of(hit, cast)[1] == index]
    return max((event for event in events if event[0] <= frame), default=(0, ""))[1] == "death"


def _finishing_blow(choreography: Choreography, cast: Bodies, by: int, on: int, frame: int) -> Hit:
    """One of the winner's attacks that can reach the loser. The seed chooses among the weightier half of those."""
    disarmed = choreography.tracks[by].disarmed
    winner = without_weapon(cast[by]) if disarmed is not None and disarmed < frame else cast[by]
    loser = cast[on]

    def hit_with(action: Action) -> Hit:
        return Hit(frame, winner.name, action.name, reaction="death", on=loser.name)

    if BOW in winner.actions.ways:
        return hit_with(winner.actions.find(SHOOT))
    attacks = attacks_on(winner, loser)
    if not attacks:
        raise ChoreographyError(f"outcome: {winner.name} has no attack to win with; choose another winner")
    attacks = [each for each in attacks if not out_of_reach(hit_with(each), cast)] or attacks
    attacks = [each for each in attacks if each.seconds <= _LONGEST_FINISH * math.sqrt(winner.scale)] or attacks
    weightier = sorted(attacks, key=lambda each: each.range)[len(attacks) // 2 :]
    return hit_with(weightier[(choreography.seed + on) % len(weightier)])

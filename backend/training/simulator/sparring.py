"""One body's lessons: it fights copies of itself that seem to be of any size, alone and in teams."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...world.body.actions import Playing
from ...world.body.bodies import Body
from ...world.geometry.arrays import Array
from ...world.motion.awareness import Combatant, awareness, awareness_row, pick_target
from ...world.rules.bodies import within_range
from .group_tactics import GroupTactics
from .simulator import FREE, KEYED, PINNED, Director

_TEAMS = ((0, 1), (0, 0, 1), (0, 1), (0, 0, 0, 1), (0, 0, 1, 1), (0, 1, 2))
_DETOUR_CHANCE = 0.004  # a step; the teacher has no walls, and only hears that the way is barred


@dataclass
class Bout:
    """One fighter's steps. Each is seen from the one before."""

    directed: int
    playing: list[Playing]
    seen: list[list[float]] = field(default_factory=list)
    odds: list[Array | None] = field(default_factory=list)  # the teacher's, where it had a choice
    places: list[tuple[float, float, float]] = field(default_factory=list)  # x, z and yaw
    moves: list[Array] = field(default_factory=list)  # (x, z, turn), before the others got in the way


def spar(body: Body, tactics: GroupTactics, seed: int, steps: int) -> list[Bout]:
    random, teams = np.random.default_rng(seed), _TEAMS[seed % len(_TEAMS)]
    fighters = [Combatant(body, team, random.uniform(-8, 8, 3) * [1, 0, 1], random.uniform(-3, 3)) for team in teams]
    for fighter in fighters:
        fighter.girth *= math.exp(random.uniform(-1.3, 1.3))
    kinds = random.choice([FREE, KEYED, PINNED], len(teams), p=[0.5, 0.3, 0.2]).tolist()
    bouts = [Bout(kind, [fighter.playing]) for kind, fighter in zip(kinds, fighters, strict=True)]
    directors, detours = [Director(body, random) for _ in teams], [(0.0, 0)] * len(teams)
    for step in range(steps):
        for index, (own, bout, director) in enumerate(zip(fighters, bouts, directors, strict=True)):
            if random.random() < _DETOUR_CHANCE:
                detours[index] = own.yaw + random.uniform(-2, 2), step + int(random.integers(10, 50))
            way, until = detours[index]
            own.target = pick_target(fighters, index)
            seen = awareness(fighters, index, math.remainder(way - own.yaw, math.tau) if step < until else None)
            odds = tactics.odds(own, seen) if own.playing.may_choose else None
            if bout.directed == PINNED:
                now, move = director.pinned(own.playing, own.motion, own.root, own.yaw)
            else:
                now = (
                    director.keyed(own.playing, own.pace)
                    if bout.directed == KEYED
                    else _freely(own, seen.threat, odds, random)
                )
                if bout.directed == KEYED and not now.age and random.random() < 0.6:
                    now = replace(now, progress=0.0, delay=random.random())
                move = tactics.step(own, now, seen)
            bout.seen.append(awareness_row(own, seen))
            own.playing = now
            _move(own, move, [] if bout.directed == PINNED else fighters)
            own.tire()
            bout.playing.append(now)
            bout.odds.append(odds)
            bout.moves.append(move)
            bout.places.append((own.root[0], own.root[2], own.yaw))
    return bouts


def _freely(own: Combatant, threat: float, odds: Array | None, random: np.random.Generator) -> Playing:
    actions = own.body.actions
    blows = actions.with_role("reaction", "fall")
    if blows and 0 < threat < 0.05 and own.playing.action.role not in ("dodge", "fall") and random.random() < 0.5:
        return own.playing.cut_to(Playing(blows[int(len(blows) * random.random() ** 3)]), own.pace)
    chosen = own.playing.action if odds is None else actions.actions[random.choice(len(odds), p=odds)]
    return own.playing.followed_by(chosen, own.pace)


def _move(own: Combatant, move: Array, others: list[Combatant]) -> None:
    (x, z, turn), start = move.tolist(), own.root
    own.yaw += turn
    cos, sin = math.cos(own.yaw), math.sin(own.yaw)
    own.root = start + np.array([cos * x + sin * z, 0.0, cos * z - sin * x])
    for other in (other for other in others if other is not own):
        own.root = within_range(start, own.root, other.root, own.body.skeleton.girth + other.girth, math.inf)
    x, _, z = (own.root - start).tolist()
    own.motion = np.array([cos * x - sin * z, 0.0, sin * x + cos * z, turn])

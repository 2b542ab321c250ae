"""One body's lessons: it fights copies of itself that seem to be of any size, alone and in teams."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...world.body.actions import Playing
from ...world.body.bodies import Body
from ...world.geometry.arrays import Array
from ...world.motion.awareness import Combatant, awareness, awareness_row, pick_target
from ...world.motion.gaze import Gaze
from ...world.motion.recoil import Recoil
from ...world.rules.bodies import within_range
from .group_tactics import GroupTactics
from .simulator import FREE, KEYED, PINNED, Director

_TEAMS = ((0, 1), (0, 0, 1), (0, 1), (0, 0, 0, 1), (0, 0, 1, 1), (0, 1, 2))
_REELING = ("reaction", "fall", "rise", "death")
_BLOW_CHANCE = 0.012  # a step, from any side
_GLANCE_CHANCE = 0.04  # a step, of looking somewhere else
_DETOUR_CHANCE = 0.004  # a step; the teacher has no walls, and only hears that the way is barred


@dataclass
class Bout:
    """One fighter's steps. Each is seen from the one before."""

    directed: int
    playing: list[Playing]
    seen: list[list[float]] = field(default_factory=list)
    odds: list[Array | None] = field(default_factory=list)  # the teacher's, where it had a choice
    places: list[tuple[float, float, float]] = field(default_factory=list)  # x, z and yaw
    recoils: list[Recoil | None] = field(default_factory=list)
    aims: list[tuple[float, float]] = field(default_factory=list)  # the lowest and highest that an attack should land
    gazes: list[Gaze] = field(default_factory=list)
    running: list[bool] = field(default_factory=list)
    moves: list[Array] = field(default_factory=list)  # (x, z, turn), before the others got in the way


def spar(body: Body, tactics: GroupTactics, seed: int, steps: int) -> list[Bout]:
    random, teams = np.random.default_rng(seed), _TEAMS[seed % len(_TEAMS)]
    fighters = [Combatant(body, team, random.uniform(-8, 8, 3) * [1, 0, 1], random.uniform(-3, 3)) for team in teams]
    for fighter in fighters:
        fighter.girth *= math.exp(random.uniform(-1.3, 1.3))
    kinds = random.choice([FREE, KEYED, PINNED], len(teams), p=[0.5, 0.3, 0.2]).tolist()
    bouts = [Bout(kind, [fighter.playing]) for kind, fighter in zip(kinds, fighters, strict=True)]
    directors = [Director(body, random) for _ in teams]
    detours = [(0.0, 0)] * len(teams)
    glances = np.zeros((len(teams), 2))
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
                now = director.keyed(own.playing, own.pace) if bout.directed == KEYED else _freely(own, odds, random)
                if bout.directed == KEYED and not now.age and random.random() < 0.6:
                    now = replace(now, progress=0.0, delay=random.random())
                move = tactics.step(own, now, seen)
            recoil = bout.recoils[-1].advanced() if step and bout.recoils[-1] else None
            if random.random() < _BLOW_CHANCE and now.action.role not in _REELING:
                recoil, now = _struck(own, now, bout.directed != PINNED, random)
            elif now.action.role in _REELING and not now.age:
                recoil = None
            bout.seen.append(awareness_row(own, seen))
            own.playing = now
            if recoil and now.action.role in ("reaction", "fall"):
                (x, z), turn = recoil.step, recoil.turn(body.skeleton, own.yaw)
                heading = own.yaw + turn
                cos, sin = math.cos(heading), math.sin(heading)
                move = np.array([cos * x - sin * z, sin * x + cos * z, turn])
                if now.age < 2:
                    odds = None  # the blow chose this action, so there is no choice to learn
            _move(own, move, [] if bout.directed == PINNED else fighters)
            bout.recoils.append(recoil)
            bout.aims.append(_some_aim(random) if not step or (now.action.impact and not now.age) else bout.aims[-1])
            if random.random() < _GLANCE_CHANCE:
                glances[index] = random.normal(0, (0.7, 0.3)) * (random.random() < 0.7)
            bout.gazes.append((bout.gazes[-1] if step else Gaze()).towards(glances[index, 0], glances[index, 1], now))
            bout.running.append(own.is_running)
            own.tire()
            bout.playing.append(now)
            bout.odds.append(odds)
            bout.moves.append(move)
            bout.places.append((own.root[0], own.root[2], own.yaw))
    return bouts


def _struck(own: Combatant, now: Playing, free: bool, random: np.random.Generator) -> tuple[Recoil, Playing]:
    kind = random.choice(["shudder", "flinch", "stagger", "knock_down"], p=[0.3, 0.4, 0.2, 0.1]) if free else "shudder"
    action, skeleton = None if kind == "shudder" else own.body.actions.reaction(kind), own.body.skeleton
    least, most = {"flinch": (0.1, 0.7), "stagger": (0.5, 1.5), "knock_down": (0.3, 4.5)}[kind] if action else (0, 0)
    strength = random.uniform(0.5, 1.5) if action else random.uniform(0.2, 0.7)
    blow = (
        random.uniform(-math.pi, math.pi),
        strength,
        random.random(),
        random.uniform(least, most) * skeleton.leg_length,
    )
    recoil = replace(Recoil.of(skeleton, *blow, action), age=1)
    return recoil, own.playing.cut_to(recoil.playing(action), own.pace) if action else now


def _some_aim(random: np.random.Generator) -> tuple[float, float]:
    height = random.uniform(0.15, 2.5)
    return (height, height) if random.random() < 0.35 else (0.0, height)


def _freely(own: Combatant, odds: Array | None, random: np.random.Generator) -> Playing:
    actions = own.body.actions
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

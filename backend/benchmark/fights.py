"""Whole fights, free and scripted, and their measures."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Bodies, Body
from ..world.choreography.choreography import (
    OPPONENT,
    TRAVEL,
    ActionKey,
    Choreography,
    Fighter,
    PathKey,
    Rules,
    Start,
    Track,
)
from ..world.geometry.rotations import length
from ..world.measures.summary import MeasuredTake, Samples
from ..world.report.measures import deepest_overlaps, measure_body, scene_clearance
from ..world.state import BODIES, STEP_RATE
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain

FPS = 30


@dataclass(frozen=True)
class Survey:
    times_real_time: float
    measures: dict[str, dict[str, float]]  # by name and body
    steps: tuple[Counter[int], ...]  # per body, how many were spent in each action id
    free: dict[str, dict[str, float]] = field(default_factory=dict)  # the same for the free fights alone


def survey(
    dynamics: Dynamics, count: int, seconds: int, rules: Rules, progress: Progress, level: Terrain | None = None
) -> Survey:
    """For each body `count` free and `count` scripted duels, on a `level` or on hills that steepen up to 30 degrees.

    The measures on scene frames pool the samples of all fights. The threshold measures are means over the fights.
    """
    bodies = bodies_of(dynamics)
    samples, reports = (dict[str, list[Any]]({name: [] for name in bodies}) for _ in range(2))
    spent, steps = list[float](), {name: Counter[int]() for name in bodies}
    rounds = math.ceil(count * len(bodies) / (len(bodies) - len(bodies) % 2))  # of an odd number, one sits out each
    for index in range(2 * rounds):
        progress("Fights with rules " + ("on" if rules.rigid else "off"), index / (2 * rounds))
        terrain = level or rolling_arena(HELD_OUT + index, slope=30 * (index // 2 + 1) / rounds)
        for number, pair in enumerate(_pairs(list(bodies.values()), index // 2)):
            choreography = replace(duel(pair, seconds, index + 1000 * number, keyed=index % 2 == 1), rules=rules)
            began = time.perf_counter()
            take = simulate(dynamics, choreography, terrain)
            spent.append(time.perf_counter() - began)
            measured, overlaps = MeasuredTake(take), deepest_overlaps(take)
            for place, body in enumerate(pair):
                samples[body.name].append((index % 2 == 0, measured.samples(place)))
                reports[body.name].append(measure_body(take, place, scene_clearance(take, place), overlaps[place]))
                steps[body.name].update(take.actions[:, place].tolist())
    measures: dict[str, dict[str, float]] = {}  # by measure, then by body
    free: dict[str, dict[str, float]] = {}  # the same, of the fights without keys
    for name, own in samples.items():
        means = {key: float(np.mean([each[key] for each in reports[name]])) for key in reports[name][0]}
        for key, value in (Samples.joined([each for _, each in own]).figures() | means).items():
            measures.setdefault(key, {})[name] = value
        for key, value in Samples.joined([each for unkeyed, each in own if unkeyed]).figures().items():
            free.setdefault(key, {})[name] = value
    return Survey(len(spent) * seconds / sum(spent), measures, tuple(steps.values()), free)


def bodies_of(dynamics: Dynamics) -> dict[str, Body]:
    """The monster, the hunter, and then the others that can meet any body."""
    return {body.name: body for body in dynamics.cast} | {name: own.body for name, own in dynamics.bodies.items()}


def _pairs(bodies: list[Body], turn: int) -> list[tuple[Body, Body]]:
    """One round of a tournament in which each meets every other."""
    seats: list[Body | None] = [*bodies, *[None] * (len(bodies) % 2)]  # whoever meets None sits the round out
    turn %= len(seats) - 1
    order = [seats[0], *seats[1 + turn :], *seats[1 : 1 + turn]]
    facing = zip(order[: len(order) // 2], order[::-1], strict=False)
    return [(one, other) for one, other in facing if one and other]


def duel(pair: Bodies, seconds: int, seed: int, keyed: bool) -> Choreography:
    random = np.random.default_rng(seed)
    tracks = [
        _track(body, side, seconds * FPS, random) if keyed else Track()
        for body, side in zip(pair, (1, -1), strict=True)
    ]
    fighters = (
        Fighter(name=body.name, body=body.name, **vars(track)) for body, track in zip(pair, tracks, strict=True)
    )
    return Choreography((0, seconds * FPS), FPS, seed, fighters=tuple(fighters))


def scripted(cast: Bodies, seconds: int, seed: int) -> Choreography:
    """Each body opens on a path. Then it is keyed with random actions, one in five cut short by the next."""
    random = np.random.default_rng(seed)
    monster, hunter = (_track(body, side, seconds * FPS, random) for body, side in zip(cast, (1, -1), strict=True))
    return Choreography((0, seconds * FPS), FPS, seed, monster=monster, hunter=hunter)


def _track(body: Body, side: int, last: int, random: np.random.Generator) -> Track:
    leg = 0.4 * body.actions.top_speed * 2  # metres in each two-second leg of the path
    corners = [(random.uniform(-0.3, 0.3) * leg, side * (2.5 + 0.8 * leg * legs_left)) for legs_left in (3, 2, 1, 0)]
    path = tuple(PathKey(2 * FPS * i, at, OPPONENT if i == 3 else TRAVEL) for i, at in enumerate(corners))
    options = [action for action in body.actions if action.role not in ("rise", "death")]
    keys, frame = [], path[-1].frame + 1
    while frame < last:
        action = options[random.integers(len(options))]
        keys.append(ActionKey(frame, action.name))
        cut_short = random.random() < 0.2 and action.role != "fall"
        played = random.uniform(1, 2) if action.loops else action.seconds * (0.6 if cut_short else 1.0)
        frame += round(played * FPS) + 1
        if not cut_short:
            keys.append(ActionKey(frame, "free"))
            frame += round((3 if action.role == "fall" else random.uniform(0.5, 2)) * FPS)
    return Track(Start(corners[0]), tuple(keys), path)


def long_fight(dynamics: Dynamics, seconds: int, progress: Progress) -> dict[str, dict[str, float]]:
    """Whether a free fight stays a fight."""
    terrain = rolling_arena(HELD_OUT - 1, slope=18, size=160, cell=1.0)
    choreography = Choreography((0, seconds * STEP_RATE), STEP_RATE, seed=1)
    take = simulate(dynamics, choreography, terrain, lambda _, share: progress("A long free fight", share))
    rows = {name: _liveliness(take, index, seconds) for index, name in enumerate(BODIES)}
    return {measure: {name: rows[name][measure] for name in BODIES} for measure in rows[BODIES[0]]}


def _liveliness(take: Take, body: int, seconds: int) -> dict[str, float]:
    actions, ids = take.cast[body].actions, take.actions[:, body]
    changes = np.flatnonzero(np.diff(ids, prepend=-1))
    attacks = changes[np.isin(ids[changes], [action.id for action in actions.with_role("attack")])]
    minutes = max(seconds // 60, 1)
    roots = [played.points[:, 0, ::2] for played in take.bodies]
    return {
        "largest_separation": float(length(roots[0] - roots[1]).max()),
        "attacks_in_quietest_minute": float(np.histogram(attacks, minutes, (0, len(ids)))[0].min()),
        "share_of_actions_used": len(set(ids.tolist())) / len(actions),
        "longest_seconds_in_one_action": float(np.diff(changes, append=len(ids)).max()) / STEP_RATE,
    }

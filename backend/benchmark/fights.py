"""Whole fights, free and scripted, and their measures."""

import time
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.networks import Dynamics
from ..dynamics.simulate import simulate
from ..progress import Progress
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Bodies, Body
from ..world.choreography.choreography import OPPONENT, TRAVEL, ActionKey, Choreography, PathKey, Rules, Start, Track
from ..world.geometry.rotations import length
from ..world.measures.summary import MeasuredTake, Samples
from ..world.report.measures import measure_body, scene_clearance, scene_overlap
from ..world.state import BODIES, STEP_RATE
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena

FPS = 30


@dataclass(frozen=True)
class Survey:
    times_real_time: float
    measures: dict[str, dict[str, float]]  # by name and body
    steps: tuple[Counter[int], ...]  # per body, how many were spent in each action id


def survey(dynamics: Dynamics, count: int, seconds: int, rules: Rules, progress: Progress) -> Survey:
    """`count` free and `count` scripted fights, on ground that steepens up to 30 degrees.

    The measures on scene frames pool the samples of all fights. The threshold measures are means over the fights.
    """
    samples: tuple[list[Samples], ...] = ([], [])
    reports, spent, steps = [], 0.0, (Counter[int](), Counter[int]())
    for index in range(2 * count):
        progress("Fights with rules " + ("on" if rules.rigid else "off"), index / (2 * count))
        terrain = rolling_arena(HELD_OUT + index, slope=30 * (index // 2 + 1) / count)
        choreography = (
            scripted(dynamics.cast, seconds, index) if index % 2 else Choreography((0, seconds * FPS), FPS, index)
        )
        began = time.perf_counter()
        take = simulate(dynamics, replace(choreography, rules=rules), terrain)
        spent += time.perf_counter() - began
        measured, overlap = MeasuredTake(take), scene_overlap(take)
        reports.append([measure_body(take, body, scene_clearance(take, body), overlap) for body in range(len(BODIES))])
        for body, own in enumerate(samples):
            own.append(measured.samples(body))
        for counter, actions in zip(steps, take.actions.T, strict=True):
            counter.update(actions.tolist())
    measures: dict[str, dict[str, float]] = {}
    for body, own in enumerate(samples):
        means = {name: float(np.mean([each[body][name] for each in reports])) for name in reports[0][body]}
        for name, value in (Samples.joined(own).figures() | means).items():
            measures.setdefault(name, {})[BODIES[body]] = value
    return Survey(2 * count * seconds / spent, measures, steps)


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

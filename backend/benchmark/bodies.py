"""Trials of each body by itself, and of bodies in groups."""

import math
from dataclasses import replace

import numpy as np

from ..networks.dynamics import Dynamics
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Body
from ..world.choreography.choreography import ActionKey, Choreography, Fighter, PathKey, Start
from ..world.measures.correction import corrections
from ..world.measures.floating import floating_heights
from ..world.measures.slide import slide, sole_speeds
from ..world.measures.summary import MeasuredTake, Samples
from ..world.measures.surface import Motion
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain
from .drills import paired_actions
from .fights import FPS
from .targets import CHANGE_MEASURES

GROUPS = {
    "duel": (("hunter", None), ("hunter", None)),
    "hunt": (*[("hunter", "hunters")] * 2, ("monster", "beasts"), *[("raptor", "beasts")] * 3),
}
_SLOPE = 25  # degrees
_PATH_SECONDS = 6
_LOOP_SECONDS = (0.6, 1.5)  # for which a keyed loop plays
_ONE_SHOT_SHARE = (0.4, 1.0)  # of a keyed one-shot that plays
_SHORTEST_KEY = 12  # frames


def group_fight(name: str, seconds: int, seed: int) -> Choreography:
    fighters = (
        Fighter(name=f"{body} {place}", body=body, team=team) for place, (body, team) in enumerate(GROUPS[name])
    )
    return Choreography((0, seconds * FPS), FPS, seed, fighters=tuple(fighters))


def group(dynamics: Dynamics, name: str, count: int, seconds: int) -> dict[str, float]:
    samples, attacking = [], []
    for seed in range(count):
        take = simulate(dynamics, group_fight(name, seconds, seed), rolling_arena(HELD_OUT + seed, slope=15))
        measured = MeasuredTake(take)
        samples += [measured.samples(body) for body in range(len(take.cast))]
        attacking += [
            sum(each.rows.stop - each.rows.start for each in own) / len(take.frames) for own in measured.swings
        ]
    by_fighter = [Samples.joined(samples[place :: len(GROUPS[name])]).figures() for place in range(len(GROUPS[name]))]
    return Samples.joined(samples).figures() | {
        "fewest_attacks": float(min(len(each.connected) for each in samples)),
        "most_time_attacking": max(attacking),
        "crowded_frames": max(each["crowded_frames"] for each in by_fighter),
    }


def _alone(dynamics: Dynamics, body: Body, last: int, terrain: Terrain, **keys: tuple) -> Take:
    fighter = replace(Fighter(name=body.name, body=body.name, start=Start((0, 0))), **keys)  # type: ignore[arg-type]
    return simulate(dynamics, Choreography((0, last), FPS, fighters=(fighter,)), terrain)


def floating_pairs(dynamics: Dynamics, body: Body, stride: int = 1) -> dict[str, float]:
    """Every `stride`-th ordered pair of actions on flat ground, the second keyed midway through the first."""
    keys, frame = [], 0
    for action in paired_actions(body.actions, stride):
        keys.append(ActionKey(frame, action.name))
        frame += max(round(action.seconds * FPS / 2), FPS // 2)
    take = _alone(dynamics, body, frame, Terrain.flat(), actions=tuple(keys))
    frames = np.flatnonzero(floating_heights(Motion.of(take, 0), take.terrain))
    floated = set(np.searchsorted([key.frame for key in keys], frames, "right").tolist())
    return {"pairs": len(keys) - 1.0, "floating": float(len(floated))}


def keyed_changes(dynamics: Dynamics, body: Body, count: int) -> dict[str, float]:
    """The measures over so many changes to a random action on flat ground. After a fall the next action is to rise."""
    random = np.random.default_rng(0)
    choices = [action for action in body.actions if action.role not in ("rise", "death")]
    rises = body.actions.with_role("rise")
    keys = []
    frame = 0
    has_fallen = False
    for _ in range(count + 1):
        action = choices[random.integers(len(choices))]
        if has_fallen and rises:
            action = rises[0]
        keys.append(ActionKey(frame, action.name))
        has_fallen = action.role == "fall"
        seconds = random.uniform(*_LOOP_SECONDS) if action.loops else action.seconds * random.uniform(*_ONE_SHOT_SHARE)
        frame += max(round(seconds * FPS), _SHORTEST_KEY)
    figures = MeasuredTake(_alone(dynamics, body, frame, Terrain.flat(), actions=tuple(keys))).samples(0).figures()
    return {"count": float(count)} | {name: figures[name] for name in CHANGE_MEASURES}


def slopes_and_turns(dynamics: Dynamics, body: Body) -> dict[str, dict[str, float]]:
    """At a walk and at a run: up, across and down a slope, and round a circle each way on flat ground."""
    x, _ = np.meshgrid(*[np.linspace(-40, 40, 41)] * 2)
    hill = Terrain.from_heights(x * math.tan(math.radians(_SLOPE)), (80, 80))
    times = np.arange(0, _PATH_SECONDS + 0.1, 0.25)
    takes: dict[str, list[Take]] = {"slopes": [], "turns": []}
    for speed in (0.2 * body.actions.top_speed, 0.5 * body.actions.top_speed):
        radius, way = max(1.5 * body.skeleton.leg_length, 0.7 * speed), speed * times
        lines = [way[:, None] * side for side in ((1, 0), (0, 1), (-1, 0))]
        circles = [radius * np.c_[side * (1 - np.cos(way / radius)), np.sin(way / radius)] for side in (1, -1)]
        for kind, terrain, paths in (("slopes", hill, lines), ("turns", Terrain.flat(), circles)):
            for places in paths:
                path = tuple(PathKey(round(FPS * t), tuple(at)) for t, at in zip(times, places.tolist(), strict=True))
                takes[kind].append(_alone(dynamics, body, path[-1].frame, terrain, path=path))
    return {kind: _footing(own) for kind, own in takes.items()}


def _footing(takes: list[Take]) -> dict[str, float]:
    soles = zip(*(sole_speeds(Motion.of(take, 0), take.terrain) for take in takes), strict=True)
    correction = float(np.mean([corrections(take, 0).mean() for take in takes]))
    return {"slide": slide(*map(np.concatenate, soles)), "correction": correction}

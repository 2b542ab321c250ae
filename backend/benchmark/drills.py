"""Short trials, each of one promise: keys interrupt, attacks strike, paths are walked, walls are gone round."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..networks.dynamics import Dynamics
from ..simulation.simulate import simulate
from ..training.clips.library import Library
from ..world.body.actions.action import Action
from ..world.body.actions.action_set import ActionSet
from ..world.body.bridge import pose_points
from ..world.body.capsules import capsule_gaps
from ..world.choreography.choreography import ActionKey, Choreography, PathKey, Start, Track
from ..world.geometry.rotations import length
from ..world.report.report import build_report
from ..world.state import BODIES, HUNTER, MONSTER, STEP_RATE, local_points
from ..world.take.take import Take
from ..world.terrain.terrain import Terrain

_RECOGNITION_STEPS = 6  # 0.3 s
# Metres a second, and degrees from straight ahead. A speed of 0 is a turn on the spot.
PATHS = {
    MONSTER: ((0.0, 0), (0.5, 0), (1.2, 0), (2.0, 0), (2.9, 0)),
    HUNTER: (
        (0.0, 0),
        (0.5, 0),
        (1.5, 0),
        (3.0, 0),
        (6.0, 0),
        (1.0, 90),
        (4.0, 90),
        (4.0, -90),
        (1.0, 180),
        (2.5, 180),
    ),
}


def _duel(
    dynamics: Dynamics,
    body: int,
    own: Track,
    apart: float,
    last: int,
    terrain: Terrain | None = None,
    fps: int = STEP_RATE,
    seed: int = 0,
) -> Take:
    """One body plays its track from the origin while the other stands idle, `apart` metres in front of it."""
    other = Track(Start((0.0, -apart)), (ActionKey(0, dynamics.cast[1 - body].actions.idle.name),))
    own = replace(own, start=Start((0.0, 0.0)))
    monster, hunter = (own, other) if body == MONSTER else (other, own)
    return simulate(
        dynamics, Choreography((0, last), fps, seed, monster=monster, hunter=hunter), terrain or Terrain.flat()
    )


def interruptions(dynamics: Dynamics, library: Library, body: int, stride: int = 1) -> dict[str, float]:
    """Every `stride`-th ordered pair of actions, the second keyed midway through the first.

    The second is recognised if, 0.3 s later, the pose is nearer its clip than to where the first's would have been.
    The fighter has no weight, since a simulated fall has no clip to be compared with.
    """
    keys, frame = [], 0
    order = paired_actions(library.body.actions, stride)
    for action in order:
        keys.append(ActionKey(frame, action.name))
        frame += max(round(action.seconds * STEP_RATE / 2), _RECOGNITION_STEPS + 1)
    take = _duel(dynamics, body, Track(actions=tuple(keys), weight=0.0), 5000.0, frame)

    def error(action: Action, progress: float, step: int) -> float:
        clip = library.clips[library.body.actions.index(action)]
        wanted = pose_points(
            library.body.skeleton, clip.pose_at(np.array([progress % 1 if action.loops else min(progress, 1)]))
        )
        return float(length(local_points(take.state[step], body) - wanted[0]).mean())

    on_time, recognised, errors = [], [], []
    for first, second, key in zip(order, order[1:], keys[1:], strict=False):
        step = key.frame + _RECOGNITION_STEPS
        goes_on = first.role == second.role == "travel" or (first is second and first.loops)  # keeping its phase
        restarted = take.progress[key.frame, body] == 0 or goes_on
        on_time.append(take.actions[key.frame, body] == second.id and restarted)
        carried_on = take.progress[key.frame - 1, body] + (_RECOGNITION_STEPS + 1) / (first.seconds * STEP_RATE)
        errors.append(error(second, take.progress[step, body], step))
        if first is not second:
            recognised.append(errors[-1] < error(first, carried_on, step))
    shares = {"on_time": np.mean(on_time), "recognised": np.mean(recognised), "mean_error": np.mean(errors)}
    return {"pairs": float(len(on_time)), **{name: float(value) for name, value in shares.items()}}


def paired_actions(actions: ActionSet, stride: int) -> list[Action]:
    """Every `stride`-th of a row in which each action follows each other one. Only a get-up can follow a death."""
    order = []
    for index in list(every_pair(len(actions)))[::stride]:
        action = actions.actions[index]
        order += [action, *actions.with_role("rise")[:1]] if action.role == "death" else [action]
    return order


def every_pair(count: int) -> Iterator[int]:
    """A de Bruijn sequence: each ordered pair of numbers below `count` is adjacent exactly once."""
    for low in range(count):
        yield low
        for high in range(low + 1, count):
            yield from (low, high)
    yield 0


def strikes(dynamics: Dynamics, body: int) -> dict[str, float]:
    """Per attack, begun at its range: the least gap to the opponent, in metres, within 0.1 s of its impact."""
    cast = dynamics.cast_of(Choreography((0, 1)))
    attacker, target = cast[body].skeleton, cast[1 - body].skeleton
    gaps = {}
    for attack in cast[body].actions.usable("attack"):
        assert attack.impact is not None
        last = round((attack.impact.progress * attack.seconds + 0.1) * 120)
        take = _duel(dynamics, body, Track(actions=(ActionKey(0, attack.name),)), attack.range, last, fps=120)
        swing, stance = (take.bodies[index].scene_points[-24:] for index in (body, 1 - body))
        part = np.array([attacker.names.index(attack.impact.part)])
        gaps[attack.name] = max(float(capsule_gaps(attacker, swing, part, target, stance, target.flesh).min()), 0.0)
    return gaps


def walk(dynamics: Dynamics, body: int, speed: float, degrees: float) -> dict[str, float]:
    """Four seconds on a straight path with no action keys."""
    last, direction = 4 * STEP_RATE, math.radians(degrees)
    end = (4 * speed * math.sin(direction), -4 * speed * math.cos(direction))
    path = (PathKey(0, (0.0, 0.0), 0.0), PathKey(last, end, 0.0 if speed else 170.0))
    take = _duel(dynamics, body, Track(path=path), 500.0, last)
    planted, measures = take.bodies[body].planted, build_report(take).measures
    slides = {name: measures[name][BODIES[body]] for name in ("slide", "planted_slide")}
    return {**slides, "fewest_footfalls": float((planted[1:] & ~planted[:-1]).sum(0).min())}


def goes_round(dynamics: Dynamics, body: int, rise: float, seed: int) -> bool:
    """Whether a free body reaches, within 30 s, an idle opponent behind a wall or a pit 7 m long."""
    x, z = np.meshgrid(*[np.linspace(-20, 20, 81)] * 2)
    shift = np.random.default_rng(seed).uniform(-1.5, 1.5)
    terrain = Terrain.from_heights(rise * ((np.abs(x - shift) < 3.5) & (np.abs(z - 5) < 1.1)), (40, 40))
    take = _duel(dynamics, body, Track(), 11.0, 30 * STEP_RATE, terrain, seed=seed)
    own, other = (take.bodies[index].points[:, 0] for index in (body, 1 - body))
    return bool(length(own - other).min() < 3.5 and np.abs(own[:, 1]).max() < 0.5)

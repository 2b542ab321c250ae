"""The fight simulator: a small game that plays clips. The networks learn from its record; it never answers a user."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...world.body.actions.action import FLY
from ...world.body.actions.action_set import STANDING_PACE
from ...world.body.actions.playing import Playing, foot_pace
from ...world.body.bodies import Body
from ...world.body.turning import turn_limit
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import bearing, length, wrap, yaw_matrix
from ...world.physics.ranges import personal_space, within_range
from ...world.state import STEP_RATE
from ...world.terrain.terrain import Terrain
from ..clips.library import Library
from .animate import animate
from .tactics import Tactics, View, find_detour
from .walls import along_walls

# Who directs a body. Animators key any action at any moment and pin any path, so the record must hold those too.
FREE, KEYED, PINNED = range(3)
# Fighters seldom have an obstacle between them by chance, so they are set either side of one this often.
_CHASE_STEPS = 120
_UNUSUAL_KEY = 0.25  # how often an action of another way of fighting is keyed, against one of its own
_ARENA_RADIUS = 25.0  # metres; a pinned body is steered back inside it


@dataclass(frozen=True)
class SimulatedFight:
    terrain: Terrain
    directed: tuple[int, ...] | Array  # per body, or (T, 2) where that changes
    playing: list[tuple[Playing, ...]]  # per step and body
    roots: Array  # (T, 2, 3)
    yaws: Array  # (T, 2)
    motion: Array  # (T, 2, 4)
    points: tuple[Array, ...]  # per body, (T, P, 3)
    contacts: tuple[Array, ...]  # per body, (T, legs)


def simulate_fight(
    libraries: tuple[Library, ...], ground: Terrain, terrain: Terrain, directed: tuple[int, ...], steps: int, seed: int
) -> SimulatedFight:
    """`terrain` is `ground`, or the same with obstacles. Bodies go round those, but are posed on `ground`."""
    random = np.random.default_rng(seed)
    cast = tuple(library.body for library in libraries)
    space = personal_space(cast)
    tactics = [Tactics(libraries[index], libraries[1 - index], space) for index in range(2)]
    directors = [Director(body, random) for body in cast]

    roots = np.zeros((steps, 2, 3))
    yaws = np.zeros((steps, 2))
    motion = np.zeros((steps, 2, 4))
    walled = terrain is not ground
    while True:
        line = random.uniform(-np.pi, np.pi)
        roots[0] = random.uniform(-12, 12, 3) + np.outer([-0.5, 0.5], yaw_matrix(line)[:, 2] * random.uniform(3, 22))
        roots[0, :, 1] = ground.ground(roots[0], 0.0).height
        if np.allclose(terrain.ground(roots[0], 0.0).height, roots[0, :, 1]):
            break
    yaws[0] = line + np.array([0, np.pi]) + random.normal(0, 1.0, 2)
    playing = [tuple(Playing(body.actions.idle, random.random()) for body in cast)]
    for step in range(1, steps):
        roots[step], row = roots[step - 1], []
        last_roots, last_yaws = roots[step - 1].copy(), yaws[step - 1].copy()
        if walled and step % _CHASE_STEPS == 0:
            hider = int(np.argmax(directed)) if any(directed) else step // _CHASE_STEPS % 2
            last_roots[[1 - hider, hider]] = _across_obstacle(ground, terrain, last_roots[1 - hider], random)
            last_yaws = bearing(last_roots[::-1] - last_roots) + random.normal(0, 0.3, 2)
            roots[step] = last_roots
        for index, body in enumerate(cast):
            view = _view(playing[-1], last_roots, last_yaws, index)
            last = motion[step - 1, index]
            size = body.skeleton.leg_length
            pace = foot_pace(last, size)
            if walled and (view.own.may_choose or view.own.action.role == "travel"):
                sighted = last_roots[index], last_yaws[index], view.bearing, view.distance
                view = replace(view, detour=find_detour(terrain, *sighted, width=0.65 * size**1.5))
            if directed[index] == PINNED:
                now, move = directors[index].pinned(view.own, last, roots[step, index], last_yaws[index])
            else:
                if directed[index] == KEYED:
                    now = directors[index].keyed(view.own, pace)
                else:
                    now = view.own.followed_by(tactics[index].choose(view, random), pace)
                move = tactics[index].root_motion(now, view, last[[0, 2, 3]])
            yaws[step, index] = last_yaws[index] + move[2]
            facing, start = yaw_matrix(yaws[step, index]), last_roots[index]
            wanted = start + facing @ [move[0], 0.0, move[1]]
            if directed[index] != PINNED:
                wanted = within_range(start, wanted, roots[step, 1 - index], space, math.inf)
            if walled:
                wanted = along_walls(terrain, start, wanted, size)
            wanted[1] = np.nan_to_num(ground.ground(wanted, 0.0).height)
            roots[step, index], motion[step, index] = wanted, (*((wanted - start) @ facing), move[2])
            row.append(now)
        playing.append(tuple(row))

    points, contacts = zip(
        *(
            animate(library, ground, [row[index] for row in playing], roots[:, index], yaws[:, index], motion[:, index])
            for index, library in enumerate(libraries)
        ),
        strict=True,
    )
    return SimulatedFight(terrain, directed, playing, roots, yaws, motion, points, contacts)


def _across_obstacle(ground: Terrain, terrain: Terrain, seeker: Array, random: np.random.Generator) -> Array:
    """Two places (2, 3) near `seeker`: one just before an obstacle, if there is any, and one behind it."""
    ends = yaw_matrix(random.uniform(0, 2 * np.pi, 40))[..., 2] * random.uniform(5, 11, (40, 1))
    lines = seeker + np.linspace(0, 1, 24)[:, None] * ends[:, None]
    heights = np.nan_to_num(ground.ground(lines, 0.0).height)
    blocked = ~np.isclose(terrain.ground(lines, 0.0).height, heights)
    unsuitable = blocked[:, -4:].any(1) | (length(lines[:, -1, ::2])[:, 0] > _ARENA_RADIUS)
    best = int((blocked.any(1) - 2.0 * unsuitable).argmax())
    lines[..., 1] = heights
    return lines[best, [max(int(blocked[best].argmax()) - int(random.integers(2, 8)), 0), -1]]


def _view(playing: tuple[Playing, ...], roots: Array, yaws: Array, index: int) -> View:
    x, _, z = roots[1 - index] - roots[index]
    line = math.atan2(x, z)
    turn = wrap(line - yaws[index])
    exposure = wrap(line + math.pi - yaws[1 - index])
    return View(playing[index], playing[1 - index], math.hypot(x, z), turn, exposure, None)


class Director:
    """Stands in for an animator, with random keys and random paths."""

    def __init__(self, body: Body, random: np.random.Generator) -> None:
        self._body, self._random = body, random
        self._wait, self._path_wait, self._ease = 0, 0, 0.2
        self._wanted = np.zeros(3)
        self._keyed = False

    def keyed(self, playing: Playing, pace: float) -> Playing:
        random, actions = self._random, self._body.actions
        self._wait -= 1
        if playing.finished and playing.action.role == "fall" and random.random() < 0.7:
            self._wait = 30
            return playing.followed_by((actions.with_role("rise") or [actions.idle])[0], pace)
        if self._wait > 0 and not playing.finished:
            return playing.advanced(pace)
        weights = np.array([{"attack": 2.0, "dodge": 2.0, "death": 0.6}.get(action.role, 1.0) for action in actions])
        weights *= np.where(actions.is_usable, 1.0, _UNUSUAL_KEY) * ~actions.having(FLY)
        action = actions.actions[random.choice(len(actions), p=weights / weights.sum())]
        speed = math.exp(random.uniform(-0.7, 0.7)) if random.random() < 0.25 else 1.0
        whole = random.uniform(10, 45) if action.loops else action.seconds * STEP_RATE / speed + 12
        self._wait = round(whole * (random.uniform(0.15, 0.9) if random.random() < 0.3 else 1.0))
        return playing.cut_to(Playing(action, random.random() / (action.seconds * STEP_RATE), speed=speed), pace)

    def pinned(self, playing: Playing, last: Array, root: Array, yaw: float) -> tuple[Playing, Array]:
        """The next action, and the root's (x, z, turn)."""
        size, actions = self._body.skeleton.leg_length, self._body.actions
        self._path_wait -= 1
        if self._path_wait <= 0:
            self._new_leg_of_path()
        wanted = self._wanted.copy()
        if math.hypot(root[0], root[2]) > _ARENA_RADIUS:
            home = wrap(math.atan2(-root[0], -root[2]) - yaw - math.atan2(wanted[0], wanted[1]))
            wanted[2] = np.clip(0.2 * home, -turn_limit(size), turn_limit(size))
        move = last[[0, 2, 3]] + self._ease * (wanted - last[[0, 2, 3]])
        motion = np.array([move[0], 0.0, move[1], move[2]])
        pace = foot_pace(last, size)
        if self._keyed:
            return self.keyed(playing, pace), move
        standing = foot_pace(motion, size) < STANDING_PACE
        return playing.followed_by(
            actions.idle if standing else actions.gait_for(motion, size, playing.action), pace
        ), move

    def _new_leg_of_path(self) -> None:
        random, gaits = self._random, self._body.actions.with_role("travel")
        self._path_wait, self._ease = int(random.integers(15, 55)), random.uniform(0.1, 0.5)
        self._keyed = random.random() < 0.2
        gait = gaits[random.integers(len(gaits))]
        direction = math.atan2(*gait.velocity) + random.normal(0, 0.6) * (random.random() < 0.5)
        speed = gait.speed * math.exp(random.uniform(-1.0, 0.75 if gait.speed < 3 else 0.35)) * (random.random() < 0.85)
        turning = random.random() < 0.45 or speed == 0
        turn = random.uniform(-1, 1) * turn_limit(self._body.skeleton.leg_length) * turning / (1 + 0.4 * speed)
        self._wanted = np.array(
            [math.sin(direction) * speed / STEP_RATE, math.cos(direction) * speed / STEP_RATE, turn]
        )

"""The closed loop: ActionGPT, overrides, PoseGPT, rules, and terrain features read from the corrected state."""

import copy
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch

from ..errors import PackError
from ..world import state as layout
from ..world.body.actions import Playing
from ..world.choreography.choreography import Choreography
from ..world.geometry.arrays import Array
from ..world.geometry.rows import Rows
from ..world.motion.choosing import choose
from ..world.motion.features import height_patch, marked_patch
from ..world.motion.fighter_batch import FighterBatch, Setting
from ..world.motion.fighter_state import FighterState
from ..world.motion.steering import RootOverride
from ..world.planner.commands import Command, Plan
from ..world.state import HUNTER, MONSTER
from ..world.terrain.terrain import Terrain
from .interface import Moment
from .networks import Dynamics
from .steps import clock_row

_LEAD_IN = 8  # unrecorded steps on the spot, which give the networks a past


@dataclass(frozen=True)
class Row:
    """The result of one step."""

    state: Array
    playing: tuple[Playing, ...]
    planted: tuple[Array, ...]
    points: tuple[Array, ...]
    raw_pose: Array
    chances: tuple[Array, ...]  # per body and action; all 0 unless an action could end on this step


Result = TypeVar("Result")
Request = tuple["Rollout", tuple[Command, ...]]
# Work that needs steps played: it yields each one's rollout and commands, and is sent the row. So the steps of several
# fights can be played together, even while each aligns its hits a different number of times.
Play = Generator[Request, Row, Result]


class Rollout:
    """One fight in progress. Nothing in it looks ahead, so a change of commands cannot reach back."""

    def __init__(
        self, dynamics: Dynamics, choreography: Choreography, terrain: Terrain, plan: Plan, first_step: int = 0
    ) -> None:
        self._cast, self._model = dynamics.cast, dynamics.inference_model()
        self._step = first_step - _LEAD_IN
        self._fighters = [FighterState(*each) for each in zip(self._cast, plan.roots, plan.yaws, strict=True)]
        self._adopt(choreography, terrain)
        roots, yaws, motion = _placed([self])
        patch, points = marked_patch(height_patch(terrain, roots, yaws)), tuple(a.points[None] for a in self._fighters)
        rest = np.concatenate([body.skeleton.rest[1:].ravel() for body in self._cast])[None]
        moment = Moment(terrain, self._clock[None], roots, yaws, motion, patch, rest, points)
        self._before, self._caches = self._model.opening(moment)
        standing = tuple(
            Command(held=True, goal=root, heading=float(yaw)) for root, yaw in zip(plan.roots, plan.yaws, strict=True)
        )
        for _ in range(_LEAD_IN):
            self.advance(standing)
        self.origins = np.array([fighter.root for fighter in self._fighters])

    def copy(self, choreography: Choreography | None = None, terrain: Terrain | None = None) -> "Rollout":
        """A rollout that goes on exactly as this one would, if need be under edited keys or on edited ground."""
        twin = copy.copy(self)
        twin._fighters = [fighter.copy() for fighter in self._fighters]
        with self._model.lock:
            twin._caches = [cache.copy() for cache in self._caches]
        if choreography or terrain:
            twin._adopt(choreography or self._choreography, terrain or self._terrain)
        return twin

    @property
    def cache_bytes(self) -> int:
        return sum(cache.tokens.nbytes + cache.layers.nbytes for cache in self._caches)

    def advance(self, commands: tuple[Command, ...]) -> Row:
        return self.advance_together([(self, commands)])[0]

    @staticmethod
    @torch.inference_mode()
    def advance_together(requests: Sequence[Request]) -> list[Row]:
        """One step of each rollout. They must have the same networks, rules and ground."""
        rollouts, commands = zip(*requests, strict=True)
        first, states = rollouts[0], np.zeros((len(rollouts), layout.STATE_SIZE), np.float32)
        monster, hunter = batches = [
            FighterBatch(setting, [each._fighters[body] for each in rollouts], [row[body] for row in commands], states)
            for body, setting in enumerate(first._settings)
        ]
        overrides = [monster.steer(hunter), hunter.steer(monster)]
        before = first._before.joined([each._before for each in rollouts])
        deciding, posing = zip(*(each._caches for each in rollouts), strict=True)
        with first._model.lock:
            networks = first._model.batch(len(rollouts))
            logits = [first._finite(each) for each in networks.decide(before, deciding, commands)]
            chances = [
                tuple(each._choose(body, commands[n][body], overrides[body][n], logits[body][n]) for body in range(2))
                for n, each in enumerate(rollouts)
            ]
            clock = np.array([each._clock for each in rollouts])
            predicted_roots = first._finite(networks.move(clock, posing))
            monster.move_roots(overrides[MONSTER], predicted_roots[:, MONSTER], hunter)
            hunter.move_roots(overrides[HUNTER], predicted_roots[:, HUNTER], monster)
            roots, yaws, motion = _placed(rollouts)
            patch = marked_patch(height_patch(first._terrain, roots, yaws))
            posed = networks.pose(before, clock, motion, patch, posing)
        raw, contact = map(first._finite, posed)
        states[:, layout.POSE_COLUMNS], feet = raw, len(first._cast[MONSTER].skeleton.legs)
        monster.settle(contact[:, :feet] > 0)
        if first._choreography.rules.bodies and hunter.give_way(monster):
            roots, yaws, motion = _placed(rollouts)
        hunter.settle(contact[:, feet:] > 0)

        pose, points = states.take(layout.POSE_COLUMNS, 1), tuple(each.points for each in batches)
        seen = first._model.see(Moment(first._terrain, clock, roots, yaws, motion, patch, pose, points))
        results = zip(rollouts, seen.split(len(rollouts)), states, raw.astype(np.float16), chances, strict=True)
        return [rollout._arrived(*result) for rollout, *result in results]

    def _arrived(self, seen: Rows, state: Array, raw_pose: Array, chances: tuple[Array, ...]) -> Row:
        self._before, self._step = seen, self._step + 1
        playing, planted, points = zip(
            *((each.playing, each.planted, each.points) for each in self._fighters), strict=True
        )
        return Row(state, playing, planted, points, raw_pose, chances)

    def _adopt(self, choreography: Choreography, terrain: Terrain) -> None:
        self._choreography, self._terrain = choreography, terrain
        self._settings = [Setting(self._cast, body, choreography, terrain) for body in range(len(self._cast))]

    def _choose(self, body: int, command: Command, override: RootOverride | None, logits: Array) -> Array:
        """Sets the body's action. Returns the chances that the model gave each, whatever overruled it."""
        fighter, seed = self._fighters[body], self._choreography.seed if command.seed is None else command.seed
        noise = np.random.default_rng([seed, max(self._step, 0), body]).gumbel(size=len(logits))
        motion = override.motion_from(fighter.root, fighter.yaw) if override and override.moves else None
        scores = logits + self._choreography.temperature * noise
        before, fighter.playing = (
            fighter.playing,
            choose(self._cast[body], command, fighter.playing, fighter.pace, motion, scores),
        )
        if not before.may_choose:
            return np.zeros(len(logits))
        logits = np.where(self._cast[body].actions.choices(before), logits, -np.inf)
        odds = np.exp((logits - logits.max()) / max(self._choreography.temperature, 1e-3))
        return odds / odds.sum()

    @property
    def _clock(self) -> Array:
        return clock_row(self._cast, [fighter.playing for fighter in self._fighters])

    def _finite(self, output: Array) -> Array:
        if not np.isfinite(output).all():
            frame = round(self._choreography.frame_at(max(self._step, 0)))
            raise PackError(
                f"the networks gave a value that is not finite on frame {frame}; copy or train the pack again"
            )
        return output.astype(float)


def _placed(rollouts: Sequence[Rollout]) -> tuple[Array, Array, Array]:
    """Roots (N, 2, 3), yaws (N, 2) and their last motions (N, 2, 4)."""
    roots, yaws, motion = (
        np.array([[getattr(fighter, name) for fighter in each._fighters] for each in rollouts])
        for name in ("root", "yaw", "motion")
    )
    return roots, yaws, motion


def play_together(plays: Sequence[Play[Result]], between: Callable[[], None] = lambda: None) -> list[Result]:
    """Carry the plays through to their results. Each round plays the next step of all that want one."""
    results: dict[int, Result] = {}
    rows: dict[int, Row | None] = dict.fromkeys(range(len(plays)))
    while rows:
        between()
        requests = {}
        for index, row in rows.items():
            try:
                requests[index] = next(plays[index]) if row is None else plays[index].send(row)
            except StopIteration as stop:
                results[index] = stop.value
        rows = dict(zip(requests, Rollout.advance_together(list(requests.values())), strict=True)) if requests else {}
    return [results[index] for index in range(len(plays))]

"""The closed loop: ActionGPT, overrides, PoseGPT, rules, and terrain features read from the corrected state."""

import copy
from dataclasses import dataclass

import numpy as np
import torch

from ..errors import PackError
from ..world import state as layout
from ..world.actions import Playing
from ..world.actor import Actor
from ..world.capsules import shove
from ..world.choosing import choose
from ..world.choreography import Choreography
from ..world.commands import Command, Plan
from ..world.features import KEY_JOINTS, height_patch, key_clearance, opponent_view
from ..world.rotations import Array
from ..world.state import HUNTER, MONSTER
from ..world.steering import Pin
from ..world.terrain import Terrain
from .networks import Dynamics
from .steps import Steps, clock_row, single_step
from .transformer import Cache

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


class Rollout:
    """One fight in progress. Nothing in it looks ahead, so a change of commands cannot reach back."""

    def __init__(
        self, dynamics: Dynamics, choreography: Choreography, terrain: Terrain, plan: Plan, first_step: int = 0
    ) -> None:
        self._dynamics, self._choreography, self._terrain = dynamics, choreography, terrain
        self._cast = dynamics.cast
        self._caches = [Cache(size, 1, dynamics.device) for size in (dynamics.config.action, dynamics.config.pose)]
        self._actors = [
            Actor(self._cast, body, choreography, terrain, plan.roots[body], plan.yaws[body]) for body in range(2)
        ]
        self._step = first_step - _LEAD_IN
        patch = height_patch(terrain, self._roots, self._yaws)
        self._before = self._seen(patch, np.zeros((2, KEY_JOINTS)), dynamics.pose_gpt.mean.cpu().numpy())
        standing = tuple(
            Command(held=True, goal=root, heading=float(yaw)) for root, yaw in zip(plan.roots, plan.yaws, strict=True)
        )
        for _ in range(_LEAD_IN):
            self.advance(standing)
        self.origins = self._roots

    def copy(self, choreography: Choreography | None = None, terrain: Terrain | None = None) -> "Rollout":
        """A rollout that goes on exactly as this one would, if need be under edited keys or on edited ground."""
        shared = [self._dynamics, self._cast, *self._cast, *(body.skeleton for body in self._cast)]
        shared += [action for body in self._cast for action in body.actions]
        memo: dict[int, object] = {id(item): item for item in shared}
        memo[id(self._choreography)] = choreography or self._choreography
        memo[id(self._terrain)] = terrain or self._terrain
        return copy.deepcopy(self, memo)

    @property
    def cache_bytes(self) -> int:
        return sum(cache.tokens.nbytes + cache.layers.nbytes for cache in self._caches)

    @torch.inference_mode()
    def advance(self, commands: tuple[Command, ...]) -> Row:
        action_gpt, device, actors = self._dynamics.action_gpt, self._dynamics.device, self._actors
        pins = [actor.steer(commands[b], actors[1 - b]) for b, actor in enumerate(actors)]
        summary = action_gpt(self._before, self._caches[0])
        scores = enumerate(map(self._numbers, action_gpt.logits(summary)))
        chances = tuple(self._choose(body, commands[body], pins[body], logits) for body, logits in scores)
        playing = tuple(actor.playing for actor in actors)
        clock = single_step(clock_row(self._cast, playing), device)
        wishes = self._numbers(action_gpt.root_motion(summary, self._before, clock))

        state = np.zeros(layout.STATE_SIZE, np.float32)
        for body, actor in enumerate(actors):
            actor.move_root(state, commands[body], pins[body], wishes[body], actors[1 - body])
        patch = height_patch(self._terrain, self._roots, self._yaws)
        now = (single_step(self._motion, device), single_step(patch, device))
        pose, contact = self._dynamics.pose_gpt(self._before, clock, *now, self._caches[1])
        state[layout.POSE_COLUMNS] = raw_pose = self._numbers(pose)

        contacts = np.split(self._numbers(contact) > 0, [len(self._cast[0].skeleton.legs)])
        monster, hunter, pin = actors[MONSTER], actors[HUNTER], pins[HUNTER]
        monster.settle(state, commands[MONSTER], contacts[MONSTER])
        if self._choreography.rules.bodies and not (pin and pin.exact):
            move = shove(hunter.skeleton, hunter.points_in(state), monster.skeleton, monster.points)
            hunter.give_way(state, move, monster)
        hunter.settle(state, commands[HUNTER], contacts[HUNTER])
        clearance = [key_clearance(actor.skeleton, self._terrain, actor.points[None]) for actor in actors]
        self._before = self._seen(patch, np.concatenate(clearance), state[layout.POSE_COLUMNS])
        self._step += 1
        planted, points = tuple(actor.planted for actor in actors), tuple(actor.points for actor in actors)
        return Row(state, playing, planted, points, raw_pose.astype(np.float16), chances)

    def _choose(self, body: int, command: Command, pin: Pin | None, logits: Array) -> Array:
        """Sets the body's action. Returns the chances that the model gave each, whatever overruled it."""
        actor, seed = self._actors[body], self._choreography.seed if command.seed is None else command.seed
        noise = np.random.default_rng([seed, max(self._step, 0), body]).gumbel(size=len(logits))
        motion = pin.motion_from(actor.root, actor.yaw) if pin and pin.moves else None
        scores = logits + self._choreography.temperature * noise
        before, actor.playing = (
            actor.playing,
            choose(self._cast[body], command, actor.playing, actor.pace, motion, scores),
        )
        if not before.may_choose:
            return np.zeros(len(logits))
        logits = np.where(self._cast[body].actions.choices(before), logits, -np.inf)
        odds = np.exp((logits - logits.max()) / max(self._choreography.temperature, 1e-3))
        return odds / odds.sum()

    @property
    def _roots(self) -> Array:
        return np.array([actor.root for actor in self._actors])

    @property
    def _yaws(self) -> Array:
        return np.array([actor.yaw for actor in self._actors])

    @property
    def _motion(self) -> Array:
        return np.array([actor.motion for actor in self._actors])

    def _seen(self, patch: Array, clearance: Array, pose: Array) -> Steps:
        clock = clock_row(self._cast, [actor.playing for actor in self._actors])
        values = (clock, self._motion, opponent_view(self._roots, self._yaws), patch, clearance, pose)
        return Steps(*(single_step(value, self._dynamics.device) for value in values))

    def _numbers(self, output: torch.Tensor) -> Array:
        values = output[0, 0].cpu().numpy().astype(float)
        if not np.isfinite(values).all():
            frame = round(self._choreography.frame_at(max(self._step, 0)))
            raise PackError(
                f"the networks gave a value that is not finite on frame {frame}; copy or train the pack again"
            )
        return values

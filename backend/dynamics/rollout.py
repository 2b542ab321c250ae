"""The closed loop: ActionGPT, overrides, PoseGPT, rules, and terrain features read from the corrected state."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..errors import PackError
from ..world import state as layout
from ..world.actions import STANDING_PACE, Playing, foot_pace
from ..world.capsules import shove
from ..world.choreography import Choreography
from ..world.features import KEY_JOINTS, MOTION_SIZE, height_patch, key_clearance, opponent_view
from ..world.planner import Command, Plan
from ..world.rotations import Array, wrap, yaw_matrix
from ..world.rules import PoseRules
from ..world.spacing import along_walls, personal_space, within_range
from ..world.state import HUNTER, MONSTER
from ..world.steering import Pin, Steering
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


class Rollout:
    """One fight in progress. Nothing in it looks ahead, so a change of commands cannot reach back."""

    def __init__(self, dynamics: Dynamics, choreography: Choreography, terrain: Terrain, plan: Plan) -> None:
        self._dynamics, self._choreography, self._terrain = dynamics, choreography, terrain
        self._cast = cast = dynamics.cast
        self._caches = [Cache(size, 1, dynamics.device) for size in (dynamics.config.action, dynamics.config.pose)]
        self._steering = [Steering(body) for body in cast]
        self._rules = [PoseRules(choreography.rules, body.skeleton, terrain) for body in cast]
        self._roots, self._yaws = plan.roots.copy(), plan.yaws.copy()
        self._motion = np.zeros((2, MOTION_SIZE))
        self._playing = tuple(Playing(body.actions.idle) for body in cast)
        self._step = -_LEAD_IN
        patch = height_patch(terrain, self._roots, self._yaws)
        self._before = self._seen(patch, np.zeros((2, KEY_JOINTS)), dynamics.pose_gpt.mean.cpu().numpy())
        standing = tuple(
            Command(held=True, goal=root, heading=float(yaw)) for root, yaw in zip(plan.roots, plan.yaws, strict=True)
        )
        for _ in range(_LEAD_IN):
            self.advance(standing)
        self.origins = self._roots.copy()

    @torch.inference_mode()
    def advance(self, commands: tuple[Command, ...]) -> Row:
        action_gpt, device = self._dynamics.action_gpt, self._dynamics.device
        pins = [
            steer(commands[b], self._playing[b], self._roots[b], self._yaws[b], self._roots[1 - b])
            for b, steer in enumerate(self._steering)
        ]
        summary = action_gpt(self._before, self._caches[0])
        logits = [self._numbers(scores) for scores in action_gpt.logits(summary)]
        self._playing = tuple(self._choose(b, commands[b], pins[b], logits[b]) for b in range(2))
        clock = single_step(clock_row(self._cast, self._playing), device)
        wishes = self._numbers(action_gpt.root_motion(summary, self._before, clock))

        state = np.zeros(layout.STATE_SIZE, np.float32)
        starts = [Pin(root.copy(), float(yaw), exact=True) for root, yaw in zip(self._roots, self._yaws, strict=True)]
        moves = [pins[body] or self._free_root(body, wishes[body]) for body in range(2)]
        for body in range(2):
            self._move_root(body, state, starts[body], moves[body])
        patch = height_patch(self._terrain, self._roots, self._yaws)
        now = (single_step(self._motion, device), single_step(patch, device))
        pose, contact = self._dynamics.pose_gpt(self._before, clock, *now, self._caches[1])
        state[layout.POSE_COLUMNS] = self._numbers(pose)

        contacts = np.split(self._numbers(contact) > 0, [len(self._cast[0].skeleton.legs)])
        monster, monster_feet = self._apply_rules(MONSTER, state, contacts[MONSTER])
        if self._choreography.rules.bodies and not moves[HUNTER].exact:
            self._shove_hunter(state, starts[HUNTER], monster)
        hunter, hunter_feet = self._apply_rules(HUNTER, state, contacts[HUNTER])
        clearance = [
            key_clearance(body.skeleton, self._terrain, points[None])
            for body, points in zip(self._cast, (monster, hunter), strict=True)
        ]
        self._before = self._seen(patch, np.concatenate(clearance), state[layout.POSE_COLUMNS])
        self._step += 1
        return Row(state, self._playing, (monster_feet, hunter_feet))

    def _choose(self, body: int, command: Command, pin: Pin | None, logits: Array) -> Playing:
        actions, size, playing = self._cast[body].actions, self._cast[body].skeleton.leg_length, self._playing[body]
        pace = foot_pace(self._motion[body], size)
        if command.start:
            # A start with an age is a recorded step that is being replayed.
            return command.start if command.start.age else playing.cut_to(command.start, pace)
        if command.held:
            return playing.advanced(pace)
        playing = replace(playing, speed=1.0) if command.release else playing
        allowed = actions.choices(playing, command.release)
        if pin:
            motion = pin.motion_from(self._roots[body], self._yaws[body])
            if foot_pace(motion, size) >= STANDING_PACE:
                return playing.followed_by(actions.gait_for(motion, size, playing.action), pace)
            allowed = allowed & actions.standing
            if not allowed.any() or not (playing.may_choose or allowed[actions.index(playing.action)]):
                return playing.followed_by(actions.idle, pace)
        noise = np.random.default_rng([self._choreography.seed, self._step, body]).gumbel(size=len(logits))
        scores = np.where(allowed, logits + self._choreography.temperature * noise, -np.inf)
        return playing.followed_by(actions.actions[int(scores.argmax())], pace)

    def _free_root(self, body: int, wish: Array) -> Pin:
        yaw = self._yaws[body] + wish[2]
        return Pin(self._roots[body] + yaw_matrix(yaw) @ [wish[0], 0.0, wish[1]], yaw, exact=False)

    def _move_root(self, body: int, state: Array, origin: Pin, pin: Pin) -> None:
        start, wanted, rules = origin.position, pin.position.copy(), self._choreography.rules
        if not pin.exact:
            nearest = personal_space(self._cast) if rules.bodies else 0.0
            furthest = self._choreography.separation_cap or math.inf
            wanted = within_range(start, wanted, self._roots[1 - body], nearest, furthest)
            if rules.walls:
                wanted = along_walls(self._terrain, start, wanted, self._cast[body].skeleton.leg_length)
        height = float(self._terrain.ground(wanted, wanted[1]).height)
        wanted[1] = start[1] if math.isnan(height) else height
        facing = yaw_matrix(pin.yaw)
        layout.write_root(state, body, facing, (wanted - start) @ facing)
        # Continue from the numbers as stored, so that the bridge arrives at exactly this root.
        step = state[layout.ROOT_STEP[body]].astype(float)
        self._motion[body] = (*step, wrap(pin.yaw - origin.yaw))
        self._roots[body], self._yaws[body] = start + layout.root_rotation(state, body) @ step, pin.yaw

    def _shove_hunter(self, state: Array, origin: Pin, monster: Array) -> None:
        """The lighter body gives way. Its root's step is written again, so the state stays the whole truth."""
        move = shove(self._cast[HUNTER].skeleton, self._points(HUNTER, state), self._cast[MONSTER].skeleton, monster)
        if move.any():
            self._move_root(HUNTER, state, origin, Pin(self._roots[HUNTER] + move, self._yaws[HUNTER], exact=False))

    def _apply_rules(self, body: int, state: Array, contact: Array) -> tuple[Array, Array]:
        """Corrects one body's pose in `state`. Returns its world points and its planted feet."""
        pace = foot_pace(self._motion[body], self._cast[body].skeleton.leg_length)
        points, planted = self._rules[body](
            self._points(body, state), layout.root_rotation(state, body), contact, self._playing[body], pace
        )
        layout.write_points(state, body, points)
        return points, planted

    def _points(self, body: int, state: Array) -> Array:
        return self._roots[body] + layout.local_points(state, body) @ layout.root_rotation(state, body).T

    def _seen(self, patch: Array, clearance: Array, pose: Array) -> Steps:
        clock, opponent = clock_row(self._cast, self._playing), opponent_view(self._roots, self._yaws)
        values = (clock, self._motion, opponent, patch, clearance, pose)
        return Steps(*(single_step(value, self._dynamics.device) for value in values))

    def _numbers(self, output: torch.Tensor) -> Array:
        values = output[0, 0].cpu().numpy().astype(float)
        if not np.isfinite(values).all():
            frame = round(self._choreography.frame_at(max(self._step, 0)))
            raise PackError(
                f"the networks gave a value that is not finite on frame {frame}; copy or train the pack again"
            )
        return values

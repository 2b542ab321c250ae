"""The closed loop: ActionGPT, overrides, PoseGPT, the solver and contacts, for any number of fighters."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import PackError
from ..networks.dynamics import Dynamics
from ..world.body.actions import BLEND_STEPS, Playing
from ..world.body.bodies import layout_of
from ..world.body.bridge import Pose
from ..world.choreography.choreography import Choreography
from ..world.geometry.arrays import Array
from ..world.motion.awareness import pick_target
from ..world.motion.blows import answer_blow, blows_of_step
from ..world.motion.choosing import choose
from ..world.motion.death import if_dead
from ..world.motion.demands import demands_on
from ..world.motion.errands import in_phase, with_errand
from ..world.motion.fighter import LiveFighter
from ..world.motion.spacing import keep_apart
from ..world.motion.steering import RootOverride
from ..world.planner.commands import Command, Plan
from ..world.planner.reach import fruitless
from ..world.take.take import Contact
from ..world.terrain.terrain import Terrain

_TOO_LATE = 0.25  # seconds before a blow, from which no dodge would clear it
_LEAD_IN = 8  # unrecorded steps, which give the networks a past
_RUN_IN = 20  # and those in which a gait settles into its stride


@dataclass(frozen=True)
class Row:
    """The result of one step."""

    state: Array
    playing: tuple[Playing, ...]
    planted: tuple[Array, ...]
    poses: tuple[Pose, ...]
    points: tuple[Array, ...]
    raw_pose: Array
    chances: tuple[Array, ...]  # per fighter and action; all 0 unless an action could end on this step
    contacts: tuple[Contact, ...] = ()


class Rollout:
    """One fight in progress. Nothing in it looks ahead, so a change of commands cannot reach back."""

    def __init__(
        self, dynamics: Dynamics, choreography: Choreography, terrain: Terrain, plan: Plan, first_step: int = 0
    ) -> None:
        cast = dynamics.cast_of(choreography)
        # One that opens on a path is already going at its speed.
        speeds = np.zeros_like(plan.roots)
        for index, command in enumerate(plan.commands[0] if plan.commands else ()):
            speeds[index] = command.arrival if command.arrival is not None and command.steps == 1 else 0.0
        lead_in = _RUN_IN if speeds.any() else _LEAD_IN
        self._layout, self._networks, self._step = layout_of(cast), dynamics.networks_for(cast), first_step - lead_in
        places = zip(cast, choreography.teams, plan.roots - (lead_in + 1) * speeds, plan.yaws.tolist(), strict=True)
        self._fighters = [LiveFighter(*each) for each in places]
        self._adopt(choreography, terrain)
        self._networks.begin(self._fighters)
        for left in range(lead_in, 0, -1):
            ways = zip(plan.roots - left * speeds, speeds, plan.yaws.tolist(), strict=True)
            self.advance(tuple(Command(held=not speed.any(), goal=goal, heading=yaw) for goal, speed, yaw in ways))
        self.origins = np.array([fighter.root for fighter in self._fighters])

    def copy(self, choreography: Choreography | None = None, terrain: Terrain | None = None) -> "Rollout":
        """A rollout that goes on exactly as this one would, if need be under edited keys or on edited ground."""
        twin = copy.copy(self)
        twin._fighters, twin._networks = [fighter.copy() for fighter in self._fighters], self._networks.copy()
        if choreography or terrain:
            twin._adopt(choreography or self._choreography, terrain or self._terrain)
        return twin

    @property
    def cache_bytes(self) -> int:
        return self._networks.cache_bytes

    def advance(self, commands: Sequence[Command]) -> Row:
        """Play one step, with a command for each fighter."""
        fighters, networks, layout = self._fighters, self._networks, self._layout
        for index, (fighter, command) in enumerate(zip(fighters, commands, strict=True)):
            fighter.target = pick_target(fighters, index) if command.target is None else command.target
        commands = [_as_it_stands(own, each, fighters) for own, each in zip(fighters, commands, strict=True)]
        overrides = [fighter.steer(command, fighters) for fighter, command in zip(fighters, commands, strict=True)]
        with networks.stepping():
            scores = self._finite(networks.decide(fighters, commands))
            chances = tuple(map(self._choose, range(len(fighters)), commands, overrides, scores))
            moves = self._finite(networks.move(fighters))
            for fighter, command, override, move in zip(fighters, commands, overrides, moves, strict=True):
                fighter.move_root(command, override, move, fighters)
            poses = networks.pose(fighters)
        for fighter, pose, command in zip(fighters, poses, commands, strict=True):
            fighter.take_pose(pose, fighters, command.notes)
        raw, state = np.zeros((2, layout.size), np.float32)
        for index, fighter in enumerate(fighters):
            raw[layout.pose[index]] = fighter.raw_points[1:].ravel()
        self._finite([raw])
        if self._choreography.rules.bodies:
            keep_apart(fighters)
        contacts = blows_of_step(fighters, commands, self._step)
        for index, (fighter, command) in enumerate(zip(fighters, commands, strict=True)):
            fighter.settle(command, demands_on(fighters, index, command.notes))
            fighter.write(state, layout, index)
            fighter.tire()
        networks.observe(fighters, state)
        self._step += 1
        playing, planted, points = zip(*((each.playing, each.planted, each.points) for each in fighters), strict=True)
        solved = tuple(each.step_pose for each in fighters)
        raw_pose = raw[layout.pose_columns].astype(np.float16)
        return Row(state, playing, planted, solved, points, raw_pose, chances, contacts)

    def _adopt(self, choreography: Choreography, terrain: Terrain) -> None:
        self._choreography, self._terrain = choreography, terrain
        for fighter in self._fighters:
            fighter.adopt(choreography, terrain)

    def _choose(self, index: int, command: Command, override: RootOverride | None, logits: Array) -> Array:
        """Sets the fighter's action. Returns the chances that the model gave each, whatever overruled it."""
        fighter, timing = self._fighters[index], self._choreography
        before, actions = fighter.playing, fighter.body.actions
        scores = logits = logits if self._networks.imitates_reactions else np.where(actions.forced, -np.inf, logits)
        if before.may_choose or command.release or self._networks.imitates_reactions:
            seed = timing.seed if command.seed is None else command.seed
            seeds = [seed, max(self._step, 0), timing.roster[index].id or 0]
            scores = logits + timing.temperature * np.random.default_rng(seeds).gumbel(size=len(logits))
        if fighter.target is not None and before.may_choose and not self._networks.imitates_reactions:
            scores = np.where(fruitless(fighter.body, self._fighters[fighter.target].body), -np.inf, scores)
            if any(each.target == index and 0 < each.seconds_to_impact < _TOO_LATE for each in self._fighters):
                scores = np.where([action.role == "dodge" for action in actions], -np.inf, scores)
        motion = override.motion_from(fighter.root, fighter.yaw) if override and override.moves else None
        if before.action.loops and before.age < BLEND_STEPS and not self._networks.imitates_reactions:
            # A loop that is left as soon as it has faded in is a twitch.
            scores = scores + 1e3 * (np.arange(len(scores)) == actions.index(before.action)) * (not command.release)
        now = choose(fighter.body, command, before, fighter.pace, motion, scores)
        fighter.play(in_phase(now, command.notes.phase, fighter.pace), command, self._fighters)
        if not before.may_choose:
            return np.zeros(len(logits))
        logits = np.where(actions.choices(before), logits, -np.inf)
        odds = np.exp((logits - logits.max()) / max(timing.temperature, 1e-3))
        return odds / odds.sum()

    def _finite(self, outputs: list[Array]) -> list[Array]:
        if not np.isfinite(np.concatenate(outputs)).all():
            frame = round(self._choreography.frame_at(max(self._step, 0)))
            raise PackError(
                f"the networks gave a value that is not finite on frame {frame}; copy or train the pack again"
            )
        return outputs


def _as_it_stands(own: LiveFighter, command: Command, fighters: Sequence[LiveFighter]) -> Command:
    """The planner's command, with what only the fight itself shows: where the fighter is, and what has struck it."""
    command = own.with_landing(command)
    if not own.is_dead:
        command = with_errand(own, command, fighters)
    return if_dead(own, answer_blow(own, command))

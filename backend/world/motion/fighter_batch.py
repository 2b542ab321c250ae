"""How a step of the networks becomes one body's part of the state, in several fights at once.

The fights share their rules and their ground. No fight's result depends on which others step with it.
"""

import math
from collections.abc import Sequence

import numpy as np

from .. import state as layout
from ..body.bodies import Bodies
from ..body.bridge import fit_pose, pose_points
from ..body.capsules import may_overlap, shove
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, rotate, smoothstep, transposed, wrap, yaw_matrix
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..rules.bodies import along_walls, near_walls, personal_space, within_range
from ..rules.pose_rules import Memory, PoseRules
from ..terrain.terrain import Terrain
from .fighter_state import GROUNDED, FighterState
from .steering import RootOverride

_LEAST_SLACK = 0.1


class Setting:
    """What holds for one body on every step."""

    def __init__(self, cast: Bodies, body: int, choreography: Choreography, terrain: Terrain) -> None:
        self.body, self.skeleton, self.terrain, self.switches = body, cast[body].skeleton, terrain, choreography.rules
        self.rules = PoseRules(self.switches, self.skeleton, terrain)
        self.range = personal_space(cast) if self.switches.bodies else 0.0, choreography.separation_cap or math.inf


class FighterBatch:
    """One step of one body. `states` (N, 276) has a row for each fighter, and is written to."""

    def __init__(
        self, setting: Setting, fighters: Sequence[FighterState], commands: Sequence[Command], states: Array
    ) -> None:
        self._setting, self._body, self.skeleton = setting, setting.body, setting.skeleton
        self.fighters, self._commands, self._states = fighters, commands, states

    def steer(self, opponents: "FighterBatch") -> list[RootOverride | None]:
        return list(map(FighterState.steer, self.fighters, self._commands, opponents.fighters))

    def move_roots(
        self, overrides: Sequence[RootOverride | None], predicted_roots: Array, opponents: "FighterBatch"
    ) -> None:
        wanted, yaws = zip(*map(FighterState.set_off, self.fighters, overrides, predicted_roots), strict=True)
        self._pinned = [bool(override and override.exact) for override in overrides]
        self._yaws = np.array(yaws)
        self._step_to(np.arange(len(overrides)), np.array(wanted), opponents)
        for fighter, command, state in zip(self.fighters, self._commands, self._states, strict=True):
            if command.recorded:
                fighter.follow(state, self._body, command.recorded, command.early, self._setting.terrain)
        self._arrive()

    def give_way(self, opponents: "FighterBatch") -> bool:
        """Step out of the other body; true if any fighter did. Its step is written again, so the state stays whole."""
        own, theirs, other = self._raw_points(), opponents.points, opponents.skeleton
        close = [row for row in may_overlap(self.skeleton, own, other, theirs).nonzero()[0] if not self._pinned[row]]
        moves = {row: move for row in close if (move := shove(self.skeleton, own[row], other, theirs[row])).any()}
        if moves:
            rows = np.array(list(moves))
            self._step_to(rows, self.roots[rows] + list(moves.values()), opponents)
            self._arrive()
        return bool(moves)

    def settle(self, contacts: Array) -> None:
        """Correct the network's poses in the states, or replace them with locked ones."""
        raw, lifts = self._raw_points(), np.array([fighter.lift for fighter in self.fighters])[:, None, None] * UP
        free = [row for row, command in enumerate(self._commands) if not command.locked]
        for row, fighter in enumerate(self.fighters):
            if fighter.memory is None:
                fighter.memory = self._setting.rules.resting((raw - lifts)[row, None], self._facing[row, None])
        if free:
            self._correct(free, raw[free], lifts[free], contacts[free])
        for row, (fighter, command) in enumerate(zip(self.fighters, self._commands, strict=True)):
            if command.locked and (recorded := command.recorded) and fighter.memory:
                step = (recorded.points - lifts[row], raw[row] - lifts[row], self._facing[row], recorded.planted)
                fighter.memory = self._setting.rules.remembered(fighter.memory, *(each[None] for each in step))
                fighter.points, fighter.planted = recorded.points, recorded.planted
                self._states[row, layout.POSE[self._body]] = recorded.state[layout.POSE[self._body]]
        self.points = np.array([fighter.points for fighter in self.fighters])

    def _correct(self, rows: list[int], raw: Array, lifts: Array, contacts: Array) -> None:
        fighters, facing, slack = [self.fighters[row] for row in rows], self._facing[rows], np.ones(len(rows))
        drawn: dict[int, tuple[Array, float]] = {}
        for index, command in enumerate(self._commands[row] for row in rows):
            if recorded := command.recorded:
                # First the pose that the rules aim for becomes the recorded one, and then their result does.
                eased = 1 - command.early / (EASE_STEPS + 1)
                wanted = recorded.points - recorded.points[ROOT] + fighters[index].root
                raw[index] = self._between(raw[index], wanted, facing[index], float(smoothstep(2.5 * eased - 0.4)))
                slack[index] = max(1 - 2 * eased, _LEAST_SLACK)
                contacts[index] = recorded.planted if eased > 0.4 else contacts[index]
                drawn[index] = wanted, float(smoothstep(2.2 * eased - 1.2))
        memory = Memory.joined([fighter.memory for fighter in fighters if fighter.memory])
        playing = [(fighter.playing, fighter.pace) for fighter in fighters]
        points, planted, memory = self._setting.rules(memory, raw - lifts, facing, contacts, playing, slack)
        points, planted = points + lifts, planted & (lifts[:, :, 1] == 0)
        for index, (wanted, closeness) in drawn.items():
            if closeness:
                nearer = self._between(points[index], wanted, facing[index], closeness)
                planted[index] &= length(nearer - points[index])[self.skeleton.toes, 0] < 2 * GROUNDED
                points[index] = nearer
        for fighter, own, feet, remembered in zip(fighters, points, planted, memory.split(len(rows)), strict=True):
            fighter.points, fighter.planted, fighter.memory = own, feet, remembered
        states = self._states[rows]
        layout.write_points(states, self._body, points, facing)
        self._states[rows] = states

    def _raw_points(self) -> Array:
        return self.roots[:, None] + layout.local_points(self._states, self._body) @ transposed(self._facing)

    def _between(self, points: Array, other: Array, facing: Array, share: float) -> Array:
        poses = fit_pose(self.skeleton, np.stack([points, other]), facing)
        return pose_points(self.skeleton, poses[0].blended(poses[1], np.array(share)))

    def _step_to(self, rows: Array, wanted: Array, opponents: "FighterBatch") -> None:
        """As far as the opponent and the walls allow, and down or up to the ground."""
        setting, fighters = self._setting, [self.fighters[row] for row in rows]
        starts, size = (
            np.array([fighter.last_root for fighter in fighters]),
            (self.skeleton.leg_length, self.skeleton.height),
        )
        free = [index for index, row in enumerate(rows) if not self._pinned[row]]
        for index in free:
            wanted[index] = within_range(
                starts[index], wanted[index], opponents.fighters[rows[index]].root, *setting.range
            )
        if free and setting.switches.walls:
            for index in np.array(free)[near_walls(setting.terrain, starts[free], wanted[free], *size)]:
                wanted[index] = along_walls(setting.terrain, starts[index], wanted[index], *size)
        heights = setting.terrain.ground(wanted, wanted[:, 1]).height + [fighter.lift for fighter in fighters]
        wanted[:, 1] = np.where(np.isnan(heights), starts[:, 1], heights)
        facing, states = yaw_matrix(self._yaws[rows]), self._states[rows]
        layout.write_root(states, self._body, facing, rotate(transposed(facing), wanted - starts))
        self._states[rows] = states

    def _arrive(self) -> None:
        """Continue from the numbers as stored, so that the bridge arrives at exactly these roots."""
        steps, self._facing = (
            self._states[:, layout.ROOT_STEP[self._body]],
            layout.root_rotation(self._states, self._body),
        )
        moves = rotate(self._facing, steps.astype(float))
        for fighter, step, move, yaw in zip(self.fighters, steps.tolist(), moves, self._yaws.tolist(), strict=True):
            fighter.root, fighter.yaw = fighter.last_root + move, yaw
            fighter.motion = np.array([*step, wrap(yaw - fighter.last_yaw)])
        self.roots = np.array([fighter.root for fighter in self.fighters])

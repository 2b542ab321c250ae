"""How a step of the networks becomes one body's part of the state, in several fights at once.

The fights share their rules and their ground. No fight's result depends on which others step with it.
"""

import math
from collections.abc import Sequence

import numpy as np

from . import state as layout
from .actor import GROUNDED, Actor
from .bridge import fit_pose, pose_points
from .capsules import may_overlap, shove
from .cast import Cast
from .choreography import Choreography
from .commands import Command
from .locks import EASE_STEPS
from .rotations import UP, Array, length, rotate, smoothstep, transposed, wrap, yaw_matrix
from .rules import Memory, PoseRules
from .skeleton import ROOT
from .spacing import along_walls, near_walls, personal_space, within_range
from .steering import Pin
from .terrain import Terrain

_LEAST_SLACK = 0.1


class Setting:
    """What holds for one body on every step."""

    def __init__(self, cast: Cast, body: int, choreography: Choreography, terrain: Terrain) -> None:
        self.body, self.skeleton, self.terrain, self.switches = body, cast[body].skeleton, terrain, choreography.rules
        self.rules = PoseRules(self.switches, self.skeleton, terrain)
        self.range = personal_space(cast) if self.switches.bodies else 0.0, choreography.separation_cap or math.inf


class Troupe:
    """One step of one body. `states` (N, 276) has a row for each actor, and is written to."""

    def __init__(self, setting: Setting, actors: Sequence[Actor], commands: Sequence[Command], states: Array) -> None:
        self._setting, self._body, self.skeleton = setting, setting.body, setting.skeleton
        self.actors, self._commands, self._states = actors, commands, states

    def steer(self, opponents: "Troupe") -> list[Pin | None]:
        return list(map(Actor.steer, self.actors, self._commands, opponents.actors))

    def move_roots(self, pins: Sequence[Pin | None], wishes: Array, opponents: "Troupe") -> None:
        wanted, yaws = zip(*map(Actor.set_off, self.actors, pins, wishes), strict=True)
        self._pinned = [bool(pin and pin.exact) for pin in pins]
        self._yaws = np.array(yaws)
        self._step_to(np.arange(len(pins)), np.array(wanted), opponents)
        for actor, command, state in zip(self.actors, self._commands, self._states, strict=True):
            if command.recorded:
                actor.follow(state, self._body, command.recorded, command.early, self._setting.terrain)
        self._arrive()

    def give_way(self, opponents: "Troupe") -> bool:
        """Step out of the other body; true if any actor did. Its step is written again, so the state stays whole."""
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
        raw, lifts = self._raw_points(), np.array([actor.lift for actor in self.actors])[:, None, None] * UP
        free = [row for row, command in enumerate(self._commands) if not command.locked]
        for row, actor in enumerate(self.actors):
            if actor.memory is None:
                actor.memory = self._setting.rules.resting((raw - lifts)[row, None], self._facing[row, None])
        if free:
            self._correct(free, raw[free], lifts[free], contacts[free])
        for row, (actor, command) in enumerate(zip(self.actors, self._commands, strict=True)):
            if command.locked and (recorded := command.recorded) and actor.memory:
                step = (recorded.points - lifts[row], raw[row] - lifts[row], self._facing[row], recorded.planted)
                actor.memory = self._setting.rules.remembered(actor.memory, *(each[None] for each in step))
                actor.points, actor.planted = recorded.points, recorded.planted
                self._states[row, layout.POSE[self._body]] = recorded.state[layout.POSE[self._body]]
        self.points = np.array([actor.points for actor in self.actors])

    def _correct(self, rows: list[int], raw: Array, lifts: Array, contacts: Array) -> None:
        actors, facing, slack = [self.actors[row] for row in rows], self._facing[rows], np.ones(len(rows))
        drawn: dict[int, tuple[Array, float]] = {}
        for index, command in enumerate(self._commands[row] for row in rows):
            if recorded := command.recorded:
                # First the pose that the rules aim for becomes the recorded one, and then their result does.
                eased = 1 - command.early / (EASE_STEPS + 1)
                wanted = recorded.points - recorded.points[ROOT] + actors[index].root
                raw[index] = self._between(raw[index], wanted, facing[index], float(smoothstep(2.5 * eased - 0.4)))
                slack[index] = max(1 - 2 * eased, _LEAST_SLACK)
                contacts[index] = recorded.planted if eased > 0.4 else contacts[index]
                drawn[index] = wanted, float(smoothstep(2.2 * eased - 1.2))
        memory = Memory.joined([actor.memory for actor in actors if actor.memory])
        playing = [(actor.playing, actor.pace) for actor in actors]
        points, planted, memory = self._setting.rules(memory, raw - lifts, facing, contacts, playing, slack)
        points, planted = points + lifts, planted & (lifts[:, :, 1] == 0)
        for index, (wanted, closeness) in drawn.items():
            if closeness:
                nearer = self._between(points[index], wanted, facing[index], closeness)
                planted[index] &= length(nearer - points[index])[self.skeleton.toes, 0] < 2 * GROUNDED
                points[index] = nearer
        for actor, own, feet, remembered in zip(actors, points, planted, memory.split(len(rows)), strict=True):
            actor.points, actor.planted, actor.memory = own, feet, remembered
        states = self._states[rows]
        layout.write_points(states, self._body, points, facing)
        self._states[rows] = states

    def _raw_points(self) -> Array:
        return self.roots[:, None] + layout.local_points(self._states, self._body) @ transposed(self._facing)

    def _between(self, points: Array, other: Array, facing: Array, share: float) -> Array:
        poses = fit_pose(self.skeleton, np.stack([points, other]), facing)
        return pose_points(self.skeleton, poses[0].blended(poses[1], np.array(share)))

    def _step_to(self, rows: Array, wanted: Array, opponents: "Troupe") -> None:
        """As far as the opponent and the walls allow, and down or up to the ground."""
        setting, actors = self._setting, [self.actors[row] for row in rows]
        starts, size = np.array([actor.last_root for actor in actors]), (self.skeleton.leg_length, self.skeleton.height)
        free = [index for index, row in enumerate(rows) if not self._pinned[row]]
        for index in free:
            wanted[index] = within_range(
                starts[index], wanted[index], opponents.actors[rows[index]].root, *setting.range
            )
        if free and setting.switches.walls:
            for index in np.array(free)[near_walls(setting.terrain, starts[free], wanted[free], *size)]:
                wanted[index] = along_walls(setting.terrain, starts[index], wanted[index], *size)
        heights = setting.terrain.ground(wanted, wanted[:, 1]).height + [actor.lift for actor in actors]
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
        for actor, step, move, yaw in zip(self.actors, steps.tolist(), moves, self._yaws.tolist(), strict=True):
            actor.root, actor.yaw = actor.last_root + move, yaw
            actor.motion = np.array([*step, wrap(yaw - actor.last_yaw)])
        self.roots = np.array([actor.root for actor in self.actors])

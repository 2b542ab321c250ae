"""One fighter inside the loop: how its root moves, and how the networks' pose becomes its part of the state."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..body.bodies import Body
from ..body.bridge import Pose, fit_pose
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, smoothstep, yaw_matrix
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..rules.bodies import within_range
from ..solver import ways
from ..solver.figure import figure_of
from ..solver.ground import ground_height
from ..solver.solver import Extras, Solver
from ..solver.stepping import Memory
from ..state import Layout
from ..take.recording import Recorded
from ..terrain.terrain import Terrain
from .awareness import Combatant
from .steering import RootOverride, Steering

GROUNDED = 1e-3  # metres
_ON_TRACK = 2e-5  # metres within which a recorded root step is taken as it is
_RUNNING = 4.0  # a gait leaves the ground once its speed squared is this many times the leg's length


class RawPose(NamedTuple):
    """As the networks give it, in the root's frame."""

    hips: Array
    rotations: Array  # (P, 4); the root's is filled in by the loop
    contacts: Array  # (legs,) from 0 to 1
    points: Array | None = None  # of networks that place points, which need not be rigid


class Blow(NamedTuple):
    """The last one that a fighter took."""

    age: int  # steps
    joint: int
    push: Array  # metres that the struck part gives way
    reaction: int | None  # the id of the action that it is still to answer with


class LiveFighter(Combatant):
    def __init__(self, body: Body, team: int, root: Array, yaw: float) -> None:
        super().__init__(body, team, root.copy(), yaw)
        self.skeleton, self._steering = body.skeleton, Steering(body)
        self.last_root, self.last_yaw, self.last_motion = self.root, self.yaw, self.own_motion
        self.points = self.last_points = root + self.skeleton.rest @ yaw_matrix(yaw).T
        self.planted, self._memory = np.zeros(len(self.skeleton.legs), bool), Memory.empty(figure_of(self.skeleton))
        self.pinned, self.shoved = False, np.zeros(3)
        self.blow: Blow | None = None
        self.has_struck: frozenset[int] = frozenset()  # in the swing that is playing
        # A lock keeps its height when the ground under it is edited. The steps either side ease to and from that.
        self._locked_lift, self._steps_from_lock = 0.0, EASE_STEPS

    def adopt(self, choreography: Choreography, terrain: Terrain) -> None:
        self.terrain, self.solver, self.rules = terrain, Solver(self.skeleton, terrain), choreography.rules
        self._furthest = choreography.separation_cap or math.inf

    def copy(self) -> "LiveFighter":
        twin = copy.copy(self)
        twin._steering, twin._memory = copy.copy(self._steering), self._memory.copy()
        return twin

    def steer(self, command: Command, fighters: Sequence["LiveFighter"]) -> RootOverride | None:
        """With nobody to face, it faces the way that it does."""
        ahead = self.root[None] + yaw_matrix(self.yaw)[:, 2] if self.target is None else fighters[self.target].points
        return self._steering(command, self.playing, self.root, self.yaw, self.root - self.last_root, ahead)

    def detour(self, bearing: float, distance: float) -> float | None:
        """Radians to turn instead of the bearing, where the way is barred."""
        if self.terrain.is_flat:
            return None
        given = self.solver.floor, self.solver.walls_near(self.root), tuple(self.root.tolist()), self.yaw
        turn = ways.detour(*given, bearing, distance, 1.3 * self._wall_margin, float(self.body.scale))
        return None if math.isnan(turn) else turn

    def move_root(
        self, command: Command, override: RootOverride | None, predicted: Array, fighters: Sequence["LiveFighter"]
    ) -> None:
        """To where the override wants it or, where that leaves it open, the model's (x, z, turn)."""
        self.last_root, self.last_yaw, self.last_motion = self.root, self.yaw, self.own_motion
        self._steps_from_lock += 1
        x, z, turn = predicted.tolist()
        self.yaw = override.yaw if override and override.turns else self.yaw + turn
        self.pinned, cos, sin = bool(override and override.exact), math.cos(self.yaw), math.sin(self.yaw)
        if command.recorded:
            self._follow(command.recorded, command.early)
        elif override and override.moves:
            self.step_to(override.position, fighters)
        else:
            self.step_to(self.root + np.array([cos * x + sin * z, 0.0, cos * z - sin * x]), fighters)

    def step_to(self, wanted: Array, fighters: Sequence["LiveFighter"]) -> None:
        """From the last step's root, as far as the others and the walls allow, and down or up to the ground."""
        start = self.last_root
        for index, other in enumerate(() if self.pinned else fighters):
            nearest, furthest = (self.girth + other.girth) * self.rules.bodies, math.inf
            if other is not self:
                wanted = within_range(
                    start, wanted, other.root, nearest, self._furthest if index == self.target else furthest
                )
        (x, layer, z), (from_x, from_y, from_z) = wanted.tolist(), start.tolist()
        if self.rules.walls and not self.pinned and not self.terrain.is_flat:
            ground = self.solver.floor, self.solver.walls_near(start), (from_x, from_y, from_z)
            sizes = self._wall_margin, self.skeleton.height, float(self.body.scale)
            across, _, along = ways.slide_along(*ground, (x - from_x, 0.0, z - from_z), *sizes)
            x, z = from_x + across, from_z + along
        height = ground_height(self.solver.floor, x, z, layer) + self._lift
        cos, sin, x, z = math.cos(self.yaw), math.sin(self.yaw), x - from_x, z - from_z
        step = cos * x - sin * z, 0.0 if math.isnan(height) else height - from_y, sin * x + cos * z
        self._arrive(np.array(step, np.float32), np.array([cos, 0, -sin, 0, 1, 0], np.float32))

    def take_pose(self, raw: RawPose) -> None:
        """`raw_points` are then in the root's frame."""
        self._raw, raw.rotations[ROOT] = raw, (1, 0, 0, 0)
        self._rigid_points = self.solver.points(Pose(np.zeros(3), raw.hips, raw.rotations))
        self.raw_points = self._rigid_points if raw.points is None else raw.points

    @property
    def posed_points(self) -> Array:
        """The networks' pose, where the root now is."""
        return self.root + self._rigid_points @ self.facing.T

    def settle(self, command: Command, extras: Extras) -> None:
        """Correct the networks' pose, or replace it with a locked one."""
        self._raw.rotations[ROOT] = math.cos(self.yaw / 2), 0, math.sin(self.yaw / 2), 0
        lift, rules, recorded = self._lift * UP, self.rules, command.recorded
        raw, contacts = Pose(self.root - lift, self._raw.hips, self._raw.rotations), self._raw.contacts
        self.last_points, self._stored_pose, aimed = self.points, None, raw
        if recorded:
            wanted = replace(fit_pose(self.skeleton, recorded.points, self.facing), root=raw.root)
            if command.locked:
                self.solver.adopt(raw, wanted, recorded.planted, self._memory)
                self.points, self.planted = recorded.points, recorded.planted
                self._stored_pose = recorded.state[recorded.columns[1]]
                return
            # First the pose that the solver aims for becomes the recorded one, and then its result does.
            eased = 1 - command.early / (EASE_STEPS + 1)
            aimed = raw.blended(wanted, np.array(smoothstep(2.5 * eased - 0.4)))
            contacts = recorded.planted * 1.0 if eased > 0.4 else contacts
        if not (rules.rigid or rules.feet or rules.ground or rules.walls):
            self.points, self.planted = self.root + self.raw_points @ self.facing.T, contacts > 0.5
            return
        pose, points, self.planted = self.solver.correct(rules, aimed, contacts, self._is_running, extras, self._memory)
        if recorded and (closeness := float(smoothstep(2.2 * eased - 1.2))):
            solved, points = points, self.solver.points(pose.blended(wanted, np.array(closeness)))
            self.planted &= length(points - solved)[self.skeleton.toes, 0] < 2 * GROUNDED
        self.points = points
        if self._lift:
            self.points, self.planted = points + lift, np.zeros_like(self.planted)

    def write(self, state: Array, layout: Layout, index: int) -> None:
        state[layout.root_step[index]], state[layout.rotation[index]] = self._stored_step, self._stored_rotation
        stored = self._stored_pose
        state[layout.pose[index]] = ((self.points[1:] - self.root) @ self.facing).ravel() if stored is None else stored

    @property
    def _is_running(self) -> bool:
        fast = _RUNNING * self.skeleton.leg_length
        return self.pace**2 > fast and any(
            now.action.role == "travel" and share > 0.3 for now, share in self.playing.layers
        )

    @property
    def _wall_margin(self) -> float:
        return max(0.5 * (self.skeleton.leg_length / self.body.scale) ** 1.5 * self.body.scale, 0.85 * self.girth)

    @property
    def _lift(self) -> float:
        """Metres by which the root is above the ground."""
        return self._locked_lift and self._locked_lift * float(smoothstep(1 - self._steps_from_lock / EASE_STEPS))

    def _follow(self, recorded: Recorded, early: int) -> None:
        root, (stored, _, rotation) = recorded.points[ROOT], (recorded.state[each] for each in recorded.columns)
        lift = root[1] - ground_height(self.solver.floor, root[0], root[2], root[1])
        self._locked_lift, self._steps_from_lock = lift if abs(lift) > GROUNDED else 0.0, early
        step = (root + (self._lift - self._locked_lift) * UP - self.last_root) @ _facing(rotation)
        self._arrive(stored if np.abs(step - stored).max() < _ON_TRACK else step.astype(np.float32), rotation)

    def _arrive(self, step: Array, rotation: Array) -> None:
        """Go on from the numbers as they are stored, so that the bridge arrives at exactly this root."""
        self._stored_step, self._stored_rotation, self.facing = step, rotation, _facing(rotation)
        self.motion = np.array([*step.tolist(), math.remainder(self.yaw - self.last_yaw, math.tau)])
        self.root = self.last_root + self.facing @ self.motion[:3]


def _facing(stored: Array) -> Array:
    cos, _, minus_sin = stored[:3].tolist()
    cos, sin = (each / math.hypot(cos, minus_sin) for each in (cos, -minus_sin))
    return np.array([[cos, 0.0, sin], [0.0, 1.0, 0.0], [-sin, 0.0, cos]])

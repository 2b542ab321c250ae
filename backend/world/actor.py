"""One body inside the loop: where it is, and how a step of the networks becomes its part of the state."""

import math

import numpy as np

from . import state as layout
from .actions import Playing, foot_pace
from .bridge import fit_pose, pose_points
from .cast import Cast
from .choreography import Choreography
from .commands import Command
from .features import MOTION_SIZE
from .locks import EASE_STEPS
from .recording import Recorded
from .rotations import UP, Array, length, smoothstep, wrap, yaw_matrix
from .rules import PoseRules
from .skeleton import ROOT
from .spacing import along_walls, personal_space, within_range
from .steering import Pin, Steering
from .terrain import Terrain

_ON_TRACK = 2e-5  # metres within which a recorded root step is taken as it is
_GROUNDED = 1e-3  # metres
_LEAST_SLACK = 0.1


class Actor:
    def __init__(
        self, cast: Cast, body: int, choreography: Choreography, terrain: Terrain, root: Array, yaw: float
    ) -> None:
        self._cast, self._body, self._choreography, self._terrain = cast, body, choreography, terrain
        self.skeleton = cast[body].skeleton
        self._steering, self._rules = Steering(cast[body]), PoseRules(choreography.rules, self.skeleton, terrain)
        self.root, self.yaw, self.motion = root.copy(), float(yaw), np.zeros(MOTION_SIZE)
        self.playing = Playing(cast[body].actions.idle)
        self.points = root + self.skeleton.rest @ yaw_matrix(yaw).T
        self.planted = np.zeros(len(self.skeleton.legs), bool)
        self._last_root, self._last_yaw = self.root, self.yaw
        # A lock keeps its height when the ground under it is edited. The steps either side ease to and from that.
        self._locked_lift, self._steps_from_lock = 0.0, EASE_STEPS

    @property
    def pace(self) -> float:
        return foot_pace(self.motion, self.skeleton.leg_length)

    def points_in(self, state: Array) -> Array:
        return self.root + layout.local_points(state, self._body) @ layout.root_rotation(state, self._body).T

    def steer(self, command: Command, opponent: "Actor") -> Pin | None:
        return self._steering(command, self.playing, self.root, self.yaw, self.root - self._last_root, opponent.points)

    def move_root(self, state: Array, command: Command, pin: Pin | None, wish: Array, opponent: "Actor") -> None:
        """Take this step's root from the pin and, where that leaves it open, from the model's (x, z, turn)."""
        self._last_root, self._last_yaw = self.root, self.yaw
        if command.recorded:
            self._follow(state, command.recorded, command.early)
            return
        self._steps_from_lock += 1
        yaw = pin.yaw if pin and pin.turns else self.yaw + wish[2]
        position = pin.position if pin and pin.moves else self.root + yaw_matrix(yaw) @ [wish[0], 0.0, wish[1]]
        self._step_to(state, position if pin and pin.exact else self._allowed(position, opponent), yaw)

    def give_way(self, state: Array, move: Array, opponent: "Actor") -> None:
        """The root's step is written again, so that the state stays the whole truth."""
        if move.any():
            self._step_to(state, self._allowed(self.root + move, opponent), self.yaw)

    def settle(self, state: Array, command: Command, contact: Array) -> None:
        """Correct the network's pose in `state`, or replace it with a locked one."""
        raw, facing, lift = self.points_in(state), layout.root_rotation(state, self._body), self._lift * UP
        recorded = command.recorded
        if recorded and command.locked:
            self._rules.remember(recorded.points - lift, raw - lift, facing, recorded.planted)
            self.points, self.planted = recorded.points, recorded.planted
            state[layout.POSE[self._body]] = recorded.state[layout.POSE[self._body]]
            return
        slack, closeness = 1.0, 0.0
        if recorded:
            # First the pose that the rules aim for becomes the recorded one, and then their result does.
            eased, wanted = 1 - command.early / (EASE_STEPS + 1), recorded.points - recorded.points[ROOT] + self.root
            raw = self._between(raw, wanted, facing, float(smoothstep(2.5 * eased - 0.4)))
            slack, closeness = max(1 - 2 * eased, _LEAST_SLACK), float(smoothstep(2.2 * eased - 1.2))
            contact = recorded.planted if eased > 0.4 else contact
        points, planted = self._rules(raw - lift, facing, contact, self.playing, self.pace, slack)
        points += lift
        if closeness:
            drawn = self._between(points, wanted, facing, closeness)
            planted = planted & (length(drawn - points)[self.skeleton.toes, 0] < 2 * _GROUNDED)
            points = drawn
        self.points, self.planted = points, planted & (lift[1] == 0)
        layout.write_points(state, self._body, points)

    @property
    def _lift(self) -> float:
        """Metres by which the root is above the ground."""
        return self._locked_lift and self._locked_lift * float(smoothstep(1 - self._steps_from_lock / EASE_STEPS))

    def _between(self, points: Array, other: Array, facing: Array, share: float) -> Array:
        poses = fit_pose(self.skeleton, np.stack([points, other]), facing)
        return pose_points(self.skeleton, poses[0].blended(poses[1], np.array(share)))

    def _follow(self, state: Array, recorded: Recorded, early: int) -> None:
        root = recorded.points[ROOT]
        lift = root[1] - float(self._terrain.ground(root, root[1]).height)
        self._locked_lift, self._steps_from_lock = lift if abs(lift) > _GROUNDED else 0.0, early
        state[layout.ROTATION[self._body]] = recorded.state[layout.ROTATION[self._body]]
        step = (root + (self._lift - self._locked_lift) * UP - self.root) @ layout.root_rotation(state, self._body)
        stored = recorded.state[layout.ROOT_STEP[self._body]]
        state[layout.ROOT_STEP[self._body]] = stored if np.abs(step - stored).max() < _ON_TRACK else step
        self._arrive(state, recorded.yaw)

    def _allowed(self, wanted: Array, opponent: "Actor") -> Array:
        rules, furthest = self._choreography.rules, self._choreography.separation_cap or math.inf
        nearest = personal_space(self._cast) if rules.bodies else 0.0
        wanted = within_range(self._last_root, wanted, opponent.root, nearest, furthest)
        size, tall = self.skeleton.leg_length, float(self.skeleton.rest[self.skeleton.flesh, 1].max())
        return along_walls(self._terrain, self._last_root, wanted, size, tall) if rules.walls else wanted

    def _step_to(self, state: Array, position: Array, yaw: float) -> None:
        height, facing = float(self._terrain.ground(position, position[1]).height), yaw_matrix(yaw)
        wanted = np.array([position[0], self._last_root[1] if math.isnan(height) else height + self._lift, position[2]])
        layout.write_root(state, self._body, facing, (wanted - self._last_root) @ facing)
        self._arrive(state, yaw)

    def _arrive(self, state: Array, yaw: float) -> None:
        """Continue from the numbers as stored, so that the bridge arrives at exactly this root."""
        step = state[layout.ROOT_STEP[self._body]].astype(float)
        self.motion = np.array([*step, wrap(yaw - self._last_yaw)])
        self.root, self.yaw = self._last_root + layout.root_rotation(state, self._body) @ step, float(yaw)

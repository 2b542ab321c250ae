"""One body inside the loop of one fight: where it is, what it plays, and how it joins on to a lock."""

import copy
import math

import numpy as np

from .. import state as layout
from ..body.actions import Playing, foot_pace
from ..body.bodies import Body
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import UP, smoothstep, yaw_matrix
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..rules.pose_rules import Memory
from ..take.recording import Recorded
from ..terrain.terrain import Terrain
from .features import MOTION_SIZE
from .steering import RootOverride, Steering

GROUNDED = 1e-3  # metres
_ON_TRACK = 2e-5  # metres within which a recorded root step is taken as it is


class FighterState:
    """Its arrays are replaced on each step and never written to, so a copy may share them."""

    def __init__(self, body: Body, root: Array, yaw: float) -> None:
        self.skeleton, self._steering = body.skeleton, Steering(body)
        self.root, self.yaw, self.motion = root.copy(), float(yaw), np.zeros(MOTION_SIZE)
        self.last_root, self.last_yaw = self.root, self.yaw
        self.playing = Playing(body.actions.idle)
        self.points = root + self.skeleton.rest @ yaw_matrix(yaw).T
        self.planted = np.zeros(len(self.skeleton.legs), bool)
        self.memory: Memory | None = None
        # A lock keeps its height when the ground under it is edited. The steps either side ease to and from that.
        self._locked_lift, self._steps_from_lock = 0.0, EASE_STEPS

    def copy(self) -> "FighterState":
        twin = copy.copy(self)
        twin._steering = copy.copy(self._steering)
        return twin

    @property
    def pace(self) -> float:
        return foot_pace(self.motion, self.skeleton.leg_length)

    @property
    def lift(self) -> float:
        """Metres by which the root is above the ground."""
        return self._locked_lift and self._locked_lift * float(smoothstep(1 - self._steps_from_lock / EASE_STEPS))

    def steer(self, command: Command, opponent: "FighterState") -> RootOverride | None:
        return self._steering(command, self.playing, self.root, self.yaw, self.root - self.last_root, opponent.points)

    def set_off(self, override: RootOverride | None, predicted_root: Array) -> tuple[Array, float]:
        """Begin a step. Returns its root and yaw: the pin's or, where that leaves it open, the model's (x, z, turn)."""
        self.last_root, self.last_yaw = self.root, self.yaw
        self._steps_from_lock += 1
        x, z, turn = predicted_root.tolist()
        yaw = override.yaw if override and override.turns else self.yaw + turn
        cos, sin = math.cos(yaw), math.sin(yaw)
        return override.position if override and override.moves else self.root + np.array(
            [cos * x + sin * z, 0.0, cos * z - sin * x]
        ), yaw

    def follow(self, state: Array, body: int, recorded: Recorded, early: int, terrain: Terrain) -> None:
        """Write the root of a recorded step into `state`."""
        root = recorded.points[ROOT]
        lift = root[1] - float(terrain.ground(root, root[1]).height)
        self._locked_lift, self._steps_from_lock = lift if abs(lift) > GROUNDED else 0.0, early
        state[layout.ROTATION[body]] = recorded.state[layout.ROTATION[body]]
        step = (root + (self.lift - self._locked_lift) * UP - self.last_root) @ layout.root_rotation(state, body)
        stored = recorded.state[layout.ROOT_STEP[body]]
        state[layout.ROOT_STEP[body]] = stored if np.abs(step - stored).max() < _ON_TRACK else step

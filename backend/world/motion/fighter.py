"""One fighter inside the loop: how its root moves, and how the networks' pose becomes its part of the state."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..body.actions import Action, Playing
from ..body.bodies import Body, girth_towards
from ..body.bridge import Pose, fit_pose
from ..body.neck import neck_of
from ..body.skeleton import ROOT
from ..choreography.choreography import TRAVEL, Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, smoothstep, yaw_matrix
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..rules.bodies import within_range
from ..solver import ways
from ..solver.figure import figure_of
from ..solver.footwork import GRAVITY
from ..solver.ground import ground_height
from ..solver.solver import Extras, Solver
from ..solver.stepping import Memory
from ..state import Layout
from ..take.recording import Recorded
from ..terrain.terrain import Terrain
from .awareness import Combatant
from .gaze import Gaze
from .parts import cones_at, parts_of
from .recoil import SWAY_SIZE, Recoil
from .steering import RootOverride, Steering

GROUNDED = 1e-3  # metres
_ON_TRACK = 2e-5  # metres within which a recorded root step is taken as it is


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
    reaction: Action | None  # that it is still to answer with


class LiveFighter(Combatant):
    _raw: RawPose
    posed_points: Array
    cones: Array

    def __init__(self, body: Body, team: int, root: Array, yaw: float) -> None:
        super().__init__(body, team, root.copy(), yaw)
        self.skeleton, self._steering = body.skeleton, Steering(body)
        self.last_root, self.last_yaw, self.last_motion = self.root, self.yaw, self.own_motion
        self.points = self.last_points = root + self.skeleton.rest @ yaw_matrix(yaw).T
        self.planted, self._memory = np.zeros(len(self.skeleton.legs), bool), Memory.empty(figure_of(self.skeleton))
        self.pinned, self.shoved = False, np.zeros(3)
        self.blow: Blow | None = None
        self.recoil: Recoil | None = None
        self.meeting: Array | None = None  # the cones of a blow that its guard takes on this step
        # In the attack that is playing: whom it has touched, and whether that was the swing itself.
        self.has_struck: frozenset[tuple[int, bool]] = frozenset()
        self.parts, self.striking = parts_of(self.skeleton), parts_of(self.skeleton).weapon
        self.aim = (0.0, 0.0)  # the lowest and the highest that a blow should land, in metres at its own size
        self.gaze = Gaze()
        self._stalled, self._flight, self._height = False, (0.0, 0.0), 0.0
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

    def girth_towards(self, other: Combatant, angle: float) -> float:
        return girth_towards(self.body, other.body, angle)

    def is_near(self, other: "LiveFighter") -> bool:
        return math.dist(self.root, other.root) < self.parts.extent + other.parts.extent

    def guards_against(self, other: "LiveFighter") -> bool:
        guarding = self.playing.action.role == "guard" and len(self.parts.weapon) > 0
        return guarding and (other.root - self.root) @ self.facing[:, 2] > 0

    @property
    def is_up(self) -> bool:
        return self.playing.action.role not in ("fall", "rise", "death")

    @property
    def is_reeling(self) -> bool:
        """Its root goes with a blow, and nowhere of its own."""
        return self.recoil is not None and self.playing.action.role in ("reaction", "fall", "death")

    @property
    def seconds_to_impact(self) -> float:
        now = self.playing
        return (now.action.impact.progress - now.progress) * now.action.seconds if now.action.impact else math.inf

    @property
    def striking_joint(self) -> int:
        impact = self.playing.action.impact
        return self.skeleton.names.index(impact.part) if impact else len(self.skeleton.names) - 1

    @property
    def strikes_with_weapon(self) -> bool:
        return self.striking_joint >= len(self.skeleton.names) - self.skeleton.weapon_points

    @property
    def sway(self) -> list[float]:
        return self.recoil.sway(self.skeleton, self.yaw, self.playing) if self.recoil else [0.0] * SWAY_SIZE

    def play(self, now: Playing, command: Command, fighters: Sequence["LiveFighter"]) -> None:
        """Go on to this step's action. A swing that has met a body rests there for a step."""
        self._last_progress, self._stalled = self.playing.progress, self._stalled and now.age > self.playing.age
        self.playing = replace(now, progress=self._last_progress) if self._stalled else now
        if not now.age and now.action.role in ("reaction", "fall", "death") and self.recoil and self.recoil.age > 4:
            self.recoil = None  # a key has begun it, and not that blow
        attack = next((each.action for each, _ in now.layers if each.action.impact), None)
        part = attack and attack.impact and (self.skeleton.names.index(attack.impact.part),)
        self.striking = cones_at(self.skeleton, part) if part else self.parts.weapon
        self.gaze = self.gaze.towards(*self._sight(command, fighters), now)
        if now.action.impact and self.target is not None:
            target, keyed = fighters[self.target], command.blow.parts if command.blow else ()
            heights = (target.points[list(keyed) or target.skeleton.flesh, 1] - self.root[1]) / self.body.scale
            low, high = (heights[0], heights[0]) if len(keyed) == 1 else (0.0, 0.8 * heights.max())
            share = 0.3 if now.age else 1.0
            self.aim = self.aim[0] + share * (low - self.aim[0]), self.aim[1] + share * (high - self.aim[1])

    def _sight(self, command: Command, fighters: Sequence["LiveFighter"]) -> tuple[float, float]:
        """The yaw and pitch of its target's head, if no key has taken it."""
        if self.target is None or command.held or (command.goal is not None and command.heading == TRAVEL):
            return 0.0, 0.0
        other = fighters[self.target]
        x, y, z = (other.points[neck_of(other.skeleton).head] - self.root).tolist()
        pitch = math.atan2(y - self.skeleton.rest[neck_of(self.skeleton).head, 1], math.hypot(x, z))
        return math.remainder(math.atan2(x, z) - self.yaw, math.tau), pitch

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
        self._steps_from_lock, fallen, self._height = self._steps_from_lock + 1, self._height, 0.0
        x, z, turn = predicted.tolist()
        if self._stalled:
            x, z, turn, self._stalled = 0.3 * x, 0.3 * z, 0.3 * turn, False
        if self.recoil and self.is_reeling:
            x, z, turn = (
                0.0,
                0.0,
                self.recoil.turn(self.skeleton, self.yaw) + 0.4 * self.motion[3] * (self.recoil.age < 4),
            )
        pushed = self.recoil.step if self.recoil else (0.0, 0.0)
        self.yaw = override.yaw if override and override.turns else self.yaw + turn
        self.pinned, cos, sin = bool(override and override.exact), math.cos(self.yaw), math.sin(self.yaw)
        if command.recorded:
            self._follow(command.recorded, command.early)
        elif override and override.moves:
            self.step_to(override.position, fighters)
        else:
            self.step_to(
                self.root + np.array([cos * x + sin * z + pushed[0], 0.0, cos * z - sin * x + pushed[1]]), fighters
            )
            if any(pushed) and not self.is_reeling:  # its next step builds on its own speed alone
                self.motion = self.motion - np.r_[np.array([pushed[0], 0.0, pushed[1]]) @ self.facing, 0.0]
        self.motion[1] += fallen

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
            sizes = self._wall_margin, (self.skeleton.height, float(self.body.scale), 1e3 * self.is_reeling)
            across, _, along = ways.slide_along(*ground, (x - from_x, 0.0, z - from_z), *sizes)
            x, z = from_x + across, from_z + along
        height = ground_height(self.solver.floor, x, z, layer) + self._lift + self._height
        cos, sin, x, z = math.cos(self.yaw), math.sin(self.yaw), x - from_x, z - from_z
        step = cos * x - sin * z, 0.0 if math.isnan(height) else height - from_y, sin * x + cos * z
        self._arrive(np.array(step, np.float32), np.array([cos, 0, -sin, 0, 1, 0], np.float32))

    def shove(self, move: Array, fighters: Sequence["LiveFighter"]) -> None:
        self.shoved, own_motion = move, self.motion
        self.step_to(self.root + move, fighters)
        self.motion = own_motion  # a shove is not the body's own speed, which its next step builds on
        self._place()

    def take_pose(self, raw: RawPose, fighters: Sequence["LiveFighter"]) -> None:
        """`raw_points` are then in the root's frame, and `posed_points` and `cones` in the world."""
        raw.rotations[ROOT] = math.cos(self.yaw / 2), 0, math.sin(self.yaw / 2), 0
        begun = hasattr(self, "cones")
        self._last_raw, self._raw, last_cones = self._raw if begun else raw, raw, self.cones if begun else None
        self._place()
        self.last_cones = self.cones if last_cones is None else last_cones
        self.raw_points = (self.posed_points - self.root) @ self.facing if raw.points is None else raw.points
        if self.recoil and self.recoil.thrown and self.is_reeling and not self.pinned:
            self._fly(self.recoil, fighters)

    def stop_swing(self, share: float) -> None:
        """Take the swing back to where it was when `share` of this step had passed."""
        poses = (Pose(self.root, each.hips, each.rotations) for each in (self._last_raw, self._raw))
        held = next(poses).blended(next(poses), np.array(share))
        held.rotations[ROOT], last = self._raw.rotations[ROOT], self._last_progress
        self._raw, self._stalled = self._raw._replace(hips=held.hips, rotations=held.rotations), True
        self.playing = replace(self.playing, progress=last + share * (self.playing.progress - last))
        self._place()

    def _place(self) -> None:
        self.posed_points, self.cones = self.solver.posed(Pose(self.root, self._raw.hips, self._raw.rotations))

    def _fly(self, recoil: Recoil, fighters: Sequence["LiveFighter"]) -> None:
        """Lift the root so that the centre of mass keeps to its arc, until that meets the ground."""
        centre, (height, speed) = self.solver.centre_height(Pose(self.root, *self._raw[:2])), self._flight
        if recoil.age == 1:
            x, y, z = self.last_root + recoil.distance * yaw_matrix(recoil.bearing)[:, 2]
            lying = np.nan_to_num(ground_height(self.solver.floor, x, z, y), nan=y) + self.skeleton.radii.max()
            height = centre - self.motion[1]
            rise = min(lying - height, recoil.distance / 2)
            speed = max(rise / recoil.steps + GRAVITY * (recoil.steps + 1) / 2, 3 * GRAVITY + max(self.motion[1], 0))
        height, speed = height + speed - GRAVITY, speed - GRAVITY
        self._flight = (height, speed) if height > centre or recoil.age < 3 else (-math.inf, 0.0)
        if height > centre:
            self._height, self._raw = height - centre, self._raw._replace(contacts=0 * self._raw.contacts)
            self.shove(np.zeros(3), fighters)

    def settle(self, command: Command, extras: Extras) -> None:
        """Correct the networks' pose, or replace it with a locked one."""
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
        pose, points, self.planted = self.solver.correct(
            rules, aimed, contacts, self.is_running or self._height > 0, extras, self._memory
        )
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

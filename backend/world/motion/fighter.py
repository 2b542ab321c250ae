"""One fighter inside the loop: how the networks' pose becomes its part of the state."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..body.actions import Action, Playing
from ..body.bodies import Body, girth_towards
from ..body.bridge import Pose, world_rotations
from ..body.neck import neck_of
from ..body.performers.outfit import plays_clip
from ..body.skeleton import ROOT
from ..choreography.choreography import TRAVEL
from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, matrix_from, quaternion_from, smoothstep, transposed, yaw_matrix
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..planner.step_notes import NO_NOTES, StepNotes
from ..solver.figure import figure_of
from ..solver.footwork import AIR, BUSY, GRAVITY
from ..solver.ground import ground_height
from ..solver.solver import Extras
from ..solver.stepping import Memory
from ..solver.tasks import LOOSE
from ..state import Layout
from .awareness import Combatant
from .gaze import Gaze
from .mover import GROUNDED, Mover
from .notes.flight import crouched, in_the_air
from .notes.posing import DOWN, stepping, towards
from .parts import parts_of, striking_cones
from .recoil import SWAY_SIZE, Recoil

_THROWN_FEET = 0.08  # leg lengths by which they clear the ground
_AT_REST = 0.01  # metres a step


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
    start: Array | None = None  # where the part was, if it is to go the way of the blow alone


class LiveFighter(Mover):
    _raw: RawPose
    posed_points: Array
    cones: Array

    def __init__(self, body: Body, team: int, root: Array, yaw: float) -> None:
        super().__init__(body, team, root, yaw)
        self.planted, self._memory = np.zeros(len(self.skeleton.legs), bool), Memory.empty(figure_of(self.skeleton))
        self.shoved, self.gaze, self._thrown = np.zeros(3), Gaze(), (0.0, 0.0)  # the weight's height and its speed
        self.blow: Blow | None = None
        self.meeting: Array | None = None  # the cones of a blow that its guard takes on this step
        # In the attack that is playing: whom it has touched, and whether that was the swing itself.
        self.has_struck: frozenset[tuple[int, bool]] = frozenset()
        self.parts, self.striking = parts_of(self.skeleton), parts_of(self.skeleton).weapon
        self.aim = (0.0, 0.0)  # the lowest and the highest that a blow should land, in metres at its own size
        self._keyed: Array | None = None  # each joint's share that a pose key has
        self._setting_out: tuple[float, Array] | None = None  # how far the feet are to a pose key, and from where
        self._shown: Pose | None = None

    def copy(self) -> "LiveFighter":
        twin = copy.copy(self)
        twin._steering, twin._memory = copy.copy(self._steering), self._memory.copy()
        return twin

    def girth_towards(self, other: Combatant, angle: float) -> float:
        return girth_towards(self.body, other.body, angle)

    def is_near(self, other: "LiveFighter") -> bool:
        return math.dist(self.place, other.place) < self.parts.extent + other.parts.extent

    def guards_against(self, other: "LiveFighter") -> bool:
        guarding = self.playing.action.role == "guard" and len(self.parts.weapon) > 0
        return guarding and (other.root - self.root) @ self.facing[:, 2] > 0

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
        self._last_progress, self.stalled = self.playing.progress, self.stalled and now.age > self.playing.age
        self.playing = replace(now, progress=self._last_progress) if self.stalled else now
        if not now.age and now.action.role in ("reaction", "fall", "death") and self.recoil and self.recoil.age > 4:
            self.recoil = None  # a key has begun it, and not that blow
        attack = next((each.action for each, _ in now.layers if each.action.impact), None)
        part = attack and attack.impact and self.skeleton.names.index(attack.impact.part)
        if part or len(self.parts.weapon):  # jaws that have bitten stay out of the others afterwards too
            self.striking = striking_cones(self.skeleton, part) if part else self.parts.weapon
        self.gaze = self.gaze.towards(*self._sight(command, fighters), now)
        if now.action.impact and self.target is not None:
            target, keyed = fighters[self.target], command.blow.parts if command.blow else ()
            heights = (target.points[list(keyed) or target.skeleton.flesh, 1] - self.root[1]) / self.body.scale
            low, high = (heights[0], heights[0]) if len(keyed) == 1 else (0.0, 0.8 * heights.max())
            share = 0.3 if now.age else 1.0
            self.aim = self.aim[0] + share * (low - self.aim[0]), self.aim[1] + share * (high - self.aim[1])

    def _sight(self, command: Command, fighters: Sequence["LiveFighter"]) -> tuple[float, float]:
        """The yaw and pitch of what it is told to look at or, unless a path leads it, of its target's head."""
        if command.notes.look:
            seen = command.notes.look.among([each.points for each in fighters])
        elif self.target is None or (command.goal is not None and command.heading == TRAVEL):
            return 0.0, 0.0
        else:
            seen = fighters[self.target].points[neck_of(fighters[self.target].skeleton).head]
        x, y, z = (seen - self.root).tolist()
        pitch = math.atan2(y - self.skeleton.rest[neck_of(self.skeleton).head, 1], math.hypot(x, z))
        return math.remainder(math.atan2(x, z) - self.yaw, math.tau), pitch

    def shove(self, move: Array, fighters: Sequence["LiveFighter"]) -> None:
        self.shoved, own_motion, flight = move, self.motion, self.flight
        self.step_to(self.root + move, fighters)
        self.flight = self.flight and self.flight._replace(centre=flight.centre if flight else math.nan)
        self.motion = own_motion  # a shove is not the body's own speed, which its next step builds on
        self._place()

    def take_pose(self, raw: RawPose, fighters: Sequence["LiveFighter"], notes: StepNotes = NO_NOTES) -> None:
        """`raw_points` are then in the root's frame, and `posed_points` and `cones` in the world."""
        raw.rotations[ROOT] = math.cos(self.yaw / 2), 0, math.sin(self.yaw / 2), 0
        begun = hasattr(self, "cones")
        self._last_raw, self._raw, last_cones = self._raw if begun else raw, raw, self.cones if begun else None
        self._place()
        self.raw_points = (self.posed_points - self.root) @ self.facing if raw.points is None else raw.points
        self._given, self._keyed, metres = raw, None, self.crouch_for(notes.leap)
        if metres or self.flight or notes.poses:
            self._shape(notes, metres)
        self.last_cones = self.cones if last_cones is None else last_cones
        if self.recoil and self.recoil.thrown and self.is_reeling and not (self.pinned or self.flight):
            self._fly(self.recoil, fighters)

    def _shape(self, notes: StepNotes, crouch: float) -> None:
        pose, contacts = crouched(self.skeleton, self.pose, crouch), self._raw.contacts
        if self.flight:
            pose, self.flight = in_the_air(self.skeleton, self.solver, pose, self.flight)
        if notes.poses:
            pose, self._keyed = towards(self.body, pose, notes.poses)
            shares, heights = self._keyed[self.skeleton.leg_joints[0]], self.solver.feet(pose)[:, 7]
            contacts = np.where(shares > 0.3, heights < max(heights.min(), 0) + 3 * DOWN, contacts)
        elif notes.leap or self._last_flight:  # it leaves and lands on all its feet
            contacts = np.maximum(contacts, self._landing[0] < 2 or bool(notes.leap and -2 < notes.leap.age <= 0))
        self._raw = RawPose(pose.hips, pose.rotations, contacts * (not self.flight))
        self._place()

    @property
    def pose(self) -> Pose:
        """Before the solver."""
        return Pose(self.root, self._raw.hips, self._raw.rotations)

    def part_way(self, share: float) -> Pose:
        """From the last step's pose to this one's, before the solver."""
        return Pose(self.last_root, *self._last_raw[:2]).blended(self.pose, np.array(share))

    def stop_swing(self, share: float) -> None:
        """Take the swing back to where it was when `share` of this step had passed."""
        held = self.part_way(share)
        held.rotations[ROOT], last = self._raw.rotations[ROOT], self._last_progress
        self._raw, self.stalled = self._raw._replace(hips=held.hips, rotations=held.rotations), True
        self.playing = replace(self.playing, progress=last + share * (self.playing.progress - last))
        self._place()

    def _place(self) -> None:
        self.posed_points, self.cones = self.solver.posed(self.pose)

    def _fly(self, recoil: Recoil, fighters: Sequence["LiveFighter"]) -> None:
        """Lift the root so that the centre of mass keeps to its arc, until that meets the ground."""
        centre, (height, speed) = self.solver.centre_height(self.pose), self._thrown
        if recoil.age == 1:
            # It is thrown up a slope, but not on to the top of a wall.
            y, way = self.last_root[1], recoil.distance * yaw_matrix(recoil.bearing)[:, 2]
            places = ((share, *(self.last_root + share * way).tolist()) for share in (0.15, 0.5, 1.0))
            rises = [(ground_height(self.solver.floor, x, z, y) - y) / share for share, x, _, z in places]
            lying = y + np.nan_to_num(rises).min() + self.skeleton.radii.max()
            height = centre - self.motion[1]
            rise = min(max(lying - height, -recoil.distance / 2), recoil.distance / 2)
            speed = max(rise / recoil.steps + GRAVITY * (recoil.steps + 1) / 2, 3 * GRAVITY + max(self.motion[1], 0))
        height, speed = height + speed - GRAVITY, speed - GRAVITY
        self._thrown = (height, speed) if height > centre or recoil.age < 3 else (-math.inf, 0.0)
        if height > centre:
            self._height, self._raw = height - centre, self._raw._replace(contacts=0 * self._raw.contacts)
            self.shove(np.zeros(3), fighters)

    def settle(self, command: Command, extras: Extras) -> None:
        """Correct the networks' pose, or replace it with a locked one."""
        lift, rules, recorded = self._lift * UP, self.rules, command.recorded
        raw, contacts = Pose(self.root - lift, self._raw.hips, self._raw.rotations), self._raw.contacts
        self._stored_pose, aimed = None, raw
        if recorded:
            wanted = replace(recorded.pose, root=raw.root)
            if command.locked:
                self.solver.adopt(raw, wanted, recorded.planted, self._memory)
                self._shown = wanted
                self.step_pose = recorded.pose.as_stored()
                self.points, self.planted = recorded.points, recorded.planted
                self._stored_pose = recorded.state[recorded.columns[1]]
                return
            # First the pose that the solver aims for becomes the recorded one, and then its result does.
            eased = 1 - command.early / (EASE_STEPS + 1)
            aimed = raw.blended(wanted, np.array(smoothstep(2.5 * eased - 0.4)))
            contacts = recorded.planted * 1.0 if eased > 0.4 else contacts
        if not (rules.rigid or rules.feet or rules.ground or rules.walls):
            self.points, self.planted = self.root + self.raw_points @ self.facing.T, contacts > 0.5
            self.points = self.points if self._raw is self._given else self.posed_points
            self.step_pose = self.pose.as_stored()
            return
        pose, points, self.planted = self._solved(command.notes, aimed, contacts, extras)
        self._shown = pose
        if recorded and (closeness := float(smoothstep(2.2 * eased - 1.2))):
            pose = pose.blended(wanted, np.array(closeness))
            solved, points = points, self.solver.points(pose)
            self.planted &= length(points - solved)[self.skeleton.toes, 0] < 2 * GROUNDED
        self.points = points
        self.step_pose = replace(pose, root=self.root).as_stored()
        if self._lift:
            self.points, self.planted = points + lift, np.zeros_like(self.planted)

    def _solved(self, notes: StepNotes, raw: Pose, contacts: Array, extras: Extras) -> tuple[Pose, Array, Array]:
        """Its feet go their own way, unless it is in the air or they are on their way to a pose key."""
        solver, rules = self.solver if self._keyed is None else self.solver.stiffened(self._keyed), self.rules
        layer = next((each for each in notes.poses[::-1] if each.stepped is not None), None)
        if self.flight or self._height:
            feet = self.solver.feet(raw)
            lift = np.maximum(_THROWN_FEET * self.skeleton.leg_length - feet[:, 7], 0) * bool(self._height)
            feet[:, 5], feet[:, 7] = feet[:, 5] + lift, LOOSE * (lift > 0)
            pose, down = solver.stand(rules, raw, feet, extras), contacts > 1
            raw = Pose(raw.root, *self._given[:2]) if self.flight else raw  # so that what is left fades on landing
        elif layer and layer.stepped and self._shown and math.dist(self.root, self.last_root) < _AT_REST:
            if not self._setting_out or layer.stepped < self._setting_out[0]:
                self._setting_out = layer.stepped, self.solver.feet(self._shown)
            feet, down, shift = stepping(self.body, self.solver, raw, layer, self._setting_out[1])
            self._setting_out = layer.stepped, self._setting_out[1]
            solver = solver if layer.stepped == 1 else self.solver
            pose = solver.stand(rules, replace(raw, hips=raw.hips + shift @ self.facing), feet, extras)
        else:
            self._setting_out = None
            for pin in (pin for pin in notes.pins if pin.share > 0.05):
                contacts = np.where(self.skeleton.ancestry[pin.joint, self.skeleton.leg_joints[0]], BUSY, contacts)
            if clip := plays_clip(self.playing):  # its flights are the animator's, whatever gravity says
                self._memory.weight[AIR] = 0
            if self._given.points is not None and rules.feet:
                raw = self._with_feet_as_they_stand(raw, self.planted & (contacts > 0.5))
            return solver.correct(rules, raw, contacts, clip or self.is_running, extras, self._memory)
        self.solver.adopt(raw, pose, down, self._memory)
        return pose, self.solver.points(pose), down

    def _with_feet_as_they_stand(self, raw: Pose, standing: Array) -> Pose:
        """Networks that place points leave a foot's turn unsteady, and rolling with that would drag it."""
        feet, rotations = np.array([leg.foot for leg in self.skeleton.legs])[standing], raw.rotations.copy()
        parents = world_rotations(self.skeleton, raw)[self.skeleton.parent_index[feet]]
        rotations[feet] = quaternion_from(transposed(parents) @ matrix_from(self._memory.feet[standing, :4]))
        return replace(raw, rotations=rotations)

    def write(self, state: Array, layout: Layout, index: int) -> None:
        state[layout.root_step[index]], state[layout.rotation[index]] = self._stored_step, self._stored_rotation
        stored = self._stored_pose
        state[layout.pose[index]] = ((self.points[1:] - self.root) @ self.facing).ravel() if stored is None else stored

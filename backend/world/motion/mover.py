"""A fighter's root inside the loop: where it goes, on the ground or through the air."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.bodies import Body
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, smoothstep, yaw_matrix
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..planner.step_notes import Leap
from ..rules.bodies import within_range
from ..solver import ways
from ..solver.footwork import GRAVITY
from ..solver.ground import ground_height
from ..solver.solver import Solver
from ..take.recording import Recorded
from ..terrain.terrain import Terrain, floor_for
from .awareness import Combatant
from .notes.flight import PUSH_STEPS, Flight, crouch, leap_step, skid_step, tuck_of
from .recoil import Recoil
from .steering import RootOverride, Steering

GROUNDED = 1e-3  # metres
_ON_TRACK = 2e-5  # metres within which a recorded root step is taken as it is
_LEDGE, _STEEPEST = 0.45, 1.2  # a drop of more than these metres at scale 1, and this slope, is a fall
_SKID_STEPS, _RISING_STEPS = 4, 30  # after a landing


class Mover(Combatant):
    def __init__(self, body: Body, team: int, root: Array, yaw: float) -> None:
        super().__init__(body, team, root.copy(), yaw)
        self.skeleton, self._steering = body.skeleton, Steering(body)
        self.last_root, self.last_yaw, self.last_motion = self.root, self.yaw, self.own_motion
        self.points = root + self.skeleton.rest @ yaw_matrix(yaw).T
        self.pinned, self.stalled, self._height = False, False, 0.0  # metres up, of a body that has been thrown
        self._last_height = 0.0
        self.recoil: Recoil | None = None
        self.flight: Flight | None = None
        self._last_flight: Flight | None = None
        self._landing = math.inf, 0.0  # steps since, and metres a step
        self._take_off_height = float(root[1])
        # A lock keeps its height when the ground under it is edited. The steps either side ease to and from that.
        self._locked_lift, self._steps_from_lock = 0.0, EASE_STEPS

    def adopt(self, choreography: Choreography, terrain: Terrain) -> None:
        self.terrain, self.solver, self.rules = terrain, Solver(self.skeleton, terrain), choreography.rules
        self._furthest = choreography.separation_cap or math.inf

    @property
    def is_up(self) -> bool:
        return self.playing.action.role not in ("fall", "rise", "death")

    @property
    def is_dead(self) -> bool:
        return self.playing.action.role == "death"

    @property
    def is_reeling(self) -> bool:
        """Its root goes with a blow, and nowhere of its own."""
        return self.recoil is not None and self.playing.action.role in ("reaction", "fall", "death")

    def with_landing(self, command: Command) -> Command:
        """A jump to a point without a height lands on the floor that it sets off from, if that reaches so far."""
        leap = command.notes.leap
        if leap is None or len(leap.floors) < 2:
            return command
        if leap.age <= 1:
            self._take_off_height = float(self.root[1])
        to = leap.to[0], floor_for(leap.floors, self._take_off_height), leap.to[2]
        is_flying_there = command.goal is not None and 0 < leap.age < leap.steps + 1 and not command.recorded
        goal = np.array(to) if is_flying_there else command.goal
        return replace(command, goal=goal, notes=replace(command.notes, leap=leap._replace(to=to)))

    def steer(self, command: Command, fighters: Sequence["Mover"]) -> RootOverride | None:
        """With nobody to face, it faces the way that it does."""
        ahead = self.root[None] + yaw_matrix(self.yaw)[:, 2] if self.target is None else fighters[self.target].points
        return self._steering(command, self.playing, self.root, self.yaw, self.root - self.last_root, ahead)

    def ground_round(self, places: Array) -> Array:
        """Its heights at `places` (K, 3) in the root's frame, at the body's own size. In the air it reads as level."""
        if self.flight:
            return np.zeros(len(places))
        return ways.heights_round(
            self.solver.floor, tuple(self.root.tolist()), self.yaw, places, float(self.body.scale)
        )

    def detour(self, bearing: float, distance: float) -> float | None:
        """Radians to turn instead of the bearing, where the way is barred."""
        if self.terrain.is_flat:
            return None
        given = self.solver.floor, self.solver.walls_near(self.root), tuple(self.root.tolist()), self.yaw
        turn = ways.detour(*given, bearing, distance, 1.3 * self._wall_margin, float(self.body.scale))
        return None if math.isnan(turn) else turn

    def crouch_for(self, leap: Leap | None) -> float:
        """Metres by which the hips are down, before a take-off and after a landing."""
        metres = crouch(self.skeleton, self._landing[1], self._landing[0]) if self._landing[0] < _RISING_STEPS else 0.0
        if leap and -_RISING_STEPS < leap.age < 0:
            metres = max(metres, crouch(self.skeleton, leap_step(leap, self.root)[1], -leap.age))
        return metres

    def move_root(
        self, command: Command, override: RootOverride | None, predicted: Array, fighters: Sequence["Mover"]
    ) -> None:
        """To where a jump or the override wants it or, where they leave that open, the model's (x, z, turn)."""
        velocity, leap, own = self.root - self.last_root, command.notes.leap, 1 - command.notes.calm
        self.last_root, self.last_yaw, self.last_motion = self.root, self.yaw, self.own_motion
        self._steps_from_lock, self._last_height, self._height = self._steps_from_lock + 1, self._height, 0.0
        self._last_flight, self.flight, self._landing = self.flight, None, (self._landing[0] + 1, self._landing[1])
        x, z, turn = (predicted * (own * 0.3 if self.stalled else own)).tolist()
        if self.recoil and self.is_reeling:
            x, z, turn = (
                0.0,
                0.0,
                self.recoil.turn(self.skeleton, self.yaw) + 0.4 * self.motion[3] * (self.recoil.age < 4),
            )
        pushed, self.stalled = [own * each for each in self.recoil.step] if self.recoil else [0.0, 0.0], False
        self.yaw = override.yaw if override and override.turns else self.yaw + turn
        self.pinned, cos, sin = bool(override and override.exact) or not own, math.cos(self.yaw), math.sin(self.yaw)
        if command.recorded:
            self._follow(command.recorded, command.early)
        elif leap and -PUSH_STEPS < leap.age < leap.steps + (1 if self.pinned else _SKID_STEPS):
            self._leap(leap, velocity, fighters)
        elif override and override.moves:
            self.step_to(override.position, fighters)
        elif self._last_flight:
            self.step_to(self.root + velocity * LEVEL, fighters)
        else:
            step = np.array([cos * x + sin * z + pushed[0], 0.0, cos * z - sin * x + pushed[1]])
            self.step_to(self.root + step, fighters)
            if any(pushed) and not self.is_reeling:  # its next step builds on its own speed alone
                self.motion = self.motion - np.r_[np.array([pushed[0], 0.0, pushed[1]]) @ self.facing, 0.0]
        if self._last_flight and not self.flight:
            speed = GRAVITY - self._last_flight.rise
            self._landing = max(1 + self.motion[1] / speed, 0.0) if speed > 0 else 0.0, speed
        self.motion[1] = 0.0 if self.flight or self._last_flight else self.motion[1] + self._last_height

    def step_to(self, wanted: Array, fighters: Sequence["Mover"]) -> None:
        """From the last step's root, as far as others and walls allow, and stepping or falling to the ground."""
        start, last = self.last_root, self._last_flight
        for index, other in enumerate(() if self.pinned else fighters):
            nearest = (self.girth + other.girth) * self.rules.bodies
            furthest = self._furthest if index == self.target else math.inf
            if other is not self and not nearest < math.dist(wanted[::2].tolist(), other.place) < furthest:
                wanted = within_range(start, wanted, other.root, nearest, furthest)
        (x, layer, z), (from_x, from_y, from_z) = wanted.tolist(), start.tolist()
        if self.rules.walls and not self.pinned and not self.terrain.is_flat:
            ground = self.solver.floor, self.solver.walls_near(start), (from_x, from_y, from_z)
            sizes = self.skeleton.height, float(self.body.scale), 1e3 * bool(self.is_reeling or last)
            across, _, along = ways.slide_along(*ground, (x - from_x, 0.0, z - from_z), self._wall_margin, sizes)
            x, z = from_x + across, from_z + along
        rise = ground_height(self.solver.floor, x, z, layer) + self._lift + self._height - from_y
        x, z, falls = x - from_x, z - from_z, (last.rise if last else 0.0) - GRAVITY
        ledge = -falls if last else _LEDGE * self.body.scale + _STEEPEST * math.hypot(x, z)
        self.flight = None
        if rise < -ledge and not (self._last_height or self._height):
            last = last or Flight(0, 0.0, 0.0)
            tuck = 0.6 * math.tanh(min(falls - rise, GRAVITY * last.age**2) / self.skeleton.leg_length) ** 2
            self.flight, rise = Flight(last.age + 1, falls, tuck, last.centre), falls
        self._step_by(x, 0.0 if math.isnan(rise) else rise, z)

    def _leap(self, leap: Leap, velocity: Array, fighters: Sequence["Mover"]) -> None:
        self.pinned, self._locked_lift = leap.age < leap.steps + 1, 0.0
        if leap.age <= 0:
            gathered = velocity + (leap_step(leap, self.root) - velocity) / (2 - leap.age)
            x, y, z = (self.root + gathered).tolist()
            is_open = abs(ground_height(self.solver.floor, x, z, y) - self.root[1]) < _LEDGE * self.body.scale
            self.step_to(self.root + gathered * LEVEL * is_open, fighters)
        elif leap.age < leap.steps:
            (x, rise, z), last = leap_step(leap, self.root).tolist(), self._last_flight
            under = ground_height(self.solver.floor, self.root[0] + x, self.root[2] + z, self.root[1]) - self.root[1]
            self.flight = Flight(leap.age, rise, tuck_of(leap, self.skeleton), last.centre if last else math.nan)
            self._step_by(x, under if rise < under < rise + _LEDGE else rise, z)
        else:
            last, self._last_flight, wanted = self._last_flight, None, self.root + skid_step(leap, self.root, velocity)
            self.last_root, start = (
                np.array([self.root[0], leap.to[1] if last else self.root[1], self.root[2]]),
                self.root,
            )
            self.step_to(np.array([wanted[0], self.last_root[1], wanted[2]]), fighters)
            self.last_root, self._last_flight = start, last
            self._step_by(*(self.root - start).tolist())

    def _step_by(self, x: float, y: float, z: float) -> None:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        step = np.array([cos * x - sin * z, y, sin * x + cos * z], np.float32)
        self._arrive(step, np.array([cos, 0, -sin, 0, 1, 0], np.float32))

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

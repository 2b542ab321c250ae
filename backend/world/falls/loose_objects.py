"""A rigid object that flies, hits the set and the fighters, and comes to rest. It pushes nothing in return.

As in a rag doll, each of its balls meets two planes, which are laid on the nearest ground and the nearest obstacle.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from ..body.skeleton import HIPS, Shape
from ..geometry.arrays import Array
from ..geometry.boxes import Box
from ..geometry.rotations import (
    UP,
    bearing,
    cross,
    dot,
    length,
    limited,
    matrix_from,
    quaternion_from,
    swing,
    transposed,
    unit,
    wrap,
)
from ..solver.cones import NO_CONES
from ..solver.figure import BALL, LEG, NO_LEG, Figure
from ..solver.placing import WALKABLE, Placed
from ..take.loose import PLACE, TURN, carried_by
from .joints import angles_of
from .ragdoll import GRAVITY_SI, add_ball
from .surroundings import Surroundings, lay_planes

_MASS = 1.0  # kilograms, for any object. Nothing that it meets gives way, so its real mass would change nothing
_LEAST_INERTIA = 1e-3  # of its mass times its reach squared, so that a rod does not spin up about its own axis
_BALL_SPACING = 0.025  # of its reach, at most, so that the edge of a step does not pass between two
_LONGEST_SUBSTEP = 0.001  # seconds
_SUBSTEPS_PER_LAYING = 4  # of the planes
_GIVING_SECONDS = 0.003  # in which a contact stops it
_CONTACT_DAMPING = 0.7  # of what would leave no bounce
_FRICTION = 0.6
_TETHER_SECONDS = 0.002  # in which it follows a hand that still has it
_TETHER_FIRMNESS = 0.999  # of 1. That is more than a contact's, so a body cannot push it out of the hand
_TURNING_SECONDS = 0.08  # in which a hand that grips it turns it its own way
_ROUNDABOUT = 0.5  # the cosine of a turn that is too wide to make directly
_FASTEST_WHIRL = 7.0  # metres a second that a hand's turn gives its far end. A limp wrist flicks no faster
_SHOVE = 1.0  # metres a second. Nothing that it touches speeds it up beyond this, or a squeeze would shoot it away
# A shaft would roll for ever. So a drag grows on an object that has been on the ground for a while:
_ROLLING_DRAG = 1.5  # a second, from the first touch on
_BOUNCE_SECONDS = 0.25  # in the air, for which it still counts as on the ground
_DRAG_BEGINS = 1.0  # seconds
_DRAG_GROWTH = 80.0  # a second, for the square of each second since then
_DRAG_WINS = 2.5  # seconds, after which all that is left is a creep, and it rests
_ONE_PLACE = 0.1  # of its reach, within which all its contacts count as one
_STILL = 0.01  # metres a second, under which every ball must be for it to rest
_STILL_SECONDS = 0.1  # for which they must be so, since one that is about to topple is still for an instant
_TOUCHING = 0.005  # metres from an obstacle
_PARTED = 0.03  # metres from one that it lay against, at which it falls on
_DEEPEST_IN_BOX = 0.003  # metres. A ball that is deeper is pushed out no harder
_PLANE_NORMAL = np.array([0.0, 0.0, 1.0])
_OBSTACLE_PLANES = slice(1, None, 2)
_SPIN = slice(3, 6)  # among its speeds


class Tether(NamedTuple):
    """A hand that carries an object's origin from one row of a track to the next."""

    start: Array
    end: Array
    grip: float  # from 0, where the object turns freely in it, to 1


@dataclass(frozen=True, eq=False)
class Solid:
    """An object's shape, in its own axes. Copy the `model` before changing it."""

    model: mujoco.MjModel
    figure: Figure  # its balls, on one joint that lies at its centre of mass
    centre: Array  # (3,) of mass
    reach: float  # metres from its origin, which no part of it passes

    @property
    def ball_centres(self) -> Array:
        return self.centre + self.figure.balls["centre"]


def solid_of(shapes: Sequence[Shape], friction: float = _FRICTION) -> Solid:
    """The object that these shapes make up. Their joints are ignored."""
    reach = max(math.hypot(*end) + max(shape.radii) for shape in shapes for end in (shape.start, shape.end))
    balls = _balls(shapes, _BALL_SPACING * reach)
    model = _model(balls, reach, friction)
    centre = balls["mass"] @ balls["centre"]
    balls["centre"] -= centre
    joints = HIPS + 1
    figure = Figure(
        parents=np.zeros(joints, np.int64),
        offsets=np.zeros((joints, 3)),
        give=np.zeros(joints),
        hinges=np.zeros((joints, 3)),
        legs=np.zeros(0, LEG),
        balls=balls,
        cones=NO_CONES,
        leg_length=reach,
    )
    return Solid(model, figure, centre, reach)


def _balls(shapes: Sequence[Shape], spacing: float) -> Array:
    """Records of BALL along the shapes, whose masses add up to 1."""
    records = []
    for shape in shapes:
        count = math.ceil(math.dist(shape.start, shape.end) / spacing) + 1
        centres = np.linspace(shape.start, shape.end, count)
        for centre, radius in zip(centres, np.linspace(*shape.radii, count), strict=True):
            records.append((HIPS, NO_LEG, centre, radius * np.array(shape.squash), shape.mass / count))
    balls: Array = np.array(records, BALL)
    balls["mass"] /= balls["mass"].sum()
    return balls


def _model(balls: Array, reach: float, friction: float) -> mujoco.MjModel:
    """After those of the balls' planes, the last mocap body is the hand of the tether."""
    spec = mujoco.MjSpec()
    spec.compiler.boundinertia = _LEAST_INERTIA * _MASS * reach**2
    spec.option.gravity = (0.0, -GRAVITY_SI, 0.0)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    body = spec.worldbody.add_body(name="object")
    body.add_freejoint()
    for index, ball in enumerate(balls):
        add_ball(spec, body, index, ball, _MASS, (_GIVING_SECONDS, _CONTACT_DAMPING), friction)
    hand = spec.worldbody.add_body(name="hand", mocap=True)
    tether = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY, active=False)
    tether.name1 = body.name
    tether.name2 = hand.name
    tether.data[:] = 0.0  # it joins their origins
    tether.solref = _TETHER_SECONDS, 1.0
    tether.solimp[:2] = _TETHER_FIRMNESS
    return spec.compile()


class LooseObject:
    """One object in motion. Its `place` is a row of a track."""

    def __init__(self, solid: Solid, before: Array, place: Array, seconds: float) -> None:
        """It sets off from `place`, at the speed that has brought it there from `before` in so many `seconds`."""
        self._solid = solid
        self._model = copy.copy(solid.model)
        self._data = mujoco.MjData(self._model)
        self._data.qpos[:] = place
        self._data.qvel[:] = _speeds(before, place, seconds)
        self._data.qvel[_SPIN] = self._unwhirled(self._data.qvel[_SPIN])
        mujoco.mj_fwdPosition(self._model, self._data)
        self._grounded_seconds = 0.0
        self._airborne_seconds = math.inf
        self._still_seconds = 0.0
        self._boxes: Box | None = None
        self._resting_on: Array | None = None  # while it rests, which of its balls touch an obstacle

    @property
    def place(self) -> Array:
        return self._data.qpos.copy()

    @property
    def is_resting(self) -> bool:
        return self._resting_on is not None

    @property
    def may_move(self) -> bool:
        """Whether it is under way, or rests against something that could go away."""
        return self._resting_on is None or bool(self._resting_on.any())

    def put(self, place: Array) -> None:
        """Move it to a row of a track, with its speeds as they are."""
        self._data.qpos[:] = place

    def set_speeds(self, velocity: Array | None, spin: Array | None = None) -> None:
        """In metres and radians a second, in the world's axes. What is None stays as it is."""
        if velocity is not None:
            self._data.qvel[PLACE] = velocity
        if spin is not None:
            self._data.qvel[_SPIN] = spin @ matrix_from(self._data.qpos[TURN])

    def push(self, point: Array, way: Array, speed: float, share: float) -> None:
        """Wake it, and give it a `share` of the impulse that brings a `point` of it to a `speed` along a unit `way`."""
        self._resting_on = None
        self._grounded_seconds = self._still_seconds = 0.0
        model, data = self._model, self._data
        mujoco.mj_fwdPosition(model, data)
        along = np.r_[way, cross(point - data.qpos[PLACE], way) @ matrix_from(data.qpos[TURN])]
        response = np.zeros((1, len(along)))
        mujoco.mj_solveM(model, data, response, along[None])
        lacking = speed - float(dot(along, data.qvel)[0])
        data.qvel[:] += response[0] * share * max(lacking, 0.0) / float(dot(along, response[0])[0])

    def travel_in(self, seconds: float) -> float:
        """Metres from its origin within which it can touch anything in so many seconds."""
        return self._solid.reach + seconds * (float(length(self._data.qvel[PLACE])[0]) + GRAVITY_SI * seconds)

    def overlaps(self, near: Surroundings) -> bool:
        """Whether any part of it is inside a wall or a fighter."""
        return bool((self._obstacle_gaps(near) < 0).any())

    def rest(self, near: Surroundings) -> None:
        """Stop it where it is, until what it lies against goes away."""
        self._data.qvel[:] = 0.0
        self._resting_on = self._obstacle_gaps(near) < _TOUCHING

    def advance(
        self, seconds: float, near: Surroundings, tether: Tether | None = None, boxes: Sequence[Box] = ()
    ) -> None:
        """The `boxes` are in its way too."""
        self._boxes = Box.stacked(boxes) if boxes else None
        is_pulled = tether is not None and (tether.grip > 0 or not np.array_equal(tether.start, tether.end))
        if self._resting_on is not None:
            if not (is_pulled or self._has_lost_support(near, self._resting_on)):
                return
            self._resting_on = None
            self._grounded_seconds = self._still_seconds = 0.0
        start = self.place
        is_grounded = self._move(seconds, near, tether)
        ends = carried_by(np.array([start, self.place]), self._solid.ball_centres)
        is_still = length(ends[1] - ends[0]).max() < _STILL * seconds
        self._still_seconds = self._still_seconds + seconds if is_still else 0.0
        if is_pulled:
            self._grounded_seconds = min(self._grounded_seconds, _DRAG_BEGINS)
        elif self._still_seconds > _STILL_SECONDS or (is_grounded and self._grounded_seconds > _DRAG_WINS):
            self.rest(near)

    def _move(self, seconds: float, near: Surroundings, tether: Tether | None) -> bool:
        """Play the physics for so long. Returns whether it lies on something at the end."""
        model, data = self._model, self._data
        layings = math.ceil(seconds / (_LONGEST_SUBSTEP * _SUBSTEPS_PER_LAYING))
        model.opt.timestep = seconds / (layings * _SUBSTEPS_PER_LAYING)
        data.eq_active[0] = tether is not None
        is_grounded = False
        for laying in range(1, layings + 1):
            self._lay_planes(near)
            if tether is not None:
                self._follow(tether, laying / layings)
            self._set_drag()
            energy = sum(self._energies())
            mujoco.mj_step(model, data, _SUBSTEPS_PER_LAYING)
            if tether is None:
                self._limit_energy(energy)
            is_grounded = bool((data.contact.frame[:, 1] > WALKABLE).any())
            self._airborne_seconds = 0.0 if is_grounded else self._airborne_seconds + seconds / layings
            if self._is_down and not self._is_teetering:
                self._grounded_seconds += seconds / layings
        return is_grounded

    @property
    def _is_down(self) -> bool:
        """Whether it is on the ground, or only between two small bounces."""
        return self._airborne_seconds < _BOUNCE_SECONDS

    @property
    def _is_teetering(self) -> bool:
        """Whether it touches in one place only, as a shaft across an edge does. A drag would freeze it as it tips."""
        places = self._data.contact.pos
        return len(places) > 0 and length(np.ptp(places, axis=0))[0] < _ONE_PLACE * self._solid.reach

    def _follow(self, tether: Tether, share: float) -> None:
        """Bring the hand a `share` of its way, and let it turn the object as far as it grips."""
        data = self._data
        data.mocap_pos[-1] = tether.start[PLACE] + share * (tether.end[PLACE] - tether.start[PLACE])
        turns = matrix_from(np.array([data.qpos[TURN], tether.end[TURN]]))
        now, wanted = unit(turns @ self._solid.centre)
        if now @ wanted < _ROUNDABOUT:  # the shortest way may lead through the ground, so it is swung round level
            spin = UP @ turns[0] * wrap(bearing(wanted) - bearing(now)) / _TURNING_SECONDS
        else:
            spin = _speeds(data.qpos, tether.end, _TURNING_SECONDS)[_SPIN]
        data.qvel[_SPIN] += tether.grip * (self._unwhirled(spin) - data.qvel[_SPIN])

    def _unwhirled(self, spin: Array) -> Array:
        return limited(spin, _FASTEST_WHIRL / self._solid.reach)

    def _limit_energy(self, most: float) -> None:
        potential, kinetic = self._energies()
        allowed = max(most - potential, _MASS * _SHOVE**2 / 2)
        if kinetic > allowed:
            self._data.qvel[:] *= math.sqrt(allowed / kinetic)

    def _energies(self) -> tuple[float, float]:
        """Potential and kinetic, in joules."""
        mujoco.mj_energyVel(self._model, self._data)
        return _MASS * GRAVITY_SI * float(self._centre()[1]), float(self._data.energy[1])

    def _centre(self) -> Array:
        return self._data.qpos[PLACE] + matrix_from(self._data.qpos[TURN]) @ self._solid.centre

    def _set_drag(self) -> None:
        rate = _ROLLING_DRAG + _DRAG_GROWTH * max(self._grounded_seconds - _DRAG_BEGINS, 0.0) ** 2
        self._model.dof_damping[:] = self._is_down * rate * self._model.dof_M0

    def _lay_planes(self, near: Surroundings) -> None:
        centre, turn = self._centre(), self._data.qpos[TURN]
        placed = Placed(np.array([centre, centre]), np.array([turn, turn]))
        lay_planes(self._solid.figure, placed, near, self._data.mocap_pos, self._data.mocap_quat)
        if self._boxes:
            self._lay_planes_on(self._boxes)

    def _lay_planes_on(self, boxes: Box) -> None:
        """Move each ball's obstacle plane to the nearest of some boxes, if that is nearer."""
        places, turns = self._data.mocap_pos[_OBSTACLE_PLANES], self._data.mocap_quat[_OBSTACLE_PLANES]
        centres = carried_by(self.place[None], self._solid.ball_centres)[0]
        distances, normals = boxes.distances_to_nearest(centres)
        distances = np.maximum(distances, self._solid.figure.balls["radii"].min(1) - _DEEPEST_IN_BOX)
        is_nearer = distances < length(centres - places)[:, 0]
        places[is_nearer] = (centres - distances[:, None] * normals)[is_nearer]
        turns[is_nearer] = quaternion_from(swing(_PLANE_NORMAL, normals[is_nearer]))

    def _obstacle_gaps(self, near: Surroundings) -> Array:
        """Metres (B,) from each ball to the nearest wall or fighter."""
        self._lay_planes(near)
        centres = carried_by(self.place[None], self._solid.ball_centres)[0]
        apart = length(centres - self._data.mocap_pos[_OBSTACLE_PLANES])[:, 0]
        return apart - self._solid.figure.balls["radii"].min(1)

    def _has_lost_support(self, near: Surroundings, touching: Array) -> bool:
        return bool(touching.any() and (self._obstacle_gaps(near)[touching] > _PARTED).any())


def _speeds(before: Array, place: Array, seconds: float) -> Array:
    """MuJoCo's six speeds between two rows of a track. The spin is in the object's own axes."""
    turn = quaternion_from(transposed(matrix_from(before[TURN])) @ matrix_from(place[TURN]))
    spin = unit(turn[1:]) * math.copysign(float(angles_of(turn)), turn[0])
    return np.r_[place[PLACE] - before[PLACE], spin] / seconds

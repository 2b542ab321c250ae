"""One step of a root towards where it wants to be: round the others, along walls, and down to the ground."""

import math

import numpy as np

from ..body.skeleton import ROOT
from ..fighters.setting import Setting
from ..fighters.state import Air, Flight, Roots
from ..geometry.arrays import Array
from ..geometry.rotations import UP, smoothstep
from ..planner.commands import Replay
from ..planner.locks import EASE_STEPS
from ..routes.walker import STEP_HEIGHT, walker_of, wall_margin
from ..solver.vectors import as_tuple
from ..state import GRAVITY
from . import barriers
from .ranges import within_range

GROUNDED = 1e-3  # metres
_ON_TRACK = 2e-5  # metres within which a recorded root step is taken as it is
_STEEPEST = 1.2  # a drop of more than a step's height and this slope is a fall
_ANY_DROP = 1e3  # metres
_FALLING_TUCK = 0.6  # how far the feet are drawn up in a long fall
_ROUTED_MARGIN = 0.6  # of its radius, that a body on a route keeps from walls if something pushes it off that
_DETOUR_WIDTH = 1.3  # times its margin, that a way round must be clear by


def step_to(setting: Setting, roots: Roots, air: Air, index: int, target: int, wanted: Array) -> None:
    """Move a root from its place on the last step towards `wanted`, whose height only says which floor is meant.

    It begins or goes on with a fall if the ground there is too far below.
    """
    start, falling = roots.last_place[index], air.last_flight[index]
    x, layer, z = wanted.tolist()
    if not roots.pinned[index]:
        x, layer, z = _round_the_others(setting, roots, index, target, wanted).tolist()
        may_drop = roots.reeling[index] or falling is not None
        x, z = _along_walls(setting, roots, index, x, z, may_drop)
        x += roots.barged.item(index, 0)
        z += roots.barged.item(index, 2)
    from_x, from_y, from_z = start.tolist()
    ground = setting.solvers[index].ramp_height(x, z, layer)
    rise = ground + lock_lift(roots, index) + air.thrown_lift.item(index) - from_y
    free_fall = (falling.rise if falling else 0.0) - GRAVITY
    ledge = STEP_HEIGHT * setting.bodies[index].scale + _STEEPEST * math.hypot(x - from_x, z - from_z)
    is_thrown = air.last_thrown_lift[index] or air.thrown_lift[index]
    air.flight[index] = None
    if rise < (free_fall if falling else -ledge) and not is_thrown:
        air.flight[index] = _falling_on(falling, free_fall, free_fall - rise, setting.skeletons[index].leg_length)
        rise = free_fall
    step_by(roots, index, x - from_x, 0.0 if math.isnan(rise) else rise, z - from_z)


def _falling_on(last: Flight | None, rise: float, metres_left: float, leg_length: float) -> Flight:
    """A fall one step later. The feet come up as it gathers speed, and go down again as the ground comes near."""
    last = last or Flight(0, 0.0, 0.0)
    room = min(metres_left, GRAVITY * last.age**2)
    return Flight(last.age + 1, rise, _FALLING_TUCK * math.tanh(room / leg_length) ** 2, last.centre)


def _round_the_others(setting: Setting, roots: Roots, index: int, target: int, wanted: Array) -> Array:
    """`wanted`, moved so that the root neither walks into another fighter nor strays too far from its target."""
    girth = setting.skeletons[index].girth
    for other, place in enumerate(roots.place.tolist()):
        if other == index or roots.is_paired[index, other]:
            continue
        nearest = girth + setting.skeletons[other].girth if setting.rules.bodies else 0.0
        furthest = setting.leash if other == target else math.inf
        if not nearest < math.hypot(wanted[0] - place[0], wanted[2] - place[2]) < furthest:
            wanted = within_range(roots.last_place[index], wanted, roots.place[other], nearest, furthest)
    return wanted


def _along_walls(setting: Setting, roots: Roots, index: int, x: float, z: float, may_drop: bool) -> tuple[float, float]:
    """Where a root gets to from its last place towards (x, z). Edges stop it as walls do, unless it `may_drop`."""
    if not setting.rules.walls or setting.terrain.is_flat:
        return x, z
    body, solver = setting.bodies[index], setting.solvers[index]
    start = roots.last_place[index]
    from_x, from_y, from_z = start.tolist()
    height, margin = body.skeleton.height, wall_margin(body)
    if roots.is_routed[index]:
        walker = walker_of(body)
        height, margin = walker.ducked, _ROUTED_MARGIN * walker.radius
    fit = barriers.Fit(height, float(body.scale), _ANY_DROP if may_drop else 0.0)
    root, step = (from_x, from_y, from_z), (x - from_x, 0.0, z - from_z)
    brakes = not (roots.is_routed[index] or roots.reeling[index])  # a route brakes by itself, and a blow does not
    across, _, along = barriers.slide_along(solver.floor, solver.barriers_near(start), root, step, margin, fit, brakes)
    return from_x + across, from_z + along


def detour(setting: Setting, roots: Roots, index: int, bearing: float, distance: float) -> float | None:
    """Radians that a fighter should turn instead of this `bearing`, or None if the way there is open."""
    if setting.terrain.is_flat:
        return None
    body, solver, root = setting.bodies[index], setting.solvers[index], roots.place[index]
    width = _DETOUR_WIDTH * wall_margin(body)
    place, yaw = as_tuple(root), float(roots.yaw[index])
    walls = solver.barriers_near(root)
    turn = barriers.detour(solver.floor, walls, place, yaw, bearing, distance, width, float(body.scale))
    return None if math.isnan(turn) else turn


def ground_round(setting: Setting, roots: Roots, air: Air, index: int, places: Array) -> Array:
    """The ground's heights at `places` (K, 3) in a root's frame, at the body's own size. In the air it is level.

    A flyer is shown the ground's shape as far as its legs are down, so that it lands along a slope.
    """
    aloft = air.aloft[index]
    is_flying = aloft is not None and aloft.is_flying
    if (air.flight[index] and not is_flying) or air.is_carried[index]:
        return np.zeros(len(places))
    x, y, z = roots.place[index].tolist()
    yaw = float(roots.yaw[index])
    solver, scale = setting.solvers[index], float(setting.bodies[index].scale)
    share = 1.0
    if aloft and is_flying:
        y, share = solver.ramp_height(x, z, y), 1 - float(smoothstep(aloft.borne))
    if math.isnan(y) or not share:
        return np.zeros(len(places))
    heights = barriers.heights_round(solver.floor, (x, y, z), yaw, places, scale, solver.figure.leg_length)
    return share * heights if is_flying else heights


def lock_lift(roots: Roots, index: int) -> float:
    """Metres by which a root is over the ground because of a lock.

    A lock keeps its height when the ground under it is edited, and the steps either side ease to and from that.
    """
    if not roots.lock_lift[index]:
        return 0.0
    return float(roots.lock_lift[index] * smoothstep(1 - roots.steps_from_lock[index] / EASE_STEPS))


def follow_replay(setting: Setting, roots: Roots, index: int, replay: Replay) -> None:
    """Put a root where a take had it. If it is on that take's track already, it makes the very same step."""
    recorded = replay.recorded
    root = recorded.points[ROOT]
    lift = root[1] - setting.solvers[index].ramp_height(root[0], root[2], root[1])
    roots.lock_lift[index] = lift if abs(lift) > GROUNDED and not recorded.is_flying else 0.0
    roots.steps_from_lock[index] = replay.early
    not_yet_lifted = roots.lock_lift[index] - lock_lift(roots, index)
    step = (root - not_yet_lifted * UP - roots.last_place[index]) @ _facing(recorded.root_rotation)
    if np.abs(step - recorded.root_step).max() < _ON_TRACK:
        step = recorded.root_step
    _arrive(roots, index, step, recorded.root_rotation)


def step_by(roots: Roots, index: int, x: float, y: float, z: float) -> None:
    """Move a root by so many metres in the world from its place on the last step."""
    cos = math.cos(roots.yaw[index])
    sin = math.sin(roots.yaw[index])
    _arrive(roots, index, (cos * x - sin * z, y, sin * x + cos * z), (cos, 0, -sin, 0, 1, 0))


def _arrive(roots: Roots, index: int, step: Array | tuple, rotation: Array | tuple) -> None:
    """Go on from the numbers as a take stores them, so that the bridge arrives at exactly this root."""
    stored_step, facing = roots.stored_step[index], roots.facing[index]
    stored_step[:] = step
    roots.stored_rotation[index] = rotation
    facing[:] = _facing(roots.stored_rotation[index])
    turn = math.remainder(roots.yaw.item(index) - roots.last_yaw.item(index), math.tau)
    roots.motion[index] = *stored_step.tolist(), turn
    start, carry = roots.last_place[index], roots.carry[index]
    if any(carry.tolist()):  # a take's step includes what the ground has carried it
        stored_step += carry @ facing
        start = start - carry
    roots.place[index] = start + facing.dot(stored_step)


def _facing(stored_rotation: Array) -> Array:
    """The matrix of a yaw, from the first column that a take stores of it."""
    cos, _, minus_sin = stored_rotation[:3].tolist()
    norm = math.hypot(cos, minus_sin)
    cos, sin = cos / norm, -minus_sin / norm
    return np.array([[cos, 0.0, sin], [0.0, 1.0, 0.0], [-sin, 0.0, cos]])

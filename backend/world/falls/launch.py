"""How a fall begins: with the speed that the body had, and what the blow adds to that."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import HIPS
from ..fighters.recoil import Recoil
from ..fighters.state import Wound
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, cross, length, unit
from ..solver.ground import Floor, ground_height
from ..state import STEP_RATE
from .positions import HIPS_PLACE
from .ragdoll import GRAVITY_SI, HIPS_SPEED, HIPS_SPIN, Ragdoll

# Speeds, spins and times are for a body with a leg of a metre.
_FASTEST_JOINT = 8.0  # radians a second that a joint keeps. A game's clips swing faster than flesh can
_TOPPLING_SPEED = 1.5  # metres a second along the blow, for a body that is not thrown
_TOPPLING_SPIN = 1.5  # radians a second, for the same
_TIPPED = 1.1  # radians that a thrown body has turned when it lands
_ROLLING = 1.7  # radians a second on to its side, for a body whose spine is level
_CHANCE_SPIN = np.array([0.5, 1.3, 0.5])  # the standard deviation about each axis
_STRUCK_SPEED = 3.0  # metres a second that the struck part gains
_SKID_SECONDS = 0.12  # of its speed, that a thrown body covers after it lands
_SHORTEST_FLIGHT = 0.3  # seconds
_CLIMB = 0.45  # the slope at which it is thrown over level ground
_STEEPEST = 0.5  # the slope of the ground that a throw follows, unless it `clears_hurdles`
_SLOPE_SHARES = (0.15, 0.5, 1.0)  # of the way, at which that slope is taken
_CLEARANCE = 0.9  # leg lengths between its centre and what it is thrown over
_HIGHEST_HURDLE = 2.0  # leg lengths
_HURDLE_SHARES = np.linspace(0.2, 0.8, 13)  # of the way, at which those are looked for


class Blow(NamedTuple):
    """What fells a body. One that is keyed to fall with no blow has only a way."""

    way: Array  # a level unit vector
    footing: float  # the height of the ground that it stood on
    recoil: Recoil | None = None
    wound: Wound | None = None
    landing: Array | None = None  # where the hips must come down
    clears_hurdles: bool = False  # whether the arc rises over what stands before the landing, and on to it


def own_speeds(ragdoll: Ragdoll, before: Pose, now: Pose) -> Array:
    """The model's speeds, for a body that has come from one pose to the other in a step."""
    speeds = np.zeros(ragdoll.model.nv)
    mujoco.mj_differentiatePos(ragdoll.model, speeds, 1 / STEP_RATE, *map(ragdoll.positions_of, (before, now)))
    fastest = _FASTEST_JOINT / math.sqrt(ragdoll.skeleton.leg_length)
    speeds[HIPS_SPIN.start :] = np.clip(speeds[HIPS_SPIN.start :], -fastest, fastest)
    return speeds


def launched(
    ragdoll: Ragdoll, floor: Floor, positions: Array, speeds: Array, blow: Blow, random: np.random.Generator
) -> tuple[Array, float]:
    """The model's speeds after a blow, and the seconds for which it will fly."""
    skeleton = ragdoll.skeleton
    time_scale = math.sqrt(skeleton.leg_length)
    model, data = ragdoll.set_going(positions, speeds)
    mujoco.mj_fwdKinematics(model, data)
    if blow.wound:
        data.qvel[:] += _from_wound(ragdoll, data, blow.wound)
    centre, hips_turn = data.subtree_com[HIPS].copy(), data.xmat[HIPS].reshape(3, 3)

    over = cross(UP, blow.way)  # the axis about which it goes over
    if blow.landing is not None or (blow.recoil and blow.recoil.thrown):
        velocity, seconds = _throw(ragdoll, floor, centre, positions[HIPS_PLACE], blow)
        height = blow.recoil.height if blow.recoil else 1.0
        spin = over * _TIPPED / seconds * (1.0 if height > 1 / 4 else -1.0)  # a low blow sweeps the legs away
    else:
        own = speeds[HIPS_SPEED]
        velocity = own + blow.way * max(_TOPPLING_SPEED * time_scale - own @ blow.way, 0.0)
        seconds = 0.0
        spin = over * _TOPPLING_SPIN / time_scale
    if skeleton.is_long:
        spine = unit(hips_turn[:, 2] * LEVEL)
        spin = spine * math.copysign(_ROLLING / time_scale, spine @ over + random.normal(0.0, 0.2))
    spin += random.normal(0.0, _CHANCE_SPIN) / time_scale * (1 / 3 if skeleton.is_long else 1.0)

    data.qvel[HIPS_SPIN] += spin @ hips_turn
    mujoco.mj_comVel(model, data)
    mujoco.mj_subtreeVel(model, data)
    data.qvel[HIPS_SPEED] += velocity - data.subtree_linvel[HIPS]
    return data.qvel.copy(), seconds


def _from_wound(ragdoll: Ragdoll, data: mujoco.MjData, wound: Wound) -> Array:
    """The change of the model's speeds from an impulse at the wound."""
    model, time_scale = ragdoll.model, math.sqrt(ragdoll.skeleton.leg_length)
    mujoco.mj_makeM(model, data)
    mujoco.mj_factorM(model, data)
    jacobian = np.zeros((3, model.nv))
    mujoco.mj_jacBody(model, data, jacobian, None, ragdoll.bone_ids[wound.joint])
    along = (unit(wound.push) @ jacobian)[None]
    change = np.zeros_like(along)
    mujoco.mj_solveM(model, data, change, along)
    change = change[0] * _STRUCK_SPEED * time_scale / (along[0] @ change[0])
    fastest = _FASTEST_JOINT / time_scale
    return change * fastest / max(np.abs(change[HIPS_SPIN.start :]).max(), fastest)


def _throw(ragdoll: Ragdoll, floor: Floor, centre: Array, hips: Array, blow: Blow) -> tuple[Array, float]:
    """The velocity of the centre of mass with which the hips reach their landing, and the seconds of that flight."""
    skeleton = ragdoll.skeleton
    footing = blow.footing
    if blow.landing is None:
        assert blow.recoil is not None
        landing = hips + blow.way * blow.recoil.distance
        landing[1] = footing
    else:
        landing = blow.landing.copy()
    way = (landing - hips) * LEVEL
    distance = float(length(way)[0])
    ground = ground_height(floor, landing[0], landing[2], landing[1])
    if not blow.clears_hurdles or math.isnan(ground):
        ground = footing + _steady_rise(floor, hips, way, footing)
    rise = ground + skeleton.radii.max() + skeleton.leg_length / 4 - centre[1]

    # A flight of t seconds is g t² s (1 - s) / 2 over the straight line, a share s of the way along it.
    bulge = _CLIMB * distance
    if blow.clears_hurdles:
        bulge = max(bulge, _bulge_over_hurdles(floor, centre, way, rise, footing, skeleton.leg_length))
    seconds = max(math.sqrt(2 * bulge / GRAVITY_SI), _SHORTEST_FLIGHT * math.sqrt(skeleton.leg_length))
    upwards = max(rise / seconds + GRAVITY_SI * seconds / 2, GRAVITY_SI * _SHORTEST_FLIGHT / 2)
    seconds = (upwards + math.sqrt(max(upwards**2 - 2 * GRAVITY_SI * rise, 0.0))) / GRAVITY_SI
    return way / (seconds + _SKID_SECONDS) + upwards * UP, seconds


def _steady_rise(floor: Floor, start: Array, way: Array, footing: float) -> float:
    """Metres that the ground rises along a `way`, by the gentlest of its slopes: up a hill, but not on to a wall."""
    rises = []
    for share in _SLOPE_SHARES:
        x, _, z = (start + share * way).tolist()
        rises.append((ground_height(floor, x, z, footing) - footing) / share)
    most = _STEEPEST * float(length(way)[0])
    return float(np.clip(min(np.nan_to_num(rises), key=abs), -most, most))


def _bulge_over_hurdles(floor: Floor, centre: Array, way: Array, rise: float, footing: float, size: float) -> float:
    """Four times the metres by which an arc must stand over its chord, to clear what lies between its ends."""
    bulge = 0.0
    for share in _HURDLE_SHARES.tolist():
        x, chord, z = (centre + share * (way + rise * UP)).tolist()
        top = ground_height(floor, x, z, footing + _HIGHEST_HURDLE * size)
        if footing + size / 4 < top < footing + _HIGHEST_HURDLE * size:
            bulge = max(bulge, (top + _CLEARANCE * size - chord) / (share * (1 - share)))
    return bulge

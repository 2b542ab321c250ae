"""Lays the wingbeat over the networks' pose, with the flyer's bank and pitch, and its crouch at either end."""

import math

import numpy as np

from ..body.actions.playing import Playing
from ..body.bridge import Pose
from ..body.neck import neck_of
from ..body.performers.postures import Posture
from ..body.skeleton import HIPS, Skeleton
from ..fighters.state import Fighters, RawPose, Roots
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, about_axis, matrix_from, quaternion_from, ramp, slerp, smoothstep, unit
from ..planner.flying.courses import CROUCH_STEPS
from ..solver.bending import bend
from ..take.aloft import Aloft
from .wingbeats import Wingbeats

_LEFT, _AHEAD = np.array([1.0, 0.0, 0.0]), np.array([0.0, 0.0, 1.0])
# Leg lengths:
_CROUCH = 0.25  # before a take-off
_LEAP = 0.4  # by which the push throws the body ahead of its course
_GIVE = 0.13  # after a landing
_DROP = 0.13  # by which the body comes down after its course
_BOB = 0.07  # by which each beat lifts it
_STRETCH = 0.1  # at most, by which the legs reach down meanwhile
_REACH = 0.25  # and ahead, to where they will land
# Shares of the body's way into the wingbeat:
_LEGS_BEGIN = 0.3  # at which the legs begin theirs
_LEGS_FOLLOW = 0.7  # from which the feet mind the ground no more
# Shares of the hips' first rise, and of their last drop, that the legs make up:
_PUSHING_STRETCH = 0.45
_LANDING_STRETCH = 0.9
_TRAILING = 0.85  # of the way back to its last place, that a foot stays just after a take-off
_GIVING_STEPS = 17  # for a leg of a metre. The wings take longer to fold
_PEAK_OF_SWELL = (6 / 7) ** 3 / math.sqrt(7)  # of t (1 - t²)³
_HEAD_KEEPS = 0.6  # of its own pitch and bank
_TAIL_KEEPS = 0.5  # of its pitch
_INTO_TURN_STEPS = 6.0  # of its turn, by which the neck leads and the tail trails


def on_wings(skeleton: Skeleton, wingbeats: Wingbeats | None, fighters: Fighters, index: int, raw: RawPose) -> RawPose:
    """The networks' pose `raw` for a fighter, as far as that is on its wings."""
    state = fighters.air.aloft[index]
    if not (state and wingbeats):
        return raw
    flying = _wingbeat(skeleton, wingbeats, state)
    rotations = slerp(raw.rotations, flying.rotations, _shares(skeleton, state, fighters.actions.playing[index]))
    _lean(skeleton, rotations, state)

    borne = float(smoothstep(state.borne))
    beating = state.stroke * (1 - smoothstep(state.glide))
    bob = -_BOB * beating * math.sin(math.tau * (state.phase - wingbeats.top + 1 / 8))
    spring = _spring(skeleton, state)
    hips = raw.hips + borne * (flying.hips - raw.hips) + skeleton.leg_length * (borne * bob + spring) * UP
    if state.is_flying and state.borne < _LEGS_FOLLOW:
        rotations = _with_feet_near_ground(skeleton, Pose(0 * hips, hips, rotations), state, fighters, index)
    return RawPose(hips, rotations, raw.contacts * (not state.is_flying))


def _shares(skeleton: Skeleton, state: Aloft, now: Playing) -> Array:
    """How far (P, 1) each joint is the wingbeat's. The legs hang only once they are well clear of the ground."""
    shares = np.full(len(skeleton.names), smoothstep(state.borne))
    shares[skeleton.ancestry[:, skeleton.leg_joints[0]].any(1)] = ramp(state.borne, _LEGS_BEGIN, 1.0)
    acting = np.zeros(len(shares))
    for each, share in now.layers:
        if not (each.action.loops or each.action.is_down):
            acting[_acting_joints(skeleton, each)] += share
    shares *= 1 - acting
    shares[_beating_joints(skeleton)] = smoothstep(state.spread)
    return shares[:, None]


def _with_feet_near_ground(skeleton: Skeleton, pose: Pose, state: Aloft, fighters: Fighters, index: int) -> Array:
    """The rotations of a pose that is just off the ground, whose legs push to the last or reach for their landing."""
    posture = Posture.of(skeleton, pose.hips[None], pose.rotations[None])
    points, ankles = posture.points, skeleton.leg_joints[2]
    is_landing = state.to_landing <= state.since_take_off
    lift = max(_spring(skeleton, state), 0.0) * (_LANDING_STRETCH if is_landing else _PUSHING_STRETCH)
    moves = np.zeros(points[:, ankles].shape) - _STRETCH * math.tanh(lift / _STRETCH) * skeleton.leg_length * UP
    if is_landing:
        moves += _ahead_to_landing(skeleton, state, fighters.roots, index)
    else:  # the feet come only gradually from where the solver had them
        last = fighters.postures.shown[index]
        behind = (
            Posture.of(skeleton, last.hips[None], last.rotations[None]).points[:, ankles] - points[:, ankles] - moves
        )
        behind[..., 1] = np.maximum(behind[..., 1], 0.0)
        moves += _TRAILING * behind
    goals = points[:, ankles] + (1 - ramp(state.borne, 0.0, _LEGS_FOLLOW)) * moves
    posture.reach(skeleton.legs, points, goals, posture.hinges(skeleton.legs, points))
    return posture.rotations[0]


def _ahead_to_landing(skeleton: Skeleton, state: Aloft, roots: Roots, index: int) -> Array:
    """The level way that is left to a root which brakes evenly, in its own frame, as far as a leg can reach."""
    last_move = (roots.place[index] - roots.last_place[index]) * LEVEL @ roots.facing[index]
    way = last_move * state.to_landing**2 / (2 * state.to_landing + 1)
    most = _REACH * skeleton.leg_length
    return unit(way) * most * math.tanh(math.hypot(*way) / most)


def _wingbeat(skeleton: Skeleton, wingbeats: Wingbeats, state: Aloft) -> Pose:
    """The beat or the glide, with the wings drawn towards the top of their stroke if the ground is near."""
    pose = wingbeats.beat.at(state.phase)
    if wingbeats.glide and state.glide:
        pose = pose.blended(wingbeats.glide.at(state.glide_phase), smoothstep(np.array(state.glide)))
    wings, top = _beating_joints(skeleton), wingbeats.beat.at(wingbeats.top)
    pose.rotations[wings] = slerp(top.rotations[wings], pose.rotations[wings], np.array([state.stroke]))
    return pose


def _beating_joints(skeleton: Skeleton) -> Array:
    """Those of the wings. A beast that has none flies with its arms, if its clip moves any joints at all."""
    arms = [skeleton.subtrees[arm.upper] for arm in skeleton.arms if skeleton.is_long and not skeleton.wings]
    return np.concatenate([skeleton.wing_joints, *arms])


def _acting_joints(skeleton: Skeleton, now: Playing) -> Array:
    """Those that go on with a one-shot in the air: the neck and the head, and the limb or the tail that strikes."""
    joints = skeleton.subtrees[neck_of(skeleton).joints[0]]
    if not now.action.impact:
        return joints
    striking = skeleton.names.index(now.action.impact.part)
    limbs = [limb.upper for limb in skeleton.limbs if skeleton.ancestry[striking, limb.upper]]
    if limbs:
        return np.union1d(joints, skeleton.subtrees[limbs[0]])
    return np.union1d(joints, _tail_of(skeleton)) if striking in _tail_of(skeleton) else joints


def _tail_of(skeleton: Skeleton) -> Array:
    """The trunk's joints that are behind the hips and carry no leg."""
    is_behind = skeleton.rest[skeleton.torso, 2] < skeleton.rest[HIPS, 2]
    is_free = ~skeleton.ancestry[skeleton.toes][:, skeleton.torso].any(0)
    return skeleton.torso[is_behind & is_free] if skeleton.is_long else np.zeros(0, int)


def _lean(skeleton: Skeleton, rotations: Array, state: Aloft) -> None:
    """Pitch and bank the whole body, in place. The head stays more level, and the body curves along a turn."""
    pitch, bank, turning = smoothstep(state.borne) * np.array([state.pitch, state.bank, state.turning])
    attitude = about_axis(_LEFT, -pitch) @ about_axis(_AHEAD, -bank)
    rotations[HIPS] = quaternion_from(attitude @ matrix_from(rotations[HIPS]))
    curve = _INTO_TURN_STEPS * turning
    nod = _HEAD_KEEPS * max(pitch, 0.0)
    bend(rotations, neck_of(skeleton).joints, (nod, curve, _HEAD_KEEPS * bank))
    bend(rotations, _tail_of(skeleton), (_TAIL_KEEPS * pitch, -curve, 0.0))


def _spring(skeleton: Skeleton, state: Aloft) -> float:
    """Leg lengths by which the hips are up, as the legs push off and as they take a landing."""
    slower = math.sqrt(skeleton.leg_length)
    pushing = _through_zero(state.since_take_off / (CROUCH_STEPS * slower), _CROUCH, _LEAP)
    return pushing + _through_zero(-state.to_landing / (_GIVING_STEPS * slower), _DROP, _GIVE, is_rising=False)


def _through_zero(time: float, before: float, after: float, is_rising: bool = True) -> float:
    """A curve that swells to `before`, passes through 0 at a `time` of 0, and swells to `after` on the other side.

    The smaller swell takes a time of 1. The larger takes longer, so that there is no corner between them.
    """
    size = before if time < 0 else after
    share = abs(time) * min(before, after) / size
    swell = size * share * max(1 - share**2, 0.0) ** 3 / _PEAK_OF_SWELL
    return math.copysign(swell, time) * (1 if is_rising else -1)

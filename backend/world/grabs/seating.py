"""A rider: its jump on to the mount, its seat there, and its jump down."""

import math
from dataclasses import replace

import numpy as np

from ..body.bridge import Pose
from ..body.grips.anchors import Bones
from ..body.grips.leaning import Lean
from ..body.grips.seats import seat_on
from ..body.performers.postures import Posture
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import (
    LEVEL,
    UP,
    bearing,
    length,
    matrix_from,
    quaternion_from,
    ramp,
    slerp,
    transposed,
    turn_share,
    wrap,
    yaw_matrix,
    yaw_quaternion,
)
from ..physics.stepping import step_by
from ..planner.commands import Command, Goal, Heading
from ..planner.grabs.grasps import free_arms
from ..planner.step_notes import Leap
from ..solver.ground import ground_height
from ..solver.solver import bones_of, pose_between
from ..state import GRAVITY
from ..take.grabs import PlayedGrab
from .pair import Pair
from .reaching import leaned, mirrored, reaching

SETTLING_STEPS = 6  # before it is seated, in which the mount takes the rider over from its arc
LANDING_STEPS = 8  # after its jump down
_OVER_SEAT = 0.35  # leg lengths by which the top of the jump is higher than the seat
_OFF_SEAT = 0.55  # and that of the jump down, so that the legs clear the back
_PUSHING_STEPS = 4  # in which it leaves the seat
_STRADDLE_STEPS = 11  # in which the legs part, or close again
_FURTHEST_JUMP = 5.0  # leg lengths, along the ground or up
_JUMPING_CLEAR = 1.3  # times as far from the mount as it stood to get on
_UPRIGHT = 0.6  # of the mount's tilt, that the rider's spine takes back
_CROUCHED = Lean(hinge=0.25, bow=0.2)
_MOST_AIM = 1.0  # radians that it bows or twists to strike
_CROSSING = 0.4  # leg lengths beside the seat, from which the far leg is swung over the back
_SWUNG_OVER = np.array([0.5, -0.1, -0.6])  # leg lengths from the hips to a left ankle, then
_REINS = np.array([0.16, 0.14, 0.42])  # leg lengths from its hips to its left wrist


def jump_steps(pair: Pair) -> int:
    """That the jump up takes. It arrives just past the top of its arc."""
    over = _OVER_SEAT * pair.holder.leg_length
    rise = max(pair.grasp.ties[0].theirs.rest[1] - pair.holder.rest[HIPS, 1], 0.0)
    return max(round(math.sqrt(2 * (rise + over) / GRAVITY) + math.sqrt(2 * over / GRAVITY)), SETTLING_STEPS + 1)


def is_seated(grab: PlayedGrab, step: float) -> bool:
    """Whether the mount carries the rider, or is taking it over."""
    return grab.has_held and grab.seizes - SETTLING_STEPS < step <= grab.last


def seated_root(pair: Pair, mount: Bones) -> Array:
    return pair.grasp.ties[0].theirs.on(mount) - pair.holder.rest[HIPS, 1] * UP


def _last_root(pair: Pair) -> Array:
    """Of a rider on the mount as that was last shown."""
    return seated_root(pair, bones_of(pair.held, pair.fighters.postures.shown[pair.grab.on]))


def can_jump_on(pair: Pair) -> bool:
    way = _last_root(pair) - pair.fighters.roots.place[pair.grab.by]
    return bool(max(length(way * LEVEL)[0], way[1]) < _FURTHEST_JUMP * pair.holder.leg_length)


def jumping_on(pair: Pair, command: Command) -> Command:
    """The rider's command before it is seated. The arc is aimed afresh on each step, as the mount moves."""
    grab, roots, steps = pair.grab, pair.fighters.roots, jump_steps(pair)
    to = _last_root(pair) + (grab.seizes - pair.step + 1) * (roots.place[grab.on] - roots.last_place[grab.on])
    leap = Leap(tuple(to.tolist()), pair.step - grab.seizes + steps, steps + 1e-3)
    command = replace(command, notes=replace(command.notes, leap=leap))
    if leap.age <= 0:
        return command
    share = turn_share(pair.step, grab.seizes - steps, grab.seizes)
    return _in_flight(pair, command, to, Heading(float(roots.yaw[grab.on]), share))


def jumping_off(pair: Pair, command: Command) -> Command:
    grab = pair.grab
    leap = Leap(grab.comes_down, int(pair.step - grab.last), grab.jump_steps)
    command = replace(command, notes=replace(command.notes, leap=leap))
    if not leap.is_in_the_air:
        return command
    return _in_flight(pair, command, np.array(leap.to), Heading(float(pair.fighters.roots.yaw[pair.grab.by])))


def _in_flight(pair: Pair, command: Command, to: Array, heading: Heading) -> Command:
    cue = command.action
    if not (cue.held or cue.start):
        cue = cue._replace(loop=pair.setting.bodies[pair.grab.by].actions.idle)
    return replace(command, action=cue, goal=Goal.on(to)._replace(steps=2), heading=heading)


def with_jump_down(pair: Pair) -> PlayedGrab:
    """The rider jumps to the grab's landing, or else to the ground on the side from which it came."""
    grab, roots = pair.grab, pair.fighters.roots
    start, to = roots.place[grab.by], pair.landing
    if to is None:
        to = roots.place[grab.on] + roots.facing[grab.on] @ (pair.grasp.stand * (_JUMPING_CLEAR, 0.0, 1.0))
        ground = ground_height(pair.setting.solvers[grab.by].floor, to[0], to[2], roots.place[grab.on, 1])
        to = roots.place[grab.on].copy() if math.isnan(ground) else np.array([to[0], ground, to[2]])
    top = max(start[1], to[1]) + _OFF_SEAT * pair.holder.leg_length
    steps = math.sqrt(2 * (top - start[1]) / GRAVITY) + math.sqrt(2 * (top - to[1]) / GRAVITY)
    return replace(grab, comes_down=tuple(to.tolist()), jump_steps=steps + _PUSHING_STEPS / 2)


def sit(pair: Pair, command: Command) -> None:
    """Put the rider's root on the seat, as far as the mount has taken it over, and give it its pose."""
    grab, roots, air = pair.grab, pair.fighters.roots, pair.fighters.air
    by, mount = grab.by, pair.bones(grab.on)
    pose = pair.pose(by)
    if is_seated(grab, pair.step):
        share = ramp(pair.step, grab.seizes - SETTLING_STEPS, grab.seizes)
        place = roots.place[by] + share * (seated_root(pair, mount) - roots.place[by])
        roots.yaw[by] += share * wrap(roots.yaw[grab.on] - roots.yaw[by])
        step_by(roots, by, *(place - roots.last_place[by]).tolist())
        pose.rotations[ROOT] = yaw_quaternion(roots.yaw[by])
        if share == 1:
            roots.motion[by] = 0.0  # it is carried, so its next step does not build on this one
            air.flight[by] = None
    elif grab.comes_down and 0 < pair.step - grab.last < _PUSHING_STEPS:
        held_back = (1 - (pair.step - grab.last) / _PUSHING_STEPS) * (seated_root(pair, mount) - roots.place[by])
        step_by(roots, by, *(roots.place[by] + held_back - roots.last_place[by]).tolist())
    straddle = pair.steps(_STRADDLE_STEPS)
    share = ramp(pair.step, grab.seizes - straddle, grab.seizes)
    if pair.is_let_go:
        share = 1 - ramp(pair.step - grab.last, straddle / 4, 5 * straddle / 4)
    if share and grab.has_held and not air.fall[by]:
        pose = pose_between(pose, _astride(pair, pose, mount, command), share)
        pair.reshape(by, pose, np.zeros(len(pair.holder.legs)))


def _astride(pair: Pair, own: Pose, mount: Bones, command: Command) -> Pose:
    """The pelvis and the legs go with the mount's back. Above those, the rider's `own` pose stays nearly upright."""
    grab, skeleton, roots = pair.grab, pair.holder, pair.fighters.roots
    seat = seat_on(pair.setting.bodies[grab.by], pair.setting.bodies[grab.on])
    back = transposed(roots.facing[grab.by]) @ mount.turns[seat.bone]
    if pair.is_let_go:
        back = np.eye(3)
    attacking = pair.attacking(grab.by)
    pose = leaned(skeleton, own, _CROUCHED.plus(_aim(pair, command).times(attacking)), squared=1 - attacking)
    hips = skeleton.rest[HIPS, 1] * UP
    pose = Pose(pose.root, hips, pose.rotations)
    for arm in free_arms(pair.setting.bodies[grab.by], grab.is_disarmed):
        reins = skeleton.leg_length * mirrored(skeleton, arm, _REINS)
        pose = reaching(skeleton, pose, arm, hips + reins, 1 - pair.attacking(grab.by, arm.upper))

    posture = Posture.of(skeleton, hips[None], pose.rotations[None])
    posture.turns[:, HIPS:] = _part_of(back, 1 - _UPRIGHT) @ posture.turns[:, HIPS:]
    posture.turns[:, HIPS] = back
    aside = (roots.place[grab.by] - seated_root(pair, mount)) @ roots.facing[grab.on, :, 0] / skeleton.leg_length
    for leg, knee, ankle in zip(skeleton.legs, seat.knees, seat.ankles, strict=True):
        crossing = ramp(-aside * math.copysign(1.0, ankle[0]), 0.0, _CROSSING)
        swung = skeleton.leg_length * mirrored(skeleton, leg, _SWUNG_OVER)
        goal = ankle + crossing * (swung - ankle)
        posture.place_end(leg, (hips + back @ goal)[None], back @ (knee - ankle / 2))
        posture.turns[:, skeleton.subtrees[leg.end]] = posture.turns[:, [leg.middle]]
    rotations = posture.rotations[0]
    rotations[ROOT] = own.rotations[ROOT]
    return Pose(own.root, hips, rotations)


def _part_of(turn: Array, share: float) -> Array:
    return matrix_from(slerp(yaw_quaternion(0.0), quaternion_from(turn), np.array(share)))


def _aim(pair: Pair, command: Command) -> Lean:
    """The bow and the twist that send a level blow at its target."""
    fighters, by = pair.fighters, pair.grab.by
    target = command.blow.on if command.blow else int(fighters.attention.target[by])
    if target < 0:
        return Lean()
    points = fighters.postures.shaped_points[target]
    shoulders = fighters.roots.place[by] + pair.holder.rest[pair.holder.arm_joints[0], 1].mean() * UP
    parts = list(command.blow.parts) if command.blow else pair.setting.skeletons[target].torso.tolist()
    ways = (points[parts] - shoulders) @ yaw_matrix(fighters.roots.yaw[by])
    way = ways[np.abs(length(ways - pair.holder.leg_length * np.array([0.0, 0.0, 1.0]))).argmin()]
    bow = min(max(math.atan2(-way[1], float(length(way * LEVEL)[0])), -_MOST_AIM), _MOST_AIM)
    return Lean(bow=bow - _CROUCHED.hinge - _CROUCHED.bow, twist=min(max(float(bearing(way)), -_MOST_AIM), _MOST_AIM))

"""Puts a captured take on a body's skeleton, whatever the actor's size, bone names and rest pose."""

import numpy as np

from ...errors import MarionetteError
from ...world.body.neck import neck_of
from ...world.body.performers.postures import Posture
from ...world.body.rigs.bone_maps import guess_map
from ...world.body.skeleton import HIPS, Leg, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, UP, cross, frame_from, length, swing, transposed, unit
from ..rigs.normalising import anatomy_of, bone_path
from ..rigs.rig_motion import RigMotion
from .signals import smoothed, speeds

_JITTER_SECONDS = 0.025  # over which the markers' noise is smoothed
_FOOT_SECONDS = 0.04  # the same for the turn of a foot, which is noisier
_STILL = 0.25  # leg lengths a second, under which an ankle stands
_FEWEST_STILL = 25  # per cent of the frames that count as standing, however fast the take
_AHEAD = np.array([0.0, 0.0, 1.0])


def retargeted(skeleton: Skeleton, rig: RigMotion, clip: str, name: str) -> Posture:
    """One `clip` of a rig, with its travel in the hips and its floor at height 0. `name` is for errors."""
    bones = _bones_by_joint(skeleton, rig, name)
    turns = rig.clips[clip][..., :3]
    turns = turns / length(turns[..., 0])[..., None]  # a file's scale may be in its transforms
    paths = {joint: smoothed(bone_path(rig, clip, bone), _JITTER_SECONDS) for joint, bone in bones.items()}
    scale = _leg_span(skeleton.rest, skeleton.legs[0]) / _leg_span(
        {j: path[0] for j, path in paths.items()}, skeleton.legs[0]
    )

    own_turns = np.tile(np.eye(3), (len(turns), len(skeleton.names), 1, 1))
    for joint in range(HIPS, len(skeleton.names)):
        if joint in bones:
            own_turns[:, joint] = turns[:, bones[joint]] @ _alignment(skeleton, rig, bones, joint)
        else:
            own_turns[:, joint] = own_turns[:, skeleton.parents[joint]]
    posture = Posture(skeleton, np.zeros((len(turns), 3)), _without_jitter(own_turns, _JITTER_SECONDS))
    _straighten_wrists(posture)
    _level_head(posture)

    ankles = scale * np.stack([paths[leg.end] for leg in skeleton.legs], 1)
    is_still = _is_still(ankles, skeleton.leg_length)
    for number, leg in enumerate(skeleton.legs):
        _flatten_foot(posture, leg, is_still[:, number])
    resting = skeleton.rest[skeleton.leg_joints[2], 1]
    floor = np.median((ankles[..., 1] - resting)[is_still])
    thighs = scale * np.mean([paths[leg.upper] for leg in skeleton.legs], 0)
    posture.hips = thighs - floor * UP - posture.points[:, skeleton.leg_joints[0]].mean(1)
    points = posture.points
    posture.reach(skeleton.legs, points, ankles - floor * UP, posture.hinges(skeleton.legs, points))
    return posture


def _bones_by_joint(skeleton: Skeleton, rig: RigMotion, name: str) -> dict[int, int]:
    try:
        found = guess_map(skeleton, anatomy_of(rig))
    except MarionetteError as error:
        raise MarionetteError(f"{name}: {error}; move that file out of the folder") from error
    bones = {skeleton.names.index(joint): rig.bones.index(bone) for joint, bone in found.items()}
    for limb in skeleton.limbs:
        if not {limb.upper, limb.middle, limb.end} <= set(bones):
            lacking = skeleton.names[limb.middle]
            raise MarionetteError(f"{name} has no bone for the body's {lacking}; move that file out of the folder")
    return bones


def _leg_span(places: Array | dict[int, Array], leg: Leg) -> float:
    """Metres along a thigh and a shin, whose joints are at these `places`."""
    return float((length(places[leg.middle] - places[leg.upper]) + length(places[leg.end] - places[leg.middle]))[0])


def _alignment(skeleton: Skeleton, rig: RigMotion, bones: dict[int, int], joint: int) -> Array:
    """The turn that brings a limb's bone from the body's rest pose to the actor's. A hand or a foot has its limb's."""
    for limb in skeleton.limbs:
        if skeleton.ancestry[joint, limb.upper]:
            start, end = (limb.upper, limb.middle) if joint == limb.upper else (limb.middle, limb.end)
            return swing(skeleton.offsets[end], rig.heads[bones[end]] - rig.heads[bones[start]])
    return np.eye(3)


def _without_jitter(turns: Array, seconds: float) -> Array:
    blurred = smoothed(turns, seconds)
    return frame_from(blurred[..., 0], blurred[..., 1])


def _straighten_wrists(posture: Posture) -> None:
    """A hand has too few markers to be trusted, so it goes on from its forearm."""
    for arm in posture.skeleton.arms:
        posture.turns[:, posture.skeleton.subtrees[arm.end]] = posture.turns[:, [arm.middle]]


def _level_head(posture: Posture) -> None:
    """A head's markers sit askew on every actor, so its mean over a take is made upright. The neck takes half."""
    neck, head = neck_of(posture.skeleton).neck_and_head.tolist()[0], neck_of(posture.skeleton).head
    posture.turns[:, posture.skeleton.subtrees[head]] = _upright(posture.turns[:, head], slice(None))[:, None]
    if neck != head:
        between = posture.turns[:, head] + posture.turns[:, posture.skeleton.parents[neck]]
        posture.turns[:, neck] = frame_from(between[..., 0], between[..., 1])


def _flatten_foot(posture: Posture, leg: Leg, is_still: Array) -> None:
    """Tilt a foot on its ankle so that, on average, its sole is flat while it stands."""
    turns = _without_jitter(posture.turns[:, leg.foot], _FOOT_SECONDS)
    posture.turns[:, posture.skeleton.subtrees[leg.foot]] = _upright(turns, is_still)[:, None]


def _upright(turns: Array, rows: Array | slice) -> Array:
    """A bone's `turns` (F, 3, 3), with the one tilt added that makes it upright on average over these `rows`."""
    up = unit(np.median(transposed(turns[rows]) @ UP, axis=0))
    return turns @ frame_from(cross(up, _AHEAD), up)


def _is_still(ankles: Array, leg_length: float) -> Array:
    """(F, legs) whether each ankle stands."""
    speed = speeds(ankles * LEVEL) + speeds(ankles * UP)
    return speed <= np.maximum(_STILL * leg_length, np.percentile(speed, _FEWEST_STILL, axis=0))

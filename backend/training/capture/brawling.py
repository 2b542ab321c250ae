"""Fighting with fists and feet: the captured stances, punches, kicks and ducks, and the defences made on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.bridge import Pose
from ...world.body.neck import neck_of
from ...world.body.performers.outfit import FIRST_MOVE
from ...world.body.performers.postures import Posture
from ...world.body.skeleton import ROOT
from ...world.body.ways import FISTS, GREATSWORD, SPEAR, SWORD
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, about_axis, length, smoothstep
from ..clips.found import CROSS, DUCK, HOOK, JAB, KICK, ROUND_KICK, SIDE_KICK, Found
from ..clips.library import Clip, cleaned
from ..rigs.recipe import Move
from .staging import Stage, bump, pose_of, times_in, with_joints_of

_LEFT, _RIGHT = 0, 1
_AHEAD = np.array([0.0, 0.0, 1.0])
_SIDEWAYS = np.array([1.0, 0.0, 0.0])


class Staged(NamedTuple):
    """One performance: its poses, whose hips have the travel in them, and the part of that which is the root's."""

    pose: Pose
    travel: Array


class Made(NamedTuple):
    """A move that is made from capture."""

    id: int  # permanent
    name: str
    role: str
    seconds: float
    moment: float  # seconds to its impact, or to the depth of a dodge
    ways: tuple[str, ...] = (FISTS,)
    step: float = 0.0  # leg lengths that it shuffles


PUNCHES = (
    Made(FIRST_MOVE, JAB, "attack", 0.85, 0.42, step=0.38),
    Made(FIRST_MOVE + 1, CROSS, "attack", 0.95, 0.47, step=0.38),
    Made(FIRST_MOVE + 2, HOOK, "attack", 1.05, 0.53, step=0.44),
)
KICKS = (
    Made(FIRST_MOVE + 3, KICK, "attack", 1.25, 0.58, (FISTS, SWORD, GREATSWORD, SPEAR)),
    Made(FIRST_MOVE + 4, ROUND_KICK, "attack", 1.4, 0.65),
    Made(FIRST_MOVE + 5, SIDE_KICK, "attack", 1.4, 0.68),
)
DUCKING = Made(FIRST_MOVE + 6, DUCK, "dodge", 0.9, 0.42)
SLIPS = (  # each with its way
    (Made(FIRST_MOVE + 7, "slip_left", "dodge", 0.85, 0.4, step=0.3), _SIDEWAYS),
    (Made(FIRST_MOVE + 8, "slip_right", "dodge", 0.85, 0.4, step=0.3), -_SIDEWAYS),
    (Made(FIRST_MOVE + 9, "step_back", "dodge", 0.85, 0.4, (FISTS, SWORD, GREATSWORD, SPEAR), step=0.62), -_AHEAD),
)
_OWN_GUARD = 0.25  # of the captured motion, that the hand which does not punch keeps
_SWAY_KEPT = 0.7  # of the hips' own, in a punch or a stance
_SLIP_LEAN = 0.42  # radians of the spine
_SLIP_DIP = 0.09  # leg lengths
_HOOK_OUT = 0.42  # leg lengths by which a fist swings wide, in a hook that is made of a cross
_HOOK_SHORT = 0.08
_COVER = np.array([0.085, -0.04, 0.2])  # of the left wrist from the head's joint in a guard, in leg lengths
_COVER_DIP = 0.05
_TRAVEL_SMOOTHINGS = 60  # so that the hips glide, while each foot starts and stops


def most_typical(stage: Stage, found: Sequence[Found], count: int) -> list[Found]:
    """The performances that are nearest to the middle of them all. That leaves out what was wrongly found."""
    shapes = np.array([stage.posture(stage.cut(each, np.linspace(0.2, 0.8, 5))).points for each in found])
    misfits = length(shapes - np.median(shapes, axis=0)).mean((1, 2, 3)) if found else []
    return [found[number] for number in np.argsort(misfits, kind="stable")[:count]]


def as_clip(stage: Stage, made: Made, staged: Staged, strikes: str | None = None) -> tuple[Action, Clip]:
    points = stage.posture(staged.pose).points
    points[:, ROOT] = staged.travel
    move = Move(made.id, made.name, made.role, "", strikes=strikes, impact=made.moment)
    action, clip = cleaned(stage.skeleton, move, points, np.zeros(len(points)), made.seconds)
    return replace(action, ways=made.ways), clip


def punching_arm(made: Made) -> int:
    return _LEFT if made.name == JAB else _RIGHT


def standing(stage: Stage, found: Found, seconds: float) -> Staged:
    """A captured stance as a loop: its last pose is drawn into its first, and it sways round the mean stance."""
    shares = times_in(seconds) / seconds
    pose = stage.cut(found, shares)
    pose = pose.blended(pose[:1], smoothstep((shares - 0.5) / 0.5))
    pose = pose.blended(stage.stance, np.full(len(shares), 1 - _SWAY_KEPT))
    return _shuffled(stage, pose, np.tile(stage.ankles, (len(shares), 1, 1)))


def covering(stage: Stage, seconds: float) -> Staged:
    """A guard: the fists go up before the face, the elbows come in, and the knees give a little."""
    skeleton, times = stage.skeleton, times_in(seconds)
    posture = stage.posture(stage.stance[np.zeros(len(times), int)])
    breath = 1 + 0.2 * np.cos(2 * np.pi * times / seconds)[:, None]
    posture.hips = posture.hips - _COVER_DIP * skeleton.leg_length * breath * UP
    head = posture.points[:, neck_of(skeleton).head]
    for arm, side in zip(skeleton.arms, (1, -1), strict=True):
        posture.place_end(arm, head + skeleton.leg_length * _COVER * [side, 1, 1], 0.3 * _AHEAD - UP)
        posture.turns[:, skeleton.subtrees[arm.end]] = posture.turns[:, [arm.middle]]
    return _shuffled(stage, pose_of(posture), np.tile(stage.ankles, (len(times), 1, 1)))


def punching(stage: Stage, made: Made, found: Found) -> Staged:
    """A captured punch out of the stance and back into it. The leading foot steps in, and the other follows."""
    skeleton, times = stage.skeleton, times_in(made.seconds)
    pose = _out_of_stance(stage, made, stage.cut(found, _shares(made, found, times)), times)
    other = skeleton.arms[1 - punching_arm(made)]
    pose = with_joints_of(pose, stage.stance, skeleton.subtrees[other.upper], np.full(len(times), 1 - _OWN_GUARD))
    if made.name == HOOK and found.kind == CROSS:
        pose = _swung_wide(stage, made, pose, times)
    way = made.step * skeleton.leg_length * _AHEAD
    first = (0.08, made.moment - 0.05)
    second = (made.moment + 0.08, made.seconds - 0.08)
    return _shuffled(stage, pose, stage.stepping(times, way, first, second))


def kicking(stage: Stage, made: Made, found: Found) -> Staged:
    """A captured kick of the right foot, over a left one that stays. The foot then comes back to the stance."""
    times = times_in(made.seconds)
    captured = stage.cut(found, _shares(made, found, times), anchor=_LEFT)
    share = bump(times, (0.03, made.moment - 0.15), (made.moment + 0.12, made.seconds - 0.08))
    posture = stage.posture(stage.stance.blended(captured, share))
    is_down = 1 - bump(times, (0.15, 0.3), (made.seconds - 0.32, made.seconds - 0.15))
    stage.plant(posture, np.tile(stage.ankles, (len(times), 1, 1)), np.c_[np.ones(len(times)), is_down])
    return Staged(pose_of(posture), np.zeros((len(times), 3)))


def ducking(stage: Stage, found: Found) -> Staged:
    times = times_in(DUCKING.seconds)
    pose = _out_of_stance(stage, DUCKING, stage.cut(found, _shares(DUCKING, found, times)), times)
    return _shuffled(stage, pose, np.tile(stage.ankles, (len(times), 1, 1)))


def slipping(stage: Stage, made: Made, way: Array) -> Staged:
    """The head leads the stance out of a blow's line, and the feet shuffle after it."""
    skeleton, times = stage.skeleton, times_in(made.seconds)
    posture = stage.posture(stage.stance[np.zeros(len(times), int)])
    share = bump(times, (0.0, made.moment - 0.05), (made.moment + 0.05, made.seconds))
    spine = neck_of(skeleton).spine
    for joint in spine.tolist():
        lean = about_axis(np.cross(UP, way), share * _SLIP_LEAN / len(spine))
        posture.turns[:, skeleton.subtrees[joint]] = lean[:, None] @ posture.turns[:, skeleton.subtrees[joint]]
    posture.hips = posture.hips - _SLIP_DIP * skeleton.leg_length * share[:, None] * UP
    first = (0.06, made.moment - 0.05)
    second = (made.moment - 0.03, made.seconds - 0.18)
    return _shuffled(
        stage, pose_of(posture), stage.stepping(times, made.step * skeleton.leg_length * way, first, second)
    )


def _shares(made: Made, found: Found, times: Array) -> Array:
    """The shares of what was found that play at these times, so that its impact falls on the move's."""
    impact = ((found.impact or found.begins) - found.begins) / (found.ends - found.begins)
    return np.interp(times, (0.0, made.moment, made.seconds), (0.0, impact, 1.0))


def _out_of_stance(stage: Stage, made: Made, captured: Pose, times: Array) -> Pose:
    """The `captured` poses, which grow out of the stance and go back into it."""
    share = bump(times, (0.0, made.moment - 0.15), (made.moment + 0.12, made.seconds))
    sway = stage.stance.hips + [_SWAY_KEPT, 1.0, _SWAY_KEPT] * (captured.hips - stage.stance.hips)
    return stage.stance.blended(Pose(captured.root, sway, captured.rotations), share)


def _swung_wide(stage: Stage, made: Made, pose: Pose, times: Array) -> Pose:
    """A cross as a hook: the elbow comes up, and the fist comes in from the side."""
    skeleton, arm = stage.skeleton, stage.skeleton.arms[_RIGHT]
    posture: Posture = stage.posture(pose)
    out = bump(times, (0.05, made.moment - 0.17), (made.moment - 0.17, made.moment + 0.04))[:, None]
    raised = bump(times, (0.05, made.moment - 0.15), (made.moment + 0.1, made.seconds - 0.1))[:, None]
    shift = skeleton.leg_length * (-_HOOK_OUT * out * _SIDEWAYS - _HOOK_SHORT * raised * _AHEAD)
    posture.place_end(arm, posture.points[:, arm.end] + shift, -_SIDEWAYS * (0.15 + raised) - UP * (1 - 0.85 * raised))
    posture.turns[:, skeleton.subtrees[arm.end]] = posture.turns[:, [arm.middle]]
    return pose.blended(pose_of(posture), bump(times, (0.0, 0.15), (made.seconds - 0.2, made.seconds)))


def _shuffled(stage: Stage, pose: Pose, ankles: Array) -> Staged:
    """The poses carried along between these `ankles` (F, legs, 3), and planted on them."""
    travel = (ankles - stage.ankles).mean(1) * [1.0, 0.0, 1.0]
    for _ in range(_TRAVEL_SMOOTHINGS):
        travel[1:-1] += np.diff(travel, 2, axis=0) / 4
    posture = stage.posture(Pose(pose.root, pose.hips + travel, pose.rotations))
    stage.plant(posture, ankles)
    return Staged(pose_of(posture), travel)

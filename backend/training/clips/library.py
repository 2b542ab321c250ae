"""The clip library: a body's actions as cleaned motion on its own skeleton. Only training reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...world.body.actions.action import FLY, LOOP_ROLES, Action, Impact
from ...world.body.actions.action_set import ActionSet
from ...world.body.actions.playing import Playing
from ...world.body.bodies import Body
from ...world.body.bridge import Pose, fit_pose, fit_rigid, pose_points
from ...world.body.capsules import capsule_gaps
from ...world.body.kinematics import move_foot
from ...world.body.performers.postures import Posture
from ...world.body.skeleton import ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, length, quaternion_from, smoothstep, unit, yaw_matrix
from ...world.physics.ranges import personal_space
from ...world.report.pops import jolts
from ...world.state import STEP_RATE
from ...world.terrain.clearance import sole_clearance
from ...world.terrain.terrain import Terrain
from ..rigs.recipe import Cut, Move, Recipe
from ..rigs.rig_motion import SAMPLE_RATE, RigMotion
from ..rigs.rigging import build_skeleton, clip_points
from .gestures import with_gesture
from .grounding import collide
from .turning import with_turn

_TOUCHING = 0.035  # of the leg's length: a sole this low may be in contact
_CUT_FADE = 0.45  # seconds
_BITE_DEPTH = 0.12  # metres into the target at an attack's range, so that a small error still strikes
_LOST_LUNGE = 0.1  # metres that a lunge loses while it blends in from standing
_SLIDING = 1.3  # metres a second: a low foot that moves faster is stepping, not standing


@dataclass(frozen=True)
class Clip:
    """Evenly spaced samples from progress 0 to 1, in place: the root's travel and turn are kept apart."""

    pose: Pose
    travel: Array  # (F, 3) metres from the first sample
    yaws: Array  # (F, 1) radians that the root has turned
    contacts: Array  # (F, legs)
    # (F, legs) for a gait, seconds of travel by which each foot leads its mean place. For an attack, metres by which
    # it leads its first place, which is the share of a longer or shorter lunge that falls to it. Otherwise 0.
    stride: Array

    def pose_at(self, progress: Array) -> Pose:
        return self.pose.resampled(progress * (len(self.travel) - 1))

    def at(self, values: Array, progress: Array) -> Array:
        """Rows of one of this clip's arrays, interpolated at `progress` (N,)."""
        samples = np.linspace(0, 1, len(values))
        return np.stack([np.interp(progress, samples, column) for column in values.T.astype(float)], axis=-1)


@dataclass(frozen=True)
class Library:
    body: Body
    clips: tuple[Clip, ...]  # the first performance of each of the body's actions, in their order
    credit: str
    more_clips: Mapping[int, tuple[Clip, ...]] = field(default_factory=dict)  # its other performances, by its id

    def performances(self, action: Action) -> tuple[Clip, ...]:
        return self.clips[self.body.actions.index(action)], *self.more_clips.get(action.id, ())

    def clip_of(self, now: Playing) -> Clip:
        return self.performances(now.action)[now.performance]

    def with_action(self, action: Action) -> "Library":
        """With this description of an action that it has."""
        actions = tuple(action if each.id == action.id else each for each in self.body.actions)
        return replace(self, body=replace(self.body, actions=ActionSet(self.body.name, actions)))

    def with_performances(self, action: Action, marked: Sequence[tuple[str, Clip]]) -> "Library":
        """With more performances of an action, each after its mark. An action that it does not have is added."""
        marks, clips = zip(*marked, strict=True)
        library = self
        known = next((each for each in self.body.actions if each.id == action.id), None)
        if known is None:
            actions = ActionSet(self.body.name, (*self.body.actions, action))
            library = replace(self, body=replace(self.body, actions=actions), clips=(*self.clips, clips[0]))
            action, more = replace(action, performances=marks), clips[1:]
        else:
            action = replace(known, performances=(*known.marks, *marks))
            more = (*self.performances(known)[1:], *clips)
        for clip in clips:
            action = _with_jolts(self.body.skeleton, action, clip)
        return replace(library.with_action(action), more_clips={**self.more_clips, action.id: more})


def build_library(recipe: Recipe, rig: RigMotion) -> Library:
    skeleton = build_skeleton(recipe, rig)
    actions, clips = zip(*(build_move(recipe, rig, skeleton, move) for move in recipe.moves), strict=True)
    return Library(Body(recipe.body, skeleton, ActionSet(recipe.body, actions)), clips, recipe.credit)


def with_ranges(libraries: tuple[Library, ...]) -> tuple[Library, ...]:
    """Records in each attack how far away the other body may stand and still be struck."""
    idles = [(each.body, each.clips[each.body.actions.index(each.body.actions.idle)]) for each in libraries]
    return with_ranges_against(libraries[0], *idles[1]), with_ranges_against(libraries[1], *idles[0])


def with_ranges_against(own: Library, other: Body, idle: Clip) -> Library:
    actions = tuple(
        replace(action, impact=furthest_impact(own, other, idle, action, clip)) if action.impact else action
        for action, clip in zip(own.body.actions, own.clips, strict=True)
    )
    return replace(own, body=replace(own.body, actions=ActionSet(own.body.name, actions)))


def furthest_impact(
    own: Library,
    other: Body,
    idle: Clip,
    action: Action,
    clip: Clip,
    bite: float = _BITE_DEPTH,
    parts: Array | None = None,
) -> Impact:
    """The impact, moved by a few hundredths of a second if it then strikes from further away.

    At its range it goes `bite` metres into these `parts` of the other, or else into any.
    """
    impact, attacker, target = action.impact, own.body.skeleton, other.skeleton
    assert impact is not None
    moments = impact.progress + np.array(sorted(np.linspace(-0.08, 0.08, 33), key=abs)) / action.seconds
    swings = pose_points(attacker, replace(clip.pose_at(moments), root=clip.at(clip.travel, moments)))
    distances = np.arange(0.5, 8.0, 0.05)
    stance = pose_points(target, idle.pose_at(np.linspace(0, 1, 6))) * [-1, 1, -1] + distances[:, None, None, None] * [
        0,
        0,
        1,
    ]
    parts = target.flesh if parts is None else parts
    part = np.array([attacker.names.index(impact.part)])
    gaps = capsule_gaps(attacker, swings[:, None, None], part, target, stance, parts).min((3, 4)).max(2)
    # A lunge stops at the opponent, so what it would strike by going on does not count.
    gaps[distances - swings[:, ROOT, 2:] < personal_space((own.body, other))] = np.inf
    ranges = np.where(gaps <= max(-bite, gaps.min()), distances, 0.0).max(1)
    best = int((ranges >= ranges.max() - 0.1).argmax())
    return Impact(round(float(moments[best]), 4), impact.part, round(float(ranges[best]) - min(_LOST_LUNGE, bite), 2))


def reposed(skeleton: Skeleton, clip: Clip, posture: Posture) -> Clip:
    """The clip with other poses, whose feet are where they were."""
    return replace(clip, pose=fit_pose(skeleton, posture.points, np.eye(3)))


def make_clip(skeleton: Skeleton, action: Action, points: Array, yaws: Array, contacts: Array) -> Clip:
    """A clip from points (F, P, 3) on flat ground, and the root's yaw (F,)."""
    travel = points[:, ROOT] - points[0, ROOT]
    in_place = (points - points[:, :1]) @ yaw_matrix(yaws)
    stride = np.zeros(contacts.shape)
    if action.role == "travel":
        lead = in_place[:, skeleton.toes, ::2] @ np.array(action.velocity) / action.speed**2
        stride = lead - lead.mean(0)
    elif action.impact:
        stride = in_place[:, skeleton.toes, 2] - in_place[0, skeleton.toes, 2]
    return Clip(fit_pose(skeleton, in_place, np.eye(3)), travel, yaws[:, None], contacts, stride)


def build_move(recipe: Recipe, rig: RigMotion, skeleton: Skeleton, move: Move) -> tuple[Action, Clip]:
    return cleaned(skeleton, move, *source_points(recipe, rig, skeleton, move))


def cleaned(skeleton: Skeleton, move: Move, points: Array, yaws: Array, seconds: float) -> tuple[Action, Clip]:
    """A move as an action and its clip, from its rigid points (F, P, 3) and the root's yaw (F,)."""
    if move.role == "turn" and not move.gesture:
        points, yaws = with_turn(skeleton, points)
        move = move if yaws.any() else replace(move, role="display")
    if move.role in LOOP_ROLES:
        points = _closed(points)
    contacts = np.zeros((len(points), len(skeleton.legs)), bool)
    if move.role != FLY:  # there is no ground under that
        collide(skeleton, Terrain.flat(), points)
        if move.role == "travel":
            points = _paced_by_feet(skeleton, points, move.backwards)
        contacts = _find_contacts(skeleton, points, seconds, move.role)

    x, _, z = ((points[-1, ROOT] - points[0, ROOT]) / seconds).round(4).tolist()
    marks = tuple("".join("01"[int(flag)] for flag in foot) for foot in contacts.T)
    turn = round(float(np.degrees(yaws[-1])), 1)
    impact = _impact(skeleton, points, seconds, move)
    action = Action(move.name, move.id, move.role, seconds, (x, z), turn, impact, marks)
    clip = make_clip(skeleton, action, points, yaws, contacts)
    return _with_jolts(skeleton, action, clip), clip


def source_points(recipe: Recipe, rig: RigMotion, skeleton: Skeleton, move: Move) -> tuple[Array, Array, float]:
    """A move before cleaning: its rigid points (F, P, 3) from the origin on, the root's yaw (F,), and its seconds."""
    cuts = move.clip
    if isinstance(cuts, str):
        length_of_clip = round((len(rig.clips[cuts]) - 1) / SAMPLE_RATE, 4)
        cuts = (Cut(cuts, (1.0, 0.0) if move.backwards else (0.0, 1.0), move.seconds or length_of_clip),)
    seconds = round(sum(cut.seconds for cut in cuts), 4)
    # Twice the source's rate: a blade turns far enough between two frames for the interpolation to show.
    times = np.linspace(0, seconds, round(2 * SAMPLE_RATE * seconds) + 1)
    begins, pose = 0.0, None
    for cut in cuts:
        source = fit_rigid(skeleton, clip_points(recipe, rig, cut.clip, move.mirrored))
        shares = np.interp(times, (begins, begins + cut.seconds), cut.shares)
        part = fit_pose(skeleton, source, np.eye(3)).resampled(shares * (len(source) - 1))
        part = replace(part, root=part.root - part.root[0])
        if pose is not None:
            root = pose.root + part.root
            part = replace(pose.blended(part, smoothstep((times - begins) / _CUT_FADE + 0.5)), root=root)
        begins, pose = begins + cut.seconds, part
    assert pose is not None
    points, yaws = pose_points(skeleton, pose), np.zeros(len(times))
    if move.gesture:
        points, yaws = with_gesture(skeleton, points, seconds, move.gesture)
    return points, yaws, seconds


def _with_jolts(skeleton: Skeleton, action: Action, clip: Clip) -> Action:
    """Records how abruptly the action's clips, this one included, move each joint: the yardstick for pops."""
    steps = action.seconds * STEP_RATE
    found = [[np.array(action.jolts), np.array(action.twists)]] if action.jolts else []
    for offset in (0.0, 0.25, 0.5, 0.75):
        progress = np.arange(offset, steps) / steps
        pose = replace(clip.pose_at(progress), root=clip.at(clip.travel, progress))
        pose.rotations[:, ROOT] = quaternion_from(yaw_matrix(clip.at(clip.yaws, progress)[:, 0]))
        found.append([values.max(0) for values in jolts(skeleton, pose)])
    metres, degrees = np.max(found, axis=0)
    return replace(action, jolts=tuple(metres.round(3).tolist()), twists=tuple(degrees.round(1).tolist()))


def _closed(points: Array) -> Array:
    """Spreads any mismatch between a loop's last and first pose over its length."""
    local = points - points[:, :1]
    return points + np.linspace(0, 1, len(points))[:, None, None] * (local[0] - local[-1])


def _paced_by_feet(skeleton: Skeleton, points: Array, backwards: bool) -> Array:
    """A gait that starts as the left foot leads, with the root moving as fast as the standing foot needs.

    The artists tuned root speed for play, so their standing feet slide.
    """
    travel = points[-1, ROOT] - points[0, ROOT]
    direction = unit(travel) if length(travel)[0] > 1e-3 else np.array([0.0, 0.0, -1.0 if backwards else 1.0])
    steady = np.linspace(points[0, ROOT], points[-1, ROOT], len(points))
    local = (points - steady[:, None])[:-1]
    local[:, ROOT] = 0.0
    lead = local[:, skeleton.toes] @ direction
    soles = sole_clearance(skeleton, Terrain.flat(), local)
    push = (np.roll(lead, 1, axis=0) - np.roll(lead, -1, axis=0)) / 2
    standing = (soles < soles.min(0) + _TOUCHING * skeleton.leg_length) & (push > 0)
    order = (np.arange(len(points)) + (lead[:, 0] - lead[:, 1]).argmax()) % len(local)
    return local[order] + np.arange(len(points))[:, None, None] * np.median(push[standing]) * direction


def _find_contacts(skeleton: Skeleton, points: Array, seconds: float, role: str) -> Array:
    """Which feet stand (F, legs). In `points`, those are put on the ground and low moving feet are lifted clear."""
    soles = sole_clearance(skeleton, Terrain.flat(), points)
    speed = length(np.gradient(points[:, skeleton.toes, ::2], seconds / (len(points) - 1), axis=0))[..., 0]
    body_speed = length(points[-1, ROOT] - points[0, ROOT])[0] / seconds
    limit = max(0.9, 0.7 * body_speed) if role == "travel" else _SLIDING
    size = skeleton.leg_length
    contacts = (soles < np.minimum(soles.min(0), 0.03) + _TOUCHING * size) & (speed < limit)
    lift = np.where(contacts, -soles, np.maximum(0.04 * size * np.minimum(speed / limit - 0.5, 1.5) - soles, 0))
    for index, leg in enumerate(skeleton.legs):
        padded = np.pad(lift[:, index], 2, mode="wrap" if role in LOOP_ROLES else "edge")
        move_foot(skeleton, points, leg, np.convolve(padded, np.array([1, 2, 3, 2, 1]) / 9, "valid")[:, None] * UP)
    return contacts


def _impact(skeleton: Skeleton, points: Array, seconds: float, move: Move) -> Impact | None:
    if move.strikes is None:
        return None
    path = points[:, skeleton.names.index(move.strikes)]
    if move.impact is None:
        speed = length(np.gradient(path, axis=0))[:, 0]
        row = int(np.where(speed > 0.4 * speed.max(), path[:, 2] - np.abs(path[:, 0]), -np.inf).argmax())
    else:
        row = round(move.impact / seconds * (len(path) - 1))
    return Impact(round(row / (len(path) - 1), 4), move.strikes)

"""The clip library: a body's actions as cleaned motion on its own skeleton. Only training reads it."""

from dataclasses import dataclass, replace

import numpy as np

from ..world.actions import LOOP_ROLES, Action, ActionSet, Impact
from ..world.bridge import Pose, fit_pose, fit_rigid, pose_points
from ..world.cast import Body
from ..world.clearance import sole_clearance
from ..world.collider import collide
from ..world.kinematics import move_foot
from ..world.pops import jolts
from ..world.rotations import UP, Array, length, unit
from ..world.skeleton import ROOT, Skeleton
from ..world.state import STEP_RATE
from ..world.terrain import Terrain
from .gestures import with_gesture
from .recipe import Move, Recipe
from .rig_motion import SAMPLE_RATE, RigMotion
from .rigging import build_skeleton, clip_points

_TOUCHING = 0.035  # of the leg's length: a sole this low may be in contact
_SLIDING = 1.3  # metres a second: a low foot that moves faster is stepping, not standing


@dataclass(frozen=True)
class Clip:
    """Evenly spaced samples from progress 0 to 1, in place: the root's travel is kept apart."""

    pose: Pose
    travel: Array  # (F, 3) metres from the first sample
    contacts: Array  # (F, legs)
    stride: Array  # (F, legs) seconds of travel by which each foot leads its mean place; 0 but for gaits

    def pose_at(self, progress: Array) -> Pose:
        return self.pose.resampled(progress * (len(self.travel) - 1))

    def at(self, values: Array, progress: Array) -> Array:
        """Rows of one of this clip's arrays, interpolated at `progress` (N,)."""
        samples = np.linspace(0, 1, len(values))
        return np.stack([np.interp(progress, samples, column) for column in values.T.astype(float)], axis=-1)


@dataclass(frozen=True)
class Library:
    body: Body
    clips: tuple[Clip, ...]  # in the order of the body's actions
    credit: str


def build_library(recipe: Recipe, rig: RigMotion) -> Library:
    skeleton = build_skeleton(recipe, rig)
    actions, clips = zip(*(_build(recipe, rig, skeleton, move) for move in recipe.moves), strict=True)
    return Library(Body(recipe.body, skeleton, ActionSet(recipe.body, actions)), clips, recipe.credit)


def make_clip(skeleton: Skeleton, action: Action, points: Array, contacts: Array) -> Clip:
    """A clip from points (F, P, 3) that travel over flat ground without turning."""
    travel = points[:, ROOT] - points[0, ROOT]
    in_place = points - points[:, :1]
    stride = np.zeros(contacts.shape)
    if action.role == "travel":
        lead = in_place[:, skeleton.toes, ::2] @ np.array(action.velocity) / action.speed**2
        stride = lead - lead.mean(0)
    return Clip(fit_pose(skeleton, in_place, np.eye(3)), travel, contacts, stride)


def _build(recipe: Recipe, rig: RigMotion, skeleton: Skeleton, move: Move) -> tuple[Action, Clip]:
    points = clip_points(recipe, rig, move.clip, move.mirrored)
    seconds = move.seconds or round((len(points) - 1) / SAMPLE_RATE, 4)
    if move.backwards:
        points = points[::-1]
    # Twice the source's rate: a blade turns far enough between two frames for the interpolation to show.
    pose = fit_pose(skeleton, fit_rigid(skeleton, points - points[0, ROOT]), np.eye(3))
    points = pose_points(skeleton, pose.resampled(np.arange(2 * len(points) - 1) / 2))
    if move.gesture:
        points = with_gesture(skeleton, points, seconds, move.gesture)
    if move.role in LOOP_ROLES:
        points = _closed(points)
    collide(skeleton, Terrain.flat(), points)
    if move.role == "travel":
        points = _paced_by_feet(skeleton, points)
    contacts = _find_contacts(skeleton, points, seconds, move.role)

    x, _, z = ((points[-1, ROOT] - points[0, ROOT]) / seconds).round(4).tolist()
    marks = tuple("".join("01"[int(flag)] for flag in foot) for foot in contacts.T)
    action = Action(move.name, move.id, move.role, seconds, (x, z), _impact(skeleton, points, seconds, move), marks)
    clip = make_clip(skeleton, action, points, contacts)
    return _with_jolts(skeleton, action, clip), clip


def _with_jolts(skeleton: Skeleton, action: Action, clip: Clip) -> Action:
    """Records how abruptly the clip itself moves each joint: the yardstick for pops."""
    steps = action.seconds * STEP_RATE
    found = []
    for offset in (0.0, 0.25, 0.5, 0.75):
        progress = np.arange(offset, steps) / steps
        pose = replace(clip.pose_at(progress), root=clip.at(clip.travel, progress))
        found.append([values.max(0) for values in jolts(skeleton, pose)])
    metres, degrees = np.max(found, axis=0)
    return replace(action, jolts=tuple(metres.round(3).tolist()), twists=tuple(degrees.round(1).tolist()))


def _closed(points: Array) -> Array:
    """Spreads any mismatch between a loop's last and first pose over its length."""
    local = points - points[:, :1]
    return points + np.linspace(0, 1, len(points))[:, None, None] * (local[0] - local[-1])


def _paced_by_feet(skeleton: Skeleton, points: Array) -> Array:
    """A gait that starts as the left foot leads, with the root moving as fast as the standing foot needs.

    The artists tuned root speed for play, so their standing feet slide.
    """
    direction = unit(points[-1, ROOT] - points[0, ROOT])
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
        row = int(np.where(speed > 0.4 * speed.max(), path[:, 2], -np.inf).argmax())
    else:
        row = round(move.impact / seconds * (len(path) - 1))
    x, _, z = (path[row] - points[0, ROOT]).round(3).tolist()
    return Impact(round(row / (len(path) - 1), 4), move.strikes, (x, z))

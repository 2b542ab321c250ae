"""Clips as moves: open playback, on the performer's own skeleton, which no network has learned."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ....errors import ChoreographyError, suggest
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, length, rotate, smoothstep, wrap, yaw_matrix
from ...state import STEP_RATE
from ..actions import OTHER, Action, Impact, Playing
from ..bridge import Pose, neighbours
from ..skeleton import HIPS, Skeleton
from ..twist import twist_angles
from .outfit import ANY_PART, Clip
from .packed import packed, unpacking
from .postures import Posture
from .transfer import Transfer

SAMPLE_RATE = 2 * STEP_RATE
LONGEST = 120.0  # seconds
# In leg lengths.
_TOUCHING, _SLIDING = 0.04, 1.5  # the height of a sole that stands, and its speed each second
_BITE = 0.2  # that a blow at its range would go in
_ROOT_SECONDS = 0.15  # over which the root follows the hips
_RUN_UP = 4  # samples before an impact, in which the quickest part is looked for
_LEAST_TURN, _ASKEW = math.radians(35), math.radians(60)  # of the whole clip, and of its first pose


@dataclass(frozen=True, eq=False)
class Motion:
    """A Blender action on the joints of a body, with the lengths of the rig that it was made for."""

    rest: Array  # (P, 3)
    radii: Array
    hips: Array  # (F, 3) evenly spaced from its first frame to its last
    rotations: Array  # (F, P, 4)
    frames: tuple[float, float]
    seconds: float

    def to_text(self) -> str:
        arrays = {name: np.round(value, 6) for name, value in vars(self).items()}
        return packed({**arrays, "rotations": np.rint(32767 * self.rotations).astype(np.int16)})


@dataclass(frozen=True, eq=False)
class Move:
    """Evenly spaced samples from progress 0 to 1. The root's travel and turn are kept apart from the pose."""

    action: Action
    pose: Pose
    travel: Array  # (F, 4): metres, and radians
    contacts: Array  # (F, legs)

    def pose_at(self, progress: float) -> tuple[Pose, Array]:
        """One pose, and its contacts."""
        return self.pose.resampled(np.array([progress * (len(self.travel) - 1)])), _at(self.contacts, progress)

    def step(self, now: Playing) -> Array:
        """The root's (x, z, turn) on this step."""
        before = now.progress - now.stride / (self.action.seconds * STEP_RATE)
        start = (
            _at(self.travel, before % 1) - self.travel[-1] * (before < 0)
            if self.action.loops
            else _at(self.travel, max(before, 0))
        )
        end = _at(self.travel, now.progress)
        x, _, z = (end - start)[:3] @ yaw_matrix(end[3])
        return np.array([x, z, end[3] - start[3]])


@lru_cache(maxsize=64)
def read_motion(text: str, what: str) -> Motion:
    with unpacking(text, what) as arrays:
        rest, hips = (arrays[name].astype(float).reshape(-1, 3) for name in ("rest", "hips"))
        rotations = arrays["rotations"].reshape(len(hips), len(rest), 4) / 32767
        (first, last), seconds = arrays["frames"].astype(float).tolist(), float(arrays["seconds"])
        if not (len(hips) > 2 and first <= last and 0 < seconds <= LONGEST and length(rotations).min() > 0.9):
            raise ValueError("it has no length")
        return Motion(rest, arrays["radii"].astype(float).reshape(len(rest)), hips, rotations, (first, last), seconds)


def move_from(clip: Clip, where: str, body: Skeleton, own: Skeleton) -> Move:
    """Make a move of a clip, for the performer's skeleton `own`.

    An attack's range is from the root to the surface that it strikes.
    """
    if clip.motion is None:
        raise ChoreographyError(f"{where} has no motion; give it a `file`, or give the fighter a `rig`")
    motion = read_motion(clip.motion, f"the motion of {where}")
    if motion.rest.shape != body.rest.shape:
        raise ChoreographyError(f"{where} was read for another body; remove it, and add it again")
    first, last = motion.frames
    source = replace(body, rest=motion.rest, radii=motion.radii, shapes=())
    if clip.impact is not None and not first < clip.impact <= last:
        raise ChoreographyError(
            f"{where}: its impact is on frame {clip.impact:g}; choose one after {first:g}, up to {last:g}"
        )
    if clip.part is not None and clip.part not in (ANY_PART, *own.names[HIPS:]):
        raise ChoreographyError(f"{where}: no part {clip.part!r}; {suggest(clip.part, own.names[HIPS:])}")
    posture = _facing_ahead(Posture.of(source, motion.hips, motion.rotations))
    posture.hips = posture.hips - UP * np.percentile(
        (posture.points[:, source.flesh, 1] - source.radii[source.flesh]).min(1), 15
    )
    if clip.loop:
        posture.hips = posture.hips + _pace_of_feet(posture, motion.seconds)
    if clip.impact is not None or clip.part is not None:
        role = "attack"
    elif clip.loop:
        role = OTHER
    else:
        role = "display"
    action = Action(clip.name, clip.id, role, motion.seconds)
    moment = None if clip.impact is None else (clip.impact - first) / (last - first)
    return make_move(
        action,
        Transfer(source, own)(posture),
        standing_feet(posture, motion.seconds),
        moment,
        None if clip.part == ANY_PART else clip.part,
    )


def make_move(action: Action, posture: Posture, contacts: Array, moment: float | None, part: str | None) -> Move:
    """Make a move of a `posture` that has the travel in its hips.

    For an attack without a `moment` or a `part`, those are found from its motion.
    """
    skeleton = posture.skeleton
    points = posture.points
    count = len(posture.hips)
    thighs = skeleton.leg_joints[0]
    hips_travel = points[:, thighs].mean(1) - skeleton.rest[thighs].mean(0)
    under = _smoothed(hips_travel, action.seconds) * LEVEL
    turn = float(wrap(_heading(posture, -1) - _heading(posture, 0))) if not action.loops else 0.0
    yaws = turn * (abs(turn) > _LEAST_TURN) * smoothstep(np.linspace(0, 1, count))
    back = yaw_matrix(-yaws)
    in_place = Posture(skeleton, rotate(back, posture.hips - under), back[:, None] @ posture.turns)
    in_place.turns[:, 0] = np.eye(3)
    pose = Pose(0 * under, in_place.hips, in_place.rotations)
    x, _, z = ((under[-1] - under[0]) / action.seconds).tolist()
    twists = np.degrees(np.unwrap(twist_angles(skeleton, pose), axis=0))
    action = replace(
        action,
        velocity=(round(x, 3), round(z, 3)),
        turn=round(math.degrees(yaws[-1]), 1),
        impact=_impact(skeleton, points - under[0], moment, part) if action.role == "attack" else None,
        contacts=tuple("".join("01"[int(flag)] for flag in foot) for foot in contacts.T),
        jolts=tuple(length(_bends(points))[..., 0].max(0, initial=0.0).round(3).tolist()),
        twists=tuple(np.abs(_bends(twists)).max(0, initial=0.0).round(1).tolist()),
    )
    return Move(action, pose, np.c_[under - under[0], yaws], contacts * 1.0)


def standing_feet(posture: Posture, seconds: float) -> Array:
    """(F, legs)"""
    skeleton, feet = posture.skeleton, posture.points[:, posture.skeleton.feet]
    heights = feet[..., 1] - skeleton.rest[skeleton.feet, 1]
    speeds = length(np.gradient(feet * LEVEL, seconds / (len(feet) - 1), axis=0))[..., 0]
    return (heights.min(2) < _TOUCHING * skeleton.leg_length) & (speeds.min(2) < _SLIDING * skeleton.leg_length)


def _impact(skeleton: Skeleton, points: Array, moment: float | None, part: str | None) -> Impact:
    """Find when an attack strikes, with which part, and how far from the root.

    By default the weapon strikes, or else the end of the body that is quickest; and it does so far ahead.
    """
    speeds = length(np.gradient(points, axis=0))[..., 0]
    rows = slice(None)
    if moment is not None:
        impact_row = round(moment * (len(points) - 1))
        rows = slice(max(impact_row - _RUN_UP, 0), impact_row + 1)
    if part:
        joint = skeleton.names.index(part)
    elif skeleton.weapon_points:
        joint = len(skeleton.names) - 1
    else:
        ends = skeleton.leaves
        top_speeds = speeds[rows][:, ends].max(0)
        ahead = points[rows][:, ends, 2].max(0).clip(0) / skeleton.leg_length
        joint = int(ends[(top_speeds * (1 + ahead)).argmax()])
    if moment is None:
        fast = np.convolve(speeds[:, joint] > 0.4 * speeds[:, joint].max(), np.ones(3), "same") > 0
        moment = max(int(np.where(fast, points[:, joint, 2], -np.inf).argmax()), 1) / (len(points) - 1)
    bite = _BITE * min(skeleton.leg_length, skeleton.lengths[joint])
    reach = float(length(_at(points[:, joint], moment) * LEVEL)[0]) - bite
    return Impact(round(moment, 5), skeleton.names[joint], round(reach, 3))


def _facing_ahead(posture: Posture) -> Posture:
    """Captured motion may begin in any direction. A stance that is only half turned is meant so."""
    heading = _heading(posture, 0)
    back = yaw_matrix(-heading * (abs(heading) > _ASKEW))
    turned = Posture(posture.skeleton, posture.hips @ back.T, back @ posture.turns)
    turned.turns[:, 0] = np.eye(3)
    return turned


def _heading(posture: Posture, row: int) -> float:
    """Of the hips; 0 while they lie on their side."""
    x, y, z = posture.turns[row, HIPS, :, 0].tolist()
    return math.atan2(-z, x) * (abs(y) < 0.7)


def _pace_of_feet(posture: Posture, seconds: float) -> Array:
    """(F, 3) the travel with which the standing feet of a gait that was made in place stay put."""
    skeleton, toes = posture.skeleton, posture.points[:, posture.skeleton.toes]
    low = toes[1:, :, 1] <= np.percentile(toes[..., 1], 30)
    pace = -np.median(np.diff(toes, axis=0)[low], axis=0) * LEVEL if low.any() else np.zeros(3)
    moving = length(pace)[0] * (len(toes) - 1) / seconds > 0.15 * skeleton.leg_length
    return np.arange(len(toes))[:, None] * pace * moving


def _smoothed(values: Array, seconds: float) -> Array:
    """Along the first axis. The ends stay where they are."""
    sigma = _ROOT_SECONDS * (len(values) - 1) / seconds
    reach = min(math.ceil(3 * sigma), len(values) - 1)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(values, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return np.array([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T]).T


def _bends(values: Array) -> Array:
    """Second differences over a step."""
    apart = SAMPLE_RATE // STEP_RATE
    return values[2 * apart :] - 2 * values[apart:-apart][: max(len(values) - 2 * apart, 0)] + values[: -2 * apart]


def _at(values: Array, progress: float) -> Array:
    before, after, share = neighbours(np.array(progress * (len(values) - 1)), len(values))
    return values[before] + share * (values[after] - values[before])

"""Clips as moves: open playback, on the performer's own skeleton, which no network has learned."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....errors import ChoreographyError, suggest
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, length, unit, yaw_matrix
from ...state import STEP_RATE
from ..actions.action import FLY, LOOP_ROLES, OTHER, Action, Impact
from ..actions.playing import Playing
from ..bridge import Pose, neighbours, pose_points
from ..naming.bone_names import side_of
from ..skeleton import HIPS, Skeleton
from ..twist import twist_angles
from . import cycles
from .motions import SAMPLE_RATE, Motion, read_motion
from .outfit import ANY_PART, Clip
from .postures import Posture
from .root_paths import going_round, heading_of, root_path, turned
from .transfer import Transfer

# In leg lengths.
_TOUCHING, _SLIDING = 0.04, 1.5  # the height of a sole that stands, and its speed each second
_BITE = 0.2  # that a blow at its range would go in
_RUN_UP = 4  # samples before an impact, in which the quickest part is looked for
_WIND_UP = 6  # samples at the start of an attack, in which it cannot strike yet
_FAST = 0.4  # of its top speed, from which a part is swinging
_ASKEW = math.radians(60)  # of a clip's first pose, beyond which it was not meant to face ahead
_GAIT_SLIDING = 0.6  # of a gait's speed, under which a low foot stands
_ON_ITS_FEET = ("idle", "guard", "travel", "turn")  # roles
_FLICKER = 2  # samples. A shorter touch of a gait's foot, or gap in one, does not count
_LONGEST_STRIDE = 1.4  # times a gait's own


@dataclass(frozen=True, eq=False)
class Move:
    """Evenly spaced samples from progress 0 to 1. The root's travel and turn are kept apart from the pose."""

    action: Action
    pose: Pose
    travel: Array  # (F, 4): metres, and radians
    contacts: Array  # (F, legs)
    skeleton: Skeleton

    def pose_at(self, progress: float, pace: float | None = None) -> tuple[Pose, Array]:
        """One pose, and its contacts. A gait's stride suits the `pace` of the feet, in metres a second."""
        pose = self.pose.resampled(np.array([progress * (len(self.travel) - 1)]))
        if pace is not None and self.action.role == "travel":
            pose = self._with_stride_for(pose, pace)
        return pose, _at(self.contacts, progress)

    def step(self, now: Playing) -> Array:
        """The root's (x, z, turn) on this step. A gait asks for its own speed, and then follows the one it gets."""
        if self.action.role == "travel":
            return np.array([*self.action.velocity, 0.0]) / STEP_RATE
        before = now.progress - now.stride / (self.action.seconds * STEP_RATE)
        start = (
            _at(self.travel, before % 1) - self.travel[-1] * (before < 0)
            if self.action.loops
            else _at(self.travel, max(before, 0))
        )
        end = _at(self.travel, now.progress)
        x, _, z = (end - start)[:3] @ yaw_matrix(end[3])
        return np.array([x, z, end[3] - start[3]])

    def _with_stride_for(self, pose: Pose, pace: float) -> Pose:
        """Lengthen or shorten the stride by what the cadence leaves of a change of speed."""
        stretch = min(pace / (self.action.speed * self.action.cadence(pace)), _LONGEST_STRIDE)
        direction = unit(self.travel[-1, :3])
        posture = Posture.of(self.skeleton, pose.hips, pose.rotations)
        points, legs = posture.points, self.skeleton.legs
        ankles = points[:, self.skeleton.leg_joints[2]]
        leads = (points[:, self.skeleton.toes] - self._mean_toes) @ direction
        posture.reach(legs, points, ankles + (stretch - 1) * leads[..., None] * direction, posture.hinges(legs, points))
        return Pose(pose.root, posture.hips, posture.rotations)

    @cached_property
    def _mean_toes(self) -> Array:
        return pose_points(self.skeleton, self.pose)[:-1, self.skeleton.toes].mean(0)


class Prepared(NamedTuple):
    """A clip on the skeleton that it was made for: on the ground, facing ahead, and with its travel in its hips."""

    motion: Motion
    posture: Posture
    first_row: int = 0  # of the motion, with which a gait or a wingbeat begins


def move_from(clip: Clip, where: str, body: Skeleton, own: Skeleton) -> Move:
    """Make a move of a clip, for the performer's skeleton `own`.

    An attack's range is from the root to the surface that it strikes.
    """
    motion, posture, _ = prepared(clip, where, body)
    first, last = motion.frames
    if clip.impact is not None and not first < clip.impact <= last:
        raise ChoreographyError(
            f"{where}: its impact is on frame {clip.impact:g}; choose one after {first:g}, up to {last:g}"
        )
    if clip.part is not None and clip.part not in (ANY_PART, *own.names[HIPS:]):
        raise ChoreographyError(f"{where}: no part {clip.part!r}; {suggest(clip.part, own.names[HIPS:])}")
    action = Action(clip.name, clip.id, _role_of(clip), motion.seconds)
    contacts = _stepping_feet if action.role == "travel" else standing_feet
    moment = None if clip.impact is None else (clip.impact - first) / (last - first)
    return make_move(
        action,
        Transfer(posture.skeleton, own)(posture),
        contacts(posture, motion.seconds),
        moment,
        None if clip.part == ANY_PART else clip.part,
    )


def prepared(clip: Clip, where: str, body: Skeleton) -> Prepared:
    """Read a clip's motion for a `body`, and make it fit for its role. `where` names the clip in errors."""
    if clip.motion is None:
        raise ChoreographyError(f"{where} has no motion; give it a `file`, or give the fighter a `rig`")
    motion = read_motion(clip.motion, f"the motion of {where}")
    if motion.rest.shape != body.rest.shape:
        raise ChoreographyError(f"{where} was read for another body; remove it, and add it again")
    source = replace(body, rest=motion.rest, radii=motion.radii, shapes=())
    posture = _facing_ahead(Posture.of(source, motion.hips, motion.rotations), clip.role)
    bearing = np.setdiff1d(source.flesh, source.wing_joints)  # a wing may trail on the ground, and holds nothing up
    if clip.role in _ON_ITS_FEET:  # and so may a tail
        bearing = np.unique(source.feet)
    lowest = (posture.points[:, bearing, 1] - source.radii[bearing]).min(1)
    posture.hips = posture.hips - UP * np.percentile(lowest, 15)
    if clip.role == "travel":
        return _as_gait(motion, posture, where)
    if clip.role == FLY:
        return _as_wingbeat(motion, posture)
    if clip.role in LOOP_ROLES:
        return Prepared(motion, cycles.closed(posture))
    if clip.role == "turn":
        return Prepared(motion, going_round(posture, where))
    if clip.loop:
        posture.hips = posture.hips + _pace_of_feet(posture, motion.seconds)
    return Prepared(motion, posture)


def make_move(action: Action, posture: Posture, contacts: Array, moment: float | None, part: str | None) -> Move:
    """Make a move of a `posture` that has the travel in its hips.

    For an attack without a `moment` or a `part`, those are found from its motion.
    """
    skeleton = posture.skeleton
    points = posture.points
    under, yaws = root_path(action, posture)
    in_place = turned(Posture(skeleton, posture.hips - under, posture.turns), -yaws)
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
    return Move(action, pose, np.c_[under - under[0], yaws], contacts * 1.0, skeleton)


def standing_feet(posture: Posture, seconds: float) -> Array:
    """(F, legs)"""
    skeleton = posture.skeleton
    heights = posture.points[:, skeleton.feet, 1] - skeleton.rest[skeleton.feet, 1]
    is_low = heights.min(2) < _TOUCHING * skeleton.leg_length
    return is_low & (_foot_speeds(posture, seconds) < _SLIDING * skeleton.leg_length)


def _stepping_feet(posture: Posture, seconds: float) -> Array:
    """Return a gait's standing feet (F, legs). Each comes down in every cycle, even if the artist's stays too high."""
    speed = length(posture.hips[-1] - posture.hips[0])[0] / seconds
    is_slow = _foot_speeds(posture, seconds) < _GAIT_SLIDING * speed
    contacts = (cycles.low_feet(posture.skeleton, posture.points) & is_slow)[:-1]
    neighbouring = [np.roll(contacts, shift, axis=0) for shift in range(-_FLICKER, _FLICKER + 1)]
    steady = np.mean(neighbouring, axis=0) > 0.5
    steady |= contacts & ~steady.any(0)  # a foot that touches only briefly keeps that touch
    return np.concatenate([steady, steady[:1]])


def _foot_speeds(posture: Posture, seconds: float) -> Array:
    """Return the metres a second (F, legs) at which the slowest point of each foot moves over the ground."""
    feet = posture.points[:, posture.skeleton.feet] * LEVEL
    return length(np.gradient(feet, seconds / (len(feet) - 1), axis=0))[..., 0].min(2)


def _role_of(clip: Clip) -> str:
    """A clip that has none of its own is only keyed, and gets the role that plays as its other fields ask."""
    if clip.role:
        return clip.role
    if clip.impact is not None or clip.part is not None:
        return "attack"
    return OTHER if clip.loop else "display"


def _as_gait(motion: Motion, posture: Posture, where: str) -> Prepared:
    velocity = cycles.gait_velocity(posture, motion.seconds)
    if not velocity.any():
        raise ChoreographyError(f"{where}: its feet do not step; give it another role than travel")
    cycle = cycles.closed(posture)
    row = cycles.left_foot_leading(cycle, velocity)
    travel = np.linspace(0, motion.seconds, len(cycle.hips))[:, None] * velocity
    gait = Posture(posture.skeleton, cycles.begun_at(cycle.hips, row) + travel, cycles.begun_at(cycle.turns, row))
    return Prepared(motion, gait, row)


def _as_wingbeat(motion: Motion, posture: Posture) -> Prepared:
    """It begins with the wings at their highest, whether those are joints of the body or other bones of the rig."""
    cycle = cycles.closed(posture)
    raised = np.zeros(len(cycle.hips))
    if motion.bones:  # a left wing rises as it turns about the forward axis, and a right one as it turns back
        turns = motion.bones.rotations
        raised += (np.sign(turns[..., 0]) * turns[..., 3]) @ [side_of(name) for name in motion.bones.names]
    for top in (*(wing.shoulder for wing in cycle.skeleton.wings), *(arm.upper for arm in cycle.skeleton.arms)):
        raised += cycle.turns[:, top, 1, 0] * np.sign(cycle.skeleton.rest[top, 0])
    row = int(raised[:-1].argmax())
    begun = Posture(cycle.skeleton, cycles.begun_at(cycle.hips, row), cycles.begun_at(cycle.turns, row))
    return Prepared(motion, begun, row)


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
        moment = _striking_row(speeds[:, joint], points[:, joint, 2]) / (len(points) - 1)
    bite = _BITE * min(skeleton.leg_length, skeleton.lengths[joint])
    reach = float(length(_at(points[:, joint], moment) * LEVEL)[0]) - bite
    return Impact(round(moment, 5), skeleton.names[joint], round(reach, 3))


def _striking_row(speeds: Array, ahead: Array) -> int:
    """Return where a part is furthest `ahead` in its main swing. The wind-up may be quick and far ahead too."""
    is_fast = np.convolve(speeds > _FAST * speeds.max(), np.ones(3), "same") > 0
    is_fast[: min(_WIND_UP, len(speeds) // 3) or 1] = False
    if not is_fast.any():
        return max(int(speeds.argmax()), 1)
    swings = np.cumsum(~is_fast)  # the rows of one swing share a number
    main = swings[np.where(is_fast, speeds * ahead, -np.inf).argmax()]
    return int(np.where(is_fast & (swings == main), ahead, -np.inf).argmax())


def _facing_ahead(posture: Posture, role: str | None) -> Posture:
    """Captured motion may begin in any direction. A stance that is only half turned is meant so."""
    heading = heading_of(posture, -1 if role == "rise" else 0)
    names = posture.skeleton.names
    if role == "travel" and "head" in names:  # a strafe's hips turn along its way, while its head looks ahead
        heading = min(heading, heading_of(posture, 0, names.index("head")), key=abs)
    return turned(posture, np.full(len(posture.hips), -heading if abs(heading) > _ASKEW else 0.0))


def _pace_of_feet(posture: Posture, seconds: float) -> Array:
    """(F, 3) the travel with which the standing feet of a gait that was made in place stay put."""
    skeleton, toes = posture.skeleton, posture.points[:, posture.skeleton.toes]
    low = toes[1:, :, 1] <= np.percentile(toes[..., 1], 30)
    pace = -np.median(np.diff(toes, axis=0)[low], axis=0) * LEVEL if low.any() else np.zeros(3)
    moving = length(pace)[0] * (len(toes) - 1) / seconds > 0.15 * skeleton.leg_length
    return np.arange(len(toes))[:, None] * pace * moving


def _bends(values: Array) -> Array:
    """Second differences over a step."""
    apart = SAMPLE_RATE // STEP_RATE
    return values[2 * apart :] - 2 * values[apart:-apart][: max(len(values) - 2 * apart, 0)] + values[: -2 * apart]


def _at(values: Array, progress: float) -> Array:
    before, after, share = neighbours(np.array(progress * (len(values) - 1)), len(values))
    return values[before] + share * (values[after] - values[before])

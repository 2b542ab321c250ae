"""What props and bows ask of a pose: an archer leans into its aim, and the knees bend for a prop on the floor."""

from collections.abc import Sequence

import numpy as np

from ..body.neck import neck_of
from ..body.performers.handling.moves import NOCKED
from ..body.performers.postures import Posture
from ..body.ranged.names import SHOOT
from ..body.skeleton import HIPS, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fighters, RawPose
from ..geometry.arrays import Array
from ..geometry.rotations import UP, about_axis, length, ramp
from ..planner.commands import Command
from ..planner.step_notes import Holding
from .aiming import free_arc, middle_of, pitch_of, shoulder_of
from .arcs import Arc, usual_seconds

_STEEPEST_AIM = 0.9  # radians, up or down
_LOWERED = 0.75  # the progress of a shot from which the archer straightens up
# For a prop on the floor. One that lies higher needs less, and from the hips' height none.
_SQUAT = 0.5  # leg lengths that the hips go down
_SITTING_BACK = 0.12  # and back
_HIP_HINGE = 0.45  # radians forwards
_BOW = 0.35  # and so many more along the spine


def handling(setting: Setting, fighters: Fighters, index: int, pose: RawPose, command: Command) -> RawPose:
    """The networks' `pose`, with the aim or the stoop that this step needs."""
    skeleton, now = setting.skeletons[index], fighters.actions.playing[index]
    aiming = sum(share * _aiming_share(each.progress) for each, share in now.layers if each.action.name == SHOOT)
    if aiming:
        pitch = np.clip(_pitch(setting, fighters, index, command), -_STEEPEST_AIM, _STEEPEST_AIM)
        pose = _bent(skeleton, pose, 0.0, -aiming * float(pitch))
    stoop = max((pin.share * _lowness(setting, fighters, index, pin) for pin in command.notes.pins), default=0.0)
    if stoop and not now.action.is_down:
        hips = pose.hips - stoop * skeleton.leg_length * (_SQUAT * UP + [0.0, 0.0, _SITTING_BACK])
        pose = _bent(skeleton, pose, stoop * _HIP_HINGE, stoop * _BOW, hips)
    return pose


def _aiming_share(progress: float) -> float:
    return ramp(progress, 0.0, NOCKED) * (1 - ramp(progress, _LOWERED, 1.0))


def _pitch(setting: Setting, fighters: Fighters, index: int, command: Command) -> float:
    start = shoulder_of(setting, fighters, index)
    if not command.launches:
        return pitch_of(free_arc(setting, fighters, index, start)[0])
    keyed = command.launches[0]
    mark = middle_of(setting, fighters, keyed.blow.on, keyed.bones)
    seconds = usual_seconds(float(length(mark - start)[0]), True, setting.bodies[index].scale)
    return pitch_of(Arc.between(start, mark, seconds))


def _lowness(setting: Setting, fighters: Fighters, index: int, pin: Holding) -> float:
    """From 1 for a pin on a prop at the fighter's feet, to 0 for one as high as its hips, or on anything else."""
    if not pin.mark.choices:
        return 0.0
    height = pin.mark.among(fighters.postures.points)[1] - fighters.roots.place[index, 1]
    return float(np.clip(1 - height / setting.skeletons[index].leg_length, 0.0, 1.0))


def _bent(skeleton: Skeleton, pose: RawPose, hinge: float, bow: float, hips: Array | None = None) -> RawPose:
    """Tip the trunk forwards by so many radians at the hips and along the spine, and put the `hips` elsewhere.

    The feet stay where they are, and the arms go on hanging as they did unless it aims with them.
    """
    posture = Posture.of(skeleton, pose.hips[None], pose.rotations[None])
    ankles = posture.points[:, skeleton.leg_joints[2]]
    spine = neck_of(skeleton).spine
    posture.turns[:, [HIPS, *skeleton.subtrees[spine[0]]]] = _tipped(
        hinge, posture, [HIPS, *skeleton.subtrees[spine[0]]]
    )
    for joint in spine.tolist():
        posture.turns[:, skeleton.subtrees[joint]] = _tipped(bow / len(spine), posture, skeleton.subtrees[joint])
    if hips is not None:
        posture.hips = hips[None]
        for arm in skeleton.arms:
            posture.turns[:, skeleton.subtrees[arm.upper]] = _tipped(
                -hinge - bow, posture, skeleton.subtrees[arm.upper]
            )
        points = posture.points
        posture.reach(skeleton.legs, points, ankles, posture.hinges(skeleton.legs, points))
    return RawPose(posture.hips[0].copy(), np.ascontiguousarray(posture.rotations[0]), pose.contacts)


def _tipped(radians: float, posture: Posture, joints: Sequence[int] | Array) -> Array:
    return about_axis((1, 0, 0), radians) @ posture.turns[:, joints]

"""Fighting with a spear, made on a boxer's stance and lunges: the left side leads, and the right hand drives."""

import numpy as np

from ...world.body.bridge import Pose
from ...world.body.performers.outfit import FIRST_MOVE
from ...world.body.performers.weapons import weapon_arm
from ...world.body.skeleton import HIPS, Skeleton
from ...world.body.ways import SPEAR
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import frame_from, transposed
from .brawling import Made
from .staging import Stage, bump, pose_of, times_in

THRUSTS = (
    Made(FIRST_MOVE + 10, "thrust", "attack", 1.0, 0.5, (SPEAR,), step=0.42),
    Made(FIRST_MOVE + 11, "long_thrust", "attack", 1.3, 0.62, (SPEAR,), step=0.8),
    Made(FIRST_MOVE + 12, "high_thrust", "attack", 1.15, 0.58, (SPEAR,), step=0.5),
)
# A hold is the right wrist's place from the hips in leg lengths, and then the way that the point goes.
READY = np.array([-0.2, 0.1, 0.02, 0.1, 0.2, 1.0])
ACROSS = np.array([-0.26, 0.16, 0.22, 0.75, 0.62, 0.3])  # a guard
_DRAWN_BACK = np.array([-0.22, 0.14, -0.2, 0.08, 0.1, 1.0])
_THRUST = np.array([-0.1, 0.36, 0.46, 0.04, 0.03, 1.0])
_HIGH_DRAWN_BACK = np.array([-0.24, 0.3, -0.14, 0.08, 0.2, 1.0])
_HIGH_THRUST = np.array([-0.1, 0.5, 0.46, 0.04, 0.1, 1.0])
_STRIKE_SECONDS = 0.24
_ELBOW_POINTS = np.array([-0.6, -0.5, -0.7])


def holding(stage: Stage, pose: Pose, holds: Array) -> Pose:
    """The poses (F) with the spear in these `holds` (F, 6), or all in one. The second hand is put on it as it plays."""
    skeleton, posture = stage.skeleton, stage.posture(pose)
    arm = weapon_arm(skeleton)
    holds = np.broadcast_to(holds, (len(pose.hips), 6))
    posture.place_end(arm, posture.points[:, HIPS] + skeleton.leg_length * holds[:, :3], _ELBOW_POINTS)
    points = posture.points
    forearm = points[:, arm.end] - points[:, arm.middle]
    hand = frame_from(holds[:, 3:], forearm - [0.0, 0.1 * skeleton.leg_length, 0.0]) @ _hand_from_rest(skeleton)
    posture.turns[:, skeleton.subtrees[arm.end]] = hand[:, None]
    return pose_of(posture)


def thrusting(stage: Stage, made: Made, jab: Pose) -> Pose:
    """The poses of a `jab` with that move's timing, as a thrust. The left arm keeps its guard."""
    times = times_in(made.seconds)
    strikes = made.moment - _STRIKE_SECONDS
    is_high = made is THRUSTS[-1]
    drawn = bump(times, (0.0, strikes), (strikes, made.moment))[:, None]
    thrust = bump(times, (strikes, made.moment + 0.04), (made.moment + 0.12, made.seconds))[:, None]
    holds = READY + drawn * ((_HIGH_DRAWN_BACK if is_high else _DRAWN_BACK) - READY)
    return holding(stage, jab, holds + thrust * ((_HIGH_THRUST if is_high else _THRUST) - READY))


def _hand_from_rest(skeleton: Skeleton) -> Array:
    return transposed(frame_from(skeleton.offsets[-1], skeleton.offsets[weapon_arm(skeleton).end]))

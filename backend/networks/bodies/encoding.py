"""What a body's networks read and write, as numbers. Training and playing both go through these."""

import math
from collections.abc import Sequence

import numpy as np

from ...world.body.actions.action_set import ActionSet
from ...world.body.actions.playing import MAX_LAYERS, Playing
from ...world.body.bridge import Pose
from ...world.body.performers.outfit import is_clip
from ...world.body.skeleton import HIPS, Skeleton
from ...world.body.ways import STYLE_SIZE
from ...world.fighters.gaze import Gaze
from ...world.fighters.recoil import SWAY_SIZE
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import length, matrix_from, transposed
from ...world.solver.compiling import compiled
from ...world.solver.vectors import clamp
from ...world.terrain.patch import PATCH_SIZE, patch_points

PICKS = 2 * MAX_LAYERS  # rows of a knot table that one step weighs
TIMING_SIZE = 4
MOVE_UNIT = 0.1  # metres or radians a step, for an output of 1 from the root's head
ROOT_OUTPUTS = 9  # for each of x, z and turn: a steady part, a part by stride, and how much of the last step is kept
SENSED_SIZE = PATCH_SIZE + 8 + TIMING_SIZE + SWAY_SIZE + 4  # what PoseGPT is told of the fight
_HIGHEST_AIM = 2.5  # metres
_LARGEST = 5.0  # of any input
_STEEPEST = 0.15 + 1.0 * length(patch_points(np.zeros(3), np.zeros(())))[:, 0]


class Knots:
    """Where the evenly spaced knots of each action's performances lie in a network's table."""

    def __init__(self, actions: ActionSet, per_second: int) -> None:
        self.places: dict[tuple[int, int], tuple[int, int]] = {}  # by id and performance: its first row and its spans
        self.count = 0
        for action in actions:
            spans = math.ceil(action.seconds * per_second)
            for performance in range(len(action.marks)):
                self.places[action.id, performance] = self.count, spans
                self.count += spans + 1
        self._idle = actions.idle.id

    def picks(self, layers: Sequence[tuple[Playing, float]]) -> list[float]:
        """PICKS row numbers, each followed by its weight. A clip has the rows of what it is like, or else of idle."""
        picks: list[float] = []
        for now, share in layers:
            first, span = self.place_of(now)
            below = min(int(now.progress * span), span - 1)
            onward = share * (now.progress * span - below)
            picks += (first + below, share - onward, first + below + 1, onward)
        return picks + [0.0] * (2 * PICKS - len(picks))

    def place_of(self, now: Playing) -> tuple[int, int]:
        """The first row of what is playing, and its number of spans."""
        return self.places[self._known_as(now)]

    def _known_as(self, now: Playing) -> tuple[int, int]:
        if not is_clip(now.action):
            return now.action.id, now.performance
        return self._idle if now.action.like is None else now.action.like, 0


def timing(now: Playing) -> list[float]:
    return [now.stride, 1 - now.blend, math.log(now.speed), now.age == 0]


def blow_inputs(now: Playing, sway: Sequence[float], aim: Sequence[float], gaze: Gaze) -> list[float]:
    """The blow that it has taken, the lowest and highest that its own should land, and where it looks."""
    attacking = sum([share for each, share in now.layers if each.action.impact])
    low, high = [min(max(each, 0.0), _HIGHEST_AIM) for each in aim]
    aiming = attacking * low, attacking * (_HIGHEST_AIM - high)
    return [*[2 * each for each in sway], *aiming, 3 * gaze.yaw, 5 * gaze.pitch]


def shown_style(now: Playing) -> list[float]:
    """The styles of the actions that show, and last how much they lunge, mixed by their shares."""
    mixed = [0.0] * (STYLE_SIZE + 1)
    for each, share in now.layers:
        for column, value in enumerate((*each.style, 2 * (each.lunge - 1))):
            mixed[column] += share * value
    return mixed


def pose_inputs(patch: Array, motion: Array, last_motion: Array, now: Playing, blows: Sequence[float]) -> Array:
    """What is sensed, and then the style."""
    return _limited(patch, _STEEPEST, motion, last_motion, np.array([*timing(now), *blows, *shown_style(now)], float))


@compiled
def _limited(patch: Array, steepest: Array, motion: Array, last_motion: Array, others: Array) -> Array:
    """All in one row. A rock or a pit is no footing, so the heights are kept to those of the `steepest` slope."""
    row = np.empty(len(patch) + 2 * len(motion) + len(others), np.float32)
    for at in range(len(patch)):
        row[at] = clamp(patch[at], -steepest[at], steepest[at])
    for at in range(len(motion)):
        row[len(patch) + at] = 8 * motion[at]
        row[len(patch) + len(motion) + at] = 25 * (motion[at] - last_motion[at])
    for at in range(len(others)):
        row[len(row) - len(others) + at] = others[at]
    for at in range(len(row)):
        row[at] = min(max(row[at], -_LARGEST), _LARGEST)
    return row


def turning_joints(skeleton: Skeleton) -> Array:
    """Those that PoseGPT gives a rotation: all that carry another, but for the root."""
    return np.array([joint for joint, below in enumerate(skeleton.children) if joint >= HIPS and len(below)])


def pose_size(skeleton: Skeleton) -> int:
    return 3 + 6 * len(turning_joints(skeleton)) + len(skeleton.legs)


def pose_input_size(skeleton: Skeleton) -> int:
    """PoseGPT reads its `pose_inputs`, and then the numbers that it gave on the last step."""
    return SENSED_SIZE + STYLE_SIZE + 1 + pose_size(skeleton)


def pose_numbers(skeleton: Skeleton, pose: Pose, contacts: Array) -> Array:
    """(T, pose_size): the hips' place, two columns of each joint's rotation, and each foot's contact from 0 to 1."""
    columns = transposed(matrix_from(pose.rotations[:, turning_joints(skeleton)]))[:, :, :2]
    return np.concatenate([pose.hips, columns.reshape(len(columns), -1), contacts], 1, dtype=np.float32)


def pose_levers(skeleton: Skeleton) -> Array:
    """(pose_size,) about how many metres the joints move for an error of 1 in each number. Feet count most."""
    joints, counts = turning_joints(skeleton), np.ones(len(skeleton.names))
    counts[skeleton.feet] = counts[len(counts) - skeleton.weapon_points :] = 4.0
    arms = length(skeleton.rest[:, None] - skeleton.rest[joints])[..., 0] + skeleton.radii[:, None]
    levers = np.sqrt(counts @ (skeleton.ancestry[:, joints] * arms**2) / counts.sum() / 2)
    least = 0.02 * skeleton.leg_length
    return np.r_[np.ones(3), np.repeat(np.maximum(levers, least), 6), np.full(len(skeleton.legs), 1.5 * least)]

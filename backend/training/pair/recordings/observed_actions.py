"""What recorded motion says about a body's actions: their speed, their impact, and how abruptly it moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....world.body.actions.action import Action, Impact
from ....world.body.bridge import fit_pose, fit_rigid, world_points
from ....world.body.skeleton import ROOT, Skeleton
from ....world.geometry.arrays import Array
from ....world.geometry.rotations import length, rotate, transposed, wrap, yaw_matrix, yaw_of
from ....world.report.pops import jolts
from ....world.state import STEP_RATE, root_rotation

_ABRUPT = 99.5  # the percentile of a joint's second differences that counts as its largest; recordings have glitches
_SLOWEST_GAIT = 0.3  # metres a second


@dataclass(frozen=True, eq=False)
class Stretch:
    """One body over some steps."""

    points: Array  # (T, P, 3) in the world
    yaws: Array

    @classmethod
    def of(cls, state: Array, body: int, origin: Array | None = None) -> "Stretch":
        points = world_points(state, np.zeros(3) if origin is None else origin, body)
        return cls(points, yaw_of(root_rotation(state, body)))

    def __getitem__(self, steps: slice) -> "Stretch":
        return Stretch(self.points[steps], self.yaws[steps])

    def __len__(self) -> int:
        return len(self.yaws)

    @property
    def local(self) -> Array:
        return (self.points - self.points[:, :1]) @ yaw_matrix(self.yaws)

    @property
    def motion(self) -> Array:
        """(T, 4) the root's step in its own frame, and its turn. The first is taken to be 0."""
        roots = self.points[:, ROOT]
        steps = rotate(transposed(yaw_matrix(self.yaws)), np.diff(roots, axis=0, prepend=roots[:1]))
        return np.c_[steps, wrap(np.diff(self.yaws, prepend=self.yaws[:1]))]

    @property
    def velocity(self) -> Array:
        """Mean (x, z) metres a second in the body's frame."""
        return STEP_RATE * self.motion[:, :3:2].sum(0) / max(len(self) - 1, 1)


def runs(ids: Array) -> list[tuple[int, slice]]:
    """Each action in turn, with its steps."""
    starts = np.flatnonzero(np.diff(ids, prepend=-1)).tolist()
    return [(int(ids[first]), slice(first, end)) for first, end in pairwise([*starts, len(ids)])]


def limits(skeleton: Skeleton, stretches: Sequence[Stretch]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """An action's `jolts` and `twists`, from all of the body's motion."""
    poses = (fit_pose(skeleton, fit_rigid(skeleton, each.points), yaw_matrix(each.yaws)) for each in stretches)
    found = zip(*(jolts(skeleton, pose) for pose in poses), strict=True)
    metres, degrees = (np.percentile(np.concatenate(each), _ABRUPT, axis=0) for each in found)
    return tuple(metres.round(3).tolist()), tuple(degrees.round(1).tolist())


def observed(action: Action, skeleton: Skeleton, played: Stretch, opponent: Skeleton) -> Action:
    """The action with the velocity, turn and impact of one whole performance of it."""
    velocity = played.velocity
    if action.role == "travel" and np.hypot(*velocity) < _SLOWEST_GAIT:
        velocity = np.array([0.0, _SLOWEST_GAIT])
    x, z = (velocity * (action.role == "travel" or not action.loops)).round(4).tolist()
    turn = 0.0 if action.loops else round(float(np.degrees(played.motion[:, 3].sum())), 1)
    impact = _impact(action, skeleton, played, opponent) if action.role == "attack" else None
    return replace(action, velocity=(x, z), turn=turn, impact=impact)


def _impact(action: Action, skeleton: Skeleton, played: Stretch, opponent: Skeleton) -> Impact:
    """Where the weapon, or else the end of the body that moves most while well forwards, is fast and furthest ahead."""
    paths = (played.points - played.points[0, ROOT]) @ yaw_matrix(played.yaws[0])
    ends = skeleton.leaves[-1:] if skeleton.weapon_points else skeleton.leaves
    part = int(ends[(paths[:, ends, 2].max(0) + 0.5 * np.ptp(played.local[:, ends], axis=0).max(1)).argmax()])
    path, steps = paths[:, part], action.seconds * STEP_RATE
    speed = length(np.diff(path, axis=0, prepend=path[:1]))[:, 0]
    row = int(np.where(speed >= 0.4 * speed.max(), path[:, 2] - np.abs(path[:, 0]), -np.inf).argmax())
    nearest = paths[row, ROOT, 2] + 0.6 * (skeleton.leg_length + opponent.leg_length)
    reach = max(path[row, 2] + 0.3 * opponent.leg_length, nearest)
    return Impact(round(min(max(row, 1) / steps, 0.95), 4), skeleton.names[part], round(float(reach), 2))

"""The compiled solver, set up for one skeleton on one terrain."""

import copy
from typing import NamedTuple

import numpy as np

from ..body.bridge import Pose
from ..body.offsets import stacked
from ..body.skeleton import HIPS, Skeleton
from ..choreography.choreography import Rules
from ..geometry.arrays import Array
from ..terrain.terrain import Terrain
from . import frames, stepping
from .cones import NO_CONES
from .figure import figure_of
from .ground import floor_of
from .solve import Demands, solve
from .vectors import Vec

NO_WALLS = np.zeros((0, 3, 3))


class Extras(NamedTuple):
    """What a blow asks of a pose."""

    pins: Array = np.zeros((0, 5))  # a place, the joint that must be there, and a softness
    striking: Array = np.zeros(0, np.int64)  # which of its cones are a blade or a jaw
    flesh: Array = NO_CONES  # that those must stay out of
    mark: Array = NO_CONES  # and of which they must touch one


NO_EXTRAS = Extras()


class Solver:
    def __init__(self, skeleton: Skeleton, terrain: Terrain) -> None:
        self.figure, self.floor, self._walls = figure_of(skeleton), floor_of(terrain), terrain.walls
        self._reach = float(skeleton.reach.max() + skeleton.rest[HIPS, 1] + skeleton.radii.max())

    def stiffened(self, shares: Array) -> "Solver":
        """One that leaves each joint alone by its share (P,). The root's is for the hips' place."""
        twin = copy.copy(self)
        twin.figure = self.figure._replace(give=self.figure.give * (1 - shares) ** 2)
        return twin

    def walls_near(self, root: Array) -> Array:
        return self._walls.near(root, self._reach) if self._walls else NO_WALLS

    def points(self, pose: Pose) -> Array:
        return self.posed(pose)[0]

    def posed(self, pose: Pose) -> tuple[Array, Array]:
        """The points and the cones."""
        return stepping.posed(self.figure, tuple(pose.root.tolist()), pose.hips, pose.rotations)

    def centre_height(self, pose: Pose) -> float:
        return stepping.centre_height(self.figure, self.floor, tuple(pose.root.tolist()), pose.hips, pose.rotations)

    def correct(
        self, rules: Rules, raw: Pose, contacts: Array, running: bool, extras: Extras, memory: stepping.Memory
    ) -> tuple[Pose, Array, Array]:
        """One step's pose, its points, and which feet are planted."""
        root: Vec = tuple(raw.root.tolist())
        given = self._demands(rules, raw.root, extras), (rules.feet, rules.inertia, running), root
        hips, turns, points, planted = stepping.correct(
            self.figure, self.floor, *given, raw.hips, raw.rotations, contacts, memory
        )
        return Pose(raw.root, hips, turns), points, planted

    def stand(self, rules: Rules, raw: Pose, feet: Array, extras: Extras) -> Pose:
        """The pose with its `feet` (legs, 8) where they are told: each has a turn, a place and a softness."""
        pose, demands = Pose(raw.root, raw.hips.copy(), raw.rotations.copy()), self._demands(rules, raw.root, extras)
        points = np.empty((len(raw.rotations), 3))
        solve(self.figure, self.floor, demands, feet, tuple(raw.root.tolist()), pose.hips, pose.rotations, points)
        return pose

    def weights_of(self, poses: Pose) -> Array:
        return frames.weights_of(self.figure, self.floor, _arrays(poses))

    def adopt(self, raw: Pose, shown: Pose, planted: Array, memory: stepping.Memory) -> None:
        """Make `shown` the result of a step that the solver did not have the last word on."""
        was, now = ((np.ascontiguousarray(each.hips), np.ascontiguousarray(each.rotations)) for each in (raw, shown))
        stepping.adopt(self.figure, self.floor, tuple(raw.root.tolist()), was, now, np.array(planted), memory)

    def feet(self, pose: Pose) -> Array:
        """(legs, 8): each foot's turn, its place, and the metres under it."""
        return self.feet_of(stacked(pose))[0]

    def feet_of(self, steps: Pose) -> Array:
        return frames.feet_of(self.figure, self.floor, *map(np.ascontiguousarray, vars(steps).values()))

    def settle(self, rules: Rules, poses: Pose, track: frames.Track, rows: Array, extras: Extras = NO_EXTRAS) -> None:
        """Changes the poses of these scene frames in place."""
        for run in rows[:, None] if rules.walls and self._walls else [rows] * bool(len(rows)):
            demands = self._demands(rules, poses.root[run[0]], extras)
            frames.settle(self.figure, self.floor, demands, track, np.ascontiguousarray(run), _arrays(poses))

    def gaps(
        self, chosen: Array, poses: Pose, other: "Solver", theirs: Array, their_poses: Pose, within: float
    ) -> Array:
        """Metres from the `chosen` cones to the other's in each pair of poses, up to `within`."""
        return frames.gaps_of(self.figure, chosen, _arrays(poses), other.figure, theirs, _arrays(their_poses), within)

    def _demands(self, rules: Rules, root: Array, extras: Extras) -> Demands:
        return Demands(rules.ground, self.walls_near(root) if rules.walls else NO_WALLS, *extras)


def _arrays(poses: Pose) -> frames.Poses:
    return poses.root, poses.hips, poses.rotations

"""The compiled solver, set up for one skeleton on one terrain."""

import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..body.bridge import Pose
from ..body.grips.anchors import Bones
from ..body.performers.weapons import empty_handed
from ..body.skeleton import HIPS, Skeleton
from ..choreography.choreography import Rules
from ..geometry.arrays import Array
from ..terrain.terrain import STEP_UP, Terrain
from . import placing
from .bending import mixed
from .cones import CONE_SIZE
from .constraints import NO_LOOKS, NO_PAIRS, NO_PINS, NO_WALLS, UNYIELDING, Constraints, free_feet
from .figure import figure_of
from .ground import floor_of
from .ledges import ramp_height
from .solve import Poses, solve_frames


class Solver:
    """Its methods take one pose, or a run of them where they say so."""

    def __init__(self, skeleton: Skeleton, terrain: Terrain) -> None:
        self.figure = figure_of(skeleton)
        self.floor = floor_of(terrain)
        self._skeleton = skeleton
        self.terrain = terrain

    @cached_property
    def _reach(self) -> float:
        skeleton = self._skeleton
        return float(skeleton.reach.max() + skeleton.rest[HIPS, 1] + skeleton.radii.max())

    @cached_property
    def has_walls(self) -> bool:
        """Whether anything but the ground could be in a body's way."""
        return bool(self.terrain.barriers or self.terrain.ceilings)

    @cached_property
    def _unconstrained(self) -> Constraints:
        return self.unconstrained(frames=1)

    @cached_property
    def _over_ground(self) -> Constraints:
        return self._unconstrained._replace(ground=True)

    @cached_property
    def without_weapon(self) -> "Solver":
        """A twin whose weapon has no mass, and meets neither the ground nor walls."""
        twin = copy.copy(self)
        twin.figure = self.figure._replace(balls=figure_of(empty_handed(self._skeleton)).balls)
        return twin

    def on(self, frames: ArrayLike) -> "Solver":
        """A twin for one scene frame, or for a run of poses on several. It is itself if nothing in the set moves."""
        if not self.terrain.movers:
            return self
        twin = copy.copy(self)
        vars(twin).pop("without_weapon", None)
        twin.terrain = self.terrain.on(frames)
        twin.floor = floor_of(twin.terrain)
        return twin

    def on_rows(self, rows: Array | slice) -> "Solver":
        """A twin for some of its frames."""
        return self.on(self.terrain.frames[rows]) if self.terrain.movers else self

    def unconstrained(self, frames: int) -> Constraints:
        """New constraints for so many frames, which ask for nothing yet."""
        return Constraints(
            freedom=np.ones((frames, len(self.figure.parents))),
            feet=free_feet(frames, len(self.figure.legs)),
            pins=NO_PINS,
            looks=NO_LOOKS,
            centre_heights=np.full(frames, np.nan),
            ground=False,
            walls=NO_WALLS[None],
            firmness=np.full((frames, len(self.figure.cones)), UNYIELDING),
            obstacles=np.zeros((frames, 0, CONE_SIZE)),
            own_pairs=NO_PAIRS,
        )

    def out_of_terrain(self, rules: Rules, root: Array) -> Constraints:
        """Constraints for one pose, which keep it out of the ground and the walls as far as the rules ask."""
        constraints = self._over_ground if rules.ground else self._unconstrained
        return constraints._replace(walls=self.walls_on_frames(root)) if rules.walls and self.has_walls else constraints

    def walls_near(self, root: Array, further: float = 0.0) -> Array:
        """The triangles (K, 3, 3) that the body could touch with its root there, or up to `further` metres away."""
        return self.walls_on_frames(root, further)[0]

    def walls_on_frames(self, root: Array, further: float = 0.0) -> Array:
        """The same (F, K, 3, 3) on each of the terrain's frames. Ceilings count, but not the underside of a table."""
        walls, ceilings = self.terrain.walls, self.terrain.ceilings
        near = walls.near_on_frames(root, self._reach + further) if walls else NO_WALLS[None]
        if not ceilings:
            return near
        over = ceilings.near_on_frames(root, self._reach + further)
        over = over[:, over[0, :, :, 1].max(1) > root[1] + STEP_UP]
        frames = max(len(near), len(over))
        return np.concatenate(
            [np.broadcast_to(each, (frames, *each.shape[1:])) for each in (near, over)], axis=1
        ).copy()

    def barriers_near(self, root: Array) -> Array:
        """The triangles (K, 3, 3) that could stop a root there."""
        return self.terrain.barriers.near(root, self._reach) if self.has_walls else NO_WALLS

    def ramp_height(self, x: float, z: float, reference: float) -> float:
        """The height of a root that stands at a place, or NaN. On stairs it rises evenly."""
        return ramp_height(self.floor, x, z, reference, self.figure.leg_length)

    def solved(self, pose: Pose, constraints: Constraints) -> Pose:
        """The pose that meets the constraints of one frame with the least change."""
        solved = pose.widened()
        solve_frames(self.figure, self.floor, constraints, arrays_of(solved[None]), soft=True)
        return solved

    def points(self, pose: Pose) -> Array:
        """The joints (P, 3) in the world."""
        return self.points_and_cones(pose)[0]

    def points_and_cones(self, pose: Pose) -> tuple[Array, Array]:
        return placing.points_and_cones(self.figure, pose.root, pose.hips, pose.rotations)

    def centre_height(self, pose: Pose) -> float:
        """The height of the centre of mass."""
        return float(self.centres_and_gaps(pose[None])[0][0])

    def centres_and_gaps(self, poses: Pose) -> tuple[Array, Array]:
        """For a run of poses: the heights of the centre of mass, and the metres under the lowest part."""
        return placing.centres_and_gaps(self.figure, self.floor, *arrays_of(poses))

    def footprints(self, pose: Pose) -> Array:
        """A FOOTPRINT for each leg."""
        return self.footprints_of(pose[None])[0]

    def footprints_of(self, poses: Pose) -> Array:
        """For a run of T poses, a FOOTPRINT (T, legs) for each leg."""
        return placing.footprints(self.figure, self.floor, *arrays_of(poses))


def arrays_of(poses: Pose) -> Poses:
    """A run of poses as compiled code takes it. The arrays are shared, if they are already laid out for that."""
    return Poses(
        np.ascontiguousarray(poses.root, float),
        np.ascontiguousarray(poses.hips, float),
        np.ascontiguousarray(poses.rotations, float),
    )


def pose_between(start: Pose, end: Pose, share: float) -> Pose:
    """As `Pose.blended`, compiled, for one pose."""
    root = start.root + share * (end.root - start.root)
    hips = start.hips + share * (end.hips - start.hips)
    return Pose(root, hips, mixed(start.rotations, end.rotations, share))


def bones_of(skeleton: Skeleton, poses: Pose) -> Bones:
    """As `Bones.of`, compiled, for one pose or for a run of them."""
    if poses.root.ndim > 1:
        return Bones(*placing.placed_run(figure_of(skeleton), *arrays_of(poses)))
    points, turns = placing.placed_run(figure_of(skeleton), *arrays_of(poses[None]))
    return Bones(points[0], turns[0])

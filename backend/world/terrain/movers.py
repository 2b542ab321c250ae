"""Rigid pieces of a set that move: decks, lifts, carts and doors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Protocol, TypeVar

import numpy as np

from ...errors import TerrainError
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from, rotate, slerp, transposed
from .surfaces import NO_CROSSINGS, Crossings
from .underfoot import Underfoot
from .walls import Walls

MAX_MOVERS = 32
STILL = -1  # in place of a mover's number, for the part of a set that does not move
# A placing takes a point of a mover's shape into the world. It turns it by a quaternion, and then shifts it.
SHIFT = slice(0, 3)
TURN = slice(3, 7)
PLACING_SIZE = 7
_UPRIGHT = 1e-6  # the rise of a normal, under which no vertical line crosses its face


class Mesh(Protocol):
    """What a mover needs of its shape, which is a Terrain."""

    @property
    def vertices(self) -> Array: ...

    @property
    def underfoot(self) -> Underfoot: ...


Shape = TypeVar("Shape", bound=Mesh)


@dataclass(frozen=True, eq=False)
class Mover(Generic[Shape]):
    """Before its first frame and after its last, it stands still."""

    shape: Shape  # in its own coordinates, in which Y should be about upwards
    track: Array  # (F, PLACING_SIZE) on consecutive scene frames
    first_frame: int

    def __post_init__(self) -> None:
        is_track = self.track.ndim == 2 and self.track.shape[1] == PLACING_SIZE and len(self.track) > 0
        if not (is_track and np.isfinite(self.track).all() and np.allclose(length(self.track[:, TURN]), 1, atol=1e-3)):
            raise TerrainError("a moving part of the terrain has no place and rotation on some frame; check its keys")

    @cached_property
    def _middle(self) -> Array:
        return self.shape.vertices.mean(0)

    def placings(self, frames: Array | float) -> Array:
        """(..., PLACING_SIZE) on fractional scene frames (...,)."""
        rows = np.clip(np.asarray(frames, float) - self.first_frame, 0, len(self.track) - 1)
        before = self.track[np.floor(rows).astype(int)]
        after = self.track[np.ceil(rows).astype(int)]
        shares = (rows % 1)[..., None]
        shifts = before[..., SHIFT] + shares * (after[..., SHIFT] - before[..., SHIFT])
        return np.concatenate([shifts, slerp(before[..., TURN], after[..., TURN], shares)], axis=-1)

    def crossings(self, points: Array, frames: Array) -> Crossings:
        """Where the vertical lines through points (N, 3) cross it, each on its frame (N,).

        The faces are found along its own vertical, so near a rim a tilted one is exact only at the points' heights.
        """
        facets = self.shape.underfoot.facets
        if facets is None:
            return NO_CROSSINGS
        placings = self.placings(frames)
        middles = into_world(placings, self._middle)
        points = np.where(np.isnan(points), middles, points)  # a place may leave its height open
        own = out_of_world(placings, points)
        owner, heights, normals, is_ceiling = facets.crossings(own)
        over_face = (own[owner, 1] - heights) * normals[:, 1]
        normals = rotate(matrix_from(placings[owner, TURN]), normals)
        is_turned_over = normals[:, 1] < 0
        rises = np.where(np.abs(normals[:, 1]) < _UPRIGHT, _UPRIGHT, normals[:, 1])
        upwards = np.where(is_turned_over[:, None], -normals, normals)
        return Crossings(owner, points[owner, 1] - over_face / rises, upwards, is_ceiling ^ is_turned_over)


def into_world(placings: Array, points: Array) -> Array:
    """A mover's own points (..., 3), by placings that broadcast with them."""
    return rotate(matrix_from(placings[..., TURN]), points) + placings[..., SHIFT]


def out_of_world(placings: Array, points: Array) -> Array:
    return rotate(transposed(matrix_from(placings[..., TURN])), points - placings[..., SHIFT])


def frames_for(frames: Array, shape: tuple[int, ...]) -> Array:
    """One frame for each of an array of points of this `shape`. Several `frames` go along its first axis."""
    return np.broadcast_to(frames.reshape(frames.shape + (1,) * (len(shape) - frames.ndim)), shape)


class MovingWalls(Walls):
    """The walls of a set that has movers, on one frame or on several."""

    def __init__(self, still: Walls, moving: Sequence[tuple[Mover, Walls]], frames: Array) -> None:
        self._still = still
        self._moving = [(mover, walls) for mover, walls in moving if walls]
        self._frames = frames

    def __bool__(self) -> bool:
        return bool(self._still or self._moving)

    def near(self, point: Array, reach: float) -> Array:
        """As they are on the first of the frames."""
        return self.near_on_frames(point, reach)[0]

    def near_on_frames(self, point: Array, reach: float) -> Array:
        frames = np.atleast_1d(self._frames)
        still = self._still.near(point, reach)
        found = [np.broadcast_to(still, (len(frames), *still.shape))]
        for mover, walls in self._moving:
            placings = mover.placings(frames)
            own = out_of_world(placings, point)
            faces = walls.near(own.mean(0), reach + float(np.ptp(own, axis=0).max()))
            found.append(into_world(placings[:, None, None], faces))
        return np.concatenate(found, axis=1)

    def crossed(self, starts: Array, ends: Array) -> Array:
        starts, ends = np.broadcast_arrays(starts, ends)
        crossed = self._still.crossed(starts, ends)
        for mover, walls in self._moving:
            placings = mover.placings(frames_for(self._frames, starts.shape[:-1]))
            crossed = crossed | walls.crossed(out_of_world(placings, starts), out_of_world(placings, ends))
        return crossed

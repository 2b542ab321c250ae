"""What a camera can see from where it stands, and whether it may stand there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, dot, length, unit
from ..terrain.sight import Sight
from .figures import Figure
from .onlookers import Onlookers

_CLEAR = 0.25  # metres between a lens and the terrain, along each axis
_CLEAR_OF_BODIES = 0.35  # metres
_THICKEST = 40  # of a fighter's balls, that are enough to say whether it hides another
_SWELL = 1.6  # times their radii, since a fighter that is only just clear of another is still half hidden
_AN_EXTRA = -1  # in place of a ball's owner
_PROBES = _CLEAR * np.eye(3)


@dataclass(frozen=True)
class Bulk:
    """Where every fighter's balls are on one frame."""

    centres: Array  # (B, 3)
    radii: Array  # (B,)
    owners: Array  # (B,) places in the cast
    is_thick: Array  # (B,)

    def metres_from(self, eyes: Array) -> Array:
        """Return the distance (C,) from each eye to the nearest body. It is negative inside one."""
        origin = self.centres[0]
        centres, eyes = self.centres - origin, eyes - origin
        squares = dot(eyes, eyes) + dot(centres, centres).T - 2 * eyes @ centres.T
        return (np.sqrt(np.maximum(squares, 0)) - self.radii).min(1)

    def in_front_of(self, point: Array, eyes: Array, balls: Array | slice = slice(None), swell: float = 1.0) -> Array:
        """Return the metres (C,) by which the first body that each eye sees on its way to a point is short of it."""
        centres, radii = self.centres[balls] - point, swell * self.radii[balls]
        along = unit(eyes - point) @ centres.T
        inside = radii**2 - dot(centres, centres).T + along**2  # the square of half the chord through each ball
        leaves = along + np.sqrt(np.maximum(inside, 0))
        return np.where((inside > 0) & (along < length(eyes - point)), leaves, 0.0).max(1, initial=0.0)

    def hides(self, fighter: int, point: Array, eyes: Array) -> Array:
        """Return whether (C,) another fighter stands between each eye and a point of this one."""
        return self.in_front_of(point, eyes, self.is_thick & (self.owners != fighter), _SWELL) > 0


def bulks_on(figures: Sequence[Figure], rows: Array, onlookers: Onlookers | None = None) -> list[Bulk]:
    radii = np.concatenate([figure.ball_radii for figure in figures])
    owners = np.repeat(np.arange(len(figures)), [len(figure.ball_radii) for figure in figures])
    is_thick = np.concatenate([np.arange(len(figure.ball_radii)) < _THICKEST for figure in figures])
    centres = np.concatenate([figure.ball_centres(rows) for figure in figures], axis=1)
    if onlookers:
        more_centres, more_radii = onlookers.balls_on(rows)
        centres = np.concatenate([centres, more_centres], axis=1)
        radii = np.r_[radii, more_radii]
        owners = np.r_[owners, np.full(len(more_radii), _AN_EXTRA)]
        is_thick = np.r_[is_thick, np.ones(len(more_radii), bool)]
    return [Bulk(each, radii, owners, is_thick) for each in centres]


def touches_terrain(sight: Sight, eyes: Array) -> Array:
    """Return whether (...,) each eye is too near to the ground, a wall or a roof."""
    return sight.blocked(eyes[..., None, :] - _PROBES, eyes[..., None, :] + _PROBES).any(-1)


def touches_bodies(bulk: Bulk, eyes: Array) -> Array:
    return bulk.metres_from(eyes) < _CLEAR_OF_BODIES


def picture_axes(eyes: Array, aims: Array) -> tuple[Array, Array, Array]:
    """Return the directions right, up and ahead of upright cameras."""
    ahead = unit(aims - eyes)
    right = unit(cross(ahead, UP))
    return right, cross(right, ahead), ahead


def off_centre(point: Array, eyes: Array, aims: Array, half_frames: Array) -> Array:
    """Return how far out (C,) a point is in each picture: 0 in its middle, 1 on its edge, and more beyond that."""
    right, up, ahead = picture_axes(eyes, aims)
    offsets = point - eyes
    across = np.abs(np.concatenate([dot(offsets, right), dot(offsets, up)], axis=-1))
    return (across / (half_frames * np.maximum(dot(offsets, ahead), 1e-6))).max(-1)

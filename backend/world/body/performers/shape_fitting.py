"""Cones with round ends that fill a piece of a mesh, and small balls on whatever still sticks out of them."""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import length
from ..skeleton import Shape, Vector

_FEWEST = 10  # points for a cone
_WORTH_A_CUT = 0.7  # of the error, at most, must be left after a cut


def _directions(count: int) -> Array:
    """Spread unit vectors (count, 3) evenly over a sphere, in a spiral from the bottom up."""
    heights = np.linspace(-1, 1, count)
    angles = np.arange(count) * np.pi * (3 - 5**0.5)  # steps of the golden angle
    radii = np.sqrt(1 - heights**2)
    return np.array([radii * np.cos(angles), heights, radii * np.sin(angles)]).T


ALL_WAYS = _directions(120)
DOWNWARDS = _directions(600)[:330]


class Cone(NamedTuple):
    ends: Array  # (2, 3)
    radii: Array  # (2,)

    def reach(self, ways: Array) -> Array:
        """(2, W) how far each end's ball goes in each direction."""
        return self.ends @ ways.T + self.radii[:, None]

    def as_shape(self, joint: int, colour: Vector) -> Shape:
        start, end = map(tuple, self.ends.tolist())
        return Shape(joint, start, end, (float(self.radii[0]), float(self.radii[1])), colour)


def cones_through(points: Array, tolerance: float, most: int) -> list[Cone]:
    """For points that are spread evenly over a surface. The piece that fits worst is cut, until all are near."""
    pieces = [(*_cone(points), points)]
    while len(pieces) < most:
        worst = max(range(len(pieces)), key=lambda number: pieces[number][1])
        cone, error, own = pieces[worst]
        if error < tolerance**2 * len(own):
            break
        sides = ((own - own.mean(0)) @ _axes(own)[:2].T > 0).T
        cuts = [
            [(*_cone(half), half) for half in (own[side], own[~side])]
            for side in sides
            if _FEWEST <= side.sum() <= len(own) - _FEWEST
        ]
        best = min(cuts, key=lambda halves: halves[0][1] + halves[1][1], default=None)
        pieces[worst : worst + 1] = (
            best if best and best[0][1] + best[1][1] < _WORTH_A_CUT * error else [(cone, 0.0, own)]
        )
        if not any(error for _, error, _ in pieces):
            break
    return [cone for cone, _, _ in pieces]


def within(cone: Cone, points: Array, thinnest: float) -> Cone:
    """Move and thin the cone until it is inside the points' convex hull."""
    hull = (points @ ALL_WAYS.T).max(0)
    ends = cone.ends.copy()
    radii = np.maximum(cone.radii, thinnest)
    for _ in range(8):
        beyond = Cone(ends, radii).reach(ALL_WAYS) - hull
        out = np.maximum(beyond.max(1), 0)
        thinner = np.minimum(0.4 * out, radii - thinnest)
        ends = ends - (out - thinner)[:, None] * ALL_WAYS[beyond.argmax(1)]
        radii = radii - thinner
    return Cone(ends, radii)


def tips(points: Array, cones: list[Cone], ways: Array, radius: float, tolerance: float, most: int) -> list[Cone]:
    """Balls on the points that would meet a plane first, and that the cones do not get near: toes, horns, elbows."""
    along = points @ ways.T
    hull, found = along.max(0), list[Cone]()
    reached = np.max([cone.reach(ways).max(0) for cone in cones], axis=0)
    outermost = np.unique(along.argmax(0))
    while len(found) < most and (hull - reached).max() > tolerance:
        left = np.maximum(hull - np.maximum(along[outermost], reached), 0)
        point = outermost[(left**2).sum(1).argmin()]
        outwards = ways[along[point] >= hull].mean(0)
        centre = points[point] - radius * outwards / max(length(outwards)[0], 1e-9)
        found.append(Cone(np.array([centre, centre]), np.full(2, radius)))
        reached = np.maximum(reached, along[point])
    return found


def _axes(points: Array) -> Array:
    """Its principal axes, the longest first."""
    centred = points - points.mean(0)
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def _cone(points: Array) -> tuple[Cone, float]:
    """With its summed squared error. A short tube's axis is its shortest direction, so each is tried."""
    return min((_cone_along(points, axis) for axis in _axes(points)), key=lambda fit: fit[1])


def _cone_along(points: Array, axis: Array) -> tuple[Cone, float]:
    """Fit a cone along `axis` to the points. Return it with the sum of their squared distances from its surface."""
    middle = points.mean(0)
    along = (points - middle) @ axis
    out = length(points - middle - along[:, None] * axis)[:, 0]
    taper = (along @ out) / max(along @ along, 1e-18)
    spans = np.array([along.min(), along.max()])
    radii = np.clip(out.mean() + taper * spans, 0.2 * out.mean(), out.max())
    # An end with no points across it is open, and runs on into the next piece.
    closed = [(out[np.abs(along - end) < 0.3 * r] < 0.5 * r).any() for end, r in zip(spans, radii, strict=True)]
    spans += np.array([1, -1]) * radii * np.where(closed, 1.0, 0.3)
    spans = spans if spans[0] < spans[1] else np.full(2, spans.mean())
    from_start = along - spans[0]
    cone_length = spans[1] - spans[0]
    shares = np.clip(from_start / max(cone_length, 1e-9), 0, 1)
    from_axis = np.hypot(from_start - shares * cone_length, out)
    off = from_axis - radii[0] - shares * (radii[1] - radii[0])
    return Cone(middle + spans[:, None] * axis, radii), float(off @ off)

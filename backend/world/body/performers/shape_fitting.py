"""Cones with round ends that fill a piece of a mesh, and small balls on whatever still sticks out of them."""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import length
from ..skeleton import Shape, Vector

_FEWEST = 10  # points for a cone
_WORTH_A_CUT = 0.7  # of the error, at most, must be left after a cut


def _directions(count: int) -> Array:
    heights, angles = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - 5**0.5)
    return np.array([np.sqrt(1 - heights**2) * np.cos(angles), heights, np.sqrt(1 - heights**2) * np.sin(angles)]).T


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
    """Moved and thinned until it is inside the points' convex hull."""
    hull, ends, radii = (points @ ALL_WAYS.T).max(0), cone.ends.copy(), np.maximum(cone.radii, thinnest)
    for _ in range(8):
        beyond = Cone(ends, radii).reach(ALL_WAYS) - hull
        out = np.maximum(beyond.max(1), 0)
        thinner = np.minimum(0.4 * out, radii - thinnest)
        ends, radii = ends - (out - thinner)[:, None] * ALL_WAYS[beyond.argmax(1)], radii - thinner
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
    middle = points.mean(0)
    along = (points - middle) @ axis
    out = length(points - middle - along[:, None] * axis)[:, 0]
    taper, spans = (along @ out) / max(along @ along, 1e-18), np.array([along.min(), along.max()])
    radii = np.clip(out.mean() + taper * spans, 0.2 * out.mean(), out.max())
    # An end with no points across it is open, and runs on into the next piece.
    closed = [(out[np.abs(along - end) < 0.3 * r] < 0.5 * r).any() for end, r in zip(spans, radii, strict=True)]
    spans += np.array([1, -1]) * radii * np.where(closed, 1.0, 0.3)
    spans = spans if spans[0] < spans[1] else np.full(2, spans.mean())
    shares = np.clip((along - spans[0]) / max(spans[1] - spans[0], 1e-9), 0, 1)
    off = np.hypot(along - spans[0] - shares * (spans[1] - spans[0]), out) - radii[0] - shares * (radii[1] - radii[0])
    return Cone(middle + spans[:, None] * axis, radii), float(off @ off)

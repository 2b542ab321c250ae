"""A mesh that joints move, and the shortest way from one such surface to another."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import cross, dot, length, rotate, unit
from ..body_mesh import build_mesh
from ..skeleton import Skeleton

_WEIGHTS = 4  # joints for each point
_MOST_PAIRS = 4000  # of a point and a triangle, which are measured exactly
_GOLDEN = np.array([0.7548776662, 0.5698402910])  # steps that spread points evenly over a square


@dataclass(frozen=True, eq=False)
class Skin:
    points: Array  # (V, 3) at rest
    triangles: Array  # (N, 3)
    joints: Array  # (V, 4) the strongest first
    weights: Array  # (V, 4)

    @classmethod
    def weighted(cls, points: Array, triangles: Array, weights: Array) -> "Skin":
        """From every joint's weights (V, P)."""
        weights = np.pad(weights.astype(float), ((0, 0), (0, max(_WEIGHTS - weights.shape[1], 0))))
        joints = np.argsort(-weights, axis=1, kind="stable")[:, :_WEIGHTS]
        strongest = np.take_along_axis(weights, joints, 1)
        return cls(points, triangles, joints * (strongest > 0), strongest / strongest.sum(1, keepdims=True))

    @classmethod
    def rigid(cls, points: Array, triangles: Array, joints: Array | int = 0) -> "Skin":
        shape = len(points), _WEIGHTS
        return cls(
            points, triangles, np.zeros(shape, int) + np.reshape(joints, (-1, 1)), np.zeros(shape) + np.eye(4)[0]
        )

    @classmethod
    def of_shapes(cls, skeleton: Skeleton) -> "Skin":
        mesh = build_mesh(skeleton)
        return cls(
            mesh.vertices, mesh.triangles, *(np.pad(each, ((0, 0), (0, _WEIGHTS - 2))) for each in mesh.influences)
        )

    @classmethod
    def joined(cls, skins: list["Skin"]) -> "Skin":
        firsts = np.cumsum([0, *(len(skin.points) for skin in skins)])
        moved = [replace(skin, triangles=skin.triangles + first) for skin, first in zip(skins, firsts, strict=False)]
        return cls(*(np.concatenate(column) for column in zip(*(vars(skin).values() for skin in moved), strict=True)))

    @property
    def owners(self) -> Array:
        return self.joints[:, 0]

    def only(self, kept: Array) -> "Skin":
        """The points that are `kept` (V,), and the triangles among them."""
        triangles = (np.cumsum(kept) - 1)[self.triangles[kept[self.triangles].all(1)]]
        return Skin(self.points[kept], triangles, self.joints[kept], self.weights[kept])

    def around(self, joints: Array) -> "Skin":
        """The triangles that have a corner on one of these joints."""
        kept = np.zeros(len(self.points), bool)
        kept[self.triangles[np.isin(self.owners, joints)[self.triangles].any(1)]] = True
        return self.only(kept)

    def simplified(self, most: int) -> "Skin":
        kept, triangles = clustered(self.points, self.triangles, most)
        return Skin(self.points[kept], triangles, self.joints[kept], self.weights[kept])

    def posed(self, rest: Array, points: Array, turns: Array) -> Array:
        """(V, 3) for joints that have gone from `rest` to `points` (P, 3), and turned by `turns` (P, 3, 3)."""
        carried = points[self.joints] + rotate(turns[self.joints], self.points[:, None] - rest[self.joints])
        return (carried * self.weights[..., None]).sum(1)

    def to_arrays(self) -> dict[str, Array]:
        return {
            "points": self.points.round(4).astype(np.float32),
            "triangles": self.triangles.astype(np.uint16),
            "joints": self.joints.astype(np.uint8),
            "weights": np.rint(255 * self.weights).astype(np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], joint_count: int) -> "Skin":
        """Read what `to_arrays` wrote. Raise ValueError if the arrays do not fit together."""
        points = arrays["points"].astype(float).reshape(-1, 3)
        weights = arrays["weights"].astype(float)
        triangles = arrays["triangles"].astype(np.uint16).reshape(-1, 3)
        joints = arrays["joints"].astype(np.uint8)
        fits = joints.shape == weights.shape == (len(points), _WEIGHTS) and (weights.sum(1) > 0).all()
        if not (fits and triangles.max() < len(points) and joints.max() < joint_count):
            raise ValueError("its mesh does not fit together")
        return cls(points, triangles.astype(int), joints.astype(int), weights / weights.sum(1, keepdims=True))


def clustered(points: Array, triangles: Array, most: int) -> tuple[Array, Array]:
    """At most `most` of the points, one for each cell of a grid, and the triangles that are left among them."""
    span = float(np.ptp(points, axis=0).max()) or 1.0
    cell = 1e-5 * span
    while True:
        x, y, z = ((points - points.min(0)) / cell).astype(np.int64).T
        cells, numbers = np.unique((x << 40) + (y << 20) + z, return_inverse=True)
        if len(cells) <= most:
            break
        cell = max(cell * max(len(cells) / most, 1.2) ** 0.5, span / 1000)
    middles = np.array([np.bincount(numbers, column) for column in points.T]).T / np.bincount(numbers)[:, None]
    order = np.lexsort((length(points - middles[numbers])[:, 0], numbers))
    corners = numbers[triangles]
    corners = corners[(corners != np.roll(corners, 1, axis=1)).all(1)]
    once = np.unique(np.sort(corners, axis=1), axis=0, return_index=True)[1]
    return order[np.searchsorted(numbers[order], np.arange(len(cells)))], corners[once]


def scattered(points: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """Places (count, 3) that are spread evenly over a surface, and the number of the nearest corner to each."""
    corners = points[triangles]
    areas = np.cumsum(length(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, 0] + 1e-12)
    chosen = np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])
    cuts = np.sort(np.arange(count)[:, None] * _GOLDEN % 1, axis=1)
    shares = np.diff(cuts, axis=1, prepend=0.0, append=1.0)
    return (corners[chosen] * shares[..., None]).sum(1), triangles[chosen, shares.argmax(1)]


def shortest_way(points: Array, corners: Array) -> Array:
    """(3,) from the nearest of the `points` (N, 3) to the triangles (M, 3, 3)."""
    origin = points.mean(0)
    points, corners = points - origin, corners - origin
    middles = corners.mean(1)
    radii = length(corners - middles[:, None]).max(1)[:, 0]
    outside = length(middles - np.clip(middles, points.min(0), points.max(0)))[:, 0] - radii
    near = outside <= length(middles[outside.argmin()] - points).min()
    middles, radii, corners = middles[near], radii[near], corners[near]
    apart = np.sqrt(np.maximum(dot(points, points) - 2 * points @ middles.T + dot(middles, middles).T, 0))
    normals = unit(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    least = np.maximum(apart - radii, np.abs(points @ normals.T - dot(middles, normals).T)).ravel()
    pairs = np.flatnonzero(least <= apart.min() + 1e-9)
    # Of many that may be the nearest, those come first whose triangle's middle is near too.
    pairs = pairs[np.argsort(least[pairs] + 0.1 * apart.ravel()[pairs], kind="stable")[:_MOST_PAIRS]]
    own, theirs = np.unravel_index(pairs, apart.shape)
    ways = _to_triangles(points[own], corners[theirs], normals[theirs])
    return ways[length(ways).argmin()]


def _to_triangles(points: Array, corners: Array, normals: Array) -> Array:
    """Return the shortest vector (N, 3) from each point to its own triangle of `corners` (N, 3, 3)."""
    edges = np.roll(corners, -1, axis=1) - corners
    seen = points[:, None] - corners
    to_edges = edges * np.clip(dot(seen, edges) / np.maximum(dot(edges, edges), 1e-18), 0, 1) - seen
    to_edge = to_edges[np.arange(len(points)), length(to_edges)[..., 0].argmin(1)]
    over_face = (dot(cross(edges, seen), normals[:, None]) > 0).all(1)
    return np.where(over_face, -dot(seen[:, 0], normals) * normals, to_edge)

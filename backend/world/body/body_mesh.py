"""The solid, skinned surface of a body, generated from its skeleton's shapes.

Shapes that run on from one another become one tube, which bends smoothly at their joints. It lies on those shapes,
since they are what the solver keeps clear and what is measured.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, angle_of, cross, length, rotate, swing, unit
from .bridge import Pose, pose_points, world_rotations
from .skeleton import Shape, Skeleton, Wing

_CAP_RINGS = 4
_BEND_RINGS = (1 / 3, 2 / 3, 1.0)  # on each side of a joint, as shares of the stretch that bends
_BEND_RADII, _BEND_LENGTHS = 0.9, 0.45  # that stretch at most, in the joint's radii and the shape's lengths
_SHARPEST = np.cos(np.radians(100))  # between two shapes of a tube, at rest
_UNLIKE = 1.35  # the ratio of two radii that are too far apart for one tube
_HIDDEN = 0.94  # of a ball's radius, for another ball in the same place: two equal surfaces flicker
_HALVINGS = 14
_PLATE_SIDES = 28
_WEB_THICKNESS = 0.012  # leg lengths
_BARE_TIP = 0.08  # of a finger, that stands out of the web
_WOOD, _IRON = (0.22, 0.11, 0.04), (0.42, 0.44, 0.48)
# From the middle of a shield's back to that of its face: each ring's share of the way to the edge, its depth in the
# radii of the rods, and the colour from the ring before it. None is the rods' own.
_PLATE_RINGS = (
    (0.0, -0.5, _WOOD),
    (0.9, -0.6, _WOOD),
    (0.99, -0.7, _IRON),
    (1.0, 0.3, _IRON),
    (0.91, 0.5, _IRON),
    (0.89, 0.3, _IRON),
    (0.24, 0.7, None),
    (0.22, 0.9, _IRON),
    (0.13, 1.7, _IRON),
    (0.0, 1.9, _IRON),
)


@dataclass(frozen=True)
class BodyMesh:
    """A triangle has the colour of its first vertex."""

    vertices: Array  # (V, 3) in the rest pose
    normals: Array  # (V, 3)
    triangles: Array  # (N, 3)
    joints: Array  # (V,) the bone that moves each vertex most
    colours: Array  # (V, 3) linear RGB
    partners: Array | None = None  # (V,) a second bone
    shares: Array | None = None  # (V,) its weight, up to a half

    @property
    def influences(self) -> tuple[Array, Array]:
        """Each vertex's two bones (V, 2), and their weights (V, 2)."""
        if self.partners is None or self.shares is None:
            return np.c_[self.joints, self.joints], np.tile([1.0, 0.0], (len(self.joints), 1))
        return np.c_[self.joints, self.partners], np.c_[1 - self.shares, self.shares]


class _Ring(NamedTuple):
    vertices: Array  # (sides, 3)
    shape: Shape
    partner: int
    share: float = 0.0


@lru_cache(maxsize=32)
def build_mesh(skeleton: Skeleton) -> BodyMesh:
    """All callers share its arrays, so copy one before changing it."""
    chains = _chains(skeleton)
    parts = [_tube(chain) for chain in (*chains, *_knuckles(skeleton, chains))]
    if rods := [shape for shape in skeleton.shapes if shape.is_shield]:
        parts.append(_plate(rods))
    parts += [_web(skeleton, wing) for wing in skeleton.wings]
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    parts = [replace(part, triangles=part.triangles + start) for part, start in zip(parts, starts, strict=True)]
    return BodyMesh(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def skin(skeleton: Skeleton, mesh: BodyMesh, pose: Pose) -> tuple[Array, Array]:
    """World vertices and normals of the mesh in one pose."""
    return placed(skeleton, mesh, pose_points(skeleton, pose), world_rotations(skeleton, pose))


def placed(skeleton: Skeleton, mesh: BodyMesh, points: Array, turns: Array) -> tuple[Array, Array]:
    """As `skin`, given each bone's place (P, 3) and its turn from the rest pose (P, 3, 3)."""
    bones = np.concatenate([turns, (points - rotate(turns, skeleton.rest))[..., None]], axis=-1)
    moves = bones[mesh.joints]
    if mesh.partners is not None and mesh.shares is not None:
        moves += mesh.shares[:, None, None] * (bones[mesh.partners] - moves)
    return rotate(moves[..., :3], mesh.vertices) + moves[..., 3], unit(rotate(moves[..., :3], mesh.normals))


def _chains(skeleton: Skeleton) -> list[list[Shape]]:
    """Sort the shapes into chains, each of which becomes a tube.

    A foot stays rigid, so that its sole is exactly where the solver has put it.
    """
    feet = {int(joint) for leg in skeleton.legs for joint in skeleton.subtrees[leg.foot]}
    left = sorted((shape for shape in skeleton.shapes if not shape.is_shield), key=lambda shape: shape.joint)
    chains: list[list[Shape]] = []
    while left:
        chain = [left.pop(0)]
        while onward := [each for each in left if each.joint not in feet and _runs_on(skeleton, chain[-1], each)]:
            chain.append(max(onward, key=lambda each: (each.radii[0], _axis(chain[-1]) @ _axis(each))))
            left.remove(chain[-1])
        chains.append(chain)
    ends = {(*shape.end, shape.radii[1]) for shape in skeleton.shapes if _length(shape)}
    for chain in (chain for chain in chains if (*chain[0].start, chain[0].radii[0]) in ends):
        chain[0] = replace(chain[0], radii=(_HIDDEN * chain[0].radii[0], chain[0].radii[1]))
    return chains


def _runs_on(skeleton: Skeleton, one: Shape, other: Shape) -> bool:
    if math.dist(one.end, other.start) or one.joint not in (other.joint, skeleton.parents[other.joint]):
        return False
    widths = np.r_[one.radii[1] * np.array(one.squash), other.radii[0] * np.array(other.squash)].reshape(2, 3)
    alike = (widths.max(0) < _UNLIKE * widths.min(0)).all()
    return bool(alike and min(map(_length, (one, other))) > 0 and _axis(one) @ _axis(other) > _SHARPEST)


def _knuckles(skeleton: Skeleton, chains: Sequence[Sequence[Shape]]) -> list[list[Shape]]:
    """A ball inside each joint of a limb. Blended bones pinch a sharp bend, and the ball then keeps it round."""
    in_limbs = {int(joint) for limb in skeleton.limbs for joint in skeleton.subtrees[limb.upper]}
    bent = (shape for chain in chains for shape in chain[:-1] if shape.joint in in_limbs)
    return [[replace(shape, start=shape.end, radii=(_HIDDEN * shape.radii[1],) * 2)] for shape in bent]


def _tube(chain: Sequence[Shape]) -> BodyMesh:
    """A closed surface round the shapes."""
    sides = 16 if max(max(shape.radii) for shape in chain) > 0.06 else 10
    angles = np.arange(sides) * 2 * np.pi / sides
    circle = np.c_[np.sin(angles), 0 * angles, np.cos(angles)] @ swing(UP, _axis(chain[0])).T
    rings = _cap(chain[0], 0, circle)
    for one, other in pairwise(chain):
        rings += _bend(one, other, circle)
        circle = circle @ swing(_axis(one), _axis(other)).T
    rings += _cap(chain[-1], 1, circle)

    return _lofted(rings)


def _plate(rods: Sequence[Shape]) -> BodyMesh:
    """A shield over the row of rods as which it collides. Its edge runs round their ends."""
    ends = np.array([(rod.start, rod.end) for rod in rods])
    centre, radius = ends.mean((0, 1)), rods[0].radii[0]
    top = unit((ends[:, 1] - ends[:, 0]).sum(0))
    facing = unit(cross(ends[-1].mean(0) - ends[0].mean(0), top))
    left = cross(top, facing)
    corners = (ends.reshape(-1, 3) - centre) @ np.array([left, top]).T
    angles = np.arange(_PLATE_SIDES) * 2 * np.pi / _PLATE_SIDES
    reaches = np.interp(angles, angle_of(corners[:, 1], corners[:, 0]), np.hypot(*corners.T), period=2 * np.pi)
    edge = (reaches + radius / 2)[:, None] * (np.cos(angles)[:, None] * left + np.sin(angles)[:, None] * top)
    rings = []
    for share, depth, colour in _PLATE_RINGS:
        shape = replace(rods[0], colour=colour or rods[0].colour)
        rings.append(_Ring(centre + share * edge + depth * radius * facing, shape, shape.joint))
    return _lofted(rings)


def _web(skeleton: Skeleton, wing: Wing) -> BodyMesh:
    """A thin, closed sheet. Each vertex lies on one bone, so the sheet stays between those however they fold."""
    rest, shoulder, tip = skeleton.rest, wing.shoulder, wing.ribs[-1][0]
    half = _WEB_THICKNESS * skeleton.leg_length / 2 * UP * np.sign(-rest[tip, 0])  # so that both face outwards
    rings, joints = [np.tile(rest[shoulder], (4, 1))], [shoulder]
    for front, back in wing.ribs[:-1]:
        rib = skeleton.parents[back]
        trailing = rest[back] + (_BARE_TIP if rib in skeleton.wing_joints else 0.0) * (rest[rib] - rest[back])
        rings.append(np.array([rest[front] + half, trailing + half, trailing - half, rest[front] - half]))
        joints += [front, rib, rib, front]
    rings.append(np.tile(rest[tip], (4, 1)))
    shape = Shape(shoulder, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0), wing.colour)
    mesh = _lofted([_Ring(ring, shape, shoulder) for ring in rings])
    bones = np.array([*joints, skeleton.parents[tip]])
    return replace(mesh, joints=bones, partners=bones)


def _lofted(rings: Sequence[_Ring]) -> BodyMesh:
    """The closed surface through rings, of which the first and the last have no width."""
    sides = len(rings[0].vertices)
    grid = np.arange(len(rings) * sides).reshape(-1, sides)
    grid[0], grid[-1] = grid[0, 0], grid[-1, 0]  # each pole is one vertex
    # The four corners of each quad between one ring and the next.
    here = grid[:-1]
    beside = np.roll(here, -1, 1)
    onward = grid[1:]
    opposite = np.roll(onward, -1, 1)
    first_halves = np.stack([opposite, here, beside], -1)[1:]
    second_halves = np.stack([opposite, onward, here], -1)[:-1]
    faces = np.concatenate([first_halves, second_halves])
    used, triangles = np.unique(faces, return_inverse=True)
    vertices = np.concatenate([ring.vertices for ring in rings])[used]
    triangles = triangles.reshape(-1, 3)
    columns = zip(*((ring.shape.joint, ring.shape.colour, ring.partner, ring.share) for ring in rings), strict=True)
    by_vertex = (np.array(column)[used // sides] for column in columns)
    return BodyMesh(vertices, _normals(vertices, triangles), triangles, *by_vertex)


def _cap(shape: Shape, end: int, circle: Array) -> list[_Ring]:
    """Return the rings from the pole of one end's ball to where the cone touches that ball.

    `end` is 0 for the shape's start and 1 for its end. `circle` is square to the shape's axis.
    """
    seam = np.arcsin(np.clip((shape.radii[0] - shape.radii[1]) / (_length(shape) + 1e-9), -0.9, 0.9))
    latitudes = np.linspace(seam if end else -np.pi / 2, np.pi / 2 if end else seam, _CAP_RINGS + 1)
    centre = np.array(shape.end if end else shape.start)
    size = shape.radii[end] * np.array(shape.squash)
    if end and not _length(shape):
        latitudes = latitudes[1:]  # a ball's halves share their equator
    rings = (centre + size * (np.cos(up) * circle + np.sin(up) * _axis(shape)) for up in latitudes)
    return [_Ring(ring, shape, shape.joint) for ring in rings]


def _bend(one: Shape, other: Shape, circle: Array) -> list[_Ring]:
    """The rings round the joint of two shapes. `circle` is square to the first."""
    joint = np.array(one.end)
    halfway = unit(_axis(one) + _axis(other))
    across = circle @ swing(_axis(one), halfway).T
    reaches = [_to_surface(shape, joint, across) for shape in (one, other)]
    middle = np.mean(reaches, 0)
    sides = []
    for shape, partner, reach, way in ((one, other, reaches[0], -1), (other, one, reaches[1], 1)):
        stretch = min(_BEND_RADII * middle.mean(), _BEND_LENGTHS * _length(shape))
        far = np.array(_BEND_RINGS)
        centres = joint + way * stretch * far[:, None, None] * _axis(shape)
        rays = np.array([across @ swing(halfway, unit(halfway + each * (_axis(shape) - halfway))).T for each in far])
        near = (1 - far[:, None, None]) ** 2
        rings = centres + rays * _to_surface(shape, centres, rays) * (1 + near * (middle / reach - 1))
        shares = (near.ravel() / 2 * (one.joint != other.joint)).tolist()
        sides.append([_Ring(ring, shape, partner.joint, share) for ring, share in zip(rings, shares, strict=True)])
    at_joint = _Ring(joint + across * middle, one, other.joint, 0.5 * (one.joint != other.joint))
    return [*sides[0][::-1], at_joint, *sides[1]]


def _to_surface(shape: Shape, centres: Array, rays: Array) -> Array:
    """Metres (..., 1) along unit `rays` (..., 3) from `centres` inside the shape."""
    start, end = np.array([shape.start, shape.end]) / shape.squash
    span = length(end - start)[0]
    first, last = shape.radii
    axis = (end - start) / span
    taper = np.tan(np.arcsin(np.clip((last - first) / span, -0.99, 0.99)))
    reach = step = np.full((*rays.shape[:-1], 1), 2 * max(shape.radii) * max(shape.squash))
    for _ in range(_HALVINGS):
        points = (centres + reach * rays) / shape.squash - start
        along = (points @ axis)[..., None]
        nearest = np.clip(along + taper * length(points - along * axis), 0, span)
        inside = length(points - nearest * axis) < first + (last - first) * nearest / span
        step = step / 2
        reach = reach + np.where(inside, step, -step)
    return reach


def _normals(vertices: Array, triangles: Array) -> Array:
    a, b, c = vertices[triangles].swapaxes(0, 1)
    sums = np.zeros_like(vertices)
    np.add.at(sums, triangles, cross(b - a, c - a)[:, None])
    return sums / np.maximum(length(sums), 1e-30)


def _axis(shape: Shape) -> Array:
    return unit(np.subtract(shape.end, shape.start)) if _length(shape) else UP


def _length(shape: Shape) -> float:
    return math.dist(shape.start, shape.end)

"""A skeleton as the solver holds it: joints that give, and balls that fill its visible surface."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.skeleton import HIPS, ROOT, STRAIGHT, Shape, Skeleton
from ..geometry import rotations
from ..geometry.arrays import Array
from .compiling import compiled
from .ground import Floor, probe
from .vectors import Quat, Vec, add, inverse, level, mix, product, put, quat, size, sub, turned, unit, vec

_BALL_SPACING = 0.16  # of the leg's length, at most, along a shape
_HIPS_GIVE = 0.2  # against a move that would shift the joints as much on average


class Figure(NamedTuple):
    parents: Array
    offsets: Array  # (P, 3) at rest
    give: Array  # (P,) how readily each joint turns. The root's is for moving the hips
    hinges: Array  # (P, 3) a knee's or an elbow's axis, about which it bends further; otherwise 0
    legs: Array  # (legs, 4) hip, knee, ankle and the joint that carries the sole
    carriers: Array  # (B, 2) each ball's joint, and the leg whose sole it belongs to or -1
    balls: Array  # (B, 3) from their joints, at rest
    radii: Array  # (B, 4) along x, y and z, and then the ball's share of the mass
    leg_length: float
    cones: Array  # (S, 12) its shapes; see `cones`


@lru_cache(maxsize=64)
def figure_of(skeleton: Skeleton) -> Figure:
    rest, count = skeleton.rest, len(skeleton.names)
    arms = rotations.length(rest[:, None] - rest)[..., 0] ** 2 + skeleton.radii[:, None] ** 2
    give = 1 / ((skeleton.ancestry * arms).sum(0) + (0.25 * skeleton.leg_length) ** 2)
    give[skeleton.leaves], give[ROOT], hinges = 0.0, _HIPS_GIVE / count, np.zeros((count, 3))
    give[count - skeleton.weapon_points :] = 0.0  # a grip is firm
    for limb in skeleton.limbs:
        upper, lower = rotations.unit(skeleton.offsets[[limb.middle, limb.end]])
        bent = np.cross(upper, lower)
        hinges[limb.middle] = rotations.unit(bent if np.linalg.norm(bent) >= STRAIGHT else np.cross(limb.pole, upper))
    joints, centres, radii = map(np.array, zip(*_balls(skeleton), strict=True))
    soles = np.full(len(joints), -1)
    for index, leg in enumerate(skeleton.legs):
        joints[rotations.length(centres - rest[leg.foot])[:, 0] < 1e-4] = leg.foot
        soles[skeleton.ancestry[joints, leg.foot] > 0] = index
    radii[:, 3] /= radii[:, 3].sum()
    legs = np.array([(leg.upper, leg.middle, leg.end, leg.foot) for leg in skeleton.legs], np.int64)
    order, parents = np.argsort(joints, kind="stable"), skeleton.parent_index.astype(np.int64)
    balls = np.c_[joints, soles].astype(np.int64), centres - rest[joints], radii
    cones = [
        np.r_[(np.array([s.start, s.end]) - rest[s.joint]).ravel(), s.radii, s.squash, s.joint]
        for s in _shapes(skeleton)
    ]
    carriers, centres, radii = (each[order] for each in balls)
    return Figure(
        parents, skeleton.offsets, give, hinges, legs, carriers, centres, radii, skeleton.leg_length, np.array(cones)
    )


def _shapes(skeleton: Skeleton) -> tuple[Shape, ...]:
    """A skeleton without shapes has those of its capsules."""
    rest, starts = skeleton.rest, skeleton.capsule_starts
    return skeleton.shapes or tuple(
        Shape(int(starts[joint]), tuple(rest[starts[joint]]), tuple(rest[joint]), (radius, radius), (0, 0, 0))
        for joint, radius in enumerate(skeleton.radii[HIPS:], HIPS)
    )


def _balls(skeleton: Skeleton) -> list[tuple[int, Array, Array]]:
    found = []
    for shape in _shapes(skeleton):
        start, along = np.array(shape.start), np.subtract(shape.end, shape.start)
        span = float(np.linalg.norm(along))
        count = max(math.ceil(span / max(_BALL_SPACING * skeleton.leg_length, min(shape.radii))), 1) + 1
        for share in np.linspace(0, 1, count):
            radius = shape.radii[0] + share * (shape.radii[1] - shape.radii[0])
            mass = radius**2 * (span + 4 * radius / 3) * math.prod(shape.squash) / count
            found.append((shape.joint, start + share * along, np.r_[radius * np.array(shape.squash), mass]))
    return found


@compiled
def place(figure: Figure, root: Vec, hips: Array, turns: Array, points: Array, world: Array) -> None:
    """Forward kinematics, into `points` (P, 3) and `world` (P, 4)."""
    put(points, ROOT, root)
    put(world, ROOT, quat(turns, ROOT))
    for joint in range(HIPS, len(turns)):
        parent = figure.parents[joint]
        offset = (hips[0], hips[1], hips[2]) if joint == HIPS else vec(figure.offsets, joint)
        put(points, joint, add(vec(points, parent), turned(quat(world, parent), offset)))
        put(world, joint, product(quat(world, parent), quat(turns, joint)))


@compiled
def reach_along(radii: Vec, turn: Quat, direction: Vec) -> float:
    """Metres from a squashed ball's centre to its furthest side in a direction."""
    x, y, z = turned(inverse(turn), direction)
    return size((x * radii[0], y * radii[1], z * radii[2]))


@compiled
def clearance(floor: Floor, centre: Vec, radii: Vec, turn: Quat, root: Vec) -> tuple[float, Vec]:
    """Metres from a ball to the ground, negative inside it, and the way out. Infinite over a hole."""
    height, normal, _ = probe(floor, centre[0], centre[2], root[1])
    if math.isnan(height):
        return math.inf, normal
    away = size(level(sub(centre, root)))
    if height > centre[1] and height - root[1] > 0.6 + away:  # inside a cliff, whose top is no way out
        outside, inside = 0.0, 1.0
        for _ in range(8):
            x, _, z = mix(root, centre, (outside + inside) / 2)
            if probe(floor, x, z, root[1])[0] > max(centre[1], root[1] + 0.3):
                inside = (outside + inside) / 2
            else:
                outside = (outside + inside) / 2
        return (outside - 1) * away - radii[0], unit(level(sub(root, centre)))
    above = centre[1] - height
    # High over a cliff's face, its plane runs on through the air.
    return max(above * normal[1] - reach_along(radii, turn, normal), min(0.5 * above, above) - 2 * max(radii)), normal


@compiled
def sole(figure: Figure, floor: Floor, leg: int, points: Array, world: Array, at: Vec, turn: Quat) -> tuple[float, Vec]:
    """For a foot moved to `at` and `turn`: metres that it can sink, and where it would touch, in its own frame."""
    foot, root = figure.legs[leg, 3], vec(points, ROOT)
    change = product(turn, inverse(quat(world, foot)))
    lowest, touch, weight, softness = math.inf, (0.0, 0.0, 0.0), 0.0, 0.01 * figure.leg_length
    for ball in range(len(figure.balls)):
        if figure.carriers[ball, 1] == leg:
            joint, radii = figure.carriers[ball, 0], vec(figure.radii, ball)
            arm = add(sub(vec(points, joint), vec(points, foot)), turned(quat(world, joint), vec(figure.balls, ball)))
            arm = turned(change, arm)
            gap, normal = clearance(floor, add(at, arm), radii, product(change, quat(world, joint)), root)
            if normal[1] > 0.5 and gap < math.inf:
                room = gap / normal[1]
                weight, lowest = weight * math.exp(min(room - lowest, 0.0) / softness), min(lowest, room)
                own = math.exp((lowest - room) / softness)
                weight += own
                touch = mix(touch, mix(arm, sub(arm, normal), radii[1]), own / weight)
    return lowest, turned(inverse(turn), touch)

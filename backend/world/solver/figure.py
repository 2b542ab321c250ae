"""A skeleton as the solver holds it: joints that give, and the collision geometry that they carry."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.performers.postures import hinges_at_rest
from ..body.skeleton import HIPS, ROOT, Shape, Skeleton
from ..geometry import rotations
from ..geometry.arrays import Array
from . import cones

NO_LEG = -1
LEG = np.dtype([("hip", int), ("knee", int), ("ankle", int), ("foot", int)])  # `foot` carries the sole
# The cones, filled with balls. Those are what is tested against the ground and the walls.
BALL = np.dtype(
    [
        ("joint", int),
        ("leg", int),  # whose sole it belongs to, or NO_LEG
        ("centre", float, 3),  # from the joint, at rest
        ("radii", float, 3),
        ("mass", float),  # its share of the body's
    ]
)

_BALL_SPACING = 0.16  # leg lengths, at most, along a shape
_HIPS_GIVE = 0.2  # against a move that would shift the joints as much on average
_LEAST_ARM = 0.25  # leg lengths. A joint that carries little is as stiff as one with a point this far out
_SAME_PLACE = 1e-4  # metres


class Figure(NamedTuple):
    """For P joints."""

    parents: Array
    offsets: Array  # (P, 3) from the parents, at rest
    give: Array  # (P,) how readily each joint turns. The root's is for moving the hips
    hinges: Array  # (P, 3) a knee's or an elbow's axis, about which it bends further; otherwise 0
    legs: Array  # of LEG
    balls: Array  # of BALL, in the order of their joints
    cones: Array  # at rest, with their ends given from their joints
    leg_length: float


@lru_cache(maxsize=64)
def figure_of(skeleton: Skeleton) -> Figure:
    legs = [(leg.upper, leg.middle, leg.end, leg.foot) for leg in skeleton.legs]
    return Figure(
        parents=skeleton.parent_index.astype(np.int64),
        offsets=skeleton.offsets,
        give=_give(skeleton),
        hinges=_hinges(skeleton),
        legs=np.array(legs, LEG),
        balls=_balls(skeleton),
        cones=np.array([_cone(skeleton, shape) for shape in _shapes(skeleton)]),
        leg_length=skeleton.leg_length,
    )


def _give(skeleton: Skeleton) -> Array:
    """The less a joint carries, the more readily it turns: this is one over its moment of inertia."""
    count = len(skeleton.names)
    distances = rotations.length(skeleton.rest[:, None] - skeleton.rest)[..., 0]
    squared_arms = distances**2 + skeleton.radii[:, None] ** 2
    inertia = (skeleton.ancestry * squared_arms).sum(0)
    give = 1 / (inertia + (_LEAST_ARM * skeleton.leg_length) ** 2)
    give[skeleton.leaves] = 0.0
    give[count - skeleton.weapon_points :] = 0.0  # a grip is firm
    give[ROOT] = _HIPS_GIVE / count
    return give


def _hinges(skeleton: Skeleton) -> Array:
    hinges = np.zeros((len(skeleton.names), 3))
    if skeleton.limbs:
        hinges[[limb.middle for limb in skeleton.limbs]] = hinges_at_rest(skeleton, skeleton.limbs)
    return hinges


def _shapes(skeleton: Skeleton) -> tuple[Shape, ...]:
    """A skeleton without shapes has those of its capsules."""
    if skeleton.shapes:
        return skeleton.shapes
    shapes = []
    for joint, radius in enumerate(skeleton.radii[HIPS:], HIPS):
        start = int(skeleton.capsule_starts[joint])
        ends = tuple(skeleton.rest[start]), tuple(skeleton.rest[joint])
        shapes.append(Shape(start, *ends, (radius, radius), colour=(0, 0, 0)))
    return tuple(shapes)


def _cone(skeleton: Skeleton, shape: Shape) -> Array:
    row = np.zeros(cones.CONE_SIZE)
    row[cones.START : cones.START + 3] = shape.start - skeleton.rest[shape.joint]
    row[cones.END : cones.END + 3] = shape.end - skeleton.rest[shape.joint]
    row[cones.RADII : cones.RADII + 2] = shape.radii
    row[cones.SQUASH : cones.SQUASH + 3] = shape.squash
    row[cones.JOINT] = shape.joint
    row[cones.THICKEST] = max(shape.radii) * max(shape.squash)
    row[cones.BOUND] = math.dist(shape.start, shape.end) / 2 + row[cones.THICKEST]
    row[cones.FIRMNESS] = math.inf
    return row


def _balls(skeleton: Skeleton) -> Array:
    balls: Array = np.array([ball for shape in _shapes(skeleton) for ball in _balls_along(skeleton, shape)], BALL)
    for index, leg in enumerate(skeleton.legs):
        # The lower end of a shin can be part of the sole, and then it goes with the foot.
        is_at_foot = rotations.length(balls["centre"] - skeleton.rest[leg.foot])[:, 0] < _SAME_PLACE
        balls["joint"][is_at_foot] = leg.foot
        balls["leg"][skeleton.ancestry[balls["joint"], leg.foot] > 0] = index
    balls["centre"] -= skeleton.rest[balls["joint"]]
    balls["mass"] /= balls["mass"].sum()
    return balls[np.argsort(balls["joint"], kind="stable")]


def _balls_along(skeleton: Skeleton, shape: Shape) -> list[tuple]:
    """Records of BALL, with their centres in the rest pose and their masses in cubic metres of flesh over pi."""
    along = np.subtract(shape.end, shape.start)
    span = float(np.linalg.norm(along))
    spacing = max(_BALL_SPACING * skeleton.leg_length, min(shape.radii))
    count = max(math.ceil(span / spacing), 1) + 1
    balls = []
    for share in np.linspace(0, 1, count):
        radius = shape.radii[0] + share * (shape.radii[1] - shape.radii[0])
        mass = shape.density * radius**2 * (span + 4 * radius / 3) * math.prod(shape.squash) / count
        balls.append((shape.joint, NO_LEG, shape.start + share * along, radius * np.array(shape.squash), mass))
    return balls

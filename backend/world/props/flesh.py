"""The fighters' surfaces on scene frames, as rows of balls, and the gaps between those and a box."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.bridge import world_rotations
from ..body.skeleton import Skeleton
from ..falls.dropping import Aftermath
from ..geometry.arrays import Array
from ..geometry.boxes import Box
from ..geometry.rotations import length, rotate, transposed
from ..solver.cones import END, JOINT, RADII, SQUASH, START
from ..solver.figure import figure_of

_SPACING = 0.4  # of a cone's least radius, between its balls
_LEAST_SPACING = 0.02  # of the body's leg length


class Balls(NamedTuple):
    """B squashed balls."""

    bones: Array  # (B,) the joints that carry them
    centres: Array  # (B, 3)
    radii: Array  # (B, 3) along their bones' own axes
    turns: Array  # (B, 3, 3) of those bones

    def only(self, chosen: Array) -> "Balls":
        return Balls(*(column[chosen] for column in self))

    def on(self, bones: Array | list[int]) -> "Balls":
        return self.only(np.isin(self.bones, bones))

    def off(self, bones: Array | list[int]) -> "Balls":
        return self.only(~np.isin(self.bones, bones))

    def near(self, point: Array, metres: float) -> "Balls":
        return self.only(length(self.centres - point)[:, 0] - self.radii.max(1) < metres)

    @classmethod
    def joined(cls, parts: list["Balls"]) -> "Balls":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Gaps(NamedTuple):
    """From one box or several to each of B balls."""

    metres: Array  # (..., B) negative where they overlap
    normals: Array  # (..., B, 3) out of the box
    points: Array  # (..., B, 3) on the box's surface

    @property
    def least(self) -> Array:
        """(...,) infinite without a ball."""
        return self.metres.min(-1, initial=math.inf)


def gaps_between(box: Box, balls: Balls) -> Gaps:
    distances, normals = box.distances(balls.centres)
    reach = length(balls.radii * rotate(transposed(balls.turns), normals))[..., 0]
    return Gaps(distances - reach, normals, balls.centres - distances[..., None] * normals)


def balls_of(fight: Aftermath, index: int, row: int, with_weapon: bool = False) -> Balls:
    """A fighter's flesh and shield on one row."""
    skeleton, motion = fight.cast[index].skeleton, fight.motions[index]
    bones, centres, radii = _at_rest(skeleton)
    turns = world_rotations(skeleton, motion.scene_pose[row])[bones]
    balls = Balls(bones, motion.scene_points[row, bones] + rotate(turns, centres), radii, turns)
    return balls if with_weapon and not motion.is_weapon_loose[row] else balls.on(skeleton.flesh)


def fighters_near(fight: Aftermath, row: int, point: Array, metres: float) -> list[int]:
    """Those that have a joint about so near to a point."""
    near = []
    for index, (body, motion) in enumerate(zip(fight.cast, fight.motions, strict=True)):
        if (length(motion.scene_points[row] - point)[:, 0] - 2 * body.skeleton.thickness).min() < metres:
            near.append(index)
    return near


@lru_cache(maxsize=32)
def _at_rest(skeleton: Skeleton) -> tuple[Array, Array, Array]:
    """Each ball's bone, its centre from that joint, and its radii."""
    bones, centres, radii = [], [], []
    for cone in figure_of(skeleton).cones:
        start, end = cone[START : START + 3], cone[END : END + 3]
        ends_radii = cone[RADII : RADII + 2]
        spacing = max(_SPACING * ends_radii.min(), _LEAST_SPACING * skeleton.leg_length)
        count = math.ceil(math.dist(start, end) / spacing) + 1
        bones.append(np.full(count, int(cone[JOINT])))
        centres.append(np.linspace(start, end, count))
        radii.append(np.linspace(ends_radii[0], ends_radii[1], count)[:, None] * cone[SQUASH : SQUASH + 3])
    return np.concatenate(bones), np.concatenate(centres), np.concatenate(radii)

"""Points that move with a body: on its skin, exactly as that deforms, or rigidly with one of its bones."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import cross, dot, rotate, unit
from ..bodies import Body
from ..bridge import Pose, pose_points, world_rotations
from ..performers.performer import playback_of
from ..performers.skins import Skin
from ..skeleton import Skeleton

_ON_EDGE = 1e-6  # of a triangle, by which a ray may pass outside it
_EDGE_ON = 1e-12


class Bones(NamedTuple):
    """A body's joints in the world, in one pose or in a run of them."""

    points: Array  # (..., P, 3)
    turns: Array  # (..., P, 3, 3) from the rest pose

    @classmethod
    def of(cls, skeleton: Skeleton, pose: Pose) -> "Bones":
        return cls(pose_points(skeleton, pose), world_rotations(skeleton, pose))


@dataclass(frozen=True, eq=False)
class Anchor:
    """A weighted mean of K points, each of which one joint carries."""

    rest: Array  # (3,) where it is in the rest pose
    joints: Array  # (K,)
    weights: Array  # (K,)
    arms: Array  # (K, 3) from those joints, at rest

    @classmethod
    def on_bone(cls, skeleton: Skeleton, joint: int, rest: Array) -> "Anchor":
        return cls(rest, np.array([joint]), np.ones(1), (rest - skeleton.rest[joint])[None])

    @cached_property
    def bone(self) -> int:
        """The joint that has the most say."""
        return int(np.bincount(self.joints, self.weights).argmax())

    def moved(self, way: Array) -> "Anchor":
        return Anchor(self.rest + way, self.joints, self.weights, self.arms + way)

    def on(self, bones: Bones) -> Array:
        """Its place (..., 3) in the world."""
        carried = bones.points.take(self.joints, -2) + rotate(bones.turns.take(self.joints, -3), self.arms)
        return (carried * self.weights[:, None]).sum(-2)


def skin_of(body: Body) -> Skin:
    """The mesh of a fighter's own rig, or else its generated one."""
    playback = playback_of(body)
    return (playback and playback.skin) or _generated_skin(body.skeleton)


@lru_cache(maxsize=16)
def _generated_skin(skeleton: Skeleton) -> Skin:
    return Skin.of_shapes(skeleton)


def on_skin(body: Body, bones: Array, inside: Array, way: Array, fallback: int) -> Anchor:
    """Where a ray from `inside` the body last leaves the skin of some `bones`.

    A mesh with a hole there gets a point on the capsule of the joint `fallback`.
    """
    skeleton, skin, way = body.skeleton, skin_of(body).around(bones), unit(way)
    corners = skin.points[skin.triangles]
    metres, shares = _crossings(corners, inside, way)
    if not (metres > 0).any():
        return Anchor.on_bone(skeleton, fallback, inside + way * skeleton.radii[fallback])
    last = int(metres.argmax())
    triangle = skin.triangles[last]
    joints = skin.joints[triangle]
    arms = corners[last, :, None] - skeleton.rest[joints]
    weights = skin.weights[triangle] * shares[last, :, None]
    return Anchor(inside + way * metres[last], joints.ravel(), weights.ravel(), arms.reshape(-1, 3))


def _crossings(corners: Array, start: Array, way: Array) -> tuple[Array, Array]:
    """Metres (N,) along a line to each triangle (N, 3, 3), or 0 if it misses; and its corners' shares (N, 3) there."""
    seen = corners - start
    volumes = dot(cross(np.roll(seen, -1, axis=1), np.roll(seen, -2, axis=1)), way)[..., 0]
    whole = volumes.sum(1, keepdims=True)
    shares = volumes / np.where(np.abs(whole) < _EDGE_ON, np.inf, whole)
    metres = dot((seen * shares[..., None]).sum(1), way)[:, 0]
    return np.where((shares > -_ON_EDGE).all(1), metres, 0.0), shares

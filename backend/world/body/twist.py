"""How far each bone is turned about its own length."""

from ..geometry.arrays import Array
from ..geometry.rotations import angle_of, unit
from .bridge import Pose
from .skeleton import Skeleton


def twist_axes(skeleton: Skeleton) -> Array:
    """Each bone's own direction (P, 3) at rest."""
    return unit(skeleton.offsets[[below[0] if len(below) else joint for joint, below in enumerate(skeleton.children)]])


def twist_angles(skeleton: Skeleton, pose: Pose) -> Array:
    """Radians (..., P) by which each bone is turned about itself, in its parent's frame."""
    along = (pose.rotations[..., 1:] * twist_axes(skeleton)).sum(-1)
    return 2 * angle_of(along, pose.rotations[..., 0])

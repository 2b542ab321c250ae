"""The numbers of one step: metres, Y up, right-handed; a body faces its local +Z.

A monster and a hunter have the paper's 276. Any other cast has the same blocks, one for each fighter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .geometry.arrays import Array
from .geometry.rotations import frame_from, transposed

STEP_RATE = 20  # steps per second
GRAVITY = 9.81 / STEP_RATE**2  # metres a step, each step
STATE_SIZE = 276
POSE_SIZE = 258

BODIES = ("monster", "hunter")
MONSTER, HUNTER = 0, 1

# Indexed by body. The hunter's pose block ends with the weapon's base and tip.
ROOT_STEP = (slice(0, 3), slice(162, 165))
POSE = (slice(3, 162), slice(165, 264))
ROTATION = (slice(264, 270), slice(270, 276))
JOINTS = (54, 32)
POINTS = (54, 34)  # joints, then weapon points

POSE_COLUMNS = np.r_[POSE[MONSTER], POSE[HUNTER]]


@dataclass(frozen=True)
class Layout:
    """Each fighter's root step and points, and after all those their root rotations."""

    points: tuple[int, ...]  # per fighter
    order: tuple[int, ...]  # the fighters, as their blocks follow each other

    @cached_property
    def root_step(self) -> tuple[slice, ...]:
        starts = (
            3 * sum(self.points[each] for each in self.order[: self.order.index(own)]) for own in sorted(self.order)
        )
        return tuple(slice(start, start + 3) for start in starts)

    @cached_property
    def pose(self) -> tuple[slice, ...]:
        return tuple(slice(step.stop, step.start + 3 * n) for step, n in zip(self.root_step, self.points, strict=True))

    @cached_property
    def rotation(self) -> tuple[slice, ...]:
        starts = (3 * sum(self.points) + 6 * self.order.index(own) for own in sorted(self.order))
        return tuple(slice(start, start + 6) for start in starts)

    @cached_property
    def pose_columns(self) -> Array:
        return np.r_[tuple(self.pose[each] for each in self.order)]

    @property
    def size(self) -> int:
        return 3 * sum(self.points) + 6 * len(self.points)

    @classmethod
    def of(cls, kinds: Sequence[str], points: Sequence[int]) -> "Layout":
        swapped = tuple(kinds) == BODIES[::-1]
        return cls(tuple(points), (1, 0) if swapped else tuple(range(len(points))))


PAIR = Layout.of(BODIES, POINTS)


def root_rotation(state: Array, body: int, layout: Layout = PAIR) -> Array:
    """Local-to-world matrices (..., 3, 3)."""
    columns = state[..., layout.rotation[body]].astype(float)
    return frame_from(columns[..., :3], columns[..., 3:])


def local_points(state: Array, body: int, layout: Layout = PAIR) -> Array:
    """Points (..., P, 3) in the root's frame. Point 0 is the root itself."""
    points = np.zeros((*state.shape[:-1], layout.points[body], 3))
    points[..., 1:, :] = state[..., layout.pose[body]].reshape(*state.shape[:-1], -1, 3)
    return points


def write_root(state: Array, body: int, rotation: Array, step: Array, layout: Layout = PAIR) -> None:
    """Store a root rotation (..., 3, 3) and the displacement (..., 3) in that frame."""
    state[..., layout.rotation[body]] = transposed(rotation)[..., :2, :].reshape(*state.shape[:-1], 6)
    state[..., layout.root_step[body]] = step


def write_points(state: Array, body: int, world: Array, rotation: Array | None = None, layout: Layout = PAIR) -> None:
    """Store world points (..., P, 3) in the frame of the root rotation that `state` holds, which may be passed too."""
    rotation = root_rotation(state, body, layout) if rotation is None else rotation
    state[..., layout.pose[body]] = ((world[..., 1:, :] - world[..., :1, :]) @ rotation).reshape(*state.shape[:-1], -1)

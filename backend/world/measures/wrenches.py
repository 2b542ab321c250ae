"""How far a wrench is from the nearest one that some supports can give, for many frames at once.

A wrench is six numbers: a force, and a torque about the centre of mass. A support can only push, within a cone of
friction, so the wrenches that they can give form a convex cone. Lawson and Hanson's method for non-negative least
squares finds its nearest point: it takes in the most useful push, and then drops those that would have to pull.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import cross, dot, length, unit

FRICTION = 1.0
_SLOTS = 7  # six pushes can make any wrench, and one more is being tried
_MOST_ROUNDS = 40
_USELESS = 1e-3  # what a push must take off the distance to be worth another round
_RIDGE = 1e-10  # lets two pushes be alike


@dataclass(frozen=True)
class Supports:
    """K points at which the ground can push, in the order of their frames."""

    frames: Array  # (K,)
    arms: Array  # (K, 3) metres from the centre of mass
    normals: Array  # (K, 3)

    def where(self, chosen: Array) -> "Supports":
        return Supports(self.frames[chosen], self.arms[chosen], self.normals[chosen])


def distances_from_cones(wrenches: Array, supports: Supports) -> Array:
    """For `wrenches` (F, 6), the distances (F,). On a frame with no support that is the wrench's whole length."""
    pushes = np.zeros((len(wrenches), _SLOTS, 6))
    amounts = np.zeros((len(wrenches), _SLOTS))
    lacking = wrenches.copy()
    for _ in range(_MOST_ROUNDS):
        if not len(supports.frames):
            break
        frames, best, gains = _best_pushes(supports, lacking)
        is_useful = gains > _USELESS
        frames, best = frames[is_useful], best[is_useful]
        slots = amounts[frames].argmin(1)
        pushes[frames, slots] = best
        amounts[frames] = _refitted(wrenches[frames], pushes[frames], amounts[frames], slots)
        lacking[frames] = wrenches[frames] - (amounts[frames, :, None] * pushes[frames]).sum(1)
        supports = supports.where(np.isin(supports.frames, frames))
    return np.linalg.norm(lacking, axis=1)


def _best_pushes(supports: Supports, lacking: Array) -> tuple[Array, Array, Array]:
    """The frames that have supports, the unit wrench on each that best makes up what is `lacking`, and its gain."""
    wanted = lacking[supports.frames]
    worth = wanted[:, :3] + cross(wanted[:, 3:], supports.arms)  # of a force along each axis, at each support
    pressing = dot(worth, supports.normals)
    sideways = worth - pressing * supports.normals
    gains = (pressing + FRICTION * length(sideways))[:, 0]

    frames, firsts, counts = np.unique(supports.frames, return_index=True, return_counts=True)
    is_best = gains == np.repeat(np.maximum.reduceat(gains, firsts), counts)
    best = np.maximum.reduceat(np.where(is_best, np.arange(len(gains)), 0), firsts)
    forces = supports.normals[best] + FRICTION * unit(sideways[best])
    pushes = np.hstack([forces, cross(supports.arms[best], forces)])
    sizes = np.linalg.norm(pushes, axis=1)
    return frames, pushes / sizes[:, None], gains[best] / sizes


def _refitted(wrenches: Array, pushes: Array, amounts: Array, new_slots: Array) -> Array:
    """The amounts (F, slots) of the `pushes` that come nearest to the `wrenches`, with one more push in use."""
    in_use = amounts > 0
    in_use[np.arange(len(amounts)), new_slots] = True
    rows = np.arange(len(amounts))  # that are not settled yet
    while len(rows):
        used = pushes[rows] * in_use[rows, :, None]
        products = used @ used.swapaxes(1, 2) + _RIDGE * np.eye(_SLOTS)
        fitted = np.linalg.solve(products, used @ wrenches[rows, :, None])[..., 0]
        # Go towards that fit only until the first push would pull, and drop that one.
        present = amounts[rows]
        shares = np.divide(present, present - fitted, out=np.full_like(present, np.inf), where=fitted < 0)
        share = shares.min(1, keepdims=True, initial=1.0)
        amounts[rows] = np.maximum(present + share * (fitted - present), 0.0)
        is_blocked = (fitted < 0).any(1)
        rows, dropped = rows[is_blocked], shares[is_blocked].argmin(1)
        in_use[rows, dropped] = False
        amounts[rows, dropped] = 0.0
    return amounts

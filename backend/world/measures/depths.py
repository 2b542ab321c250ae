"""How deep one body's surface is in another's."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import dot, length, transposed, unit
from .surface import Motion, Surface, cones_of

_TRIES = np.linspace(-0.5, 0.5, 7)
_FAR = 1e6  # metres of gap for a part that has no surface
_ROUNDS = 3  # each looks three times as closely along the cone, round the deepest place so far


@dataclass(frozen=True)
class Overlaps:
    """N pairs of cones that are close on some frame."""

    rows: Array
    joints: Array  # (2, N) the bones that carry them, in each body
    depths: Array  # metres; negative for a gap

    def swapped(self) -> "Overlaps":
        return Overlaps(self.rows, self.joints[::-1], self.depths)

    def deepest(self, chosen: Array, frames: int) -> tuple[Array, Array]:
        """Among the `chosen` (N,) pairs: each frame's depth, -inf without one, and the first body's joint there."""
        depths, joints = np.full(frames, -np.inf), np.zeros(frames, int)
        rows, found = self.rows[chosen], self.depths[chosen]
        np.maximum.at(depths, rows, found)
        best = found == depths[rows]
        joints[rows[best]] = self.joints[0, chosen][best]
        return depths, joints


def find_overlaps(one: Motion, other: Motion, within: float, bones: Array | None = None) -> Overlaps:
    """Every pair of cones with a gap under `within` metres. `bones` (P, P') may say which bones' cones count."""
    parts, start = [], 0
    for ours, theirs in zip(one.surfaces(), other.surfaces(), strict=True):
        near = _may_be_within(ours, theirs, within) & ours.is_present[:, :, None] & theirs.is_present[:, None]
        if bones is not None:
            near &= bones[np.ix_(ours.cones.joints, theirs.cones.joints)]
        frames, own, others = np.nonzero(near)
        joints = np.array([ours.cones.joints[own], theirs.cones.joints[others]])
        parts.append((start + frames, joints, _depths(ours, theirs, frames, own, others)))
        start += len(ours.points)
    rows, joints, depths = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    near = depths > -within
    return Overlaps(rows[near], joints[:, near], depths[near])


def signed_depth(one: Motion, joints: Array, other: Motion, parts: Array | None = None) -> float:
    """Return the metres that the cones on `joints` get into the other's flesh or `parts`, or minus the least gap."""
    own = np.isin(cones_of(one.skeleton).joints, joints)
    target_joints = other.skeleton.flesh if parts is None else parts
    flesh = np.isin(cones_of(other.skeleton).joints, target_joints)
    deepest = -_FAR
    for ours, theirs in zip(one.surfaces(), other.surfaces(), strict=True):
        pairs = np.broadcast_to(own[:, None] & flesh, (len(ours.points), len(own), len(flesh)))
        deepest = float(_depths(ours, theirs, *np.nonzero(pairs)).max(initial=deepest))
    return deepest


def _may_be_within(ours: Surface, theirs: Surface, within: float) -> Array:
    """(F, S, S') by a ball round each cone."""
    origin = ours.points[:, :1]  # far from the world's own, the squares below would lose their digits
    a, b = (each.ends.mean(2) - origin for each in (ours, theirs))
    own, other = (
        each.cones.lengths / 2 + each.cones.radii.max(1) * each.cones.squash.max(1) for each in (ours, theirs)
    )
    return dot(a, a) + transposed(dot(b, b)) - 2 * a @ transposed(b) < (own[:, None] + other + within) ** 2


def _depths(ours: Surface, theirs: Surface, frames: Array, own: Array, others: Array) -> Array:
    """Return the metres (N,) by which our cones `own` are inside their cones `others` on `frames`.

    A cone is a row of balls: ours (a) is searched, and the nearest ball of theirs (b) follows from its taper.
    """
    a, a_end = ours.ends[frames, own].swapaxes(0, 1)
    b, b_end = theirs.ends[frames, others].swapaxes(0, 1)
    a_radius, a_last = ours.cones.radii[own].T
    b_radius, b_last = theirs.cones.radii[others].T
    axis = unit(b_end - b)
    size = np.maximum(length(b_end - b)[:, 0], 1e-9)
    taper = np.clip((b_last - b_radius) / size, -0.9, 0.9)
    pairs = np.arange(len(frames))
    shares = np.full(len(frames), 0.5)
    for closer in range(_ROUNDS):
        tried = np.clip(shares + _TRIES[:, None] / 3**closer, 0, 1)
        centres = a - b + tried[..., None] * (a_end - a)
        along = dot(centres, axis)[..., 0]
        across = length(centres - along[..., None] * axis)[..., 0]
        along = np.clip(along + across * taper / np.sqrt(1 - taper**2), 0, size)
        apart = centres - along[..., None] * axis
        radii = np.array([a_radius + tried * (a_last - a_radius), b_radius + along / size * (b_last - b_radius)])
        best = (radii.sum(0) - length(apart)[..., 0]).argmax(0)
        shares = tried[best, pairs]
    apart = apart[best, pairs]
    radii = radii[:, best, pairs]
    direction = unit(apart + 1e-9)  # axes that cross have none of their own
    reach = [
        dot(each.outermost(frames, cones, direction), direction)[:, 0]
        for each, cones in ((ours, own), (theirs, others))
    ]
    return (radii * reach).sum(0) - length(apart)[:, 0]

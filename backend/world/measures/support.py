"""Unsupported motion: how much of the force and torque that a motion needs, neither gravity nor the ground can give."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..body.bridge import neighbours, pose_points
from ..body.performers.weapons import empty_handed
from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, unit
from ..state import STEP_RATE
from ..take.take import Take
from ..terrain.terrain import Terrain
from .floating import GRAVITY
from .grab_frames import in_grabs
from .skin import balls_of, nearest_to_ground
from .surface import Motion, cones_of, steps_of
from .wings import flying_frames
from .wrenches import Supports, distances_from_cones

NOTICED = 0.1  # body weights of unsupported force, above which a frame counts as a fault
NEAR_GROUND = 0.06  # metres, within which a part is a support
PAD = 0.1  # metres along the side of the square under it
REACH_SECONDS = 0.4  # either side of a frame, beyond which nothing counts for it
_BLUR_SECONDS = 1 / 15  # the standard deviation of the Gaussian that smooths the segments
_BLUR_REACH = 3  # standard deviations
_SUPPORT_SECONDS = 1 / 15  # before and after a part is near the ground, for which it supports too
_CONTACT_SECONDS = 1 / 6  # either side of a contact, and at the ends of a motion, that are set aside
_CORNERS = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]])
_AHEAD = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Segments:
    """Any body as S masses and B parts that can touch the ground, on F frames that are evenly spaced."""

    masses: Array  # (S,) shares of the whole
    centres: Array  # (F, S, 3)
    places: Array  # (F, B, 3) on the ground, under each part
    normals: Array  # (F, B, 3) of the ground there
    gaps: Array  # (F, B) metres over its resting height; infinite over a hole
    fps: float

    @classmethod
    def of(cls, motion: Motion, terrain: Terrain) -> "Segments":
        """The cones of a body."""
        balls, masses = balls_of(motion.skeleton), cones_of(motion.skeleton).masses
        runs = []
        for surface in motion.surfaces():
            lowest, gaps = nearest_to_ground(surface, balls, terrain)
            ground = surface.set_under(terrain).ground(lowest, surface.points[:, :1, 1])
            lowest[..., 1] = np.where(np.isnan(ground.height), lowest[..., 1], ground.height)
            runs.append((surface.ends.mean(2), lowest, ground.normal, gaps))
        centres, places, normals, gaps = (np.concatenate(column) for column in zip(*runs, strict=True))
        return cls(masses / masses.sum(), centres, places, normals, gaps, motion.fps)

    @property
    def centre(self) -> Array:
        """The centre of mass (F, 3)."""
        return self.masses @ self.centres

    def resampled(self, rows: Array) -> "Segments":
        """At fractional `rows`. The ground is that of the nearest frame."""
        before, after, shares = neighbours(rows, len(self.centres))
        centres = self.centres[before] + shares[:, None, None] * (self.centres[after] - self.centres[before])
        nearest = np.where(shares < 0.5, before, after)
        return Segments(self.masses, centres, self.places[nearest], self.normals[nearest], self.gaps[nearest], self.fps)


def unsupported_in(take: Take, body: int) -> Array:
    """What the ground cannot give on each scene frame, in body weights (F,). It is NaN on frames that are set aside."""
    return with_frames_set_aside(take, body, unsupported_of(Motion.of(take, body), take.terrain))


def unsupported_of(motion: Motion, terrain: Terrain) -> Array:
    """The same for a motion alone. Each frame counts as if the weapon were in hand, or loose, throughout."""
    if motion.is_weapon_loose is None:
        return _on_frames(motion, terrain)
    in_hand = replace(motion, points=pose_points(motion.skeleton, motion.pose))
    without = _on_frames(replace(in_hand, skeleton=empty_handed(motion.skeleton)), terrain)
    return np.where(motion.is_weapon_loose, without, _on_frames(in_hand, terrain))


def with_frames_set_aside(take: Take, body: int, measured: Array) -> Array:
    """A copy of what is `measured`, with NaN round the fighter's contacts, grabs and flights on wings."""
    found = measured.copy()
    steps, reach = steps_of(take), _CONTACT_SECONDS * STEP_RATE
    found[flying_frames(take, body, reach)] = np.nan
    for contact in take.contacts:
        if body in (contact.by, contact.on):
            found[slice(*np.searchsorted(steps, [contact.step - reach, contact.step + reach]))] = np.nan
    found[in_grabs(take, body)] = np.nan
    return found


def _on_frames(motion: Motion, terrain: Terrain) -> Array:
    """`unsupported` on each frame (F,), where those need not be evenly spaced on the fight's clock."""
    segments = Segments.of(motion, terrain)
    frames, even_frames = np.arange(len(motion.points)), motion.seconds * motion.fps
    if motion.clock is not None:
        segments = segments.resampled(np.interp(np.arange(int(even_frames[-1]) + 1), even_frames, frames))
    found = unsupported(segments)
    return found[np.minimum(np.round(even_frames).astype(int), len(found) - 1)]


def unsupported(segments: Segments) -> Array:
    """What the ground cannot give, in body weights (F,). It is NaN at either end, where accelerations are not known."""
    centre, wrenches = needed_wrenches(segments)
    found = distances_from_cones(wrenches, _supports(segments, centre))
    edge = math.ceil(_CONTACT_SECONDS * segments.fps)
    found[:edge] = found[-edge:] = np.nan
    return found


def needed_wrenches(segments: Segments) -> tuple[Array, Array]:
    """The smoothed centre of mass (F, 3), and the force and the torque about it over 1 m (F, 6), in body weights."""
    centres = _blurred(segments.centres, _BLUR_SECONDS * segments.fps)
    accelerations = np.zeros_like(centres)
    accelerations[1:-1] = np.diff(centres, 2, axis=0) * segments.fps**2 / GRAVITY
    centre = segments.masses @ centres
    force = segments.masses @ accelerations + UP
    torque = segments.masses @ cross(centres - centre[:, None], accelerations)
    return centre, np.hstack([force, torque])


def _blurred(values: Array, deviation: float) -> Array:
    """Smoothed along the first axis by a Gaussian of so many rows. Past either end, the values keep their speed."""
    reach = math.ceil(_BLUR_REACH * deviation)
    weights = np.exp(-((np.arange(-reach, reach + 1) / deviation) ** 2) / 2)
    padded = np.pad(values, [(reach, reach), (0, 0), (0, 0)], "reflect", reflect_type="odd")
    blurred = np.zeros_like(values)
    for first, weight in enumerate(weights / weights.sum()):
        blurred += weight * padded[first : first + len(values)]
    return blurred


def _supports(segments: Segments, centre: Array) -> Supports:
    """The corners of the pads."""
    reach = round(_SUPPORT_SECONDS * segments.fps)
    is_near = np.pad(segments.gaps < NEAR_GROUND, [(reach, reach), (0, 0)])
    supports = np.lib.stride_tricks.sliding_window_view(is_near, 2 * reach + 1, axis=0).any(2)
    supports &= np.isfinite(segments.gaps)
    frames = np.nonzero(supports)[0]
    normals = segments.normals[supports]
    across = unit(cross(normals, _AHEAD))
    axes = np.stack([across, cross(across, normals)], axis=1)
    arms = (segments.places[supports] - centre[frames])[:, None] + PAD / 2 * _CORNERS @ axes
    return Supports(frames.repeat(len(_CORNERS)), arms.reshape(-1, 3), normals.repeat(len(_CORNERS), axis=0))

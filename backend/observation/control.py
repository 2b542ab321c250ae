"""Control frames: the exact geometry of a shot, as the channels that the painter is conditioned on."""

from collections.abc import Sequence

import numpy as np

from ..world.camera import Camera
from ..world.daylight import SUN, grain
from ..world.rotations import Array, length, unit
from ..world.skeleton import HIPS, Skeleton
from ..world.take import Take
from .raster import GROUND, SKY, Rasteriser

CONTROL_CHANNELS = 11


def control_frame(rasteriser: Rasteriser, take: Take, frame: int, camera: Camera) -> Array:
    """(H, W, 11): body colour (3), normal (3), is sky, is ground, nearness, pattern, and cover from the sun.

    The pattern is fixed to the world, so that painted ground stays put as the camera moves. In the sky it is the
    height of the view ray.
    """
    row = take.row_of(frame)
    seen = rasteriser.draw([body.scene_pose[row] for body in take.bodies], camera)
    sky, ground = seen.labels == SKY, seen.labels == GROUND
    control = np.zeros((*sky.shape, CONTROL_CHANNELS), np.float32)
    control[..., 0:3] = np.sqrt(seen.colours) * ~(sky | ground)[..., None]
    control[..., 3:6] = seen.normals
    control[..., 6], control[..., 7] = sky, ground
    control[..., 8] = np.exp(-length(seen.offsets)[..., 0] / 30) * ~sky
    control[sky, 9] = 2 * _rays(camera, sky.shape)[sky, 1]
    control[ground, 9] = grain(seen.offsets[ground] + camera.eye)
    points = [body.scene_points[row] - camera.eye for body in take.bodies]
    control[ground, 10] = _cover(seen.offsets[ground], [body.skeleton for body in take.cast], points)
    return control


def _rays(camera: Camera, shape: tuple[int, ...]) -> Array:
    """World directions (H, W, 3) through the pixels."""
    x, y = np.meshgrid(np.linspace(-1, 1, shape[1]), np.linspace(1, -1, shape[0]))
    lens = camera.projection
    return unit(
        np.stack([(x + lens[0, 2]) / lens[0, 0], (y + lens[1, 2]) / lens[1, 1], -np.ones(shape)], -1) @ camera.axes.T
    )


def _cover(ground: Array, skeletons: Sequence[Skeleton], points: Sequence[Array]) -> Array:
    """How much (N,) of the sun the bodies' capsules hide from ground points (N, 3)."""

    def seen_from_sun(positions: Array) -> Array:
        return (positions - positions[:, 1:2] * SUN / SUN[1])[:, ::2].astype(np.float32)

    spots, cover = seen_from_sun(ground), np.zeros(len(ground), np.float32)
    for skeleton, body in zip(skeletons, points, strict=True):
        ends = seen_from_sun(body)
        near = np.flatnonzero(((spots > ends.min(0) - 0.7) & (spots < ends.max(0) + 0.7)).all(1))
        start, bone = ends[skeleton.capsule_starts[HIPS:]], (ends - ends[skeleton.capsule_starts])[HIPS:]
        x, z = spots[near, 0, None] - start[:, 0], spots[near, 1, None] - start[:, 1]
        along = np.clip((x * bone[:, 0] + z * bone[:, 1]) / ((bone**2).sum(1) + 1e-9), 0, 1)
        outside = np.hypot(x - along * bone[:, 0], z - along * bone[:, 1]) - 0.85 * skeleton.radii[HIPS:]
        cover[near] = np.maximum(cover[near], np.clip(0.5 - outside.min(1) / 0.25, 0, 1))
    return cover

"""What the embedded painter is told about a frame: its geometry per pixel, and the last picture moved into place."""

import numpy as np
import torch
from torch.nn import functional

from ..world.geometry.arrays import Array
from ..world.geometry.rotations import rotate
from ..world.shots.camera import FAR, Camera
from ..world.shots.daylight import grain
from ..world.shots.shot import Shot, View
from .labels import GROUND, SKY, StandIns, first_labels, label_count
from .raster import Surfaces

CONDITIONING_CHANNELS = 11
LABEL, REST = 0, slice(1, 4)


def conditioning_of(seen: Surfaces, camera: Camera, sun: Array, stand_ins: StandIns | None = None) -> Array:
    """(H, W, 11): label, place in the rest pose (3), normal (3), nearness, pattern, cover from the sun, and sunlight.

    The pattern is fixed to the world, so that painted ground stays put as the camera moves. In the sky it is the
    height of the view ray. Fighters other than a monster and a hunter, in that order, need their `stand_ins`.
    """
    sky, ground = seen.labels == SKY, seen.labels == GROUND
    planes = np.zeros((CONDITIONING_CHANNELS, *sky.shape), np.float32)
    planes[LABEL], planes[REST], planes[4:7] = seen.labels, _planes(seen.rest), _planes(seen.normals)
    if stand_ins:
        labels = seen.labels[bodies := seen.labels > GROUND]
        planes[LABEL][bodies] = stand_ins.labels[labels]
        planes[REST, bodies] = (seen.rest[bodies] * stand_ins.scales[labels] + stand_ins.shifts[labels]).T
    x, y, z = _planes(seen.offsets)
    planes[7] = np.exp(np.sqrt(x * x + y * y + z * z) / -30) * ~sky
    planes[8][sky] = 2 * _rays(camera, sky)[:, 1]
    planes[8][ground] = grain(seen.offsets[ground] + camera.eye)
    planes[9] = seen.cover
    planes[10] = np.maximum(np.tensordot(sun.astype(np.float32), planes[4:7], 1), 0) * (1 - seen.cover)
    return np.moveaxis(planes, 0, -1)


def carried(shot: Shot, seen: Surfaces, view: View, before: View, labels: Array, picture: Array) -> Array:
    """The `picture` of the view `before`, whose `labels` are given, with every surface moved to where it is now.

    (H, W, 4) uint8. The last channel is 255 where the surface could be seen then, and elsewhere all four are 0.
    """
    firsts = first_labels(shot.skeletons)
    kind_of = np.searchsorted([GROUND, *firsts], np.arange(label_count(shot.skeletons)), side="right")
    kinds, (height, width) = kind_of[seen.labels], seen.labels.shape
    offsets = seen.offsets + (view.camera.eye - before.camera.eye).astype(np.float32)
    offsets[kinds == SKY] = FAR * _rays(view.camera, kinds == SKY)
    for body, skeleton in enumerate(shot.skeletons):
        on = kinds == GROUND + 1 + body
        joints = seen.labels[on] - firsts[body]
        turned = rotate(before.turns[body][joints], seen.rest[on] - skeleton.rest[joints])
        offsets[on] = before.points[body][joints] - before.camera.eye + turned
    lens = before.camera.projection[[0, 1, 3]] * [[1], [-1], [1]]
    clip = offsets.reshape(-1, 3) @ (before.camera.axes @ lens[:, :3].T).astype(np.float32) + lens[:, 3].astype(
        np.float32
    )
    grid = torch.from_numpy(np.clip(clip[:, :2] / np.maximum(clip[:, 2:], 1e-6), -2, 2)).view(1, height, width, 2)
    colours = torch.from_numpy(np.moveaxis(picture, -1, 0).astype(np.float32))[None]
    moved = functional.grid_sample(colours, grid, padding_mode="border", align_corners=False)[0].round().byte().numpy()
    was = torch.from_numpy(kind_of[labels].astype(np.float32) + 1)[None, None]
    visible = functional.grid_sample(was, grid, mode="nearest", align_corners=False)[0, 0].numpy() == kinds + 1
    return np.moveaxis(np.concatenate([moved, np.full((1, height, width), 255, np.uint8)]) * visible, 0, -1)


def _planes(vectors: Array) -> Array:
    return np.moveaxis(vectors, -1, 0)


def _rays(camera: Camera, chosen: Array) -> Array:
    """World directions (N, 3) through the chosen pixels."""
    rows, columns = chosen.nonzero()
    height, width = chosen.shape
    lens = camera.projection
    x = ((2 * columns + 1) / width - 1 + lens[0, 2]) / lens[0, 0]
    y = (1 - (2 * rows + 1) / height + lens[1, 2]) / lens[1, 1]
    in_camera = np.stack([x, y, -np.ones(len(x))], 1)
    lengths = np.sqrt(x * x + y * y + 1)
    return (in_camera / lengths[:, None]) @ camera.axes.T

"""Control frames: the exact geometry of a shot as 8-bit RGB, for pretrained painters and for other tools."""

import numpy as np

from ..world.body.skeleton import HIPS, Skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import length
from ..world.shots.shot import Shot, View
from ..world.shots.stage import part_in_pair
from .labels import GROUND, SKY, first_labels, label_count
from .paint_job import PaintJob, Pictures, RasteriserCache
from .raster import Rasteriser, Surfaces

_PIXELS = 1280 * 720
_FIRST_ID, _LAST_ID, _WEAPON_ID = (105, 195), (194, 254), 61
_MASK_STEP = 15  # between the values of two fighters that share a channel
_WHITE_AT = 0.5  # of the distance to the bodies


class ControlPainter:
    """Shows the control frames themselves."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding

    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        rasteriser = rasterisers.rasteriser(work.shot, work.style.size_for(work.shot.aspect, _PIXELS))
        for done, frame in enumerate(work.frames):
            work.report(done)
            yield frame, control_frame(rasteriser, work.shot, frame, self._encoding)


def control_frame(rasteriser: Rasteriser, shot: Shot, frame: int, encoding: str) -> Array:
    view, tubes = shot.views[frame], encoding == "bones"
    seen = rasteriser.draw(view, tubes=tubes)
    if encoding in ("normal", "mask"):
        return _normals(seen, view) if encoding == "normal" else _mask(seen, shot.skeletons)
    return _depth(seen, view) if encoding == "depth" else papers_encoding(seen, view, bone_ids(shot.skeletons, tubes))


def papers_encoding(seen: Surfaces, view: View, ids: Array) -> Array:
    """Red is height, green the `ids` by label, and blue nearness. The sky is black."""
    height = np.clip((seen.offsets[..., 1] + 60) / 90, 0, 1)
    red = np.where(seen.labels == GROUND, 0.5 + 0.5 * height, 0.2 * height)
    blue = 1 - np.clip((_along_view(seen, view) - 5) / 75, 0, 1)
    colours = np.stack([255 * red, ids[seen.labels], 255 * blue], -1).round().astype(np.uint8)
    return colours * (seen.labels != SKY)[..., None]


def bone_ids(skeletons: tuple[Skeleton, ...], tubes: bool) -> Array:
    """By label. A bone counts as the joint at its end, and joints are numbered depth first from the hips."""
    ids = np.zeros(label_count(skeletons), np.float32)
    for skeleton, label in zip(skeletons, first_labels(skeletons), strict=True):
        first, last = _FIRST_ID[part_in_pair(skeleton)], _LAST_ID[part_in_pair(skeleton)]
        joints = len(skeleton.names) - skeleton.weapon_points
        order = [joint for joint in depth_first(skeleton, HIPS) if joint < joints]
        ids[label + np.array(order)] = np.minimum(first + np.arange(len(order)) + (not tubes), last)
        ids[label + joints : label + len(skeleton.names)] = _WEAPON_ID
    return ids


def depth_first(skeleton: Skeleton, joint: int) -> list[int]:
    return [joint, *(each for child in skeleton.children[joint].tolist() for each in depth_first(skeleton, child))]


def _depth(seen: Surfaces, view: View) -> Array:
    """Inverse depth, as depth models give it. The bodies are mid-grey, so the scale follows them smoothly."""
    distance = np.mean([length(points[HIPS] - view.camera.eye) for points in view.points])
    nearness = _WHITE_AT * distance / np.maximum(_along_view(seen, view), 1e-6) * (seen.labels != SKY)
    return (255 * np.minimum(nearness, 1)).round().astype(np.uint8)[..., None].repeat(3, 2)


def _normals(seen: Surfaces, view: View) -> Array:
    """Red is towards the picture's right, green towards its top, and blue towards the camera. The sky is black."""
    colours = 127.5 * (1 + np.clip(seen.normals @ view.camera.axes.astype(np.float32), -1, 1))
    return colours.round().astype(np.uint8) * (seen.labels != SKY)[..., None]


def _mask(seen: Surfaces, skeletons: tuple[Skeleton, ...]) -> Array:
    """A channel each for unarmed fighters, armed ones and weapons. The first fighter in each is 255."""
    colours, values = np.zeros((label_count(skeletons), 3), np.uint8), [255, 255]
    for skeleton, first in zip(skeletons, first_labels(skeletons), strict=True):
        channel, weapon = part_in_pair(skeleton), first + len(skeleton.flesh) + 1
        colours[first:weapon, channel] = colours[weapon : first + len(skeleton.names), 2] = values[channel]
        values[channel] -= _MASK_STEP
    return colours[seen.labels]


def _along_view(seen: Surfaces, view: View) -> Array:
    return seen.offsets @ -view.camera.axes[:, 2].astype(np.float32)

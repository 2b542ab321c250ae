"""What the network is told about a frame: colour, normal, depth and shadow, and the last picture moved into place."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...world.geometry.arrays import Array
from ...world.shots import outdoors
from ...world.shots.camera import FAR, Camera
from ...world.shots.looks import Look
from ...world.shots.shot import View
from ...world.shots.stage import sun_of
from .layers import AMBIENT, FIGHTER, GAP, NEARNESS, NORMAL, PLAIN, SEEN, SUNLIT

CELL = 4  # pixels along each side of a cell of the network
MULTIPLE = 16  # of the sizes that it takes
LIGHT_PLANES = AMBIENT.stop  # the layers that it weighs anew
_RINGS = (1, 2, 4, 8, 16, 32)  # cells from a point to the neighbours that may hide the sky from it
_DIRECTIONS = 8
_FINE_PLANES = 11  # at half size
_NORMAL_RIGHT = 6  # the fine plane that has the normal's part towards the right of the picture
_GROUPS = (CELL**2, 4 * _FINE_PLANES, len(_RINGS) + 1, 3, 2, 4)  # shadow, those, occlusion, bounce, scales, and the sun
CHANNELS = sum(_GROUPS)
_SAME_SURFACE = 0.02  # of the distance, between a point and what the last frame showed in its place


@dataclass(frozen=True)
class Frame:
    """Its planes are padded at the right and the bottom, to a size that the network takes."""

    light: Tensor  # (1, LIGHT_PLANES, H, W)
    cells: Tensor  # (1, CHANNELS, H / 4, W / 4)
    points: Tensor  # (1, 3, H / 2, W / 2) metres, in the camera's frame
    camera: Camera
    size: tuple[int, int]  # before padding


def frame_of(layers: Array, view: View, look: Look, device: torch.device) -> Frame:
    height, width = layers.shape[1:]
    camera = view.camera
    planes = torch.from_numpy(layers).to(device).float().nan_to_num_(0.0, 0.0, 0.0)[None]
    if width % MULTIPLE or height % MULTIPLE:
        planes = functional.pad(planes, (0, -width % MULTIPLE, 0, -height % MULTIPLE), "replicate")
    half = (planes[..., ::2, :] + planes[..., 1::2, :]).unflatten(3, (-1, 2))
    half = (half[..., 0] + half[..., 1]) / 4
    depth = 1 / half[:, NEARNESS].clamp(min=1 / FAR)
    points = _points(depth, camera, (width, height))
    lens = camera.projection
    pixel = (float(lens[3, 3]) - float(lens[3, 2]) * depth) * float(2 / height / lens[1, 1])  # metres across
    normals = _turned(half[:, NORMAL], camera.axes.T)
    upwards = half[:, NORMAL][:, 1:2]
    hollow = depth - functional.avg_pool2d(depth, 3, 1, 1, count_include_pad=False)
    penumbra = half[:, GAP] * math.radians(outdoors.SUN_DEGREES) / pixel
    fine = [
        2 * half[:, AMBIENT].clamp(0, 4).sqrt(),
        2 * half[:, SUNLIT].mean(1, keepdim=True).clamp(0, 4).sqrt(),
        (penumbra / 3).clamp(min=0).log1p(),
        half[:, FIGHTER],
        normals,
        upwards,
        (hollow / pixel / 2).tanh(),
    ]
    # Where a cell holds an outline, what is nearer counts for more.
    coarse = functional.avg_pool2d(torch.cat([points, normals, pixel, upwards, torch.ones_like(depth)], 1) / depth, 2)
    places, facings, widths, up = (coarse[:, :-1] / coarse[:, -1:]).split([3, 3, 1, 1], 1)
    a, b, c = planes.new_tensor(outdoors.ambient_light(look, sun_of(view)))[..., None, None]
    open_light = (a + up * (b + up * c)).clamp(min=0.01)
    rings, hidden, bounced = _surroundings(places, facings, widths, functional.avg_pool2d(half[:, PLAIN], 2))
    sun = planes.new_tensor([*(sun_of(view) @ camera.axes), sun_of(view)[1]])[None, :, None, None]
    cells = [
        functional.pixel_unshuffle(1 - planes[:, SEEN], CELL),
        functional.pixel_unshuffle(torch.cat(fine, 1), 2),
        4 * rings,
        3 * hidden,
        2 * (bounced / open_light).clamp(min=0).log1p(),
        (open_light.mean(1, keepdim=True) / (0.05 + float(np.mean(look.sunlight)) / np.pi)).log1p(),
        0.3 * (widths / 0.02).log().clamp(-3, 3),
        sun.expand(-1, -1, *hidden.shape[2:]),
    ]
    return Frame(planes[:, :LIGHT_PLANES], torch.cat(cells, 1), points, camera, (width, height))


def varied(cells: Tensor, hues: list[int], mirror: bool) -> Tensor:
    """The cells of a frame whose colour channels are in the order `hues`, and which may be flipped left to right."""
    shadow, fine, hidden, bounced, scales, sun = cells.split(_GROUPS, 1)
    shadow = shadow.unflatten(1, (-1, CELL))
    fine = fine.unflatten(1, (-1, 2, 2))
    fine = fine[:, [*hues, *range(3, _FINE_PLANES)]]
    if mirror:
        shadow = shadow.flip(2)
        fine = fine.flip(3)
        fine[:, _NORMAL_RIGHT] *= -1
        sun = sun * sun.new_tensor([-1, 1, 1, 1])[:, None, None]
    cells = torch.cat([shadow.flatten(1, 2), fine.flatten(1, 3), hidden, bounced[:, hues], scales, sun], 1)
    return cells.flip(3) if mirror else cells


def flow_between(now: Frame, before: Frame) -> Tensor:
    """(1, 3, H / 2, W / 2): across and down to where each point was, in halved pixels, and 1 if it was seen there.

    What has moved far fails that test, and is painted without its past.
    """
    turn = before.camera.axes.T @ now.camera.axes
    shift = (now.camera.eye - before.camera.eye) @ before.camera.axes
    points = _turned(now.points, turn) + now.points.new_tensor(shift)[:, None, None]
    lens = before.camera.projection[[0, 1, 3]]
    clip = _turned(points, lens[:, :3]) + points.new_tensor(lens[:, 3])[:, None, None]
    scale = points.new_tensor(before.size)[:, None, None] / 4
    places = (clip[:, :2] / clip[:, 2:].clamp(min=1e-6) * points.new_tensor([1, -1])[:, None, None] + 1) * scale
    steps = (places - _centres(points)).clamp(-1e3, 1e3)
    depths = carried(before.points[:, 2:], torch.cat([steps, torch.ones_like(steps[:, :1])], 1))[:, :1]
    return torch.cat([steps, ((depths - points[:, 2:]).abs() < _SAME_SURFACE * points[:, 2:].abs()).float()], 1)


def carried(planes: Tensor, flow: Tensor) -> Tensor:
    """The last frame's planes (B, C, H / 2, W / 2) in this one's places, with a further one: 1 where they hold."""
    grid = (_centres(flow) + flow[:, :2]) * (2 / flow.new_tensor(flow.shape[:1:-1])[:, None, None]) - 1
    holds = flow[:, 2:] * (grid.abs().amax(1, keepdim=True) < 1)
    moved = functional.grid_sample(planes, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)
    return torch.cat([moved * holds, holds], 1)


def _centres(like: Tensor) -> Tensor:
    rows, columns = (torch.arange(count, device=like.device) + 0.5 for count in like.shape[2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))[None]


def _points(depth: Tensor, camera: Camera, size: tuple[int, int]) -> Tensor:
    lens = depth.new_tensor(camera.projection)[..., None, None]
    spots = (_centres(depth) * (4 / depth.new_tensor(size))[:, None, None] - 1) * depth.new_tensor([1, -1])[
        :, None, None
    ]
    across = spots * (lens[3, 3] - lens[3, 2] * depth) + lens[:2, 2] * depth - lens[:2, 3]
    return torch.cat([across / lens[[0, 1], [0, 1]], -depth], 1)


def _turned(vectors: Tensor, matrix: Array) -> Tensor:
    return (vectors.new_tensor(matrix) @ vectors.flatten(2)).view_as(vectors)


def _surroundings(points: Tensor, normals: Tensor, pixel: Tensor, colours: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How high each cell's neighbours rise over its surface, ring by ring and in all, and the light that they send it.

    A neighbour that is much nearer or farther than its ring is wide counts for little.
    """
    (height, width), reach = points.shape[2:], _RINGS[-1]
    padded = functional.pad(torch.cat([points, colours], 1)[0], (reach,) * 4, value=100.0 * FAR)
    rings, highest, bounced = [], points.new_zeros(_DIRECTIONS, 1, height, width), torch.zeros_like(colours)
    for number, ring in enumerate(_RINGS):
        angles = 2 * np.pi * (np.arange(_DIRECTIONS) + number % 2 / 2) / _DIRECTIONS
        corners = (reach + ring * np.c_[np.sin(angles), np.cos(angles)]).round().astype(int).tolist()
        others = torch.stack([padded[:, top : top + height, left : left + width] for top, left in corners])
        away = others[:, :3] - points
        squared = (away * away).sum(1, keepdim=True) + 1e-8
        rise = ((away * normals).sum(1, keepdim=True) * squared.rsqrt() - 0.05).clamp_(min=0)
        rise /= 1 + (squared / (3 * CELL * ring * pixel) ** 2) ** 2
        further = (rise - highest).clamp_(min=0)
        bounced += (further * others[:, 3:].clamp(max=4)).mean(0, keepdim=True)
        highest += further
        rings.append(rise.mean(0, keepdim=True))
    return torch.cat(rings, 1), highest.mean(0, keepdim=True), bounced

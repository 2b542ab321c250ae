"""Depth as the sun sees it. A map's texels are fixed to the world, so that shadows do not crawl."""

import moderngl
import numpy as np

from ...world.geometry.arrays import Array
from ...world.geometry.rotations import swing

_SIDE = 2048
_REACH = 150.0  # metres towards the sun and away from it


class ShadowMap:
    def __init__(self, context: moderngl.Context, finest: float, stride: float, units: tuple[int, int]) -> None:
        """Its texels are `finest` metres or a multiple, and it moves in steps of `stride` texels.

        It is bound to two texture `units`: one that compares depths, and one that reads them.
        """
        self._finest, self._stride, self.texel = finest, stride, finest
        self._axes, self._middle = np.eye(3), np.zeros(3)
        depth = context.depth_texture((_SIDE, _SIDE))
        self._target = context.framebuffer(depth_attachment=depth)
        self._samplers = [
            context.sampler(texture=depth, filter=(moderngl.LINEAR,) * 2, compare_func="<="),
            context.sampler(texture=depth, filter=(moderngl.NEAREST,) * 2, compare_func=""),
        ]
        self._units = units

    def fit(self, points: Array, margin: float, sun: Array) -> bytes:
        """Round world points (N, 3). The result is equal where the map's place is."""
        self._axes = swing(np.array([0.0, 0.0, 1.0]), -sun).T
        seen = points @ self._axes.T
        span = np.ptp(seen[:, :2], axis=0).max() + 2 * margin
        self.texel = self._finest * 2 ** max(np.ceil(np.log2(span / self._finest / (_SIDE - self._stride))), 0)
        step = self.texel * self._stride
        self._middle = np.round((seen.min(0) + seen.max(0)) / 2 / step) * step
        return np.r_[self._axes.ravel(), self._middle, self.texel].tobytes()

    @property
    def metres(self) -> tuple[float, float]:
        """Of a texel, and of the whole depth."""
        return self.texel, 2 * _REACH

    def matrix(self, origin: Array) -> Array:
        """Into the map's clip space, from world points less `origin`."""
        half, matrix = self.texel * _SIDE / 2, np.eye(4)
        matrix[:3] = np.c_[self._axes, self._axes @ origin - self._middle] / [[half], [half], [_REACH]]
        return matrix

    def begin(self) -> None:
        self._target.use()
        self._target.clear()

    def bind(self) -> None:
        for sampler, unit in zip(self._samplers, self._units, strict=True):
            sampler.use(unit)

"""How the paper's networks sense the ground: round the monster alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ....world.body.skeleton import ROOT
from ....world.geometry.arrays import Array
from ....world.geometry.rotations import transposed

Heights = Callable[[Array, Array], Array]  # under points (N, K, 3), on the layer of heights (N, 1); NaN for no ground
_RANGE = 10.0  # metres


@dataclass(frozen=True)
class PaperFeatures:
    key_joints: Sequence[int]
    side: int  # samples along each edge of the patch
    cell: float  # metres
    bias: float  # metres by which the patch is off centre
    bias_axis: int  # the release's is 0, which is sideways

    @property
    def size(self) -> int:
        return self.side**2 + len(self.key_joints)

    def read(self, heights: Heights, points: Array, turns: Array) -> Array:
        """Return the patch's heights and then the key joints' clearances (N, size), in metres.

        `points` (N, P, 3) are the monster's, and `turns` (N, 3, 3) the rotations of its root.
        """
        roots = points[:, ROOT, None]
        key_points = points.take(self.key_joints, 1)
        patch_points = roots + self._patch_offsets() @ transposed(turns)
        root_heights = roots[..., 1]
        ground = heights(np.concatenate([patch_points, key_points], 1), root_heights)
        under_patch, under_keys = np.split(ground, [self.side**2], axis=1)
        rises = np.clip(under_patch - root_heights, -_RANGE, _RANGE)
        clearances = key_points[..., 1] - under_keys
        return np.nan_to_num(np.concatenate([rises, clearances], 1))

    def _patch_offsets(self) -> Array:
        """Return where the patch's samples lie (side * side, 3), in the root's frame."""
        along = self.cell * (np.arange(self.side) - self.side // 2)
        grid = np.zeros((self.side, self.side, 3))
        grid[..., 0] = along[:, None]
        grid[..., 2] = along
        grid[..., self.bias_axis] += self.bias
        return grid.reshape(-1, 3)

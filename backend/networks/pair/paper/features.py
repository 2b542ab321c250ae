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
        """The patch and then the clearances (N, size), for the monster's points (N, P, 3) and root rotations."""
        along, patch = self.cell * (np.arange(self.side) - self.side // 2), np.zeros((self.side, self.side, 3))
        patch[..., 0], patch[..., 2] = along[:, None], along
        patch[..., self.bias_axis] += self.bias
        roots, keys = points[:, ROOT, None], points.take(self.key_joints, 1)
        ground = heights(np.concatenate([roots + patch.reshape(-1, 3) @ transposed(turns), keys], 1), roots[..., 1])
        rises = np.clip(ground[:, : self.side**2] - roots[..., 1], -_RANGE, _RANGE)
        return np.nan_to_num(np.concatenate([rises, keys[..., 1] - ground[:, self.side**2 :]], 1))

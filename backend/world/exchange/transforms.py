"""World matrices as the location, rotation and scale keys that files hold."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array

_STILL = 2e-5  # metres, under which a location is taken for rounding
_UNSCALED = 1e-4  # and the same for a scale
_EVEN = 2e-3  # the share by which the axes of an even scale may differ
_SMALLEST_SCALE = 1e-4  # a bone that is scaled to nothing must still have an inverse, for its children


@dataclass(frozen=True)
class Keys:
    location: Array  # (F, 3)
    rotation: Array  # (F, 3, 3)
    scale: Array  # (F, 3)

    @classmethod
    def of(cls, matrices: Array, even_scale: bool = False) -> "Keys":
        """The nearest to (F, 4, 4), which may be sheared. With `even_scale`, a scale that is not even is left out."""
        location, rotation = matrices[:, :3, 3], rigid(matrices)[:, :3, :3]
        scale = (rotation * matrices[:, :3, :3]).sum(1)
        scale = np.where(np.abs(scale) < _SMALLEST_SCALE, _SMALLEST_SCALE, scale)
        is_uneven = (np.ptp(scale, axis=1) > _EVEN * np.abs(scale).max(1)).any()
        if np.abs(scale - 1).max() < (_EVEN if even_scale else _UNSCALED) or (even_scale and is_uneven):
            scale = np.ones_like(scale)
        return cls(location * (np.abs(location).max() > _STILL), rotation, scale)

    @property
    def matrices(self) -> Array:
        whole = np.tile(np.eye(4), (len(self.location), 1, 1))
        whole[:, :3, :3], whole[:, :3, 3] = self.rotation * self.scale[:, None], self.location
        return whole


def rigid(matrices: Array) -> Array:
    """(..., 4, 4) with the nearest rotation in place of any scale, shear or mirroring."""
    turns = matrices[..., :3, :3].copy()
    turns[..., 0] *= np.where(np.linalg.det(turns) < 0, -1.0, 1.0)[..., None]
    left, _, right = np.linalg.svd(turns)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]  # a flattened matrix has no handedness of its own
    result = matrices.copy()
    result[..., :3, :3] = left @ right
    return result


def bone_keys(parents: list[int], rest: Array, poses: Array, even_scale: bool) -> tuple[list[Keys], Array]:
    """Each bone's keys from its `rest` (B, 4, 4), and the poses (F, B, 4, 4) that they really give.

    A bone is keyed against what its parent's keys give, so its head is exact whatever those had to leave out.
    """
    keys, reached = [], np.empty_like(poses)
    for bone, parent in enumerate(parents):
        carried = rest[bone] if parent < 0 else reached[:, parent] @ np.linalg.inv(rest[parent]) @ rest[bone]
        keys.append(Keys.of(np.linalg.inv(carried) @ poses[:, bone], even_scale))
        reached[:, bone] = carried @ keys[-1].matrices
    return keys, reached

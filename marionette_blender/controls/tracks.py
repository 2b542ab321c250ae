"""A control's location and rotation on every frame, as the numbers of its channels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import about_axis, matrix_from, quaternion_from, without_flips
from .layout import Control, Role
from .stage import Channel

QUATERNION = "QUATERNION"
_OWN_AXIS = {Role.ROLL: 0, Role.TWISTING: 1}  # the only one that such a control turns about


@dataclass(frozen=True)
class Track:
    control: Control
    path: str  # of its pose bone
    mode: str  # of its rotation: QUATERNION, or the order of its Euler angles
    location: Array  # (F, 3)
    rotation: Array  # (F, 4) or (F, 3)

    @classmethod
    def of(cls, control: Control, bone: Any, transforms: Array) -> "Track":
        """Return the track in which a pose bone has these transforms (F, 4, 4)."""
        empty = cls(control, bone.path_from_id(), bone.rotation_mode, transforms[:, :3, 3], np.zeros(0))
        return empty.turned_to(without_scale(transforms))

    @property
    def rotation_columns(self) -> list[int]:
        """Those that get keys."""
        if not self.control.turns:
            return []
        if self.mode != QUATERNION and self.control.role in _OWN_AXIS:
            return [_OWN_AXIS[self.control.role]]
        return list(range(self.rotation.shape[1]))

    @property
    def location_count(self) -> int:
        """How many of its channels, which come first, are its location."""
        return 3 if self.control.moves else 0

    @property
    def channels(self) -> list[Channel]:
        name = "rotation_quaternion" if self.mode == QUATERNION else "rotation_euler"
        located = [(f"{self.path}.location", index) for index in range(self.location_count)]
        return located + [(f"{self.path}.{name}", index) for index in self.rotation_columns]

    @property
    def values(self) -> Array:
        """(F, C) of those channels."""
        return np.column_stack([self.location[:, : self.location_count], self.rotation[:, self.rotation_columns]])

    def with_values(self, values: Array) -> "Track":
        rotation = self.rotation.copy()
        rotation[:, self.rotation_columns] = values[:, self.location_count :]
        location = values[:, : self.location_count] if self.control.moves else self.location
        return replace(self, location=location, rotation=rotation)

    @property
    def turns(self) -> Array:
        """Its rotation as matrices (F, 3, 3)."""
        if self.mode == QUATERNION:
            return matrix_from(self.rotation)
        indices = ("XYZ".index(letter) for letter in self.mode)
        first, second, third = (about_axis(np.eye(3)[index], self.rotation[:, index]) for index in indices)
        return third @ second @ first

    def turned_to(self, turns: Array) -> "Track":
        """Return the track with these rotations (F, 3, 3), each written as near to the one before as it can be."""
        if self.mode == QUATERNION:
            quaternions = without_flips(quaternion_from(turns))
            return replace(self, rotation=quaternions if quaternions[0, 0] >= 0 else -quaternions)
        angles = [Matrix(turns[0].tolist()).to_euler(self.mode)]
        for turn in turns[1:].tolist():
            angles.append(Matrix(turn).to_euler(self.mode, angles[-1]))
        return replace(self, rotation=np.array(angles, float))

    def turned_by(self, angles: Array) -> "Track":
        """Return a roll's or a twist's track, turned further by these radians (F,) about its own axis."""
        axis = _OWN_AXIS[self.control.role]
        if self.mode == QUATERNION:
            return self.turned_to(self.turns @ about_axis(np.eye(3)[axis], angles))
        rotation = self.rotation.copy()
        rotation[:, axis] = np.unwrap(rotation[:, axis] + angles)
        return replace(self, rotation=rotation)


def without_scale(matrices: Array) -> Array:
    """Return the rotations (..., 3, 3) of matrices (..., 4, 4)."""
    axes = matrices[..., :3, :3]
    return axes / np.linalg.norm(axes, axis=-2, keepdims=True)


def by_channel(tracks: dict[str, Track]) -> dict[Channel, Array]:
    pairs = (zip(track.channels, track.values.T, strict=True) for track in tracks.values())
    return {channel: values for pair in pairs for channel, values in pair}

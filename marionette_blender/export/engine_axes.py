"""For engines whose Y is up. Blender's exporters would leave a quarter turn on a file's top node or its root bone."""

from dataclasses import replace

import numpy as np

from ...backend.world.geometry import axes
from .surfaces import transform
from .twins import Group, Twin

_TO_Y_UP = np.eye(4)
_TO_Y_UP[:3, :3] = axes.to_state(np.eye(3)).T


def with_upright_root(group: Group) -> Group:
    """The root bone rests along the engine's axes. It carries the other bones and the skin as it did."""
    if group.bones is None:
        return group
    rest, poses = group.bones.rest.copy(), group.bones.poses.copy()
    rest[0, :3, :3] = _TO_Y_UP[:3, :3].T
    poses[:, 0] = poses[:, 0] @ np.linalg.inv(group.bones.rest[0]) @ rest[0]
    return replace(group, bones=replace(group.bones, rest=rest, poses=poses))


def turned_y_up(group: Group) -> Group:
    """The same group with the turn in its bones and its vertices. It changes the twins' meshes."""
    bones = group.bones and replace(group.bones, rest=_TO_Y_UP @ group.bones.rest, poses=_TO_Y_UP @ group.bones.poses)
    return Group(group.name, bones, [_turned(twin) for twin in group.twins])


def _turned(twin: Twin) -> Twin:
    if twin.item.type == "MESH":
        transform(twin.item.data, _TO_Y_UP)
    if twin.world is None:
        return twin
    keeps_own_axes = twin.item.type in ("CAMERA", "LIGHT")  # those say where it looks
    return replace(twin, world=_TO_Y_UP @ twin.world @ (np.eye(4) if keeps_own_axes else _TO_Y_UP.T))

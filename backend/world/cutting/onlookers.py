"""The extras of a take, as balls that can be in a camera's way."""

import numpy as np

from ..body.neck import neck_of
from ..body.skeleton import HIPS
from ..geometry.arrays import Array
from ..take.extra_poses import poses_at
from ..take.extras import scene_steps
from ..take.take import Take

_BULK = 1.6  # times the radius of a trunk, so that a few balls cover its arms and legs too


class Onlookers:
    def __init__(self, take: Take) -> None:
        self._battle = take.battle
        self._steps = scene_steps(take.choreography)

    def balls_on(self, rows: Array) -> tuple[Array, Array]:
        """The centres (R, B, 3) on some rows of the take, and the radii (B,): at the hips, the head and between."""
        centres, radii = [np.zeros((len(rows), 0, 3))], [np.zeros(0)]
        for troop in self._battle.troops if self._battle is not None else ():
            assert self._battle is not None
            skeleton, count = troop.body.skeleton, len(troop.members)
            poses = poses_at(self._battle, troop, self._steps[rows].repeat(count), np.tile(np.arange(count), len(rows)))
            hips, heads = poses.points[:, [HIPS, neck_of(skeleton).head]].swapaxes(0, 1)
            centres.append(np.stack([hips, (hips + heads) / 2, heads], axis=1).reshape(len(rows), -1, 3))
            radii.append(_BULK * skeleton.radii[skeleton.torso].max() * self._battle.sizes[troop.members].repeat(3))
        return np.concatenate(centres, axis=1), np.concatenate(radii)

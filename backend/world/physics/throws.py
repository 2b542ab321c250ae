"""A body that a blow has thrown: its root is lifted, so that its centre of mass flies on an arc."""

import math

import numpy as np

from ..fighters.recoil import Recoil
from ..fighters.setting import Setting
from ..fighters.state import Fighters, shaped_pose
from ..geometry.arrays import Array
from ..geometry.rotations import yaw_matrix
from ..solver.ground import Floor, ground_height
from ..state import GRAVITY
from .spacing import shove

_PROBES = (0.15, 0.5, 1.0)  # shares of the throw at which the ground's slope is taken
_LEAST_STEPS = 3  # for which it rises
_STEEPEST = 0.5  # the slope from where its weight starts to where it will lie


def fly(setting: Setting, fighters: Fighters, index: int) -> None:
    """If the fighter has been thrown, lift it on to its arc for this step, until that meets the ground."""
    roots, air, recoil = fighters.roots, fighters.air, fighters.impacts.recoil[index]
    if not (recoil and recoil.thrown and roots.reeling[index]) or roots.pinned[index] or air.flight[index]:
        return
    solver = setting.solvers[index]
    centre = solver.centre_height(shaped_pose(roots, fighters.postures, index))
    height, speed = air.thrown_height[index], air.thrown_speed[index]
    if recoil.age == 1:
        ground_rise = roots.motion[index, 1]
        height = centre - ground_rise
        lying = _landing_height(solver.floor, roots.last_place[index], recoil) + setting.skeletons[index].radii.max()
        speed = _launch_speed(recoil, lying - height, ground_rise)
    speed -= GRAVITY
    height += speed

    has_landed = height <= centre and recoil.age >= _LEAST_STEPS
    air.thrown_height[index] = -math.inf if has_landed else height
    air.thrown_speed[index] = 0.0 if has_landed else speed
    if height > centre:
        air.thrown_lift[index] = height - centre
        shaped = fighters.postures.shaped[index]
        fighters.postures.shaped[index] = shaped._replace(contacts=np.zeros_like(shaped.contacts))
        shove(setting, fighters, index, np.zeros(3))


def _landing_height(floor: Floor, start: Array, recoil: Recoil) -> float:
    """The ground's height at the end of a throw, by the least of its rises: up a hill, but not on top of a wall."""
    way = recoil.distance * yaw_matrix(recoil.bearing)[:, 2]
    rises = []
    for share in _PROBES:
        x, _, z = (start + share * way).tolist()
        rises.append((ground_height(floor, x, z, start[1]) - start[1]) / share)
    return start[1] + np.nan_to_num(rises).min()


def _launch_speed(recoil: Recoil, rise: float, ground_rise: float) -> float:
    """Metres a step upwards, with which the weight has risen by `rise` when the throw ends."""
    most = _STEEPEST * recoil.distance
    on_time = min(max(rise, -most), most) / recoil.steps + GRAVITY * (recoil.steps + 1) / 2
    return max(on_time, _LEAST_STEPS * GRAVITY + max(ground_rise, 0))

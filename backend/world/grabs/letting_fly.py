"""The step after a grab lets go of a body that then falls: a throw sends it on its arc."""

import math

import numpy as np

from ..choreography.grabs import SHOVE, TACKLE
from ..falls.falling import limp_as_shown
from ..falls.launch import Blow, launched
from ..falls.positions import HIPS_PLACE, HIPS_TURN
from ..falls.ragdoll import HIPS_SPIN, ragdoll_of
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, cross, matrix_from, unit
from .pair import Pair

_SPIN_KEPT = 0.4  # of the whirl of a throw. With all of it, a body would go on over and land on its feet
_SHOVED_OVER = 1.3  # radians a second, for a leg of a metre, since a shove is high on the body
_TACKLER_SHORT = 1.1  # leg lengths before the landing, at which a tackler's hips come down
_TACKLER_ASIDE = 0.45  # and beside it


def fallers(pair: Pair) -> dict[int, Array | None]:
    """Those of a pair that fall as it lets go, each with its landing if it has one."""
    grab, landing = pair.grab, pair.landing
    if grab.is_ride:
        return {grab.by: landing} if grab.throw else {}
    if landing is None:
        return {grab.on: None} if pair.fighters.air.fall[grab.on] else {}
    if grab.throw != TACKLE:
        return {grab.on: landing}
    way = pair.fighters.roots.facing[grab.by] @ (_TACKLER_ASIDE, 0.0, -_TACKLER_SHORT)
    return {grab.on: landing, grab.by: landing + pair.holder.leg_length * way}


def let_fly(pair: Pair, index: int, landing: Array | None) -> None:
    """Make a fighter a rag doll, if it is none yet, and send it to its landing."""
    setting, fighters = pair.setting, pair.fighters
    fall = fighters.air.fall[index] or limp_as_shown(setting, fighters, index)
    fall = fall._replace(age=0, first_rotations=fighters.postures.shown[index].widened().rotations)
    fighters.impacts.recoil[index] = None
    if landing is not None:
        way = unit((landing - fall.positions[HIPS_PLACE]) * LEVEL)
        blow = Blow(way, float(fighters.roots.place[pair.grab.carrier, 1]), landing=landing, clears_hurdles=True)
        random = np.random.default_rng([pair.step, index])
        ragdoll, floor = ragdoll_of(setting.skeletons[index]), setting.solvers[index].floor
        speeds = fall.speeds.copy()
        speeds[HIPS_SPIN.start :] *= _SPIN_KEPT
        if pair.grab.throw == SHOVE:
            tipping = cross(UP, way) * _SHOVED_OVER / math.sqrt(ragdoll.skeleton.leg_length)
            speeds[HIPS_SPIN] += tipping @ matrix_from(fall.positions[HIPS_TURN])
        speeds, seconds = launched(ragdoll, floor, fall.positions, speeds, blow, random)
        fall = fall._replace(speeds=speeds, way=way, landing=landing, flight_seconds=seconds)
    fighters.air.fall[index] = fall

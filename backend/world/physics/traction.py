"""Traction: a root speeds up, turns aside and stops no harder than the soles can push."""

import math

from ..fighters.state import TURN, Roots
from ..state import GRAVITY

_GRIP = 0.9  # of gravity, for a body with legs of up to a metre. A larger one is slower, since it is heavier


def within_grip(roots: Roots, index: int, x: float, z: float, leg_length: float, weight: float) -> tuple[float, float]:
    """The step in a root's present frame that is nearest to (x, z) and can follow its last one.

    `weight` says how far that limit holds: at 0 the step stays (x, z), and at 1 it is limited in full.
    """
    last_x, _, last_z = roots.last_motion[index, :TURN].tolist()
    turn = roots.yaw.item(index) - roots.last_yaw.item(index)
    cos = math.cos(turn)
    sin = math.sin(turn)
    change_x = x - (cos * last_x - sin * last_z)
    change_z = z - (sin * last_x + cos * last_z)
    most = _GRIP * GRAVITY / max(leg_length, 1.0)
    excess = weight * (1 - most / max(math.hypot(change_x, change_z), most))
    return x - excess * change_x, z - excess * change_z

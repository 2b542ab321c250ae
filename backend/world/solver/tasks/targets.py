"""Tasks that bring something to a target: a pinned joint, the gaze, or the centre of mass of a body in flight."""

import math

from ...body.skeleton import HIPS, ROOT
from ...geometry.arrays import Array
from ..compiling import compiled
from ..constraints import FIRM, LOOSE
from ..figure import Figure
from ..placing import Placed, carried, centre_of_mass
from ..vectors import AHEAD, AXES, UP, ZERO, as_vec, cross, dot, quat, size, sub, times, turned, unit, vec
from .rows import Row

_LOOK_LEVER = 0.25  # leg lengths: a head that is turned a radian from its target counts as this far off
_LOOK_SOFTNESS = 10 * FIRM
_FLIGHT_SOFTNESS = LOOSE / 2  # the ground wins over it


@compiled
def meet_pins(placed: Placed, pins: Array, frame: int, rows: list[Row]) -> None:
    """Add three rows for each of the `pins` that is on this frame."""
    for pin in pins:
        if pin.frame != frame:
            continue
        here = vec(placed.points, pin.joint)
        goal = as_vec(pin.place)
        if pin.base != ROOT:
            goal = carried(placed, pin.base, goal)
        move = sub(goal, here)
        for axis in AXES:
            rows.append(Row(pin.joint, pin.base, here, axis, ZERO, dot(move, axis), pin.softness, False))


@compiled
def meet_looks(figure: Figure, placed: Placed, looks: Array, frame: int, rows: list[Row]) -> None:
    """Add two rows, for yaw and pitch, for each of the `looks` that is on this frame. The head's roll is left free."""
    lever = _LOOK_LEVER * figure.leg_length
    for look in looks:
        if look.frame != frame:
            continue
        eye = vec(placed.points, look.head)
        head = quat(placed.turns, look.head)
        gaze = turned(head, AHEAD)
        wanted = unit(sub(as_vec(look.target), eye))
        axis = cross(gaze, wanted)
        spin = times(unit(axis), math.atan2(size(axis), dot(gaze, wanted)))
        for own_axis in AXES[:2]:
            about = times(turned(head, own_axis), lever)
            rows.append(Row(look.head, look.base, eye, ZERO, about, dot(spin, about), _LOOK_SOFTNESS, False))


@compiled
def follow_flight(figure: Figure, placed: Placed, height: float, rows: list[Row]) -> None:
    """Add a row that lifts the hips by what the centre of mass lacks of a height, unless that is NaN.

    Only the hips answer for it. A row on the centre itself would be met by flinging the arms up too.
    """
    if not math.isnan(height):
        lacking = height - centre_of_mass(figure, placed)[1]
        rows.append(Row(HIPS, ROOT, vec(placed.points, HIPS), UP, ZERO, lacking, _FLIGHT_SOFTNESS, False))

"""Tasks that hold a foot where it is told to be, and keep its knee from locking."""

import math

from ...body.skeleton import ROOT
from ...geometry.arrays import Array
from ..compiling import compiled
from ..constraints import FIRM, FREE
from ..figure import Figure
from ..placing import Placed
from ..vectors import AXES, ZERO, as_quat, as_vec, cross, dot, quat, spin_between, sub, times, turned, vec
from .rows import Row

_LEVER = 0.25  # leg lengths: a foot that is turned a radian counts as this far from its place
_LEAST_BEND = 0.1  # radians
_WATCHED_BEND = 0.4  # radians, under which a knee gets a row
_STRAIGHTENING = 0.5  # of the way to its least bend, that a knee may go in one round


@compiled
def hold_feet(figure: Figure, placed: Placed, feet: Array, rows: list[Row]) -> None:
    """Add rows for the place and the turn of each of the `feet` (legs,) that is not free."""
    lever = _LEVER * figure.leg_length
    for leg in range(len(feet)):
        wanted = feet[leg]
        if wanted.softness == FREE:
            continue
        foot = figure.legs[leg].foot
        here = vec(placed.points, foot)
        move = sub(as_vec(wanted.place), here)
        spin = spin_between(quat(placed.turns, foot), as_quat(wanted.turn))
        for axis in AXES:
            about = times(axis, lever)
            rows.append(Row(foot, ROOT, here, axis, ZERO, dot(move, axis), wanted.softness, False))
            rows.append(Row(foot, ROOT, here, ZERO, about, dot(spin, about), wanted.softness, False))
        keep_knee_bent(figure, placed, leg, rows)


@compiled
def keep_knee_bent(figure: Figure, placed: Placed, leg: int, rows: list[Row]) -> None:
    """Add a row for a knee that is nearly straight, since it would snap there or bend the wrong way."""
    joints = figure.legs[leg]
    knee = vec(placed.points, joints.knee)
    thigh = sub(knee, vec(placed.points, joints.hip))
    shin = sub(vec(placed.points, joints.ankle), knee)
    hinge = turned(quat(placed.turns, joints.hip), vec(figure.hinges, joints.knee))
    bend = math.atan2(dot(cross(thigh, shin), hinge), dot(thigh, shin))
    if bend >= _WATCHED_BEND:
        return
    lever = _LEVER * figure.leg_length
    error = lever * (_LEAST_BEND - bend)
    if error < 0:
        error *= _STRAIGHTENING
    rows.append(Row(joints.knee, joints.hip, knee, ZERO, times(hinge, lever), error, FIRM, True))

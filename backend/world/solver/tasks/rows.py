"""One row of the solver's linear system."""

from typing import NamedTuple

from ...body.skeleton import ROOT
from ..compiling import compiled
from ..vectors import ZERO, Vec

NEAR = 0.02  # leg lengths. What is this close to a surface gets a row, so that no other task pushes it in


class Row(NamedTuple):
    """It asks that a point of a bone moves along a direction, or that the bone turns about an axis, by `error`."""

    joint: int  # that carries the bone
    base: int  # the joint against whose bone the move counts; ROOT for the world
    point: Vec
    along: Vec
    about: Vec  # its length is the lever, in metres, by which a turn counts as a move
    error: float  # metres
    softness: float
    at_least: bool  # more is as good. With a negative error it only limits a move the other way


@compiled
def no_rows() -> list[Row]:
    """An empty list. It is made by way of a row, so that the compiler knows its type."""
    rows = [Row(ROOT, ROOT, ZERO, ZERO, ZERO, 0.0, 0.0, False)]
    rows.pop()
    return rows

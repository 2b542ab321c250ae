"""Moves a foot aside from where the networks have it: off the other foot, off the edge of a stair, and out of walls."""

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..solver.compiling import compiled_in_place
from ..solver.figure import Figure
from ..solver.ground import Floor, first_wall
from ..solver.ledges import heel_and_toe, onto_tread
from ..solver.placing import Placed
from ..solver.vectors import ZERO, Vec, add, as_vec, dot, eased, level, quat, size, sub, times, unit, vec

_ON_ITS_SIDE = 0.6  # the sine of the hips' roll at which a body lies, and its feet have no sides
# In leg lengths:
_FOOT_WIDTH = 0.14  # that a swinging foot keeps to its own side of one that stands
_FOOT_LENGTH = 0.2  # from that foot, beyond which it begins to be free to cross over
_OVER_STAIRS = 0.55  # over the root, at which walls are looked for
_FROM_WALL = 0.04  # beyond a heel or a toe


@compiled_in_place
def aside(figure: Figure, floor: Floor, walls: Array, placed: Placed, feet: Array, leg: int, at: Vec) -> Vec:
    """The level move after which a swinging foot at `at` has room to land."""
    move = _off_other_feet(figure, placed, feet, leg, at)
    move = add(move, onto_tread(figure, floor, placed, leg, add(at, move), placed.points[ROOT, 1]))
    return add(move, _out_of_walls(figure, walls, placed, leg, add(at, move)))


@compiled_in_place
def _off_other_feet(figure: Figure, placed: Placed, feet: Array, leg: int, at: Vec) -> Vec:
    own_hip = vec(placed.points, figure.legs[leg].hip)
    move = ZERO
    for other in range(len(feet)):
        if other == leg or not feet[other].planted:
            continue
        own_side = unit(sub(own_hip, vec(placed.points, figure.legs[other].hip)))
        uprightness = 1 - eased(abs(own_side[1]) / _ON_ITS_SIDE)
        apart = times(level(sub(at, as_vec(feet[other].place))), 1 / figure.leg_length)
        nearness = 1 - eased(size(apart) / _FOOT_LENGTH - 1)
        too_close = max(_FOOT_WIDTH - dot(apart, own_side), 0.0) * figure.leg_length
        move = add(move, times(level(own_side), uprightness * nearness * too_close))
    return move


@compiled_in_place
def _out_of_walls(figure: Figure, walls: Array, placed: Placed, leg: int, at: Vec) -> Vec:
    """Back to the root's side of a wall that the heel or the toe would reach."""
    if not len(walls):
        return ZERO
    x, y, z = vec(placed.points, ROOT)
    eye = x, y + _OVER_STAIRS * figure.leg_length, z
    heel, toe, _ = heel_and_toe(figure, placed, leg, at, quat(placed.turns, figure.legs[leg].foot))
    move = ZERO
    for end in (heel, toe):
        way = level(sub(add(end, move), eye))
        way = add(way, times(unit(way), _FROM_WALL * figure.leg_length))
        share, normal = first_wall(walls, eye, add(eye, way))
        if share <= 1:
            move = add(move, times(level(normal), (share - 1) * dot(way, normal)))
    return move

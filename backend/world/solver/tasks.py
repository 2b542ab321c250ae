"""What a pose must do, as rows of a linear system. Each asks a point to move, or a bone to turn, on one axis."""

import math

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from . import cones
from .compiling import compiled
from .cones import least_gap
from .figure import Figure, clearance, reach_along
from .ground import Floor, first_wall
from .vectors import Vec, add, cross, dot, mix, quat, size, spin_between, sub, times, turned, unit, vec

# A row's columns. ALONG is where its point must move, and ABOUT what its bone must turn about.
POINT, ALONG, ABOUT, JOINT, WANTED, SOFTNESS, KIND = 0, 3, 6, 9, 10, 11, 12
ROW_SIZE = 13
EXACT, AT_LEAST, KNEE = 0, 1, 2  # a knee's row is also "at least", and counts its own joint alone
FIRM, LOOSE = 1e-4, 1e-2
_NOTHING = (0.0, 0.0, 0.0)
_LEAST_BEND = 0.1  # radians
_NEAR = 0.02  # of the leg's length: what is this close to a surface must not be pushed into it by another task
_BITE = 0.02  # metres that a blow may sink in, so that it is seen to touch


@compiled
def _row(rows: Array, count: int, joint: int, point: Vec, along: Vec, about: Vec, numbers: Vec) -> int:
    """`numbers` are what is wanted, the softness and the kind."""
    for axis in range(3):
        rows[count, POINT + axis], rows[count, ALONG + axis] = point[axis], along[axis]
        rows[count, ABOUT + axis], rows[count, WANTED + axis] = about[axis], numbers[axis]
    rows[count, JOINT] = joint
    return min(count + 1, len(rows) - 1)


@compiled
def _axis(index: int) -> Vec:
    return 1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2)


@compiled
def bend_of(figure: Figure, joint: int, end: int, points: Array, world: Array) -> tuple[float, Vec]:
    """A knee's angle from straight, and its axis in the world."""
    parent = figure.parents[joint]
    axis = turned(quat(world, parent), vec(figure.hinges, joint))
    upper, lower = sub(vec(points, joint), vec(points, parent)), sub(vec(points, end), vec(points, joint))
    return math.atan2(dot(cross(upper, lower), axis), dot(upper, lower)), axis


@compiled
def hold_feet(figure: Figure, points: Array, world: Array, feet: Array, rows: Array, count: int) -> int:
    """`feet` (legs, 8) has each foot's turn, its place and a softness, which is 0 to leave it alone."""
    for leg in range(len(feet)):
        if feet[leg, 7] > 0:
            knee, foot, lever = figure.legs[leg, 1], figure.legs[leg, 3], 0.25 * figure.leg_length
            here = vec(points, foot)
            move = sub((feet[leg, 4], feet[leg, 5], feet[leg, 6]), here)
            spin = times(spin_between(quat(world, foot), quat(feet, leg)), lever)
            for index in range(3):
                axis = _axis(index)
                count = _row(rows, count, foot, here, axis, _NOTHING, (move[index], feet[leg, 7], 1.0 * EXACT))
                count = _row(rows, count, foot, here, _NOTHING, times(axis, lever), (spin[index], feet[leg, 7], 0.0))
            bend, hinge = bend_of(figure, knee, figure.legs[leg, 2], points, world)
            if bend < 4 * _LEAST_BEND:
                wanted = lever * (_LEAST_BEND - bend) * (1.0 if bend < _LEAST_BEND else 0.5)
                count = _row(rows, count, knee, here, _NOTHING, times(hinge, lever), (wanted, FIRM, 1.0 * KNEE))
    return count


@compiled
def meet_pins(figure: Figure, points: Array, pins: Array, rows: Array, count: int) -> int:
    """`pins` (K, 5) has a place, the joint that must be there, and a softness."""
    for pin in range(len(pins)):
        joint = int(pins[pin, 3])
        here = vec(points, joint)
        move = sub(vec(pins, pin), here)
        for index in range(3):
            count = _row(rows, count, joint, here, _axis(index), _NOTHING, (move[index], pins[pin, 4], 1.0 * EXACT))
    return count


@compiled
def centre_of(figure: Figure, points: Array, world: Array, ball: int) -> Vec:
    joint = figure.carriers[ball, 0]
    return add(vec(points, joint), turned(quat(world, joint), vec(figure.balls, ball)))


@compiled
def clear_ground(
    figure: Figure, floor: Floor, points: Array, world: Array, feet: Array, gaps: Array, rows: Array, count: int
) -> int:
    """A row for each bone's lowest ball. `gaps` (B,) keeps what was found, so that high balls are asked only once."""
    least, lowest, out, root = math.inf, _NOTHING, _NOTHING, vec(points, ROOT)
    for ball in range(len(figure.balls)):
        joint, leg = figure.carriers[ball, 0], figure.carriers[ball, 1]
        if gaps[ball] < 0.4 * figure.leg_length:
            centre = centre_of(figure, points, world, ball)
            gaps[ball], normal = clearance(floor, centre, vec(figure.radii, ball), quat(world, joint), root)
            held = leg >= 0 and feet[leg, 7] > 0 and normal[1] > 0.5  # a foot's own task keeps it on the ground
            if gaps[ball] < least and not held:
                least, lowest, out = gaps[ball], centre, normal
        if ball + 1 == len(figure.balls) or figure.carriers[ball + 1, 0] != joint:
            if least < _NEAR * figure.leg_length:
                count = _row(rows, count, joint, lowest, out, _NOTHING, (-least, 10 * FIRM, 1.0 * AT_LEAST))
            least = math.inf
    return count


@compiled
def clear_walls(figure: Figure, walls: Array, points: Array, world: Array, rows: Array, count: int) -> int:
    """What lies past a wall, going along the bones from the hips, comes back to this side of its plane."""
    planes = np.zeros((len(points), 4))  # the normal, and its product with a point of the wall
    for joint in range(HIPS + 1, len(points)):
        parent = figure.parents[joint]
        normal, height = vec(planes, parent), planes[parent, 3]
        if dot(normal, vec(points, joint)) >= height:
            share, normal = first_wall(walls, vec(points, parent), vec(points, joint))
            height = dot(normal, mix(vec(points, parent), vec(points, joint), min(share, 1.0)))
        planes[joint, 0], planes[joint, 1], planes[joint, 2], planes[joint, 3] = normal[0], normal[1], normal[2], height
    deepest, worst, out = 0.0, _NOTHING, _NOTHING
    for ball in range(len(figure.balls)):
        joint, centre = figure.carriers[ball, 0], centre_of(figure, points, world, ball)
        radii, normal, height = vec(figure.radii, ball), vec(planes, joint), planes[joint, 3]
        for side in range(5):  # the way out to the ball, and then across it
            if size(normal) == 0:
                start = centre if side else vec(points, joint)
                rim = (math.sin(side * math.pi / 2), 0.0, math.cos(side * math.pi / 2))
                end = add(centre, times(rim, 1.5 * max(radii) * (side > 0)))
                share, normal = first_wall(walls, start, end)
                height = dot(normal, mix(start, end, min(share, 1.0)))
        depth = height - dot(normal, centre) + reach_along(radii, quat(world, joint), normal)
        if depth > deepest:
            deepest, worst, out = depth, centre, normal
        if ball + 1 == len(figure.balls) or figure.carriers[ball + 1, 0] != joint:
            if deepest > 0:
                count = _row(rows, count, joint, worst, out, _NOTHING, (deepest, 20 * FIRM, 1.0 * AT_LEAST))
            deepest = 0.0
    return count


@compiled
def stop_blow(ours: Array, flesh: Array, hips: Vec, rows: Array, count: int) -> int:
    """Our cones glance along the near side of the others' `flesh`, drawn back towards our hips."""
    for other in range(len(flesh)):
        gap, own, _, point, normal = least_gap(ours, flesh[other : other + 1], _NOTHING, -_BITE)
        if own >= 0:
            back = unit(sub(hips, point))
            out = unit(add(normal, times(back, 0.3 + max(-dot(normal, back), 0.0) + min(-4 * gap, 1.0))))
            numbers = (-gap - _BITE / 2, 10 * FIRM, 1.0 * AT_LEAST)
            count = _row(
                rows, count, int(ours[own, cones.JOINT]), add(point, times(normal, gap)), out, _NOTHING, numbers
            )
    return count


@compiled
def meet_mark(ours: Array, mark: Array, rows: Array, count: int) -> int:
    """The nearest of our cones touches the nearest of the `mark`."""
    gap, own, _, point, normal = least_gap(ours, mark, _NOTHING, math.inf)
    if own < 0:
        return count
    numbers = (gap + _BITE / 2, 10 * FIRM, 1.0 * AT_LEAST)
    here = add(point, times(normal, gap))
    return _row(rows, count, int(ours[own, cones.JOINT]), here, times(normal, -1.0), _NOTHING, numbers)

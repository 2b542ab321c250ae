"""Vectors and (w, x, y, z) quaternions as tuples, which compiled code keeps in registers."""

import math
from typing import Any

from ..geometry.arrays import Array
from .compiling import compiled_in_place

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]

ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 1.0, 0.0)
AHEAD = (0.0, 0.0, 1.0)
LEFT = (1.0, 0.0, 0.0)
AXES = (LEFT, UP, AHEAD)
UNTURNED = (1.0, 0.0, 0.0, 0.0)
_TINY = 1e-12  # stands in for a length of 0 in a division


def as_tuple(numbers: Array) -> Any:
    """A vector or a quaternion of numpy's, as compiled code takes it from Python."""
    return tuple(numbers.tolist())


@compiled_in_place
def vec(rows: Array, row: int) -> Vec:
    """Read a vector from the first three columns of a row."""
    return rows[row, 0], rows[row, 1], rows[row, 2]


@compiled_in_place
def quat(rows: Array, row: int) -> Quat:
    """Read a quaternion from the first four columns of a row."""
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]


@compiled_in_place
def put(rows: Array, row: int, values: tuple[float, ...]) -> None:
    """Write a tuple into the first columns of a row."""
    for column in range(len(values)):
        rows[row, column] = values[column]


@compiled_in_place
def as_vec(numbers: Array) -> Vec:
    return numbers[0], numbers[1], numbers[2]


@compiled_in_place
def as_quat(numbers: Array) -> Quat:
    return numbers[0], numbers[1], numbers[2], numbers[3]


@compiled_in_place
def store(numbers: Array, values: tuple[float, ...]) -> None:
    """Write a tuple into an array of one axis, such as a record's field."""
    for index in range(len(values)):
        numbers[index] = values[index]


@compiled_in_place
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled_in_place
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled_in_place
def times(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled_in_place
def mix(a: Vec, b: Vec, share: float) -> Vec:
    """The point that lies `share` of the way from `a` to `b`."""
    return add(a, times(sub(b, a), share))


@compiled_in_place
def level(a: Vec) -> Vec:
    """The vector without its height."""
    return a[0], 0.0, a[2]


@compiled_in_place
def raised(a: Vec, metres: float) -> Vec:
    return a[0], a[1] + metres, a[2]


@compiled_in_place
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled_in_place
def cross(a: Vec, b: Vec) -> Vec:
    x = a[1] * b[2] - a[2] * b[1]
    y = a[2] * b[0] - a[0] * b[2]
    z = a[0] * b[1] - a[1] * b[0]
    return x, y, z


@compiled_in_place
def size(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@compiled_in_place
def unit(a: Vec) -> Vec:
    return times(a, 1 / max(size(a), _TINY))


@compiled_in_place
def limited(a: Vec, longest: float) -> Vec:
    """The vector, shortened if it is longer than `longest`."""
    return times(a, longest / max(size(a), longest, _TINY))


@compiled_in_place
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@compiled_in_place
def eased(share: float) -> float:
    """Smoothstep: from 0 to 1 as the share goes from 0 to 1, with no slope at either end."""
    share = clamp(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


@compiled_in_place
def product(a: Quat, b: Quat) -> Quat:
    """The turn `b`, and then `a`."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@compiled_in_place
def inverse(q: Quat) -> Quat:
    return q[0], -q[1], -q[2], -q[3]


@compiled_in_place
def normalised(q: Quat) -> Quat:
    w, x, y, z = q
    norm = math.sqrt(w * w + x * x + y * y + z * z)
    return w / norm, x / norm, y / norm, z / norm


@compiled_in_place
def turned(q: Quat, v: Vec) -> Vec:
    """The vector `v` after the turn `q`."""
    axis = (q[1], q[2], q[3])
    twice = times(cross(axis, v), 2.0)
    return add(add(v, times(twice, q[0])), cross(axis, twice))


@compiled_in_place
def turn_by(spin: Vec) -> Quat:
    """The turn about a vector by its length in radians. Such a vector is called a spin."""
    angle = max(size(spin), _TINY)
    factor = math.sin(angle / 2) / angle
    return math.cos(angle / 2), spin[0] * factor, spin[1] * factor, spin[2] * factor


@compiled_in_place
def spun(q: Quat, spin: Vec) -> Quat:
    """The turn `q`, and then the spin."""
    return product(turn_by(spin), q)


@compiled_in_place
def spin_between(start: Quat, end: Quat) -> Vec:
    """The spin that takes `start` to `end`, the short way."""
    q = product(end, inverse(start))
    axis = (q[1], q[2], q[3])
    sine = max(size(axis), _TINY)
    return times(axis, math.copysign(2 * math.atan2(sine, abs(q[0])) / sine, q[0]))


@compiled_in_place
def slerp(start: Quat, end: Quat, share: float) -> Quat:
    """The turn that lies `share` of the short way from `start` to `end`."""
    return spun(start, times(spin_between(start, end), share))


@compiled_in_place
def swing(start: Vec, end: Vec) -> Quat:
    """The least turn that takes one direction to another."""
    a, b = unit(start), unit(end)
    nearness = 1 + dot(a, b)
    if nearness > _TINY:
        x, y, z = cross(a, b)
        return normalised((nearness, x, y, z))
    x, y, z = cross(a, AHEAD if abs(a[1]) > abs(a[2]) else UP)  # any axis across it will do
    return normalised((0.0, x, y, z))


@compiled_in_place
def yaw_between(start: Quat, end: Quat) -> float:
    """Radians about the vertical, of the turn that takes `start` to `end`."""
    w, _, y, _ = product(end, inverse(start))
    return 2 * math.atan2(math.copysign(1.0, w) * y, abs(w))


@compiled_in_place
def turn_from(first: Vec, second: Vec) -> Quat:
    """The rotation whose matrix has its first column along `first`, and its second leaning towards `second`."""
    x = unit(first)
    y = unit(sub(second, times(x, dot(second, x))))
    z = cross(x, y)
    xx, xy, xz = x
    yx, yy, yz = y
    zx, zy, zz = z
    # Each branch is the quaternion times one of its own components. The largest of those loses the fewest digits.
    if xx + yy + zz > 0:
        return normalised((1 + xx + yy + zz, yz - zy, zx - xz, xy - yx))
    if xx >= max(yy, zz):
        return normalised((yz - zy, 1 + xx - yy - zz, yx + xy, zx + xz))
    if yy >= zz:
        return normalised((zx - xz, yx + xy, 1 - xx + yy - zz, zy + yz))
    return normalised((xy - yx, zx + xz, zy + yz, 1 - xx - yy + zz))


@compiled_in_place
def nearest_points(a0: Vec, a1: Vec, b0: Vec, b1: Vec) -> tuple[Vec, Vec]:
    """Where the segments from `a0` to `a1` and from `b0` to `b1` come closest, on each."""
    a = sub(a1, a0)
    b = sub(b1, b0)
    apart = sub(a0, b0)
    aa = max(dot(a, a), _TINY)
    bb = max(dot(b, b), _TINY)
    ab = dot(a, b)
    determinant = max(aa * bb - ab * ab, _TINY)
    on_a = clamp((ab * dot(b, apart) - bb * dot(a, apart)) / determinant, 0.0, 1.0)
    on_b = clamp((ab * on_a + dot(b, apart)) / bb, 0.0, 1.0)
    on_a = clamp((ab * on_b - dot(a, apart)) / aa, 0.0, 1.0)
    return add(a0, times(a, on_a)), add(b0, times(b, on_b))

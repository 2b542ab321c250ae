"""Vectors and (w, x, y, z) quaternions as tuples, which compiled code keeps in registers."""

import math

from ..geometry.arrays import Array
from .compiling import compiled

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]


@compiled
def vec(rows: Array, row: int) -> Vec:
    return rows[row, 0], rows[row, 1], rows[row, 2]


@compiled
def quat(rows: Array, row: int) -> Quat:
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]


@compiled
def put(rows: Array, row: int, values: tuple[float, ...]) -> None:
    for column in range(len(values)):
        rows[row, column] = values[column]


@compiled
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def times(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def mix(a: Vec, b: Vec, share: float) -> Vec:
    return add(a, times(sub(b, a), share))


@compiled
def level(a: Vec) -> Vec:
    return a[0], 0.0, a[2]


@compiled
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def size(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@compiled
def unit(a: Vec) -> Vec:
    return times(a, 1 / max(size(a), 1e-12))


@compiled
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@compiled
def eased(share: float) -> float:
    share = clamp(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


@compiled
def product(a: Quat, b: Quat) -> Quat:
    """The turn `b`, and then `a`."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@compiled
def inverse(q: Quat) -> Quat:
    return q[0], -q[1], -q[2], -q[3]


@compiled
def turned(q: Quat, v: Vec) -> Vec:
    axis = (q[1], q[2], q[3])
    twice = times(cross(axis, v), 2.0)
    return add(add(v, times(twice, q[0])), cross(axis, twice))


@compiled
def turn_by(spin: Vec) -> Quat:
    """The turn about a vector by its length in radians."""
    angle = max(size(spin), 1e-12)
    factor = math.sin(angle / 2) / angle
    return math.cos(angle / 2), spin[0] * factor, spin[1] * factor, spin[2] * factor


@compiled
def spin_between(start: Quat, end: Quat) -> Vec:
    """What `turn_by` needs to take `start` to `end`, the short way."""
    q = product(end, inverse(start))
    axis = (q[1], q[2], q[3])
    sine = max(size(axis), 1e-12)
    return times(axis, math.copysign(2 * math.atan2(sine, abs(q[0])) / sine, q[0]))


@compiled
def turn_from(x: Vec, second: Vec) -> Quat:
    """The rotation whose first column lies along `x`, and whose second leans towards `second`."""
    x = unit(x)
    y = unit(sub(second, times(x, dot(second, x))))
    z = cross(x, y)
    if x[0] + y[1] + z[2] > 0:
        q = (1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0])
    elif x[0] >= max(y[1], z[2]):
        q = (y[2] - z[1], 1 + x[0] - y[1] - z[2], y[0] + x[1], z[0] + x[2])
    elif y[1] >= z[2]:
        q = (z[0] - x[2], y[0] + x[1], 1 - x[0] + y[1] - z[2], z[1] + y[2])
    else:
        q = (x[1] - y[0], z[0] + x[2], z[1] + y[2], 1 - x[0] - y[1] + z[2])
    norm = math.sqrt(q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
    return q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm


@compiled
def nearest_points(a0: Vec, a1: Vec, b0: Vec, b1: Vec) -> tuple[Vec, Vec]:
    """Where two segments come closest, on each."""
    a, b, apart = sub(a1, a0), sub(b1, b0), sub(a0, b0)
    aa, bb, ab = max(dot(a, a), 1e-12), max(dot(b, b), 1e-12), dot(a, b)
    on_a = clamp((ab * dot(b, apart) - bb * dot(a, apart)) / max(aa * bb - ab * ab, 1e-12), 0.0, 1.0)
    on_b = clamp((ab * on_a + dot(b, apart)) / bb, 0.0, 1.0)
    on_a = clamp((ab * on_b - dot(a, apart)) / aa, 0.0, 1.0)
    return add(a0, times(a, on_a)), add(b0, times(b, on_b))

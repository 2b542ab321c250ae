"""Vectors, rotation matrices and (w, x, y, z) quaternions. Every function broadcasts over leading axes.

A row's result must not depend on the rows beside it, or a partial run would not equal a full one. So nothing here
multiplies a matrix by a vector with `@`: some BLAS kernels add those products in an order that follows their address.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array

UP = np.array([0.0, 1.0, 0.0])
LEVEL = np.array([1.0, 0.0, 1.0])  # a factor that drops a vector's height
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_IDENTITY = np.eye(3)
_FEW = 3000  # numbers
# A step of a fight works on a few dozen vectors, so its time goes into the number of calls and not their arithmetic.
# These tables turn an outer product into a cross product, or into a rotation matrix less the identity, in one call.
# Each result is the sum of two exact terms, which is the same in any order.
_CROSS = np.cross(_IDENTITY[:, None], _IDENTITY).reshape(9, 3)


def _matrix_table() -> Array:
    table = np.zeros((4, 4, 3, 3))
    table[0, 1:] = -2 * _CROSS.reshape(3, 3, 3)
    table[1:, 1:] = 2 * (np.eye(9).reshape(3, 3, 3, 3) - _IDENTITY[:, :, None, None] * _IDENTITY)
    return table.reshape(16, 9)


_MATRIX = _matrix_table()


def dot(a: Array, b: Array) -> Array:
    """Dot product that keeps a last axis of length 1."""
    products = a * b
    total = products[..., :1]
    for axis in range(1, products.shape[-1]):
        total = total + products[..., axis : axis + 1]
    return total


def length(vector: Array) -> Array:
    return np.sqrt(dot(vector, vector))


def unit(vector: Array) -> Array:
    return vector / np.maximum(length(vector), 1e-12)


def limited(vectors: Array, most: Array | float) -> Array:
    """The vectors, shortened where they are longer than `most`."""
    return vectors * np.minimum(1.0, most / np.maximum(length(vectors), 1e-12))


def cross(a: Array, b: Array) -> Array:
    """np.cross without its overhead, which dominates on single vectors."""
    if max(a.size, b.size) > _FEW:
        return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]
    outer = a[..., :, None] * b[..., None, :]
    return outer.reshape(*outer.shape[:-2], 9) @ _CROSS


def rotate(matrix: Array, vector: Array) -> Array:
    return dot(matrix, vector[..., None, :])[..., 0]


def transposed(matrix: Array) -> Array:
    return matrix.swapaxes(-1, -2)


def wrap(angle: Any) -> Any:
    """The same angle in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def clamp(values: Any, low: Any, high: Any) -> Any:
    """np.clip without its overhead."""
    return np.minimum(np.maximum(values, low), high)


def smoothstep(x: Any) -> Any:
    x = clamp(x, 0.0, 1.0)
    return x * x * (3 - 2 * x)


def rise_and_fall(time: float) -> float:
    """How a struck body sways: from 0 up to 1 at a `time` of 1, and then slowly back."""
    return time**1.5 * math.exp(1.5 * (1 - time))


def ramp(value: float, begins: float, ends: float) -> float:
    """Eases from 0 to 1 as the value goes from `begins` to `ends`."""
    share = min(max(float((value - begins) / (ends - begins)), 0.0), 1.0)
    return share * share * (3 - 2 * share)


def turn_share(step: int, begins: int, ends: int) -> float:
    """The share of the remaining turn to make on `step`, if it eases in after `begins` and out at `ends`."""
    if step >= ends:
        return 1.0
    before, now = (smoothstep((each - begins) / max(ends - begins, 1)) for each in (step - 1, step))
    return float((now - before) / (1 - before))


def yaw_matrix(yaw: ArrayLike) -> Array:
    """Rotation about +Y, in radians."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    matrix = np.zeros((*np.shape(yaw), 3, 3))
    matrix[..., 0, 0] = matrix[..., 2, 2] = cos
    matrix[..., 0, 2], matrix[..., 2, 0], matrix[..., 1, 1] = sin, -sin, 1.0
    return matrix


def yaw_quaternion(yaw: float) -> Array:
    """The same rotation as a quaternion, for one yaw."""
    return np.array([math.cos(yaw / 2), 0.0, math.sin(yaw / 2), 0.0])


def angle_of(sines: Array, cosines: Array) -> Array:
    """np.arctan2 of equal shapes. In place: numpy 1.26 rounds otherwise if a new output happens to follow its input."""
    both = np.array([sines, cosines]) * 1.0
    return np.arctan2(both[:1], both[1:], out=both[:1])[0]


def bearing(vector: Array) -> Array:
    """The yaw that faces along a vector."""
    return angle_of(vector[..., 0], vector[..., 2])


def yaw_of(matrix: Array) -> Array:
    return bearing(matrix[..., 2])


def frame_from(first: Array, second: Array) -> Array:
    """Gram-Schmidt: the rotation whose first column lies along `first` and whose second leans towards `second`."""
    x = unit(first)
    y = unit(second - dot(second, x) * x)
    return np.concatenate([x[..., None], y[..., None], cross(x, y)[..., None]], axis=-1)


def swing(start: Array, end: Array) -> Array:
    """The smallest rotation matrix that turns one direction into another."""
    return unit_swing(unit(start), unit(end))


def unit_swing(a: Array, b: Array) -> Array:
    """As `swing`, for vectors of length 1."""
    halfway, near = a + b, (1 + dot(a, b))[..., None]
    turns = 2 * b[..., :, None] * a[..., None, :] + _IDENTITY
    turns -= halfway[..., :, None] * halfway[..., None, :] / np.maximum(near, 1e-3)
    return turns if near.min(initial=1.0) > 1e-3 else np.where(near > 1e-3, turns, _wide_swing(a, b))


def _wide_swing(a: Array, b: Array) -> Array:
    """Slower, and exact up to half a turn."""
    quaternion = np.concatenate([1 + dot(a, b), cross(a, b)], axis=-1)
    opposite = quaternion[..., :1] < 1e-12
    if opposite.any():
        axis = np.broadcast_to(cross(a, np.eye(3)[np.abs(a).argmin(-1)]), quaternion[..., 1:].shape)
        quaternion = np.where(opposite, np.concatenate([0 * axis[..., :1], axis], axis=-1), quaternion)
    return matrix_from(quaternion)


def about_axis(axis: ArrayLike, angle: ArrayLike) -> Array:
    """Rotation matrix of `angle` radians about `axis`."""
    half = np.asarray(angle, float)[..., None] / 2
    vector = np.sin(half) * unit(np.asarray(axis, float))
    quaternion = np.empty((*vector.shape[:-1], 4))
    quaternion[..., :1] = np.cos(half)
    quaternion[..., 1:] = vector
    return matrix_from(quaternion)


def matrix_from(quaternion: Array) -> Array:
    q = unit(quaternion)
    outer = q[..., :, None] * q[..., None, :]
    return (outer.reshape(*q.shape[:-1], 16) @ _MATRIX).reshape(*q.shape[:-1], 3, 3) + _IDENTITY


def quaternion_from(matrix: Array) -> Array:
    """Reads the best-conditioned row of the quaternion's outer product, which is linear in the matrix."""
    trace = matrix[..., 0, 0] + matrix[..., 1, 1] + matrix[..., 2, 2]
    outer = np.empty((*matrix.shape[:-2], 4, 4))
    outer[..., 0, 0] = 1 + trace
    outer[..., 0, 1:] = outer[..., 1:, 0] = matrix[..., _LAST, _NEXT] - matrix[..., _NEXT, _LAST]
    outer[..., 1:, 1:] = matrix + transposed(matrix) + (1 - trace)[..., None, None] * _IDENTITY
    rows = outer.reshape(-1, 4, 4)
    best = rows.diagonal(axis1=1, axis2=2).argmax(1)
    return unit(rows[np.arange(len(rows)), best].reshape(outer.shape[:-1]))


def slerp(start: Array, end: Array, share: Array) -> Array:
    """Quaternions `share` of the short way from `start` to `end`. `share` has a last axis of length 1."""
    cosine = dot(start, end)
    angle = np.minimum(np.abs(cosine), 1.0)
    angle = np.maximum(np.arccos(angle, out=angle), 1e-6)  # in place, as in `angle_of`
    return unit(np.sin((1 - share) * angle) * start + np.sin(share * angle) * np.where(cosine < 0, -end, end))


def without_flips(quaternions: Array) -> Array:
    """Signs chosen so that neighbours along the first axis interpolate the short way."""
    flips = np.where(dot(quaternions[1:], quaternions[:-1]) < 0, -1, 1).astype(quaternions.dtype)
    return np.concatenate([quaternions[:1], quaternions[1:] * np.cumprod(flips, axis=0)])

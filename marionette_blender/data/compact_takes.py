"""A take's archive in under half the bytes, for a saved .blend. Every array comes back bit for bit.

Most of a take is joint positions, which nearly follow from its rotations and its state. So only their differences from
a prediction are kept. The prediction is part of the file format: it must never change, and it uses only elementwise
arithmetic, which gives the same bits on every machine.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...backend.archives import pack_arrays, unpack_arrays
from ...backend.world.body.skeleton import HIPS, ROOT
from ...backend.world.geometry.arrays import Array
from ...backend.world.take.take import Take, fighter_ids

_MANIFEST = "manifest"
_LEAST_BYTES = 4096  # of an array that is worth rearranging


def compacted(arrays: Mapping[str, Array], take: Take) -> bytes:
    """Return the `arrays` of the take's archive as compact bytes, which `expanded` reads back."""
    stored = dict(arrays)
    fighters = {}
    predicted = {}
    for place, (key, body, played) in enumerate(
        zip(fighter_ids(take.choreography), take.cast, take.bodies, strict=True)
    ):
        columns = take.layout.rotation[place], take.layout.pose[place]
        fighters[key] = {"parents": body.skeleton.parents, "columns": [(each.start, each.stop) for each in columns]}
        stored[f"offsets {key}"] = body.skeleton.offsets
        stored[f"steps {key}"] = played.points[:, ROOT]
        stored[f"frames {key}"] = played.scene_points[:, ROOT]
        for kind, points in (("steps", played.points), ("frames", played.scene_points)):
            prediction = _prediction(stored, key, kind, **fighters[key])
            for name, part in _parts_of(points, arrays, len(body.skeleton.flesh) + 1):
                stored[name] = _difference(arrays[name], prediction[:, part])
                predicted[name] = (key, kind, part.start, part.stop)
    large = {name: each for name, each in stored.items() if each.nbytes >= _LEAST_BYTES and each.dtype.kind in "fiu"}
    manifest = {
        "names": list(arrays),
        "fighters": fighters,
        "predicted": predicted,
        "planes": {name: (each.dtype.str, each.shape) for name, each in large.items()},
        "checksum": _checksum(arrays),
    }
    planes = {name: _planes(each) for name, each in large.items()}
    return pack_arrays({**stored, **planes, _MANIFEST: json.dumps(manifest)}, compress=True)


def expanded(data: bytes) -> dict[str, Array]:
    """Return the arrays that were compacted. Damaged data raises ValueError, KeyError, TypeError or IndexError."""
    stored = unpack_arrays(data)
    manifest = json.loads(str(stored[_MANIFEST]))
    predictions: dict[tuple[str, str], Array] = {}
    for name, (kind, shape) in manifest["planes"].items():
        numbers = np.ascontiguousarray(stored[name].T).view(kind).reshape(shape[::-1])
        stored[name] = np.ascontiguousarray(numbers.T)
    for name, (key, kind, first, stop) in manifest["predicted"].items():
        if (key, kind) not in predictions:
            predictions[key, kind] = _prediction(stored, key, kind, **manifest["fighters"][key])
        stored[name] = _restored(stored[name], predictions[key, kind][:, first:stop])
    arrays = {name: stored[name] for name in manifest["names"]}
    if _checksum(arrays) != manifest["checksum"]:
        raise ValueError("its checksum is wrong")
    return arrays


def _parts_of(points: Array, arrays: Mapping[str, Array], joints: int) -> Iterator[tuple[str, slice]]:
    """The arrays that hold a body's joints, or its weapon's points."""
    for part in (slice(0, joints), slice(joints, points.shape[1])):
        same = (name for name, each in arrays.items() if each.dtype == "<f8" and np.array_equal(each, points[:, part]))
        yield from ((name, part) for name in same)


def _checksum(arrays: Mapping[str, Array]) -> int:
    return zlib.crc32(b"".join(each.tobytes() for each in arrays.values()))


def _planes(array: Array) -> Array:
    """All first bytes, then all second ones, each in order of time. Those compress far better than whole numbers."""
    return np.ascontiguousarray(array.T).view(np.uint8).reshape(-1, array.itemsize).T


def _difference(points: Array, prediction: Array) -> Array:
    """Of their bit patterns, with the sign in the lowest bit so that a small one has only zeros above it."""
    steps = points.view(np.int64) - prediction.view(np.int64)
    return ((steps << 1) ^ (steps >> 63)).view(np.uint64)


def _restored(difference: Array, prediction: Array) -> Array:
    steps = (difference >> np.uint64(1)).view(np.int64) ^ -(difference & np.uint64(1)).view(np.int64)
    return (prediction.view(np.int64) + steps).view(np.float64)


def _prediction(stored: Mapping[str, Array], key: str, kind: str, parents: Any, columns: Any) -> Array:
    """A body's points (N, P, 3) on its "steps" or its "frames"."""
    roots = stored[f"{kind} {key}"]
    with np.errstate(all="ignore"):
        if kind == "steps":
            axes, local = (stored["state"][:, first:stop].astype(float) for first, stop in columns)
            points = roots[:, None] + _in_the_roots_frame(axes, local.reshape(len(roots), -1, 3))
            points = np.concatenate([roots[:, None], points], axis=1)
        else:
            points = _posed(
                roots, stored[f"scene_hips_{key}"], stored[f"scene_rotations_{key}"], stored[f"offsets {key}"], parents
            )
    return np.where(np.isfinite(points), points, 0.0)  # machines differ in the bits of what is not a number


def _in_the_roots_frame(axes: Array, local: Array) -> Array:
    x = _unit(axes[:, :3])
    z = _unit(_cross(x, axes[:, 3:]))
    y = _cross(z, x)
    along_x = x[:, None] * local[..., :1]
    along_y = y[:, None] * local[..., 1:2]
    along_z = z[:, None] * local[..., 2:]
    return along_x + along_y + along_z


def _posed(roots: Array, hips: Array, rotations: Array, offsets: Array, parents: Any) -> Array:
    local = _unit(rotations.astype(float))
    turns, places = [local[:, ROOT]], [np.zeros_like(roots)]
    for joint, parent in enumerate(parents[HIPS:], HIPS):
        (w, axis), (own_w, own_axis) = (np.split(each, [1], axis=1) for each in (turns[parent], local[:, joint]))
        bone = hips if joint == HIPS else offsets[joint]
        twice = 2 * _cross(axis, bone)
        places.append(places[parent] + (bone + w * twice + _cross(axis, twice)))
        product = w * own_w - _dot(axis, own_axis), w * own_axis + own_w * axis + _cross(axis, own_axis)
        turns.append(np.concatenate(product, axis=1))
    return roots[:, None] + np.stack(places, axis=1)


def _dot(one: Array, other: Array) -> Array:
    total = one[..., :1] * other[..., :1]
    for axis in range(1, one.shape[-1]):  # numpy's own sum may add in any order
        total = total + one[..., axis : axis + 1] * other[..., axis : axis + 1]
    return total


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(_dot(vectors, vectors))


def _cross(one: Array, other: Array) -> Array:
    return one[..., [1, 2, 0]] * other[..., [2, 0, 1]] - one[..., [2, 0, 1]] * other[..., [1, 2, 0]]

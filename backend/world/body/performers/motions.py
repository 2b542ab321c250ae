"""A Blender action as it was read from a rig, and the text as which a clip carries it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import length
from ...state import STEP_RATE
from .packed import packed, unpacking

SAMPLE_RATE = 2 * STEP_RATE
LONGEST = 120.0  # seconds
_ONE = 32767  # a quaternion's 1, as it is stored
_SHORTEST_QUATERNION = 0.9


@dataclass(frozen=True, eq=False)
class BoneTracks:
    """How a Blender action moves the bones that play none of the body's joints, such as fingers, wings or a cape.

    Each is measured against its parent, in the axes of the body's rest pose.
    """

    names: tuple[str, ...]
    rotations: Array  # (F, B, 4)
    shifts: Array  # (F, B, 3) from where its parent would carry it, in heights of the hips


@dataclass(frozen=True, eq=False)
class Motion:
    """A Blender action on the joints of a body, with the lengths of the rig that it was made for."""

    rest: Array  # (P, 3)
    radii: Array
    hips: Array  # (F, 3) evenly spaced from its first frame to its last
    rotations: Array  # (F, P, 4)
    frames: tuple[float, float]
    seconds: float
    bones: BoneTracks | None = None

    def to_text(self) -> str:
        arrays = {name: np.round(getattr(self, name), 6) for name in ("rest", "radii", "hips", "frames", "seconds")}
        arrays["rotations"] = _as_integers(self.rotations)
        if self.bones:
            arrays["bone_names"] = np.array(self.bones.names)
            arrays["bone_rotations"] = _as_integers(self.bones.rotations)
            arrays["bone_shifts"] = np.round(self.bones.shifts, 4).astype(np.float32) + 0.0  # without -0, to pack well
        return packed(arrays)


@lru_cache(maxsize=512)
def read_motion(text: str, what: str) -> Motion:
    with unpacking(text, what) as arrays:
        rest = arrays["rest"].astype(float).reshape(-1, 3)
        radii = arrays["radii"].astype(float).reshape(len(rest))
        hips = arrays["hips"].astype(float).reshape(-1, 3)
        rotations = _quaternions(arrays["rotations"], len(hips), len(rest))
        first, last = arrays["frames"].astype(float).tolist()
        seconds = float(arrays["seconds"])
        if not (len(hips) > 2 and first <= last and 0 < seconds <= LONGEST):
            raise ValueError("it has no length")
        bones = _read_bones(arrays, len(hips)) if "bone_names" in arrays else None
        return Motion(rest, radii, hips, rotations, (first, last), seconds, bones)


def _read_bones(arrays: dict[str, Array], samples: int) -> BoneTracks:
    names = tuple(map(str, arrays["bone_names"]))
    shifts = arrays["bone_shifts"].astype(float).reshape(samples, len(names), 3)
    return BoneTracks(names, _quaternions(arrays["bone_rotations"], samples, len(names)), shifts)


def _as_integers(quaternions: Array) -> Array:
    return np.rint(_ONE * quaternions).astype(np.int16)


def _quaternions(integers: Array, samples: int, count: int) -> Array:
    quaternions = integers.reshape(samples, count, 4) / _ONE
    if not length(quaternions).min() > _SHORTEST_QUATERNION:
        raise ValueError("a rotation is missing")
    return quaternions

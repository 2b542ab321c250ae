"""The yardstick for `unsupported`: people in a capture studio, from the BVH takes of ACCAD's Open Motion Project."""

from collections.abc import Iterable

import numpy as np

from ..errors import MarionetteError
from ..training.rigs.rig_motion import SAMPLE_RATE, RigMotion
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, UP, length
from ..world.measures.support import NOTICED, Segments, unsupported

_METRES = 0.01  # in one unit of those files
_SIDES = ("Left", "Right")
# Each segment's two joints, and its share of a man's mass as de Leva gives it (Journal of Biomechanics 29, 1996).
_TRUNK = (("Hips", "Spine", 0.112), ("Spine", "Spine1", 0.163), ("Spine1", "Neck", 0.160), ("Head", "Head", 0.069))
_LIMBS = (
    ("Arm", "ForeArm", 0.027),
    ("ForeArm", "Hand", 0.016),
    ("Hand", "Hand", 0.006),
    ("UpLeg", "Leg", 0.142),
    ("Leg", "Foot", 0.043),
    ("Foot", "ToeBase", 0.014),
)
_SEGMENTS = (*_TRUNK, *((side + one, side + other, mass) for side in _SIDES for one, other, mass in _LIMBS))
_RESTING = 0.07  # metres by which a joint other than a toe's is higher than that, when its part is on the floor
_FLOOR_PERCENTILE = 10  # of the lower toe's height over the floor's slope
_STANDING = 0.3  # metres a second, under which a toe stands
_LEVEL_WITHIN = 0.5  # metres. A take that covers no more ground says little about the slope


def captured(takes: Iterable[RigMotion]) -> dict[str, float]:
    """The figures of all the takes' frames together."""
    clips = [unsupported(_segments(rig, clip)) for rig in takes for clip in rig.clips.values()]
    found = np.concatenate(clips)
    found = found[~np.isnan(found)]
    return {
        "takes": float(len(clips)),
        "seconds": len(found) / SAMPLE_RATE,
        "unsupported": float(found.mean()),
        "unsupported_frames": float(np.mean(found > NOTICED)),
    }


def _segments(rig: RigMotion, clip: Array) -> Segments:
    """For one `clip` of a rig's transforms."""
    if lacking := {name for *names, _ in _SEGMENTS for name in names} - set(rig.bones):
        raise MarionetteError(f"a captured take has no joint {min(lacking)!r}; give a folder of ACCAD's BVH files")
    points = _METRES * ((clip[..., :3] @ rig.heads[..., None])[..., 0] + clip[..., 3])
    ends = [(rig.bones.index(one), rig.bones.index(other)) for one, other, _ in _SEGMENTS]
    masses = np.array([mass for *_, mass in _SEGMENTS])
    toes = [rig.bones.index(f"{side}ToeBase") for side in _SIDES]
    floor = _floor_under(points, toes)
    gaps = points[..., 1] - floor - _RESTING
    gaps[:, toes] += _RESTING
    places = points * LEVEL + floor[..., None] * UP
    normals = np.broadcast_to(UP, points.shape)
    return Segments(masses / masses.sum(), points[:, ends].mean(2), places, normals, gaps, SAMPLE_RATE)


def _floor_under(points: Array, toes: list[int]) -> Array:
    """The floor's height (F, P) under each point. It differs from take to take, and rises by centimetres across one."""
    lower = np.array(toes)[points[:, toes, 1].argmin(1)]
    frames = np.arange(len(points))
    speeds = length(np.gradient(points, axis=0)[frames, lower])[:, 0] * SAMPLE_RATE
    prints = points[frames, lower][speeds < _STANDING]
    slope = np.zeros(2)
    if len(prints):
        offsets = prints - prints.mean(0)
        spread = offsets[:, ::2].T @ offsets[:, ::2] + len(prints) * _LEVEL_WITHIN**2 * np.eye(2)
        slope = np.linalg.solve(spread, offsets[:, ::2].T @ offsets[:, 1])
    rises = points[..., ::2] @ slope
    return rises + np.percentile((points[..., 1] - rises)[frames, lower], _FLOOR_PERCENTILE)

"""Brings any rig into the form that recipes assume: upright, facing +Z, in metres, with its feet on its legs."""

from dataclasses import replace

import numpy as np

from ...errors import MarionetteError
from ...world.body.rigs.anatomy import faces_backwards
from ...world.body.rigs.bone_maps import Rig, find_legs, side_of
from ...world.body.rigs.rig_tidying import ABOUT_TURN
from ...world.body.rigs.rig_tree import middles_of
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, UP, cross, length, rotate, unit
from .rig_motion import RigMotion

_LEG_LENGTHS = {"monster": (0.6, 1.5, 2.5), "hunter": (0.75, 0.93, 1.15)}  # metres: least, usual and most
_TIPPED = np.radians(10)


def normalised(rig: RigMotion, body: str, scale: float | None = None) -> tuple[RigMotion, float]:
    """And its scale: by default 1, unless that makes the body's legs an unlikely length."""
    if not rig.clips:
        raise MarionetteError(f"the {body}'s file has no clips; export the rig together with its actions")
    rig = _resting_as_it_plays(rig)
    rig = _with_feet_on_legs(_moved(rig, _facing(rig), np.zeros(3)))
    if faces_backwards(anatomy_of(rig)):
        rig = _moved(rig, ABOUT_TURN, np.zeros(3))
    legs = find_legs(anatomy_of(rig))
    if not legs:
        raise MarionetteError(
            f"no pair of legs was found on the {body}; it needs two of three bones or more, and a standing rest pose"
        )
    thighs = rig.heads[[leg[0] for leg in legs]].mean(0)
    feet = rig.heads[[leg[-1] for leg in legs]]
    ground = (
        rig.surface.vertices[:, 1].min() if rig.surface else feet[:, 1].min() - 0.05 * (thighs[1] - feet[:, 1].min())
    )
    (least, usual, most), height = _LEG_LENGTHS[body], float(thighs[1] - ground)
    scale = scale or (1.0 if least <= height <= most else float(f"{usual / height:.4g}"))
    return _moved(rig, scale * np.eye(3), -scale * (thighs * LEVEL + ground * UP)), scale


def anatomy_of(rig: RigMotion) -> Rig:
    surface = rig.surface
    flesh = middles_of(rig.bones, surface.vertices, surface.weights.argmax(1)) if surface else {}
    return Rig(rig.bones, rig.parents, rig.heads, rig.heads, flesh=flesh)


def bone_path(rig: RigMotion, clip: str, bone: int, at: Array | None = None) -> Array:
    """(F, 3) where the bone carries its head, or the point `at`."""
    transforms = rig.clips[clip][:, bone]
    return rotate(transforms[..., :3], rig.heads[bone] if at is None else at) + transforms[..., 3]


def _resting_as_it_plays(rig: RigMotion) -> RigMotion:
    """An importer may guess a rest pose that is tipped over. The top bone then begins every clip by righting it."""
    firsts = np.array([transforms[0, 0] for transforms in rig.clips.values()])
    turn, shift = firsts[0, :, :3], firsts[0, :, 3]
    tipped = unit(firsts[:, :, 1])[:, 1].max() < np.cos(_TIPPED)
    height = bone_path(rig, next(iter(rig.clips)), 0)[0, 1]
    is_root = rig.parents.count(-1) == 1 and abs(height) < 0.02 * np.ptp(rig.heads)
    if not (tipped and is_root):
        return rig
    back = np.linalg.inv(np.vstack([firsts[0], [0.0, 0.0, 0.0, 1.0]]))
    surface = rig.surface and replace(rig.surface, vertices=rig.surface.vertices @ turn.T + shift)
    clips = {name: transforms @ back for name, transforms in rig.clips.items()}
    return replace(rig, heads=rig.heads @ turn.T + shift, clips=clips, surface=surface)


def _facing(rig: RigMotion) -> Array:
    """Names of feet tell which way is down, and names of sides which way is left. Without them it is left as it is."""

    def nearest_axis(vector: Array) -> Array:
        return np.eye(3)[np.abs(vector).argmax()] * (np.sign(vector[np.abs(vector).argmax()]) or 1)

    sides = np.array([side_of(name) for name in rig.bones])
    left = nearest_axis(sides @ (rig.heads - rig.heads.mean(0))) if sides.any() else np.eye(3)[0]
    feet = [
        bone for bone, name in enumerate(rig.bones) if any(word in name.lower() for word in ("foot", "toe", "ball"))
    ]
    rise = rig.heads.mean(0) - rig.heads[feet].mean(0) if feet else UP
    up = UP if rise[1] > 0.4 * length(rise)[0] and not left[1] else nearest_axis(rise - (rise @ left) * left)
    return np.array([left, up, cross(left, up)]) if abs(left @ up) < 0.5 else np.eye(3)


def _moved(rig: RigMotion, matrix: Array, shift: Array) -> RigMotion:
    def carried(transforms: Array) -> Array:
        turns = matrix @ transforms[..., :3] @ np.linalg.inv(matrix)
        return np.concatenate([turns, (transforms[..., 3] @ matrix.T + shift - rotate(turns, shift))[..., None]], -1)

    surface = rig.surface and replace(rig.surface, vertices=rig.surface.vertices @ matrix.T + shift)
    clips = {name: carried(transforms) for name, transforms in rig.clips.items()}
    return replace(rig, heads=rig.heads @ matrix.T + shift, clips=clips, surface=surface)


def _with_feet_on_legs(rig: RigMotion) -> RigMotion:
    """A foot that hangs from the top of the rig, or from an IK bone there, is hung from the nearest end of a chain."""
    tree, parents = anatomy_of(rig), list(rig.parents)
    weighted = rig.surface.weights.max(0) > 0.3 if rig.surface else np.ones(len(parents), bool)
    low = rig.heads[:, 1] < rig.heads[:, 1].min() + 0.15 * np.ptp(rig.heads[:, 1])
    loose = [b for b, name in enumerate(rig.bones) if side_of(name) and weighted[b] and low[tree.line(b)].all()]
    ends = [b for b, name in enumerate(rig.bones) if not tree.children[b] and not low[tree.line(b)].all()]
    for foot in (bone for bone in loose if parents[bone] not in loose):
        own = [end for end in ends if side_of(rig.bones[end]) == side_of(rig.bones[foot])]
        parents[foot] = min(own, key=lambda end: length(rig.heads[end] - rig.heads[foot])[0], default=parents[foot])
    moved = replace(tree, parents=tuple(parents))
    order = sorted(range(len(parents)), key=lambda bone: len(moved.line(bone)))
    return RigMotion(
        tuple(rig.bones[bone] for bone in order),
        rig.heads[order],
        {name: transforms[:, order] for name, transforms in rig.clips.items()},
        tuple(order.index(parents[bone]) if parents[bone] >= 0 else -1 for bone in order),
        rig.surface and replace(rig.surface, weights=rig.surface.weights[:, order]),
    )

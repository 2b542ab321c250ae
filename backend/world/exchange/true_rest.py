"""Finds the true rest pose of a rig that was saved in the middle of a move, and has no skin to say how it rests.

Each answer is a turn (B, 3, 3) for every bone, from the pose that it was saved in to a neutral one that faces +Z.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..body.naming.bone_names import words_of
from ..body.rigs.rig_tidying import upright
from ..body.rigs.rig_tree import Rig
from ..body.skeleton import HIPS, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, bearing, frame_from, length, rotate, swing, transposed, unit, yaw_matrix

_LEFT = np.array([1.0, 0.0, 0.0])
_FEWEST_SHARED = 8  # bones, for two rigs to be compared
_ALIKE = 0.08  # of a bone's length, by which it may lie elsewhere on its parent in the same rig
_MOST = 80  # percent of the bones. The others may be ones that a clip moves, such as the hips
_NO_LENGTH = 0.02  # of the rig's size
_LOPSIDED = 0.02  # of the rig's size, by which a limb's joint is off its partner's mirror image
_STOOPED = np.cos(np.radians(20))  # of a trunk or a leg, against the vertical


@dataclass(frozen=True, eq=False)
class RestPose:
    rig: Rig
    axes: Array  # (B, 3, 3) each bone's own, as columns


def rested(rig: Rig, turns: Array) -> Rig:
    """The rig with its bones so turned. Its lowest bone stays as high as it was."""
    heads = rig.heads.copy()
    for bone, parent in enumerate(rig.parents):
        if parent >= 0:
            heads[bone] = heads[parent] + turns[parent] @ (rig.heads[bone] - rig.heads[parent])
    heads[:, 1] += rig.heads[:, 1].min() - heads[:, 1].min()
    return replace(rig, heads=heads, tails=heads + rotate(turns, rig.tails - rig.heads), flesh={})


def turns_like(model: RestPose, saved: RestPose) -> Array | None:
    """To the rest pose of the `model`, if that is the same rig. An importer may have given all its bones other axes."""
    rig = saved.rig
    numbers = {words_of(name): bone for bone, name in enumerate(model.rig.names)}
    twins = {bone: numbers[words_of(name)] for bone, name in enumerate(rig.names) if words_of(name) in numbers}
    linked = [bone for bone, twin in twins.items() if twins.get(rig.parents[bone]) == model.rig.parents[twin]]
    linked = [bone for bone in linked if _is_long(rig, rig.parents[bone], bone)]
    if len(linked) < _FEWEST_SHARED:
        return None
    own, theirs = _on_parents(saved, linked), _on_parents(model, [twins[bone] for bone in linked])
    theirs *= np.median(length(own) / np.maximum(length(theirs), 1e-9))
    convention = _best_turn(unit(own), unit(theirs))
    if np.percentile(length(rotate(convention, own) - theirs) / length(own), _MOST) > _ALIKE:
        return None
    facing = upright(model.rig)
    known = {bone: facing @ model.axes[twin] @ convention @ saved.axes[bone].T for bone, twin in twins.items()}
    return _inherited(rig, known)


def turns_to_neutral(skeleton: Skeleton, saved: RestPose, bones: Mapping[int, int]) -> Array:
    """By the rig's own build: `bones` play the skeleton's joints. A pose that is neutral already is left alone.

    The trunk and the head are turned to the front and, on an upright body, straightened along with the legs.
    """
    rig = saved.rig
    if _is_neutral(skeleton, rig, bones):
        return _inherited(rig, {})
    turns = _trunk_turns(skeleton, saved, bones)
    for leg in () if skeleton.is_long else skeleton.legs:
        line = [bones[joint] for joint in (leg.upper, leg.middle, leg.end)]
        turn = turns[bones[HIPS]]
        for bone, below in pairwise(line):
            turn = turns[bone] = swing(turn @ (rig.heads[below] - rig.heads[bone]), -UP) @ turn
        turns[line[-1]] = _foot_turn(rig, line[-1], turn)
    return _inherited(rig, turns)


def _trunk_turns(skeleton: Skeleton, saved: RestPose, bones: Mapping[int, int]) -> dict[int, Array]:
    """A rig's bones down its middle all have the same own axis across the body. The thighs show which that is."""
    rig, hips = saved.rig, bones[HIPS]
    head = bones.get(skeleton.names.index("head"), hips) if "head" in skeleton.names else hips
    left, right = (rig.heads[bones[leg.upper]] for leg in skeleton.legs[:2])
    across = left - right
    rising = UP
    turns = {}
    own_across = saved.axes[hips].T @ unit(across)
    own_rising = saved.axes[hips].T @ rising
    line = [hips, *rig.below(hips, head)]
    for bone, above in zip(line, [*line[1:], None], strict=True):
        across = _axis_near(saved.axes[bone], own_across, across)
        own_across = saved.axes[bone].T @ across
        if skeleton.is_long:
            turns[bone] = swing(across, _LEFT)
            continue
        has_length = above is not None and _is_long(rig, bone, above)
        rising = rig.heads[above] - rig.heads[bone] if has_length else _axis_near(saved.axes[bone], own_rising, rising)
        own_rising = saved.axes[bone].T @ unit(rising)
        turns[bone] = frame_from(across, rising).T
    return turns


def _axis_near(own_axes: Array, as_before: Array, way: Array) -> Array:
    """The bone's axis that was this one on its parent, unless that points well away: then the one nearest the `way`."""
    if (same := own_axes @ as_before) @ unit(way) > 0.2:
        return same
    along = own_axes.T @ way
    nearest = np.abs(along).argmax()
    return own_axes[:, nearest] * np.sign(along[nearest])


def _foot_turn(rig: Rig, foot: int, shin: Array) -> Array:
    """One that stands on the ground is flat already, and is only pointed ahead. One in the air goes with its `shin`."""
    bones = rig.subtree(foot)
    toe = (rig.heads[bones[-1]] if len(bones) > 1 else rig.tails[foot]) - rig.heads[foot]
    stands = toe[1] < 0 and length(toe * LEVEL)[0] > -toe[1]
    return yaw_matrix(-bearing(toe)) if stands else shin


def _is_neutral(skeleton: Skeleton, rig: Rig, bones: Mapping[int, int]) -> bool:
    """Whether it is its own mirror image and, if it is an upright body, stands straight."""
    heads = rig.turned(upright(rig)).heads
    mirrored = (heads - heads[bones[HIPS]]) * [-1, 1, 1] + heads[bones[HIPS]]
    for joint, bone in bones.items():
        name = skeleton.names[joint]
        partner = bones.get(skeleton.names.index(name[:-1] + "R")) if name.endswith(".L") else None
        partner = bone if not name.endswith((".L", ".R")) and joint >= HIPS else partner
        if partner is not None and length(mirrored[bone] - heads[partner])[0] > _LOPSIDED * rig.size:
            return False
    leg = skeleton.legs[0]
    ankle, knee, hip = (heads[bones[joint]] for joint in (leg.end, leg.middle, leg.upper))
    top = heads[bones[skeleton.arms[0].upper]] if skeleton.arms and skeleton.arms[0].upper in bones else hip + UP
    rising = np.array([knee - ankle, hip - knee, top - hip]) * [0, 1, 1]
    return skeleton.is_long or bool(unit(rising)[:, 1].min() > _STOOPED)


def _inherited(rig: Rig, known: Mapping[int, Array]) -> Array:
    """A bone without a turn of its own takes its parent's."""
    turns = np.tile(np.eye(3), (len(rig.names), 1, 1))
    for bone, parent in enumerate(rig.parents):
        turns[bone] = known.get(bone, turns[parent] if parent >= 0 else np.eye(3))
    return turns


def _on_parents(pose: RestPose, bones: list[int]) -> Array:
    """Where the bones' heads are in their parents' own axes. No pose changes that."""
    parents = [pose.rig.parents[bone] for bone in bones]
    return rotate(transposed(pose.axes[parents]), pose.rig.heads[bones] - pose.rig.heads[parents])


def _best_turn(starts: Array, ends: Array) -> Array:
    """The rotation that brings the `starts` nearest to the `ends`."""
    left, _, right = np.linalg.svd(ends.T @ starts)
    return left @ np.diag([1.0, 1.0, np.linalg.det(left @ right)]) @ right


def _is_long(rig: Rig, bone: int, child: int) -> bool:
    return bool(length(rig.heads[child] - rig.heads[bone])[0] > _NO_LENGTH * rig.size)

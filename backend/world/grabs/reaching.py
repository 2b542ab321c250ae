"""One pose with its trunk leaned over its feet, or with a hand at a place. Places are in the root's frame."""

import math

import numpy as np

from ..body.bridge import Pose
from ..body.grips.leaning import Lean
from ..body.grips.trunks import spine_of
from ..body.performers.postures import LONGEST, TIGHTEST
from ..body.skeleton import HIPS, ROOT, STRAIGHT, Limb, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL
from ..solver.bending import draw_towards
from ..solver.compiling import compiled, compiled_in_place
from ..solver.figure import Figure, figure_of
from ..solver.placing import Placed, place
from ..solver.vectors import (
    AHEAD,
    LEFT,
    UNTURNED,
    UP,
    Quat,
    Vec,
    add,
    as_tuple,
    clamp,
    cross,
    dot,
    inverse,
    normalised,
    product,
    put,
    quat,
    size,
    slerp,
    spun,
    sub,
    swing,
    times,
    turn_by,
    turn_from,
    turned,
    unit,
    vec,
)

_ELBOW = np.array([0.7, -1.0, -0.15])  # the way that a left one points


def leaned(skeleton: Skeleton, pose: Pose, lean: Lean, squared: float = 0.0) -> Pose:
    """First its spine is `squared` by that share, towards how it stands at rest."""
    rotations = pose.rotations.copy()
    draw_towards(rotations, spine_of(skeleton), skeleton.rest_rotations(), float(squared))
    hips = pose.hips + squared * (skeleton.rest[HIPS] - pose.hips) * LEVEL + lean.shift(skeleton)
    feet_back = float(lean.feet_back * skeleton.leg_length)
    _lean(figure_of(skeleton), pose.hips, pose.rotations, lean.bends(skeleton), feet_back, hips, rotations)
    return Pose(pose.root, hips, rotations)


def reaching(skeleton: Skeleton, pose: Pose, arm: Limb, wrist: Array, share: float) -> Pose:
    """With an arm a `share` of the way to having its `wrist` there, and its hand in line with its forearm."""
    rotations = pose.rotations.copy()
    pole = as_tuple(mirrored(skeleton, arm, _ELBOW))
    joints = arm.upper, arm.middle, arm.end
    _reach(figure_of(skeleton), pose.hips, rotations, joints, as_tuple(wrist), pole, float(share))
    return Pose(pose.root, pose.hips, rotations)


def own_points(skeleton: Skeleton, pose: Pose) -> Array:
    """The joints (P, 3) in the root's frame."""
    return _in_root_frame(figure_of(skeleton), pose.hips, pose.rotations).points


def mirrored(skeleton: Skeleton, limb: Limb, left: Array) -> Array:
    """A vector that is meant for a left limb, for this one."""
    return left * (math.copysign(1.0, skeleton.rest[limb.end, 0]), 1.0, 1.0)


@compiled
def _in_root_frame(figure: Figure, hips: Array, rotations: Array) -> Placed:
    unturned = rotations.copy()
    put(unturned, ROOT, UNTURNED)
    return place(figure, np.zeros(3), hips, unturned)


@compiled
def _lean(
    figure: Figure, old_hips: Array, old_rotations: Array, bends: Array, feet_back: float, hips: Array, rotations: Array
) -> None:
    """Make the `bends` in the `rotations`. The feet keep their old turns, and go so many metres back."""
    for bend in bends:
        turn = spun(spun(turn_by(times(AHEAD, bend.over)), times(LEFT, bend.forwards)), times(UP, bend.left))
        turns = _in_root_frame(figure, hips, rotations).turns
        bent = product(turn, quat(turns, bend.joint))
        put(rotations, bend.joint, _relative(quat(turns, figure.parents[bend.joint]), bent))

    before = _in_root_frame(figure, old_hips, old_rotations)
    after = _in_root_frame(figure, hips, rotations)
    for leg in figure.legs:
        thigh = sub(vec(before.points, leg.knee), vec(before.points, leg.hip))
        shin = sub(vec(before.points, leg.ankle), vec(before.points, leg.knee))
        way = sub(sub(vec(before.points, leg.ankle), times(AHEAD, feet_back)), vec(after.points, leg.hip))
        as_at_rest = turned(quat(before.turns, leg.hip), vec(figure.hinges, leg.knee))
        hinge = unit(add(cross(unit(thigh), unit(shin)), times(as_at_rest, STRAIGHT)))
        now = add(thigh, shin)
        upper, lower = _bent_limb(figure, leg.knee, leg.ankle, way, turned(swing(now, way), hinge), size(now))
        put(rotations, leg.hip, _relative(quat(after.turns, figure.parents[leg.hip]), upper))
        put(rotations, leg.knee, _relative(upper, lower))
        put(rotations, leg.ankle, _relative(lower, quat(before.turns, leg.ankle)))


@compiled
def _reach(
    figure: Figure, hips: Array, rotations: Array, arm: tuple[int, int, int], goal: Vec, pole: Vec, share: float
) -> None:
    """Change the `rotations` of the arm's three joints. Its elbow points along the `pole`, in the chest's frame."""
    shoulder, elbow, wrist = arm
    placed = _in_root_frame(figure, hips, rotations)
    chest = quat(placed.turns, figure.parents[shoulder])
    way = sub(goal, vec(placed.points, shoulder))
    upper, lower = _bent_limb(figure, elbow, wrist, way, unit(cross(turned(chest, pole), way)), 0.0)
    for joint, wanted in ((shoulder, _relative(chest, upper)), (elbow, _relative(upper, lower)), (wrist, UNTURNED)):
        put(rotations, joint, normalised(slerp(quat(rotations, joint), wanted, share)))


@compiled
def _bent_limb(figure: Figure, middle: int, end: int, way: Vec, hinge: Vec, stretched: float) -> tuple[Quat, Quat]:
    """The turns of a limb's two bones, with which it spans a `way` as nearly as it can and bends about a `hinge`.

    It does not quite straighten, unless it is `stretched` to so many metres already.
    """
    upper = vec(figure.offsets, middle)
    lower = vec(figure.offsets, end)
    own_hinge = vec(figure.hinges, middle)
    first, second = size(upper), size(lower)
    shortest = abs(first - second) + TIGHTEST * min(first, second)
    span = clamp(size(way), shortest, max(LONGEST * (first + second), stretched))
    aim = unit(way)
    hinge = unit(sub(hinge, times(aim, dot(hinge, aim))))
    along = (span**2 + first**2 - second**2) / (2 * span)
    to_middle = sub(times(aim, along), times(cross(hinge, aim), math.sqrt(max(first**2 - along**2, 0.0))))
    to_end = sub(times(aim, span), to_middle)
    upper_turn = product(turn_from(to_middle, hinge), inverse(turn_from(upper, own_hinge)))
    lower_turn = product(turn_from(to_end, hinge), inverse(turn_from(lower, own_hinge)))
    return upper_turn, lower_turn


@compiled_in_place
def _relative(parent: Quat, turn: Quat) -> Quat:
    """A turn in its parent's frame."""
    return normalised(product(inverse(parent), turn))

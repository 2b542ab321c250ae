"""Builds a body's skeleton from a recipe and an artist's rig, and carries its joints along the rig's clips."""

from dataclasses import replace

import numpy as np

from ...errors import MarionetteError
from ...world.body.skeleton import STRAIGHT, Leg, Limb, Shape, Skeleton, Vector, Wing
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import cross, dot, length, rotate, unit
from .recipe import Joint, Ornament, Recipe, Web, other_side
from .rig_motion import ROOT_BONE, RigMotion

_FORWARD, _BACKWARD = (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)
_BENT = 0.05  # the sine of a knee's mean bend in the clips, from which they show its way


def build_skeleton(recipe: Recipe, rig: RigMotion) -> Skeleton:
    joints = recipe_joints(recipe)
    missing = sorted({joint.bone for joint in joints} - set(rig.bones))
    missing += sorted({clip for move in recipe.moves for clip in move.sources} - set(rig.clips))
    if missing:
        raise MarionetteError(
            f"the {recipe.body}'s file lacks the bones or clips {', '.join(missing[:4])}; "
            f"use a rig with the bone and clip names of {recipe.source}"
        )
    names = tuple(joint.name for joint in joints)

    def numbers(left: tuple[str, ...]) -> list[tuple[int, ...]]:
        return [tuple(names.index(name) for name in side) for side in (left, map(other_side, left))]

    def both_sides(left: tuple[str, ...]) -> tuple[int, ...]:
        sides = [map(names.index, left)] if recipe.has_both_sides else numbers(left)
        return tuple(sorted({number for side in sides for number in side}))

    skeleton = Skeleton(
        names=names,
        parents=tuple(names.index(joint.parent) if joint.parent else -1 for joint in joints),
        rest=(_rest(joints, rig) * recipe.scale).round(5),
        radii=(np.array([joint.radius for joint in joints]) * recipe.scale).round(5),
        legs=tuple(
            Leg(a, b, c, _BACKWARD if pair else _FORWARD, foot, toe)
            for pair, leg in enumerate((recipe.leg, *recipe.more_legs))
            for a, b, c, foot, toe in numbers(leg)
        ),
        arms=tuple(Limb(a, b, c, _BACKWARD) for a, b, c in (numbers(recipe.arm) if recipe.arm else ())),
        swings=both_sides(recipe.swings),
        key_joints=both_sides(recipe.key_joints),
        weapon_points=len(recipe.weapon),
        wings=_wings(names, recipe.web) if recipe.web else (),
    )
    flesh = [_flesh(skeleton, index, joint) for index, joint in enumerate(joints) if joint.colour]
    ornaments = [shape for item in recipe.ornaments for shape in _ornaments(names, item, recipe.scale)]
    legs = _bending_as_in_clips(skeleton, recipe, rig) if recipe.has_both_sides else skeleton.legs
    return replace(skeleton, legs=legs, shapes=(*flesh, *ornaments))


def _wings(names: tuple[str, ...], web: Web) -> tuple[Wing, ...]:
    right = [(other_side(front), other_side(back)) for front, back in web.ribs]
    numbered = (tuple((names.index(front), names.index(back)) for front, back in ribs) for ribs in (web.ribs, right))
    return tuple(Wing(ribs, web.colour) for ribs in numbered)


def _bending_as_in_clips(skeleton: Skeleton, recipe: Recipe, rig: RigMotion) -> tuple[Leg, ...]:
    """A leg that is straight at rest does not show its way: a dog's front leg folds back, and a horse's forwards."""
    points = np.concatenate([clip_points(recipe, rig, clip) for clip in rig.clips])
    legs: list[Leg] = []
    for pair in zip(skeleton.legs[::2], skeleton.legs[1::2], strict=True):
        joints = [(leg.upper, leg.middle, leg.end) for leg in pair]
        at_rest, played = (unit(np.diff(each[..., joints, :], axis=-2)) for each in (skeleton.rest, points))
        across = unit(points[:, pair[0].upper] - points[:, pair[1].upper])
        forwards = dot(cross(played[:, :, 0], played[:, :, 1]), across[:, None]).mean()
        is_shown = length(cross(at_rest[:, 0], at_rest[:, 1])).min() >= STRAIGHT or abs(forwards) < _BENT
        legs += pair if is_shown else (replace(leg, pole=_FORWARD if forwards > 0 else _BACKWARD) for leg in pair)
    return tuple(legs)


def clip_points(recipe: Recipe, rig: RigMotion, clip: str, mirrored: bool = False) -> Array:
    """The skeleton's points (F, P, 3) through one of the rig's clips, in metres."""
    joints = recipe_joints(recipe)
    bones = [_other_bone(recipe, joint.bone) if mirrored else joint.bone for joint in joints]
    transforms = rig.clips[clip][:, [rig.bones.index(bone) for bone in bones]]
    flip = np.array([-1.0 if mirrored else 1.0, 1.0, 1.0])
    points = (rotate(transforms[..., :3], _rest(joints, rig) * flip) + transforms[..., 3]) * flip * recipe.scale
    points[:, 0, 1] = 0.0
    return points


def _other_bone(recipe: Recipe, bone: str) -> str:
    for side, other in (recipe.sides, recipe.sides[::-1]):
        if bone.endswith(side):
            return bone.removesuffix(side) + other
    return bone


def recipe_joints(recipe: Recipe) -> list[Joint]:
    twins = [
        replace(
            joint,
            name=other_side(joint.name),
            parent=other_side(joint.parent),
            bone=_other_bone(recipe, joint.bone),
            at=joint.at and _mirrored(joint.at),
        )
        for joint in recipe.joints
        if joint.name.endswith(".L") and not recipe.has_both_sides
    ]
    return [
        Joint("root", "", ROOT_BONE if recipe.has_both_sides else "root", 0.0),
        *recipe.joints,
        *twins,
        *recipe.weapon,
    ]


def _rest(joints: list[Joint], rig: RigMotion) -> Array:
    return np.array([joint.at or rig.heads[rig.bones.index(joint.bone)] for joint in joints])


def _flesh(skeleton: Skeleton, index: int, joint: Joint) -> Shape:
    """The visible part of one capsule, narrowed at each end to meet the bones before and after it."""
    assert joint.colour is not None
    parent, radii = skeleton.parents[index], skeleton.radii
    below = skeleton.children[index]
    start = min(radii[index], radii[parent]) if len(below) and parent not in _limb_tops(skeleton) else radii[index]
    end = min(radii[index], radii[below].max()) if len(below) else radii[index] * joint.taper
    ends = _vector(skeleton.rest[parent]), _vector(skeleton.rest[index])
    return Shape(parent, *ends, (float(start), round(float(end), 5)), joint.colour, joint.squash)


def _limb_tops(skeleton: Skeleton) -> set[int]:
    return {limb.upper for limb in skeleton.limbs}


def _ornaments(names: tuple[str, ...], item: Ornament, scale: float) -> list[Shape]:
    versions = [item]
    if item.paired or item.joint.endswith(".L"):
        versions.append(
            replace(item, joint=other_side(item.joint), start=_mirrored(item.start), end=_mirrored(item.end))
        )
    return [
        Shape(
            names.index(version.joint),
            _vector(np.array(version.start) * scale),
            _vector(np.array(version.end) * scale),
            (round(item.radii[0] * scale, 5), round(item.radii[1] * scale, 5)),
            item.colour,
            item.squash,
        )
        for version in versions
    ]


def _mirrored(point: Vector) -> Vector:
    return (-point[0], point[1], point[2])


def _vector(values: Array) -> Vector:
    x, y, z = values.round(5).tolist()
    return (x, y, z)

"""A body's skeleton from nothing but its joint tree and recorded poses: rest pose, limbs and flesh."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....errors import MarionetteError
from ....networks.pair.features import KEY_JOINTS
from ....world.body.skeleton import HIPS, ROOT, Leg, Limb, Shape, Skeleton, Vector
from ....world.geometry.arrays import Array
from ....world.geometry.rotations import cross, dot, length, unit
from ....world.state import BODIES, HUNTER
from ...rigs.fitting import COLOURS

_SHORTEST = 0.01  # metres. A bone needs a direction, and Blender drops one without
_GIRTH = (0.11, 0.07)  # per body, the radius that the hips add, as a share of its height
_STANDS = 0.15  # of the height: a front limb that ends lower is a leg
_STEEL = (0.88, 0.90, 0.94)


def observed_skeleton(body: int, names: Sequence[str], parents: Sequence[int], poses: Array) -> Skeleton:
    """`poses` (T, P, 3) are in the root's frame. The hunter's end with the weapon's two points, which have no names."""
    bare = plain_skeleton(body, names, parents, poses)
    legs, arms = _limbs(bare, body)
    if len(legs) < 2:
        raise MarionetteError(f"no pair of legs was found on the {BODIES[body]}; each needs three joints in a row")
    in_legs = np.concatenate([bare.subtrees[leg.upper] for leg in legs])
    trunk = {*in_legs.tolist(), *bare.ancestry[[limb.upper for limb in (*legs, *arms)]].nonzero()[1].tolist()}
    swings = [
        j for j, below in enumerate(bare.children) if len(below) and (j not in trunk or j in (a.upper for a in arms))
    ]
    ends = sorted(np.intersect1d(bare.leaves, bare.flesh).tolist(), key=lambda joint: -bare.reach[joint])
    keys = list(dict.fromkeys([HIPS, *(leg.toe for leg in legs), *ends, *bare.flesh.tolist()]))[:KEY_JOINTS]
    skeleton = replace(bare, legs=legs, arms=arms, swings=tuple(swings), key_joints=tuple(keys))
    return replace(skeleton, shapes=_shapes(skeleton, body, in_legs))


def plain_skeleton(body: int, names: Sequence[str], parents: Sequence[int], poses: Array) -> Skeleton:
    """Without limbs, which is enough to draw it."""
    names, parents, armed = list(names), list(parents), body == HUNTER
    if armed:
        reach = length(poses[:, :-2] - poses[:, -2, None])[..., 0]
        hand = min(set(range(len(names))) - set(parents), key=lambda j: reach[:, j].std() + 0.1 * reach[:, j].mean())
        names, parents = [*names, "weapon_base", "weapon_tip"], [*parents, hand, len(names)]
    names = [name[:56] + f"_{index}" * (not name or name in names[:index]) for index, name in enumerate(names)]
    tree = Skeleton(tuple(names), tuple(parents), poses[0], np.zeros(len(names)), (), (), (), (), (), 2 * armed)
    tree = replace(tree, rest=_rest(tree, poses).round(5))
    shares = np.array([len(below) for below in tree.subtrees]) / len(names)
    radii = max(tree.height, 0.1) * (0.012 + _GIRTH[body] * np.sqrt(shares))
    radii = np.maximum(np.minimum(radii, tree.rest[:, 1]), _SHORTEST)  # none reaches under the ground at rest
    radii[ROOT], radii[len(tree.flesh) + 1 :] = 0.0, 0.03
    skeleton = replace(tree, radii=radii.round(5))
    return replace(skeleton, shapes=_shapes(skeleton, body, np.zeros(0)))


def _rest(tree: Skeleton, poses: Array) -> Array:
    """The most typical pose, with each bone at its median length."""
    bones = poses - poses[:, tree.parent_index]
    typical = bones[length(poses - np.median(poses, 0))[:, tree.flesh].sum((1, 2)).argmin()]
    askew = 1e-6 * np.random.default_rng(0).normal(size=typical.shape)
    offsets = unit(typical + askew) * np.maximum(np.median(length(bones), 0), _SHORTEST)
    offsets[ROOT], offsets[HIPS] = 0.0, typical[HIPS]
    for below in (tree.children[fork] for fork in tree.forks):
        if length(cross(offsets[below, None], offsets[below])).max() < _SHORTEST**2:  # one line would not fix its turn
            offsets[below[-1]] += _SHORTEST * unit(cross(offsets[below[0]], askew[below[0]]))
    return tree.ancestry @ offsets


def _limbs(tree: Skeleton, body: int) -> tuple[tuple[Leg, ...], tuple[Limb, ...]]:
    """Pairs of hinges, from those that reach down most. The hindmost legs come first, and left before right."""
    rest = tree.rest
    depths = tree.ancestry.sum(1)  # the two limbs of a pair are equally far down the tree, however each is bent

    def lowest(joint: int) -> int:
        return min(np.intersect1d(tree.subtrees[joint], tree.leaves).tolist(), key=lambda leaf: rest[leaf, 1])

    def strength(limb: Limb) -> float:
        short, long = sorted(tree.lengths[[limb.middle, limb.end]])
        return float(short**2 / long)

    def pair(score: dict[Limb, float], taken: Sequence[Limb]) -> list[Limb]:
        found: list[Limb] = []
        for _ in range(2):
            apart = [
                limb
                for limb in score
                if not any(tree.ancestry[a.upper, b.upper] for o in (*taken, *found) for a, b in ((o, limb), (limb, o)))
            ]
            opposite = [limb for limb in apart if not found or rest[limb.end, 0] * rest[found[0].end, 0] < 0]
            twins = [limb for limb in opposite if found and depths[limb.upper] == depths[found[0].upper]]
            found += [max(twins or opposite or apart, key=score.__getitem__)] if apart else []
        return sorted(found, key=lambda limb: -rest[limb.end, 0]) if len(found) == 2 else []

    def likeness_to_leg(limb: Limb) -> float:
        """Score a limb by how far it drops, how long and even its two bones are, and how near the ground it ends."""
        drop = rest[limb.upper, 1] - rest[limb.end, 1]
        tip_height = rest[lowest(limb.end), 1]
        return drop + strength(limb) - 2 * tip_height

    hinges = _hinges(tree)
    downward = {hinge: likeness_to_leg(hinge) for hinge in hinges}
    legs = pair({hinge: score for hinge, score in downward.items() if rest[hinge.upper, 1] > 0.2 * tree.height}, ())
    arms = pair({hinge: strength(hinge) + abs(rest[hinge.upper, 0]) for hinge in hinges}, legs)
    if body != HUNTER and arms and max(rest[lowest(arm.end), 1] for arm in arms) < _STANDS * tree.height:
        front, hind = sorted((legs, arms), key=lambda limbs: -rest[limbs[0].upper, 2])
        legs, arms = hind + front, []
    toes = [lowest(leg.end) for leg in legs]
    return tuple(
        Leg(**vars(leg), foot=toe if toe == leg.end else tree.parents[toe], toe=toe)
        for leg, toe in zip(legs, toes, strict=True)
    ), tuple(arms)


def _hinges(tree: Skeleton) -> list[Limb]:
    """Every three joints in a row with no branch between them."""
    hinges = []
    for end in tree.flesh.tolist():
        middle = tree.parents[end]
        upper = tree.parents[middle]
        if upper > HIPS and len(tree.children[upper]) == len(tree.children[middle]) == 1:
            thigh = tree.offsets[middle]
            line = unit(tree.rest[end] - tree.rest[upper])
            pole = unit(thigh - dot(thigh, line) * line + [0.0, 0.0, _SHORTEST])
            hinges.append(Limb(upper, middle, end, _vector(pole)))
    return hinges


def _shapes(skeleton: Skeleton, body: int, in_legs: Array) -> tuple[Shape, ...]:
    shapes, radii = [], skeleton.radii.tolist()
    for joint, parent in enumerate(skeleton.parents[HIPS:], HIPS):
        start = int(skeleton.capsule_starts[joint])
        colour = COLOURS[BODIES[body]][joint in in_legs] if joint in skeleton.flesh else _STEEL
        ends = _vector(skeleton.rest[start]), _vector(skeleton.rest[joint])
        shapes.append(Shape(max(parent, HIPS), *ends, (min(radii[start], radii[joint]), radii[joint]), colour))
    return tuple(shapes)


def _vector(values: Array) -> Vector:
    x, y, z = values.round(5).tolist()
    return x, y, z

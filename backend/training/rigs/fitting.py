"""Fits a normalised rig to a body's fixed number of joints, by pruning bones and adding markers."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain, cycle

import numpy as np

from ...errors import MarionetteError
from ...networks.pair.features import KEY_JOINTS
from ...world.body.capsules import closest_between
from ...world.body.rigs.bone_maps import find_arms, find_legs
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, cross, length, unit
from ...world.state import BODIES, JOINTS
from .normalising import anatomy_of
from .recipe import Joint, Ornament, Recipe
from .rig_motion import RigMotion

COLOURS = {"monster": ((0.30, 0.065, 0.03), (0.11, 0.03, 0.02)), "hunter": ((0.50, 0.54, 0.60), (0.03, 0.10, 0.42))}
_FORWARD, _LEFT = np.array([0.0, 0.0, 1.0]), np.array([1.0, 0.0, 0.0])
_BLADE = 1.05  # metres


@dataclass(eq=False)
class _Node:
    name: str
    bone: int  # that carries it
    at: Array
    parent: "_Node | None" = None
    children: list["_Node"] = field(default_factory=list)
    needed: bool = False
    visible: bool = True

    def add(self, node: "_Node") -> "_Node":
        node.parent = self
        self.children.append(node)
        return node

    def subtree(self) -> list["_Node"]:
        return [self, *(each for child in self.children for each in child.subtree())]

    def drop(self) -> None:
        """Its children go to its parent."""
        assert self.parent is not None
        self.parent.children.remove(self)
        for child in self.children:
            self.parent.add(child)


def fit_recipe(rig: RigMotion, body: str, credit: str) -> Recipe:
    """It has no moves yet."""
    tree = anatomy_of(rig)
    legs = find_legs(tree)
    top = tree.fork(legs[0][0], legs[1][0])
    if top < 0:
        raise MarionetteError(f"the {body}'s legs do not hang from one bone; parent them to its hips")
    size = float(rig.heads[legs[0][0], 1])
    arms = find_arms(tree, top, legs)
    hips = _Node("hips", top, rig.heads[[leg[0] for leg in legs]].mean(0), needed=True)
    nodes = {top: hips}
    for bone in (bone for bone in range(len(rig.bones)) if tree.below(top, bone)):
        nodes[bone] = nodes[rig.parents[bone]].add(
            _Node(re.sub(r"\W+", "_", rig.bones[bone].lower()), bone, rig.heads[bone])
        )
    for node in (node for node in nodes.values() if not node.children):
        _add_tip(rig, node, size)

    stands = bool(arms) and body == "monster" and min(each.at[1] for each in nodes[arms[0][0]].subtree()) < 0.2 * size
    limbs = {"": legs, "front_": arms} if stands else {"": legs}
    for prefix, pair in limbs.items():
        for side, bones in zip("LR", pair, strict=True):
            _make_leg(rig, [nodes[bone] for bone in bones[:3]], prefix, side, size)
    for side, bones in zip("LR", () if stands else arms, strict=False):
        _make_limb([nodes[bone] for bone in bones], [f"{name}.{side}" for name in ("upper_arm", "forearm", "hand")])
    for node in hips.subtree()[1:]:
        if node.parent and not node.needed and length(node.at - node.parent.at)[0] < 0.02 * size:
            node.drop()
    _to_count(rig, hips, JOINTS[BODIES.index(body)] - 1, size)

    ordered = hips.subtree()
    walking = [node for node in ordered if re.fullmatch(r"(front_)?thigh\.[LR]", node.name)]
    for index, node in enumerate(ordered):
        if node.name in ("root", *(each.name for each in ordered[:index])):
            node.name += f"_{index}"
    in_legs = {each for leg in walking for each in leg.subtree()}
    radii = _radii(rig, ordered, size)
    joints = tuple(
        Joint(
            node.name,
            node.parent.name if node.parent else "root",
            rig.bones[node.bone],
            radii[node],
            COLOURS[body][node in in_legs] if node.visible and node.parent else None,
            tuple(node.at.tolist()),
            taper=1.0 if node in in_legs else 0.6,
        )
        for node in ordered
    )
    tops = [node for node in ordered if node in walking or node.name.startswith("upper_arm.")]
    trunk = in_legs | {node for node in ordered if set(tops) & set(node.subtree())}
    swings = [
        node.name for node in ordered if node.children and (node not in trunk or node.name.startswith("upper_arm."))
    ]
    ends = sorted(
        (node for node in ordered if not node.children and node.visible), key=lambda node: -length(node.at - hips.at)[0]
    )
    keys = list(
        dict.fromkeys(
            ["hips", *(node.name for node in ordered if "toe." in node.name), *(n.name for n in [*ends, *ordered])]
        )
    )
    legs_named = [tuple(node.name for node in _leg_of(leg)) for leg in walking if leg.name.endswith(".L")]
    legs_named.sort(key=lambda names: names[0].startswith("front_"))
    arm = ("upper_arm.L", "forearm.L", "hand.L") if arms and not stands else ()
    recipe = Recipe(
        body, "", credit, 1.0, ("", ""), joints, legs_named[0], arm,
        tuple(swings), tuple(keys[:KEY_JOINTS]), (), (), more_legs=tuple(legs_named[1:]), has_both_sides=True,
    )  # fmt: skip
    return _armed(recipe, rig, ordered) if body == "hunter" else recipe


def _flesh(rig: RigMotion, bones: list[int]) -> Array:
    """The vertices that these bones move most."""
    return rig.surface.vertices[np.isin(rig.surface.weights.argmax(1), bones)] if rig.surface else np.zeros((0, 3))


def _add_tip(rig: RigMotion, node: _Node, size: float) -> None:
    """A last bone that has flesh needs a joint at its far end, or nothing would show how it turns."""
    if len(flesh := _flesh(rig, [node.bone])) > 3:
        far = flesh[np.argsort(-length(flesh - node.at)[:, 0])[: max(len(flesh) // 8, 3)]].mean(0)
        if length(far - node.at)[0] > 0.08 * size:
            node.add(_Node(f"{node.name}_tip", node.bone, node.at + 0.85 * (far - node.at)))


def _make_limb(three: list[_Node], names: list[str]) -> None:
    """A hinge needs two plain bones, so twist bones and other branches on them go."""
    for node, name, after in zip(three, names, [*three[1:], None], strict=True):
        node.name, node.needed = name, True
        if after:
            node.children = []
            node.add(after)


def _make_leg(rig: RigMotion, three: list[_Node], prefix: str, side: str, size: float) -> None:
    """The foot is the first joint from the ankle down that is near the ground. It gets a toe and a heel on its sole."""
    _make_limb(three, [f"{prefix}{name}.{side}" for name in ("thigh", "shin", "ankle")])
    foot = three[2]
    while foot.at[1] > 0.16 * size and foot.children:
        foot.children = [min(foot.children, key=lambda child: min(each.at[1] for each in child.subtree()))]
        foot = foot.children[0]
        joints_above = len(three[2].subtree()) - len(foot.subtree())
        foot.name = f"{prefix}foot_{joints_above}.{side}"
        foot.needed = True
    below = foot.subtree()
    sole = np.vstack([_flesh(rig, [node.bone for node in below]), *(node.at for node in below)])
    radius, foot.children = 0.04 * size, []
    foot.at = foot.at + max(radius - foot.at[1], 0) * UP
    toe_z = max(sole[:, 2].max() - radius, foot.at[2] + 2 * radius)
    heel_z = min(sole[:, 2].min() + radius, foot.at[2] - radius)
    for name, z in (("toe", toe_z), ("heel", heel_z)):
        foot.add(_Node(f"{prefix}{name}.{side}", foot.bone, np.array([foot.at[0], radius, z]), needed=True))


def _leg_of(thigh: _Node) -> list[_Node]:
    toe = next(node for node in thigh.subtree() if re.fullmatch(r"(front_)?toe\.[LR]", node.name))
    assert toe.parent is not None
    return [*thigh.subtree()[:3], toe.parent, toe]


def _to_count(rig: RigMotion, hips: _Node, count: int, size: float) -> None:
    """Short ends go first. Markers fix twist: first where children lie in one line, then by the amount of flesh."""

    def span(node: _Node) -> float:
        offsets = np.array([child.at - node.at for child in node.children])
        return float(length(cross(offsets[:, None], offsets)).max()) / size**2

    def unsure() -> list[_Node]:
        return [node for node in hips.subtree() if len(node.children) > 1 and span(node) < 0.002]

    while len(hips.subtree()) + len(unsure()) > count:
        spare = [node for node in hips.subtree() if not node.needed and len(node.children) < 2]
        if not spare:
            raise MarionetteError(f"the rig's limbs alone have over {count} joints; remove some of their bones")
        min(
            spare,
            key=lambda node: length(node.at - node.parent.at)[0] * (1 + 3 * len(node.children)) if node.parent else 0,
        ).drop()
    plain = [
        node
        for node in hips.subtree()
        if node.children and not re.search(r"(thigh|shin|upper_arm|forearm)\.[LR]", node.name)
    ]
    plain = [node for node in plain if node.at[1] > 0.25 * size]
    plain.sort(key=lambda node: (len(node.children) > 1, -len(_flesh(rig, [node.bone]))))
    for _, node in zip(range(count - len(hips.subtree())), chain(unsure(), cycle(plain)), strict=False):
        along = unit(node.children[0].at - node.at)
        aside = unit(cross(along, _LEFT if abs(along[0]) < 0.7 else _FORWARD))
        aside *= (np.sign(aside[1]) or 1) * (0.08 + 0.02 * len(node.children)) * size
        node.add(_Node(f"{node.name}_marker".replace(".", "_"), node.bone, node.at + aside, visible=False))


def _radii(rig: RigMotion, ordered: list[_Node], size: float) -> dict[_Node, float]:
    """From the flesh that each bone moves. No capsule reaches under the ground at rest."""
    shown = [node for node in ordered if node.parent and node.visible]
    starts, ends = (np.array([each.at for each in nodes]) for nodes in ([node.parent or node for node in shown], shown))
    radii = dict.fromkeys(ordered, 0.02 * size) | dict.fromkeys(shown, 0.07 * size)
    if rig.surface:
        flesh = rig.surface.vertices[:: 1 + len(rig.surface.vertices) // 5000, None]
        distances = length(closest_between(flesh, flesh, starts, ends))[..., 0]
        movers = rig.surface.weights[:: 1 + len(rig.surface.vertices) // 5000].argmax(1)
        carried = movers[:, None] == [(node.parent or node).bone for node in shown]
        nearest = np.where(carried | ~carried.any(1, keepdims=True), distances, np.inf).argmin(1)
        for index, node in enumerate(shown):
            if len(own := distances[nearest == index, index]) > 2:
                radii[node] = max(float(np.median(own)), 0.02 * size)
    for node in shown:  # a bone of the spine that moves little flesh must not leave a waist
        if node.children and abs(node.at[0]) < 0.05 * size:
            radii[node] = max(radii[node], *(0.75 * radii[each] for each in (node.parent or node, *node.children)))
    radii[ordered[0]] = max(radii[child] for child in ordered[0].children)
    lowest = {node: min(node.at[1], (node.parent or node).at[1]) for node in ordered}
    soles = {node: node.at[1] for node in ordered if re.fullmatch(r"(front_)?(toe|heel)\.[LR]", node.name)}
    return {node: max(min(radii[node], lowest[node]), 0.005) for node in ordered} | soles


def _armed(recipe: Recipe, rig: RigMotion, ordered: list[_Node]) -> Recipe:
    """A sword in the right hand, pointing forwards in the rest pose."""
    hand = next((node for node in ordered if node.name == "hand.R"), None)
    if hand is None or hand.parent is None:
        raise MarionetteError("no arms were found on the hunter; it needs a right hand for the weapon")
    grip = hand.at + 0.08 * unit(hand.at - hand.parent.at) + 0.08 * _FORWARD
    bone = rig.bones[hand.bone]
    base, tip = tuple(grip.tolist()), tuple((grip + _BLADE * _FORWARD).tolist())
    weapon = (
        Joint("weapon_base", hand.name, bone, 0.02, at=base),
        Joint("weapon_tip", "weapon_base", bone, 0.03, at=tip),
    )
    blade = Ornament("weapon_base", base, tip, (0.035, 0.015), (0.88, 0.90, 0.94), (1.0, 0.45, 1.0))
    return replace(recipe, weapon=weapon, ornaments=(blade,), swings=(*recipe.swings, "weapon_base"))

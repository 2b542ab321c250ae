"""Describes the armature that shows a fighter, generated or the animator's own, in the terms that Hand Over needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backend.world.body.bodies import Body
from ...backend.world.body.skeleton import HIPS, ROOT, Leg, Limb, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, unit
from ..controls import added_bones, layers
from ..controls.layout import HEAD, TORSO, Chain, TakeRig, property_path
from ..data import baking
from ..data.curves import curves_of
from ..fight import user_rigs
from ..fight.fight_objects import objects_of
from ..fight.own import rig_reading, rig_takeover, rigify

_FLESH = 0.1  # of the leg's length
_HEEL = 0.25  # of the way from the ankle to the toe, by which the heel lies behind the ankle
_AHEAD = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class _Casting:
    """Which of a rig's bones play a skeleton's joints."""

    skeleton: Skeleton
    bones: Mapping[int, str]  # by joint
    to_own: Mapping[int, Array]  # by joint: from the skeleton's rest pose into the armature's own space, with its scale
    front_legs: list[list[str]]  # that the rig has beyond the skeleton's


def describe(scene: Any, body: Body, rig: Any) -> tuple[TakeRig, dict[str, int]]:
    """Return the description, and the number in the skeleton of each of its legs that is one of the body's."""
    objects = objects_of(scene, body.name)
    skeleton = body.skeleton
    world = rig_reading.world_of(scene, rig)[:3, :3]
    casting = _own_casting(scene, body, rig) if rig == objects.target else _generated_casting(skeleton)
    paths = [curve.data_path for curve in curves_of(baking.take_player(rig))]
    follows = _follows(rig)
    limbs = {_part_of(skeleton, limb.upper): limb for limb in skeleton.limbs}
    chains = [chain for name, limb in limbs.items() if (chain := _chain(casting, rig, name, limb))]
    chains += [_front_leg(casting, number, bones) for number, bones in enumerate(casting.front_legs, 1)]
    named_parts = {bone: _part_of(skeleton, joint) for joint, bone in casting.bones.items()}
    named_parts |= {bone: chain.name for chain in chains for bone in chain.bones}

    def part_for(bone: str) -> str:
        return named_parts.get(bone) or (part_for(follows[bone]) if follows[bone] else TORSO)

    keyed = [name for name in dict.fromkeys(map(layers.bone_in, paths)) if name in follows]
    take_rig = TakeRig(
        rig=rig,
        root=casting.bones.get(ROOT, ""),
        head=casting.bones.get(skeleton.names.index("head"), "") if "head" in skeleton.names else "",
        parts={
            name: TORSO if part_for(name) == "Root" and name != casting.bones.get(ROOT) else part_for(name)
            for name in keyed
        },
        located=frozenset(layers.bone_in(path) for path in paths if path.endswith(".location")),
        follows=follows,
        chains=tuple(chains),
        up=unit(casting.to_own[HIPS] @ UP),
        metres=float(np.linalg.norm(world[:, 0])),
        flesh=_FLESH * skeleton.leg_length,
        set_aside=rig_takeover.constraints_of(objects.before) if rig == objects.target else frozenset(),
        blade=_blade(casting, rig),
    )
    return take_rig, {name: skeleton.legs.index(limb) for name, limb in limbs.items() if isinstance(limb, Leg)}


def rigify_switches(rig: Any) -> dict[str, float]:
    """Return those that the take has set on a rig that Rigify generated, by data path."""
    bones = rig.pose.bones if rigify.is_rigify(rig) else ()
    return {
        property_path(bone, name): value for bone in bones for name, value in rigify.SWITCHES.items() if name in bone
    }


def _generated_casting(skeleton: Skeleton) -> _Casting:
    bones = dict(enumerate(skeleton.names))
    return _Casting(skeleton, bones, dict.fromkeys(bones, axes.to_blender(np.eye(3)).T), [])


def _own_casting(scene: Any, body: Body, rig: Any) -> _Casting:
    mover = user_rigs.retargeter(scene, body)
    names = mover.rig.names
    into_rig = np.linalg.inv(rig_reading.world_of(scene, rig)[:3, :3]) @ axes.to_blender(np.eye(3)).T
    players = {joint: bone for joint, bone in mover.players.items() if names[bone] in rig.data.bones}
    to_own = {joint: mover.size * into_rig @ mover.to_rest[bone].T for joint, bone in players.items()}
    front_legs = [[names[bone] for bone in leg] for leg in mover.front_legs.legs]
    return _Casting(body.skeleton, {joint: names[bone] for joint, bone in players.items()}, to_own, front_legs)


def _follows(rig: Any) -> dict[str, str]:
    """Return each bone with the one that carries it in the take. In Rigify's rigs, constraints do much of that."""
    if rigify.is_rigify(rig):
        return rigify.controls_of(rig) | rigify.control_tree(rig)
    return added_bones.own_parents(rig)


def _part_of(skeleton: Skeleton, joint: int) -> str:
    """Return the name of the group of curves that a joint belongs to."""
    if joint <= HIPS:
        return "Root" if joint == ROOT else TORSO
    for kind, limbs in (("Leg", skeleton.legs), ("Arm", skeleton.arms)):
        for number, limb in enumerate(limbs, 1):
            above = skeleton.parents[limb.upper]
            has_own_girdle = len(skeleton.children[above]) == 1 and above > HIPS
            if joint in skeleton.subtrees[above if has_own_girdle else limb.upper]:
                return f"{kind} {number} ({skeleton.names[limb.upper]})"
    line = [skeleton.names[each] for each in np.flatnonzero(skeleton.ancestry[joint])]
    if any(name.startswith(("neck", "head")) for name in line):
        return HEAD
    return "Tail" if any(name.startswith("tail") for name in line) else "Spine"


def _chain(casting: _Casting, rig: Any, name: str, limb: Limb) -> Chain | None:
    """Return None for a limb that has fewer than three bones."""
    skeleton = casting.skeleton
    last = limb.foot if isinstance(limb, Leg) else limb.end
    line = [joint for joint in np.flatnonzero(skeleton.ancestry[last]).tolist() if joint >= limb.upper]
    joints = [joint for joint in line if joint in casting.bones]
    if len(joints) < 3 or joints[:2] != [limb.upper, limb.middle]:
        return None
    bones = tuple(casting.bones[joint] for joint in joints)
    sole = None
    if isinstance(limb, Leg) and last in casting.bones:
        ankle = skeleton.rest[last]
        toe = skeleton.rest[limb.toe] - ankle
        offsets = np.array([-_HEEL * toe, toe])
        offsets[:, 1] = -ankle[1]
        sole = offsets @ casting.to_own[last].T + np.array(rig.data.bones[bones[-1]].head_local)
    labels = tuple(skeleton.names[joint] for joint in joints)
    return Chain(name, bones, labels, casting.to_own[limb.upper] @ limb.pole, isinstance(limb, Leg), sole)


def _front_leg(casting: _Casting, number: int, bones: list[str]) -> Chain:
    labels = tuple(f"front {part} {number}" for part in ("thigh", "shin", "foot"))
    return Chain(f"Front Leg {number}", tuple(bones), labels, casting.to_own[HIPS] @ -_AHEAD, is_leg=True)


def _blade(casting: _Casting, rig: Any) -> tuple[str, Array] | None:
    skeleton = casting.skeleton
    hand = skeleton.parents[-skeleton.weapon_points] if skeleton.weapon_points else None
    if hand is None or hand not in casting.bones:
        return None
    reach = casting.to_own[hand] @ (skeleton.rest[-1] - skeleton.rest[hand])
    return casting.bones[hand], np.array(rig.data.bones[casting.bones[hand]].head_local) + reach

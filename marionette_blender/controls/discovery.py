"""Decides which controls play each part of a rig: Rigify's, those of its IK constraints, or ones that are added."""

from collections import Counter
from collections.abc import Mapping

from mathutils import Vector

from . import added_bones, ik_limbs, rigify_limbs, simple_limbs, widgets
from .layout import TORSO, ControlRig, IkLimb, TakeRig, control_rig, keyed_above

_ROOT_RING, _TORSO_RING, _HEAD_RING = 10.0, 6.0, 3.5  # times the flesh round a limb


def find_controls(take: TakeRig, rigify_switches: Mapping[str, float], failures: Counter[str]) -> ControlRig:
    """Return the rig's controls, after adding those that it lacks. Only Rigify's rigs have `rigify_switches`.

    `failures` counts, by a limb's name, how often its controls could not play it. After once it gets added ones, and
    after twice it stays in FK.
    """
    chains = [chain for chain in take.chains if not failures[chain.name]]
    if rigify_switches:
        found = [limb for chain in chains if (limb := rigify_limbs.limb_of(take, chain))]
        return control_rig(take, found, rigify_switches, {})
    limbs: list[IkLimb] = ik_limbs.limbs_of(take, chains)
    trunk, switches = ik_limbs.trunk_controls(take, limbs) if limbs else ({}, {})
    with_ik = {limb.chain.name for limb in limbs}
    if added_bones.can_add_to(take.rig):
        if not limbs:
            _show_trunk(take)
        lacking = [chain for chain in take.chains if chain.name not in with_ik and failures[chain.name] < 2]
        limbs += simple_limbs.build(take, lacking)
    return control_rig(take, limbs, switches, trunk)


def _show_trunk(take: TakeRig) -> None:
    """Put rings round the root, the torso and the head, which are otherwise hidden in the body."""
    bones = take.rig.pose.bones
    size = take.flesh / take.metres
    if take.root:
        widgets.put_ring_on(bones[take.root], _ROOT_RING * size, Vector(take.up))
    for name, part in take.parts.items():
        is_first = take.parts.get(keyed_above(take, name)) != part
        if is_first and part == TORSO:
            widgets.put_ring_on(bones[name], _TORSO_RING * size, Vector(take.up))
        elif name == take.head:
            widgets.put_ring_on(bones[name], _HEAD_RING * size, Vector(take.up))

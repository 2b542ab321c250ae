"""Finds the IK controls of the limbs that Rigify generates: arms, legs, and animals' legs with paws."""

from typing import Any

import numpy as np

from ...backend.world.exchange.sparse_keys.limbs import Joints
from .layout import Chain, Control, IkLimb, Role, TakeRig, property_path

_NO_PARENT, _ROOT_PARENT = 0, 1  # the first two choices of each of Rigify's parent switches
_LIMB_SWITCHES = {"IK_FK": 0.0, "pole_vector": 1.0, "IK_Stretch": 1.0, "pole_parent": _ROOT_PARENT}


def limb_of(take: TakeRig, chain: Chain) -> IkLimb | None:
    """Return None if the chain is not one of Rigify's limbs."""
    bones = take.rig.pose.bones
    stems = _stems_of(bones, chain)
    if len(stems) < 3:
        return None

    def named(pattern: str, place: int) -> str:
        """Return the name of a bone that belongs to the limb's bone in that place, or "" if there is none."""
        stem, dot, side = stems[min(place, len(stems) - 1)].partition(".")
        name = pattern.format(stem) + dot + side
        return name if name in bones else ""

    settings, socket, pole = (named(each, 0) for each in ("{}_parent", "MCH-{}_ik_target", "{}_ik_target"))
    end, heel = named("{}_ik", 2), named("{}_heel_ik", 2)
    if not (settings and socket and pole and end and named("{}_ik", 0)):
        return None
    stems = stems if heel else stems[:3]  # an arm ends at its hand
    originals = [f"ORG-{stem}" for stem in stems]
    paw_socket = named("MCH-{}_ik_socket", 3)
    pivots = _roll_pivots(bones[socket])
    carrier = "" if chain.is_leg else take.root
    tweak = named("{}_tweak", 1)
    controls = [Control(pole, chain.name, Role.POLE, take.root, moves=True, turns=False)]
    movers = dict.fromkeys(originals[2:], end)
    if paw_socket:
        controls.append(Control(end, chain.name, Role.MATCHED, carrier, True, True, paw_socket, originals[3]))
        controls.append(Control(heel, chain.name, Role.MATCHED, end, source=originals[2]))
    else:
        controls.append(Control(end, chain.name, Role.MATCHED, carrier, True, True, socket, originals[2]))
        controls += [Control(heel, chain.name, Role.ROLL, end)] if pivots else []
    if paw_socket or pivots:
        movers[originals[2]] = heel
    if len(stems) > 3 and (toe := named("{}_ik", 3) or named("{}", 3)):
        controls.append(Control(toe, chain.name, Role.MATCHED, end, source=originals[3]))
        movers[originals[3]] = toe
    if tweak:
        controls.append(Control(tweak, chain.name, Role.TWISTING, moves=True))

    wanted = {**_LIMB_SWITCHES, "IK_parent": _NO_PARENT if chain.is_leg else _ROOT_PARENT}
    switches = {property_path(bones[settings], name): wanted[name] for name in wanted if name in bones[settings]}
    switches |= dict.fromkeys(_stretches(bones[named("{}_ik", 0)]), 0.0)
    heads = Joints(*(np.array(bones[name].bone.head_local) for name in originals[:3]))
    return IkLimb(
        chain=chain,
        joints=(originals[0], originals[1], originals[2]),
        bend=heads.bend,
        controls=tuple(controls),
        end=end,
        replaced={named("{}_fk", place) or named("{}", place): name for place, name in enumerate(originals)},
        movers=movers,
        switches=switches,
        pole=pole,
        tweak=tweak,
        roll=heel if pivots else "",
        pivots=pivots,
    )


def _stems_of(bones: Any, chain: Chain) -> list[str]:
    """Return the metarig's names of the bones of the limb that this chain is part of, from the top."""
    for name in chain.bones:
        first = bones.get(f"ORG-{name.replace('_fk', '')}")
        for top in (first, *first.parent_recursive) if first else ():
            stem, dot, side = top.name.removeprefix("ORG-").partition(".")
            if "IK_FK" in bones.get(f"{stem}_parent{dot}{side}", ()):
                return [bone.name.removeprefix("ORG-") for bone in _copying_line(top)]
    return []


def _copying_line(top: Any) -> list[Any]:
    """Return the first four of the original bones that hang from each other, and that copy a control."""
    line = [top]
    while len(line) < 4 and (below := [each for each in line[-1].children if _copies_a_control(each)]):
        line.append(below[0])
    return line


def _copies_a_control(bone: Any) -> bool:
    return bone.name.startswith("ORG-") and any(each.type == "COPY_TRANSFORMS" for each in bone.constraints)


def _stretches(top: Any) -> list[str]:
    """Return the data paths that let IK stretch the bones under this one. It would shrink a bent limb too."""
    solved = (bone for bone in top.children_recursive if any(each.type == "IK" for each in bone.constraints))
    return [each.path_from_id("ik_stretch") for bone in solved for each in (bone, bone.parent)]


def _roll_pivots(socket: Any) -> tuple[str, ...]:
    """Return the bones at the heel and at the ball of a foot that rolls, or nothing."""
    found = [bone.name for mark in ("_roll2", "_roll1") for bone in socket.parent_recursive if mark in bone.name]
    return tuple(found) if len(found) == 2 else ()

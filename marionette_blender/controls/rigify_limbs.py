"""Finds the IK controls of the limbs that Rigify generates: arms, legs, and animals' legs with paws."""

from typing import Any

import numpy as np

from ...backend.world.exchange.sparse_keys.limbs import Joints
from .layout import Chain, Control, IkLimb, Role, TakeRig, property_path

_NO_PARENT, _ROOT_PARENT = 0, 1  # the first two choices of each of Rigify's parent switches
_LIMB_SWITCHES = {"IK_FK": 0.0, "pole_vector": 1.0, "IK_Stretch": 1.0, "pole_parent": _ROOT_PARENT}
_OF_EVERY_LIMB = ("{}_parent", "{}_ik", "{}_ik_target", "MCH-{}_ik_target")  # its settings, top, pole and IK target
_UPPER, _LOWER, _END, _TOE, _HOOF = range(5)  # a bone's place in a limb. An arm stops at its end


class _Names:
    """Rigify names all of a limb's bones after the metarig's, which are the `stems`."""

    def __init__(self, bones: Any, stems: list[str]) -> None:
        self._bones = bones
        self._stems = stems

    def __call__(self, pattern: str, place: int) -> str:
        """Return the name that a pattern makes of the stem in that place, or "" if the rig has no such bone."""
        if place >= len(self._stems):
            return ""
        stem, dot, side = self._stems[place].partition(".")
        name = pattern.format(stem) + dot + side
        return name if name in self._bones else ""


def limb_of(take: TakeRig, chain: Chain) -> IkLimb | None:
    """Return None if the chain is not one of Rigify's limbs."""
    bones = take.rig.pose.bones
    named = _Names(bones, _stems_of(bones, chain))
    settings, top, pole, socket = (named(each, _UPPER) for each in _OF_EVERY_LIMB)
    end = named("{}_ik", _END)
    if not (settings and top and pole and socket and end):
        return None
    pivots = _roll_pivots(bones[socket])
    controls, movers = _end_controls(named, chain.name, "" if chain.is_leg else take.root, rolls=bool(pivots))
    controls.append(Control(pole, chain.name, Role.POLE, take.root, moves=True, turns=False))
    if tweak := named("{}_tweak", _LOWER):
        controls.append(Control(tweak, chain.name, Role.TWISTING, moves=True))

    wanted = {**_LIMB_SWITCHES, "IK_parent": _NO_PARENT if chain.is_leg else _ROOT_PARENT}
    switches = {property_path(bones[settings], name): wanted[name] for name in wanted if name in bones[settings]}
    switches |= dict.fromkeys(_stretches(bones[top]), 0.0)
    originals = [named("ORG-{}", place) for place in range(_END + len(movers))]
    heads = Joints(*(np.array(bones[name].bone.head_local) for name in originals[:3]))
    return IkLimb(
        chain=chain,
        joints=(originals[_UPPER], originals[_LOWER], originals[_END]),
        bend=heads.bend,
        controls=tuple(controls),
        end=end,
        replaced={named("{}_fk", place) or named("{}", place): name for place, name in enumerate(originals)},
        movers=movers,
        switches=switches,
        pole=pole,
        tweak=tweak,
        roll=named("{}_heel_ik", _END) if pivots else "",
        pivots=pivots,
    )


def _end_controls(named: _Names, part: str, carrier: str, rolls: bool) -> tuple[list[Control], dict[str, str]]:
    """Return the controls of a hand, a foot or a paw, and each original bone of that with the control that moves it."""
    end = named("{}_ik", _END)
    heel = named("{}_heel_ik", _END)
    paw = next((place for place in (_TOE, _HOOF) if named("MCH-{}_ik_socket", place)), None)
    socket = named("MCH-{}_ik_socket", paw) if paw else named("MCH-{}_ik_target", _UPPER)
    held = named("ORG-{}", paw or _END)
    controls = [Control(end, part, Role.MATCHED, carrier, moves=True, watched=socket, source=held)]
    movers = {held: end}
    if paw:  # each bone between the hinge and the paw turns about its lower end
        for place in reversed(range(_END, paw)):
            tilt = heel if place == _END else named("{}_ik", place)
            controls.append(Control(tilt, part, Role.MATCHED, controls[-1].bone, source=named("ORG-{}", place)))
            movers[named("ORG-{}", place)] = tilt
    elif rolls:
        controls.append(Control(heel, part, Role.ROLL, end))
        movers[held] = heel
    last = paw or _TOE
    if heel and (toe := named("{}_ik", last) or named("{}", last)):
        controls.append(Control(toe, part, Role.MATCHED, end, source=named("ORG-{}", last)))
        movers[named("ORG-{}", last)] = toe
    return controls, movers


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
    """Return the first five of the original bones that hang from each other, and that copy a control."""
    line = [top]
    while len(line) <= _HOOF and (below := [each for each in line[-1].children if _copies_a_control(each)]):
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

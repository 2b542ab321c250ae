"""Finds the controls of a rig that was made by hand, from its IK constraints and those that copy a control."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...backend.world.exchange.sparse_keys.limbs import Joints
from . import added_bones, layers
from .added_bones import NewBone
from .layout import Chain, Control, IkLimb, Role, TakeRig
from .stage import staged

_SAME_PLACE = 0.03  # of a limb's length, within which two bones begin at the same joint
_TURNING = ("COPY_ROTATION", "COPY_TRANSFORMS", "CHILD_OF")  # constraints that decide a bone's whole rotation


class _Solver(NamedTuple):
    """An IK constraint that solves a limb."""

    constraint: Any
    bones: list[str]  # that it turns, from the top. They may be a mechanism that the limb's own bones copy
    place: int  # in the limb's chain, of the bone that begins where they end


def limbs_of(take: TakeRig, chains: Sequence[Chain]) -> list[IkLimb]:
    """Return those of the limbs that have IK. A foot gets what it lacks to stay planted."""
    solvers = [(chain, solver) for chain in chains if (solver := _solver_of(take, chain))]
    sockets = {solver.constraint.subtarget for _, solver in solvers}
    names = [(chain, _control_above(take, solver.constraint.subtarget, sockets)) for chain, solver in solvers]
    return [_limb(take, chain, control) for chain, control in names]


def trunk_controls(take: TakeRig, limbs: Sequence[IkLimb]) -> tuple[dict[str, str], dict[str, float]]:
    """Return the other keyed bones that copy a control, each with that control, and the switches that make them."""
    bones = take.rig.pose.bones
    in_limbs = {bone for limb in limbs for bone in limb.chain.bones}
    controls: dict[str, str] = {}
    switches = {}
    for name in (name for name in take.parts if name not in in_limbs and name != take.root):
        for each in (each for each in bones[name].constraints if (name, each.name) in take.set_aside):
            if _copies_a_control(take, each) and each.subtarget not in controls.values():
                controls[name] = each.subtarget
                switches[each.path_from_id("mute")] = 0.0
    return controls, switches


def _copies_a_control(take: TakeRig, constraint: Any) -> bool:
    if constraint.type != "COPY_TRANSFORMS" or constraint.target != take.rig or constraint.influence < 1:
        return False
    control = take.rig.pose.bones.get(constraint.subtarget)
    is_free = control is not None and not control.constraints and control.name not in take.parts
    return is_free and constraint.owner_space != "LOCAL" and constraint.mix_mode == "REPLACE"


def _solver_of(take: TakeRig, chain: Chain) -> _Solver | None:
    bones = take.rig.pose.bones
    heads = np.array([bones[name].bone.head_local for name in chain.bones])
    near = _SAME_PLACE * float(Joints(*heads[:3]).reach[0])
    for owner in (bone for bone in bones if not added_bones.is_added(bone.bone)):
        for each in (each for each in owner.constraints if _is_usable_ik(take, owner, each)):
            line = [owner, *owner.parent_recursive][0 if each.use_tail else 1 :][: each.chain_count or None]
            if len(line) < 2 or np.linalg.norm(heads[0] - line[-1].bone.head_local) > near:
                continue
            gaps = np.linalg.norm(heads - line[0].bone.tail_local, axis=1)
            names = [bone.name for bone in reversed(line)]
            can_be_steered = bool(each.pole_subtarget) or names[0] == chain.bones[0]
            if gaps.argmin() >= 2 and gaps.min() <= near and can_be_steered:
                return _Solver(each, names, int(gaps.argmin()))
    return None


def _is_usable_ik(take: TakeRig, owner: Any, constraint: Any) -> bool:
    """Its targets must be bones of the rig, so that one Blender action can hold all the keys."""
    if constraint.type != "IK" or (constraint.mute and (owner.name, constraint.name) not in take.set_aside):
        return False
    bones = take.rig.data.bones
    has_own_pole = constraint.pole_target == take.rig and constraint.pole_subtarget in bones
    has_own_target = constraint.target == take.rig and constraint.subtarget in bones
    return has_own_target and (constraint.pole_target is None or has_own_pole)


def _control_above(take: TakeRig, socket: str, sockets: set[str]) -> str:
    """Return the highest bone that carries an IK target and nothing of the rest of the body, as in a reverse foot."""
    bone = take.rig.pose.bones[socket]
    others = (sockets - {socket}) | (take.parts.keys() - {socket, *(each.name for each in bone.children_recursive)})
    while (parent := bone.parent) and not (parent.constraints or added_bones.is_added(parent.bone)):
        if parent.name in others or any(each.name in others for each in parent.children_recursive):
            break
        bone = parent
    return str(bone.name)


def _limb(take: TakeRig, chain: Chain, control: str) -> IkLimb:
    rig = take.rig
    switches: dict[str, float] = {}
    if chain.is_leg and added_bones.can_add_to(rig):
        switches |= _free_from_parent(rig, control)
    held = chain.bones[_required_solver(take, chain).place]
    is_turned = _is_turned_by_control(take, held, control)
    if chain.is_leg and not is_turned and added_bones.can_add_to(rig):
        switches |= _turn_with_control(rig, held, control)
        is_turned = True

    solver = _required_solver(take, chain)  # Blender makes a pose anew when it gets a bone
    socket, pole = solver.constraint.subtarget, solver.constraint.pole_subtarget
    carrier = "" if chain.is_leg else take.root
    controls = [Control(control, chain.name, Role.MATCHED, carrier, moves=True, watched=socket, source=held)]
    if held != control:
        role = Role.RESTING if is_turned else Role.MATCHED
        controls.append(Control(held, chain.name, role, control, held in take.located))
    if pole:
        controls.append(Control(pole, chain.name, Role.POLE, take.root, moves=True, turns=False))
    controls += _steering(take, chain, solver)

    angle = solver.constraint.pole_angle
    top_axes = np.array(rig.data.bones[solver.bones[0]].matrix_local)[:3, :3]
    return IkLimb(
        chain=chain,
        joints=(chain.bones[0], chain.bones[1], held),
        bend=top_axes @ [np.cos(angle), 0.0, np.sin(angle)],
        controls=tuple(controls),
        end=control,
        replaced={bone: bone for bone in chain.bones[: solver.place + 1]},
        movers={held: held},
        switches=switches | _ik_switches(take, chain, solver),
        pole=pole,
    )


def _steering(take: TakeRig, chain: Chain, solver: _Solver) -> list[Control]:
    """IK starts from its bones' own rotations. Those of the take give it the twist, and the side to bend to.

    A pole aims the top bone, which then needs none.
    """
    played = chain.bones[: solver.place]
    controls = [Control(bone, chain.name, Role.RESTING) for bone in played if bone not in solver.bones]
    if len(solver.bones) == len(played):
        sources = dict(zip(solver.bones, played, strict=True))
    else:
        sources = {bone: bone for bone in solver.bones if bone in played}
    for bone, source in sources.items():
        moves = source in take.located
        is_aimed = source == played[0] and bool(solver.constraint.pole_subtarget) and not moves
        controls.append(
            Control(bone, chain.name, Role.RESTING if is_aimed else Role.COPIED, moves=moves, source=source)
        )
    return controls


def _required_solver(take: TakeRig, chain: Chain) -> _Solver:
    solver = _solver_of(take, chain)
    assert solver is not None
    return solver


def _is_turned_by_control(take: TakeRig, name: str, control: str) -> bool:
    bone = take.rig.pose.bones[name]
    constraints = (each for each in bone.constraints if (name, each.name) in take.set_aside)
    is_carried = control in (each.name for each in (bone, *bone.parent_recursive))
    return is_carried or any(each.type in _TURNING for each in constraints)


def _free_from_parent(rig: Any, control: str) -> dict[str, float]:
    """Return the switch that keeps a foot's control from travelling with the root, so that its curves can be flat."""
    bone = rig.data.bones[control]
    if bone.parent is None:
        return {}
    space, still = (added_bones.free_name(rig, f"MCH {kind} {control[-40:]}") for kind in ("Space", "Still"))
    rest = np.array(bone.parent.matrix_local)
    between = NewBone(space, bone.parent.name, rest, bone.parent.length, adopts=control)
    added_bones.add(rig, [between, NewBone(still, "", rest, bone.parent.length)])
    switch = added_bones.add_switch(rig, still)
    added_bones.constrain(rig, space, "COPY_TRANSFORMS", still, switch)
    return {switch: 1.0}


def _turn_with_control(rig: Any, foot: str, control: str) -> dict[str, float]:
    """Return the switch that makes a foot turn with its control, and no longer with its shin."""
    bone = rig.data.bones[foot]
    copied = added_bones.free_name(rig, f"MCH Copy {foot[-40:]}")
    added_bones.add(rig, [NewBone(copied, control, np.array(bone.matrix_local), bone.length)])
    switch = added_bones.add_switch(rig, copied)
    added_bones.constrain(rig, foot, "COPY_ROTATION", copied, switch)
    return {switch: 1.0}


def _ik_switches(take: TakeRig, chain: Chain, solver: _Solver) -> dict[str, float]:
    """Return what unmutes the limb's constraints, and gives those that lead to its IK their full influence."""
    rig = take.rig
    switches = {}
    for name in dict.fromkeys([*chain.bones[: solver.place + 1], *solver.bones]):
        for each in rig.pose.bones[name].constraints:
            if (name, each.name) in take.set_aside:
                switches[each.path_from_id("mute")] = 0.0
            if each == solver.constraint or getattr(each, "subtarget", "") in solver.bones:
                switches |= _full_influence(rig, each.path_from_id("influence"))
    return switches


def _full_influence(rig: Any, influence: str) -> dict[str, float]:
    """Return the switch for an influence: itself, or the custom property that drives it, at the better of its ends."""
    curve = rig.animation_data.drivers.find(influence)
    if curve is None:
        return {influence: 1.0}
    sources = [each.targets[0] for each in curve.driver.variables if each.type == "SINGLE_PROP"]
    if len(sources) != 1 or sources[0].id != rig:
        return {}
    path = sources[0].data_path
    results = {}
    with staged(rig, np.zeros(1, int), [layers.bone_in(influence)]) as stage:
        for value in (0.0, 1.0):
            stage.play({(path, 0): np.array([value])})
            results[value] = stage.evaluated().path_resolve(influence)
    return {path: max(results, key=results.__getitem__)}

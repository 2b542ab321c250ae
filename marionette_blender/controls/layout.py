"""Describes a rig twice: as the take plays it, and as the controls that an animator works with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ...backend.world.geometry.arrays import Array

TORSO, HEAD = "Torso", "Head"  # groups of curves


@dataclass(frozen=True)
class Chain:
    """A leg or an arm as the take plays it. Vectors are in the armature's own space, at rest."""

    name: str  # of its group of curves
    bones: tuple[str, ...]  # the upper, the lower, and the rest down to the hand or the bone that carries the sole
    labels: tuple[str, ...]  # a short name for each of those
    bend: Array  # the way that the knee or the elbow points
    is_leg: bool
    sole: Array | None = None  # (2, 3) the points on the ground under the heel and the toe


@dataclass(frozen=True)
class TakeRig:
    """An armature as the take plays it: by rotations, with no IK."""

    rig: Any
    root: str  # empty if no bone plays it
    head: str  # the same
    parts: Mapping[str, str]  # each bone that the take keys, with the name of its group of curves
    located: frozenset[str]  # the bones whose location the take keys too
    follows: Mapping[str, str]  # each bone, with the one that carries it; empty at the top
    chains: tuple[Chain, ...]
    up: Array  # in the armature's own space
    metres: float  # in a unit of that space
    flesh: float  # metres from a limb's bone to its skin, roughly
    set_aside: frozenset[tuple[str, str]] = frozenset()  # by bone and name: constraints that the take has muted
    blade: tuple[str, Array] | None = None  # the bone that holds a weapon, and where its tip rests


class Role(Enum):
    """How a control gets its values."""

    COPIED = auto()  # it keeps those of the take, or gets those of its `source`
    RESTING = auto()  # it stays at rest, since IK moves it
    MATCHED = auto()  # it is moved until its `watched` bone is where the take has that
    TWISTING = auto()  # as matched, but it turns only about its own length
    POLE = auto()
    ROLL = auto()


@dataclass(frozen=True)
class Control:
    """A bone that gets keys."""

    bone: str
    part: str  # the name of its group of curves, which share their keys
    role: Role
    leader: str = ""  # the control that carries it
    moves: bool = False  # its location is keyed
    turns: bool = True  # its rotation is keyed
    watched: str = ""  # by default the bone itself
    source: str = ""  # the bone that carries the watched one in the take; by default the watched one itself


@dataclass(frozen=True)
class IkLimb:
    """A leg or an arm as its controls play it."""

    chain: Chain
    joints: tuple[str, str, str]  # the bones that begin at the top, the knee and the end of what IK solves
    bend: Array  # the way from the upper bone to the pole, in the armature's own space at rest
    controls: tuple[Control, ...]  # each after its leader
    end: str  # the control of the foot or the hand
    replaced: Mapping[str, str]  # the take's bones that get no keys of their own, with the bones that show their pose
    movers: Mapping[str, str]  # each such bone from the end on, with the control that carries it
    switches: Mapping[str, float]  # values by data path, which turn its IK on
    pole: str = ""
    tweak: str = ""  # the control that moves the knee off where IK puts it, which lets a hinge bend backwards
    roll: str = ""
    pivots: tuple[str, ...] = ()  # the bones about whose heads the foot rolls: back, then forward


@dataclass(frozen=True)
class ControlRig:
    take: TakeRig
    controls: tuple[Control, ...]  # each after its leader
    limbs: tuple[IkLimb, ...]
    switches: Mapping[str, float] = field(default_factory=dict)


def control_rig(
    take: TakeRig, limbs: list[IkLimb], switches: Mapping[str, float], trunk: Mapping[str, str]
) -> ControlRig:
    """Put together the limbs' controls and one for each other bone that the take keys.

    `trunk` has those of the other bones that are moved through a control, with that control.
    """
    movers = {bone: limb.movers.get(shown, "") for limb in limbs for bone, shown in limb.replaced.items()}
    controls = {}
    for bone in (bone for bone in take.parts if bone not in movers):
        above = keyed_above(take, bone)
        leader = movers.get(above, above)
        if bone in trunk:
            ancestors = (each.name for each in take.rig.data.bones[trunk[bone]].parent_recursive)
            leader = next((name for name in ancestors if name in trunk.values() or name == take.root), "")
            moves = not take.rig.data.bones[trunk[bone]].use_connect
            controls[trunk[bone]] = Control(trunk[bone], take.parts[bone], Role.MATCHED, leader, moves, source=bone)
            continue
        # The root's keys are thinned first, so what it carries has to make up for the difference.
        role = Role.MATCHED if take.root and above == take.root else Role.COPIED
        controls[bone] = Control(bone, take.parts[bone], role, trunk.get(leader, leader), bone in take.located)
    controls |= {control.bone: control for limb in limbs for control in limb.controls}

    def depth(control: Control) -> int:
        return 1 + depth(controls[control.leader]) if control.leader in controls else 0

    every_switch = {**switches, **{path: value for limb in limbs for path, value in limb.switches.items()}}
    return ControlRig(take, tuple(sorted(controls.values(), key=depth)), tuple(limbs), every_switch)


def keyed_above(take: TakeRig, bone: str) -> str:
    """Return the nearest bone that carries this one and that the take keys, or "" if there is none."""
    above = take.follows.get(bone, "")
    while above and above not in take.parts:
        above = take.follows[above]
    return above


def property_path(bone: Any, name: str) -> str:
    """Return the data path of a pose bone's custom property."""
    return f'{bone.path_from_id()}["{name}"]'

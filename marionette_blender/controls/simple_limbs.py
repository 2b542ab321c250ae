"""Builds controls for a limb that has none: an IK foot or hand, a pole, a foot roll, and tweaks for the twist.

IK solves a hidden hinge, whatever the axes and lengths of the limb's own bones. Each of those then copies a hidden
bone that rests as it does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...backend.world.body.skeleton import STRAIGHT
from ...backend.world.exchange.sparse_keys.limbs import Joints, pole_place
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import about_axis, unit
from . import added_bones, widgets
from .added_bones import NewBone, frame_at
from .layout import Chain, Control, IkLimb, Role, TakeRig

_REST_BEND = np.radians(30)  # of the hidden hinge, which tells IK the way to bend
_HAND_SIZE, _POLE_SIZE, _TWEAK_SIZE = 0.25, 0.1, 0.2  # of the limb's length
_PIVOT_RANGES = ((-np.pi, 0.0), (0.0, np.pi))  # radians of the roll that the heel takes, and the toe
_LOCAL = {"owner_space": "LOCAL", "target_space": "LOCAL"}


def build(take: TakeRig, chains: Sequence[Chain]) -> list[IkLimb]:
    """Add what the rig lacks of these limbs' controls, with their IK turned off."""
    plans = [_Plan(take, chain) for chain in chains]
    added_bones.add(take.rig, [bone for plan in plans for bone in plan.bones])
    return [plan.finished() for plan in plans]


class _Plan:
    """The bones for one limb. Once the rig has them, `finished` ties them together."""

    def __init__(self, take: TakeRig, chain: Chain) -> None:
        self._take = take
        self._chain = chain
        self._own = [take.rig.data.bones[name] for name in chain.bones]
        self._rests = [np.array(bone.matrix_local) for bone in self._own]
        self._joints = Joints(*(rest[:3, 3] for rest in self._rests[:3]))
        self._reach = float(self._joints.reach[0])
        self.bones: list[NewBone] = []
        self._controls: list[Control] = []
        self._copied: dict[int, str] = {}  # by a bone's place in the chain: the added bone that it copies
        self._movers: dict[str, str] = {}
        self._roll = ""
        self._pivots: tuple[str, ...] = ()

        upper, lower = unit(np.diff(self._joints, axis=0))
        is_bent = np.linalg.norm(np.cross(upper, lower)) > STRAIGHT
        self._bend = unit(self._joints.bend if is_bent else self._joints.across(chain.bend))
        self._end = self._add_foot() if chain.is_leg else self._add_hand()
        self._add_hinge()
        pole = frame_at(pole_place(self._joints, self._bend), self._bend, take.up + self._joints.line / 2)
        self._pole = self._add("Pole", 1, take.root, pole, _POLE_SIZE, widgets.DIAMOND, has_own_axes=False)
        self._controls.append(Control(self._pole, chain.name, Role.POLE, take.root, moves=True, turns=False))

    def _add(self, kind: str, place: int, parent: str, rest: Array, size: float, shape: str = "", **more: Any) -> str:
        """Plan a bone that is named after the one in that `place` of the chain. `size` is a share of its length."""
        name = added_bones.free_name(self._take.rig, f"{kind} {self._chain.labels[place]}")
        self.bones.append(NewBone(name, parent, rest, size * self._reach, shape, **more))
        return name

    def _add_copied(self, place: int, parent: str, moved: Array | None = None) -> str:
        rest = self._rests[place] if moved is None else moved @ self._rests[place]
        self._copied[place] = self._add("MCH Copy", place, parent, rest, _POLE_SIZE)
        return self._copied[place]

    def _add_hand(self) -> str:
        root, hand = self._take.root, self._chain.bones[2]
        control = self._add("IK", 2, root, self._rests[2], _HAND_SIZE, widgets.BOX, has_own_axes=False)
        self._controls.append(Control(control, self._chain.name, Role.MATCHED, root, moves=True, source=hand))
        self._copied[2] = self._movers[hand] = control
        return control

    def _add_foot(self) -> str:
        """The foot hangs on nothing, so that its curves are flat while it stands."""
        chain, up = self._chain, self._take.up
        last = len(chain.bones) - 1
        ankle = self._rests[last][:3, 3]
        if chain.sole is None:
            control = carrier = self._add(
                "IK", last, "", self._rests[last], _HAND_SIZE, widgets.BOX, has_own_axes=False
            )
            mover = control
        else:
            heel, toe = chain.sole
            back = heel - toe
            left = np.cross(back, up)
            size = 1.4 * float(np.linalg.norm(back)) / self._reach
            ground = frame_at(ankle - up * ((ankle - toe) @ up), back, left)
            control = self._add("IK", last, "", ground, size, widgets.SOLE, has_own_axes=False)
            behind = frame_at(ankle + back, back, left)
            mover = self._roll = self._add("Roll", last, control, behind, size / 3, widgets.DIAMOND)
            at_heel = self._add("MCH Heel", last, control, frame_at(heel, back, left), size)
            carrier = self._add("MCH Toe", last, at_heel, frame_at(toe, back, left), size)
            self._pivots = at_heel, carrier
        sole = self._add_copied(last, carrier)
        self._controls.append(
            Control(control, chain.name, Role.MATCHED, moves=True, watched=sole, source=chain.bones[last])
        )
        if self._roll:
            self._controls.append(Control(self._roll, chain.name, Role.ROLL, control))
        self._movers[chain.bones[last]] = mover
        # In an animal's leg, each bone between the hinge and the foot turns about its lower end.
        for place in reversed(range(2, last)):
            low, high = (self._rests[each][:3, 3] for each in (place + 1, place))
            rest = frame_at(low, high - low, np.cross(self._bend, self._joints.line))
            carrier = self._add("Tilt", place, carrier, rest, _HAND_SIZE, widgets.RING)
            self._add_copied(place, carrier)
            self._controls.append(Control(carrier, chain.name, Role.MATCHED, mover, source=chain.bones[place]))
            mover = self._movers[chain.bones[place]] = carrier
        return control

    def _add_hinge(self) -> None:
        """Its bones' X axes point the way that the knee does, which is where IK puts the pole."""
        chain = self._chain
        top, knee, end = self._joints
        axis = np.cross(self._bend, self._joints.line)
        upper = frame_at(top, knee - top, np.cross(knee - top, axis))
        lower = frame_at(knee, end - knee, np.cross(end - knee, axis))
        bent = lower.copy()
        bent[:3, :3] = about_axis(upper[:3, 2], _REST_BEND) @ upper[:3, :3]
        sizes = np.linalg.norm([knee - top, end - knee], axis=1) / self._reach
        parent = self._own[0].parent.name if self._own[0].parent else ""
        self._upper = self._add("MCH Hinge", 0, parent, upper, sizes[0])
        self._lower = self._add("MCH Hinge", 1, self._upper, bent, sizes[1])
        self._twist = self._add("Twist", 0, self._upper, upper, _TWEAK_SIZE, widgets.RING)
        self._tweak = self._add("Tweak", 1, self._lower, bent, _TWEAK_SIZE, widgets.RING)
        self._add_copied(0, self._twist)
        self._add_copied(1, self._tweak, bent @ np.linalg.inv(lower))
        twist = Control(self._twist, chain.name, Role.TWISTING, watched=chain.bones[0])
        self._controls += [twist, replace(twist, bone=self._tweak, moves=True, watched=chain.bones[1])]

    def finished(self) -> IkLimb:
        rig, chain = self._take.rig, self._chain
        bones = rig.pose.bones
        switch = added_bones.add_switch(rig, self._end)
        for place, copied in self._copied.items():
            kind = "COPY_TRANSFORMS" if place and chain.bones[place] in self._take.located else "COPY_ROTATION"
            added_bones.constrain(rig, chain.bones[place], kind, copied, switch)
        aimed = {"pole_target": rig, "pole_subtarget": self._pole, "chain_count": 2, "use_stretch": False}
        added_bones.constrain(rig, self._lower, "IK", self._copied[2], **aimed)
        bones[self._lower].lock_ik_x = bones[self._lower].lock_ik_y = True
        added_bones.constrain(rig, self._twist, "DAMPED_TRACK", self._tweak)
        added_bones.constrain(rig, self._tweak, "DAMPED_TRACK", self._lower, head_tail=1.0)
        for pivot, (least, most) in zip(self._pivots, _PIVOT_RANGES, strict=False):
            limits: dict[str, Any] = {"min_x": least, "max_x": most}
            added_bones.constrain(rig, pivot, "COPY_ROTATION", self._roll, use_y=False, use_z=False, **_LOCAL)
            added_bones.constrain(rig, pivot, "LIMIT_ROTATION", owner_space="LOCAL", use_limit_x=True, **limits)
        controls = list(self._controls)
        for control in controls:
            _lock(bones[control.bone], control)
        if chain.bones[0] in self._take.located:  # the hinge has to begin where the limb does
            controls.append(
                Control(self._upper, chain.name, Role.MATCHED, moves=True, turns=False, source=chain.bones[0])
            )
        return IkLimb(
            chain=chain,
            joints=(chain.bones[0], chain.bones[1], chain.bones[2]),
            bend=self._bend,
            controls=tuple(controls),
            end=self._end,
            replaced={bone: bone for bone in chain.bones},
            movers=self._movers,
            switches={switch: 1.0},
            pole=self._pole,
            tweak=self._tweak,
            roll=self._roll,
            pivots=self._pivots,
        )


def _lock(bone: Any, control: Control) -> None:
    """Leave the animator only the channels that do something."""
    bone.lock_location = [not control.moves] * 3
    bone.lock_scale = [True] * 3
    bone.lock_rotation = [not control.turns] * 3
    if control.role in (Role.ROLL, Role.TWISTING):
        bone.rotation_mode = "ZXY"
        bone.lock_rotation = control.role != Role.ROLL, control.role != Role.TWISTING, True

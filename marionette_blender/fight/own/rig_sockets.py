"""The bone of the animator's rig that a weapon hangs from. An arm without a hand is lent one, which deforms nothing."""

from typing import Any

import numpy as np

from ....backend.world.geometry import axes
from ...data import held, rig_bones
from . import rigify
from .rig_reading import OwnRig, world_of

_LENT = "marionette_lent"  # on such a bone
_LONGEST_NAME = 63  # bytes


def holder_of(target: Any, hand: str) -> str:
    """For the bone that plays the weapon hand: the one that deforms that hand, and so stays with it under IK."""
    return rigify.deformer_of(target, hand) if rigify.is_rigify(target) else hand


def lend_hand(scene: Any, target: Any, own: OwnRig, hand: str) -> None:
    """Makes a hand that was made up a real bone, so that the weapon turns as it does in the take."""
    if hand not in own.rig.names or own.is_real(number := own.rig.names.index(hand)):
        return
    if target.data.library or target.data.override_library or len(hand.encode()) > _LONGEST_NAME:
        return
    ends = axes.to_blender([own.rig.heads[number], own.rig.tails[number]])
    with rig_bones.nothing_selected(), rig_bones.editing(target.data) as bones:
        bone = bones.new(hand)
        bone.head, bone.tail = held.moved(ends, np.linalg.inv(world_of(scene, target)))
        bone.parent, bone.use_deform, bone[_LENT] = bones[own.real_names[number]], False, True


def take_back(target: Any) -> None:
    """A lent bone stays for as long as something of the animator's hangs on it, or another rig shares it."""
    holding = {item.parent_bone for item in target.children}
    lent = [bone.name for bone in target.data.bones if _LENT in bone and not (bone.children or bone.name in holding)]
    if lent and target.data.users == 1:
        with rig_bones.nothing_selected(), rig_bones.editing(target.data) as bones:
            for name in lent:
                bones.remove(bones[name])

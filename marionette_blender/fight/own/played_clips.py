"""Chooses the bones of the animator's rig that clips and grabs move in a take, beyond the body's own joints."""

from typing import Any

from ....backend.world.exchange.clip_bones import ClipBones, moved_names
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.exchange.rig_fitting import RigFit
from ....backend.world.take.take import Take
from .. import fighters
from . import rig_keys
from .gripping import GrippingFingers, gripping_hands
from .rig_reading import OwnRig, mesh_of


def free_bones(
    scene: Any, target: Any, own: OwnRig, mover: Retargeter, take: Take, place: int
) -> ClipBones | GrippingFingers | None:
    """None if the take moves no such bone. A finger that the animator has posed stays so in a grab."""
    clips = _clip_bones(scene, target, own, mover, take, place)
    hands = gripping_hands(mover, take, place)
    if not hands:
        return clips
    posed = rig_keys.fingers_posed_by_hand(scene, target, own, mover)
    free = (bone for bone in hands.keys() - posed if own.is_real(bone) and not _is_driven(target, own.rig.names[bone]))
    return GrippingFingers(mover, {bone: hands[bone] for bone in free}, clips, take.cast[place].two_handed)


def _clip_bones(scene: Any, target: Any, own: OwnRig, mover: Retargeter, take: Take, place: int) -> ClipBones | None:
    """None if no clip that plays in the take moves such a bone, which then stays the animator's to pose."""
    played = set(take.actions[:, place].tolist())
    names = moved_names([clip for clip in take.choreography.roster[place].outfit.clips if clip.id in played])
    bones = [bone for bone in mover.free_bones if own.rig.names[bone] in names and own.is_real(bone)]
    if not bones:
        return None
    body = fighters.kind_named(take.cast[place].kind).skeleton
    holding = RigFit(take.cast[place].skeleton, mover, mesh_of(scene, target, own)).holding_bones()
    bones = [bone for bone in bones if bone not in holding and not _is_driven(target, own.rig.names[bone])]
    return ClipBones(mover, bones, take, place, body) if bones else None


def _is_driven(target: Any, name: str) -> bool:
    """Whether a constraint or a driver moves the bone. It does so in the take too, and keys would double that."""
    bone = target.pose.bones[name]
    drivers = target.animation_data.drivers if target.animation_data else ()
    is_driven = any(not each.mute and each.data_path.rpartition(".")[0] == bone.path_from_id() for each in drivers)
    return is_driven or any(not each.mute and each.influence for each in bone.constraints)

"""Each fighter's generated armature. A fighter keeps it for life, and it is laid out anew when the fighter changes."""

from typing import Any

import bpy

from ...backend.world.body.bodies import Body
from ..controls import carriers, layers
from ..data import baking, body_meshes, held, rigs
from ..data.loose import followers
from ..service.preferences import current_pack
from . import fighters, takes

_SPARE = "marionette_spare"  # on a hidden armature from .blend data 3: the fighter that it played at another size
_OUR_MODIFIERS = ("ARMATURE", "MASK")


def refit(scene: Any, rig: Any, body: Body) -> None:
    """Its take goes, since that was keyed for the old bones. The animator's own keys stay.

    A hand-over outlasts a change of weapon. For another body or size it is taken back, since its controls do not fit.
    """
    if not rigs.has_joints_of(rig, body.skeleton, with_weapon=False):
        layers.take_back(rig)
    bodies = [*current_pack().kinds.values(), *takes.selected_cast(scene)]
    known_joints = {name for each in bodies for name in each.skeleton.names}
    baking.drop_take(rig)
    with held.carried_along(rig):
        rigs.refit_rig(rig, body, known_joints)


def bring_back_spare(scene: Any, entry: Any, body: Body) -> None:
    """In .blend data 3, each size had an armature of its own. Its takes play on that one, with its corrections."""
    objects, tag = fighters.objects(entry), entry.stock or f"fighter {entry.number}"
    spares = (item for item in scene.objects if item.get(_SPARE) == tag)
    spare = next((item for item in spares if not rigs.is_for_another(item, body.skeleton)), None)
    if spare and objects.rig and rigs.is_for_another(objects.rig, body.skeleton):
        for rig, is_spare in ((objects.rig, True), (spare, False)):
            rig[_SPARE] = tag if is_spare else ""
            for item in (rig, *rig.children_recursive):
                item.hide_viewport = item.hide_render = is_spare
        objects.rig = spare


def remove(rig: Any) -> None:
    """With its generated body."""
    followers.release_all(rig)
    if carrier := rig.get(rigs.DROP):
        carriers.remove(carrier)
    meshes, take = _generated(rig), baking.take_player(rig)
    owned = [*(item.data for item in meshes), rig.data, *([take.action] if take else [])]
    bpy.data.batch_remove([*meshes, rig, *(data for data in owned if data.users == 1)])


def has_animators_work(objects: Any) -> bool:
    """Whether anything of the animator's is on a fighter's objects, or points at them."""
    rig = objects.rig
    meshes = _generated(rig) if rig else []
    own = [item for item in (rig, objects.start, objects.handle, *meshes) if item]
    users = set().union(*bpy.data.user_map(subset=own).values())
    outsiders = (user for user in users if not isinstance(user, bpy.types.Scene | bpy.types.Collection))
    return (
        any(user not in own for user in outsiders)
        or any(item.constraints or followers.other_drivers(item) for item in own)
        or any(_is_dressed(mesh) for mesh in meshes if rigs.BODY_OF in mesh)
        or bool(rig and _is_rigged(rig))
    )


def _generated(rig: Any) -> list[Any]:
    """Its body, and the stand-in for its shield."""
    return [*rigs.generated_meshes(rig), *(item for item in rig.children if held.SHIELD_STAND_IN in item)]


def _is_dressed(mesh: Any) -> bool:
    has_modifiers = any(modifier.type not in _OUR_MODIFIERS for modifier in mesh.modifiers)
    has_materials = any(slot.link == "OBJECT" for slot in mesh.material_slots)
    return has_modifiers or has_materials or bool(mesh.animation_data) or body_meshes.has_edits(mesh)


def _is_rigged(rig: Any) -> bool:
    is_constrained = any(map(followers.other_constraints, rig.pose.bones))
    return bool(baking.correctors(rig) or rigs.own_bones(rig)) or is_constrained

"""Sets aside whatever else moves the animator's rig while it plays a fighter, and puts all of it back afterwards."""

import json
from collections.abc import Set
from functools import lru_cache
from typing import Any

import bpy
from mathutils import Matrix

from ....backend.world.body.rigs.rig_tree import Rig
from ...controls import layers
from ...data import baking
from ...data.curves import curves_of
from . import rig_parents, rigify

_POSE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
_PLAYING = {"use_nla": True, "action_blend_type": "COMBINE", "action_influence": 1.0}
_CHAINS = ("IK", "SPLINE_IK")


def take_over(objects: Any, scale: float) -> None:
    """Of `objects.target`, which is also scaled. How it was goes into `objects.before`."""
    target = objects.target
    animation, switches = target.animation_data_create(), rigify.SWITCHES if rigify.is_rigify(target) else {}
    animation.use_tweak_mode = False
    tracks = [track for track in animation.nla_tracks if not _holds_take(track)]
    action = animation.action if animation.action and not animation.action.get(baking.BAKED) else None
    bones = {
        bone.name: {
            "mode": bone.rotation_mode,
            "pose": {name: getattr(bone, name)[:] for name in _POSE},
            "switches": {name: bone[name] for name in switches if name in bone},
            "constraints": [each.name for each in bone.constraints if not each.mute],
        }
        for bone in target.pose.bones
    }
    slot = getattr(animation, "action_slot", None)
    before = {
        "bones": bones,
        "tracks": {track.name: [track.mute, track.is_solo] for track in tracks},
        "playing": {name: getattr(animation, name) for name in _PLAYING},
        "position": target.data.pose_position,
        "slot": slot and slot.identifier,
        "scale": scale,
        "drivers": [_channel(each) for each in animation.drivers if _drives_transform(each) and not each.mute],
    }
    objects.before, objects.before_action = json.dumps(before), action
    if action:
        animation.action = None
    for track in animation.nla_tracks:
        track.mute = track in tracks
        if track.is_solo:
            track.is_solo = False
    for name, value in _PLAYING.items():
        setattr(animation, name, value)
    for driver in _own_drivers(target, objects.before):
        driver.mute = not _owner_path(driver)
    rig_parents.free(target)
    for bone in target.pose.bones:
        bone.matrix_basis = Matrix()
        for name in bones[bone.name]["switches"]:
            bone[name] = switches[name]
    target.data.pose_position, target.scale = "POSE", target.scale * scale
    bpy.context.view_layer.update()


def size_of(objects: Any) -> float:
    """The fighter's Size that the rig has been scaled by."""
    return _before(objects.before).get("size", 1.0)


def slot_of(before: str) -> str | None:
    """The identifier of the slot that the rig played before it was taken over."""
    return _before(before).get("slot")


def constraints_of(before: str) -> frozenset[tuple[str, str]]:
    """The constraints that were on before the rig was taken over, each as its bone's name and its own."""
    bones = _before(before).get("bones", {})
    return frozenset((bone, name) for bone, was in bones.items() for name in was["constraints"])


def factor_of(objects: Any) -> float:
    """All that the rig has been scaled by since it was taken over."""
    return size_of(objects) * _before(objects.before).get("scale", 1.0)


def resize(objects: Any, size: float) -> None:
    if objects.before and size != size_of(objects):
        objects.target.scale *= size / size_of(objects)
        objects.before = json.dumps({**_before(objects.before), "size": size})
        bpy.context.view_layer.update()


def as_it_was(twin: Any, before: str) -> None:
    """Gives a copy of a rig the constraints, drivers and switches that the rig's own Blender actions were made with."""
    layers.switch_to_take(twin)
    for driver in _own_drivers(twin, before):
        driver.mute = False
    for name, was in _before(before).get("bones", {}).items():
        if bone := twin.pose.bones.get(name):
            _restore(bone, was)


def free_bones(objects: Any, rig: Rig, keyed: Set[str], hips: str) -> None:
    """Mutes the constraints and drivers that would overrule the keys, and resets the bones that have keys no longer.

    One that was added after `take_over` is the animator's correction, and stays.
    """
    target, player = objects.target, baking.take_player(objects.target)
    paths = {curve.data_path.rpartition(".")[0] for curve in curves_of(player)} if player else set()
    held, played = set(keyed), _played(rig, keyed, hips)
    if generated := rigify.is_rigify(target):  # its mechanisms are what make its controls follow each other
        held |= rigify.in_the_way(target)
    else:
        held |= {above.name for name in keyed for above in target.pose.bones[name].parent_recursive}
    recorded = json.loads(objects.before)["bones"] if objects.before else {}
    for bone in target.pose.bones:
        if bone.name not in keyed and bone.path_from_id() in paths:
            bone.matrix_basis = Matrix()
        for each in bone.constraints:
            if each.name in recorded.get(bone.name, {}).get("constraints", ()):
                each.mute = bone.name in held or (not generated and _strays(bone, each, rig, held, played))
    _mute_drivers(target, objects.before, held)


def give_back(objects: Any) -> None:
    """The take stays on the rig, in a muted track."""
    target, action, before = objects.target, objects.before_action, objects.before
    layers.take_back(target)
    objects.before, objects.before_action = "", None
    if not (target and target.pose and before):
        return
    for driver in _own_drivers(target, before):
        driver.mute = False
    before, animation = json.loads(before), target.animation_data_create()
    animation.use_tweak_mode = False
    for track in animation.nla_tracks:
        track.mute, solo = before["tracks"].get(track.name, [track.mute or _holds_take(track), False])
        if solo:
            track.is_solo = True
    if animation.action:  # corrections of the take
        animation.action.use_fake_user = True
    animation.action = action
    if action and before["slot"] in getattr(action, "slots", ()):
        animation.action_slot = action.slots[before["slot"]]
    for name, value in before["playing"].items():
        setattr(animation, name, value)
    for bone in (bone for bone in target.pose.bones if bone.name in before["bones"]):
        _restore(bone, before["bones"][bone.name])
    target.data.pose_position = before["position"]
    target.scale /= before["scale"] * before.get("size", 1.0)
    rig_parents.tie_again(target)
    bpy.context.view_layer.update()


@lru_cache(maxsize=32)
def _before(text: str) -> dict[str, Any]:
    return json.loads(text or "{}")


def _restore(bone: Any, was: dict[str, Any]) -> None:
    bone.rotation_mode = was["mode"]
    for name, value in was["pose"].items():
        setattr(bone, name, value)
    for name, value in was["switches"].items():
        bone[name] = value
    for constraint in (each for each in bone.constraints if each.name in was["constraints"]):
        constraint.mute = False


def _mute_drivers(target: Any, before: str, held: Set[str]) -> None:
    """Those of the `held` bones, which then go back to rest. The other bones' play."""
    bones = {bone.path_from_id(): bone for bone in target.pose.bones}
    for driver in _own_drivers(target, before):
        if bone := bones.get(_owner_path(driver)):
            driver.mute = bone.name in held
            if driver.mute:
                bone.matrix_basis = Matrix()


def _own_drivers(target: Any, before: str) -> list[Any]:
    """Those that moved it or its bones when it was taken over."""
    recorded = set(_before(before).get("drivers", ()))
    drivers = target.animation_data.drivers if target.animation_data else ()
    return [each for each in drivers if _channel(each) in recorded]


def _drives_transform(driver: Any) -> bool:
    return driver.data_path.rpartition(".")[2].removeprefix("delta_") in _POSE


def _channel(driver: Any) -> str:
    return f"{driver.data_path}[{driver.array_index}]"


def _owner_path(driver: Any) -> str:
    """Empty for the object itself."""
    return str(driver.data_path.rpartition(".")[0])


def _holds_take(track: Any) -> bool:
    return any(strip.action and strip.action.get(baking.BAKED) for strip in track.strips)


def _played(rig: Rig, keyed: Set[str], hips: str) -> set[str]:
    """The bones that the limbs and the spine carry along."""
    tops = [bone for bone in rig.subtree(rig.names.index(hips))[1:] if rig.names[bone] in keyed]
    return {rig.names[bone] for top in tops for bone in rig.subtree(top)}


def _strays(bone: Any, constraint: Any, rig: Rig, held: Set[str], played: Set[str]) -> bool:
    """Whether it bends keyed bones above its own, or pulls flesh towards a control that the take leaves behind."""
    if constraint.type in _CHAINS and held & {
        b.name for b in bone.parent_recursive[: (constraint.chain_count or 999) - 1]
    }:
        return True
    follows = getattr(constraint, "target", None)
    left_behind = follows and (follows != bone.id_data or constraint.subtarget not in played | held)
    return bool(left_behind and bone.name in played and (rig.fleshy is None or bone.name in rig.fleshy))

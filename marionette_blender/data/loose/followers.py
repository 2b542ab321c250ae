"""Makes an object or a bone follow a carrier while that says it is loose. Its own parent and keys stay as they are.

A follower has a Copy Transforms constraint to an anchor, which is a hidden child of the carrier. A driver gives the
constraint its influence, so the follower needs no keys.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from mathutils import Matrix

LOOSE = "loose"  # a carrier's custom property: 1 while its followers follow it, and otherwise 0
_NAME = "Marionette Drop"  # of the constraint
_ANCHOR = "marionette_anchor"  # on an anchor


def follow(follower: Any, armature: Any, carrier: Any, place: Matrix) -> None:
    """`place` is in the carrier's own space. While any `armature` shows its rest position, nothing is loose."""
    constraint = follower.constraints.get(_NAME)
    if not (constraint and constraint.target and constraint.target.parent == carrier):
        release(follower)
        constraint = follower.constraints.new("COPY_TRANSFORMS")
        constraint.name = _NAME
        constraint.target = _new_anchor(follower.name, carrier)
        _drive(constraint, armature, carrier)
    constraint.target.matrix_parent_inverse = place


def release(follower: Any) -> None:
    """It is then as it was before it followed anything."""
    if (constraint := follower.constraints.get(_NAME)) is None:
        return
    anchor, owner = constraint.target, follower.id_data
    constraint.driver_remove("influence")
    follower.constraints.remove(constraint)
    animation = owner.animation_data
    if owner.type != "ARMATURE" and animation and not (animation.action or animation.drivers or animation.nla_tracks):
        owner.animation_data_clear()
    if anchor and _ANCHOR in anchor and not _has_followers(anchor):
        bpy.data.objects.remove(anchor)


def followers_on(rig: Any) -> list[Any]:
    """Those among an armature's bones and children."""
    candidates = (*(rig.pose.bones if rig.pose else ()), *rig.children)
    return [each for each in candidates if _NAME in each.constraints]


def followers_of(carrier: Any) -> list[Any]:
    """The objects that follow it."""
    users = bpy.data.user_map(subset=anchors_of(carrier), value_types={"OBJECT"})
    return [item for items in users.values() for item in items if carrier_of(item) == carrier]


def carrier_of(follower: Any) -> Any:
    """None if it follows nothing."""
    constraint = follower.constraints.get(_NAME)
    return constraint.target.parent if constraint and constraint.target else None


@contextmanager
def held_back(items: Iterable[Any]) -> Iterator[None]:
    """Meanwhile these objects follow no carrier."""
    with ExitStack() as undo:
        for constraint in (item.constraints.get(_NAME) for item in items):
            if constraint and not constraint.mute:
                undo.callback(setattr, constraint, "mute", False)
                constraint.mute = True
        yield


def release_all(rig: Any) -> None:
    for follower in followers_on(rig):
        release(follower)


def is_following(follower: Any) -> bool:
    """For an evaluated object or bone."""
    constraint = follower.constraints.get(_NAME)
    return bool(constraint and constraint.influence > 0 and not constraint.mute)


def other_constraints(owner: Any) -> list[Any]:
    """Those of an object or a bone that are not ours."""
    return [each for each in owner.constraints if each.name != _NAME]


def other_drivers(item: Any) -> list[Any]:
    drivers = item.animation_data.drivers if item.animation_data else ()
    return [each for each in drivers if f'constraints["{_NAME}"]' not in each.data_path]


def anchors_of(carrier: Any) -> list[Any]:
    return [item for item in carrier.children if _ANCHOR in item]


def _has_followers(anchor: Any) -> bool:
    """A copy of a follower shares its anchor."""
    users = bpy.data.user_map(subset=[anchor], value_types={"OBJECT"})[anchor]
    return bool(users)


def _new_anchor(name: str, carrier: Any) -> Any:
    anchor = bpy.data.objects.new(f"{name} Anchor", None)
    anchor[_ANCHOR] = True
    anchor.parent = carrier
    anchor.hide_viewport = anchor.hide_render = anchor.hide_select = True
    for collection in carrier.users_collection:
        collection.objects.link(anchor)
    return anchor


def _drive(constraint: Any, armature: Any, carrier: Any) -> None:
    """The expression is one that Blender works out without Python, so it needs no trust in the file."""
    curve = constraint.driver_add("influence")
    curve.keyframe_points.clear()
    sources = {"loose": ("OBJECT", carrier, f'["{LOOSE}"]')}
    if armature:
        sources["resting"] = "ARMATURE", armature, "pose_position"
    for name, (kind, block, path) in sources.items():
        variable = curve.driver.variables.new()
        variable.name = name
        [target] = variable.targets
        target.id_type = kind
        target.id = block
        target.data_path = path
    curve.driver.expression = "loose * (1 - resting)" if armature else "loose"

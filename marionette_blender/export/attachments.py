"""Which objects belong to a character, and what holds each of them."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

_CARRYING = ("CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE")  # constraints; aiming at a thing is not
_BOUND_TO = {"SURFACE_DEFORM": "target", "MESH_DEFORM": "object"}  # modifiers, and their names for the other mesh


def attached_to(scene: Any, rigs: Sequence[Any]) -> dict[Any, list[Any]]:
    """By rig, what is skinned, bound, parented or constrained to it, directly or not. An object has one owner."""
    shapes = {bone.custom_shape for item in scene.objects if item.pose for bone in item.pose.bones}
    cages = {each.object for item in scene.objects for each in item.modifiers if each.type == "MESH_DEFORM"}
    found: dict[Any, list[Any]] = {rig: [] for rig in rigs}
    for item in scene.objects:
        # A camera or a light that follows a fighter belongs to the shot, unless it is the fighter's child.
        owner = _owner(item, found, only_parents=item.type in ("CAMERA", "LIGHT"))
        if owner and item not in found and item not in shapes and not (item in cages and item.hide_render):
            found[owner].append(item)
    return found


def skinned_to(item: Any) -> list[Any]:
    """The armatures that deform it."""
    shown = (each for each in item.modifiers if each.type == "ARMATURE" and each.show_viewport)
    parent = [item.parent] if item.parent and item.parent_type == "ARMATURE" else []
    return [*parent, *(each.object for each in shown if each.object)]


def bound_to(item: Any) -> list[Any]:
    """The meshes that it follows through Surface Deform or Mesh Deform."""
    bound = (each for each in item.modifiers if each.type in _BOUND_TO and each.show_viewport and each.is_bound)
    return [other for each in bound if (other := getattr(each, _BOUND_TO[each.type]))]


def holding_bone(item: Any) -> tuple[Any, str] | None:
    """The armature and the bone that it, or the nearest of its parents, is parented or constrained to."""
    while item:
        if item.parent and item.parent_type == "BONE" and item.parent_bone:
            return item.parent, item.parent_bone
        for target, bone in _targets(item):
            if bone and target.pose:
                return target, bone
        item = item.parent
    return None


def _owner(item: Any, rigs: dict[Any, list[Any]], only_parents: bool) -> Any:
    """The rig that is fewest links away."""
    waiting, seen = deque([item]), {item}
    while waiting:
        if (each := waiting.popleft()) in rigs:
            return each
        leaders = [each.parent] if only_parents else _leaders(each)
        fresh = [leader for leader in dict.fromkeys(leaders) if leader and leader not in seen]
        seen.update(fresh)
        waiting.extend(fresh)
    return None


def _leaders(item: Any) -> list[Any]:
    holders = [item, *(item.pose.bones if item.pose else ())]
    targets = (target for holder in holders for target, _ in _targets(holder))
    return [*skinned_to(item), *bound_to(item), item.parent, *targets]


def _targets(holder: Any) -> Iterator[tuple[Any, str]]:
    for constraint in (each for each in holder.constraints if each.type in _CARRYING and not each.mute):
        links = constraint.targets if constraint.type == "ARMATURE" else [constraint]
        yield from ((link.target, link.subtarget) for link in links if link.target)

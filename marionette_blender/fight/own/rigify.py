"""A generated Rigify rig is keyed on its FK controls, so that the animator can correct it as usual."""

from typing import Any

# With these, each control follows the one above it as a child would.
SWITCHES = {"IK_FK": 1.0, "FK_limb_follow": 0.0, "neck_follow": 1.0, "head_follow": 1.0, "tail_follow": 1.0}
_MAIN = ("root", "torso", "neck", "head")


def is_rigify(target: Any) -> bool:
    bones = target.data.bones
    return "rig_id" in target.data and "torso" in bones and any(bone.name.startswith("ORG-") for bone in bones)


def controls_of(target: Any) -> dict[str, str]:
    """For every bone, the FK control that it is or that moves it."""
    found: dict[str, str] = {}
    for bone in target.pose.bones:
        leader, seen = bone, set()
        while leader and not _is_control(target, leader.name) and leader not in seen:
            seen.add(leader)
            leader = _leader(target, leader)
        found[bone.name] = leader.name if leader and leader not in seen else "root"
    return found


def control_tree(target: Any) -> dict[str, str]:
    """Each FK control with the one that it follows."""
    controls, tree = controls_of(target), {"root": ""}
    for bone in (bone for bone in target.pose.bones if controls[bone.name] == bone.name != "root"):
        above = (controls[each.name] for each in bone.parent_recursive)
        tree[bone.name] = next((name for name in above if name != bone.name), "root")
    return tree


def originals_of(target: Any) -> dict[str, str]:
    """For each FK control, the first of the metarig's bones that it moves."""
    return {control: name for name, control in reversed(controls_of(target).items()) if name.startswith("ORG-")}


def shown_by(target: Any) -> dict[str, str]:
    """For the torso and the limbs' FK controls, the metarig's bone that has their pose whatever else moves it."""
    originals = originals_of(target)
    in_limbs = (name for name in originals if f"ORG-{name.replace('_fk', '')}" == originals[name] != f"ORG-{name}")
    switched = [name for name in in_limbs if len(target.pose.bones[originals[name]].constraints) > 1]
    return {name: originals[name] for name in ("torso", *switched) if name in originals}


def deformer_of(target: Any, control: str) -> str:
    """The deforming bone that begins nearest to a control, among those that it moves. Without one, the control."""
    bones = target.data.bones
    moved = (name for name, leader in controls_of(target).items() if leader == control and name.startswith("DEF-"))
    return min(moved, key=lambda name: (bones[name].head_local - bones[control].head_local).length, default=control)


def in_the_way(target: Any) -> set[str]:
    """The spine's pivot turns half as far as the chest. So would any limbs that hang from it."""
    pivot = target.pose.bones.get("MCH-pivot")
    return {pivot.name} if pivot and any("_fk" in bone.name for bone in pivot.children_recursive) else set()


def _is_control(target: Any, name: str) -> bool:
    parent = target.pose.bones[name].parent
    if parent and any(getattr(each, "subtarget", "") == "hips" for each in parent.constraints):
        return False  # the spine's lower half runs backwards, and would carry the legs off
    is_fk = "_fk" in name and not name.startswith(("MCH-", "VIS_"))
    return name in _MAIN or is_fk or f"ORG-{name}" in target.data.bones


def _leader(target: Any, bone: Any) -> Any:
    bones, bare = target.pose.bones, bone.name[4:]
    if bone.name.startswith("DEF-") and f"ORG-{bare}" in bones:
        return bones[f"ORG-{bare}"]
    if bone.name.startswith("ORG-"):
        copied = (each.subtarget for each in bone.constraints if each.type == "COPY_TRANSFORMS")
        stem, dot, rest = bare.partition(".")
        for name in (*copied, f"{stem}_fk{dot}{rest}", bare):
            if name in bones and _is_control(target, name):
                return bones[name]
    return bone.parent

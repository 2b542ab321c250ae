"""The animator's armature and its meshes, as a plain skeleton with a skin."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...backend.world.body.bone_names import is_helper
from ...backend.world.body.rig_tidying import tidied
from ...backend.world.body.rig_tree import Rig
from ...backend.world.exchange.rig_poses import RigSkin, outermost
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ..data import evaluated, units
from ..data.sampling import revealed
from . import rigify

_MOST_VERTICES = 20_000  # of one mesh, whose weights are read
_FLESHY = 0.3  # the weight from which a bone moves a vertex


@dataclass(frozen=True)
class OwnRig:
    rig: Rig  # its limbs are in one piece, however the armature's bones hang
    parents: dict[str, str]  # the bone that each really follows in Blender
    skin: RigSkin | None
    origin: Array


@dataclass(frozen=True)
class _Flesh:
    points: Array  # (P, 3) in the armature's own space
    weights: Array  # (P, B) in the order of the armature's bones
    fleshy: frozenset[str]


_known: dict[int, tuple[object, _Flesh | None]] = {}  # by armature: what it was read from, and its flesh


def forget() -> None:
    _known.clear()


def world_of(scene: Any, target: Any) -> Array:
    return np.diag([*[units.metres(scene)] * 3, 1.0]) @ np.array(target.matrix_world)


def read(scene: Any, target: Any) -> OwnRig:
    bones, world, flesh = target.data.bones, world_of(scene, target), _flesh_of(scene, target)

    def placed(points: Any) -> Array:
        return axes.to_state(np.reshape(points, (-1, 3)) @ world[:3, :3].T + world[:3, 3])

    generated = rigify.is_rigify(target)
    tree = rigify.control_tree(target) if generated else {b.name: b.parent.name if b.parent else "" for b in bones}
    numbers = {"": -1} | {name: number for number, name in enumerate(tree)}
    heads, tails = (placed([getattr(bones[name], end) for name in tree]) for end in ("head_local", "tail_local"))
    rig = Rig(tuple(tree), (), heads, tails).with_parents([numbers[parent] for parent in tree.values()])
    if not generated:
        deforming = frozenset(bone.name for bone in bones if bone.use_deform and not is_helper(bone.name))
        rig = tidied(replace(rig, fleshy=each) for each in (*([flesh.fleshy] if flesh else ()), deforming, None))
    if flesh is None:
        return OwnRig(rig, tree, None, placed(np.zeros(3))[0])
    movers = rigify.controls_of(target) if generated else {name: name for name in tree}
    weights = np.zeros((len(flesh.points), len(rig.names)))
    for bone, column in zip(bones, flesh.weights.T, strict=True):
        weights[:, rig.names.index(movers[bone.name])] += column
    return OwnRig(rig, tree, RigSkin(placed(flesh.points), weights), placed(np.zeros(3))[0])


def _flesh_of(scene: Any, target: Any) -> _Flesh | None:
    meshes = [item for item in scene.objects if item.type == "MESH" and not item.hide_render]
    meshes = [item for item in meshes if _holder(item, target) or item.find_armature() == target]
    state = [evaluated.matrices(target.data.bones, "matrix_local").tobytes(), target.data.bones.keys()]
    state += [
        (each.session_uid, each.parent_bone, each.matrix_basis[:].__repr__(), _points(each.data).sum())
        for each in meshes
    ]
    if _known.get(target.session_uid, (None,))[0] != state:
        _known[target.session_uid] = state, _read_flesh(scene, target, meshes) if meshes else None
    return _known[target.session_uid][1]


def _holder(item: Any, target: Any) -> str:
    """The bone that it, or one of its parents, is a child of."""
    while item.parent and item.parent != target:
        item = item.parent
    return item.parent_bone if item.parent and item.parent_type == "BONE" else ""


def _read_flesh(scene: Any, target: Any, meshes: list[Any]) -> _Flesh | None:
    """As the meshes are evaluated at rest, so that a mirrored half counts too."""
    shown = target.data.pose_position
    with revealed(scene, [target, *meshes]):
        target.data.pose_position = "REST"
        try:
            depsgraph = bpy.context.evaluated_depsgraph_get()
            parts = [_weighted(item, target, depsgraph) for item in meshes]
        finally:
            target.data.pose_position = shown
    points, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    if not len(points):
        return None
    fleshy = frozenset(
        bone.name for bone, most in zip(target.data.bones, weights.max(0), strict=True) if most > _FLESHY
    )
    points, once = np.unique(points, axis=0, return_index=True)  # flat shading repeats each
    weights = weights[once]
    kept = outermost(points, weights.argmax(1))
    return _Flesh(points[kept], weights[kept], fleshy)


def _weighted(item: Any, target: Any, depsgraph: Any) -> tuple[Array, Array]:
    played, bones = item.evaluated_get(depsgraph), target.data.bones
    into = np.array(target.evaluated_get(depsgraph).matrix_world.inverted_safe() @ played.matrix_world)
    every = 1 + len(played.data.vertices) // _MOST_VERTICES
    points = _points(played.data)[::every] @ into[:3, :3].T + into[:3, 3]
    weights = np.zeros((len(points), len(bones) + 1), np.float32)  # the last column takes the other groups
    if item.find_armature() == target:
        columns = [
            bones.find(g.name) if g.name in bones and bones[g.name].use_deform else -1 for g in item.vertex_groups
        ]
        for row, vertex in enumerate(played.data.vertices[:][::every]):
            for group in (group for group in vertex.groups if group.group < len(columns)):
                weights[row, columns[group.group]] = group.weight
    else:
        weights[:, bones.find(_holder(item, target))] = 1.0
    totals = weights[:, :-1].sum(1)
    return points[totals > 0], weights[totals > 0, :-1] / totals[totals > 0, None]


def _points(mesh: Any) -> Array:
    points = np.zeros((len(mesh.vertices), 3), np.float32)
    if len(points):
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points

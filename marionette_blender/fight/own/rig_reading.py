"""The animator's armature and its meshes, as a plain skeleton with a skin."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....backend.world.body.naming.bone_names import is_helper
from ....backend.world.body.performers.packed import digest
from ....backend.world.body.performers.skins import Skin, clustered
from ....backend.world.body.rigs.rig_tidying import tidied
from ....backend.world.body.rigs.rig_tree import Rig, middles_of
from ....backend.world.exchange.rig_fitting import RigMesh
from ....backend.world.exchange.rig_poses import RigSkin, outermost
from ....backend.world.exchange.transforms import rigid
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import rotate
from ...controls import added_bones
from ...data import evaluated, held, units
from ...data.meshes import read_mesh
from ...data.sampling import revealed
from . import rigify

_MOST_VERTICES = 10_000  # of one mesh, whose weights are read
_FLESHY = 0.3  # the weight from which a bone moves a vertex


@dataclass(frozen=True)
class OwnRig:
    rig: Rig  # its limbs are in one piece, however the armature's bones hang
    parents: dict[str, str]  # the bone that each really follows in Blender
    skin: RigSkin | None
    origin: Array

    def is_real(self, bone: int) -> bool:
        """False for the hand or foot that was made up for a limb that has none."""
        return self.rig.names[bone] in self.parents

    @property
    def real_names(self) -> list[str]:
        """For each bone, the armature's bone that it is, or else that carries it."""
        names, parents = self.rig.names, self.rig.parents
        return [name if self.is_real(bone) else names[parents[bone]] for bone, name in enumerate(names)]


@dataclass(frozen=True)
class _Flesh:
    points: Array  # (P, 3) in the armature's own space
    weights: Array  # (P, B) in the order of the armature's bones
    fleshy: frozenset[str]
    whole: RigMesh  # in that space and that order too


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
    tree = rigify.control_tree(target) if generated else added_bones.own_parents(target)
    numbers = {"": -1} | {name: number for number, name in enumerate(tree)}
    heads, tails = (placed([getattr(bones[name], end) for name in tree]) for end in ("head_local", "tail_local"))
    rig = Rig(tuple(tree), (), heads, tails).with_parents([numbers[parent] for parent in tree.values()])
    if flesh:
        rig = replace(rig, flesh=middles_of(bones.keys(), placed(flesh.points), flesh.weights.argmax(1)))
    if not generated:
        deforming = frozenset(bone.name for bone in bones if bone.use_deform and not is_helper(bone.name))
        rig = tidied(replace(rig, fleshy=each) for each in (*([flesh.fleshy] if flesh else ()), deforming, None))
    if flesh is None:
        return OwnRig(rig, tree, None, placed(np.zeros(3))[0])
    movers = rigify.controls_of(target) if generated else {name: name for name in tree}
    weights = np.zeros((len(flesh.points), len(rig.names)))
    for bone, column in zip(bones, flesh.weights.T, strict=True):
        if bone.name in movers:
            weights[:, rig.names.index(movers[bone.name])] += column
    return OwnRig(rig, tree, RigSkin(placed(flesh.points), weights), placed(np.zeros(3))[0])


def mesh_of(scene: Any, target: Any, own: OwnRig) -> RigMesh | None:
    """On the bones of `own`, in metres and the state's axes."""
    if (flesh := _flesh_of(scene, target)) is None:
        return None
    movers, skin = rigify.controls_of(target) if rigify.is_rigify(target) else {}, flesh.whole.skin
    numbers = {name: number for number, name in enumerate(own.rig.names)}  # an added control has none, and no flesh
    bones = np.array([numbers.get(movers.get(bone.name, bone.name), 0) for bone in target.data.bones])
    points = axes.to_state(held.moved(skin.points, world_of(scene, target)))
    return replace(flesh.whole, skin=replace(skin, points=points, joints=bones[skin.joints]))


def showing_bones(target: Any, own: OwnRig) -> list[str]:
    """Return the armature's bone that shows the pose of each. An FK control that IK overrules does not show its own."""
    shown = rigify.shown_by(target) if rigify.is_rigify(target) else {}
    return [shown.get(name, name) for name in own.real_names]


def posed(scene: Any, played: Any, own: OwnRig, showing: list[str]) -> tuple[Array, Array]:
    """Return each bone's head (B, 3) and its turn from rest (B, 3, 3), for the evaluated rig `played`.

    They are read from the `showing_bones`.
    """
    world = world_of(scene, played)
    bones = [played.pose.bones[name] for name in showing]
    now = rigid(world @ np.array([each.matrix for each in bones]))
    rest = rigid(world @ np.array([each.bone.matrix_local for each in bones]))
    turns = axes.rotation_to_state(now[:, :3, :3] @ rest[:, :3, :3].swapaxes(1, 2))
    return axes.to_state(now[:, :3, 3]) + rotate(turns, own.rig.heads - axes.to_state(rest[:, :3, 3])), turns


def meshes_of(scene: Any, target: Any) -> list[Any]:
    """In the order of their pieces' numbers."""
    near = (item for item in scene.objects if item.type == "MESH" and (item.parent or item.modifiers))
    shown = (item for item in near if not (item.hide_render or held.STAND_IN in item or held.is_of_shield(item)))
    return sorted(
        (item for item in shown if _holder(item, target) or item.find_armature() == target), key=lambda item: item.name
    )


def state_of(scene: Any, target: Any) -> str:
    """It changes with the bones and the meshes, but not with the pose or the weights. It outlasts saving."""
    bones, meshes = target.data.bones, []
    for item in meshes_of(scene, target):
        line = [item]
        while _holder(item, target) and line[-1].parent != target:
            line.append(line[-1].parent)
        places = [
            np.array(each.matrix_basis).tolist()
            for each in line
            if not (each.animation_data and each.animation_data.action)
        ]
        meshes.append((_holder(item, target), _is_weapon(item), places, shape_of(item)))
    return digest(evaluated.matrices(bones, "matrix_local").tobytes(), bones.keys(), meshes)


def shape_of(item: Any) -> tuple[object, ...]:
    shown = [each.type for each in item.modifiers if each.show_viewport]
    return zlib.crc32(_points(item.data).tobytes()), shown


def _flesh_of(scene: Any, target: Any) -> _Flesh | None:
    if _known.get(target.session_uid, (None,))[0] != (state := state_of(scene, target)):
        meshes = meshes_of(scene, target)
        _known[target.session_uid] = state, _read_flesh(scene, target, meshes) if meshes else None
    return _known[target.session_uid][1]


def _is_weapon(item: Any) -> bool:
    return bool(item) and (held.WEAPON in item or _is_weapon(item.parent))


def _holder(item: Any, target: Any) -> str:
    """The bone that it, or one of its parents, is a child of."""
    while item.parent and item.parent != target:
        item = item.parent
    return item.parent_bone if item.parent and item.parent_type == "BONE" else ""


def _read_flesh(scene: Any, target: Any, meshes: list[Any]) -> _Flesh | None:
    """Read the meshes as they are evaluated at rest, so that a mirrored half counts too. None if they are empty."""
    shown = target.data.pose_position
    with revealed(scene, [target, *meshes]):
        target.data.pose_position = "REST"
        try:
            depsgraph = bpy.context.evaluated_depsgraph_get()
            parts = [_weighted(item, target, depsgraph) for item in meshes]
        finally:
            target.data.pose_position = shown
    points = np.concatenate([part.points for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    if not len(points):
        return None
    numbers = [_piece_number(item, target, number) for number, item in enumerate(meshes, 1)]
    pieces = np.repeat(numbers, [len(part.points) for part in parts])
    whole = RigMesh(Skin.joined([Skin.weighted(*part) for part in parts]), pieces)
    fleshy = frozenset(
        bone.name for bone, most in zip(target.data.bones, weights.max(0), strict=True) if most > _FLESHY
    )
    kept = outermost(points, weights.argmax(1))
    return _Flesh(points[kept], weights[kept], fleshy, whole)


def _piece_number(item: Any, target: Any, number: int) -> int:
    """Return 0 for a mesh that is skinned to the rig. One that hangs on a bone has `number`, negated for a weapon."""
    if item.find_armature() == target:
        return 0
    return -number if _is_weapon(item) else number


class _WeightedMesh(NamedTuple):
    points: Array  # (V, 3)
    triangles: Array  # (T, 3)
    weights: Array  # (V, B)


def _weighted(item: Any, target: Any, depsgraph: Any) -> _WeightedMesh:
    """Read the part of a mesh that the rig's bones move, in the rig's space."""
    played, bones = item.evaluated_get(depsgraph), target.data.bones
    into = np.array(target.evaluated_get(depsgraph).matrix_world.inverted_safe() @ played.matrix_world)
    points, triangles = read_mesh(played)
    kept, triangles = (
        clustered(points.astype(float), triangles, _MOST_VERTICES) if len(points) else (np.zeros(0, int), triangles)
    )
    points, vertices = held.moved(points[kept], into), played.data.vertices
    weights = np.zeros((len(points), len(bones) + 1), np.float32)  # the last column takes the other groups
    if item.find_armature() == target:
        columns = [
            bones.find(g.name) if g.name in bones and bones[g.name].use_deform else -1 for g in item.vertex_groups
        ]
        for row, number in enumerate(kept.tolist()):
            for group in (group for group in vertices[number].groups if group.group < len(columns)):
                weights[row, columns[group.group]] = group.weight
    else:
        weights[:, bones.find(_holder(item, target))] = 1.0
    totals = weights[:, :-1].sum(1)
    moved = Skin.rigid(points, triangles).only(totals > 0)
    return _WeightedMesh(moved.points, moved.triangles, weights[totals > 0, :-1] / totals[totals > 0, None])


def _points(mesh: Any) -> Array:
    points = np.zeros((len(mesh.vertices), 3), np.float32)
    if len(points):
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points

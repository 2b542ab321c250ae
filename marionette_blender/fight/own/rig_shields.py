"""A shield as an object on a forearm: one of the animator's, or a stand-in that is generated for the fighter.

A shield's own frame has its origin where the arm carries it. In Blender's axes it faces -Y, with its top towards +Z.
"""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....backend.errors import MarionetteError
from ....backend.world.body.bodies import Body
from ....backend.world.body.body_mesh import build_mesh
from ....backend.world.body.performers import shields
from ....backend.world.body.performers.fitted import Fitted
from ....backend.world.body.performers.outfit import Outfit, Shield
from ....backend.world.body.performers.packed import digest
from ....backend.world.body.performers.performer import outfitted
from ....backend.world.body.skeleton import Skeleton
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.geometry import axes
from ...data import held, outfits, rigs, units
from ...data.meshes import new_body_mesh
from ...data.sampling import revealed
from .. import fighters
from ..fight_objects import in_scene
from . import rig_reading, rig_takeover, rig_weapons
from .rig_sockets import holder_of

_PLACE_DIGITS = 3  # to which a shield's place is compared
_OFF_ROUNDING = 1e-5 / 3  # keeps a round number from lying where its last digit could go either way


def on_arm(scene: Any, item: Any) -> Matrix:
    """From the object's own space to metres in a shield's frame, whichever way it was modelled."""
    scale = np.diag([*np.array(item.matrix_world.to_scale()) * units.metres(scene), 1.0])
    points, triangles = held.surface_of(item)
    if not len(triangles):
        raise MarionetteError(f"{item.name!r} cannot be a shield: it has no faces; select a mesh")
    own_frame = _in_blender(*shields.frame_of(axes.to_state(held.moved(points, scale)), triangles))
    return own_frame.inverted() @ Matrix(scale)


def fitted(item: Any, place: Matrix) -> Fitted:
    """For an object that lies on the arm as `on_arm` gives it."""
    points, triangles = held.surface_of(item)
    try:
        return shields.fit_shield(axes.to_state(held.moved(points, place)), triangles)
    except MarionetteError as error:
        raise MarionetteError(f"{item.name!r} cannot be a shield: {error}") from error


def attached(scene: Any, objects: Any) -> Any:
    """The animator's object that is the fighter's shield, or None."""
    rig = _carrying_rig(scene, objects)
    items = (item for item in (rig.children if rig else ()) if held.SHIELD in item and in_scene(scene, item))
    return next((item for item in items if item.parent_bone in rig.data.bones and held.meshes_of(item)), None)


def attach(scene: Any, entry: Any, item: Any, place: Matrix) -> None:
    """`place` is as from `on_arm`. The object that was the shield before stays in the scene, where it is."""
    objects = fighters.objects(entry)
    rig = _carrying_rig(scene, objects)
    bone, mount = _mount(scene, objects, _without_shield(entry, outfits.read(objects)))
    for old in [each for each in rig.children if held.SHIELD in each and each != item]:
        held.unhang(old, held.SHIELD)
    item.pop(held.WEAPON, None)
    held.hang(item, rig, bone, mount @ place)
    item[held.SHIELD] = True
    bpy.context.view_layer.update()


def take_off(objects: Any) -> None:
    """Of a generated armature. The animator's object stays in the scene, where it is."""
    remove_stand_ins(objects)
    for item in [each for each in objects.rig.children if held.SHIELD in each] if objects.rig else ():
        held.unhang(item, held.SHIELD)
    objects.outfit.holds_shield = False


def state_of(scene: Any, objects: Any) -> str:
    """It changes with the shape of the attached object and with its place on the arm. Without one it is empty."""
    if (item := attached(scene, objects)) is None:
        return ""
    place = Matrix.Scale(1 / item.parent.get(rigs.BUILT_AT, 1.0), 4) @ held.at_rest(item)
    rounded = np.round(np.array(place) + _OFF_ROUNDING, _PLACE_DIGITS).tolist()
    return digest(rounded, [rig_reading.shape_of(each) for each in held.meshes_of(item)])


def with_shield_read(scene: Any, entry: Any, outfit: Outfit) -> Outfit:
    """The outfit with the attached object as its shield, or without the shield whose object has gone."""
    objects = fighters.objects(entry)
    item = attached(scene, objects)
    if item:
        _, mount = _mount(scene, objects, _without_shield(entry, outfit))
        with revealed(scene, [item]):
            found = fitted(item, mount.inverted() @ held.at_rest(item))
        outfit = replace(outfit, shield=Shield(fitted=found.sized(1 / _scale_of(entry)).to_text()))
    elif objects.outfit.holds_shield:
        outfit = replace(outfit, shield=None)
    objects.outfit.holds_shield = item is not None
    return outfit


def show(scene: Any, objects: Any, body: Body) -> None:
    """Give the fighter a stand-in if the `body` has a shield and it carries none of the animator's."""
    rig = _carrying_rig(scene, objects)
    rods = tuple(shape for shape in body.skeleton.shapes if shape.is_shield)
    if not (rig and rods) or attached(scene, objects) or not _can_carry(objects, rig, body.skeleton):
        remove_stand_ins(objects)
        return
    bone, mount = _mount(scene, objects, body)
    made_from = digest(rods, bone, np.round(mount, _PLACE_DIGITS).tolist())
    if [(item.parent, item[held.SHIELD_STAND_IN]) for item in _stand_ins(objects)] == [(rig, made_from)]:
        return
    remove_stand_ins(objects)
    mesh = build_mesh(replace(body.skeleton, shapes=rods))
    origin, frame = shields.mount_of(body.skeleton)
    name = f"{rigs.shown_name(body.name)} Shield"
    item = bpy.data.objects.new(name, new_body_mesh(name, replace(mesh, vertices=(mesh.vertices - origin) @ frame)))
    item[held.SHIELD_STAND_IN] = made_from
    scene.marionette.collection.objects.link(item)
    held.hang(item, rig, bone, mount)


def remove_stand_ins(objects: Any) -> None:
    if items := _stand_ins(objects):
        bpy.data.batch_remove([*items, *(item.data for item in items if item.data.users == 1)])


def _stand_ins(objects: Any) -> list[Any]:
    children = (item for rig in (objects.rig, objects.target) if rig for item in rig.children)
    return [item for item in children if held.SHIELD_STAND_IN in item]


def _carrying_rig(scene: Any, objects: Any) -> Any:
    return next((rig for rig in (objects.target, objects.rig) if in_scene(scene, rig)), None)


def _scale_of(entry: Any) -> float:
    """The animator's rig gets a new Size only with its next take."""
    objects = fighters.objects(entry)
    return rig_takeover.size_of(objects) if in_scene(entry.id_data, objects.target) else fighters.scale_of(entry)


def _without_shield(entry: Any, outfit: Outfit) -> Body:
    kind = fighters.kind_named(entry.body)
    if not shields.can_carry(kind.skeleton):
        raise MarionetteError(f"{entry.name} is a {kind.name}, which carries no shield; choose a fighter that does")
    return outfitted(kind, entry.name, _scale_of(entry), Outfit(fitted_rig=outfit.fitted_rig))


def _can_carry(objects: Any, rig: Any, skeleton: Skeleton) -> bool:
    """Whether a bone of the armature plays the forearm."""
    joint = skeleton.names[shields.shield_arm(skeleton).middle]
    if rig == objects.target:
        joint = objects.bones[joint].bone if joint in objects.bones else ""
    return joint in rig.data.bones


def _mount(scene: Any, objects: Any, body: Body) -> tuple[str, Matrix]:
    """The bone that carries the shield, and the way from metres in the shield's frame to the armature's own space."""
    rig, skeleton = _carrying_rig(scene, objects), body.skeleton
    joint = shields.shield_arm(skeleton).middle
    if not _can_carry(objects, rig, skeleton):
        raise MarionetteError(f"{skeleton.names[joint]} has no bone on {rig.name}; choose it in the map")
    mount = _in_blender(*shields.mount_of(skeleton))
    if rig == objects.rig:
        return skeleton.names[joint], Matrix.Scale(rig.get(rigs.BUILT_AT, 1.0) / body.scale, 4) @ mount
    own = rig_reading.read(scene, rig)
    bone_map = {each.name: each.bone for each in objects.bones if each.bone}
    mover = Retargeter(skeleton, own.rig, bone_map, own.skin, own.origin)
    from_joint = Matrix.Scale(mover.size, 4) @ Matrix.Translation(-axes.to_blender(skeleton.rest[joint])) @ mount
    bone = mover.bones[joint]
    frame = rig_weapons.frame_on(scene, rig, mover, bone, mover.rig.heads[bone])
    return holder_of(rig, mover.rig.names[bone]), frame @ from_joint


def _in_blender(origin: Any, frame: Any) -> Matrix:
    """A frame that is given in the state's axes, by its origin (3,) and its columns (3, 3)."""
    matrix = np.eye(4)
    matrix[:3, :3] = axes.to_blender(axes.to_state(np.eye(3)) @ frame.T).T
    matrix[:3, 3] = axes.to_blender(origin)
    return Matrix(matrix)

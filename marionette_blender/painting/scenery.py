"""What the camera sees on the current frame: users' characters, weapons, props and ground, as they are evaluated."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...backend.observation.style import RESTART_FRAMES
from ...backend.world.body.performers.shields import without_shield
from ...backend.world.body.skeleton import Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import unit
from ...backend.world.shots.camera import Camera
from ...backend.world.shots.daylight import SUN
from ...backend.world.shots.dust import dust_on
from ...backend.world.shots.scenery import NOBODY, Faces, Mesh, SceneObject, Scenery
from ...backend.world.shots.shot import View
from ...backend.world.take.take import Take
from ...backend.world.terrain.terrain import Terrain
from ..data import edits, units
from ..data.rigs import BODY_OF, MARKER
from ..export.attachments import attached_to, holding_bone
from ..fight import takes
from ..fight.fight_objects import objects_of
from ..fight.ground import has_own_ground, scene_terrain, terrain_objects
from ..fight.own.rig_sockets import holder_of
from ..fight.views import read_view
from ..sets.object_motion import mover_of
from .materials import BaseColour, base_colour, forget_textures, is_the_looks, texture_of

_PIECE_BYTES = 96 * 2**20  # of deformed vertices in one request
_MAKING = ("NODES", "BOOLEAN", "REMESH", "DECIMATE", "FLUID", "MESH_SEQUENCE_CACHE")  # modifiers
_LEVEL = Terrain.flat()
_UNSEEN = ("WIRE", "BOUNDS")  # ways to display a cutter or a cage


@dataclass
class _Cache:
    """It lasts until the next edit, and so through a sweep of the frames."""

    made_at: tuple[int, int] | None = None
    meshes: dict[tuple[int, int], tuple[Any, Mesh]] = field(default_factory=dict)  # each with what it was read from
    deforming: dict[tuple[int, int], int] = field(default_factory=dict)  # bytes a frame, of each mesh that may
    owners: dict[int, tuple[int, bool]] | None = None  # by an object's session_uid: its fighter, and if it is a weapon

    def renew(self, made_at: tuple[int, int] | None) -> None:
        self.made_at, self.meshes, self.deforming, self.owners = made_at, {}, {}, None


_cache = _Cache()


def read_whole_view(scene: Any, depsgraph: Any, camera: Camera | None = None) -> View:
    with units.as_baked(scene):
        view, dust = read_view(scene, depsgraph, camera), dust_on(takes.load(scene), scene.frame_current)
        return replace(view, scenery=read_scenery(scene, depsgraph), dust=dust)


def painted_skeletons(take: Take) -> tuple[Skeleton, ...]:
    """Those whose generated bodies are drawn. A shield is an object in the scene, so it is painted with the scenery."""
    return tuple(without_shield(body.skeleton) for body in take.cast)


def painted_terrain(scene: Any, depsgraph: Any) -> Terrain:
    """The ground that a painter draws by itself. What moves, and obstacles on a level floor, are scenery."""
    with units.as_baked(scene):
        terrain = scene_terrain(scene, depsgraph)
    return terrain.still if terrain.is_flat or has_own_ground(terrain_objects(scene)) else _LEVEL


def read_scenery(scene: Any, depsgraph: Any) -> Scenery:
    """Read the scenery from the objects that are shown in the viewport and enabled in renders."""
    if _cache.made_at != (now := (scene.session_uid, edits.without_frames())):
        _cache.renew(now)
    solid = terrain_objects(scene)
    ground = set(solid if has_own_ground(solid) else ())
    moving = {item for item in ground if mover_of(item)}
    rigs = [objects_of(scene, name).rig for name in takes.load(scene).names]
    survey = [(owner, _materials(each.object)) for owner, each in _instances(depsgraph)]
    shown_ground = [materials for owner, materials in survey if owner in ground and owner not in moving]
    own_ground = not all(is_the_looks(material) for materials in shown_ground for material in materials)
    wanted = {owner for owner, _ in survey if BODY_OF not in owner and (own_ground or owner not in ground)}
    wanted |= moving
    objects = tuple(_objects(scene, depsgraph, wanted, ground)) if wanted else ()
    generated = {rigs.index(owner[BODY_OF]) for owner, _ in survey if BODY_OF in owner and owner[BODY_OF] in rigs}
    dressed = {each.owner for each in objects if not each.is_weapon}
    has_props = any(each.owner == NOBODY for each in objects)
    hides_terrain = own_ground or bool(ground and not shown_ground and has_props)
    return Scenery(objects, tuple(sorted(dressed - generated - {NOBODY})), hides_terrain, _sun(scene, depsgraph))


def pieces(scene: Any, depsgraph: Any, frames: range) -> list[range]:
    """Ranges that are short enough to read and send at once. Each but the first begins where a painter begins anew."""
    objects = read_scenery(scene, depsgraph).objects
    moving = sum(each.places.nbytes for each in objects) + sum(_cache.deforming.values())
    step = RESTART_FRAMES * max(_PIECE_BYTES // max(moving * RESTART_FRAMES, 1), 1)
    starts = [frames.start, *range(frames.start - frames.start % RESTART_FRAMES + step, frames.stop, step)]
    return [*map(range, starts, [*starts[1:], frames.stop])]


def forget() -> None:
    _cache.renew(None)
    forget_textures()


def _instances(depsgraph: Any) -> Iterator[tuple[Any, Any]]:
    """Each with the scene's object that it comes from. An instance is only valid until the next is asked for."""
    for each in depsgraph.object_instances:
        owner = (each.parent if each.is_instance else each.object).original
        is_seen = not (owner.hide_render or each.object.hide_render) and each.object.display_type not in _UNSEEN
        if each.object.type == "MESH" and each.show_self and is_seen and MARKER not in owner:
            yield owner, each


def _materials(evaluated: Any) -> list[Any]:
    return [slot.material and slot.material.original for slot in evaluated.material_slots] or [None]


def _objects(scene: Any, depsgraph: Any, wanted: set[Any], ground: set[Any]) -> Iterator[SceneObject]:
    """Yield each mesh of the `wanted` objects once, with all the places at which it is shown."""
    meshes: dict[tuple[Any, ...], Mesh] = {}
    places: dict[tuple[Any, ...], list[Array]] = defaultdict(list)
    counts: dict[int, int] = defaultdict(int)  # of each owner's meshes
    for owner, each in _instances(depsgraph):
        if owner not in wanted:
            continue
        key = owner, each.object.data.as_pointer(), *_materials(each.object)
        if key not in meshes:
            counts[owner.session_uid] += 1
            deforms = _may_deform(owner) or _may_deform(each.object.original)
            meshes[key] = _mesh(each.object, (owner.session_uid, counts[owner.session_uid]), deforms)
        places[key].append(np.array(each.matrix_world))
    owners = _owners(scene)
    for key, mesh in meshes.items():
        if mesh.faces:
            matrices = units.metres(scene) * axes.to_state(np.array(places[key])[:, :3].swapaxes(1, 2)).swapaxes(1, 2)
            yield SceneObject(mesh, matrices, *owners.get(key[0].session_uid, (NOBODY, False)), key[0] in ground)


def _may_deform(item: Any) -> bool:
    data = item.data
    animated = data is not None and (getattr(data, "shape_keys", None) or data.animation_data)
    return bool(len(item.modifiers) or animated or item.parent_type in ("ARMATURE", "LATTICE") or item.type == "META")


def _is_made(evaluated: Any) -> bool:
    """Whether its faces may be others on each frame."""
    return any(each.type in _MAKING for each in evaluated.modifiers)


def _owners(scene: Any) -> dict[int, tuple[int, bool]]:
    if _cache.owners is None:
        cast = takes.load(scene).cast
        listed = [objects_of(scene, body.name) for body in cast]
        fighters = {rig: place for place, each in enumerate(listed) for rig in (each.rig, each.target) if rig}
        _cache.owners = {
            item.session_uid: (place, _is_weapon(item, cast[place].skeleton, listed[place]))
            for rig, items in attached_to(scene, list(fighters)).items()
            for place in [fighters[rig]]
            for item in items
        }
    return _cache.owners


def _is_weapon(item: Any, skeleton: Skeleton, objects: Any) -> bool:
    """Whether the sword hand carries it, or a bone below that."""
    if not skeleton.weapon_points or not (held := holding_bone(item)) or not (bone := held[0].data.bones.get(held[1])):
        return False
    hand = skeleton.names[skeleton.parents[-skeleton.weapon_points]]
    if held[0] == objects.target and hand in objects.bones:
        hand = holder_of(objects.target, objects.bones[hand].bone)
    return hand in [each.name for each in (bone, *bone.parent_recursive)]


def _mesh(evaluated: Any, name: tuple[int, int], deforms: bool) -> Mesh:
    """Its faces are read again only if their number or their materials have changed, or a modifier makes them."""
    data, bases = evaluated.data, [base_colour(each) for each in _materials(evaluated)]
    looks = [base and replace(base, image=base.image and base.image.session_uid) for base in bases]
    state = len(data.vertices), len(data.loops), len(data.polygons), *looks
    was, known = _cache.meshes.get(name, (None, None))
    known = known if was == state else None
    if known and not deforms:
        return known
    vertices = _read(data.vertices, "co", np.float32, 3)
    if not known or not np.array_equal(known.vertices, vertices):
        known = Mesh(vertices, known.faces if known and not _is_made(evaluated) else tuple(_faces(data, bases)))
    _cache.meshes[name], _cache.deforming[name] = (state, known), vertices.nbytes * deforms
    return known


def _faces(data: Any, bases: list[BaseColour | None]) -> Iterator[Faces]:
    faces = data.loop_triangles
    triangles, loops = (_read(faces, name, np.int32, 3) for name in ("vertices", "loops"))
    slots = np.minimum(_read(faces, "material_index", np.int32), len(bases) - 1)
    smooth = _read(faces, "use_smooth", bool)
    for slot, base in enumerate(bases):
        if base and (own := slots == slot).any():
            colours = np.array(base.colour, "f4") * _painted(data, base.attribute, triangles[own], loops[own])
            texture = texture_of(base, edits.without_frames())
            yield Faces(triangles[own], smooth[own], _uvs(data, base, loops[own]), colours, texture)


def _uvs(data: Any, base: BaseColour, loops: Array) -> Array:
    layer = data.uv_layers.get(base.uv_map or "") or next((each for each in data.uv_layers if each.active_render), None)
    if not base.image or not layer:
        return np.zeros((1, 1, 2), np.float32)
    scale, shift = np.array([base.uv_scale, base.uv_shift], "f4")
    return _read(layer.uv, "vector", np.float32, 2)[loops] * scale + shift


def _painted(data: Any, name: str | None, triangles: Array, loops: Array) -> Array:
    layers = data.color_attributes
    if name is None or not (layer := layers.get(name or layers.default_color_name)):
        return np.ones((1, 1, 3), np.float32)
    return _read(layer.data, "color", np.float32, 4)[triangles if layer.domain == "POINT" else loops, :3]


def _read(items: Any, name: str, kind: type, *width: int) -> Array:
    values: Array = np.empty((len(items), *width), kind)
    items.foreach_get(name, values.ravel())
    return values


def _sun(scene: Any, depsgraph: Any) -> tuple[float, ...] | None:
    """The strongest that is above the horizon, unless it is the painter's own."""
    lights = (each.evaluated_get(depsgraph) for each in scene.objects if each.type == "LIGHT" and not each.hide_render)
    suns = [each for each in lights if each.data.type == "SUN" and each.matrix_world[2][2] > 0]
    if not suns:
        return None
    towards = unit(axes.to_state(np.array(max(suns, key=lambda each: each.data.energy).matrix_world)[:3, 2]))
    return None if np.allclose(towards, SUN, atol=1e-3) else tuple(towards.round(4).tolist())

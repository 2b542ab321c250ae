"""The scene's terrain as it is evaluated, read once and kept until one of its objects changes."""

import contextlib
from typing import Any

import bpy

from ...backend.errors import TerrainError
from ...backend.world.terrain.terrain import Terrain
from ..data import edits, evaluated, units
from ..data.sampling import revealed
from ..props import prop_list
from ..service import jobs
from ..sets import marks, object_motion
from ..sets.terrain_reading import read_set, with_floor

_edits: dict[int, int] = {}  # by session_uid, how often an object's geometry has changed
_FLAT = Terrain.flat()  # always the same one, since what is drawn on a terrain is kept by it
_terrains: dict[int, tuple[Any, Terrain]] = {}  # by the scene's session_uid, with the signature that it was read at
_checked: dict[int, int] = {}  # by the same, the count of edits at which that held. Playback then need not look again
_wanted: set[int] = set()  # the scenes whose terrain `keep_up` is to read


def set_objects(scene: Any) -> list[Any]:
    """The terrain with its children, its collection, and whatever is marked as ground or as an obstacle.

    The fight's own objects, props and arrows never count.
    """
    fight, children = scene.marionette, prop_list.children_in(scene)
    marked = [item for item in scene.objects if marks.own_mark(item) in (marks.GROUND, marks.OBSTACLE)]
    listed = prop_list.with_children([fight.terrain] if fight.terrain else [], children)
    listed += fight.terrain_collection.all_objects if fight.terrain_collection else ()
    listed += prop_list.with_children(marked, children)
    eligible = set(scene.objects) - set(prop_list.moved_objects(scene))
    return [item for item in dict.fromkeys(listed) if item in eligible and not marks.is_the_fights_own(item)]


def terrain_objects(scene: Any) -> list[Any]:
    """Those of the set's objects that fighters meet."""
    return [item for item in set_objects(scene) if marks.mark_of(item) != marks.NEITHER]


def has_own_ground(items: list[Any]) -> bool:
    """Whether terrain objects are more than obstacles, which would stand on a level floor."""
    return any(marks.mark_of(item) != marks.OBSTACLE for item in items)


def words_for(scene: Any, item: Any) -> str:
    """What an object is to a fighter. It is quick enough for a panel."""
    fight, line = scene.marionette, [item]
    while line[-1].parent:
        line.append(line[-1].parent)
    if any(prop_list.entry_of(scene, each) for each in line):
        return "a prop"
    is_listed = fight.terrain in line or bool(
        fight.terrain_collection and item.name in fight.terrain_collection.all_objects
    )
    mark = marks.mark_of(item)
    if marks.is_the_fights_own(item) or mark == marks.NEITHER or (mark == marks.AUTO and not is_listed):
        return "not in the way"
    words = "an obstacle" if mark == marks.OBSTACLE else "ground"
    return f"{words} that moves" if object_motion.mover_of(item) else words


def terrain_signature(scene: Any, depsgraph: Any) -> list[Any]:
    """Differs whenever the terrain may. It is the same on every frame."""
    items = terrain_objects(scene)
    signature: list[Any] = [units.metres(scene), len(items)]
    seen = set(items)
    for item in items:  # it grows: parents, and what is instanced, count too
        instanced = item.instance_collection.all_objects if item.instance_collection else ()
        others = [each for each in (item.parent, *instanced) if each and each not in seen]
        seen.update(others)
        items += others
        signature += item.session_uid, item.parent and item.parent.session_uid, _edits.get(item.session_uid)
        signature += marks.own_mark(item), _place(scene, item, depsgraph)
    return signature


def _place(scene: Any, item: Any, depsgraph: Any) -> Any:
    """Blender does not evaluate a disabled or excluded object, so only its own transform shows that it has moved."""
    is_plain = not object_motion.moves_on_its_parent(item)
    if object_motion.changes_shape(item) or (not is_plain and object_motion.is_animated(item)):
        return _frames_of(scene), scene.render.fps, scene.render.fps_base, object_motion.motion_signature(item)
    if not is_plain and (played := item.evaluated_get(depsgraph)).is_evaluated and not item.hide_viewport:
        return played.matrix_world.copy()
    return item.matrix_basis.copy(), item.matrix_parent_inverse.copy()


def _frames_of(scene: Any) -> range:
    owner = scene.marionette if scene.marionette.own_range else scene
    return range(owner.frame_start, max(owner.frame_end, owner.frame_start) + 1)


def scene_terrain(scene: Any, depsgraph: Any) -> Terrain:
    fight = scene.marionette
    if fight.terrain is not None and scene.objects.get(fight.terrain.name) != fight.terrain:
        raise TerrainError(
            f"the terrain {fight.terrain.name!r} is no longer in the scene; pick another mesh, or clear the field"
        )
    if evaluated.is_only_looking() and _checked.get(scene.session_uid) == edits.without_frames():
        return _terrains[scene.session_uid][1]
    _checked.pop(scene.session_uid, None)
    signature = terrain_signature(scene, depsgraph)
    if _terrains.get(scene.session_uid, (None,))[0] != signature:
        items = terrain_objects(scene)
        if not (items or fight.terrain or fight.terrain_collection):
            return _FLAT
        if evaluated.is_only_looking() and not all(map(_can_be_read_as_it_is, items)):
            return _last_terrain(scene)
        terrain = _read(scene, depsgraph, items)
        _terrains[scene.session_uid] = terrain_signature(scene, depsgraph), terrain  # reading it may count as an edit
    _checked[scene.session_uid] = edits.without_frames()
    return _terrains[scene.session_uid][1]


def keep_up(scene: Any, depsgraph: Any) -> None:
    """A timer calls this. What is drawn cannot read hidden or animated terrain itself, and asks for that to be done."""
    if scene.session_uid in _wanted:
        _wanted.discard(scene.session_uid)
        with contextlib.suppress(TerrainError):  # Simulate reports it
            scene_terrain(scene, depsgraph)
            jobs.redraw()


def _last_terrain(scene: Any) -> Terrain:
    _wanted.add(scene.session_uid)
    if scene.session_uid not in _terrains:
        raise TerrainError("the terrain has not been read yet")
    return _terrains[scene.session_uid][1]


def _can_be_read_as_it_is(item: Any) -> bool:
    return item.visible_get() and not (object_motion.is_animated(item) or object_motion.changes_shape(item))


def _read(scene: Any, depsgraph: Any, items: list[Any]) -> Terrain:
    """Hidden objects are shown meanwhile. A hidden collision mesh is a usual way to keep the terrain simple."""
    _check_motion(scene, items)
    with jobs.blocking() as progress:
        if all(map(_can_be_read_as_it_is, items)):
            terrain = read_set(scene, items, _frames_of(scene), depsgraph)
        else:
            with revealed(scene, items):
                terrain = read_set(scene, items, _frames_of(scene), bpy.context.evaluated_depsgraph_get())
            bpy.context.view_layer.update()
        if terrain.is_flat:
            named = scene.marionette.terrain or scene.marionette.terrain_collection or items[0]
            raise TerrainError(
                f"the terrain {named.name!r} has no faces; pick something with a surface, or clear the field"
            )
        terrain = terrain if has_own_ground(items) else with_floor(terrain)
        progress("Indexing", 0.4)
        terrain.index()
    return terrain


def _check_motion(scene: Any, items: list[Any]) -> None:
    """Ground that moved with a take would be other ground after each simulation."""
    props = {entry.item for entry in scene.marionette.props}
    for item in (item for item in items if item.parent or item.constraints or item.animation_data):
        leading_prop = next((each for each in object_motion.leaders_of(item) if each in props), None)
        if leader := object_motion.fighter_behind(item) or leading_prop:
            problem = f"{item.name!r} is part of the terrain, but moves with {leader.name!r}"
            raise TerrainError(f"{problem}; mark it as neither in the Set panel, or unparent it")


def geometry_edits(item: Any) -> int:
    """How often Blender has reported a change of the object's geometry."""
    return _edits.get(item.session_uid, 0)


def forget_terrains() -> None:
    _terrains.clear()
    _checked.clear()
    _edits.clear()


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, depsgraph: Any) -> None:
    for update in depsgraph.updates:
        if update.is_updated_geometry:
            _edits[update.id.original.session_uid] = _edits.get(update.id.original.session_uid, 0) + 1

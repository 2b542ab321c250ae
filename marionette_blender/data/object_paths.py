"""Where an object is on other frames. It is played in a scene of its own, so the playhead and unkeyed poses stay."""

from collections import Counter
from typing import Any

import bpy

from . import units
from .curves import signature_of

Points = tuple[tuple[float, ...], ...]

_edits: Counter[int] = Counter()  # by watched object
_known: dict[tuple[Any, ...], tuple[list[Any], Points]] = {}  # with what each was worked out from
_KEPT = 256


def forget() -> None:
    _edits.clear()
    _known.clear()


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, depsgraph: Any) -> None:
    for update in depsgraph.updates if _edits else ():
        if (update.is_updated_transform or update.is_updated_geometry) and update.id.original.session_uid in _edits:
            _edits[update.id.original.session_uid] += 1


def edits_of(item: Any) -> int:
    """How often Blender has reported a change of the object, since this was first asked."""
    return _edits.setdefault(item.session_uid, 0)


def movers_of(item: Any) -> list[Any]:
    """It, its parents and the targets of their constraints."""
    found = [item]
    for each in found:
        targets = (getattr(constraint, "target", None) for constraint in each.constraints)
        found += [other for other in dict.fromkeys((each.parent, *targets)) if other and other not in found]
    return found


def path_of(scene: Any, item: Any, bone: str, first: int, last: int) -> Points:
    """Of its origin, or of a bone's head, on each frame and in metres."""
    key = scene.session_uid, item.session_uid, bone, first, last
    if key not in _known or _known[key][0] != _sources(scene, item):
        if len(_known) >= _KEPT:
            _known.clear()
        points = _played(scene, item, bone, range(first, last + 1))
        bpy.context.view_layer.update()  # so that the scene that has come and gone counts as no edit
        _known[key] = _sources(scene, item), points
    return _known[key][1]


def _sources(scene: Any, item: Any) -> list[Any]:
    """Blender reports no edit of a hidden object, so its keys and its place count too."""
    found: list[Any] = [units.metres(scene), scene.render.fps, scene.render.fps_base]
    for each in movers_of(item):
        found += edits_of(each), signature_of(each)
        found += [] if each.animation_data else [each.matrix_basis.copy()]
    return found


def _played(scene: Any, item: Any, bone: str, frames: range) -> Points:
    """Return where the object, or its `bone`, is on each frame, in metres. An empty follows it in a scratch scene."""
    stage = bpy.data.scenes.new("Path")
    probe = bpy.data.objects.new("Probe", None)
    metres = units.metres(scene)
    try:
        stage.render.fps = scene.render.fps
        stage.render.fps_base = scene.render.fps_base
        stage.collection.objects.link(probe)
        follow = probe.constraints.new("COPY_LOCATION")
        follow.target = item
        follow.subtarget = bone
        points = []
        for frame in frames:
            stage.frame_set(frame)
            place = probe.evaluated_get(stage.view_layers[0].depsgraph).matrix_world.translation
            points.append(tuple(round(value * metres, 5) + 0.0 for value in place))
        return tuple(points)
    finally:
        bpy.data.batch_remove([probe, stage])

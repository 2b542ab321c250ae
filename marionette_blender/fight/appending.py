"""A saved fight's collection carries a copy of the scene's fight data, so that appending it brings the takes along."""

from typing import Any

import bpy

from ...backend.errors import MarionetteError
from . import fighters
from .properties import SCENE_VERSION, copies

_COPY = "marionette_fight"
_STAYS = {"collection", "training", "painting", "frames", "synced", "fighter"}
_TIMING = ("frame_end", "frame_start")


@bpy.app.handlers.persistent
def pack(*_: Any) -> None:
    for scene in _own_fights():
        timing = {name: getattr(scene, name) for name in _TIMING}
        rate = {"fps": scene.render.fps, "fps_base": scene.render.fps_base}
        scene.marionette.collection[_COPY] = {"fight": copies.values_of(scene.marionette, _STAYS), **timing, **rate}


@bpy.app.handlers.persistent
def unpack(*_: Any) -> None:
    """While the file is open the copy would only keep deleted takes alive."""
    for scene in _own_fights():
        scene.marionette.collection.pop(_COPY, None)


def appended(scene: Any) -> Any:
    """The collection of a fight that the scene could take on, if there is one."""
    found = (each for each in scene.collection.children_recursive if _COPY in each and not each.library)
    return None if scene.marionette.version else next(found, None)


def adopt(scene: Any, collection: Any) -> None:
    """The scene also gets the fight's frame rate and range."""
    copy = collection[_COPY]
    if copy["fight"].get("version", 0) > SCENE_VERSION:
        raise MarionetteError("this fight was saved by a newer release; update Marionette Fights")
    for name in _TIMING:
        setattr(scene, name, copy[name])
    scene.render.fps, scene.render.fps_base = copy["fps"], copy["fps_base"]
    # While the fight has no objects, choosing its terrain moves none.
    copies.fill(scene.marionette, {name: copy["fight"].get(name) for name in ("terrain", "terrain_collection")})
    if "fighters" not in copy["fight"]:
        fighters.list_stock_pair(scene)
    copies.fill(scene.marionette, copy["fight"])
    scene.marionette.collection = collection
    del collection[_COPY]


def _own_fights() -> list[Any]:
    scenes = (scene for scene in bpy.data.scenes if scene.marionette.version and scene.marionette.collection)
    return [scene for scene in scenes if not scene.marionette.collection.library]

"""Takes inside a .blend. Each sits on a text datablock of its own, and points to a terrain that takes share."""

import hashlib
import uuid
from typing import Any

import bpy

from ..backend.errors import TakeError
from ..backend.files import pack_arrays, unpack_arrays
from ..backend.world.take import Take
from ..backend.world.terrain import Terrain

_loaded: dict[str, Take] = {}  # the last take read, by its id; undo and reloading cannot make it stale


def store(scene: Any, take: Take) -> None:
    """Make `take` the scene's take, and drop what only the last one used."""
    holder = _holder(".Marionette Take", uuid.uuid4().hex, take.to_bytes(with_terrain=False))
    holder["terrain"] = _terrain_holder(take.terrain)
    old, scene.marionette.take = scene.marionette.take, holder
    for unused in (old, old.get("terrain")) if old else ():
        if unused and unused.users == 0:
            bpy.data.texts.remove(unused)
    _remember(holder, take)


def stored_bytes(scene: Any) -> bytes:
    """The scene's take without its terrain."""
    if scene.marionette.take is None:
        raise TakeError("the scene has no take yet; click Simulate first")
    return bytes(scene.marionette.take["data"])


def load(scene: Any) -> Take:
    holder = scene.marionette.take
    if holder is None or holder.get("id") not in _loaded:
        try:
            data = stored_bytes(scene)
            terrain = Terrain.from_arrays(unpack_arrays(bytes(holder["terrain"]["data"])))
        except (KeyError, TypeError, ValueError) as error:
            raise TakeError("the take in this file is damaged; click Simulate to make a new one") from error
        _remember(holder, Take.from_bytes(data, "the take in this file", terrain))
    return _loaded[holder["id"]]


def _remember(holder: Any, take: Take) -> None:
    _loaded.clear()
    _loaded[holder["id"]] = take


def _terrain_holder(terrain: Terrain) -> Any:
    digest = hashlib.sha256(terrain.vertices.tobytes() + terrain.triangles.tobytes()).hexdigest()
    shared = next((text for text in bpy.data.texts if text.get("id") == digest), None)
    return shared or _holder(".Marionette Terrain", digest, pack_arrays(terrain.to_arrays()))


def _holder(name: str, identity: str, data: bytes) -> Any:
    holder = bpy.data.texts.new(name)
    holder.use_fake_user = False
    holder.write("Marionette Fights keeps data in this text's custom properties.\n")
    holder["id"], holder["data"] = identity, data
    return holder

"""Takes inside a .blend. Each sits on a text datablock of its own, and points to a terrain that takes share."""

import contextlib
import json
import uuid
from collections import OrderedDict
from functools import lru_cache
from typing import Any

import bpy

from ...backend.archives import pack_arrays, unpack_arrays
from ...backend.errors import MarionetteError, TakeError
from ...backend.world.report.report import Report, problem_report
from ...backend.world.take.take import Take
from ...backend.world.terrain.terrain import Terrain
from .properties import SCENE_VERSION, free_take_name

_HOLDERS = (".Marionette Take", ".Marionette Terrain")
_KEPT_IN_MEMORY = 10
_loaded: OrderedDict[str, Take] = OrderedDict()  # by id; a holder never changes, so undo cannot make these stale


def upgrade(scene: Any) -> None:
    """Version 1 had a single take, with no name. Earlier files of version 2 may have takes that share a name."""
    fight = scene.marionette
    if fight.version > SCENE_VERSION:
        raise MarionetteError("this fight was saved by a newer release; update Marionette Fights")
    if fight.version:
        fight.version = SCENE_VERSION
        if fight.take and not fight.takes:
            add_slot(scene, fight.take)
        names = fight.takes.keys()
        for index, name in enumerate(names):
            if not name or name in names[:index]:
                fight.takes[index].name = free_take_name(name, fight.takes.keys())


def hold(take: Take, found: Report | None = None) -> Any:
    """A new holder for a take. It stays for as long as a slot or a lock points to it."""
    holder = _holder(_HOLDERS[0], uuid.uuid4().hex, take.stored or take.to_bytes(with_terrain=False))
    shared = next((text for text in bpy.data.texts if text.get("id") == take.terrain.digest), None)
    holder["terrain"] = shared or _holder(_HOLDERS[1], take.terrain.digest, pack_arrays(take.terrain.to_arrays()))
    holder["findings"] = json.dumps((found or problem_report(take)).to_json())
    _remember(holder["id"], take)
    return holder


def add_slot(scene: Any, holder: Any, name: str = "") -> Any:
    slots = scene.marionette.takes
    free = free_take_name(name, slots.keys())
    slot = slots.add()
    slot.name, slot.holder = free, holder
    return slot


def selected_slot(scene: Any) -> Any:
    fight = scene.marionette
    return fight.takes[fight.take_index] if 0 <= fight.take_index < len(fight.takes) else None


def store(scene: Any, take: Take, found: Report | None = None, new_name: str | None = None) -> None:
    """Make `take` the data of the selected take or, with a name, of a new one that becomes selected."""
    fight = scene.marionette
    _start_range(fight, take)
    fight.take = hold(take, found)
    if new_name is None and (slot := selected_slot(scene)):
        slot.holder = fight.take
    else:
        add_slot(scene, fight.take, new_name or "")
        fight.take_index = len(fight.takes) - 1
    drop_unused()


def drop_unused() -> None:
    for name in _HOLDERS:
        for text in [text for text in bpy.data.texts if text.name.startswith(name) and text.users == 0]:
            bpy.data.texts.remove(text)


def stored_bytes(scene: Any) -> bytes:
    """The selected take without its terrain."""
    return bytes(_selected(scene)["data"])


def load(scene: Any) -> Take:
    return read(_selected(scene))


def read(holder: Any) -> Take:
    try:
        take = _loaded.get(holder["id"])
        if take is None:
            terrain = Terrain.from_arrays(unpack_arrays(bytes(holder["terrain"]["data"])))
            data = bytes(holder["data"])
            take = Take.from_bytes(data, "the take in this file", terrain).stored_as(data)
    except (KeyError, TypeError, ValueError) as error:
        raise TakeError("the take in this file is damaged; click Simulate to make a new one") from error
    _remember(holder["id"], take)
    return take


def report_of(holder: Any) -> Report:
    """The problems and hits that were found when the take was stored. Version 1 stored none."""
    return parse_report(holder and holder.get("findings"))


@lru_cache(maxsize=4)
def parse_report(text: str | None) -> Report:
    try:
        return Report.from_json(json.loads(text or ""))
    except (KeyError, TypeError, ValueError):
        return Report({}, [], [])


def _start_range(fight: Any, take: Take) -> None:
    """The Range is the whole shot, until the animator chooses another."""
    whole = not (fight.is_property_set("note_first") or fight.is_property_set("note_last"))
    with contextlib.suppress(TakeError):
        whole |= bool(fight.take) and read(fight.take).choreography.frames == (fight.note_first, fight.note_last)
    if whole:
        fight.note_first, fight.note_last = take.choreography.frames


def _selected(scene: Any) -> Any:
    if scene.marionette.take is None:
        raise TakeError("the scene has no take yet; click Simulate first")
    return scene.marionette.take


def _remember(identity: str, take: Take) -> None:
    _loaded[identity] = take
    _loaded.move_to_end(identity)
    while len(_loaded) > _KEPT_IN_MEMORY:
        _loaded.popitem(last=False)


def _holder(name: str, identity: str, data: bytes) -> Any:
    holder = bpy.data.texts.new(name)
    holder.use_fake_user = False
    holder.write("Marionette Fights keeps data in this text's custom properties.\n")
    holder["id"], holder["data"] = identity, data
    return holder

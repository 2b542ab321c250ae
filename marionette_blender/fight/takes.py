"""Takes inside a .blend. Each sits on a text datablock, and points to a terrain and a battle that takes share."""

import contextlib
import json
import uuid
from collections import OrderedDict
from dataclasses import replace
from functools import lru_cache
from typing import Any

import bpy

from ...backend.archives import pack_arrays, unpack_arrays
from ...backend.errors import MarionetteError, TakeError
from ...backend.world.body.bodies import Bodies
from ...backend.world.choreography.choreography import Choreography, Track
from ...backend.world.choreography.fighters import winners_of
from ...backend.world.choreography.story import Outcome
from ...backend.world.planner.hits import sides_of
from ...backend.world.report.report import Report, problem_report
from ...backend.world.take.battle import Battle
from ...backend.world.take.take import Take, with_battle
from ...backend.world.terrain.terrain import Terrain
from ..data import units
from ..data.compact_takes import compacted, expanded
from ..data.curves import curves_of
from ..props import renaming
from . import fighters
from .properties import SCENE_VERSION, free_take_name

_HOLDERS = (".Marionette Take", ".Marionette Terrain", ".Marionette Battle")
_COMPACT = "compact"  # in place of a holder's "data", once it has been saved
_DAMAGE = (KeyError, TypeError, ValueError, IndexError)
_KEPT_IN_MEMORY = 10
_FIRST_WITH_UNIT = 4  # of the versions of a scene's data
_loaded: OrderedDict[str, Take] = OrderedDict()  # by id; a holder's take never changes, so undo cannot make these stale
_named_reports: dict[Any, tuple[Report, Report]] = {}  # at most one, with its original
_with_props_renamed = lru_cache(maxsize=_KEPT_IN_MEMORY)(renaming.renamed_take)


def upgrade(scene: Any) -> None:
    """Version 1 had a single take, with no name. Version 2 had no list of fighters, and its takes may share a name.

    Version 3 did not record the unit scale of its take, and a handle with no keys could hold its fighter.
    Version 4 had no hand-overs, and needs no change.
    """
    fight = scene.marionette
    if fight.version > SCENE_VERSION:
        raise MarionetteError("this fight was saved by a newer release; update Marionette Fights")
    if fight.version:
        if fight.version < _FIRST_WITH_UNIT:
            fight.baked_unit = units.metres(scene) if fight.take else 0.0
            _key_held_handles(scene)
        if fight.version < SCENE_VERSION:
            fight.version = SCENE_VERSION
        fighters.entries(scene)
        if fight.take and not fight.takes:
            add_slot(scene, fight.take)
        names = fight.takes.keys()
        for index, name in enumerate(names):
            if not name or name in names[:index]:
                fight.takes[index].name = free_take_name(name, fight.takes.keys())


def _key_held_handles(scene: Any) -> None:
    first = scene.marionette.frame_start if scene.marionette.own_range else scene.frame_start
    for handle in filter(None, (fighters.objects(entry).handle for entry in fighters.entries(scene))):
        keyed = {curve.data_path for curve in curves_of(handle) if curve.keyframe_points and not curve.mute}
        if handle.marionette.in_force and not keyed & {"location", "marionette.in_force"}:
            handle.keyframe_insert("marionette.in_force", frame=first, group="Root")


def hold(take: Take, found: Report | None = None) -> Any:
    """A new holder for a take. It stays for as long as a slot or a lock points to it."""
    holder = _holder(_HOLDERS[0], uuid.uuid4().hex, take.stored or take.to_bytes(with_terrain=False))
    shared = next((text for text in bpy.data.texts if text.get("id") == take.terrain.digest), None)
    holder["terrain"] = shared or _holder(_HOLDERS[1], take.terrain.digest, pack_arrays(take.terrain.to_arrays()))
    if take.battle is not None:
        shared = next((text for text in bpy.data.texts if text.get("id") == take.battle.key), None)
        holder["battle"] = shared or _holder(_HOLDERS[2], take.battle.key, take.battle.stored)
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
    holder = _selected(scene)
    return bytes(holder["data"]) if "data" in holder else pack_arrays(expanded(bytes(holder[_COMPACT])), compress=True)


@bpy.app.handlers.persistent
def compact_all(*_: Any) -> None:
    """Before saving. It takes a moment, so it is not spent on takes that the next edit replaces."""
    for holder in bpy.data.texts:
        if holder.name.startswith(_HOLDERS[0]) and holder.users and "data" in holder and not holder.library:
            with contextlib.suppress(MarionetteError, *_DAMAGE):  # such a take is saved as it is
                data = compacted(unpack_arrays(bytes(holder["data"])), read(holder))
                expanded(data)  # the original goes only once the copy is known to be whole
                holder[_COMPACT] = data
                del holder["data"]


def load(scene: Any) -> Take:
    """The selected take, under today's names."""
    return named(scene, read(_selected(scene)))


def selected_cast(scene: Any) -> Bodies:
    """Empty if there is no take, or it is damaged."""
    try:
        return read(_selected(scene)).cast
    except TakeError:
        return ()


def named(scene: Any, take: Take) -> Take:
    """The take with its fighters and its props called as they are in the scene now."""
    names: list[str] = []
    roster = take.choreography.roster
    for fighter, entry in zip(roster, fighters.matching(scene, roster), strict=True):
        taken = () if entry else [*names, *scene.marionette.fighters.keys()]
        names.append(entry.name if entry else fighters.free_name(fighter.name, taken))
    if (props := renaming.names_now(scene, take.choreography)) != tuple(each.name for each in take.choreography.props):
        take = _with_props_renamed(take, props)
    return take if tuple(names) == take.names else _renamed(take, tuple(names))


def named_report(scene: Any, report: Report, names: tuple[str, ...]) -> Report:
    """A report on the selected take that was made when its fighters had those `names`, under today's."""
    if (now := load(scene).names) == names:
        return report
    key = id(report), names, now
    if key not in _named_reports:
        new = dict(zip(names, now, strict=True))
        problems = [
            replace(each, body=new.get(each.body, each.body), other=new.get(each.other or ""))
            for each in report.problems
        ]
        measures = {kind: {new.get(k, k): v for k, v in figures.items()} for kind, figures in report.measures.items()}
        _named_reports.clear()
        _named_reports[key] = report, replace(report, problems=problems, measures=measures)
    return _named_reports[key][1]


def read(holder: Any) -> Take:
    try:
        take = _loaded.get(holder["id"])
        if take is None:
            terrain = Terrain.from_arrays(unpack_arrays(bytes(holder["terrain"]["data"])))
            if "data" in holder:
                data = bytes(holder["data"])
                take = Take.from_bytes(data, "the take in this file", terrain).stored_as(data)
            else:
                take = Take.from_arrays(expanded(bytes(holder[_COMPACT])), "the take in this file", terrain)
            if holder.get("battle"):
                take = with_battle(take, _battle_in(holder["battle"]))
    except _DAMAGE as error:
        raise TakeError("the take in this file is damaged; click Simulate to make a new one") from error
    _remember(holder["id"], take)
    return take


def _battle_in(holder: Any) -> Battle:
    """Takes in memory share theirs."""
    loaded = (take.battle for take in _loaded.values() if take.battle is not None and take.battle.key == holder["id"])
    return next(loaded, None) or Battle.from_bytes(bytes(holder["data"]))


def report_of(holder: Any) -> Report:
    """The problems and hits that were found when the take was stored. Version 1 stored none."""
    return parse_report(holder and holder.get("findings"))


@lru_cache(maxsize=4)
def parse_report(text: str | None) -> Report:
    try:
        return Report.from_json(json.loads(text or ""))
    except (KeyError, TypeError, ValueError):
        return Report({}, [], [])


@lru_cache(maxsize=_KEPT_IN_MEMORY)
def _renamed(take: Take, names: tuple[str, ...]) -> Take:
    timing, new = take.choreography, dict(zip(take.names, names, strict=True))

    def each_of(items: tuple[Any, ...], *attributes: str) -> tuple[Any, ...]:
        changes = ({name: new[old] for name in attributes if (old := getattr(item, name)) in new} for item in items)
        return tuple(replace(item, **changed) for item, changed in zip(items, changes, strict=True))

    listed = (
        replace(
            each,
            name=new[each.name],
            targets=each_of(each.targets, "target"),
            pins=each_of(each.pins, "at"),
            looks=each_of(each.looks, "at"),
        )
        for each in timing.roster
    )
    hits = (replace(hit, on=take.names[sides_of(hit, take.cast)[1]]) for hit in timing.hits)
    choreography = replace(
        timing,
        fighters=tuple(listed),
        monster=Track(),
        hunter=Track(),
        hits=each_of(tuple(hits), "by", "on"),
        grabs=each_of(timing.grabs, "by", "on"),
        locks=each_of(timing.locks, "body"),
        rerolls=each_of(timing.rerolls, "body"),
        outcome=_renamed_outcome(timing, names),
    )
    cast = (replace(body, name=name, of=body.kind) for body, name in zip(take.cast, names, strict=True))
    return replace(take, choreography=choreography, cast=tuple(cast))


def _renamed_outcome(timing: Choreography, names: tuple[str, ...]) -> Outcome | None:
    """It names the winners' team, or else the winner as that is called now."""
    if timing.outcome is None:
        return None
    first = winners_of(timing)[0]
    return replace(timing.outcome, winner=timing.roster[first].team or names[first])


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

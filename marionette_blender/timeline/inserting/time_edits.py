"""Insert Time and Remove Time: every later key, note, lock and marker moves."""

import contextlib
from dataclasses import fields, is_dataclass, replace
from typing import Any

from ....backend.errors import MarionetteError
from ....backend.world.body.actions.action import FREE
from ....backend.world.body.performers.outfit import Outfit
from ....backend.world.choreography.story import MANNERS
from ....backend.world.report.report import Report
from ....backend.world.take.take import Take
from ...data import cut_shots
from ...data.curves import curves_of
from ...fight import fighters, takes
from ...fight.fight_objects import frame_range
from ...fight.properties.note_settings import DISARM, LASTING_KINDS, POSE
from .. import channels, reading, writing
from ..key_sets import LAST_FRAME
from ..note_keys import Note, read_notes, write_notes
from .cuts import Cut, Frames
from .scene_time import move_scene


def cut_of(scene: Any, frame: int, count: int, remove: bool) -> Cut:
    if count % 1 or frame % 1 or count < 1:
        raise MarionetteError(
            f"time changes by 1 or more whole frames, at a whole frame, and not by {count} at {frame}"
        )
    cut = Cut(int(frame), int(-count if remove else count))
    first, last = frame_range(scene)
    if not first <= frame <= last:
        raise MarionetteError(f"frame {frame} is outside the fight; choose one from {first} to {last}")
    if cut.last(last) <= first:
        raise MarionetteError(f"that would leave no fight, which has frames {first} to {last}; remove fewer")
    if cut.last(last) > LAST_FRAME:
        raise MarionetteError(f"frame {cut.last(last)} is beyond the end of Blender's timeline; insert fewer")
    return cut


def apply(scene: Any, cut: Cut) -> int:
    """Returns how many keyed frames, notes, locks and markers lay within removed frames, and so are gone."""
    fight, locks = scene.marionette, _moved_locks(scene, cut)  # a damaged take is refused before anything changes
    gone = sum(not cut.range(each.first, each.last) for each in fight.locks)
    handles = [handle for entry in fighters.entries(scene) if (handle := fighters.objects(entry).handle)]
    for handle in handles:
        writing.pin_victims(handle)
        _carry_over(handle, cut)
        gone += _move_notes(handle, cut)
    with cut_shots.moving_in_time(scene):
        gone += move_scene(scene, cut)
        gone += _move_markers(scene, cut)
    for ranges in (fight.rerolls, fight.slow):
        for index in reversed(range(len(ranges))):
            if frames := cut.range(ranges[index].first, ranges[index].last):
                ranges[index].first, ranges[index].last = frames
            else:
                ranges.remove(index)
                gone += 1
    _move_crowd_keys(fight, cut)
    fight.locks.clear()
    for name, body, frames, holder in locks:
        added = fight.locks.add()
        added.name, added.body, (added.first, added.last), added.holder = name, body, frames, holder
    for owner in (scene, fight) if fight.own_range else (scene,):
        owner.frame_end = cut.last(owner.frame_end)
    takes.drop_unused()
    scene.update_tag()
    return gone


def _move_crowd_keys(fight: Any, cut: Cut) -> None:
    """Of the keys of manner within removed frames, the last still holds from the cut on."""
    for entry in fight.crowds:
        for index in reversed(range(len(entry.manners))):
            frame = entry.manners[index].frame
            if cut.removes(frame) and any(frame < other.frame <= cut.resumes for other in entry.manners):
                entry.manners.remove(index)
        for key in entry.manners:
            key.frame = cut.first(key.frame)
        for leaver in entry.leavers:
            leaver.frame = cut.last(leaver.frame)


def _move_markers(scene: Any, cut: Cut) -> int:
    """Returns how many were removed."""
    gone = 0
    for marker in list(scene.timeline_markers):
        if cut.removes(marker.frame):
            scene.timeline_markers.remove(marker)
            gone += 1
        else:
            marker.frame = cut.first(marker.frame)
    return gone


def shifted(take: Take, by: int) -> Take:
    """The same motion, on later frames."""
    launches = tuple(each if each.frame is None else replace(each, frame=each.frame + by) for each in take.launches)
    return replace(take, choreography=_later(take.choreography, by), frames=take.frames + by, launches=launches)


def _later(value: Any, by: int) -> Any:
    """All of a choreography's keys and ranges call their time `frame` or `frames`, but for a disarming."""
    if isinstance(value, tuple):
        return tuple(_later(each, by) for each in value) if value and is_dataclass(value[0]) else value
    if not is_dataclass(value) or isinstance(value, type | Outfit):  # a clip's frames are its own
        return value
    changes = {each.name: _later(getattr(value, each.name), by) for each in fields(value) if each.init}
    changes |= {"frame": changes["frame"] + by} if "frame" in changes else {}
    changes |= {"frames": tuple(frame + by for frame in changes["frames"])} if "frames" in changes else {}
    if changes.get("disarmed") is not None:
        changes["disarmed"] += by
    return replace(value, **changes)


def _moved_locks(scene: Any, cut: Cut) -> list[tuple[str, str, Frames, Any]]:
    """A lock across the cut becomes two. What lies after the cut gets a copy of its take, moved with it."""
    locks, moved = [], dict[Any, Any]()
    for lock in scene.marionette.locks:
        if lock.first < cut.frame:
            locks.append((lock.name, lock.body, (lock.first, min(lock.last, cut.frame - 1)), lock.holder))
        if lock.last >= cut.resumes:
            if lock.holder and lock.holder not in moved:
                moved[lock.holder] = takes.hold(shifted(takes.read(lock.holder), cut.by), Report({}, [], []))
            frames = max(lock.first, cut.resumes) + cut.by, lock.last + cut.by
            locks.append((lock.name, lock.body, frames, moved.get(lock.holder)))
    return locks


def _move_notes(handle: Any, cut: Cut) -> int:
    before, notes = read_notes(handle), []
    for note in _with_states_carried_over(before, cut):
        frames = cut.range(note.first, note.last)
        if (
            frames
            and not (note.kind == POSE and cut.removes(note.first))
            and (note.kind not in LASTING_KINDS or frames[0] < frames[1])
        ):
            notes.append(replace(note, first=frames[0], last=frames[1]))
    write_notes(handle, notes)
    return len(before) - len(notes)


def _with_states_carried_over(notes: list[Note], cut: Cut) -> list[Note]:
    """A disarming, or a manner's last key, within removed frames goes to their end, so what follows is as it was."""
    carried = list(notes)
    for kind in (*MANNERS, DISARM):
        within = [note for note in notes if note.kind == kind and cut.frame <= note.first <= cut.resumes]
        if within and cut.by < 0:
            last = max(within, key=lambda note: note.first)
            carried[notes.index(last)] = last.moved(cut.resumes - last.first)
    return carried


def _carry_over(handle: Any, cut: Cut) -> None:
    """What a removed key sets for the frames after it still holds: a loop, a target, the end of a path."""
    own = channels.Channels(handle)
    with contextlib.suppress(MarionetteError):  # a body that the pack lacks
        body = fighters.body_of(own.fighter)
        for key in [key for key in reading.action_keys(own, body) if cut.frame <= key.frame <= cut.resumes][-1:]:
            if key.action == FREE or body.actions.find(key.action).loops:
                writing.write_action(handle, body, replace(key, frame=cut.resumes))
    for curve in curves_of(handle):
        points = [point for point in curve.keyframe_points if round(point.co.x) < cut.resumes]
        if not (points and cut.removes(round(points[-1].co.x))):
            continue
        if curve.data_path == channels.TARGET and cut.resumes not in own.keys(channels.TARGET):
            curve.keyframe_points.insert(cut.resumes, points[-1].co.y).interpolation = "CONSTANT"
        elif curve.data_path in (channels.IN_FORCE, channels.TURN_IN_FORCE) and not round(points[-1].co.y):
            for point in [point for point in points if round(point.co.x) < cut.frame][-1:]:
                point.co.y = 0.0

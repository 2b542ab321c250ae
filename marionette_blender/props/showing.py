"""Plays a take's props on their objects. Each follows an empty that has the take's keys, so its own stay as they are.

Until the take moves a prop, it is where the animator has put it, and can be moved there.
"""

import contextlib
from typing import Any

import numpy as np
from mathutils import Matrix

from ...backend.errors import ChoreographyError
from ...backend.world.geometry.arrays import Array
from ...backend.world.take.loose import Grip, LooseMotion
from ...backend.world.take.props import PropKind, PropMotion
from ...backend.world.take.take import Take
from ..controls import carriers
from ..data import baking, units
from ..data.loose import followers
from ..sets import object_motion
from . import arrows, boxes, prop_list

_STILL = 1e-5  # metres, or parts of a quaternion, within which a prop has not moved


def show_take(scene: Any, take: Take, take_id: str) -> None:
    """A prop that the take lacks stays where the animator has it."""
    motions = [each for each in take.props if each.kind == PropKind.BOX]
    entries = prop_list.matching(scene, [each.name for each in motions])
    by_number = {entry.number: motion for entry, motion in zip(entries, motions, strict=True) if entry}
    for entry in scene.marionette.props:
        if entry.number in by_number and prop_list.is_present(entry):
            _key_carrier(scene, entry, by_number[entry.number], take.frames, take_id)
        else:
            stop_showing(entry)
    attach_objects(scene)
    arrows.show_take(scene, take, take_id)


def attach_objects(scene: Any) -> None:
    """Make each prop's object follow its empty, and no other: a copy of the object, or one that it has replaced."""
    entries = [entry for entry in prop_list.listed(scene) if entry.carrier and baking.take_player(entry.carrier)]
    children = prop_list.children_in(scene) if entries else {}
    for entry in entries:
        for other in followers.followers_of(entry.carrier):
            if other != entry.item:
                followers.release(other)
        first = round(baking.take_player(entry.carrier).frame_start)
        with contextlib.suppress(ChoreographyError):  # Simulate reports an object that cannot be a prop
            box = boxes.box_of(scene, entry.item, first, children)
            followers.follow(entry.item, None, entry.carrier, Matrix(box.object_in_box.tolist()))


def release_copies(scene: Any, *_: Any) -> None:
    """A timer calls this. A copy of a prop's object has its constraint, and would fly with it."""
    owners = {entry.carrier: entry.item for entry in scene.marionette.props if entry.carrier}
    for item in scene.view_layers[0].objects.selected if owners else ():
        if owners.get(followers.carrier_of(item), item) != item:
            followers.release(item)


def stop_showing(entry: Any) -> None:
    """The object is then as it was before any take moved it. An empty with the animator's work on it stays."""
    if (carrier := entry.carrier) is None:
        return
    for follower in followers.followers_of(carrier):
        followers.release(follower)
    if carriers.is_needed(carrier):
        baking.drop_take(carrier)
    else:
        entry.carrier = None
        carriers.remove(carrier)


def _key_carrier(scene: Any, entry: Any, motion: PropMotion, frames: Array, take_id: str) -> None:
    is_moved = _is_moved(scene, entry.item, motion)
    if not is_moved.any():
        stop_showing(entry)
        return
    if entry.carrier is None:
        entry.carrier = carriers.new_carrier(f"{prop_list.name_of(entry)} Path", scene.marionette.collection)
    elif not entry.carrier.users_collection:  # the animator has deleted it
        scene.marionette.collection.objects.link(entry.carrier)
    metres = units.metres(scene)
    loose = LooseMotion(motion.track, np.where(is_moved, Grip.DROPPED, Grip.FIRM))
    carriers.play_take(entry.carrier, frames, carriers.channels_for(loose, len(frames), metres), take_id, metres)


def _is_moved(scene: Any, item: Any, motion: PropMotion) -> Array:
    """Return on which frames (F,) the take places the object. One that could move otherwise is held from the second."""
    has_moved = np.logical_or.accumulate(np.abs(motion.track - motion.track[0]).max(1) > _STILL)
    is_led_by_a_prop = any(prop_list.entry_of(scene, each) for each in object_motion.leaders_of(item)[1:])
    if is_led_by_a_prop or object_motion.is_animated(item) or item.rigid_body:
        has_moved[1:] = True
    return has_moved

"""From a choreography, or one of its keys, to keys on the root handles."""

import contextlib
import math
from dataclasses import asdict
from numbers import Real
from typing import Any

from ...backend.errors import ChoreographyError
from ...backend.world.body.actions.action import FREE, Action
from ...backend.world.body.actions.phases import USUAL_SPEEDS
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.choreography.choreography import (
    MAX_HOLD,
    MAX_KNOCK_BACK,
    MAX_STOP,
    NEAREST,
    ActionKey,
    Choreography,
    Hit,
    TargetKey,
    Track,
)
from ...backend.world.choreography.file import check_landing, check_speeds
from ...backend.world.choreography.notes import Slow
from ...backend.world.choreography.paths import pinned_spans
from ...backend.world.planner.hits import attack_of, sides_of
from ...backend.world.planner.locks import Sources
from ...backend.world.planner.planner import plan
from ...backend.world.planner.starts import start_places
from ...backend.world.terrain.terrain import Terrain
from ..data import units
from ..data.curves import clear_animation
from ..data.integers import to_stored
from ..fight import markers, roster, takes
from ..fight.crowds.crowd_list import write_crowds
from ..fight.fight_objects import create_fight, objects_of, wait_at_starts, walk_to
from ..fight.properties import HEADINGS
from ..fight.properties.menus import ANY, NO_PROP, parts_of, reactions_of
from ..props import enlisting, renaming
from . import channels, note_tracks, story_notes
from .note_keys import write_notes
from .off_ground.grab_notes import grab_notes

HIT_CHANNELS = (
    channels.HIT,
    channels.HIT_PART,
    channels.HIT_REACTION,
    channels.HIT_ON,
    channels.KNOCKS_BACK,
    channels.KNOCK_BACK,
    channels.STOP,
    channels.HOLD,
    channels.HIT_SPEEDS,
    channels.HIT_WITH,
    channels.LANDS,
    channels.TO,
    channels.ANY_FLOOR,
)
TARGET_CHANNELS = (channels.TARGET,)
ACTION_CHANNELS = (channels.ACTION, channels.SPEED)
ROOT_CHANNELS = (
    channels.LOCATION,
    *channels.ROTATIONS,
    channels.IN_FORCE,
    channels.HEADING,
    channels.TURN_IN_FORCE,
    channels.ALONG,
    channels.FLY,
)


def key_action(handle: Any, frame: int) -> None:
    """Key the handle's action and speed as they stand."""
    _insert(handle, frame, "Action", *ACTION_CHANNELS)


def key_hit(handle: Any, frame: int) -> None:
    _insert(handle, frame, "Hit", *HIT_CHANNELS)


def key_root(handle: Any, frame: int, in_force: bool, fly: bool = False) -> None:
    """Key the handle's position and heading as they stand, whether it is in force, and whether it is in the air."""
    _key_fly(handle, frame, fly)
    handle.marionette.in_force = in_force
    _insert(handle, frame, "Root", channels.LOCATION, _rotation(handle), channels.IN_FORCE, channels.HEADING)


def key_heading(handle: Any, frame: int, in_force: bool) -> None:
    handle.marionette.turn_in_force = in_force
    _insert(handle, frame, "Root", _rotation(handle), channels.TURN_IN_FORCE, channels.HEADING)


def key_arrival(handle: Any, frame: int, fly: bool = False) -> None:
    _key_fly(handle, frame, fly)
    _insert(handle, frame, "Root", channels.ALONG, channels.HEADING)


def _key_fly(handle: Any, frame: int, fly: bool) -> None:
    """Only a handle that flies has this channel. Every other position key is keyed as it is, so that none changes."""
    own = channels.Channels(handle)
    said = own.keys(channels.FLY)
    if not (fly or said):
        return
    unsaid = {each: own.flies(each) for each in own.keys(channels.LOCATION, channels.ALONG) if each not in said}
    for each, flies in (*unsaid.items(), (frame, fly)):
        handle.marionette.fly = flies
        _insert(handle, each, "Root", channels.FLY)


def face(handle: Any, heading: float | str) -> None:
    """Set the handle to degrees about +Z, or to a kind of heading."""
    handle.marionette.heading = heading if isinstance(heading, str) else HEADINGS[0]
    if not isinstance(heading, str):
        half = math.radians(heading) / 2
        handle.rotation_euler.z, handle.rotation_quaternion = 2 * half, (math.cos(half), 0.0, 0.0, math.sin(half))


def write_action(handle: Any, body: Body, key: ActionKey) -> None:
    action = body.actions.keyed(key.action, f", frame {key.frame}")
    handle.marionette.action, handle.marionette.speed = action.name if action else FREE, key.speed
    key_action(handle, key.frame)


def write_hit(handle: Any, cast: Bodies, hit: Hit) -> None:
    check_hit(cast, hit)
    pin_victims(handle)
    show_hit(handle, cast, hit)
    key_hit(handle, hit.frame)


def show_hit(handle: Any, cast: Bodies, hit: Hit) -> None:
    """Set the handle's menus to it, and key nothing."""
    settings, attack = handle.marionette, check_hit(cast, hit)
    settings.hit_on = cast[sides_of(hit, cast)[1]].name
    settings.hit, settings.hit_part, settings.hit_reaction = attack.name, hit.part or ANY, hit.reaction or ANY
    settings.hit_knocks_back, settings.hit_stop = hit.knock_back is not None, int(hit.stop or 0)
    if hit.knock_back is not None:
        settings.hit_knock_back = hit.knock_back
    settings.hit_hold = int(hit.hold or 0)
    settings.hit_speeds = hit.speeds or USUAL_SPEEDS
    settings.hit_with = hit.prop or NO_PROP
    settings.hit_lands = hit.to is not None
    settings.hit_any_floor = len(hit.to or ()) < 3
    settings.hit_to = (*(hit.to or (0.0, 0.0)), 0.0)[:3]


def write_target(handle: Any, key: TargetKey) -> None:
    pin_victims(handle)
    handle.marionette.target = key.target
    _insert(handle, key.frame, "Target", *TARGET_CHANNELS)


def pin_victims(handle: Any) -> None:
    """Key whom each hit lands on now, where it does not say. Other keys and fighters can then not change that."""
    own = channels.Channels(handle)
    said = [frame for frame, number in own.keys(channels.HIT_ON).items() if number]
    victims = {frame: own.victim(frame) for frame in own.keys(channels.HIT).keys() - said} if own.fighter else {}
    chosen = {name: getattr(own.settings, name) for name in ("hit_part", "hit_reaction")} if victims else {}
    for frame, victim in victims.items():
        if victim:
            own.settings.hit_on = victim.name
            _insert(handle, frame, "Hit", channels.HIT_ON)
    for name, value in chosen.items():
        with contextlib.suppress(TypeError):  # the menu's items are another body's now
            setattr(own.settings, name, value)


def _victim_of(hit: Hit, cast: Bodies) -> int:
    attacker, victim = sides_of(hit, cast)
    if attacker == victim:
        raise ChoreographyError(f"hit on frame {hit.frame}: {hit.by!r} cannot hit itself; name another fighter")
    return victim


def check_hit(cast: Bodies, hit: Hit) -> Action:
    """Its attack, once its part and its reaction are known to be in the menus."""
    attack, target = attack_of(hit, cast), cast[_victim_of(hit, cast)]
    for kind, word, known in (("part", hit.part, parts_of(target)), ("reaction", hit.reaction, reactions_of(target))):
        if word and word not in known:
            problem = f"the {target.name} has no {kind} {word!r}"
            raise ChoreographyError(f"hit on frame {hit.frame}: {problem}; choose one of: {', '.join(known)}")
    for name, value, most, unit in (
        ("knock_back", hit.knock_back, MAX_KNOCK_BACK, "metres"),
        ("stop", hit.stop, MAX_STOP, "whole frames"),
        ("hold", hit.hold, MAX_HOLD, "whole frames"),
    ):
        if value is not None and not (
            isinstance(value, Real) and 0 <= float(value) <= most and (name == "knock_back" or value % 1 == 0)
        ):
            raise ChoreographyError(f"hit on frame {hit.frame}: {name} is {value!r}; give 0 to {most:g} {unit}")
    if hit.is_throw and hit.prop is None:
        raise ChoreographyError(f"hit on frame {hit.frame}: it throws nothing; choose the prop that it is with")
    check_landing(hit)
    check_speeds(hit)
    return attack


def write_slow(scene: Any, each: Slow) -> None:
    added = scene.marionette.slow.add()
    (added.first, added.last), added.rate = each.frames, each.rate
    added.has_ramp, added.ramp = each.ramp is not None, each.ramp or 0
    scene.update_tag()


def set_timing(scene: Any, choreography: Choreography) -> None:
    fight, (first, last) = scene.marionette, choreography.frames
    scene.render.fps = round(choreography.fps)
    scene.render.fps_base = scene.render.fps / choreography.fps
    scene.frame_start, scene.frame_end = fight.frame_start, fight.frame_end = first, last
    fight.own_range = first < 0  # a scene's own range cannot start there


def write_choreography(
    scene: Any, choreography: Choreography, cast: Bodies, terrain: Terrain, sources: Sources | None = None
) -> None:
    """Replace the fight's fighters, props, settings, keys and locks. One that cannot be played changes nothing."""
    fight = scene.marionette
    plan(choreography, cast, terrain, sources)
    enlisting.enlist(scene, choreography.props, choreography.frames[0])
    choreography = renaming.renamed_choreography(choreography, renaming.names_now(scene, choreography))
    roster.enlist(scene, choreography)
    create_fight(scene, cast)
    set_timing(scene, choreography)
    fight.seed, fight.temperature = to_stored(choreography.seed), choreography.temperature
    fight.separation_cap = choreography.separation_cap or 0.0
    for name, on in asdict(choreography.rules).items():
        setattr(fight.rules, name, on)
    fight.loop, followed = choreography.loop, note_tracks.followed_in(scene)
    fight.slow.clear()
    for each in choreography.slow:
        write_slow(scene, each)
    starts = start_places(choreography, terrain, cast=cast)
    for body, track, root, yaw in zip(cast, choreography.tracks, *starts, strict=True):
        objects = objects_of(scene, body.name)
        for marker in (objects.start, objects.handle):
            clear_animation(marker)
            marker.parent, marker.rotation_mode = None, "XYZ"
            marker.location = units.from_state(scene, root)
            units.place(scene, marker, track.start.at or ())
            marker.rotation_euler = 0.0, 0.0, yaw if track.start.heading is None else math.radians(track.start.heading)
        _write_track(scene, objects.handle, body, track, terrain)
        story = [*story_notes.manner_notes(track), *story_notes.outcome_notes(choreography, body.name)]
        grabs = grab_notes(choreography.grabs, body.name)
        write_notes(objects.handle, [*note_tracks.notes_from(scene, body.name, track, followed), *story, *grabs])
    note_tracks.drop_unused_empties(scene, followed)
    for hit in choreography.hits:
        write_hit(objects_of(scene, hit.by).handle, cast, hit)
    _write_ranges(fight, choreography, sources or {})
    write_crowds(scene, choreography.crowds)
    roster.drop_unneeded(scene)
    wait_at_starts(scene)


def _write_track(scene: Any, handle: Any, body: Body, track: Track, terrain: Terrain) -> None:
    settings = handle.marionette
    settings.curve, settings.in_force, settings.turn_in_force, settings.speed = None, False, False, 1.0
    settings.target = settings.hit_on = NEAREST
    settings.hit_with = NO_PROP
    settings.fly = False
    for target in track.targets:
        write_target(handle, target)
    for key in track.actions:
        write_action(handle, body, key)
    for span in pinned_spans(track.path):
        for point in span:
            walk_to(scene, handle, point.at, terrain.on(point.frame))
            face(handle, point.heading)
            key_root(handle, point.frame, in_force=point is not span[-1], fly=point.fly)
    for turns in pinned_spans(track.headings):
        for turn in turns:
            face(handle, turn.heading)
            key_heading(handle, turn.frame, in_force=turn is not turns[-1])


def _write_ranges(fight: Any, choreography: Choreography, sources: Sources) -> None:
    holders = {lock.holder.get("id"): lock.holder for lock in fight.locks if lock.holder}
    holders |= {name: takes.hold(take) for name, take in sources.items() if name not in holders}
    fight.locks.clear()
    for lock in choreography.locks:
        added = fight.locks.add()
        (added.first, added.last), added.body, added.holder = lock.frames, lock.body, holders[lock.take]
    fight.rerolls.clear()
    for reroll in choreography.rerolls:
        added = fight.rerolls.add()
        (added.first, added.last), added.body, added.seed = reroll.frames, reroll.body, to_stored(reroll.seed)
    takes.drop_unused()


def _rotation(handle: Any) -> str:
    return channels.ROTATIONS[handle.rotation_mode == "QUATERNION"]


def _insert(handle: Any, frame: int, group: str, *paths: str) -> None:
    for path in paths:
        handle.keyframe_insert(path, frame=frame, group=group)
    markers.keep_copy(handle)

"""What the panel's key buttons do."""

import math
from dataclasses import replace
from typing import Any

import bpy
from mathutils import Vector

from ...backend.errors import MarionetteError
from ...backend.world.body.actions.action import FREE
from ...backend.world.body.actions.phases import USUAL_SPEEDS
from ...backend.world.body.bodies import Body
from ...backend.world.choreography.choreography import BOTH, NEAREST, ActionKey, Hit, TargetKey
from ...backend.world.report.spans import action_spans
from ..data import units
from ..data.curves import remove_keys
from ..fight import fighters, takes
from ..fight.fight_objects import drop_to_ground, in_scene
from ..fight.ground import scene_terrain
from ..fight.properties.menus import ANY, NO_PROP
from ..props import prop_list
from . import writing as writing
from .channels import LOCATION, TARGET, Channels
from .note_keys import prop_for, read_notes, write_notes
from .off_ground.grab_notes import chosen_grabs, grab_notes
from .reading import hit_keys, path_of, read_choreography

_FIRST_THROW = 2.5  # metres
_LOWEST_FLIGHT = 0.1  # metres. A handle that is keyed to fly from lower than this has not been lifted yet
_FIRST_FLIGHT = 1.5  # of the fighter's height, to which it is then lifted


def body_named(name: str) -> Body:
    """That of the current scene's fighter, at its size. Without a fight, the pack's body of that name."""
    scene = bpy.context.scene
    return fighters.body_of(fighters.find(scene, name)) if scene.marionette.version else fighters.kind_named(name)


def marker_of(scene: Any, body: str, kind: str = "handle") -> Any:
    marker = getattr(fighters.objects(fighters.find(scene, body)), kind)
    if not in_scene(scene, marker):
        raise MarionetteError(f"the {body}'s {kind} is missing; click Repair Fight")
    return marker


def key_action_now(context: Any, body: str, name: str = "") -> None:
    frame, handle = context.scene.frame_current, marker_of(context.scene, body)
    key = ActionKey(frame, name or handle.marionette.action, handle.marionette.speed)
    writing.write_action(handle, body_named(body), key)
    _show_keys(context, handle)


def key_hit_now(context: Any, body: str, attack: str = "") -> None:
    write_hit(context.scene, chosen_hit(context.scene, body, context.scene.frame_current, attack))
    _show_keys(context, marker_of(context.scene, body))


def chosen_hit(scene: Any, body: str, frame: int, attack: str = "") -> Hit:
    """As the panel has it."""
    settings, entry = marker_of(scene, body).marionette, fighters.find(scene, body)
    if (attack or settings.hit) == ANY:
        raise MarionetteError("a hit needs an attack; choose one in the Attack menu")
    part, reaction = (None if word in (ANY, "") else word for word in (settings.hit_part, settings.hit_reaction))
    on = fighters.opponent_of(entry, settings.target if settings.hit_on == NEAREST else settings.hit_on)
    knock_back = round(settings.hit_knock_back, 4) if settings.hit_knocks_back else None
    victim = on and (on.name if settings.hit_on == NEAREST else settings.hit_on)
    hit = Hit(frame, entry.name, attack or settings.hit, part, reaction, victim, knock_back, settings.hit_stop or None)
    if settings.hit_lands and victim:
        hit = replace(hit, knock_back=None, to=_chosen_landing(scene, body, victim))
    hit = replace(hit, prop=None if settings.hit_with == NO_PROP else settings.hit_with or None)
    hit = replace(hit, prop=prop_for(hit, fighters.body_of(entry), read_notes(settings.id_data)))
    speeds = USUAL_SPEEDS if hit.is_ranged else tuple(round(each, 4) for each in settings.hit_speeds)
    return replace(hit, hold=settings.hit_hold or None, speeds=None if speeds == USUAL_SPEEDS else speeds)


def _chosen_landing(scene: Any, body: str, victim: str) -> tuple[float, ...]:
    """As the panel has it. One that has not been placed yet lies a little beyond the victim."""
    handle = marker_of(scene, body)
    if any(handle.marionette.hit_to):
        return tuple(round(each, 4) for each in handle.marionette.hit_to)[: 2 if handle.marionette.hit_any_floor else 3]
    return beyond(scene, body, victim)


def beyond(scene: Any, body: str, victim: str) -> tuple[float, ...]:
    """The (x, y) in metres at which a throw first lands: a little beyond the victim, as the fighter sees it."""
    here, there = (_standing_place(scene, name) for name in (body, victim))
    return tuple(round(each, 2) for each in there + _FIRST_THROW * (there - here).normalized())


def _standing_place(scene: Any, body: str) -> Any:
    """A fighter's (x, y) in metres. Its handle goes with it once there is a take, and until then it is at its start."""
    marker = marker_of(scene, body, "handle" if scene.marionette.take else "start")
    return fighters.position_of(marker).xy * units.metres(scene)


def hit_on_frame(scene: Any, body: str, frame: int) -> Hit:
    cast = fighters.cast_of(scene)
    hits = {hit.frame: hit for hit in hit_keys(Channels(marker_of(scene, body)), body_named(body), cast)}
    if frame not in hits:
        remedy = f"its hits are on frames {', '.join(map(str, hits))}" if hits else "key one"
        raise MarionetteError(f"{body!r} has no hit on frame {frame}; {remedy}")
    return hits[frame]


def show_hit(scene: Any, body: str, frame: int) -> None:
    """Go to a hit and set the panel to it, so that Key Hit changes it."""
    hit = hit_on_frame(scene, body, frame)
    scene.frame_set(frame)
    writing.show_hit(marker_of(scene, body), fighters.cast_of(scene), hit)


def write_hit(scene: Any, hit: Hit) -> None:
    """Without `on`, it lands on the attacker's target. Its prop may be given as an object."""
    on = hit.on or opponent_on(scene, hit.by, hit.frame)
    handle = marker_of(scene, hit.by)
    if hit.prop is None:
        prop = prop_for(hit, fighters.body_of(fighters.find(scene, hit.by)), read_notes(handle))
    else:
        prop = prop_list.name_of(prop_list.find(scene, hit.prop))
    writing.write_hit(handle, fighters.cast_of(scene), replace(hit, on=on, prop=prop))


def opponent_on(scene: Any, body: str, frame: int) -> str:
    """The fighter's keyed target on that frame, or else the enemy that starts nearest."""
    if (opponent := Channels(marker_of(scene, body)).opponent(frame)) is None:
        raise MarionetteError(f"{body!r} is alone, and has nobody to hit; add a fighter")
    return opponent.name


def key_target_now(context: Any, body: str) -> None:
    handle = marker_of(context.scene, body)
    write_target(context.scene, body, TargetKey(context.scene.frame_current, handle.marionette.target))
    _show_keys(context, handle)


def write_target(scene: Any, body: str, key: TargetKey) -> None:
    target = key.target if key.target == NEAREST else fighters.find(scene, key.target).name
    if target == fighters.find(scene, body).name:
        raise MarionetteError(f"{body!r} cannot be its own target; name another fighter")
    writing.write_target(marker_of(scene, body), replace(key, target=target))


def key_root_now(context: Any, body: str, release: bool) -> None:
    scene, handle = context.scene, marker_of(context.scene, body)
    flies, height = handle.marionette.fly, handle.location.z
    drop_to_ground(scene, handle, scene_terrain(scene, context.evaluated_depsgraph_get()).on(scene.frame_current))
    if flies and height - handle.location.z > _LOWEST_FLIGHT / units.metres(scene):
        handle.location.z = height
    elif flies and handle.parent is None:
        handle.location.z += _FIRST_FLIGHT * body_named(body).skeleton.height / units.metres(scene)
    writing.key_root(handle, scene.frame_current, in_force=not release, fly=flies)
    _show_keys(context, handle)


def set_out(scene: Any, body: str, frame: int) -> None:
    """Put the handle on the last position key before that frame, or else on the start."""
    handle = marker_of(scene, body)
    earlier = [key.at for key in path_of(scene, handle) if key.frame < frame and len(key.at) > 2]
    start = Channels(marker_of(scene, body, "start"), units.metres(scene)).placement(frame)[0]
    if handle.parent is None:
        units.place(scene, handle, earlier[-1] if earlier else start)


def forget_unkeyed_target(handle: Any, had_keys: bool) -> None:
    """Once its last key has gone, a target would otherwise hold for the whole fight."""
    if had_keys and not Channels(handle).keys(TARGET):
        handle.marionette.target = NEAREST


def key_heading_now(context: Any, body: str, release: bool) -> None:
    handle = marker_of(context.scene, body)
    writing.key_heading(handle, context.scene.frame_current, in_force=not release)
    _show_keys(context, handle)


def key_arrival_now(context: Any, body: str) -> None:
    handle = marker_of(context.scene, body)
    if handle.marionette.curve is None:
        raise MarionetteError(f"the {body} has no curve to arrive on; pick one in the Curve field")
    writing.key_arrival(handle, context.scene.frame_current, handle.marionette.fly)
    _show_keys(context, handle)


def place_root_key(scene: Any, body: str, frame: int, at: tuple[float, ...]) -> None:
    """Give the position key on that frame another place, in metres."""
    handle, place = marker_of(scene, body), Vector(at) / units.metres(scene)
    if handle.parent:
        place = (handle.parent.matrix_world @ handle.matrix_parent_inverse).inverted_safe() @ place
    handle.location = place
    handle.keyframe_insert(LOCATION, frame=frame, group="Root")
    handle.update_tag(refresh={"TIME"})


def replace_actions(scene: Any, body: str, first: int, last: int, keys: list[ActionKey]) -> None:
    handle = marker_of(scene, body)
    remove_keys(handle, writing.ACTION_CHANNELS, first, last)
    for key in keys:
        writing.write_action(handle, body_named(body), key)


def key_choices(scene: Any, which: str = BOTH) -> int:
    """Key every action and grab of the take that the model chose, outside locks. Returns how many."""
    take = takes.load(scene)
    timing = take.choreography
    now = read_choreography(scene)
    grabs = chosen_grabs(take, now)
    count = 0
    for name in now.names if which == BOTH else [fighters.find(scene, which).name]:
        handle = marker_of(scene, name)
        keyed = {math.floor(timing.step_at(key.frame)): key for key in now.tracks[now.names.index(name)].actions}
        if name not in take.names:
            continue
        notes = grab_notes(grabs, name)
        write_notes(handle, [*read_notes(handle), *notes])
        count += len(notes)
        index = take.names.index(name)
        for span in action_spans(take, index):
            old = keyed.get(round(timing.step_at(span.first)))
            if not (span.keyed or span.locked or (old and old.action != FREE)):
                frame = old.frame if old else span.key_frame
                writing.write_action(handle, take.cast[index], ActionKey(frame, span.action.name))
                count += 1
    return count


def select_marker(context: Any, body: str, kind: str) -> None:
    marker = marker_of(context.scene, body, kind)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    _show_keys(context, marker)
    if not marker.select_get():
        raise MarionetteError(f"{marker.name!r} is hidden; show it in the Outliner")
    context.view_layer.objects.active = marker


def _show_keys(context: Any, marker: Any) -> None:
    """The timeline only shows the keys of selected objects."""
    if marker.visible_get():
        marker.select_set(True)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()

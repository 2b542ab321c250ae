"""From the animator's keys on the root handles to a choreography."""

import hashlib
import json
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from ...backend.errors import ChoreographyError
from ...backend.world.body.actions.action import FREE
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.choreography.choreography import (
    BOTH,
    NEAREST,
    OPPONENT,
    REACTIONS,
    ActionKey,
    Choreography,
    Fighter,
    HeadingKey,
    Hit,
    Lock,
    PathKey,
    Reroll,
    Rules,
    Start,
    TargetKey,
    Track,
)
from ...backend.world.choreography.file import parse_choreography
from ...backend.world.choreography.notes import Slow
from ...backend.world.state import BODIES
from ...backend.world.take.take import Take
from ...backend.world.terrain.terrain import Terrain
from ..data import units
from ..data.integers import from_stored
from ..fight import fighters, takes
from ..fight.crowds.crowd_list import read_crowds
from ..fight.fight_objects import frame_range, in_scene
from ..fight.own import rig_fits
from ..fight.properties import HEADINGS
from ..fight.properties.menus import FREE_NUMBER
from ..props import prop_list
from ..props.boxes import read_props
from .channels import (
    ACTION,
    HIT,
    HIT_PART,
    HIT_REACTION,
    HOLD,
    IN_FORCE,
    KNOCK_BACK,
    KNOCKS_BACK,
    LOCATION,
    ROTATIONS,
    SPEED,
    STOP,
    TARGET,
    TURN_IN_FORCE,
    Channels,
)
from .curve_paths import with_curve
from .note_tracks import carries_of, disarming_of, track_fields
from .off_ground.grab_notes import grabs_of
from .story_notes import manners_of, outcome_of

_LEAST_CAP = 2.0  # metres


def read_choreography(
    scene: Any, cast: Bodies = (), at_a_glance: bool = False, with_outcome: bool = True
) -> Choreography:
    """Read the scene's fight as a choreography.

    Keys and locks that concern a removed fighter are left out. `cast` overrules the pack for its fighters.
    `at_a_glance` does not look for changes in clips that are not being edited.
    """
    rig_fits.refresh(scene, at_a_glance)
    fight = scene.marionette
    first, last = frame_range(scene)
    listed = fighters.listed(scene)
    given = {(body.name, body.kind): body for body in cast}
    cast = tuple(given.get((entry.name, entry.body)) or fighters.body_of(entry) for entry in listed)
    roster = []
    hits = []
    for entry, body in zip(listed, cast, strict=True):
        objects = fighters.objects(entry)
        if not (in_scene(scene, objects.start) and in_scene(scene, objects.handle)):
            raise ChoreographyError(f"the {body.name}'s start or root handle is missing; click Repair Fight")
        handle = Channels(objects.handle, units.metres(scene))
        fighter = Fighter(
            Start(*Channels(objects.start, handle.metres).placement(first)),
            action_keys(handle, body),
            path_of(scene, objects.handle),
            _heading_keys(handle, last),
            target_keys(handle, first),
            entry.team.strip() or None,
            fighters.scale_of(entry),
            name=entry.name,
            body=entry.body,
            id=from_stored(entry.id),
            **track_fields(scene, entry),
            outfit=fighters.outfit_of(entry),
            weight=round(entry.weight, 4),
            manners=manners_of(entry),
            carries=carries_of(scene, entry),
            disarmed=disarming_of(entry),
        )
        roster.append(fighter)
        hits += hit_keys(handle, body, cast)
    for hit in hits:
        if hit.prop:
            prop_list.present_name(scene, hit.prop, f"hit on frame {hit.frame}")
    locks = in_force(scene, fight.locks)
    rerolls = in_force(scene, fight.rerolls)
    choreography = Choreography(
        frames=(first, last),
        fps=rate_of(scene),
        seed=from_stored(fight.seed),
        temperature=round(fight.temperature, 5),
        rules=Rules(**{rule.name: getattr(fight.rules, rule.name) for rule in fields(Rules)}),
        fighters=tuple(roster),
        hits=tuple(hits),
        separation_cap=max(round(fight.separation_cap, 4), _LEAST_CAP) if fight.separation_cap else None,
        locks=tuple(Lock((k.first, k.last), k.holder.get("id", "") if k.holder else "", k.body) for k in locks),
        rerolls=tuple(Reroll((each.first, each.last), from_stored(each.seed), each.body) for each in rerolls),
        slow=slow_of(scene),
        loop=fight.loop,
        outcome=outcome_of(scene) if with_outcome else None,
        props=read_props(scene, first),
        crowds=read_crowds(scene),
        grabs=grabs_of(scene),
    )
    if not roster:
        raise ChoreographyError("the scene has no fight; click New Fight")
    return _checked(choreography)


@lru_cache(maxsize=2)
def _checked(choreography: Choreography) -> Choreography:
    """Auto reads the scene many times a second, and poses have many numbers to check."""
    return parse_choreography(_as_shorthand(choreography).to_json())


def slow_of(scene: Any) -> tuple[Slow, ...]:
    ranges = scene.marionette.slow
    return tuple(Slow((s.first, s.last), round(s.rate, 4), s.ramp if s.has_ramp else None) for s in ranges)


def in_force(scene: Any, ranges: Any) -> list[Any]:
    """The locks or the rerolls, without those of removed fighters."""
    names = fighters.names_of(scene) if ranges else []
    return [each for each in ranges if each.body in (BOTH, *names)]


def _as_shorthand(choreography: Choreography) -> Choreography:
    """The stock pair alone is not listed, so that its files and takes stay those of version 1."""
    if [(each.id, each.name, each.body) for each in choreography.fighters] != [
        (*own, own[1]) for own in enumerate(BODIES)
    ]:
        return choreography
    monster, hunter = (Track(*(getattr(each, own.name) for own in fields(Track))) for each in choreography.fighters)
    hits = tuple(replace(hit, on=None) for hit in choreography.hits)
    return replace(choreography, fighters=(), monster=monster, hunter=hunter, hits=hits)


def rate_of(scene: Any) -> float:
    """Frames a second."""
    return round(scene.render.fps / scene.render.fps_base, 4)


def timing_of(scene: Any) -> Choreography:
    """Only what the fight's clock depends on. It is quick to get, and needs no pack."""
    handles = (fighters.objects(entry).handle for entry in fighters.listed(scene))
    stops = []
    for handle in (Channels(each) for each in handles if in_scene(scene, each)):
        for frame, frames in handle.keys(STOP).items():
            if round(frames) and round(handle.keys(HIT).get(frame, 0)) and _is_listed(handle.victim(frame)):
                stops.append(Hit(frame, "", "", stop=round(frames)))
    return _timing(frame_range(scene), rate_of(scene), tuple(stops), slow_of(scene))


@lru_cache(maxsize=4)
def _timing(frames: tuple[int, int], fps: float, stops: tuple[Hit, ...], slow: tuple[Slow, ...]) -> Choreography:
    return Choreography(frames, fps, hits=stops, slow=slow)


def _is_listed(entry: Any) -> bool:
    return entry is not None and not entry.removed


def path_of(scene: Any, handle: Any) -> tuple[PathKey, ...]:
    channels = Channels(handle, units.metres(scene))
    return with_curve(scene, _path_keys(channels, frame_range(scene)[1]), channels, rate_of(scene))


def lock_sources(scene: Any) -> dict[str, Take]:
    """The takes that the scene's locks name."""
    for lock in (locks := in_force(scene, scene.marionette.locks)):
        if lock.holder is None:
            raise ChoreographyError(f"the lock on frames {lock.first} to {lock.last} has lost its take; remove it")
    return {lock.holder.get("id", ""): takes.named(scene, takes.read(lock.holder)) for lock in locks}


def digest_of(choreography: Choreography, terrain: Terrain) -> str:
    return hashlib.sha256((json.dumps(choreography.to_json()) + terrain.digest).encode()).hexdigest()


def _named(body: Body, number: int) -> str | int:
    """A key stores an action's id + 1. An id that the pack lacks is passed on, for the planner to refuse."""
    return next((action.name for action in body.actions if action.id == number - 1), number - 1)


def action_keys(handle: Channels, body: Body) -> tuple[ActionKey, ...]:
    keys = []
    for frame, value in handle.keys(ACTION).items():
        action = FREE if round(value) == FREE_NUMBER else _named(body, round(value))
        keys.append(ActionKey(frame, action, round(handle.value(SPEED, frame, handle.settings.speed), 4)))
    return tuple(keys)


def hit_keys(handle: Channels, body: Body, cast: Bodies) -> list[Hit]:
    """Read the hits that are keyed on a handle.

    A knock-back, a stop, a hold, speeds, a landing and a prop count only on their own frames, so no hit borrows one.
    """
    hits = []
    targets = {each.name: each for each in cast}
    knocks, distances, stops = (handle.keys(path) for path in (KNOCKS_BACK, KNOCK_BACK, STOP))
    holds, landings, speeds = handle.keys(HOLD), handle.landings(), handle.hit_speeds()
    props = handle.hit_props()
    for frame, value in handle.keys(HIT).items():
        part, reaction = (handle.held(path, frame, 0) for path in (HIT_PART, HIT_REACTION))
        if round(value) and (victim := handle.victim(frame)) and (target := targets.get(victim.name)):
            parts = dict(enumerate(target.skeleton.names))
            where = parts.get(part, str(part)) if part else None
            how = dict(enumerate(REACTIONS, 1)).get(reaction)
            metres = round(distances[frame], 4) if round(knocks.get(frame, 0)) and frame in distances else None
            stop = round(stops.get(frame, 0)) or None
            hit = Hit(frame, body.name, _named(body, round(value)), where, how, target.name, metres, stop)
            hold = round(holds.get(frame, 0)) or None
            hits.append(
                replace(hit, to=landings.get(frame), hold=hold, speeds=speeds.get(frame), prop=props.get(frame))
            )
    return hits


def target_keys(handle: Channels, first: int) -> tuple[TargetKey, ...]:
    """A target that is chosen but never keyed holds from the `first` frame."""
    frames = list(handle.keys(TARGET)) or [first] * (handle.settings.target != NEAREST)
    targets = ((frame, handle.fighter_in(TARGET, frame)) for frame in frames)
    return tuple(TargetKey(frame, entry.name if entry and not entry.removed else NEAREST) for frame, entry in targets)


def _heading(handle: Channels, frame: int) -> float | str:
    heading = handle.heading_kind(frame)
    return handle.placement(frame)[1] if heading == HEADINGS[0] else heading


def _heading_keys(handle: Channels, last: int) -> tuple[HeadingKey, ...]:
    """Each key of the switch is a heading to meet, and one that turns it off is the last of its span."""

    def key(frame: int, release: bool) -> HeadingKey:
        facing = _heading(handle, frame) == OPPONENT
        return HeadingKey(frame, OPPONENT if facing else handle.placement(frame)[1], release)

    keys = [key(frame, not round(on)) for frame, on in handle.keys(TURN_IN_FORCE).items()]
    held = keys and not keys[-1].release and keys[-1].frame < last
    return (*keys, HeadingKey(last, keys[-1].heading, True)) if held else tuple(keys)


def _path_keys(handle: Channels, last: int) -> tuple[PathKey, ...]:
    """The root follows the handle from its first key, for as long as it is in force."""
    placed = set(handle.keys(LOCATION)) | (set(handle.keys(*ROTATIONS)) - set(handle.keys(TURN_IN_FORCE)))
    switched = set(handle.keys(IN_FORCE))

    def key(frame: int, release: bool) -> PathKey:
        return PathKey(frame, handle.placement(frame)[0], _heading(handle, frame), release, handle.flies(frame))

    path: dict[int, PathKey] = {}
    pinned = False
    for frame in sorted(placed | switched):
        on = bool(handle.held(IN_FORCE, frame, handle.settings.in_force))
        if on and (frame in placed or not pinned):
            path[frame] = key(frame, release=False)
        elif not on and frame in placed and frame in switched:
            path[frame] = key(frame, release=True)  # a Release key: the body still arrives there
        elif pinned and not on:
            path[frame - 1] = key(frame - 1, release=True)
        pinned = on
    if pinned and max(path) < last:
        path[last] = key(last, release=True)
    return tuple(path.values())

"""Turns keys into one command for each step and fighter. In the loop, only the planner looks ahead."""

import math
from functools import partial

from ...errors import TerrainError
from ..body.bodies import Bodies, Body
from ..choreography.choreography import Choreography, PathKey
from ..choreography.paths import pinned_spans, place
from ..terrain.terrain import Terrain
from .action_keys import action_commands, aim_at_targets, announce, await_blows, keyed_cues, reroll
from .carries import Fetches, plan_carries, size_of
from .commands import Command, LockedSpan, Plan, PlannedHit
from .detours import detours_of
from .flying.courses import check_flight, plan_course
from .grabs.planning import check_throw, plan_grabs, plan_locked_grabs, planned_grabs, stand_together, steps_set_free
from .hits import last_before, plan_hits, prepare, steps_after
from .launches import plan_launches
from .locks import Sources, lock_body
from .loops import OPENING, plan_loop
from .notes import plan_notes
from .paths import face, follow
from .starts import no_ground_at, start_places
from .story import plan_manners, with_finishing_blows


def plan(
    choreography: Choreography,
    cast: Bodies,
    terrain: Terrain,
    sources: Sources | None = None,
    fetches: Fetches | None = None,
) -> Plan:
    """`sources` are the locks' takes. Each layer overrules the last: actions, hits, paths, notes, a loop, locks."""
    sources, fetches = sources or {}, fetches or {}
    for prop in choreography.props:
        size_of(prop)  # refuses one whose file has not been read
    choreography = with_finishing_blows(choreography, cast)
    strikes = plan_hits(choreography, cast)
    for hit in choreography.hits:
        if hit.to and math.isnan(terrain.on(hit.frame).lowest_floor(place(hit.to))):
            raise TerrainError(f"hit on frame {hit.frame}: {no_ground_at(hit.to)}; move its `to` onto the terrain")
    for grab in choreography.grabs:
        check_throw(grab, terrain)
    grabs = planned_grabs(choreography, cast)
    opening = sources.get(OPENING) if choreography.loop else None  # a loop's first pass has none yet
    columns = []
    locked: list[LockedSpan] = []
    for index, (body, track) in enumerate(zip(cast, choreography.tracks, strict=True)):
        cues = dict.fromkeys(steps_set_free(grabs, cast, index)) | keyed_cues(choreography, cast, body)
        commands = action_commands(choreography, cues)
        reroll(commands, choreography, body)
        aim_at_targets(commands, choreography, track)
        await_blows(commands, choreography, strikes, index)
        for strike in strikes:
            prepare(commands, choreography, cast, strike, index)
        _plan_root(commands, choreography, terrain, body, index, strikes)
        plan_notes(commands, choreography, cast, index, terrain)
        plan_grabs(commands, grabs, index)
        if opening:
            plan_loop(commands, choreography, body, index, opening)
        if body.reads_ahead:
            announce(commands, cues)
        locked += lock_body(commands, choreography, cast, index, sources, strikes)
        plan_locked_grabs(commands, choreography, [span for span in locked if span.body == index])
        plan_carries(commands, choreography, body, index, terrain, fetches)
        plan_launches(commands, choreography, cast, index, strikes, fetches)
        plan_manners(commands, choreography, body, index)
        columns.append(commands)
    rows = list(zip(*columns, strict=True))
    roots, yaws = start_places(choreography, terrain, rows[0], cast)
    stand_together(roots, yaws, rows[0], cast, terrain.on(choreography.frames[0]))
    return Plan(roots, yaws, rows, strikes, tuple(locked), opening)


def _plan_root(
    commands: list[Command],
    choreography: Choreography,
    terrain: Terrain,
    body: Body,
    index: int,
    strikes: tuple[PlannedHit, ...],
) -> None:
    """Write a fighter's paths and headings. It sets off for a path only after the last one, and its last hit."""
    track = choreography.tracks[index]
    after_hits = steps_after(strikes, index)
    detours_for = partial(detours_of, choreography, terrain, body, index)
    free_from = 0
    for span in pinned_spans(track.path):
        _check_on_ground(terrain, body, span)
        after_hit = last_before(after_hits, choreography.step_at(span[0].frame))
        sets_off = max(free_from, after_hit)
        free_from = follow(commands, choreography, body, span, detours_for, sets_off)
        if any(key.fly for key in span):
            check_flight(terrain, body, span, track.jumps)
            plan_course(commands, choreography, terrain, body, span, sets_off)
    for turns in pinned_spans(track.headings):
        face(commands, choreography, body, turns)


def _check_on_ground(terrain: Terrain, body: Body, span: list[PathKey]) -> None:
    for key in span:
        if not key.fly and math.isnan(terrain.on(key.frame).lowest_floor(place(key.at))):
            raise TerrainError(f"{body.name}, frame {key.frame}: {no_ground_at(key.at)}; move the key onto the terrain")

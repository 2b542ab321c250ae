"""Which step an edit first affects. Everything before it is kept from the last take."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ...errors import MarionetteError
from ..body.bodies import Bodies, play_alike
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..routes.searches import has_searched
from ..take.take import Take, near_terrain
from ..terrain.columns import bounds
from ..terrain.movers import Mover
from ..terrain.surfaces import hashes_of
from ..terrain.terrain import Terrain
from .carries import first_new_prop_step
from .commands import Plan, PlannedHit
from .locks import has_rows_of
from .loops import closing_step
from .planner import plan

_SENSED = 1.5  # metres beyond a body's furthest joint at which the networks and the rules still read the ground
_PATCH_REACH = 4.0  # metres from the root


def first_affected_step(base: Take, choreography: Choreography, cast: Bodies, terrain: Terrain, planned: Plan) -> int:
    """For a run of `choreography`, whose plan is `planned`. It is the number of steps if `base` needs no change."""
    old = base.choreography
    if _settings(old) != _settings(choreography) or not play_alike(base.cast, cast):
        return 0
    try:
        before = plan(replace(old, locks=()), _renamed(cast, old), base.terrain)
        after = plan(replace(choreography, locks=()), cast, terrain) if choreography.locks else planned
    except MarionetteError:
        return 0
    step = min(_first_new_command(before, after), _first_new_ground(base, terrain))
    if old.frames[1] != choreography.frames[1]:
        step = min(step, old.steps - 1, choreography.steps - 1)
    step = min(step, _first_new_time(old, choreography), first_new_prop_step(old, choreography))

    was_locked = _locked_frames(old)
    if unlocked := was_locked - _locked_frames(choreography):
        step = min(step, max(math.floor(old.step_at(min(unlocked)[0])), 0))
    for span in planned.locked:
        # A lock on rows that the take already has changes nothing by itself.
        if not has_rows_of(base, span.source, span.body, span.frames):
            step = min(step, span.approach)
    for span in planned.locked:
        if span.approach < step < span.steps.start and (span.frames[0], span.body) not in was_locked:
            step = span.approach
    if old.loop != choreography.loop or (old.loop and step < choreography.steps):
        step = min(step, closing_step(old), closing_step(choreography))
    return outside_hits(step, before, after)


def last_edited_step(base: Take, choreography: Choreography, cast: Bodies) -> int | None:
    """The last step whose commands differ from those of `base`. None if none do, or if the settings differ."""
    old = replace(base.choreography, locks=())
    if _settings(old) != _settings(choreography) or not play_alike(base.cast, cast):
        return None
    if old.slow != choreography.slow:
        return None
    try:
        before, after = (
            plan(each, _renamed(cast, each), base.terrain) for each in (old, replace(choreography, locks=()))
        )
    except MarionetteError:
        return None
    changed = [*_changed_steps(before, after), *(strike.last for strike in _changed_hits(before, after))]
    return max(changed, default=None)


def outside_hits(step: int, *plans: Plan) -> int:
    """`step`, moved back to before any hit that it would interrupt: a hit is aligned as a whole."""
    for strike in sorted((strike for each in plans for strike in each.strikes), key=lambda strike: -strike.last):
        if strike.first < step <= strike.last:
            step = strike.first
    return step


def _locked_frames(choreography: Choreography) -> set[tuple[int, int]]:
    (first, last), locked = choreography.frames, set[tuple[int, int]]()
    for lock in choreography.locks:
        bodies = [place for place, name in enumerate(choreography.names) if lock.holds(name)]
        locked.update(product(range(max(lock.frames[0], first), min(lock.frames[1], last) + 1), bodies))
    return locked


def _changed_steps(before: Plan, after: Plan) -> Iterator[int]:
    """Of the steps that both plans have, those on which a command differs."""
    rows = enumerate(zip(before.commands, after.commands, strict=False))
    return (step for step, (old, new) in rows if old != new)


def _changed_hits(*plans: Plan) -> set[PlannedHit]:
    """The hits that only one of two plans has, whatever the fighters are called."""
    before, after = ({replace(each, hit=replace(each.hit, by="", on="")) for each in own.strikes} for own in plans)
    return before ^ after


def _renamed(cast: Bodies, choreography: Choreography) -> Bodies:
    named = zip(cast, choreography.names, strict=True)
    return tuple(body if body.name == name else replace(body, name=name, of=body.kind) for body, name in named)


def _settings(choreography: Choreography) -> tuple[object, ...]:
    names = ("fps", "seed", "temperature", "rules", "separation_cap")
    fighters = choreography.teams, [(each.id, each.body, each.scale, each.weight) for each in choreography.roster]
    return choreography.frames[0], fighters, *(getattr(choreography, name) for name in names)


def _first_new_time(old: Choreography, new: Choreography) -> int:
    changed = [each.frames[0] for each in set(old.slow) ^ set(new.slow)]
    return max(math.floor(new.step_at(min(changed))), 0) if changed else new.steps


def _first_new_command(before: Plan, after: Plan) -> int:
    if not (np.array_equal(before.roots, after.roots) and np.array_equal(before.yaws, after.yaws)):
        return 0
    step = next(_changed_steps(before, after), min(len(before.commands), len(after.commands)))
    return min([step, *(math.floor(strike.at) for strike in _changed_hits(before, after))])


def _first_new_ground(base: Take, terrain: Terrain) -> int:
    """The first step on which a body, or its search for a route, comes near a triangle that has changed."""
    steps = len(base.state)
    if base.terrain.digest == terrain.digest:
        return steps
    if base.terrain.is_flat or terrain.is_flat:
        return steps if base.terrain.is_flat == terrain.is_flat else 0
    both = base.terrain, near_terrain(terrain, [body.points for body in base.bodies], base.choreography.crowds)
    if len({each.field and each.field.heights.tobytes() for each in both}) > 1:
        return 0
    steps = min(steps, _first_new_move(base.choreography, base.terrain.movers, terrain.movers))
    old, new = (each.vertices.astype(float)[each.triangles] for each in both)
    old_marks = hashes_of(old) + both[0].triangle_uses
    new_marks = hashes_of(new) + both[1].triangle_uses
    changed = np.concatenate([old[~np.isin(old_marks, new_marks)], new[~np.isin(new_marks, old_marks)]])[..., ::2]
    if not len(changed):
        return steps
    low, high = bounds(changed)
    return next((step for step in range(steps) if _has_minded(base, step, low, high)), steps)


def _has_minded(base: Take, step: int, low: Array, high: Array) -> bool:
    """Whether any of some rectangles (K, 2) has had a say in one step."""
    for index, body in enumerate(base.bodies):
        joints = body.points[step, :, ::2]
        near = np.minimum(joints.min(0) - _SENSED, joints[ROOT] - _PATCH_REACH)
        far = np.maximum(joints.max(0) + _SENSED, joints[ROOT] + _PATCH_REACH)
        if ((low <= far) & (high >= near)).all(1).any():
            return True
        if base.searches is not None and has_searched(base.searches[step, index], low, high):
            return True
    return False


def _first_new_move(timing: Choreography, old: Sequence[Mover], new: Sequence[Mover]) -> int:
    """The first step on which a part of the set is elsewhere than it was."""
    if [each.shape.digest for each in old] != [each.shape.digest for each in new]:
        return 0
    frames = np.arange(timing.frames[0], timing.frames[1] + 1)
    has_moved = np.zeros(len(frames), bool)
    for before, after in zip(old, new, strict=True):
        has_moved |= (before.placings(frames) != after.placings(frames)).any(1)
    if not has_moved.any():
        return timing.steps
    return max(math.floor(timing.step_at(int(frames[has_moved.argmax()]) - 1)), 0)

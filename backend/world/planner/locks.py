"""Plans locks: a body's rows are copied from a take, and the span before them arrives at their place and pose."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from ...errors import ChoreographyError
from ..body.bodies import Bodies, Body
from ..body.skeleton import HIPS, ROOT
from ..body.turning import turning_size, turning_steps
from ..choreography.choreography import BOTH, TRAVEL, Choreography, Lock
from ..geometry.rotations import LEVEL, turn_share
from ..state import STEP_RATE
from ..take.recording import Recorded, recorded_steps
from ..take.take import Contact, Take
from .commands import LOOK_AHEAD, Command, Goal, Heading, LockedSpan, PlannedHit, Replay
from .editing import change_cue, send_to
from .flying.courses import straight_to
from .hits import last_before, steps_after

Sources = Mapping[str, Take]  # by the name in each lock's `take`
KEPT = ""  # the name of a lock that is listed last, and only fills what the others leave

EASE_STEPS = 12  # before a lock, on which the body is already on the take's track and eases into its pose
_DETOUR_STEPS = 10  # at least, to get from a path onto that track
_DETOUR_PACE = 0.6  # of its top speed, at which it may have to do so
_ON_TRACK = 0.01  # metres


def lock_body(
    commands: list[Command],
    timing: Choreography,
    cast: Bodies,
    body: int,
    sources: Sources,
    strikes: tuple[PlannedHit, ...],
) -> list[LockedSpan]:
    """Write one fighter's locks over its commands."""
    spans = []
    free_from = 0
    after_hits = steps_after(strikes, body)
    for frames, source in sorted(_pieces(timing, cast, body, sources), key=lambda piece: piece[0]):
        theirs = place_in(source, timing, body)
        first = max(math.floor(timing.step_at(frames[0])), free_from)
        last = math.ceil(timing.step_at(frames[1]))
        early = max(first - LOOK_AHEAD, free_from)
        track = dict(enumerate(recorded_steps(source, theirs, timing, range(early, last + 1)), early))
        joins = max(first - EASE_STEPS, early)
        sets_off = max(early, last_before(after_hits, joins - _DETOUR_STEPS + 1))
        approach = _approach(commands, cast[body], track, range(sets_off, joins))
        if track[first].playing.action.role in ("fall", "death"):
            approach = min(approach, _aim_fall(commands, track[first], range(free_from, joins), early))
        for step in range(joins, last + 1):
            commands[step] = Command(replay=Replay(track[step], early=max(first - step, 0)))
        _drop_one_shot(commands, last + 1)
        spans.append(LockedSpan(body, frames, source, approach, range(first, last + 1), theirs))
        free_from = last + 1
    return spans


def _aim_fall(commands: list[Command], lying: Recorded, steps: range, early: int) -> int:
    """Aim a fall on any of the `steps` from `early` on at where a fighter is `lying`. Returns the first such step.

    A keyed death is aimed there however long before it is, since the dead cannot walk there.
    """
    starts = ((step, commands[step].action.start) for step in reversed(steps))
    last_down = next(((step, start) for step, start in starts if start and start.action.is_down), None)
    first = min(early, last_down[0]) if last_down and last_down[1].action.role == "death" else early
    x, _, z = lying.points[HIPS].tolist()
    for step in range(first, steps.stop):
        commands[step] = replace(commands[step], lying_at=(x, float(lying.points[ROOT, 1]), z))
    return first


def _drop_one_shot(commands: list[Command], first: int) -> None:
    """Free a fighter from the step `first` on, if it is still held for a keyed one-shot that a lock has replaced."""
    for step in range(first, len(commands)):
        cue = commands[step].action
        if cue.start or cue.loop or not cue.held:
            return
        change_cue(commands, step, held=False)


def place_in(take: Take, timing: Choreography, body: int) -> int:
    """Where a take has one of a choreography's fighters: by its name or, if it has been renamed, by its id. Else -1."""
    own, roster = timing.roster[body], take.choreography.roster
    alike = [place for place, each in enumerate(roster) if each.body == own.body]
    same_name = [place for place in alike if roster[place].name == own.name]
    same_id = [place for place in alike if roster[place].id == own.id]
    both = [place for place in same_name if place in same_id]
    return next(iter(both + same_name + same_id), -1)


def with_locked_contacts(
    found: list[Contact], locked: Sequence[LockedSpan], timing: Choreography, first_step: int
) -> list[Contact]:
    """The contacts that a run has `found` from `first_step` on, in order.

    Where two fighters are locked to one take, their contacts are that take's instead.
    """
    for one, other in permutations(locked, 2):
        first_frame = max(one.frames[0], other.frames[0])
        last_frame = min(one.frames[1], other.frames[1])
        if one.source is not other.source or one.body == other.body or first_frame > last_frame:
            continue
        first, last = timing.step_at(first_frame), timing.step_at(last_frame)
        found = [
            each for each in found if (each.by, each.on) != (one.body, other.body) or not first <= each.step <= last
        ]
        for each in one.source.contacts:
            step = round(timing.step_at(one.source.choreography.frame_at(each.step)), 6)
            is_theirs = (each.by, each.on) == (one.theirs, other.theirs)
            if is_theirs and first <= step <= last and math.ceil(step) >= first_step:
                found.append(replace(each, step=step, by=one.body, on=other.body))
    return sorted(found, key=lambda each: (math.ceil(each.step), each.by, each.on))


def has_rows_of(take: Take, source: Take, body: int, frames: tuple[int, int]) -> bool:
    """Whether a fighter of `take` moves on those frames exactly as it does in `source`."""
    theirs = place_in(source, take.choreography, body)
    if frames[0] < take.frames[0] or frames[1] > take.frames[-1] or theirs < 0:
        return False
    one, other = (
        each.bodies[place].scene_points[each.row_of(frames[0]) : each.row_of(frames[1]) + 1]
        for each, place in ((take, body), (source, theirs))
    )
    return np.array_equal(one, other)


def _pieces(timing: Choreography, cast: Bodies, body: int, sources: Sources) -> list[tuple[tuple[int, int], Take]]:
    """The body's locked frames within the range, without overlaps."""
    pieces: list[tuple[tuple[int, int], Take]] = []
    for lock in (lock for lock in timing.locks if lock.holds(cast[body].name)):
        if lock.body == BOTH and lock.take in sources and place_in(sources[lock.take], timing, body) < 0:
            continue  # it has joined the fight since
        source = _source_of(lock, sources, cast[body], timing, body)
        parts = [(max(lock.frames[0], timing.frames[0]), min(lock.frames[1], timing.frames[1]))]
        for taken, other in pieces:
            shared = max(taken[0], lock.frames[0]), min(taken[1], lock.frames[1])
            own = place_in(source, timing, body)
            if lock.take != KEPT and shared[0] <= shared[1] and not has_rows_of(source, other, own, shared):
                raise ChoreographyError(
                    f"two locks give the {cast[body].name} different motion on frames {shared[0]} to {shared[1]}; "
                    "shorten or remove one"
                )
            parts = [rest for part in parts for rest in _without(part, taken)]
        pieces += [(part, source) for part in parts if part[0] <= part[1]]
    return pieces


def _without(frames: tuple[int, int], taken: tuple[int, int]) -> Iterator[tuple[int, int]]:
    """What is left of a range of frames before the `taken` ones, and after them."""
    parts = (frames[0], min(frames[1], taken[0] - 1)), (max(frames[0], taken[1] + 1), frames[1])
    return (part for part in parts if part[0] <= part[1])


def _source_of(lock: Lock, sources: Sources, body: Body, timing: Choreography, place: int) -> Take:
    """The take that a lock names, once it is known to have those frames and this very fighter."""
    where = f"lock on frames {lock.frames[0]} to {lock.frames[1]}"
    if lock.take not in sources:
        raise ChoreographyError(f"{where}: its take {lock.take!r} was not supplied; supply it, or remove the lock")
    source = sources[lock.take]
    if lock.frames[0] < source.frames[0] or lock.frames[1] > source.frames[-1]:
        span = f"{source.frames[0]} to {source.frames[-1]}"
        raise ChoreographyError(f"{where}: its take only has frames {span}; shorten the lock")
    if (index := place_in(source, timing, place)) < 0:
        raise ChoreographyError(f"{where}: its take has no {body.kind} called {body.name!r}; remove the lock")
    theirs = source.cast[index]
    alike = theirs.skeleton.names == body.skeleton.names and np.allclose(theirs.skeleton.rest, body.skeleton.rest)
    flesh = [each.skeleton.rest[each.skeleton.flesh] for each in (theirs, body)]
    if not alike and (theirs.fit != body.fit or (flesh[0].shape == flesh[1].shape and np.allclose(flesh[0], flesh[1]))):
        problem = f"its take has {body.name!r} with another rig or weapon"
        raise ChoreographyError(f"{where}: {problem}; use those, or remove the lock")
    if theirs.scale != body.scale:
        raise ChoreographyError(
            f"{where}: its take has {body.name!r} at size {theirs.scale:g}; use that, or remove the lock"
        )
    known = {action.id for action in body.actions}
    if not alike or not known >= set(source.actions[:, index].tolist()):
        raise ChoreographyError(f"{where}: its take has another pack's {body.name}; use that pack, or remove the lock")
    return source


def _approach(commands: list[Command], body: Body, track: dict[int, Recorded], steps: range) -> int:
    """Send the body to where `track` is after `steps`, and return the step on which it sets off.

    A path keeps it for as long as there is still time.
    """
    if not steps:
        return steps.stop
    meeting = track[steps[-1]]
    if meeting.is_flying:
        return _approach_in_the_air(commands, track, steps)
    pace = _DETOUR_PACE * body.actions.top_speed / STEP_RATE

    def may_stay(step: int) -> bool:
        """Whether a path has the root on this step, at a place from which the meeting can still be made."""
        goal = commands[step].goal
        if not isinstance(goal, Goal) or goal.steps > 1:
            return False
        steps_left = steps[-1] - step
        if (course := commands[step].course) and course.is_in_the_air:  # it must come down in time
            return math.dist(course.place, track[step].points[ROOT]) < _ON_TRACK
        off_track = math.dist(goal.at, track[step].points[ROOT, ::2])
        away = math.dist(goal.at, meeting.points[ROOT, ::2])
        return off_track < _ON_TRACK or (steps_left >= _DETOUR_STEPS and away <= pace * steps_left)

    first = next((step + 1 for step in reversed(steps) if may_stay(step)), steps.start)
    arrival = (track[steps.stop].points[ROOT] - meeting.points[ROOT]) * LEVEL
    turns_after = max(steps[-1] - turning_steps(turning_size(body)), first - 1)
    for step in range(first, steps.stop):
        due = steps.stop - step
        heading = Heading(TRAVEL)
        if step > turns_after:
            heading = Heading(meeting.yaw, turn_share(step, turns_after, steps[-1]))
        send_to(commands, step, due, goal=Goal.on_any_floor(meeting.points[ROOT], due, arrival), heading=heading)
        commands[step] = replace(commands[step], course=None)
    return first


def _approach_in_the_air(commands: list[Command], track: dict[int, Recorded], steps: range) -> int:
    """As `_approach`, for a track that flies. A course keeps the body for as long as it is on that track."""

    def is_on_track(step: int) -> bool:
        course = commands[step].course
        return course is not None and math.dist(course.place, track[step].points[ROOT]) < _ON_TRACK

    first = next((step + 1 for step in reversed(steps) if is_on_track(step)), steps.start)
    meeting = track[steps[-1]].points[ROOT]
    velocity = track[steps.stop].points[ROOT] - meeting
    for step in range(first, steps.stop):
        due = steps.stop - step
        course = straight_to(meeting, velocity, due, lifts_in=first - 1 - step)
        send_to(commands, step, due, goal=None, course=course, heading=Heading(TRAVEL))
    return first

"""Keys that play, but not as they were meant: a height that no floor has, and a throw that ends elsewhere."""

import math
from collections.abc import Iterator

import numpy as np

from ..body.skeleton import HIPS
from ..choreography.choreography import Hit
from ..choreography.paths import place
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..planner.hits import reaction_step, reaction_to, sides_of
from ..state import STEP_RATE
from ..take.take import Take
from ..terrain.terrain import STEP_UP
from .problem import Problem

_SHORT = 0.2  # metres by which a knock-back may fall short, or a landing be missed
_GIVING_WAY_SECONDS = 1.5  # after a blow that has no reaction to mark its end


def key_problems(take: Take, body: int) -> Iterator[Problem]:
    yield from _heights_without_floor(take, body)
    for hit in take.choreography.hits:
        if hit.knock_back and sides_of(hit, take.cast)[1] == body and _has_touched(take, hit):
            short = hit.knock_back - _thrown_by(take, hit, body)
            if short > _SHORT:
                yield Problem((hit.frame, hit.frame), take.names[body], "root", "short_knock_back", short)
        if hit.to and sides_of(hit, take.cast)[1] == body and _has_touched(take, hit):
            miss = landing_miss(take, hit)
            if miss > _SHORT:
                yield Problem((hit.frame, hit.frame), take.names[body], "hips", "missed_landing", miss)


def _heights_without_floor(take: Take, body: int) -> Iterator[Problem]:
    """A height only picks a floor, so one that is within a step of its floor is as good as exact."""
    track, (first, last) = take.choreography.tracks[body], take.choreography.frames
    points = [(first, track.start.at or ())]
    points += [(key.frame, key.at) for key in track.path if not key.fly]
    points += [(jump.frames[1], jump.to) for jump in track.jumps]
    points += [(hit.frame, hit.to or ()) for hit in take.choreography.hits if sides_of(hit, take.cast)[1] == body]
    for frame, at in ((frame, at) for frame, at in points if len(at) > 2 and first <= frame <= last):
        point = place(at)
        off = abs(point[1] - float(take.terrain.on(frame).ground(point, point[1]).height))
        if off > STEP_UP:
            yield Problem((frame, frame), take.names[body], "root", "no_floor", off)


def _has_touched(take: Take, hit: Hit) -> bool:
    at, sides = take.choreography.step_at(hit.frame), sides_of(hit, take.cast)
    return any((each.by, each.on) == sides and math.isclose(each.step, at, abs_tol=1e-6) for each in take.contacts)


def _thrown_by(take: Take, hit: Hit, body: int) -> float:
    """Metres along the ground until the reaction ends. Infinite if the take ends while the body is still going."""
    hips = _way_after(take, hit, body)
    return math.inf if hips is None else float(length(hips - hips[0]).max())


def landing_miss(take: Take, hit: Hit) -> float:
    """Level metres from a hit's `to` to its target's hips as the reaction ends. 0 if the take ends before that."""
    assert hit.to is not None
    hips = _way_after(take, hit, sides_of(hit, take.cast)[1])
    return 0.0 if hips is None else math.dist(hips[-1], place(hit.to)[::2])


def _way_after(take: Take, hit: Hit, body: int) -> Array | None:
    """The hips' level places (T, 2) from a hit until the reaction ends, or None if the take ends while it goes on."""
    timing, reaction = take.choreography, reaction_to(hit, take.cast[body])
    first = reaction_step(timing, hit)
    stop = first + round(_GIVING_WAY_SECONDS * STEP_RATE)
    if reaction and not reaction.loops:
        other = np.flatnonzero(take.actions[first:, body] != reaction.id)
        stop = first + int(other[0]) + 1 if len(other) else len(take.actions) + 1
    places = take.bodies[body].points[first - 1 : stop, HIPS, ::2]
    if stop > len(take.actions) and (len(places) < 3 or length(places[-1] - places[-2])[0] > _SHORT / STEP_RATE):
        return None
    return places

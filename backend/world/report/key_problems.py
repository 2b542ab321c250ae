"""Keys that play, but not as they were meant: a height that no floor has, and a knock-back that falls short."""

import math
from collections.abc import Iterator

import numpy as np

from ..body.skeleton import ROOT
from ..choreography.choreography import Hit
from ..choreography.paths import place
from ..geometry.rotations import length
from ..planner.hits import reaction_step, reaction_to, sides_of
from ..state import STEP_RATE
from ..take.take import Take
from ..terrain.terrain import STEP_UP
from .problem import Problem

_SHORT = 0.2  # metres by which a knock-back may fall short
_GIVING_WAY_SECONDS = 1.5  # after a blow that has no reaction to mark its end


def key_problems(take: Take, body: int) -> Iterator[Problem]:
    yield from _heights_without_floor(take, body)
    for hit in take.choreography.hits:
        if hit.knock_back and sides_of(hit, take.cast)[1] == body and _has_touched(take, hit):
            short = hit.knock_back - _thrown_by(take, hit, body)
            if short > _SHORT:
                yield Problem((hit.frame, hit.frame), take.names[body], "root", "short_knock_back", short)


def _heights_without_floor(take: Take, body: int) -> Iterator[Problem]:
    """A height only picks a floor, so one that is within a step of its floor is as good as exact."""
    track, (first, last) = take.choreography.tracks[body], take.choreography.frames
    points = [(first, track.start.at or ())]
    points += [(key.frame, key.at) for key in track.path]
    points += [(jump.frames[1], jump.to) for jump in track.jumps]
    for frame, at in ((frame, at) for frame, at in points if len(at) > 2 and first <= frame <= last):
        point = place(at)
        off = abs(point[1] - float(take.terrain.ground(point, point[1]).height))
        if off > STEP_UP:
            yield Problem((frame, frame), take.names[body], "root", "no_floor", off)


def _has_touched(take: Take, hit: Hit) -> bool:
    at, sides = take.choreography.step_at(hit.frame), sides_of(hit, take.cast)
    return any((each.by, each.on) == sides and math.isclose(each.step, at, abs_tol=1e-6) for each in take.contacts)


def _thrown_by(take: Take, hit: Hit, body: int) -> float:
    """Metres along the ground until the reaction ends. Infinite if the take ends while the body is still going."""
    timing, reaction = take.choreography, reaction_to(hit, take.cast[body])
    first = reaction_step(timing, hit)
    stop = first + round(_GIVING_WAY_SECONDS * STEP_RATE)
    if reaction and not reaction.loops:
        other = np.flatnonzero(take.actions[first:, body] != reaction.id)
        stop = first + int(other[0]) + 1 if len(other) else len(take.actions) + 1
    roots = take.bodies[body].points[first - 1 : stop, ROOT, ::2]
    if stop > len(take.actions) and (len(roots) < 3 or length(roots[-1] - roots[-2])[0] > _SHORT / STEP_RATE):
        return math.inf
    return float(length(roots - roots[0]).max())

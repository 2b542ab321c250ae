"""Where fighters reach for props. Only a finished fight shows where one lies that has been dropped or knocked over.

So a fight is played with each prop where the choreography puts it. Then, for each pick-up in turn whose prop turns out
to be elsewhere, it is played again from where that fighter sets off.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..world.choreography.choreography import Choreography
from ..world.choreography.prop_checks import carry_for
from ..world.geometry.arrays import Array
from ..world.geometry.boxes import CORNERS, Box
from ..world.geometry.rotations import length
from ..world.planner.carries import (
    FINISH_STEPS,
    Carrying,
    Fetch,
    Fetches,
    carryings_of,
    expected_place,
    fetching_steps,
)
from ..world.planner.changes import outside_hits
from ..world.planner.commands import Plan
from ..world.take.props import PropMotion
from ..world.take.take import Take

_TRIES = 2  # for one pick-up
_ELSEWHERE = 0.003  # metres that a corner is from where it was expected

Replaying = Callable[[Take, Fetches, int], Take]  # plays a take again with those fetches, from that step at the latest


def with_props_found(take: Take, kept: Fetches, again: Replaying) -> Take:
    """The take, played `again` until every fighter reaches to where its prop is. The `kept` carries are settled."""
    timing, fetches = take.choreography, dict(kept)
    for carrying in sorted(_pick_ups(timing), key=lambda each: each.carry.frames):
        if carrying in kept:
            continue
        sets_off = fetching_steps(timing, take.cast[carrying.fighter], carrying.carry).start
        for _ in range(_TRIES):
            if not _is_elsewhere(take, carrying, fetches):
                break
            fetches[carrying] = Fetch(tuple(_found(take, carrying).tolist()))
            take = again(take, fetches, sets_off)
        if _is_missed(take, carrying):
            fetches[carrying] = Fetch(tuple(expected_place(timing, carrying, fetches).tolist()), is_missed=True)
            take = again(take, fetches, sets_off)
    return take


def kept_fetches(base: Take, choreography: Choreography, first: int, planned: Plan) -> tuple[Fetches, int]:
    """What `base` has found for the pick-ups that a run from step `first` keeps, and the step on which that must begin.

    A pick-up that has been played again is kept whole or not at all, and not if a prop has been edited.
    """
    settled = _fetches_of(base)
    if not first or not settled:
        return {}, first
    is_edited = base.choreography.props != choreography.props
    own = set(_pick_ups(choreography))
    spans = {each: fetching_steps(base.choreography, base.cast[each.fighter], each.carry) for each in settled}
    for carrying in sorted(settled, key=lambda each: -spans[each].stop):
        is_cut = first < min(spans[carrying].stop + FINISH_STEPS, choreography.steps)
        if is_edited or is_cut or carrying not in own:
            first = outside_hits(min(first, max(spans[carrying].start, 0)), planned)
    return {each: fetch for each, fetch in settled.items() if first > max(spans[each].start, 0)}, first


def _fetches_of(take: Take) -> dict[Carrying, Fetch]:
    """Those of its pick-ups that it has played again."""
    timing, fetches = take.choreography, {}
    for carrying, place in zip(carryings_of(timing), () if take.fetched is None else take.fetched, strict=False):
        is_moved = not np.array_equal(place, expected_place(timing, carrying, {}))
        if carrying in _pick_ups(timing) and (is_moved or _is_missed(take, carrying)):
            fetches[carrying] = Fetch(tuple(place.tolist()), _is_missed(take, carrying))
    return fetches


def _pick_ups(timing: Choreography) -> Iterator[Carrying]:
    return (each for each in carryings_of(timing) if timing.frames[0] < each.carry.frames[0] <= timing.frames[1])


def _prop_of(take: Take, carrying: Carrying) -> PropMotion:
    return next(prop for prop in take.props if prop.name == carrying.carry.prop)


def _found(take: Take, carrying: Carrying) -> Array:
    """The row of its track from which the prop is taken. It has not moved with the hand yet."""
    return _prop_of(take, carrying).track[take.row_of(carrying.carry.frames[0])]


def _is_elsewhere(take: Take, carrying: Carrying, fetches: Fetches) -> bool:
    size = _prop_of(take, carrying).size
    boxes = Box.at(np.array([_found(take, carrying), expected_place(take.choreography, carrying, fetches)]), size)
    found, expected = boxes.placed(CORNERS * boxes.half)
    return bool(length(found - expected).max() > _ELSEWHERE)


def _is_missed(take: Take, carrying: Carrying) -> bool:
    """Whether the hand has not got to a prop that a hit needs."""
    timing, (fighter, carry) = take.choreography, carrying
    is_needed = any(hit.by == take.names[fighter] and carry_for(timing, hit) == carry for hit in timing.hits)
    return is_needed and _prop_of(take, carrying).holders[take.row_of(carry.frames[0])] != fighter

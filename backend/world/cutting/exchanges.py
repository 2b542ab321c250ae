"""Divides frames into exchanges, each of which is about the same fighters, and into the slots between possible cuts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array
from ..take.take import Take
from .moments import Moment, Moments, nearest_enemy

SLOT_SECONDS = 0.2
_ROOM_FOR_A_CUT = 1.6  # seconds between two blows of different fighters. Nearer ones are framed together
_FROM_THE_ENDS = 1.2  # seconds from either end of the frames, within which no exchange begins
_LEAD_IN = 0.55  # of the time between two exchanges' blows, that goes to the later one's approach
_QUIET = 1.0  # seconds without a blow, from which another fighter's display is worth a cut


@dataclass(frozen=True, eq=False)
class Exchange:
    edges: Array  # the row on which each slot begins, and the row after the last
    pair: tuple[int, int]  # the two between whom the line of action runs. A fighter that is alone is both
    subjects: tuple[int, ...]  # the pair, and any others whose blows come too soon to be cut to

    @cached_property
    def middles(self) -> Array:
        """The row by which each slot is judged."""
        return (self.edges[:-1] + self.edges[1:]) // 2


@dataclass
class _Group:
    """Moments that follow one another, and are framed together."""

    moments: list[Moment]
    subjects: set[int]
    last: int


def exchanges_of(take: Take, moments: Moments, rows: range) -> list[Exchange]:
    """Return exchanges that tile the rows. There is a cut between every two."""
    fps = take.choreography.fps
    slots = max(round(len(rows) / max(SLOT_SECONDS * fps, 1)), 1)
    edges = np.linspace(rows.start, rows.stop, slots + 1).round().astype(int)
    groups = _groups(_worth_following(moments, rows, fps), rows, fps)
    if not groups:
        pair = (0, nearest_enemy(take, 0, rows.start))
        return [Exchange(edges, pair, tuple(sorted(set(pair))))]
    cuts = [_cut_between(one.last, other.moments[0].first) for one, other in pairwise(groups)]
    bounds = [0, *np.searchsorted(edges, cuts).tolist(), slots]
    exchanges = []
    for group, (begin, end) in zip(groups, pairwise(bounds), strict=True):
        leading = max(group.moments, key=lambda moment: (moment.is_keyed, moment.weight))
        if begin < end:
            exchanges.append(Exchange(edges[begin : end + 1], (leading.by, leading.on), tuple(sorted(group.subjects))))
    return exchanges


def _worth_following(moments: Moments, rows: range, fps: float) -> list[Moment]:
    """Return the keyed blows, and those other moments that do not distract from one."""
    room = _ROOM_FOR_A_CUT * fps
    found = []
    for blow in moments.blows_on(rows.start, rows.stop - 1):
        nearby = moments.blows_on(blow.first - room, blow.first + room)
        if blow.is_keyed or blow is moments.decisive or not any(each.is_keyed for each in nearby):
            found.append(blow)
    for display in moments.displays:
        middle = (display.first + display.last) // 2
        if middle in rows and not moments.blows_on(middle - _QUIET * fps, middle + _QUIET * fps):
            found.append(Moment(middle, middle, display.by, display.on))
    return sorted(found, key=lambda moment: moment.first)


def _groups(moments: list[Moment], rows: range, fps: float) -> list[_Group]:
    groups: list[_Group] = []
    for moment in moments:
        group = groups[-1] if groups else None
        if group is None or (moment.pair != group.subjects and _can_cut(group.last, moment.first, rows, fps)):
            groups.append(_Group([moment], set(moment.pair), moment.last))
            continue
        group.moments.append(moment)
        group.subjects |= moment.pair
        group.last = moment.last
    return groups


def _cut_between(before: int, after: int) -> float:
    return after - _LEAD_IN * (after - before)


def _can_cut(before: int, after: int, rows: range, fps: float) -> bool:
    cut = _cut_between(before, after)
    from_the_ends = min(cut - rows.start, rows.stop - cut)
    return after - before >= _ROOM_FOR_A_CUT * fps and from_the_ends >= _FROM_THE_ENDS * fps

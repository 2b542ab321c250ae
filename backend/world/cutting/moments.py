"""What a take's audience must see: its blows and its displays. Rows count the take's frames from 0."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..planner.hits import attack_of, sides_of
from ..report.spans import action_spans
from ..take.take import Take

_WEIGHTS = {"death": 4, "knock_down": 3, "stagger": 2, "flinch": 1}  # of a contact's outcomes. Others weigh 0
_SAME_STEP = 0.5  # steps between a keyed hit and its contact
_SHORTEST_DISPLAY = 1.0  # seconds. A parry has that role too, and is over sooner


@dataclass(frozen=True, eq=False)
class Moment:
    """A blow, which has a point and lasts one row, or a display such as a roar. Fighters are places in the cast."""

    first: int
    last: int
    by: int
    on: int  # for a display the nearest enemy, or else the fighter itself
    point: Array | None = None  # (3,) where a blow lands, or where a miss passes
    is_keyed: bool = False
    weight: int = 0

    @property
    def pair(self) -> frozenset[int]:
        return frozenset((self.by, self.on))


class Moments:
    """All of a take's, in order."""

    def __init__(self, take: Take) -> None:
        keyed = _keyed_blows(take)
        self.blows = sorted([*keyed, *_free_blows(take, keyed)], key=lambda blow: blow.first)
        self.displays = sorted(_displays(take), key=lambda display: display.first)
        self.keyed = [blow for blow in self.blows if blow.is_keyed]
        # The weightiest blow decides the fight. Of equals it is a keyed one, and the last.
        self.decisive = max(self.blows, key=lambda blow: (blow.weight, blow.is_keyed, blow.first), default=None)

    def blows_on(self, first: float, last: float) -> list[Moment]:
        """Return the blows from one row to another, both included."""
        begin = bisect_left(self.blows, first, key=lambda blow: blow.first)
        return self.blows[begin : bisect_right(self.blows, last, key=lambda blow: blow.first)]

    def keyed_around(self, row: int) -> list[Moment]:
        """Return the last keyed blow before a row, and the next."""
        following = bisect_left(self.keyed, row, key=lambda blow: blow.first)
        return self.keyed[max(following - 1, 0) : following + 1]


def _keyed_blows(take: Take) -> list[Moment]:
    contacts = sorted(take.contacts, key=lambda contact: contact.step)
    steps = [contact.step for contact in contacts]
    blows = []
    for hit in take.choreography.hits:
        if not take.frames[0] <= hit.frame <= take.frames[-1]:
            continue
        by, on = sides_of(hit, take.cast)
        row, step = take.row_of(hit.frame), take.choreography.step_at(hit.frame)
        impact = attack_of(hit, take.cast).impact
        assert impact is not None
        striking = take.bodies[by].scene_points[row, take.cast[by].skeleton.names.index(impact.part)]
        blow = Moment(row, row, by, on, striking, is_keyed=True)
        for contact in contacts[bisect_left(steps, step - _SAME_STEP) : bisect_right(steps, step + _SAME_STEP)]:
            if (contact.by, contact.on) == (by, on):
                blow = replace(blow, point=np.array(contact.point), weight=_WEIGHTS.get(contact.outcome, 0))
        blows.append(blow)
    return blows


def _free_blows(take: Take, keyed: list[Moment]) -> list[Moment]:
    """Return the blows that the model chose, less mere brushes."""
    known = {(blow.first + near, blow.by, blow.on) for blow in keyed for near in (-1, 0, 1)}
    keyed_points = {tuple(blow.point) for blow in keyed if blow.point is not None}
    blows = []
    for contact in take.contacts:
        row = round(take.choreography.frame_at(contact.step)) - int(take.frames[0])
        is_known = (row, contact.by, contact.on) in known or tuple(contact.point) in keyed_points
        if 0 <= row < len(take.frames) and contact.outcome != "brushed" and not is_known:
            weight = _WEIGHTS.get(contact.outcome, 0)
            blows.append(Moment(row, row, contact.by, contact.on, np.array(contact.point), weight=weight))
    return blows


def _displays(take: Take) -> list[Moment]:
    displays = []
    for place in range(len(take.cast)):
        for span in action_spans(take, place):
            first = max(round(span.first) - int(take.frames[0]), 0)
            last = min(round(span.end) - int(take.frames[0]), len(take.frames)) - 1
            if span.action.role == "display" and last - first >= _SHORTEST_DISPLAY * take.choreography.fps:
                displays.append(Moment(first, last, place, nearest_enemy(take, place, first), is_keyed=span.keyed))
    return displays


def nearest_enemy(take: Take, place: int, row: int) -> int:
    """Return the nearest enemy or, if it has none, the nearest other fighter or else itself."""
    teams = take.choreography.teams
    roots = np.array([body.scene_points[row, ROOT] for body in take.bodies])
    apart = np.linalg.norm(roots - roots[place], axis=1)
    return min(range(len(teams)), key=lambda other: (other == place, teams[other] == teams[place], apart[other]))

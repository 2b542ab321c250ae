"""Where the lanes lie in an editor, and which strip is under the mouse."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ...backend.world.choreography.choreography import BOTH
from ...backend.world.geometry.arrays import Array
from ..fight import fighters
from ..timeline.key_sets import HIT, ROOT
from ..timeline.range_drags import RANGES, RangeDrag, RangeId, frames_of, time_ranges
from ..timeline.strip_edits import END, FIRST, IMPACT, TOP, Drag
from ..timeline.strips import FLIGHT, Lane, Strip
from .crowd_lanes import ROWS as CROWD_ROWS
from .grab_strips import linked_strips, row_counts

STRIP_BAND, ROOT_BAND, RANGE_BAND = (0.1, 0.62), (0.66, 0.82), (0.85, 0.97)  # shares of a lane's height
FLIGHT_BAND = (0.65, 0.97)
_THINNEST, _USABLE, _LEGIBLE, _TALL, _TALLEST = 2, 14, 22, 30, 44  # pixels of a lane
_FOOT, _ABOVE = 14, 44  # pixels left for the scroll bar, and for the ruler with a row of keys
_MARKER_BAND = 42  # pixels at the foot, in which Blender draws the markers and takes their clicks
_ROW, _THIN_ROW = 14, 2  # pixels of a row of notes
TIME_BAND = (0.3, 1.3)  # in rows, above the top lane
OVER_ALL = -1  # in place of a fighter: above the top lane
_GRIP = 5  # pixels

Pixel = tuple[float, float]


@dataclass
class _Gesture:
    """What the mouse is in the middle of."""

    drag: Drag | None = None
    held: RangeDrag | None = None
    box: tuple[Pixel, Pixel] | None = None
    top: int = 0  # the first fighter in view, where not all lanes fit
    followed: int = -1  # the selected fighter, when it was last brought into view


gesture = _Gesture()


@dataclass(frozen=True)
class LaneLayout:
    left: float  # frames at the region's edges
    right: float
    width: float  # pixels
    foot: float
    lane: float
    scale: float = 1.0  # of the interface
    shown: range = range(2)  # the fighters in view, from the top down
    count: int = 2  # of all fighters
    rows: tuple[int, ...] = ()  # of notes, under each fighter's lane
    row: float = _ROW  # pixels

    @classmethod
    def of(cls, context: Any) -> "LaneLayout | None":
        """Lay the lanes out in the context's editor. Return None where it shows no lanes."""
        fight = context.scene.marionette
        region = context.region
        scale = context.preferences.system.ui_scale
        left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
        if not (fight.version and fight.show_spans and region.type == "WINDOW" and left < right):
            return None
        # In a low editor the lanes get thin, so that the ruler and a row of keys stay in view.
        rows = row_counts(context.scene)
        count = len(rows)
        room = region.height / scale - _ABOVE
        has_markers = bool(context.scene.timeline_markers) and context.space_data.show_markers
        below = _MARKER_BAND if has_markers else _FOOT
        row = _ROW if room - below >= 2 * _LEGIBLE else _THIN_ROW
        room -= row * (crowds_foot(context.scene) + CROWD_ROWS * len(fight.crowds))
        heights = [_LEGIBLE + row * each for each in rows]
        shown = _scrolled(context.scene, heights, room - below) if row == _ROW else range(count)
        room -= row * sum(rows[shown.start : shown.stop])
        lane = min(max((room - below) / max(len(shown), 1), _THINNEST), _TALLEST)
        foot = below if has_markers else min(max(room - len(shown) * _THINNEST, 0), below)
        return cls(left, right, region.width, scale * foot, scale * lane, scale, shown, count, rows, scale * row)

    @cached_property
    def _tops(self) -> Array:
        """Of each fighter's lane, and then the foot of the last one's notes."""
        heights = self.lane + self.row * np.array(self.rows or [0] * self.count)
        down = np.r_[0.0, np.cumsum(heights)]
        return self.foot + down[self.shown.stop] - down

    @property
    def top(self) -> float:
        return float(self._tops[self.shown.start])

    @property
    def has_room(self) -> bool:
        """For labels, and for the mouse."""
        return self.lane >= _USABLE * self.scale

    @property
    def is_tall(self) -> bool:
        return self.lane >= _TALL * self.scale

    @property
    def grip(self) -> float:
        """The frames within which the mouse catches an edge, and a dragged edge snaps."""
        return _GRIP * self.scale * (self.right - self.left) / self.width

    def x_of(self, frames: Any) -> Any:
        return (frames - self.left) * self.width / (self.right - self.left)

    def y_of(self, fighters: Any, shares: Any = 0.0) -> Any:
        """Of those shares of their lanes' height. Below 0, and OVER_ALL, they count rows."""
        own = self._tops[fighters] - self.lane + np.where(shares < 0, self.row, self.lane) * shares
        return np.where(fighters == OVER_ALL, self.top + self.row * shares, own)[()]

    def frame_at(self, x: float) -> float:
        return self.left + x * (self.right - self.left) / self.width

    def fighter_at(self, y: float) -> int | None:
        fighter = int((self._tops > y).sum()) - 1
        return fighter if self.has_room and fighter in self.shown else None

    def time_range_at(self, scene: Any, x: float, y: float) -> tuple[RangeId | None, str | None]:
        """Slow motion or the loop, and which of its edges is there."""
        frame, (low, high) = self.frame_at(x), (self.y_of(OVER_ALL, share) for share in TIME_BAND)
        for which in reversed(time_ranges(scene)) if self.has_room and low <= y <= high else ():
            first, last = frames_of(scene, which)
            gap, edge = min((abs(frame - first), FIRST), (abs(frame - last), END))
            if gap <= self.grip or first < frame < last:
                return which, edge if gap <= self.grip else None
        return None, None

    def band_of(self, strip: Strip) -> tuple[float, float]:
        if strip.row is not None:
            return note_band(strip.row)
        return {ROOT: ROOT_BAND, FLIGHT: FLIGHT_BAND}.get(strip.kind, STRIP_BAND)

    def range_at(self, scene: Any, fighter: int, x: float, y: float) -> tuple[RangeId | None, str | None]:
        """The lock or the reroll, and which of its edges is there. An edge is also caught from just below."""
        frame, name = self.frame_at(x), fighters.names_of(scene)[fighter]
        for kind in RANGES if y > self.y_of(fighter, STRIP_BAND[1]) else ():
            for index, held in reversed(list(enumerate(getattr(scene.marionette, kind)))):
                gap, edge = min((abs(frame - held.first), FIRST), (abs(frame - held.last), END))
                inside = held.first < frame < held.last and y > self.y_of(fighter, ROOT_BAND[1]) - self.scale
                if held.body in (BOTH, name) and (gap <= self.grip or inside):
                    return (kind, index), edge if gap <= self.grip else None
        return None, None

    def strip_at(self, lane: Lane, x: float, y: float, linked: Sequence[Strip] = ()) -> tuple[Strip | None, str | None]:
        """Return the strip at that pixel, if any, and which of its edges is there, if any.

        The `linked` strips are other fighters', and lie under this lane too.
        """
        frame = self.frame_at(x)
        strips = [each for each in lane.strips() if each.row is None]
        if (below := self.y_of(lane.fighter) - y) > 0:
            return self._note_at([each for each in (*lane.strips(), *linked) if each.row == below // self.row], frame)
        if y > self.y_of(lane.fighter, (STRIP_BAND[1] + ROOT_BAND[0]) / 2):
            near = (each for each in strips if each.kind == ROOT and abs(each.frame - frame) <= self.grip)
            flight = next((each for each in strips if each.kind == FLIGHT and each.first <= frame < each.end), None)
            return min(near, key=lambda each: abs(each.frame - frame), default=flight), None
        moves = [each for each in strips if each.kind != FLIGHT]
        strip = next((each for each in reversed(moves) if each.first <= frame < each.end), None)
        if strip is None:
            return None, None
        if strip.kind == HIT:
            return strip, self._border_at(strip, frame)
        grip = min(self.grip, (strip.end - strip.first) / 4)
        if frame < strip.first + grip:
            return strip, FIRST
        if frame > strip.end - grip:
            return strip, END
        return strip, None

    def _border_at(self, hit: Strip, frame: float) -> str | None:
        """Half of every phase is left for moving the hit as a whole."""
        borders = {name: getattr(hit, name) for name in (FIRST, TOP, IMPACT, END)}
        nearest = min(borders, key=lambda name: abs(borders[name] - frame))
        phase = next(end - first for first, end in pairwise(borders.values()) if frame < end)
        return nearest if abs(borders[nearest] - frame) < min(self.grip, phase / 4) else None

    def _note_at(self, notes: list[Strip], frame: float) -> tuple[Strip | None, str | None]:
        """A manner, and a note that is too short to have a middle, are only moved."""
        if notes and notes[0].is_manner:
            begun = [each for each in notes if each.first - self.grip <= frame <= each.end + self.grip]
            return max(begun, key=lambda each: each.first, default=None), None
        note = min(notes, key=lambda each: max(each.first - frame, frame - each.end), default=None)
        if note is None or not note.first - self.grip <= frame <= note.end + self.grip:
            return None, None
        gap, edge = min((abs(frame - note.first), FIRST), (abs(frame - note.end), END))
        return note, edge if gap <= self.grip < (note.end - note.first) / 3 else None

    def strips_in(self, lanes: list[Lane], box: tuple[Pixel, Pixel]) -> list[Strip]:
        (left, right), (bottom, top) = map(sorted, zip(*box, strict=True))

        def touches(strip: Strip, fighter: int) -> bool:
            low, high = (self.y_of(fighter, each) for each in self.band_of(strip))
            return self.x_of(strip.first) <= right and self.x_of(strip.end) >= left and low <= top and high >= bottom

        return [
            strip
            for lane in lanes
            if lane.fighter in self.shown
            for strip in (*lane.strips(), *linked_strips(lanes, lane.fighter))
            if touches(strip, lane.fighter)
        ]


def crowds_foot(scene: Any) -> float:
    """The rows above the top lane at which the crowds' lanes begin."""
    fight = scene.marionette
    if fight.loop or fight.slow:
        return TIME_BAND[1]
    return TIME_BAND[0] if fight.crowds else 0.0


def note_band(row: int) -> tuple[float, float]:
    return -row - 0.95, -row - 0.05


def _scrolled(scene: Any, heights: list[int], room: float) -> range:
    """The fighters in view, for lanes of at least those heights. A newly selected one is brought into view."""

    def first_to_show(last: int) -> int:
        return next((first for first in range(last) if sum(heights[first : last + 1]) <= room), max(last, 0))

    if sum(heights) > room and (selected := fighters.selected_place(scene)) != gesture.followed:
        gesture.top, gesture.followed = min(max(gesture.top, first_to_show(selected)), selected), selected
    top = min(max(gesture.top, 0), first_to_show(len(heights) - 1))
    fitting = sum(height <= room for height in accumulate(heights[top:]))
    return range(top, min(top + max(fitting, 1), len(heights)))

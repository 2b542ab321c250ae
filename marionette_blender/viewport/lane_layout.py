"""Where the lanes lie in an editor, and which strip is under the mouse."""

import math
from dataclasses import dataclass
from typing import Any

from ...backend.world.choreography.choreography import BOTH
from ..fight import fighters
from ..timeline.key_sets import HIT, ROOT
from ..timeline.range_drags import RANGES, RangeDrag, RangeId
from ..timeline.strip_edits import END, FIRST, Drag
from ..timeline.strips import Lane, Strip

STRIP_BAND, ROOT_BAND, RANGE_BAND = (0.1, 0.62), (0.66, 0.82), (0.85, 0.97)  # shares of a lane's height
_THINNEST, _USABLE, _LEGIBLE, _TALL, _TALLEST = 2, 14, 22, 30, 44  # pixels of a lane
_FOOT, _ABOVE = 14, 44  # pixels left for the scroll bar, and for the ruler with a row of keys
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

    @classmethod
    def of(cls, context: Any) -> "LaneLayout | None":
        """None where the editor shows no lanes."""
        fight, region, scale = context.scene.marionette, context.region, context.preferences.system.ui_scale
        left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
        if not (fight.version and fight.show_spans and region.type == "WINDOW" and left < right):
            return None
        # In a low editor the lanes get thin, so that the ruler and a row of keys stay in view.
        room, count = region.height / scale - _ABOVE, len(fighters.listed(context.scene))
        fitting = int((room - _FOOT) // _LEGIBLE)
        rows = min(count, fitting) if fitting >= 2 else count
        lane = min(max((room - _FOOT) / max(rows, 1), _THINNEST), _TALLEST)
        foot, top = min(max(room - rows * _THINNEST, 0), _FOOT), _scrolled(context.scene, rows, count)
        return cls(left, right, region.width, scale * foot, scale * lane, scale, range(top, top + rows), count)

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
        """Of those shares of their lanes' height."""
        return self.foot + self.lane * (self.shown.stop - 1 - fighters + shares)

    def frame_at(self, x: float) -> float:
        return self.left + x * (self.right - self.left) / self.width

    def fighter_at(self, y: float) -> int | None:
        fighter = self.shown.stop - 1 - math.floor((y - self.foot) / self.lane)
        return fighter if self.has_room and fighter in self.shown else None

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

    def strip_at(self, lane: Lane, x: float, y: float) -> tuple[Strip | None, str | None]:
        """And which of its edges is there, if any."""
        frame, strips = self.frame_at(x), lane.strips()
        if y > self.y_of(lane.fighter, (STRIP_BAND[1] + ROOT_BAND[0]) / 2):
            near = (each for each in strips if each.kind == ROOT and abs(each.frame - frame) <= self.grip)
            return min(near, key=lambda each: abs(each.frame - frame), default=None), None
        strip = next((each for each in reversed(strips) if each.first <= frame < each.end), None)
        if strip is None or strip.kind == HIT:
            return strip, None
        grip = min(self.grip, (strip.end - strip.first) / 4)
        return strip, FIRST if frame < strip.first + grip else END if frame > strip.end - grip else None

    def strips_in(self, lanes: list[Lane], box: tuple[Pixel, Pixel]) -> list[Strip]:
        (left, right), (bottom, top) = map(sorted, zip(*box, strict=True))

        def touches(strip: Strip) -> bool:
            low, high = (self.y_of(strip.fighter, each) for each in (ROOT_BAND if strip.kind == ROOT else STRIP_BAND))
            return self.x_of(strip.first) <= right and self.x_of(strip.end) >= left and low <= top and high >= bottom

        return [strip for lane in lanes if lane.fighter in self.shown for strip in lane.strips() if touches(strip)]


def _scrolled(scene: Any, rows: int, count: int) -> int:
    """The first fighter in view. A newly selected one is brought into view."""
    if rows < count and (selected := fighters.selected_place(scene)) != gesture.followed:
        gesture.top, gesture.followed = min(max(gesture.top, selected - rows + 1), selected), selected
    return min(max(gesture.top, 0), count - rows)

"""Where the lanes lie in an editor, and which strip is under the mouse."""

import math
from dataclasses import dataclass
from typing import Any

from ...backend.world.state import BODIES
from ..timeline.key_sets import HIT, ROOT
from ..timeline.strip_edits import END, FIRST, Drag
from ..timeline.strips import Lane, Strip

STRIP_BAND, ROOT_BAND = (0.14, 0.62), (0.68, 0.88)  # shares of a lane's height
_THINNEST, _USABLE, _TALL, _TALLEST = 4, 14, 30, 44  # pixels of a lane
_FOOT, _ABOVE = 14, 44  # pixels left for the scroll bar, and for the ruler with a row of keys
_GRIP = 5  # pixels

Pixel = tuple[float, float]


@dataclass
class _Gesture:
    """What the mouse is in the middle of."""

    drag: Drag | None = None
    box: tuple[Pixel, Pixel] | None = None


gesture = _Gesture()


@dataclass(frozen=True)
class LaneLayout:
    left: float  # frames at the region's edges
    right: float
    width: float  # pixels
    foot: float
    lane: float
    scale: float = 1.0  # of the interface

    @classmethod
    def of(cls, context: Any) -> "LaneLayout | None":
        """None where the editor shows no lanes."""
        fight, region, scale = context.scene.marionette, context.region, context.preferences.system.ui_scale
        left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
        if not (fight.version and fight.show_spans and region.type == "WINDOW" and left < right):
            return None
        # In a low editor the lanes get thin, so that the ruler and a row of keys stay in view.
        room = region.height / scale - _ABOVE
        lane = min(max((room - _FOOT) / len(BODIES), _THINNEST), _TALLEST)
        foot = min(max(room - len(BODIES) * _THINNEST, 0), _FOOT)
        return cls(left, right, region.width, scale * foot, scale * lane, scale)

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

    def y_of(self, lanes: Any) -> Any:
        return self.foot + self.lane * lanes

    def frame_at(self, x: float) -> float:
        return self.left + x * (self.right - self.left) / self.width

    def fighter_at(self, y: float) -> int | None:
        fighter = math.floor((y - self.foot) / self.lane)
        return fighter if self.has_room and 0 <= fighter < len(BODIES) else None

    def strip_at(self, lane: Lane, x: float, y: float) -> tuple[Strip | None, str | None]:
        """And which of its edges is there, if any."""
        frame, strips = self.frame_at(x), lane.strips()
        if y > self.y_of(lane.fighter + (STRIP_BAND[1] + ROOT_BAND[0]) / 2):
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
            low, high = (self.y_of(strip.fighter + each) for each in (ROOT_BAND if strip.kind == ROOT else STRIP_BAND))
            return self.x_of(strip.first) <= right and self.x_of(strip.end) >= left and low <= top and high >= bottom

        return [strip for lane in lanes for strip in lane.strips() if touches(strip)]

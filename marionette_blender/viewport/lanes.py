"""Draws the lanes in the Timeline and the Dope Sheet. Their picture is worked out once for each edit and view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import blf
import bpy
import numpy as np

from ...backend.world.geometry.arrays import Array
from ..data.rigs import shown_name
from ..fight import fighters
from .figures import BODY_COLOURS, Colour
from .lane_layout import OVER_ALL, ROOT_BAND, STRIP_BAND, LaneLayout, gesture
from .lane_marks import BACKDROP, Mark, marks
from .shapes import Boxes

__all__ = ["Mark", "draw", "marks", "picture_of"]
_ACTIVE, _BOX, _THUMB = (0.19, 0.19, 0.22, 0.96), (1.0, 1.0, 1.0, 0.15), (0.75, 0.75, 0.75, 1.0)
_POINTS, _WIDEST_NAME = 10.5, 110  # of the text, and pixels
_LANE_TOP = 0.97  # the share of a lane's height at which its backdrop ends
_BASELINE_DROP = 3.5  # pixels from the middle of a box down to the baseline of its text
_DIM = 0.7  # the opacity of a text that matters less


@dataclass(frozen=True)
class Picture:
    boxes: Boxes
    texts: list[tuple[float, float, str, float]]  # where each begins, its words and its opacity


class _MarkTable(NamedTuple):
    """Marks as arrays, so that all of them are laid out at once."""

    frames: Array  # (N, 2)
    heights: Array  # (N, 2) shares of a lane
    pads: Array  # (N, 1) pixels
    lanes: Array  # (N, 2) the fighters in whose lanes its foot and its top are
    colours: Array  # (N, 4)
    has_label: Array  # (N,)

    def followed_by(self, other: "_MarkTable") -> "_MarkTable":
        return _MarkTable(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


_known: list[Any] = []  # the last picture, after what it was made of
_tabled: list[Any] = []  # the last marks, and their table


def forget() -> None:
    _known.clear()
    _tabled.clear()


def picture_of(scene: Any, layout: LaneLayout) -> Picture:
    shown, names, active = marks(scene), fighters.names_of(scene), fighters.selected_place(scene)
    if not (_known and _known[0] is shown and _known[1] == (layout, active)):
        _known[:] = shown, (layout, active), _picture(shown, names, active, layout)
    return _known[2]


def draw() -> None:
    context = bpy.context
    if not (layout := LaneLayout.of(context)):
        return
    picture = picture_of(context.scene, layout)
    picture.boxes.draw()
    if gesture.box:
        Boxes(np.array([gesture.box], float).swapaxes(1, 2), [_BOX]).draw()
    blf.size(0, _POINTS * layout.scale)
    for x, y, words, opacity in picture.texts:
        blf.color(0, 1.0, 1.0, 1.0, opacity)
        blf.position(0, x, y, 0)
        blf.draw(0, words)


def _picture(every: tuple[Mark, ...], names: list[str], active: int, layout: LaneLayout) -> Picture:
    """Lay out the lanes' backdrops, the marks that are in view with their labels, and a plate for each name."""
    scale = layout.scale
    blf.size(0, _POINTS * scale)
    labels = [_fitting(shown_name(name), _WIDEST_NAME * scale) for name in names]
    widest_label = max((blf.dimensions(0, label)[0] for label in labels), default=0)
    plate_width = widest_label + 16 * scale if layout.has_room else 0.0

    rows = layout.rows or [0] * layout.count
    view = (layout.left, layout.right)
    backdrops = [
        Mark(own, view, (-rows[own], _LANE_TOP), _ACTIVE if own == active else BACKDROP, pad=0) for own in layout.shown
    ]
    if not (_tabled and _tabled[0] is every):
        _tabled[:] = every, _table_of(every)
    shown = (*backdrops, *every)
    table = _table_of(backdrops).followed_by(_tabled[1])
    boxes = _boxes_of(table, layout)
    firsts, ends = table.frames.T
    bottoms, tops = boxes[:, 1].T
    seen = (ends >= layout.left) & (firsts <= layout.right) & (tops > bottoms)

    texts = []
    labelled = np.flatnonzero(seen & table.has_label & layout.has_room).tolist()
    for index, ((start, end), (bottom, top)) in zip(labelled, boxes[labelled].tolist(), strict=True):
        mark = shown[index]
        is_clear = mark.body == OVER_ALL or mark.heights[1] < 0 or (layout.is_tall and mark.heights == STRIP_BAND)
        start = max(start, 0.0 if is_clear else plate_width) + 3 * scale
        if words := _fitting(mark.label, min(end, layout.width) - start):
            is_translucent = mark.colour[3] not in (0, 1)
            texts.append((start, (bottom + top) / 2 - _BASELINE_DROP * scale, words, _DIM if is_translucent else 1.0))

    plates: list[Any] = []
    colours: list[Colour] = []
    for own in layout.shown if layout.has_room else ():
        low = layout.y_of(own, ROOT_BAND[0] - 0.02 if layout.is_tall else 0.0)
        high = layout.y_of(own, _LANE_TOP)
        plates += [((0, plate_width), (low, high)), ((0, 4 * scale), (low, high))]
        colours += [(*(_ACTIVE if own == active else BACKDROP)[:3], 0.85), BODY_COLOURS[own]]
        baseline = (low + high) / 2 - _BASELINE_DROP * scale
        texts.append((9 * scale, baseline, labels[own], 1.0 if own == active else _DIM))
    if len(layout.shown) < layout.count:
        plates.append(_thumb(layout, plate_width))
        colours.append(_THUMB)
    tints = np.concatenate([table.colours[seen], np.reshape(colours, (-1, 4))])
    return Picture(Boxes(np.concatenate([boxes[seen], np.reshape(plates, (-1, 2, 2))]), tints), texts)


def _table_of(some: Sequence[Mark]) -> _MarkTable:
    lanes = [(mark.body, mark.body if mark.up_to is None else mark.up_to) for mark in some]
    return _MarkTable(
        frames=np.array([mark.frames for mark in some], float).reshape(-1, 2),
        heights=np.array([mark.heights for mark in some], float).reshape(-1, 2),
        pads=np.array([mark.pad for mark in some], float).reshape(-1, 1),
        lanes=np.array(lanes, int).reshape(-1, 2),
        colours=np.array([mark.colour for mark in some], float).reshape(-1, 4),
        has_label=np.array([bool(mark.label) for mark in some], bool),
    )


def _boxes_of(table: _MarkTable, layout: LaneLayout) -> Array:
    """Return each mark's left and right, then its bottom and top, as (N, 2, 2) pixels.

    What lies in lanes that are out of view has no height.
    """
    sides = layout.x_of(table.frames) + layout.scale * table.pads * [-1, 1]
    heights = layout.y_of(table.lanes, table.heights)
    heights = np.where(table.lanes == OVER_ALL, heights, np.clip(heights, layout.foot, layout.top))
    return np.stack([sides, heights], axis=1)


def _thumb(layout: LaneLayout, right: float) -> tuple[tuple[float, float], tuple[float, float]]:
    """A bar beside the names that shows which of the lanes are in view."""
    top, height = layout.top, layout.top - layout.foot
    low, high = (top - height * end / layout.count for end in (layout.shown.stop, layout.shown.start))
    return (right - 3 * layout.scale, right), (low, high)


def _fitting(words: str, pixels: float) -> str:
    """All of them, or as many as fit if that is three letters or more."""
    count = int(len(words) * pixels / max(blf.dimensions(0, words)[0], 1.0)) if pixels > 12 else 0
    return words[:count] if count >= min(len(words), 3) else ""

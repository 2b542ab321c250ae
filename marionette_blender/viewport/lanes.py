"""Draws the lanes in the Timeline and the Dope Sheet. Their picture is worked out once for each edit and view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Picture:
    boxes: Boxes
    texts: list[tuple[float, float, str, float]]  # where each begins, its words and its opacity


_known: list[Any] = []  # the last picture, after what it was made of
_tabled: list[Any] = []  # the last marks, and their numbers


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
    scale, view = layout.scale, (layout.left, layout.right)
    blf.size(0, _POINTS * scale)
    labels = [_fitting(shown_name(name), _WIDEST_NAME * scale) for name in names]
    named = max((blf.dimensions(0, label)[0] for label in labels), default=0) + 16 * scale if layout.has_room else 0.0
    rows = layout.rows or [0] * layout.count
    backdrops = [
        Mark(own, view, (-rows[own], 0.97), _ACTIVE if own == active else BACKDROP, pad=0) for own in layout.shown
    ]
    if not (_tabled and _tabled[0] is every):
        _tabled[:] = every, _table_of(every)
    table, shown = np.concatenate([_table_of(backdrops), _tabled[1]]), (*backdrops, *every)
    boxes, texts = _boxes_of(table[:, :7], layout), []
    seen = (table[:, 1] >= view[0]) & (table[:, 0] <= view[1]) & (boxes[:, 1, 1] > boxes[:, 1, 0])
    labelled = np.flatnonzero(seen & (table[:, -1] > 0) & layout.has_room).tolist()
    for index, ((start, end), (bottom, top)) in zip(labelled, boxes[labelled].tolist(), strict=True):
        mark = shown[index]
        is_clear = mark.body == OVER_ALL or mark.heights[1] < 0 or (layout.is_tall and mark.heights == STRIP_BAND)
        start = max(start, 0.0 if is_clear else named) + 3 * scale
        if words := _fitting(mark.label, min(end, layout.width) - start):
            texts.append((start, (bottom + top) / 2 - 3.5 * scale, words, 1.0 if mark.colour[3] in (0, 1) else 0.7))
    plates, colours = list[Any](), list[Colour]()
    for own in layout.shown if layout.has_room else ():
        low, high = layout.y_of(own, ROOT_BAND[0] - 0.02 if layout.is_tall else 0.0), layout.y_of(own, 0.97)
        plates += [((0, named), (low, high)), ((0, 4 * scale), (low, high))]
        colours += [(*(_ACTIVE if own == active else BACKDROP)[:3], 0.85), BODY_COLOURS[own]]
        texts.append((9 * scale, (low + high) / 2 - 3.5 * scale, labels[own], 1.0 if own == active else 0.7))
    if len(layout.shown) < layout.count:
        plates.append(_thumb(layout, named))
        colours.append(_THUMB)
    tints = np.concatenate([table[seen, 7:11], np.reshape(colours, (-1, 4))])
    return Picture(Boxes(np.concatenate([boxes[seen], np.reshape(plates, (-1, 2, 2))]), tints), texts)


def _table_of(some: Sequence[Mark]) -> Array:
    """(N, 12): frames, heights, pad, the lanes of its foot and its top, colour, and whether it has a label."""
    lanes = ((mark.body, mark.body if mark.up_to is None else mark.up_to) for mark in some)
    rows = [(*m.frames, *m.heights, m.pad, *own, *m.colour, bool(m.label)) for m, own in zip(some, lanes, strict=True)]
    return np.array(rows, float).reshape(-1, 12)


def _boxes_of(table: Array, layout: LaneLayout) -> Array:
    """(N, 2, 2) pixels. What lies in lanes that are out of view has no height."""
    frames, shares, pads, lanes = np.split(table, [2, 4, 5], axis=1)
    heights = layout.y_of(lanes.astype(int), shares)
    heights = np.where(lanes == OVER_ALL, heights, np.clip(heights, layout.foot, layout.top))
    return np.stack([layout.x_of(frames) + layout.scale * pads * [-1, 1], heights], axis=1)


def _thumb(layout: LaneLayout, right: float) -> tuple[tuple[float, float], tuple[float, float]]:
    """A bar beside the names that shows which of the lanes are in view."""
    top, height = layout.top, layout.top - layout.foot
    low, high = (top - height * end / layout.count for end in (layout.shown.stop, layout.shown.start))
    return (right - 3 * layout.scale, right), (low, high)


def _fitting(words: str, pixels: float) -> str:
    """All of them, or as many as fit if that is three letters or more."""
    count = int(len(words) * pixels / max(blf.dimensions(0, words)[0], 1.0)) if pixels > 12 else 0
    return words[:count] if count >= min(len(words), 3) else ""

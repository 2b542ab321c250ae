"""What each fighter's lane shows in the Timeline and the Dope Sheet: strips, paths, locks, problems and paint."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import blf
import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.choreography.choreography import BOTH
from ...backend.world.choreography.paths import pinned_spans
from ...backend.world.state import BODIES
from ..fight import takes
from ..fight.inspection import shown_report
from ..painting import canvas
from ..simulation import auto_simulate
from ..timeline import strip_edits
from ..timeline.key_sets import HIT, ROOT
from ..timeline.strips import CHOICE, Lane, Strip
from . import paths
from .figures import FAULT, SKY, WHITE, YELLOW, Colour
from .lane_layout import ROOT_BAND, STRIP_BAND, LaneLayout, gesture
from .shapes import draw_boxes

# Okabe and Ito's palette, which stays distinct for colour-blind viewers.
_ROLE_COLOURS = {
    "attack": (0.84, 0.37, 0.0),
    "dodge": (0.0, 0.55, 0.4),
    "travel": (0.0, 0.45, 0.7),
    "turn": (0.0, 0.45, 0.7),
    "guard": (0.25, 0.5, 0.7),
    "display": (0.68, 0.47, 0.0),
    "idle": (0.42, 0.42, 0.42),
}
_HURT = (0.7, 0.38, 0.56)
_BACKDROP, _ACTIVE, _STALE = (0.08, 0.08, 0.08, 0.94), (0.15, 0.15, 0.17, 0.94), (0.5, 0.5, 0.5, 0.3)
_PAINT, _OLD_PAINT = (0.34, 0.7, 0.9, 1.0), (0.84, 0.37, 0.0, 1.0)
_RECOVERY, _BOX = (0.0, 0.0, 0.0, 0.3), (1.0, 1.0, 1.0, 0.15)
_CHOSEN_OPACITY = 0.3
_FAILED = ("missed_hit", "unwanted_hit", "lost_key", "locked_key")
_known: list[Any] = []  # what the strips were last made of, and their marks


@dataclass(frozen=True)
class Mark:
    body: int
    frames: tuple[float, float]
    heights: tuple[float, float]  # shares of the lane
    colour: Colour
    label: str = ""
    pad: float = -0.5  # pixels added at either side


def marks(scene: Any) -> list[Mark]:
    """From the bottom layer to the top."""
    fight, drag, found = scene.marionette, gesture.drag, list[Mark]()
    problems = shown_report(scene).problems
    failed = {problem.frames[0] for problem in problems if problem.kind in _FAILED}
    with contextlib.suppress(MarionetteError):  # a pack or keys that cannot be read, which Simulate reports
        asked = (drag.lanes, drag.ids) if drag else (strip_edits.lanes_of(scene), set(strip_edits.selected))
        if _known[:1] != [(*asked, failed)]:
            _known[:] = [(*asked, failed), _lane_marks(*asked, failed)]
        found += [*_path_marks(scene), *_known[1]]
    found += [Mark(BODIES.index(each.body), each.frames, (0.0, 0.1), FAULT, pad=2) for each in problems]
    with contextlib.suppress(MarionetteError):  # no take, or a damaged one
        last = int(takes.load(scene).frames[-1])
        for first, end, old in canvas.painted_spans(scene, bpy.context.view_layer.depsgraph):
            found.append(Mark(len(BODIES), (first, end + 1), (0.0, 0.15), _OLD_PAINT if old else _PAINT, pad=0))
        if (stale := auto_simulate.stale_frame(scene)) is not None:
            frames = stale, max(stale, last) + 1
            found[:0] = [Mark(body, frames, (0.0, 1.0), _STALE, pad=0) for body in range(len(BODIES))]
    for ranges, colour in ((fight.rerolls, SKY), (fight.locks, YELLOW)):
        for each in ranges:
            bodies = [index for index, name in enumerate(BODIES) if each.body in (BOTH, name)]
            found += [Mark(body, (each.first, each.last), (0.9, 0.98), colour, pad=0.5) for body in bodies]
    return found


def _lane_marks(lanes: list[Lane], selected: Collection[strip_edits.StripId], failed: Collection[int]) -> list[Mark]:
    strips = [strip for lane in lanes for strip in lane.strips()]
    found = [mark for strip in strips for mark in _strip_marks(strip, strip.id in selected)]
    return found + [mark for strip in strips if strip.kind == HIT for mark in _hit_marks(strip, failed)]


def _strip_marks(strip: Strip, is_selected: bool) -> Iterator[Mark]:
    fighter, frames = strip.fighter, (strip.first, strip.end)
    if strip.kind == ROOT:
        yield Mark(fighter, frames, ROOT_BAND, WHITE if is_selected else SKY, pad=4 if is_selected else 3)
        return
    assert strip.action
    (low, high), colour = STRIP_BAND, _ROLE_COLOURS.get(strip.action.role, _HURT)
    if is_selected:
        yield Mark(fighter, frames, (low - 0.04, high + 0.04), WHITE, pad=1)
        yield Mark(fighter, frames, STRIP_BAND, (*_BACKDROP[:3], 1.0))
    yield Mark(fighter, frames, STRIP_BAND, (*colour, _CHOSEN_OPACITY if strip.kind == CHOICE else 1.0), strip.label)
    if strip.impact is not None:
        yield Mark(fighter, (strip.impact, strip.end), STRIP_BAND, _RECOVERY)
        yield Mark(fighter, (strip.impact, strip.impact), (low, low + 0.16), WHITE, pad=1)


def _hit_marks(strip: Strip, failed: Collection[int]) -> Iterator[Mark]:
    """A line from the attacker's strip to a block in the target's lane."""
    frames, colour, target = (strip.frame, strip.frame), FAULT if strip.frame in failed else WHITE, 1 - strip.fighter
    low, high = STRIP_BAND
    yield Mark(0, frames, (high, 1 + low), colour, pad=1)
    yield Mark(target, frames, (low - 0.06, low + 0.12) if target else (high - 0.12, high + 0.06), colour, pad=4)


def _path_marks(scene: Any) -> Iterator[Mark]:
    middle = sum(ROOT_BAND) / 2
    for fighter, keys in enumerate(paths.path_keys(scene)):
        for span in pinned_spans(keys):
            yield Mark(fighter, (span[0].frame, span[-1].frame), (middle - 0.03, middle + 0.03), SKY)


def draw() -> None:
    context = bpy.context
    if not (layout := LaneLayout.of(context)):
        return
    shown = [mark for mark in marks(context.scene) if mark.frames[1] >= layout.left and mark.frames[0] <= layout.right]
    active, scale = BODIES.index(context.scene.marionette.fighter), layout.scale
    lanes = [
        Mark(fighter, (layout.left, layout.right), (0.0, 0.98), _ACTIVE if fighter == active else _BACKDROP, pad=0)
        for fighter in range(len(BODIES))
    ]
    every = [*lanes, *shown]
    edges = layout.x_of(np.array([mark.frames for mark in every])) + scale * np.array([(-m.pad, m.pad) for m in every])
    heights = layout.y_of(np.array([(mark.heights[0] + mark.body, mark.heights[1] + mark.body) for mark in every]))
    draw_boxes(np.stack([edges, heights], axis=1), [mark.colour for mark in every])
    if gesture.box:
        draw_boxes(np.array([gesture.box], float).swapaxes(1, 2), [_BOX])
    if not layout.has_room:
        return
    blf.size(0, 10.5 * scale)
    named = 0.0 if layout.is_tall else max(blf.dimensions(0, name.title())[0] for name in BODIES) + 10 * scale
    for mark, (start, end), (bottom, top) in zip(every, edges.tolist(), heights.tolist(), strict=True):
        start = max(start, named) + 3 * scale
        if mark.label and (words := _fitting(mark.label, min(end, layout.width) - start)):
            _write(start, (bottom + top) / 2 - 3.5 * scale, words, 1.0 if mark.colour[3] == 1 else 0.7)
    for fighter, name in enumerate(BODIES):
        middle = sum(ROOT_BAND if layout.is_tall else STRIP_BAND) / 2
        _write(4 * scale, layout.y_of(fighter + middle) - 3.5 * scale, name.title(), 1.0 if fighter == active else 0.7)


def _fitting(words: str, pixels: float) -> str:
    """As much of them as fits, if that is three letters or more."""
    count = int(len(words) * pixels / blf.dimensions(0, words)[0]) if pixels > 12 else 0
    return words[:count] if count >= 3 else ""


def _write(x: float, y: float, text: str, opacity: float) -> None:
    blf.color(0, 1.0, 1.0, 1.0, opacity)
    blf.position(0, x, y, 0)
    blf.draw(0, text)

"""A lane per body at the foot of the Timeline and the Dope Sheet: actions, hits, locks, problems and paint."""

import contextlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...backend.errors import MarionetteError
from ...backend.world.choreography.choreography import BOTH
from ...backend.world.report.report import Report
from ...backend.world.report.spans import action_spans
from ...backend.world.state import BODIES
from ...backend.world.take.take import Take
from ..fight import takes
from ..fight.inspection import shown_report
from ..painting import canvas
from ..simulation import auto_simulate
from .figures import FAULT, SKY, WHITE, YELLOW, Colour

# Okabe and Ito's palette, which stays distinct for colour-blind viewers.
_ROLE_COLOURS = {
    "attack": (0.84, 0.37, 0.0),
    "dodge": (0.0, 0.62, 0.45),
    "travel": (0.0, 0.45, 0.7),
    "turn": (0.0, 0.45, 0.7),
    "guard": (0.34, 0.6, 0.8),
    "display": (0.8, 0.55, 0.0),
    "idle": (0.45, 0.45, 0.45),
}
_HURT = (0.7, 0.38, 0.56)
_BACKDROP, _STALE = (0.08, 0.08, 0.08, 0.9), (0.3, 0.3, 0.3, 0.75)
_PAINT, _OLD_PAINT = (0.34, 0.7, 0.9, 1.0), (0.84, 0.37, 0.0, 1.0)
_CHOSEN_OPACITY = 0.3
_LANE_PIXELS, _FOOT_PIXELS = 19, 14  # the foot leaves room for the scroll bar
_THIN_PIXELS, _ABOVE_PIXELS = 4, 44
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])


@dataclass(frozen=True)
class Mark:
    body: int
    frames: tuple[float, float]
    heights: tuple[float, float]  # shares of the lane
    colour: Colour
    label: str = ""
    pad: float = -0.5  # pixels added at either side


def marks(scene: Any) -> list[Mark]:
    fight = scene.marionette
    found: list[Mark] = []
    with contextlib.suppress(MarionetteError):  # no take, or a damaged one, which Simulate reports
        take = takes.load(scene)
        found += _take_marks(take, shown_report(scene))
        for first, last, old in canvas.painted_spans(scene, bpy.context.view_layer.depsgraph):
            found.append(Mark(len(BODIES), (first, last + 1), (0.0, 0.22), _OLD_PAINT if old else _PAINT, pad=0))
        if (stale := auto_simulate.stale_frame(scene)) is not None:
            frames = stale, max(stale, int(take.frames[-1])) + 1
            found += [Mark(body, frames, (0.0, 1.0), _STALE, pad=0) for body in range(len(BODIES))]
    for ranges, colour in ((fight.rerolls, SKY), (fight.locks, YELLOW)):
        for each in ranges:
            bodies = [index for index, name in enumerate(BODIES) if each.body in (BOTH, name)]
            found += [Mark(body, (each.first, each.last), (0.84, 1.0), colour, pad=0.5) for body in bodies]
    return found


@lru_cache(maxsize=4)
def _action_marks(take: Take) -> tuple[Mark, ...]:
    spans = [action_spans(take, body) for body in range(len(BODIES))]
    found = []
    for body, own in enumerate(spans):
        for span in own:
            colour = (*_ROLE_COLOURS.get(span.action.role, _HURT), 1.0 if span.keyed else _CHOSEN_OPACITY)
            found.append(Mark(body, (span.first, span.end), (0.0, 0.94), colour, span.action.name.replace("_", " ")))
        found += [Mark(body, (s.impact, s.impact), (0.0, 0.4), WHITE, pad=1) for s in own if s.impact is not None]
    return tuple(found)


def _take_marks(take: Take, report: Report) -> list[Mark]:
    found = list(_action_marks(take))
    found += [Mark(BODIES.index(p.body), p.frames, (0.0, 0.16), FAULT, pad=2) for p in report.problems]
    failed = {
        p.frames[0] for p in report.problems if p.kind in ("missed_hit", "unwanted_hit", "lost_key", "locked_key")
    }
    for hit in take.choreography.hits:
        colour = FAULT if hit.frame in failed else WHITE
        found.append(Mark(BODIES.index(hit.by), (hit.frame, hit.frame), (0.0, 1.0), colour, pad=2))
    return found


def draw() -> None:
    context = bpy.context
    region, scale = context.region, context.preferences.system.ui_scale
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    every = marks(context.scene) if context.scene.marionette.show_spans else []
    if not (shown := [mark for mark in every if mark.frames[1] >= left and mark.frames[0] <= right]):
        return
    # In a low editor the lanes get thin, so that the ruler and a row of keys stay in view.
    room = region.height / scale - _ABOVE_PIXELS
    lane = scale * float(np.clip((room - _FOOT_PIXELS) / len(BODIES), _THIN_PIXELS, _LANE_PIXELS))
    foot = scale * float(np.clip(room - len(BODIES) * _THIN_PIXELS, 0, _FOOT_PIXELS))
    edges = (np.array([mark.frames for mark in shown]) - left) * region.width / (right - left)
    edges += scale * np.array([(-mark.pad, mark.pad) for mark in shown])
    heights = foot + lane * np.array([(mark.heights[0] + mark.body, mark.heights[1] + mark.body) for mark in shown])
    boxes = np.vstack([[[(0, region.width), (foot, foot + len(BODIES) * lane)]], np.stack([edges, heights], axis=1)])
    corners = boxes[:, None, :, 0] + _SQUARE * (boxes[..., 1] - boxes[..., 0])[:, None]
    colours = np.repeat([_BACKDROP, *(mark.colour for mark in shown)], len(_SQUARE), axis=0)
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    arrays = {
        "pos": np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1))).astype(np.float32),
        "color": colours.astype(np.float32),
    }
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRIS", arrays).draw(shader)
    gpu.state.blend_set("NONE")

    if lane < 0.7 * _LANE_PIXELS * scale:
        return
    blf.size(0, 10.5 * scale)
    named = max(blf.dimensions(0, name.title())[0] for name in BODIES) + 10 * scale
    named *= bool(edges.min() < named)
    for mark, (start, end), (bottom, _) in zip(shown, edges.tolist(), heights.tolist(), strict=True):
        start = max(start, named) + 3 * scale
        if mark.label and start < min(region.width, end - 10) and blf.dimensions(0, mark.label)[0] < end - start:
            _write(start, bottom + 0.3 * lane, mark.label, 1.0 if mark.colour[3] == 1 else 0.7)
    for body, name in enumerate(BODIES):
        _write(4 * scale, foot + (body + 0.3) * lane, name.title(), 1.0)


def _write(x: float, y: float, text: str, opacity: float) -> None:
    blf.color(0, 1.0, 1.0, 1.0, opacity)
    blf.position(0, x, y, 0)
    blf.draw(0, text)

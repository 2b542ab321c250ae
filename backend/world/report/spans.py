"""A take's actions as spans of frames: for the timeline, and for turning the model's choices into keys."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from ..body.actions.action import Action
from ..planner.action_keys import keyed_cues
from ..state import STEP_RATE
from ..take.recording import action_starts, speed_and_delay
from ..take.take import Take


@dataclass(frozen=True)
class Span:
    first: float  # scene frames
    end: float
    action: Action
    keyed: bool  # by an action key, a hit or a reaction; otherwise the model, a path or a lock chose it
    locked: bool
    key_frame: int  # on which a key starts it
    impact: float | None  # the frame on which an attack strikes, if it gets that far


def action_spans(take: Take, body: int) -> list[Span]:
    timing = take.choreography
    cues = keyed_cues(take.choreography, take.cast, take.cast[body])
    locks = [lock.frames for lock in timing.locks if lock.holds(take.names[body])]
    starts = sorted({*action_starts(take, body).tolist(), *(step for step in cues if 0 <= step < timing.steps)})
    cued = sorted(cues)
    spans: list[Span] = []
    for start, end in zip(starts, [*starts[1:], timing.steps], strict=True):
        action = take.cast[body].actions.find(int(take.actions[start, body]))
        progress = take.progress[start:end, body]
        latest = bisect_right(cued, start) - 1
        cue = cues[cued[latest]] if latest >= 0 else None
        keyed = cue is not None and cue.action.id == action.id and (action.loops or start in (0, cued[latest]))
        keyed |= any(each.by == body and each.frame is not None and start < each.step < end for each in take.launches)
        speed, delay = speed_and_delay(action, progress[:3].tolist())
        if cue and keyed and cued[latest] == start:
            speed, delay = cue.speed, cue.delay
        impact = None
        if action.impact:
            strikes = start + delay + (action.impact.progress - progress[0]) * action.seconds * STEP_RATE / speed
            if cue and keyed and (cue.hold or cue.phases):
                strikes = float(np.interp(action.impact.progress, progress, range(start, end), right=end))
            impact = timing.frame_at(strikes) if start <= strikes < end else None
        locked = any(math.floor(timing.step_at(a)) <= start <= timing.step_at(b) for a, b in locks)
        first = round(timing.frame_at(start + delay), 3) if delay else timing.frame_at(start)
        if spans:
            spans[-1] = replace(spans[-1], end=min(first, spans[-1].end))
        spans.append(Span(first, timing.frames[1] + 1, action, keyed, locked, math.ceil(round(first, 6)), impact))
    return [span for span in spans if span.key_frame <= timing.frames[1]]  # the last step may lie beyond the last frame

"""A take's actions as spans of frames: for the timeline, and for turning the model's choices into keys."""

import math
from dataclasses import dataclass

from ..body.actions import Action
from ..planner.planner import keyed_cues
from ..state import BODIES, STEP_RATE
from ..take.recording import action_starts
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
    timing, cues = take.choreography, keyed_cues(take.choreography, take.cast, take.cast[body])
    locks = [lock.frames for lock in timing.locks if BODIES[body] in lock.bodies]
    starts = sorted({*action_starts(take, body).tolist(), *(step for step in cues if 0 <= step < timing.steps)})
    spans = []
    for start, end in zip(starts, [*starts[1:], timing.steps], strict=True):
        action, progress = take.cast[body].actions.find(int(take.actions[start, body])), take.progress[start:end, body]
        cued = max((step for step in cues if step <= start), default=None)
        cue = None if cued is None else cues[cued]
        keyed = cue is not None and cue.action.id == action.id and (action.loops or cued == start or start == 0)
        impact = None
        if action.impact:
            gain = progress[1] - progress[0] if len(progress) > 1 else 1 / (action.seconds * STEP_RATE)
            strikes = start + (action.impact.progress - progress[0]) / max(gain, 1e-9)
            impact = timing.frame_at(strikes) if start <= strikes < end else None
        locked = any(math.floor(timing.step_at(a)) <= start <= timing.step_at(b) for a, b in locks)
        frames = timing.frame_at(start), min(timing.frame_at(end), timing.frames[1] + 1)
        spans.append(Span(*frames, action, keyed, locked, timing.key_frame(start), impact))
    return [span for span in spans if span.key_frame <= timing.frames[1]]  # the last step may lie beyond the last frame

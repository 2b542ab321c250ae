"""What happens in a take and when, for a game's sounds, effects and hit boxes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..take.take import Take
from .problems import HitResult
from .spans import action_spans

EVENTS_VERSION = 1


def events_of(
    take: Take, hits: Sequence[HitResult], frames: tuple[int, int], cuts: Mapping[int, str] | None = None
) -> list[dict[str, Any]]:
    """Those on `frames`, in order, with seconds from the first of them. An action that is under way starts at 0.

    `cuts` names the camera that takes over on a frame.
    """
    (first, last), timing, events = frames, take.choreography, []

    def add(kind: str, frame: float, body: str, **details: Any) -> None:
        if first <= round(frame, 6) <= last:
            moment = {"time": round((frame - first) / timing.fps, 6), "frame": round(frame, 3)}
            events.append({"type": kind, **moment, "body": body, **details})

    for index, (body, played) in enumerate(zip(take.cast, take.bodies, strict=True)):
        for span in (span for span in action_spans(take, index) if span.end > first):
            start = max(span.first, first)
            seconds = round((min(span.end, last) - start) / timing.fps, 6)
            add("action", start, body.name, action=span.action.name, seconds=seconds, keyed=span.keyed)
            if span.impact is not None and span.action.impact:
                add("impact", span.impact, body.name, action=span.action.name, part=span.action.impact.part)
        for step, leg in np.argwhere(played.planted[1:] & ~played.planted[:-1]).tolist():
            add("footstep", timing.frame_at(step + 1), body.name, foot=body.skeleton.names[body.skeleton.toes[leg]])
    keyed = (hit for hit in timing.hits if take.frames[0] <= hit.frame <= take.frames[-1])
    for hit, result in zip(keyed, hits, strict=False):
        add("hit", hit.frame, hit.by, part=hit.part, landed=result.landed, gap=round(result.gap, 4))
    for frame, camera in (cuts or {}).items():
        add("cut", frame, "", camera=camera)
    return sorted(events, key=lambda event: event["time"])

"""Gives a frame to each beat that has no time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from ...errors import ChoreographyError
from .beat import Beat
from .cast import Cast
from .schedule import Schedule


def spaced(beats: Sequence[Beat], cast: Cast, first_frame: int, fps: float) -> tuple[list[Beat], Schedule]:
    """Return the beats, each with its frame, and their schedule. A written time is never moved.

    A beat without one comes as soon as it can be reached. Those that would overrun a written time are drawn together.
    """
    comfortable = _comfortable_gaps(beats, cast, fps)
    frames: list[int] = []
    waiting: list[int] = []  # the gaps before the beats since the last written time
    for beat, gap in zip(beats, comfortable, strict=True):
        waiting.append(gap)
        if beat.frame is not None:
            frames += _fitted(waiting, frames[-1] if frames else first_frame, beat)
            waiting = []
    for gap in waiting:
        frames.append((frames[-1] if frames else first_frame) + gap)

    schedule = Schedule(cast)
    timed = [replace(beat, frame=frame) for beat, frame in zip(beats, frames, strict=True)]
    for beat, frame in zip(timed, frames, strict=True):
        schedule.add(beat, (frame - first_frame) / fps)
    return timed, schedule


def _comfortable_gaps(beats: Sequence[Beat], cast: Cast, fps: float) -> list[int]:
    """Return the frames from each beat's predecessor to itself, if none had a time."""
    schedule = Schedule(cast)
    gaps: list[int] = []
    elapsed = 0
    for beat in beats:
        gap = max(math.ceil(schedule.earliest(beat) * fps) - elapsed, min(len(gaps), 1))
        elapsed += gap
        gaps.append(gap)
        schedule.add(beat, elapsed / fps)
    return gaps


def _fitted(gaps: Sequence[int], start: int, last: Beat) -> list[int]:
    """Return the frames of the beats after the frame `start`, of which only the `last` has a written time."""
    assert last.frame is not None
    room = last.frame - start
    if len(gaps) > 1 and room < len(gaps):
        raise ChoreographyError(f"{last.where}: its time leaves no room for the beats before it; give it a later one")
    share = min(room / max(sum(gaps), 1), 1.0)
    return [*(start + round(share * elapsed) for elapsed in accumulate(gaps[:-1])), last.frame]

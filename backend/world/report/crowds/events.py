"""The events of a take's extras: their actions, impacts, footsteps and contacts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...geometry import axes
from ...take.extras import Extra, blow_fields
from ...take.recording import starts_of_actions
from ...take.take import Take

_AT_IMPACT = 1e-4  # of an attack's progress. An extra's impact falls exactly on a step


class Event(NamedTuple):
    kind: str
    frame: float
    body: str
    details: dict[str, Any]


def extra_events(take: Take, frames: tuple[int, int], z_up: bool) -> Iterator[Event]:
    """As a named fighter has them. Some lie outside the `frames`; an action that is under way begins on the first."""
    timing, extras = take.choreography, take.extras
    step_frames = [timing.frame_at(step) for step in range(timing.steps + 1)] if extras else []
    for extra in extras:
        yield from _actions(take, extra, step_frames, frames)
        skeleton, planted = extra.body.skeleton, extra.planted[: timing.steps]
        for step, leg in np.argwhere(planted[1:] & ~planted[:-1]).tolist():
            yield Event("footstep", step_frames[step + 1], extra.name, {"foot": skeleton.names[skeleton.toes[leg]]})
    for blow in blow_fields(extras, timing.steps, 0):
        point, normal = (axes.to_blender if z_up else np.array)([blow["point"], blow["normal"]]).round(4).tolist()
        struck = {"on": extras[blow["on"]].name, "part": blow["part"], "outcome": blow["outcome"]}
        details = struck | {"point": point, "normal": normal, "speed": round(blow["speed"], 3)}
        yield Event("contact", step_frames[int(blow["step"])], extras[blow["by"]].name, details)


def _actions(take: Take, extra: Extra, step_frames: list[float], frames: tuple[int, int]) -> Iterator[Event]:
    steps, actions = take.choreography.steps, extra.body.actions
    ids = extra.battle.actions[:steps, extra.place]
    progress = extra.battle.progress[:steps, extra.place]
    starts = starts_of_actions(actions, ids, progress).tolist()
    for first, end in zip(starts, [*starts[1:], steps], strict=True):
        action = actions.find(int(ids[first]))
        if step_frames[end] > frames[0]:
            begins = max(step_frames[first], frames[0])
            seconds = round((min(step_frames[end], frames[1]) - begins) / take.choreography.fps, 6)
            yield Event("action", begins, extra.name, {"action": action.name, "seconds": seconds, "keyed": False})
        if action.impact:
            for step in first + np.flatnonzero(np.abs(progress[first:end] - action.impact.progress) < _AT_IMPACT):
                details = {"action": action.name, "part": action.impact.part}
                yield Event("impact", step_frames[step], extra.name, details)

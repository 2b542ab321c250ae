"""Writes a schedule as ordinary keys. Between its beats a fighter is keyed to wait, so it adds no blows of its own."""

import math
from collections.abc import Sequence
from itertools import zip_longest

from ..body.actions.action import FREE
from ..choreography.choreography import ActionKey, Hit, TargetKey
from ..choreography.grabs import Grab
from ..state import STEP_RATE
from .beat import Beat
from .cast import Cast
from .schedule import ScheduledGrab, Stretch

_HANDOVER = 1 / STEP_RATE  # seconds before a one-shot's end at which the wait begins, so that no free step lies between
_SHORTEST_WAIT = 1 / STEP_RATE  # seconds. A key any nearer to a wind-up would replace the attack


def hit_keys(beats: Sequence[Beat], cast: Cast) -> tuple[Hit, ...]:
    return tuple(
        Hit(beat.frame, cast.name(beat.by), beat.action.name, beat.part, beat.reaction, cast.name(beat.target))
        for beat in beats
        if beat.is_hit and beat.frame is not None
    )


def grab_keys(grabs: Sequence[ScheduledGrab], cast: Cast, fps: float) -> tuple[Grab, ...]:
    keys = []
    for beat, seconds, to in grabs:
        assert beat.hold and beat.frame is not None
        frames = beat.frame, beat.frame + max(round(seconds * fps), 1)
        keys.append(Grab(frames, cast.name(beat.by), cast.name(beat.target), beat.hold.grip, to, beat.hold.throw))
    return tuple(keys)


def action_keys(stretches: Sequence[Stretch], idle: str, frames: tuple[int, int], fps: float) -> tuple[ActionKey, ...]:
    """Return one fighter's keys. `idle` is the action in which it waits. After the last frame it is free again."""
    first, last = frames
    actions: dict[int, str] = {}
    if not stretches or stretches[0].begins >= _SHORTEST_WAIT:
        actions[first] = idle
    for stretch, following in zip_longest(stretches, stretches[1:]):
        if stretch.is_keyed:
            actions[first + max(round(stretch.begins * fps), 0)] = stretch.action.name
        ends = stretch.ends if stretch.action.loops else stretch.ends - _HANDOVER
        wait = math.ceil(round(ends * fps, 6))
        has_room = following is None or wait / fps + _SHORTEST_WAIT <= following.begins
        if has_room and stretch.action.role not in ("fall", "death"):
            actions[first + wait] = idle
    actions[last + 1] = FREE
    return tuple(ActionKey(frame, action) for frame, action in sorted(actions.items()))


def target_keys(stretches: Sequence[Stretch], cast: Cast, first_frame: int, fps: float) -> tuple[TargetKey, ...]:
    """Return the keys that turn a fighter to its next opponent once it has done with the last. A pair needs none."""
    if len(cast.fighters) <= 2:
        return ()
    targets: dict[int, str] = {}
    facing, free_at = None, 0.0
    for stretch in stretches:
        if stretch.facing not in (None, facing):
            facing = stretch.facing
            seconds = max(min(free_at, stretch.begins), 0.0)
            targets[first_frame + round(seconds * fps)] = cast.name(stretch.facing)
        free_at = stretch.ends
    return tuple(TargetKey(frame, name) for frame, name in sorted(targets.items()))

"""A fighter played by hand in real time. What is played becomes action keys, which give the same fight again."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ..world.body.actions import FREE
from ..world.choreography.choreography import ActionKey, Choreography
from ..world.choreography.fighters import find_fighter
from ..world.state import BODIES, HUNTER, STEP_RATE
from .run import Run

_MOST_LEAD = STEP_RATE // 2  # steps by which the fight may be ahead of what the player sees


@dataclass
class Pad:
    """What the player's hands are doing. Another thread writes it."""

    stance: str = ""  # the loop that is held; empty for the idle one
    pressed: deque[str] = field(default_factory=lambda: deque(maxlen=2))  # one-shots, waiting their turn
    stopped: bool = False
    shown: int | None = None  # the frame that the player sees, if the client says


def driven_place(choreography: Choreography, name: str | None = None) -> int:
    """That of the fighter with this name; with none, of the first hunter, or else of the first fighter."""
    if name:
        return find_fighter(name, choreography.names, "drive: ")
    return next((place for place, each in enumerate(choreography.roster) if each.body == BODIES[HUNTER]), 0)


def without_keys_from(choreography: Choreography, frame: int, fighter: str | None = None) -> Choreography:
    """The choreography to drive in: from `frame` on the fighter has no action keys."""
    step, body = math.floor(choreography.step_at(frame)), driven_place(choreography, fighter)
    earlier = tuple(key for key in choreography.tracks[body].actions if choreography.step_at(key.frame) < step)
    return choreography.with_track(body, actions=earlier)


def drive(run: Run, frame: int, pad: Pad, watch: Callable[[Run], None], fighter: str | None = None) -> list[ActionKey]:
    """Play from `frame` until the pad stops or the fight ends. The last key frees the fighter again."""
    start, body = run.choreography, driven_place(run.choreography, fighter)
    actions = run.cast[body].actions
    first, due, held = math.floor(start.step_at(frame)), 0.0, None
    keys: list[ActionKey] = []
    while not run.done and not (pad.stopped and keys):
        step, key_frame = run.step, start.key_frame(run.step)
        if keys and pad.shown is not None and step > max(start.step_at(pad.shown), first) + _MOST_LEAD:
            watch(run)  # a slow viewport slows the fight, or a key would land seconds after what it answers
            time.sleep(0.2 / STEP_RATE)
            continue
        if step >= first and math.floor(start.step_at(key_frame)) == step:
            busy = held is not None and not held.loops and run.plan.commands[step][body].action.held
            wanted = (
                None if busy else actions.find(pad.pressed.popleft() if pad.pressed else pad.stance or actions.idle.id)
            )
            if wanted and not (wanted.loops and wanted is held):
                held = wanted
                keys.append(ActionKey(key_frame, wanted.name))
                run.replan(start.with_track(body, actions=(*start.tracks[body].actions, *keys)))
        run.advance()
        watch(run)
        if run.step > first:
            due = max(due + (run.step - step) / STEP_RATE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
    # A one-shot that is under way hands back by itself.
    return [*keys, ActionKey(start.key_frame(run.step), FREE)] if held and held.loops else keys

"""A fighter played by hand in real time. What is played becomes action keys, which give the same fight again."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ..world.body.actions.action import FREE, Action
from ..world.choreography.choreography import ActionKey, Choreography
from ..world.choreography.fighters import find_fighter
from ..world.state import BODIES, HUNTER, STEP_RATE
from .run import Run

_MOST_LEAD = STEP_RATE // 2  # steps by which the fight may be ahead of what the player sees
_WAITING = 0.2 / STEP_RATE  # seconds between two looks at whether the player has caught up


@dataclass
class Pad:
    """What the player's hands are doing. Another thread writes it."""

    stance: str = ""  # the loop that is held; empty for the idle one
    pressed: deque[str] = field(default_factory=lambda: deque(maxlen=2))  # one-shots, waiting their turn
    stopped: bool = False
    shown: int | None = None  # the frame that the player sees, if the client says


def driven_place(choreography: Choreography, name: str | None = None) -> int:
    """The index of the fighter with this name. With none, it is that of the first hunter, or else 0."""
    if name:
        return find_fighter(name, choreography.names, "drive: ")
    return next((place for place, each in enumerate(choreography.roster) if each.body == BODIES[HUNTER]), 0)


def without_keys_from(choreography: Choreography, frame: int, fighter: str | None = None) -> Choreography:
    """The choreography to drive in: from `frame` on the fighter has no action keys."""
    step = math.floor(choreography.step_at(frame))
    body = driven_place(choreography, fighter)
    earlier = tuple(key for key in choreography.tracks[body].actions if choreography.step_at(key.frame) < step)
    return choreography.with_track(body, actions=earlier)


def drive(run: Run, frame: int, pad: Pad, watch: Callable[[Run], None], fighter: str | None = None) -> list[ActionKey]:
    """Play from `frame` until the pad stops or the fight ends. Returns the keys, which leave the fighter free."""
    start = run.choreography
    body = driven_place(start, fighter)
    first = math.floor(start.step_at(frame))
    due = 0.0  # the time at which the next step should be played
    keyed: Action | None = None
    keys: list[ActionKey] = []
    while not run.done and not (pad.stopped and keys):
        step = run.step
        if keys and pad.shown is not None and step > max(start.step_at(pad.shown), first) + _MOST_LEAD:
            watch(run)  # a slow viewport slows the fight, or a key would land seconds after what it answers
            time.sleep(_WAITING)
            continue
        key_frame = start.key_frame(step)
        can_be_keyed = step >= first and math.floor(start.step_at(key_frame)) == step
        if can_be_keyed and (wanted := _next_action(run, body, pad, keyed)):
            keyed = wanted
            keys.append(ActionKey(key_frame, wanted.name))
            run.replan(start.with_track(body, actions=(*start.tracks[body].actions, *keys)))
        run.advance()
        watch(run)
        if run.step > first:
            due = max(due + (run.step - step) / STEP_RATE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
    if keyed and keyed.loops:  # a one-shot that is under way hands back by itself
        keys.append(ActionKey(start.key_frame(run.step), FREE))
    return keys


def _next_action(run: Run, body: int, pad: Pad, last_keyed: Action | None) -> Action | None:
    """The action that the pad asks for on the run's next step. None while a one-shot plays, or a loop just goes on."""
    if last_keyed and not last_keyed.loops and run.plan.commands[run.step][body].action.held:
        return None
    actions = run.cast[body].actions
    wanted = actions.find(pad.pressed.popleft() if pad.pressed else pad.stance or actions.idle.id)
    return None if wanted.loops and wanted is last_keyed else wanted

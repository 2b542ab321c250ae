"""The keyboard as a fighter's controls. It keeps facing its target, as in a game that is locked on to one."""

import json
from typing import Any

import bpy

from ...backend.errors import BackendError
from ...backend.progress import Task
from ...backend.world.body.actions.action_set import ActionSet
from ...backend.world.choreography.choreography import ActionKey
from ..fight import fighters
from ..service import jobs
from ..service.http_client import Address, request
from ..timeline import keying
from .tasks import Arrivals, Order, restoring, simulating

# By direction key: the gait, the gait with Shift, and the roll.
_MOVES = {
    "W": ("walk", "run", "roll"),
    "S": ("backpedal", "run_back", "roll_back"),
    "A": ("strafe_left", "run_left", "roll_left"),
    "D": ("strafe_right", "run_right", "roll_right"),
}
_ONE_SHOTS = {
    "J": "slash",
    "K": "heavy",
    "L": "stab",
    "U": "backhand",
    "I": "uppercut",
    "O": "heavy_spin",
    "P": "parry",
}
_GUARD, _ROLL, _SHIFTS = "G", "SPACE", ("LEFT_SHIFT", "RIGHT_SHIFT")
HELP = "W A S D move, Shift run, Space roll, G guard, J K L U I O attack, P parry.  Enter keeps it, Esc drops it"


def _controls(actions: ActionSet) -> dict[str, str]:
    """By the shipped hunter's names, the actions to play. Another body's stand in by their roles."""
    own = {action.name: action.name for action in actions}
    gaits = sorted((each for each in actions.with_role("travel") if each.velocity[1] > 0), key=lambda each: each.speed)
    attacks = [each for each in actions.with_role("attack") if each.name not in _ONE_SHOTS.values()]
    stand_ins = {
        "idle": actions.idle,
        **dict(zip(("walk", "run"), gaits[:1] + gaits[-1:], strict=False)),
        **dict(zip(("roll",), actions.with_role("dodge"), strict=False)),
        **dict(zip((name for name in _ONE_SHOTS.values() if name not in own), attacks, strict=False)),
    }
    return {name: action.name for name, action in stand_ins.items()} | own


class Driver:
    """One drive, from the current frame. Unless a `body` is named, it is of the selected fighter."""

    def __init__(self, scene: Any, depsgraph: Any, body: str = "") -> None:
        order = Order.of(scene, depsgraph)
        self._place = fighters.place_of(scene, body or scene.marionette.fighter)
        self._order = order.revised(drive_from=scene.frame_current, driven=order.choreography.names[self._place])
        self._known = _controls(order.cast[self._place].actions)
        self._arrivals = Arrivals(self._order, seconds=0.0)
        self._down: list[str] = []
        self._pressed: list[str] = []
        self._sent: dict[str, Any] = {}
        self._stop = False
        self._shown = scene.frame_current
        self._input: tuple[Address, str] | None = None
        self._sending: Task[bytes] | None = None
        self._failure: Exception | None = None

    def start(self) -> None:
        jobs.start(self._task(), jobs.DRIVING)

    def stop(self) -> None:
        self._stop = True

    @property
    def playing(self) -> bool:
        return jobs.is_busy() and jobs.status.subject == jobs.DRIVING

    def key(self, name: str, down: bool) -> None:
        if down and name not in self._down:
            action = _MOVES[self._direction or "W"][2] if name == _ROLL else _ONE_SHOTS.get(name)
            self._pressed += [self._known[action]] if action and action in self._known else []
            self._down.append(name)
        elif not down and name in self._down:
            self._down.remove(name)

    def send(self) -> None:
        """Tell the backend what has changed, in order and without waiting. The job's own turns can be redraws apart."""
        while self._input and not self._failure:
            if not self._sending:
                message: Any = {"stance": self._stance, "pressed": self._pressed, "stop": self._stop}
                message["shown"] = self._shown
                if message == self._sent:
                    return
                self._sent, self._pressed = {**message, "pressed": []}, []
                address, path = self._input
                self._sending = request(address, "POST", path, json.dumps(message).encode())
            try:
                if not next(self._sending):
                    return
            except StopIteration:
                self._sending = None
            except (OSError, BackendError) as error:
                self._failure = error

    @property
    def _direction(self) -> str | None:
        return next((name for name in reversed(self._down) if name in _MOVES), None)

    @property
    def _stance(self) -> str:
        """Return the name of the looping action that the keys which are held down ask for."""
        idle = self._known["idle"]
        if _GUARD in self._down:
            return self._known.get("guard", idle)
        if not self._direction:
            return idle
        gait, gait_with_shift, _ = _MOVES[self._direction]
        running = any(shift in self._down for shift in _SHIFTS)
        return self._known.get(gait_with_shift if running else gait, idle)

    def _meanwhile(self, address: Address, job: dict[str, Any]) -> Task[None]:
        self._input = address, f"/v1/jobs/{job['id']}/input"
        self.send()
        if self._failure:
            raise self._failure
        yield from self._arrivals(address, job)
        if job["stage"] == "Driving" and self._arrivals.last_frame is not None:
            self._order.scene.frame_set(self._arrivals.last_frame)
            self._shown = self._arrivals.last_frame
            self.send()

    def _task(self) -> Task[None]:
        with restoring(self._order):
            reply = yield from self._order.running("/v1/drive", self._meanwhile, wait=0.02)
            played, scene = json.loads(reply), self._order.scene
            first, end = played["frames"]
            later = {key.frame for key in self._order.choreography.tracks[self._place].actions if key.frame >= end}
            keys = [ActionKey(**key) for key in played["actions"] if key["frame"] not in later]
            keying.replace_actions(scene, self._order.choreography.names[self._place], first, end - 1, keys)
            order = Order.of(scene, bpy.context.evaluated_depsgraph_get())
            jobs.status.subject = order.digest
            yield from simulating(order, "Drive")

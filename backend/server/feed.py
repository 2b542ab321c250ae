"""What passes between a client and a job while it runs: rows and pictures as they arrive, and a driver's input."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..archives import pack_arrays
from ..errors import BackendError
from ..simulation.drive import Pad
from ..simulation.run import Run
from ..world.body.actions.action_set import ActionSet
from ..world.body.bodies import Bodies
from ..world.body.skeleton import ROOT
from ..world.geometry.arrays import Array
from ..world.state import BODIES, HUNTER, STATE_SIZE

_BATCH = 16  # pictures


class FedRow(NamedTuple):
    """What a client is told of one step while the job runs."""

    state: Array
    roots: Array  # (fighters, 3) in the world


@dataclass
class Feed:
    first: int = 0  # the step of the first row
    rows: list[FedRow] = field(default_factory=list)
    pictures: list[tuple[int, bytes] | None] = field(default_factory=list)  # None once they have been collected
    pad: Pad = field(default_factory=Pad)
    actions: ActionSet | None = None  # those of the fighter that is driven

    def follow(self, run: Run) -> None:
        self.first = run.first
        for row in run.rows[len(self.rows) :]:
            roots = np.array([points[ROOT] for points in row.points])
            self.rows.append(FedRow(row.state, roots))

    def rows_since(self, count: int) -> bytes:
        """Pack the rows that follow the first `count`. Before any has arrived, the arrays are shaped for a pair."""
        rows = self.rows[count:]
        state_size, fighters = STATE_SIZE, len(BODIES)
        if self.rows:
            state_size = len(self.rows[0].state)
            fighters = len(self.rows[0].roots)
        state = np.reshape([row.state for row in rows], (-1, state_size))
        roots = np.reshape([row.roots for row in rows], (-1, fighters, 3))
        return pack_arrays({"first": self.first + count, "state": state, "roots": roots})

    def pictures_since(self, count: int) -> bytes:
        """The next few PNG files, named by frame. Asking shows that those before have arrived, so they are dropped."""
        for index in range(min(count, len(self.pictures))):
            self.pictures[index] = None
        waiting = filter(None, self.pictures[count : count + _BATCH])
        return pack_arrays({str(frame): np.frombuffer(png, np.uint8) for frame, png in waiting})

    def play(self, message: bytes, cast: Bodies) -> None:
        actions = self.actions or cast[HUNTER].actions
        try:
            fields, find = json.loads(message), actions.find
            stance = find(fields.get("stance", self.pad.stance or actions.idle.id))
            pressed = [*map(find, fields.get("pressed", []))]
            shown = int(fields["shown"]) if "shown" in fields else self.pad.shown
        except (ValueError, AttributeError, TypeError, RecursionError, OverflowError) as error:
            raise BackendError(
                'the input is malformed; send {"stance": NAME, "pressed": [NAME], "stop": false}'
            ) from error
        self.pad.stance, self.pad.shown = stance.name, shown
        self.pad.pressed.extend(action.name for action in pressed)
        self.pad.stopped |= bool(fields.get("stop"))

"""All extras of a running battle, as arrays."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..state import STEP_RATE
from ..terrain.terrain import Terrain
from .battlefield import Battlefield
from .clocks import Clocks
from .muster import Muster

NOBODY = -1
TRUNK_BALLS = 6  # that stand for a trunk and a head
MARKS = TRUNK_BALLS + 2  # at which a blow can be aimed: those, and two knees
_LONG_AGO = 1000  # steps
_RECOVERY_SECONDS = 6.0  # in which effort fades to a third


@dataclass(frozen=True)
class Arena:
    """What stays the same on every step."""

    muster: Muster
    terrain: Terrain  # without its movers
    fields: list[Battlefield]  # by crowd
    temperature: float

    def is_open(self, who: Array, points: Array) -> Array:
        """Whether the extras `who` (K,) may stand at their `points` (K, ..., 3)."""
        is_open = np.zeros(points.shape[:-1], bool)
        crowds = self.muster.crowd[who]
        for crowd in np.unique(crowds):
            is_open[crowds == crowd] = self.fields[crowd].is_open(points[crowds == crowd])
        return is_open


class Roots:
    def __init__(self, places: Array) -> None:
        count = len(places)
        self.place = places
        self.yaw = np.zeros(count)
        self.slope = np.zeros((count, 3))  # metres that the ground rises for a metre along each axis
        self.velocity = np.zeros((count, 3))  # its own last step, in the world
        self.motion = np.zeros((count, 4))  # its last (x, y, z, turn), in its own frame
        self.last_motion = np.zeros((count, 4))

    def paces(self, leg_lengths: Array) -> Array:
        """Metres a second that the feet cover. Turning on the spot takes steps too."""
        x, _, z, turn = self.motion.T
        return (np.hypot(x, z) + 0.4 * leg_lengths * np.abs(turn)) * STEP_RATE


class Recoils:
    """Each extra's last blow."""

    def __init__(self, count: int) -> None:
        self.bearing = np.zeros(count)  # the way that it went
        self.strength = np.zeros(count)  # about 1 between equals
        self.height = np.zeros(count)  # as a share of the body's
        self.distance = np.zeros(count)  # metres that the root gives way
        self.age = np.full(count, _LONG_AGO)


class Host:
    """Everything that changes."""

    def __init__(self, muster: Muster, places: Array) -> None:
        count = len(muster)
        self.step = 0
        self.roots = Roots(places)
        self.clocks = Clocks(muster)
        self.recoils = Recoils(count)
        self.is_present = np.ones(count, bool)  # false once it has left to be a named fighter
        self.is_dead = np.zeros(count, bool)
        self.is_at_rest = np.zeros(count, bool)  # dead, and never to move again
        self.hurt = np.zeros(count)  # it dies at 1
        self.effort = np.zeros(count)
        self.manners = np.zeros((count, 4))  # in the order of MANNERS
        self.target = np.full(count, NOBODY)
        self.is_marching = np.zeros(count, bool)  # whether its route has it, and not ActionGPT
        self.march = np.zeros((count, 3))  # the step that its route asks for
        self.heading = np.zeros(count)  # and the yaw
        self.lunged = np.zeros(count)  # metres, since its attack began
        self.gaze = np.zeros((2, count))  # radians to the left, on this step and the last
        self.marks = np.repeat(places[:, None], MARKS, axis=1)  # (N, MARKS, 3), as last posed
        self.mark_radii = np.zeros((count, MARKS))
        self.trunks = self.marks[:, :TRUNK_BALLS]  # these two are views
        self.trunk_radii = self.mark_radii[:, :TRUNK_BALLS]
        self.guards = np.zeros((count, 2, 3))  # the ends of what it would guard with

    def begin_step(self, step: int, is_present: Array, manners: Array) -> None:
        self.step = step
        self.is_present = is_present
        self.manners = manners
        self.recoils.age += 1
        self.effort += (self.clocks.plays("attack") - self.effort / _RECOVERY_SECONDS) / STEP_RATE

    @property
    def is_fighting(self) -> Array:
        return self.is_present & ~self.is_dead

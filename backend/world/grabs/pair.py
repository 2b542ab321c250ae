"""The two fighters of one grab on one step, and how far along it they are."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..body.bridge import Pose
from ..body.grips.anchors import Bones
from ..body.grips.grasp import Grasp
from ..body.skeleton import Skeleton
from ..choreography.paths import place
from ..fighters.setting import Setting
from ..fighters.state import Fighters, RawPose, place_shaped_pose, shaped_pose
from ..geometry.arrays import Array
from ..geometry.rotations import ramp
from ..planner.editing import steps_for
from ..planner.grabs.planning import grasp_in
from ..solver.ground import ground_height
from ..solver.solver import bones_of
from ..state import STEP_RATE
from ..take.grabs import Fate, PlayedGrab

# Steps, for a leg of a metre:
REACH_STEPS = 11  # in which the holder reaches out
PARTING_STEPS = 12  # in which both go back to their own poses
STRUGGLE_STEPS = 10  # in which a struggle builds up
_STRUGGLE_RATES = np.array([2.3, 3.1, 1.7, 4.3])  # radians a second of its four swings, which never fall in step


@dataclass(frozen=True)
class Pair:
    setting: Setting
    fighters: Fighters
    grab: PlayedGrab
    step: int

    @cached_property
    def grasp(self) -> Grasp:
        return grasp_in(self.grab, self.setting.bodies)

    @property
    def holder(self) -> Skeleton:
        return self.setting.skeletons[self.grab.by]

    @property
    def held(self) -> Skeleton:
        return self.setting.skeletons[self.grab.on]

    def steps(self, for_a_metre: float) -> int:
        """That something takes the holder."""
        return steps_for(self.setting.bodies[self.grab.by], for_a_metre)

    @property
    def is_holding(self) -> bool:
        """Whether it has taken hold on an earlier step, and has not let go."""
        return self.grab.holds_on(self.step)

    @property
    def is_hanging(self) -> bool:
        return self.is_holding and self.grasp.lifts

    @property
    def is_let_go(self) -> bool:
        return self.step > self.grab.last

    @property
    def share(self) -> float:
        """From 0 to 1, how far the holder's pose is the grab's."""
        grab = self.grab
        last = grab.seizes if grab.fate == Fate.MISSED else grab.last
        share = ramp(self.step, grab.seizes - self.steps(REACH_STEPS), grab.seizes)
        return share if self.step <= last else 1 - ramp(self.step, last, last + self.steps(PARTING_STEPS))

    @property
    def held_share(self) -> float:
        """The same for the other's, who answers only once it has been seized."""
        grab = self.grab
        return self.share * grab.has_held * ramp(self.step, grab.seizes, grab.seizes + self.steps(STRUGGLE_STEPS))

    @property
    def mass_share(self) -> float:
        """That the held one has of the two."""
        return self.held.volume / (self.held.volume + self.holder.volume)

    @cached_property
    def struggle(self) -> Array:
        """Four smooth swings from -1 to 1. Each grab begins them elsewhere."""
        phases = _phases_of(abs(self.grab.seizes), self.grab.by)
        seconds = (self.step - self.grab.seizes) / STEP_RATE / math.sqrt(self.held.leg_length)
        return self.held_share * np.sin(_STRUGGLE_RATES * seconds + phases)

    @property
    def landing(self) -> Array | None:
        """The ground at the grab's `to`. With no height, that is the floor which the carrier is on or over."""
        if self.grab.to is None:
            return None
        x, y, z = np.nan_to_num(place(self.grab.to), nan=self.fighters.roots.place[self.grab.carrier, 1]).tolist()
        ground = ground_height(self.setting.solvers[self.grab.carried].floor, x, z, y)
        return np.array([x, y if math.isnan(ground) else ground, z])

    def pose(self, index: int) -> Pose:
        return shaped_pose(self.fighters.roots, self.fighters.postures, index)

    def bones(self, index: int) -> Bones:
        return bones_of(self.setting.skeletons[index], self.pose(index))

    def reshape(self, index: int, pose: Pose, contacts: Array | None = None) -> None:
        """Make that one fighter's shaped pose."""
        postures = self.fighters.postures
        contacts = postures.shaped[index].contacts if contacts is None else contacts
        postures.shaped[index] = RawPose(pose.hips, np.ascontiguousarray(pose.rotations), contacts)
        place_shaped_pose(self.setting, self.fighters.roots, postures, index)

    def attacking(self, index: int, joint: int | None = None) -> float:
        """The share of a fighter's pose that attacks have, or only those that strike with what a `joint` carries."""
        skeleton, share = self.setting.skeletons[index], 0.0
        for playing, own in self.fighters.actions.playing[index].layers:
            impact = playing.action.impact
            if impact and (joint is None or skeleton.ancestry[skeleton.names.index(impact.part), joint]):
                share += own
        return share


@lru_cache(maxsize=64)
def _phases_of(seizes: int, by: int) -> Array:
    """Radians at which the swings of a grab's struggle begin."""
    return np.random.default_rng([seizes, by]).uniform(0, math.tau, len(_STRUGGLE_RATES))

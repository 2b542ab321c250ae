"""Every fighter's steps as arrays: those that a run has kept of an earlier take, and those that it has played."""

import math

import numpy as np

from ..world.body.bodies import layout_of
from ..world.body.bridge import Pose, world_points
from ..world.body.skeleton import ROOT
from ..world.finish.finishing import Played
from ..world.finish.steps import Steps
from ..world.geometry.arrays import Array
from ..world.planner.locks import with_locked_contacts
from ..world.take.aloft import ALOFT_SIZE, aloft_column
from ..world.take.recording import aloft_of
from ..world.take.take import Contact, Take
from .dropped_weapons import empty_handed_steps
from .grab_records import grabs_of
from .handling import with_grasps
from .rollout import Row
from .run import Run


class PlayedSteps:
    """Its arrays have room for the whole fight. A filled row never changes, so another thread may read it."""

    def __init__(self, run: Run, base: Take | None) -> None:
        """The steps before the run's first are those of `base`."""
        self._run = run
        self._base = base
        self._count = run.first
        steps, fighters = run.choreography.steps, len(run.cast)
        self.state = np.zeros((steps, layout_of(run.cast).size), np.float32)
        self.actions = np.zeros((steps, fighters), np.int32)
        self.progress = np.zeros((steps, fighters))
        self.aloft = np.zeros((steps, fighters, ALOFT_SIZE))
        self._fighters = [_OwnSteps(steps, len(body.skeleton.names), len(body.skeleton.legs)) for body in run.cast]
        self._roots = list(run.origins)  # to which the bridge has come
        if base:
            self._keep(base, slice(run.first))

    def so_far(self) -> Played:
        """Take in the run's new rows, and return all that has been played."""
        run = self._run
        if rows := run.rows[self._count - run.first :]:
            self._add(rows)
        steps = [self._steps_of(index) for index in range(len(run.cast))]
        return Played(with_grasps(run, steps), steps, self._contacts(), grabs_of(run, self._base))

    def _keep(self, base: Take, kept: slice) -> None:
        self.state[kept] = base.state[kept]
        self.actions[kept] = base.actions[kept]
        self.progress[kept] = base.progress[kept]
        self.aloft[kept] = aloft_of(base)[kept]
        for index, (own, theirs) in enumerate(zip(self._fighters, base.bodies, strict=True)):
            self._bridge(index, kept)
            own.points[kept] = theirs.points[kept]
            own.hips[kept] = theirs.pose.hips[kept]
            own.rotations[kept] = theirs.pose.rotations[kept]
            own.planted[kept] = theirs.planted[kept]

    def _add(self, rows: list[Row]) -> None:
        """A fighter's joints come from the state through the bridge, but locked ones are copied."""
        new = slice(self._count, self._count + len(rows))
        self.state[new] = [row.state for row in rows]
        self.actions[new] = [[now.action.id for now in row.playing] for row in rows]
        self.progress[new] = [[now.progress for now in row.playing] for row in rows]
        self.aloft[new] = [row.aloft for row in rows]
        for index, own in enumerate(self._fighters):
            self._bridge(index, new)
            own.hips[new] = [row.poses[index].hips for row in rows]
            own.rotations[new] = [row.poses[index].rotations for row in rows]
            own.planted[new] = [row.planted[index] for row in rows]
            for step, row in enumerate(rows, new.start):
                if self._run.plan.commands[step][index].locked:
                    own.points[step] = row.points[index]
        self._count = new.stop

    def _bridge(self, index: int, steps: slice) -> None:
        """Work out a fighter's joints on the next steps."""
        points = world_points(self.state[steps], self._roots[index], index, layout_of(self._run.cast))
        self._fighters[index].points[steps] = points
        self._roots[index] = points[-1, ROOT]

    def _steps_of(self, index: int) -> Steps:
        own, played = self._fighters[index], slice(self._count)
        points = own.points[played]
        actions, progress = self.actions[played, index], self.progress[played, index]
        return Steps(
            body=self._run.cast[index],
            pose=Pose(points[:, ROOT], own.hips[played], own.rotations[played]),
            points=points,
            planted=own.planted[played],
            actions=actions,
            progress=progress,
            is_empty_handed=empty_handed_steps(self._run, index, actions, progress),
            is_on_wings=aloft_column(self.aloft[played, index], "spread") > 0,
        )

    def _contacts(self) -> tuple[Contact, ...]:
        run, base = self._run, self._base
        kept = [each for each in base.contacts if math.ceil(each.step) < run.first] if base else []
        found = [each for row in run.rows for each in row.contacts]
        return (*kept, *with_locked_contacts(found, run.plan.locked, run.choreography, run.first))


class _OwnSteps:
    def __init__(self, steps: int, joints: int, legs: int) -> None:
        self.points: Array = np.zeros((steps, joints, 3))
        self.hips: Array = np.zeros((steps, 3))
        self.rotations: Array = np.zeros((steps, joints, 4), np.float32)
        self.planted: Array = np.zeros((steps, legs), bool)

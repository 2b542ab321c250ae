"""A plan being played, from the start or from part of the way through an earlier take."""

import math
from collections.abc import Callable

import numpy as np

from ..networks.dynamics import Dynamics
from ..world.body.skeleton import ROOT
from ..world.choreography.choreography import Choreography
from ..world.grabs.course import still_holding
from ..world.missiles.striking import still_flying
from ..world.planner.carries import Fetches
from ..world.planner.changes import first_affected_step, outside_hits
from ..world.planner.commands import Command, Plan, Replay
from ..world.planner.locks import Sources
from ..world.planner.planner import plan
from ..world.take.recording import recorded_steps, searches_of
from ..world.take.take import Take
from ..world.terrain.terrain import Terrain
from .fetching import kept_fetches
from .hit_alignment import align_hit
from .rollout import Rollout, Row
from .snapshots import History, Snapshots

_SNAPSHOT_STEPS = 5  # between two snapshots, at least
_SNAPSHOTS_PER_RUN = 100  # at most
_REPLAYED_STEPS = 24  # at least, so that the rules have settled too


def _nothing() -> None:
    pass


class Run:
    """`rows` begin at step `first`. The steps before it are those of `base`."""

    def __init__(
        self,
        dynamics: Dynamics,
        choreography: Choreography,
        terrain: Terrain,
        sources: Sources,
        base: Take | None = None,
        snapshots: Snapshots | None = None,
        latest: int | None = None,
        fetches: Fetches | None = None,
    ) -> None:
        """With `latest`, the run begins no later than that step, whatever is affected.

        `fetches` say where props are picked up. By default they are those of the steps that are kept of `base`.
        """
        self._dynamics = dynamics
        self._terrain = terrain
        self._sources = sources
        self._snapshots = snapshots
        self.cast = dynamics.cast_of(choreography)
        self.plays_own_falls = dynamics.needs_pair(self.cast)
        self.choreography = choreography
        self.plan = plan(choreography, self.cast, terrain, sources)
        self.first = first_affected_step(base, choreography, self.cast, terrain, self.plan) if base else 0
        if latest is not None:
            self.first = outside_hits(max(min(self.first, latest), 0), self.plan)
        if fetches is None and base:
            fetches, self.first = kept_fetches(base, choreography, self.first, self.plan)
        self.fetches = dict(fetches or {})
        if self.fetches:
            self.plan = plan(choreography, self.cast, terrain, sources, self.fetches)
        self.rows: list[Row] = []
        self._last_snapshot = self.first
        if base and self.first:
            self.origins = base.origins
            self._history = History(choreography, terrain, self.origins)
            keys = []  # under which a snapshot after each of the kept steps would be found
            for state, searches in zip(base.state[: self.first], searches_of(base), strict=False):
                self._history.add(state, searches)
                keys.append(self._history.key)
            if not self.done:
                self._rollout = self._from_snapshot(base, keys) or self._from_rows(base)
        else:
            self._rollout = Rollout(dynamics, choreography, terrain, self.plan)
            self.origins = self._rollout.origins
            self._history = History(choreography, terrain, self.origins)

    @property
    def step(self) -> int:
        """The next one to be played."""
        return self.first + len(self.rows)

    @property
    def done(self) -> bool:
        return self.step >= self.choreography.steps

    def advance(self, before_step: Callable[[], None] = _nothing) -> None:
        """Play one step, or all that lead up to a hit. `before_step` is called for each, and may raise to cancel."""
        self._rollout, rows = self._play(self._rollout, self.step, before_step)
        for row in rows:
            self._history.add(row.state, row.searches)
        self.rows += rows
        spacing = max(_SNAPSHOT_STEPS, math.ceil(self.choreography.steps / _SNAPSHOTS_PER_RUN))
        if self._snapshots and self.step >= self._last_snapshot + spacing:
            self._snapshots.keep(self._history, self._rollout)
            self._last_snapshot = self.step

    def replan(self, choreography: Choreography) -> None:
        """Go on under action keys that differ only from the next step on."""
        self.choreography = choreography
        self.plan = plan(choreography, self.cast, self._terrain, self._sources, self.fetches)

    def _play(self, rollout: Rollout, step: int, before_step: Callable[[], None]) -> tuple[Rollout, list[Row]]:
        """Play a step, or all the steps of a hit that begins on it. Returns the rollout after them, and their rows."""
        strike = self.plan.strikes_by_first_step.get(step)
        if strike is None:
            before_step()
            return rollout, [rollout.advance(self.plan.commands[step])]
        commands = self.plan.commands[step : strike.last + 1]
        return align_hit(rollout, self.cast, self._terrain, strike, commands, before_step)

    def _from_snapshot(self, base: Take, keys: list[bytes]) -> Rollout | None:
        """The last snapshot, played on to `first`; None if there is none, or it no longer leads to the stored rows."""
        step, rollout = self._last_snapshot_among(keys)
        if rollout is None:
            if self.first > _REPLAYED_STEPS:
                return None
            # So near the start, playing from there costs no more than replaying the rows.
            step, rollout = 0, Rollout(self._dynamics, self.choreography, self._terrain, self.plan)
        while step < self.first:
            rollout, rows = self._play(rollout, step, _nothing)
            if not np.array_equal([row.state for row in rows], base.state[step : step + len(rows)]):
                return None
            step += len(rows)
        return rollout if step == self.first else None

    def _last_snapshot_among(self, keys: list[bytes]) -> tuple[int, Rollout | None]:
        """The latest rollout that is kept under one of the steps' `keys`, and the step that it plays next."""
        for step in range(len(keys), 0, -1) if self._snapshots else ():
            if self._snapshots and (rollout := self._snapshots.find(keys[step - 1], self.choreography, self._terrain)):
                return step, rollout
        return 0, None

    def _from_rows(self, base: Take) -> Rollout:
        """A rollout whose networks and rules have just seen the stored rows before `first`."""
        window = max(self._dynamics.config.action.window, self._dynamics.config.pose.window)
        steps = range(max(self.first - max(window // 2, _REPLAYED_STEPS), 0), self.first)
        tracks = [recorded_steps(base, body, self.choreography, steps) for body in range(len(base.bodies))]
        roots = np.array([body.points[steps.start - 1, ROOT] for body in base.bodies]) if steps.start else base.origins
        start = Plan(roots, np.array([track[0].yaw for track in tracks]), [])
        rollout = Rollout(self._dynamics, self.choreography, self._terrain, start, steps.start)
        for step, row in zip(steps, zip(*tracks, strict=True), strict=True):
            planned = zip(row, self.plan.commands[step], strict=True)
            rollout.advance([Command(replay=Replay(recorded), manner=own.manner) for recorded, own in planned])
        rollout.flying = still_flying(base.launches, base.contacts, self.first)
        rollout.grabs = still_holding(base.grabs, self.first)
        return rollout

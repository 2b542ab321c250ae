"""From a choreography to a take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress, silent
from ..world.body.bodies import layout_of
from ..world.body.bridge import Pose, world_points
from ..world.body.skeleton import ROOT
from ..world.choreography.choreography import Choreography, Lock
from ..world.geometry.arrays import Array
from ..world.motion.finishing import Stepped, finish_take
from ..world.planner.locks import KEPT, Sources, with_locked_contacts
from ..world.planner.loops import OPENING
from ..world.solver.compiling import compiling_reported
from ..world.take.take import LIKELIEST, NetworkOutputs, Take, near_terrain
from ..world.terrain.terrain import Terrain
from .run import Run
from .snapshots import Snapshots


def simulate(
    dynamics: Dynamics,
    choreography: Choreography,
    terrain: Terrain,
    progress: Progress = silent,
    *,
    sources: Sources | None = None,
    base: Take | None = None,
    keep_from: int | None = None,
    snapshots: Snapshots | None = None,
    watch: Callable[[Run], None] | None = None,
) -> Take:
    """`sources` are the takes that the locks name.

    With a `base`, its rows are kept up to the first step that differs and, with `keep_from`, again from that frame on.
    `snapshots` of earlier runs make the result the same as a full run's. `watch` is called as rows arrive.
    """
    played, sources = choreography, dict(sources or {})
    if base and keep_from is not None and max(keep_from, base.frames[0]) <= base.frames[-1]:
        rest = Lock((max(keep_from, int(base.frames[0])), int(base.frames[-1])), KEPT)
        played, sources[KEPT] = replace(choreography, locks=(*choreography.locks, rest)), base
    with dynamics.threads_for(played), compiling_reported(progress):
        if played.loop:  # the way back is planned from how the fight opens
            snapshots = snapshots or Snapshots()
            run = Run(dynamics, replace(played, loop=False), terrain, sources, base, snapshots)
            base = sources[OPENING] = _played(run, terrain, base, progress, None)
        run = Run(dynamics, played, terrain, sources, base, snapshots)
        return replace(_played(run, terrain, base, progress, watch), choreography=choreography)


def _played(
    run: Run, terrain: Terrain, base: Take | None, progress: Progress, watch: Callable[[Run], None] | None
) -> Take:
    steps = run.choreography.steps - run.first
    while not run.done:
        run.advance(lambda: progress("Simulating", len(run.rows) / steps))
        if watch:
            watch(run)
    return _take_of(run, terrain, base, progress)


def simulate_variations(
    dynamics: Dynamics,
    choreography: Choreography,
    terrain: Terrain,
    seeds: Sequence[int],
    progress: Progress = silent,
    *,
    sources: Sources | None = None,
) -> list[Take]:
    """A take for each seed, which is the one that the seed gives alone."""
    takes: list[Take] = []

    def report(stage: str, share: float) -> None:
        progress(stage, (len(takes) + share) / len(seeds))

    for seed in seeds:
        takes.append(simulate(dynamics, replace(choreography, seed=seed), terrain, report, sources=sources))
    return takes


def _take_of(run: Run, terrain: Terrain, base: Take | None, progress: Progress) -> Take:
    base = base if run.first else None  # it may be of another cast

    def joined(stored: Any, new: list) -> Array:
        return np.array([*(() if stored is None else stored[: run.first]), *new])

    cast, state = run.cast, joined(base and base.state, [row.state for row in run.rows])
    actions = joined(base and base.actions, [[now.action.id for now in row.playing] for row in run.rows])
    shares = joined(base and base.progress, [[now.progress for now in row.playing] for row in run.rows])
    planted = [
        joined(base and base.bodies[index].planted, [row.planted[index] for row in run.rows])
        for index in range(len(cast))
    ]
    hips = [
        joined(base and base.bodies[index].pose.hips, [row.poses[index].hips for row in run.rows])
        for index in range(len(cast))
    ]
    rotations = [
        joined(base and base.bodies[index].pose.rotations, [row.poses[index].rotations for row in run.rows])
        for index in range(len(cast))
    ]
    locked = [
        {
            step: row.points[index]
            for step, row in enumerate(run.rows, run.first)
            if run.plan.commands[step][index].locked
        }
        for index in range(len(cast))
    ]
    kept = [each for each in base.contacts if math.ceil(each.step) < run.first] if base else []
    contacts = (
        *kept,
        *with_locked_contacts(
            [each for row in run.rows for each in row.contacts], run.plan.locked, run.choreography, run.first
        ),
    )
    outputs, run.rows = _network_outputs(run, state, base), []  # the rows are nearly as large as the take will be
    steps = []
    for index in range(len(cast)):
        points = world_points(state, run.origins[index], index, layout_of(cast))
        if base:
            points[: run.first] = base.bodies[index].points[: run.first]
        for step, held in locked[index].items():
            points[step] = held
        dead = np.isin(actions[:, index], [action.id for action in cast[index].actions.with_role("death")])
        steps.append(Stepped(Pose(points[:, ROOT], hips[index], rotations[index]), points, planted[index], dead))
    return Take(
        run.choreography,
        cast,
        near_terrain(terrain, [body.points for body in steps]),
        state,
        run.origins,
        actions.astype(np.int32),
        shares,
        run.choreography.scene_frames,
        finish_take(run.choreography, cast, terrain, run.plan, steps, actions, base, run.first, progress, contacts),
        outputs,
        contacts,
    )


def _network_outputs(run: Run, state: Array, base: Take | None) -> NetworkOutputs:
    """Kept rows that were stored without it get their own pose, and no chances."""
    shape = (len(state), len(run.cast), LIKELIEST)
    outputs = NetworkOutputs(
        state[:, layout_of(run.cast).pose_columns].astype(np.float16),
        np.zeros(shape, np.int32),
        np.zeros(shape, np.float16),
    )
    for name, kept in vars(base.network_outputs).items() if base and base.network_outputs else ():
        getattr(outputs, name)[: run.first] = kept[: run.first]
    for step, row in enumerate(run.rows, run.first):
        outputs.raw_pose[step] = row.raw_pose
        for index, (body, chances) in enumerate(zip(run.cast, row.chances, strict=True)):
            if not chances.any():
                outputs.likeliest[step, index] = row.playing[index].action.id
                continue
            best = np.argsort(-chances, kind="stable")[:LIKELIEST]
            outputs.likeliest[step, index, : len(best)] = [body.actions.actions[each].id for each in best]
            outputs.chances[step, index, : len(best)] = chances[best]
    return outputs

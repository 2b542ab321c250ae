"""From a choreography to a take."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from ..devices import threads_for
from ..progress import Progress, silent
from ..world.body.bridge import world_points
from ..world.choreography.choreography import Choreography, Lock
from ..world.geometry.arrays import Array
from ..world.motion.finishing import Stepped, finish_take, scene_frames
from ..world.planner.locks import KEPT, Sources
from ..world.state import POSE_COLUMNS, root_rotation
from ..world.take.take import LIKELIEST, NetworkOutputs, Take, near_terrain
from ..world.terrain.terrain import Terrain
from .networks import Dynamics
from .rollout import Play, play_together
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
    with threads_for(dynamics):
        run = Run(dynamics, played, terrain, sources, base, snapshots)
        while not run.done:
            play_together(
                [run.advancing()], lambda: progress("Simulating", len(run.rows) / (choreography.steps - run.first))
            )
            if watch:
                watch(run)
        return replace(_take_of(run, terrain, base, progress), choreography=choreography)


def simulate_variations(
    dynamics: Dynamics,
    choreography: Choreography,
    terrain: Terrain,
    seeds: Sequence[int],
    progress: Progress = silent,
    *,
    sources: Sources | None = None,
) -> list[Take]:
    """A take for each seed. They step together, which is several times quicker than one after another."""

    def playing(run: Run) -> Play[None]:
        while not run.done:
            yield from run.advancing()

    def report() -> None:
        progress("Simulating", sum(run.step for run in runs) / (len(runs) * choreography.steps))

    with threads_for(dynamics) as threads, ThreadPoolExecutor(threads) as pool:
        first = Run(dynamics, choreography, terrain, dict(sources or {}))
        runs = [first.reseeded(seed) for seed in seeds]
        play_together([playing(run) for run in runs], report)
        # These arrays are large enough for numpy to free the interpreter.
        return list(pool.map(lambda run: _take_of(run, terrain, None, progress), runs))


def _take_of(run: Run, terrain: Terrain, base: Take | None, progress: Progress) -> Take:
    def joined(stored: Any, new: list) -> Array:
        return np.array([*(() if stored is None else stored[: run.first]), *new])

    cast, state = run.cast, joined(base and base.state, [row.state for row in run.rows])
    actions = joined(base and base.actions, [[now.action.id for now in row.playing] for row in run.rows])
    shares = joined(base and base.progress, [[now.progress for now in row.playing] for row in run.rows])
    planted = [
        joined(base and base.bodies[index].planted, [row.planted[index] for row in run.rows])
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
    outputs, run.rows = _network_outputs(run, state, base), []  # the rows are nearly as large as the take will be
    steps = []
    for index in range(len(cast)):
        points = world_points(state, run.origins[index], index)
        if base:
            points[: run.first] = base.bodies[index].points[: run.first]
        for step, held in locked[index].items():
            points[step] = held
        steps.append(Stepped(points, root_rotation(state, index), planted[index]))
    return Take(
        run.choreography,
        cast,
        near_terrain(terrain, [body.points for body in steps]),
        state,
        run.origins,
        actions.astype(np.int32),
        shares,
        scene_frames(run.choreography),
        finish_take(run.choreography, cast, terrain, run.plan, steps, actions, base, run.first, progress),
        outputs,
    )


def _network_outputs(run: Run, state: Array, base: Take | None) -> NetworkOutputs:
    """Kept rows that were stored without it get their own pose, and no chances."""
    shape = (len(state), len(run.cast), LIKELIEST)
    outputs = NetworkOutputs(
        state[:, POSE_COLUMNS].astype(np.float16), np.zeros(shape, np.int32), np.zeros(shape, np.float16)
    )
    for name, kept in vars(base.network_outputs).items() if base and base.network_outputs else ():
        getattr(outputs, name)[: run.first] = kept[: run.first]
    for step, row in enumerate(run.rows, run.first):
        outputs.raw_pose[step] = row.raw_pose
        for index, (body, chances) in enumerate(zip(run.cast, row.chances, strict=True)):
            best = np.argsort(-chances, kind="stable")[:LIKELIEST]
            outputs.likeliest[step, index, : len(best)] = [body.actions.actions[each].id for each in best]
            outputs.chances[step, index, : len(best)] = chances[best]
    return outputs

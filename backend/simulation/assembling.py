"""Puts a take together: the rows that were kept, the rows that a run has played, and the finish."""

import math
from collections.abc import Sequence

import numpy as np

from ..progress import Progress
from ..world.body.bodies import layout_of
from ..world.geometry.arrays import Array
from ..world.take.recording import conditions_of, searches_of, styles_of
from ..world.take.take import LIKELIEST, NetworkOutputs, Take, near_terrain
from ..world.terrain.terrain import Terrain
from .dropped_weapons import with_dropped_weapons
from .finishing_beside import FinishBeside
from .handling import expected_places, played_props
from .run import Run


def take_of(run: Run, terrain: Terrain, base: Take | None, finish: FinishBeside, progress: Progress) -> Take:
    """The take of a run that has ended, whose earlier steps are those of `base`. This uses up the run's rows."""
    rows, arrays = run.rows, finish.steps
    played = arrays.so_far()
    _, steps, contacts, grabs = played
    outputs = _network_outputs(run, arrays.state, base)
    conditions = _joined(run, conditions_of(base) if base else None, [row.conditions for row in rows])
    styles = _joined(run, styles_of(base) if base else None, [[now.style_row for now in row.playing] for row in rows])
    searches = _joined(run, searches_of(base) if base else None, [row.searches for row in rows])
    kept = [each for each in base.launches if math.ceil(each.step) < run.first] if base else []
    launches = [*kept, *(each for row in rows for each in row.launches)]
    rows.clear()  # they are nearly as large as the take will be

    finished = finish.completed(played, progress)
    motions = with_dropped_weapons(run, terrain, base, steps, finished, contacts)
    handled = played_props(run, terrain, steps, motions, launches, contacts, progress)
    return Take(
        choreography=run.choreography,
        cast=run.cast,
        terrain=near_terrain(terrain, [each.points for each in steps], run.choreography.crowds),
        state=arrays.state,
        origins=run.origins,
        actions=arrays.actions,
        progress=arrays.progress,
        frames=run.choreography.scene_frames,
        bodies=motions,
        network_outputs=outputs,
        contacts=tuple(handled.contacts),
        props=tuple(handled.props),
        launches=tuple(handled.launches),
        fetched=expected_places(run),
        conditions=conditions.astype(np.float32),
        styles=styles.astype(np.float32),
        searches=searches if searches.any() else None,
        aloft=arrays.aloft if arrays.aloft.any() else None,
        grabs=tuple(grabs),
    )


def _joined(run: Run, stored: Array | None, played: Sequence) -> Array:
    """The `stored` rows that come before the run, and then those that it has `played`."""
    kept = () if stored is None else stored[: run.first]
    return np.array([*kept, *played])


def _network_outputs(run: Run, state: Array, base: Take | None) -> NetworkOutputs:
    """What the networks proposed on each step. Kept rows that were stored without it get their own pose."""
    shape = (len(state), len(run.cast), LIKELIEST)
    raw_pose = state[:, layout_of(run.cast).pose_columns].astype(np.float16)
    outputs = NetworkOutputs(raw_pose, likeliest=np.zeros(shape, np.int32), chances=np.zeros(shape, np.float16))
    if base and base.network_outputs:
        for name, kept in vars(base.network_outputs).items():
            getattr(outputs, name)[: run.first] = kept[: run.first]
    for step, row in enumerate(run.rows, run.first):
        outputs.raw_pose[step] = row.raw_pose
        for index, (body, chances) in enumerate(zip(run.cast, row.chances, strict=True)):
            if chances is None:
                outputs.likeliest[step, index] = row.playing[index].action.id
                continue
            best = np.argsort(-chances, kind="stable")[:LIKELIEST]
            outputs.likeliest[step, index, : len(best)] = [body.actions.actions[each].id for each in best]
            outputs.chances[step, index, : len(best)] = chances[best]
    return outputs

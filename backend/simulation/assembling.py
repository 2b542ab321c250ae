"""Puts a take together: the rows that were kept, the rows that a run has played, and the finish."""

import math
from collections.abc import Sequence

import numpy as np

from ..progress import Progress
from ..world.body.bodies import layout_of
from ..world.body.bridge import Pose, world_points
from ..world.body.skeleton import ROOT
from ..world.finish.finishing import Earlier, finish_take
from ..world.finish.steps import Steps
from ..world.geometry.arrays import Array
from ..world.planner.locks import with_locked_contacts
from ..world.take.aloft import aloft_column
from ..world.take.recording import aloft_of, conditions_of, searches_of, styles_of
from ..world.take.take import LIKELIEST, Contact, NetworkOutputs, Take, near_terrain
from ..world.terrain.terrain import Terrain
from .dropped_weapons import empty_handed_steps, with_dropped_weapons
from .grab_records import grabs_of
from .handling import expected_places, played_props, with_grasps
from .run import Run


def take_of(run: Run, terrain: Terrain, base: Take | None, progress: Progress) -> Take:
    """The take of a run that has ended, whose earlier steps are those of `base`. This uses up the run's rows."""
    base = base if run.first else None  # otherwise it may be of another cast
    rows = run.rows
    state = _joined(run, base.state if base else None, [row.state for row in rows])
    actions = _joined(run, base.actions if base else None, [[now.action.id for now in row.playing] for row in rows])
    shares = _joined(run, base.progress if base else None, [[now.progress for now in row.playing] for row in rows])
    aloft = _joined(run, aloft_of(base) if base else None, [row.aloft for row in rows])
    steps = [_steps_of(run, base, index, state, actions, shares, aloft) for index in range(len(run.cast))]
    contacts = _contacts_of(run, base)
    outputs = _network_outputs(run, state, base)
    conditions = _joined(run, conditions_of(base) if base else None, [row.conditions for row in rows])
    styles = _joined(run, styles_of(base) if base else None, [[now.style_row for now in row.playing] for row in rows])
    searches = _joined(run, searches_of(base) if base else None, [row.searches for row in rows])
    kept = [each for each in base.launches if math.ceil(each.step) < run.first] if base else []
    launches = [*kept, *(each for row in rows for each in row.launches)]
    grabs = grabs_of(run, base)
    rows.clear()  # they are nearly as large as the take will be

    earlier = Earlier(base, run.first) if base else None
    finished = finish_take(with_grasps(run, steps), terrain, run.plan, steps, contacts, grabs, earlier, progress)
    motions = with_dropped_weapons(run, terrain, base, steps, finished, contacts)
    handled = played_props(run, terrain, steps, motions, launches, contacts, progress)
    return Take(
        choreography=run.choreography,
        cast=run.cast,
        terrain=near_terrain(terrain, [each.points for each in steps], run.choreography.crowds),
        state=state,
        origins=run.origins,
        actions=actions.astype(np.int32),
        progress=shares,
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
        aloft=aloft if aloft.any() else None,
        grabs=grabs,
    )


def _joined(run: Run, stored: Array | None, played: Sequence) -> Array:
    """The `stored` rows that come before the run, and then those that it has `played`."""
    kept = () if stored is None else stored[: run.first]
    return np.array([*kept, *played])


def _steps_of(
    run: Run, base: Take | None, index: int, state: Array, actions: Array, shares: Array, aloft: Array
) -> Steps:
    """One fighter's steps. Its joints come from the state through the bridge, but kept and locked ones are copied."""
    kept = base.bodies[index] if base else None
    points = world_points(state, run.origins[index], index, layout_of(run.cast))
    if kept:
        points[: run.first] = kept.points[: run.first]
    for step, row in enumerate(run.rows, run.first):
        if run.plan.commands[step][index].locked:
            points[step] = row.points[index]
    hips = _joined(run, kept.pose.hips if kept else None, [row.poses[index].hips for row in run.rows])
    rotations = _joined(run, kept.pose.rotations if kept else None, [row.poses[index].rotations for row in run.rows])
    planted = _joined(run, kept.planted if kept else None, [row.planted[index] for row in run.rows])
    pose = Pose(points[:, ROOT], hips, rotations)
    is_empty_handed = empty_handed_steps(run, index, actions[:, index], shares[:, index])
    is_on_wings = aloft_column(aloft[:, index], "spread") > 0
    clock = actions[:, index], shares[:, index]
    return Steps(run.cast[index], pose, points, planted, *clock, is_empty_handed, is_on_wings)


def _contacts_of(run: Run, base: Take | None) -> tuple[Contact, ...]:
    kept = [each for each in base.contacts if math.ceil(each.step) < run.first] if base else []
    found = [each for row in run.rows for each in row.contacts]
    return (*kept, *with_locked_contacts(found, run.plan.locked, run.choreography, run.first))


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
            if not chances.any():
                outputs.likeliest[step, index] = row.playing[index].action.id
                continue
            best = np.argsort(-chances, kind="stable")[:LIKELIEST]
            outputs.likeliest[step, index, : len(best)] = [body.actions.actions[each].id for each in best]
            outputs.chances[step, index, : len(best)] = chances[best]
    return outputs

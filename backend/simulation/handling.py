"""The last stage of a take: props and arrows are played through the finished fight."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..progress import Progress
from ..world.body.performers.handling.hands import fist_of
from ..world.body.ways import BOW
from ..world.choreography.choreography import Choreography
from ..world.choreography.notes import Pin
from ..world.falls.dropping import Aftermath
from ..world.finish.steps import Steps
from ..world.geometry import axes
from ..world.geometry.arrays import Array
from ..world.geometry.boxes import Box
from ..world.planner.carries import arm_for, carryings_of, expected_place, prop_named, size_of
from ..world.planner.story import with_finishing_blows
from ..world.props.arrows import play_arrows
from ..world.props.boxes import play_boxes
from ..world.props.holding import nearest_grip
from ..world.props.outcome import Outcome
from ..world.state import STEP_RATE
from ..world.take.props import Launch
from ..world.take.take import Contact, FighterMotion
from ..world.terrain.terrain import Terrain
from .run import Run


def with_grasps(run: Run, steps: Sequence[Steps]) -> Choreography:
    """The run's choreography with a pin for each pick-up, so that the finish puts the fist exactly on its grip."""
    timing = run.choreography
    for carrying in carryings_of(run.choreography):
        fighter, carry = carrying
        frame, body = carry.frames[0], run.cast[fighter]
        is_played = timing.step_at(frame) < len(steps[fighter].points)
        if not (timing.frames[0] < frame <= timing.frames[1] and is_played):
            continue
        fist = fist_of(body.skeleton, arm_for(timing, body, carry))
        box = Box.at(expected_place(timing, carrying, run.fetches), size_of(prop_named(timing, carry.prop)))
        grip, _ = nearest_grip(box, steps[fighter].points[math.floor(timing.step_at(frame)), fist])
        at = tuple(axes.to_blender(box.placed(grip[None])[0]).tolist())
        pin = Pin(frames=(frame, frame), at=at, joint=body.skeleton.names[fist])
        timing = timing.with_track(fighter, pins=(*timing.tracks[fighter].pins, pin))
    return timing


def played_props(
    run: Run,
    terrain: Terrain,
    steps: Sequence[Steps],
    motions: Sequence[FighterMotion],
    launches: Sequence[Launch],
    contacts: Sequence[Contact],
    progress: Progress,
) -> Outcome:
    """All of them from the first frame on, whatever a run has kept of an earlier take."""
    unplayed = [replace(each, track=None, arrives=None) for each in launches]
    outcome = Outcome(run.choreography.frames[0], list(unplayed), list(contacts))
    archers = [index for index, body in enumerate(run.cast) if BOW in body.actions.ways]
    if not (archers or run.choreography.props):
        return outcome
    fight = Aftermath.of(with_finishing_blows(run.choreography, run.cast), terrain, run.cast, motions)
    if run.choreography.props:
        play_boxes(fight, _dead_rows(fight, steps), unplayed, contacts, outcome, progress)
    for index in archers:
        play_arrows(fight, index, steps[index].actions, steps[index].progress, contacts, outcome)
    return outcome


def _dead_rows(fight: Aftermath, steps: Sequence[Steps]) -> Array:
    """(F, N) whether each fighter is dead."""
    frame_steps = np.floor(np.round(fight.seconds * STEP_RATE, 6)).astype(int)
    return np.stack([own.playing(own.body.actions.with_role("death"))[frame_steps] for own in steps], axis=1)


def expected_places(run: Run) -> Array | None:
    """Where the run has expected each carry's prop, as a take keeps that."""
    places = [expected_place(run.choreography, each, run.fetches) for each in carryings_of(run.choreography)]
    return np.array(places) if places else None

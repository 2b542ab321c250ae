"""Captured locomotion as PoseGPT meets it in a fight: a root and a run of actions, and the poses that go with those."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...networks.bodies.encoding import blow_inputs, pose_inputs
from ...world.body.actions.action import Action
from ...world.body.actions.playing import BLEND_STEPS, Playing, foot_pace
from ...world.body.bodies import Body
from ...world.body.bridge import Pose, fit_pose
from ...world.body.ways import AT_EASE
from ...world.fighters.gaze import Gaze
from ...world.fighters.recoil import NO_SWAY
from ...world.geometry.arrays import Array
from ...world.measures.surface import runs_of
from ...world.state import STEP_RATE
from ...world.terrain.patch import PATCH_SIZE
from ..capture.captured import Captured
from ..capture.footage import Footage
from ..capture.gaits import both_sides, motions_of, relaxed_posture, rows_of_kind
from ..capture.locomotion import MOVING, stride_phases
from ..clips.found import LOCOMOTION, START, STOP, TURN
from ..rigs.rig_motion import SAMPLE_RATE

LEAD_IN = 8  # steps before a stretch, which give the network a past and are not learned
_FEWEST_STEPS = 8
_CHANGE_WEIGHT = 3.0  # of a start, a stop or a turn, which are rare, against plain steps


class Stretch(NamedTuple):
    """T steps of one take, the first LEAD_IN of which only go on as it begins."""

    playing: list[Playing]
    inputs: Array  # (T, ...) PoseGPT's
    pose: Pose  # in the root's frame
    contacts: Array  # (T, legs)
    weights: Array  # (T,) how much each counts


def stretches_of(body: Body, footage: Footage) -> Iterator[Stretch]:
    """Every unbroken run of standing and stepping, and its mirror image."""
    for take in both_sides(footage):
        is_known = rows_of_kind(footage, take, *LOCOMOTION)
        is_known &= (take.pace <= MOVING) | ~np.isnan(stride_phases(take))
        for run in runs_of(is_known):
            rows = np.arange(run.start, run.stop - 1, SAMPLE_RATE / STEP_RATE)
            if len(rows) >= _FEWEST_STEPS:
                yield _stretch(body, footage, take, np.r_[np.full(LEAD_IN, rows[0]), rows])


def _stretch(body: Body, footage: Footage, take: Captured, rows: Array) -> Stretch:
    """At these fractional `rows`."""
    samples, nearest = np.arange(len(take)), np.rint(rows).astype(int)
    motions = np.stack([np.interp(rows, samples, column) for column in motions_of(take).T], 1)
    phases = np.interp(rows, samples, stride_phases(take))
    playing = _actions(body, motions, phases, take.pace[nearest] > MOVING)

    last_motions = np.vstack([motions[:1], motions[:-1]])
    inputs = [
        pose_inputs(np.zeros(PATCH_SIZE), motion, last, now, blow_inputs(now, NO_SWAY, (0.0, 0.0), Gaze()))
        for motion, last, now in zip(motions, last_motions, playing, strict=True)
    ]
    pose = fit_pose(body.skeleton, relaxed_posture(take).points, np.eye(3)).resampled(rows)
    weights = np.where(rows_of_kind(footage, take, START, STOP, TURN)[nearest], _CHANGE_WEIGHT, 1.0)
    weights[:LEAD_IN] = 0.0
    return Stretch(playing, np.array(inputs), pose, take.contacts[nearest] * 1.0, weights)


def _actions(body: Body, motions: Array, phases: Array, is_moving: Array) -> list[Playing]:
    """The actions that a fighter on this root's path would play, with each gait in step with the actor's feet."""
    size = body.skeleton.leg_length
    playing: list[Playing] = []
    for step, (motion, phase) in enumerate(zip(motions, phases.tolist(), strict=True)):
        pace = foot_pace(motion, size)
        last = playing[-1] if playing else None
        action = body.actions.idle
        if last and last.action.role == "travel" and last.age <= BLEND_STEPS and is_moving[step]:
            action = last.action
        elif is_moving[step]:
            action = body.actions.gait_for(motion, size, last.action if last else action)
        now = _at_ease(last.followed_by(action, pace) if last else Playing(action, age=BLEND_STEPS), action)
        if action.role == "travel" and not math.isnan(phase):
            early = max(LEAD_IN - step, 0) * now.rate(pace) / (action.seconds * STEP_RATE)
            now = _in_step(now, (phase - early) % 1)
        playing.append(now)
    return playing


def _at_ease(now: Playing, action: Action) -> Playing:
    return replace(now, performance=action.marks.index(AT_EASE)) if AT_EASE in action.marks else now


def _in_step(now: Playing, progress: float) -> Playing:
    """With every gait that shows at that progress."""
    return now.with_each(lambda each: replace(each, progress=progress) if each.action.role == "travel" else each)

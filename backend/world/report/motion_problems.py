"""Problems that the measures find: floating, leaps, unsupported motion, and a blow or a limb deep in another."""

import math
from collections.abc import Iterator

import numpy as np

from ..body.performers.outfit import is_clip
from ..body.skeleton import ROOT, Skeleton
from ..choreography.choreography import LEAST_FALLING_WEIGHT
from ..choreography.paths import pinned_spans
from ..geometry.arrays import Array
from ..measures.jolt import velocity_changes
from ..measures.notes import rows_of
from ..measures.summary import DEEP, MeasuredTake
from ..measures.surface import falling_frames, runs_of, steps_of
from ..measures.wings import flying_frames
from ..planner.commands import LOOK_AHEAD
from ..state import STEP_RATE
from ..take.take import Take
from .contact_problems import larger_and_smaller, limb_of
from .problem import Problem, problem_on

_LEAP = 5.0  # metres a second that a root gains or loses within a step. A roll sets off with less.
_PLAINLY_UNSUPPORTED = 0.4  # body weights, on average over
_LONG_SECONDS = 0.7
_IN_THE_AIR = 0.1  # metres under the root
_OFF_THE_GROUND = 0.001  # metres under the root
_THROWING, _THROW_STEPS = ("stagger", "knock_down", "death"), 8


def motion_problems(measured: MeasuredTake) -> Iterator[Problem]:
    for body in range(len(measured.motions)):
        # A clip of the animator's own flies as they made it.
        clips = [action.id for action in measured.take.cast[body].actions if is_clip(action)]
        as_made = np.isin(measured.take.actions[steps_of(measured.take).astype(int), body], clips)
        for rows in runs_of((measured.floating[body] > 0) & ~as_made & ~_in_keyed_flight(measured.take, body)):
            yield problem_on(measured.take, rows, body, "hips", "floating", measured.floating[body][rows])
        yield from _leaps(measured, body)
        yield from _unsupported(measured, body, as_made)
    dealing = [_dealing(measured, body) for body in range(len(measured.motions))]
    for larger, smaller in larger_and_smaller(measured.take):
        yield from _inside(measured, dealing, larger, smaller)


def _unsupported(measured: MeasuredTake, body: int, as_made: Array) -> Iterator[Problem]:
    """Long runs of motion that physics forbids. A fighter whose weight is turned down is meant to have some."""
    take, found = measured.take, measured.unsupported[body]
    if take.choreography.weights[body] < 1:
        return
    seconds = measured.motions[body].seconds
    totals = np.cumsum(np.r_[0.0, np.where(as_made, 0.0, np.nan_to_num(found))])
    firsts, stops = (np.searchsorted(seconds, seconds + side * _LONG_SECONDS / 2) for side in (-1, 1))
    means = (totals[stops] - totals[firsts]) / (stops - firsts)
    for rows in runs_of(means > _PLAINLY_UNSUPPORTED):
        yield problem_on(take, rows, body, "hips", "unsupported", means[rows])


def _in_keyed_flight(take: Take, body: int) -> Array:
    """(F,) whether it jumps, or is still in the air after a blow or a flight. A rag doll's root stays below it."""
    roots, steps = take.bodies[body].scene_points[:, ROOT], steps_of(take)
    flying = in_simulated_fall(take, body)
    for jump in take.choreography.tracks[body].jumps:
        flying[rows_of(take, jump.frames)] = True
    blows = np.array([each.step for each in take.contacts if each.on == body and each.outcome in _THROWING])
    on_wings = flying_frames(take, body)
    for rows in runs_of(roots[:, 1] - take.scene_terrain.ground(roots, roots[:, 1]).height > _OFF_THE_GROUND):
        since = steps[rows.start] - blows
        flying[rows] |= ((since >= 0) & (since < _THROW_STEPS)).any() or on_wings[rows].any()
    return flying


def in_simulated_fall(take: Take, body: int) -> Array:
    """(F,) whether the body is falling or dead, with no path or lock to move it: what it does then is physics."""
    timing, steps = take.choreography, steps_of(take)
    if timing.weights[body] < LEAST_FALLING_WEIGHT:
        return np.zeros(len(steps), bool)
    is_falling = falling_frames(take, body)
    walked = (span for span in pinned_spans(timing.tracks[body].path) if not any(key.fly for key in span))
    keyed = [(span[0].frame, span[-1].frame) for span in walked]
    keyed += [(lock.frames[0], lock.frames[0]) for lock in timing.locks if lock.holds(take.names[body])]
    for first, last in keyed:
        is_falling &= (steps < timing.step_at(first) - LOOK_AHEAD) | (steps > timing.step_at(last))
    return is_falling


def meant_abruptly(take: Take, body: int) -> Array:
    """(F,) whether the root is thrown, jumps or falls, or the fight's clock stops or starts."""
    timing = take.choreography
    roots = take.bodies[body].scene_points[:, ROOT]
    steps = steps_of(take)
    meant = roots[:, 1] - take.scene_terrain.ground(roots, roots[:, 1]).height > _IN_THE_AIR
    meant |= np.abs(np.diff(steps, 2, prepend=steps[0], append=steps[-1])) * timing.fps / STEP_RATE > 0.3
    meant[[0, -1]] = False
    for jump in timing.tracks[body].jumps:
        meant[rows_of(take, jump.frames)] = True
    for contact in (each for each in take.contacts if each.on == body and each.outcome in _THROWING):
        meant[slice(*np.searchsorted(steps, contact.step + np.array([0, _THROW_STEPS])))] = True
    meant |= in_simulated_fall(take, body)
    margin = math.ceil(0.1 * timing.fps)
    return np.convolve(meant, np.ones(2 * margin + 1))[margin:-margin] > 0


def _leaps(measured: MeasuredTake, body: int) -> Iterator[Problem]:
    motion = measured.motions[body]
    changes, seconds = velocity_changes(motion.points[:, ROOT], motion.fps)
    for rows in runs_of((changes > _LEAP) & ~meant_abruptly(measured.take, body)):
        yield problem_on(measured.take, rows, body, "root", "leap", changes[rows] * seconds)


def _inside(measured: MeasuredTake, dealing: list[Array], larger: int, smaller: int) -> Iterator[Problem]:
    """Find limbs and blows that are deep in the other fighter, and tell of each pair of parts once.

    The smaller fighter's torso in the larger is left out, since that is an `overlap`.
    """
    take = measured.take
    pairs = measured.overlaps_of(smaller, larger)
    smaller_joints, larger_joints = pairs.joints
    smaller_strikes = dealing[smaller][pairs.rows, smaller_joints]
    larger_strikes = dealing[larger][pairs.rows, larger_joints]
    limbs = ~np.isin(smaller_joints, take.cast[smaller].skeleton.torso) & ~smaller_strikes & ~larger_strikes
    for body, other, kind, chosen in (
        (larger, smaller, "deep_blow", larger_strikes),
        (smaller, larger, "deep_blow", smaller_strikes),
        (smaller, larger, "limb_inside", limbs),
    ):
        overlaps = measured.overlaps_of(body, other)
        on_flesh = np.isin(overlaps.joints[1], take.cast[other].skeleton.flesh)
        depths, joints = overlaps.deepest(chosen & on_flesh, len(take.frames))
        for rows in runs_of(depths > DEEP):
            joint = take.cast[body].skeleton.names[joints[rows][depths[rows].argmax()]]
            yield problem_on(take, rows, body, joint, kind, depths[rows], other)


def _dealing(measured: MeasuredTake, body: int) -> Array:
    """Which points (F, P) are of a weapon, or of the limb that is dealing a blow."""
    skeleton = measured.motions[body].skeleton
    dealing = np.zeros((len(measured.take.frames), len(skeleton.names)), bool)
    dealing[:, _weapon(skeleton)] = True
    for swing in measured.swings[body]:
        if swing.striking[-1] not in _weapon(skeleton):
            dealing[swing.rows, limb_of(skeleton, skeleton.names[swing.striking[-1]])] = True
    return dealing


def _weapon(skeleton: Skeleton) -> Array:
    return np.arange(len(skeleton.names) - skeleton.weapon_points, len(skeleton.names))

"""Problems that the measures find: floating, a root that leaps, and a blow or a limb deep in another fighter."""

from collections.abc import Iterator

import numpy as np

from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..measures.jolt import velocity_changes
from ..measures.summary import DEEP, MeasuredTake
from ..measures.surface import runs_of
from .contact_problems import larger_and_smaller, limb_of
from .problem import Problem, problem_on

_LEAP = 5.0  # metres a second that a root gains or loses within a step. A roll sets off with less.


def motion_problems(measured: MeasuredTake) -> Iterator[Problem]:
    for body in range(len(measured.motions)):
        for rows in runs_of(measured.floating[body] > 0):
            yield problem_on(measured.take, rows, body, "hips", "floating", measured.floating[body][rows])
        yield from _leaps(measured, body)
    dealing = [_dealing(measured, body) for body in range(len(measured.motions))]
    for larger, smaller in larger_and_smaller(measured.take):
        yield from _inside(measured, dealing, larger, smaller)


def _leaps(measured: MeasuredTake, body: int) -> Iterator[Problem]:
    motion = measured.motions[body]
    changes, seconds = velocity_changes(motion.points[:, ROOT], motion.fps)
    for rows in runs_of(changes > _LEAP):
        yield problem_on(measured.take, rows, body, "root", "leap", changes[rows] * seconds)


def _inside(measured: MeasuredTake, dealing: list[Array], larger: int, smaller: int) -> Iterator[Problem]:
    """The smaller one's torso in the larger is an `overlap`. This is every other pair of parts, each told once."""
    take, pairs = measured.take, measured.overlaps_of(smaller, larger)
    own, theirs = dealing[smaller][pairs.rows, pairs.joints[0]], dealing[larger][pairs.rows, pairs.joints[1]]
    limbs = ~np.isin(pairs.joints[0], take.cast[smaller].skeleton.torso) & ~own & ~theirs
    for body, other, kind, chosen in (
        (larger, smaller, "deep_blow", theirs),
        (smaller, larger, "deep_blow", own),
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

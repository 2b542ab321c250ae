"""Problems that the measures find: floating, a root that leaps, and a blow or a limb deep in the other body."""

from collections.abc import Iterator

import numpy as np

from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..measures.jolt import velocity_changes
from ..measures.summary import DEEP, MeasuredTake
from ..measures.surface import runs_of
from ..state import BODIES, HUNTER, MONSTER
from .contact_problems import limb_of
from .problem import Problem, problem_on

_LEAP = 5.0  # metres a second that a root gains or loses within a step. A roll sets off with less.


def motion_problems(measured: MeasuredTake) -> Iterator[Problem]:
    for body in range(len(BODIES)):
        for rows in runs_of(measured.floating[body] > 0):
            yield problem_on(measured.take, rows, body, "hips", "floating", measured.floating[body][rows])
        yield from _leaps(measured, body)
    yield from _inside(measured)


def _leaps(measured: MeasuredTake, body: int) -> Iterator[Problem]:
    motion = measured.motions[body]
    changes, seconds = velocity_changes(motion.points[:, ROOT], motion.fps)
    for rows in runs_of(changes > _LEAP):
        yield problem_on(measured.take, rows, body, "root", "leap", changes[rows] * seconds)


def _inside(measured: MeasuredTake) -> Iterator[Problem]:
    """The hunter's torso in the monster is an `overlap`. This is every other pair of their parts, each told once."""
    take, dealing = measured.take, [_dealing(measured, body) for body in range(len(BODIES))]
    hunter, pairs = take.cast[HUNTER].skeleton, measured.overlaps[HUNTER]
    on_flesh = [np.isin(each.joints[1], take.cast[1 - b].skeleton.flesh) for b, each in enumerate(measured.overlaps)]
    limbs = ~np.isin(pairs.joints[0], hunter.torso) & ~dealing[HUNTER] & ~dealing[MONSTER]
    kinds = [(body, "deep_blow", dealing[body]) for body in range(len(BODIES))]
    for body, kind, chosen in (*kinds, (HUNTER, "limb_inside", limbs)):
        depths, joints = measured.overlaps[body].deepest(chosen & on_flesh[body], len(take.frames))
        for rows in runs_of(depths > DEEP):
            joint = take.cast[body].skeleton.names[joints[rows][depths[rows].argmax()]]
            yield problem_on(take, rows, body, joint, kind, depths[rows])


def _dealing(measured: MeasuredTake, body: int) -> Array:
    """Which of the overlaps (N,) are of a weapon, or of the limb that is dealing a blow."""
    skeleton, pairs = measured.motions[body].skeleton, measured.overlaps[body]
    dealing = np.zeros((len(measured.take.frames), len(skeleton.names)), bool)
    dealing[:, _weapon(skeleton)] = True
    for swing in measured.swings[body]:
        if swing.striking[-1] not in _weapon(skeleton):
            dealing[swing.rows, limb_of(skeleton, skeleton.names[swing.striking[-1]])] = True
    return dealing[pairs.rows, pairs.joints[0]]


def _weapon(skeleton: Skeleton) -> Array:
    return np.arange(len(skeleton.names) - skeleton.weapon_points, len(skeleton.names))

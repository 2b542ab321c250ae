"""A body at ease: how the actors stand, walk and run on average. Those become performances of idle and of the gaits."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.bodies import Body
from ...world.body.performers.postures import Posture
from ...world.body.skeleton import Skeleton
from ...world.body.ways import AT_EASE
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, about_axis, frame_from, rotate, yaw_matrix
from ...world.state import STEP_RATE
from ..clips.found import SKIP, STAND, START, STEPS, STOP, TURN
from ..clips.library import Library, cleaned
from ..rigs.recipe import Move
from ..rigs.rig_motion import SAMPLE_RATE
from .captured import Captured
from .footage import Footage
from .locomotion import stride_phases
from .signals import smoothed, velocities

_FEWEST_SAMPLES = 100  # of a gait or of standing, mirrored ones included
_PHASE_BLUR = 0.018  # of a cycle
_STEADY_TURN = 0.5  # radians a second
_GROUND_SECONDS = 0.15  # over which an error of the floor is taken out
_WEAPON_DROOP = 0.5  # radians by which a wrist lets its weapon's point sink
_BREATH = 0.004  # leg lengths that the hips rise and fall while it stands


class _Samples(NamedTuple):
    hips: Array  # (N, 3) in the root's frame
    turns: Array  # (N, P, 3, 3)
    phases: Array  # (N,)


def with_gaits(library: Library, footage: Footage) -> Library:
    """The library with a performance at ease for idle, and for each gait of which the footage has enough."""
    skeleton, actions = library.body.skeleton, library.body.actions
    for identity, samples in _samples_by_action(library.body, footage).items():
        action = actions.find(identity)
        if len(samples.phases) < _FEWEST_SAMPLES:
            continue
        phases = np.linspace(0, 1, round(2 * SAMPLE_RATE * action.seconds) + 1)
        points = (
            _mean_cycle(skeleton, samples, phases) if action.role == "travel" else _stand(skeleton, samples, phases)
        )
        move = Move(action.id, action.name, action.role, "", backwards=action.velocity[1] < 0)
        _, clip = cleaned(skeleton, move, points, np.zeros(len(points)), action.seconds)
        library = library.with_performances(action, [(AT_EASE, clip)])
    return library


def relaxed_posture(take: Captured) -> Posture:
    """A take's poses in its root's frame, with the standing feet on the ground and any weapon's point low."""
    skeleton, back = take.skeleton, yaw_matrix(-take.yaws)
    rows = np.flatnonzero(take.contacts.any(1))
    errors = np.where(take.contacts, take.sole_heights, np.inf).min(1)[rows] * skeleton.leg_length
    lift = smoothed(np.interp(np.arange(len(take)), rows, errors), _GROUND_SECONDS)[:, None] if len(rows) else 0.0
    turns = back[:, None] @ take.posture.turns
    turns[:, 0] = np.eye(3)
    for arm in skeleton.arms if skeleton.weapon_points else ():
        if skeleton.ancestry[-1, arm.end]:
            droop = about_axis(np.cross(skeleton.offsets[-1], skeleton.offsets[arm.end]), _WEAPON_DROOP)
            turns[:, skeleton.subtrees[arm.end]] = (turns[:, arm.end] @ droop)[:, None]
    return Posture(skeleton, rotate(back, take.posture.hips - take.roots) - lift * UP, turns)


def rows_of_kind(footage: Footage, take: Captured, *kinds: str) -> Array:
    """(F,) whether a sample lies in something of those kinds, and in nothing that is skipped."""
    is_inside = np.zeros(len(take), bool)
    for found in (*footage.of_kind(*kinds), *footage.of_kind(SKIP)):
        if found.take == take.name:
            is_inside[found.rows] = found.kind != SKIP
    return is_inside


def both_sides(footage: Footage) -> Iterator[Captured]:
    """Each take, and then its mirror image."""
    for take in footage.takes.values():
        yield take
        yield take.mirrored


def motions_of(take: Captured) -> Array:
    """The root's (F, 4) step (x, y, z) in its own frame and its turn, over the time of one step of a fight."""
    return np.c_[take.velocity, velocities(take.yaws)] / STEP_RATE


def _samples_by_action(body: Body, footage: Footage) -> dict[int, _Samples]:
    """Those in which an actor stands, or goes straight on at a steady pace."""
    parts: dict[int, list[_Samples]] = defaultdict(list)
    for take in both_sides(footage):
        is_steady = rows_of_kind(footage, take, STEPS) & ~rows_of_kind(footage, take, START, STOP, TURN)
        is_standing = rows_of_kind(footage, take, STAND)
        if not (is_steady.any() or is_standing.any()):
            continue
        posture, phases, motions = relaxed_posture(take), stride_phases(take), motions_of(take)
        is_steady &= (np.abs(motions[:, 3]) * STEP_RATE < _STEADY_TURN) & ~np.isnan(phases)
        ids = np.where(is_standing, body.actions.idle.id, -1)
        for row in np.flatnonzero(is_steady):
            ids[row] = _gait_of(body, motions[row]).id
        for identity in set(ids.tolist()) - {-1}:
            rows = ids == identity
            parts[identity].append(_Samples(posture.hips[rows], posture.turns[rows], phases[rows]))
    return {identity: _Samples(*map(np.concatenate, zip(*own, strict=True))) for identity, own in sorted(parts.items())}


def _gait_of(body: Body, motion: Array) -> Action:
    return body.actions.gait_for(motion, body.skeleton.leg_length, body.actions.idle)


def _mean_cycle(skeleton: Skeleton, samples: _Samples, phases: Array) -> Array:
    """Points (F, P, 3) in place: for each of the `phases`, the mean of the samples near it."""
    apart = np.sin(math.pi * (samples.phases - phases[:, None])) / math.pi
    weights = np.exp(-((apart / _PHASE_BLUR) ** 2) / 2) + 1e-12
    weights /= weights.sum(1, keepdims=True)
    turns = np.tensordot(weights, samples.turns, 1)
    return Posture(skeleton, weights @ samples.hips, frame_from(turns[..., 0], turns[..., 1])).points


def _stand(skeleton: Skeleton, samples: _Samples, phases: Array) -> Array:
    """Points (F, P, 3) of the mean pose, with its feet on the ground, as it takes one breath."""
    mean = np.tile(samples.turns.mean(0), (len(phases), 1, 1, 1))
    posture = Posture(skeleton, np.tile(samples.hips.mean(0), (len(phases), 1)), frame_from(mean[..., 0], mean[..., 1]))
    ends = skeleton.leg_joints[2]
    ankles = posture.points[:, ends]
    ankles[..., 2] += skeleton.rest[ends, 2].mean() - ankles[..., 2].mean()  # under the hips
    posture.hips[:, 1] -= (ankles[0, :, 1] - skeleton.rest[ends, 1]).max()
    posture.hips[:, 1] -= _BREATH * skeleton.leg_length * (1 + np.cos(math.tau * phases))
    ankles[..., 1] = skeleton.rest[ends, 1]
    points = posture.points
    posture.reach(skeleton.legs, points, ankles, posture.hinges(skeleton.legs, points))
    return posture.points

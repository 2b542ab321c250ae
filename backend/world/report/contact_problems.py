"""Faults in how the bodies meet the ground and each other, frame by frame."""

from itertools import combinations

import numpy as np

from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..state import MONSTER
from ..take.take import Take
from ..terrain.clearance import sole_clearance
from ..terrain.drift import moves_over_ground

RESTING = 0.01  # metres between the ground and a sole that counts as standing on it
_BLOW_SECONDS = 0.3  # either side of an impact


def foot_drags(take: Take, body: int) -> tuple[Array, Array]:
    """Whether each foot rests on the ground (F, legs), and the metres that it has been dragged since the last frame."""
    skeleton = take.cast[body].skeleton
    points = take.bodies[body].scene_points
    resting = sole_clearance(skeleton, take.scene_terrain, points) < RESTING
    was_resting = np.vstack([resting[:1], resting[:-1]])
    moves = moves_over_ground(take.scene_terrain, points[:, skeleton.toes], points[:, ROOT, 1:2])
    moved = np.pad(length(moves[..., ::2])[..., 0], ((1, 0), (0, 0)))
    return resting, np.where(resting & was_resting, moved, 0.0)


def larger_and_smaller(take: Take) -> list[tuple[int, int]]:
    """Every pair of fighters once. An overlap is the smaller one's torso in any part of the larger."""
    places = range(len(take.cast))
    by_size = sorted(places, key=lambda place: -take.cast[place].skeleton.volume)
    return list(combinations(by_size if take.choreography.fighters else places, 2))


def intended_contacts(take: Take, fighter: int = MONSTER) -> Array:
    """Which of its capsules (F, flesh) are delivering a blow, and so are meant to reach another fighter."""
    body = take.cast[fighter]
    steps = [int(take.choreography.step_at(frame)) for frame in take.frames.tolist()]
    ids, progress = take.actions[steps, fighter], take.progress[steps, fighter]
    intended = np.zeros((len(steps), len(body.skeleton.names)), bool)
    for attack in body.actions:
        if attack.impact:
            striking = (ids == attack.id) & (np.abs(progress - attack.impact.progress) * attack.seconds < _BLOW_SECONDS)
            intended[np.ix_(striking, limb_of(body.skeleton, attack.impact.part))] = True
    return intended[:, body.skeleton.flesh]


def limb_of(skeleton: Skeleton, part: str) -> Array:
    """The whole neck, tail, arm or leg that a joint belongs to."""
    joint = skeleton.names.index(part)
    bases = [*skeleton.swings, *(limb.upper for limb in skeleton.limbs), joint]
    return skeleton.subtrees[min(base for base in bases if skeleton.ancestry[joint, base])]

"""Keeps fighters' trunks out of each other. The lighter one gives way, and goes on a little with the push."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from ..body.skeleton import Skeleton
from ..solver.touching import Capsules, capsules_of, way_out
from .fighter import LiveFighter

_MOST_SHOVE = 0.3  # metres a step, at scale 1
_KEPT = 0.6  # of a shove, on the next step
_CUSHION, _CUSHION_SHARE = 0.12, 0.25  # metres from which bodies begin to make room, and how much of that in a step
_FAR_HEAVIER = 5.0  # times the mass, at which a body is not moved at all, and its limbs shove too


def keep_apart(fighters: Sequence[LiveFighter]) -> None:
    shoves, points = [_KEPT * each.shoved for each in fighters], [each.posed_points for each in fighters]
    for pair in combinations(range(len(fighters)), 2):
        light, heavy = sorted(pair, key=lambda each: fighters[each].skeleton.volume)
        own, other = fighters[light], fighters[heavy]
        if math.dist(own.root, other.root) > _extent(own.skeleton) + _extent(other.skeleton):
            continue
        ratio = other.skeleton.volume / own.skeleton.volume
        gives = ratio * (not own.pinned), float(ratio < _FAR_HEAVIER and not other.pinned)
        if not any(gives):
            continue
        ours = _torso(own.skeleton), points[light] + shoves[light]
        theirs = (
            flesh_of(other.skeleton) if ratio >= _FAR_HEAVIER else _torso(other.skeleton),
            points[heavy] + shoves[heavy],
        )
        cushion = _CUSHION * min(own.body.scale, other.body.scale)
        if any(move := way_out(*ours, *theirs, cushion)):
            # A blow is meant to touch, so nobody makes room for one.
            share = _CUSHION_SHARE * ("attack" not in (own.playing.action.role, other.playing.action.role))
            out = share * np.array(move) + (1 - share) * np.array(way_out(*ours, *theirs, -0.02))
            shoves[light], shoves[heavy] = (
                shoves[light] + out * gives[0] / sum(gives),
                shoves[heavy] - out * gives[1] / sum(gives),
            )
    for fighter, shove in zip(fighters, shoves, strict=True):
        size = math.hypot(shove[0], shove[2])
        if size > 1e-4 and not fighter.pinned:
            fighter.shoved = shove * min(1.0, _MOST_SHOVE * max(fighter.body.scale, 1) / size)
            own_motion = fighter.motion
            fighter.step_to(fighter.root + fighter.shoved, fighters)
            fighter.motion = own_motion  # a shove is not the body's own speed, which its next step builds on
        elif size:
            fighter.shoved = np.zeros(3)


@lru_cache(maxsize=64)
def flesh_of(skeleton: Skeleton) -> Capsules:
    return capsules_of(skeleton, tuple(skeleton.flesh.tolist()))


@lru_cache(maxsize=64)
def _torso(skeleton: Skeleton) -> Capsules:
    return capsules_of(skeleton, tuple(skeleton.torso.tolist()))


@lru_cache(maxsize=64)
def _extent(skeleton: Skeleton) -> float:
    return float((skeleton.reach + skeleton.radii)[skeleton.flesh].max()) + 0.3 * skeleton.leg_length

"""Keeps fighters' trunks out of each other. The lighter one gives way, and goes on a little with the push."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..solver.touching import way_out
from .fighter import LiveFighter

_MOST_SHOVE = 0.3  # metres a step, at scale 1
_KEPT = 0.7  # of a shove, on the next step
_CUSHION, _CUSHION_SHARE = 0.2, 0.08  # metres from which bodies begin to make room, and how much of that in a step
_GENTLE = 0.02  # metres a step, each step, by which a shove may grow while the bodies only touch
_HARDEST = 0.05  # and at most, unless that is under half of what is needed
_TOUCHING = -0.025  # metres of gap
_FAR_HEAVIER = 5.0  # times the mass, at which a body is not moved at all, and its limbs shove too


def keep_apart(fighters: Sequence[LiveFighter]) -> None:
    shoves = [_KEPT * each.shoved for each in fighters]
    for pair in combinations(range(len(fighters)), 2):
        light, heavy = sorted(pair, key=lambda each: fighters[each].skeleton.volume)
        own, other = fighters[light], fighters[heavy]
        if not own.is_near(other):
            continue
        ratio = other.skeleton.volume / own.skeleton.volume
        gives = ratio * (not own.pinned), float(ratio < _FAR_HEAVIER and not other.pinned)
        if not any(gives):
            continue
        cones = (
            own.cones[own.parts.torso],
            other.cones[other.parts.flesh if ratio >= _FAR_HEAVIER else other.parts.torso],
        )
        x, _, z = (own.root - other.root).tolist()
        away, shift = (x / (math.hypot(x, z) or 1), 0.0, z / (math.hypot(x, z) or 1)), shoves[light] - shoves[heavy]
        if any(move := way_out(*cones, tuple(shift.tolist()), away, _CUSHION * min(own.body.scale, other.body.scale))):
            # A blow is meant to touch, so nobody makes room for one.
            share = _CUSHION_SHARE * ("attack" not in (own.playing.action.role, other.playing.action.role))
            out = np.array(move) * min(share, _GENTLE / math.hypot(*move))
            out = out + way_out(*cones, tuple((shift + out).tolist()), away, _TOUCHING)
            shoves[light] = shoves[light] + out * gives[0] / sum(gives)
            shoves[heavy] = shoves[heavy] - out * gives[1] / sum(gives)
    for fighter, shove in zip(fighters, shoves, strict=True):
        change = shove - _KEPT * fighter.shoved
        shove = shove - change * min(max(1 - _HARDEST / max(math.hypot(change[0], change[2]), 1e-9), 0.0), 0.5)
        size = math.hypot(shove[0], shove[2])
        if size > 1e-4 and not fighter.pinned:
            fighter.shove(shove * min(1.0, _MOST_SHOVE * max(fighter.body.scale, 1) / size), fighters)
        elif size:
            fighter.shoved = np.zeros(3)

"""Keeps fighters' trunks out of each other. The lighter one gives way, and goes on a little with the push."""

import math
from itertools import combinations

import numpy as np

from ..fighters.setting import Setting
from ..fighters.state import Fighters, are_near, place_shaped_pose
from ..geometry.arrays import Array
from ..solver.touching import way_out
from ..solver.vectors import as_tuple
from .stepping import step_to

_MOST_SHOVE = 0.3  # metres a step, at scale 1
_LEAST_SHOVE = 1e-4
_KEPT = 0.7  # of a shove, on the next step
_CUSHION = 0.2  # metres from which bodies begin to make room
_CUSHION_SHARE = 0.08  # of that room, which they make in a step
_GENTLE = 0.02  # metres a step, each step, by which a shove may grow while the bodies only touch
_HARDEST = 0.05  # and at most, unless that is under half of what is needed
_TOUCHING = -0.025  # metres of gap
_FAR_HEAVIER = 5.0  # times the mass, at which a body is not moved at all, and its limbs shove too


def keep_apart(setting: Setting, fighters: Fighters) -> None:
    """Shove the roots of all fighters whose trunks overlap, or nearly do."""
    roots = fighters.roots
    carried = _KEPT * roots.shove
    shoves = carried.copy()
    for one, other in combinations(setting.indices, 2):
        is_in_grab = roots.is_paired[one, other] or fighters.air.is_carried[one] or fighters.air.is_carried[other]
        if are_near(setting, roots, one, other) and not is_in_grab:
            light, heavy = sorted((one, other), key=lambda each: setting.skeletons[each].volume)
            _part(setting, fighters, light, heavy, shoves)
    for index in setting.indices:
        if not any(shoves[index].tolist()):
            continue
        change = shoves[index] - carried[index]
        too_hard = 1 - _HARDEST / max(math.hypot(change[0], change[2]), 1e-9)
        move = shoves[index] - change * min(max(too_hard, 0.0), 0.5)
        metres = math.hypot(move[0], move[2])
        most = _MOST_SHOVE * max(setting.bodies[index].scale, 1)
        if metres > _LEAST_SHOVE and not roots.pinned[index]:
            shove(setting, fighters, index, move * min(1.0, most / metres))
        else:
            roots.shove[index] = 0.0


def _part(setting: Setting, fighters: Fighters, light: int, heavy: int, shoves: Array) -> None:
    """Add to the `shoves` (N, 3) what it takes to part two fighters, shared by their masses."""
    roots, cones, playing = fighters.roots, fighters.postures.cones, fighters.actions.playing
    ratio = setting.skeletons[heavy].volume / setting.skeletons[light].volume
    is_far_heavier = ratio >= _FAR_HEAVIER
    falls = fighters.air.fall
    lies_firm = falls[light] and (falls[heavy] or not is_far_heavier)  # a rag doll meets the others by itself
    light_gives = 0.0 if roots.pinned[light] or lies_firm else ratio
    heavy_gives = 0.0 if roots.pinned[heavy] or falls[heavy] or is_far_heavier else 1.0
    if not (light_gives or heavy_gives):
        return
    ours = cones[light].take(setting.parts[light].torso, 0)
    theirs = cones[heavy].take(setting.parts[heavy].flesh if is_far_heavier else setting.parts[heavy].torso, 0)
    x, _, z = (roots.place[light] - roots.place[heavy]).tolist()
    distance = math.hypot(x, z) or 1.0
    away = (x / distance, 0.0, z / distance)
    shift = shoves[light] - shoves[heavy]
    cushion = _CUSHION * min(setting.bodies[light].scale, setting.bodies[heavy].scale)
    room = way_out(ours, theirs, as_tuple(shift), away, cushion)
    if not any(room):
        return
    move = np.zeros(3)
    if "attack" not in (playing[light].action.role, playing[heavy].action.role):  # a blow is meant to touch
        move = np.array(room) * min(_CUSHION_SHARE, _GENTLE / math.hypot(*room))
    move += way_out(ours, theirs, tuple((shift + move).tolist()), away, _TOUCHING)
    shoves[light] += move * light_gives / (light_gives + heavy_gives)
    shoves[heavy] -= move * heavy_gives / (light_gives + heavy_gives)


def shove(setting: Setting, fighters: Fighters, index: int, move: Array) -> None:
    """Take a fighter's step again, further by `move`, and carry its pose along."""
    roots, air = fighters.roots, fighters.air
    own_motion, flight = roots.motion[index].copy(), air.flight[index]
    roots.shove[index] = move
    step_to(setting, roots, air, index, fighters.attention.target[index], roots.place[index] + move)
    if shoved_flight := air.flight[index]:
        air.flight[index] = shoved_flight._replace(centre=flight.centre if flight else math.nan)
    roots.motion[index] = own_motion  # a shove is not the body's own speed, which its next step builds on
    place_shaped_pose(setting, roots, fighters.postures, index)

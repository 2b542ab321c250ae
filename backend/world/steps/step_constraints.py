"""What is asked of a fighter's pose on a step: a pin holds, a struck part gives way, a guard follows, a blade stops."""

import math
from collections.abc import Sequence

import numpy as np

from ..body.skeleton import HIPS, Skeleton
from ..contacts.guards import guard_pins
from ..contacts.outcomes import SHUDDER_STEPS
from ..contacts.swings import is_guarding, with_blow
from ..fighters.setting import Setting
from ..fighters.state import Fighters, Wound, are_near
from ..geometry.arrays import Array
from ..geometry.rotations import UP, limited, unit
from ..planner.step_notes import Holding, StepNotes
from ..solver.cones import NO_CONES, near_cones
from ..solver.constraints import FIRM, PIN, Constraints, Pin

_SOFT = 0.05  # the softness of a pin that only leads a joint
_EARLY_PEAK = 0.7  # the power of time that makes a struck part give quickly and come back slowly
# In leg lengths:
_SLACK = 0.1  # that a pin may lie beyond a limb's reach
_LEANING = 0.15  # and more than that for any limb but a leg
_STOOPING = 0.75  # and more again straight below
_FOOT_LIFT = 0.1  # of a pinned foot, on its way
_STRAYING = 0.25  # by which a struck part is drawn back on to the line of the blow
_IN_THE_WAY = 0.15  # from a striking part, within which another's flesh counts


def step_constraints(setting: Setting, fighters: Fighters, index: int, notes: StepNotes) -> Constraints:
    """All but those of its feet."""
    skeleton, points = setting.skeletons[index], fighters.postures.shaped_points
    constraints = setting.solvers[index].out_of_terrain(setting.rules, fighters.roots.place[index])
    pins = [_keyed_pin(skeleton, points[index], pin, pin.mark.among(points)) for pin in notes.pins if pin.share]
    if setting.rules.bodies:
        near = [each for each in setting.indices if each != index and are_near(setting, fighters.roots, index, each)]
        wound = fighters.impacts.wound[index]
        if wound and wound.age < SHUDDER_STEPS and not fighters.air.fall[index]:
            pins.append(_giving_way(skeleton, points[index], wound))
        pins += guard_pins(setting, fighters, index, near)
        constraints = _stopping_at_others(setting, fighters, index, near, constraints)
    return constraints._replace(pins=np.array(pins, PIN)) if pins else constraints


def _keyed_pin(skeleton: Skeleton, points: Array, pin: Holding, mark: Array) -> Pin:
    """The joint goes its share of the way to the mark, as far as it reaches. A foot is lifted on its way."""
    size = skeleton.leg_length
    base = next((limb.upper for limb in skeleton.limbs if skeleton.ancestry[pin.joint, limb.upper]), HIPS)
    way = mark - points[base]
    reach = skeleton.reach[pin.joint] - skeleton.reach[base] + _SLACK * size
    lift = 0.0
    if base in skeleton.leg_joints[0]:
        lift = _FOOT_LIFT * size * math.sin(math.pi * pin.share)
    else:
        downwards = max(-unit(way)[1], 0.0)
        reach += size * (_LEANING + _STOOPING * downwards)
    reached = points[base] + limited(way, reach)
    place = points[pin.joint] + pin.share * (reached - points[pin.joint]) + lift * UP
    return Pin(0, pin.joint, place, FIRM + _SOFT * (1 - pin.share) ** 2 / pin.share)


def _giving_way(skeleton: Skeleton, points: Array, wound: Wound) -> Pin:
    """The struck part goes with the blow, and comes back."""
    elapsed = (wound.age + 0.5) / (SHUDDER_STEPS + 0.5)
    share = math.sin(math.pi * elapsed**_EARLY_PEAK) ** 2
    here, push = points[wound.joint], wound.push
    if wound.start is not None:  # the reaction's own move is undone, except for what goes along the blow
        back = wound.start - here
        astray = back - unit(push) * min(back @ unit(push), 0.0)
        push = push + limited(astray, _STRAYING * skeleton.leg_length)
    return Pin(0, wound.joint, here + share * push, _SOFT / max(share, 1e-3))


def _stopping_at_others(
    setting: Setting, fighters: Fighters, index: int, near: Sequence[int], constraints: Constraints
) -> Constraints:
    """Add that the striking part stops at the others' flesh and guards, and that a guard meets the blow it takes."""
    cones, striking = fighters.postures.cones, fighters.actions.striking[index]
    guarded = fighters.impacts.guarded[index]
    solid = NO_CONES
    if near and len(striking):
        others = [_solid_cones(setting, fighters, each, index) for each in near]
        within = _IN_THE_WAY * setting.skeletons[index].leg_length
        solid = near_cones(cones[index].take(striking, 0), np.concatenate(others), within)
    if not len(solid) and guarded is None:
        return constraints
    return with_blow(constraints, striking, solid, NO_CONES if guarded is None else guarded)


def _solid_cones(setting: Setting, fighters: Fighters, index: int, attacker: int) -> Array:
    """A fighter's weapon is in an attacker's way only while it guards."""
    cones = fighters.postures.cones[index]
    return cones if is_guarding(setting, fighters, index, attacker) else cones.take(setting.parts[index].flesh, 0)

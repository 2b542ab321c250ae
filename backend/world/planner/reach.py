"""Whether an attack can get to a part at all, which is known before simulating."""

from functools import lru_cache

import numpy as np

from ..body.actions.action import Action
from ..body.bodies import Bodies, Body
from ..body.ranged.names import IDS
from ..body.skeleton import HIPS, Skeleton
from ..choreography.choreography import Hit
from ..geometry.arrays import Array
from .hits import attack_of, sides_of, struck_part

# Leg lengths above and below where the rest pose holds it, that a striking part goes. A limb adds its own length.
_UP = 0.25
_DOWN = 0.85
_SWUNG = 0.75  # of a limb's length
_HIGHEST_STOMP = 0.5  # leg lengths, for a body whose spine is level
_HIGHEST_KICK = 1.5  # and for an upright one
_TOO_HIGH = 0.6  # of the target's height. An attack that gets no lower passes over it


def out_of_reach(hit: Hit, cast: Bodies) -> str | None:
    """Words for the animator, with a part or an attack that would work; None if the hit may land."""
    attack = attack_of(hit, cast)
    own, other = (cast[index] for index in sides_of(hit, cast))
    part = struck_part(hit, other)
    joints = [other.skeleton.names.index(part)] if part else other.skeleton.flesh.tolist()
    if hit.prop or hit.is_ranged or hit.reaction in ("miss", "guard", "parry"):
        return None
    if _reaches(own, attack, other.skeleton, joints):
        return None
    what = f"{other.name}'s {part}" if part else other.name
    remedy = ", or ".join(_remedies(own, attack, other.skeleton, joints)) or "bring their sizes closer"
    return f"hit on frame {hit.frame}: {own.name}'s {attack.name} cannot reach {what}; {remedy}"


def _remedies(own: Body, attack: Action, target: Skeleton, joints: list[int]) -> list[str]:
    """The nearest part that the attack does reach, and the first attack that reaches these joints, if there are any."""
    remedies = []
    in_reach = [joint for joint in target.flesh.tolist() if _reaches(own, attack, target, [joint])]
    if in_reach:
        distances = np.linalg.norm(target.rest[in_reach] - target.rest[joints[0]], axis=1)
        remedies.append(f"aim at {target.names[in_reach[distances.argmin()]]}")
    attacks = [each for each in own.actions if _is_blow(each) and _reaches(own, each, target, joints)]
    if attacks:
        remedies.append(f"use {attacks[0].name}")
    return remedies


def _is_blow(action: Action) -> bool:
    """Whether it is an attack that needs neither a prop nor an arrow."""
    return action.impact is not None and action.id not in IDS.values()


@lru_cache(maxsize=512)
def too_high_attacks(own: Body, target: Body) -> Array:
    """Flags, by action, the attacks that would pass over the target. If all would, none is flagged."""
    skeleton, impacts = own.skeleton, [action.impact for action in own.actions]
    is_attack = np.array([impact is not None for impact in impacts])
    lowest = np.array([_heights(skeleton, skeleton.names.index(each.part))[0] if each else 0.0 for each in impacts])
    passes_over = lowest > _TOO_HIGH * target.skeleton.height
    return np.zeros_like(passes_over) if passes_over[is_attack].all() else passes_over


def attacks_on(own: Body, target: Body) -> list[Action]:
    """Those that a free fighter chooses from, without any that would pass over the target."""
    too_high = too_high_attacks(own, target)
    return [each for each in own.actions.usable("attack") if not too_high[own.actions.index(each)]]


def _reaches(own: Body, attack: Action, target: Skeleton, joints: list[int]) -> bool:
    """Whether an attack strikes at the height of any of these parts of a target that stands at rest."""
    assert attack.impact is not None
    low, high = _heights(own.skeleton, own.skeleton.names.index(attack.impact.part))
    ends = target.rest[[joints, target.capsule_starts[joints]], 1]
    bottoms = ends.min(0) - target.radii[joints]
    tops = ends.max(0) + target.radii[joints]
    return bool(((bottoms <= high) & (tops >= low)).any())


def _heights(skeleton: Skeleton, joint: int) -> tuple[float, float]:
    """The lowest and the highest that a part strikes, in metres."""
    size = skeleton.leg_length
    limb = next((each for each in skeleton.limbs if skeleton.ancestry[joint, each.upper]), None)
    if limb is None:
        hips = skeleton.rest[HIPS, 1]
        is_tail = skeleton.rest[joint, 2] < 0
        return hips - _DOWN * size, hips if is_tail else skeleton.rest[joint, 1] + _UP * size
    if limb in skeleton.legs:
        return 0.0, (_HIGHEST_STOMP if skeleton.is_long else _HIGHEST_KICK) * size
    shoulder = skeleton.rest[limb.upper, 1]
    span = _SWUNG * (skeleton.reach[joint] - skeleton.reach[limb.upper])
    return shoulder - span - _DOWN * size, shoulder + span

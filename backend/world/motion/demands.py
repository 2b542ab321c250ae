"""What the others ask of a fighter's pose: a struck part gives way, a guard follows a blade, and a blade stops."""

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.rotations import smoothstep, unit
from ..solver.cones import NO_CONES
from ..solver.solver import NO_EXTRAS, Extras
from ..solver.touching import near_cones
from .blows import SHUDDER_STEPS
from .fighter import LiveFighter

_SOFT = 0.05
_WATCHING = 0.4  # seconds either side of an impact, in which a guard follows the striking part
_GUARD_OUT, _GUARD_MOVE = 0.55, 0.35  # leg lengths: from the chest, and at most from the guard's own place


def demands_on(fighters: Sequence[LiveFighter], index: int) -> Extras:
    own, pins = fighters[index], []
    if (blow := own.blow) and blow.age < SHUDDER_STEPS:
        share = math.sin(math.pi * ((blow.age + 0.5) / (SHUDDER_STEPS + 0.5)) ** 0.7) ** 2
        pins.append([*(own.posed_points[blow.joint] + share * blow.push), blow.joint, 4 * _SOFT / max(share, 1e-3)])
    near = [other for other in fighters if other is not own and own.is_near(other)]
    threats = [
        each for each in near if each.target == index and each.playing.action.impact and own.guards_against(each)
    ]
    if threats:
        pins += _guard_pins(own, min(threats, key=lambda each: abs(each.seconds_to_impact)))
    flesh = NO_CONES
    if near and len(own.striking):
        bodies = [other.cones[other.parts.flesh] for other in near]
        flesh = near_cones(own.cones[own.striking], np.concatenate(bodies), 0.15 * own.skeleton.leg_length)
    if not (pins or len(flesh) or own.meeting is not None):
        return NO_EXTRAS
    return Extras(np.array(pins).reshape(-1, 5), own.striking, flesh, NO_CONES if own.meeting is None else own.meeting)


def _guard_pins(own: LiveFighter, attacker: LiveFighter) -> list[list[float]]:
    share = float(smoothstep(1 - abs(attacker.seconds_to_impact) / _WATCHING))
    if not share:
        return []
    size, points = own.skeleton.leg_length, own.posed_points
    chest = own.root + np.array([0.0, 0.72 * own.skeleton.height, 0.0])
    shift = (
        chest + _GUARD_OUT * size * unit(attacker.posed_points[attacker.striking_joint] - chest) - points[-2:].mean(0)
    )
    shift *= share * min(1.0, _GUARD_MOVE * size / max(math.hypot(*shift), 1e-9))
    return [[*(points[joint] + shift), joint, _SOFT / share] for joint in range(len(points) - 2, len(points))]

"""What is asked of a fighter's pose: a pin holds, a struck part gives way, a guard follows a blade, a blade stops."""

import math
from collections.abc import Sequence

import numpy as np

from ..body.skeleton import HIPS
from ..geometry.arrays import Array
from ..geometry.rotations import UP, limited, smoothstep, unit
from ..planner.step_notes import Holding, StepNotes
from ..solver.cones import NO_CONES
from ..solver.solver import NO_EXTRAS, Extras
from ..solver.tasks import FIRM
from ..solver.touching import near_cones
from .blows import SHUDDER_STEPS
from .fighter import LiveFighter

_SOFT = 0.05
_LEANING, _STOOPING = 0.15, 0.75  # leg lengths that a pin may lie beyond a limb's reach, and more below it
_STRAYING = 0.25  # leg lengths by which a struck part is drawn back on to the line of the blow
_WATCHING = 0.4  # seconds either side of an impact, in which a guard follows the striking part
_GUARD_OUT, _GUARD_MOVE = 0.55, 0.35  # leg lengths: from the chest, and at most from the guard's own place


def demands_on(fighters: Sequence[LiveFighter], index: int, notes: StepNotes) -> Extras:
    own = fighters[index]
    pins = [_keyed_pin(own, pin, [each.posed_points for each in fighters]) for pin in notes.pins if pin.share]
    if not own.rules.bodies:
        return Extras(np.array(pins)) if pins else NO_EXTRAS
    if (blow := own.blow) and blow.age < SHUDDER_STEPS:
        share = math.sin(math.pi * ((blow.age + 0.5) / (SHUDDER_STEPS + 0.5)) ** 0.7) ** 2
        here, push = own.posed_points[blow.joint], blow.push
        if blow.start is not None:
            astray = blow.start - here - unit(push) * min((blow.start - here) @ unit(push), 0.0)
            push = push + limited(astray, _STRAYING * own.skeleton.leg_length)
        pins.append([*(here + share * push), blow.joint, _SOFT / max(share, 1e-3)])
    near = [other for other in fighters if other is not own and own.is_near(other)]
    threats = [
        each for each in near if each.target == index and each.playing.action.impact and own.guards_against(each)
    ]
    if threats:
        pins += _guard_pins(own, min(threats, key=lambda each: abs(each.seconds_to_impact)))
    flesh = NO_CONES
    if near and len(own.striking):
        bodies = [each.cones if each.guards_against(own) else each.cones[each.parts.flesh] for each in near]
        flesh = near_cones(own.cones[own.striking], np.concatenate(bodies), 0.15 * own.skeleton.leg_length)
    if not (pins or len(flesh) or own.meeting is not None):
        return NO_EXTRAS
    return Extras(np.array(pins).reshape(-1, 5), own.striking, flesh, NO_CONES if own.meeting is None else own.meeting)


def _keyed_pin(own: LiveFighter, pin: Holding, points: list[Array]) -> list[float]:
    """It reaches as far as it can without straining. A foot is lifted on its way."""
    skeleton, posed, size = own.skeleton, own.posed_points, own.skeleton.leg_length
    base = next((limb.upper for limb in skeleton.limbs if skeleton.ancestry[pin.joint, limb.upper]), HIPS)
    span = skeleton.reach[pin.joint] - skeleton.reach[base]
    way = pin.mark.among(points) - posed[base]
    lean = size * (_LEANING + _STOOPING * max(-unit(way)[1], 0.0))
    mark = posed[base] + limited(way, span + lean * (base not in skeleton.leg_joints[0]) + 0.1 * size)
    lift = 0.1 * size * math.sin(math.pi * pin.share) * (base in skeleton.leg_joints[0])
    place = posed[pin.joint] + pin.share * (mark - posed[pin.joint]) + lift * UP
    return [*place, pin.joint, FIRM + _SOFT * (1 - pin.share) ** 2 / pin.share]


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

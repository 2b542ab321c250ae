"""The moves that the dragon's file lacks, and that the other beasts' gestures do not give it. Lengths are in metres."""

from dataclasses import replace

from ...world.body.skeleton import Vector
from ...world.geometry.rotations import smoothstep
from ..rigs.recipe import Footstep, Gesture, Keys
from .beast_gestures import STILL, pitch, strides, sway

LEGS = ((0, 3), (1, 2))  # diagonal pairs
_FRONT_LEFT, _FRONT_RIGHT = 2, 3
_TAIL = tuple(f"tail_{number}" for number in range(1, 6))
# The source stands with its head hanging, its tail on the ground, and its wings out at the height of a man's chest.
_CARRIAGE: dict[str, Vector] = {
    "neck": (-14.0, 0.0, 0.0),
    "neck_3": (20.0, 0.0, 0.0),
    "head": (2.0, 0.0, 0.0),
    "tail_1": (7.0, 0.0, 0.0),
    "wing_1.L": (0.0, 0.0, 38.0),
    "wing_1.R": (0.0, 0.0, -38.0),
    "wing_3.L": (0.0, 0.0, -50.0),
    "wing_3.R": (0.0, 0.0, 50.0),
    "finger_3.L": (0.0, -9.0, 0.0),
    "finger_3.R": (0.0, 9.0, 0.0),
    "finger_4.L": (0.0, -5.0, 0.0),
    "finger_4.R": (0.0, 5.0, 0.0),
}
_IN_THE_AIR = 0.56  # of a running cycle, for each foot
_TRACKS = (0.12, -0.12, -0.1, 0.1)  # by which each running foot is further left, so that the hind ones pass outside
_LASH_DEGREES = 135.0  # that the body turns away, to bring its tail to the front
_LASH_STEPS = 6  # each way
_LASH_STEP_SECONDS = 0.2


def _wings(*keys: tuple[float, float]) -> dict[str, Keys]:
    """Both wings, at each of these seconds, opened by a share from 0 to 1."""
    turns = {}
    for suffix, side in ((".L", 1.0), (".R", -1.0)):
        turns["wing_1" + suffix] = {at: (0.0, 0.0, 8 * side * share) for at, share in keys}
        turns["wing_3" + suffix] = {at: (0.0, -25 * side * share, 50 * side * share) for at, share in keys}
        turns["wing_4" + suffix] = {at: (0.0, -55 * side * share, 0.0) for at, share in keys}
    return turns


def carried(gesture: Gesture, slower: float = 1.0) -> Gesture:
    """The gesture on top of the dragon's carriage, and so many times `slower`."""

    def moved(keys: Keys, by: Vector = STILL) -> Keys:
        return {slower * at: (x + by[0], y + by[1], z + by[2]) for at, (x, y, z) in keys.items()}

    turns = {name: {0.0: STILL} for name in _CARRIAGE} | gesture.turns
    steps = (replace(step, seconds=(slower * step.seconds[0], slower * step.seconds[1])) for step in gesture.steps)
    return Gesture(
        turns={name: moved(keys, _CARRIAGE.get(name, STILL)) for name, keys in turns.items()},
        hips=moved(gesture.hips),
        travel=moved(gesture.travel),
        heading=moved(gesture.heading),
        spin=moved(gesture.spin),
        steps=tuple(steps),
        steady=gesture.steady,
    )


def breathing(seconds: float) -> Gesture:
    """The chest and the wings rise with one breath, while the head and the tail drift from side to side."""
    return Gesture(
        turns={
            "neck": {0.0: STILL, 0.3 * seconds: (-3.0, 4.0, 0.0), 0.7 * seconds: (2.0, -4.0, 0.0), seconds: STILL},
            "head": {0.0: STILL, 0.35 * seconds: (3.0, -4.0, 4.0), 0.75 * seconds: (-2.0, 4.0, -3.0), seconds: STILL},
            "tail_2": sway((0, 4), (0.5 * seconds, -4), (seconds, 4)),
            "tail_4": sway((0, 0), (0.25 * seconds, 9), (0.75 * seconds, -9), (seconds, 0)),
            **_wings((0, 0), (0.4 * seconds, 0.08), (seconds, 0)),
        },
        hips={0.0: STILL, 0.4 * seconds: (0.0, 0.025, 0.0), seconds: STILL},
    )


def galloping(seconds: float, stride: float) -> Gesture:
    """One cycle of a run that covers `stride` metres, with the neck stretched out and the tail and the wings up."""
    steps = []
    for pair, legs in enumerate(LEGS):
        for leg in legs:
            # A foot is under its place half a cycle after the middle of its swing.
            steps.append(Footstep(leg, (-9.0, -8.0), (_TRACKS[leg], 0.0, (pair / 2 - 1) * stride), 0.0))
            for middle in (pair / 2 - 0.5, pair / 2 + 0.5, pair / 2 + 1.5):
                swing = ((middle - _IN_THE_AIR / 2) * seconds, (middle + _IN_THE_AIR / 2) * seconds)
                steps.append(Footstep(leg, swing, (0.0, 0.0, stride), 0.2))
    quarters = [seconds * each / 4 for each in range(5)]
    return Gesture(
        turns={
            "neck": pitch(*((at, 2.0 + 1.5 * (-1) ** number) for number, at in enumerate(quarters))),
            "jaw": pitch((0, 12)),
            "tail_1": {0.0: (3.0, 3.0, 0.0), seconds / 2: (3.0, -3.0, 0.0), seconds: (3.0, 3.0, 0.0)},
            **_wings((0, 0.3)),
        },
        hips={at: (0.0, 0.04 * (number % 2), 0.0) for number, at in enumerate(quarters)},
        steps=tuple(steps),
        steady=(0.0, 0.0, stride),
    )


def wing_strike(side: int) -> Gesture:
    """A blow of 2 s with the left wing for `side` 1, or the right for -1. The head swings out of its way."""
    suffix = ".L" if side > 0 else ".R"

    def swung(drawn_back: Vector, struck: Vector) -> Keys:
        (x, y, z), (far_x, far_y, far_z) = drawn_back, struck
        return {0.0: STILL, 0.6: (x, y * side, z * side), 1.12: (far_x, far_y * side, far_z * side), 2.0: STILL}

    return Gesture(
        turns={
            "hips": swung((0, 5, 0), (0, -5, -3)),
            "chest": swung((0, 4, 4), (0, -6, -4)),
            "neck": swung((-16, 0, 0), (-22, -22, 0)),
            "head": swung((4, -10, 0), (10, 45, 0)),
            "jaw": pitch((0.1, 0), (0.9, 26), (1.7, 0)),
            "tail_1": swung((0, -6, 0), (0, 20, 0)),
            "wing_1" + suffix: swung((0, 12, 20), (0, -66, -10)),
            "wing_3" + suffix: swung((0, -10, 10), (0, -25, 62)),
            "wing_4" + suffix: swung((0, -25, 0), (0, -62, 0)),
        },
        hips={0.0: STILL, 0.6: (-0.06 * side, -0.02, -0.1), 1.12: (0.0, -0.08, 0.12), 2.0: STILL},
    )


def _steps_round(begins: float, ends: float, degrees: float) -> list[Footstep]:
    """The steps of a turn on the spot. Each pair of feet lands where the body will face while that pair stands."""
    apart = (ends - begins - _LASH_STEP_SECONDS) / (_LASH_STEPS - 1)
    steps, turned = [], [0.0, 0.0]
    for number in range(_LASH_STEPS):
        pair, lifts = number % 2, begins + number * apart
        bears = lifts + _LASH_STEP_SECONDS / 2 + apart
        is_last = number >= _LASH_STEPS - 2
        wanted = degrees if is_last else degrees * float(smoothstep((bears - begins) / (ends - begins)))
        swing = lifts, lifts + _LASH_STEP_SECONDS
        steps += [Footstep(leg, swing, STILL, 0.13, wanted - turned[pair]) for leg in LEGS[pair]]
        turned[pair] = wanted
    return steps


def tail_lash(side: int) -> Gesture:
    """In 3.4 s it turns away, to the left for `side` 1, whips its tail across the front, and turns back."""

    def whip(number: int) -> Keys:
        delay, rise = 0.06 * number, (5.0, 0.0, 0.0, -3.0, -3.0)[number]
        lagging, leading = (rise, -9.0 * side, 0.0), (rise, 19.0 * side, 0.0)
        return {0.0: STILL, 0.7 + delay: lagging, 1.55 + delay: leading, 3.4: STILL}

    watching = sway((0, 0), (1.4, -24 * side), (2.0, -24 * side), (3.4, 0))
    return Gesture(
        turns={
            **{name: whip(number) for number, name in enumerate(_TAIL)},
            **dict.fromkeys(("neck", "neck_2", "neck_3"), watching),
            **_wings((0, 0), (1.3, 0.4), (2.2, 0.4), (3.4, 0)),
        },
        spin={0.1: STILL, 1.6: (0.0, _LASH_DEGREES * side, 0.0), 1.75: (0.0, _LASH_DEGREES * side, 0.0), 3.3: STILL},
        steps=(*_steps_round(0.15, 1.6, _LASH_DEGREES * side), *_steps_round(1.8, 3.3, -_LASH_DEGREES * side)),
    )


def rearing_roar(seconds: float) -> Gesture:
    """It draws itself up, opens its wings, and roars at the sky."""
    up, down = 0.3 * seconds, 0.72 * seconds

    def held(degrees: float) -> Keys:
        return pitch((0, 0), (up, degrees), (down, 1.1 * degrees), (seconds, 0))

    return Gesture(
        turns={
            "spine": held(-5),
            "neck": held(-20),
            "neck_2": held(-20),
            "neck_3": held(-10),
            "head": sway(*((seconds * number / 6, 9 * (-1) ** number * (1 < number < 5)) for number in range(7))),
            "jaw": held(38),
            "tail_1": held(10),
            **_wings((0, 0), (1.2 * up, 1), (down, 1), (seconds, 0)),
        }
    )


def _lying(*keys: tuple[float, float]) -> tuple[dict[str, Keys], Keys]:
    """The turns and the hips of a body that is, at each of these seconds, a share of the way down on its belly."""
    lying = {"hips": (3.0, 0.0, 9.0), "neck": (21.0, 16.0, 0.0), "neck_2": (0.0, 14.0, 0.0), "jaw": (10.0, 0.0, 0.0)}
    lying |= {"head": (-22.0, 0.0, 0.0), "wing_1.L": (0.0, 0.0, -30.0), "wing_1.R": (0.0, 0.0, 20.0)}
    turns = {name: {at: (x * share, y * share, z * share) for at, share in keys} for name, (x, y, z) in lying.items()}
    return turns, {at: (0.0, -0.6 * share, 0.0) for at, share in keys}


def collapse(seconds: float) -> Gesture:
    """The legs slide out sideways, and the body comes down between them."""
    turns, hips = _lying((0, 0), (0.15 * seconds, -0.1), (0.6 * seconds, 1), (seconds, 1))
    splaying = (0.2 * seconds, 0.55 * seconds)
    return Gesture(turns, hips, steps=_sideways(splaying, splaying, 1.0))


def rise(seconds: float) -> Gesture:
    """From where `collapse` ends, it draws its feet in and stands up."""
    turns, hips = _lying((0.15 * seconds, 1), (0.95 * seconds, 0))
    splayed = _sideways((-2.0, -1.0), (-2.0, -1.0), 1.0)
    drawn_in = _sideways((0.05 * seconds, 0.25 * seconds), (0.25 * seconds, 0.45 * seconds), -1.0)
    return Gesture(turns, hips, steps=(*splayed, *drawn_in))


def _sideways(left: tuple[float, float], right: tuple[float, float], outwards: float) -> tuple[Footstep, ...]:
    """The left feet and the right feet each step away from the body, or back for an `outwards` of -1."""
    lefts = strides(((0, _FRONT_LEFT),), (left,), 0.4 * outwards, 0.2 * outwards, 0.06)
    return (*lefts, *strides(((1, _FRONT_RIGHT),), (right,), -0.4 * outwards, 0.2 * outwards, 0.06))

"""Moves that the raptor's and the wolf's files lack. They suit any body with a level spine, a neck and a tail."""

import math

from ..rigs.recipe import Footstep, Gesture, Keys

STILL = (0.0, 0.0, 0.0)
Pairs = tuple[tuple[int, ...], ...]  # the legs that step together: those with the left hind one, and the rest


def pitch(*keys: tuple[float, float]) -> Keys:
    return {seconds: (degrees, 0.0, 0.0) for seconds, degrees in keys}


def sway(*keys: tuple[float, float]) -> Keys:
    return {seconds: (0.0, degrees, 0.0) for seconds, degrees in keys}


def strides(
    pairs: Pairs, times: tuple[tuple[float, float], ...], x: float, z: float, lift: float
) -> tuple[Footstep, ...]:
    """Each pair of legs steps once, by (x, z) metres."""
    return tuple(
        Footstep(leg, when, (x, 0.0, z), lift) for legs, when in zip(pairs, times, strict=True) for leg in legs
    )


def gait(pairs: Pairs, seconds: float, stride: float, lift: float, crouch: float) -> Gesture:
    """One cycle that covers `stride` metres, backwards if that is negative. One pair of legs is always down."""
    quarters = [seconds * n / 4 for n in range(5)]
    rolls = (0.0, -0.25 * lift, 0.0, 0.25 * lift, 0.0)
    return Gesture(
        turns={
            "neck": pitch(*((at, 8.0 + 3 * (n % 2)) for n, at in enumerate(quarters))),
            "tail_1": sway((0, 6), (0.5 * seconds, -6), (seconds, 6)),
        },
        hips={at: (rolls[n], -crouch * (1 - 0.4 * (n % 2)), 0.0) for n, at in enumerate(quarters)},
        steps=(
            *strides((pairs[0], ()), ((-2.0, -1.0),) * 2, 0.0, -stride / 4, 0.0),
            *strides(((), pairs[1]), ((-2.0, -1.0),) * 2, 0.0, stride / 4, 0.0),
            *strides(pairs, ((0.0, 0.5 * seconds), (0.5 * seconds, seconds)), 0.0, stride, lift),
        ),
        steady=(0.0, 0.0, stride),
    )


def snap(pairs: Pairs, reach: float, dip: float, crouch: float) -> Gesture:
    """A bite of 1.1 s that closes at 0.55 s: draw back, step `reach` metres in, and lower the neck by `dip` degrees."""
    return Gesture(
        turns={
            "chest": pitch((0, 0), (0.3, -5), (0.55, 0.3 * dip), (1.1, 0)),
            "neck": pitch((0, 0), (0.3, -14), (0.53, dip), (0.7, dip), (1.1, 0)),
            "head": pitch((0, 0), (0.3, 8), (0.47, -dip - 14), (0.6, -0.9 * dip), (1.1, 0)),
            "jaw": pitch((0.1, 0), (0.44, 42), (0.56, 0)),
            "tail_1": pitch((0, 0), (0.35, -6), (0.62, 10), (1.1, 0)),
        },
        hips={0.0: STILL, 0.3: (0.0, -crouch, -0.15 * reach), 0.55: (0.0, -crouch, 0.15 * reach), 1.1: STILL},
        travel={0.22: STILL, 0.75: (0.0, 0.0, reach)},
        steps=strides(pairs, ((0.22, 0.52), (0.54, 0.86)), 0.0, reach, 0.1),
    )


def side_step(pairs: Pairs, x: float, z: float, crouch: float) -> Gesture:
    """A dodge of 0.8 s by (x, z) metres. The legs on the leading side go first."""
    return Gesture(
        turns={
            "neck": {0.0: STILL, 0.3: (-12.0, -25.0 * x, 0.0), 0.8: STILL},
            "tail_1": sway((0, 0), (0.4, 22 * x), (0.8, 0)),
        },
        hips={0.0: STILL, 0.2: (0.0, -crouch, 0.0), 0.5: (0.0, -crouch, 0.0), 0.8: STILL},
        travel={0.03: STILL, 0.68: (x, 0.0, z)},
        steps=strides(pairs[:: -1 if x < 0 else 1], ((0.08, 0.38), (0.38, 0.68)), x, z, 0.1),
    )


def recoil(pairs: Pairs, back: float, crouch: float) -> Gesture:
    """A flinch of 0.7 s: the head is thrown up, and the body gives `back` metres of ground."""
    return Gesture(
        turns={
            "spine": {0.0: STILL, 0.16: (-5.0, 9.0, 0.0), 0.7: STILL},
            "neck": {0.0: STILL, 0.18: (-20.0, 18.0, 0.0), 0.7: STILL},
            "jaw": pitch((0, 0), (0.18, 28), (0.6, 0)),
            "tail_1": pitch((0, 0), (0.25, -16), (0.7, 0)),
        },
        hips={0.0: STILL, 0.2: (0.0, -crouch, -0.2 * back), 0.7: STILL},
        travel={0.0: STILL, 0.5: (0.0, 0.0, -back)},
        steps=strides(pairs, ((0.06, 0.32), (0.34, 0.62)), 0.0, -back, 0.07),
    )


def pivot(pairs: Pairs, side: int, seconds: float, lift: float) -> Gesture:
    """A quarter turn in four steps: left for `side` 1, right for -1. The head leads and the tail trails."""
    first, second = pairs[::side]
    turns = ((first, 32.0), (second, 60.0), (first, 58.0), (second, 30.0))
    return Gesture(
        turns={
            "neck": sway((0, 0), (0.3 * seconds, 28 * side), (seconds, 0)),
            "tail_1": sway((0, 0), (0.5 * seconds, -18 * side), (seconds, 0)),
        },
        hips={0.0: STILL, 0.5 * seconds: (0.0, -0.5 * lift, 0.0), seconds: STILL},
        heading={0.0: STILL, seconds: (0.0, 90.0 * side, 0.0)},
        steps=tuple(
            Footstep(leg, ((0.05 + 0.23 * n) * seconds, (0.27 + 0.23 * n) * seconds), STILL, lift, degrees * side)
            for n, (legs, degrees) in enumerate(turns)
            for leg in legs
        ),
    )


def cry(seconds: float, lift: float) -> Gesture:
    """A threat: the head rises by `lift` degrees and shakes, with the jaws wide."""
    shakes = ((seconds * n / 6, 12 * math.cos(math.pi * n) * (0 < n < 6)) for n in range(7))
    return Gesture(
        turns={
            "neck": pitch((0, 0), (0.25 * seconds, -lift), (0.75 * seconds, -lift), (seconds, 0)),
            "head": sway(*shakes),
            "jaw": pitch((0.1 * seconds, 0), (0.3 * seconds, 40), (0.75 * seconds, 36), (0.95 * seconds, 0)),
            "tail_1": pitch((0, 0), (0.4 * seconds, 14), (seconds, 0)),
        }
    )

"""How fast a body turns when nothing forces it to. Big bodies turn slowly."""

from .bodies import Body

_TURN = 0.25  # radians a step, for a leg of a metre
_FASTEST = 0.4
_SIZE_POWER = 2.4  # of the leg's length, by which that is divided
_WIDEST_TURN = 2.4  # radians that a body is given the time for
_LEAST_STEPS = 14
_LONG_BODY = 1.15  # metres of leg that a body with a level spine counts as having, at least


def turn_limit(leg_length: float) -> float:
    """Radians that a body turns in one step, at most."""
    return min(_TURN / leg_length**_SIZE_POWER, _FASTEST)


def turning_steps(leg_length: float) -> int:
    """Steps that a body is given to come round to a heading."""
    return max(round(_WIDEST_TURN / turn_limit(leg_length)), _LEAST_STEPS)


def turning_size(body: Body) -> float:
    """The leg length whose `turn_limit` suits a fighter. Its scale slows it by the square root, as it does all else."""
    own = body.skeleton.leg_length / body.scale
    if body.skeleton.is_long:
        own = max(own, _LONG_BODY)
    return own * body.scale ** (0.5 / _SIZE_POWER)

"""Which poses of its clips of the role fly a fighter shows on each scene frame, and how much of each."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep
from ..take.aloft import aloft_column
from ..take.recording import aloft_of
from ..take.take import Take

Plays = list[tuple[int, float, float]]  # a row, the progress through a clip there, and its share of the pose


def wingbeat_plays(take: Take, place: int, steps: Array) -> dict[int, Plays]:
    """By the ids of the beat and the glide, for rows that lie at these fractional `steps`.

    A clip begins at the top of its stroke, and that pose has the share which the ground takes from a beat's depth.
    """
    states = aloft_of(take)[:, place]
    is_open = aloft_column(states, "spread") > 0
    if not is_open.any():
        return {}

    def between_steps(name: str, is_cyclic: bool = False) -> Array:
        values = aloft_column(states[is_open], name)
        found = np.interp(steps, np.flatnonzero(is_open), np.unwrap(values, period=1) if is_cyclic else values)
        return found % 1 if is_cyclic else found

    spread = smoothstep(np.interp(steps, np.arange(len(states)), aloft_column(states, "spread")))
    stroke, gliding = between_steps("stroke"), smoothstep(between_steps("glide"))
    beat, *glides = take.cast[place].actions.flying
    plays = {beat.id: _plays(between_steps("phase", is_cyclic=True), spread * stroke * (1 - gliding))}
    plays[beat.id] += _plays(np.zeros(len(steps)), spread * (1 - stroke))
    for glide in glides:
        plays[glide.id] = _plays(between_steps("glide_phase", is_cyclic=True), spread * stroke * gliding)
    return plays


def _plays(progress: Array, shares: Array) -> Plays:
    return [(row, float(progress[row]), float(shares[row])) for row in np.flatnonzero(shares).tolist()]

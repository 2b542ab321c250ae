"""One step of a take in words and numbers, for the state inspector."""

import numpy as np

from .. import state as layout
from ..geometry.arrays import Array
from ..state import BODIES, HUNTER, JOINTS
from ..take.take import Take

BLOCKS = ("roots", "monster", "hunter", "weapon", "rotations")


def state_block(take: Take, step: int, block: str) -> list[tuple[int, str, Array]]:
    """Rows of three numbers, each with the index of its first in the state. Together the blocks hold all 276."""
    if block == "roots":
        starts = [(layout.ROOT_STEP[body].start, f"{name} step") for body, name in enumerate(BODIES)]
    elif block == "rotations":
        columns = [(body, name, index, axis) for body, name in enumerate(BODIES) for index, axis in enumerate("XY")]
        starts = [(layout.ROTATION[body].start + 3 * index, f"{name} {axis}") for body, name, index, axis in columns]
    else:
        body = HUNTER if block == "weapon" else BODIES.index(block)
        names = take.cast[body].skeleton.names
        joints = range(JOINTS[body], len(names)) if block == "weapon" else range(1, JOINTS[body])
        starts = [(layout.POSE[body].start + 3 * (joint - 1), names[joint]) for joint in joints]
    return [(start, name, take.state[step, start : start + 3]) for start, name in starts]


def next_choice(take: Take, step: int, body: int) -> tuple[int, list[tuple[str, float]]] | None:
    """The first step after `step` on which the body could change its action, and what the model found likeliest."""
    if take.network_outputs is None:
        return None
    ahead = np.flatnonzero(take.network_outputs.chances[step + 1 :, body, 0] > 0)
    if not len(ahead):
        return None
    at, find = step + 1 + int(ahead[0]), take.cast[body].actions.find
    pairs = zip(
        take.network_outputs.likeliest[at, body].tolist(), take.network_outputs.chances[at, body].tolist(), strict=True
    )
    return at, [(find(action).name, chance) for action, chance in pairs if chance >= 0.005]

"""One step of a take in words and numbers, for the state inspector."""

import numpy as np

from ..choreography.fighters import find_fighter
from ..geometry.arrays import Array
from ..state import BODIES
from ..take.take import Take

BLOCKS = ("roots", "monster", "hunter", "weapon", "rotations")
POSE = "pose"  # the block of any fighter's joints
_LEAST_CHANCE = 0.005  # a smaller one would be shown as 0%


def state_block(take: Take, step: int, block: str, body: int | None = None) -> list[tuple[int, str, Array]]:
    """Rows of three numbers, each with the index of its first in the state; with `body`, only that fighter's.

    `block` is one of BLOCKS, POSE or a fighter's name. Roots, poses, weapons and rotations hold the whole state.
    """
    layout = take.layout
    places = list(range(len(take.cast))) if body is None else [body]
    if block in BODIES and block not in take.names:
        places = [place for place in places if take.cast[place].kind == block]
    elif block not in ("roots", POSE, "weapon", "rotations"):
        places = [find_fighter(block, take.names)]
    starts = []
    for place in places:
        name = take.names[place]
        skeleton = take.cast[place].skeleton
        if block == "roots":
            starts.append((layout.root_step[place].start, f"{name} step"))
        elif block == "rotations":
            starts += [(layout.rotation[place].start + 3 * index, f"{name} {axis}") for index, axis in enumerate("XY")]
        else:
            joints = (
                range(len(skeleton.flesh) + 1, len(skeleton.names)) if block == "weapon" else skeleton.flesh.tolist()
            )
            names_the_fighter = len(places) > 1 and take.choreography.fighters
            whose = f"{name} " if names_the_fighter else ""
            starts += [(layout.pose[place].start + 3 * (joint - 1), whose + skeleton.names[joint]) for joint in joints]
    return [(start, name, take.state[step, start : start + 3]) for start, name in starts]


def next_choice(take: Take, step: int, body: int) -> tuple[int, list[tuple[str, float]]] | None:
    """The first step after `step` on which the body could change its action, and what the model found likeliest."""
    if take.network_outputs is None:
        return None
    ahead = np.flatnonzero(take.network_outputs.chances[step + 1 :, body, 0] > 0)
    if not len(ahead):
        return None
    at = step + 1 + int(ahead[0])
    likeliest = take.network_outputs.likeliest[at, body].tolist()
    chances = take.network_outputs.chances[at, body].tolist()
    actions = take.cast[body].actions
    pairs = zip(likeliest, chances, strict=True)
    return at, [(actions.find(action).name, chance) for action, chance in pairs if chance >= _LEAST_CHANCE]

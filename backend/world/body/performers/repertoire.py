"""What a fighter with its own weapon or clips chooses from, and how its networks are made to see that.

They know nothing of a clip. So each clip with a role stands in for the learned action that is most like it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..actions.action import FLY, Action
from ..actions.action_set import ActionSet
from ..ways import GREATSWORD, SHIELD, SWORD
from .outfit import FIRST_CLIP

_PER_RADIAN = 1.5  # how unlike two directions are, against the logarithm of the ratio of two speeds
_SLOWEST = 0.05  # metres a second


def ways_known(learned: ActionSet, ways: tuple[str, ...]) -> tuple[str, ...]:
    """The one of a fighter's `ways` that its networks have learned to fight in. Any other counts as the sword's."""
    taught = {way for action in learned.with_role("attack") for way in action.ways} - {GREATSWORD, SHIELD}
    return (ways[0] if ways[0] in taught else SWORD,)


def unlikeness(one: Action, other: Action) -> float:
    """Of two actions of one role: by the way and the speed that they travel, and by how they turn."""
    angle = math.remainder(math.atan2(*one.velocity) - math.atan2(*other.velocity), math.tau)
    speeds = math.log(max(one.speed, _SLOWEST) / max(other.speed, _SLOWEST))
    return _PER_RADIAN * (abs(angle) + abs(math.radians(one.turn - other.turn))) + abs(speeds)


def with_likeness(clip: Action, known: ActionSet) -> Action:
    """The clip's action, told which learned one is most like it. If none has its role, that is idle."""
    like = min(known.usable(clip.role), key=lambda each: unlikeness(clip, each), default=known.idle)
    return replace(clip, like=like.id)


def barred_in(actions: Sequence[Action], only_clips: bool) -> set[int]:
    """The ids of the clips that have no role and, with `only_clips`, of the actions that the fighter can do without.

    It cannot do without standing, walking, flinching, falling, rising, dying and flying, unless a clip has that role.
    """
    clips = [action for action in actions if action.id >= FIRST_CLIP]
    barred = {clip.id for clip in clips if clip.like is None}
    if not only_clips:
        return barred
    needed = {"idle", "travel", "reaction", "fall", "rise", "death", FLY}
    needed -= {clip.role for clip in clips if clip.like is not None}
    return barred | {action.id for action in actions if action.id < FIRST_CLIP and action.role not in needed}


def shortfall_of(known: ActionSet, own: ActionSet) -> float:
    """Metres by which a fighter's attacks reach less far than those that its networks expect."""
    expected, real = ([action.range for action in each.usable("attack")] for each in (known, own))
    return float(np.median(expected) - np.median(real)) if expected and real else 0.0

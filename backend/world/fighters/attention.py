"""Whom each fighter fights, where it looks and aims, and how it tires."""

import math
from collections.abc import Sequence
from functools import lru_cache

from ..body.actions.playing import Playing
from ..body.neck import neck_of
from ..body.skeleton import Skeleton
from ..choreography.choreography import TRAVEL
from ..geometry.arrays import Array
from ..planner.commands import Command
from ..state import STEP_RATE
from .setting import Setting
from .state import NOBODY, Attention, Fighters, Roots

_LOYALTY = 2.0  # metres by which another enemy must be nearer to become the target
_GRUDGE = 6.0  # metres nearer that an enemy seems after it has struck
_GRUDGE_SECONDS = 5.0
_DEAD = 1e6  # metres further off that a dead enemy seems
_RECOVERY_SECONDS = 6.0  # in which effort fades to a third
_HIGHEST_AIM = 0.9  # of the target's height
_HIGHEST_FLOOR = 0.7  # of the attacker's own height, for the lowest that it aims
_LONG_NECK = 2.0  # times an attacker's height, by which its target's snout is ahead of that one's root
_AIM_SHARE = 0.3  # of the way to a new height, that the aim goes in a step


def pick_target(setting: Setting, roots: Roots, playing: Sequence[Playing], attention: Attention, index: int) -> int:
    """The nearest enemy, and a dead one only if none lives.

    The present target, and one who is attacking the fighter or has just struck it, seem nearer.
    """
    targets = attention.target.tolist()
    own = playing[index]
    if targets[index] != NOBODY and own.action.role == "attack" and not own.finished:
        return targets[index]
    best, least = NOBODY, math.inf
    for other in setting.indices:
        if setting.teams[other] == setting.teams[index]:
            continue
        role = playing[other].action.role
        gap = roots.distance(index, other) - setting.skeletons[other].girth
        if role == "death":
            gap += _DEAD
        if other == targets[index]:
            gap -= _LOYALTY
        if other == attention.struck_by[index]:
            gap -= attention.grudge[index]
        if targets[other] == index and role == "attack":
            gap -= _LOYALTY
        if gap < least:
            best, least = other, gap
    return best


def bear_grudge(attention: Attention, index: int, attacker: int) -> None:
    attention.struck_by[index] = attacker
    attention.grudge[index] = _GRUDGE


def age_effort_and_grudges(setting: Setting, playing: Sequence[Playing], attention: Attention) -> None:
    """Let one step pass for everyone: attacking takes effort, and both effort and grudges fade."""
    for index, now in enumerate(playing):
        seconds = 1 / (STEP_RATE * math.sqrt(setting.bodies[index].scale))
        exertion = 1.0 if now.action.role == "attack" else 0.0
        attention.effort[index] += seconds * (exertion - attention.effort[index] / _RECOVERY_SECONDS)
        attention.grudge[index] = max(attention.grudge.item(index) - _GRUDGE / (_GRUDGE_SECONDS * STEP_RATE), 0.0)


def turn_gaze(setting: Setting, fighters: Fighters, index: int, command: Command) -> None:
    """Move a fighter's gaze towards what it is told to look at or, unless a path leads it, its target's head."""
    attention, points = fighters.attention, fighters.postures.points
    target = attention.target[index]
    faces_its_way = command.heading is not None and command.heading.towards == TRAVEL
    yaw = pitch = 0.0
    if command.notes.look:
        yaw, pitch = _angles_to(setting, fighters.roots, index, command.notes.look.among(points))
    elif target != NOBODY and not (command.has_place and faces_its_way):
        head = points[target][neck_of(setting.skeletons[target]).head]
        yaw, pitch = _angles_to(setting, fighters.roots, index, head)
    attention.gaze[index] = attention.gaze[index].towards(yaw, pitch, fighters.actions.playing[index])


def _angles_to(setting: Setting, roots: Roots, index: int, point: Array) -> tuple[float, float]:
    """The yaw and the pitch of a point, from a fighter's head at rest."""
    skeleton = setting.skeletons[index]
    x, y, z = (point - roots.place[index]).tolist()
    yaw = math.remainder(math.atan2(x, z) - roots.yaw.item(index), math.tau)
    pitch = math.atan2(y - skeleton.rest.item(neck_of(skeleton).head, 1), math.hypot(x, z))
    return yaw, pitch


def take_aim(setting: Setting, fighters: Fighters, index: int, command: Command) -> None:
    """In an attack, aim at the height of the one part that a hit names, or else at the target's trunk and head."""
    attention, now = fighters.attention, fighters.actions.playing[index]
    target = attention.target[index]
    if not now.action.impact or target == NOBODY:
        return
    named = command.blow.parts if command.blow else ()
    joints = list(named) if len(named) == 1 else _trunk_in_reach(setting, fighters, index, target)
    over_root = fighters.postures.points[target][:, 1].take(joints) - fighters.roots.place.item(index, 1)
    heights = (over_root / setting.bodies[index].scale).tolist()
    wanted = heights[0], heights[0]
    if len(joints) != 1:
        own_height = setting.skeletons[index].height / setting.bodies[index].scale
        highest = _HIGHEST_AIM * max(heights)
        wanted = min(heights[0], _HIGHEST_FLOOR * own_height, highest), highest  # the first joint is the hips
    share = _AIM_SHARE if now.age else 1.0
    attention.aim[index] += share * (wanted - attention.aim[index])


def _trunk_in_reach(setting: Setting, fighters: Fighters, index: int, target: int) -> list[int]:
    """The joints of the target's trunk and head. Of one whose neck is longer than a blow reaches, only the nearest."""
    theirs = setting.skeletons[target]
    if not theirs.is_long or _snout_metres(theirs) < _LONG_NECK * setting.skeletons[index].height:
        return theirs.torso.tolist()
    ways = fighters.postures.points[target][theirs.torso] - fighters.roots.place[index]
    return [int(theirs.torso[(ways[:, ::2] ** 2).sum(1).argmin()])]


@lru_cache(maxsize=64)
def _snout_metres(skeleton: Skeleton) -> float:
    """Ahead of the root, at rest."""
    return float(skeleton.rest[skeleton.torso, 2].max())

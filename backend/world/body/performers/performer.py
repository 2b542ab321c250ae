"""A fighter with its own rig, weapon or clips: its skeleton, its actions, and how the networks' poses reach it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ....errors import ChoreographyError
from ...geometry.rotations import LEVEL, length
from ..actions import Action, ActionSet, Impact
from ..bodies import ELBOW_ROOM, Body, as_fighter
from ..skeleton import HIPS, Skeleton
from . import weapons
from .equipping import equipped
from .moves import Move, move_from
from .outfit import NO_OUTFIT, Outfit, Weapon
from .packed import digest
from .skins import Skin
from .transfer import Transfer
from .two_hands import TwoHands
from .unarmed import strikes_for

_OUTSTRETCHED = 0.8  # of an arm's and a weapon's length, which a blow uses


@dataclass(frozen=True, eq=False)
class Playback:
    """What the loop needs of a performer, and a take does not keep."""

    source: Skeleton  # that the networks pose, at the performer's size
    transfer: Transfer | None
    two_hands: TwoHands | None
    moves: Mapping[int, Move]  # by their actions' ids
    unfit: frozenset[int]  # learned attacks for which it lacks the part. Only a key plays one
    stand_ins: frozenset[int]  # moves that it plays where its networks would attack
    shortfall: float  # metres by which its attacks reach less far than the networks expect
    skin: Skin | None  # if that is the animator's, in part or whole


@dataclass(frozen=True)
class Performer(Body):
    playback: Playback | None = field(default=None, repr=False)


def playback_of(body: Body) -> Playback | None:
    return body.playback if isinstance(body, Performer) else None


@lru_cache(maxsize=64)
def outfitted(body: Body, name: str, scale: float, outfit: Outfit) -> Body:
    """One fighter of a body that has networks of its own."""
    if outfit == NO_OUTFIT:
        return as_fighter(body, name, scale)
    weapon = outfit.weapon or Weapon()
    for unread in (
        file for file, read in ((outfit.rig, outfit.fitted_rig), (weapon.file, weapon.fitted)) if file and not read
    ):
        raise ChoreographyError(f"{name}: {unread!r} has not been read; play the fight with `marionette simulate`")
    figure = equipped(body, name, scale, replace(outfit, clips=(), only_clips=False))
    plain, skeleton = as_fighter(body, name, figure.size), figure.skeleton
    learned = [_adapted(action, plain.skeleton, skeleton) for action in plain.actions]
    is_unarmed = skeleton.weapon_points < body.skeleton.weapon_points
    strikes = strikes_for(skeleton, math.sqrt(figure.size)) if is_unarmed and len(skeleton.legs) == 2 else []
    clips = [move_from(clip, f"{name}'s clip {clip.name!r}", body.skeleton, skeleton) for clip in outfit.clips]
    for taken in {move.action.name for move in clips} & {
        each.name for each in (*learned, *(move.action for move in strikes))
    }:
        raise ChoreographyError(f"{name} has an action called {taken!r} already; give the clip another name")
    # A range is to the root of the body's rival, from where an attacker meets that.
    beyond = (plain.rival_girth or 0.0) - ELBOW_ROOM * figure.size
    moves = {move.action.id: replace(move, action=_further(move.action, beyond)) for move in (*strikes, *clips)}
    attacks = [(old, new) for old, new in zip(plain.actions, learned, strict=True) if old.impact and new.impact]
    unfit = frozenset(new.id for old, new in attacks if _lacks(old, plain.skeleton, skeleton))
    used = [moves[move.action.id].action for move in strikes] or [new for _, new in attacks]
    shortfall = (
        float(np.median([old.range for old, _ in attacks]) - np.median([each.range for each in used]))
        if attacks
        else 0.0
    )
    playback = Playback(
        plain.skeleton,
        Transfer(plain.skeleton, skeleton) if outfit.fitted_rig else None,
        TwoHands(skeleton) if figure.two_handed else None,
        moves,
        unfit,
        frozenset(move.action.id for move in strikes),
        shortfall,
        figure.skin,
    )
    actions = ActionSet(name, (*learned, *(move.action for move in moves.values())))
    marks = tuple((clip.id, digest(clip.name, clip.impact, clip.part, clip.loop, clip.motion)) for clip in outfit.clips)
    given = body.reads_ahead, body.name, figure.size, plain.rival_girth, figure.fit, marks, figure.two_handed
    return Performer(name, skeleton, actions, *given, playback)


def _adapted(action: Action, plain: Skeleton, own: Skeleton) -> Action:
    """With the part that the performer strikes with, the range of that, and the abruptness of its longer levers."""
    count = len(own.names)
    levers = np.maximum(own.reach / np.maximum(plain.reach[:count], 1e-9), 1.0)
    levers[: HIPS + 1] = 1.0
    jolts = tuple((np.array(action.jolts[:count]) * levers).round(3).tolist()) if action.jolts else ()
    action = replace(action, jolts=jolts, twists=action.twists[:count])
    if not action.impact:
        return action
    was = plain.names.index(action.impact.part)
    joint = _striking(own, was if was < count else int(own.children[weapons.weapon_arm(plain).end][0]))
    reach = round(action.range + _reach(own, joint) - _reach(plain, was), 3)
    return replace(action, impact=Impact(action.impact.progress, own.names[joint], reach))


def _striking(skeleton: Skeleton, joint: int) -> int:
    """The joint, or else the nearest above it whose bone has flesh: a head bites for a jaw."""
    fleshy = {shape.joint for shape in skeleton.shapes}
    while joint > HIPS and not fleshy & {joint, skeleton.parents[joint]}:
        joint = skeleton.parents[joint]
    siblings = [each for each in skeleton.children[skeleton.parents[joint]] if not len(skeleton.children[each])]
    is_stub = joint not in fleshy and len(skeleton.children[joint]) and siblings
    return int(max(siblings, key=lambda each: skeleton.rest[each, 2])) if is_stub else joint


def _lacks(attack: Action, plain: Skeleton, own: Skeleton) -> bool:
    """Whether the weapon, the arm or the tail that it strikes with is missing."""
    assert attack.impact is not None
    joint = plain.names.index(attack.impact.part)
    if joint >= len(own.names):
        return True
    branch = [each for each in np.flatnonzero(own.ancestry[joint]) if not own.ancestry[own.toes, each].any()]
    arm = [arm.upper for arm in own.arms if own.ancestry[joint, arm.upper]]
    return bool(branch) and not any(own.ancestry[shape.joint, (arm or branch)[0]] for shape in own.shapes)


def _reach(skeleton: Skeleton, joint: int) -> float:
    """About how many metres from the root a part strikes."""
    for limb in (limb for limb in skeleton.limbs if skeleton.ancestry[joint, limb.upper]):
        return float(
            skeleton.rest[limb.upper, 2] + _OUTSTRETCHED * (skeleton.reach[joint] - skeleton.reach[limb.upper])
        )
    return float(length(skeleton.rest[joint] * LEVEL)[0])


def _further(action: Action, metres: float) -> Action:
    return replace(action, impact=action.impact and replace(action.impact, range=round(action.range + metres, 3)))

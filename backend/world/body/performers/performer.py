"""A fighter with its own rig, weapon or clips: its skeleton, its actions, and how the networks' poses reach it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache

import numpy as np

from ....errors import ChoreographyError
from ...geometry.rotations import LEVEL, length
from ..actions.action import Action
from ..actions.action_set import ActionSet
from ..bodies import ELBOW_ROOM, Body, as_fighter
from ..ranged.names import IDS, SHOOT
from ..skeleton import HIPS, Skeleton
from ..ways import BOW, FISTS, SHIELD
from . import weapons
from .equipping import equipped
from .handling.hands import has_hands
from .handling.moves import prop_moves_for, shot_for
from .moves import Move, move_from
from .outfit import FIRST_MOVE, NO_OUTFIT, Outfit, Weapon
from .packed import digest
from .repertoire import barred_in, shortfall_of, ways_known, with_likeness
from .shield_hold import ShieldHold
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
    shield_hold: ShieldHold | None
    moves: Mapping[int, Move]  # by their actions' ids
    known: ActionSet  # the learned actions, with the ways in which its networks think that it fights
    own: ActionSet  # all that it has
    shortfall: float  # metres by which its attacks reach less far than the networks expect
    skin: Skin | None  # if that is the animator's, in part or whole
    is_plain: bool = False  # it is its body as the networks know it, but for moves that only a key plays


@dataclass(frozen=True)
class Performer(Body):
    playback: Playback | None = field(default=None, repr=False)

    __hash__ = Body.__hash__  # a dataclass does not inherit that


def playback_of(body: Body) -> Playback | None:
    return body.playback if isinstance(body, Performer) else None


@lru_cache(maxsize=64)
def outfitted(body: Body, name: str, scale: float, outfit: Outfit, with_props: bool = False) -> Body:
    """One fighter of a body that has networks of its own. `with_props`, one that has hands can swing and throw them."""
    if with_props:
        fighter = outfitted(body, name, scale, outfit)
        return _with_prop_moves(fighter) if has_hands(fighter.skeleton) else fighter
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
    is_archer = figure.kind == BOW
    ways = (FISTS, BOW) if is_archer else (figure.kind or FISTS, *[SHIELD] * (skeleton.shield_joint is not None))
    known = replace(plain.actions, ways=ways_known(plain.actions, ways))
    moves = _moves(body, plain, skeleton, outfit, known)

    unfit = {new.id for old, new in zip(plain.actions, learned, strict=True) if _lacks(old, plain.skeleton, skeleton)}
    if is_archer:
        moves[IDS[SHOOT]] = shot_for(skeleton, math.sqrt(plain.scale))
        unfit |= {IDS[SHOOT], *(action.id for action in learned if _needs_bow_arm(action, skeleton))}
    every = (*learned, *(move.action for move in moves.values()))
    actions = ActionSet(name, every, ways, frozenset(unfit | barred_in(every, outfit.only_clips)))
    playback = Playback(
        source=plain.skeleton,
        transfer=Transfer(plain.skeleton, skeleton) if outfit.fitted_rig else None,
        two_hands=TwoHands(skeleton) if figure.two_handed else None,
        shield_hold=ShieldHold(skeleton) if SHIELD in ways else None,
        moves=moves,
        known=known,
        own=actions,
        shortfall=shortfall_of(known, actions),
        skin=figure.skin,
    )
    marks = tuple((clip.id, digest(clip.name, clip.impact, clip.part, clip.loop, clip.motion)) for clip in outfit.clips)
    given = body.reads_ahead, body.name, figure.size, plain.rival_girth, _fit(figure.fit, outfit), marks
    return Performer(name, skeleton, actions, *given, figure.two_handed, playback)


@lru_cache(maxsize=64)
def without_weapon(body: Body) -> Body:
    """A fighter as the loop plays it once it has been disarmed. It fights on with its fists."""
    has_shield = body.skeleton.shield_joint is not None
    guards = [] if has_shield else body.actions.with_role("guard")  # those would hold up the missing blade
    barred = body.actions.barred | {action.id for action in guards}
    actions = replace(body.actions, ways=(FISTS, *[SHIELD] * has_shield), barred=barred)
    bare = replace(body, skeleton=weapons.hidden_in_fist(body.skeleton), actions=actions, two_handed=False)
    if not (isinstance(bare, Performer) and bare.playback):
        return bare
    known = replace(bare.playback.known, ways=(FISTS,))
    return replace(bare, playback=replace(bare.playback, two_hands=None, known=known, own=actions, shortfall=0.0))


def _with_prop_moves(fighter: Body) -> Performer:
    """It plays exactly as it did, until one of those moves is keyed."""
    moves = {}
    for move in prop_moves_for(fighter.skeleton, math.sqrt(fighter.scale)):
        beyond = (fighter.rival_girth or 0.0) - ELBOW_ROOM * fighter.scale if move.action.range else 0.0
        moves[move.action.id] = replace(move, action=_further(move.action, beyond))
    known = fighter.actions
    every = (*known, *(move.action for move in moves.values()))
    actions = replace(known, actions=every, barred=known.barred | set(moves))
    plain = Playback(fighter.skeleton, None, None, None, {}, known, known, shortfall=0.0, skin=None, is_plain=True)
    playback = playback_of(fighter) or plain
    return replace(
        Performer(**{each.name: getattr(fighter, each.name) for each in fields(fighter)}),
        actions=actions,
        clips=(*fighter.clips, *((identity, move.action.name) for identity, move in moves.items())),
        playback=replace(playback, moves={**playback.moves, **moves}, own=actions),
    )


def _needs_bow_arm(action: Action, skeleton: Skeleton) -> bool:
    """Whether an archer would have to guard or to punch with its bow."""
    if action.impact is None:
        return action.role == "guard"
    return bool(skeleton.ancestry[skeleton.names.index(action.impact.part), weapons.weapon_arm(skeleton).upper])


def _moves(body: Body, plain: Body, skeleton: Skeleton, outfit: Outfit, known: ActionSet) -> dict[int, Move]:
    """A fighter's clips, after the punches of one that is unarmed and has learned none. `plain` is at its size."""
    is_unarmed = skeleton.weapon_points < body.skeleton.weapon_points and len(skeleton.legs) == 2
    has_punches = any(action.id == FIRST_MOVE for action in known)
    strikes = strikes_for(skeleton, math.sqrt(plain.scale)) if is_unarmed and not has_punches else []
    chosen = {move.action.id for move in strikes} | {clip.id for clip in outfit.clips if clip.role}
    clips = [move_from(clip, f"{plain.name}'s clip {clip.name!r}", body.skeleton, skeleton) for clip in outfit.clips]
    # A range is to the root of the body's rival, from where an attacker meets that.
    beyond = (plain.rival_girth or 0.0) - ELBOW_ROOM * plain.scale
    moves = {}
    for move in (*strikes, *clips):
        action = _further(move.action, beyond)
        moves[action.id] = replace(move, action=with_likeness(action, known) if action.id in chosen else action)
    return moves


def _fit(meshes: str, outfit: Outfit) -> str:
    """The digest of a fighter's `meshes`, and of whatever else changes what it chooses to do."""
    kind = outfit.weapon and outfit.weapon.kind
    roles = [(clip.id, clip.role) for clip in outfit.clips if clip.role]
    return digest(meshes, kind, roles, outfit.only_clips) if kind or roles else meshes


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
    return replace(action, impact=replace(action.impact, part=own.names[joint], range=reach))


def _striking(skeleton: Skeleton, joint: int) -> int:
    """The joint, or else the nearest above it whose bone has flesh: a head bites for a jaw."""
    fleshy = {shape.joint for shape in skeleton.shapes}
    while joint > HIPS and not fleshy & {joint, skeleton.parents[joint]}:
        joint = skeleton.parents[joint]
    siblings = [each for each in skeleton.children[skeleton.parents[joint]] if not len(skeleton.children[each])]
    is_stub = joint not in fleshy and len(skeleton.children[joint]) and siblings
    return int(max(siblings, key=lambda each: skeleton.rest[each, 2])) if is_stub else joint


def _lacks(attack: Action, plain: Skeleton, own: Skeleton) -> bool:
    """Whether the weapon, the arm or the tail that an action strikes with is missing."""
    if attack.impact is None:
        return False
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

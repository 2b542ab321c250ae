"""What a blow does: its force, the reaction that follows, and how far the struck fighter gives way."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..body.actions.action import Action
from ..body.actions.playing import Playing
from ..body.regions import Region, region_of
from ..choreography.paths import place
from ..fighters.recoil import Recoil
from ..fighters.setting import Setting
from ..fighters.state import Actions, Fighters, Impacts, Roots, Wound
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, unit, yaw_matrix
from ..planner.commands import Command, KeyedBlow
from ..solver.cones import near_cones
from ..solver.touching import Touch
from ..state import STEP_RATE
from .swings import is_guarding, strikes_with_weapon, striking_joint


class _ByForce(NamedTuple):
    """An amount that grows with a blow's force."""

    least: float
    per_force: float
    most: float

    def at(self, force: float) -> float:
        return min(self.least + self.per_force * force, self.most)


SHUDDER_STEPS = 8  # for which a struck part gives way
_ANSWER_STEPS = 4  # after a blow, in which its reaction may still begin
_PARRY_SECONDS = 0.36  # before the impact. A guard that was raised this late throws the blade aside
_FROZEN = 0.01  # the speed of an attack that has been parried, as it fades out

# A blow's force is its speed, up to a limit, times the root of the ratio of the masses.
_FASTEST = 14.0
_PROP_LEVERAGE = 2.5  # times the force of the fist, for a prop that it swings
_SHRUGS_OFF = 5.0  # a heavier body that is attacking is not interrupted by less
_HEAVIER = 1.5  # times the mass
_DRIVES_SHIELD_IN = 9.0  # to its bearer, unless it is braced in a guard
_DAZES = 9.0  # a head
_STAGGERS = 20.0
_FELLS = 45.0
_REELS = 0.45  # the hurt from which a blow to the head, the gut or a leg staggers a fighter
_GOES_DOWN = 0.8  # and that from which any blow fells it
_LAST_STAND = 0.5  # the fortune, either way, from which nobody is felled: the finishing blow needs both on their feet
_KEYED_FORCE = {"flinch": 8.0, "stagger": 25.0, "knock_down": 50.0, "death": 15.0}  # at least
_UNANSWERED_SHARE = 1 / 2  # of the force, that moves a body which plays no reaction
_GUARDED_SHARE = 0.85  # more, so that a guard gives ground and leaves room for a counter
_BRUSH_SHARE = 1 / 6
_INTO_SURFACE = 0.5  # how much a blow goes along the surface's normal, against 1 for the swing's own way
_MOST_ASIDE = math.radians(40)  # from straight away from the attacker, that a body is thrown
_FELLING = ("knock_down", "death")
_CHOP_AWAY = 0.5  # how much of its steepness a blow from above drives its target away

_STAGGER = _ByForce(0.0, 1 / 30, 1.4)  # leg lengths that the root gives way
_THROW = _ByForce(1.2, 1 / 50, 3.5)  # the same in a knock-down
_LEAST_STEP_BACK = 0.14  # and at least, with any reaction
_GIVE = _ByForce(0.03, 0.004, 0.1)  # leg lengths that the struck part gives way
_LEAST_GIVE = 0.045  # metres, for a leg of a metre. A part that is only brushed gives this much
_SHUDDER_SWAY = _ByForce(0.25, 1 / 25, 1.5)  # a recoil's strength
_REACTION_SWAY = _ByForce(0.55, 1 / 25, 1.5)

# What a parry does to the attacker.
_PARRIED_SWAY = 0.5
_PARRIED_HEIGHT = 0.8  # of its own
_PARRIED_STEP = 0.5  # leg lengths
_PARRIED_GIVE = 0.3
_NEAR_BLADE = 1.0  # metres

_KEYED_OUTCOMES = {"guard": "guarded", "parry": "parried", "none": "none"}  # that have no reaction of their own


class Blow(NamedTuple):
    """One fighter's striking part has touched another."""

    by: int
    on: int
    touch: Touch
    part: str  # the struck joint
    keyed: KeyedBlow | None
    is_meant: bool  # otherwise it is a brush
    flying: float | None = None  # its force, if an arrow or a thrown prop deals it


def speed_of(touch: Touch) -> float:
    """Metres a second of the striking part, where it touches."""
    return math.hypot(*touch.moved) * STEP_RATE


def strike(setting: Setting, fighters: Fighters, their_command: Command, blow: Blow) -> tuple[str, Array]:
    """Set both fighters' answers to a blow. Returns its outcome, and the direction in which it pushes."""
    force = _force(setting, blow)
    way = _way(fighters.roots.place, blow)
    on_guard = _is_on_guard(setting, fighters, blow)
    outcome, reaction = "brushed", None
    if blow.is_meant:
        outcome, reaction = _outcome(setting, fighters, their_command, blow, force, on_guard)
    if outcome in _FELLING or (blow.keyed and blow.keyed.knock_back):
        way = _away_from_attacker(fighters.roots, blow, way)
    if outcome == "none":
        force = 0.0
    elif outcome == "guarded" and not blow.keyed:
        force = min(force, _STAGGERS) * _GUARDED_SHARE
    elif reaction is None:
        force = min(force, _STAGGERS) * (_UNANSWERED_SHARE if blow.is_meant else _BRUSH_SHARE)

    impacts, action = fighters.impacts, fighters.actions.playing[blow.on].action
    is_reeling = impacts.recoil[blow.on] is not None and action.is_involuntary
    if not action.is_down and (reaction or not is_reeling):
        root = fighters.roots.place[blow.on]
        impacts.recoil[blow.on] = _recoil(setting, root, blow, way, force, outcome, reaction)
    if force:
        impacts.wound[blow.on] = _wound(setting, fighters.postures.shaped_points[blow.on], blow, way, force, reaction)
    impacts.guarded[blow.on] = None
    if on_guard and not blow.keyed and blow.flying is None:
        cones = fighters.postures.cones
        blade = cones[blow.by][fighters.actions.striking[blow.by]]
        parts = setting.parts[blow.on]
        if blow.touch.cone in parts.weapon:
            impacts.guarded[blow.on] = near_cones(cones[blow.on][parts.weapon], blade, _NEAR_BLADE)
    if outcome == "parried":
        _throw_aside(setting, fighters, blow)
    return outcome, way


def _force(setting: Setting, blow: Blow) -> float:
    least = _KEYED_FORCE.get(blow.keyed.reaction or "", 0.0) if blow.keyed else 0.0
    if blow.flying is not None:
        return max(blow.flying, least)
    leverage = _PROP_LEVERAGE if blow.keyed and blow.keyed.reach else 1.0
    return max(leverage * force_of(setting, blow.by, blow.on, speed_of(blow.touch)), least)


def force_of(setting: Setting, by: int, on: int, speed: float) -> float:
    """Of a blow that one fighter deals another at so many metres a second."""
    masses = setting.skeletons[by].volume / setting.skeletons[on].volume
    return min(speed / math.sqrt(setting.bodies[by].scale), _FASTEST) * math.sqrt(masses)


def can_be_guarded(setting: Setting, by: int, on: int, attack: Playing) -> bool:
    """Whether one fighter's guard could take the other's attack. Bare arms stop no blade, and nothing stops a giant."""
    skeleton = setting.skeletons[on]
    if not len(setting.parts[on].guard) or force_of(setting, by, on, math.inf) >= _FELLS:
        return False
    is_bare = not skeleton.weapon_points and skeleton.shield_joint is None
    return not (is_bare and strikes_with_weapon(setting.skeletons[by], attack))


def _is_heavier(setting: Setting, one: int, other: int) -> bool:
    return setting.skeletons[one].volume > _HEAVIER * setting.skeletons[other].volume


def _way(roots: Array, blow: Blow) -> Array:
    """The direction in which a blow pushes, given everyone's `roots` (N, 3)."""
    way = unit(unit(np.array(blow.touch.moved)) - _INTO_SURFACE * np.array(blow.touch.normal))
    away = unit((roots[blow.on] - roots[blow.by]) * LEVEL)
    return unit(way + _CHOP_AWAY * abs(way[1]) * away)


def _away_from_attacker(roots: Roots, blow: Blow, way: Array) -> Array:
    """The `way` of a blow that throws a body, turned until it leads away: a hooking swing must not pull it in."""
    aside = math.remainder(float(bearing(way)) - roots.bearing(blow.by, blow.on), math.tau)
    return yaw_matrix(min(max(aside, -_MOST_ASIDE), _MOST_ASIDE) - aside) @ way


def _outcome(
    setting: Setting, fighters: Fighters, command: Command, blow: Blow, force: float, on_guard: bool
) -> tuple[str, Action | None]:
    """The name of what happens to the struck fighter, whose `command` this is, and the action that it answers with."""
    now, actions = fighters.actions.playing[blow.on], setting.bodies[blow.on].actions
    role = now.action.role
    wanted = blow.keyed.reaction if blow.keyed else None
    if role == "death":
        return "shudder", None
    if wanted in _KEYED_OUTCOMES:
        return _KEYED_OUTCOMES[wanted], None
    if wanted:
        return wanted, actions.reaction(wanted)
    if on_guard and force < _FELLS:
        if blow.flying is not None:
            return "guarded", None
        if role == "attack" and blow.touch.cone in setting.parts[blow.on].weapon:
            return "clashed", None
        attack = fighters.actions.playing[blow.by]
        lead = now.age / STEP_RATE + attack.seconds_to_impact / attack.speed
        is_parry = role == "guard" and lead < _PARRY_SECONDS and strikes_with_weapon(setting.skeletons[blow.by], attack)
        return "parried" if is_parry else "guarded", None
    if role == "dodge" and force < _FELLS:
        return "grazed", None
    if command.manner.is_doomed and not command.is_directed:
        return "death", actions.reaction("death")
    shrugs_off = role == "attack" and force < _SHRUGS_OFF and _is_heavier(setting, blow.on, blow.by)
    if command.is_directed or fighters.air.flight[blow.on] or now.action.is_down or shrugs_off:
        return "shudder", None
    for kind in (_kind_for(setting, fighters, command, blow, force), "stagger"):
        if reaction := actions.reaction(kind):
            return kind, reaction
    return "shudder", None


def _kind_for(setting: Setting, fighters: Fighters, command: Command, blow: Blow, force: float) -> str:
    """The reaction that a blow calls for. It is the worse for where it lands, and for the blows that came before."""
    hurt, region = fighters.conditions.hurt[blow.on], _region_of(setting, blow)
    is_telling = region is not Region.OTHER and force > _SHRUGS_OFF
    is_felling = force > _FELLS or hurt > _GOES_DOWN
    if is_felling and abs(command.manner.fortune) < _LAST_STAND:
        return "knock_down"
    is_in_the_face = region is Region.HEAD and force > _DAZES
    is_staggering = is_felling or force > _STAGGERS or is_in_the_face or (is_telling and hurt > _REELS)
    return "stagger" if is_staggering else "flinch"


def _region_of(setting: Setting, blow: Blow) -> Region:
    skeleton = setting.skeletons[blow.on]
    return region_of(skeleton, skeleton.names.index(blow.part))


def _is_on_guard(setting: Setting, fighters: Fighters, blow: Blow) -> bool:
    """Whether a blow has met a weapon, a shield, or forearms that are held up against anything but a blade."""
    parts, skeleton = setting.parts[blow.on], setting.skeletons[blow.on]
    if blow.touch.cone in parts.weapon:
        return True
    if blow.flying is not None:
        return bool(skeleton.shapes) and skeleton.shapes[blow.touch.cone].is_shield
    if blow.keyed or blow.touch.cone not in parts.guard:
        return False
    if skeleton.shield_joint is not None and _force(setting, blow) < _DRIVES_SHIELD_IN:
        return not fighters.actions.playing[blow.on].action.is_down
    attack = fighters.actions.playing[blow.by]
    return is_guarding(setting, fighters, blow.on, blow.by) and can_be_guarded(setting, blow.by, blow.on, attack)


def _recoil(
    setting: Setting, root: Array, blow: Blow, way: Array, force: float, outcome: str, reaction: Action | None
) -> Recoil:
    """How the struck fighter's root and balance give way."""
    skeleton = setting.skeletons[blow.on]
    legs = (_THROW if outcome == "knock_down" else _STAGGER).at(force)
    distance = skeleton.leg_length * (max(legs, _LEAST_STEP_BACK) if reaction else legs)
    knock_back, to = (blow.keyed.knock_back, blow.keyed.to) if blow.keyed else (None, None)
    if knock_back is not None:
        distance = knock_back
    if to is not None:
        to = tuple(np.nan_to_num(place(to), nan=root[1]).tolist())
        way = (np.array(to) - root) * LEVEL
        distance = math.hypot(*way)
    strength = (_REACTION_SWAY if reaction else _SHUDDER_SWAY).at(force) if force else 0.0
    height = min(max((blow.touch.point[1] - root[1]) / skeleton.height, 0.0), 1.0)
    recoil = Recoil.of(skeleton, float(bearing(way)), strength, float(height), distance, reaction)
    felt = setting.weights[blow.on] if reaction and reaction.role == "reaction" else 0.0
    return replace(recoil, joint=skeleton.names.index(blow.part), felt=felt, is_keyed=knock_back is not None, to=to)


def _wound(setting: Setting, points: Array, blow: Blow, way: Array, force: float, reaction: Action | None) -> Wound:
    """How the struck part gives way. `points` are the struck fighter's."""
    skeleton = setting.skeletons[blow.on]
    joint = skeleton.names.index(blow.part)
    give = _GIVE.at(force) * skeleton.leg_length if blow.is_meant else 0.0
    give = max(give, _LEAST_GIVE * math.sqrt(skeleton.leg_length))
    start = points[joint] if reaction and reaction.role == "reaction" else None
    return Wound(0, joint, give * way, reaction, start)


def _throw_aside(setting: Setting, fighters: Fighters, blow: Blow) -> None:
    """A parry throws the attacker's blade aside, and makes it stagger back."""
    skeleton = setting.skeletons[blow.by]
    stagger, size = setting.bodies[blow.by].actions.reaction("stagger"), skeleton.leg_length
    if stagger is None:
        return
    back = fighters.roots.bearing(blow.on, blow.by)
    recoil = Recoil.of(skeleton, back, _PARRIED_SWAY, _PARRIED_HEIGHT, _PARRIED_STEP * size, stagger)
    joint = striking_joint(skeleton, fighters.actions.playing[blow.by])
    fighters.impacts.recoil[blow.by] = recoil
    fighters.impacts.wound[blow.by] = Wound(0, joint, _PARRIED_GIVE * size * np.array(blow.touch.normal), stagger)


def age_impacts(impacts: Impacts) -> None:
    """Let one step pass for every fighter's recoil and wound."""
    for index, (recoil, wound) in enumerate(zip(impacts.recoil, impacts.wound, strict=True)):
        impacts.recoil[index] = recoil.advanced() if recoil else None
        impacts.wound[index] = wound._replace(age=wound.age + 1) if wound and wound.age < SHUDDER_STEPS else None
        impacts.guarded[index] = None


def with_reaction(actions: Actions, impacts: Impacts, index: int, command: Command) -> Command:
    """A fighter's command, with the reaction to its last blow in it if no key forbids that.

    A reaction that was keyed for a blow which has missed is taken out. One that is put in is cleared from the wound,
    and freezes a swing of the fighter's own that had stalled.
    """
    cue = command.action
    wound, recoil = impacts.wound[index], impacts.recoil[index]
    reaction = wound.reaction if wound and wound.age <= _ANSWER_STEPS else None
    if cue.if_struck:
        was_struck = reaction is not None if cue.start else actions.playing[index].action.is_involuntary
        is_killed_after_all = reaction is not None and reaction.role == "death"  # by a later blow, for an outcome
        if not (was_struck or is_killed_after_all):
            return replace(command, action=cue._replace(start=None, held=False))
    elif cue.held or cue.start or command.replay or command.must_walk or command.deadline:
        return command
    if not (wound and reaction):
        return command
    impacts.wound[index] = wound._replace(reaction=None)
    if actions.stalled[index]:  # its own blow has been turned, and goes no further as it fades
        actions.playing[index] = replace(actions.playing[index], speed=_FROZEN)
    start = recoil.playing(reaction) if recoil else Playing(reaction)
    return replace(command, action=cue._replace(start=start, held=True))

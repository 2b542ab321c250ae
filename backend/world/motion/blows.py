"""Contacts in the loop: each striking part is swept from the last step to this one, and the struck body answers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..body.actions import Action, Playing
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, unit
from ..planner.commands import Command, KeyedBlow
from ..solver.cones import ends_of, least_gap
from ..solver.solver import Extras
from ..solver.tasks import FIRM
from ..solver.touching import first_touch, movement, near_cones
from ..state import STEP_RATE
from ..take.take import Contact
from .fighter import Blow, LiveFighter
from .parts import cones_at, part_name
from .recoil import Recoil

SHUDDER_STEPS = 8
_TOUCH = 0.03  # metres
_SWING = 0.3  # seconds either side of an impact in which a touch is the blow; at other times it is a brush
_SLOWEST = 0.5  # metres a second, below which a part only leans on another
# In leg lengths: how far an attacker bends to land a keyed blow, and a guard moves its weapon to take one.
_AIMED, _GUARDED = 0.9, 0.45
_WIDE = 0.4  # leg lengths in a step, from which a swing is swept in two halves
_LEAST_GIVE = 0.045  # metres that a part which is only brushed gives way, for a leg of a metre
_PARRY_STEPS = 10  # a guard that was raised this late throws the blade aside
# A blow's force is its speed, up to a limit, times the root of the ratio of the masses.
_FASTEST, _STAGGERS, _FELLS = 14.0, 20.0, 45.0
_SHRUGS_OFF = 5.0  # a body that is attacking is not interrupted by less
_KEYED_FORCE = {"flinch": 8.0, "stagger": 25.0, "knock_down": 50.0, "death": 15.0}  # at least
_ANSWER_STEPS = 4
_STILL = (0.0, 0.0, 0.0)


class _Touch(NamedTuple):
    cone: int  # of the struck fighter
    share: float  # of the step that has passed
    point: tuple[float, ...]
    normal: tuple[float, ...]
    moved: tuple[float, ...]  # by the striking part in a step

    @property
    def speed(self) -> float:
        return math.hypot(*self.moved) * STEP_RATE


def blows_of_step(fighters: Sequence[LiveFighter], commands: Sequence[Command], step: int) -> tuple[Contact, ...]:
    """On the networks' poses, before the solver stops the striking parts."""
    contacts = []
    for by, (own, command) in enumerate(zip(fighters, commands, strict=True)):
        impact = own.playing.action.impact
        if not (impact and own.playing.age):
            own.has_struck = frozenset()
            continue
        swinging = abs(own.seconds_to_impact) < _SWING * math.sqrt(own.body.scale)
        for on, other in enumerate(fighters):
            keyed = command.blow if command.blow and command.blow.on == on else None
            if on == by or (on, swinging) in own.has_struck or not own.is_near(other):
                continue
            touch = _keyed_touch(own, other, keyed) if keyed else _swept_touch(own, other)
            if touch is None or (not keyed and touch.speed < _SLOWEST):
                continue
            own.has_struck |= {(on, swinging), (on, False)}
            meant = swinging and (other.team != own.team or on == own.target)
            if meant and not (keyed or command.blow or command.recorded):
                own.stop_swing(touch.share)
                touch = _guarded(own, other) or touch
            own.stalled |= bool(keyed)
            part = part_name(other.skeleton, other.cones[touch.cone], np.array(touch.point), other.posed_points)
            outcome, way = _strike(own, other, commands[on], touch, part, keyed, meant)
            if meant:
                other.struck(by)
            at, speed = step - keyed.early if keyed else float(step), touch.speed
            contacts.append(Contact(at, by, on, part, touch.point, touch.normal, speed, outcome, tuple(way.tolist())))
    return tuple(contacts)


def _swept_touch(own: LiveFighter, other: LiveFighter) -> _Touch | None:
    """A weapon stops a blow if it is guarding, or is a blade that meets another in its own swing."""
    clashing = other.playing.action.impact and own.strikes_with_weapon and abs(other.seconds_to_impact) < _SWING
    solid = np.arange(len(other.cones)) if other.guards_against(own) or clashing else other.parts.flesh
    ours, theirs = (
        [own.last_cones[own.striking], own.cones[own.striking]],
        [other.last_cones[solid], other.cones[solid]],
    )
    if (
        np.abs(ours[1] - ours[0])[:, :6].max() > _WIDE * own.skeleton.leg_length
    ):  # a straight way would cut the arc's corner
        ours.insert(1, own.solver.posed(own.part_way(0.5))[1][own.striking])
        theirs.insert(1, (theirs[0] + theirs[1]) / 2)
    for piece in range(pieces := len(ours) - 1):
        swept = ours[piece], ours[piece + 1], theirs[piece], theirs[piece + 1]
        row, share, point, normal, moved = first_touch(*swept, _TOUCH)
        if row >= 0:
            return _Touch(solid[row], (piece + share) / pieces, point, normal, tuple(pieces * each for each in moved))
    return None


def _keyed_touch(own: LiveFighter, other: LiveFighter, keyed: KeyedBlow) -> _Touch | None:
    """It lands on its key and no sooner. The finishing pass closes what gap is left."""
    if keyed.early >= 1:
        return None
    parts = cones_at(other.skeleton, keyed.parts)
    touch = _nearest(own, other, parts, _AIMED * own.skeleton.leg_length, keyed.early)
    return touch if touch and _can_bend_to(own, other, other.cones[parts]) else None


def _can_bend_to(own: LiveFighter, other: LiveFighter, mark: Array) -> bool:
    """With its feet where they are, and without going through any other part."""
    feet, flesh = own.solver.feet(own.pose), other.cones[other.parts.flesh]
    feet[:, 7] = FIRM * (own.skeleton.ancestry[own.striking_joint, own.skeleton.leg_joints[0]] == 0)
    pose = own.solver.stand(own.rules, own.pose, feet, Extras(striking=own.striking, flesh=flesh, mark=mark))
    return least_gap(own.solver.posed(pose)[1][own.striking], mark, _STILL, _TOUCH)[1] >= 0


def _guarded(own: LiveFighter, other: LiveFighter) -> _Touch | None:
    reach = _GUARDED * other.skeleton.leg_length
    return _nearest(own, other, other.parts.weapon, reach, 0.0) if other.guards_against(own) else None


def _nearest(own: LiveFighter, other: LiveFighter, cones: Array, within: float, early: float) -> _Touch | None:
    was, now = own.last_cones[own.striking], own.cones[own.striking]
    then = now.copy()
    then[:, :6] += early * (was - now)[:, :6]
    _, row, theirs, point, normal = least_gap(then, other.cones[cones], _STILL, within)
    return (
        _Touch(cones[theirs], 1.0, point, normal, movement(was, now, row, ends_of(then, row), point))
        if row >= 0
        else None
    )


def _strike(
    own: LiveFighter,
    other: LiveFighter,
    command: Command,
    touch: _Touch,
    part: str,
    keyed: KeyedBlow | None,
    meant: bool,
) -> tuple[str, Array]:
    """Sets both fighters' answers. Returns the outcome, and the way that the blow goes."""
    speed, skeleton = touch.speed / math.sqrt(own.body.scale), other.skeleton
    force = min(speed, _FASTEST) * math.sqrt(own.skeleton.volume / skeleton.volume)
    force = max(force, _KEYED_FORCE.get(keyed.reaction or "", 0.0)) if keyed else force
    way = unit(unit(np.array(touch.moved)) - 0.5 * np.array(touch.normal))
    way = unit(way + 0.5 * abs(way[1]) * unit((other.root - own.root) * LEVEL))  # a chop drives its target away
    on_weapon = touch.cone in other.parts.weapon
    outcome, reaction = _outcome(own, other, command, force, on_weapon, keyed) if meant else ("brushed", None)
    if outcome == "none":
        force = 0.0
    elif reaction is None:
        force = min(force, _STAGGERS) / (2 if meant else 6)
    distance = skeleton.leg_length * (min(1.2 + force / 50, 3.5) if outcome == "knock_down" else min(force / 30, 1.4))
    distance = max(distance, 0.14 * skeleton.leg_length * bool(reaction))
    distance = distance if not keyed or keyed.knock_back is None else keyed.knock_back
    height = min(max((touch.point[1] - other.root[1]) / skeleton.height, 0.0), 1.0)
    if other.is_up and (reaction or not other.is_reeling):
        strength = min(0.25 + 0.3 * bool(reaction) + force / 25, 1.5) * bool(force)
        other.recoil = Recoil.of(skeleton, float(bearing(way)), strength, height, distance, reaction)
    if force:
        joint = skeleton.names.index(part)
        give = min(0.03 + 0.004 * force, 0.1) * skeleton.leg_length * meant
        give = max(give, _LEAST_GIVE * math.sqrt(skeleton.leg_length))
        start = other.posed_points[joint] if reaction and reaction.role == "reaction" else None
        other.blow = Blow(0, joint, give * way, reaction, start)
    other.meeting = (
        near_cones(other.cones[other.parts.weapon], own.cones[own.striking], 1.0) if on_weapon and not keyed else None
    )
    if outcome == "parried" and (thrown := own.body.actions.with_role("reaction")):
        back = float(bearing(own.root - other.root))
        own.recoil = Recoil.of(own.skeleton, back, 0.5, 0.8, 0.5 * own.skeleton.leg_length, thrown[-1])
        own.blow = Blow(0, own.striking_joint, 0.3 * own.skeleton.leg_length * np.array(touch.normal), thrown[-1])
    return outcome, way


def _outcome(
    attacker: LiveFighter, own: LiveFighter, command: Command, force: float, on_weapon: bool, keyed: KeyedBlow | None
) -> tuple[str, Action | None]:
    role, actions, wanted = own.playing.action.role, own.body.actions, keyed and keyed.reaction
    if own.is_dead:
        return "shudder", None
    if wanted in ("guard", "parry", "none"):
        return {"guard": "guarded", "parry": "parried"}.get(wanted, "none"), None
    if wanted:
        return wanted, actions.reaction(wanted)
    if on_weapon and force < _FELLS:
        late = role == "guard" and own.playing.age < _PARRY_STEPS and attacker.strikes_with_weapon
        return "clashed" if role == "attack" else "parried" if late else "guarded", None
    if role == "dodge" and force < _FELLS:
        return "grazed", None
    kind = "knock_down" if force > _FELLS else "stagger" if force > _STAGGERS else "flinch"
    held = command.held and not command.yields
    directed = held or command.recorded or (command.goal is not None and command.due is None) or command.errand
    if (
        directed
        or command.notes.calm
        or command.notes.pins
        or own.flight
        or not own.is_up
        or (role == "attack" and force < _SHRUGS_OFF)
    ):
        return "shudder", None
    return next(((each, found) for each in (kind, "stagger") if (found := actions.reaction(each))), ("shudder", None))


def answer_blow(own: LiveFighter, command: Command) -> Command:
    """The command for this step, with the reaction to a blow in it if no key forbids that."""
    own.recoil, own.meeting = own.recoil and own.recoil.advanced(), None
    blow = own.blow = own.blow._replace(age=own.blow.age + 1) if own.blow and own.blow.age < SHUDDER_STEPS else None
    due = blow.reaction if blow and blow.age <= _ANSWER_STEPS else None
    if command.if_struck:
        if not (due if command.start else own.playing.action.role in ("reaction", "fall", "death")):
            return replace(command, start=None, held=False)
    elif command.held or command.recorded or command.errand or command.start or command.due is not None:
        return command
    if not (blow and due):
        return command
    own.blow = blow._replace(reaction=None)
    if own.stalled:  # its own blow has been turned, and goes no further as it fades
        own.playing = replace(own.playing, speed=0.01)
    return replace(command, start=own.recoil.playing(due) if own.recoil else Playing(due), held=True)

"""Blows in the loop: a swing dips to a low target, contacts are found between steps, and the struck body answers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions import Action, Playing
from ..geometry.rotations import smoothstep, unit
from ..planner.commands import Command
from ..solver.solver import NO_EXTRAS, Extras
from ..solver.touching import capsules_of, first_touch
from ..state import STEP_RATE
from ..take.take import Contact
from .fighter import Blow, LiveFighter
from .spacing import flesh_of

_TOUCH = 0.04  # metres between capsules
_SWING_SECONDS = 0.45  # either side of an impact
_SLOWEST = 1.0  # metres a second, below which a part only leans on another
# A blow's force is its speed, up to a limit, times the root of the ratio of the masses.
_FASTEST, _STAGGERS, _FELLS = 14.0, 20.0, 60.0
_SHRUGS_OFF = 5.0  # a body that is attacking is not interrupted by less
_SHUDDER_STEPS, _ANSWER_STEPS = 8, 4
_SOFT = 0.05


def blows_of_step(fighters: Sequence[LiveFighter], commands: Sequence[Command], step: int) -> tuple[Contact, ...]:
    """Sweeps each striking part from the last step to this one, through its enemies and its target."""
    contacts = []
    for by, own in enumerate(fighters):
        now, impact = own.playing, own.playing.action.impact
        if not (impact and now.age):
            own.has_struck = frozenset()
            continue
        edge = capsules_of(own.skeleton, (own.skeleton.names.index(impact.part),))
        for on, other in enumerate(fighters):
            if on in own.has_struck or (other.team == own.team and on != own.target):
                continue
            swept = edge, own.last_points, own.points, flesh_of(other.skeleton), other.last_points, other.points
            joint, share, point, normal, moved = first_touch(*swept, _TOUCH)
            if joint >= 0 and (speed := math.hypot(*moved) * STEP_RATE) > _SLOWEST * math.sqrt(own.body.scale):
                force = min(speed, _FASTEST) * math.sqrt(own.skeleton.volume / other.skeleton.volume)
                outcome, reaction = _outcome(other, own, commands[on], force)
                give = min(0.04 + 0.004 * force, 0.14) * other.skeleton.leg_length * (outcome != "guarded" or 0.5)
                other.blow = Blow(
                    0, joint, give * unit(unit(np.array(moved)) - 0.5 * np.array(normal)), reaction and reaction.id
                )
                own.has_struck |= {on}
                other.struck(by)
                contacts.append(
                    Contact(step - 1 + share, by, on, other.skeleton.names[joint], point, normal, speed, outcome)
                )
    return tuple(contacts)


def _outcome(own: LiveFighter, attacker: LiveFighter, command: Command, force: float) -> tuple[str, Action | None]:
    role, actions = own.playing.action.role, own.body.actions
    reactions, falls = actions.with_role("reaction"), actions.with_role("fall")
    if role == "guard" and (attacker.root - own.root) @ own.facing[:, 2] > 0:
        return "guarded", None
    if role == "dodge":
        return "grazed", None
    directed = command.held or command.recorded or (command.goal is not None and command.due is None) or command.errand
    if directed or not reactions or role in ("fall", "rise", "death") or (role == "attack" and force < _SHRUGS_OFF):
        return "shudder", None
    if force > _FELLS and falls:
        return "knock_down", falls[0]
    return ("stagger", reactions[1]) if force > _STAGGERS and len(reactions) > 1 else ("flinch", reactions[0])


def answer_blow(own: LiveFighter, command: Command) -> Command:
    """The command for this step, with the reaction to a blow in it if no key forbids that."""
    blow = own.blow = own.blow._replace(age=own.blow.age + 1) if own.blow and own.blow.age < _SHUDDER_STEPS else None
    if not blow or blow.reaction is None or blow.age > _ANSWER_STEPS:
        return command
    if command.held or command.recorded or command.errand or command.start or command.due is not None:
        return command
    own.blow = blow._replace(reaction=None)
    return replace(command, start=Playing(own.body.actions.find(blow.reaction)))


def swing_demands(fighters: Sequence[LiveFighter], index: int, command: Command) -> Extras:
    """A struck part gives way along the blow. A swing that would pass over a low target dips to it."""
    own, pins = fighters[index], []
    if (blow := own.blow) and blow.age < _SHUDDER_STEPS:
        share = math.sin(math.pi * (blow.age / _SHUDDER_STEPS) ** 0.7) ** 2
        pins.append([*(own.posed_points[blow.joint] + share * blow.push), blow.joint, 4 * _SOFT / max(share, 1e-3)])
    for now, share in own.playing.layers:
        if (impact := now.action.impact) and own.target is not None:
            seconds = abs(now.progress - impact.progress) * now.action.seconds / math.sqrt(own.body.scale)
            joint, target = own.skeleton.names.index(impact.part), fighters[own.target]
            over = own.root[1] + 0.62 * own.skeleton.height - target.points[target.skeleton.flesh, 1].max()
            if over > 0 and (share := share * float(smoothstep(1 - seconds / _SWING_SECONDS))):
                x, y, z = own.posed_points[joint]
                dip = min(
                    over + 0.2 * target.skeleton.height,
                    0.7 * own.skeleton.leg_length,
                    3 * over,
                    0.7 * (y - own.root[1]),
                )
                pins.append([x, y - share * dip, z, joint, _SOFT / share])
    return Extras(np.array(pins)) if pins else NO_EXTRAS

"""The dead stay dead. Only a keyed get-up or a lock moves them on from their last action."""

from dataclasses import replace

from ..planner.commands import Command
from .fighter import LiveFighter


def if_dead(own: LiveFighter, command: Command) -> Command:
    """The command without what a dead fighter cannot do. A path, a lock, a pose or a numeric heading still moves it."""
    gets_up = command.start is not None and command.start.action.role == "rise"
    if not own.is_dead or gets_up or command.recorded:
        return command
    notes = command.notes
    if notes.leap and not own.flight:  # one that is killed in the air flies on
        is_jumping = 0 < notes.leap.age < notes.leap.steps + 1
        command = replace(command, goal=None) if is_jumping else command
        notes = replace(notes, leap=None)
    heading = command.heading if isinstance(command.heading, float) else None
    return replace(
        command,
        start=None,
        held=True,
        release=False,
        loop=None,
        standoff=None,
        heading=heading,
        blow=None,
        notes=replace(notes, phase=None),
    )

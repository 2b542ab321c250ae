"""The dead stay dead. Only a keyed get-up or a lock moves them on from their last action."""

from dataclasses import replace

from ..planner.commands import Command


def for_the_dead(command: Command, is_flying: bool) -> Command:
    """The command without what a dead fighter cannot do. A path, a lock, a pose or a numeric heading still moves it."""
    start = command.action.start
    is_being_replayed = command.replay is not None or (start is not None and start.age > 0)
    if is_being_replayed or (start and start.action.role == "rise"):
        return command
    goal = command.goal if command.has_place else None
    notes = replace(command.notes, phase=None)
    if notes.leap and not is_flying:  # one that is killed in the air flies on
        goal = None if notes.leap.is_in_the_air else goal
        notes = replace(notes, leap=None)
    return replace(
        command,
        action=command.action._replace(start=None, held=True, release=False, loop=None),
        goal=goal,
        heading=command.heading if command.has_fixed_heading else None,
        blow=None,
        notes=notes,
    )

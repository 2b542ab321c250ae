"""Fits the cast of a beat list to the fighters that a scene has already."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ...errors import ChoreographyError
from ..body.bodies import Body
from ..choreography.choreography import Fighter
from .cast import cast_lines, with_cast_line
from .lines import Line
from .words import words_of


@dataclass(frozen=True)
class Casting:
    newcomers: tuple[Fighter, ...]  # whom the list brings, in its order
    stand_ins: Mapping[str, str]  # by a newcomer's name, the fighter of the scene that becomes it
    dismissed: tuple[str, ...]  # fighters of the scene that are not needed


def casting_of(
    lines: Sequence[Line], kinds: Mapping[str, Body], fighters: Sequence[Fighter], spares: Collection[str]
) -> Casting:
    """Return whom the list adds to `fighters`, and what becomes of the `spares` among those.

    A spare is a fighter on which the animator has done no work. Unless the list names it, it makes way for newcomers.
    """
    is_cast = cast_lines(lines, kinds)
    spoken = {word for line, in_cast in zip(lines, is_cast, strict=True) if not in_cast for word in words_of(line.text)}
    newcomers: list[Fighter] = []
    if any(is_cast):
        newcomers = _declared([line for line, in_cast in zip(lines, is_cast, strict=True) if in_cast], kinds, fighters)
    elif spares:
        absent = [kind for kind in kinds if kind not in [fighter.body for fighter in fighters]]
        newcomers = [Fighter(name=kind, body=kind) for kind in absent if set(words_of(kind)) <= spoken]
    if not newcomers:
        return Casting((), {}, ())

    unneeded = [each for each in fighters if each.name in spares and not set(words_of(each.name)) <= spoken]
    stand_ins = {}
    for newcomer in newcomers:
        alike = next((each for each in unneeded if each.body == newcomer.body), None)
        if alike:
            stand_ins[newcomer.name] = alike.name
            unneeded.remove(alike)
    return Casting(tuple(newcomers), stand_ins, tuple(each.name for each in unneeded))


def _declared(lines: Sequence[Line], kinds: Mapping[str, Body], fighters: Sequence[Fighter]) -> list[Fighter]:
    """Return the fighters that the lines of a cast add."""
    everyone = list(fighters)
    for line in lines:
        with contextlib.suppress(ChoreographyError):  # reading the whole list refuses that line, with its number
            everyone = with_cast_line(everyone, line, kinds)
    return everyone[len(fighters) :]

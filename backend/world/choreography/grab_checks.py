"""Refuses grabs that contradict each other, and spells each name in them as its fighter does."""

from dataclasses import replace
from itertools import pairwise

from ...errors import ChoreographyError
from .choreography import Choreography
from .fighters import find_fighter
from .grabs import JAWS, TOSS, Grab


def with_checked_grabs(choreography: Choreography) -> Choreography:
    """Give it a choreography whose fighters' names have been checked. Raises ChoreographyError."""
    grabs = [checked_grab(grab, choreography.names) for grab in choreography.grabs]
    grabs.sort(key=lambda grab: grab.frames)
    for name in choreography.names:
        _check_one_at_a_time(name, [grab for grab in grabs if name in (grab.by, grab.carried)])
    _check_no_chains(grabs)
    return replace(choreography, grabs=tuple(grabs))


def checked_grab(grab: Grab, names: tuple[str, ...]) -> Grab:
    """One grab by itself. Raises ChoreographyError."""
    first, last = grab.frames
    where = f"grab on frame {first}"
    by = names[find_fighter(grab.by, names, f"{where}, by: ")]
    on = names[find_fighter(grab.on, names, f"{where}, on: ")]
    if by == on:
        raise ChoreographyError(f"{where}: {by!r} cannot hold itself; name another fighter")
    if last <= first:
        raise ChoreographyError(f"{where}: it lets go on frame {last}; let go after seizing")
    if grab.throw and grab.to is None:
        raise ChoreographyError(f"{where}: it has a `throw` but no `to`; say where the body comes down")
    if grab.throw not in (None, TOSS) and (grab.is_ride or grab.grip == JAWS):
        raise ChoreographyError(f"{where}: the grip {grab.grip!r} allows no {grab.throw!r}; choose {TOSS!r}")
    return replace(grab, by=by, on=on)


def _check_one_at_a_time(name: str, own: list[Grab]) -> None:
    for earlier, later in pairwise(own):
        if later.frames[0] <= earlier.frames[1]:
            problem = f"{name} is in another grab until frame {earlier.frames[1]}"
            raise ChoreographyError(f"grab on frame {later.frames[0]}: {problem}; seize after that")


def _check_no_chains(grabs: list[Grab]) -> None:
    """A mount may have riders, and may hold someone. But nobody carries while it is carried."""
    last_carried: dict[str, int] = {}
    last_carrying: dict[str, int] = {}
    for grab in grabs:
        first, last = grab.frames
        for name, busy in ((grab.carrier, last_carried), (grab.carried, last_carrying)):
            if busy.get(name, first - 1) >= first:
                problem = f"{name} would carry and be carried at once, until frame {min(busy[name], last)}"
                raise ChoreographyError(f"grab on frame {first}: {problem}; end one grab before the other")
        last_carried[grab.carried] = last
        last_carrying[grab.carrier] = max(last, last_carrying.get(grab.carrier, last))

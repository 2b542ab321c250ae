"""Refuses props, carries and hits that contradict each other, and spells each prop's name as the prop does."""

import math
import unicodedata
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ...errors import ChoreographyError, suggest
from .choreography import Choreography, Hit
from .fighters import MAX_NAME, folded
from .props import MAX_PROPS, Carry, Prop

LONGEST_FLIGHT = 2.5  # seconds from letting go of a prop to the hit that it is thrown for
_UNIT_SLACK = 0.1  # by which a quaternion's length may differ from 1


def check_prop_count(count: int) -> None:
    if count > MAX_PROPS:
        raise ChoreographyError(f"props: there are {count}, and a fight has {MAX_PROPS} at most; remove some")


def prop_from(fields: dict[str, Any], where: str) -> Prop:
    """The prop that these checked fields of a file describe."""
    prop = Prop(**{**fields, "name": fields["name"].strip()})
    is_printable = all(unicodedata.category(each) not in ("Cc", "Cs") for each in prop.name)
    if not (is_printable and 0 < len(prop.name) <= MAX_NAME):
        raise ChoreographyError(f"{where}: {prop.name[:60]!r} is no name; use 1 to {MAX_NAME} visible characters")
    if prop.size is None and prop.file is None:
        raise ChoreographyError(f"{where}: {prop.name!r} has no shape; give it a `size` or a `file`")
    if prop.object is not None and prop.file is None:
        raise ChoreographyError(f"{where}: it has an `object` but no `file`; name the file that has it")
    if abs(math.hypot(*prop.rotation) - 1) > _UNIT_SLACK:
        raise ChoreographyError(f"{where}: its `rotation` is none; write a quaternion [w, x, y, z] of length 1")
    return prop


def with_checked_props(choreography: Choreography) -> Choreography:
    """Give it a choreography whose fighters' names have been checked. Raises ChoreographyError."""
    names = [prop.name for prop in choreography.props]
    for place, name in enumerate(names):
        if folded(name) in map(folded, names[:place]):
            raise ChoreographyError(f"two props are called {name!r}; give each a name of its own")
    for place, (fighter, track) in enumerate(zip(choreography.names, choreography.tracks, strict=True)):
        if track.carries:
            carries = tuple(_checked_carry(carry, fighter, names) for carry in track.carries)
            choreography = choreography.with_track(place, carries=carries)
    _check_one_holder(choreography)
    return replace(choreography, hits=tuple(_checked_hit(choreography, hit, names) for hit in choreography.hits))


def carry_for(choreography: Choreography, hit: Hit) -> Carry | None:
    """The carry in which a hit's attacker has the prop that it swings or throws."""
    carries = choreography.tracks[choreography.names.index(hit.by)].carries
    earlier = [carry for carry in carries if carry.prop == hit.prop and carry.frames[0] < hit.frame]
    return earlier[-1] if earlier else None


def _spelled(name: str, names: list[str], where: str) -> str:
    for each in names:
        if folded(each) == folded(name):
            return each
    remedy = suggest(name, names) if names else "add it to `props`"
    raise ChoreographyError(f"{where}: no prop {name!r}; {remedy}")


def _checked_carry(carry: Carry, fighter: str, names: list[str]) -> Carry:
    first, last = carry.frames
    where = f"{fighter}, carry on frame {first}"
    if last <= first:
        raise ChoreographyError(f"{where}: it lets go on frame {last}; let go after picking up")
    return replace(carry, prop=_spelled(carry.prop, names, where))


def _check_one_holder(choreography: Choreography) -> None:
    carries = [(each.name, carry) for each in choreography.roster for carry in each.carries]
    carries.sort(key=lambda pair: (pair[1].prop, pair[1].frames))
    for (holder, earlier), (taker, later) in pairwise(carries):
        if earlier.prop == later.prop and later.frames[0] <= earlier.frames[1]:
            problem = f"{holder} has {later.prop!r} until frame {earlier.frames[1]}"
            raise ChoreographyError(f"{taker}, carry on frame {later.frames[0]}: {problem}; pick it up after that")


def _checked_hit(choreography: Choreography, hit: Hit, names: list[str]) -> Hit:
    where = f"hit on frame {hit.frame}"
    if hit.is_ranged and hit.reaction == "parry":
        raise ChoreographyError(f"{where}: what flies cannot be parried; choose the reaction 'guard' or 'miss'")
    if hit.is_ranged and hit.speeds:
        raise ChoreographyError(f"{where}: a throw or a shot has no `speeds`; remove them")
    if hit.prop is None:
        if hit.is_throw:
            raise ChoreographyError(f"{where}: it throws nothing; name a prop in `with`")
        return hit
    if hit.is_shot:
        raise ChoreographyError(f"{where}: a shot looses an arrow, and no prop; remove its `with`")
    hit = replace(hit, prop=_spelled(hit.prop, names, where))
    carry = carry_for(choreography, hit)
    if carry is None:
        raise ChoreographyError(f"{where}: {hit.by} has not picked up {hit.prop!r}; add a carry before that frame")
    seconds_loose = (choreography.clock_at(hit.frame) - choreography.clock_at(carry.frames[1])) / choreography.fps
    if seconds_loose > (LONGEST_FLIGHT if hit.is_throw else 0.0):
        problem = f"{hit.by} has let go of {hit.prop!r} on frame {carry.frames[1]}"
        raise ChoreographyError(f"{where}: {problem}; carry it for longer")
    for other in choreography.hits:
        is_in_carry = other.by == hit.by and carry.frames[0] < other.frame < hit.frame
        if is_in_carry and other.is_throw and folded(other.prop or "") == folded(carry.prop):
            problem = f"{hit.by} has thrown {hit.prop!r} for frame {other.frame}"
            raise ChoreographyError(f"{where}: {problem}; add a carry to pick it up again")
    return hit

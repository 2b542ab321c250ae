"""Reads a choreography's `crowds`, and refuses those that contradict it or each other."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...errors import ChoreographyError
from ..body.ways import BOW
from .choreography import SCALES, Choreography, Fighter
from .crowds import MAX_CAST, Avoided, Crowd, Leaver
from .fighters import check_name, folded
from .outfits import outfit_from
from .story import MannerKey

_WORN = ("rig", "fitted_rig", "weapon", "shield")


def crowd_from(fields: dict[str, Any], place: int, manners: tuple[MannerKey, ...]) -> Crowd:
    """From the checked `fields` of the crowd at this place in the list. Each of its `outfits` adds to its own."""
    where = f"crowds[{place}]"
    shared = {name: fields[name] for name in _WORN if name in fields}
    outfits = tuple(outfit_from(shared | each, where) for each in fields.get("outfits") or [{}])
    scale = fields.get("scale", 1.0)
    if not (SCALES[0] <= scale <= SCALES[1] or all(outfit.rig for outfit in outfits)):
        remedy = f"without a `rig`, write one from {SCALES[0]:g} to {SCALES[1]:g}"
        raise ChoreographyError(f"{where}.scale: found {scale:g}; {remedy}")
    return Crowd(
        name=fields["name"].strip(),
        body=fields["body"].strip().lower(),
        count=fields["count"],
        area=tuple(tuple(map(float, corner)) for corner in fields["area"]),
        id=fields.get("id", place),
        team=str(fields["team"]) if "team" in fields else None,
        scale=scale,
        avoid=tuple(Avoided(tuple(map(float, each["at"])), float(each["radius"])) for each in fields.get("avoid", ())),
        manners=manners,
        outfits=outfits,
        leavers=tuple(Leaver(**each) for each in fields.get("leavers", ())),
    )


def check_crowds(choreography: Choreography) -> None:
    """Raises ChoreographyError."""
    crowds = choreography.crowds
    check_cast_size(len(choreography.roster), sum(crowd.count - len(crowd.leavers) for crowd in crowds))
    named = set(map(folded, choreography.names))
    for place, crowd in enumerate(crowds):
        check_name(crowd.name, [])
        check_name(crowd.name_of(crowd.count), [])
        if folded(crowd.name) in named | {folded(other.name) for other in crowds[:place]}:
            raise ChoreographyError(f"the crowd {crowd.name!r} has the name of a fighter or another crowd; rename it")
        if crowd.id in [other.id for other in crowds[:place]]:
            raise ChoreographyError(f"crowds[{place}].id: two crowds have the id {crowd.id}; change one")
        _check_leavers(crowd)
        for name in (name for name in map(crowd.name_of, crowd.shown) if folded(name) in named):
            raise ChoreographyError(f"{name!r} is both a fighter and an extra; rename the fighter or the crowd")
        if any(outfit.weapon and outfit.weapon.kind == BOW for outfit in crowd.outfits):
            raise ChoreographyError(f"{crowd.name}: extras cannot shoot; give them another weapon than a bow")


def check_cast_size(named: int, extras: int) -> None:
    if named + extras > MAX_CAST:
        problem = f"there are {named + extras} fighters, {extras} of them extras, and a fight has {MAX_CAST} at most"
        raise ChoreographyError(f"crowds: {problem}; remove {named + extras - MAX_CAST}")


def with_crowd_files_read(choreography: Choreography, read: Callable[[Choreography], Choreography]) -> Choreography:
    """`read` reads the files of a choreography's fighters. It is given a fighter in each of a crowd's outfits."""
    crowds = []
    for crowd in choreography.crowds:
        if any(outfit.files for outfit in crowd.outfits):
            wearers = read(Choreography(choreography.frames, choreography.fps, fighters=crowd_wearers(crowd))).roster
            crowd = replace(crowd, outfits=tuple(each.outfit for each in wearers), scale=wearers[0].scale)
        crowds.append(crowd)
    return replace(choreography, crowds=tuple(crowds)) if crowds else choreography


def crowd_wearers(crowd: Crowd) -> tuple[Fighter, ...]:
    """A fighter in each of its outfits, named as the first extra that wears it."""
    return tuple(
        Fighter(name=crowd.name_of(number), body=crowd.body, scale=crowd.scale, outfit=outfit)
        for number, outfit in enumerate(crowd.outfits, 1)
    )


def _check_leavers(crowd: Crowd) -> None:
    for number, times in Counter(each.number for each in crowd.leavers).items():
        if number > crowd.count or times > 1:
            remedy = f"list each of its extras, from 1 to {crowd.count}, once at most"
            raise ChoreographyError(f"{crowd.name}: it cannot have {number} among its `leavers`; {remedy}")

"""A choreography's fighters: their names, whom their keys refer to, and the cast that their bodies make."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...errors import ChoreographyError, suggest
from ..body.bodies import Bodies, Body
from ..body.performers.outfit import NO_OUTFIT
from ..body.performers.performer import outfitted
from .choreography import BOTH, MAX_FIGHTERS, NEAREST, Choreography, Hit

MAX_NAME = 48  # characters; Blender's objects are named after a fighter, and hold 63 bytes
_ALL = (BOTH, "all")


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_FIGHTERS:
        remedy = "add one" if count < 1 else f"remove {count - MAX_FIGHTERS}"
        raise ChoreographyError(f"fighters: there are {count}, and a fight has 1 to {MAX_FIGHTERS}; {remedy}")


def check_name(name: str, others: Sequence[str]) -> None:
    if not name.strip() or len(name) > MAX_NAME or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise ChoreographyError(f"{name[:60]!r} is no name for a fighter; use 1 to {MAX_NAME} visible characters")
    if folded(name) in (*_ALL, NEAREST):
        raise ChoreographyError(f"a fighter cannot be called {name!r}, which is a word of the keys; rename it")
    if folded(name) in map(folded, others):
        raise ChoreographyError(f"two fighters are called {name!r}; give each a name of its own")


def find_fighter(name: str, names: Sequence[str], where: str = "") -> int:
    """Its place. Letter case does not count."""
    known = [*map(folded, names)]
    if folded(name) not in known:
        raise ChoreographyError(f"{where}no fighter {name!r}; {suggest(name, names)}")
    return known.index(folded(name))


def with_checked_names(choreography: Choreography) -> Choreography:
    """Every name as its fighter spells it, and each hit of a listed cast with its target. Raises ChoreographyError."""
    names, ids = choreography.names, [fighter.id for fighter in choreography.roster]
    for place, name in enumerate(names):
        check_name(name, names[:place])
        if ids[place] in ids[:place]:
            raise ChoreographyError(f"fighters[{place}].id: two fighters have the id {ids[place]}; change one")

    def spelled(name: str, where: str, word: str = "", words: Sequence[str] = (), own: str = "") -> str:
        found = word if folded(name) in words else names[find_fighter(name, names, f"{where}: ")]
        if found == own:
            raise ChoreographyError(f"{where}: {own!r} cannot be its own target; name another fighter")
        return found

    for place, track in enumerate(choreography.tracks):
        where = f"{names[place]}, target on frame"
        targets = (
            replace(key, target=spelled(key.target, f"{where} {key.frame}", NEAREST, [NEAREST], names[place]))
            for key in track.targets
        )
        choreography = choreography.with_track(place, targets=tuple(targets)) if track.targets else choreography
        for field, notes in (("pins", track.pins), ("looks", track.looks)):
            where = f"{names[place]}, {field[:-1]} on frame"
            spelt = tuple(
                replace(each, at=spelled(each.at, f"{where} {each.frames[0]}", own=names[place]))
                if isinstance(each.at, str)
                else each
                for each in notes
            )
            choreography = choreography.with_track(place, **{field: spelt}) if notes else choreography
    hits = []
    for hit in choreography.hits:
        hit = replace(hit, by=spelled(hit.by, f"hit on frame {hit.frame}, by"))
        on = hit.on or (_target_of(choreography, hit) if choreography.fighters else None)
        hits.append(replace(hit, on=on and spelled(on, f"hit on frame {hit.frame}, on", own=hit.by)))
    locks, rerolls = (
        tuple(replace(each, body=spelled(each.body, f"{field}[{i}].body", BOTH, _ALL)) for i, each in enumerate(ranges))
        for field, ranges in ((name, getattr(choreography, name)) for name in ("locks", "rerolls"))
    )
    winners_of(choreography)
    return replace(choreography, hits=tuple(hits), locks=locks, rerolls=rerolls)


def winners_of(choreography: Choreography) -> list[int]:
    """The places of the fighters that the outcome lets win. It names their team or, failing that, one of them."""
    if choreography.outcome is None:
        return []
    typed, roster = choreography.outcome.winner, choreography.roster
    winner = folded(typed)
    named = [place for place, each in enumerate(roster) if each.team and folded(each.team) == winner]
    named = named or [place for place, each in enumerate(roster) if folded(each.name) == winner]
    if not named:
        known = dict.fromkeys(each.team or each.name for each in roster)
        raise ChoreographyError(f"outcome: no team or fighter {typed!r}; {suggest(typed, known)}")
    winners = [place for place, team in enumerate(choreography.teams) if team == choreography.teams[named[0]]]
    if len(winners) == len(roster):
        raise ChoreographyError(f"outcome: {typed!r} has no enemy; add one, or remove the outcome")
    return winners


def cast_from(choreography: Choreography, bodies: Mapping[str, Body], pair: Bodies) -> Bodies:
    """Each fighter's body, under its name and at its size.

    `bodies` have networks of their own. Those of the `pair` may be known only to networks that play both together.
    """
    roster, known = choreography.roster, {body.name: body for body in pair} | dict(bodies)
    for fighter in (fighter for fighter in roster if fighter.body not in known):
        raise ChoreographyError(
            f"{fighter.name}: the pack has no body {fighter.body!r}; {suggest(fighter.body, known)}"
        )
    for fighter in (fighter for fighter in roster if fighter.outfit.all_clips):
        raise ChoreographyError(f"{fighter.name}: `all_clips` has not been read; play it with `marionette simulate`")
    if lacking := [fighter.body for fighter in roster if fighter.body not in bodies]:
        known = {body.name: body for body in pair}
        for fighter in (each for each in roster if each.outfit != NO_OUTFIT):
            raise ChoreographyError(
                f"{fighter.name}: a rig, a weapon or a clip cannot be simulated beside this pack's {lacking[0]}; "
                f"use the shipped pack, or give it networks of its own with `marionette train --body {lacking[0]}`"
            )
        for fighter in (each for each in roster if each.carries or each.disarmed is not None):
            raise ChoreographyError(
                f"{fighter.name} cannot carry a prop or be disarmed beside this pack's {lacking[0]}; "
                f"use the shipped pack, or give it networks of its own with `marionette train --body {lacking[0]}`"
            )
        for grab in choreography.grabs:
            raise ChoreographyError(
                f"{grab.by} cannot grab or ride beside this pack's {lacking[0]}; "
                f"use the shipped pack, or give it networks of its own with `marionette train --body {lacking[0]}`"
            )
        for fighter in (each for each in roster if any(key.fly for key in each.path)):
            raise ChoreographyError(
                f"{fighter.name} cannot fly beside this pack's {lacking[0]}; "
                f"use the shipped pack, or give it networks of its own with `marionette train --body {lacking[0]}`"
            )
        if sorted((each.body, each.scale) for each in roster) != sorted((name, 1) for name in known):
            raise ChoreographyError(
                f"this pack's {lacking[0]} can only fight as one of a monster and a hunter, both at their own size; "
                f"use the shipped pack, or give it networks of its own with `marionette train --body {lacking[0]}`"
            )
    with_props = bool(choreography.props) and not lacking
    return tuple(outfitted(known[each.body], each.name, each.scale, each.outfit, with_props) for each in roster)


def _target_of(choreography: Choreography, hit: Hit) -> str:
    """The attacker's keyed target on that frame, or else the enemy that starts nearest to it."""
    own, roster, teams = choreography.names.index(hit.by), choreography.roster, choreography.teams
    keyed = [key.target for key in roster[own].targets if key.frame <= hit.frame]
    if keyed and keyed[-1] != NEAREST:
        return keyed[-1]
    enemies = [each for each, team in zip(roster, teams, strict=True) if team != teams[own]]
    if not enemies:
        raise ChoreographyError(f"hit on frame {hit.frame}: {hit.by!r} has no enemy; add one, or say whom it is `on`")
    here = roster[own].start.at
    return min(
        enemies, key=lambda each: math.dist(here[:2], each.start.at[:2]) if here and each.start.at else math.inf
    ).name


def folded(name: str) -> str:
    """A name as it is compared."""
    return unicodedata.normalize("NFC", name).strip().casefold()

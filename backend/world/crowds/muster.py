"""Who the extras of a battle are: their bodies, their teams and their own traits. None of this changes as it plays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import ChoreographyError, suggest
from ..body.bodies import Body, girth_towards
from ..body.performers.performer import outfitted
from ..body.ways import BOW
from ..choreography.choreography import Choreography
from ..choreography.crowds import Crowd
from ..geometry.arrays import Array
from ..state import STEP_RATE
from .repertoire import NO_ACTION, Repertoire

SIZES = (0.92, 1.08)  # times its crowd's
_TEMPOS = (0.88, 1.15)  # times the speed of its actions
_ZEAL = 0.2  # by which its aggression is over or under its crowd's, at most
_HASTES = (0.7, 1.05)  # of its running speed, at which it advances
_HESITATION = 1.2  # seconds before it sets off, at most
_STAMINAS = (0.6, 1.6)  # against that of an extra which three blows of an equal fell
SECTORS = 16
SPRAWL_SIZE = 17  # numbers from -1 to 1 that decide how it lies once it is dead


@dataclass(frozen=True)
class Troop:
    """The extras that have one body and one outfit, of whichever crowds. They are posed together."""

    body: Body
    members: Array


@dataclass(frozen=True)
class Muster:
    """The arrays are by extra, in the order of the crowds and then of the extras' numbers."""

    crowds: tuple[Crowd, ...]
    troops: tuple[Troop, ...]
    repertoire: Repertoire
    crowd: Array  # its place among those
    troop: Array
    number: Array  # from 1, in its crowd
    team: Array
    leaves: Array  # the step on which it leaves the battle; infinite if it stays
    size: Array  # times that of its troop's body
    tempo: Array
    zeal: Array
    haste: Array
    sets_off: Array  # a step
    stamina: Array
    phase: Array  # of the idle with which it begins
    sprawl: Array  # (N, SPRAWL_SIZE)
    # Of its body, at its own size:
    scale: Array  # against the body that its networks have learned
    leg_length: Array
    height: Array
    girth: Array
    standoff: Array  # metres from its root to where an attacker meets it
    standoffs: Array  # (N, SECTORS) the same for an attacker from each side, of which that is the front
    mass: Array

    def __len__(self) -> int:
        return len(self.crowd)

    def standoff_from(self, who: Array, angles: Array) -> Array:
        """Of the extras `who`, for attackers who come from so many radians off their headings."""
        return self.standoffs[who, np.rint(angles * SECTORS / math.tau).astype(int) % SECTORS]

    def members_of(self, crowd: int) -> Array:
        return np.flatnonzero(self.crowd == crowd)


def muster_of(choreography: Choreography, bodies: Mapping[str, Body]) -> Muster:
    """`bodies` are those that have networks of their own. Raises ChoreographyError."""
    crowds = choreography.crowds
    extras = [(place, number) for place, crowd in enumerate(crowds) for number in range(1, crowd.count + 1)]
    crowd, number = np.array(extras).T
    kinds = [(crowds[place].body, crowds[place].scale, crowds[place].outfit_of(own)) for place, own in extras]
    first_wearers = {kind: kinds.index(kind) for kind in set(kinds)}
    firsts = sorted(first_wearers.values())
    troop = np.array([firsts.index(first_wearers[kind]) for kind in kinds])
    cast = [_body_of(crowds[crowd[first]], int(number[first]), bodies) for first in firsts]
    repertoire = Repertoire.of(cast)
    for first in np.array(firsts)[repertoire.deaths[:, 0] == NO_ACTION]:
        own = crowds[crowd[first]]
        raise ChoreographyError(f"{own.name}: the {own.body} has no death to fall in; choose another body")

    draws = np.concatenate([_draws(choreography.seed, each) for each in crowds])
    size, tempo, zeal, haste, hesitation, stamina, phase = draws[:, :-SPRAWL_SIZE].T
    size = _between(SIZES, size).round(3)

    def sized(values: Sequence[float]) -> Array:
        return np.array(values)[troop] * size

    return Muster(
        crowds=crowds,
        troops=tuple(Troop(body, np.flatnonzero(troop == place)) for place, body in enumerate(cast)),
        repertoire=repertoire,
        crowd=crowd,
        troop=troop,
        number=number,
        team=np.array(choreography.crowd_teams)[crowd],
        leaves=np.concatenate([leaving_steps(choreography, each) for each in crowds]),
        size=size,
        tempo=_between(_TEMPOS, tempo),
        zeal=_between((-_ZEAL, _ZEAL), zeal),
        haste=_between(_HASTES, haste),
        sets_off=hesitation * _HESITATION * STEP_RATE,
        stamina=_between(_STAMINAS, stamina),
        phase=phase,
        sprawl=2 * draws[:, -SPRAWL_SIZE:] - 1,
        scale=sized([body.scale for body in cast]),
        leg_length=sized([body.skeleton.leg_length for body in cast]),
        height=sized([body.skeleton.height for body in cast]),
        girth=sized([body.skeleton.girth for body in cast]),
        standoff=sized([girth_towards(body, body) for body in cast]),
        standoffs=np.array([_standoffs(body) for body in cast])[troop] * size[:, None],
        mass=sized([body.skeleton.volume for body in cast]) * size**2,
    )


def leaving_steps(choreography: Choreography, crowd: Crowd) -> Array:
    """For each of its extras, the first step that is played without it."""
    steps = np.full(crowd.count, np.inf)
    for leaver in crowd.leavers:
        steps[leaver.number - 1] = math.ceil(choreography.step_at(leaver.frame)) + 1
    return steps


def _body_of(crowd: Crowd, number: int, bodies: Mapping[str, Body]) -> Body:
    if crowd.body not in bodies:
        remedy = suggest(crowd.body, bodies) if bodies else "use the shipped pack"
        raise ChoreographyError(f"{crowd.name}: the pack has no body {crowd.body!r} with networks of its own; {remedy}")
    body = outfitted(bodies[crowd.body], crowd.name, crowd.scale, crowd.outfit_of(number))
    if BOW in body.actions.ways:
        raise ChoreographyError(f"{crowd.name}: extras cannot shoot; give them another weapon than a bow")
    return replace(body, name=crowd.body, of="")


def _standoffs(body: Body) -> list[float]:
    return [girth_towards(body, body, math.tau * sector / SECTORS) for sector in range(SECTORS)]


def _draws(seed: int, crowd: Crowd) -> Array:
    """Numbers from 0 to 1 for each extra. An extra keeps its own when its crowd grows."""
    traits = 7
    return np.random.default_rng([seed, crowd.id]).random((crowd.count, traits + SPRAWL_SIZE))


def _between(limits: tuple[float, float], shares: Array) -> Array:
    return limits[0] + shares * (limits[1] - limits[0])

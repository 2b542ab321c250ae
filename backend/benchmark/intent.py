"""Trials of intent: duels with each weapon, fights with an outcome, limps, and many plays of one action."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.actions.action import Action
from ..world.body.bodies import Body
from ..world.body.performers.outfit import NO_OUTFIT, UNARMED, Outfit, Shield, Weapon
from ..world.body.ways import FISTS, GREATSWORD, SHIELD, SPEAR, SWORD
from ..world.choreography.choreography import ActionKey, Choreography, Fighter, Start
from ..world.choreography.story import MannerKey, Outcome
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, length
from ..world.measures.intent import defended, guard_up, in_exchanges, sameness
from ..world.measures.slide import sole_speeds
from ..world.measures.surface import Motion
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain
from .fights import FPS

OUTFITS = {
    FISTS: Outfit(weapon=UNARMED),
    SWORD: NO_OUTFIT,
    GREATSWORD: Outfit(weapon=Weapon(kind=GREATSWORD)),
    SPEAR: Outfit(weapon=Weapon(kind=SPEAR)),
    SHIELD: Outfit(shield=Shield()),
}
ON_TIME = 2.0  # seconds either side of an outcome's frame
PLAYS = 8  # of each action, for its sameness
_STEEPEST = 15  # degrees
_OUTCOME_SECONDS = (14, 20)
_LIMP_SECONDS = 7
_SETTLING_SECONDS = 2
_PAUSE_SECONDS = 0.8  # of idle, between two plays


def duel(ways: tuple[str, str], seconds: int, seed: int) -> Choreography:
    """Of two hunters."""
    fighters = (Fighter(name=name, body="hunter", outfit=OUTFITS[way]) for name, way in zip("AB", ways, strict=True))
    return Choreography((0, seconds * FPS), FPS, seed, fighters=tuple(fighters))


def duels(dynamics: Dynamics, way: str, count: int, seconds: int, progress: Progress) -> dict[str, float]:
    """The figures of so many free duels between two who fight in that way."""
    takes = []
    for seed in range(count):
        progress(f"Duels: {way}", seed / count)
        takes.append(_counted(simulate(dynamics, duel((way, way), seconds, seed), _ground(seed))))
    blows, attacks, guards, apart, falls = (np.concatenate(column) for column in zip(*takes, strict=True))
    minutes = count * seconds / 60
    return {
        "attacks_per_minute": len(attacks) / minutes,
        "contacts_per_minute": len(blows) / minutes,
        "falls_per_minute": float(falls.sum()) / minutes,
        "distance": float(np.median(apart)),
        "defended": float(blows.mean()) if len(blows) else 0.0,
        "in_exchanges": float(attacks.mean()) if len(attacks) else 0.0,
    } | ({"guard_up": float(guards.mean()) if len(guards) else 0.0} if way == FISTS else {})


def _counted(take: Take) -> tuple[Array, ...]:
    roots = [each.scene_points[:, 0] for each in take.bodies]
    guards = np.r_[guard_up(take, 0, 1), guard_up(take, 1, 0)]
    falls = np.array([each.outcome == "knock_down" for each in take.contacts])
    return defended(take), in_exchanges(take), guards, length((roots[0] - roots[1]) * LEVEL)[:, 0], falls


def _ground(seed: int) -> Terrain:
    """Flat for every other seed, and hills for the rest."""
    return rolling_arena(HELD_OUT + seed, slope=_STEEPEST) if seed % 2 else Terrain.flat()


def outcomes(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    """Fights of random bodies and weapons. One in four has two a side."""
    is_on_time = []
    for seed in range(count):
        progress("Outcomes", seed / count)
        fight = fight_with_outcome(list(dynamics.bodies), seed)
        is_on_time.append(abs(seconds_late(simulate(dynamics, fight, _ground(seed)))) <= ON_TIME)
    return {"fights": float(count), "on_time": float(np.mean(is_on_time))}


def fight_with_outcome(bodies: list[str], seed: int) -> Choreography:
    random = np.random.default_rng(seed)
    fighters = []
    for place in range(4 if seed % 4 == 3 else 2):
        body = "hunter" if random.random() < 0.4 else str(random.choice(bodies))
        outfit = OUTFITS[str(random.choice(list(OUTFITS)))] if body == "hunter" else NO_OUTFIT
        fighters.append(Fighter(name=f"fighter {place}", body=body, team=("red", "blue")[place % 2], outfit=outfit))
    frame = round(random.uniform(*_OUTCOME_SECONDS) * FPS)
    last = frame + round((ON_TIME + 1) * FPS)
    return Choreography((0, last), FPS, seed, fighters=tuple(fighters), outcome=Outcome("red", frame))


def seconds_late(take: Take) -> float:
    """By which the last of the blue team dies after the outcome's frame. Infinite if one lives, or a red one dies."""
    assert take.choreography.outcome is not None
    last = -np.inf
    for index, (fighter, body) in enumerate(zip(take.choreography.roster, take.cast, strict=True)):
        dead = np.flatnonzero(np.isin(take.actions[:, index], [each.id for each in body.actions.with_role("death")]))
        if bool(len(dead)) != (fighter.team == "blue"):
            return np.inf
        last = max([last, *dead[:1]])
    return float(take.choreography.frame_at(last) - take.choreography.outcome.frame) / FPS


def limps(dynamics: Dynamics, body: Body) -> dict[str, float]:
    """For each gait, the worst ratio of the time that a leg wounded at 1 is down, to that of the leg beside it."""
    return {gait.name: max(_limps(dynamics, body, gait)) for gait in body.actions.with_role("travel")}


def _limps(dynamics: Dynamics, body: Body, gait: Action) -> Iterator[float]:
    for number, leg in enumerate(body.skeleton.legs):
        wound = MannerKey(0, wounded=1.0, part=body.skeleton.names[leg.middle])
        take = _alone(dynamics, body, _LIMP_SECONDS * FPS, actions=(ActionKey(0, gait.name),), manners=(wound,))
        down = sole_speeds(Motion.of(take, 0), take.terrain)[1][_SETTLING_SECONDS * FPS :].sum(0)
        yield float(down[number] / down[number ^ 1])


def samenesses(dynamics: Dynamics, way: str) -> dict[str, float]:
    """For each attack and reaction of a hunter who fights in that way, the mean of its plays' sameness.

    They are keyed one after another from idle, with nobody near, so that only the play itself can differ.
    """
    body = dynamics.cast_of(duel((way, way), 1, 0))[0]
    found = {}
    for action in body.actions.usable("attack", "reaction"):
        apart = round((action.seconds + _PAUSE_SECONDS) * FPS)
        keys = [ActionKey(FPS + play * apart, action.name) for play in range(PLAYS)]
        take = _alone(dynamics, body, keys[-1].frame + apart, actions=tuple(keys), outfit=OUTFITS[way])
        found[action.name] = float(sameness(take, 0, action).mean())
    return found


def _alone(dynamics: Dynamics, body: Body, last: int, **fields: object) -> Take:
    fighter = replace(Fighter(name=body.kind, body=body.kind, start=Start((0, 0))), **fields)  # type: ignore[arg-type]
    return simulate(dynamics, Choreography((0, last), FPS, fighters=(fighter,)), Terrain.flat())

"""Fights among walls and on a moving deck, with the measures of those on hills."""

import math
from dataclasses import replace

import numpy as np

from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.simulate import simulate
from ...world.choreography.choreography import Choreography, Fighter, PathKey
from ...world.measures.skin import wall_depth
from ...world.measures.summary import MeasuredTake, Samples
from ...world.routes.regions import Region
from ...world.terrain.blocks import built_of
from ...world.terrain.movers import Mover
from ...world.terrain.terrain import Terrain
from ..fights import FPS
from .chases import random_spot, shortest_way, start_at, whole_map

DECK_SPEED = 3.0  # metres a second
DECK_ROLL = 10.0  # degrees to either side
IN_WALL = 0.05  # metres
_ROLL_SECONDS = 6.0
_RIVALS = ("hunter", "wolf", "monster", "raptor")  # of a hunter, in turn
_APART = (5.0, 15.0)  # metres that lie between two random places, by the way on foot
_PATH_SPEED = 1.6  # metres a second
_MOST_TRIES = 40  # for a place at such a distance
_SHOWN = ("jolt", "standing_slide", "floating", "unsupported", "unsupported_frames", "attacks")


def set_fight(dynamics: Dynamics, terrain: Terrain, seconds: int, seed: int) -> Choreography:
    """A hunter and a rival, who start where the rival can walk. With an odd seed, the hunter opens on a keyed path."""
    rival = _rival(dynamics, seed // 2)
    region, random = whole_map(terrain, dynamics, rival), np.random.default_rng([seed, 31])
    legs = None
    while legs is None:
        theirs = random_spot(terrain, region, random)
        legs = _two_walks(region, theirs, random)
    (middle, _), (start, metres) = legs
    first, second = (start_at(region.places(np.array(spot))) for spot in (start, middle))
    path: tuple[PathKey, ...] = ()
    if seed % 2:
        path = PathKey(0, first.at or ()), PathKey(round(FPS * metres / _PATH_SPEED), second.at or ())
    fighters = (
        Fighter(name="a", body="hunter", start=first if path else second, path=path),
        Fighter(name="b", body=rival, start=start_at(region.places(np.array(theirs)))),
    )
    return Choreography((0, seconds * FPS), FPS, seed, fighters=fighters)


def _rival(dynamics: Dynamics, turn: int) -> str:
    known = [name for name in _RIVALS if name in dynamics.bodies]
    return known[turn % len(known)]


def _two_walks(region: Region, spot: int, random: np.random.Generator) -> list[tuple[int, float]] | None:
    """A spot that is a short walk from this one, and another from there, each with the metres; or None."""
    legs = []
    for _ in range(_MOST_TRIES):
        other = int(random.choice(region.spots_near(region.places(np.array(spot)), _APART[1] / 2)))
        metres = shortest_way(region, spot, other, may_jump=False)
        if _APART[0] < metres < _APART[1]:
            legs.append((spot := other, metres))
        if len(legs) == 2:
            return legs
    return None


def set_fights(dynamics: Dynamics, terrain: Terrain, count: int, seconds: int, progress: Progress) -> dict[str, float]:
    fights = [set_fight(dynamics, terrain, seconds, seed) for seed in range(count)]
    return _figures(dynamics, terrain, fights, progress)


def rolling_deck(frames: int) -> Terrain:
    """A deck of 10 by 24 m with a mast, which sails along its length and rolls about that."""
    shape = built_of([((-5, -12, -1), (5, 12, 0)), ((-0.25, -0.25, 0), (0.25, 0.25, 6))])
    seconds = np.arange(frames + 1) / FPS
    half_rolls = math.radians(DECK_ROLL) / 2 * np.sin(math.tau * seconds / _ROLL_SECONDS)
    none = np.zeros(len(seconds))
    track = np.column_stack([none, none, DECK_SPEED * seconds, np.cos(half_rolls), none, none, np.sin(half_rolls)])
    return replace(Terrain.flat(), movers=(Mover(shape, track, first_frame=0),))


def deck_fights(dynamics: Dynamics, count: int, seconds: int, progress: Progress) -> dict[str, float]:
    fights = []
    for seed in range(count):
        fighters = Fighter(name="a", body="hunter"), Fighter(name="b", body=_rival(dynamics, seed))
        fights.append(Choreography((0, seconds * FPS), FPS, seed, fighters=fighters))
    return _figures(dynamics, rolling_deck(seconds * FPS), fights, progress)


def _figures(dynamics: Dynamics, terrain: Terrain, fights: list[Choreography], progress: Progress) -> dict[str, float]:
    """All fighters are pooled."""
    samples, depths = [], []
    for number, fight in enumerate(fights):
        progress("Fights in sets", number / len(fights))
        measured = MeasuredTake(simulate(dynamics, fight, terrain))
        samples += [measured.samples(place) for place in range(len(fight.roster))]
        depths += [wall_depth(motion, terrain) for motion in measured.motions]
    pooled, in_walls = Samples.joined(samples).figures(), np.concatenate(depths)
    walls = {"wall_frames": float((in_walls > IN_WALL).mean()), "wall_depth": float(in_walls.max())}
    return {"fights": float(len(fights))} | {name: pooled[name] for name in (*_SHOWN, "skin_depth")} | walls

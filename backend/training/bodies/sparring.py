"""Sets up a body's sparring: it fights copies of itself of any size, alone and in teams, free or under random keys."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...simulation.rollout import Rollout
from ...world.body.bodies import Body
from ...world.body.performers.outfit import NO_OUTFIT, UNARMED, Outfit, Shield, Weapon
from ...world.body.performers.repertoire import ways_known
from ...world.body.ways import FISTS, SPEAR, SWORD
from ...world.choreography.choreography import Choreography, Fighter
from ...world.geometry.arrays import Array
from ...world.planner.commands import Plan
from ...world.state import STEP_RATE
from ...world.terrain.terrain import Terrain
from ..clips.library import Library
from .animator import Animator
from .duelling import tactics_for
from .tactics import GroupTactics
from .teacher import Bout, Teacher

_TEAMS = ((0, 1), (0, 0, 1), (0, 1), (0, 0, 0, 1), (0, 0, 1, 1), (0, 1, 2))
_RIVAL_SCALES = (0.3, 0.45, 0.65, 1.5, 2.2, 3.3)
_RIVAL_CHANCE = 0.6  # that a fighter outside the first team has one of those sizes
_WEIGHTLESS_CHANCE = 0.2  # so that the networks know a stylised fighter too
_OUTFITS = {SWORD: NO_OUTFIT, FISTS: Outfit(weapon=UNARMED), SPEAR: Outfit(weapon=Weapon(kind=SPEAR))}
_WAY_CHANCES = {SWORD: 0.45, FISTS: 0.37, SPEAR: 0.18}
_ALIKE_CHANCE = 0.75
_SHIELD_CHANCE = 0.2
_START_RANGE = 8.0  # metres either way from the middle
_START_ROOM = 2.0  # metres round a start that must be open ground
_START_TRIES = 100
_LEVEL = 0.01  # metres by which open ground may differ from the bare hills


def taught_ways(library: Library) -> dict[str, GroupTactics]:
    """The tactics for each way of fighting that the library's body can learn."""
    body = library.body
    ways = dict.fromkeys(ways_known(body.actions, (way,))[0] for way in _OUTFITS)
    libraries = {way: replace(library, body=replace(body, actions=replace(body.actions, ways=(way,)))) for way in ways}
    return {way: tactics_for(own) for way, own in libraries.items()}


def spar(
    library: Library, tactics: Mapping[str, GroupTactics], hills: Terrain, arena: Terrain, seed: int, steps: int
) -> list[Bout]:
    """Play one fight in an `arena`, which is the `hills` with obstacles. Returns the bouts at the body's own size."""
    random = np.random.default_rng(seed)
    fighters = [_fighter(library.body, place, team, random) for place, team in enumerate(_TEAMS[seed % len(_TEAMS)])]
    if len(tactics) > 1:
        fighters = _armed(fighters, list(tactics), random)
    choreography = Choreography((0, steps), STEP_RATE, seed, temperature=1.0, fighters=tuple(fighters))
    starts = np.array([_open_place(hills, arena, random) for _ in fighters])
    teacher = Teacher(library, tactics)
    rollout = Rollout(teacher, choreography, arena, Plan(starts, random.uniform(-math.pi, math.pi, len(starts)), []))

    cast = teacher.cast_of(choreography)
    animators = [Animator(body, body.scale == 1, random) for body in cast]
    playing = [bout.playing[-1] for bout in teacher.bouts]
    for _ in range(steps):
        row = rollout.advance(list(map(Animator.command, animators, playing, teacher.bouts)))
        playing = list(row.playing)
    return [bout.last_steps(steps) for bout, each in zip(teacher.bouts, fighters, strict=True) if each.scale == 1]


def _fighter(body: Body, place: int, team: int, random: np.random.Generator) -> Fighter:
    is_rival = team > 0 and random.random() < _RIVAL_CHANCE
    scale = float(random.choice(_RIVAL_SCALES)) if is_rival else 1.0
    weight = 0.0 if random.random() < _WEIGHTLESS_CHANCE else 1.0
    return Fighter(name=f"fighter {place}", body=body.name, team=f"team {team}", scale=scale, weight=weight)


def _armed(fighters: list[Fighter], ways: list[str], random: np.random.Generator) -> list[Fighter]:
    """Most fight in the same one of these ways, so that each way is seen against its like."""
    chances = np.array([_WAY_CHANCES[way] for way in ways]) / sum(_WAY_CHANCES[way] for way in ways)
    shared = random.choice(ways, p=chances)
    armed = []
    for fighter in fighters:
        way = shared if random.random() < _ALIKE_CHANCE else random.choice(ways, p=chances)
        outfit = replace(_OUTFITS[way], shield=Shield() if way == SWORD and random.random() < _SHIELD_CHANCE else None)
        armed.append(replace(fighter, outfit=outfit))
    return armed


def _open_place(hills: Terrain, arena: Terrain, random: np.random.Generator) -> Array:
    """A place on the ground near the middle, with no obstacle close by if one can be found."""
    around = _START_ROOM * np.array([(x, 0.0, z) for x in (0, -1, 1) for z in (0, -1, 1)])
    for _ in range(_START_TRIES):
        x, z = random.uniform(-_START_RANGE, _START_RANGE, 2)
        places = np.array([x, 0.0, z]) + around
        heights = arena.ground(places, 0.0).height
        if np.abs(heights - hills.ground(places, 0.0).height).max() < _LEVEL:
            break
    return np.array([x, heights[0], z])

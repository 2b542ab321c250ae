"""Fights in the air: a flyer bites a hunter as it passes over him, and an archer shoots it dead."""

import math
from dataclasses import replace

import numpy as np

from ...networks.dynamics import Dynamics
from ...simulation.simulate import simulate
from ...world.body.performers.outfit import Outfit, Weapon
from ...world.body.skeleton import HIPS, ROOT
from ...world.choreography.choreography import ActionKey, Choreography, Fighter, Hit, PathKey, Start
from ...world.choreography.paths import place
from ...world.geometry.rotations import length
from ...world.measures.floating import GRAVITY, mass_heights
from ...world.measures.skin import skin_depth
from ...world.measures.surface import Motion
from ...world.report.report import problem_report
from ...world.take.take import Take
from ...world.terrain.terrain import Terrain
from .paths import FPS, SIZES

PASSING = 2.0  # metres, at most, that a pass is keyed beside its target
OVER = (2.5, 4.0)  # metres that it is keyed over him, at size 1
_HALF_PASS = 2.5  # seconds from either key to the middle, at size 1
_SPEED = 6.0  # metres a second, at size 1
_SHOT_FROM = (8.0, 14.0)  # metres beside the flyer's way
_SHOT_HEIGHTS = (5.0, 8.0)  # metres, at size 1
_FALL_SECONDS = 6.0
_ARCHER = Outfit(weapon=Weapon(kind="bow"))
_CLEAR = 2.0  # leg lengths under the hips of a body that is still falling
_STRUCK_FRAMES = 6


def fights_in_the_air(dynamics: Dynamics, flyer: Fighter, count: int) -> dict[str, float]:
    """Figures over so many bites, and as many shots."""
    bites = [simulate(dynamics, swoop(flyer, seed), Terrain.flat()) for seed in range(count)]
    shots = [simulate(dynamics, shot_down(flyer, seed), Terrain.flat()) for seed in range(count)]
    gravities = [gravity_of_fall(take) for take in shots]
    return {
        "trials": count,
        "bites_landed": float(np.mean([problem_report(take).hits[0].landed for take in bites])),
        "bite_key_miss": max(map(_worst_miss, bites)),
        "bite_depth": max(float(skin_depth(Motion.of(take, 0), take.terrain).max()) for take in bites),
        "shots_landed": float(np.mean([problem_report(take).hits[0].landed for take in shots])),
        "fell": float(np.mean([_is_lying(take) for take in shots])),
        "least_gravity": min(gravities),
        "most_gravity": max(gravities),
        "fall_depth": max(float(skin_depth(Motion.of(take, 0), take.terrain).max()) for take in shots),
    }


def _passing(flyer: Fighter, seed: int, aside: float, height: float) -> tuple[Fighter, int]:
    """A flyer of that seed's size, on a level way that passes the origin. Also the frame on which it does."""
    size = SIZES[seed % len(SIZES)]
    middle = round(FPS * _HALF_PASS * math.sqrt(size))
    ends = ((0, 1), (2 * middle, -1))
    path = (PathKey(frame, (aside, side * _SPEED * _HALF_PASS * size, height), fly=True) for frame, side in ends)
    return replace(flyer, scale=flyer.scale * size, path=tuple(path)), middle


def swoop(flyer: Fighter, seed: int) -> Choreography:
    """The keys pass over a free hunter, and the bite is keyed for about when its jaws are there."""
    random, size = np.random.default_rng(seed), SIZES[seed % len(SIZES)]
    own, middle = _passing(flyer, seed, random.uniform(-PASSING, PASSING), size * random.uniform(*OVER))
    hunter = Fighter(name="hunter", body="hunter", start=Start((0.0, -4 * size)), actions=(ActionKey(0, "idle"),))
    bite = Hit(middle, own.name, "bite", reaction="knock_down", on="hunter")
    return Choreography((0, 2 * middle), FPS, seed, fighters=(own, hunter), hits=(bite,))


def shot_down(flyer: Fighter, seed: int) -> Choreography:
    random = np.random.default_rng(seed)
    own, middle = _passing(flyer, seed, 0.0, random.uniform(*_SHOT_HEIGHTS) * SIZES[seed % len(SIZES)])
    archer = Fighter(name="archer", body="hunter", start=Start((random.uniform(*_SHOT_FROM), 0.0)), outfit=_ARCHER)
    shot = Hit(middle, "archer", "shoot", reaction="death", on=own.name)
    last = middle + round(FPS * _FALL_SECONDS * math.sqrt(own.scale))
    return Choreography((0, last), FPS, seed, fighters=(own, archer), hits=(shot,))


def _worst_miss(take: Take) -> float:
    roots = take.bodies[0].scene_points[:, ROOT]
    path = take.choreography.tracks[0].path
    return max(float(length(place(key.at) - roots[take.row_of(key.frame)])[0]) for key in path)


def _is_lying(take: Take) -> bool:
    """Whether the first fighter ends still, with its hips lower than they stand."""
    hips = take.bodies[0].scene_points[-FPS // 2 :, HIPS]
    return bool(hips[-1, 1] < take.cast[0].skeleton.leg_length and np.ptp(hips, axis=0).max() < 0.01)


def gravity_of_fall(take: Take) -> float:
    """Times gravity, at which the first fighter falls from just after the hit until its legs near the ground."""
    motion = Motion.of(take, 0)
    first = take.row_of(take.choreography.hits[0].frame) + _STRUCK_FRAMES
    stop = first + int((motion.points[first:, HIPS, 1] < _CLEAR * motion.skeleton.leg_length).argmax())
    if stop - first < _STRUCK_FRAMES:
        return 0.0
    falling = motion[first:stop]
    return float(-2 * np.polyfit(falling.seconds, mass_heights(falling), 2)[0] / GRAVITY)

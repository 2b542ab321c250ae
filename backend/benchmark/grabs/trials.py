"""Random grabs and rides between the bodies of a pack, at many sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.simulate import simulate
from ...training.simulator.record import HELD_OUT
from ...world.body.bodies import Body, as_fighter
from ...world.body.performers.handling.hands import has_hands
from ...world.choreography.file import parse_choreography
from ...world.choreography.grabs import ARM, COLLAR, JAWS, RIDE, THROAT, WAIST
from ...world.geometry.arrays import Array
from ...world.measures.grabs import depths_inside, grab_jolts, grip_gaps, seat_slip, throw_miss, unsupported_together
from ...world.measures.summary import MeasuredTake
from ...world.measures.support import NOTICED
from ...world.planner.grabs.grasps import grasp_of
from ...world.report.grab_problems import grab_problems
from ...world.take.grabs import Fate
from ...world.take.take import Take
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain
from ..fights import FPS, bodies_of
from ..targets import GRAB_TARGETS

SIZES = (0.7, 2.0)
FLIGHT = "a flight"  # in place of a mount's action
_FLIGHT = ((0, 0), (2, -8, 3), (9, -10, 4), (14, -3))
_HELD_HAS_HANDS = 0.75
_MOUNT_MASSES = 3.0  # at least, for 1 of its rider
_RATES = (30, 24, 30, 60)
_SLOPE = 8  # degrees, of the ground in every other trial
# Seconds:
_SEIZES = 3.0
_HOLDS = (2.0, 3.5)
_LIES = 3.0
_PARTS = 1.0
_RIDE_SECONDS = (3.0, 3.5, 7.5, 8.2, 9.8)  # the rider is on, the mount sets off and stops, the rider is off, the end
_THROWS = (2.0, 4.0)  # leg lengths of the holder, from the held one's start to its landing
_APART = (1.0, 3.0)  # metres between the two at the start
_WALK = 0.9  # metres a second of a holder's path, for a leg of a metre


@dataclass(frozen=True)
class Trial:
    """What one grab came to. One that has not held has no measures."""

    has_held: bool
    is_reported: bool  # as missed, broken, slipping or inside
    gap: float = math.nan  # metres of the grip from the skin, or of a rider's slip
    depth: float = math.nan
    miss: float = math.nan  # of its throw
    unsupported: Array | None = None
    jolts: Array | None = None
    is_ride: bool = False


def random_grab(bodies: Sequence[Body], seed: int) -> dict[str, Any]:
    """Half of the holders have hands, and three in four of the held. Half throw, and a quarter walk a path."""
    random = np.random.default_rng([seed, 31])
    handed = [body for body in bodies if has_hands(body.skeleton)]
    beasts = [body for body in bodies if body.skeleton.is_long]
    holder = _any(random, handed if seed % 2 == 0 else beasts, bodies)
    held = _any(random, handed if random.random() < _HELD_HAS_HANDS else beasts, bodies)
    grips = [COLLAR, THROAT, WAIST, *([ARM] if held.skeleton.arms else [])] if holder in handed else [JAWS]
    scales = np.exp(random.uniform(math.log(SIZES[0]), math.log(SIZES[1]), 2)).round(2).tolist()
    fps = _RATES[seed // 2 % len(_RATES)]
    size = holder.skeleton.leg_length * scales[0]
    second = math.sqrt(max(scales)) * fps  # frames, as the larger one would count it
    first = round(_SEIZES * second)
    last = first + round(random.uniform(*_HOLDS) * second)
    girth = held.skeleton.girth * scales[1]
    side, way = (_level(each) for each in random.uniform(0, math.tau, 2))
    start = (random.uniform(*_APART) + holder.skeleton.girth * scales[0] + girth) * side
    fighters = [_fighter("A", holder, scales[0], start), _fighter("B", held, scales[1], np.zeros(2))]
    fighters[1]["actions"] = [{"frame": 0, "action": held.actions.idle.name}]
    grip = grips[random.integers(len(grips))]
    grab: dict[str, Any] = {"frames": [first, last], "by": "A", "on": "B", "grip": grip}
    if seed // 4 % 2:
        grab["to"] = (random.uniform(*_THROWS) * size + girth) * way
    elif seed // 8 % 2:
        walked = _WALK * math.sqrt(size) * (last - first) / fps * way
        sized = as_fighter(holder, "A", scales[0]), as_fighter(held, "B", scales[1])
        stand = math.hypot(*grasp_of(*sized, grip, side=1.0, is_disarmed=True).stand) * side
        keys = {(2 * last + first) // 3: stand + walked * 2 / 3, last: stand + walked}
        fighters[0]["path"] = [{"frame": frame, "at": at} for frame, at in keys.items()]
    frames = [0, last + round((_LIES if "to" in grab else _PARTS) * second)]
    return {"frames": frames, "fps": fps, "seed": seed, "fighters": fighters, "grabs": [grab]}


def random_ride(rider: Body, mount: Body, action: str, seed: int) -> dict[str, Any]:
    """The mount plays one action while it is ridden, or flies a half circle."""
    random = np.random.default_rng([seed, 32])
    masses = _MOUNT_MASSES * rider.skeleton.volume / mount.skeleton.volume
    least = SIZES[0] * max(masses ** (1 / 3), 1.0)
    scale = round(random.uniform(min(least, SIZES[1]), SIZES[1]), 2)
    own = round(random.uniform(SIZES[0], min(max(SIZES[0] * scale / least, SIZES[0]), SIZES[1])), 2)
    second = math.sqrt(max(scale, own)) * FPS
    first, sets_off, stops, last, end = (round(each * second) for each in _RIDE_SECONDS)
    start = (mount.skeleton.girth * scale + 2.0) * _level(random.uniform(-0.8, 0.8) + math.pi * random.integers(2))
    fighters = [_fighter("A", rider, own, start), _fighter("B", mount, scale, np.zeros(2))]
    fighters[1]["start"]["heading"] = 0
    if action == FLIGHT:
        keys = zip(np.linspace(sets_off, stops, len(_FLIGHT)).round().astype(int), _FLIGHT, strict=True)
        fighters[1]["path"] = [{"frame": frame, "at": scale * np.array(at), "fly": len(at) > 2} for frame, at in keys]
    else:
        names = {0: mount.actions.idle.name, sets_off: action, stops: mount.actions.idle.name}
        fighters[1]["actions"] = [{"frame": frame, "action": name} for frame, name in names.items()]
    grab = {"frames": [first, last], "by": "A", "on": "B", "grip": RIDE}
    return {"frames": [0, end], "fps": FPS, "seed": seed, "fighters": fighters, "grabs": [grab]}


def _any(random: np.random.Generator, bodies: Sequence[Body], otherwise: Sequence[Body]) -> Body:
    choices = bodies or otherwise
    return choices[random.integers(len(choices))]


def _fighter(name: str, body: Body, scale: float, at: Array) -> dict[str, Any]:
    unarmed = {"weapon": None} if body.skeleton.weapon_points else {}
    return {"name": name, "body": body.name, "scale": scale, "start": {"at": at}, **unarmed}


def _level(radians: float) -> Array:
    return np.array([math.cos(radians), math.sin(radians)])


def trial_of(take: Take) -> Trial:
    """Of a take's first grab."""
    measured, grab = MeasuredTake(take), take.grabs[0]
    is_reported = any(each.kind not in ("missed_landing", "too_heavy") for each in grab_problems(measured))
    if grab.fate != Fate.HELD:
        return Trial(False, is_reported)
    return Trial(
        has_held=True,
        is_reported=is_reported,
        gap=seat_slip(take, grab) if grab.is_ride else float(grip_gaps(take, grab).max()),
        depth=float(depths_inside(take, grab, measured.overlaps_of(grab.by, grab.on))[0].max()),
        miss=throw_miss(take, grab) if grab.to else math.nan,
        unsupported=unsupported_together(take, grab),
        jolts=np.concatenate([grab_jolts(take, grab, body) for body in (grab.by, grab.on)]),
        is_ride=grab.is_ride,
    )


def figures_of(trials: Sequence[Trial]) -> dict[str, float]:
    """Lengths are in metres. With nothing to count, a figure is at its best."""
    held = [each for each in trials if each.has_held]
    gaps, depths, misses = (np.array([getattr(each, name) for each in held]) for name in ("gap", "depth", "miss"))
    misses = misses[~np.isnan(misses)]
    limits = np.array([GRAB_TARGETS["worst_slip" if each.is_ride else "worst_gap"].limit for each in held])
    is_clean = (gaps <= limits) & (depths <= GRAB_TARGETS["worst_depth"].limit)
    silent = sum(not (each.is_reported or clean) for each, clean in zip(held, is_clean, strict=True))
    unsupported = np.concatenate([[0.0], *(each.unsupported for each in held if each.unsupported is not None)])
    jolts = np.concatenate([[0.0], *(each.jolts for each in held if each.jolts is not None)])
    return {
        "trials": float(len(trials)),
        "held": float(len(held)),
        "worst_gap": float(gaps.max(initial=0.0)),
        "worst_depth": float(depths.max(initial=0.0)),
        "too_deep": float((depths > GRAB_TARGETS["worst_depth"].limit).sum()),
        "unreported": float(silent + sum(not (each.has_held or each.is_reported) for each in trials)),
        "throws": float(len(misses)),
        "on_their_point": 1 - float((misses > GRAB_TARGETS["landing"].limit).sum()) / max(len(misses), 1),
        "unsupported": float(unsupported.mean()),
        "unsupported_frames": float((unsupported > NOTICED).mean()),
        "jolt": float(np.percentile(jolts, 95)),
        "worst_jolt": float(jolts.max()),
    }


def ground_for(seed: int) -> Terrain:
    return rolling_arena(HELD_OUT + seed % 8, slope=_SLOPE) if seed // 16 % 2 else Terrain.flat()


def grabs(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    bodies, trials = list(bodies_of(dynamics).values()), []
    for seed in range(count):
        progress("Grabs", seed / count)
        trials.append(trial_of(simulate(dynamics, parse_choreography(random_grab(bodies, seed)), ground_for(seed))))
    return figures_of(trials)


def rides_of(bodies: Sequence[Body]) -> list[tuple[Body, str]]:
    """Each creature with its slowest gait, its fastest, its longest attack, and a flight if it has wings."""
    rides = []
    for body in (each for each in bodies if each.skeleton.is_long):
        forwards = (each for each in body.actions.with_role("travel") if each.velocity[1] > 0)
        gaits = sorted(forwards, key=lambda each: each.speed)
        attacks = sorted(body.actions.with_role("attack"), key=lambda each: -each.seconds)
        rides += [(body, each.name) for each in (*gaits[:1], *gaits[-1:], *attacks[:1])]
        rides += [(body, FLIGHT)] if body.actions.with_role("fly") else []
    return rides


def rides(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    bodies, trials = list(bodies_of(dynamics).values()), []
    rider, kinds = next(body for body in bodies if has_hands(body.skeleton)), rides_of(bodies)
    for seed in range(count):
        progress("Rides", seed / count)
        fight = parse_choreography(random_ride(rider, *kinds[seed % len(kinds)], seed))
        trials.append(trial_of(simulate(dynamics, fight, ground_for(seed))))
    return figures_of(trials)

"""Keyed blows between any bodies: whether they land on the surface, and how the struck body gives way."""

import math

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Body
from ..world.body.skeleton import HIPS
from ..world.choreography.choreography import ActionKey, Choreography, Fighter, Hit, Start
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, length, unit
from ..world.measures.floating import AIRBORNE, GRAVITY, mass_heights
from ..world.measures.skin import ground_distance
from ..world.measures.surface import Motion, runs_of
from ..world.planner.reach import out_of_reach
from ..world.report.report import build_report
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain
from .fights import FPS, bodies_of
from .targets import HIT_DEPTH, HIT_GAP

_RATES = (23.976, 24, 25, 30, 60)
_SIZES = (0.7, 1.0, 1.0, 1.4)
# What an animator would name, of which each body has some.
_PARTS = ("head", "snout", "neck", "neck_1", "chest", "belly", "spine", "spine_1", "hips", "forearm.L", "upper_arm.R")
_PARTS_BELOW = ("thigh.L", "shin.L", "shin.R", "hock.L", "tail_2", "tail_4")
_DIRECTIONS = 8
_SOON = 0.2  # seconds after a blow, at which the struck part's way is read
_STAB_FRAME = 90
_THROW = 4.0  # metres


def random_blow(bodies: list[Body], seed: int) -> Choreography:
    """One hit, 3.5 to 5 s into a duel that starts 4 to 8 m apart. Half name a part; a third have a keyed target."""
    random = np.random.default_rng([seed, 2])
    own = bodies[seed % len(bodies)]
    other = bodies[random.integers(len(bodies))]
    fps = _RATES[seed % len(_RATES)]
    attacks = own.actions.with_role("attack")
    frame = round(random.uniform(3.5, 5) * fps)
    parts = [name for name in (*_PARTS, *_PARTS_BELOW) if name in other.skeleton.names]
    part = str(random.choice(parts)) if random.random() < 0.5 else None
    reactions = [None, "flinch", "stagger"]
    if other.actions.with_role("guard"):
        reactions.append("guard")
    attack = attacks[random.integers(len(attacks))]
    reaction = reactions[random.integers(len(reactions))]
    hit = Hit(frame, "a", attack.name, part, reaction, "b")
    angle, apart = random.uniform(0, math.tau), random.uniform(4, 8)
    keyed = [action for action in other.actions if action.name in ("idle", "walk", "roar", "strafe_left")]
    key = ActionKey(frame - round(1.5 * fps), keyed[random.integers(len(keyed))].name)
    keys = (key,) if random.random() < 1 / 3 else ()
    start = Start((apart * math.cos(angle), apart * math.sin(angle)))
    size, their_size = random.choice(_SIZES, 2).tolist()
    fighters = (
        Fighter(name="a", body=own.name, start=start, scale=size),
        Fighter(name="b", body=other.name, start=Start((0, 0)), actions=keys, scale=their_size),
    )
    return Choreography((0, frame + round(1.5 * fps)), fps, seed, fighters=fighters, hits=(hit,))


def keyed_blows(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    """Until `count` have been within reach."""
    bodies = list(bodies_of(dynamics).values())
    results: list[tuple[float, float, bool]] = []  # each hit's gap and depth, and whether a problem was reported
    seed = 0
    while len(results) < count:
        progress("Keyed blows", len(results) / count)
        choreography = random_blow(bodies, seed)
        seed += 1
        if out_of_reach(choreography.hits[0], dynamics.cast_of(choreography)):
            continue
        report = build_report(simulate(dynamics, choreography, rolling_arena(HELD_OUT + seed % 8, slope=15)))
        reported = any(each.kind in ("missed_hit", "deep_hit", "lost_key") for each in report.problems)
        results.append((report.hits[0].gap, report.hits[0].depth or 0.0, reported))
    gaps, depths, told = np.array(results).T
    clean = (gaps <= HIT_GAP) & (depths <= HIT_DEPTH)
    return {
        "hits": float(count),
        "out_of_reach": float(seed - count),
        "touched": float(np.mean(gaps <= HIT_GAP)),
        "clean": float(clean.mean()),
        "unreported": float(np.sum(~clean & (told == 0))),
        "worst_depth": float(depths.max()),
    }


def struck_from(dynamics: Dynamics, body: str, degrees: float, **hit: object) -> Take:
    """A hunter stabs an idle body on `_STAB_FRAME`, from `degrees` off its heading."""
    at = 4 * math.sin(math.radians(degrees)), -4 * math.cos(math.radians(degrees))
    fighters = (
        Fighter(name="a", body="hunter", start=Start(at), actions=(ActionKey(0, "idle"),)),
        Fighter(name="b", body=body, start=Start((0, 0), 0.0), actions=(ActionKey(0, "idle"),)),
    )
    hits = (Hit(_STAB_FRAME, "a", "stab", on="b", **hit),)  # type: ignore[arg-type]
    return simulate(dynamics, Choreography((0, 150), FPS, fighters=fighters, hits=hits), Terrain.flat())


def directions(dynamics: Dynamics, body: str) -> dict[str, float]:
    """The worst angle, in degrees, between the blow and the way that the struck part and the hips then go."""
    angles = []
    for turn in range(_DIRECTIONS):
        take = struck_from(dynamics, body, 360 * turn / _DIRECTIONS, reaction="flinch")
        contact = next(each for each in take.contacts if each.outcome == "flinch")
        points = take.bodies[1].scene_points
        joint = take.cast[1].skeleton.names.index(contact.part)
        moved = points[_STAB_FRAME + round(_SOON * FPS)] - points[_STAB_FRAME]
        blow = np.array(contact.direction)
        angles.append((_degrees(moved[joint], blow), _degrees(moved[HIPS] * LEVEL, blow * LEVEL)))
    return dict(zip(("part", "hips"), np.max(angles, axis=0).tolist(), strict=True))


def knock_back(dynamics: Dynamics, body: str) -> dict[str, float]:
    """How far from the keyed distance the hips end, and the fall of the longest flight over gravity."""
    take = struck_from(dynamics, body, 0.0, knock_back=_THROW)
    motion = Motion.of(take, 1)[90:]
    flight = max(runs_of(ground_distance(motion, take.terrain) > AIRBORNE), key=lambda rows: rows.stop - rows.start)
    heights = mass_heights(motion[flight])
    falling = -2 * np.polyfit(np.arange(len(heights)) / FPS, heights, 2)[0]
    covered = length((motion.points[round(1.5 * FPS), HIPS] - motion.points[0, HIPS]) * LEVEL)[0]
    return {"miss": abs(float(covered) - _THROW), "gravity": float(falling / GRAVITY), "seconds": len(heights) / FPS}


def _degrees(one: Array, other: Array) -> float:
    return math.degrees(math.acos(np.clip(unit(one) @ unit(other), -1, 1)))

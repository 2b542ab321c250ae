"""Random hits by either body: how many land, and how the feet hold while the attacker closes in."""

import math

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Bodies
from ..world.choreography.choreography import ActionKey, Choreography, Hit, Start, Track
from ..world.report.report import LANDED, build_report
from ..world.state import BODIES
from ..world.terrain.arena import rolling_arena
from .targets import HIT_DEPTH

_RATES = (23.976, 24, 25, 30, 60)
# Per body: the parts that an animator would name.
_PARTS: tuple[tuple[str, ...], ...] = (
    ("snout", "neck_1", "chest", "belly", "thigh.L", "shin.R", "hock.L", "tail_2", "tail_4"),
    ("head", "chest", "spine_1", "forearm.L", "upper_arm.R", "shin.L", "shin.R"),
)


def random_hit(cast: Bodies, seed: int) -> Choreography:
    """One hit, 3.5 to 5 s into a fight that starts 4 to 8 m apart. Half name a part; a third have a keyed target."""
    random = np.random.default_rng([seed, 1])
    own, fps = seed % 2, _RATES[seed % len(_RATES)]
    attacks, target = cast[own].actions.with_role("attack"), cast[1 - own]
    attack = attacks[random.integers(len(attacks))]
    assert attack.impact is not None
    parts = _PARTS[1 - own]
    if any(cast[own].skeleton.names.index(attack.impact.part) == leg.toe for leg in cast[own].skeleton.legs):
        parts = parts[-2:]  # a foot that stamps reaches only the legs
    reactions = [None, "flinch", *(["guard"] if target.actions.with_role("guard") else [])]
    frame = round(random.uniform(3.5, 5) * fps)
    part = str(random.choice(parts)) if random.random() < 0.5 else None
    hit = Hit(frame, BODIES[own], attack.name, part, reactions[random.integers(len(reactions))])

    angle, apart = random.uniform(0, math.tau), random.uniform(4, 8)
    keyed = [action for action in target.actions if action.name in ("idle", "walk", "roar", "strafe_left")]
    keys = (ActionKey(frame - round(1.5 * fps), keyed[random.integers(len(keyed))].name),) * (random.random() < 1 / 3)
    tracks = {
        own: Track(Start((apart * math.cos(angle), apart * math.sin(angle)))),
        1 - own: Track(Start((0, 0)), keys),
    }
    return Choreography((0, frame + round(fps / 2)), fps, seed, monster=tracks[0], hunter=tracks[1], hits=(hit,))


def landings(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, float]:
    gaps, depths, slides, reported = [], [], [], 0
    for seed in range(count):
        progress("Hits", seed / count)
        choreography = random_hit(dynamics.cast_of(Choreography((0, 1))), seed)
        report = build_report(simulate(dynamics, choreography, rolling_arena(HELD_OUT + seed % 8, slope=15)))
        gaps.append(report.hits[0].gap)
        depths.append(report.hits[0].depth or 0.0)
        slides.append(report.measures["planted_slide"][choreography.hits[0].by])
        reported += any(problem.kind == "missed_hit" for problem in report.problems)
    return {
        "hits": float(count),
        "landed": float(np.sum(np.array(gaps) <= LANDED)),
        "reported_missed": float(reported),
        "largest_gap": max(gaps),
        "too_deep": float(np.sum(np.array(depths) > HIT_DEPTH)),
        "median_depth": float(np.median(depths)),
        "worst_depth": max(depths),
        "mean_planted_slide": float(np.mean(slides)),
        "worst_planted_slide": max(slides),
    }

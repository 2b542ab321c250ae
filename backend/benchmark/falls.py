"""Deaths and knock-downs from all sides: where they go, how they differ, and how they come to rest."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Body
from ..world.body.performers.outfit import NO_OUTFIT, Outfit
from ..world.body.skeleton import HIPS
from ..world.choreography.choreography import ActionKey, Choreography, Fighter, Hit, Start
from ..world.falls.joints import angles_between, angles_of, joints_of
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, length, unit
from ..world.measures.skin import skin_depth
from ..world.measures.surface import Motion, falling_frames
from ..world.planner.reach import out_of_reach
from ..world.report.key_problems import landing_miss
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain
from .fights import FPS, bodies_of

ALONG = 60.0  # degrees from the blow, within which a fall goes along it
REST_SECONDS = 4.0
_HIT_FRAME = 75
_LIMP_FROM = 0.3  # seconds after the blow, by which a joint that the attack had beyond its limit is inside it
_ATTACKS = ("stab", "slash", "heavy", "backhand")
_SLOPE = 15  # degrees
_THROWS = (2.0, 5.0)  # metres from the target to a keyed landing, for a leg of a metre


class Outcome(NamedTuple):
    """Of one fall."""

    off_blow: float  # degrees between the blow and the way that the hips have gone
    past_limit: float  # degrees, of the worst joint
    depth: float  # metres in the ground
    speed_at_rest: float  # metres a second of the fastest joint of the dead, 4 s after the blow
    rotations: Array | None  # (J, 4) of the dead's joints, as they lie


def felled(
    body: Body, seed: int, reaction: str, to: tuple[float, float] | None = None, outfit: Outfit = NO_OUTFIT
) -> Choreography:
    """A hunter strikes an idle body down from a random side, and then stands still."""
    random = np.random.default_rng([seed, 3])
    angle = random.uniform(0, math.tau)
    last = _HIT_FRAME + round(REST_SECONDS * FPS) + 2
    idle = ActionKey(0, "idle")
    start = Start((4 * math.sin(angle), -4 * math.cos(angle)))
    fighters = (
        Fighter(name="a", body="hunter", start=start, actions=(idle, ActionKey(_HIT_FRAME + FPS // 2, "idle"))),
        Fighter(name="b", body=body.name, start=Start((0, 0), 0.0), actions=(idle,), outfit=outfit),
    )
    hit = Hit(_HIT_FRAME, "a", str(random.choice(_ATTACKS)), reaction=reaction, on="b", to=to)
    return Choreography((0, last), FPS, seed, fighters=fighters, hits=(hit,))


def outcome_of(take: Take) -> Outcome | None:
    """For a take of `felled`. It is None if the blow missed."""
    blow = next((each for each in take.contacts if each.on == 1 and each.outcome in ("death", "knock_down")), None)
    if blow is None:
        return None
    body, motion = take.cast[1], Motion.of(take, 1)
    rows = np.flatnonzero(falling_frames(take, 1))
    way = unit((motion.points[rows[-1], HIPS] - motion.points[_HIT_FRAME, HIPS]) * LEVEL)
    off_blow = math.degrees(math.acos(np.clip(way @ unit(np.array(blow.direction) * LEVEL), -1, 1)))
    depth = float(skin_depth(motion[rows], take.terrain).max())
    if blow.outcome != "death":  # the living go on to the get-up's first pose, which is a clip's
        return Outcome(off_blow, 0.0, depth, 0.0, None)

    joints = joints_of(body.skeleton)
    rotations = motion.pose.rotations[rows[round(_LIMP_FROM * FPS) :]].astype(float)
    bends = joints.hinge_angles(rotations)
    past = (angles_of(joints.ball_turns(rotations)) - joints.cones, joints.ranges[:, 0] - bends)
    past_limit = math.degrees(max(0.0, *(each.max() for each in past), (bends - joints.ranges[:, 1]).max()))
    speed = float(length(motion.points[-1] - motion.points[-2])[HIPS:].max()) * FPS
    return Outcome(off_blow, past_limit, depth, speed, rotations[-1, np.r_[joints.balls, joints.hinges]])


def falls(dynamics: Dynamics, count: int, progress: Progress) -> dict[str, dict[str, float]]:
    """By figure and body, over about `count` falls in all. A quarter as many again have a keyed landing."""
    bodies = bodies_of(dynamics)
    figures: dict[str, dict[str, float]] = {}
    for place, (name, body) in enumerate(bodies.items()):
        progress("Falls", place / len(bodies))
        own = falls_of(dynamics, body, math.ceil(count / len(bodies)))
        own["worst_landing"] = worst_landing(dynamics, body, math.ceil(own["falls"] / 4))
        for figure, value in own.items():
            figures.setdefault(figure, {})[name] = value
    return figures


def falls_of(dynamics: Dynamics, body: Body, count: int, outfit: Outfit = NO_OUTFIT) -> dict[str, float]:
    """Deaths and knock-downs take turns, and so do pairs of them on level ground and on hills."""
    outcomes: list[Outcome] = []
    seed = 0
    while len(outcomes) < count:
        fight = felled(body, seed, "knock_down" if len(outcomes) % 2 else "death", outfit=outfit)
        terrain = rolling_arena(HELD_OUT + seed % 8, slope=_SLOPE) if len(outcomes) % 4 > 1 else Terrain.flat()
        seed += 1
        if out_of_reach(fight.hits[0], dynamics.cast_of(fight)):
            continue
        if outcome := outcome_of(simulate(dynamics, fight, terrain)):
            outcomes.append(outcome)
    dead = [each.rotations for each in outcomes if each.rotations is not None]
    apart = [angles_between(one, other).mean() for one, other in combinations(dead, 2)]
    return {
        "falls": float(count),
        "along_blow": float(np.mean([each.off_blow <= ALONG for each in outcomes])),
        "least_difference": math.degrees(min(apart, default=math.pi)),
        "past_limit": max(each.past_limit for each in outcomes),
        "depth": max(each.depth for each in outcomes),
        "speed_at_rest": max(each.speed_at_rest for each in outcomes),
    }


def worst_landing(dynamics: Dynamics, body: Body, count: int, outfit: Outfit = NO_OUTFIT) -> float:
    """Metres from its mark, of so many keyed landings."""
    return max(_landing_miss(dynamics, body, seed, outfit) for seed in range(count))


def _landing_miss(dynamics: Dynamics, body: Body, seed: int, outfit: Outfit) -> float:
    """For a mark that lies beyond the target, and up to 45° to one side."""
    random = np.random.default_rng([seed, 4])
    x, y = felled(body, seed, "death").fighters[0].start.at or ()
    angle = math.atan2(-y, -x) + random.uniform(-1, 1) * math.pi / 4
    metres = random.uniform(*_THROWS) * body.skeleton.leg_length
    mark = metres * math.cos(angle), metres * math.sin(angle)
    fight = felled(body, seed, "knock_down" if seed % 2 else "death", mark, outfit)
    return landing_miss(simulate(dynamics, fight, rolling_arena(HELD_OUT + seed % 8, slope=_SLOPE)), fight.hits[0])

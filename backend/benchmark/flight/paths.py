"""Random flights: how well they meet their keys, and how they take off, turn, climb and land."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...networks.dynamics import Dynamics
from ...simulation.simulate import simulate
from ...world.body.body_mesh import build_mesh, placed
from ...world.body.skeleton import HIPS, ROOT
from ...world.choreography.choreography import Choreography, Fighter, PathKey, Start
from ...world.choreography.paths import place
from ...world.geometry import axes
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import length, matrix_from, yaw_of
from ...world.geometry.rows import Rows
from ...world.measures.jolt import jolts
from ...world.measures.slide import slide, sole_speeds
from ...world.measures.surface import Motion
from ...world.report.report import problem_report
from ...world.state import STEP_RATE
from ...world.take.recording import action_starts
from ...world.take.take import Take
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain

FPS = 30
SIZES = (0.7, 1.0, 1.4, 2.0)
HILLS_DEGREES = 15
ROUND_KEY = 1.0  # seconds either side of a take-off and of a landing
TURNING = 0.3  # radians a second
CLIMBING = 1.0  # metres a second, at size 1
_ARENA = 240.0  # metres
_STANDS = 2.0  # seconds before the take-off, and after the landing
_LEG_SECONDS = (2.2, 3.2)  # between two keys, at size 1
_SPEEDS = (3.5, 7.0)  # metres a second, at size 1
_HEIGHTS = (3.0, 9.0)  # metres over the ground, at size 1
_MOST_BEND = 1.2  # radians at a key
_RUN_UP = 3.0  # metres, at size 1, that a fighter walks before its take-off in every third flight


@dataclass(frozen=True, eq=False)
class Flown(Rows):
    """Of one flight or, joined, of several."""

    key_misses: Array  # metres, per key
    wing_depths: Array  # metres under the ground, per frame
    take_off_jolts: Array  # per change of action
    landing_jolts: Array
    crouches: Array  # leg lengths, per flight
    is_on_its_feet: Array  # per flight
    sole_speeds: Array  # per frame and foot
    sole_weights: Array
    banks: Array  # radians into the turn, per frame in one
    climbing_pitches: Array  # radians nose up, per frame
    sinking_pitches: Array
    climbing_beats: Array  # a second at size 1, per step
    level_beats: Array
    problems: Array  # their number, per flight

    def figures(self) -> dict[str, float]:
        both = np.r_[self.take_off_jolts, self.landing_jolts]
        return {
            "flights": len(self.problems),
            "key_miss": float(self.key_misses.max()),
            "wing_depth": float(self.wing_depths.max()),
            "jolt": float(np.percentile(both, 95)),
            "take_off_jolt": float(self.take_off_jolts.max()),
            "landing_jolt": float(self.landing_jolts.max()),
            "crouch": float(self.crouches.mean()),
            "on_its_feet": float(self.is_on_its_feet.mean()),
            "slide": slide(self.sole_speeds, self.sole_weights),
            "banks_in": _mean(self.banks > 0),
            "bank": math.degrees(_mean(self.banks)),
            "climbing_pitch": math.degrees(_mean(self.climbing_pitches)),
            "sinking_pitch": math.degrees(_mean(self.sinking_pitches)),
            "climbing_beats": _mean(self.climbing_beats),
            "level_beats": _mean(self.level_beats),
            "problems": int(self.problems.sum()),
        }


def flights(dynamics: Dynamics, flyer: Fighter, count: int) -> dict[str, float]:
    """Figures over so many flights of one fighter, at each size in turn. Half are over hills."""
    found = []
    for seed in range(count):
        is_hilly = seed // len(SIZES) % 2 != seed % 2
        terrain = rolling_arena(seed, HILLS_DEGREES, size=_ARENA, cell=2.0) if is_hilly else Terrain.flat()
        sized = replace(flyer, scale=flyer.scale * SIZES[seed % len(SIZES)])
        size = dynamics.cast_of(Choreography((0, 1), fighters=(sized,)))[0].scale
        found.append(flown(simulate(dynamics, random_flight(sized, size, terrain, seed), terrain)))
    figures = Flown.joined(found).figures()
    if not dynamics.bodies[flyer.body].body.skeleton.wings:  # they are bones that only its exported rig has
        del figures["wing_depth"]
    return figures


def random_flight(flyer: Fighter, size: float, terrain: Terrain, seed: int) -> Choreography:
    """From the ground through three fly keys and down again, for a fighter of that `size`."""
    random, slower = np.random.default_rng(seed), math.sqrt(size)
    heading = random.uniform(-math.pi, math.pi)
    seconds, at = _STANDS * slower, np.zeros(3)
    keys = [PathKey(round(FPS * seconds), (0.0, 0.0))]
    if seed % 3 == 2:
        keys.insert(0, PathKey(0, _on_plan(-_RUN_UP * size * _towards(heading))))
    for number in range(4):
        duration = random.uniform(*_LEG_SECONDS) * slower
        at = at + _towards(heading) * random.uniform(*_SPEEDS) * slower * duration
        height = terrain.lowest_floor(at) + random.uniform(*_HEIGHTS) * size
        heading += random.uniform(-_MOST_BEND, _MOST_BEND)
        seconds += duration
        flies = number < 3
        keys.append(PathKey(round(FPS * seconds), (*_on_plan(at), height) if flies else _on_plan(at), fly=flies))
    own = replace(flyer, start=Start(keys[0].at), path=tuple(keys))
    return Choreography((0, round(FPS * (seconds + _STANDS * slower))), FPS, seed, fighters=(own,))


def _towards(heading: float) -> Array:
    return np.array([math.sin(heading), 0.0, math.cos(heading)])


def _on_plan(point: Array) -> tuple[float, ...]:
    return tuple(axes.to_blender(point)[:2].tolist())


def flown(take: Take) -> Flown:
    """The first fighter's one flight, measured on the take's poses alone."""
    body, played = take.cast[0], take.bodies[0]
    path = take.choreography.tracks[0].path
    flying = [number for number, key in enumerate(path) if key.fly]
    leaves = path[flying[0] - 1].frame
    lands = path[flying[-1] + 1].frame
    roots, slower = played.scene_points[:, ROOT], math.sqrt(body.scale)
    reach = round(ROUND_KEY * FPS * slower)
    in_the_air = slice(take.row_of(leaves + reach), take.row_of(lands - reach))

    turns = played.scene_turns(body.skeleton, slice(None))[:, HIPS]
    yaws = np.unwrap(yaw_of(matrix_from(played.scene_pose.rotations[:, ROOT])))
    turning = (np.gradient(yaws) * FPS)[in_the_air]
    climbs = (np.gradient(roots[:, 1]) * FPS / slower)[in_the_air]
    pitches = np.arcsin(turns[in_the_air, 1, 2])
    banks = -np.arcsin(turns[in_the_air, 1, 0]) * np.sign(turning)
    hips = (played.scene_points[:, HIPS, 1] - roots[:, 1])[take.row_of(leaves - reach) : take.row_of(leaves)]
    speeds, weights = sole_speeds(Motion.of(take, 0), take.terrain)
    settling = slice(*(math.ceil(take.choreography.step_at(frame)) for frame in (lands, lands + reach // 2)))
    take_off_jolts, landing_jolts = _jolts_round(take, (leaves, lands), reach)
    climbing_beats, level_beats = _beats(take)
    is_down = played.planted[settling]
    return Flown(
        key_misses=np.array([_miss_of(key, roots[take.row_of(key.frame)]) for key in path]),
        wing_depths=wing_depths(take),
        take_off_jolts=take_off_jolts,
        landing_jolts=landing_jolts,
        crouches=np.array([(hips[0] - hips.min()) / body.skeleton.leg_length]),
        is_on_its_feet=np.array([is_down.all(1).any() and is_down.any(1).all()]),
        sole_speeds=speeds.ravel(),
        sole_weights=weights.ravel(),
        banks=banks[np.abs(turning) * slower > TURNING],
        climbing_pitches=pitches[climbs > CLIMBING],
        sinking_pitches=pitches[climbs < -CLIMBING],
        climbing_beats=climbing_beats,
        level_beats=level_beats,
        problems=np.array([len(problem_report(take).problems)]),
    )


def _miss_of(key: PathKey, root: Array) -> float:
    return float(length(np.nan_to_num(place(key.at) - root))[0])


def wing_depths(take: Take) -> Array:
    """Metres (F,) by which any vertex of the first fighter's generated wings is under the ground, or 0."""
    skeleton, played = take.cast[0].skeleton, take.bodies[0]
    mesh = build_mesh(skeleton)
    is_wing = np.isin(mesh.joints, skeleton.wing_joints)
    depths = np.zeros(len(take.frames))
    for row, turns in enumerate(played.scene_turns(skeleton, slice(None)) if is_wing.any() else ()):
        vertices = placed(skeleton, mesh, played.scene_points[row], turns)[0][is_wing]
        ground = take.terrain.ground(vertices, played.scene_points[row, ROOT, 1]).height
        depths[row] = np.nanmax(ground - vertices[:, 1], initial=0.0)
    return depths


def _jolts_round(take: Take, frames: Sequence[int], reach: int) -> list[Array]:
    """For each of the `frames`, the jolts of the changes of action that are within `reach` frames of it."""
    found = jolts(take, 0)
    changes = take.choreography.frame_at(action_starts(take, 0)[1:])[: len(found)]
    return [found[np.abs(changes - frame) <= reach] for frame in frames]


def _beats(take: Take) -> tuple[Array, Array]:
    """Beats a second, at size 1, on the steps of a climb, and on those of level flight."""
    body = take.cast[0]
    is_beating = take.actions[:, 0] == body.actions.flying[0].id
    rates = np.diff(take.progress[:, 0]) % 1 * STEP_RATE * math.sqrt(body.scale)
    climbs = np.diff(take.bodies[0].points[:, ROOT, 1]) * STEP_RATE / math.sqrt(body.scale)
    is_beating = is_beating[1:] & is_beating[:-1]
    return rates[is_beating & (climbs > CLIMBING)], rates[is_beating & (np.abs(climbs) < CLIMBING / 2)]


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0

"""Trials of a director's notes, on every body: poses, pins, looks, jumps, loops, and edits that stay local."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..simulation.simulate import simulate
from ..simulation.snapshots import Snapshots
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Body
from ..world.body.skeleton import HIPS, ROOT
from ..world.choreography.choreography import ActionKey, Choreography, Fighter, Hit, PathKey, Start
from ..world.choreography.notes import Jump, Look, Pin, PoseKey
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import length, matrix_from
from ..world.measures.jolt import jolt, velocity_changes
from ..world.measures.notes import jump_arc, jump_miss, look_misses, pin_misses, pose_misses
from ..world.measures.slide import slide, sole_speeds
from ..world.measures.surface import Motion
from ..world.planner.changes import last_edited_step
from ..world.report.note_problems import LOOK_DEGREES, PIN_METRES, note_problems
from ..world.report.report import build_report
from ..world.state import STEP_RATE
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain
from .fights import FPS, bodies_of

_KEY, _LAST = 90, 150  # frames
_LEDGE = 3.0  # metres
_REJOIN_SECONDS = 2.5  # as the add-on's Keep Rest has it


def notes(
    dynamics: Dynamics, count: int, progress: Progress, own: Fighter | None = None
) -> dict[str, dict[str, float]]:
    """`count` poses, and fewer of the others. An `own` fighter, with its rig, takes the place of the pack's bodies."""
    trials: dict[str, Callable[[], dict[str, float]]] = {
        "poses": lambda: poses(dynamics, count, own),
        "pins": lambda: pins(dynamics, max(2 * count // 5, 1), own),
        "looks": lambda: looks(dynamics, max(2 * count // 5, 1), own),
        "jumps": lambda: jumps(dynamics, max(2 * count // 5, 1), own) | {"plunge_gap": plunge(dynamics, own)},
        "loops": lambda: loops(dynamics, max(count // 6, 1), own),
        "edits": lambda: edits(dynamics, max(2 * count // 5, 1), own),
    }
    figures: dict[str, dict[str, float]] = {}
    for name, trial in trials.items():
        progress("Notes", len(figures) / len(trials))
        figures[name] = trial()
    return figures


def noted(dynamics: Dynamics, seed: int, own: Fighter | None, terrain: Terrain | None = None, **keys: Any) -> Take:
    """Each body in turn has the keys. It is free otherwise, and has an idle hunter 6 m in front of it."""
    own = replace(_fighter(dynamics, seed, own), start=Start((0, 0)), **keys)
    other = Fighter(name="b", body="hunter", start=Start((0, -6)), actions=(ActionKey(0, "idle"),))
    return simulate(dynamics, Choreography((0, _LAST), FPS, seed, fighters=(own, other)), terrain or Terrain.flat())


def pose_from(take: Take, body: int, row: int, frame: int, hold: int = 0) -> PoseKey:
    pose = take.bodies[body].scene_pose[row]
    names = take.cast[body].skeleton.names
    turns = zip(names[HIPS:], map(tuple, pose.rotations[HIPS:].tolist()), strict=True)
    return PoseKey(frame, tuple(turns), tuple(pose.hips.tolist()), hold)


def poses(dynamics: Dynamics, count: int, own: Fighter | None = None) -> dict[str, float]:
    """Whole-body poses from any frame of a free duel, half of them held."""
    bodies, degrees, metres, takes = bodies_of(dynamics), [], [], []
    duels = [_duel(dynamics, place, -1, 20, 0, own) for place in range(min(len(bodies), count))]
    sources = [simulate(dynamics, each, Terrain.flat()) for each in duels]
    for seed in range(count):
        random, source = np.random.default_rng(seed), sources[seed % len(bodies)]
        row = int(random.integers(len(source.frames)))
        key = pose_from(source, 0, row, _KEY + seed % 3, 8 * int(random.random() < 0.5))
        takes.append(noted(dynamics, seed, own, poses=(key,)))
        degrees.append(pose_misses(takes[-1], 0, key)[0].max())
        metres.append(length(_local(takes[-1], key.frame) - _local(source, row)).max())
    return {"count": float(count), "degrees": float(max(degrees)), "metres": float(max(metres))} | _ways(takes)


def pins(dynamics: Dynamics, count: int, own: Fighter | None = None) -> dict[str, float]:
    """A hand, foot or jaw, near the height that it rests at and up to 2 m away. One in three moves."""
    takes, misses = [], []
    for seed in range(count):
        random = np.random.default_rng(seed)
        skeleton = _body(dynamics, _fighter(dynamics, seed, own)).skeleton
        name = str(random.choice([each for each in ("hand.L", "foot.R", "jaw_tip") if each in skeleton.names]))
        rest, size = skeleton.rest[skeleton.names.index(name), 1], skeleton.leg_length
        at = np.array([*random.uniform(-2, 2, 2), max(rest + random.uniform(-0.3, 0.2) * size, 0.25 * size)])
        along = at + np.linspace(0, 1, 31)[:, None] * [0.3 * size, 0, 0] * (seed % 3 == 0)
        pin = Pin(frames=(_KEY, _KEY + 30), joint=name, along=tuple(map(tuple, along.tolist())))
        takes.append(noted(dynamics, seed, own, pins=(pin,)))
        misses.append(pin_misses(takes[-1], 0, pin).max())
    return _met(takes, np.array(misses), PIN_METRES) | _ways(takes)


def looks(dynamics: Dynamics, count: int, own: Fighter | None = None) -> dict[str, float]:
    """On hills, at a point in any direction 8 m from the start and up to 4 m high, or at the other fighter."""
    takes, misses = [], []
    for seed in range(count):
        random, terrain = np.random.default_rng(seed), rolling_arena(HELD_OUT + seed % 8, slope=10)
        angle = random.uniform(0, math.tau)
        height = random.uniform(0, 4) + float(terrain.lowest_floor(np.zeros(3)))
        look = Look(
            frames=(_KEY, _KEY + 30), at=(8 * math.cos(angle), 8 * math.sin(angle), height) if seed % 3 else "b"
        )
        takes.append(noted(dynamics, seed, own, terrain, looks=(look,)))
        misses.append(look_misses(takes[-1], 0, look).max())
    return _met(takes, np.array(misses), LOOK_DEGREES) | _ways(takes)


def jumps(dynamics: Dynamics, count: int, own: Fighter | None = None) -> dict[str, float]:
    """Of 0.6 to 1.1 s on hills, to anywhere up to 4 m behind or beside the start."""
    misses, falls = [], []
    for seed in range(count):
        random = np.random.default_rng(seed)
        jump = Jump((_KEY, _KEY + int(random.integers(18, 34))), (random.uniform(-4, 4), random.uniform(-1, 4)))
        take = noted(dynamics, seed, own, rolling_arena(HELD_OUT + seed % 8, slope=15), jumps=(jump,))
        misses.append(jump_miss(take, 0, jump))
        falls.append((jump_arc(take, 0, jump) or (0.0,))[0])
    return {"count": float(count), "metres": max(misses), "least_gravity": min(falls), "most_gravity": max(falls)}


def ledge() -> Terrain:
    """It is high where Blender's y is over 0."""
    _, z = np.meshgrid(*[np.linspace(-12, 12, 97)] * 2)
    return Terrain.from_heights(_LEDGE * (z < 0), (24, 24))


def plunging(own: Fighter | None = None) -> Choreography:
    jump, idle = Jump((60, 96), (0.0, -2.6)), (ActionKey(0, "idle"),)
    fighters = (
        replace(own or Fighter(name="a", body="hunter"), name="a", start=Start((0, 2)), jumps=(jump,)),
        Fighter(name="b", body="monster", start=Start((0, -5.5)), actions=idle),
    )
    return Choreography((0, _LAST), FPS, fighters=fighters, hits=(Hit(90, "a", "heavy", "head", "flinch", "b"),))


def plunge(dynamics: Dynamics, own: Fighter | None = None) -> float:
    """The gap in metres of a hit on the monster's head, keyed in a jump from the ledge."""
    return build_report(simulate(dynamics, plunging(own), ledge())).hits[0].gap


def looping(dynamics: Dynamics, seed: int, own: Fighter | None = None) -> Choreography:
    """A free duel of 6 s or, every other time, a cycle of 2 s along a straight path."""
    if seed % 2 == 0:
        return replace(_duel(dynamics, seed // 2, 1, 6, seed, own), loop=True)
    body = _body(dynamics, own := _fighter(dynamics, seed // 2, own))
    path = PathKey(-FPS, (0.0, 0.0)), PathKey(3 * FPS, (0.0, -body.actions.top_speed * (1 + seed // 8 % 2)))
    return Choreography((0, 2 * FPS), FPS, seed, fighters=(replace(own, path=path),), loop=True)


def seam(take: Take, body: int) -> float:
    """Played twice: the worst joint's acceleration in the root's frame at the seam, over the worst elsewhere."""
    points = _local(take, slice(None), body)
    bends = length(np.diff(np.concatenate([points[-1:], points, points[:1]]), 2, axis=0)).max((1, 2))
    return float(bends[[0, -1]].max() / bends[1:-1].max())


def loops(dynamics: Dynamics, count: int, own: Fighter | None = None) -> dict[str, float]:
    takes = [simulate(dynamics, looping(dynamics, seed, own), Terrain.flat()) for seed in range(count)]
    worst = max(seam(take, body) for take in takes for body in range(len(take.cast)))
    return {"count": float(count), "seam": worst, "slide": _slide(takes, 0)}


def edits(dynamics: Dynamics, count: int, own: Fighter | None = None) -> dict[str, float]:
    """One random one-shot is keyed in the middle of a free duel of 16 s, and the rest is kept."""
    bodies = list(bodies_of(dynamics).values())
    bases: dict[int, tuple[Take, Snapshots]] = {}  # each body's duel before the edit
    local = []  # for each edit, whether it changed only the frames near it
    clean = []  # and whether it joined the rest without a problem
    for seed in range(count):
        random, number = np.random.default_rng(seed), seed % len(bodies)
        terrain = rolling_arena(HELD_OUT + number, slope=15)
        fight = _duel(dynamics, number, -1, 16, number, own)
        if number not in bases:
            bases[number] = simulate(dynamics, fight, terrain, snapshots=(kept := Snapshots())), kept
        base = bases[number][0]
        options = base.cast[0].actions.with_role("attack", "dodge", "reaction", "fall")
        action = options[random.integers(len(options))]
        frame = int(random.integers(4 * FPS, 8 * FPS))
        edited = fight.with_track(0, actions=(ActionKey(frame, action.name),))
        rest = edited.key_frame(last_edited_step(base, edited, base.cast) or 0) + round(_REJOIN_SECONDS * FPS)
        take = simulate(dynamics, edited, terrain, base=base, keep_from=rest, snapshots=bases[number][1])
        pairs = zip(take.bodies, base.bodies, strict=True)
        changed = np.flatnonzero(sum((a.scene_points != b.scene_points).any((1, 2)) for a, b in pairs))
        local.append(frame - 3 * FPS <= changed[0] and changed[-1] <= frame + (action.seconds + 4) * FPS)
        found = (each for each in build_report(take).problems if each.kind in ("leap", "too_fast", "dragged"))
        clean.append(not any(frame <= each.frames[0] <= rest for each in found))
    return {"count": float(count), "local": float(np.mean(local)), "joined": float(np.mean(clean))}


def _fighter(dynamics: Dynamics, place: int, own: Fighter | None) -> Fighter:
    names = list(bodies_of(dynamics))
    return replace(own, name="a") if own else Fighter(name="a", body=names[place % len(names)])


def _body(dynamics: Dynamics, fighter: Fighter) -> Body:
    return dynamics.cast_of(Choreography((0, 1), FPS, fighters=(fighter,)))[0]


def _duel(dynamics: Dynamics, place: int, onward: int, seconds: int, seed: int, own: Fighter | None) -> Choreography:
    """A free one, against the body that comes `onward` places after this in the pack."""
    fighters = _fighter(dynamics, place, own), replace(_fighter(dynamics, place + onward, None), name="b")
    return Choreography((0, seconds * FPS), FPS, seed, fighters=fighters)


def _local(take: Take, rows: int | slice, body: int = 0) -> Array:
    played = take.bodies[body]
    points = played.scene_points[rows]
    facing = matrix_from(played.scene_pose.rotations[rows, ROOT].astype(float))
    return (points - points[..., ROOT, None, :]) @ facing


def _met(takes: list[Take], misses: Array, limit: float) -> dict[str, float]:
    told = np.array([bool(list(note_problems(take, 0))) for take in takes])
    unreported = float(np.sum((misses > limit) & ~told))
    return {"count": float(len(takes)), "met": float(np.mean(misses <= limit)), "unreported": unreported}


def _ways(takes: list[Take]) -> dict[str, float]:
    """From a second before the note to the end, in windows of 0.3 s. Each has the peaks of the actions that show."""
    jolts = []
    for take in takes:
        motion, actions = Motion.of(take, 0), take.cast[0].actions
        changes, seconds = velocity_changes(motion.points, FPS)
        for first in range(_KEY - FPS, _LAST - 9, 9):
            steps = slice(*(round(take.choreography.step_at(frame)) for frame in (first - 9, first + 12)))
            peaks = np.max([actions.find(int(each)).jolts for each in set(take.actions[steps, 0])], axis=0)
            if not any(steps.start <= each.step <= steps.stop for each in take.contacts):
                jolts.append(jolt(motion, changes / seconds, first, peaks * STEP_RATE**2))
    return {"jolt": float(np.percentile(jolts, 95)), "worst_jolt": max(jolts), "slide": _slide(takes, _KEY - FPS)}


def _slide(takes: list[Take], first: int) -> float:
    speeds, weights = zip(*(sole_speeds(Motion.of(take, 0)[first:], take.terrain) for take in takes), strict=True)
    return slide(np.concatenate(speeds, axis=None), np.concatenate(weights, axis=None))

"""Puts the teacher's poses through the solver, so that PoseGPT learns its steps, its aim, its leaps and its balance."""

import numpy as np

from ...world.body.actions.playing import Playing
from ...world.body.bridge import Pose, pose_points
from ...world.body.skeleton import Skeleton
from ...world.choreography.choreography import Rules
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, length, smoothstep, unit, without_flips
from ...world.measures.surface import runs_of
from ...world.solver.constraints import PIN, Pin
from ...world.solver.solver import Solver
from ...world.state import GRAVITY
from ...world.steps.memory import Memory
from ...world.steps.standing import DOWN
from ...world.steps.step_solve import adopt, solve_step
from ...world.terrain.terrain import Terrain
from ..clips.library import Library
from .balancing import balanced
from .teacher import Bout

Heights = dict[tuple[int, int], float]  # metres at which attacks strike, by their id and performance
_SLIDING = 0.035  # leg lengths a step, at which a foot that a cross-fade drags is not standing
_AIM_SECONDS = 0.5  # either side of an impact
_MOST_DIP, _MOST_RISE = 0.6, 0.4  # leg lengths
_SOFT = 0.05
_STEPPING_CONTACT = 0.3  # of its own, that a foot keeps while the solver has it take a step
_EASING_STEPS, _BRISK = 9, 2.5  # after a change of action; and metres a second


def solved(
    library: Library, ground: Terrain, bout: Bout, pose: Pose, points: Array, contacts: Array
) -> tuple[Pose, Array]:
    """Solve a bout's `pose` (T), whose `points` are given too. Returns the result, with each foot's contact."""
    solver = Solver(library.body.skeleton, ground)
    stepped, contacts = _stepped(library, solver, bout, pose, points, contacts)
    return balanced(solver, bout, stepped, contacts > DOWN), contacts


def _stepped(
    library: Library, solver: Solver, bout: Bout, pose: Pose, points: Array, contacts: Array
) -> tuple[Pose, Array]:
    """All of `solved` but the balance, one step after another."""
    skeleton = library.body.skeleton
    pose = pose.widened()
    is_fading = np.array([now.outgoing is not None for now in bout.playing])
    contacts = np.where(is_fading[:, None], _unless_dragged(skeleton, points, contacts), contacts)
    _leap(solver, pose, (contacts < DOWN).all(1) & np.array(bout.running))
    layers = [layer for now in bout.playing for layer, _ in now.layers if layer.action.impact]
    attacks = {(layer.action.id, layer.performance) for layer in layers}
    heights = {attack: _impact_height(library, *attack) for attack in attacks}
    memory = Memory.empty(solver.figure)
    for row, (now, recoil) in enumerate(zip(bout.playing, bout.recoils, strict=True)):
        if recoil and recoil.flying:
            contacts[row] = 0.0
            adopt(solver, pose[row], pose[row], contacts[row] > 0, memory)
            continue
        lifts = _aiming_lifts(library, now, heights, bout.aims[row])
        pins = [Pin(0, joint, points[row, joint] + lift * UP, _SOFT) for joint, lift in lifts.items()]
        constraints = solver.out_of_terrain(Rules(), pose.root[row])._replace(pins=np.array(pins, PIN))
        pose.put(
            row, solve_step(solver, Rules(), pose[row], contacts[row], bout.running[row], constraints, memory).pose
        )
        contacts[row] *= np.where(memory.feet["stepping"] > 1, _STEPPING_CONTACT, 1.0)
    return _rounded(pose, np.array([_ease(now) for now in bout.playing])), contacts


def _aiming_lifts(library: Library, now: Playing, heights: Heights, aim: list[float]) -> dict[int, float]:
    """Metres by which to raise each striking joint, so that impacts at these `heights` land within the `aim`."""
    skeleton = library.body.skeleton
    lifts: dict[int, float] = {}
    for layer, share in now.layers:
        if not (impact := library.body.actions.find(layer.action.id).impact):  # with the weapon that it was made for
            continue
        height, size = heights[layer.action.id, layer.performance], skeleton.leg_length
        whole = np.clip(np.clip(height, aim[0], aim[1]) - height, -_MOST_DIP * size, _MOST_RISE * size)
        lift = whole * share * smoothstep(1 - abs(layer.seconds_to_impact) / _AIM_SECONDS)
        for joint in _aimed(skeleton, impact.part) if lift else ():
            lifts[joint] = lifts.get(joint, 0.0) + lift
    return lifts


def _ease(now: Playing) -> float:
    """How far a step belongs to a change of action. A blow must stay sharp, and a run needs its feet."""
    sharp = now.action.role in ("reaction", "fall") or now.action.speed > _BRISK
    return float(smoothstep((_EASING_STEPS - now.age) / 3)) * (0.4 if sharp else 1.0)


def _rounded(pose: Pose, shares: Array) -> Pose:
    """A fade and the steps that it causes have corners. The teacher can see ahead, and rounds them by `shares` (T,)."""
    turns = without_flips(pose.rotations)
    shares = np.maximum(shares, np.roll(shares, -1) / 2)  # the rounding begins a step early
    shares = shares[1:-1] / 4  # a quarter of the second difference is a full smoothing
    for _ in range(2):
        turns[1:-1] += shares[:, None, None] * np.diff(turns, 2, axis=0)
        pose.hips[1:-1] += shares[:, None] * np.diff(pose.hips, 2, axis=0)
    return Pose(pose.root, pose.hips, unit(turns))


def _unless_dragged(skeleton: Skeleton, points: Array, contacts: Array) -> Array:
    """Of the feet that are down, the slowest stands in any case."""
    speeds = length(np.diff(points[..., ::2], axis=0, append=points[-1:, :, ::2]))[..., 0] / skeleton.leg_length
    speeds = np.stack([speeds[:, skeleton.subtrees[leg.end]].min(1) for leg in skeleton.legs], 1)
    ahead = np.maximum(speeds, np.roll(speeds, -1, 0) * (np.roll(contacts, -2, 0) > 0.5))
    slowest = np.where(contacts > 0.5, ahead, np.inf).min(1, keepdims=True)
    return np.where((ahead > _SLIDING) & (ahead > slowest) & (np.roll(contacts, -1, 0) > 0.5), 0.0, contacts)


def _leap(solver: Solver, pose: Pose, airborne: Array) -> None:
    """Between two strides, the weight follows the arc that gravity gives it."""
    for rows in (each for each in runs_of(airborne) if each.start > 0 and each.stop < len(airborne)):
        centres = np.array([solver.centre_height(pose[row]) for row in range(rows.start - 1, rows.stop + 1)])
        steps = np.arange(len(centres))
        arc = np.linspace(centres[0], centres[-1], len(steps)) + GRAVITY * steps * steps[::-1] / 2
        pose.hips[rows, 1] += (arc - centres)[1:-1]


def _aimed(skeleton: Skeleton, part: str) -> list[int]:
    """A blade is moved whole."""
    joint = skeleton.names.index(part)
    return [joint] if joint in skeleton.flesh else [joint, joint - 1]


def _impact_height(library: Library, identity: int, performance: int) -> float:
    action = library.body.actions.find(identity)
    assert action.impact is not None
    pose = library.performances(action)[performance].pose_at(np.array([action.impact.progress]))
    return float(
        pose_points(library.body.skeleton, pose)[0, _aimed(library.body.skeleton, action.impact.part), 1].mean()
    )

"""Closed-loop accuracy against simulated fights that the networks have not seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...networks.dynamics import Dynamics
from ...progress import Progress, silent
from ...simulation.rollout import Rollout
from ...world.body.actions.playing import Playing
from ...world.choreography.choreography import NO_RULES, Choreography
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import length
from ...world.planner.commands import ActionCue, Command, Goal, Heading, Plan
from ...world.state import JOINTS, MONSTER, POSE_COLUMNS, STEP_RATE
from ..clips.library import Library
from ..simulator.record import HELD_OUT, fights, local_pose
from ..simulator.simulator import SimulatedFight


@dataclass(frozen=True)
class JointError:
    """Mean distance in metres between the networks' joints and the simulator's, in the root's frame."""

    monster: float
    hunter: float
    blade_tip: float


@dataclass(frozen=True)
class Accuracy:
    fights: int
    forced_actions: JointError  # the root is the model's own, so it may cross other ground
    forced_actions_and_roots: JointError
    action_authority: float


def evaluate(dynamics: Dynamics, libraries: tuple[Library, ...], count: int, progress: Progress = silent) -> Accuracy:
    """Replays `count` held-out fights with every rule off."""
    return accuracy_on(dynamics, fights(libraries, count, HELD_OUT, obstacles=False), count, progress)


def accuracy_on(dynamics: Dynamics, played: Iterable[SimulatedFight], count: int, progress: Progress) -> Accuracy:
    runs = []
    for fight in played:
        # The same actions, half a fight out of place.
        half = len(fight.playing) // 2
        shuffled = [*fight.playing[half:], *fight.playing[:half]]
        cases = ((fight.playing, False), (fight.playing, True), (shuffled, True))
        runs.append([_errors(dynamics, fight, playing, pinned) for playing, pinned in cases])
        progress("Measuring the networks", len(runs) / count)
    free, pinned, wrong = np.mean(runs, axis=0)
    return Accuracy(count, _by_body(free), _by_body(pinned), float(wrong[:-2].mean() / pinned[:-2].mean()))


def on_flat_ground(dynamics: Dynamics, libraries: tuple[Library, ...], count: int) -> JointError:
    """Under forced actions alone, where a body's own route cannot take it over other ground than the record's."""
    played = fights(libraries, count, HELD_OUT, obstacles=False, flat=True)
    return _by_body(np.mean([_errors(dynamics, fight, fight.playing, pinned=False) for fight in played], axis=0))


def _errors(dynamics: Dynamics, fight: SimulatedFight, playing: Sequence[tuple[Playing, ...]], pinned: bool) -> Array:
    """Each point's mean error in metres."""
    choreography = Choreography((0, len(playing) - 1), STEP_RATE, temperature=0, rules=NO_RULES)
    rollout = Rollout(dynamics.pair_alone(), choreography, fight.terrain, Plan(fight.roots[0], fight.yaws[0], []))
    states = []
    for row, roots, yaws in zip(playing, fight.roots, fight.yaws, strict=True):
        commands = [Command(ActionCue(start=now, held=True)) for now in row]
        if pinned:
            placed = zip(commands, roots, yaws.tolist(), strict=True)
            commands = [replace(each, goal=Goal.on(root), heading=Heading(yaw)) for each, root, yaw in placed]
        states.append(rollout.advance(tuple(commands)).state)
    error = np.stack(states)[:, POSE_COLUMNS] - local_pose(fight)
    return length(error.reshape(len(error), -1, 3)).mean(0)[:, 0]


def _by_body(errors: Array) -> JointError:
    split = JOINTS[MONSTER] - 1
    return JointError(float(errors[:split].mean()), float(errors[split:-2].mean()), float(errors[-1]))

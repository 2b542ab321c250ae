"""Whether a fight has intent: how alike the plays of an action are, how blows are answered, and how a body stands."""

from typing import NamedTuple

import numpy as np

from ..body.actions.action import Action
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, dot, length
from ..state import STEP_RATE
from ..take.recording import action_starts
from ..take.take import Take
from .surface import steps_of

DEFENDED = ("guarded", "parried", "clashed")
PAUSE = 0.5  # seconds between two moves, from which they are not of one exchange
EXCHANGE_MOVES = 3  # at least
NEAR = 2.0  # metres between two roots
_MOVES = ("attack", "guard", "dodge")
_SAMPLES = 12  # of each play, that are compared
_WHOLE = 0.9  # the progress that a play must reach


class Play(NamedTuple):
    """One fighter's unbroken run of steps in one action."""

    body: int
    action: Action
    first: int
    stop: int


def plays_of(take: Take, body: int) -> list[Play]:
    starts, actions = action_starts(take, body).tolist(), take.cast[body].actions
    spans = zip(starts, [*starts[1:], len(take.actions)], strict=True)
    return [Play(body, actions.find(int(take.actions[first, body])), first, stop) for first, stop in spans]


def sameness(take: Take, body: int, action: Action) -> Array:
    """For each whole play of a one-shot, the mean degrees between its joints and those of the likest other play."""
    steps = steps_of(take)
    joints = [joint for joint, below in enumerate(take.cast[body].skeleton.children) if len(below)]
    plays = []
    for play in plays_of(take, body):
        progress = take.progress[play.first : play.stop, body]
        if play.action.id == action.id and progress[-1] >= _WHOLE:
            at = np.interp(np.linspace(0, _WHOLE, _SAMPLES), progress, np.arange(play.first, play.stop))
            rows = np.interp(at, steps, np.arange(len(steps)))
            plays.append(take.bodies[body].scene_pose.resampled(rows).rotations[:, joints[HIPS:]])
    if len(plays) < 2:
        return np.zeros(0)
    turns = np.array(plays)
    apart = np.degrees(2 * np.arccos(np.minimum(np.abs(dot(turns[:, None], turns)), 1.0))).mean((2, 3, 4))
    return np.where(np.eye(len(plays), dtype=bool), np.inf, apart).min(1)


def defended(take: Take) -> Array:
    """For each contact but a brush, whether it was taken on a guard or a weapon. A dodge that clears has none."""
    return np.array([each.outcome in DEFENDED for each in take.contacts if each.outcome != "brushed"], bool)


def in_exchanges(take: Take) -> Array:
    """For each attack of a duel, whether it belongs to a run of attacks, guards and dodges by both fighters."""
    moves = [play for body in range(len(take.cast)) for play in plays_of(take, body) if play.action.role in _MOVES]
    runs: list[list[Play]] = []
    for move in sorted(moves, key=lambda play: play.first):
        if runs and move.first - max(each.stop for each in runs[-1]) < PAUSE * STEP_RATE:
            runs[-1].append(move)
        else:
            runs.append([move])
    found = []
    for run in runs:
        is_exchange = len(run) >= EXCHANGE_MOVES and len({move.body for move in run}) > 1
        found += [is_exchange for move in run if move.action.role == "attack"]
    return np.array(found, bool)


def guard_up(take: Take, body: int, other: int) -> Array:
    """For each frame on which the other is NEAR, whether either wrist is at least as high as the chest's joint."""
    skeleton, points = take.cast[body].skeleton, take.bodies[body].scene_points
    chest = int(np.flatnonzero(skeleton.ancestry[skeleton.arm_joints[0]].all(0))[-1])
    apart = length((points[:, ROOT] - take.bodies[other].scene_points[:, ROOT]) * LEVEL)[:, 0]
    return (points[:, skeleton.arm_joints[2], 1].max(1) >= points[:, chest, 1])[apart < NEAR]

"""Whether a body's batched networks give what its compiled ones give."""

import numpy as np

from ...networks.bodies import compiled
from ...networks.bodies.batched import BatchedBody, Library, Picks
from ...networks.bodies.encoding import PICKS, TIMING_SIZE, pose_input_size, pose_size
from ...networks.bodies.player import CompiledBody
from ...world.fighters.awareness import AWARENESS_SIZE
from ...world.geometry.arrays import Array

_FIGHTERS = 5
_STEPS = 20  # enough for each cache to wrap round twice


def greatest_difference(body: CompiledBody, library: Library) -> float:
    """Between any two outputs, over some steps of random inputs."""
    random = np.random.default_rng(0)
    batch = BatchedBody(body, _FIGHTERS, library)
    action_caches = [compiled.empty_cache(body.config.action) for _ in range(_FIGHTERS)]
    pose_caches = [compiled.empty_cache(body.config.pose) for _ in range(_FIGHTERS)]
    last_poses = [body.mean_pose] * _FIGHTERS
    sensed = pose_input_size(body.body.skeleton) - pose_size(body.body.skeleton)
    greatest = 0.0
    for step in range(_STEPS):
        before, chosen, shown = (_picks(random, len(each.knots)) for each in (body.action, body.action, body.pose))
        seen, timings, inputs = (_numbers(random, size) for size in (AWARENESS_SIZE, TIMING_SIZE, sensed))
        batched = batch.decide(before, seen), batch.move(chosen, timings), batch.pose(shown, inputs)
        for row in range(_FIGHTERS):
            cache = action_caches[row]
            scores, hidden = compiled.decide(body.action, body.choices, _of(before, row), seen[row], cache, step)
            move = compiled.move(body.action.knots, body.root, hidden, _of(chosen, row), seen[row], timings[row])
            numbers = np.concatenate([inputs[row], last_poses[row] - body.mean_pose])
            last_poses[row] = compiled.pose(body.pose, body.heads, _of(shown, row), numbers, pose_caches[row], step)
            for together, alone in zip(batched, (scores, move, last_poses[row]), strict=True):
                greatest = float(np.maximum(greatest, np.abs(together[row] - alone).max()))
    return greatest


def _picks(random: np.random.Generator, knots: int) -> Picks:
    return Picks(random.integers(knots, size=(_FIGHTERS, PICKS)), random.dirichlet(np.ones(PICKS), _FIGHTERS))


def _numbers(random: np.random.Generator, size: int) -> Array:
    return random.uniform(-0.5, 0.5, (_FIGHTERS, size)).astype(np.float32)


def _of(picks: Picks, row: int) -> Array:
    """One fighter's, as the compiled networks take them."""
    return np.stack([picks.rows[row], picks.weights[row]], axis=1).ravel().astype(np.float32)

"""Whether a pack that has learned from nothing but another's takes plays the same keyed actions."""

import tempfile
from pathlib import Path

import numpy as np

from ..loading import load_dynamics
from ..networks.dynamics import Dynamics
from ..pack import load_pack
from ..progress import Progress
from ..simulation.simulate import simulate
from ..training.pair.recordings.recordings import read_recordings
from ..training.pipeline import Run, train_on_takes
from ..training.simulator.record import HELD_OUT
from ..world.body.bodies import Body
from ..world.choreography.choreography import ActionKey, Choreography, Start, Track
from ..world.geometry.rotations import length
from ..world.state import BODIES, STEP_RATE, local_points
from ..world.take.take import save_take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.terrain import Terrain

_SECONDS = 30  # of each take
_LEAD = 10  # steps of idling before an action is keyed


def relearned(teacher: Dynamics, takes: int, minutes: float, progress: Progress) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory(prefix="marionette-") as scratch:
        folder, output = Path(scratch, "takes"), Path(scratch, "pack")
        record_takes(teacher, folder, takes, progress)
        recordings = read_recordings([folder], teacher.config.pose.window, progress=progress)
        train_on_takes(Run(output, minutes, teacher.pair.device, progress), recordings, teacher.config)
        errors = keyed_errors(teacher, load_dynamics(load_pack(output), teacher.pair.device))
    return {
        name: {"actions": float(len(own)), "mean": float(np.mean(list(own.values()))), "worst": max(own.values())}
        for name, own in zip(BODIES, errors, strict=True)
    }


def record_takes(dynamics: Dynamics, folder: Path, count: int, progress: Progress) -> None:
    """On ground of up to 20 degrees. One in three is free, and the others key all actions in a random order."""
    for seed in range(count):
        progress("Recording takes", seed / count)
        random = np.random.default_rng(seed)
        tracks = {body.name: _keyed(body, random) for body in dynamics.cast if seed % 3}
        terrain = rolling_arena(HELD_OUT + seed, slope=20 * seed / count) if seed % 2 else Terrain.flat()
        fight = Choreography((0, _SECONDS * STEP_RATE), STEP_RATE, seed, **tracks)  # type: ignore[arg-type]
        save_take(simulate(dynamics, fight, terrain), folder / f"{seed:03}.npz")


def keyed_errors(teacher: Dynamics, student: Dynamics) -> list[dict[str, float]]:
    """Per body and action of the student, the mean distance in metres between their joints, in the root's frame."""
    errors: list[dict[str, float]] = [{}, {}]
    for index, body in enumerate(student.cast):
        for action in body.actions:
            idle = [ActionKey(0, each.actions.idle.id) for each in student.cast]
            steps = round(action.seconds * STEP_RATE)
            tracks = {
                name: Track(Start((0.0, y)), (key,)) for name, y, key in zip(BODIES, (6.0, -6.0), idle, strict=True)
            }
            tracks[body.name] = Track(
                tracks[body.name].start, (*tracks[body.name].actions, ActionKey(_LEAD, action.id))
            )
            fight = Choreography((0, _LEAD + steps - 1), STEP_RATE, **tracks)  # type: ignore[arg-type]
            ours, theirs = (
                local_points(simulate(each, fight, Terrain.flat()).state, index) for each in (student, teacher)
            )
            errors[index][action.name] = float(length(ours - theirs)[_LEAD:, 1:].mean())
    return errors


def _keyed(body: Body, random: np.random.Generator) -> Track:
    keys, frame = [], 0
    while frame < _SECONDS * STEP_RATE:
        for place in random.permutation(len(body.actions)):
            for action in (body.actions.idle,) * (random.random() < 0.3) + (body.actions.actions[place],):
                keys.append(ActionKey(frame, action.id))
                frame += round(STEP_RATE * (0.5 if action is body.actions.idle else action.seconds)) + 1
    return Track(actions=tuple(key for key in keys if key.frame < _SECONDS * STEP_RATE))

"""Sparring, posed on hills and turned into the tensors that a body's networks learn from."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...networks.bodies.config import BodyConfig
from ...networks.bodies.encoding import Knots, blow_inputs, pose_inputs, pose_numbers, timing
from ...networks.pair.steps import Tensors
from ...progress import Progress, silent
from ...world.body.bridge import fit_pose, pose_points
from ...world.body.neck import turn_neck
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import rotate, transposed, yaw_matrix
from ...world.motion.features import height_patch
from ...world.motion.recoil import SWAY_SIZE
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain
from ..clips.library import Library
from ..simulator.animate import animate_layers
from ..simulator.group_tactics import GroupTactics
from ..simulator.simulator import PINNED
from ..simulator.sparring import Bout, spar
from .solving import solved

BOUT_STEPS = 400
_FIGHTS_PER_ARENA = 3


@dataclass(frozen=True)
class Lessons(Tensors):
    """The leading axes are (bout, step)."""

    before: Tensor  # ActionGPT's picks for the step before
    seen: Tensor
    odds: Tensor  # all 0 where there was no choice
    chosen: Tensor  # its picks for this step's action
    timings: Tensor
    last: Tensor  # the root's last (x, z, turn)
    move: Tensor
    free: Tensor  # whether the root was left to itself
    picks: Tensor  # PoseGPT's
    inputs: Tensor
    pose: Tensor


def record_lessons(
    library: Library, config: BodyConfig, bouts: int, first_seed: int = 0, progress: Progress = silent
) -> Lessons:
    tactics, seed, ground = GroupTactics(library), first_seed, Terrain.flat()
    rows: list[dict[str, Array]] = []
    while len(rows) < bouts:
        if (seed - first_seed) % _FIGHTS_PER_ARENA == 0:
            slope = float(np.clip(np.random.default_rng(seed).uniform(-8, 62), 0, 55))
            ground = rolling_arena(seed, slope, size=120.0, cell=1.0)
        rows += [_arrays(library, config, bout, ground) for bout in spar(library.body, tactics, seed, BOUT_STEPS)]
        progress("Sparring", min(len(rows) / bouts, 1.0))
        seed += 1
    return Lessons(**{name: torch.from_numpy(np.stack([row[name] for row in rows])) for name in rows[0]})


def _arrays(library: Library, config: BodyConfig, bout: Bout, ground: Terrain) -> dict[str, Array]:
    body, playing, (x, z, yaws) = library.body, bout.playing[1:], np.array(bout.places).T
    roots, facing = np.stack([x, 0 * x, z], 1), yaw_matrix(yaws)
    roots[:, 1] = np.nan_to_num(ground.ground(roots, 0.0).height)
    steps = rotate(transposed(facing), np.diff(roots, axis=0, prepend=roots[:1]))
    motion = np.c_[steps, np.diff(yaws, prepend=yaws[0])]
    last = np.roll(motion, 1, 0)
    last[0] *= 0  # no step comes before the first
    layers = [now.layers for now in playing]
    blows = zip(bout.recoils, yaws.tolist(), playing, strict=True)
    sway = np.array([each.sway(body.skeleton, yaw, now) if each else [0.0] * SWAY_SIZE for each, yaw, now in blows])
    points, contacts = animate_layers(library, ground, layers, roots, yaws, motion, sway)
    pose = fit_pose(body.skeleton, points, facing)
    turn_neck(body.skeleton, pose, *np.array(bout.gazes)[:, :2].T)
    pose, contacts = solved(library, ground, bout, pose, pose_points(body.skeleton, pose), contacts)
    blow_rows = np.array([*map(blow_inputs, playing, sway.tolist(), bout.aims, bout.gazes)])
    reeling = [
        bool(each) and now.action.role in ("reaction", "fall") for each, now in zip(bout.recoils, playing, strict=True)
    ]
    deciding, posing = (Knots(body.actions, size.knots_per_second) for size in (config.action, config.pose))
    own = np.array([deciding.picks([(now, 1.0)]) for now in bout.playing])
    timings = np.array([timing(now) for now in playing])
    arrays = {
        "before": own[:-1],
        "seen": bout.seen,
        "odds": [np.zeros(len(body.actions)) if odds is None else odds for odds in bout.odds],
        "chosen": own[1:],
        "timings": timings,
        "last": last[:, [0, 2, 3]],
        "move": bout.moves,
        "free": ~np.array(reeling) & (bout.directed != PINNED),
        "picks": [*map(posing.picks, layers)],
        "inputs": pose_inputs(height_patch(ground, roots, yaws), motion, last, timings, blow_rows),
        "pose": pose_numbers(body.skeleton, pose, contacts),
    }
    return {name: np.asarray(values, np.float32) for name, values in arrays.items()}

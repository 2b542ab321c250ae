"""Sparring, posed on hills and turned into the tensors that a body's networks learn from."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...networks.bodies.config import BodyConfig
from ...networks.bodies.encoding import Knots, pose_numbers, timing
from ...networks.pair.steps import Tensors
from ...progress import Progress, silent
from ...world.body.bridge import Pose, fit_pose, pose_points
from ...world.body.neck import turn_neck
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import yaw_matrix
from ...world.terrain.arena import rolling_arena, with_obstacles
from ...world.terrain.terrain import Terrain
from ..capture.footage import Footage
from ..clips.library import Library
from ..simulator.animate import animate_layers
from .captured_bouts import stretches_of
from .flying_bouts import flying_stretches
from .solving import solved
from .sparring import spar, taught_ways
from .teacher import Bout

BOUT_STEPS = 400
_FIGHTS_PER_ARENA = 3
_ARENA_SIZE = 120.0  # metres
_OBSTACLE_TRIES = 60
_STEEPEST = 55  # degrees
_SLOPES = (-8, _STEEPEST + 7)  # are drawn from here and then clipped, so that a share of arenas is flat or steepest


@dataclass(frozen=True)
class Poses(Tensors):
    """What PoseGPT learns from. The leading axes are (bout, step)."""

    picks: Tensor
    inputs: Tensor
    pose: Tensor
    weight: Tensor  # how much that pose counts


@dataclass(frozen=True)
class Dataset(Poses):
    """With what ActionGPT learns from."""

    before: Tensor  # ActionGPT's picks for the step before
    seen: Tensor
    odds: Tensor  # all 0 where there was no choice
    chosen: Tensor  # its picks for this step's action
    timings: Tensor
    last: Tensor  # the root's last (x, z, turn)
    move: Tensor
    free: Tensor  # whether the root was left to itself


def record_dataset(
    library: Library, config: BodyConfig, bouts: int, first_seed: int = 0, progress: Progress = silent
) -> Dataset:
    """Let the teacher spar until there are at least so many bouts."""
    tactics = taught_ways(library)
    rows: list[dict[str, Array]] = []
    seed = first_seed
    while len(rows) < bouts:
        if (seed - first_seed) % _FIGHTS_PER_ARENA == 0:
            slope = float(np.clip(np.random.default_rng(seed).uniform(*_SLOPES), 0, _STEEPEST))
            hills = rolling_arena(seed, slope, size=_ARENA_SIZE, cell=1.0)
            arena = with_obstacles(hills, seed, _OBSTACLE_TRIES)
        rows += [
            _arrays(library, config, bout, hills) for bout in spar(library, tactics, hills, arena, seed, BOUT_STEPS)
        ]
        progress("Sparring", min(len(rows) / bouts, 1.0))
        seed += 1
    return Dataset(**{name: torch.from_numpy(np.stack([row[name] for row in rows])) for name in rows[0]})


def captured_dataset(library: Library, config: BodyConfig, footage: Footage) -> Poses | None:
    """All of the footage's locomotion and the body's flying as one long bout, or None if there is neither."""
    body = library.body
    stretches = [*stretches_of(body, footage), *flying_stretches(library)]
    if not stretches:
        return None
    knots = Knots(body.actions, config.pose.knots_per_second)
    arrays = {
        "picks": [knots.picks(now.layers) for each in stretches for now in each.playing],
        "inputs": np.concatenate([each.inputs for each in stretches]),
        "pose": np.concatenate([pose_numbers(body.skeleton, each.pose, each.contacts) for each in stretches]),
        "weight": np.concatenate([each.weights for each in stretches]),
    }
    return Poses(**{name: torch.from_numpy(np.asarray(values, np.float32))[None] for name, values in arrays.items()})


def _arrays(library: Library, config: BodyConfig, bout: Bout, hills: Terrain) -> dict[str, Array]:
    """One bout, as the fields of a `Dataset`."""
    actions = library.body.actions
    deciding = Knots(actions, config.action.knots_per_second)
    posing = Knots(actions, config.pose.knots_per_second)
    arrays = {
        "before": [deciding.picks([(now, 1.0)]) for now in bout.before],
        "seen": bout.seen,
        "odds": bout.odds,
        "chosen": [deciding.picks([(now, 1.0)]) for now in bout.playing],
        "timings": [timing(now) for now in bout.playing],
        "last": np.array(bout.last_motions)[:, [0, 2, 3]],
        "move": bout.moves,
        "free": bout.is_free,
        "picks": [posing.picks(now.layers) for now in bout.playing],
        "inputs": bout.inputs,
        "pose": pose_numbers(library.body.skeleton, *wanted_poses(library, bout, hills)),
        "weight": np.ones(len(bout.playing)),
    }
    return {name: np.asarray(values, np.float32) for name, values in arrays.items()}


def wanted_poses(library: Library, bout: Bout, hills: Terrain) -> tuple[Pose, Array]:
    """The poses that PoseGPT is to learn, and their feet's contacts.

    They stand on the bare `hills`, so that it learns that a rock or a pit beside it is no footing.
    """
    skeleton = library.body.skeleton
    roots, yaws = np.array(bout.roots), np.array(bout.yaws)
    roots[:, 1] = np.nan_to_num(hills.ground(roots, 0.0).height)
    layers = [now.layers for now in bout.playing]
    points, contacts = animate_layers(library, hills, layers, roots, yaws, np.array(bout.motions), np.array(bout.sways))
    pose = fit_pose(skeleton, points, yaw_matrix(yaws))
    turn_neck(
        skeleton, pose, np.array([each.yaw for each in bout.gazes]), np.array([each.pitch for each in bout.gazes])
    )
    return solved(library, hills, bout, pose, pose_points(skeleton, pose), contacts)

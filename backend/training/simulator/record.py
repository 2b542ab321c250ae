"""Simulated fights, turned into the tensors that the networks learn from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...networks.pair.features import key_clearance, opponent_view
from ...networks.pair.steps import Steps, clock_row
from ...progress import Progress, silent
from ...world.body.bodies import Bodies
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import yaw_matrix
from ...world.terrain.arena import rolling_arena, with_obstacles
from ...world.terrain.patch import height_patch
from ...world.terrain.terrain import Terrain
from ..clips.library import Library
from .simulator import FREE, KEYED, PINNED, SimulatedFight, simulate_fight

FIGHT_STEPS = 600
HELD_OUT = 1_000_000  # fights and arenas with seeds from here on are never trained on
_FIGHTS_PER_ARENA = 6
# Who directs the monster and the hunter, and whether there are obstacles.
_KINDS = (
    ((FREE, FREE), False),
    ((KEYED, KEYED), False),
    ((PINNED, KEYED), False),
    ((FREE, FREE), True),
    ((PINNED, FREE), True),
    ((FREE, PINNED), True),
    ((KEYED, PINNED), False),
    ((KEYED, FREE), False),
    ((FREE, KEYED), True),
    ((KEYED, KEYED), False),
    ((PINNED, PINNED), False),
)


@dataclass(frozen=True)
class Record(Steps):
    """Steps with the answers to learn. The leading axes are (fight, step)."""

    contact: Tensor  # (feet,)
    directed: Tensor  # (2,)
    choices: Tensor  # (all actions,) which ones could have been picked for the next step


def fights(
    libraries: tuple[Library, ...], count: int, first_seed: int = 0, obstacles: bool = True, flat: bool = False
) -> Iterator[SimulatedFight]:
    """Fights of 30 s, free and directed, on ground from flat to about 30 degrees, some among rocks and pits."""
    ground = Terrain.flat()
    for seed in range(first_seed, first_seed + count):
        if not flat and (seed - first_seed) % _FIGHTS_PER_ARENA == 0:
            ground = rolling_arena(seed, slope=float(np.clip(np.random.default_rng(seed).uniform(-5, 34), 0, 30)))
        directed, walled = _KINDS[seed % len(_KINDS)]
        terrain = with_obstacles(ground, seed) if walled and obstacles else ground
        yield simulate_fight(libraries, ground, terrain, directed, FIGHT_STEPS, seed)


def record_fights(libraries: tuple[Library, ...], count: int, progress: Progress = silent) -> Record:
    cast = tuple(library.body for library in libraries)
    columns: dict[str, Tensor] = {}
    for index, fight in enumerate(fights(libraries, count)):
        for name, values in _arrays(cast, fight).items():
            if name not in columns:
                columns[name] = torch.empty(count, *values.shape)
            columns[name][index] = torch.from_numpy(values)
        progress("Simulating training fights", (index + 1) / count)
    return Record(**columns)


def record_pieces(cast: Bodies, played: Sequence[SimulatedFight], window: int, progress: Progress = silent) -> Record:
    """Fights of any length over `window` steps, cut into pieces of one length that overlap by a window."""
    steps = min(8 * window, *(len(fight.roots) for fight in played))
    columns = defaultdict(list)
    for index, fight in enumerate(played):
        last = len(fight.roots) - steps
        rows = np.r_[0 : last : steps - window, last][:, None] + np.arange(steps)
        for name, values in _arrays(cast, fight).items():
            columns[name].append(torch.from_numpy(values.astype(np.float32)[rows]))
        progress("Preparing the takes", (index + 1) / len(played))
    return Record(**{name: torch.cat(parts) for name, parts in columns.items()})


def local_pose(fight: SimulatedFight) -> Array:
    """The 258 pose numbers of each step."""
    blocks = [(p[:, 1:] - p[:, :1]) @ yaw_matrix(fight.yaws[:, body]) for body, p in enumerate(fight.points)]
    return np.concatenate([block.reshape(len(block), -1) for block in blocks], axis=1)


def _arrays(cast: Bodies, fight: SimulatedFight) -> dict[str, Array]:
    clearance = [key_clearance(b.skeleton, fight.terrain, p) for b, p in zip(cast, fight.points, strict=True)]
    choices = [[body.actions.choices(now) for body, now in zip(cast, row, strict=True)] for row in fight.playing]
    return {
        "clock": np.stack([clock_row(cast, row) for row in fight.playing]),
        "motion": fight.motion,
        "opponent": opponent_view(fight.roots, fight.yaws),
        "patch": height_patch(fight.terrain, fight.roots, fight.yaws),
        "clearance": np.stack(clearance, axis=1),
        "pose": local_pose(fight),
        "contact": np.concatenate(fight.contacts, axis=1),
        "directed": np.zeros((len(fight.roots), 1)) + fight.directed,
        "choices": np.stack([np.concatenate(row) for row in choices]),
    }

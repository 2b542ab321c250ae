"""The release's statistics, skeleton trees and recorded segments."""

import json
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from ..errors import PackError
from ..networks.pair.paper.features import PaperFeatures
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import length
from ..world.state import JOINTS
from .download import SEEDS, SKELETONS, Release

METADATA, TERRAIN_METADATA = f"{SEEDS}/metadata.npz", f"{SEEDS}/metadata.terr.npz"
TREES = tuple(f"{SKELETONS}/{name}.json" for name in ("em_19_pruned", "npc_pruned", "wp_4"))
_COLUMNS = np.r_[0:162, 486:582, 774:780, 162:168, 582:588]  # the state's, among a segment's 780
_ENGAGED = 15.0  # metres between the bodies

Tree = tuple[tuple[str, ...], tuple[int, ...]]  # names and parents


@dataclass(frozen=True, eq=False)
class Segment:
    """A recorded fight, up to where its monster stops being valid."""

    state: Array  # (T, 276)
    tokens: Array  # (T, 2)
    roots: Array  # (T, 2, 3)

    def engaged(self, steps: int) -> slice:
        """The first so many steps that the bodies spend near each other, or else as many of them as can be had."""
        near = length(self.roots[:, 0] - self.roots[:, 1])[:, 0] < _ENGAGED
        first = int(np.convolve(near, np.ones(steps), "valid").argmax())
        return slice(first, first + steps)


@dataclass(frozen=True, eq=False)
class Seeds:
    mean: Array  # (276,)
    spread: Array
    segments: tuple[Segment, ...]


def read_features(release: Release) -> tuple[PaperFeatures, int]:
    """And the number of the stage that the seeds were recorded on."""
    with release.arrays(TERRAIN_METADATA) as found:
        joints = tuple(map(int, found["key_joints"]))
        senses = PaperFeatures(
            joints, int(found["N"]), float(found["cell_m"]), float(found["fwd_bias_m"]), int(found["fwd_axis"])
        )
        if not all(0 <= joint < JOINTS[0] for joint in joints) or senses.bias_axis not in range(3):
            raise ValueError("it names a joint or an axis that does not exist")
        return senses, int(found["stage"])


def read_seeds(release: Release) -> Seeds:
    """Most of the segments that the metadata lists are not published, so those that are there count."""
    with release.arrays(METADATA) as found:
        mean, spread = (found[name][_COLUMNS].astype(np.float32) for name in ("mean", "std"))
        stems = [f"{SEEDS}/{PurePosixPath(str(name)).stem}" for name in found["seg_files"]]
        ids = [found[name].astype(int).tolist() for name in ("m_ids", "n_ids")]
        if not (stems and all(ids) and np.isfinite([mean, spread]).all()):
            raise ValueError("it lists no segments or actions, or its statistics are not finite")
    present = [stem for stem in stems if release.find(f"{stem}.npy") or release.find(f"{stem}.aux.npz")]
    if not present:
        raise PackError(release.lacks(f"{stems[0] if len(stems) == 1 else SEEDS + '/seg_*'}.npy"))
    return Seeds(mean, spread, tuple(_segment(release, stem, ids) for stem in present))


def _segment(release: Release, stem: str, ids: list[list[int]]) -> Segment:
    with release.reading(f"{stem}.npy") as path:
        state = np.load(path, allow_pickle=False)[:, _COLUMNS].astype(np.float32)
        if not np.isfinite(state).all():
            raise ValueError("it has a number that is not finite")
    with release.arrays(f"{stem}.aux.npz") as found:
        tokens = np.stack(
            [tokens_of(found[name], own) for name, own in zip(("action_m", "action_n"), ids, strict=True)], 1
        )
        roots = np.stack([found["init_monster"], found["init_npc"]], 1).astype(float)
        valid = int(np.cumprod((roots[:, 0] != -1).any(1)).sum())
        if roots.shape != (len(state), 2, 3) or len(tokens) != len(state) or valid < 4:
            raise ValueError("its length is not that of its states, or it has hardly any valid frames")
    return Segment(state[:valid], tokens[:valid], roots[:valid])


def tokens_of(raw: Array, ids: list[int]) -> Array:
    """0 is for an unknown action, except that one above the largest id takes that id's token."""
    tokens = {number: token for token, number in enumerate(ids, 1)}
    return np.array([tokens.get(number, 0) for number in np.minimum(raw, max(ids)).tolist()])


def recorded_goals(tokens: Array) -> Array:
    """On each step (T, 2), the next different token. During the last action it is that action's own."""
    goals = tokens.copy()
    for step in range(len(tokens) - 2, -1, -1):
        goals[step] = np.where(tokens[step + 1] != tokens[step], tokens[step + 1], goals[step + 1])
    return goals


def read_trees(release: Release) -> list[Tree]:
    """The monster's, the hunter's and the weapon's, breadth first as in the state."""
    trees = []
    for name, count in zip(TREES, (*JOINTS, 3), strict=True):
        with release.reading(name) as path:
            nodes = [(json.loads(path.read_bytes()), -1)]
            for index, (node, _) in enumerate(nodes):
                nodes += [(child, index) for child in node.get("childs") or ()]
            parents = tuple(parent for _, parent in nodes)
            if len(nodes) != count or (count in JOINTS and parents.count(0) != 1):
                raise ValueError(f"it is not a tree of {count} joints under one hip")
            trees.append((tuple(str(node["name"]) for node, _ in nodes), parents))
    return trees

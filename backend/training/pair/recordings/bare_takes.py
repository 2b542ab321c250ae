"""Recordings from a game or a capture stage: takes that have only states, action ids and the joints' names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....errors import TakeError, suggest
from ....world.body.actions.action import FREE, OTHER, ROLES, Action, numbered
from ....world.body.actions.action_set import ActionSet
from ....world.body.bodies import Bodies, Body
from ....world.body.skeleton import Skeleton
from ....world.choreography.checked_json import decoded
from ....world.geometry.arrays import Array
from ....world.geometry.rotations import length
from ....world.state import BODIES, JOINTS, STATE_SIZE, STEP_RATE
from ....world.take.take import TAKE_VERSION
from ....world.terrain.terrain import Terrain
from .observed_actions import Stretch, limits, observed, runs
from .observed_bodies import observed_skeleton

_SHORTEST_CYCLE, _LONGEST_CYCLE = 6, 120  # steps
_CUT_SHORT = 0.8  # of its usual length, under which a one-shot was interrupted and not just quick


@dataclass(frozen=True, eq=False)
class BareTake:
    bodies: tuple[Stretch, ...]
    actions: Array  # (T, 2) ids
    terrain: Terrain
    meta: dict[str, Any]

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "BareTake":
        """Raises ValueError, KeyError or TypeError for one that is malformed."""
        meta = decoded(str(arrays["meta"]))
        state = arrays["state"]
        origins = arrays["origins"]
        ids = arrays["actions"]
        if meta["version"] > TAKE_VERSION:
            raise ValueError("it is from a newer release")
        if state.shape[1:] != (STATE_SIZE,) or origins.shape != (2, 3) or not np.isfinite(state.sum() + origins.sum()):
            raise ValueError("its state is not T x 276, or its origins are not 2 x 3, finite numbers")
        if ids.shape != (len(state), 2) or ids.dtype.kind not in "iu" or not 0 <= ids.min() <= ids.max() < 2**31 - 1:
            raise ValueError("its actions are not T x 2 whole numbers from 0")
        for name, count in zip(BODIES, JOINTS, strict=True):
            joints, parents = meta[name]["joints"], meta[name]["parents"]
            in_order = parents[:2] == [-1, 0] and all(0 < parent < joint for joint, parent in enumerate(parents[2:], 2))
            if not (len(joints) == len(parents) == count and in_order and all(isinstance(j, str) for j in joints)):
                raise ValueError(
                    f"the {name} is not {count} named joints: a root, its one hip, then parents before children"
                )
            for entry in meta[name].get("actions", ()):
                if (role := entry.get("role", OTHER)) not in ROLES:
                    raise ValueError(f"it has no role {role!r}; {suggest(str(role), ROLES)}")
                entry.update(id=int(entry["id"]), name=entry["name"].strip().lower(), role=role)
        terrain = Terrain.from_arrays(arrays) if "terrain_vertices" in arrays else Terrain.flat()
        bodies = tuple(
            Stretch.of(state.astype(float), body, origin.astype(float)) for body, origin in enumerate(origins)
        )
        return cls(bodies, ids.astype(int), terrain, meta)


def observed_bodies(takes: Sequence[BareTake]) -> tuple[Bodies, list[Array]]:
    """The bodies with their actions, and each take's progress (T, 2) through those."""
    skeletons = []
    for body, name in enumerate(BODIES):
        trees = {(tuple(take.meta[name]["joints"]), tuple(take.meta[name]["parents"])) for take in takes}
        if len(trees) > 1:
            raise TakeError(f"the recordings have different joints for the {name}; train on those of one body")
        poses = np.concatenate([take.bodies[body].local for take in takes])
        skeletons.append(observed_skeleton(body, *trees.pop(), poses[:: 1 + len(poses) // 20_000]))
    progress = [np.zeros(take.actions.shape) for take in takes]
    return tuple(_body(takes, body, skeletons, progress) for body in range(len(BODIES))), progress


def _body(takes: Sequence[BareTake], body: int, skeletons: list[Skeleton], progress: list[Array]) -> Body:
    """It fills in the body's `progress`."""
    name, skeleton = BODIES[body], skeletons[body]
    listed = {entry["id"]: entry for take in takes for entry in take.meta[name].get("actions", ())}
    jolts, twists = limits(skeleton, [take.bodies[body] for take in takes])
    played: dict[int, list[tuple[Stretch, Array]]] = {}
    for take, shares in zip(takes, progress, strict=True):
        for number, steps in runs(take.actions[:, body]):
            played.setdefault(number, []).append((take.bodies[body][steps], shares[steps, body]))
    actions = []
    for number, performances in sorted(played.items()):
        entry = listed.get(number, {"name": numbered(number), "role": OTHER})
        action = Action(entry["name"], number, entry["role"], 1.0, jolts=jolts, twists=twists, decision_steps=1)
        model = (_cycled if action.loops and action.role != OTHER else _timed)(performances)
        actions.append(observed(replace(action, seconds=len(model) / STEP_RATE), skeleton, model, skeletons[1 - body]))
    if len({action.name for action in actions} - {FREE}) < len(actions):
        raise TakeError(f"two of the {name}'s actions share a name, or one is called {FREE!r}; change it")
    if not any(action.role == "idle" for action in actions):
        raise TakeError(f'the recordings show no action of the {name} with the role "idle"; give one that role')
    return Body(name, skeleton, ActionSet(name, tuple(actions)))


def _timed(performances: list[tuple[Stretch, Array]]) -> Stretch:
    """Returns the performance of the usual length. A much longer one is taken to be several in a row."""
    model = sorted((played for played, _ in performances), key=len)[len(performances) // 2]
    for played, shares in performances:
        whole = len(played) / max(round(len(played) / len(model)), 1)
        shares[:] = (np.arange(len(played)) + 0.5) / (whole if whole > _CUT_SHORT * len(model) else len(model)) % 1
    return model


def _cycled(performances: list[tuple[Stretch, Array]]) -> Stretch:
    """Returns one cycle from the longest performance. Each step's progress is that of the pose in it that fits best."""
    longest = max((played for played, _ in performances), key=len)[-4 * _LONGEST_CYCLE :]
    poses, lags = longest.local, range(1, min(2 * len(longest) // 3, _LONGEST_CYCLE))
    misfits = np.array([length(poses[lag:] - poses[:-lag]).mean() for lag in lags])
    # The first dip that is nearly as deep as any, since every multiple of the cycle fits too.
    peaks = np.maximum.accumulate(misfits)
    dips = [
        i
        for i in range(_SHORTEST_CYCLE - 1, len(misfits) - 1)
        if misfits[i] <= min(*misfits[i - 1 : i + 2], 0.7 * peaks[i])
    ]
    good = [lags[i] for i in dips if misfits[i] <= misfits[dips].min() + 0.2 * peaks[-1]]
    steps = good[0] if good else min(len(longest), _LONGEST_CYCLE)
    cycle = longest[len(longest) - steps :]
    for played, shares in performances:
        own = played.local
        costs = np.stack([length(own - pose).mean((1, 2)) for pose in cycle.local], 1)
        padded = np.pad(costs, ((2, 2), (0, 0)))  # the steps either side tell a limb's way out from its way back
        shares[:] = np.sum([np.roll(padded[at : at + len(own)], 2 - at, 1) for at in range(5)], 0).argmin(1) / steps
    return cycle

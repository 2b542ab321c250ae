"""Plays all extras of a battle with their bodies' own networks, in one batch for each body."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...errors import PackError
from ...world.body.actions.playing import Playing
from ...world.crowds.muster import Muster
from ...world.crowds.poses.posing import RawPoses
from ...world.crowds.senses import at_learned_size, posing_rows, timings
from ...world.crowds.state import Host
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import frame_from
from .batched import BatchedBody, Library, Picks
from .encoding import MOVE_UNIT, Knots
from .player import CompiledBody


class _KnotTable:
    """`Knots`, for the rows of a battle's repertoire."""

    def __init__(self, muster: Muster, knots: Mapping[str, Knots]) -> None:
        most = max(len(action.marks) for troop in muster.troops for action in troop.body.actions)
        self._places = np.array(
            [
                [
                    knots[troop.body.kind].place_of(Playing(action, performance=n % len(action.marks)))
                    for n in range(most)
                ]
                for troop in muster.troops
                for action in troop.body.actions
            ]
        )

    def picks(self, actions: Array, performances: Array, progress: Array, shares: Array | float) -> Picks:
        """For layers (N, K)."""
        firsts, spans = np.moveaxis(self._places[actions, performances], -1, 0)
        below = np.minimum((progress * spans).astype(int), spans - 1)
        onward = shares * (progress * spans - below)
        return Picks(np.hstack([firsts + below, firsts + below + 1]), np.hstack([shares - onward, onward]))


class _Batch(NamedTuple):
    members: Array
    own: CompiledBody
    networks: BatchedBody


class CrowdPlayer:
    """Each step calls `decide`, `move` and `pose`."""

    def __init__(self, muster: Muster, bodies: Mapping[str, CompiledBody], library: Library) -> None:
        self._muster = muster
        self._action_knots = _KnotTable(muster, {name: each.action_knots for name, each in bodies.items()})
        self._pose_knots = _KnotTable(muster, {name: each.pose_knots for name, each in bodies.items()})
        kinds = np.array([troop.body.kind for troop in muster.troops])[muster.troop]
        self._batches: dict[str, _Batch] = {}
        for kind in dict.fromkeys(kinds.tolist()):
            members = np.flatnonzero(kinds == kind)
            self._batches[kind] = _Batch(members, bodies[kind], BatchedBody(bodies[kind], len(members), library))

    def decide(self, host: Host, seen: Array) -> Array:
        """Scores (N, most actions), which are minus infinity beyond a body's learned actions."""
        picks = self._newest(host, host.clocks.progress)
        scores = np.full((len(seen), max(len(each.own.body.actions) for each in self._batches.values())), -np.inf)
        for members, own, networks in self._batches.values():
            scores[members, : len(own.body.actions)] = _finite(networks.decide(_of(picks, members), seen[members]))
        return scores

    def move(self, host: Host) -> Array:
        """Each root's (x, z, turn), given the actions that were really chosen."""
        progress, speeds = host.clocks.shown()
        picks, timed = self._newest(host, progress), timings(host, speeds[:, 0])
        outputs = np.zeros((len(timed), 3, 3))
        for members, _, networks in self._batches.values():
            outputs[members] = _finite(networks.move(_of(picks, members), timed[members])).reshape(-1, 3, 3)
        steady, by_stride, kept = outputs.swapaxes(0, 1)
        last = at_learned_size(self._muster, host.roots.motion)[:, [0, 2, 3]]
        moves = MOVE_UNIT * (steady + by_stride * timed[:, :1]) + last * (0.5 + 0.5 * np.tanh(kept / 2))
        slower = np.sqrt(self._muster.scale)
        return moves * np.stack([slower, slower, 1 / slower], axis=1)

    def pose(self, host: Host) -> list[RawPoses]:
        """For each troop, given where the roots really went."""
        clocks = host.clocks
        picks = self._pose_knots.picks(clocks.actions, clocks.performances, clocks.shown()[0], clocks.shares)
        inputs = posing_rows(self._muster, host)
        numbers = {
            kind: _finite(networks.pose(_of(picks, members), inputs[members]))
            for kind, (members, _, networks) in self._batches.items()
        }
        poses = []
        for troop in self._muster.troops:
            members, own, _ = self._batches[troop.body.kind]
            poses.append(_read(own, numbers[troop.body.kind][np.searchsorted(members, troop.members)]))
        return poses

    def poses_in(self, troop: int, actions: Array, performances: Array, progress: Array) -> RawPoses:
        """About how a troop's body stands at these places (K,) in its actions."""
        _, own, networks = self._batches[self._muster.troops[troop].body.kind]
        picks = self._pose_knots.picks(actions[:, None], performances[:, None], progress[:, None], 1.0)
        return _read(own, _finite(networks.looked_up(picks)))

    def _newest(self, host: Host, progress: Array) -> Picks:
        clocks = host.clocks
        return self._action_knots.picks(clocks.actions[:, :1], clocks.performances[:, :1], progress[:, :1], 1.0)


def _of(picks: Picks, members: Array) -> Picks:
    return Picks(picks.rows[members], picks.weights[members])


def _read(own: CompiledBody, numbers: Array) -> RawPoses:
    """PoseGPT's numbers are the hips' place, two columns of each turning joint's matrix, and the feet's contacts."""
    numbers = numbers.astype(float)
    end = 3 + 6 * len(own.joints)
    columns = numbers[:, 3:end].reshape(len(numbers), len(own.joints), 2, 3)
    rotations = np.tile(np.eye(3), (len(numbers), len(own.body.skeleton.names), 1, 1))
    rotations[:, own.joints] = frame_from(columns[:, :, 0], columns[:, :, 1])
    return RawPoses(numbers[:, :3], rotations, numbers[:, end:])


def _finite(outputs: Array) -> Array:
    if not np.isfinite(outputs).all():
        raise PackError("the networks gave a value that is not finite for an extra; copy or train the pack again")
    return outputs

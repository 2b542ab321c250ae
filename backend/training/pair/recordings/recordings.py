"""Takes as training fights, in place of the simulator's."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....archives import unpack_arrays
from ....errors import MarionetteError, TakeError
from ....files import read_bytes
from ....progress import Progress, silent
from ....world.body.actions.action_set import ActionSet
from ....world.body.bodies import Bodies
from ....world.body.skeleton import ROOT, Skeleton
from ....world.geometry.arrays import Array
from ....world.geometry.rotations import length
from ....world.planner.commands import Command
from ....world.planner.planner import plan
from ....world.state import POSE_COLUMNS, STEP_RATE
from ....world.take.recording import clock_from
from ....world.take.take import Take
from ....world.terrain.clearance import sole_clearance
from ....world.terrain.terrain import Terrain
from ...simulator.simulator import FREE, KEYED, PINNED, SimulatedFight
from ..inheriting import same_skeleton
from .bare_takes import BareTake, observed_bodies
from .observed_actions import Stretch

_TOUCHING, _SLIDING = 0.035, 1.0  # of the leg's length, and metres a second: a sole under both is in contact


@dataclass(frozen=True)
class Recordings:
    cast: Bodies
    fights: list[SimulatedFight]
    digest: str
    unseen: tuple[str, ...]  # actions that no take shows, which cannot be learned
    imported: bool  # the takes were played by the paper's networks, so its licence holds


def read_recordings(
    paths: Sequence[Path], shortest: int, keep_unseen: bool = False, progress: Progress = silent
) -> Recordings:
    """`paths` are takes, or folders of them. Each must have more steps than `shortest`."""
    files = [file for path in paths for file in (sorted(path.rglob("*.npz")) if path.is_dir() else [path])]
    if not files:
        raise TakeError(f"there is no take in {', '.join(map(str, paths))}; give .npz files, or a folder of them")
    takes, digest = [], hashlib.sha256()
    for done, file in enumerate(files):
        progress("Reading the takes", done / len(files))
        digest.update(data := read_bytes(file, "take", TakeError))
        takes.append(take := _read(data, file))
        if len(take.actions) <= shortest:
            raise TakeError(f"{file} lasts {shortest / STEP_RATE:.1f} s or less, too short to learn from; leave it out")
    whole = [take for take in takes if isinstance(take, Take)]
    bare = [take for take in takes if isinstance(take, BareTake)]
    if whole and bare:
        raise TakeError("some files are whole takes and some are bare recordings; train on one kind")
    known, shares = (
        (_shared_bodies(whole, files), [take.progress for take in whole]) if whole else observed_bodies(bare)
    )
    cast, unseen = [], []
    for index, body in enumerate(known):
        seen = {body.actions.idle.id, *np.concatenate([take.actions[:, index] for take in takes]).tolist()}
        kept = tuple(action for action in body.actions if keep_unseen or action.id in seen)
        unseen += [f"{body.name} {action.name}" for action in body.actions if action.id not in seen and not keep_unseen]
        cast.append(replace(body, actions=ActionSet(body.name, kept), reads_ahead=False))
    fights = [_fight(tuple(cast), *each) for each in zip(takes, shares, strict=True)]
    return Recordings(tuple(cast), fights, digest.hexdigest(), tuple(unseen), known[0].reads_ahead)


def held_out(fights: Sequence[SimulatedFight]) -> list[SimulatedFight]:
    """One in ten, and three at most, but none that alone shows some action."""
    shown = [{(body, now.action.id) for row in fight.playing for body, now in enumerate(row)} for fight in fights]
    held: list[int] = []
    for index in reversed(range(len(fights))):
        others = set().union(*(each for other, each in enumerate(shown) if other not in (index, *held)))
        held += [index] * (len(held) < min(len(fights) // 10, 3) and shown[index] <= others)
    return [fights[index] for index in held]


def _read(data: bytes, file: Path) -> Take | BareTake:
    try:
        arrays = unpack_arrays(data)
        return (
            Take.from_arrays(arrays, str(file)) if "scene_rotations_monster" in arrays else BareTake.from_arrays(arrays)
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise TakeError(f"{file} is not a take or a recording: {cause}; see docs/reference/training.md") from error


def _shared_bodies(takes: Sequence[Take], files: Sequence[Path]) -> Bodies:
    """The fullest, since a pack may have gained moves between takes."""
    fullest, source = max(zip(takes, files, strict=True), key=lambda each: sum(len(b.actions) for b in each[0].cast))
    for take, file in zip(takes, files, strict=True):
        for body, other in zip(take.cast, fullest.cast, strict=True):
            names = [{(action.id, action.seconds) for action in each.actions} for each in (body, other)]
            if not same_skeleton(body, other) or not names[0] <= names[1]:
                raise TakeError(f"{file} has another {body.name} than {source}; train on the takes of one pack")
    return fullest.cast


def _fight(cast: Bodies, take: Take | BareTake, progress: Array) -> SimulatedFight:
    if isinstance(take, Take):
        bodies = _before_rules(take)
        directed, planted = _directed(take), [own.planted for own in take.bodies]
    else:
        bodies = take.bodies
        directed = np.full(take.actions.shape, FREE)
        planted = [np.zeros(1, bool)] * len(cast)
    clocks = [clock_from(body.actions, take.actions[:, b], progress[:, b]) for b, body in enumerate(cast)]
    for index, (body, clock) in enumerate(zip(cast, clocks, strict=True)):
        for step in np.flatnonzero(directed[1:, index] == FREE):
            if not body.actions.choices(clock[step])[body.actions.index(clock[step + 1].action)]:
                directed[step + 1, index] = KEYED  # not a choice that the model will ever be given
    return SimulatedFight(
        take.terrain,
        directed,
        list(zip(*clocks, strict=True)),
        np.stack([own.points[:, ROOT] for own in bodies], 1),
        np.stack([own.yaws for own in bodies], 1),
        np.stack([own.motion for own in bodies], 1),
        tuple(own.points for own in bodies),
        tuple(
            _contacts(b.skeleton, take.terrain, own.points) | feet
            for b, own, feet in zip(cast, bodies, planted, strict=True)
        ),
    )


def _before_rules(take: Take) -> tuple[Stretch, ...]:
    """Where the take has those poses. The rules run again on what is learned, and would otherwise count twice."""
    state = take.state.copy()
    if take.network_outputs:
        state[:, POSE_COLUMNS] = take.network_outputs.raw_pose
    return tuple(Stretch.of(state, body, origin) for body, origin in enumerate(take.origins))


def _who_decides(command: Command) -> int:
    """Return PINNED if the animator steers the root on this step, KEYED if only the action, and otherwise FREE."""
    if command.goal is not None or command.heading is not None:
        return PINNED
    if command.action.held or command.action.release or command.deadline:
        return KEYED
    return FREE


def _directed(take: Take) -> Array:
    """Who decided each step (T, 2). The networks must not learn an animator's keys as choices of their own."""
    timing, directed = take.choreography, np.full(take.actions.shape, KEYED)
    try:
        planned = plan(replace(timing, locks=()), take.cast, take.terrain)
    except MarionetteError:
        return directed  # a key lies beyond the ground that the take has kept
    for step, commands in enumerate(planned.commands):
        for body, now in enumerate(commands):
            directed[step, body] = _who_decides(now)
    for strike in planned.strikes:
        directed[strike.first : strike.last + 1, strike.attacker] = PINNED
    frames = timing.frame_at(np.arange(len(directed)))
    for lock in timing.locks:
        directed[(frames >= lock.frames[0]) & (frames <= lock.frames[1])] = PINNED
    return directed


def _contacts(skeleton: Skeleton, terrain: Terrain, points: Array) -> Array:
    soles = np.minimum(sole_clearance(skeleton, terrain, points), skeleton.leg_length)
    speeds = length(np.gradient(points[:, skeleton.toes, ::2], axis=0))[..., 0] * STEP_RATE
    return (soles < np.maximum(np.percentile(soles, 20, axis=0), 0) + _TOUCHING * skeleton.leg_length) & (
        speeds < _SLIDING
    )

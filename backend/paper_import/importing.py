"""From a download of the release to an ordinary pack."""

import gzip
import json
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..errors import PackError
from ..networks.dynamics import Dynamics
from ..networks.pair.paper.adapter import OPENINGS, PaperPair
from ..networks.pair.paper.networks import PaperNetworks
from ..pack import DEFAULT_PACK, MANIFEST_FILE, PAINTER_FOLDER, VIDEO_FOLDER, Pack, check_output, load_pack, save_pack
from ..paper.checkpoints import CHECKPOINTS, read_networks
from ..paper.download import (
    CREDIT,
    EXAMPLE_FILE,
    LICENCE,
    TERRAIN_FOLDER,
    VIDEO_WEIGHTS,
    Release,
    scratch_of,
    terrain_folder,
)
from ..paper.exact import Seed, seed_rows
from ..paper.seeds import (
    METADATA,
    TERRAIN_METADATA,
    TREES,
    Segment,
    read_features,
    read_seeds,
    read_trees,
    recorded_goals,
)
from ..paper.video_files import CONFIG_FILE, WEIGHTS_FILE, transformer_sizes
from ..progress import Progress, silent
from ..training.pair.recordings.observed_bodies import observed_skeleton
from ..world.body.actions.action import OTHER
from ..world.body.bodies import Bodies, Body
from ..world.geometry import axes
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import yaw_of
from ..world.state import BODIES, MONSTER, local_points, root_rotation
from ..world.terrain.formats.chunks import Chunks, metres_to
from .tokens import first_actions, performed

_SEED_STEPS, _MOST_SEEDS = 32, 16
_EXAMPLE_METRES = 60.0
_BLOCK_BYTES = 64 * 2**20


def import_release(folder: Path, output: Path, video: bool = True, progress: Progress = silent) -> list[str]:
    """Returns a message for each optional part that the download lacks. Importing again keeps renamed actions."""
    release, earlier = Release(folder), _earlier(output)
    release.require(*CHECKPOINTS, METADATA, TERRAIN_METADATA, *TREES)
    progress("Reading the release", 0.0)
    (senses, stage), seeds, trees = read_features(release), read_seeds(release), read_trees(release)
    networks, segments, notes = read_networks(release, seeds, senses), seeds.segments[:_MOST_SEEDS], []
    chunks = release.chunks(stage) if release.chunk_files(stage) else None
    if chunks is None:
        notes.append(release.lacks(f"{terrain_folder(stage)}/c_*.bin") + ". The pack has no terrain")
    video_weights = release.find(VIDEO_WEIGHTS) if video else None
    if video and not video_weights:
        notes.append(release.lacks(VIDEO_WEIGHTS) + ". Only the paper painter needs it")
    sizes = transformer_sizes(release) if video_weights else None

    progress("Measuring the bodies", 0.0)
    bodies = []
    for index, (name, count) in enumerate(zip(BODIES, networks.vocabularies, strict=True)):
        poses = local_points(np.concatenate([segment.state for segment in segments]), index)
        skeleton = observed_skeleton(index, *trees[index], poses)
        bodies.append(Body(name, skeleton, first_actions(index, count, skeleton, segments), reads_ahead=True))
    steps = min(_SEED_STEPS, networks.config.action.window // 2, *(len(segment.state) for segment in segments))
    openings = np.array([_opening(networks, segment, steps, chunks) for segment in segments])
    weights = {**networks.state_dict(), OPENINGS: torch.from_numpy(openings)}
    pair = PaperPair(networks.config, tuple(bodies), senses, weights)
    dynamics = Dynamics.of_pair(pair)
    known = ([action.id for action in body.actions if action.role != OTHER] for body in bodies)
    cast = _with_earlier_actions(tuple(performed(dynamics, *each) for each in enumerate(known)), earlier)

    with _building(output) as work:
        save_pack(Pack(work, cast, networks.config, (CREDIT,) * 2, LICENCE, senses))
        pair.save(work)
        if not (output / PAINTER_FOLDER).exists():
            shutil.copytree(DEFAULT_PACK / PAINTER_FOLDER, work / PAINTER_FOLDER, copy_function=shutil.copyfile)
        for terms in (path for path in folder.glob("LICEN[CS]E*") if path.is_file()):
            shutil.copyfile(terms, work / terms.name)
        if chunks:
            _add_terrain(work, release.chunk_files(stage), segments[0], steps)
        if video_weights:
            (work / VIDEO_FOLDER).mkdir()
            (work / VIDEO_FOLDER / CONFIG_FILE).write_text(json.dumps(sizes), encoding="utf-8")
            _copy(video_weights, work / VIDEO_FOLDER / WEIGHTS_FILE, progress)
    return notes


def _earlier(output: Path) -> Pack | None:
    check_output(output)
    if not (output / MANIFEST_FILE).exists():
        return None
    if not (pack := load_pack(output)).senses:
        raise PackError(f"{output} holds a trained pack, which importing would replace; choose a new or empty folder")
    return pack


def _with_earlier_actions(cast: Bodies, earlier: Pack | None) -> Bodies:
    return tuple(
        replace(new, actions=old.actions)
        if (old.skeleton.names, len(old.actions)) == (new.skeleton.names, len(new.actions))
        else new
        for new, old in zip(cast, earlier.cast if earlier else cast, strict=True)
    )


def _opening(networks: PaperNetworks, segment: Segment, steps: int, chunks: Chunks | None) -> Array:
    def level(points: Array, reference: Array) -> Array:
        return np.broadcast_to(reference, points.shape[:-1])

    rows = segment.engaged(steps)
    is_known = segment.tokens < networks.vocabularies
    tokens = np.where(is_known, segment.tokens, 0)
    seed = Seed(segment.state[rows], tokens[rows], segment.roots[rows.start])
    return seed_rows(networks, seed, recorded_goals(tokens)[rows], chunks.network if chunks else level)


def _add_terrain(work: Path, files: list[Path], segment: Segment, steps: int) -> None:
    """With a choreography that starts where a seed does. A whole stage is heavy, so it has only the near chunks."""
    step, nearby = segment.engaged(steps).stop - 1, f"{TERRAIN_FOLDER}/example"
    (work / nearby).mkdir(parents=True)
    for file in files:
        data = file.read_bytes()
        packed = data if file.suffix == ".gz" else gzip.compress(data, 1)
        for folder in (TERRAIN_FOLDER, *[nearby] * (metres_to(file, segment.roots[step, MONSTER]) < _EXAMPLE_METRES)):
            (work / folder / f"{file.name.removesuffix('.gz')}.gz").write_bytes(packed)
    fight: dict[str, object] = {"frames": [1, 300], "terrain": {"file": nearby}}
    for body, name in enumerate(BODIES):
        heading = round(math.degrees(yaw_of(root_rotation(segment.state[step], body))), 1)
        fight[name] = {
            "start": {"at": axes.to_blender(segment.roots[step, body]).round(2).tolist(), "heading": heading}
        }
    (work / EXAMPLE_FILE).write_text(json.dumps(fight, indent=2) + "\n", encoding="utf-8")


def _copy(source: Path, target: Path, progress: Progress) -> None:
    size = source.stat().st_size
    with source.open("rb") as reading, target.open("wb") as writing:
        while block := reading.read(_BLOCK_BYTES):
            writing.write(block)
            progress("Copying the video model", reading.tell() / size)


@contextmanager
def _building(output: Path) -> Iterator[Path]:
    """A scratch folder beside the pack. Its files move in only on success, the manifest last."""
    work = scratch_of(output)
    try:
        shutil.rmtree(work, ignore_errors=True)  # an import that was killed has left it
        work.mkdir(parents=True)
        yield work
        for path in sorted(filter(Path.is_file, work.rglob("*")), key=lambda path: path == work / MANIFEST_FILE):
            (target := output / path.relative_to(work)).parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise PackError(f"cannot write {output}: {cause}; choose another place or free some space") from error
    finally:
        shutil.rmtree(work, ignore_errors=True)

"""Compares our reading of the release with outputs of its authors' code, from a folder's `expected/`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..errors import PackError
from ..paper.checkpoints import read_networks
from ..paper.download import VIDEO_WEIGHTS, Release
from ..paper.exact import Played, Seed, roll_out
from ..paper.seeds import Seeds, read_features, read_seeds, read_trees
from ..paper.video_files import transformer_sizes
from ..training.pair.recordings.observed_bodies import plain_skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import length
from ..world.shots.camera import Camera
from ..world.shots.shot import View
from ..world.state import BODIES, HUNTER, JOINTS, MONSTER

Expected = dict[str, Array]
_STATE, _METRES, _FEATURES, _TERRAIN, _LATENTS, _CACHED = 2e-5, 5e-4, 2e-4, 1e-4, 1e-3, 1e-4  # tolerances
_FAR = 10_000.0  # metres


@dataclass(frozen=True)
class Comparison:
    name: str
    error: float  # the largest difference or, for a picture, the share of pixels that differ
    tolerance: float

    @property
    def matches(self) -> bool:
        return self.error <= self.tolerance


def verify(folder: Path, absent: Callable[[str], None] = lambda message: None) -> Iterator[Comparison]:
    """`absent` is told of each reference that the folder lacks. It must have at least one."""
    release = Release(folder)
    checks = {"rollout": _rollouts, "terrain_queries": _terrain, "control_frame": _control_frame, "denoise": _denoising}
    files = {f"expected/{name}.npz": check for name, check in checks.items()}
    if not any(map(release.find, files)):
        raise PackError(release.lacks(next(iter(files))))
    for name, check in files.items():
        if release.find(name):
            with release.arrays(name) as expected:
                yield from check(release, expected)
        else:
            absent(release.lacks(name))


def _compared(name: str, ours: Array, theirs: Array, tolerance: float) -> Comparison:
    """A NaN must be met by a NaN."""
    ours, theirs = np.asarray(ours, float), theirs.astype(float)
    if ours.shape != theirs.shape or (np.isnan(ours) != np.isnan(theirs)).any():
        return Comparison(name, np.inf, tolerance)
    return Comparison(name, float(np.nanmax(np.abs(ours - theirs), initial=0.0)), tolerance)


def _rollouts(release: Release, expected: Expected) -> Iterator[Comparison]:
    senses, stage = read_features(release)
    seeds = read_seeds(release)
    networks = read_networks(release, seeds, senses)
    heights = release.chunks(stage).network
    seed = _seed(seeds, expected)
    goals = np.stack([expected["goal_m"], expected["goal_n"]], 1)
    patch_size = senses.side**2
    for kind, forced in (("free", None), ("forced", expected["forced_n"])):
        played = roll_out(networks, seed, goals, heights, forced)
        hunter = played.points[HUNTER]
        arrays = {
            "tokens_m": (played.tokens[:, MONSTER], 0),
            "tokens_n": (played.tokens[:, HUNTER], 0),
            "state": (played.state, _STATE),
            "monster": (played.points[MONSTER], _METRES),
            "hunter": (hunter[:, : JOINTS[HUNTER]], _METRES),
            "weapon": (hunter[:, [0, -2, -1]], _METRES),
        }
        if networks.action.terrain or networks.pose.terrain:
            arrays["patch"] = (played.ground[:, :patch_size], _FEATURES)
            arrays["clearance"] = (played.ground[:, patch_size:], _FEATURES)
        if networks.action.reads_health:
            arrays["hp"] = (played.health, _FEATURES)
        for name, (ours, tolerance) in arrays.items():
            yield _compared(f"{kind} rollout: {name}", ours, expected[f"{kind}_{name}"], tolerance)
        if forced is None:
            for name, scores in zip(("first_logits_m", "first_logits_n"), played.first_scores, strict=True):
                yield _compared(f"rollout: {name}", scores, expected[name], _FEATURES)
        if (unslid := networks.config.action.window + 1) > len(seed.state):
            yield _same_start(kind, roll_out(networks, seed, goals[:unslid], heights, forced, cached=True), played)


def _same_start(kind: str, cached: Played, exact: Played) -> Comparison:
    ours, theirs = (np.c_[each.state, each.tokens, each.health][: len(cached.state)] for each in (cached, exact))
    return _compared(f"{kind} rollout: cached, until the window slides", ours, theirs, _CACHED)


def _seed(seeds: Seeds, expected: Expected) -> Seed:
    """The reference does not name its segment, but its anchor tells."""
    first, count = int(expected["start_frame"]), int(expected["seed_frames"])
    anchors = np.array([expected[f"{body}_anchor"] for body in BODIES], float)
    long_enough = (segment for segment in seeds.segments if len(segment.state) >= first + count)
    segment = min(long_enough, key=lambda each: length(each.roots[first, MONSTER] - anchors[MONSTER])[0], default=None)
    if segment is None or count < 1:
        raise ValueError("no segment has the frames of its seed")
    rows = slice(first, first + count)
    return Seed(segment.state[rows], segment.tokens[rows], anchors)


def _terrain(release: Release, expected: Expected) -> Iterator[Comparison]:
    chunks, points = release.chunks(read_features(release)[1]), expected["points"].astype(float)
    for name, lookup in (("network", chunks.network), ("collider", chunks.collider)):
        yield _compared(f"terrain: {name}", lookup(points, points[:, 1]), expected[name], _TERRAIN)


def _control_frame(release: Release, expected: Expected) -> Iterator[Comparison]:
    from ..observation.control import bone_ids, papers_encoding
    from ..observation.raster import Rasteriser

    theirs, trees = expected["frame"].astype(int), read_trees(release)
    points = (
        expected["monster"].astype(float),
        np.concatenate([expected["hunter"], expected["weapon"][1:]], dtype=float),
    )
    skeletons = tuple(plain_skeleton(body, *trees[body], (own - own[0])[None]) for body, own in enumerate(points))
    (height, width, _), (eye, target) = theirs.shape, (expected[name].astype(float) for name in ("eye", "target"))
    camera = Camera.looking(eye, target, width / height, float(expected["fov_y_deg"]), _FAR)
    view = View(points, tuple(np.tile(np.eye(3), (len(own), 1, 1)) for own in points), camera)
    with Rasteriser(skeletons, release.chunks(read_features(release)[1]).terrain(), (width, height)) as rasteriser:
        seen = rasteriser.draw(view, tubes=True, ground_from=float(expected["terrain_near_cull"]))
    ours = papers_encoding(seen, view, bone_ids(skeletons, tubes=True))
    bones = np.maximum(ours[..., 1], theirs[..., 1]) > 0
    yield Comparison("control frame: pixels off by over 1", float((np.abs(ours - theirs).max(2) > 1).mean()), 0.002)
    wrong = (ours[..., 1] != theirs[..., 1]).sum() / max(bones.sum(), 1)
    yield Comparison("control frame: bone pixels with another id", float(wrong), 0.02)


def _denoising(release: Release, expected: Expected) -> Iterator[Comparison]:
    from ..paper.video_model import VideoModel, denoising, schedule

    sizes = transformer_sizes(release)
    with release.reading(VIDEO_WEIGHTS) as path:
        model = VideoModel.load(path, sizes, torch.float32)
    names = ("noise", "control_latents", "start_latents", "text_negative", "text_positive")
    noise, control, start, negative, positive = (torch.tensor(expected[name], dtype=torch.float32) for name in names)
    scheduler = schedule(len(expected["timesteps"]), torch.device("cpu"))
    try:
        with torch.no_grad():
            steps = list(
                denoising(model, scheduler, noise, control, start, (negative, positive), float(expected["guidance"]))
            )
    except RuntimeError as error:
        raise ValueError(f"its arrays do not fit the video model: {error}") from error
    arrays = {
        "timesteps": scheduler.timesteps,
        "sigmas": scheduler.sigmas,
        "mask": steps[0].inputs[:, 2 * noise.shape[1] : -noise.shape[1]],
        "first_input": steps[0].inputs,
        "first_timesteps": steps[0].levels,
        "first_output": steps[0].flows,
        "step_latents": torch.stack([step.latents for step in steps]),
        "latents": steps[-1].latents,
    }
    for name, ours in arrays.items():
        yield _compared(f"denoising: {name}", ours.numpy(), expected[name], _LATENTS)

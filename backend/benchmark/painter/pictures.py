"""A painter of version 1 against Blender's renders of unseen fights, and what `stage_pictures` shares with that."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...networks.dynamics import Dynamics
from ...observation.embedded_network import SIZE, signed
from ...observation.paint_job import Painter, PaintJob
from ...observation.raster import LABELS, Rasteriser
from ...observation.style import RESTART_FRAMES, Style, chain_start
from ...painting.painters import paint
from ...progress import Progress
from ...simulation.simulate import simulate
from ...training.painter.dataset import Renderer
from ...training.painter.shots import Shots
from ...training.painter.skins import Skin
from ...training.simulator.record import HELD_OUT
from ...world.choreography.choreography import Choreography
from ...world.geometry.arrays import Array
from ...world.shots.looks import LOOKS
from ...world.shots.shot import Shot
from ...world.state import BODIES
from ...world.take.take import Take
from ...world.terrain.arena import rolling_arena

_FPS, _SAMPLES = 30, 32
_SEGMENTER_STEPS = 2500  # with fewer, it takes grey ground for a grey monster even in true renders
_REVIEW_STEPS = 600


@dataclass(frozen=True)
class Trial:
    dynamics: Dynamics
    painter: Painter
    skins: Sequence[Skin]
    render: Renderer
    progress: Progress

    def fight(self, number: int, seconds: int) -> Take:
        terrain = rolling_arena(HELD_OUT + number, slope=8 + 5 * (number % 4))
        return simulate(self.dynamics, Choreography((0, seconds * _FPS), _FPS, HELD_OUT + number), terrain)

    def truth(self, shot: Shot, frames: Sequence[int], look: str) -> dict[str, Array]:
        """Also the "labels" of the control frames."""
        views = [shot.views[frame] for frame in frames]
        shots = Shots(shot.with_views(views), SIZE, (LOOKS[look],) * len(views), tuple(self.skins), _SAMPLES, True)
        with Rasteriser(shot.skeletons, shot.terrain, SIZE) as rasteriser:
            return {**self.render(shots), "labels": np.array([rasteriser.draw(view).labels for view in views])}

    def painted(self, shot: Shot, frames: Sequence[int], look: str) -> Array:
        return np.array(
            [picture for _, picture in paint(self.painter, PaintJob(shot, frames, Style(look=look, size=SIZE)))]
        )


def likeness(trial: Trial, stills: int, seconds: int) -> tuple[dict[str, dict[str, float]], list[tuple[str, Array]]]:
    """Per look: a fight to fit the segmenter and the baseline on, and another to judge. Also returns pictures."""
    figures, sheet = {}, []
    for number, look in enumerate(LOOKS):
        trial.progress("Judging the painter", number / len(LOOKS))
        taught, judged = (Shot.of_take(trial.fight(2 * number + n, length)) for n, length in enumerate((10, seconds)))
        rendered = trial.truth(taught, np.linspace(0, 10 * _FPS, stills).astype(int).tolist(), look)
        seconds_apart = [np.linspace(second * _FPS, (second + 1) * _FPS - 1, 3) for second in (0, seconds - 1)]
        between = np.linspace(_FPS, (seconds - 1) * _FPS, stills + 2)[1:-1]
        frames = np.concatenate([seconds_apart[0], between, seconds_apart[1]]).astype(int).tolist()
        truth, painted = trial.truth(judged, frames, look), trial.painted(judged, frames, look)
        segmenter = fitted_segmenter(rendered["pictures"], rendered["masks"])
        found = [segments(segmenter, each) for each in (painted, truth["pictures"])]
        flat = mean_colours(truth["pictures"], truth["labels"])[truth["labels"]]
        figures[look] = {
            **{f"iou_{body}": iou(found[0], truth["masks"], index) for index, body in enumerate(BODIES, 1)},
            **{f"renders_iou_{body}": iou(found[1], truth["masks"], index) for index, body in enumerate(BODIES, 1)},
            "psnr": decibels(painted, truth["pictures"]),
            "baseline_psnr": decibels(flat, truth["pictures"]),
            "first_second_psnr": decibels(painted[:3], truth["pictures"][:3]),
            "last_second_psnr": decibels(painted[-3:], truth["pictures"][-3:]),
            "last_second_as_first_psnr": decibels(
                _painted_first(trial, judged, frames[-3:], look), truth["pictures"][-3:]
            ),
            "flicker": _flicker(trial, judged, look),
        }
        row = 3 + stills // 2
        sheet += [
            (f"{look}: control ids", flat[row].astype(np.uint8)),
            ("painted", painted[row]),
            ("Cycles", truth["pictures"][row]),
        ]
    return figures, sheet


def seconds_per_frame(trial: Trial, count: int) -> float:
    shot = Shot.of_take(trial.fight(0, count // _FPS + 1))
    stamps = [time.perf_counter() for _ in paint(trial.painter, PaintJob(shot, range(count + 1), Style()))]
    return (stamps[-1] - stamps[0]) / count


def decibels(pictures: Array, truth: Array) -> float:
    return float(10 * np.log10(255**2 / np.mean((pictures.astype(float) - truth) ** 2)))


def _painted_first(trial: Trial, shot: Shot, frames: Sequence[int], look: str) -> Array:
    """The same views at the start of a shot, which tells decay over time from views that are harder to paint."""
    views = [shot.views[frame] for frame in range(frames[0], frames[-1] + 1)]
    return trial.painted(shot.with_views(views), [frame - frames[0] for frame in frames], look)


def _flicker(trial: Trial, shot: Shot, look: str) -> float:
    """Mean change from frame to frame with a still camera, over the renders'. One of the changes is a restart."""
    first = chain_start(len(shot.views) // 2)
    frames, camera = range(first, first + RESTART_FRAMES + 1), shot.views[first].camera
    still = replace(shot, views={frame: replace(shot.views[frame], camera=camera) for frame in frames})
    both = trial.painted(still, frames, look), trial.truth(still, frames, look)["pictures"]
    painted, true = (np.abs(np.diff(each.astype(float), axis=0)).mean() for each in both)
    return float(painted / true)


def mean_colours(pictures: Array, labels: Array) -> Array:
    """Taken from the very pictures that are judged, which is the best that such a baseline can do."""
    sums = [np.bincount(labels.ravel(), channel, LABELS) for channel in pictures.reshape(-1, 3).T]
    return np.stack(sums, 1) / np.maximum(np.bincount(labels.ravel(), minlength=LABELS), 1)[:, None]


def fitted_segmenter(pictures: Array, masks: Array, steps: int = _SEGMENTER_STEPS, wide: bool = False) -> nn.Module:
    """A small convolutional network. It sees only true renders.

    A `wide` one is for larger pictures in several looks: it sees farther, and practises where it errs.
    """
    random, side = np.random.default_rng(0), 48
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layers = [nn.Conv2d(3, 24, 3, padding=1), nn.SiLU(), nn.Conv2d(24, 16, 3, padding=2, dilation=2), nn.SiLU()]
        for reach in (4, 8, 1) if wide else (4,):
            layers += [nn.Conv2d(16, 16, 3, padding=reach, dilation=reach), nn.SiLU()]
        network = nn.Sequential(*layers, nn.Conv2d(16, 3, 1))
    places = [np.argwhere(masks == kind) for kind in range(3)]
    places = [places[kind] for kind in (0, 0, 1, 1, 2, 2)]
    optimiser = torch.optim.Adam(network.parameters())
    inputs = 3 * signed(torch.from_numpy(pictures))
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.006 * (1 - step / steps)
        if wide and step and step % _REVIEW_STEPS == 0:
            wrong = np.argwhere(segments(network, pictures) != masks)
            places[1::2] = [wrong] * 3 if len(wrong) else places[::2]
        centres = np.array([each[random.integers(len(each))] for each in places])
        corners = np.clip(centres[:, 1:] - side // 2, 0, np.array(masks.shape[1:]) - side)
        crops = [
            (n, ..., slice(y, y + side), slice(x, x + side)) for n, (y, x) in zip(centres[:, 0], corners, strict=True)
        ]
        wanted = torch.from_numpy(np.array([masks[crop] for crop in crops])).long()
        optimiser.zero_grad()
        functional.cross_entropy(network(torch.stack([inputs[crop] for crop in crops])), wanted).backward()
        if wide:
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    return network


@torch.inference_mode()
def segments(segmenter: nn.Module, pictures: Array) -> Array:
    return np.array([segmenter(3 * signed(torch.from_numpy(each)[None]))[0].max(0)[1].numpy() for each in pictures])


def iou(found: Array, masks: Array, kind: int) -> float:
    return float(((found == kind) & (masks == kind)).sum() / max(((found == kind) | (masks == kind)).sum(), 1))

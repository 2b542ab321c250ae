"""Every check and timing of what can run on a graphics card: the networks, training and the painter.

It needs nothing but the pack. On the CPU it runs the same code, which tests the checks but says nothing of a card.
"""

import copy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...errors import MarionetteError
from ...hardware import CPU
from ...loading import load_pair
from ...networks.bodies.batched import Library, TorchLibrary
from ...networks.dynamics import Dynamics
from ...observation.paint_job import PaintJob
from ...observation.style import EMBEDDED, Style
from ...pack import Pack
from ...painting.painters import load_painter, paint
from ...progress import Progress
from ...simulation.battles import battle_of
from ...simulation.simulate import simulate
from ...system import GRAPHICS_LIBRARIES, require_libraries
from ...training.bodies.dataset import record_dataset
from ...training.bodies.first_weights import first_networks
from ...training.bodies.learning import action_loss, learn
from ...training.clips.replay import replay_body
from ...world.choreography.choreography import Choreography
from ...world.choreography.file import parse_choreography
from ...world.shots.shot import Shot
from ...world.terrain.terrain import Terrain
from ..speed import paper_preset
from .agreement import greatest_difference
from .armies import battle

Figures = dict[str, float]
_TRAINED = "wolf"  # the quickest body to teach
_PAIR_STEPS = 5  # over which the pair is compared. Later a single other choice would part two fights for good


def on_device(pack: Pack, dynamics: Dynamics, device: torch.device, quick: bool, progress: Progress) -> dict[str, Any]:
    """A trial that fails leaves its error in place of its figures, so that one run shows all that does not work."""
    trials: dict[str, Callable[[], Figures]] = {
        "crowds": lambda: _crowds(dynamics, device, *((8, 0.5) if quick else (498, 5.0))),
        "pair": lambda: _pair(pack, device, quick),
        "training": lambda: _training(dynamics, device, 1.0 if quick else 40.0),
        "painter": lambda: _painter(pack, dynamics, device, 1 if quick else 20),
    }
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    figures: dict[str, Any] = {"device": name, "is_card": device.type != CPU, "failures": {}}
    began = time.perf_counter()
    for done, (trial, run) in enumerate(trials.items()):
        progress(f"On {name}: {trial}", done / len(trials))
        try:
            figures[trial] = run()
        except (RuntimeError, TypeError, MarionetteError) as error:  # torch raises the first two for what a card lacks
            figures["failures"][trial] = str(error).strip().partition("\n")[0]
    return figures | {"seconds": time.perf_counter() - began}


def _crowds(dynamics: Dynamics, device: torch.device, extras: int, seconds: float) -> Figures:
    figures: Figures = {"extras": extras}
    choreography = parse_choreography(battle(extras, seconds))
    for name, library, where in (("numpy", Library(), None), ("torch", TorchLibrary(str(device)), str(device))):
        differences = [greatest_difference(body, library) for body in dynamics.bodies.values()]
        figures[f"{name}_difference"] = float(np.max(differences))
        playing = copy.copy(dynamics)
        playing.crowd_device = where
        began = time.perf_counter()
        battle_of(playing, choreography, Terrain.flat())
        figures[f"{name}_seconds"] = time.perf_counter() - began
    return figures


def _pair(pack: Pack, device: torch.device, quick: bool) -> Figures:
    """The networks that play a monster and a hunter together. On CUDA their steps are captured graphs."""
    choreography = Choreography((0, _PAIR_STEPS), 20, temperature=0.0)
    on_cpu, on_card = (Dynamics.of_pair(load_pair(pack, each)) for each in (torch.device(CPU), device))
    first, second = (simulate(each, choreography, Terrain.flat()) for each in (on_cpu, on_card))
    difference = float(np.abs(first.state - second.state).max())
    return {"difference": difference} | ({} if quick else {"paper_step_ms": paper_preset(on_card, quick)["cached_ms"]})


def _training(dynamics: Dynamics, device: torch.device, seconds: float) -> Figures:
    """One body's networks are trained from their first weights, on a few bouts of its own recovered clips."""
    name = _TRAINED if _TRAINED in dynamics.bodies else next(iter(dynamics.bodies))
    library, config = replay_body(dynamics, name, None), dynamics.bodies[name].config
    dataset = record_dataset(library, config, bouts=2)
    networks = first_networks(library, config, None)
    stages: list[str] = []

    def loss_on(where: torch.device | str) -> float:
        with torch.no_grad():
            return action_loss(networks.to(where).action, dataset.map(lambda values: values.to(where))).item()

    before, before_on_card = loss_on(CPU), loss_on(device)
    with tempfile.TemporaryDirectory() as folder:
        learn(networks, name, dataset, None, seconds, Path(folder), lambda stage, _: stages.append(stage))
    return {
        "difference": abs(before_on_card / before - 1),
        "loss_left": loss_on(device) / before,
        "batches_a_second": len(stages) / seconds,
    }


def _painter(pack: Pack, dynamics: Dynamics, device: torch.device, frames: int) -> Figures:
    require_libraries(GRAPHICS_LIBRARIES)
    shot = Shot.of_take(simulate(dynamics, Choreography((0, frames)), Terrain.flat()))
    painter = load_painter(EMBEDDED, pack, device)
    stamps, pictures = [], []
    for _, picture in paint(painter, PaintJob(shot, range(frames + 1), Style())):
        stamps.append(time.perf_counter())
        pictures.append(picture)
    [(_, on_cpu)] = paint(load_painter(EMBEDDED, pack, torch.device(CPU)), PaintJob(shot, [0], Style()))
    difference = float(np.abs(pictures[0].astype(float) - on_cpu).mean())
    return {"difference": difference, "seconds_a_frame": (stamps[-1] - stamps[0]) / frames}

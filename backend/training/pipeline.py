"""Trains a pack from start to finish. Work in progress lives beside it, so a run can resume and spoils nothing."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from ..dynamics.config import DynamicsConfig
from ..dynamics.networks import Dynamics
from ..errors import PackError
from ..files import write_bytes
from ..pack import MANIFEST_FILE, Pack, load_pack, save_pack
from ..progress import Progress
from ..world.cast import cast_to_json
from .evaluate import Accuracy, evaluate
from .library import Library
from .record import record_fights
from .train_dynamics import train_dynamics
from .train_painter import Renderer, train_painter, training_pairs

_DYNAMICS_SHARE = 0.6  # of the time, when both parts are trained


@dataclass(frozen=True)
class Run:
    output: Path
    minutes: float
    device: torch.device
    progress: Progress


def check_output(output: Path) -> None:
    if output.exists() and not (output / MANIFEST_FILE).exists() and (output.is_file() or any(output.iterdir())):
        raise PackError(f"{output} exists and is not a pack; choose a new or empty folder")


def train_pack(run: Run, libraries: tuple[Library, ...], config: DynamicsConfig, render: Renderer | None) -> Accuracy:
    """Train both networks and, given a renderer, the painter."""
    cast, credits = tuple(library.body for library in libraries), tuple(library.credit for library in libraries)
    work = _work_folder(run, [cast_to_json(cast), asdict(config)])
    minutes = run.minutes * (_DYNAMICS_SHARE if render else 1.0)
    dynamics = Dynamics(config, cast).to(run.device)
    record = record_fights(libraries, min(max(round(12 * minutes), 4), 900), run.progress)
    train_dynamics(dynamics, record, 60 * minutes, work, run.progress)
    del record

    pack = Pack(work / "pack", cast, config, credits)
    save_pack(pack)
    dynamics.save(pack.folder)
    dynamics = Dynamics.load(pack, run.device)  # measure the weights as they are stored
    accuracy = evaluate(dynamics, libraries, min(max(round(minutes), 1), 7), run.progress)
    if render:
        _paint(replace(run, minutes=run.minutes - minutes), dynamics, render, work, pack.painter_folder)
    _publish(work, run.output)
    return accuracy


def retrain_painter(run: Run, render: Renderer) -> None:
    """Train only the painter of the pack at `run.output`."""
    pack = load_pack(run.output)
    work = _work_folder(run, [cast_to_json(pack.cast), "painter"])
    _paint(run, Dynamics.load(pack, run.device), render, work, replace(pack, folder=work / "pack").painter_folder)
    _publish(work, run.output)


def _paint(run: Run, dynamics: Dynamics, render: Renderer, work: Path, folder: Path) -> None:
    controls, pictures = training_pairs(dynamics, render, min(max(round(14 * run.minutes), 2), 480), work, run.progress)
    train_painter(controls, pictures, 60 * run.minutes, run.device, work, run.progress).save(folder)


def _work_folder(run: Run, inputs: object) -> Path:
    """Named after what is being trained, so that only the same run resumes from it."""
    output = run.output.resolve()
    return output.with_name(f"{output.name}.{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:8]}.work")


def _publish(work: Path, output: Path) -> None:
    for path in sorted((work / "pack").rglob("*.*")):
        write_bytes(output / path.relative_to(work / "pack"), path.read_bytes())
    shutil.rmtree(work)

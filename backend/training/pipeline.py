"""Trains a pack from start to finish. Work in progress lives beside it, so a run can resume and spoils nothing."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from ..dynamics.config import DynamicsConfig
from ..dynamics.networks import Dynamics
from ..errors import PackError
from ..files import write_bytes
from ..observation.embedded_network import PainterNetwork
from ..observation.style import LOOKS_FOLDER
from ..pack import MANIFEST_FILE, PAINTER_FOLDER, Pack, load_pack, save_pack
from ..progress import Progress
from ..world.cast import cast_to_json
from ..world.looks import LOOKS
from . import workers
from .evaluate import Accuracy, evaluate
from .lessons import Renderer, SceneRenderer, fight_lessons, scene_lessons
from .library import Library
from .record import record_fights
from .skins import Skin, generated_skin
from .train_dynamics import train_dynamics
from .train_painter import save_looks, train_painter

_DYNAMICS_SHARE = 0.6  # of the time, when both parts are trained
_PAIRS_PER_MINUTE, _MOST_PAIRS = 8, 600


@dataclass(frozen=True)
class Run:
    output: Path
    minutes: float
    device: torch.device
    progress: Progress
    start: Pack | None = None  # whose weights training begins from


def check_output(output: Path) -> None:
    if output.exists() and not (output / MANIFEST_FILE).exists() and (output.is_file() or any(output.iterdir())):
        raise PackError(f"{output} exists and is not a pack; choose a new or empty folder")


def train_pack(
    run: Run,
    libraries: tuple[Library, ...],
    config: DynamicsConfig,
    render: Renderer | None,
    skins: Sequence[Skin] = (),
) -> Accuracy | None:
    """Train both networks and, given a renderer, the painter. Of several workers, only the first goes on to that."""
    cast, credits = tuple(library.body for library in libraries), tuple(library.credit for library in libraries)
    work = _work_folder(run, [cast_to_json(cast), asdict(config), bool(run.start)])
    minutes = run.minutes * (_DYNAMICS_SHARE if render else 1.0)
    run = replace(run, device=workers.joined(run.device))
    dynamics = Dynamics(config, cast).to(run.device)
    record = record_fights(libraries, min(max(round(12 * minutes), 4), 900), run.progress)
    start = Dynamics.load(run.start, run.device) if run.start and run.start.dynamics == config else None
    train_dynamics(dynamics, record, 60 * minutes, work, run.progress, start)
    del record
    workers.part()
    if not workers.is_first():
        return None

    pack = Pack(work / "pack", cast, config, credits)
    save_pack(pack)
    dynamics.save(pack.folder)
    dynamics = Dynamics.load(pack, run.device)  # measure the weights as they are stored
    accuracy = evaluate(dynamics, libraries, min(max(round(minutes), 1), 7), run.progress)
    if render:
        _paint(replace(run, minutes=run.minutes - minutes), dynamics, skins, render, work)
    elif run.start and run.start.painter_folder.exists() and not (run.output / PAINTER_FOLDER).exists():
        shutil.copytree(run.start.painter_folder, pack.painter_folder, dirs_exist_ok=True)
    _publish(work, run.output)
    return accuracy


def retrain_painter(run: Run, render: Renderer, skins: Sequence[Skin] = ()) -> None:
    """Train only the painter of the pack at `run.output`. Without `skins` it learns the generated bodies."""
    pack = load_pack(run.output)
    work = _work_folder(run, [cast_to_json(pack.cast), "painter", [len(skin.vertices) for skin in skins]])
    _paint(run, Dynamics.load(pack, run.device), skins, render, work)
    _publish(work, run.output)


def teach_scene(run: Run, pack: Pack, render: SceneRenderer, digest: str) -> None:
    """Copy `pack` to `run.output`, with its painter trained further on the scene that has this `digest`."""
    work = _work_folder(run, [cast_to_json(pack.cast), digest])
    lessons, sun = scene_lessons(render, _pairs(run), work, run.progress)
    network, rate = _first_painter(pack, run.device)
    network.sun.copy_(torch.from_numpy(sun))
    train_painter(network, lessons, 60 * run.minutes, rate, work, run.progress)
    for file in (path for path in pack.folder.iterdir() if path.is_file()):
        write_bytes(work / "pack" / file.name, file.read_bytes())
    network.save(work / "pack" / PAINTER_FOLDER)
    save_looks(lessons, ["scene"], work / "pack" / PAINTER_FOLDER)
    _publish(work, run.output)


def _first_painter(start: Pack | None, device: torch.device) -> tuple[PainterNetwork, float]:
    """And the learning rate that suits it."""
    if start and start.painter_folder.exists():
        return PainterNetwork.load(start.painter_folder, device), 1e-3
    return PainterNetwork.untrained().to(device), 2e-3


def _pairs(run: Run) -> int:
    return min(max(round(_PAIRS_PER_MINUTE * run.minutes), 1), _MOST_PAIRS)


def _paint(run: Run, dynamics: Dynamics, skins: Sequence[Skin], render: Renderer, work: Path) -> None:
    skins = skins or [generated_skin(body.skeleton) for body in dynamics.cast]
    lessons = fight_lessons(dynamics, skins, render, _pairs(run), work, run.progress)
    network, rate = _first_painter(run.start, run.device)
    train_painter(network, lessons, 60 * run.minutes, rate, work, run.progress)
    network.save(work / "pack" / PAINTER_FOLDER)
    save_looks(lessons, list(LOOKS), work / "pack" / PAINTER_FOLDER)


def _work_folder(run: Run, inputs: object) -> Path:
    """Named after what is being trained, so that only the same run resumes from it."""
    output = run.output.resolve()
    return output.with_name(f"{output.name}.{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:8]}.work")


def _publish(work: Path, output: Path) -> None:
    if (work / "pack" / PAINTER_FOLDER).exists():
        for look in (output / PAINTER_FOLDER / LOOKS_FOLDER).glob("*.png"):  # the last painter's
            look.unlink()
    for path in sorted((work / "pack").rglob("*.*")):
        write_bytes(output / path.relative_to(work / "pack"), path.read_bytes())
    shutil.rmtree(work)

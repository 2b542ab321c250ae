"""Trains a pack from start to finish. Work in progress lives beside it, so a run can resume and spoils nothing."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from ..errors import warn
from ..files import staged, write_bytes
from ..loading import load_dynamics, load_pair
from ..networks.bodies.config import BodyConfig
from ..networks.bodies.weights import read_weights
from ..networks.dynamics import Dynamics
from ..networks.pair.config import DynamicsConfig
from ..networks.pair.networks import PairNetworks
from ..observation.embedded_network import PainterNetwork
from ..observation.shading.network import LightNetwork
from ..observation.shading.storage import load_network, painter_version, save_painter
from ..observation.style import LOOKS_FOLDER, SCENE_LOOK
from ..pack import MANIFEST_FILE, PAINTER_FOLDER, Pack, TrainedBody, is_pack, load_pack, save_body, save_pack
from ..paper.download import LICENCE
from ..progress import Progress
from ..world.body.bodies import Body, bodies_to_json
from ..world.shots.looks import LOOKS, STAGE_LOOKS
from ..world.state import BODIES
from . import workers
from .bodies.dataset import captured_dataset, record_dataset
from .bodies.first_weights import Earlier, first_networks
from .bodies.learning import learn
from .capture.footage import NO_FOOTAGE, Footage
from .clips.library import Library
from .painter.dataset import Renderer, SceneRenderer, fight_dataset, scene_dataset
from .painter.light_dataset import Example, scene_examples, stage_examples
from .painter.skins import Skin, generated_skin
from .painter.train_light import train_light
from .painter.train_painter import save_looks, train_painter
from .pair.evaluate import Accuracy, accuracy_on, evaluate
from .pair.learning import train_pair
from .pair.recordings.recordings import Recordings, held_out
from .simulator.record import Record, record_fights, record_pieces

_DYNAMICS_SHARE = 0.6  # of the time, when both parts are trained
_PAIRS_PER_MINUTE, _MOST_PAIRS = 8, 600
_CROPS_PER_PAIR = 2  # random stages are rendered at about half the size
_FIRST_RATE, _FURTHER_RATE = 1.5e-3, 1e-3  # of learning, for a new painter and for one that is trained further
_FIGHTS_PER_MINUTE, _FEWEST_FIGHTS, _MOST_FIGHTS = 12, 4, 900  # that the teacher records for a pair's networks
_BOUTS_PER_MINUTE, _MOST_BOUTS = 40, 2000
_SEEDS_PER_WORKER = 10_000
_SAME_REST = 1e-3  # metres


@dataclass(frozen=True)
class Run:
    output: Path
    minutes: float
    device: torch.device
    progress: Progress
    start: Pack | None = None  # whose weights training begins from


def train_pack(
    run: Run,
    libraries: tuple[Library, ...],
    config: DynamicsConfig,
    render: Renderer | None,
    skins: Sequence[Skin] = (),
) -> Accuracy | None:
    """Train both networks and, given a renderer, the painter. Of several workers, only the first goes on to that."""
    cast = tuple(library.body for library in libraries)
    credits = tuple(library.credit for library in libraries)
    work = _work_folder(run, [bodies_to_json(cast), asdict(config), bool(run.start)])
    minutes = run.minutes * (_DYNAMICS_SHARE if render else 1.0)
    pack = Pack(work / "pack", cast, config, credits)
    count = min(max(round(_FIGHTS_PER_MINUTE * minutes), _FEWEST_FIGHTS), _MOST_FIGHTS)
    dynamics = _trained(replace(run, minutes=minutes), pack, lambda: record_fights(libraries, count, run.progress))
    if dynamics is None:
        return None
    accuracy = evaluate(dynamics, libraries, min(max(round(minutes), 1), 7), run.progress)
    if render:
        _paint(replace(run, minutes=run.minutes - minutes, device=dynamics.pair.device), dynamics, skins, render, work)
    elif run.start:
        _keep_painter(run.start, run.output, pack)
    _publish(work, run.output)
    return accuracy


def train_body(run: Run, library: Library, source: Pack, footage: Footage = NO_FOOTAGE) -> None:
    """Add this body to `run.output`, in place of any of its name. A new pack begins as a copy of `source`.

    Of several workers each spars by itself, and only the first writes the pack.
    """
    body, config = library.body, BodyConfig()
    work = _work_folder(run, [body.name, body.described, asdict(config), bool(run.start)])
    device = workers.joined(run.device)
    bouts = min(max(round(_BOUTS_PER_MINUTE * run.minutes), 4), _MOST_BOUTS)
    dataset = record_dataset(library, config, bouts, _SEEDS_PER_WORKER * workers.number(), run.progress)
    networks = first_networks(library, config, _earlier(run.start, body, config)).to(device)
    captured = captured_dataset(library, config, footage)
    learn(networks, body.name, dataset, captured, 60 * run.minutes, work, run.progress)
    workers.wait()
    if not workers.is_first():
        return

    source = load_pack(run.output if is_pack(run.output) else source.folder)  # another run may have added a body
    if not is_pack(run.output):
        _copy_pack(source, work / "pack")
    bodies = {**source.bodies, body.name: TrainedBody(body, config, library.credit)}
    save_pack(pack := replace(source, folder=work / "pack", bodies=bodies))
    save_body(pack, body.name)
    weights = {name: tensor.detach().cpu().half().contiguous() for name, tensor in networks.state_dict().items()}
    write_bytes(pack.weights_of(body.name), safetensors.torch.save(weights))
    _publish(work, run.output)


def _earlier(start: Pack | None, body: Body, config: BodyConfig) -> Earlier | None:
    """The pack's body of that name, if it has one with the same skeleton and networks of the same sizes."""
    known = start.bodies.get(body.name) if start else None
    if not (start and known and known.config == config and known.body.skeleton.names == body.skeleton.names):
        return None
    if not np.allclose(known.body.skeleton.rest, body.skeleton.rest, atol=_SAME_REST):
        return None
    weights = read_weights(start.weights_of(body.name).read_bytes(), config, known.body)
    return Earlier(known.body, {name: torch.from_numpy(array) for name, array in weights.items()})


def _copy_pack(pack: Pack, folder: Path) -> None:
    for file in pack.files:
        write_bytes(folder / file.relative_to(pack.folder), file.read_bytes())


def train_on_takes(run: Run, recordings: Recordings, config: DynamicsConfig) -> Accuracy | None:
    """Train both networks. With enough takes, a few are kept back to measure them on."""
    fights, cast = recordings.fights, recordings.cast
    work = _work_folder(run, [recordings.digest, asdict(config), bool(run.start)])
    pack = Pack(work / "pack", cast, config, ("Learned from takes",) * len(cast), LICENCE * recordings.imported)
    held = held_out(fights)
    learned = [fight for fight in fights if not any(fight is each for each in held)]
    window = config.pose.window
    dynamics = _trained(run, pack, lambda: record_pieces(cast, learned, window, run.progress))
    if dynamics is None:
        return None
    accuracy = accuracy_on(dynamics, measured := held or fights[:3], len(measured), run.progress)
    _keep_painter(run.start or load_pack(), run.output, pack)
    _publish(work, run.output)
    return accuracy


def _trained(run: Run, pack: Pack, recording: Callable[[], Record]) -> Dynamics | None:
    """The networks as they have been stored in `pack`; None for all workers but the first."""
    device = workers.joined(run.device)
    pair = PairNetworks(pack.dynamics, pack.cast).to(device)
    record = recording()
    start = load_pair(run.start, device) if run.start and run.start.dynamics == pack.dynamics else None
    train_pair(pair, record, 60 * run.minutes, pack.folder.parent, run.progress, start)
    workers.part()
    if not workers.is_first():
        return None
    save_pack(replace(pack, bodies=_kept_bodies(run.output)))
    pair.save(pack.folder)
    return Dynamics.of_pair(load_pair(pack, device))


def _kept_bodies(output: Path) -> dict[str, TrainedBody]:
    """A pack that gets a new pair keeps all its bodies."""
    bodies = dict(load_pack(output).bodies) if is_pack(output) else {}
    if bodies.keys() >= set(BODIES):
        warn(
            f"{output} has a monster and a hunter with networks of their own, which play in place of the new pair; "
            "to fight with the pair, train it into a new folder, or replace one of them with --body"
        )
    return bodies


def _keep_painter(source: Pack, output: Path, pack: Pack) -> None:
    if source.painter_folder.exists() and not (output / PAINTER_FOLDER).exists():
        shutil.copytree(source.painter_folder, pack.painter_folder, dirs_exist_ok=True)


def retrain_painter(run: Run, render: Renderer, skins: Sequence[Skin] = ()) -> None:
    """Train only the painter of the pack at `run.output`. Without `skins` it learns the generated bodies."""
    pack = load_pack(run.output)
    work = _work_folder(run, [bodies_to_json(pack.cast), "painter", [len(skin.vertices) for skin in skins]])
    _paint(run, load_dynamics(pack, run.device), skins, render, work)
    _publish(work, run.output)


def teach_scene(run: Run, pack: Pack, render: SceneRenderer, digest: str) -> None:
    """Give `run.output` the painter of `pack`, trained further on the scene that has this `digest`.

    A new pack is otherwise a copy of `pack`. One that exists keeps all else that it has.
    """
    work = _work_folder(run, [bodies_to_json(pack.cast), digest])
    shutil.rmtree(work / "pack", ignore_errors=True)
    if not is_pack(run.output):
        _copy_pack(pack, work / "pack")
    shutil.rmtree(folder := work / "pack" / PAINTER_FOLDER, ignore_errors=True)
    if _painter_version(pack) == 1:
        dataset, sun = scene_dataset(render, _pairs(run), work, run.progress, pack.cast)
        old = PainterNetwork.load(pack.painter_folder, run.device)
        old.sun.copy_(torch.from_numpy(sun))
        train_painter(old, dataset, 60 * run.minutes, _FURTHER_RATE, work, run.progress)
        old.save(folder)
        save_looks(dataset, [SCENE_LOOK], folder)
    else:
        examples, look = scene_examples(render, _pairs(run), work, run.progress)
        save_painter(_trained_light(run, pack, examples, work, vary=False), {SCENE_LOOK: look}, folder)
    _publish(work, run.output)


def _painter_version(pack: Pack | None) -> int:
    """0 if it has no painter."""
    return painter_version(pack.painter_folder) if pack and pack.painter_folder.exists() else 0


def _trained_light(run: Run, start: Pack | None, examples: Sequence[Example], work: Path, vary: bool) -> LightNetwork:
    network, rate = LightNetwork().to(run.device), _FIRST_RATE
    if start and _painter_version(start):
        network, rate = load_network(start.painter_folder, run.device), _FURTHER_RATE
    train_light(network, examples, 60 * run.minutes, rate, work, run.progress, vary)
    return network


def _pairs(run: Run) -> int:
    return min(max(round(_PAIRS_PER_MINUTE * run.minutes), 1), _MOST_PAIRS)


def _paint(run: Run, dynamics: Dynamics, skins: Sequence[Skin], render: Renderer, work: Path) -> None:
    """A painter that is trained further keeps its version."""
    skins = skins or [generated_skin(body.skeleton) for body in dynamics.cast]
    folder = work / "pack" / PAINTER_FOLDER
    if run.start and _painter_version(run.start) == 1:
        dataset = fight_dataset(dynamics, skins, render, _pairs(run), work, run.progress)
        network = PainterNetwork.load(run.start.painter_folder, run.device)
        train_painter(network, dataset, 60 * run.minutes, _FURTHER_RATE, work, run.progress)
        network.save(folder)
        save_looks(dataset, list(LOOKS), folder)
    else:
        examples = stage_examples(dynamics, skins, render, _CROPS_PER_PAIR * _pairs(run), work, run.progress)
        save_painter(_trained_light(run, run.start, examples, work, vary=True), STAGE_LOOKS, folder)


def _work_folder(run: Run, inputs: object) -> Path:
    """Named after what is being trained, so that only the same run resumes from it."""
    output = run.output.resolve()
    return output.with_name(f"{output.name}.{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:8]}.work")


def _publish(work: Path, output: Path) -> None:
    """All that was made arrives, or none of it. The pack's looks stay as they are, but for that of a taught scene."""
    made = work / "pack"
    with staged(output / MANIFEST_FILE) as manifest:
        for path in filter(Path.is_file, made.rglob("*")):
            place = path.relative_to(made)
            is_stock_look = place.parent.name == LOOKS_FOLDER and place.stem != SCENE_LOOK
            if not (is_stock_look and (output / place).exists()):
                (manifest.parent / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, manifest.parent / place)
    shutil.rmtree(work)

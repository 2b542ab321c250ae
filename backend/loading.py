"""Loads a pack's networks, whether they are ours or the paper's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from .bodies.minds import CompiledBody
from .bodies.networks import BodyNetworks
from .dynamics.networks import WEIGHTS_FILE, Dynamics
from .errors import PackError
from .files import read_bytes
from .pack import Pack
from .paper.adapter import PaperDynamics


def load_dynamics(pack: Pack, device: torch.device) -> Dynamics:
    with _reading(pack.folder / WEIGHTS_FILE) as data:
        weights = safetensors.torch.load(data)
        if pack.senses:
            dynamics: Dynamics = PaperDynamics(pack.dynamics, pack.cast, pack.senses, weights)
        else:
            dynamics = Dynamics(pack.dynamics, pack.cast)
            dynamics.load_state_dict(weights)
    for name, trained in pack.bodies.items():
        with _reading(pack.weights_of(name)) as data:
            weights = safetensors.torch.load(data)
            # The compiled networks check no bounds, so the shapes are checked here.
            BodyNetworks(trained.config, trained.body).load_state_dict(weights)
            arrays = {key: value.float().numpy() for key, value in weights.items()}
            dynamics.bodies[name] = CompiledBody(trained.body, trained.config, arrays)
    return dynamics.to(device).eval()


@contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    try:
        yield read_bytes(path, "weights", PackError)
    except (SafetensorError, RuntimeError, TypeError, KeyError, ValueError) as error:
        raise PackError(f"{path} is damaged or belongs to another pack; copy or train the pack again") from error

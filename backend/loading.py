"""Loads a pack's networks, whether they are ours or the paper's."""

import safetensors.torch
import torch
from safetensors import SafetensorError

from .dynamics.networks import WEIGHTS_FILE, Dynamics
from .errors import PackError
from .files import read_bytes
from .pack import Pack
from .paper.adapter import PaperDynamics


def load_dynamics(pack: Pack, device: torch.device) -> Dynamics:
    path = pack.folder / WEIGHTS_FILE
    try:
        weights = safetensors.torch.load(read_bytes(path, "weights", PackError))
        if pack.senses:
            return PaperDynamics(pack.dynamics, pack.cast, pack.senses, weights).to(device).eval()
        dynamics = Dynamics(pack.dynamics, pack.cast)
        dynamics.load_state_dict(weights)
    except (SafetensorError, RuntimeError, TypeError, KeyError, ValueError) as error:
        raise PackError(f"{path} is damaged or belongs to another pack; copy or train the pack again") from error
    return dynamics.to(device).eval()

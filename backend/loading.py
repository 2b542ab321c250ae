"""Loads a pack's networks: each body's own at once and without torch, and the pair's when they are first used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError

from .errors import PackError
from .files import read_bytes
from .hardware import AUTO, CPU
from .networks.bodies.player import CompiledBody
from .networks.bodies.weights import read_weights
from .networks.dynamics import Dynamics
from .networks.pair.config import WEIGHTS_FILE
from .pack import Pack

if TYPE_CHECKING:
    import torch

    from .networks.pair.networks import PairNetworks


def load_dynamics(pack: Pack, device: "str | torch.device" = AUTO) -> Dynamics:
    """Load the pack's networks. `device` is for the pair's and, if it is a card that is named, for crowds.

    Named fighters with networks of their own always play on the CPU.
    """
    name = str(device or AUTO)
    # A device that is missing is refused now, whichever networks will play.
    card = None if name in (AUTO, CPU) else str(_picked(name))
    bodies = {body: _load_body(pack, body) for body in pack.bodies}
    # A script may change its working folder before the pair plays.
    anchored = replace(pack, folder=pack.folder.absolute())
    return Dynamics(pack.dynamics, pack.cast, bodies, partial(_load_pair_on, anchored, name), card)


def load_pair(pack: Pack, device: "torch.device") -> "PairNetworks":
    """Load the networks that play the pack's monster and hunter together, whether they are ours or the paper's."""
    import safetensors.torch

    from .networks.pair.networks import PairNetworks
    from .networks.pair.paper.adapter import PaperPair

    with _reading(pack.folder / WEIGHTS_FILE) as data:
        weights = safetensors.torch.load(data)
        if pack.senses:
            pair: PairNetworks = PaperPair(pack.dynamics, pack.cast, pack.senses, weights)
        else:
            pair = PairNetworks(pack.dynamics, pack.cast)
            pair.load_state_dict(weights)
    return pair.to(device).eval()


def _load_pair_on(pack: Pack, device: str) -> "PairNetworks":
    return load_pair(pack, _picked(device))


def _picked(device: str) -> "torch.device":
    from .devices import pick_device

    return pick_device(device)


def _load_body(pack: Pack, name: str) -> CompiledBody:
    trained = pack.bodies[name]
    with _reading(pack.weights_of(name)) as data:
        weights = read_weights(data, trained.config, trained.body)
        return CompiledBody(trained.body, trained.config, weights)


@contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    try:
        yield read_bytes(path, "weights", PackError)
    except (SafetensorError, RuntimeError, TypeError, KeyError, ValueError) as error:
        raise PackError(f"{path} is damaged or belongs to another pack; copy or train the pack again") from error

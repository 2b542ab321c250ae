"""Picks the torch device, and how many threads work."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

from .errors import MarionetteError

_SMALL_NETWORK = 10_000_000  # parameters


def pick_device(name: str | None = None) -> torch.device:
    """The device called `name`, or else CUDA or MPS when present, or else the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name or "auto", name)
    if wanted not in present:
        raise MarionetteError(f"no device {name!r} on this computer; choose one of: auto, {', '.join(present)}")
    return torch.device(str(wanted))


@cache
def has_quick_bfloat16() -> bool:
    """Whether the CPU has instructions for it, which make training half as fast again. Without them it is slower."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


@contextmanager
def threads_for(network: torch.nn.Module) -> Iterator[int]:
    """Keeps numpy, and torch if the network is small, to one thread. Yields how many there were.

    Handing small products to other threads costs more than it saves, and their spinning slows Blender down.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1 if sum(map(torch.numel, network.parameters())) < _SMALL_NETWORK else before)
    try:
        with _pools().limit(limits=1, user_api="blas"):
            yield before
    finally:
        torch.set_num_threads(before)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()

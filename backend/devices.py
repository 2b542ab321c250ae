"""Picks the torch device."""

import torch

from .errors import MarionetteError


def pick_device(name: str | None = None) -> torch.device:
    """The device called `name`, or else CUDA or MPS when present, or else the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name or "auto", name)
    if wanted not in present:
        raise MarionetteError(f"no device {name!r} on this computer; choose one of: auto, {', '.join(present)}")
    return torch.device(str(wanted))

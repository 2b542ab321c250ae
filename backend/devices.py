"""Picks the torch device, and how many threads work."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import torch

from .errors import MarionetteError
from .hardware import AUTO, one_numpy_thread

_SMALL_NETWORK = 10_000_000  # parameters
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DeviceChoice:
    device: torch.device
    note: str = ""  # why a better device was passed over


def pick_device(name: str | None = None) -> torch.device:
    """As `choose_device`. Its note is logged as a warning, which by default goes to standard error."""
    choice = choose_device(name)
    if choice.note:
        _log.warning(choice.note)
    return choice.device


def choose_device(name: str | None = None) -> DeviceChoice:
    """The device called `name`, or else the first that works of CUDA's, MPS and the CPU.

    A device that was asked for by name and does not work is an error: nobody wants a long job on the CPU unawares.
    """
    present = _present()
    if not name or name == AUTO:
        return _first_that_works(present)
    wanted = "cuda:0" if name == "cuda" else name
    if wanted not in present:
        raise MarionetteError(f"no device {name!r} on this computer; choose one of: auto, {', '.join(present)}")
    if failure := _failure(wanted):
        raise MarionetteError(f"{failure}; choose the device auto or cpu. {_remedy(wanted)}")
    return DeviceChoice(torch.device(wanted))


def _present() -> list[str]:
    """The best first. Where there is a driver, a card that torch does not count is listed, to learn why it is not."""
    cards = torch.cuda.device_count() or int(bool(shutil.which("nvidia-smi")))
    return [*(f"cuda:{index}" for index in range(cards)), *["mps"] * torch.backends.mps.is_available(), "cpu"]


def _first_that_works(present: list[str]) -> DeviceChoice:
    failures = []
    for name in present:
        if not (failure := _failure(name)):
            break
        failures.append(failure)
    note = f"Running on {name}, because {failures[0]}. {_remedy(present[0])}" if failures else ""
    return DeviceChoice(torch.device(name), note)


def _failure(name: str) -> str:
    """Empty if a kernel runs there. torch also counts cards whose driver is too old, or that it has no kernels for."""
    if name == "cpu":
        return ""
    try:
        torch.ones(2, device=name).sum().item()  # reading the result waits for the kernel, and so for its error
    except Exception as error:  # torch has no one class for these: a build without CUDA raises AssertionError
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        return f"torch {torch.__version__} cannot use {name} ({cause})"
    return ""


def _remedy(name: str) -> str:
    if name == "mps":
        return "To use it, update macOS"
    return "To use the card, close programs that fill it, or update its driver and install the backend again"


@cache
def has_quick_bfloat16() -> bool:
    """Whether the CPU has instructions for it, which make training half as fast again. Without them it is slower."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


@contextmanager
def threads_for(network: torch.nn.Module) -> Iterator[None]:
    """Keep numpy to one thread, and torch too if the network is too small to gain from more."""
    before = torch.get_num_threads()
    torch.set_num_threads(1 if sum(map(torch.numel, network.parameters())) < _SMALL_NETWORK else before)
    try:
        with one_numpy_thread():
            yield
    finally:
        torch.set_num_threads(before)

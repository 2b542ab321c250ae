"""Training on several processes or machines, as `accelerate launch` or `torchrun` starts them.

A process that trains alone makes no Accelerator. One would last as long as the process and fix its device, and the
first worker goes on alone to the painter.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.utils import broadcast_object_list, get_cpu_distributed_information
from torch import Tensor, distributed, nn

_accelerator: Accelerator | None = None  # from `joined` until `part`


def is_first() -> bool:
    """Only the first worker writes files."""
    return number() == 0


def number() -> int:
    """This worker's, from 0."""
    return get_cpu_distributed_information().rank


def wait() -> None:
    """Until all workers are here."""
    if _accelerator:
        _accelerator.wait_for_everyone()


def is_alone() -> bool:
    return get_cpu_distributed_information().world_size < 2


def joined(device: torch.device) -> torch.device:
    """Meet the other workers, if there are any. Returns this one's device."""
    global _accelerator
    if is_alone():
        return device
    if _accelerator:
        return _accelerator.device
    on_cards = device.type == "cuda"
    options = [
        InitProcessGroupKwargs(backend="nccl" if on_cards and distributed.is_nccl_available() else "gloo"),
        DistributedDataParallelKwargs(find_unused_parameters=True),  # a loss need not reach every weight
    ]
    _accelerator = Accelerator(cpu=not on_cards, mixed_precision="no", kwargs_handlers=options)
    torch.manual_seed(torch.initial_seed() + _accelerator.process_index)  # each draws other batches
    return _accelerator.device


def part() -> None:
    global _accelerator
    if _accelerator:
        _accelerator.end_training()
        _accelerator = None


@contextmanager
def sharing(network: nn.Module, next_loss: Callable[[], Tensor]) -> Iterator[Callable[[], Tensor]]:
    """Gives `network` the first worker's weights. Yields `next_loss`, with gradients that all workers average."""
    if not _accelerator:
        yield next_loss
        return
    objective = _accelerator.prepare(_Objective(network))
    yield lambda: objective(next_loss)
    _accelerator.free_memory()


def backward(loss: Tensor) -> None:
    if _accelerator:
        _accelerator.backward(loss)
    else:
        loss.backward()


def agreed(value: float) -> float:
    """The first worker's, so that all take the same steps."""
    return broadcast_object_list([value])[0] if _accelerator else value


class _Objective(nn.Module):
    """Gradients are shared only for what happens inside `forward`, and a loss calls several of a network's methods."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, next_loss: Callable[[], Tensor]) -> Tensor:
        return next_loss()

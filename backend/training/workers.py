"""Training on several processes, as `torchrun` or `accelerate launch` starts them. With one, it does nothing."""

import os

import torch
from torch import distributed, nn


def is_first() -> bool:
    """Only the first worker writes files."""
    return os.environ.get("RANK", "0") == "0"


def joined(device: torch.device) -> torch.device:
    """Meet the other workers. Returns this one's device."""
    if int(os.environ.get("WORLD_SIZE", "1")) < 2:
        return device
    if device.type == "cuda":
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo")
    torch.manual_seed(torch.initial_seed() + distributed.get_rank())  # each draws other batches
    return device


def part() -> None:
    if _together():
        distributed.destroy_process_group()


def share_weights(network: nn.Module) -> None:
    for tensor in network.state_dict().values() if _together() else ():
        distributed.broadcast(tensor, 0)


def average_gradients(network: nn.Module) -> None:
    if _together():
        gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
        distributed.all_reduce(total := torch.cat([each.flatten() for each in gradients]))
        for gradient, summed in zip(gradients, total.split([each.numel() for each in gradients]), strict=True):
            gradient.copy_(summed.view_as(gradient) / distributed.get_world_size())


def agreed(value: float) -> float:
    """The first worker's, so that all take the same steps."""
    values = [value]
    if _together():
        distributed.broadcast_object_list(values, 0)
    return values[0]


def _together() -> bool:
    return distributed.is_available() and distributed.is_initialized()

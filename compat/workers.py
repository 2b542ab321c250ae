"""For training loops that share weights and gradients themselves, after `workers.joined`."""

from accelerate.utils import broadcast, reduce
from torch import distributed, nn


def share_weights(network: nn.Module) -> None:
    if _together():
        broadcast(network.state_dict())


def average_gradients(network: nn.Module) -> None:
    if _together():
        for gradient in (weight.grad for weight in network.parameters() if weight.grad is not None):
            gradient.copy_(reduce(gradient, "sum") / distributed.get_world_size())


def _together() -> bool:
    return distributed.is_available() and distributed.is_initialized()

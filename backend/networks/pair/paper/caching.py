"""One of the paper's networks, stepped through a key-value cache as ours are."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ....world.geometry.arrays import Array
from ..decoder import CacheSlots, Decoder
from ..graphs import DeviceCall
from ..transformer import Cache
from .networks import Network


class Cached:
    """From the next row (N, ...) of each of N fights to the network's outputs."""

    def __init__(self, network: Network, decoder: Decoder, count: int) -> None:
        self._network, self._decoder, self._slots = network, decoder, CacheSlots(network.transformer, count)
        self._call = DeviceCall(self._step, network.first.device)

    def __call__(self, rows: Array, caches: Sequence[Cache]) -> Array:
        return self._call(np.column_stack([self._slots.advance(caches), rows]).astype(np.float32))

    def _step(self, inputs: Tensor) -> Tensor:
        tokens = self._network.embed(inputs[:, 1:])
        return self._network.head(self._decoder(tokens, inputs[:, 0].long(), self._slots))


def prime(network: Network, rows: Array, cache: Cache) -> None:
    """Fill an empty cache with rows (T, ...), or with as many of the last as leave room for one more."""
    if len(rows):
        given = torch.from_numpy(rows[1 - network.transformer.config.window :]).to(network.first.device)
        network.transformer.encode(network.embed(given[None]), cache)

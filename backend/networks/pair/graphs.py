"""Calls from arrays to arrays on a torch device. On CUDA the work is captured once, and replayed with one launch."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...world.geometry.arrays import Array

_WARM_UPS = 3


class DeviceCall:
    """`function` takes a float32 tensor of one fixed shape, and must have no effect that repeating it would change."""

    def __init__(self, function: Callable[[Tensor], Tensor], device: torch.device) -> None:
        self._function, self._device = function, device
        self._captured: tuple[torch.cuda.CUDAGraph, Tensor, Tensor] | None = None

    def __call__(self, values: Array) -> Array:
        given = torch.from_numpy(values)
        if self._device.type != "cuda":
            return self._function(given.to(self._device)).cpu().numpy()
        with torch.cuda.device(self._device):
            graph, inputs, outputs = self._captured = self._captured or self._capture(given.to(self._device))
            inputs.copy_(given, non_blocking=True)
            graph.replay()
            return outputs.cpu().numpy()

    def _capture(self, inputs: Tensor) -> tuple[torch.cuda.CUDAGraph, Tensor, Tensor]:
        # cuBLAS sets itself up on first use, which a capture does not allow.
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UPS):
                self._function(inputs)
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # a painter may be at work on another thread
            outputs = self._function(inputs)
        return graph, inputs, outputs

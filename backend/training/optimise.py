"""The training loop that every network shares: a time budget, AdamW, and checkpoints to resume from."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from ..errors import MarionetteError
from ..files import write_bytes
from ..progress import Progress
from . import workers

_CHECKPOINT_SECONDS = 60.0
_WARM_UP_STEPS = 100
_TABLE_BOOST = 4.0  # each row of an embedding table is seldom in a batch, so it takes larger steps


def optimise(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    *,
    name: str,
    seconds: float,
    rate: float,
    checkpoint: Path,
    progress: Progress,
    table_rate: float | None = None,
    kernels: Sequence[nn.Parameter] = (),
) -> None:
    """Train for `seconds` in all, counting those already spent on `checkpoint`.

    `kernels` are the weights of convolutions, with channels last, that Muon trains in place of AdamW.
    """
    spent = workers.agreed(_resume(network, checkpoint))
    parameters = [each for each in network.named_parameters() if all(each[1] is not kernel for kernel in kernels)]
    groups = [
        {"params": [value for key, value in parameters if key.endswith("_table") == table], "peak": peak}
        for table, peak in ((False, rate), (True, _TABLE_BOOST * (table_rate or rate)))
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]
    optimisers: list[torch.optim.Optimizer] = [optimiser]
    if kernels:
        optimisers.append(torch.optim.Muon([{"params": matrices, "peak": rate}], adjust_lr_fn="match_rms_adamw"))
    network.train()
    began, saved, step, average = time.monotonic() - spent, spent, 0, 0.0
    with workers.sharing(network, next_loss) as shared_loss:
        while spent < seconds:
            step += 1
            scale = min(step / _WARM_UP_STEPS, 1.0, (1 - spent / seconds) / 0.7)
            for group in (group for each in optimisers for group in each.param_groups):
                group["lr"] = group["peak"] * scale
            loss = shared_loss()
            average += (loss.item() - average) * max(1 / step, 0.02)
            if not math.isfinite(average):
                raise MarionetteError(
                    f"training {name} diverged; run the command again to resume from the last checkpoint"
                )
            network.zero_grad()
            workers.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for matrix, kernel in zip(matrices, kernels, strict=True):
                matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
            for each in optimisers:
                each.step()
            spent = workers.agreed(time.monotonic() - began)
            if workers.is_first() and (spent - saved > _CHECKPOINT_SECONDS or spent >= seconds):
                _save(network, spent, checkpoint)
                saved = spent
            progress(f"Training {name}: step {step}, loss {average:.4f}", min(spent / seconds, 1.0))
    network.eval()


def _as_matrix(kernel: Tensor) -> Tensor:
    """It shares the kernel's memory."""
    return kernel.movedim(1, -1).view(len(kernel), -1)


def _save(network: nn.Module, spent: float, checkpoint: Path) -> None:
    weights = {key: value.detach().cpu().contiguous() for key, value in network.state_dict().items()}
    write_bytes(checkpoint, safetensors.torch.save({**weights, "seconds": torch.tensor(spent)}))


def _resume(network: nn.Module, checkpoint: Path) -> float:
    if not checkpoint.exists():
        return 0.0
    try:
        weights = safetensors.torch.load(checkpoint.read_bytes())  # a mapped file could not be replaced on Windows
        spent = float(weights.pop("seconds"))
        network.load_state_dict(weights)
    except (safetensors.SafetensorError, RuntimeError, KeyError) as error:
        raise MarionetteError(f"{checkpoint} is from another training run; delete its folder to start anew") from error
    return spent

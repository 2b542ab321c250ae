"""Trains one body's ActionGPT and PoseGPT on its dataset."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ...networks.bodies.networks import ActionGPT, BodyNetworks, PoseGPT
from ...progress import Progress
from ..optimise import optimise
from .dataset import Dataset, Poses
from .first_weights import UNIT

_BATCH, _STEPS = 16, 32
_CAPTURED_WINDOWS = 3  # more in each batch, where there is capture
_CARD_BATCHES = 8  # in one, on a GPU
_POSE_SHARE = 0.75  # of the time
_WARMING_STEPS = 2  # at the start of a window, that have too little past to be learned
_RECALL_NOISE = 0.01


class Rehearsal:
    """Poses to learn, with those that PoseGPT last gave for them.

    As it plays it reads its own last pose, faults and all. So it does here: each window reads what the network gave
    when it last saw those steps, and leaves what it gives now. That costs no second pass.
    """

    def __init__(self, poses: Poses, network: PoseGPT, windows: int) -> None:
        self._poses = poses
        self._windows = windows
        with torch.no_grad():
            device = network.spread.device
            self._given = torch.cat([network.looked_up(bout.to(device)).cpu()[None] for bout in poses.picks])
        self._last_drawn: tuple[Tensor, Tensor] | None = None

    def draw(self, device: torch.device) -> tuple[Poses, Tensor]:
        """Some windows, and the poses that were given on the step before each of their steps."""
        bout, rows = _random_windows(self._poses, self._windows, device)
        self._last_drawn = bout, rows
        poses = Poses(*(getattr(self._poses, name)[bout, rows].to(device) for name in Poses.__annotations__))
        last = self._given[bout, rows - 1].to(device)
        return poses, last + _RECALL_NOISE * torch.randn_like(last)

    def remember(self, given: Tensor) -> None:
        """What the network gave for the windows that were last drawn."""
        assert self._last_drawn is not None
        bout, rows = self._last_drawn
        self._given[bout, rows[:, _WARMING_STEPS:]] = given.detach()[:, _WARMING_STEPS:].cpu()


def learn(
    networks: BodyNetworks,
    name: str,
    dataset: Dataset,
    captured: Poses | None,
    seconds: float,
    work: Path,
    progress: Progress,
) -> None:
    """Train the networks of the body of that `name`, on the device that they are on."""
    device = networks.pose.spread.device

    def next_action_loss() -> Tensor:
        bout, rows = _random_windows(dataset, _BATCH, device)
        return action_loss(networks.action, dataset.map(lambda values: values[bout, rows].to(device)))

    optimise(
        networks.action,
        next_action_loss,
        name=f"the {name}'s ActionGPT",
        seconds=seconds * (1 - _POSE_SHARE),
        rate=3e-3,
        checkpoint=work / "ActionGPT.safetensors",
        progress=progress,
    )

    rehearsals = [Rehearsal(dataset, networks.pose, _BATCH)]
    if captured and captured.pose.shape[1] > _STEPS + 1:
        rehearsals.append(Rehearsal(captured, networks.pose, _CAPTURED_WINDOWS))
    optimise(
        networks.pose,
        lambda: pose_loss(networks.pose, rehearsals),
        name=f"the {name}'s PoseGPT",
        seconds=seconds * _POSE_SHARE,
        rate=2e-3,
        table_rate=3e-4,
        checkpoint=work / "PoseGPT.safetensors",
        progress=progress,
    )


def action_loss(network: ActionGPT, batch: Dataset) -> Tensor:
    scores, move = network(batch.before, batch.seen, batch.chosen, batch.timings, batch.last)
    choosing = batch.odds.sum(-1) > 0
    odds, surprise = batch.odds[choosing], -scores[choosing].log_softmax(-1)
    choice = (odds * (surprise + odds.clamp(min=1e-9).log())).sum() / choosing.sum().clamp(min=1)
    return 0.5 * choice + 20 * ((move - batch.move).abs().sum(-1) * batch.free).mean()


def pose_loss(network: PoseGPT, rehearsals: Sequence[Rehearsal]) -> Tensor:
    """About the joints' error in leg lengths. Errors that change from step to step show as jitter, and count again."""
    batches, last_poses = zip(*(each.draw(network.spread.device) for each in rehearsals), strict=True)
    batch = Poses(*(torch.cat([getattr(each, name) for each in batches]) for name in Poses.__annotations__))
    given = network(batch.picks, batch.inputs, torch.cat(last_poses))
    for rehearsal, own in zip(rehearsals, given.split([len(each.pose) for each in batches]), strict=True):
        rehearsal.remember(own)

    error = (given - batch.pose)[:, _WARMING_STEPS:] / network.spread * UNIT
    weight = batch.weight[:, _WARMING_STEPS:]
    speed_weight = torch.minimum(weight[:, 1:], weight[:, :-1])
    jitter_weight = torch.minimum(weight[:, 2:], weight[:, :-2])
    sizes = _size(error, weight), _size(error.diff(dim=1), speed_weight), _size(error.diff(2, dim=1), jitter_weight)
    return 10 * (sizes[0] + 0.6 * sizes[1] + 0.4 * sizes[2])


def _size(error: Tensor, weight: Tensor) -> Tensor:
    return ((error.square().sum(-1) + 1e-6).sqrt() * weight).mean()


def _random_windows(poses: Poses, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """A bout (B, 1) and its rows (B, STEPS) for each window. None has the first row, which has no pose before it."""
    bouts, steps = poses.pose.shape[:2]
    count *= 1 if device.type == "cpu" else _CARD_BATCHES
    return torch.randint(bouts, (count, 1)), torch.randint(1, steps - _STEPS, (count, 1)) + torch.arange(_STEPS)

"""Trains one body's ActionGPT and PoseGPT on its dataset."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...networks.bodies.config import BodyConfig
from ...networks.bodies.encoding import Knots, pose_levers, pose_numbers
from ...networks.bodies.networks import ActionGPT, BodyNetworks, PoseGPT
from ...progress import Progress
from ..clips.library import Library
from ..optimise import optimise
from .dataset import Dataset

_BATCH, _STEPS = 16, 32
_POSE_SHARE = 0.72  # of the time
_UNIT = 0.02  # of the leg's length: the joint error that is 1 in PoseGPT's last layer


def learn(
    library: Library,
    config: BodyConfig,
    dataset: Dataset,
    seconds: float,
    work: Path,
    device: torch.device,
    progress: Progress,
    start: dict[str, Tensor] | None = None,
) -> BodyNetworks:
    networks = BodyNetworks(config, library.body)
    _start_from_clips(networks.pose, library, config)
    if start:
        networks.load_state_dict(start)
    networks.to(device)
    for name, network, loss, share, rate, table_rate in (
        ("ActionGPT", networks.action, action_loss, 1 - _POSE_SHARE, 3e-3, 3e-3),
        ("PoseGPT", networks.pose, pose_loss, _POSE_SHARE, 2e-3, 3e-4),
    ):
        optimise(
            network,
            partial(lambda loss, network: loss(network, _windows(dataset, device)), loss, network),
            name=f"the {library.body.name}'s {name}",
            seconds=seconds * share,
            rate=rate,
            table_rate=table_rate,
            checkpoint=work / f"{name}.safetensors",
            progress=progress,
        )
    return networks


def action_loss(network: ActionGPT, batch: Dataset) -> Tensor:
    scores, move = network(batch.before, batch.seen, batch.chosen, batch.timings, batch.last)
    choosing = batch.odds.sum(-1) > 0
    odds, surprise = batch.odds[choosing], -scores[choosing].log_softmax(-1)
    choice = (odds * (surprise + odds.clamp(min=1e-9).log())).sum() / choosing.sum().clamp(min=1)
    return 0.5 * choice + 20 * ((move - batch.move).abs().sum(-1) * batch.free).mean()


def pose_loss(network: PoseGPT, batch: Dataset) -> Tensor:
    """About the joints' error in leg lengths. Errors that change from step to step show as jitter, and count again."""
    error = (network(batch.picks, batch.inputs) - batch.pose)[:, 2:] / network.spread * _UNIT
    return 10 * (_size(error) + 0.6 * _size(error.diff(dim=1)) + 0.4 * _size(error.diff(2, dim=1)))


def _size(error: Tensor) -> Tensor:
    return (error.square().sum(-1) + 1e-6).sqrt().mean()


def _windows(dataset: Dataset, device: torch.device) -> Dataset:
    bouts, steps = dataset.pose.shape[:2]
    batch = _BATCH * (1 if device.type == "cpu" else 8)
    bout = torch.randint(bouts, (batch, 1))
    first_row = torch.randint(steps - _STEPS, (batch, 1))
    rows = first_row + torch.arange(_STEPS)
    return dataset.map(lambda values: values[bout, rows].to(device))


@torch.no_grad()
def _start_from_clips(network: PoseGPT, library: Library, config: BodyConfig) -> None:
    """The knots begin as the clips' principal components, so that the time goes into what a table cannot do."""
    skeleton, places = library.body.skeleton, Knots(library.body.actions, config.pose.knots_per_second).places
    spread = torch.from_numpy(_UNIT * skeleton.leg_length / pose_levers(skeleton)).half().float()
    poses = []
    for action, clip in zip(library.body.actions, library.clips, strict=True):
        progress = np.linspace(0, 1, places[action.id][1] + 1)
        poses.append(pose_numbers(skeleton, clip.pose_at(progress), clip.at(clip.contacts, progress)))
    numbers = torch.from_numpy(np.concatenate(poses)) / spread
    left, sizes, right = torch.linalg.svd(numbers - numbers.mean(0), full_matrices=False)
    count = min(len(sizes), config.pose.width)
    shares = sizes[:count].sqrt().clamp(min=1e-3)
    knots = left[:, :count] * shares
    mixing = torch.linalg.qr(torch.randn(config.pose.width, count)).Q.T  # spreads the components over the whole width
    gain = 0.7 / (knots @ mixing).std()
    network.spread.copy_(spread)
    network.knot_table.copy_(gain * knots @ mixing)
    network.direct.weight.copy_((mixing.T @ (shares[:, None] * right[:count])).T / gain)
    network.direct.bias.copy_(numbers.mean(0))
    network.direct.requires_grad_(False)
    network.head.weight.zero_()
    network.head.bias.zero_()

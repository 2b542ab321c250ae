"""Trains ActionGPT and PoseGPT on the simulator's record."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ...devices import has_quick_bfloat16
from ...networks.pair.networks import PairNetworks
from ...networks.pair.steps import ACTION
from ...progress import Progress
from ...world.state import MONSTER, POINTS
from ..optimise import optimise
from ..simulator.record import Record
from ..simulator.simulator import FREE, PINNED
from .inheriting import inherit, new_moves, same_skeleton

_BATCH_STEPS, _RATE = 512, 2e-3
_TUNING_SLOWER = 6  # divides the rate, for networks that start from a pack with the same skeletons
_REFITTING_SLOWER = 1.5  # and from a pack with other skeletons
_POSE_SHARE = 0.7  # of the time
_FAVOURED_SHARE = 0.3  # of each batch, for moves that are being added
_BLIND_SHARE = 0.3  # of the windows hide the last pose. A move that is seen once would be copied from that, and stall
_MONSTER_POINTS = POINTS[MONSTER] - 1


def train_pair(
    pair: PairNetworks,
    record: Record,
    seconds: float,
    work: Path,
    progress: Progress,
    start: PairNetworks | None = None,
) -> None:
    pose_gpt, config = pair.pose_gpt, pair.config
    poses = record.pose.flatten(0, 1)
    # Rounded as they will be stored, so that saving the pack does not shift every joint.
    pose_gpt.mean.copy_(poses.mean(0).half())
    pose_gpt.spread.copy_(poses.std(0).clamp(min=0.05).half())
    if start:
        inherit(pair, start)
    tuning = start is not None and all(map(same_skeleton, pair.cast, start.cast))
    rate = _RATE
    if start:
        rate /= _TUNING_SLOWER if tuning else _REFITTING_SLOWER
    favoured = _steps_with(record, new_moves(pair, start)) if start and tuning else None
    for network, name, loss, window, share in (
        (pair.action_gpt, "ActionGPT", action_loss, config.action.window, 1 - _POSE_SHARE),
        (pose_gpt, "PoseGPT", pose_loss, config.pose.window, _POSE_SHARE),
    ):
        optimise(
            network,
            partial(_next_loss, loss, pair, record, window, favoured),
            name=name,
            seconds=seconds * share,
            rate=rate,
            # A new move lives in its own rows of the tables, and those start from nothing.
            table_rate=_RATE if favoured is not None else rate,
            checkpoint=work / f"{name.removesuffix('GPT').lower()}_gpt.safetensors",
            progress=progress,
        )


def _next_loss(
    loss: Callable[[PairNetworks, Record, Record], Tensor],
    pair: PairNetworks,
    record: Record,
    window: int,
    favoured: Tensor | None,
) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=pair.device.type == "cpu" and has_quick_bfloat16()):
        return loss(pair, *windows(record, window, pair.device, favoured))


def _steps_with(record: Record, moves: list[list[int]]) -> Tensor | None:
    """(K, 2) the fights and steps on which a body plays one of its `moves`; None if there are none."""
    playing = [torch.isin(record.clock[:, :, body, ACTION].long(), torch.tensor(own)) for body, own in enumerate(moves)]
    return found if len(found := torch.stack(playing).any(0).nonzero()) else None


def windows(record: Record, window: int, device: torch.device, favoured: Tensor | None = None) -> tuple[Record, Record]:
    """Random windows, and the same one step later. A share of them lie round `favoured` (K, 2) fights and steps."""
    fights, steps = record.pose.shape[:2]
    batch = max(_BATCH_STEPS // window, 1) * (1 if device.type == "cpu" else 8)
    fight = torch.randint(fights, (batch, 1))
    first = torch.randint(steps - window, (batch, 1))
    if favoured is not None:
        count = round(_FAVOURED_SHARE * batch)
        chosen = favoured[torch.randint(len(favoured), (count,))]
        chosen_fights, chosen_steps = chosen.split(1, dim=1)
        fight[:count] = chosen_fights
        first[:count] = (chosen_steps - window // 2).clamp(0, steps - window - 1)
    rows = first + torch.arange(window + 1)
    both = record.map(lambda values: values[fight, rows].to(device))
    return both.map(lambda values: values[:, :-1]), both.map(lambda values: values[:, 1:])


def _noise(like: Tensor, most: float) -> Tensor:
    """Gaussian noise whose size differs from window to window, up to `most`."""
    return torch.randn_like(like) * most * torch.rand(len(like), *[1] * (like.dim() - 1), device=like.device)


def _unsteady(pair: PairNetworks, before: Record) -> Record:
    """In closed loop the networks read their own errors and the rules' corrections, so they must not lean on them."""
    blind = torch.rand(len(before.pose), 1, 1, device=pair.device) < _BLIND_SHARE
    return replace(
        before,
        pose=torch.where(blind, pair.pose_gpt.mean, before.pose) + _noise(before.pose, 0.6) * pair.pose_gpt.spread,
        clearance=before.clearance * ~blind[..., None] + _noise(before.clearance, 0.2),
        motion=before.motion + _noise(before.motion, 0.01),
    )


def action_loss(pair: PairNetworks, before: Record, now: Record) -> Tensor:
    network, before = pair.action_gpt, _unsteady(pair, before)
    summary = network(before)
    error = (network.root_motion(summary, before, now.clock) - now.motion[..., [0, 2, 3]]).abs().sum(-1)
    loss = 20 * (error * (now.directed != PINNED)).mean()
    logits = network.logits(summary)
    allowed = before.choices.bool().split([scores.shape[-1] for scores in logits], dim=-1)
    for body, (scores, mask) in enumerate(zip(logits, allowed, strict=True)):
        chosen = now.clock[:, :, body, ACTION].long()
        surprise = functional.cross_entropy(scores.masked_fill(~mask, -1e4).transpose(1, 2), chosen, reduction="none")
        loss = loss + 2 * (surprise * (now.directed[..., body] == FREE)).mean()
    return loss


def _recast(steps: Record, monster_feet: int) -> Record:
    """Each window with the next one's hunter. With few takes, one body's action would set the other's pose."""

    def mixed(values: Tensor, split: int) -> Tensor:
        return torch.cat([values[:, :, :split], values[:, :, split:].roll(1, 0)], 2)

    by_body = {name: mixed(getattr(steps, name), 1) for name in ("clock", "motion", "patch", "clearance")}
    return replace(
        steps, **by_body, pose=mixed(steps.pose, 3 * _MONSTER_POINTS), contact=mixed(steps.contact, monster_feet)
    )


def pose_loss(pair: PairNetworks, before: Record, now: Record) -> Tensor:
    before, now = (_recast(each, len(pair.cast[MONSTER].skeleton.legs)) for each in (before, now))
    pose, contact = pair.pose_gpt(_unsteady(pair, before), now.clock, now.motion, now.patch)
    error = (pose - now.pose).unflatten(-1, (-1, 3))
    metres = (error.square().sum(-1) + 1e-6).sqrt()
    # Errors that change from step to step are seen as jitter, so they count again.
    jitter = (error.diff(dim=1).square().sum(-1) + 1e-6).sqrt().mean()
    bodies = metres[..., :_MONSTER_POINTS].mean() + 1.5 * metres[..., _MONSTER_POINTS:].mean()
    return 10 * (bodies + jitter) + 0.3 * functional.binary_cross_entropy_with_logits(contact, now.contact)

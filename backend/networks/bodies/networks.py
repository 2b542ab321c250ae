"""One body's ActionGPT and PoseGPT in torch, for training. `compiled` plays the same weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...world.body.bodies import Body
from ...world.fighters.awareness import AWARENESS_SIZE
from .config import BodyConfig, NetworkSize
from .encoding import MOVE_UNIT, PICKS, ROOT_OUTPUTS, TIMING_SIZE, Knots, pose_input_size, pose_size


class Block(nn.Module):
    """Attention looks a fixed number of steps back, with a learned bias for each, so a cache is a plain ring."""

    def __init__(self, size: NetworkSize) -> None:
        super().__init__()
        self.size = size
        self.lag_table = nn.Parameter(-torch.linspace(0.1, 1.0, size.heads)[:, None] * torch.arange(size.window))
        self.qkv = nn.Linear(size.width, 3 * size.width)
        self.out = nn.Linear(size.width, size.width)
        self.up = nn.Linear(size.width, 2 * size.width)
        self.down = nn.Linear(2 * size.width, size.width)

    def forward(self, x: Tensor) -> Tensor:
        batch, steps, _ = x.shape
        lags = torch.arange(steps, device=x.device)[:, None] - torch.arange(steps, device=x.device)
        unseen = (lags < 0) | (lags >= self.size.window)
        bias = self.lag_table[:, lags.clamp(0, self.size.window - 1)].masked_fill(unseen, -torch.inf)
        query, key, value = self.qkv(_normed(x)).view(batch, steps, 3, self.size.heads, -1).permute(2, 0, 3, 1, 4)
        attended = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1) @ value
        x = x + self.out(attended.transpose(1, 2).reshape(x.shape))
        return x + self.down(functional.silu(self.up(_normed(x))))


class Trunk(nn.Module):
    def __init__(self, size: NetworkSize, body: Body, inputs: int) -> None:
        super().__init__()
        self.knot_table = nn.Parameter(0.1 * torch.randn(Knots(body.actions, size.knots_per_second).count, size.width))
        self.numbers = nn.Linear(inputs, size.width)
        self.blocks = nn.Sequential(*(Block(size) for _ in range(size.layers)))

    def embedded(self, picks: Tensor) -> Tensor:
        rows, weights = picks.reshape(-1, PICKS, 2).unbind(-1)
        mixed = functional.embedding_bag(rows.long(), self.knot_table, mode="sum", per_sample_weights=weights)
        return mixed.view(*picks.shape[:-1], -1)

    def hidden(self, embedded: Tensor, numbers: Tensor) -> Tensor:
        return _normed(self.blocks(embedded + self.numbers(numbers)))


class ActionGPT(Trunk):
    """Scores the next action, and then moves the root for the one that was really chosen. It never sees a joint."""

    def __init__(self, size: NetworkSize, body: Body) -> None:
        super().__init__(size, body, AWARENESS_SIZE)
        self.choices = nn.Linear(size.width, len(body.actions))
        self.root_in = nn.Linear(2 * size.width + AWARENESS_SIZE + TIMING_SIZE, 2 * size.width)
        self.root_middle = nn.Linear(2 * size.width, size.width)
        self.root_out = nn.Linear(size.width, ROOT_OUTPUTS)

    def forward(self, before: Tensor, seen: Tensor, chosen: Tensor, timings: Tensor, last: Tensor) -> list[Tensor]:
        """Scores (B, T, actions) and each root's (x, z, turn), which builds on its `last`."""
        hidden = self.hidden(self.embedded(before), seen)
        x = functional.silu(self.root_in(torch.cat([0.25 * hidden, self.embedded(chosen), seen, timings], -1)))
        steady, timed, kept = self.root_out(functional.silu(self.root_middle(x))).chunk(3, -1)
        return [self.choices(hidden), MOVE_UNIT * (steady + timed * timings[..., :1]) + kept.sigmoid() * last]


class PoseGPT(Trunk):
    """Turns every joint, given the actions that show, their style, the root's motion, the ground and its last pose."""

    spread: Tensor

    def __init__(self, size: NetworkSize, body: Body) -> None:
        super().__init__(size, body, pose_input_size(body.skeleton))
        outputs = pose_size(body.skeleton)
        self.register_buffer("spread", torch.ones(outputs))
        self.direct, self.head = nn.Linear(size.width, outputs), nn.Linear(size.width, outputs)

    def forward(self, picks: Tensor, inputs: Tensor, last_poses: Tensor) -> Tensor:
        embedded = self.embedded(picks)
        numbers = torch.cat([inputs, last_poses - self.spread * self.direct.bias], -1)
        return self.spread * (self.direct(embedded) + self.head(self.hidden(embedded, numbers)))

    def looked_up(self, picks: Tensor) -> Tensor:
        """The poses that the knots give by themselves."""
        return self.spread * self.direct(self.embedded(picks))


class BodyNetworks(nn.Module):
    def __init__(self, config: BodyConfig, body: Body) -> None:
        super().__init__()
        self.action, self.pose = ActionGPT(config.action, body), PoseGPT(config.pose, body)


def _normed(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])

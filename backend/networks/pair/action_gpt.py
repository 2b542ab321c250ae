"""ActionGPT: decides what each body does next and where its root goes. It never sees a joint."""

import torch
from torch import Tensor, nn

from ...world.body.bodies import Bodies
from .config import TransformerConfig
from .embeddings import TERRAIN_WIDTH, ActionEmbedding, TerrainEncoder, scaled_motion
from .features import MOTION_SIZE, OPPONENT_SIZE
from .steps import SPEED, Steps
from .transformer import Cache, Transformer

WEAPON_SIZE = 6
_KNOTS_PER_SECOND = 20


class ActionGPT(nn.Module):
    def __init__(self, config: TransformerConfig, cast: Bodies) -> None:
        super().__init__()
        width, own = config.width, MOTION_SIZE + OPPONENT_SIZE
        self.actions = nn.ModuleList(ActionEmbedding(body.actions, width, _KNOTS_PER_SECOND) for body in cast)
        self.terrain = nn.ModuleList(TerrainEncoder(128) for _ in cast)
        self.numbers = nn.Linear(len(cast) * (own + TERRAIN_WIDTH) + WEAPON_SIZE, width)
        self.transformer = Transformer(config)
        self.choice_heads = nn.ModuleList(
            nn.Linear(width + len(cast) * TERRAIN_WIDTH, len(body.actions)) for body in cast
        )
        self.chosen = nn.ModuleList(ActionEmbedding(body.actions, width, _KNOTS_PER_SECOND) for body in cast)
        self.root_heads = nn.ModuleList(
            nn.Sequential(
                nn.Linear(2 * width + own + TERRAIN_WIDTH, width),
                nn.GELU(),
                nn.Linear(width, width),
                nn.GELU(),
                nn.Linear(width, 3),
            )
            for _ in cast
        )

    def forward(self, before: Steps, cache: Cache | None = None) -> Tensor:
        """A summary (B, T, ...) of the fight up to each step, for `logits` and `root_motion`."""
        terrain = [encode(before.patch[:, :, b], before.clearance[:, :, b]) for b, encode in enumerate(self.terrain)]
        numbers = [scaled_motion(before.motion), 2 * before.opponent.flatten(-2), before.pose[..., -WEAPON_SIZE:]]
        tokens = self.numbers(torch.cat([*numbers, *terrain], dim=-1))
        for body, embed in enumerate(self.actions):
            tokens = tokens + embed(before.clock[:, :, body], blended=False)
        return torch.cat([self.transformer(tokens, cache), *terrain], dim=-1)

    def logits(self, summary: Tensor) -> list[Tensor]:
        """Per body, scores (B, T, actions) for the next step's action."""
        return [head(summary) for head in self.choice_heads]

    def root_motion(self, summary: Tensor, before: Steps, clock: Tensor) -> Tensor:
        """The next (x, z, turn) of each root (B, T, 2, 3), given the actions actually chosen in `clock`."""
        motions = []
        hidden, *terrain = summary.split([self.transformer.config.width, *[TERRAIN_WIDTH] * len(self.terrain)], dim=-1)
        for body, (embed, head) in enumerate(zip(self.chosen, self.root_heads, strict=True)):
            own = [scaled_motion(before.motion[:, :, body, None]), 2 * before.opponent[:, :, body], terrain[body]]
            motion = 0.1 * head(torch.cat([0.25 * hidden, embed(clock[:, :, body], blended=False), *own], dim=-1))
            motions.append(torch.cat([motion[..., :2] * clock[:, :, body, SPEED, None], motion[..., 2:]], dim=-1))
        return torch.stack(motions, dim=2)

"""PoseGPT: given what each body is doing and where its root goes, places every joint."""

import torch
from torch import Tensor, nn

from ...world.body.bodies import Bodies
from ...world.state import POSE_SIZE
from .config import TransformerConfig
from .embeddings import TERRAIN_WIDTH, ActionEmbedding, TerrainEncoder, scaled_motion
from .features import MOTION_SIZE
from .steps import Steps
from .transformer import Cache, Transformer

_KNOTS_PER_SECOND = 30


class PoseGPT(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, config: TransformerConfig, cast: Bodies) -> None:
        super().__init__()
        width = config.width
        self.register_buffer("mean", torch.zeros(POSE_SIZE))
        self.register_buffer("spread", torch.ones(POSE_SIZE))
        self.actions = nn.ModuleList(ActionEmbedding(body.actions, width, _KNOTS_PER_SECOND) for body in cast)
        self.terrain = nn.ModuleList(TerrainEncoder(64) for _ in cast)
        self.last_pose = nn.Linear(POSE_SIZE, width, bias=False)
        self.numbers = nn.Linear(len(cast) * (2 * MOTION_SIZE + TERRAIN_WIDTH), width)
        self.transformer = Transformer(config)
        self.pose_head = nn.Linear(width, POSE_SIZE)
        self.contact_head = nn.Linear(width, sum(len(body.skeleton.legs) for body in cast))

    def forward(
        self, before: Steps, clock: Tensor, motion: Tensor, patch: Tensor, cache: Cache | None = None
    ) -> tuple[Tensor, Tensor]:
        """The pose (B, T, 258) in metres, and a logit per foot for being on the ground.

        `clock`, `motion` and `patch` belong to the step being animated; with the last step's, the pose would lag.
        """
        terrain = [encode(patch[:, :, b], before.clearance[:, :, b]) for b, encode in enumerate(self.terrain)]
        tokens = self.numbers(torch.cat([scaled_motion(motion), scaled_motion(before.motion), *terrain], dim=-1))
        tokens = tokens + 0.25 * self.last_pose((before.pose - self.mean) / self.spread)
        for body, embed in enumerate(self.actions):
            tokens = tokens + embed(clock[:, :, body])
        hidden = self.transformer(tokens, cache)
        return self.mean + self.spread * self.pose_head(hidden), self.contact_head(hidden)

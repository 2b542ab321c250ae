"""Input layers that both networks use."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...world.body.actions.action_set import ActionSet
from ...world.terrain.patch import PATCH_SIZE
from .features import KEY_JOINTS, marked_patch
from .steps import ACTION, AGE, BLEND, OUTGOING, OUTGOING_PROGRESS, PROGRESS, SPEED

TERRAIN_WIDTH = 32
AGE_STEPS = 12  # in which an action stops counting as new


class ActionEmbedding(nn.Module):
    """A learned vector for each action and each knot along it, interpolated because progress is fractional."""

    first_knot: Tensor
    spans: Tensor

    def __init__(self, actions: ActionSet, width: int, knots_per_second: float) -> None:
        super().__init__()
        spans = torch.tensor([math.ceil(action.seconds * knots_per_second) for action in actions])
        self.register_buffer("spans", spans, persistent=False)
        self.register_buffer("first_knot", (spans + 1).cumsum(0) - spans - 1, persistent=False)
        self.action_table = nn.Parameter(0.2 * torch.randn(len(actions), width))
        self.knot_table = nn.Parameter(0.02 * torch.randn(int((spans + 1).sum()), width))
        self.timing = nn.Linear(4, width, bias=False)

    def forward(self, clock: Tensor, blended: bool = True) -> Tensor:
        """(..., 7) to (..., width). Unless `blended`, the action that is fading out is left out."""
        blend = clock[..., BLEND]
        age = clock[..., AGE]
        speed = clock[..., SPEED]
        vector = self._at(clock[..., ACTION], clock[..., PROGRESS])
        if blended:
            outgoing = self._at(clock[..., OUTGOING], clock[..., OUTGOING_PROGRESS])
            vector = torch.lerp(outgoing, vector, blend[..., None])
        timing = torch.stack([1 - blend, 4 * blend * (1 - blend), (-age / AGE_STEPS).exp(), speed.log()], dim=-1)
        return vector + self.timing(timing)

    def _at(self, action: Tensor, progress: Tensor) -> Tensor:
        action = action.long()
        position = progress * self.spans[action]
        below = torch.minimum(position.long(), self.spans[action] - 1)
        knot = self.first_knot[action] + below
        before, after = (functional.embedding(index, self.knot_table) for index in (knot, knot + 1))
        return functional.embedding(action, self.action_table) + torch.lerp(
            before, after, (position - below)[..., None]
        )


class TerrainEncoder(nn.Module):
    """One body's height patch and joint clearances, through a two-layer MLP."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        inputs = 2 * PATCH_SIZE + KEY_JOINTS
        self.mlp = nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, TERRAIN_WIDTH))

    def forward(self, patch: Tensor, clearance: Tensor) -> Tensor:
        marked = torch.from_numpy(marked_patch(patch.float().cpu().numpy())).to(patch)
        return self.mlp(torch.cat([marked, clearance], dim=-1))


def scaled_motion(motion: Tensor) -> Tensor:
    """Root motion (..., 2, 4) as flat numbers of about unit size."""
    return (10 * motion).clamp(-8, 8).flatten(-2)

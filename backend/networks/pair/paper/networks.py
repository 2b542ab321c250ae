"""The paper's ActionGPT and PoseGPT, on our transformer. Both read the same kind of row, one for each step."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ....world.geometry.arrays import Array
from ....world.state import POSE_COLUMNS, ROOT_STEP, ROTATION, STATE_SIZE
from ..config import DynamicsConfig, TransformerConfig
from ..transformer import Transformer
from .features import PaperFeatures

STATE = slice(0, STATE_SIZE)  # normalised
TOKENS, GOALS, HEALTH = (slice(start, start + 2) for start in range(STATE_SIZE, STATE_SIZE + 6, 2))
GROUND = slice(HEALTH.stop, None)
_ROOTS = np.r_[(*ROOT_STEP, *ROTATION)]
_BODY_THEN_ROOTS, _WEAPON = np.r_[POSE_COLUMNS, _ROOTS], POSE_COLUMNS[-6:]


class Network(nn.Module):
    """Its sizes, and which of the optional inputs it has, follow from the shapes of its `weights`."""

    first: Tensor
    second: Tensor

    def __init__(
        self, config: TransformerConfig, senses: PaperFeatures, weights: Mapping[str, Tensor], poses: bool
    ) -> None:
        super().__init__()
        self.actions = nn.ModuleList(nn.Embedding(*weights[f"actions.{body}.weight"].shape) for body in range(2))
        self._patch, self.terrain, ground = senses.side**2, None, 0
        if "terrain.0.weight" in weights:
            hidden, code = len(weights["terrain.0.weight"]), len(weights["terrain.2.weight"])
            self.terrain = nn.Sequential(
                nn.Linear(self._patch, hidden), nn.SiLU(), nn.Linear(hidden, code), nn.LayerNorm(code)
            )
            ground = code + len(senses.key_joints)
        inputs = weights["project.0.weight"].shape[1]
        action_width = sum(weights[f"actions.{b}.weight"].shape[1] for b in range(2))
        self.project = nn.Sequential(nn.Linear(inputs, config.width), nn.LayerNorm(config.width))
        self.transformer = Transformer(config)
        self.head = nn.Linear(config.width, len(weights["head.bias"]))
        # The state's columns that go before the embeddings, and after them.
        first, second = (_BODY_THEN_ROOTS, _WEAPON[:0]) if poses else (_ROOTS, _WEAPON)
        self.register_buffer("first", torch.tensor(first), persistent=False)
        self.register_buffer("second", torch.tensor(second), persistent=False)
        # Only ActionGPT may have more inputs: each body's next action, and then each body's health.
        spare = inputs - len(first) - len(second) - action_width - ground
        self.reads_goals = not poses and spare >= action_width
        if self.reads_goals:
            spare -= action_width
        self.reads_health = not poses and spare == HEALTH.stop - HEALTH.start
        if spare and not self.reads_health:
            raise ValueError(f"a network reads {inputs} numbers, which does not fit its embeddings and the key joints")

    def embed(self, rows: Tensor) -> Tensor:
        tokens = rows[..., TOKENS.start : (GOALS if self.reads_goals else TOKENS).stop].long().unbind(-1)
        actions = [self.actions[column % 2](each) for column, each in enumerate(tokens)]
        parts = [rows.index_select(-1, self.first), *actions, rows.index_select(-1, self.second)]
        if self.terrain:
            parts += [self.terrain(rows[..., GROUND][..., : self._patch]), rows[..., GROUND][..., self._patch :]]
        if self.reads_health:
            parts.append(rows[..., HEALTH])
        return self.project(torch.cat(parts, -1))

    def forward(self, rows: Tensor) -> Tensor:
        """The outputs (N, size) for the last of a window's rows (N, T, ...), all of which are computed again."""
        return self.head(self.transformer(self.embed(rows))[:, -1])


class PaperNetworks(nn.Module):
    """ActionGPT reads rows as they are. PoseGPT reads each with the tokens of the row after it."""

    mean: Tensor
    spread: Tensor

    def __init__(self, config: DynamicsConfig, senses: PaperFeatures, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.config, self.senses = config, senses
        own = [
            {k.partition(".")[2]: v for k, v in weights.items() if k.startswith(name)} for name in ("action.", "pose.")
        ]
        self.action = Network(config.action, senses, own[0], poses=False)
        self.pose = Network(config.pose, senses, own[1], poses=True)
        self.register_buffer("mean", torch.zeros(STATE_SIZE))
        self.register_buffer("spread", torch.ones(STATE_SIZE))
        self.vocabularies = [len(own[0][f"actions.{body}.weight"]) for body in range(2)]
        if [len(own[1][f"actions.{body}.weight"]) for body in range(2)] != self.vocabularies:
            raise ValueError("the two networks know different numbers of actions")
        if self.pose.head.out_features != STATE_SIZE:
            raise ValueError("its PoseGPT does not give the roots")
        try:
            self.load_state_dict(weights)
        except RuntimeError as error:
            raise ValueError(f"its weights do not fit together: {str(error).splitlines()[-1].strip()}") from error
        self._mean, self._spread = self.mean.numpy().copy(), self.spread.numpy().copy()
        self.eval()

    def normalised(self, state: Array) -> Array:
        return (state.astype(np.float32) - self._mean) / (self._spread + np.float32(1e-8))

    def restored(self, normalised: Array) -> Array:
        return normalised * self._spread + self._mean

    @property
    def constant(self) -> Array:
        """The state's columns that never varied in training."""
        return self._spread < 1e-6

    def decided(self, outputs: Array) -> tuple[list[Array], Array]:
        """From ActionGPT's outputs (N, ...): each body's scores, and both bodies' health."""
        monster, hunter, health = np.split(outputs, np.cumsum(self.vocabularies), 1)
        return [monster, hunter], np.clip(health, 0, 1) if health.size else np.ones((len(outputs), 2))

    @staticmethod
    def posed(outputs: Array) -> Array:
        """The normalised states (N, 276) in PoseGPT's outputs."""
        return outputs.take(np.argsort(_BODY_THEN_ROOTS), 1)


def rows_of(normalised: Array, tokens: Array, goals: Array, health: Array, ground: Array) -> Array:
    return np.concatenate([normalised, tokens, goals, health, ground], -1, dtype=np.float32)


def with_tokens(rows: Array, tokens: Array) -> Array:
    rows = rows.copy()
    rows[..., TOKENS] = tokens
    return rows

"""A causal transformer with sinusoidal positions, a bounded window and a key-value cache."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from .config import TransformerConfig


class Cache:
    """One rollout's memory: the window's tokens, and each layer's keys and values for them."""

    def __init__(self, config: TransformerConfig, batch: int, device: torch.device) -> None:
        heads = (batch, config.heads, config.window, config.width // config.heads)
        self.tokens = torch.zeros(batch, config.window, config.width, device=device)
        self.layers = torch.zeros(config.layers, 2, *heads, device=device)
        self.length = 0

    def copy(self) -> "Cache":
        twin = copy.copy(self)
        twin.tokens, twin.layers = self.tokens.clone(), self.layers.clone()
        return twin


class Block(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width, hidden = config.width, config.expansion * config.width
        self.heads = config.heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))

    def forward(self, x: Tensor, memory: Tensor | None, start: int) -> Tensor:
        batch, steps, _ = x.shape
        qkv = self.qkv(self.attention_norm(x)).view(batch, steps, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        query, key, value = qkv.unbind(0)  # (B, H, T, D)
        if memory is not None:
            memory[:, :, :, start : start + steps] = qkv[1:]
            key, value = memory[:, :, :, : start + steps].unbind(0)
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=start == 0)
        x = x + self.attention_out(attended.transpose(1, 2).reshape(x.shape))
        return x + self.mlp(x)


class Transformer(nn.Module):
    positions: Tensor

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        angles = torch.arange(config.window)[:, None] * 1e-4 ** (torch.arange(0, config.width, 2) / config.width)
        waves = [angles.sin(), angles.cos()]
        # Ours are scaled down, so that the pose can pass through the residual stream undisturbed.
        positions = torch.stack(waves, 2).flatten(1) if config.interleaved else 0.25 * torch.cat(waves, 1)
        self.register_buffer("positions", positions, persistent=False)

    def forward(self, tokens: Tensor, cache: Cache | None = None) -> Tensor:
        """Outputs (B, T, width) for a whole window of tokens or, with a cache, for the one next token."""
        if cache is None:
            return self.encode(tokens, None)
        if cache.length == self.config.window:
            # Positions are absolute, so the newer half is encoded again. This falls on fixed step numbers.
            kept, cache.length = cache.tokens[:, cache.length // 2 :].clone(), 0
            self.encode(kept, cache)
        return self.encode(tokens, cache)

    def encode(self, tokens: Tensor, cache: Cache | None) -> Tensor:
        """Several tokens at once need a cache that is empty, or none."""
        start = cache.length if cache else 0
        end = start + tokens.shape[1]
        x = tokens + self.positions[start:end]
        for index, block in enumerate(self.blocks):
            x = block(x, cache.layers[index] if cache else None, start)
        if cache:
            cache.tokens[:, start:end], cache.length = tokens, end
        return self.norm(x)

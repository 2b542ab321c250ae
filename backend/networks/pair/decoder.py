"""A transformer's next token for several fights at once, in memory that never moves, as a captured graph needs."""

import contextlib
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .transformer import Cache, Transformer

Layer = Callable[[Tensor], Tensor]
_LARGE = 2**18  # weights


class Dense:
    """A linear layer with its weight transposed, which is half as fast again for a few rows on a CPU."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight.mT.clone(memory_format=torch.contiguous_format), bias[..., None, :].clone()
        self._product = torch.addmm if weight.ndim == 2 else torch.baddbmm

    @classmethod
    def of(cls, layer: nn.Module) -> "Dense":
        return cls(layer.get_parameter("weight"), layer.get_parameter("bias"))

    @classmethod
    def per_body(cls, layers: Sequence[nn.Module]) -> "Dense":
        """For inputs (bodies, N, size)."""
        return cls(*(torch.stack([layer.get_parameter(name) for layer in layers]) for name in ("weight", "bias")))

    def __call__(self, x: Tensor) -> Tensor:
        return self._product(self.bias, x, self.weight)


class Mlp:
    """Layers with GELU between them. Its constants go into the weights, as torch's own is slow on a few numbers."""

    def __init__(self, layers: Sequence[Dense]) -> None:
        self._first, *self._rest = layers
        for before, after in pairwise(layers):
            for numbers in (before.weight, before.bias, after.weight):
                numbers *= 0.5**0.5

    def __call__(self, x: Tensor) -> Tensor:
        x = self._first(x)
        for layer in self._rest:
            x = layer(x.addcmul_(x, x.erf()))
        return x


def _large(layer: nn.Linear) -> Layer:
    """On a CPU, the time of a large layer goes into reading its weights."""
    weight, bias = layer.weight.detach(), layer.bias.detach()
    if torch.equal(weight, weight.half().float()):  # as in any trained pack, so half the bytes lose nothing
        with contextlib.suppress(AttributeError, RuntimeError):  # only x86 builds of torch have this
            packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
            return lambda x: torch.ops.quantized.linear_dynamic_fp16(x, packed)
    parts = math.gcd(len(bias), 4)  # threads share a batch of products, but not a single row's
    sliced = Dense(weight.view(parts, -1, weight.shape[1]), bias.view(parts, -1))
    return lambda x: sliced(x.expand(parts, -1, -1)).transpose(0, 1).reshape(len(x), -1)


class CacheSlots:
    """Static memory for N caches. A cache moves in when it is stepped, and stays until another needs its place."""

    def __init__(self, transformer: Transformer, count: int) -> None:
        self._transformer, device = transformer, transformer.positions.device
        self.memory = Cache(transformer.config, count, device)
        self.layers = [(both, *both.unbind(0)) for both in self.memory.layers.unbind(0)]
        self._views = [(self.memory.tokens[slot, None], self.memory.layers[:, :, slot, None]) for slot in range(count)]
        self._owners: list[Cache | None] = [None] * count

    def advance(self, caches: Sequence[Cache]) -> list[int]:
        """Put the caches in their slots, each with room for one more token. Returns the positions of those tokens."""
        for slot, (cache, (tokens, layers)) in enumerate(zip(caches, self._views, strict=True)):
            if cache.layers is not layers:
                if (last := self._owners[slot]) and last.layers is layers:
                    last.tokens, last.layers = tokens.clone(), layers.clone()
                cache.tokens, cache.layers = tokens.copy_(cache.tokens), layers.copy_(cache.layers)
                self._owners[slot] = cache
        config = self._transformer.config
        if full := [slot for slot, cache in enumerate(caches) if cache.length == config.window]:
            # Positions are absolute, so the newer half is encoded again. This falls on fixed step numbers.
            fresh = Cache(config, len(full), self.memory.tokens.device)
            self._transformer.encode(self.memory.tokens[full, config.window // 2 :], fresh)
            self.memory.tokens[full], self.memory.layers[:, :, full] = fresh.tokens, fresh.layers
            for slot in full:
                caches[slot].length = fresh.length
        for cache in caches:
            cache.length += 1
        return [cache.length - 1 for cache in caches]


class Decoder:
    def __init__(self, transformer: Transformer) -> None:
        self.transformer, self._heads = transformer, transformer.config.heads
        self._blocks = [_arranged(block) for block in transformer.blocks]
        self._norm = _norm(transformer.norm)
        window, device = transformer.config.window, transformer.positions.device
        self._masks = torch.full((window, window), -torch.inf, device=device).triu(1)[:, None, None]
        self._positions = transformer.positions

    def __call__(self, tokens: Tensor, positions: Tensor, slots: CacheSlots) -> Tensor:
        """Outputs (N, width) for tokens (N, width). Every shape is the same on every step."""
        count, width = tokens.shape
        slots.memory.tokens.scatter_(1, positions.view(count, 1, 1).expand(count, 1, width), tokens[:, None])
        places = positions.view(1, count, 1, 1, 1).expand(2, count, self._heads, 1, width // self._heads)
        x, mask = tokens + self._positions.index_select(0, positions), self._masks.index_select(0, positions)
        for block, (both, keys, values) in zip(self._blocks, slots.layers, strict=True):
            new = block.qkv(torch.layer_norm(x, *block.attention_norm))
            new = new.view(count, 3, self._heads, 1, -1).transpose(0, 1)
            both.scatter_(3, places, new[1:])
            attended = functional.scaled_dot_product_attention(new[0], keys, values, mask)
            x = x + block.attention_out(attended.reshape(count, width))
            x = x + block.mlp(torch.layer_norm(x, *block.mlp_norm))
        return torch.layer_norm(x, *self._norm)


class _FastBlock(NamedTuple):
    """One block of a transformer, with its weights in the form that is quickest for a single step."""

    attention_norm: tuple  # the arguments of `torch.layer_norm`
    qkv: Layer
    attention_out: Layer
    mlp_norm: tuple
    mlp: Layer


def _arranged(block: Any) -> _FastBlock:
    norm, up, _, down = block.mlp
    if up.weight.device.type == "cpu" and up.weight.numel() >= _LARGE:
        qkv, attention_out = _large(block.qkv), _large(block.attention_out)
        mlp = _with_gelu_between(_large(up), _large(down))
    else:
        qkv, attention_out = Dense.of(block.qkv), Dense.of(block.attention_out)
        mlp = Mlp([Dense.of(up), Dense.of(down)])
    return _FastBlock(_norm(block.attention_norm), qkv, attention_out, _norm(norm), mlp)


def _with_gelu_between(first: Layer, second: Layer) -> Layer:
    return lambda x: second(functional.gelu(first(x)))


def _norm(layer: nn.LayerNorm) -> tuple:
    return layer.normalized_shape, layer.weight.detach(), layer.bias.detach(), layer.eps

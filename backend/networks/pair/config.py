"""Sizes of a pair's two networks, and the name of their file. A pack states its own sizes."""

from dataclasses import dataclass

WEIGHTS_FILE = "dynamics.safetensors"


@dataclass(frozen=True)
class TransformerConfig:
    layers: int
    width: int
    heads: int
    window: int  # steps
    expansion: int = 4  # of the feed-forward layer
    interleaved: bool = False  # positions as the paper's checkpoints have them: sine, cosine, sine, at full size


@dataclass(frozen=True)
class DynamicsConfig:
    action: TransformerConfig
    pose: TransformerConfig


PRESETS = {
    "compact": DynamicsConfig(TransformerConfig(2, 128, 4, 16, 3), TransformerConfig(3, 256, 4, 16, 2)),
    "paper": DynamicsConfig(TransformerConfig(4, 256, 4, 512), TransformerConfig(8, 512, 8, 512)),
}

"""The sizes of the release's video transformer, as diffusers' class takes them."""

import json
from typing import Any

import safetensors

from .download import VIDEO_CONFIG, VIDEO_WEIGHTS, Release

WEIGHTS_FILE, CONFIG_FILE = "diffusion_pytorch_model.safetensors", "config.json"
_HEAD_WIDTH, _TEXT_TOKENS = 128, 512  # the base model's, for a download that lacks its configuration


def transformer_sizes(release: Release) -> dict[str, Any]:
    """With `text_len` too. No shape tells that, or the number of heads."""
    with release.reading(VIDEO_WEIGHTS) as path:
        try:
            with safetensors.safe_open(path, "np") as file:
                shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
        except safetensors.SafetensorError as error:
            raise ValueError(error) from error
        width, channels, *patch = shapes["patch_embedding.weight"]
        sizes = {
            "patch_size": patch,
            "in_channels": channels,
            "out_channels": shapes["head.head.weight"][0] // (patch[0] * patch[1] * patch[2]),
            "text_dim": shapes["text_embedding.0.weight"][1],
            "freq_dim": shapes["time_embedding.0.weight"][1],
            "ffn_dim": shapes["blocks.0.ffn.0.weight"][0],
            "num_layers": sum(name.endswith(".ffn.0.weight") for name in shapes),
            "cross_attn_norm": "blocks.0.norm3.weight" in shapes,
        }
    config = {"num_heads": width // _HEAD_WIDTH}
    if release.find(VIDEO_CONFIG) or width % _HEAD_WIDTH:
        with release.reading(VIDEO_CONFIG) as path:
            config = json.loads(path.read_bytes())
            if config["num_heads"] < 1 or width % config["num_heads"]:
                raise ValueError(f"its heads do not divide the weights' width of {width}")
    return sizes | {
        "num_attention_heads": config["num_heads"],
        "attention_head_dim": width // config["num_heads"],
        "eps": config.get("eps", 1e-6),
        "text_len": config.get("text_len", _TEXT_TOKENS),
    }

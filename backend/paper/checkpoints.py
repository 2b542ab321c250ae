"""The release's two checkpoints, as weights under our names. Sizes come from the tensors' shapes."""

import pickle
import re
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..archives import check_zip_file
from ..networks.pair.config import DynamicsConfig, TransformerConfig
from ..networks.pair.paper.features import PaperFeatures
from ..networks.pair.paper.networks import PaperNetworks
from ..world.state import ROOT_STEP
from .download import Release
from .seeds import Seeds

CHECKPOINTS = ("weights/dynamics/action_gpt.pt", "weights/dynamics/pose_gpt.pt")
_HEADS = 8  # the paper's; no shape tells their number
_NAMES = {
    r"m_action_emb\.": "actions.0.",
    r"n_action_emb\.": "actions.1.",
    r"terrain_enc\.": "terrain.",
    r"input_proj\.": "project.",
    r"ln_f\.": "transformer.norm.",
    r"blocks\.(\d+)\.ln1\.": r"transformer.blocks.\1.attention_norm.",
    r"blocks\.(\d+)\.attn\.proj\.": r"transformer.blocks.\1.attention_out.",
    r"blocks\.(\d+)\.ln2\.": r"transformer.blocks.\1.mlp.0.",
    r"blocks\.(\d+)\.mlp\.0\.": r"transformer.blocks.\1.mlp.1.",
    r"blocks\.(\d+)\.mlp\.2\.": r"transformer.blocks.\1.mlp.3.",
}
_OUTPUTS = (("m_action_head", "n_action_head", "hp_head"), ("body_head",))  # the other heads only served training


def read_networks(release: Release, seeds: Seeds, senses: PaperFeatures) -> PaperNetworks:
    sizes, weights = [], {"mean": torch.tensor(seeds.mean), "spread": torch.tensor(seeds.spread)}
    for name, network, outputs in zip(CHECKPOINTS, ("action", "pose"), _OUTPUTS, strict=True):
        with release.reading(name) as path:
            check_zip_file(path)
            try:
                checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            except (pickle.UnpicklingError, RuntimeError) as error:
                raise ValueError("it is cut short, or holds more than weights, which is not safe to load") from error
            theirs, config = _weights(checkpoint), checkpoint.get("config") or {}
            sizes.append(_sizes(theirs, config.get("model", {})))
            weights |= {f"{network}.{key}": each for key, each in _renamed(theirs, sizes[-1], outputs).items()}
            if network == "pose" and config.get("data", {}).get("zero_center_root"):
                weights["mean"][ROOT_STEP[0]] = weights["mean"][ROOT_STEP[1]] = 0.0
    with release.reading(CHECKPOINTS[1]):
        return PaperNetworks(DynamicsConfig(sizes[0], replace(sizes[1], window=sizes[0].window)), senses, weights)


def _weights(checkpoint: dict[str, Any]) -> dict[str, Tensor]:
    """The averaged weights if there are any. Only the plain ones have the buffers."""
    both = (*checkpoint.get("model", {}).items(), *(checkpoint.get("ema") or {}).get("shadow", {}).items())
    return {re.sub(r"^(module\.|_orig_mod\.)+", "", name): tensor for name, tensor in both}


def _sizes(weights: dict[str, Tensor], config: dict[str, Any]) -> TransformerConfig:
    hidden, width = weights["blocks.0.mlp.0.weight"].shape
    layers = sum(name.endswith(".ln1.weight") for name in weights)
    window = weights["pos_enc.pe"].shape[1] if "pos_enc.pe" in weights else int(config["block_size"])
    heads = int(config.get("n_head", _HEADS))
    if heads < 1 or width % heads or window < 2:
        raise ValueError(f"its {heads} heads do not divide its width of {width}, or it has no window")
    return TransformerConfig(layers, width, heads, window, hidden // width, interleaved=True)


def _renamed(theirs: dict[str, Tensor], sizes: TransformerConfig, outputs: tuple[str, ...]) -> dict[str, Tensor]:
    ours = {
        re.sub(pattern, replacement, name): tensor
        for name, tensor in theirs.items()
        for pattern, replacement in _NAMES.items()
        if re.match(pattern, name)
    }
    heads = [head for head in outputs if head != "hp_head" or "hp_head.weight" in theirs]
    for part in ("weight", "bias"):
        ours[f"head.{part}"] = torch.cat([theirs[f"{head}.{part}"] for head in heads])
        for layer in range(sizes.layers):
            three = [theirs[f"blocks.{layer}.attn.{each}.{part}"] for each in ("query", "key", "value")]
            ours[f"transformer.blocks.{layer}.qkv.{part}"] = torch.cat(three)
    if not all(tensor.isfinite().all() for tensor in ours.values()):
        raise ValueError("it has a weight that is not finite")
    return ours

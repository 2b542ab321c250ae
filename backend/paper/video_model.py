"""The release's video model on diffusers' Wan transformer, and its denoising loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from accelerate import init_empty_weights
from diffusers import FlowMatchEulerDiscreteScheduler, WanTransformer3DModel
from diffusers.loaders.single_file_utils import convert_wan_transformer_to_diffusers
from torch import Tensor
from torch.nn import functional

GUIDANCE, STEPS, _SHIFT = 6.0, 40, 5.0


@dataclass(frozen=True)
class VideoModel:
    transformer: Any
    reference: Tensor | None  # the token that fills an extra leading frame; the release leaves that picture empty
    text_tokens: int

    @classmethod
    def load(cls, path: Path, sizes: dict[str, Any], dtype: torch.dtype) -> "VideoModel":
        weights = safetensors.torch.load_file(path)
        weights.pop("ref_conv.weight", None)
        reference = weights.pop("ref_conv.bias", None)
        with init_empty_weights():
            transformer = WanTransformer3DModel(**{name: size for name, size in sizes.items() if name != "text_len"})
        weights = convert_wan_transformer_to_diffusers(weights)
        for name in weights:
            precise = set(name.split(".")) & set(transformer._keep_in_fp32_modules)
            weights[name] = weights[name].to(torch.float32 if precise else dtype)
        try:
            transformer.load_state_dict(weights, assign=True)
        except RuntimeError as error:
            raise ValueError(f"its weights do not fit together: {str(error).splitlines()[-1].strip()}") from error
        return cls(transformer.eval(), reference, sizes["text_len"])

    def predict(self, inputs: Tensor, levels: Tensor, text: Tensor) -> Tensor:
        """The flow for `inputs` (1, C, F, H, W), given a timestep for each token, and text (tokens, width)."""
        dtype = self.transformer.patch_embedding.weight.dtype
        text = functional.pad(text, (0, 0, 0, self.text_tokens - len(text)))[None].to(dtype)
        if (reference := self.reference) is None:
            return self.transformer(inputs.to(dtype), levels[None], text).sample.float()

        def with_reference(module: Any, arguments: Any, tokens: Tensor) -> None:
            tokens[:, :, 0] = reference.to(tokens)[:, None, None]

        # diffusers has no reference input, so a blank frame goes first and its tokens are replaced.
        inputs = functional.pad(inputs, (0, 0, 0, 0, 1, 0)).to(dtype)
        levels = torch.cat([levels.max().expand(len(levels) // (inputs.shape[2] - 1)), levels])
        with self.transformer.patch_embedding.register_forward_hook(with_reference):
            return self.transformer(inputs, levels[None], text).sample[:, :, 1:].float()


@dataclass(frozen=True)
class Step:
    inputs: Tensor
    levels: Tensor
    flows: Tensor  # for the negative text, then the positive
    latents: Tensor  # after the step


def schedule(steps: int, device: torch.device) -> Any:
    """The lowest level is shifted twice, as the release has it."""
    scheduler, lowest = FlowMatchEulerDiscreteScheduler(shift=_SHIFT), _SHIFT * 1e-3 / (1 + (_SHIFT - 1) * 1e-3)
    scheduler.set_timesteps(sigmas=np.linspace(1, lowest, steps).tolist(), device=device)
    return scheduler


def denoising(
    model: VideoModel,
    scheduler: Any,
    noise: Tensor,
    control: Tensor,
    start: Tensor,
    texts: tuple[Tensor, Tensor],
    guidance: float = GUIDANCE,
) -> Iterator[Step]:
    """`start` is the encoded clip of the start picture and grey frames. `texts` are the negative and the positive."""
    _, rows, columns = model.transformer.config.patch_size
    given = torch.zeros_like(noise[:, :1]).expand(-1, 4, -1, -1, -1).clone()
    given[:, :, 0] = 1.0
    latents = torch.where(given[:, :1] > 0, start, noise)
    for level in scheduler.timesteps:
        inputs = torch.cat([latents, control, given, start], 1)
        levels = level * (1 - given[0, 0, :, ::rows, ::columns].flatten())
        flows = torch.cat([model.predict(inputs, levels, text) for text in texts])
        flow = flows[:1] + guidance * (flows[1:] - flows[:1])
        latents = torch.where(given[:, :1] > 0, start, scheduler.step(flow, level, latents).prev_sample)
        yield Step(inputs, levels, flows, latents)

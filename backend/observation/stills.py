"""The stills painter: Stable Diffusion 1.5 or XL under a depth ControlNet. Each frame is painted by itself."""

import json
from typing import Any

import torch
from diffusers import ControlNetModel, StableDiffusionControlNetPipeline, StableDiffusionXLControlNetPipeline
from PIL import Image

from ..errors import ModelError
from ..progress import Progress
from .control import control_frame
from .models import ModelFiles, Needs, fetch, loading, place
from .paint_job import PaintJob, Pictures, RasteriserCache, eight_bit, nearest_multiples, resized
from .style import DEFAULT_PROMPT

_PIPELINES = {
    "StableDiffusionPipeline": StableDiffusionControlNetPipeline,
    "StableDiffusionControlNetPipeline": StableDiffusionControlNetPipeline,
    "StableDiffusionXLPipeline": StableDiffusionXLControlNetPipeline,
    "StableDiffusionXLControlNetPipeline": StableDiffusionXLControlNetPipeline,
}
_STEPS = 25


class StillsPainter:
    def __init__(self, files: list[ModelFiles], needs: Needs, device: torch.device, progress: Progress) -> None:
        (base, control), folders = files, [fetch(each, progress) for each in files]
        progress("Loading the painter", 0.0)
        options = {"torch_dtype": self.dtype(device), "use_safetensors": True, "local_files_only": True}
        with loading(control.name):
            controlnet = ControlNetModel.from_pretrained(folders[1], variant=control.variant, **options)
        with loading(base.name):
            kind = json.loads((folders[0] / "model_index.json").read_bytes())["_class_name"]
            if kind not in _PIPELINES:
                raise ModelError(f"{base.name} is a {kind}; choose a Stable Diffusion 1.5 or XL model for stills")
            self._pipeline = _PIPELINES[kind].from_pretrained(
                folders[0], controlnet=controlnet, variant=base.variant, **options
            )
        if controlnet.config.cross_attention_dim != self._pipeline.unet.config.cross_attention_dim:
            raise ModelError(
                f"the ControlNet {control.name} is for another family than {base.name}; choose one that fits"
            )
        place(self._pipeline, needs, device)

    @staticmethod
    def dtype(device: torch.device) -> torch.dtype:
        return torch.float32 if device.type == "cpu" else torch.float16

    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        pipeline, style, steps = self._pipeline, work.style, work.style.steps or _STEPS
        size = style.size_for(work.shot.aspect, (pipeline.unet.config.sample_size * pipeline.vae_scale_factor) ** 2)
        rasteriser = rasterisers.rasteriser(work.shot, nearest_multiples(size, 8))
        for done, frame in enumerate(work.frames):

            def stepped(_: Any, step: int, level: Any, tensors: dict[str, Any], done: int = done) -> dict[str, Any]:
                work.report(done + min(step + 1, steps) / steps)
                return tensors

            work.report(done)
            result = pipeline(
                prompt=style.prompt or DEFAULT_PROMPT,
                negative_prompt=style.negative_prompt or None,
                image=Image.fromarray(control_frame(rasteriser, work.shot, frame, "depth")),
                width=rasteriser.size[0],
                height=rasteriser.size[1],
                num_inference_steps=steps,
                generator=work.generator(0),  # the same noise on every frame keeps them as alike as they can be
                callback_on_step_end=stepped,
                output_type="np",
            )
            if any(getattr(result, "nsfw_content_detected", None) or ()):
                raise ModelError(f"the model's safety checker blanked frame {frame}; change the prompt or the seed")
            yield frame, resized(eight_bit(result.images[0]), size)

"""The stills painter: Stable Diffusion 1.5 or XL under a depth ControlNet. Each frame is painted by itself."""

import json
import logging
import textwrap
from typing import Any

import numpy as np
import torch
from diffusers import ControlNetModel, StableDiffusionControlNetPipeline, StableDiffusionXLControlNetPipeline
from PIL import Image, ImageDraw

from ..errors import ModelError
from ..progress import Progress
from ..world.geometry.arrays import Array
from .control import control_frame
from .models import ModelFiles, Needs, fetch, loading, needs_of, place
from .paint_job import PaintJob, Pictures, RasteriserCache, eight_bit, nearest_multiples, resized
from .style import DEFAULT_PROMPT

_PIPELINES = {
    "StableDiffusionPipeline": StableDiffusionControlNetPipeline,
    "StableDiffusionControlNetPipeline": StableDiffusionControlNetPipeline,
    "StableDiffusionXLPipeline": StableDiffusionXLControlNetPipeline,
    "StableDiffusionXLControlNetPipeline": StableDiffusionXLControlNetPipeline,
}
_STEPS = 25
_PIXELS, _XL_PIXELS = 512**2, 1024**2  # what the models are trained at
_PIXEL_BYTES = 3100  # the VAE's tensors peak at 3.2 GB while it decodes 1024 x 1024 in float32; the UNet's at a third
_BLANKED = "The model's safety checker blanked frame {frame}. Change the prompt or the seed to paint it."
_NOTICE_COLOUR, _NOTICE_COLUMNS = (255, 0, 255), 32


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

    @classmethod
    def needs(cls, files: list[ModelFiles], device: torch.device, pixels: int | None = None) -> Needs:
        is_xl = any(name.startswith("text_encoder_2/") for name in files[0].sizes)
        pixels = pixels or (_XL_PIXELS if is_xl else _PIXELS)
        return needs_of(files, device, cls.dtype(device), pixels=pixels, pixel_bytes=_PIXEL_BYTES)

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
                controlnet_conditioning_scale=style.control_strength,
                **({} if style.guidance is None else {"guidance_scale": style.guidance}),
            )
            if any(getattr(result, "nsfw_content_detected", None) or ()):
                # A fight often sets it off by mistake, and one frame must not cost the rest of a range.
                logging.getLogger(__name__).warning(message := _BLANKED.format(frame=frame))
                yield frame, _notice(message, size)
            else:
                yield frame, resized(eight_bit(result.images[0]), size)


def _notice(message: str, size: tuple[int, int]) -> Array:
    """A black picture that says why it is black, wherever it is shown: in Blender, in a folder or in a movie."""
    width, height = size
    picture = Image.new("RGB", size)
    lines = textwrap.fill(message, _NOTICE_COLUMNS)
    font_size = max(min(width / 20, height / 6), 1)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, width - 1, height - 1), outline=_NOTICE_COLOUR, width=max(height // 60, 1))
    pen.multiline_text((width / 2, height / 2), lines, "white", anchor="mm", align="center", font_size=font_size)
    return np.array(picture)

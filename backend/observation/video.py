"""The video painter: Wan VACE under a depth video. Each chunk goes on from the last frames of the one before."""

from itertools import groupby
from typing import Any

import torch
from diffusers import AutoencoderKLWan, WanVACEPipeline
from PIL import Image

from ..errors import ModelError
from ..progress import Progress
from ..world.geometry.arrays import Array
from .control import control_frame
from .models import ModelFiles, Needs, fetch, loading, needs_of, place
from .paint_job import PaintJob, Pictures, RasteriserCache, eight_bit, nearest_multiples, resized
from .style import DEFAULT_PROMPT, RELAYED_FRAMES

CHUNK_FRAMES = 81  # what Wan is trained at
# Wan's makers sample it with a negative prompt, and guidance has little to steer away from without one.
NEGATIVE_PROMPT = (
    "low quality, blurry, compression artefacts, overexposed, washed out, frozen frame, text, subtitles, watermark, "
    "distorted anatomy, extra limbs, merged bodies"
)
_PIXELS, _STEPS = 832 * 480, 30
# For each pixel of a chunk: the numbers that VACE 1.3B's transformer holds at its peak, and the control video and its
# mask in float32. The tiled decoder's copies of the video come later, and are smaller.
_PIXEL_ACTIVATIONS, _PIXEL_INPUT_BYTES = 4100, 2 * CHUNK_FRAMES * 3 * 4


class VideoPainter:
    def __init__(self, files: list[ModelFiles], needs: Needs, device: torch.device, progress: Progress) -> None:
        [model], folder = files, fetch(files[0], progress)
        progress("Loading the painter", 0.0)
        options = {"variant": model.variant, "use_safetensors": True, "local_files_only": True}
        with loading(model.name):
            if WanVACEPipeline.load_config(folder)["_class_name"] != WanVACEPipeline.__name__:
                raise ModelError(f"{model.name} is not a Wan VACE model; choose one that is, for video")
            vae = AutoencoderKLWan.from_pretrained(folder, subfolder="vae", torch_dtype=torch.float32, **options)
            self._pipeline = WanVACEPipeline.from_pretrained(folder, vae=vae, torch_dtype=self.dtype(device), **options)
        vae.enable_tiling()  # decoded whole, a chunk of 832 x 480 takes 8 GB, and only after the last step
        place(self._pipeline, needs, device)

    @staticmethod
    def dtype(device: torch.device) -> torch.dtype:
        return torch.float32 if device.type == "cpu" else torch.bfloat16

    @classmethod
    def needs(cls, files: list[ModelFiles], device: torch.device, pixels: int | None = None) -> Needs:
        dtype = cls.dtype(device)
        pixel_bytes = _PIXEL_ACTIVATIONS * dtype.itemsize + _PIXEL_INPUT_BYTES
        return needs_of(files, device, dtype, pixels=pixels or _PIXELS, pixel_bytes=pixel_bytes)

    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        done = 0
        for _, run in groupby(enumerate(work.frames), lambda pair: pair[1] - pair[0]):
            frames = [frame for _, frame in run]
            earlier = [work.painted(frame) for frame in range(frames[0] - RELAYED_FRAMES, frames[0])]
            relayed = [each for each in earlier if each is not None]
            while frames:
                relayed = relayed if len(relayed) == RELAYED_FRAMES else []
                room = CHUNK_FRAMES - len(relayed)
                chunk, frames = frames[:room], frames[room:]
                pictures = self._chunk(work, rasterisers, chunk, relayed, done)
                yield from zip(chunk, pictures, strict=True)
                relayed = [*relayed, *pictures][-RELAYED_FRAMES:]
                done += len(chunk)

    def _chunk(
        self, work: PaintJob, rasterisers: RasteriserCache, frames: list[int], relayed: list[Array], done: int
    ) -> list[Array]:
        pipeline, style, steps = self._pipeline, work.style, work.style.steps or _STEPS
        size = style.size_for(work.shot.aspect, _PIXELS)
        multiple = (
            pipeline.vae_scale_factor_spatial * (pipeline.transformer or pipeline.transformer_2).config.patch_size[1]
        )
        rasteriser = rasterisers.rasteriser(work.shot, nearest_multiples(size, multiple))
        video = [resized(picture, rasteriser.size) for picture in relayed]
        for frame in frames:
            work.report(done)
            video.append(control_frame(rasteriser, work.shot, frame, "depth"))
        video += video[-1:] * (-(len(video) - 1) % pipeline.vae_scale_factor_temporal)  # it takes 4k + 1 frames

        def stepped(_: Any, step: int, level: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            work.report(done + len(frames) * (step + 1) / steps)
            return tensors

        result = pipeline(
            prompt=style.prompt or DEFAULT_PROMPT,
            negative_prompt=style.negative_prompt or NEGATIVE_PROMPT,
            video=[Image.fromarray(picture) for picture in video],
            # Black keeps a frame as it is given. White paints it, and takes what is given as its control.
            mask=[Image.new("L", rasteriser.size, 255 * (index >= len(relayed))) for index in range(len(video))],
            reference_images=None if style.reference is None else [Image.fromarray(style.reference)],
            width=rasteriser.size[0],
            height=rasteriser.size[1],
            num_frames=len(video),
            num_inference_steps=steps,
            generator=work.generator(frames[0]),
            callback_on_step_end=stepped,
            output_type="np",
            conditioning_scale=style.control_strength,
            **({} if style.guidance is None else {"guidance_scale": style.guidance}),
        )
        return [resized(each, size) for each in eight_bit(result.frames[0][len(relayed) :][: len(frames)])]

"""The paper's video model as a painter. Each chunk of it goes on from one picture."""

import json
from itertools import groupby
from typing import Any

import numpy as np
import torch
from diffusers import AutoencoderKLWan, DiffusionPipeline
from torch import Tensor
from transformers import AutoTokenizer, UMT5EncoderModel

from ..errors import ModelError
from ..observation.control import bone_ids, papers_encoding
from ..observation.embedded import EmbeddedPainter
from ..observation.labels import first_labels
from ..observation.models import WORKING_BYTES, ModelFiles, Needs, fetch, loading, needs_of, place
from ..observation.paint_job import PaintJob, Pictures, RasteriserCache, eight_bit, nearest_multiples, resized
from ..observation.raster import Rasteriser
from ..observation.style import PAPER_SIZE, Style
from ..observation.video import CHUNK_FRAMES, VideoPainter
from ..pack import PAINTER_FOLDER
from ..progress import Progress
from ..world.body.skeleton import HIPS, Skeleton
from ..world.geometry.arrays import Array
from ..world.shots.shot import Shot
from ..world.shots.stage import part_in_pair
from .video_files import CONFIG_FILE, WEIGHTS_FILE
from .video_model import GUIDANCE, STEPS, VideoModel, denoising, schedule

# The texts that the model was trained and is sampled with.
PROMPT = (
    "Monster Hunter Wilds video game gameplay, stage 101, hunter appearance id 9 wielding weapon type 4, "
    "fighting monster id 19."
)
NEGATIVE_PROMPT = "色调艳丽，过曝，静态，细节模糊不清，字幕，静止，整体发灰，最差质量，低质量，JPEG压缩残留"  # noqa: RUF001
_GROUND_FROM = 3.0  # metres along the view axis, as in its training frames
# Those frames numbered the bones of fuller skeletons. Per body: from which of the release's numbers on, what is added.
_TRAINING_NUMBERS = ({15: 6, 16: 12, 22: 18, 23: 24}, {13: 9, 14: 15, 18: 24, 19: 30})
_RELEASES_JOINTS = {"Hip", "L_LegU0", "L_Scapula"}


class _Parts(DiffusionPipeline):
    """diffusers has no pipeline for this model. This one only holds its parts, so that they can be offloaded."""

    model_cpu_offload_seq = "text_encoder->transformer->vae"

    def __init__(self, text_encoder: Any, transformer: Any, vae: Any) -> None:
        super().__init__()
        self.register_modules(text_encoder=text_encoder, transformer=transformer, vae=vae)


class PaperPainter:
    WORKING_BYTES = 16 * 10**9  # what the weights leave of the 40 GB that the authors report
    dtype = staticmethod(VideoPainter.dtype)

    def __init__(self, files: list[ModelFiles], needs: Needs, device: torch.device, progress: Progress) -> None:
        (base, own), (parts, folder), dtype = files, [fetch(each, progress) for each in files], self.dtype(device)
        progress("Loading the painter", 0.0)
        options = {"variant": base.variant, "use_safetensors": True, "local_files_only": True}
        with loading(base.name):
            vae = AutoencoderKLWan.from_pretrained(parts / "vae", torch_dtype=torch.float32, **options)
            reader = UMT5EncoderModel.from_pretrained(parts / "text_encoder", dtype=dtype, **options)
            self._tokenizer = AutoTokenizer.from_pretrained(parts / "tokenizer", local_files_only=True)
        with loading(own.name):
            self._model = VideoModel.load(folder / WEIGHTS_FILE, json.loads((folder / CONFIG_FILE).read_bytes()), dtype)
        sizes = self._model.transformer.config
        if (vae.config.z_dim, reader.config.d_model) != (sizes.out_channels, sizes.text_dim):
            raise ModelError(
                f"the VAE and text encoder of {base.name} do not fit the paper's model, which needs "
                f"{sizes.out_channels} latent channels and text {sizes.text_dim} wide; choose Wan 2.2 TI2V 5B"
            )
        self._parts, self._device = _Parts(reader, self._model.transformer, vae), device
        self._embedded = EmbeddedPainter(folder.parent / PAINTER_FOLDER, device)
        self._mean, self._spread = (
            torch.tensor(each, device=device).view(-1, 1, 1, 1)
            for each in (vae.config.latents_mean, vae.config.latents_std)
        )
        vae.enable_tiling()  # decoded whole, a chunk of 1280 x 704 takes 20 GB, and only after the last step
        place(self._parts, needs, device)

    @classmethod
    def needs(cls, files: list[ModelFiles], device: torch.device, pixels: int | None = None) -> Needs:
        usual = PAPER_SIZE[0] * PAPER_SIZE[1]
        pixel_bytes = (cls.WORKING_BYTES - WORKING_BYTES) / usual
        return needs_of(files, device, cls.dtype(device), pixels=pixels or usual, pixel_bytes=pixel_bytes)

    @torch.no_grad()
    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        style = work.style
        size = style.size_for(work.shot.aspect, PAPER_SIZE[0] * PAPER_SIZE[1])
        texts = self._read(style.negative_prompt or NEGATIVE_PROMPT), self._read(style.prompt or PROMPT)
        multiple = self._parts.vae.config.scale_factor_spatial * self._model.transformer.config.patch_size[1]
        done = 0
        for _, run in groupby(enumerate(work.frames), lambda pair: pair[1] - pair[0]):
            frames = [frame for _, frame in run]
            shown, picture = self._start(work, rasterisers, frames[0])
            rasteriser = rasterisers.rasteriser(work.shot, nearest_multiples(size, multiple))
            for first in range(0, len(frames), CHUNK_FRAMES - 1):
                # The release relays a picture one frame later than its control. Here the two stay together.
                chunk = frames[first : first + CHUNK_FRAMES - 1]
                video = self._chunk(work, rasteriser, [shown, *chunk], picture, texts, done)
                pictures = [resized(each, size) for each in video]
                yield from zip(chunk, pictures, strict=True)
                shown, picture, done = chunk[-1], pictures[-1], done + len(chunk)

    def _start(self, work: PaintJob, rasterisers: RasteriserCache, frame: int) -> tuple[int, Array]:
        """The picture to go on from, and the frame that it shows."""
        if frame - 1 in work.shot.views and (before := work.painted(frame - 1)) is not None:
            return frame - 1, before
        if work.style.reference is not None:
            return frame, work.style.reference
        alone = Shot(work.shot.skeletons, work.shot.terrain, {frame: work.shot.views[frame]})
        return next(
            self._embedded.paint(
                PaintJob(alone, [frame], Style(look=work.style.look, seed=work.style.seed)), rasterisers
            )
        )

    def _chunk(
        self,
        work: PaintJob,
        rasteriser: Rasteriser,
        frames: list[int],
        start: Array,
        texts: tuple[Tensor, Tensor],
        done: int,
    ) -> Array:
        """Pictures for all of the frames but the first, which `start` shows."""
        video, ids, steps = [], trained_ids(work.shot.skeletons), work.style.steps or STEPS
        for view in (work.shot.views[frame] for frame in frames):
            work.report(done)
            video.append(papers_encoding(rasteriser.draw(view, tubes=True, ground_from=_GROUND_FROM), view, ids))
        video += video[-1:] * (-(len(video) - 1) % self._parts.vae.config.scale_factor_temporal)  # it takes 4k + 1
        control = self._encoded(pixels := _signed(np.array(video)))
        pixels.zero_()[:, :, :1] = _signed(resized(start, rasteriser.size)[None])
        noise = torch.randn(control.shape, generator=work.generator(frames[1])).to(self._device)
        # As in diffusers' pipelines, 1 or less means no guidance. Taken as it is, 0 would paint the negative prompt.
        guidance = GUIDANCE if work.style.guidance is None else max(work.style.guidance, 1.0)
        scheduler = schedule(steps, self._device)
        loop = denoising(self._model, scheduler, noise, control, self._encoded(pixels), texts, guidance)
        for number, step in enumerate(loop, 1):
            work.report(done + (len(frames) - 1) * number / steps)
            latents = step.latents
        self._parts.maybe_free_model_hooks()
        decoded = self._parts.vae.decode(latents * self._spread + self._mean).sample[0, :, 1 : len(frames)]
        self._parts.maybe_free_model_hooks()
        return eight_bit((decoded.permute(1, 2, 3, 0).cpu().numpy() + 1) / 2)

    def _encoded(self, pixels: Tensor) -> Tensor:
        return (self._parts.vae.encode(pixels.to(self._device)).latent_dist.mode() - self._mean) / self._spread

    def _read(self, text: str) -> Tensor:
        tokens = self._tokenizer([text], max_length=self._model.text_tokens, truncation=True, return_tensors="pt")
        return self._parts.text_encoder(tokens.input_ids.to(self._device)).last_hidden_state[0]


def trained_ids(skeletons: tuple[Skeleton, ...]) -> Array:
    """`bone_ids`, but the release's own bodies get the ids that the model knows their bones by."""
    ids = bone_ids(skeletons, tubes=True)
    if any(set(skeleton.names) >= _RELEASES_JOINTS for skeleton in skeletons):
        for skeleton, label in zip(skeletons, first_labels(skeletons), strict=True):
            added = _TRAINING_NUMBERS[part_in_pair(skeleton)]
            numbers = ids[label + skeleton.flesh] - ids[label + HIPS]
            more = np.array([0, *added.values()])[np.searchsorted(list(added), numbers, side="right")]
            ids[label + skeleton.flesh] = np.minimum(ids[label + skeleton.flesh] + more, 254)
    return ids


def _signed(pictures: Array) -> Tensor:
    """From (F, H, W, 3) in 8 bits to (1, 3, F, H, W) within ±1."""
    return torch.from_numpy(pictures).permute(3, 0, 1, 2)[None].float().div_(127.5).sub_(1)

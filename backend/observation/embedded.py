"""The embedded painter: a small conditional diffusion model that ships in the pack."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from diffusers import DDIMScheduler, UNet2DModel
from torch import Tensor, nn
from torch.nn import functional

from ..errors import PackError
from ..files import read_bytes, staged, write_bytes
from ..world.rotations import Array
from .control import CONTROL_CHANNELS

SIZE = (384, 216)  # what it is trained at
_SHUFFLE = 4  # pixels along each side of one UNet cell
_MULTIPLE = 16  # of the sizes that the UNet takes
_FEATURES = 6  # per pixel; the first three are the underpainting
_DETAIL_GAIN = 4.0  # brings the difference from the underpainting to the scale that the noise schedule expects
_SAMPLING_STEPS = 3
_WEIGHTS_FILE = "painter.safetensors"


class EmbeddedPainter(nn.Module):
    """A per-pixel MLP lays an underpainting, which keeps edges sharp; the UNet diffuses what the picture adds to it."""

    def __init__(self, unet: UNet2DModel, scheduler: DDIMScheduler) -> None:
        super().__init__()
        self.unet, self.scheduler = unet, scheduler
        self.underpainter = nn.Sequential(
            nn.Linear(CONTROL_CHANNELS, 32), nn.SiLU(), nn.Linear(32, 32), nn.SiLU(), nn.Linear(32, _FEATURES)
        )

    @classmethod
    def untrained(cls) -> "EmbeddedPainter":
        unet = UNet2DModel(
            in_channels=(3 + _FEATURES) * _SHUFFLE**2,
            out_channels=3 * _SHUFFLE**2,
            block_out_channels=(48, 48, 64),
            down_block_types=("DownBlock2D",) * 3,
            up_block_types=("UpBlock2D",) * 3,
            layers_per_block=1,
            norm_num_groups=4,
            add_attention=False,
        )
        scheduler = DDIMScheduler(
            beta_schedule="squaredcos_cap_v2", prediction_type="sample", timestep_spacing="trailing", clip_sample=False
        )
        return cls(unet, scheduler)

    def loss(self, control: Tensor, picture: Tensor) -> Tensor:
        """For control frames (B, H, W, C) and their pictures (B, 3, H, W) in -1 to 1."""
        features = self._features(control)
        detail = _DETAIL_GAIN * (picture - features[:, :3].detach())
        time = torch.randint(200, self.scheduler.config.num_train_timesteps, (len(picture),), device=picture.device)
        guess = self._denoise(self.scheduler.add_noise(detail, torch.randn_like(detail), time), time, features)
        return functional.l1_loss(features[:, :3], picture) + functional.smooth_l1_loss(guess, detail, beta=0.1)

    @torch.inference_mode()
    def paint(self, control: Array, seed: int) -> Array:
        """An 8-bit picture (H, W, 3). Frames that share a seed start from the same noise, which keeps them steady."""
        height, width = control.shape[:2]
        padded = np.pad(control, ((0, -height % _MULTIPLE), (0, -width % _MULTIPLE), (0, 0)), mode="edge")
        features = self._features(torch.from_numpy(padded)[None].to(self.unet.device))
        detail = torch.randn(1, 3, *padded.shape[:2], generator=torch.Generator().manual_seed(seed)).to(features.device)
        self.scheduler.set_timesteps(_SAMPLING_STEPS)
        for time in self.scheduler.timesteps:
            step = self.scheduler.step(self._denoise(detail, time, features), time, detail)
            detail = step.prev_sample
        picture = (features[:, :3] + step.pred_original_sample / _DETAIL_GAIN)[0, :, :height, :width]
        if not picture.isfinite().all():
            raise PackError("the painter gave a value that is not finite; copy or train the pack again")
        return (127.5 * (picture.clamp(-1, 1) + 1)).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()

    def _features(self, control: Tensor) -> Tensor:
        return self.underpainter(control).permute(0, 3, 1, 2)

    def _denoise(self, noisy: Tensor, time: Tensor, features: Tensor) -> Tensor:
        cells = functional.pixel_unshuffle(torch.cat([noisy, 2 * features], dim=1), _SHUFFLE)
        return functional.pixel_shuffle(self.unet(cells, time.to(cells.device)).sample, _SHUFFLE)

    def save(self, folder: Path) -> None:
        for part in (self.unet, self.scheduler):
            with staged(folder / part.config_name) as scratch:
                part.to_json_file(scratch)
        weights = {name: tensor.detach().cpu().half().contiguous() for name, tensor in self.state_dict().items()}
        write_bytes(folder / _WEIGHTS_FILE, safetensors.torch.save(weights))

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "EmbeddedPainter":
        if not (folder / _WEIGHTS_FILE).is_file():
            raise PackError(f"the pack {folder.parent} has no painter; train one with: marionette train --only painter")
        try:
            unet, scheduler = (kind.from_config(kind.load_config(folder)) for kind in (UNet2DModel, DDIMScheduler))
            painter = cls(unet, scheduler)
            painter.load_state_dict(safetensors.torch.load(read_bytes(folder / _WEIGHTS_FILE, "painter", PackError)))
        except (safetensors.SafetensorError, OSError, RuntimeError, ValueError) as error:
            raise PackError(f"the painter in {folder} is damaged; copy or train the pack again") from error
        return painter.to(device).eval()

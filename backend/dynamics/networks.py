"""Both networks together, and their place in a pack."""

from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import nn

from ..errors import PackError
from ..files import read_bytes, write_bytes
from ..pack import Pack
from ..world.cast import Cast
from .action_gpt import ActionGPT
from .config import DynamicsConfig
from .interface import Stepping
from .pose_gpt import PoseGPT
from .stepper import Stepper

WEIGHTS_FILE = "dynamics.safetensors"


class Dynamics(nn.Module):
    def __init__(self, config: DynamicsConfig, cast: Cast) -> None:
        super().__init__()
        self.config, self.cast = config, cast
        self._stepper: tuple[list[tuple[int, int]], Stepping] | None = None
        self._add_networks()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def stepper(self) -> Stepping:
        """The weights, arranged for playing. That is done again if they have been trained or moved since."""
        version = [
            (weight.data_ptr(), 0 if weight.is_inference() else weight._version)
            for weight in self.state_dict().values()
        ]
        if self._stepper is None or self._stepper[0] != version:
            self._stepper = version, self._arranged()
        return self._stepper[1]

    def save(self, folder: Path) -> None:
        """Weights are stored as float16, which halves a pack, and computed with as float32."""
        weights = {name: tensor.detach().cpu().half() for name, tensor in self.state_dict().items()}
        write_bytes(folder / WEIGHTS_FILE, safetensors.torch.save(weights))

    @classmethod
    def load(cls, pack: Pack, device: torch.device) -> "Dynamics":
        path = pack.folder / WEIGHTS_FILE
        try:
            weights = safetensors.torch.load(read_bytes(path, "weights", PackError))
            if pack.senses:
                from ..published.adapter import PublishedDynamics  # it needs this module

                return PublishedDynamics(pack.dynamics, pack.cast, pack.senses, weights).to(device).eval()
            dynamics = cls(pack.dynamics, pack.cast)
            dynamics.load_state_dict(weights)
        except (SafetensorError, RuntimeError, TypeError, KeyError, ValueError) as error:
            raise PackError(f"{path} is damaged or belongs to another pack; copy or train the pack again") from error
        return dynamics.to(device).eval()

    def _add_networks(self) -> None:
        self.action_gpt = ActionGPT(self.config.action, self.cast)
        self.pose_gpt = PoseGPT(self.config.pose, self.cast)

    def _arranged(self) -> Stepping:
        return Stepper(self.action_gpt, self.pose_gpt, self.cast)

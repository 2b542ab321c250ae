"""A pair's ActionGPT and PoseGPT together in torch, and their file in a pack."""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from ...files import write_bytes
from ...world.body.bodies import Bodies
from .action_gpt import ActionGPT
from .cached_model import CachedModel
from .config import WEIGHTS_FILE, DynamicsConfig
from .inference import InferenceModel
from .pose_gpt import PoseGPT


class PairNetworks(nn.Module):
    """The two networks that play the monster and the hunter of `cast` together."""

    def __init__(self, config: DynamicsConfig, cast: Bodies) -> None:
        super().__init__()
        self.config, self.cast = config, cast
        self._model: tuple[list[tuple[int, int]], InferenceModel] | None = None
        self._add_networks()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def inference_model(self) -> InferenceModel:
        """The weights, arranged for playing. That is done again if they have been trained or moved since."""
        version = [
            (weight.data_ptr(), 0 if weight.is_inference() else weight._version)
            for weight in self.state_dict().values()
        ]
        if self._model is None or self._model[0] != version:
            self._model = version, self._arranged()
        return self._model[1]

    def save(self, folder: Path) -> None:
        """Weights are stored as float16, which halves a pack, and computed with as float32."""
        weights = {name: tensor.detach().cpu().half() for name, tensor in self.state_dict().items()}
        write_bytes(folder / WEIGHTS_FILE, safetensors.torch.save(weights))

    def _add_networks(self) -> None:
        self.action_gpt = ActionGPT(self.config.action, self.cast)
        self.pose_gpt = PoseGPT(self.config.pose, self.cast)

    def _arranged(self) -> InferenceModel:
        return CachedModel(self.action_gpt, self.pose_gpt, self.cast)

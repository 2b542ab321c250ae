"""Both networks together, and their place in a pack."""

import copy
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from ..bodies.minds import BodyMinds, CompiledBody
from ..bodies.performers import PerformerMinds
from ..files import write_bytes
from ..world.body.bodies import Bodies
from ..world.body.performers.performer import playback_of
from ..world.choreography.choreography import Choreography
from ..world.choreography.fighters import cast_from
from ..world.motion.minds import Minds
from .action_gpt import ActionGPT
from .cached_model import CachedModel
from .config import DynamicsConfig
from .interface import InferenceModel
from .pair_minds import PairMinds
from .pose_gpt import PoseGPT

WEIGHTS_FILE = "dynamics.safetensors"


class Dynamics(nn.Module):
    """The networks of a pack: a pair that play a monster and a hunter together, and each body's own."""

    def __init__(self, config: DynamicsConfig, cast: Bodies) -> None:
        super().__init__()
        self.config, self.cast = config, cast
        self.bodies: dict[str, CompiledBody] = {}
        self._model: tuple[list[tuple[int, int]], InferenceModel] | None = None
        self._add_networks()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def cast_of(self, choreography: Choreography) -> Bodies:
        own = {name: each.body for name, each in self.bodies.items()}
        return cast_from(choreography, own, self.cast)

    def minds_for(self, cast: Bodies) -> Minds:
        if all(body.kind in self.bodies for body in cast):
            minds = PerformerMinds if any(map(playback_of, cast)) else BodyMinds
            return minds([self.bodies[body.kind] for body in cast])
        return PairMinds(self.inference_model(), cast)

    def pair_alone(self) -> "Dynamics":
        """Without the bodies' own networks, so that the pair's play."""
        twin = copy.copy(self)
        twin.bodies = {}
        return twin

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

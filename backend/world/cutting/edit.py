"""The result of cutting a take: its shots, each with a camera. Positions are in metres, in the state's axes."""

from dataclasses import dataclass

from ..geometry.arrays import Array
from ..shots.camera import Camera
from .setups import Kind


@dataclass(frozen=True, eq=False)
class CameraShot:
    frames: tuple[int, int]  # the first and the last scene frame
    kind: Kind
    subjects: tuple[str, ...]  # the fighters' names
    eyes: Array  # (F, 3) on each of its frames
    aims: Array  # (F, 3) the camera looks at these, and is upright
    degrees: float  # the vertical field of view

    def cameras(self, aspect: float) -> list[Camera]:
        """Return its camera on each of its frames."""
        return [Camera.looking(eye, aim, aspect, self.degrees) for eye, aim in zip(self.eyes, self.aims, strict=True)]


@dataclass(frozen=True)
class Edit:
    shots: tuple[CameraShot, ...]  # in order. They tile the frames that the user's own cameras do not cover
    warnings: tuple[str, ...]  # where no camera could keep the rules

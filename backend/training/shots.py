"""Shots for the painter to learn from: moments of simulated fights, each with a camera."""

from dataclasses import dataclass

import numpy as np

from ..files import pack_arrays, unpack_arrays
from ..world.camera import Camera, follow_cameras
from ..world.rotations import UP, yaw_matrix
from ..world.take import Take


@dataclass(frozen=True)
class Shots:
    take: Take
    frames: list[int]
    cameras: list[Camera]
    size: tuple[int, int]

    def to_bytes(self) -> bytes:
        arrays = {
            name: np.array([getattr(camera, name) for camera in self.cameras]) for name in ("eye", "axes", "projection")
        }
        take = np.frombuffer(self.take.to_bytes(), np.uint8)
        return pack_arrays({**arrays, "take": take, "frames": self.frames, "size": self.size})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Shots":
        arrays = unpack_arrays(data)
        cameras = [Camera(*row) for row in zip(arrays["eye"], arrays["axes"], arrays["projection"], strict=True)]
        return cls(
            Take.from_bytes(arrays["take"].tobytes()),
            arrays["frames"].tolist(),
            cameras,
            tuple(arrays["size"].tolist()),
        )


def choose_shots(take: Take, count: int, size: tuple[int, int], seed: int) -> Shots:
    """Half through the follow camera, and half from anywhere that an animator might put one."""
    random, aspect = np.random.default_rng(seed), size[0] / size[1]
    following = follow_cameras(
        tuple(body.scene_points for body in take.bodies), take.terrain, take.choreography.fps, aspect
    )
    rows = np.linspace(0, len(take.frames) - 1, count).astype(int)
    cameras = [following[row] for row in rows]
    for index in range(1, count, 2):
        target = take.bodies[random.integers(2)].scene_points[rows[index], 0] + random.uniform(0.9, 1.8) * UP
        distance = np.exp(random.uniform(np.log(4), np.log(20)))
        eye = target + distance * (yaw_matrix(random.uniform(0, 2 * np.pi))[:, 2] + random.uniform(-0.05, 0.6) * UP)
        eye[1] = np.fmax(eye[1], take.terrain.ground(eye, eye[1]).height + 1.2)
        cameras[index] = Camera.looking(eye, target, aspect, random.uniform(22, 50))
    return Shots(take, take.frames[rows].tolist(), cameras, size)

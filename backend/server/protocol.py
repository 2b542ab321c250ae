"""What the add-on and the backend send each other. Requests are .npz archives of arrays, never paths."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import BackendError
from ..files import pack_arrays, unpack_arrays
from ..world.camera import Camera
from ..world.choreography import Choreography
from ..world.choreography_file import parse_choreography
from ..world.take import Take
from ..world.terrain import Terrain

TOKEN_VARIABLE = "MARIONETTE_TOKEN"
MAX_REQUEST_BYTES = 512 * 2**20
QUEUED, RUNNING, DONE, FAILED, CANCELLED = "queued", "running", "done", "failed", "cancelled"
_FRAMES = ("keep_from", "drive_from")


@dataclass(frozen=True)
class Revision:
    """What a simulation needs besides keys and ground."""

    sources: Mapping[str, Take] = field(default_factory=dict)  # by the names in the locks
    base: Take | None = None  # whose rows are kept as far as they can be
    keep_from: int | None = None  # the frame from which they are kept again
    drive_from: int | None = None


def simulate_request(choreography: Choreography, terrain: Terrain, revision: Revision | None = None) -> bytes:
    revision = revision or Revision()
    arrays: dict[str, Any] = {"choreography": json.dumps(choreography.to_json()), **terrain.to_arrays()}
    arrays |= {name: frame for name in _FRAMES if (frame := getattr(revision, name)) is not None}
    takes = {
        f"source_{number}": take.to_arrays(with_terrain=False) for number, take in enumerate(revision.sources.values())
    }
    if revision.sources:
        arrays["source_names"] = json.dumps(list(revision.sources))
    if revision.base:
        takes["base"] = revision.base.to_arrays(with_terrain=revision.base.terrain.digest != terrain.digest)
    return pack_arrays(arrays | {name: np.frombuffer(pack_arrays(take), np.uint8) for name, take in takes.items()})


def read_simulate_request(data: bytes) -> tuple[Choreography, Terrain, Revision]:
    try:
        arrays = unpack_arrays(data)
        terrain = Terrain.from_arrays(arrays) if "terrain_vertices" in arrays else Terrain.flat()
        names = json.loads(str(arrays.get("source_names", "[]")))

        def take(name: str) -> Take:
            return Take.from_bytes(arrays[name].tobytes(), f"the request's {name}", terrain)

        revision = Revision(
            {str(name): take(f"source_{number}") for number, name in enumerate(names)},
            take("base") if "base" in arrays else None,
            *(int(arrays[name]) if name in arrays else None for name in _FRAMES),
        )
        return parse_choreography(json.loads(str(arrays["choreography"]))), terrain, revision
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise _malformed(error) from error


def paint_request(take: bytes, terrain: Terrain, frame: int, camera: Camera | None) -> bytes:
    view = {"eye": camera.eye, "axes": camera.axes, "projection": camera.projection} if camera else {}
    return pack_arrays({"take": np.frombuffer(take, np.uint8), "frame": frame, **terrain.to_arrays(), **view})


def read_paint_request(data: bytes) -> tuple[Take, int, Camera | None]:
    try:
        arrays = unpack_arrays(data)
        terrain = Terrain.from_arrays(arrays) if "terrain_vertices" in arrays else None
        camera = None
        if "eye" in arrays:
            shapes = {"eye": (3,), "axes": (3, 3), "projection": (4, 4)}
            camera = Camera(*(arrays[name].astype(float).reshape(shape) for name, shape in shapes.items()))
        return Take.from_bytes(arrays["take"].tobytes(), terrain=terrain), int(arrays["frame"]), camera
    except (ValueError, KeyError, TypeError) as error:
        raise _malformed(error) from error


def _malformed(error: Exception) -> BackendError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    return BackendError(f"the request is malformed: {cause}; see docs/backend.md for its arrays")

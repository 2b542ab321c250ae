"""What the add-on and the backend send each other. Requests are .npz archives of arrays, never paths."""

import json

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


def simulate_request(choreography: Choreography, terrain: Terrain) -> bytes:
    return pack_arrays({"choreography": json.dumps(choreography.to_json()), **terrain.to_arrays()})


def read_simulate_request(data: bytes) -> tuple[Choreography, Terrain]:
    try:
        arrays = unpack_arrays(data)
        terrain = Terrain.from_arrays(arrays) if "terrain_vertices" in arrays else Terrain.flat()
        return parse_choreography(json.loads(str(arrays["choreography"]))), terrain
    except (ValueError, KeyError, RecursionError) as error:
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

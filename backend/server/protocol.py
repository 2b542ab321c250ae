"""What the add-on and the backend send each other. Requests are .npz archives of arrays, never paths."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..archives import pack_arrays, unpack_arrays
from ..errors import BackendError
from ..observation.style import Style
from ..world.choreography.checked_json import decoded
from ..world.choreography.choreography import Choreography
from ..world.choreography.file import parse_choreography
from ..world.exchange.sound import Sound
from ..world.geometry.arrays import Array
from ..world.shots.camera import Camera
from ..world.shots.shot import CAMERA_SHAPES, Shot
from ..world.take.take import Take
from ..world.terrain.terrain import Terrain

PROTOCOL, PROTOCOL_HEADER = 1, "Marionette-Protocol"  # a backend serves its own protocol and all earlier ones
TOKEN_VARIABLE = "MARIONETTE_TOKEN"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
MAX_REQUEST_BYTES = 512 * 2**20
MAX_SEEDS = 16
QUEUED, RUNNING, DONE, FAILED, CANCELLED = "queued", "running", "done", "failed", "cancelled"
_FRAMES = ("keep_from", "drive_from")


@dataclass(frozen=True)
class Revision:
    """What a simulation needs besides keys and ground."""

    sources: Mapping[str, Take] = field(default_factory=dict)  # by the names in the locks
    base: Take | None = None  # whose rows are kept as far as they can be
    keep_from: int | None = None  # the frame from which they are kept again
    drive_from: int | None = None
    seeds: tuple[int, ...] = ()  # of variations
    lean: bool = False  # the reply is compressed, and has no terrain
    driven: str | None = None  # the name of the fighter to drive; by default the first hunter
    known_battle: str | None = None  # the key of one that the client holds, which a reply then leaves out


SimulateRequest = tuple[Choreography, Terrain, Revision]


@dataclass(frozen=True)
class PaintRequest:
    shot: Shot
    frames: Sequence[int]
    style: Style
    painted: Mapping[int, bytes] = field(default_factory=dict)  # earlier PNG files, for a video to go on from

    def to_arrays(self) -> dict[str, Any]:
        arrays = {
            **self.shot.to_arrays(),
            "wanted": np.array(self.frames),
            "style": json.dumps(self.style.to_json()),
        }
        arrays |= {f"painted_{frame}": np.frombuffer(png, np.uint8) for frame, png in self.painted.items()}
        return arrays if self.style.reference is None else {**arrays, "reference": self.style.reference}


@dataclass(frozen=True)
class MovieRequest:
    pictures: Sequence[bytes]  # PNG files
    fps: float
    lossless: bool
    sound: Sound | None = None


def simulate_request(choreography: Choreography, terrain: Terrain, revision: Revision | None = None) -> bytes:
    return pack_arrays(simulate_arrays(choreography, terrain, revision or Revision()))


def simulate_arrays(choreography: Choreography, terrain: Terrain, revision: Revision) -> dict[str, Any]:
    arrays: dict[str, Any] = {"choreography": json.dumps(choreography.to_json()), **terrain.to_arrays()}
    arrays |= {name: frame for name in _FRAMES if (frame := getattr(revision, name)) is not None}
    arrays |= {"seeds": np.array(revision.seeds, np.int64), "lean": revision.lean}
    arrays |= {"driven": revision.driven} if revision.driven else {}
    arrays |= {"known_battle": revision.known_battle} if revision.known_battle else {}
    takes = {f"source_{number}": take for number, take in enumerate(revision.sources.values())}
    if revision.sources:
        arrays["source_names"] = json.dumps(list(revision.sources))
    if revision.base:
        takes["base"] = revision.base
        if revision.base.terrain.digest != terrain.digest:
            arrays |= {f"base_{name}": array for name, array in revision.base.terrain.to_arrays().items()}
    for name, take in takes.items():
        arrays[name] = np.frombuffer(take.stored or pack_arrays(take.to_arrays(with_terrain=False)), np.uint8)
    return arrays


def read_simulate_request(data: bytes) -> SimulateRequest:
    with _request(data) as arrays:
        terrain = Terrain.from_arrays(arrays) if "terrain_vertices" in arrays else Terrain.flat()
        names = json.loads(str(arrays.get("source_names", "[]")))
        seeds = tuple(map(int, arrays.get("seeds", ())))
        if len(seeds) > MAX_SEEDS or not all(0 <= seed < 2**32 for seed in seeds):
            raise ValueError(f"it may have up to {MAX_SEEDS} seeds, from 0 to {2**32 - 1}")

        def take(name: str) -> Take:
            own = {
                key.removeprefix(f"{name}_"): each for key, each in arrays.items() if key.startswith(f"{name}_terrain")
            }
            ground = Terrain.from_arrays(own) if own else terrain
            return Take.from_arrays(
                unpack_arrays(arrays[name].tobytes(), 4 * MAX_REQUEST_BYTES), f"the request's {name}", ground
            )

        revision = Revision(
            {str(name): take(f"source_{number}") for number, name in enumerate(names)},
            take("base") if "base" in arrays else None,
            **{name: int(arrays[name]) for name in _FRAMES if name in arrays},  # type: ignore[arg-type]
            seeds=seeds,
            lean=bool(arrays.get("lean", False)),
            driven=str(arrays["driven"]) if "driven" in arrays else None,
            known_battle=str(arrays["known_battle"]) if "known_battle" in arrays else None,
        )
        return parse_choreography(decoded(str(arrays["choreography"]))), terrain, revision


def paint_request(take: bytes, terrain: Terrain, frame: int, camera: Camera | None) -> bytes:
    """The short form: one frame of a take."""
    view = vars(camera) if camera else {}
    return pack_arrays({"take": np.frombuffer(take, np.uint8), "frame": frame, **terrain.to_arrays(), **view})


def read_paint_request(data: bytes) -> PaintRequest:
    with _request(data) as arrays:
        style = Style.from_json(json.loads(str(arrays.get("style", "{}"))), arrays.get("reference"))
        if "take" in arrays:
            terrain = Terrain.from_arrays(arrays) if "terrain_vertices" in arrays else None
            take = Take.from_arrays(unpack_arrays(arrays["take"].tobytes(), 4 * MAX_REQUEST_BYTES), terrain=terrain)
            frames, cameras = [int(arrays["frame"])], None
            if "eye" in arrays:
                camera = Camera(*(arrays[name].astype(float).reshape(shape) for name, shape in CAMERA_SHAPES.items()))
                cameras = [camera] * len(take.frames)
            return PaintRequest(Shot.of_take(take, frames, cameras), frames, style)
        shot, frames = Shot.from_arrays(arrays), sorted(set(map(int, arrays["wanted"])))
        if not frames or not set(frames) <= set(shot.views):
            raise ValueError("it wants no frame, or one that it has no geometry for")
        painted = {int(name[8:]): png.tobytes() for name, png in arrays.items() if name.startswith("painted_")}
        return PaintRequest(shot, frames, style, painted)


def read_movie_request(data: bytes) -> MovieRequest:
    with _request(data) as arrays:
        count = max(sum(name.startswith("picture_") for name in arrays), 1)
        fps = float(arrays["fps"])
        if not 1 <= fps <= 1000:
            raise ValueError("its fps is not from 1 to 1000")
        pictures = [arrays[f"picture_{n}"].tobytes() for n in range(count)]
        sound = Sound.from_wav(arrays["sound"].tobytes()) if "sound" in arrays else None
        return MovieRequest(pictures, fps, bool(arrays.get("lossless")), sound)


@contextmanager
def _request(data: bytes) -> Iterator[dict[str, Array]]:
    try:
        yield unpack_arrays(data, MAX_REQUEST_BYTES)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise BackendError(f"the request is malformed: {cause}; docs/reference/backend.md lists its arrays") from error

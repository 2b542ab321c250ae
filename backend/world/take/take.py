"""A take: one simulated fight, with everything that report, export and paint need. It is stored, never re-derived."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...archives import pack_arrays, unpack_arrays
from ...errors import MarionetteError, TakeError
from ...files import read_bytes, write_bytes
from ..body.bodies import Bodies, bodies_from_json, bodies_to_json
from ..body.bridge import Pose
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..choreography.file import parse_choreography
from ..geometry.arrays import Array
from ..state import BODIES, HUNTER, JOINTS, POINTS, POSE_SIZE, STATE_SIZE
from ..terrain.terrain import Terrain

TAKE_VERSION = 1
LIKELIEST = 4
TERRAIN_MARGIN = 100.0  # metres of terrain kept around the fight


@dataclass(frozen=True)
class FighterMotion:
    """One body's part of a take. Points include the weapon's."""

    points: Array  # (T, P, 3) per step
    planted: Array  # (T, legs)
    scene_points: Array  # (F, P, 3) per scene frame
    scene_pose: Pose


@dataclass(frozen=True)
class NetworkOutputs:
    """What the networks wanted on each step, before keys and rules had their say."""

    raw_pose: Array  # (T, 258)
    likeliest: Array  # (T, 2, LIKELIEST) action ids
    chances: Array  # (T, 2, LIKELIEST); all 0 on a step that has no choice to make


@dataclass(frozen=True, eq=False)
class Take:
    choreography: Choreography
    cast: Bodies
    terrain: Terrain
    state: Array  # (T, 276)
    origins: Array  # (2, 3) the roots before row 0
    actions: Array  # (T, 2) ids
    progress: Array  # (T, 2) through those actions, 0 to 1
    frames: Array  # (F,)
    bodies: tuple[FighterMotion, ...]
    network_outputs: NetworkOutputs | None = None
    stored: bytes = field(default=b"", init=False, repr=False)  # an edited copy does not inherit them

    def row_of(self, frame: int) -> int:
        if not self.frames[0] <= frame <= self.frames[-1]:
            span = f"{self.frames[0]} to {self.frames[-1]}"
            raise TakeError(f"frame {frame} is outside the take; choose frames from {span}")
        return int(frame - self.frames[0])

    def action_names(self, frame: int) -> list[str]:
        """What each body is doing on a scene frame."""
        ids = self.actions[int(self.choreography.step_at(frame))]
        return [body.actions.find(int(number)).name for body, number in zip(self.cast, ids, strict=True)]

    def to_bytes(self, with_terrain: bool = True) -> bytes:
        return pack_arrays(self.to_arrays(with_terrain), compress=True)

    def to_arrays(self, with_terrain: bool = True) -> dict[str, Any]:
        meta = {"version": TAKE_VERSION, "choreography": self.choreography.to_json(), **bodies_to_json(self.cast)}
        arrays = {name: getattr(self, name) for name in ("state", "origins", "actions", "progress", "frames")}
        for name, joints, body in zip(BODIES, JOINTS, self.bodies, strict=True):
            arrays |= {
                name: body.points[:, :joints],
                f"planted_{name}": body.planted,
                f"scene_{name}": body.scene_points[:, :joints],
                f"scene_hips_{name}": body.scene_pose.hips,
                f"scene_rotations_{name}": body.scene_pose.rotations,
            }
        hunter = self.bodies[HUNTER]
        arrays["weapon"], arrays["scene_weapon"] = (
            p[:, JOINTS[HUNTER] :] for p in (hunter.points, hunter.scene_points)
        )
        arrays |= vars(self.network_outputs) if self.network_outputs else {}
        terrain = self.terrain.to_arrays() if with_terrain else {}
        return {**arrays, **terrain, "meta": json.dumps(meta)}

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the take", terrain: Terrain | None = None) -> "Take":
        """`terrain` is for a take that was stored without its own."""
        with _reading(source):
            return cls.from_arrays(unpack_arrays(data), source, terrain)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], source: str = "the take", terrain: Terrain | None = None) -> "Take":
        with _reading(source):
            meta = json.loads(str(arrays["meta"]))
            if meta["version"] > TAKE_VERSION:
                raise TakeError(
                    f"{source} has version {meta['version']}, newer than this release; update Marionette Fights"
                )
            if terrain is None or "terrain_vertices" in arrays:
                terrain = Terrain.from_arrays(arrays)
            return _read(arrays, meta, terrain)

    def stored_as(self, data: bytes) -> "Take":
        """Remembers the bytes that it was read from, so that it can be stored or sent without being packed again."""
        object.__setattr__(self, "stored", data)
        return self


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except TakeError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, MarionetteError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise TakeError(f"{source} is not a readable take: {cause}; simulate it again") from error


def near_terrain(terrain: Terrain, bodies: Sequence[Array]) -> Terrain:
    """What a take keeps of it, given each body's points on every step."""
    return terrain.cropped(np.concatenate([points[:, ROOT] for points in bodies]), TERRAIN_MARGIN)


def save_take(take: Take, path: Path) -> None:
    write_bytes(path, take.to_bytes())


def load_take(path: Path) -> Take:
    return Take.from_bytes(read_bytes(path, "take", TakeError), str(path))


def _read(arrays: dict[str, Array], meta: dict, terrain: Terrain) -> Take:
    choreography, cast = parse_choreography(meta["choreography"]), bodies_from_json(meta)
    steps, frames = choreography.steps, choreography.frames[1] - choreography.frames[0] + 1

    def array(name: str, *shape: int) -> Array:
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"its array {name!r} is not {' x '.join(map(str, shape))} finite numbers")
        return arrays[name]

    def points(prefix: str, body: int, rows: int) -> Array:
        weapon = [array(f"{prefix}weapon", rows, 2, 3)] if body == HUNTER else []
        return np.concatenate([array(prefix + BODIES[body], rows, JOINTS[body], 3), *weapon], axis=1)

    bodies = []
    for index, body in enumerate(cast):
        scene = points("scene_", index, frames)
        hips = array(f"scene_hips_{body.name}", frames, 3)
        pose = Pose(scene[:, ROOT], hips, array(f"scene_rotations_{body.name}", frames, POINTS[index], 4))
        planted = array(f"planted_{body.name}", steps, len(body.skeleton.legs)).astype(bool)
        bodies.append(FighterMotion(points("", index, steps), planted, scene, pose))
    choices = (array(name, steps, len(BODIES), LIKELIEST) for name in ("likeliest", "chances"))
    return Take(
        choreography,
        cast,
        terrain,
        array("state", steps, STATE_SIZE),
        array("origins", 2, 3),
        array("actions", steps, 2),
        array("progress", steps, 2),
        array("frames", frames),
        tuple(bodies),
        NetworkOutputs(array("raw_pose", steps, POSE_SIZE), *choices) if "raw_pose" in arrays else None,
    )

"""A shot: all the geometry of some frames, and a camera for each. It comes from a take or from armatures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import TakeError
from ..body.skeleton import ROOT, Skeleton
from ..choreography.choreography import MAX_FIGHTERS
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from
from ..measures.surface import steps_of
from ..state import BODIES
from ..take.take import Take
from ..terrain.terrain import Terrain
from .camera import Camera
from .dust import NO_DUST, PUFF_NUMBERS, dust_on
from .follow_camera import follow_cameras
from .scenery import Scenery, scenery_from_arrays, scenery_to_arrays
from .shoulder_camera import shoulder_cameras
from .take_scenery import scenery_on

WIDESCREEN = 16 / 9
_USUAL_HEIGHT = 2.6  # metres of the tallest fighter, for which the follow camera has its distances
_AHEAD = 5.0  # metres to the point that the shoulder camera looks at, behind a fighter without an enemy
CAMERA_SHAPES = {"eye": (3,), "axes": (3, 3), "projection": (4, 4)}


@dataclass(frozen=True)
class View:
    """One frame. Bones need not be rigid, so an animator's corrections survive as they are."""

    points: tuple[Array, ...]  # per body (P, 3)
    turns: tuple[Array, ...]  # per body (P, 3, 3), from the rest pose into the world
    camera: Camera
    scenery: Scenery = field(default_factory=Scenery)
    dust: Array = field(default_factory=NO_DUST.copy)  # (K, PUFF_NUMBERS)

    def to_bytes(self) -> bytes:
        """Equal for views that differ by no more than rounding."""
        parts = (*self.points, *self.turns, *vars(self.camera).values(), self.dust)
        rounded = np.round(np.concatenate([part.ravel() for part in parts]) * 1e4).astype(np.int64)
        return rounded.tobytes() + self.scenery.to_bytes()


@dataclass(frozen=True, eq=False)
class Shot:
    skeletons: tuple[Skeleton, ...]
    terrain: Terrain
    views: dict[int, View]  # by scene frame, in order

    @classmethod
    def of_take(
        cls, take: Take, frames: Sequence[int] | None = None, cameras: Sequence[Camera] | None = None
    ) -> "Shot":
        """Make a shot of the take's `frames`. `cameras` has one for every frame of the take; by default they follow."""
        frames = take.frames.tolist() if frames is None else frames
        rows = np.array([take.row_of(frame) for frame in frames])
        cameras = cameras or following(take)
        skeletons = tuple(body.skeleton for body in take.cast)
        points = zip(*(body.scene_points[rows] for body in take.bodies), strict=True)
        turns = (body.scene_turns(skeleton, rows) for skeleton, body in zip(skeletons, take.bodies, strict=True))
        views = (
            View(own, turned, cameras[row], scenery_on(take, frame), dust_on(take, frame))
            for frame, row, own, turned in zip(frames, rows, points, zip(*turns, strict=True), strict=True)
        )
        return cls(skeletons, take.terrain.still, dict(zip(frames, views, strict=True)))

    @property
    def first(self) -> int:
        return next(iter(self.views))

    @property
    def aspect(self) -> float:
        projection = self.views[self.first].camera.projection
        return float(projection[1, 1] / projection[0, 0])

    def with_views(self, views: Sequence[View]) -> "Shot":
        return replace(self, views=dict(enumerate(views)))

    def without_scenery(self) -> "Shot":
        return replace(self, views={frame: replace(view, scenery=Scenery()) for frame, view in self.views.items()})

    def to_arrays(self) -> dict[str, Any]:
        views = self.views.values()
        arrays = {name: np.array([getattr(view.camera, name) for view in views]) for name in CAMERA_SHAPES}
        for index, name in enumerate(_array_names(len(self.skeletons))):
            arrays[f"points_{name}"] = np.array([view.points[index] for view in views])
            arrays[f"turns_{name}"] = np.array([view.turns[index] for view in views], np.float32)
        arrays |= scenery_to_arrays([view.scenery for view in views])
        if any(counts := [len(view.dust) for view in views]):
            arrays |= {"dust": np.concatenate([view.dust for view in views]), "dust_counts": np.array(counts)}
        skeletons = json.dumps([skeleton.to_json() for skeleton in self.skeletons])
        return {**arrays, **self.terrain.to_arrays(), "frames": np.array(list(self.views)), "skeletons": skeletons}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Shot":
        """Raises KeyError, TypeError or ValueError for arrays that do not fit."""
        frames = [int(frame) for frame in arrays["frames"]]
        skeletons = tuple(map(Skeleton.from_json, json.loads(str(arrays["skeletons"]))))

        def array(name: str, *shape: int) -> Array:
            if not np.isfinite(arrays[name]).all():
                raise TakeError("a bone or the camera has a place that is not a finite number; check its keys")
            return arrays[name].astype(float).reshape(len(frames), *shape)

        if not frames or frames != sorted(set(frames)):
            raise ValueError("the frames are missing or out of order")
        if not 1 <= len(skeletons) <= MAX_FIGHTERS:
            raise ValueError(f"it has {len(skeletons)} skeletons, and not 1 to {MAX_FIGHTERS}")
        bodies = list(zip(_array_names(len(skeletons)), (len(each.names) for each in skeletons), strict=True))
        points = zip(*(array(f"points_{name}", count, 3) for name, count in bodies), strict=True)
        turns = zip(*(array(f"turns_{name}", count, 3, 3) for name, count in bodies), strict=True)
        cameras = map(Camera, *(array(name, *shape) for name, shape in CAMERA_SHAPES.items()))
        scenery = scenery_from_arrays(arrays, len(frames), len(skeletons))
        views = map(View, points, turns, cameras, scenery, _dust_from(arrays, len(frames)))
        return cls(skeletons, Terrain.from_arrays(arrays), dict(zip(frames, views, strict=True)))


def following(take: Take, aspect: float = WIDESCREEN, shoulder: bool = False) -> list[Camera]:
    """The follow camera on every frame of the take: ours or, with `shoulder`, the paper's."""
    timing = take.choreography
    if shoulder:
        return shoulder_cameras(*_over_the_shoulder(take), take.terrain.still, timing.fps, aspect)
    size = max(body.skeleton.height for body in take.cast) / _USUAL_HEIGHT if timing.fighters else 1.0
    points = tuple(body.scene_points for body in take.bodies)
    terrain = take.terrain.on(take.frames)
    return follow_cameras(points, terrain, timing.fps, aspect, timing.teams, size, _engaged(take), _heads(take))


def _heads(take: Take) -> Array | None:
    """(F, N, 3) about where the extras' heads would be if they stood."""
    if take.battle is None:
        return None
    heads = take.battle.roots[steps_of(take).astype(int)]
    heads[..., 1] += [extra.body.skeleton.height * extra.size for extra in take.extras]
    return heads


def _engaged(take: Take) -> Array | None:
    """Who (F, N) is in an exchange: attacking, nearest to an attacking enemy, or about to be struck."""
    if len(take.cast) < 3:
        return None
    steps, teams = steps_of(take), np.array(take.choreography.teams)
    roots = np.stack([body.scene_points[:, ROOT] for body in take.bodies], axis=1)
    engaged = np.zeros(roots.shape[:2], bool)
    for own, body in enumerate(take.cast):
        attacks = [action.id for action in body.actions.with_role("attack")]
        rows = np.flatnonzero(np.isin(take.actions[steps.astype(int), own], attacks))
        gaps = length(roots[rows] - roots[rows, own, None])[..., 0]
        engaged[rows, own] = engaged[rows, np.where(teams == teams[own], np.inf, gaps).argmin(1)] = True
    for contact in take.contacts:
        engaged[np.abs(steps - contact.step).argmin(), [contact.by, contact.on]] = True
    return engaged


def _over_the_shoulder(take: Take) -> tuple[Array, Array]:
    """The roots (F, 3) of the enemy that stays nearest to the first armed fighter, and of that fighter."""
    roots = [body.scene_points[:, ROOT] for body in take.bodies]
    teams = take.choreography.teams
    own = max(range(len(roots)), key=lambda place: bool(take.cast[place].skeleton.weapon_points))
    ahead = roots[own] + _AHEAD * matrix_from(take.bodies[own].scene_pose.rotations[:, ROOT])[..., 2]
    enemies = (root for root, team in zip(roots, teams, strict=True) if team != teams[own])
    return min(enemies, key=lambda root: length(root - roots[own]).mean(), default=ahead), roots[own]


def _dust_from(arrays: dict[str, Array], frames: int) -> list[Array]:
    if "dust" not in arrays:
        return [NO_DUST] * frames
    puffs = arrays["dust"].astype(float).reshape(-1, PUFF_NUMBERS)
    counts = arrays["dust_counts"].reshape(frames)
    if counts.min() < 0 or counts.sum() != len(puffs) or not np.isfinite(puffs).all() or (puffs[:, 3:] < 0).any():
        raise ValueError("the dust does not fit the frames, or has a size that is negative or not finite")
    return np.split(puffs, counts.cumsum()[:-1])


def _array_names(count: int) -> list[str]:
    """The first two have the names of protocol 1, whatever their bodies."""
    return [*BODIES, *(f"fighter_{place}" for place in range(len(BODIES), count))][:count]

"""Plans the cameras and the cuts of a take. It needs only numpy, so Blender's process can call it."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...errors import MarionetteError
from ...progress import Progress, silent
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, length, yaw_matrix
from ..take.take import Take
from ..terrain.sight import Sight
from ..terrain.terrain import Terrain
from .candidates import Candidates, candidates_for
from .continuity import FAULT, Side, cut_costs
from .coverage import UNSAFE, Stage, coverage_costs, unsafe_rows, unseen
from .edit import CameraShot, Edit
from .exchanges import exchanges_of
from .figures import Figure
from .moments import Moments
from .onlookers import Onlookers
from .search import Run, cheapest_edit
from .setups import SETUP_OF, SETUPS, Kind
from .taste import taste_costs

USUAL_PACE = 2.2  # seconds a shot
PACES = (1.0, 10.0)
ASPECTS = (0.2, 5.0)
_MOST_SEARCHES = 6  # each after ruling out the cameras that the last one chose, and that were unsafe between slots
_SURROUNDINGS = 40.0  # heights of the tallest fighter: the terrain this near to the fight can be in a camera's way
_WIDE_FROM = 2.6  # heights of its tallest subject that fit into the frame, from which a medium shot is called wide
_FINEST_SIDE = 600  # vertices each way, of the mesh that is made of a large height map
_STAGE = "Cutting cameras"


def plan_cuts(
    take: Take,
    aspect: float,
    pace: float = USUAL_PACE,
    covered: Sequence[tuple[int, int]] = (),
    terrain: Terrain | None = None,
    progress: Progress = silent,
) -> Edit:
    """Return shots for all of a take's frames but those in the `covered` ranges, which include both ends.

    `aspect` is the picture's width over its height, and `pace` the usual seconds of a shot. `terrain` replaces the
    take's own, for a scene that has more in it which can be in the way. Its parts that move are not looked at.
    """
    _check_range("the picture's width over its height", aspect, ASPECTS)
    _check_range("the pace in seconds a shot", pace, PACES)
    figures = [Figure(body, motion) for body, motion in zip(take.cast, take.bodies, strict=True)]
    roots = np.concatenate([figure.roots for figure in figures])
    reach = _SURROUNDINGS * max(figure.skeleton.height for figure in figures) + 2 * np.ptp(roots, axis=0).max()
    near = (terrain or take.terrain).still.cropped(roots, reach)
    onlookers = Onlookers(take) if take.extras else None
    stage = Stage(figures, Moments(take), Sight(_faces(near, roots[0], reach)), take.choreography.fps, onlookers)
    shots: list[CameraShot] = []
    warnings: list[str] = []
    for rows in _open_rows(take, covered):
        parts = []
        for exchange in exchanges_of(take, stage.moments, rows):
            parts.append(candidates_for(exchange, figures, stage.moments, near, stage.fps, aspect))
        stretch = _Stretch(stage, parts, lambda row: progress(_STAGE, row / len(take.frames)))
        runs = stretch.safest_edit(pace)
        shots += [stretch.shot_of(run, take) for run in runs]
        warnings += stretch.faults_of(runs, int(take.frames[0]))
    return Edit(tuple(shots), tuple(warnings))


class _Stretch:
    """Frames that follow one another, with the cost of each candidate camera in each of their slots."""

    def __init__(self, stage: Stage, parts: Sequence[Candidates], reached: Callable[[int], None]) -> None:
        """`reached` is told the row that the work has got to."""
        self._stage = stage
        self._edges = np.unique(np.concatenate([part.exchange.edges for part in parts]))
        self._part_of = [part for part in parts for _ in part.exchange.middles]  # by slot
        costs = []
        for part in parts:
            tastes = taste_costs(part, stage.figures, stage.moments, stage.fps)
            seconds = np.diff(part.exchange.edges)[:, None] / stage.fps
            costs.append(seconds * tastes + coverage_costs(stage, part, np.isfinite(tastes), reached))
        self._costs = np.concatenate(costs)
        self._unsafe: dict[Run, Array] = {}

    def safest_edit(self, pace: float) -> list[Run]:
        """Search for the edit, look at every frame of it, and search again without any camera that was unsafe."""
        must_cut = np.array([False, *(one is not other for one, other in pairwise(self._part_of))])
        for _ in range(_MOST_SEARCHES):
            runs = cheapest_edit(self._costs, self._edges / self._stage.fps, must_cut, self._cut_costs, pace)
            has_news = False
            for run in runs:
                slots = np.searchsorted(self._edges, self._unsafe_rows(run), side="right") - 1
                unknown = slots[self._costs[slots, run.camera] < UNSAFE]
                self._costs[unknown, run.camera] += UNSAFE
                has_news |= len(unknown) > 0
            if not has_news:
                break
        return runs

    def shot_of(self, run: Run, take: Take) -> CameraShot:
        part, rows = self._part_of[run.slots[0]], self._rows_of(run)
        eyes, aims = (each[:, 0] for each in part.at(rows, np.array([run.camera])))
        subjects = np.flatnonzero(part.subjects[run.camera])
        half_frame = part.half_frames[run.camera]
        kind = SETUPS[SETUP_OF[run.camera]].kind
        if kind is Kind.LOW and (eyes - aims)[:, 1].mean() > 0:  # a slope has lifted it
            kind = Kind.MEDIUM
        shown = 2 * half_frame.min() * length(aims - eyes).mean()
        if kind is Kind.MEDIUM and shown > _WIDE_FROM * max(take.cast[each].skeleton.height for each in subjects):
            kind = Kind.WIDE
        frames = (int(take.frames[rows[0]]), int(take.frames[rows[-1]]))
        names = tuple(take.names[each] for each in subjects)
        return CameraShot(frames, kind, names, eyes, aims, math.degrees(2 * math.atan(half_frame[1])))

    def faults_of(self, runs: Sequence[Run], first_frame: int) -> Iterator[str]:
        """Yield a warning for each rule that even the best edit breaks."""
        for before, run in zip([None, *runs], runs, strict=False):
            part = self._part_of[run.slots[0]]
            rows = self._rows_of(run)
            camera = np.array([run.camera])
            if before and self._cut_costs(run.slots[0], np.array([before.camera]), camera).item() >= FAULT:
                yield f"frame {first_frame + rows[0]}: the cut crosses the line or jumps; move one of its cameras"
            if len(unsafe := first_frame + self._unsafe_rows(run)):
                yield f"frames {unsafe[0]} to {unsafe[-1]}: no camera has room and a view; place one by hand"
            for blow in self._stage.moments.blows_on(rows[0], rows[-1]):
                if blow.is_keyed and unseen(self._stage, part, blow, camera).item() >= 1:
                    yield f"frame {first_frame + blow.first}: no camera has a clear view of the hit; place one by hand"

    def _cut_costs(self, slot: int, outgoing: Array, incoming: Array) -> Array:
        sides = Side(self._part_of[slot - 1], outgoing), Side(self._part_of[slot], incoming)
        return cut_costs(self._stage, int(self._edges[slot]), *sides)

    def _rows_of(self, run: Run) -> Array:
        return np.arange(self._edges[run.slots.start], self._edges[run.slots.stop])

    def _unsafe_rows(self, run: Run) -> Array:
        if run not in self._unsafe:
            self._unsafe[run] = unsafe_rows(self._stage, self._part_of[run.slots[0]], run.camera, self._rows_of(run))
        return self._unsafe[run]


def _open_rows(take: Take, covered: Sequence[tuple[int, int]]) -> list[range]:
    """Return the runs of rows that no range covers."""
    is_open = np.ones(len(take.frames), bool)
    for first, last in covered:
        if last < first:
            raise MarionetteError(f"a camera covers frames {first} to {last}, which is backwards; swap them")
        is_open[np.searchsorted(take.frames, first) : np.searchsorted(take.frames, last, side="right")] = False
    changes = np.flatnonzero(np.diff(np.r_[False, is_open, False]))
    return [range(begin, end) for begin, end in changes.reshape(-1, 2).tolist()]


def _faces(terrain: Terrain, middle: Array, reach: float) -> Array:
    """Return the triangles (N, 3, 3) that can be in the way. A large height map is meshed finely round the fight.

    Endless flat ground is one triangle, which extends `reach` metres from the `middle` of the fight.
    """
    if terrain.is_flat:
        corners = yaw_matrix(np.radians([0, 120, 240]))[..., 2]
        return (middle * LEVEL + 2 * reach * corners)[None]
    faces = terrain.vertices.astype(float)[terrain.triangles]
    if terrain.field is None:
        return faces
    vertices, triangles = terrain.field.grid_mesh(_FINEST_SIDE)
    return np.concatenate([faces[terrain.stand_ins :], vertices[triangles]])


def _check_range(what: str, value: float, limits: tuple[float, float]) -> None:
    if not limits[0] <= value <= limits[1]:
        raise MarionetteError(f"{what} is {value:g}; choose one from {limits[0]:g} to {limits[1]:g}")

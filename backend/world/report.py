"""What is wrong with a take, and where."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .metrics import INSIDE, SHALLOW, hit_gap, measure_body, scene_clearance, scene_overlap
from .rotations import Array, length
from .skeleton import ROOT
from .state import BODIES, MONSTER
from .take import Take

LANDED = 0.05  # metres
_WALL_RISE, _WALL_SLOPE = 0.3, 1.5  # a root that rises more than this in a frame, in metres and per metre, met a wall


@dataclass(frozen=True)
class Problem:
    frames: tuple[int, int]
    body: str
    joint: str
    kind: str
    size: float  # metres, or metres a second for "too_fast"


@dataclass(frozen=True)
class HitResult:
    frame: int
    landed: bool
    gap: float  # metres


@dataclass(frozen=True)
class Report:
    measures: dict[str, dict[str, float]]  # by name, then by body
    problems: list[Problem]  # worst first
    hits: list[HitResult]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def build_report(take: Take) -> Report:
    measures: dict[str, dict[str, float]] = {}
    overlap = scene_overlap(take)
    problems = list(_overlaps(take, overlap))
    for index, name in enumerate(BODIES):
        clearance = scene_clearance(take, index)
        for measure, value in measure_body(take, index, clearance, overlap).items():
            measures.setdefault(measure, {})[name] = value
        problems += _penetrations(take, index, clearance)
        problems += [problem for find in (_in_walls, _path_problems, _lost_keys) for problem in find(take, index)]
    hits = [hit for hit in take.choreography.hits if take.frames[0] <= hit.frame <= take.frames[-1]]
    gaps = [hit_gap(take, hit) for hit in hits]
    results = [HitResult(hit.frame, gap <= LANDED, gap) for hit, gap in zip(hits, gaps, strict=True)]
    return Report(measures, sorted(problems, key=lambda problem: -problem.size), results)


def _penetrations(take: Take, body: int, clearance: Array) -> Iterator[Problem]:
    for rows in _runs(clearance.min(1) < -SHALLOW):
        joint = take.cast[body].skeleton.names[int(clearance[rows].min(0).argmin())]
        yield Problem(_frames(take, rows), BODIES[body], joint, "penetration", float(-clearance[rows].min()))


def _in_walls(take: Take, body: int) -> Iterator[Problem]:
    skeleton, points = take.cast[body].skeleton, take.bodies[body].scene_points
    through = take.terrain.walls.crossed(points[:, skeleton.capsule_starts], points) * skeleton.lengths
    for rows in _runs(through.any(1)):
        joint = skeleton.names[int(through[rows].sum(0).argmax())]
        yield Problem(_frames(take, rows), BODIES[body], joint, "wall", float(through[rows].max()))


def _overlaps(take: Take, overlap: Array) -> Iterator[Problem]:
    skeleton = take.cast[MONSTER].skeleton
    for rows in _runs(overlap.max(1) > INSIDE):
        joint = skeleton.names[skeleton.flesh[overlap[rows].max(0).argmax()]]
        yield Problem(_frames(take, rows), BODIES[MONSTER], joint, "overlap", float(overlap[rows].max()))


def _path_problems(take: Take, body: int) -> Iterator[Problem]:
    """Where a path key won over what the body can do."""
    roots, fps = take.bodies[body].scene_points[:, ROOT], take.choreography.fps
    speed = length(np.diff(roots[:, ::2], axis=0, prepend=roots[:1, ::2]))[:, 0] * fps
    actions = take.cast[body].actions
    steps = [int(take.choreography.step_at(frame)) for frame in take.frames]
    looping = np.isin(take.actions[steps, body], [action.id for action in actions if action.loops])
    for rows in _runs(speed > actions.top_speed * np.where(looping, 1.1, 2.0)):
        yield Problem(_frames(take, rows), BODIES[body], "root", "too_fast", float(speed[rows].max()))
    rise = np.abs(np.diff(roots[:, 1], prepend=roots[0, 1]))
    for rows in _runs(rise > _WALL_RISE + _WALL_SLOPE * speed / fps):
        yield Problem(_frames(take, rows), BODIES[body], "root", "wall", float(rise[rows].sum()))
    for rows in _runs(np.isnan(take.terrain.ground(roots, roots[:, 1]).height)):
        yield Problem(_frames(take, rows), BODIES[body], "root", "no_ground", float(speed[rows].sum() / fps))


def _lost_keys(take: Take, body: int) -> Iterator[Problem]:
    """Action keys that do not play, because a later key falls on the same step."""
    for key in take.choreography.tracks[body].actions:
        action = take.cast[body].actions.keyed(key.action)
        in_range = take.frames[0] <= key.frame <= take.frames[-1]
        if action and in_range and take.action_names(key.frame)[body] != action.name:
            yield Problem((key.frame, key.frame), BODIES[body], "root", "lost_key", 0.0)


def _runs(flags: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def _frames(take: Take, rows: slice) -> tuple[int, int]:
    return int(take.frames[rows.start]), int(take.frames[rows.stop - 1])

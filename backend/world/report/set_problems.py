"""What a set forbids: a key inside a wall, and a fighter with no way to its target."""

from collections.abc import Iterator

import numpy as np

from ..choreography.paths import place
from ..measures.surface import steps_of
from ..planner.hits import sides_of
from ..routes.searches import SHORT_BY
from ..routes.walker import walker_of
from ..state import STEP_RATE
from ..take.take import Take
from ..terrain.open_ground import is_by_wall, is_in_solid
from .problem import Problem, problem_on

_SAME_SPELL = 3 * STEP_RATE  # steps between two on which it finds no way, that make one problem
_AGAINST_WALL = 0.5  # of a body's radius, within which a key counts as in the wall


def set_problems(take: Take, body: int) -> Iterator[Problem]:
    if not take.terrain.is_open_country:
        yield from _keys_in_walls(take, body)
        yield from _without_a_way(take, body)


def _keys_in_walls(take: Take, body: int) -> Iterator[Problem]:
    track, (first, last) = take.choreography.tracks[body], take.choreography.frames
    keys = [(first, track.start.at), *((key.frame, key.at) for key in track.path)]
    keys += [(jump.frames[1], jump.to) for jump in track.jumps]
    keys += [(hit.frame, hit.to) for hit in take.choreography.hits if sides_of(hit, take.cast)[1] == body]
    radius = walker_of(take.cast[body]).radius
    for frame, at in ((frame, at) for frame, at in keys if at and first <= frame <= last):
        terrain, point = take.terrain.on(frame), place(at)
        point[1] = terrain.ground(point, take.bodies[body].scene_pose.root[take.row_of(frame), 1]).height
        if np.isfinite(point[1]) and (
            is_in_solid(terrain, point) or is_by_wall(terrain, point, _AGAINST_WALL * radius)
        ):
            yield Problem((frame, frame), take.names[body], "root", "key_in_wall", radius)


def _without_a_way(take: Take, body: int) -> Iterator[Problem]:
    """A spell in which it lands a blow does not count: a monster need not stand beside a man on a table."""
    if take.searches is None:
        return
    short_by = take.searches[:, body, SHORT_BY]
    stuck = np.flatnonzero(short_by)
    blows = np.array([each.step for each in take.contacts if each.by == body])
    frame_steps = steps_of(take)
    for steps in np.split(stuck, np.flatnonzero(np.diff(stuck) > _SAME_SPELL) + 1) if len(stuck) else ():
        rows = slice(*np.searchsorted(frame_steps, [steps[0], steps[-1] + 1]))
        has_landed = ((blows >= steps[0]) & (blows <= steps[-1] + _SAME_SPELL)).any()
        if rows.start < rows.stop and not has_landed:
            yield problem_on(take, rows, body, "root", "no_way", np.interp(frame_steps[rows], steps, short_by[steps]))

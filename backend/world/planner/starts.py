"""Where the fighters stand before the first step, and which way they face."""

import math
from collections.abc import Sequence

import numpy as np

from ...errors import TerrainError
from ..body.bodies import Bodies
from ..body.skeleton import ROOT
from ..choreography.choreography import OPPONENT, Choreography, PathKey, Track
from ..choreography.paths import path_positions, pinned_spans, place
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import bearing, length
from ..routes.walker import wall_margin
from ..terrain.open_ground import nearest_open_place
from ..terrain.start_place import default_starts, team_starts
from ..terrain.terrain import Terrain
from .commands import FREE, Command

Place = tuple[float, ...]  # in Blender's world, with or without a height


def start_places(
    choreography: Choreography, terrain: Terrain, opening: tuple[Command, ...] = (), cast: Bodies = ()
) -> tuple[Array, Array]:
    """The roots (N, 3) and yaws (N,). A lock or a heading in the `opening` step's commands overrules a start.

    A fighter that is given no heading faces its nearest enemy.
    """
    teams = choreography.teams
    terrain = terrain.on(choreography.frames[0])
    girths = [body.skeleton.girth for body in cast] or [1.0] * len(teams)
    needs_defaults = any(track.start.at is None for track in choreography.tracks)
    middle = default_starts(terrain if needs_defaults else Terrain.flat()).mean(0)
    places = middle + team_starts(teams, girths)
    if not terrain.is_open_country:
        _move_into_the_open(places, choreography, terrain, cast)
    defaults = axes.to_blender(places)[:, :2]
    roots, yaws = [], []
    for index, command in enumerate(opening or [FREE] * len(teams)):
        root, yaw = _start_of(choreography, terrain, index, tuple(defaults[index]), command)
        roots.append(root)
        yaws.append(yaw)
    facing = [_towards_enemy(roots, teams, index) if yaw is None else yaw for index, yaw in enumerate(yaws)]
    return np.array(roots), np.array(facing)


def _move_into_the_open(places: Array, choreography: Choreography, terrain: Terrain, cast: Bodies) -> None:
    """Change the default `places` (N, 3) of those fighters that have no start, until each has room."""
    for index, body in enumerate(cast):
        if choreography.tracks[index].start.at is None:
            others = np.delete(places, index, axis=0)
            places[index] = nearest_open_place(terrain, places[index], wall_margin(body), body.skeleton.height, others)


def no_ground_at(at: Place) -> str:
    return f"there is no ground at ({at[0]:.1f}, {at[1]:.1f})"


def _start_of(
    choreography: Choreography, terrain: Terrain, index: int, default: Place, command: Command
) -> tuple[Array, float | None]:
    """One fighter's root, and its yaw if anything says what that is. `command` is that of its first step."""
    if command.replay:
        return command.replay.recorded.points[ROOT], command.replay.recorded.yaw
    at, degrees = _keyed_start(choreography.tracks[index], choreography.frames[0], default)
    yaw = None if degrees is None else math.radians(degrees)
    if command.heading and not isinstance(command.heading.towards, str) and command.heading.share == 1:
        yaw = command.heading.towards
    if command.course and command.course.is_in_the_air:
        return np.array(command.course.place), yaw
    root = place(at)
    root[1] = terrain.lowest_floor(root) if math.isnan(root[1]) else terrain.ground(root, root[1]).height
    if math.isnan(root[1]):
        raise TerrainError(f"{choreography.names[index]}, start: {no_ground_at(at)}; move the start onto the terrain")
    return root, yaw


def _keyed_start(track: Track, frame: int, default: Place) -> tuple[Place, float | None]:
    """A place and a heading in degrees. A path that is already in force on the first `frame` overrules the start."""
    at, degrees = track.start.at or default, track.start.heading
    for span in pinned_spans(track.path):
        if span[0].frame <= frame <= span[-1].frame:
            at, degrees = _on_path(span, frame, at, degrees)
    return at, degrees


def _on_path(span: list[PathKey], frame: int, at: Place, degrees: float | None) -> tuple[Place, float | None]:
    """The place and the heading on a frame of a path. The start's height and heading fill in what that leaves open."""
    key = [key for key in span if key.frame <= frame][-1]
    here, ahead = path_positions(span, np.array([frame, frame + 1.0]))
    if key.heading == OPPONENT:
        degrees = None
    elif not isinstance(key.heading, str):
        degrees = key.heading
    elif np.abs(ahead - here).max() > 1e-6:
        degrees = math.degrees(math.atan2(*(ahead - here)))
    x, y, _ = axes.to_blender([here[0], 0.0, here[1]])
    return (x, y, *(key.at[2:] or at[2:])), degrees


def _towards_enemy(roots: Sequence[Array], teams: Sequence[int], index: int) -> float:
    ways = [root - roots[index] for root, team in zip(roots, teams, strict=True) if team != teams[index]]
    return float(bearing(min(ways, key=lambda way: length(way)[0]))) if ways else 0.0

"""Between the animator's keys on the root handles and a choreography."""

import math
from dataclasses import asdict, fields
from typing import Any

import bpy  # noqa: F401  (mathutils can only be imported after it)
from mathutils import Euler, Matrix, Quaternion, Vector

from ..backend.errors import ChoreographyError
from ..backend.world import axes
from ..backend.world.actions import FREE
from ..backend.world.cast import Cast
from ..backend.world.choreography import ActionKey, Choreography, PathKey, Rules, Start, Track
from ..backend.world.choreography_file import parse_choreography
from ..backend.world.paths import pinned_spans
from ..backend.world.planner import plan
from ..backend.world.terrain import Terrain
from .curves import curves_of
from .fight import drop_to_ground, in_scene, objects_of
from .properties import FREE_NUMBER, HEADINGS

ACTION, SPEED, IN_FORCE, HEADING = (f"marionette.{name}" for name in ("action", "speed", "in_force", "heading"))
_PLACEMENT = ("location", "rotation_euler", "rotation_quaternion")


def read_choreography(scene: Any, cast: Cast) -> Choreography:
    fight, tracks = scene.marionette, {}
    for body in cast:
        objects = objects_of(scene, body.name)
        if not (in_scene(scene, objects.start) and in_scene(scene, objects.handle)):
            raise ChoreographyError(f"the {body.name}'s start or root handle is missing; click Repair Fight")
        handle, names = _Keys(objects.handle), {action.id: action.name for action in body.actions}
        tracks[body.name] = Track(
            Start(*_Keys(objects.start).placement(scene.frame_start)),
            _action_keys(handle, names),
            _path_keys(handle, scene.frame_start, scene.frame_end),
        )
    choreography = Choreography(
        frames=(scene.frame_start, scene.frame_end),
        fps=round(scene.render.fps / scene.render.fps_base, 4),
        seed=fight.seed,
        temperature=round(fight.temperature, 5),
        rules=Rules(**{rule.name: getattr(fight.rules, rule.name) for rule in fields(Rules)}),
        monster=tracks["monster"],
        hunter=tracks["hunter"],
    )
    return parse_choreography(choreography.to_json())


def key_action(handle: Any, frame: int) -> None:
    """Key the handle's action and speed as they stand."""
    for path in (ACTION, SPEED):
        _insert(handle, path, frame)


def key_root(handle: Any, frame: int, in_force: bool) -> None:
    """Key the handle's position and heading as they stand, and whether it is in force."""
    handle.marionette.in_force = in_force
    for path in ("location", "rotation_quaternion" if handle.rotation_mode == "QUATERNION" else "rotation_euler"):
        handle.keyframe_insert(path, frame=frame, group="Root")
    for path in (IN_FORCE, HEADING):
        _insert(handle, path, frame)


def set_timing(scene: Any, choreography: Choreography) -> None:
    scene.render.fps = round(choreography.fps)
    scene.render.fps_base = scene.render.fps / choreography.fps
    scene.frame_start, scene.frame_end = choreography.frames


def write_choreography(scene: Any, choreography: Choreography, cast: Cast, terrain: Terrain) -> None:
    """Put a choreography's settings, starts, actions and paths on a fight that has no keys yet."""
    fight, planned = scene.marionette, plan(choreography, cast, terrain)
    set_timing(scene, choreography)
    fight.seed, fight.temperature = choreography.seed % 2**31, choreography.temperature
    for name, on in asdict(choreography.rules).items():
        setattr(fight.rules, name, on)
    for body, track, root, yaw in zip(cast, choreography.tracks, planned.roots, planned.yaws, strict=True):
        objects = objects_of(scene, body.name)
        handle = objects.handle
        for marker in (objects.start, handle):
            marker.location, marker.rotation_euler.z = axes.to_blender(root), yaw
        for key in track.actions:
            action = body.actions.keyed(key.action)
            handle.marionette.action = action.name if action else FREE
            handle.marionette.speed = key.speed
            key_action(handle, key.frame)
        for span in pinned_spans(track.path):
            for point in span:
                handle.location[: len(point.at)] = point.at
                drop_to_ground(handle, terrain)
                handle.marionette.heading = point.heading if isinstance(point.heading, str) else HEADINGS[0]
                if not isinstance(point.heading, str):
                    handle.rotation_euler.z = math.radians(point.heading)
                key_root(handle, point.frame, in_force=True)
            handle.marionette.in_force = False
            _insert(handle, IN_FORCE, span[-1].frame + 1)


def _insert(handle: Any, path: str, frame: int) -> None:
    handle.keyframe_insert(path, frame=frame, group="Action" if path in (ACTION, SPEED) else "Root")


class _Keys:
    """An object's animation, read at any frame without moving the playhead. Muted channels do not count."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._curves = {(c.data_path, c.array_index): c for c in curves_of(owner) if not c.mute and c.keyframe_points}

    def keys(self, *paths: str) -> dict[int, float]:
        """The keyed values by frame, in order."""
        points = [point.co for (path, _), c in self._curves.items() if path in paths for point in c.keyframe_points]
        return {round(frame): value for frame, value in sorted(map(tuple, points))}

    def value(self, path: str, frame: int, unkeyed: float, index: int = 0) -> float:
        curve = self._curves.get((path, index))
        return curve.evaluate(frame) if curve else unkeyed

    def held(self, path: str, frame: int, unkeyed: float) -> int:
        """A switch's or a menu's value. A key between frames counts from the nearest, as the other keys do."""
        keys = self.keys(path)
        reached = [value for at, value in keys.items() if at <= frame] or list(keys.values())[:1] or [unkeyed]
        return round(reached[-1])

    @property
    def settings(self) -> Any:
        return self._owner.marionette

    def placement(self, frame: int) -> tuple[tuple[float, ...], float]:
        """World position, and heading in degrees."""
        owner = self._owner
        location, euler, quaternion = (
            [self.value(path, frame, value, index) for index, value in enumerate(getattr(owner, path))]
            for path in _PLACEMENT
        )
        if owner.rotation_mode == "AXIS_ANGLE":
            raise ChoreographyError(f"{owner.name!r} uses axis-angle rotation; set its rotation mode to XYZ Euler")
        turn = (
            Quaternion(quaternion).normalized()
            if owner.rotation_mode == "QUATERNION"
            else Euler(euler, owner.rotation_mode)
        )
        world = Matrix.LocRotScale(location, turn, None)
        if owner.parent:
            world = owner.parent.matrix_world @ owner.matrix_parent_inverse @ world
        facing = world.to_3x3() @ Vector((0, -1, 0))
        return tuple(round(value, 5) for value in world.translation), round(
            math.degrees(math.atan2(facing.x, -facing.y)), 4
        )


def _action_keys(handle: _Keys, names: dict[int, str]) -> tuple[ActionKey, ...]:
    keys = []
    for frame, value in handle.keys(ACTION).items():
        number = round(value)
        action = FREE if number == FREE_NUMBER else names.get(number - 1, number - 1)
        keys.append(ActionKey(frame, action, round(handle.value(SPEED, frame, handle.settings.speed), 4)))
    return tuple(keys)


def _path_keys(handle: _Keys, first: int, last: int) -> tuple[PathKey, ...]:
    """The root follows the handle from its first key, for as long as it is in force."""
    placed, switched = set(handle.keys(*_PLACEMENT)), set(handle.keys(IN_FORCE))
    frames = sorted(placed | switched) or [first]

    def key(frame: int, release: bool) -> PathKey:
        at, degrees = handle.placement(frame)
        heading = HEADINGS[handle.held(HEADING, frame, HEADINGS.index(handle.settings.heading))]
        return PathKey(frame, at, degrees if heading == HEADINGS[0] else heading, release)

    path: dict[int, PathKey] = {}
    pinned = False
    for frame in frames:
        on = bool(handle.held(IN_FORCE, frame, handle.settings.in_force))
        if on and (frame in placed or not pinned):
            path[frame] = key(frame, release=False)
        elif not on and frame in placed and frame in switched:
            path[frame] = key(frame, release=True)  # a Release key: the body still arrives there
        elif pinned and not on:
            path[frame - 1] = key(frame - 1, release=True)
        pinned = on
    if pinned and max(path) < last:
        path[last] = key(last, release=True)
    return tuple(path.values())

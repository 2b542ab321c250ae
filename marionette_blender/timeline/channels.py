"""The animated channels of a start or a handle, read at any frame without moving the playhead."""

import math
from bisect import bisect_right
from functools import cached_property
from typing import Any

import bpy  # noqa: F401  (mathutils can only be imported after it)
from mathutils import Euler, Matrix, Quaternion, Vector

from ...backend.errors import ChoreographyError
from ...backend.world.body.actions.phases import USUAL_SPEEDS
from ..data import units
from ..data.curves import curves_of
from ..fight import fighters
from ..fight.properties import HEADINGS
from ..props import prop_list
from ..sets import object_motion

ACTION, SPEED, IN_FORCE, HEADING, TURN_IN_FORCE, ALONG, HIT, HIT_PART, HIT_REACTION = (
    f"marionette.{name}"
    for name in ("action", "speed", "in_force", "heading", "turn_in_force", "along", "hit", "hit_part", "hit_reaction")
)
HIT_ON, TARGET = "marionette.hit_on", "marionette.target"
KNOCKS_BACK, KNOCK_BACK, STOP = (f"marionette.hit_{name}" for name in ("knocks_back", "knock_back", "stop"))
HOLD, LANDS, TO, ANY_FLOOR = (f"marionette.hit_{name}" for name in ("hold", "lands", "to", "any_floor"))
HIT_SPEEDS, HIT_WITH = "marionette.hit_speeds", "marionette.hit_with"
FLY = "marionette.fly"
LOCATION, ROTATIONS = "location", ("rotation_euler", "rotation_quaternion")


class Channels:
    """Muted channels do not count."""

    def __init__(self, owner: Any, metres: float = 1.0) -> None:
        self._owner, self.metres = owner, metres
        self._curves = {(c.data_path, c.array_index): c for c in curves_of(owner) if not c.mute and c.keyframe_points}
        self._held: dict[str, tuple[list[int], list[float]]] = {}

    def keys(self, *paths: str) -> dict[int, float]:
        """The keyed values by frame, in order."""
        points = [point.co for (path, _), c in self._curves.items() if path in paths for point in c.keyframe_points]
        return {round(frame): value for frame, value in sorted(map(tuple, points))}

    def value(self, path: str, frame: int, unkeyed: float, index: int = 0) -> float:
        curve = self._curves.get((path, index))
        return curve.evaluate(frame) if curve else unkeyed

    def held(self, path: str, frame: int, unkeyed: float) -> int:
        """A switch's or a menu's value. A key between frames counts from the nearest, as the other keys do."""
        if path not in self._held:
            self._held[path] = list(keys := self.keys(path)), list(keys.values())
        frames, values = self._held[path]
        return round(values[max(bisect_right(frames, frame) - 1, 0)] if values else unkeyed)

    @property
    def settings(self) -> Any:
        return self._owner.marionette

    @cached_property
    def fighter(self) -> Any:
        """Whose handle it is."""
        return fighters.owner_of(self._owner)

    def fighter_in(self, path: str, frame: int) -> Any:
        """Whom the Target or the On menu names on a frame, if anyone."""
        known = fighters.entries(self.fighter.id_data)
        if (path, 0) in self._curves:
            number = self.held(path, frame, 0)
            return next((entry for entry in known if entry.number == number), None)
        name = getattr(self.settings, path.rpartition(".")[2])
        return next((entry for entry in known if entry.name == name), None)

    def victim(self, frame: int) -> Any:
        """Whom a hit on that frame lands on. It may be a fighter that has been removed."""
        return self.fighter_in(HIT_ON, frame) or self.opponent(frame)

    def opponent(self, frame: int) -> Any:
        begun = min(self.keys(TARGET), default=frame) <= frame
        target = self.fighter_in(TARGET, frame) if begun else None
        return fighters.opponent_of(self.fighter, target.name if target else "")

    def landings(self) -> dict[int, tuple[float, ...]]:
        """By frame, the `to` of each hit that has one."""
        any_floor = self.keys(ANY_FLOOR)
        found = {}
        for frame in (frame for frame, is_set in self.keys(LANDS).items() if round(is_set)):
            axes = range(2 if round(any_floor.get(frame, 0)) else 3)
            found[frame] = tuple(round(self.value(TO, frame, 0.0, axis), 4) + 0.0 for axis in axes)
        return found

    def hit_speeds(self) -> dict[int, tuple[float, ...]]:
        """By frame, the `speeds` of each hit that is retimed."""
        found = {}
        for frame in self.keys(HIT_SPEEDS):
            speeds = tuple(round(self.value(HIT_SPEEDS, frame, 1.0, phase), 4) for phase in range(len(USUAL_SPEEDS)))
            if speeds != USUAL_SPEEDS:
                found[frame] = speeds
        return found

    def hit_props(self) -> dict[int, str]:
        """By frame, the name of the prop of each hit that has one."""
        numbers = {frame: round(number) for frame, number in self.keys(HIT_WITH).items()}
        entries = self.fighter.id_data.marionette.props if any(numbers.values()) else ()
        names = {entry.number: prop_list.name_of(entry) for entry in entries}
        return {frame: names[number] for frame, number in numbers.items() if number in names}

    def flies(self, frame: int) -> bool:
        """Whether a position key on that frame is in the air. Without a key of that switch up to then, it is not."""
        is_on = self.held(FLY, frame, False)
        return bool(is_on) and self._held[FLY][0][0] <= frame

    def heading_kind(self, frame: int) -> str:
        """One of HEADINGS."""
        return HEADINGS[self.held(HEADING, frame, HEADINGS.index(self.settings.heading)) % len(HEADINGS)]

    def placement(self, frame: int) -> tuple[tuple[float, ...], float]:
        """World position in metres, and heading in degrees."""
        owner = self._owner
        location, euler, quaternion = (
            [self.value(path, frame, value, index) for index, value in enumerate(getattr(owner, path))]
            for path in (LOCATION, *ROTATIONS)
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
            world = _parent_on(owner, frame) @ owner.matrix_parent_inverse @ world
        facing = world.to_3x3() @ Vector((0, -1, 0))
        # Rounded to less than Blender's precision, so that a value that is written and read again is the same.
        degrees = round(math.degrees(math.atan2(facing.x, -facing.y)), 3)
        return tuple(
            round(value * self.metres, 5) + 0.0 for value in world.translation
        ), 180.0 if degrees == -180 else degrees + 0.0


def _parent_on(marker: Any, frame: int) -> Matrix:
    """The world matrix of its parent. That of an animated one, such as a deck, is the frame's own."""
    parent = marker.parent
    if not (marker.users_scene and object_motion.is_animated(parent)):
        return parent.matrix_world
    scene = marker.users_scene[0]
    matrix = object_motion.matrix_on(scene, parent, frame).copy()
    matrix[:3] /= units.metres(scene)
    return Matrix(matrix.tolist())

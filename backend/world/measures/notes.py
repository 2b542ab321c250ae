"""How far a take is from each of a director's notes, on each of the note's frames that it has."""

import numpy as np

from ..body.bridge import world_rotations
from ..body.neck import neck_of
from ..body.skeleton import ROOT
from ..choreography.notes import Aim, Jump, Look, Pin, PoseKey
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import dot, length, unit
from ..take.take import Take
from .floating import GRAVITY, mass_heights
from .surface import Motion


def rows_of(take: Take, frames: tuple[int, int]) -> slice:
    return slice(*np.searchsorted(take.frames, [frames[0], frames[1] + 1]).tolist())


def joint_named(take: Take, body: int, name: str) -> int:
    names = take.cast[body].skeleton.names
    return names.index(name) if name in names else [*map(str.casefold, names)].index(name.strip().casefold())


def pose_misses(take: Take, body: int, key: PoseKey) -> tuple[Array, Array]:
    """Degrees (F, keyed joints), and the hips' metres (F,)."""
    pose = take.bodies[body].scene_pose[rows_of(take, key.frames)]
    shown = unit(pose.rotations[:, [joint_named(take, body, name) for name, _ in key.rotations]].astype(float))
    cosines = np.abs(dot(shown, unit(np.array([turn for _, turn in key.rotations], float).reshape(-1, 4))))[..., 0]
    hips = length(pose.hips - (pose.hips if key.hips is None else np.array(key.hips)))[:, 0]
    return np.degrees(2 * np.arccos(np.minimum(cosines, 1))), hips


def pin_misses(take: Take, body: int, pin: Pin) -> Array:
    """Metres (F,)."""
    points = take.bodies[body].scene_points[rows_of(take, pin.frames), joint_named(take, body, pin.joint)]
    return length(points - _aimed_at(take, pin))[:, 0]


def look_misses(take: Take, body: int, look: Look) -> Array:
    """Return the degrees (F,) between the head's gaze and the look's target."""
    played = take.bodies[body]
    skeleton = take.cast[body].skeleton
    rows = rows_of(take, look.frames)
    head = neck_of(skeleton).head
    gaze = world_rotations(skeleton, played.scene_pose[rows])[:, head, :, 2]
    cosines = dot(unit(gaze), unit(_aimed_at(take, look) - played.scene_points[rows, head]))[:, 0]
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))


def jump_miss(take: Take, body: int, jump: Jump) -> float:
    """Return the metres from the root to the ground at the jump's goal, on the frame of the landing."""
    root = take.bodies[body].scene_points[take.row_of(jump.frames[1]), ROOT]
    goal = axes.to_state([*jump.to, 0.0][:3])
    goal[1] = take.terrain.on(jump.frames[1]).ground(goal, goal[1] if len(jump.to) > 2 else root[1]).height
    return float(length(np.nan_to_num(root - goal))[0])


def jump_arc(take: Take, body: int, jump: Jump) -> tuple[float, float] | None:
    """The centre of mass's fall over gravity, and the metres a second that it leaves at. None for too few frames."""
    margin = int(take.choreography.fps / 20) + 1
    flight = Motion.of(take, body)[rows_of(take, (jump.frames[0] + margin, jump.frames[1] - margin))]
    if not len(flight.points) or len(np.unique(flight.seconds)) < 4:
        return None
    bend, speed, _ = np.polyfit(flight.seconds, mass_heights(flight), 2)
    return float(-2 * bend / GRAVITY), float(speed + GRAVITY * margin / take.choreography.fps)


def _aimed_at(take: Take, aim: Aim) -> Array:
    rows = rows_of(take, aim.frames)
    if isinstance(aim.at, str):
        other = take.names.index(aim.at)
        joint = joint_named(take, other, aim.part) if aim.part else neck_of(take.cast[other].skeleton).head
        return take.bodies[other].scene_points[rows, joint]
    return axes.to_state(np.array(aim.along)[take.frames[rows] - aim.frames[0]] if aim.along else np.array(aim.at))

"""The measures of a grab: the grip on the skin, one body in the other, a rider's seat, and the weight of the two."""

import math
from dataclasses import replace

import numpy as np

from ..body.bridge import world_rotations
from ..body.grips.anchors import skin_of
from ..body.neck import neck_of
from ..body.performers.skins import Skin, scattered, shortest_way
from ..body.skeleton import HIPS, Skeleton
from ..choreography.grabs import JAWS
from ..choreography.paths import place
from ..geometry.arrays import Array
from ..geometry.rotations import length, rotate, transposed
from ..state import STEP_RATE
from ..take.grabs import PlayedGrab
from ..take.take import Take
from .depths import Overlaps
from .grab_frames import EITHER_SIDE, held_rows
from .jolt import WINDOW, jolt, peaks_alone, velocity_changes
from .support import Segments, unsupported
from .surface import Motion, cones_of, steps_of
from .wings import flying_frames

_SAMPLES = 300  # on the surface of a hand or a head, for each metre of leg
_WAY_SECONDS = 0.6  # before a grab seizes and after it lets go
_AT_REST = 0.2  # metres a second


def gripping_parts(skeleton: Skeleton, grip: str) -> list[Array]:
    """The joints of the head, or of each hand."""
    if grip == JAWS:
        return [skeleton.subtrees[neck_of(skeleton).head]]
    return [np.intersect1d(skeleton.subtrees[arm.end], skeleton.flesh) for arm in skeleton.arms]


def grip_gaps(take: Take, grab: PlayedGrab) -> Array:
    """Metres from the skin of the jaws, or of the nearer hand, to the other's skin, on each frame that it holds."""
    holder, held = take.cast[grab.by], take.cast[grab.on]
    grips = [skin_of(holder).around(joints) for joints in gripping_parts(holder.skeleton, grab.grip)]
    theirs = skin_of(held).around(held.skeleton.flesh)
    count = _SAMPLES * math.ceil(holder.skeleton.leg_length)
    gaps = []
    for row in range(*held_rows(take, grab).indices(len(take.frames))):
        triangles = _posed(take, grab.on, theirs, row)[theirs.triangles]
        samples = [scattered(_posed(take, grab.by, each, row), each.triangles, count)[0] for each in grips]
        gaps.append(min(float(length(shortest_way(each, triangles))[0]) for each in samples))
    return np.array(gaps)


def _posed(take: Take, body: int, skin: Skin, row: int) -> Array:
    skeleton, played = take.cast[body].skeleton, take.bodies[body]
    return skin.posed(skeleton.rest, played.scene_points[row], world_rotations(skeleton, played.scene_pose[row]))


def depths_inside(take: Take, grab: PlayedGrab, overlaps: Overlaps) -> tuple[Array, Array]:
    """Metres that the two are in each other on each held frame, apart from the grip, and the holder's joint there.

    `overlaps` are the holder's with the other. A rider grips with its hips.
    """
    skeleton = take.cast[grab.by].skeleton
    grip = [HIPS] if grab.is_ride else np.concatenate(gripping_parts(skeleton, grab.grip))
    depths, joints = overlaps.deepest(~np.isin(overlaps.joints[0], grip), len(take.frames))
    rows = held_rows(take, grab)
    return np.maximum(depths[rows], 0.0), joints[rows]


def seat_slip(take: Take, grab: PlayedGrab) -> float:
    """The most metres that a rider's hips move against the point of the mount's skin that was first nearest."""
    rows, mount = held_rows(take, grab), take.cast[grab.on]
    hips = take.bodies[grab.by].scene_points[rows, HIPS]
    skin = skin_of(mount)
    nearest = int(length(_posed(take, grab.on, skin, rows.start) - hips[0]).argmin())
    point = skin.only(np.arange(len(skin.points)) == nearest)
    under = np.concatenate([_posed(take, grab.on, point, row) for row in range(rows.start, rows.stop)])
    turns = world_rotations(mount.skeleton, take.bodies[grab.on].scene_pose[rows])[:, point.owners[0]]
    offsets = rotate(transposed(turns), hips - under)
    return float(length(offsets - offsets[0]).max())


def throw_miss(take: Take, grab: PlayedGrab) -> float:
    """Level metres from a grab's `to` to the hips as their fall ends, or as a rider lands. 0 if the take ends first."""
    assert grab.to is not None
    body, first = grab.carried, int(grab.last) + 1
    if grab.comes_down:
        step = math.ceil(grab.last + grab.jump_steps)
    else:
        falls = [action.id for action in take.cast[body].actions.with_role("fall", "death")]
        step = first + int(np.r_[~np.isin(take.actions[first:, body], falls), True].argmax())
    places = take.bodies[body].points[first - 1 : step + 1, HIPS, ::2]
    is_cut_short = step >= len(take.actions) and (len(places) < 3 or math.dist(*places[-2:]) * STEP_RATE > _AT_REST)
    return 0.0 if is_cut_short else math.dist(places[-1], place(grab.to)[::2])


def unsupported_together(take: Take, grab: PlayedGrab) -> Array:
    """`unsupported` of the two as one body, on each held frame on which they are not borne by wings."""
    both = [Segments.of(Motion.of(take, body), take.terrain) for body in (grab.by, grab.on)]
    masses = np.concatenate([cones_of(take.cast[body].skeleton).masses for body in (grab.by, grab.on)])
    names = ("centres", "places", "normals", "gaps")
    columns = {name: np.concatenate([getattr(each, name) for each in both], axis=1) for name in names}
    found = unsupported(replace(both[0], masses=masses / masses.sum(), **columns))
    found[flying_frames(take, grab.carrier, EITHER_SIDE)] = np.nan
    found = found[held_rows(take, grab)]
    return found[~np.isnan(found)]


def grab_jolts(take: Take, grab: PlayedGrab, body: int) -> Array:
    """One fighter's jolt in each window on the way into a grab and, unless it is let fall, out of it."""
    motion, steps = Motion.of(take, body), steps_of(take)
    changes, seconds = velocity_changes(motion.points, motion.fps)
    accelerations = changes / seconds * motion.has_joints
    offsets = np.arange(0, _WAY_SECONDS + WINDOW / 2, WINDOW) * STEP_RATE
    falls = [action.id for action in take.cast[body].actions.with_role("fall", "death")]
    starts = [*(grab.seizes - offsets)]
    if not np.isin(take.actions[int(grab.last) + 1 : int(grab.last) + 2, body], falls).any():
        starts += [*(grab.last + offsets[:-1])]
    found, window = [], round(WINDOW * STEP_RATE)  # a cross-fade lasts as long, so earlier actions still show
    for start in (round(each) for each in starts if 0 <= each < steps[-1] - window):
        played = (peaks_alone(take, body, step, 1) for step in range(max(start - window, 0), start + window))
        peaks = np.max(np.broadcast_arrays(*played), axis=0)
        found.append(jolt(motion, accelerations, int(np.searchsorted(steps, start)), peaks))
    return np.array(found)

"""Dropped weapons, on scene frames. They are played after the finish, since no fighter answers to them.

One who gets up again keeps a slack hold of the weapon while it is down, and then closes its hand on it. Locked frames
keep the weapon as their take has it, and the frames before them lead there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.bodies import Bodies
from ..body.bridge import world_rotations
from ..body.performers.fitted import moved_shape
from ..body.performers.weapons import base_of, grip_of
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import (
    UP,
    cross,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    slerp,
    smoothstep,
    transposed,
    unit,
)
from ..solver.cones import NO_CONES
from ..solver.constraints import NO_WALLS
from ..solver.figure import figure_of
from ..solver.ground import floor_of
from ..solver.parts import joints_of_cones, parts_of
from ..solver.placing import points_and_cones
from ..solver.solver import bones_of
from ..state import STEP_RATE
from ..take.loose import PLACE, TURN, Grip, LooseMotion, carried_by
from ..take.take import FighterMotion
from ..terrain.movers import STILL
from ..terrain.terrain import STEP_UP, Terrain
from .loose_objects import LooseObject, Solid, Tether, solid_of
from .surroundings import Surroundings

_CLEAR_OF_HANDS = 0.3  # seconds after it is let go, from which its owner's hands can be in its way too
_CLOSING_SECONDS = 1.2  # in which a hand closes on a weapon again
_SETTLING_SECONDS = 0.2  # the last of those, which take up whatever the physics has left
_KNOCKED_SPIN = 6.0  # radians a second, of a weapon that is knocked out of a hand
_NO_TURN = np.array([1.0, 0.0, 0.0, 0.0])


class Given(NamedTuple):
    """Frames on which a weapon is as another take has it."""

    rows: slice
    weapon: LooseMotion | None  # on those rows. None if it is held firmly


@dataclass(frozen=True)
class Aftermath:
    """A finished fight, in which weapons are still to fall."""

    choreography: Choreography
    terrain: Terrain
    cast: Bodies
    motions: Sequence[FighterMotion]
    seconds: Array  # (F,) on the fight's clock
    knocks: Mapping[int, Array] = field(default_factory=dict)  # by fighter: the velocity with which it is disarmed

    @classmethod
    def of(
        cls, choreography: Choreography, terrain: Terrain, cast: Bodies, motions: Sequence[FighterMotion]
    ) -> "Aftermath":
        steps = np.array([choreography.step_at(frame) for frame in choreography.scene_frames.tolist()])
        return cls(choreography, terrain, cast, motions, steps / STEP_RATE)

    def terrain_on(self, row: int) -> Terrain:
        return self.terrain.on(self.choreography.frames[0] + row)


def with_weapon_dropped(fight: Aftermath, index: int, is_open: Array, given: Sequence[Given]) -> FighterMotion:
    """A fighter's motion, with its weapon loose on the frames (F,) on which its hand `is_open`."""
    skeleton, motion = fight.cast[index].skeleton, fight.motions[index]
    base = base_of(skeleton)
    held = _held_track(skeleton, motion)
    weapon = _played(fight, index, held, is_open, ())
    if not all(_agrees(weapon, each) for each in given):
        weapon = _played(fight, index, held, is_open, given)
    points = motion.scene_points.copy()
    loose = weapon.is_loose
    points[loose, base:] = carried_by(weapon.track[loose], skeleton.rest[base:] - grip_of(skeleton))
    return replace(motion, scene_points=points, weapon=weapon if loose.any() else None)


def with_weapon_held(skeleton: Skeleton, motion: FighterMotion, rows: Array) -> FighterMotion:
    """The motion with its weapon's points back in the hand on these rows."""
    base, points = base_of(skeleton), motion.scene_points.copy()
    points[rows, base:] = bones_of(skeleton, motion.scene_pose[rows]).points[:, base:]
    return replace(motion, scene_points=points, weapon=None)


def _held_track(skeleton: Skeleton, motion: FighterMotion) -> Array:
    """The track of a weapon that stays in the hand. Its origin is the middle of the fist."""
    base = base_of(skeleton)
    turns = world_rotations(skeleton, motion.scene_pose)[:, base]
    places = motion.scene_points[:, base] + rotate(turns, grip_of(skeleton) - skeleton.rest[base])
    return np.hstack([places, quaternion_from(turns)])


@lru_cache(maxsize=32)
def _solid(skeleton: Skeleton) -> Solid:
    shapes = (shape for shape in skeleton.shapes if shape.joint >= base_of(skeleton))
    return solid_of([moved_shape(shape, 0, 1.0, -grip_of(skeleton)) for shape in shapes])


def _agrees(weapon: LooseMotion, given: Given) -> bool:
    own = weapon[given.rows]
    if given.weapon is None:
        return not own.is_loose.any()
    return np.array_equal(own.grips, given.weapon.grips) and np.array_equal(own.track, given.weapon.track)


def _played(fight: Aftermath, index: int, held: Array, is_open: Array, given: Sequence[Given]) -> LooseMotion:
    """The weapon on every frame: as it is `given`, or else loose where the hand `is_open`, or else as it is `held`."""
    weapon = LooseMotion(held.copy(), np.full(len(held), Grip.FIRM, np.int8))
    is_free = is_open.copy()
    is_free[0] = False  # it sets off from the frame before
    for each in given:
        is_free[each.rows] = False
        weapon.track[each.rows] = each.weapon.track if each.weapon else held[each.rows]
        weapon.grips[each.rows] = each.weapon.grips if each.weapon else Grip.FIRM
    edges = np.flatnonzero(np.diff(is_free, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        ends_in_hand = stop < len(held) and weapon.grips[stop] != Grip.DROPPED
        is_slack = ends_in_hand and weapon.grips[start - 1] != Grip.DROPPED
        weapon.grips[start:stop] = Grip.SLACK if is_slack else Grip.DROPPED
        _let_fall(fight, index, weapon, range(start, stop), held if is_slack else None)
        if stop == len(held):
            continue
        if weapon.grips[stop] == Grip.FIRM:
            moved = _close_hand(fight.seconds, weapon, held, range(start, stop))
        else:
            moved = _lead_to_next(fight.seconds, weapon.track, range(start, stop))
        _lift_out_of_ground(
            fight.terrain.on(fight.choreography.scene_frames[moved]),
            _solid(fight.cast[index].skeleton),
            weapon.track,
            moved,
        )
    return weapon


def _let_fall(fight: Aftermath, index: int, weapon: LooseMotion, rows: range, hand: Array | None) -> None:
    """Write these rows of its track, on from those before them. With the track of a `hand`, it stays in that."""
    seconds, track, last = fight.seconds, weapon.track, rows.start - 1
    before = max(int(np.searchsorted(seconds, seconds[last])) - 1, 0)  # the last frame that has an earlier time
    elapsed = seconds[last] - seconds[before]
    frames = fight.choreography.scene_frames
    earlier = riding(fight.terrain, track[before], frames[before], frames[last])
    loose = LooseObject(_solid(fight.cast[index].skeleton), earlier, track[last], elapsed or 1.0)
    if index in fight.knocks and hand is None and weapon.grips[last] == Grip.FIRM:
        loose.set_speeds(fight.knocks[index], _KNOCKED_SPIN * unit(cross(UP, fight.knocks[index])))
    skeleton = fight.cast[index].skeleton
    flesh = parts_of(skeleton).flesh
    last_in_hand = int(np.flatnonzero(weapon.grips[: rows.start] != Grip.DROPPED).max(initial=0))
    if elapsed and weapon.grips[last] != Grip.FIRM and np.array_equal(track[before], track[last]):
        loose.rest(_surroundings(fight, index, last, track[last, PLACE], loose.travel_in(0.0), flesh))
    has_left_hand = False
    for row in rows:
        if fight.terrain.movers and hand is None:
            loose.put(riding(fight.terrain, track[row - 1], frames[row - 1], frames[row]))
        if interval := seconds[row] - seconds[row - 1]:
            if hand is None and not has_left_hand and seconds[row] - seconds[last_in_hand] >= _CLEAR_OF_HANDS:
                # A hand may have fallen with it. If that turned solid round the hilt, it would kick the weapon away.
                has_left_hand = not loose.overlaps(_hands_alone(fight, index, row))
            own, tether = flesh, None
            if hand is not None:  # its owner does not push it, or a hand under the body would stand it on end
                own = flesh[:0]
                tether = Tether(hand[row - 1], hand[row], _grip_on(seconds, row, rows.stop, weapon.grips[rows.stop]))
            elif not has_left_hand:
                own = _without_hands(skeleton)
            near = _surroundings(fight, index, row, track[row - 1, PLACE], loose.travel_in(interval), own)
            loose.advance(interval, near, tether)
        track[row] = loose.place


def _grip_on(seconds: Array, row: int, end: int, at_end: int) -> float:
    """How far a slack hand has closed on a row, if it has the grip `at_end` on the row `end`."""
    if at_end != Grip.FIRM:
        return 0.0
    return float(smoothstep(1 - (seconds[end] - seconds[row]) / _CLOSING_SECONDS))


def _surroundings(fight: Aftermath, index: int, row: int, place: Array, reach: float, own: Array) -> Surroundings:
    """What is within `reach` metres of a `place` on one frame. Of the fighter `index`, only its `own` cones count."""
    rules = fight.choreography.rules
    terrain = fight.terrain_on(row)
    flesh = [NO_CONES]
    for other, (body, motion) in enumerate(zip(fight.cast, fight.motions, strict=True)):
        apart = length(motion.scene_points[row, HIPS] - place)[0]
        if rules.bodies and apart <= reach + parts_of(body.skeleton).extent:
            flesh.append(flesh_of(fight, other, row, own if other == index else None))
    walls = terrain.walls.near(place, reach) if rules.walls and terrain.walls else NO_WALLS
    footing = float(fight.motions[index].scene_points[row, ROOT, 1])
    return Surroundings(floor_of(terrain), footing, walls, np.concatenate(flesh), last_flesh=HIPS)


def _hands_alone(fight: Aftermath, index: int, row: int) -> Surroundings:
    """Surroundings in which nothing stands but one fighter's hands and forearms."""
    skeleton = fight.cast[index].skeleton
    hands = flesh_of(fight, index, row, np.setdiff1d(parts_of(skeleton).flesh, _without_hands(skeleton)))
    footing = float(fight.motions[index].scene_points[row, ROOT, 1])
    return Surroundings(floor_of(fight.terrain_on(row)), footing, NO_WALLS, hands, last_flesh=HIPS)


def flesh_of(fight: Aftermath, index: int, row: int, chosen: Array | None = None) -> Array:
    """A fighter's cones on one row: the `chosen` ones, or else those of its flesh."""
    skeleton = fight.cast[index].skeleton
    shown = fight.motions[index].scene_pose[row].widened()
    _, cones = points_and_cones(figure_of(skeleton), shown.root, shown.hips, shown.rotations)
    return cones[parts_of(skeleton).flesh if chosen is None else chosen]


def riding(terrain: Terrain, place: Array, frame: int, later: int) -> Array:
    """A row of a track, as the ground under it takes it from one frame to a later one."""
    if not terrain.movers:
        return place
    then = terrain.on(frame)
    return carried_row(then, place, int(then.ground(place[PLACE], place[1] - STEP_UP).mover), later)


def carried_row(terrain: Terrain, place: Array, mover: int, later: int) -> Array:
    """A row of a track, as one of the terrain's movers takes it from the terrain's own frame to a later one."""
    if mover == STILL:
        return place
    axes = np.vstack([np.zeros(3), matrix_from(place[TURN]).T])
    origin, *ends = terrain.carried(place[PLACE] + axes, mover, later)
    return np.r_[origin, quaternion_from((np.array(ends) - origin).T)]


def _without_hands(skeleton: Skeleton) -> Array:
    """The rows of a figure's cones that are of neither a forearm, a hand nor the weapon."""
    elbows = [arm.middle for arm in skeleton.arms]
    return np.flatnonzero(~skeleton.ancestry[joints_of_cones(skeleton)][:, elbows].any(1))


def _close_hand(seconds: Array, weapon: LooseMotion, held: Array, rows: range) -> slice:
    """Ease the last of these rows of its track into the `held` one. Returns the rows that have moved."""
    easing = _SETTLING_SECONDS if weapon.grips[rows.start] == Grip.SLACK else _CLOSING_SECONDS
    track, ends = weapon.track, seconds[rows.stop - 1]
    begins = max(ends - easing, seconds[rows.start - 1])
    moved = slice(max(int(np.searchsorted(seconds, begins, "right")), rows.start), rows.stop)
    shares = smoothstep((seconds[moved, None] - begins) / max(ends - begins, 1e-9))
    track[moved, PLACE] += shares * (held[moved, PLACE] - track[moved, PLACE])
    track[moved, TURN] = slerp(track[moved, TURN], held[moved, TURN], shares)
    return moved


def _lead_to_next(seconds: Array, track: Array, rows: range) -> slice:
    """Bend these rows of the `track` until they end as the next row is. That is done while the weapon still moves.

    Returns the rows that have moved.
    """
    own = slice(rows.start, rows.stop)
    end = track[rows.stop - 1].copy()
    wanted = track[rows.stop]
    arrival = rows.start + int((track[own] == end).all(1).argmax())
    begins = seconds[rows.start - 1]
    shares = smoothstep((seconds[own, None] - begins) / max(seconds[arrival] - begins, 1e-9))
    miss = quaternion_from(matrix_from(wanted[TURN]) @ transposed(matrix_from(end[TURN])))
    track[own, PLACE] += shares * (wanted[PLACE] - end[PLACE])
    track[own, TURN] = quaternion_from(matrix_from(slerp(_NO_TURN, miss, shares)) @ matrix_from(track[own, TURN]))
    track[arrival : rows.stop] = wanted
    return slice(rows.start, arrival)


def _lift_out_of_ground(terrain: Terrain, solid: Solid, track: Array, rows: slice) -> None:
    if rows.stop <= rows.start:
        return
    centres = carried_by(track[rows], solid.ball_centres)
    ground = terrain.ground(centres, centres[..., 1].max(1, keepdims=True) - STEP_UP / 2).height
    depths = ground + solid.figure.balls["radii"].min(1) - centres[..., 1]
    track[rows, 1] += np.maximum(np.nan_to_num(depths).max(1), 0.0)

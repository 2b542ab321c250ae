"""The whole-body solver: the least change of the hips' place and the joints' rotations that meets all constraints.

Each round turns the constraints into a linear system for each frame, and moves by its solution (Gauss-Newton).
`solve_frame` does that for a frame alone. `solve_window` does it for a run of frames, with smoothness as one more task.
"""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from .compiling import YES, compiled, compiled_concurrent, compiled_in_place
from .cones import near_cones, placed_cones
from .constraints import LOOSE, Constraints
from .figure import Figure
from .ground import Floor, on_frame
from .placing import Placed, place
from .projection import System, project, system_of
from .smoothing import SMOOTHING_SECONDS, factorise, smooth
from .tasks import bodies, feet, targets, terrain
from .tasks.rows import Row, no_rows
from .vectors import put, quat, size, spin_between, spun, times, vec

_FRAME_ROUNDS = 12
_MET = 2e-4  # leg lengths of error that a frame may be left with
MOST_TURN = 0.3  # radians in one round, beyond which the linear model does not hold
_WINDOW_PASSES = 12  # between smoothing and projecting, in one round
_OVERSHOOT = 1.6  # each pass goes this many times as far as the smoothing asks, which saves a third of them


class Poses(NamedTuple):
    """F poses, as a `Pose` has them."""

    roots: Array  # (F, 3)
    hips: Array  # (F, 3)
    rotations: Array  # (F, P, 4)


@compiled
def rows_of(
    figure: Figure, floor: Floor, constraints: Constraints, frame: int, placed: Placed, soft: bool
) -> list[Row]:
    """Every task's rows for one frame. Unless `soft`, the tasks that only part limbs are not even asked."""
    rows = no_rows()
    feet.hold_feet(figure, placed, constraints.feet[frame], rows)
    targets.meet_pins(placed, constraints.pins, frame, rows)
    targets.meet_looks(figure, placed, constraints.looks, frame, rows)
    targets.follow_flight(figure, placed, constraints.centre_heights[frame], rows)
    if constraints.ground:
        terrain.clear_ground(figure, on_frame(floor, frame), placed, constraints.feet[frame], rows)
    walls = constraints.walls[min(frame, len(constraints.walls) - 1)]
    if len(walls):
        terrain.clear_walls(figure, walls, placed, rows)
    obstacles = constraints.obstacles[frame]
    parts_limbs = soft and len(constraints.own_pairs) > 0
    if len(obstacles) or parts_limbs:
        ours = placed_cones(figure.cones, placed.points, placed.turns)
        firmness = constraints.firmness[frame]
        near = near_cones(ours, obstacles, bodies.WATCHED)
        bodies.stop_blow(ours, firmness, near, vec(placed.points, HIPS), rows)
        bodies.meet_mark(ours, firmness, obstacles, rows)
        if soft:
            bodies.clear_others(ours, firmness, near, rows)
            bodies.clear_own_body(ours, firmness, constraints.own_pairs, rows)
    return rows


@compiled
def solve_frame(figure: Figure, floor: Floor, constraints: Constraints, poses: Poses, frame: int, soft: bool) -> Placed:
    """Change one of the `poses` in place until it meets its constraints, and return where its joints then are.

    Unless `soft`, the rows that are softer than LOOSE are left out.
    """
    give = _give_on(figure, constraints, frame)
    placed = place(figure, poses.roots[frame], poses.hips[frame], poses.rotations[frame])
    most_turn = MOST_TURN
    last_error = math.inf
    for _ in range(_FRAME_ROUNDS):
        rows = rows_of(figure, floor, constraints, frame, placed, soft)
        if not soft:
            rows = [row for row in rows if row.softness <= LOOSE]
        error = _worst_error(rows)
        if error < _MET * figure.leg_length:
            break
        if error > last_error:  # it overshot, as a blade does that is pushed out of one limb and into the next
            most_turn /= 2
        last_error = error
        change = np.zeros((len(give), 3))
        project(system_of(figure, placed, give, rows), change)
        largest = _largest_turn(figure, change)
        _apply(change, most_turn / max(largest, most_turn), constraints.freedom[frame], poses, frame)
        placed = place(figure, poses.roots[frame], poses.hips[frame], poses.rotations[frame])
    return placed


@compiled_concurrent
def solve_frames(figure: Figure, floor: Floor, constraints: Constraints, poses: Poses, soft: bool) -> None:
    """As `solve_frame`, for each of the `poses` alone."""
    for frame in range(len(poses.roots)):
        if _is_free(constraints, frame):
            solve_frame(figure, floor, constraints, poses, frame, soft)


@compiled_concurrent
def solve_window(
    figure: Figure,
    floor: Floor,
    constraints: Constraints,
    seconds: Array,
    reference: Poses,
    poses: Poses,
    debts: Array,
    most_turn: float,
) -> float:
    """Do one round on a run of frames at these `seconds`. Returns the largest turn that it asked for, in radians.

    No joint is turned by more than `most_turn` radians.

    It changes the `poses` in place, so that they meet the constraints and differ little and smoothly from the
    `reference`. Smoothing couples the frames and the constraints couple the joints, so it alternates between those two
    (the alternating direction method of multipliers). `debts` (F, P, 3) are the multipliers: all that the constraints
    have taken back so far. They start at 0, and are carried from one round to the next.
    """
    systems: list[System] = []
    for frame in range(len(seconds)):
        placed = place(figure, poses.roots[frame], poses.hips[frame], poses.rotations[frame])
        rows = no_rows()
        if _is_free(constraints, frame):
            rows = rows_of(figure, floor, constraints, frame, placed, YES)
        systems.append(system_of(figure, placed, _give_on(figure, constraints, frame), rows))

    pull = _pull(seconds)
    factor = factorise(seconds, constraints.freedom, pull)
    present = corrections_of(reference, poses)
    changes = np.zeros_like(present)
    smoothed = np.empty_like(present)
    for _ in range(_WINDOW_PASSES):
        _want(present.ravel(), changes.ravel(), debts.ravel(), smoothed.ravel())
        smooth(factor, smoothed)
        _propose(present.ravel(), smoothed.ravel(), changes.ravel(), debts.ravel())
        for frame, system in enumerate(systems):
            project(system, changes[frame])
        _owe(changes.ravel(), debts.ravel())

    largest = 0.0
    for frame in range(len(seconds)):
        largest = max(largest, _largest_turn(figure, changes[frame]))
    share = most_turn / max(largest, most_turn)
    for frame in range(len(seconds)):
        _apply(changes[frame], share, constraints.freedom[frame], poses, frame)
    return largest


@compiled
def ease_towards_held(seconds: Array, freedom: Array, reference: Poses, poses: Poses) -> None:
    """Give the free joints the smoothest corrections that lead to those of the held ones, as a first guess.

    On entry the `poses` are the `reference`, except for the joints with no `freedom`.
    """
    corrections = corrections_of(reference, poses)
    smooth(factorise(seconds, freedom, 0.0), corrections)
    apply_corrections(corrections, freedom, poses)


@compiled_in_place
def apply_corrections(corrections: Array, freedom: Array, poses: Poses) -> None:
    """Make a change (F, P, 3) to each of the `poses` in place, except to the joints that have no `freedom`."""
    for frame in range(len(corrections)):
        _apply(corrections[frame], 1.0, freedom[frame], poses, frame)


@compiled
def corrections_of(reference: Poses, poses: Poses) -> Array:
    """The change (F, P, 3) that takes each pose of the reference to one of the `poses`."""
    frames, joints, _ = poses.rotations.shape
    corrections = np.empty((frames, joints, 3))
    for frame in range(frames):
        for axis in range(3):
            corrections[frame, ROOT, axis] = poses.hips[frame, axis] - reference.hips[frame, axis]
        before, after = reference.rotations[frame], poses.rotations[frame]
        for joint in range(HIPS, joints):
            put(corrections[frame], joint, spin_between(quat(before, joint), quat(after, joint)))
    return corrections


@compiled_in_place
def _pull(seconds: Array) -> float:
    """How hard each half of a pass pulls the other: the mean of the smoothing's least and greatest stiffness."""
    if len(seconds) < 2:
        return 1.0
    spacing = (seconds[-1] - seconds[0]) / (len(seconds) - 1)
    greatest = 1 + (2 * SMOOTHING_SECONDS / spacing) ** 4
    return math.sqrt(greatest)


@compiled_in_place
def _want(present: Array, changes: Array, debts: Array, wanted: Array) -> None:
    """Write the corrections that the smoothing is drawn towards."""
    for index in range(len(present)):
        wanted[index] = present[index] + changes[index] - debts[index]


@compiled_in_place
def _propose(present: Array, smoothed: Array, changes: Array, debts: Array) -> None:
    """Write the changes that are to be projected into both `changes` and `debts`."""
    for index in range(len(present)):
        asked = smoothed[index] - present[index]
        last = changes[index]
        debts[index] += last + _OVERSHOOT * (asked - last)
        changes[index] = debts[index]


@compiled_in_place
def _owe(changes: Array, debts: Array) -> None:
    """Leave in `debts` what the projection has taken from the proposed changes."""
    for index in range(len(changes)):
        debts[index] -= changes[index]


@compiled_in_place
def _is_free(constraints: Constraints, frame: int) -> bool:
    """Whether anything may move on a frame."""
    for joint in range(constraints.freedom.shape[1]):  # noqa: SIM110
        if constraints.freedom[frame, joint]:
            return True
    return False


@compiled
def _give_on(figure: Figure, constraints: Constraints, frame: int) -> Array:
    give = figure.give.copy()
    for joint in range(len(give)):
        give[joint] *= constraints.freedom[frame, joint] ** 2
    return give


@compiled
def _worst_error(rows: list[Row]) -> float:
    worst = 0.0
    for row in rows:
        worst = max(worst, row.error if row.at_least else abs(row.error))
    return worst


@compiled_in_place
def _largest_turn(figure: Figure, change: Array) -> float:
    """Radians. A shift of the hips by a leg's length counts as one."""
    largest = size(vec(change, ROOT)) / figure.leg_length
    for joint in range(HIPS, len(change)):
        largest = max(largest, size(vec(change, joint)))
    return largest


@compiled_in_place
def _apply(change: Array, share: float, freedom: Array, poses: Poses, frame: int) -> None:
    """Make a share of a change (P, 3) to one of the poses, except to the joints that have no freedom."""
    if freedom[ROOT]:
        for axis in range(3):
            poses.hips[frame, axis] += share * change[ROOT, axis]
    rotations = poses.rotations[frame]
    for joint in range(HIPS, len(change)):
        spin = times(vec(change, joint), share)
        if freedom[joint] and size(spin) > 0:
            put(rotations, joint, spun(quat(rotations, joint), spin))

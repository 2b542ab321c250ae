"""What the overlays show, as lines, faces, dots and labels in the state's axes. Nothing here draws."""

from dataclasses import dataclass, field

import numpy as np

from ...backend.world import state as layout
from ...backend.world.body.capsules import torso_overlap
from ...backend.world.body.skeleton import HIPS, ROOT, Skeleton
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, yaw_of
from ...backend.world.motion.features import PATCH_SIDE, height_patch, patch_points
from ...backend.world.report.contact_problems import RESTING
from ...backend.world.report.measures import INSIDE, SHALLOW
from ...backend.world.report.report import Report
from ...backend.world.state import HUNTER, MONSTER
from ...backend.world.take.take import Take
from ...backend.world.terrain.clearance import joint_clearance, sole_clearance
from ...backend.world.terrain.terrain import Terrain

Colour = tuple[float, float, float, float]
# From Okabe and Ito's palette, and a magenta for faults. A fault also has a shape of its own: a large diamond.
BLUE, SKY, YELLOW = (0.0, 0.45, 0.7, 1.0), (0.34, 0.71, 0.91, 1.0), (0.94, 0.89, 0.26, 1.0)
ORANGE, WHITE, FAULT = (0.9, 0.62, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 0.1, 0.75, 1.0)
BODY_COLOURS = (ORANGE, SKY)
_NEAR, _ARC_SECONDS = 0.1, 0.4  # metres of clearance that show as near, and how much of the blade's past is drawn
_GROUND_REACH, _GROUND_CELL = 20.0, 0.5  # metres
_STEEP, _BARRED = np.cos(np.radians([30, 56]))  # beyond what the networks learned, and beyond what a body can step
_RAISED = 0.02 * UP


@dataclass
class Figure:
    lines: list[tuple[Array, Colour]] = field(default_factory=list)  # (N, 2, 3)
    faces: list[tuple[Array, Colour]] = field(default_factory=list)  # (N, 3, 3)
    dots: list[tuple[Array, Colour]] = field(default_factory=list)  # (N, 3)
    faults: list[tuple[float, Array, str]] = field(default_factory=list)  # metres, place and words
    names: list[tuple[Array, str]] = field(default_factory=list)
    knobs: list[tuple[Array, Colour]] = field(default_factory=list)  # (N, 3) dots that can be dragged


@dataclass(frozen=True)
class Moment:
    """One frame, with the bodies as the armatures have them."""

    take: Take
    terrain: Terrain
    report: Report
    frame: int
    points: list[Array | None]
    intended: Array  # (flesh,) the monster's capsules that are delivering a blow

    @property
    def bodies(self) -> list[tuple[int, Skeleton, Array]]:
        return [(i, self.take.cast[i].skeleton, points) for i, points in enumerate(self.points) if points is not None]

    @property
    def step(self) -> int:
        return min(max(round(self.take.choreography.step_at(self.frame)), 0), len(self.take.state) - 1)


def skeletons(figure: Figure, now: Moment) -> None:
    figure.lines += [(_bones(skeleton, points), BODY_COLOURS[body]) for body, skeleton, points in now.bodies]


def names(figure: Figure, now: Moment) -> None:
    for _, skeleton, points in now.bodies:
        figure.names += zip(points, skeleton.names, strict=True)


def clearance(figure: Figure, now: Moment, all_joints: bool = True) -> None:
    for _, skeleton, points in now.bodies:
        room = joint_clearance(skeleton, now.terrain, points[None])[0]
        for joint in np.flatnonzero(room < -SHALLOW).tolist():
            figure.faults.append((-room[joint], points[joint], f"{skeleton.names[joint]} {-100 * room[joint]:.0f} cm"))
        if all_joints:
            clear, near = room[HIPS:] >= _NEAR, (room[HIPS:] >= -SHALLOW) & (room[HIPS:] < _NEAR)
            figure.dots += [(points[HIPS:][clear], BLUE), (points[HIPS:][near], YELLOW)]


def overlap(figure: Figure, now: Moment) -> None:
    if len(now.bodies) == len(now.points):
        (_, monster, theirs), (_, hunter, own) = now.bodies[MONSTER], now.bodies[HUNTER]
        inside = np.where(now.intended, 0.0, torso_overlap(hunter, own, monster, theirs).max(0))
        joints = monster.flesh[inside > INSIDE]
        figure.lines.append((np.stack([theirs[monster.capsule_starts[joints]], theirs[joints]], axis=1), FAULT))
        for joint, depth in zip(joints.tolist(), inside[inside > INSIDE].tolist(), strict=True):
            figure.faults.append((depth, theirs[joint], f"{monster.names[joint]} overlaps {100 * depth:.0f} cm"))


def feet(figure: Figure, now: Moment) -> None:
    """A ring round each foot that stands."""
    slides = [
        each for each in now.report.problems if each.kind == "slide" and each.frames[0] <= now.frame <= each.frames[1]
    ]
    circle = np.linspace(0, 2 * np.pi, 17)
    ring = np.stack([np.cos(circle), 0 * circle, np.sin(circle)], axis=1)
    for body, skeleton, points in now.bodies:
        sliding = {each.joint: each.size for each in slides if each.body == now.take.cast[body].name}
        for leg, height in zip(skeleton.legs, sole_clearance(skeleton, now.terrain, points[None])[0], strict=True):
            name, middle = skeleton.names[leg.toe], (points[leg.toe] + points[leg.foot]) / 2
            if name in sliding:
                figure.faults.append((sliding[name], points[leg.toe], f"{name} slides {100 * sliding[name]:.0f} cm"))
            if height < RESTING or name in sliding:
                middle[1] = points[leg.toe, 1] - skeleton.radii[leg.toe] / 2
                figure.lines.append(
                    (_chain(middle + 0.24 * skeleton.leg_length * ring), FAULT if name in sliding else WHITE)
                )


def blade(figure: Figure, now: Moment) -> None:
    row, points = now.frame - int(now.take.frames[0]), now.take.bodies[HUNTER].scene_points
    swept = points[max(row - round(_ARC_SECONDS * now.take.choreography.fps), 0) : max(row + 1, 0), -2:]
    figure.lines.append((_chain(swept[:, 1]), WHITE))
    before, after = swept[:-1], swept[1:]
    halves = np.concatenate([before, after[:, 1:]], axis=1), np.concatenate([after, before[:, :1]], axis=1)
    figure.faces.append((np.concatenate(halves), (*SKY[:3], 0.35)))


def patches(figure: Figure, now: Moment) -> None:
    """The heights as the networks get them: a hole is a pit, and a wall is a cliff."""
    for body, played in enumerate(now.take.bodies):
        root, yaw = played.points[now.step, ROOT], yaw_of(layout.root_rotation(now.take.state[now.step], body))
        grid = patch_points(root, yaw) + height_patch(now.terrain, root, yaw)[:, None] * UP + _RAISED
        grid = grid.reshape(PATCH_SIDE, PATCH_SIDE, 3)
        figure.lines += [(_chain(rows), BODY_COLOURS[body]) for rows in (grid, grid.swapaxes(0, 1))]


def raw_pose(figure: Figure, now: Moment) -> None:
    if now.take.network_outputs:
        at = min(max(now.take.choreography.step_at(now.frame), 0), len(now.take.state) - 1)
        steps = [int(np.floor(at)), int(np.ceil(at))]
        state = now.take.state[steps]
        state[:, layout.POSE_COLUMNS] = now.take.network_outputs.raw_pose[steps]
        for body, played in enumerate(now.take.bodies):
            turned = layout.local_points(state, body) @ layout.root_rotation(state, body).swapaxes(1, 2)
            before, after = played.points[steps, :1] + turned
            figure.lines.append((_bones(now.take.cast[body].skeleton, before + at % 1 * (after - before)), YELLOW))


def trails(take: Take) -> Figure:
    roots = (body.scene_points[:, ROOT] + _RAISED for body in take.bodies)
    return Figure(lines=[(_chain(each), colour) for each, colour in zip(roots, BODY_COLOURS, strict=True)])


def ground(terrain: Terrain, around: Array) -> Figure:
    """The layer that `around` is on, sampled as the backend samples it. Walls and missing ground are tinted too."""
    side = np.arange(-_GROUND_REACH, _GROUND_REACH + _GROUND_CELL, _GROUND_CELL)
    grid = around + np.stack(np.broadcast_arrays(side, 0.0, side[:, None]), axis=-1)
    found = terrain.ground(grid, around[1])
    known = np.isfinite(found.height)
    grid[..., 1] = np.where(known, found.height, around[1])
    grid += _RAISED
    corners = (np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[1:, 1:], np.s_[:-1, 1:])
    quads, whole = np.stack([grid[each] for each in corners], axis=2), np.min([known[each] for each in corners], axis=0)
    quads[~whole, :, 1] = around[1]
    level = np.min([found.normal[each][..., 1] for each in corners], axis=0)
    barred = (level < _BARRED) | (np.ptp(quads[..., 1], axis=2) > 2 * _GROUND_CELL * np.tan(np.arccos(_BARRED)))
    barred |= terrain.walls.crossed(quads[:, :, :2] + 0.5 * UP, quads[:, :, 2:] + 0.5 * UP).any(2)
    chequered = np.add.outer(*map(np.arange, whole.shape)) % 2 == 0
    tints = (
        (~whole & chequered, (*FAULT[:3], 0.2)),
        (whole & barred, (0.84, 0.37, 0.0, 0.7)),
        (whole & ~barred & (level < _STEEP), (*YELLOW[:3], 0.45)),
        (whole & ~barred & (level >= _STEEP), (*BLUE[:3], 0.22)),
    )
    return Figure(faces=[(quads[cells][:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3), tint) for cells, tint in tints])


def _bones(skeleton: Skeleton, points: Array) -> Array:
    return np.stack([points[skeleton.parent_index], points], axis=1)[HIPS + 1 :]


def _chain(points: Array) -> Array:
    """Segments (N, 2, 3) between neighbours along the last axis but one."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2).reshape(-1, 2, 3)

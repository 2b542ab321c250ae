"""What the overlays show, as lines, faces, dots and labels in the state's axes. Nothing here draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ...backend.world import state as layout
from ...backend.world.body.capsules import may_overlap, torso_overlap
from ...backend.world.body.skeleton import HIPS, ROOT, Skeleton
from ...backend.world.choreography.choreography import MAX_FIGHTERS
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, frame_from, length, transposed, yaw_of
from ...backend.world.measures.skin import Balls, balls_of, nearest_to_ground
from ...backend.world.measures.surface import Cones, Surface, cones_of
from ...backend.world.report.contact_problems import RESTING, larger_and_smaller
from ...backend.world.report.measures import INSIDE, SHALLOW
from ...backend.world.report.report import Report
from ...backend.world.take.take import Take
from ...backend.world.terrain.clearance import heights_over_ground, sole_clearance
from ...backend.world.terrain.patch import PATCH_SIDE, height_patch, patch_points
from ...backend.world.terrain.terrain import Terrain
from ..data.rigs import shown_name

Colour = tuple[float, float, float, float]
# From Okabe and Ito's palette, and a magenta for faults. A fault also has a shape of its own: a large diamond.
BLUE, SKY, YELLOW = (0.0, 0.45, 0.7, 1.0), (0.34, 0.71, 0.91, 1.0), (0.94, 0.89, 0.26, 1.0)
ORANGE, WHITE, FAULT = (0.9, 0.62, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 0.1, 0.75, 1.0)
GREEN, PINK, RED = (0.0, 0.62, 0.45, 1.0), (0.8, 0.47, 0.65, 1.0), (0.84, 0.37, 0.0, 1.0)
BODY_COLOURS = (ORANGE, SKY, GREEN, PINK, YELLOW, BLUE, RED, WHITE) * 2  # by a fighter's place
_NEAR, _ARC_SECONDS = 0.1, 0.4  # metres of clearance that show as near, and how much of the blade's past is drawn
_GROUND_REACH, _GROUND_CELL = 20.0, 0.5  # metres
_STEEP, _BARRED = np.cos(np.radians([30, 56]))  # beyond what the networks learned, and beyond what a body can step
_RAISED = 0.02 * UP
_CIRCLE = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 17)])
_CONTACT_SECONDS = 0.5  # for which a contact stays marked
_CONTACT_RING, _METRES_PER_SPEED = 0.15, 0.04  # metres; and seconds, for the length of its normal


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
    intended: Sequence[Array]  # for each fighter, which capsules (flesh,) are delivering a blow
    turns_of: Callable[[int], Array] | None = None  # a fighter's bones (P, 3, 3), from the rest pose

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


def fighter_names(figure: Figure, now: Moment) -> None:
    for body, skeleton, points in now.bodies:
        over = points[HIPS] + UP * (points[:, 1].max() - points[HIPS, 1] + 0.3 * skeleton.leg_length)
        figure.names.append((over, shown_name(now.take.names[body])))


def contacts(figure: Figure, now: Moment, selected: str) -> None:
    """A ring on the surface where a blow has just touched, and its normal, which is longer for a faster blow.

    Only those that the `selected` fighter gives or takes are labelled.
    """
    timing = now.take.choreography
    first, last = (timing.step_at(now.frame + 0.5 - back) for back in (1 + _CONTACT_SECONDS * timing.fps, 0))
    for contact in now.take.contacts:
        if first <= contact.step <= last:
            point, normal = np.array(contact.point), np.array(contact.normal)
            _, across, along = frame_from(normal, np.eye(3)[np.abs(normal).argmin()]).T
            tip = point + normal * max(_METRES_PER_SPEED * contact.speed, _CONTACT_RING)
            ring = point + _CONTACT_RING * _CIRCLE @ [across, along]
            figure.lines.append((np.concatenate([_chain(ring), [[point, tip]]]), YELLOW))
            figure.dots.append((point[None], YELLOW))
            words = f"{contact.part}, {contact.speed:.0f} m/s: {contact.outcome}"
            if selected in (now.take.names[contact.by], now.take.names[contact.on]):
                figure.names.append((tip, words.replace("_", " ")))


def clearance(figure: Figure, now: Moment, all_joints: bool = True) -> None:
    """Mark the joints whose visible surface sinks into the ground and, with `all_joints`, dot the others.

    Measuring the surface is slow, so faults alone are only sought where a capsule or the report has one.
    """
    sunk = {
        each.body
        for each in now.report.problems
        if each.kind == "penetration" and each.frames[0] <= now.frame <= each.frames[1]
    }
    for (body, skeleton, points), rough in zip(now.bodies, _clearances(now), strict=True):
        if not (all_joints or rough.min() < -SHALLOW or now.take.names[body] in sunk):
            continue
        room = _surface_clearance(skeleton, points, now.turns_of(body), now.terrain) if now.turns_of else rough
        for joint in np.flatnonzero(room < -SHALLOW).tolist():
            figure.faults.append((-room[joint], points[joint], f"{skeleton.names[joint]} {-100 * room[joint]:.0f} cm"))
        if all_joints:
            joint_room = room[HIPS:]
            clear = joint_room >= _NEAR
            near = (joint_room >= -SHALLOW) & (joint_room < _NEAR)
            figure.dots += [(points[HIPS:][clear], BLUE), (points[HIPS:][near], YELLOW)]


def overlap(figure: Figure, now: Moment) -> None:
    for larger, smaller in larger_and_smaller(now.take):
        (large, theirs), (small, own) = ((now.take.cast[body].skeleton, now.points[body]) for body in (larger, smaller))
        if theirs is None or own is None or not may_overlap(small, own[None], large, theirs[None])[0]:
            continue
        inside = np.where(now.intended[larger], 0.0, torso_overlap(small, own, large, theirs).max(0))
        joints = large.flesh[inside > INSIDE]
        figure.lines.append((np.stack([theirs[large.capsule_starts[joints]], theirs[joints]], axis=1), FAULT))
        for joint, depth in zip(joints.tolist(), inside[inside > INSIDE].tolist(), strict=True):
            figure.faults.append((depth, theirs[joint], f"{large.names[joint]} overlaps {100 * depth:.0f} cm"))


def feet(figure: Figure, now: Moment) -> None:
    """A ring round each foot that stands."""
    slides = [
        each for each in now.report.problems if each.kind == "slide" and each.frames[0] <= now.frame <= each.frames[1]
    ]
    ring = np.insert(_CIRCLE, 1, 0.0, axis=1)
    for body, skeleton, points in now.bodies:
        sliding = {each.joint: each.size for each in slides if each.body == now.take.cast[body].name}
        for leg, height in zip(skeleton.legs, sole_clearance(skeleton, now.terrain, points[None])[0], strict=True):
            name = skeleton.names[leg.toe]
            middle = (points[leg.toe] + points[leg.foot]) / 2
            if name in sliding:
                figure.faults.append((sliding[name], points[leg.toe], f"{name} slides {100 * sliding[name]:.0f} cm"))
            if height < RESTING or name in sliding:
                middle[1] = points[leg.toe, 1] - skeleton.radii[leg.toe] / 2
                figure.lines.append(
                    (_chain(middle + 0.24 * skeleton.leg_length * ring), FAULT if name in sliding else WHITE)
                )


def blade(figure: Figure, now: Moment) -> None:
    row = now.frame - int(now.take.frames[0])
    for played in (
        did for body, did in zip(now.take.cast, now.take.bodies, strict=True) if body.skeleton.weapon_points
    ):
        swept = played.scene_points[
            max(row - round(_ARC_SECONDS * now.take.choreography.fps), 0) : max(row + 1, 0), -2:
        ]
        figure.lines.append((_chain(swept[:, 1]), WHITE))
        before, after = swept[:-1], swept[1:]
        halves = np.concatenate([before, after[:, 1:]], axis=1), np.concatenate([after, before[:, :1]], axis=1)
        figure.faces.append((np.concatenate(halves), (*SKY[:3], 0.35)))


def patches(figure: Figure, now: Moment) -> None:
    """Add a grid round each fighter with the heights as the networks get them: a hole is a pit, a wall a cliff."""
    for body, played in enumerate(now.take.bodies):
        root = played.points[now.step, ROOT]
        yaw = yaw_of(layout.root_rotation(now.take.state[now.step], body, now.take.layout))
        grid = patch_points(root, yaw) + height_patch(now.terrain, root, yaw)[:, None] * UP + _RAISED
        grid = grid.reshape(PATCH_SIDE, PATCH_SIDE, 3)
        figure.lines += [(_chain(rows), BODY_COLOURS[body]) for rows in (grid, grid.swapaxes(0, 1))]


def raw_pose(figure: Figure, now: Moment) -> None:
    if now.take.network_outputs:
        at = min(max(now.take.choreography.step_at(now.frame), 0), len(now.take.state) - 1)
        steps = [int(np.floor(at)), int(np.ceil(at))]
        state, blocks = now.take.state[steps], now.take.layout
        state[:, blocks.pose_columns] = now.take.network_outputs.raw_pose[steps]
        for body, played in enumerate(now.take.bodies):
            turned = layout.local_points(state, body, blocks) @ layout.root_rotation(state, body, blocks).swapaxes(1, 2)
            before, after = played.points[steps, :1] + turned
            figure.lines.append((_bones(now.take.cast[body].skeleton, before + at % 1 * (after - before)), YELLOW))


def trails(take: Take) -> Figure:
    roots = (body.scene_points[:, ROOT] + _RAISED for body in take.bodies)
    return Figure(lines=[(_chain(each), colour) for each, colour in zip(roots, BODY_COLOURS, strict=False)])


def ground(terrain: Terrain, around: Array) -> Figure:
    """Return the layer that `around` is on as tinted cells, sampled as the backend samples it.

    The tints show how steep it is, and also walls and missing ground.
    """
    side = np.arange(-_GROUND_REACH, _GROUND_REACH + _GROUND_CELL, _GROUND_CELL)
    grid = around + np.stack(np.broadcast_arrays(side, 0.0, side[:, None]), axis=-1)
    found = terrain.ground(grid, around[1])
    known = np.isfinite(found.height)
    grid[..., 1] = np.where(known, found.height, around[1])
    grid += _RAISED
    low, high = np.s_[:-1], np.s_[1:]  # along one axis of the grid, each cell's first and second edge
    corners = ((low, low), (high, low), (high, high), (low, high))
    quads = np.stack([grid[each] for each in corners], axis=2)
    whole = np.min([known[each] for each in corners], axis=0)  # there is ground under all four corners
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


def _clearances(now: Moment) -> list[Array]:
    """Each body's `joint_clearance`, from one query of the terrain for all of them."""
    samples, radii, roots = list[Array](), [], []
    for _, skeleton, points in (bodies := now.bodies):
        starts = points[skeleton.capsule_starts]
        samples += starts, (starts + points) / 2, points
        radii += [skeleton.radii] * 3
        roots.append(points[ROOT])
    if not bodies:
        return []
    counts = [3 * len(points) for _, _, points in bodies]
    spheres = np.concatenate(samples)[:, None], np.concatenate(radii)[:, None]
    heights = heights_over_ground(now.terrain, *spheres, np.repeat(roots, counts, axis=0))
    found = [each.reshape(3, -1).min(0) for each in np.split(heights, np.cumsum(counts)[:-1])]
    for room in found:
        room[ROOT] = np.inf
    return found


def _surface_clearance(skeleton: Skeleton, points: Array, turns: Array, terrain: Terrain) -> Array:
    """Metres (P,) round each joint, as the report's `surface_clearance` has them."""
    (cones, balls, nearest), room = _surface_of(skeleton), np.full(len(points), np.inf)
    turns = turns[cones.joints] / length(turns[ROOT, 0])  # without the armature's scale
    ends = points[cones.joints, None] + cones.ends @ transposed(turns)
    surface = Surface(cones, points[None], turns[None], ends[None], np.ones((1, len(ends)), bool))
    np.minimum.at(room, nearest, nearest_to_ground(surface, balls, terrain)[1][0])
    return room


@lru_cache(maxsize=MAX_FIGHTERS)
def _surface_of(skeleton: Skeleton) -> tuple[Cones, Balls, Array]:
    """Return a body's cones and balls, and the joint that each ball counts for: the nearest of those on its bone."""
    cones = cones_of(skeleton)
    balls = balls_of(skeleton)
    carriers = cones.joints[balls.cones, None]
    starts, ends = cones.ends[balls.cones].swapaxes(0, 1)
    centres = skeleton.rest[carriers] + (starts + balls.shares[:, None] * (ends - starts))[:, None]
    on_bone = (np.arange(len(skeleton.names)) == carriers) | (skeleton.parent_index == carriers)
    return cones, balls, np.where(on_bone, length(centres - skeleton.rest)[..., 0], np.inf).argmin(1)


def _bones(skeleton: Skeleton, points: Array) -> Array:
    return np.stack([points[skeleton.parent_index], points], axis=1)[HIPS + 1 :]


def _chain(points: Array) -> Array:
    """Segments (N, 2, 3) between neighbours along the last axis but one."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2).reshape(-1, 2, 3)

"""The simulator's animation: clips blended, strides warped to the root's motion, and feet set on the ground."""

from collections.abc import Sequence

import numpy as np

from ...world.body.actions.playing import Playing, foot_pace
from ...world.body.bridge import Pose, pose_points
from ...world.body.kinematics import place_feet, turn_subtree
from ...world.body.skeleton import HIPS, ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, about_axis, cross, length, swing, transposed, yaw_matrix
from ...world.state import STEP_RATE
from ...world.terrain.clearance import sole_clearance
from ...world.terrain.terrain import Terrain
from ..clips.grounding import collide
from ..clips.library import Library
from ..clips.styling import styled
from .momentum import follow_through, give_way, tail_of, trail

_AHEAD = np.array([0.0, 0.0, 1.0])
_MAX_WARP = 0.55  # of the leg's length
_SET_ASIDE = 4  # the column of `Recoil.sway` that says how far a flinch gives way to the idle pose, from 0 to 1


def animate(
    library: Library, terrain: Terrain, playing: Sequence[Playing], roots: Array, yaws: Array, motion: Array
) -> tuple[Array, Array]:
    """One body's world points (T, P, 3) and foot contacts (T, legs)."""
    layers = [[(now, now.blend), (now.outgoing or now, 1 - now.blend)] for now in playing]
    points, contacts = animate_layers(library, terrain, layers, roots, yaws, motion)
    return points, contacts > 0.5


def animate_layers(
    library: Library,
    terrain: Terrain,
    layers: Sequence[Sequence[tuple[Playing, float]]],
    roots: Array,
    yaws: Array,
    motion: Array,
    sway: Array | None = None,
) -> tuple[Array, Array]:
    """As `animate`, for each step's actions with their shares. Contacts run from 0 to 1.

    With its `Recoil.sway` (T, 5) a body gives way to blows, leans into turns, and its tail follows through.
    """
    skeleton = library.body.skeleton
    pose, contacts, warp = _sample(library, [each[-1][0] for each in layers], motion)
    shown = np.array([each[-1][1] for each in layers])
    for depth in range(2, max(map(len, layers)) + 1):
        rows = np.flatnonzero([len(each) >= depth for each in layers])
        playing, shares = zip(*(layers[row][-depth] for row in rows), strict=True)
        shown[rows] += shares
        blend = np.array(shares) / shown[rows]
        new_pose, new_contacts, new_warp = _sample(library, playing, motion[rows])
        pose.put(rows, pose[rows].blended(new_pose, blend))
        contacts[rows] += blend[:, None] * (new_contacts - contacts[rows])
        warp[rows] += blend[:, None, None] * (new_warp - warp[rows])
    if sway is not None:
        idle = _idle_poses(library, [each[0][0] for each in layers])
        upright = pose.blended(idle, sway[:, _SET_ASIDE])
        arms = [j for arm in skeleton.arms for j in skeleton.subtrees[arm.upper]]
        upright.rotations[:, arms] = pose.rotations[:, arms]
        pose, contacts = upright, contacts + sway[:, _SET_ASIDE, None] * (1 - contacts)
        tails = tail_of(skeleton)
        sweeps = {a.id for a in library.body.actions if a.impact and skeleton.names.index(a.impact.part) in tails}
        trail(
            skeleton, pose, np.array([sum(share for now, share in each if now.action.id in sweeps) for each in layers])
        )
    points = pose_points(skeleton, pose)
    if sway is not None:
        walking = np.array([sum(share for now, share in each if now.action.loops) for each in layers])
        warp += follow_through(skeleton, points, motion, walking) + give_way(skeleton, points, sway)
    warp *= np.minimum(1, _MAX_WARP * skeleton.leg_length / np.maximum(length(warp), 1e-9))
    place_feet(skeleton, points, warp, max_drop=0.15 * skeleton.leg_length)

    soles = np.maximum(sole_clearance(skeleton, Terrain.flat(), points), 0)
    points = roots[:, None] + points @ transposed(yaw_matrix(yaws))
    _fit_to_ground(skeleton, terrain, points, yaws, soles)
    collide(skeleton, terrain, points)
    return points, contacts


def _idle_poses(library: Library, playing: Sequence[Playing]) -> Pose:
    """The first pose of idle for each of these, in the performance that has its mark if there is one."""
    idle = library.body.actions.idle
    firsts = Pose.stacked([clip.pose[0] for clip in library.performances(idle)])
    return firsts[np.array([idle.marks.index(now.mark) if now.mark in idle.marks else 0 for now in playing])]


def _sample(library: Library, playing: Sequence[Playing], motion: Array) -> tuple[Pose, Array, Array]:
    """Each step's clip pose, its contacts, and how far (T, legs, 3) each foot must move to keep up with the root."""
    skeleton, actions = library.body.skeleton, library.body.actions
    steps, legs = len(playing), len(skeleton.legs)
    index = np.array([actions.index(now.action) for now in playing])
    progress = np.array([now.progress for now in playing])
    performances = np.array([now.performance for now in playing])
    styles = np.array([now.style for now in playing])
    lunges = np.array([now.lunge for now in playing])
    rate = np.array([now.rate(foot_pace(row, skeleton.leg_length)) for now, row in zip(playing, motion, strict=True)])
    spin = cross(UP, skeleton.rest[skeleton.toes] * [1.0, 0.0, float(legs > 2)])
    ground_speed = (motion[:, None, :3] * [1.0, 0.0, 1.0] + motion[:, 3, None, None] * spin) * STEP_RATE

    pose = Pose(np.zeros((steps, 3)), np.zeros((steps, 3)), np.zeros((steps, len(skeleton.names), 4)))
    contacts, warp = np.zeros((steps, legs)), np.zeros((steps, legs, 3))
    for number, performance in sorted(set(zip(index.tolist(), performances.tolist(), strict=True))):
        rows, action = (index == number) & (performances == performance), actions.actions[number]
        clip = library.performances(action)[performance]
        sampled, warp[rows] = styled(skeleton, action, clip, progress[rows], styles[rows])
        pose.hips[rows], pose.rotations[rows] = sampled.hips, sampled.rotations
        contacts[rows] = clip.at(clip.contacts, progress[rows])
        stride = clip.at(clip.stride, progress[rows])[..., None]
        if action.impact:
            warp[rows] += stride * (lunges[rows, None, None] - 1) * _AHEAD
        else:
            warp[rows] += stride * (ground_speed[rows] / rate[rows, None, None] - clip.travel[-1] / action.seconds)
    return pose, contacts, warp


def _fit_to_ground(skeleton: Skeleton, terrain: Terrain, points: Array, yaws: Array, soles: Array) -> None:
    """Lean the body with the slope, tilt its feet, and give each sole the clearance that it has on flat ground."""
    size, level = skeleton.leg_length, points[:, ROOT, 1]
    feet, forward = points.copy(), yaw_matrix(yaws)[..., 2]
    probes = points[:, HIPS, None] + np.array([-0.6, 0.0, 0.6])[:, None] * size * forward[:, None]
    behind, under, ahead = np.nan_to_num(terrain.ground(probes, level[:, None]).height - level[:, None]).T
    # A long body lies along the slope; an upright one does so only as it goes down to the ground.
    lying = np.clip(1.4 - 2 * (points[:, HIPS, 1] - level) / size, 0, 1)
    lean = np.maximum(lying, 1.0 if len(skeleton.legs) > 2 else 0.6 * skeleton.is_long) * np.arctan2(
        behind - ahead, 1.2 * size
    )
    turn_subtree(skeleton, points, HIPS, about_axis(cross(UP, forward), lean))
    points[:, HIPS:, 1] += under[:, None]

    shifts = np.zeros((len(points), len(skeleton.legs), 3))
    for index, leg in enumerate(skeleton.legs):
        foot = skeleton.subtrees[leg.end]
        points[:, foot] = points[:, leg.end, None] + feet[:, foot] - feet[:, leg.end, None]
        closeness = np.clip(1 - soles[:, index, None] / (0.3 * size), 0, 1)
        normal = terrain.ground(feet[:, leg.foot], level).normal
        turn_subtree(skeleton, points, leg.foot, swing(UP, UP + closeness * (normal - UP)))
        shifts[:, index] = (1 - lying[:, None]) * (feet[:, leg.end] - points[:, leg.end]) * [1.0, 0.0, 1.0]
    drop = soles - sole_clearance(skeleton, terrain, points, shifts)
    shifts[..., 1] = np.where(np.isfinite(drop), drop, 0) * np.clip(2 - 3 * soles / size, 0, 1)
    place_feet(skeleton, points, shifts, max_drop=0.25 * size)

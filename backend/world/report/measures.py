"""Measures with a threshold, mostly on the steps. A rule can hide under them; `world.measures` has those it cannot."""

from collections.abc import Sequence

import numpy as np

from ..body.capsules import may_overlap, torso_overlap
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..choreography.choreography import Hit
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..geometry.rows import chunks
from ..measures.blows import part_gap
from ..measures.skin import balls_of, nearest_to_ground
from ..measures.surface import Motion, cones_of
from ..planner.hits import attack_of, sides_of, struck_part
from ..state import HUNTER, MONSTER, STEP_RATE
from ..take.take import Take
from ..terrain.clearance import joint_clearance, sole_clearance
from ..terrain.drift import moves_over_ground
from ..terrain.terrain import Terrain
from .contact_problems import RESTING, larger_and_smaller
from .pops import find_pops
from .prop_problems import prop_gap

DEEP, SHALLOW = 0.15, 0.02  # metres under the ground
INSIDE = 0.05  # metres of a torso in another fighter
_SKATE_HEIGHT, _SKATE_RISE = 0.08, 0.03  # metres, and metres a step


def scene_clearance(take: Take, body: int) -> Array:
    """Metres (F, P) from the ground to each capsule, on every scene frame. It is infinite for a loose weapon."""
    skeleton, points = take.cast[body].skeleton, take.bodies[body].scene_points
    runs = [joint_clearance(skeleton, take.terrain.on(take.frames[rows]), points[rows]) for rows in chunks(len(points))]
    return np.where(Motion.of(take, body).has_joints, np.concatenate(runs), np.inf)


def surface_clearance(motion: Motion, terrain: Terrain) -> Array:
    """Metres (F, P) from the ground to the visible surface round each joint, on every scene frame.

    That is what the solver keeps clear. A capsule has one radius, and stands out where a tail or a limb tapers.
    """
    skeleton = motion.skeleton
    cones = cones_of(skeleton)
    balls = balls_of(skeleton)
    carriers = cones.joints[balls.cones]
    starts, ends = cones.ends[balls.cones].swapaxes(0, 1)
    centres = skeleton.rest[carriers] + starts + balls.shares[:, None] * (ends - starts)
    on_bone = (np.arange(len(skeleton.names)) == carriers[:, None]) | (skeleton.parent_index == carriers[:, None])
    nearest = np.where(on_bone, length(centres[:, None] - skeleton.rest)[..., 0], np.inf).argmin(1)
    distances = np.concatenate([nearest_to_ground(surface, balls, terrain)[1] for surface in motion.surfaces()])
    return np.stack([distances[:, nearest == joint].min(1, initial=np.inf) for joint in range(len(skeleton.names))], 1)


def scene_overlap(take: Take, larger: int = MONSTER, smaller: int = HUNTER) -> Array:
    """Metres (F, flesh) by which the smaller one's torso is inside each of the larger one's capsules, or 0 or less."""
    (small, own), (large, other) = ((take.cast[b].skeleton, take.bodies[b].scene_points) for b in (smaller, larger))
    overlap = np.zeros((len(own), len(large.flesh)))
    for rows in chunks(len(own)):
        close = rows.start + np.flatnonzero(may_overlap(small, own[rows], large, other[rows]))
        overlap[close] = torso_overlap(small, own[close], large, other[close]).max(1)
    return overlap


def deepest_overlaps(take: Take) -> Array:
    """Metres (N, F, 1) of each fighter's deepest overlap with any other."""
    depths = np.zeros((len(take.cast), len(take.frames), 1))
    for pair in larger_and_smaller(take):
        depths[list(pair)] = np.maximum(depths[list(pair)], scene_overlap(take, *pair).max(1, keepdims=True))
    return depths


def separation(roots: Sequence[Array], body: int) -> Array:
    """Level metres (T,) from one of the roots (T, 3) to the nearest other; 0 if it is alone."""
    apart = [length((root - roots[body])[:, ::2])[:, 0] for other, root in enumerate(roots) if other != body]
    return np.min(apart, axis=0) if apart else np.zeros(len(roots[body]))


def skating(skeleton: Skeleton, terrain: Terrain, points: Array) -> tuple[Array, Array]:
    """Each foot's level speed (T - 1, legs) in metres a second, and which of those samples count as skate."""
    steps = moves_over_ground(terrain, points[:, skeleton.toes], points[:, ROOT, 1:2])
    low = sole_clearance(skeleton, terrain, points)[1:] < _SKATE_HEIGHT
    return length(steps[..., ::2])[..., 0] * STEP_RATE, low & (np.abs(steps[..., 1]) < _SKATE_RISE)


def measure_body(take: Take, body: int, clearance: Array, overlap: Array) -> dict[str, float]:
    skeleton, played = take.cast[body].skeleton, take.bodies[body]
    deepest = np.maximum(-clearance.min(1), 0)
    speed, low = skating(skeleton, take.step_terrain, played.points)
    resting = np.abs(sole_clearance(skeleton, take.step_terrain, played.points)) < RESTING
    planted = played.planted | _for_three_steps(resting)
    bones = length(played.points - played.points[:, skeleton.parent_index])[:, HIPS + 1 :, 0]
    _, popped = find_pops(take.cast[body], played.pose, take.actions[:, body], played.planted)
    return {
        "penetrating_frames": _mean(deepest > DEEP),
        "penetrating_frames_2cm": _mean(deepest > SHALLOW),
        "depth": _mean(np.maximum(deepest - DEEP, 0)),
        "skate": _mean(speed[low]),
        "skate_share": _mean(low),
        "planted_slide": _mean(speed[planted[1:] & planted[:-1]]),
        "planted_share": _mean(planted.any(1)),
        "pops": _mean(popped),
        "bone_stretch": _mean(bones.std(0) / bones.mean(0)),
        "overlapping_frames": _mean(overlap.max(1) > INSIDE),
        "separation": _mean(separation([each.points[:, ROOT] for each in take.bodies], body)),
    }


def hit_gap(take: Take, hit: Hit) -> float:
    """Metres from the striking part's surface to the target's on the hit's frame; 0 where they touch."""
    if hit.prop or hit.is_ranged:
        return prop_gap(take, hit)
    impact, (attacker, target) = attack_of(hit, take.cast).impact, sides_of(hit, take.cast)
    assert impact is not None
    return part_gap(take, attacker, impact.part, hit.frame, target, struck_part(hit, take.cast[target]))


def _for_three_steps(flags: Array) -> Array:
    """The flags (T, K) that belong to a run of three or more."""
    padded = np.pad(flags, ((2, 2), (0, 0)))
    runs = padded[:-2] & padded[1:-1] & padded[2:]
    return runs[:-2] | runs[1:-1] | runs[2:]


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else 0.0

"""What only fighters with their own rigs or weapons ask: a keyed hit touches the real mesh, and a hand its haft."""

from functools import lru_cache

import numpy as np

from ..body.actions.playing import BLEND_STEPS
from ..body.bodies import Body
from ..body.bridge import Pose, pose_points, world_rotations
from ..body.grips.anchors import skin_of
from ..body.performers.performer import playback_of
from ..body.performers.postures import Posture
from ..body.performers.skins import Skin, scattered, shortest_way
from ..body.performers.two_hands import HELD_IN
from ..body.performers.weapons import weapon_arm
from ..body.skeleton import HIPS, Limb, Skeleton
from ..body.striking import striking_bones
from ..geometry.arrays import Array
from ..geometry.rotations import length, rotate, smoothstep, transposed
from ..solver.constraints import FIRM, Pin
from ..solver.parts import joints_of_cones, own_pairs
from .blows import Touching
from .drafts import Draft
from .moments import Moments
from .steps import Steps

_TOUCHING = 0.012  # metres
_FURTHEST = 0.4  # leg lengths; a wider gap is a miss
_SAMPLES = 700  # points of the striking part's mesh, and as many again on its faces
_SOFTNESS = 10 * FIRM
_GRIPPING = 0.5  # the share of a two-handed grip, from which the second hand is pinned to the haft


def has_own_mesh(body: Body) -> bool:
    playback = playback_of(body)
    return playback is not None and playback.skin is not None


def pins_to_skin(attacker: Body, pose: Pose, target: Body, their_pose: Pose, touch: Touching, frame: int) -> list[Pin]:
    """Pins that move the striking part across what is left between the two meshes, in these single poses.

    There are none if the meshes touch already, or are too far apart.
    """
    skeleton, theirs = attacker.skeleton, target.skeleton
    edge = skin_of(attacker).around(striking_bones(skeleton, touch.joint))
    mark = skin_of(target).around(np.r_[touch.parts, theirs.capsule_starts[list(touch.parts)]])
    if not (len(edge.triangles) and len(mark.triangles)):
        return []
    corners = _posed(edge, skeleton, pose)
    on_faces, _ = scattered(corners, edge.triangles, _SAMPLES)
    samples = np.vstack([corners[:: 1 + len(corners) // _SAMPLES], on_faces])
    way = shortest_way(samples, _posed(mark, theirs, their_pose)[mark.triangles])
    if not _TOUCHING < length(way)[0] < _FURTHEST * skeleton.leg_length:
        return []
    points = pose_points(skeleton, pose)
    ends = sorted({int(skeleton.capsule_starts[touch.joint]), touch.joint})
    return [Pin(frame, joint, points[joint] + way, _SOFTNESS) for joint in ends]


def _posed(skin: Skin, skeleton: Skeleton, pose: Pose) -> Array:
    return skin.posed(skeleton.rest, pose_points(skeleton, pose), world_rotations(skeleton, pose))


def close_grip(draft: Draft, moments: Moments, steps: Steps) -> Array:
    """Put the second hand of the reference back on a two-handed weapon, which the loop's solver has moved.

    Returns (M,) on which moments it holds the haft.
    """
    playback = playback_of(draft.body)
    if not (playback and playback.two_hands):
        return np.zeros(len(moments), bool)
    holding = steps.playing(
        [each for each in draft.body.actions if each.role in HELD_IN and each.id not in playback.moves]
    )
    holding &= ~steps.is_empty_handed
    # The steps blend the grip in by themselves, so this only takes over once they have.
    padded = np.r_[np.repeat(holding[0], 2 * BLEND_STEPS), holding]
    held_steps = np.convolve(padded, np.ones(2 * BLEND_STEPS + 1), "valid")
    by_step = np.where(holding, smoothstep(held_steps / BLEND_STEPS - 1), 0.0)
    shares = np.interp(moments.steps, np.arange(len(holding)), by_step)
    rows = np.flatnonzero(shares)
    if len(rows):
        posture = Posture.of(draft.skeleton, draft.reference.hips[rows], draft.reference.rotations[rows])
        playback.two_hands.hold(posture, shares[rows, None], draw_in=False)
        draft.reference.rotations[rows, HIPS:] = posture.rotations[:, HIPS:]
    return shares > _GRIPPING


def grip_pins(draft: Draft, rows: Array, frames: Array) -> list[Pin]:
    """Pins that keep the second hand where the reference has it against the first, on these `frames` of the rows."""
    skeleton = draft.skeleton
    main, second = weapon_arm(skeleton), _second_arm(skeleton)
    reference = draft.reference[rows[frames]]
    points, turns = pose_points(skeleton, reference), world_rotations(skeleton, reference)
    pins = []
    for joint in skeleton.subtrees[second.end].tolist():
        places = rotate(transposed(turns[:, main.end]), points[:, joint] - points[:, main.end])
        pins += [Pin(frame, joint, at, _SOFTNESS, main.end) for frame, at in zip(frames, places, strict=True)]
    return pins


@lru_cache(maxsize=64)
def pairs_outside_grip(skeleton: Skeleton) -> Array:
    """The cones that stay out of each other, less those of the hands, forearms and weapon of a two-handed grip."""
    elbows = [arm.middle for arm in skeleton.arms]
    in_grip = skeleton.ancestry[joints_of_cones(skeleton)][:, elbows].any(1)
    pairs = own_pairs(skeleton)
    return pairs[~in_grip[pairs].all(1)]


def _second_arm(skeleton: Skeleton) -> Limb:
    return next(arm for arm in skeleton.arms if arm != weapon_arm(skeleton))

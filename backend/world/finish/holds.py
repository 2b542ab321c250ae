"""What a draft must have exactly: a body at rest, pose keys, locked frames, and both sides of a loop's seam."""

from collections.abc import Sequence

import numpy as np

from ..body.bridge import Pose
from ..body.offsets import offset_like
from ..body.skeleton import HIPS, ROOT
from ..choreography.notes import PoseKey
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, quaternion_from, slerp, transposed
from ..planner.commands import LockedSpan
from ..planner.loops import before_first
from ..planner.pose_keys import keyed_pose
from ..solver.constraints import FIRM
from .drafts import Draft
from .moments import Moments
from .steps import Steps

SEAM_ROWS = 2  # at either end of a loop: enough for both the pose and its speed to match
_LOCK_FADE_SECONDS = 0.4  # either side of a lock, over which the root makes up any difference
_SEAM_FADE_SECONDS = 0.6  # the same for the whole pose, before the seam of a fighter that ends at rest
_STRIDE_FADE_SECONDS = 2.0  # and of one that is moving, so that each foot is in the air at some time
_SLIDING = 1e-3  # how readily a foot makes up its miss on the ground, against 1 in the air
_NO_TURN = np.array([1.0, 0.0, 0.0, 0.0])


def hold_still(draft: Draft, moments: Moments, steps: Steps) -> None:
    """Hold a body that lies at rest exactly as its steps have it. Solving it window by window would make it twitch."""
    first = max(int(moments.steps[0]) - 1, 0)
    poses = steps.pose[first:]
    numbers = np.hstack([poses.root, poses.hips, poses.rotations.reshape(len(poses.root), -1)])
    has_stayed = np.r_[False, (numbers[1:] == numbers[:-1]).all(1)]
    has_stayed &= steps.playing(steps.body.actions.with_role("fall", "death"))[first:]
    before = moments.steps.astype(int) - first
    rows = np.flatnonzero(has_stayed[before] & has_stayed[np.minimum(before + 1, len(has_stayed) - 1)])
    draft.hold(rows, poses[before[rows]].widened())


def hold_pose_keys(draft: Draft, moments: Moments, keys: Sequence[PoseKey]) -> None:
    """Hold the joints that each key has. Where it has a leg and the hips, that foot is the key's too."""
    for key in keys:
        span, keyed = moments.rows_of(key.frames), keyed_pose(draft.body, key)
        rows = slice(span.start, span.stop)
        draft.poses.rotations[rows, keyed.joints] = keyed.rotations
        draft.freedom[rows, keyed.joints] = 0.0
        if keyed.hips is None:
            continue
        draft.poses.hips[rows] = keyed.hips
        draft.freedom[rows, ROOT] = 0.0
        draft.flights.heights[rows] = np.nan
        for leg in draft.skeleton.legs:
            if leg.upper in keyed.joints:
                draft.free_leg(rows, leg.upper)


def hold_locks(draft: Draft, moments: Moments, locks: Sequence[LockedSpan]) -> None:
    """Hold the locked frames. The solve joins the joints on to them, and here the root is joined on."""
    held = []
    for span in locks:
        rows = np.array(moments.rows_of(span.frames))
        if not len(rows):
            continue
        frames = np.clip(moments.frames[rows], *span.frames)
        poses = span.source.bodies[span.theirs].scene_pose[frames - span.source.frames[0]].widened()
        for end, side in ((0, -1), (-1, 1)):
            fading, shares = moments.fade(rows[end], side, _LOCK_FADE_SECONDS)
            faded = offset_like(draft.reference[fading], draft.reference[rows[end]], poses[end], shares)
            _move_roots(draft, fading, faded)
        held.append((rows, poses))
    for rows, poses in held:
        draft.hold(rows, poses)


def _move_roots(draft: Draft, rows: Array, poses: Pose) -> None:
    for moved in (draft.reference, draft.poses):
        moved.root[rows] = poses.root
        moved.rotations[rows, ROOT] = poses.rotations[:, ROOT]


def hold_seam(draft: Draft, moments: Moments, opening: Pose, has_start: bool, travels: bool) -> None:
    """Hold the last frames of a loop as those that lead into its `opening`, and ease the reference towards them.

    If these moments have the take's start, that is held as the opening. A root that `travels` is left alone.
    """
    last = len(moments) - 1
    if last < 2 * SEAM_ROWS or not draft.freedom[last].any():
        return
    rows = np.arange(last + 1 - SEAM_ROWS, last + 1)
    wanted = Pose.stacked([before_first(opening, last + 1 - row) for row in rows])
    if travels:
        wanted.root[:] = draft.reference.root[rows]
        wanted.rotations[:, ROOT] = draft.reference.rotations[rows, ROOT]
    is_moving = np.ptp(draft.reference.root[rows], axis=0).any()
    fading, shares = moments.fade(last, -1, _STRIDE_FADE_SECONDS if is_moving else _SEAM_FADE_SECONDS)
    if has_start:
        draft.hold(np.arange(SEAM_ROWS), opening[:SEAM_ROWS].widened())
    is_free = draft.freedom[fading].any(1)
    fading = np.append(fading[is_free], last)
    shares = np.append(shares[is_free], 1.0)
    if has_start and fading[0] == SEAM_ROWS:  # in a short loop the fade must still begin at 0
        shares = (shares - shares[0]) / max(1 - shares[0], 1e-9)
    _lead_feet(draft, fading, shares, wanted[-1])
    faded = offset_like(draft.reference[fading], draft.reference[last], wanted[-1], shares)
    draft.reference.put(fading, faded)
    _move_roots(draft, fading, faded)
    draft.hold(rows, wanted)


def _lead_feet(draft: Draft, rows: Array, shares: Array, wanted: Pose) -> None:
    """Bend the feet's tracks on these rows until they end as in the `wanted` pose, as far as can be in the air."""
    feet, prints = draft.feet[rows], draft.solver.footprints(wanted)
    is_down = feet["softness"] <= FIRM
    was_down = np.r_[is_down[:1], is_down[:-1]]
    gains = np.diff(shares, prepend=0.0)[:, None] * np.where(is_down & was_down, _SLIDING, 1.0)
    made_up = (np.cumsum(gains, axis=0) / gains.sum(0))[..., None]
    miss = quaternion_from(matrix_from(prints["turn"]) @ transposed(matrix_from(feet["turn"][-1])))
    feet["turn"] = quaternion_from(matrix_from(slerp(_NO_TURN, miss, made_up)) @ matrix_from(feet["turn"]))
    feet["place"] += made_up * (prints["place"] - feet["place"][-1])
    draft.feet[rows] = feet


def start_from_reference(draft: Draft, rows: Array) -> Pose:
    """The poses of these rows before any solve: the reference, but for the joints that are held."""
    is_free = draft.freedom[rows, :, None] > 0
    reference = draft.reference[rows]
    if is_free.all():
        return reference
    held = draft.poses[rows]
    held.hips[:] = np.where(is_free[:, ROOT], reference.hips, held.hips)
    held.rotations[:, HIPS:] = np.where(is_free, reference.rotations, held.rotations)[:, HIPS:]
    return held

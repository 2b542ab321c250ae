"""The fighters as a camera operator sees them: the points to keep in frame, and balls that stand for their bulk."""

import numpy as np

from ..body.bodies import Body
from ..body.bridge import world_rotations
from ..body.neck import neck_of
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, rotate
from ..take.take import FighterMotion

_MOST_BALLS = 8  # along one shape
_TAIL_BEGINS = 0.25  # leg lengths behind the hips
_BUST = 0.55  # of the way from the hips to the head, from where a body counts as its head and shoulders


class Figure:
    """One fighter on every frame of a take. Rows count the take's frames from 0."""

    def __init__(self, body: Body, motion: FighterMotion) -> None:
        skeleton = self.skeleton = body.skeleton
        self.points = motion.scene_points  # (F, P, 3)
        self.size = body.scale
        self.head = neck_of(skeleton).head
        self.whole = _without_tail(skeleton)
        self.upper = np.intersect1d(self.whole, skeleton.torso)  # from the hips to the head
        self.bust = _bust(skeleton, self.upper, self.head)
        self._pose = motion.scene_pose
        self._ball_joints, self._ball_offsets, self.ball_radii = _balls(skeleton)

    @property
    def hips(self) -> Array:
        return self.points[:, HIPS]

    @property
    def roots(self) -> Array:
        return self.points[:, ROOT]

    def trunk(self, rows: Array) -> Array:
        """Return the hips and the head (R, 2, 3), which a shot of this fighter must not hide."""
        return self.points[rows][:, [HIPS, self.head]]

    def facing(self, rows: Array) -> Array:
        """Return the level direction (R, 3) that it faces."""
        return matrix_from(self._pose.rotations[rows, ROOT].astype(float))[..., 2]

    def ball_centres(self, rows: Array) -> Array:
        """Return where the balls are (R, B, 3). The thickest come first."""
        turns = world_rotations(self.skeleton, self._pose[rows])[:, self._ball_joints]
        return self.points[rows][:, self._ball_joints] + rotate(turns, self._ball_offsets)


def _without_tail(skeleton: Skeleton) -> Array:
    """Return the joints of the body less its tail. To hold a tail in frame would make everyone small."""
    behind = skeleton.rest[HIPS, 2] - skeleton.rest[skeleton.torso, 2]
    return np.setdiff1d(skeleton.flesh, skeleton.torso[behind > _TAIL_BEGINS * skeleton.leg_length])


def _bust(skeleton: Skeleton, joints: Array, head: int) -> Array:
    spine = skeleton.rest[head] - skeleton.rest[HIPS]
    along = (skeleton.rest[joints] - skeleton.rest[HIPS]) @ spine
    return np.union1d(joints[along >= _BUST * (spine @ spine)], [head])


def _balls(skeleton: Skeleton) -> tuple[Array, Array, Array]:
    """Return each ball's joint, its offset from that at rest, and its radius. They are strung along the visible shapes.

    A weapon is too thin to hide anything, and has none.
    """
    rest, starts = skeleton.rest, skeleton.capsule_starts
    cones = [
        (shape.joint, np.array([shape.start, shape.end]), np.array(shape.radii) * max(shape.squash))
        for shape in skeleton.shapes
        if shape.joint in skeleton.flesh
    ]
    if not cones:
        cones = [(starts[end], rest[[starts[end], end]], skeleton.radii[[end, end]]) for end in skeleton.flesh]
    joints, offsets, radii = [], [], []
    for joint, ends, end_radii in cones:
        spans = np.linalg.norm(ends[1] - ends[0]) / max(end_radii.mean(), 1e-3)
        count = min(int(spans) + 2, _MOST_BALLS)
        joints += [joint] * count
        offsets += [*np.linspace(ends[0], ends[1], count) - rest[joint]]
        radii += [*np.linspace(end_radii[0], end_radii[1], count)]
    order = np.argsort(-np.array(radii), kind="stable")
    return np.array(joints)[order], np.array(offsets)[order], np.array(radii)[order]

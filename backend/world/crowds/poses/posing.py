"""From PoseGPT's output to a troop's bodies in the world."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...body.actions.playing import Playing
from ...body.bodies import Body
from ...body.neck import neck_of
from ...body.performers.performer import playback_of
from ...body.performers.postures import Posture
from ...body.performers.shields import shield_arm
from ...body.performers.two_hands import HELD_IN
from ...body.skeleton import HIPS, Skeleton
from ...geometry.arrays import Array
from ...geometry.rotations import matrix_from, quaternion_from, rotate, yaw_matrix
from ...take.many_postures import ManyPostures
from ..muster import Muster, Troop
from ..state import TRUNK_BALLS, Host

_THICK = 0.55  # of the thickest ball's radius, for one that counts as trunk
_FLAT = 0.6  # a squash below which a shape is only a detail


class RawPoses(NamedTuple):
    """Of K bodies, at the size that the networks know."""

    hips: Array  # (K, 3) in the root's frame
    rotations: Array  # (K, P, 3, 3), each in its parent's frame
    contacts: Array  # (K, legs) from 0 to 1


class Balls(NamedTuple):
    """B balls of a body's surface."""

    joints: Array  # that carry them
    offsets: Array  # (B, 3) from those, in the rest pose
    radii: Array

    def chosen(self, rows: Array) -> "Balls":
        return Balls(self.joints[rows], self.offsets[rows], self.radii[rows])


class Figures(NamedTuple):
    """K bodies in the world. The posture has the world's directions, but its own root and its body's own size."""

    posture: Posture
    roots: Array  # (K, 3)
    sizes: Array  # (K,)

    def in_world(self, points: Array) -> Array:
        """Points (K, ..., 3) of the posture."""
        across = (slice(None), *[None] * (points.ndim - 2))
        return self.roots[across] + self.sizes[across][..., None] * points

    def centres(self, balls: Balls, points: Array) -> Array:
        """(K, B, 3) in the world, given the posture's `points`."""
        return self.in_world(
            points[:, balls.joints] + (self.posture.turns[:, balls.joints] @ balls.offsets[..., None])[..., 0]
        )

    def chosen(self, rows: Array) -> "Figures":
        """A copy of some of them."""
        posture = ManyPostures(self.posture.skeleton, self.posture.hips[rows], self.posture.turns[rows])
        return Figures(posture, self.roots[rows], self.sizes[rows])

    def put(self, rows: Array, others: "Figures") -> None:
        self.posture.hips[rows] = others.posture.hips
        self.posture.turns[rows] = others.posture.turns


def figures_of(muster: Muster, troop: Troop, host: Host, raw: RawPoses) -> Figures:
    who, clocks = troop.members, host.clocks
    actions = clocks.actions[who] - muster.repertoire.firsts[muster.troop[who[0]]]
    shares = clocks.shares[who]
    playback = playback_of(troop.body)
    if playback and playback.shield_hold:
        rotations = quaternion_from(raw.rotations)
        holds = _shield_holds(troop.body)[actions, clocks.performances[who]]
        playback.shield_hold.hold(rotations, (shares * holds).sum(1))
        raw = raw._replace(rotations=matrix_from(rotations))
    two_handed = (shares * troop.body.actions.having(*HELD_IN)[actions]).sum(1)
    posture = own_posture(troop.body, raw, two_handed)
    facing = yaw_matrix(host.roots.yaw[who])
    in_world = ManyPostures(posture.skeleton, rotate(facing, posture.hips), facing[:, None] @ posture.turns)
    return Figures(in_world, host.roots.place[who], muster.size[who])


def own_posture(body: Body, raw: RawPoses, two_handed: Array) -> Posture:
    """In the root's frame, on the body's own rig. `two_handed` (K,) says how far both hands hold a long weapon."""
    playback, skeleton = playback_of(body), body.skeleton
    source = playback.source if playback else skeleton
    turns = raw.rotations.copy()
    if playback:
        turns[:, len(skeleton.names) - skeleton.weapon_points :] = np.eye(3)  # a grip is firm
    for joint, parent in enumerate(source.parents[HIPS + 1 :], HIPS + 1):
        turns[:, joint] = turns[:, parent] @ turns[:, joint] if len(source.children[joint]) else turns[:, parent]
    if playback and playback.transfer:
        posture = playback.transfer(Posture(source, raw.hips * body.scale, turns))
    else:
        posture = Posture(skeleton, raw.hips * body.scale, turns)
    if playback and playback.two_hands:
        playback.two_hands.hold(posture, two_handed[:, None])
    return posture


def note_trunks(troop: Troop, host: Host, figures: Figures) -> None:
    """Tell the host where the troop's trunks and guards are."""
    skeleton, points = troop.body.skeleton, figures.posture.points
    balls = mark_balls(skeleton)
    moving = ~host.is_at_rest[troop.members]
    host.marks[troop.members[moving]] = figures.centres(balls, points)[moving]
    host.mark_radii[troop.members] = figures.sizes[:, None] * balls.radii
    host.guards[troop.members] = figures.in_world(points[:, _guarding_joints(skeleton)])


@lru_cache(maxsize=64)
def surface_balls(skeleton: Skeleton) -> Balls:
    """Those at both ends of every shape but the flat ones. A skeleton without shapes has those at its joints."""
    ends = [
        (shape.joint, tuple(end), radius * shape.squash[1])
        for shape in skeleton.shapes
        for end, radius in zip((shape.start, shape.end), shape.radii, strict=True)
        if min(shape.squash) > _FLAT or shape.is_shield
    ]
    ends = ends or [(joint, tuple(skeleton.rest[joint]), skeleton.radii[joint]) for joint in skeleton.flesh]
    joints, centres, radii = map(np.array, zip(*dict.fromkeys(ends), strict=True))
    return Balls(joints, centres - skeleton.rest[joints], radii)


@lru_cache(maxsize=64)
def trunk_balls(skeleton: Skeleton) -> Balls:
    """TRUNK_BALLS that are evenly spaced from the rump to the head."""
    balls, head = surface_balls(skeleton), neck_of(skeleton).head
    balls = balls.chosen(np.isin(balls.joints, skeleton.torso))
    balls = balls.chosen(balls.radii > np.where(balls.joints == head, _THICK / 3, _THICK) * balls.radii.max())
    centres = skeleton.rest[balls.joints] + balls.offsets
    along = centres[:, 1 + np.ptp(centres[:, 1:], axis=0).argmax()]
    wanted = np.linspace(along.min(), along.max(), TRUNK_BALLS)
    return balls.chosen((np.abs(along - wanted[:, None]) + np.abs(centres[:, 0])).argmin(1))


@lru_cache(maxsize=64)
def mark_balls(skeleton: Skeleton) -> Balls:
    """The MARKS: those, and the knees of its last two legs, which are all that a small attacker can reach."""
    trunk, knees = trunk_balls(skeleton), np.resize(skeleton.leg_joints[1, ::-1], 2)
    radii = np.minimum(skeleton.radii[knees], skeleton.radii[np.resize(skeleton.leg_joints[2, ::-1], 2)])
    return Balls(np.r_[trunk.joints, knees], np.r_[trunk.offsets, np.zeros((2, 3))], np.r_[trunk.radii, radii])


def _guarding_joints(skeleton: Skeleton) -> list[int]:
    """The ends of the forearm with its shield, or else of its weapon, or else of a bare forearm."""
    if skeleton.shield_joint is None and skeleton.weapon_points:
        return [-2, -1]
    arm = shield_arm(skeleton) if skeleton.shield_joint is not None else skeleton.limbs[-1]
    return [arm.middle, arm.end]


@lru_cache(maxsize=64)
def _shield_holds(body: Body) -> Array:
    """(actions, performances): how firmly the shield is held in each."""
    playback = playback_of(body)
    assert playback and playback.shield_hold
    holds = np.zeros((len(body.actions), max(len(action.marks) for action in body.actions)))
    for row, action in enumerate(body.actions):
        for performance in range(len(action.marks)):
            holds[row, performance] = playback.shield_hold.share_in(Playing(action, performance=performance))
    return holds

"""The finishing pass for performers: keyed hits touch the real meshes, and second hands their hafts."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...body.actions import BLEND_STEPS
from ...body.bodies import Bodies, Body
from ...body.bridge import pose_points, world_rotations
from ...body.performers.performer import playback_of
from ...body.performers.postures import Posture
from ...body.performers.skins import Skin, scattered, shortest_way
from ...body.performers.two_hands import HELD_IN
from ...body.skeleton import HIPS, Skeleton
from ...body.striking import striking_bones
from ...geometry.arrays import Array
from ...geometry.rotations import length, smoothstep
from ...planner.commands import PlannedHit
from ...solver.solver import Extras
from .finisher import Finisher

_TOUCHING = 0.012  # metres
_FURTHEST = 0.4  # leg lengths; a wider gap is a miss
_FADE_STEPS = 3.0
_ROUNDS, _SAMPLES, _SOFTNESS = 4, 700, 1e-3


def finish_performers(bodies: Sequence[Finisher], cast: Bodies, actions: Array, strikes: Sequence[PlannedHit]) -> None:
    positions = bodies[0].positions
    for strike in strikes:
        skins = [(own := playback_of(cast[each])) and own.skin for each in (strike.attacker, strike.target)]
        swinging = actions[int(strike.at), strike.attacker] == strike.action.id
        if any(skins) and swinging and strike.hit.reaction != "miss" and positions[0] <= strike.at <= positions[-1]:
            _touch(bodies, cast, strike)
    for index, (finisher, body) in enumerate(zip(bodies, cast, strict=True)):
        _hold_hafts(finisher, body, actions[:, index])


def _touch(bodies: Sequence[Finisher], cast: Bodies, strike: PlannedHit) -> None:
    own, skeleton, target = bodies[strike.attacker], cast[strike.attacker].skeleton, cast[strike.target]
    row = int(np.searchsorted(own.positions, strike.at - 1e-6))
    ends = sorted({int(skeleton.capsule_starts[strike.striking]), strike.striking})
    edge = _skin_of(cast[strike.attacker]).around(striking_bones(skeleton, strike.striking))
    mark = _skin_of(target).around(np.r_[strike.parts, target.skeleton.capsule_starts[list(strike.parts)]])
    if not (own.free[row] and len(edge.triangles) and len(mark.triangles)):
        return
    corners = _posed(mark, target.skeleton, bodies[strike.target], row)[mark.triangles]
    rows = np.flatnonzero(own.free & (np.abs(own.positions - strike.at) < _FADE_STEPS))
    shares = smoothstep(1 - np.abs(own.positions[rows] - strike.at) / _FADE_STEPS)
    for _ in range(_ROUNDS):
        points = _posed(edge, skeleton, own, row)
        way = shortest_way(
            np.vstack([points[:: 1 + len(points) // _SAMPLES], scattered(points, edge.triangles, _SAMPLES)[0]]), corners
        )
        if not _TOUCHING < length(way)[0] < _FURTHEST * skeleton.leg_length:
            return
        own.free_limb(rows, strike.striking)
        for each, share, places in zip(rows, shares, pose_points(skeleton, own.pose[rows])[:, ends], strict=True):
            own.settle(np.array([each]), Extras(np.c_[places + share * way, ends, np.full(len(ends), _SOFTNESS)]))


def _skin_of(body: Body) -> Skin:
    playback = playback_of(body)
    return (playback and playback.skin) or _generated_skin(body.skeleton)


@lru_cache(maxsize=16)
def _generated_skin(skeleton: Skeleton) -> Skin:
    return Skin.of_shapes(skeleton)


def _posed(skin: Skin, skeleton: Skeleton, finisher: Finisher, row: int) -> Array:
    pose = finisher.pose[row]
    return skin.posed(skeleton.rest, pose_points(skeleton, pose), world_rotations(skeleton, pose))


def _hold_hafts(finisher: Finisher, body: Body, ids: Array) -> None:
    """The solver has moved the weapon since the steps were posed, and left the second hand behind."""
    if not ((playback := playback_of(body)) and playback.two_hands):
        return
    holding = np.isin(ids, [each.id for each in body.actions if each.role in HELD_IN and each.id not in playback.moves])
    # The steps blend the grip in by themselves, so this only takes over once they have.
    settled = np.convolve(np.r_[[holding[0]] * 2 * BLEND_STEPS, holding], np.ones(2 * BLEND_STEPS + 1), "valid")
    shares = np.interp(finisher.positions, np.arange(len(ids)), smoothstep(settled / BLEND_STEPS - 1) * holding)
    if len(rows := np.flatnonzero(finisher.free & (shares > 0))):
        posture = Posture.of(body.skeleton, finisher.pose.hips[rows], finisher.pose.rotations[rows])
        playback.two_hands.hold(posture, shares[rows, None], draw_in=False)
        finisher.pose.rotations[rows, HIPS:] = posture.rotations[:, HIPS:]

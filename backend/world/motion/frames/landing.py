"""Blows on scene frames: each contact is seen to touch, and no striking part is inside a body."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ...body.bodies import Bodies, Body
from ...geometry.arrays import Array
from ...planner.commands import PlannedHit
from ...solver.cones import NO_CONES, least_gap
from ...solver.solver import Extras
from ...solver.touching import near_cones
from ...take.take import Contact
from ..aiming import landed
from ..parts import cones_at, parts_of, striking_cones
from .finisher import Finisher

_INSIDE, _MET = -0.02, 0.005  # metres of gap
_PASSES, _SHAPES, _STILL = 3, 6, (0.0, 0.0, 0.0)
_FADING_STEPS = 5  # after an attack, in which its striking part is still out
_FURTHEST, _KEYED = 0.6, 1.2  # leg lengths; straining after a mark beyond this only looks wrong
_SEEN = 0.05  # of a quaternion


def land_blows(
    bodies: Sequence[Finisher], cast: Bodies, actions: Array, contacts: Sequence[Contact], strikes: Sequence[PlannedHit]
) -> None:
    positions = bodies[0].positions
    striking = [
        _striking_joints(body, actions[:, index])[np.ceil(positions).astype(int)] for index, body in enumerate(cast)
    ]
    keyed = landed(strikes, contacts)
    for strike in keyed.values():
        body = bodies[strike.attacker]
        if len(rows := body.rows_of((strike.hit.frame, strike.hit.frame))):
            start = body.pose[rows]
            _stop(bodies, cast, strike.attacker, rows[0], strike.striking, (strike.target, strike.parts), _KEYED)
            wanted = body.pose[rows]
            body.pose.put(rows, start)
            if np.abs(wanted.rotations - start.rotations).max() > _SEEN:  # the way there must then be eased too
                body.reach(rows[0], wanted, strike.striking)
    inside: list[set[int]] = [set() for _ in cast]
    for own, other in permutations(range(len(cast)), 2):
        reach = parts_of(cast[own].skeleton).extent + parts_of(cast[other].skeleton).extent
        near = np.linalg.norm(bodies[own].pose.root - bodies[other].pose.root, axis=1) < reach
        for joint in np.unique(striking[own][near & (striking[own] > 0)]).tolist():
            rows, cones = np.flatnonzero(near & (striking[own] == joint)), striking_cones(cast[own].skeleton, joint)
            theirs = bodies[other].solver, parts_of(cast[other].skeleton).flesh, bodies[other].pose[rows]
            inside[own].update(
                rows[bodies[own].solver.gaps(cones, bodies[own].pose[rows], *theirs, 0.0) < _INSIDE].tolist()
            )
    for own, found in enumerate(inside):
        for row in sorted(found):
            _stop(bodies, cast, own, row, int(striking[own][row]))
    for contact in (each for each in contacts if positions[0] - 1e-6 <= each.step <= positions[-1] + 1e-6):
        first, hit = np.searchsorted(positions, contact.step - 1e-6), keyed.get(contact)
        for row in range(first, np.searchsorted(positions, positions[first], "right")):
            own, other, joint = contact.by, contact.on, int(striking[contact.by][row])
            parts = hit.parts if hit else (cast[other].skeleton.names.index(contact.part),)
            if joint and parts[0] not in cast[other].skeleton.flesh:  # the guard's weapon does its share
                _stop(bodies, cast, other, row, parts[0], (own, (joint,)))
            if joint and contact.outcome != "brushed":
                _stop(bodies, cast, own, row, joint, (other, parts))


def _striking_joints(body: Body, ids: Array) -> Array:
    """(T,) that of each step's attack or, without one, the weapon's tip or 0."""
    skeleton = body.skeleton
    joints = np.zeros(len(ids), int)
    for action in (action for action in body.actions if action.impact):
        joints[ids == action.id] = skeleton.names.index(action.impact.part) if action.impact else 0
    for _ in range(_FADING_STEPS):
        joints[1:] = np.where(joints[1:], joints[1:], joints[:-1])
    return np.where(joints, joints, len(skeleton.names) - 1) if skeleton.weapon_points else joints


def _stop(
    bodies: Sequence[Finisher],
    cast: Bodies,
    own: int,
    row: int,
    joint: int,
    mark: tuple[int, tuple[int, ...]] | None = None,
    furthest: float = _FURTHEST,
) -> None:
    """On one frame. A `mark` is a fighter, and those of its joints of which one must be touched."""
    body, skeleton = bodies[own], cast[own].skeleton
    if not body.free[row]:
        return
    cones, striking = [each.solver.posed(each.pose[row])[1] for each in bodies], striking_cones(skeleton, joint)
    flesh = [cones[other][parts_of(each.skeleton).flesh] for other, each in enumerate(cast) if other != own]
    touched, reach = NO_CONES, furthest * skeleton.leg_length
    if mark:
        touched = cones[mark[0]][cones_at(cast[mark[0]].skeleton, mark[1])]
        if least_gap(cones[own][striking], touched, _STILL, reach)[1] < 0:
            return
    body.free_limb(rows := np.array([row]), joint)
    start, others = body.pose[rows], np.concatenate(flesh)

    def reaches(marked: Array) -> bool:
        ours = body.solver.posed(body.pose[row])[1][striking]
        for _ in range(_PASSES):
            body.settle(rows, Extras(striking=striking, flesh=near_cones(ours, others, reach / 2), mark=marked))
            ours = body.solver.posed(body.pose[row])[1][striking]
            is_clear = least_gap(ours, others, _STILL, 1.5 * _INSIDE)[1] < 0
            if is_clear and (not len(marked) or least_gap(ours, marked, _STILL, _MET)[1] >= 0):
                return True
        return False

    # The nearest of the mark's shapes may lie under another part. If none can be reached, it stays out of the flesh.
    for marked in (touched, *touched[: _SHAPES * (len(touched) > 1), None], *[touched] * bool(mark)):
        body.pose.put(rows, start)
        if reaches(marked):
            return
    reaches(NO_CONES)

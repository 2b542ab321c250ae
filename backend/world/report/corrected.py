"""What follows from a take's corrected poses: other footsteps, and contacts that move or no longer touch."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..body.bridge import Pose, pose_points, world_rotations
from ..body.capsules import closest_between
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..measures.surface import Motion
from ..take.take import Contact, FighterMotion, Take

_LIFTED = 0.02  # metres by which a correction must raise or lower a foot to change whether it stands
_PARTED = 0.03  # metres by which it must part two shapes to undo their contact


def with_poses(take: Take, poses: Mapping[int, Pose]) -> Take:
    """`poses` are those on every scene frame, by the corrected fighters' places."""
    bodies = [_motion(take, place, poses[place]) if place in poses else own for place, own in enumerate(take.bodies)]
    corrected = replace(take, bodies=tuple(bodies))
    touching = (each for each in take.contacts if _gap(corrected, each) < max(_gap(take, each), 0) + _PARTED)
    return replace(corrected, contacts=tuple(_moved(each, take, corrected) for each in touching))


def _motion(take: Take, place: int, pose: Pose) -> FighterMotion:
    before = take.bodies[place]
    points = pose_points(take.cast[place].skeleton, pose)
    is_dropped = ~Motion.of(take, place).has_joints
    points[is_dropped] = before.scene_points[is_dropped]
    frames = take.choreography.frame_at(np.arange(len(before.planted)))
    rows = np.clip(np.ceil(np.round(frames, 6)).astype(int) - take.frames[0], 0, len(take.frames) - 1)
    old, new = (_foot_heights(take, place, each[rows]) for each in (before.scene_points, points))
    is_lifted = new > np.maximum(old, 0) + _LIFTED
    is_put_down = (new < old - _LIFTED) & (new < _LIFTED)
    planted = (before.planted & ~is_lifted) | is_put_down
    return replace(before, planted=planted, scene_points=points, scene_pose=pose)


def _foot_heights(take: Take, place: int, points: Array) -> Array:
    """Metres (T, legs) by which the lowest joint of each foot is further from the ground than at rest."""
    skeleton = take.cast[place].skeleton
    feet = points[:, skeleton.feet]
    ground = take.step_terrain.ground(feet, points[:, ROOT, 1, None, None]).height
    return (feet[..., 1] - np.nan_to_num(ground) - skeleton.rest[skeleton.feet, 1]).min(2)


def _row_of(take: Take, contact: Contact) -> int:
    """The frame that shows the contact."""
    frame = math.ceil(round(float(take.choreography.frame_at(contact.step)), 6))
    return min(max(frame - int(take.frames[0]), 0), len(take.frames) - 1)


def _gap(take: Take, contact: Contact) -> float:
    """Metres between the capsules of the striking part and the struck one. It is 0 for a prop or an arrow."""
    if contact.item:
        return 0.0
    attacker, target = take.cast[contact.by], take.cast[contact.on]
    impact = attacker.actions.find(int(take.actions[math.ceil(contact.step), contact.by])).impact
    striking = attacker.skeleton.names.index(impact.part) if impact else len(attacker.skeleton.names) - 1
    ends = []
    radii = 0.0
    for place, joint in ((contact.by, striking), (contact.on, target.skeleton.names.index(contact.part))):
        skeleton = take.cast[place].skeleton
        points = take.bodies[place].scene_points[_row_of(take, contact)]
        ends += [points[skeleton.capsule_starts[joint]], points[joint]]
        radii += skeleton.radii[joint]
    return float(length(closest_between(*ends))[0]) - radii


def _moved(contact: Contact, before: Take, after: Take) -> Contact:
    """It stays on the same spot of the struck part."""
    skeleton, row = before.cast[contact.on].skeleton, _row_of(before, contact)
    bone = skeleton.parents[skeleton.names.index(contact.part)]
    old, new = before.bodies[contact.on], after.bodies[contact.on]
    old_turn, new_turn = (world_rotations(skeleton, each.scene_pose[row])[bone] for each in (old, new))
    turn = new_turn @ old_turn.T
    point = new.scene_points[row, bone] + turn @ (contact.point - old.scene_points[row, bone])
    return replace(contact, point=tuple(point.tolist()), normal=tuple((turn @ contact.normal).tolist()))

"""Takes in the networks' pose for a step, and shapes it for stairs, a wound, a crouch, a flight or a pose key."""

import numpy as np

from ..body.skeleton import ROOT
from ..fighters.setting import Setting
from ..fighters.state import Fighters, RawPose, place_shaped_pose, shaped_pose
from ..geometry.arrays import Array
from ..geometry.rotations import UP, yaw_quaternion
from ..overrides.pose_keys import ON_GROUND, towards_keys
from ..physics.ducking import duck, ducked
from ..physics.flight import crouch_of, crouched, in_the_air
from ..physics.stairs import evened_hips
from ..physics.throws import fly
from ..physics.wounds import wounded
from ..planner.step_notes import StepNotes

_KEYED_LEG = 0.3  # the share of a leg that a pose key must have, to decide whether its foot is down
_NEARLY_LOWEST = 3 * ON_GROUND  # metres over the lowest foot, within which another is down too
_ALL_FEET_STEPS = 2  # before a take-off and after a landing, for which every foot is down


def take_pose(setting: Setting, fighters: Fighters, index: int, proposed: RawPose, notes: StepNotes) -> Array:
    """Make `proposed` a fighter's pose for this step, and shape it. Returns the proposed points in the root's frame."""
    roots, postures = fighters.roots, fighters.postures
    proposed.rotations[ROOT] = yaw_quaternion(roots.yaw[index])
    postures.last_shaped[index] = postures.shaped[index]
    postures.last_cones[index] = postures.cones[index]
    postures.proposed[index] = postures.shaped[index] = proposed
    postures.keyed[index] = None
    place_shaped_pose(setting, roots, postures, index)
    points = proposed.points
    if points is None:
        points = roots.in_frame(index, postures.shaped_points[index])

    _even_out_stairs(setting, fighters, index)
    _answer_wound(setting, fighters, index)
    _duck_under_roof(setting, fighters, index)
    crouch = crouch_of(setting.skeletons[index], fighters.air, index, roots.place[index], notes.leap)
    if crouch or fighters.air.flight[index] or notes.poses:
        _shape(setting, fighters, index, notes, crouch)
    fly(setting, fighters, index)
    return points


def _even_out_stairs(setting: Setting, fighters: Fighters, index: int) -> None:
    postures = fighters.postures
    if metres := evened_hips(setting, fighters, index):
        shaped = postures.shaped[index]
        postures.shaped[index] = RawPose(shaped.hips + metres * UP, shaped.rotations, shaped.contacts)
        place_shaped_pose(setting, fighters.roots, postures, index)


def _answer_wound(setting: Setting, fighters: Fighters, index: int) -> None:
    roots, postures, recoil = fighters.roots, fighters.postures, fighters.impacts.recoil[index]
    if not (recoil and recoil.felt):
        return
    if pose := wounded(setting.skeletons[index], shaped_pose(roots, postures, index), recoil):
        postures.shaped[index] = RawPose(pose.hips, pose.rotations, postures.shaped[index].contacts)
        place_shaped_pose(setting, roots, postures, index)


def _duck_under_roof(setting: Setting, fighters: Fighters, index: int) -> None:
    roots, postures = fighters.roots, fighters.postures
    if metres := duck(setting, roots, fighters.ways, index):
        pose = ducked(setting.skeletons[index], shaped_pose(roots, postures, index), metres)
        postures.shaped[index] = RawPose(pose.hips, pose.rotations, postures.shaped[index].contacts)
        place_shaped_pose(setting, roots, postures, index)


def _shape(setting: Setting, fighters: Fighters, index: int, notes: StepNotes, crouch: float) -> None:
    """Lower the hips by `crouch` metres, tuck a body in flight, and draw the pose towards its keys."""
    body, solver, air, postures = setting.bodies[index], setting.solvers[index], fighters.air, fighters.postures
    pose = crouched(body.skeleton, shaped_pose(fighters.roots, postures, index), crouch)
    contacts = postures.proposed[index].contacts
    if flight := air.flight[index]:
        pose, air.flight[index] = in_the_air(body.skeleton, solver, pose, flight)
    if notes.poses:
        pose, shares = towards_keys(body, pose, notes.poses)
        postures.keyed[index] = shares
        gaps = solver.footprints(pose)["gap"]
        is_low = gaps < max(gaps.min(), 0) + _NEARLY_LOWEST
        contacts = np.where(shares[body.skeleton.leg_joints[0]] > _KEYED_LEG, is_low, contacts)
    elif notes.leap or air.last_flight[index]:
        is_pushing = notes.leap is not None and -_ALL_FEET_STEPS < notes.leap.age <= 0
        if is_pushing or air.steps_since_landing[index] < _ALL_FEET_STEPS:
            contacts = np.maximum(contacts, 1.0)
    if flight:
        contacts = np.zeros_like(contacts)
    postures.shaped[index] = RawPose(pose.hips, pose.rotations, contacts)
    place_shaped_pose(setting, fighters.roots, postures, index)

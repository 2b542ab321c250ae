"""Whether and where one fighter's striking part touches another on a step, before the solver has stopped it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..body.actions.playing import Playing
from ..body.bridge import Pose
from ..body.skeleton import ROOT, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fighters, place_shaped_pose, shaped_pose
from ..geometry.arrays import Array
from ..planner.commands import KeyedBlow
from ..solver.cones import FIRMNESS, MARKED, RADII, least_gap
from ..solver.constraints import FIRM, FREE, INTANGIBLE, STRIKING, UNYIELDING, Constraints, feet_held_at
from ..solver.parts import cones_at, joints_of_cones, parts_of
from ..solver.solver import pose_between
from ..solver.touching import Touch, first_touch, movement

SWING_SECONDS = 0.3  # either side of an impact, in which a touch is the blow; at other times it is a brush
_TOUCHING = 0.03  # metres
_AIMED = 0.9  # leg lengths that an attacker bends, at most, to land a keyed blow
_PROP_STRETCH = 1.45  # times the gap that was planned for a swung prop, across which that still touches
_LEANING = 0.1  # of its own, that the struck part can be counted on to come and meet it in the finish
_GUARDED = 0.45  # and that a guard moves to take a blow
_RAISED = 0.9  # the blend from which a guard is up
_WIDE = 0.4  # leg lengths in a step, from which a swing is swept in two halves
_ENDS = slice(RADII)  # a cone's columns that hold the centres of its ends


def striking_joint(skeleton: Skeleton, now: Playing) -> int:
    """The joint that an attack's impact names or, in any other action, the last one: a weapon's tip."""
    impact = now.action.impact
    return skeleton.names.index(impact.part) if impact else len(skeleton.names) - 1


def strikes_with_weapon(skeleton: Skeleton, now: Playing) -> bool:
    return striking_joint(skeleton, now) >= len(skeleton.names) - skeleton.weapon_points


def is_guarding(setting: Setting, fighters: Fighters, index: int, attacker: int) -> bool:
    """Whether a fighter holds a guard up, and has the attacker in front of it."""
    if fighters.actions.playing[index].action.role != "guard" or not len(setting.parts[index].guard):
        return False
    if fighters.attention.is_late[index]:
        return False
    roots = fighters.roots
    return bool((roots.place[attacker] - roots.place[index]) @ roots.facing[index, :, 2] > 0)


def swept_touch(setting: Setting, fighters: Fighters, by: int, on: int) -> Touch | None:
    """The first touch as the striking part moves from the last step to this one.

    The other's weapon is in the way if it is guarding, or if it is in a swing of its own and meets a blade.
    """
    postures, playing = fighters.postures, fighters.actions.playing
    striking = fighters.actions.striking[by]
    is_swinging = abs(playing[on].seconds_to_impact) < SWING_SECONDS
    may_clash = is_swinging and strikes_with_weapon(setting.skeletons[by], playing[by])
    solid = (
        setting.parts[on].flesh
        if _is_cutting_or_biting(setting, playing, by)
        else _behind_forearms(setting.skeletons[on])
    )
    is_guarded = is_guarding(setting, fighters, on, by)
    if may_clash or is_guarded:
        solid = np.arange(len(postures.cones[on]))
    ours = [postures.last_cones[by][striking], postures.cones[by][striking]]
    theirs = [postures.last_cones[on][solid], postures.cones[on][solid]]
    if is_guarded and playing[on].blend >= _RAISED:  # only the solver's pose has the guard moved towards the blow
        theirs = [setting.solvers[on].points_and_cones(postures.shown[on])[1]] * 2
    travel = np.abs(ours[1][:, _ENDS] - ours[0][:, _ENDS]).max()
    if travel > _WIDE * setting.skeletons[by].leg_length:  # a straight way would cut the corner of its arc
        _, halfway = setting.solvers[by].points_and_cones(_part_way(fighters, by, 0.5))
        ours.insert(1, halfway[striking])
        theirs.insert(1, _moved_part_way(theirs[1], theirs[0], 0.5))
    pieces = len(ours) - 1
    for piece in range(pieces):
        touch = first_touch(ours[piece], ours[piece + 1], theirs[piece], theirs[piece + 1], _TOUCHING)
        if touch.cone >= 0:
            x, y, z = (pieces * each for each in touch.moved)
            return touch._replace(cone=solid[touch.cone], share=(piece + touch.share) / pieces, moved=(x, y, z))
    return None


def _is_cutting_or_biting(setting: Setting, playing: Sequence[Playing], by: int) -> bool:
    """Whether a blow is a blade's or a beast's. A fist or a foot pushes aside the forearms that are not guarding."""
    return setting.skeletons[by].is_long or strikes_with_weapon(setting.skeletons[by], playing[by])


@lru_cache(maxsize=64)
def _behind_forearms(skeleton: Skeleton) -> Array:
    """The cones of a body's flesh and shield, without its bare forearms and hands."""
    bare = [joint for arm in skeleton.arms if arm.middle != skeleton.shield_joint for joint in (arm.middle, arm.end)]
    return np.setdiff1d(parts_of(skeleton).flesh, np.flatnonzero(np.isin(joints_of_cones(skeleton), bare)))


def keyed_touch(setting: Setting, fighters: Fighters, by: int, keyed: KeyedBlow) -> Touch | None:
    """A keyed hit touches on its key and no sooner, if the attacker can bend so far. The finish closes the gap."""
    if keyed.early >= 1:
        return None
    marks = cones_at(setting.skeletons[keyed.on], keyed.parts)
    if keyed.reach:  # the prop is turned in the hand until it touches
        return _nearest(fighters, by, keyed.on, marks, _PROP_STRETCH * keyed.reach, keyed.early)
    touch = _nearest(fighters, by, keyed.on, marks, _AIMED * setting.skeletons[by].leg_length, keyed.early)
    return touch if touch and _can_bend_to(setting, fighters, by, keyed.on, marks) else None


def guarded_touch(setting: Setting, fighters: Fighters, by: int, on: int) -> Touch | None:
    """The touch on the other's guard, if it is guarding and can move that far enough to take the blow."""
    if not is_guarding(setting, fighters, on, by):
        return None
    return _nearest(fighters, by, on, setting.parts[on].guard, _GUARDED * setting.skeletons[on].leg_length, 0.0)


def stop_swing(setting: Setting, fighters: Fighters, index: int, share: float) -> None:
    """Take a swing back to where it was when `share` of this step had passed. It rests there for the next step."""
    actions, postures = fighters.actions, fighters.postures
    stopped = _part_way(fighters, index, share)
    stopped.rotations[ROOT] = postures.shaped[index].rotations[ROOT]
    postures.shaped[index] = postures.shaped[index]._replace(hips=stopped.hips, rotations=stopped.rotations)
    place_shaped_pose(setting, fighters.roots, postures, index)
    now, last = actions.playing[index], float(actions.last_progress[index])
    actions.playing[index] = replace(now, progress=last + share * (now.progress - last))
    actions.stalled[index] = True


def with_blow(constraints: Constraints, striking: Array, solid: Array, marks: Array) -> Constraints:
    """Add to a frame's constraints that the `striking` cones stop at `solid` ones, and touch one of the `marks`."""
    firmness = np.full_like(constraints.firmness, UNYIELDING)
    firmness[0, striking] = STRIKING
    obstacles = np.concatenate([solid, marks])
    obstacles[len(solid) :, FIRMNESS] = INTANGIBLE
    obstacles[len(solid) :, MARKED] = 1.0
    return constraints._replace(firmness=firmness, obstacles=obstacles[None])


def _can_bend_to(setting: Setting, fighters: Fighters, by: int, on: int, marks: Array) -> bool:
    """Whether an attacker can touch those of the other's cones, with its feet where they are and through no other."""
    solver, skeleton = setting.solvers[by], setting.skeletons[by]
    striking, theirs = fighters.actions.striking[by], fighters.postures.cones[on]
    pose = shaped_pose(fighters.roots, fighters.postures, by)
    is_kicking = skeleton.ancestry[striking_joint(skeleton, fighters.actions.playing[by]), skeleton.leg_joints[0]]
    feet = feet_held_at(solver.footprints(pose), np.where(is_kicking, FREE, FIRM))
    standing = solver.out_of_terrain(setting.rules, pose.root)._replace(feet=feet[None])
    bent = solver.solved(pose, with_blow(standing, striking, theirs[setting.parts[on].flesh], theirs[marks]))
    _, ours = solver.points_and_cones(bent)
    within = _TOUCHING + _LEANING * setting.skeletons[on].leg_length
    return least_gap(ours[striking], theirs[marks], within).ours >= 0


def _nearest(fighters: Fighters, by: int, on: int, cones: Array, within: float, early: float) -> Touch | None:
    """The nearest of the other's `cones` to the striking part, as that lay `early` steps ago, if `within` metres."""
    postures, striking = fighters.postures, fighters.actions.striking[by]
    was, now = postures.last_cones[by][striking], postures.cones[by][striking]
    then = _moved_part_way(now, was, early)
    gap = least_gap(then, postures.cones[on][cones], within)
    if gap.ours < 0:
        return None
    return Touch(cones[gap.theirs], 1.0, gap.point, gap.normal, movement(was, now, then, gap.ours, gap.point))


def _moved_part_way(cones: Array, others: Array, share: float) -> Array:
    """The cones with their ends moved `share` of the way to those of the `others`."""
    moved = cones.copy()
    moved[:, _ENDS] += share * (others[:, _ENDS] - cones[:, _ENDS])
    return moved


def _part_way(fighters: Fighters, index: int, share: float) -> Pose:
    """A fighter's pose before the solver, `share` of the way from the last step to this one."""
    last = fighters.postures.last_shaped[index]
    before = Pose(fighters.roots.last_place[index], last.hips, last.rotations)
    return pose_between(before, shaped_pose(fighters.roots, fighters.postures, index), share)

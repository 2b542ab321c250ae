"""From a fighter's shaped pose to the one that the take keeps for a step: solved, or replayed from a lock."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..body.actions.playing import Playing
from ..body.bridge import Pose, world_rotations
from ..body.performers.outfit import plays_clip
from ..body.skeleton import Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fighters, pace_of, shaped_pose
from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, matrix_from, quaternion_from, ramp, transposed
from ..overrides.pose_keys import footsteps
from ..physics.stepping import GROUNDED, lock_lift
from ..planner.commands import Command
from ..planner.locks import EASE_STEPS
from ..planner.step_notes import Posing, StepNotes
from ..solver.constraints import FREE, LOOSE, Constraints, feet_held_at
from ..solver.solver import Solver
from ..take.recording import Recorded
from .memory import Memory
from .standing import BUSY, DOWN
from .step_constraints import step_constraints
from .step_solve import Solved, adopt, solve_step

_THROWN_FEET = 0.08  # leg lengths by which they clear the ground
_AT_REST = 0.01  # metres a step
_RUNNING = 4.0  # a gait leaves the ground once its speed squared is this many times the leg's length
_SHOWING = 0.3  # the share of a cross-fade from which a gait counts
_PINNED = 0.05  # the share of a pin from which a foot no longer stands
# Shares of the way into a lock. First the pose that the solver aims for becomes the lock's, and then its result does.
_AIM_BEGINS, _AIM_ENDS = 0.16, 0.56
_FEET_FOLLOW = 0.4
_RESULT_BEGINS, _RESULT_ENDS = 0.545, 1.0


class SettingOut(NamedTuple):
    """Of feet that are on their way into a pose key."""

    stepped: float  # how far they have come, from 0 to 1
    start: Array  # their footprints as they set out


@dataclass
class Footing:
    """What one step's solve leaves for the next, by fighter."""

    memories: list[Memory]
    solved: list[Solved | None]
    setting_out: list[SettingOut | None]

    @classmethod
    def fresh(cls, setting: Setting) -> "Footing":
        count = len(setting.bodies)
        return cls([Memory.empty(each.figure) for each in setting.solvers], [None] * count, [None] * count)

    def copy(self) -> "Footing":
        return Footing([each.copy() for each in self.memories], self.solved.copy(), self.setting_out.copy())


def solve_pose(setting: Setting, fighters: Fighters, footing: Footing, index: int, command: Command) -> Solved:
    """A fighter's result for this step."""
    rules = setting.rules
    shaped = shaped_pose(fighters.roots, fighters.postures, index)
    # Beside a lock on edited ground it is solved on the ground, and lifted afterwards.
    lift = lock_lift(fighters.roots, index)
    pose = replace(shaped, root=shaped.root - lift * UP) if lift else shaped
    contacts = fighters.postures.shaped[index].contacts
    if command.replay and command.locked:
        return _replayed(setting.solvers[index], footing, index, pose, command.replay.recorded)
    if not (rules.rigid or rules.feet or rules.ground or rules.walls):
        return Solved(shaped, _unsolved_points(fighters, index), contacts > DOWN)

    if command.replay:
        solved = _eased_into(setting, fighters, footing, index, command, pose)
    else:
        solved = _solved(setting, fighters, footing, index, command.notes, pose, contacts)
    footing.solved[index] = solved
    if lift:
        lifted = replace(solved.pose, root=shaped.root)
        return Solved(lifted, solved.points + lift * UP, np.zeros_like(solved.planted))
    return solved


def is_running(skeleton: Skeleton, now: Playing, pace: float) -> bool:
    """Whether a fighter's strides are flights."""
    if pace**2 <= _RUNNING * skeleton.leg_length:
        return False
    return any(each.action.role == "travel" and share > _SHOWING for each, share in now.layers)


def _replayed(solver: Solver, footing: Footing, index: int, pose: Pose, recorded: Recorded) -> Solved:
    """The locked step as it is. The solver remembers it in place of what it would have made of `pose`."""
    shown = replace(recorded.pose, root=pose.root)
    adopt(solver, pose, shown, recorded.planted, footing.memories[index])
    footing.solved[index] = Solved(shown, recorded.points, recorded.planted)
    return Solved(recorded.pose, recorded.points, recorded.planted)


def _unsolved_points(fighters: Fighters, index: int) -> Array:
    """With no rules, networks that place points keep those very points, unless something has shaped their pose."""
    postures, proposed = fighters.postures, fighters.postures.proposed[index]
    if proposed.points is None or postures.shaped[index] is not proposed:
        return postures.shaped_points[index]
    return fighters.roots.place[index] + proposed.points @ fighters.roots.facing[index].T


def _eased_into(
    setting: Setting, fighters: Fighters, footing: Footing, index: int, command: Command, pose: Pose
) -> Solved:
    """One of the last steps before a lock, on which `pose` gives way to the one that the lock's take has."""
    assert command.replay is not None
    recorded = command.replay.recorded
    wanted = replace(recorded.pose, root=pose.root)
    eased = 1 - command.replay.early / (EASE_STEPS + 1)
    aimed = pose.blended(wanted, np.array(ramp(eased, _AIM_BEGINS, _AIM_ENDS)))
    contacts = recorded.planted.astype(float) if eased > _FEET_FOLLOW else fighters.postures.shaped[index].contacts
    solved = _solved(setting, fighters, footing, index, command.notes, aimed, contacts)
    closeness = ramp(eased, _RESULT_BEGINS, _RESULT_ENDS)
    if not closeness:
        return solved
    shown = solved.pose.blended(wanted, np.array(closeness))
    points = setting.solvers[index].points(shown)
    has_stayed = length(points - solved.points)[setting.skeletons[index].toes, 0] < 2 * GROUNDED
    return Solved(shown, points, solved.planted & has_stayed)


def _solved(
    setting: Setting, fighters: Fighters, footing: Footing, index: int, notes: StepNotes, pose: Pose, contacts: Array
) -> Solved:
    """Solve a pose. Its feet go their own way, unless it is in the air or they are on their way into a pose key."""
    constraints = step_constraints(setting, fighters, index, notes)
    keyed = fighters.postures.keyed[index]
    stiffened = constraints if keyed is None else constraints._replace(freedom=1 - keyed[None])
    is_fallen = fighters.air.fall[index] is not None and not contacts.any()
    if fighters.air.flight[index] or fighters.air.thrown_lift[index] or is_fallen or fighters.air.is_carried[index]:
        return _in_the_air(setting, fighters, footing.memories[index], index, pose, stiffened)
    layer = next((each for each in reversed(notes.poses) if each.stepped is not None), None)
    if layer and layer.stepped and footing.solved[index] and _is_at_rest(fighters, index):
        # Until the feet have arrived, the keyed joints must give so that the legs reach them.
        chosen = stiffened if layer.stepped == 1 else constraints
        return _into_pose(setting, footing, index, pose, layer, chosen, fighters.roots.facing[index])
    footing.setting_out[index] = None
    return _on_its_feet(setting, fighters, footing, index, notes, pose, contacts, stiffened)


def _is_at_rest(fighters: Fighters, index: int) -> bool:
    return math.dist(fighters.roots.place[index], fighters.roots.last_place[index]) < _AT_REST


def _in_the_air(
    setting: Setting, fighters: Fighters, memory: Memory, index: int, pose: Pose, constraints: Constraints
) -> Solved:
    """Solve a pose with no foot down. The feet of a body that has been thrown are kept well off the ground."""
    solver, fall = setting.solvers[index], fighters.air.fall[index]
    if fall and fall.is_empty_handed:
        solver = solver.without_weapon
    planted = np.zeros(len(solver.figure.legs), bool)
    if fighters.air.thrown_lift[index]:
        prints = solver.footprints(pose)
        lifts = np.maximum(_THROWN_FEET * solver.figure.leg_length - prints["gap"], 0)
        feet = feet_held_at(prints, np.where(lifts > 0, LOOSE, FREE))
        feet["place"][:, 1] += lifts
        constraints = constraints._replace(feet=feet[None])
    solved = solver.solved(pose, constraints)
    if fighters.air.flight[index]:  # the tuck counts as a correction too, so that what is left of it fades on landing
        proposed = fighters.postures.proposed[index]
        pose = Pose(pose.root, proposed.hips, proposed.rotations)
    adopt(solver, pose, solved, planted, memory)
    return Solved(solved, solver.points(solved), planted)


def _into_pose(
    setting: Setting, footing: Footing, index: int, pose: Pose, layer: Posing, constraints: Constraints, facing: Array
) -> Solved:
    """Solve a pose whose feet step to where a pose key has them."""
    solver, last, way = setting.solvers[index], footing.solved[index], footing.setting_out[index]
    assert last is not None and layer.stepped is not None
    has_just_begun = way is None or layer.stepped < way.stepped
    start = solver.footprints(last.pose) if way is None or has_just_begun else way.start
    footing.setting_out[index] = SettingOut(layer.stepped, start)
    steps = footsteps(setting.bodies[index], solver, pose, layer, start)
    shifted = replace(pose, hips=pose.hips + steps.shift @ facing)
    solved = solver.solved(shifted, constraints._replace(feet=steps.feet[None]))
    adopt(solver, pose, solved, steps.planted, footing.memories[index])
    return Solved(solved, solver.points(solved), steps.planted)


def _on_its_feet(
    setting: Setting,
    fighters: Fighters,
    footing: Footing,
    index: int,
    notes: StepNotes,
    pose: Pose,
    contacts: Array,
    constraints: Constraints,
) -> Solved:
    """Solve a pose whose feet stand and step by themselves. One that a pin has is left to the pin."""
    skeleton, memory, last = setting.skeletons[index], footing.memories[index], footing.solved[index]
    now = fighters.actions.playing[index]
    for pin in notes.pins:
        if pin.share > _PINNED:
            contacts = np.where(skeleton.ancestry[pin.joint, skeleton.leg_joints[0]], BUSY, contacts)
    is_clip = plays_clip(now)
    if is_clip:  # its flights are the animator's, whatever gravity says
        memory.weight["air_steps"] = 0
    if last and fighters.postures.proposed[index].points is not None and setting.rules.feet:
        pose = _with_feet_as_they_stand(skeleton, pose, memory, last.planted & (contacts > DOWN))
    running = is_clip or is_running(skeleton, now, pace_of(setting, fighters.roots, index))
    return solve_step(setting.solvers[index], setting.rules, pose, contacts, running, constraints, memory)


def _with_feet_as_they_stand(skeleton: Skeleton, pose: Pose, memory: Memory, standing: Array) -> Pose:
    """The pose with its `standing` feet turned as on the last step.

    Networks that place points leave a foot's turn unsteady, and rolling with that would drag it.
    """
    feet = np.array([leg.foot for leg in skeleton.legs])[standing]
    parents = world_rotations(skeleton, pose)[skeleton.parent_index[feet]]
    rotations = pose.rotations.copy()
    rotations[feet] = quaternion_from(transposed(parents) @ matrix_from(memory.feet["turn"][standing]))
    return replace(pose, rotations=rotations)

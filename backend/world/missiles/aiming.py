"""Where a fighter aims an arrow or a prop: at where its target will be when that arrives."""

import math

import numpy as np

from ..body.skeleton import Skeleton
from ..fighters.setting import Setting
from ..fighters.state import NOBODY, Fighters
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, length
from ..planner.commands import KeyedLaunch
from ..solver.cones import END, START
from ..solver.parts import joints_of_cones
from ..state import STEP_RATE
from .arcs import Arc, usual_seconds

_AT_NOBODY = 25.0  # metres ahead, at size 1
_SHOULDER = 0.88  # of a fighter's height, from which it shoots and throws


def cones_on(skeleton: Skeleton, bones: tuple[int, ...]) -> Array:
    """The rows of the cones that those joints carry or, if they have none, of the trunk's."""
    joints = joints_of_cones(skeleton)
    cones = np.flatnonzero(np.isin(joints, bones))
    return cones if len(cones) else np.flatnonzero(np.isin(joints, skeleton.torso))


def middle_of(setting: Setting, fighters: Fighters, index: int, bones: tuple[int, ...]) -> Array:
    """The middle of some of a fighter's bones. With none, that of its trunk."""
    cones = fighters.postures.cones[index][cones_on(setting.skeletons[index], bones)]
    return (cones[:, START : START + 3] + cones[:, END : END + 3]).mean(0) / 2


def shoulder_of(setting: Setting, fighters: Fighters, index: int) -> Array:
    return fighters.roots.place[index] + _SHOULDER * setting.skeletons[index].height * UP


def velocity_of(fighters: Fighters, index: int) -> Array:
    """Level metres a second that a fighter can be expected to keep up. A dodge is not foreseen."""
    if fighters.actions.playing[index].action.role != "travel":
        return np.zeros(3)
    return (fighters.roots.place[index] - fighters.roots.last_place[index]) * LEVEL * STEP_RATE


def keyed_mark(setting: Setting, fighters: Fighters, keyed: KeyedLaunch, step: float) -> Array:
    """Where the part that a hit names is expected on its frame."""
    target = keyed.blow.on
    seconds = max(keyed.at - step, 0.0) / STEP_RATE
    return middle_of(setting, fighters, target, keyed.bones) + seconds * velocity_of(fighters, target)


def free_arc(setting: Setting, fighters: Fighters, index: int, start: Array) -> tuple[Arc, float]:
    """The arc of an arrow that no hit directs, and the seconds in which it gets to the target's trunk."""
    target, scale = int(fighters.attention.target[index]), setting.bodies[index].scale
    if target == NOBODY:
        mark = start + _AT_NOBODY * scale * fighters.roots.facing[index, :, 2]
        velocity = np.zeros(3)
    else:
        mark, velocity = middle_of(setting, fighters, target, ()), velocity_of(fighters, target)
    seconds = usual_seconds(float(length(mark - start)[0]), True, scale)
    return Arc.between(start, mark + seconds * velocity, seconds), seconds


def pitch_of(arc: Arc) -> float:
    """Radians over the level, at which it sets off."""
    return math.atan2(arc.velocity[1], math.hypot(arc.velocity[0], arc.velocity[2]))

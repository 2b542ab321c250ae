"""The loop's stage for falls: when a rag doll takes a fighter over, and how it hands the fighter back.

A lock is a range of steps that is replayed from an approved take. A fall can lead into one, or go on from one.
"""

from dataclasses import replace

import numpy as np

from ..body.performers.weapons import empty_handed
from ..choreography.choreography import LEAST_FALLING_WEIGHT
from ..fighters.setting import Setting
from ..fighters.state import Fall, Fighters, RawPose, are_near, place_shaped_pose, shaped_pose
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, length, unit, yaw_matrix
from ..planner.commands import Command
from ..solver.cones import NO_CONES, least_gap
from ..solver.constraints import NO_WALLS
from ..state import STEP_RATE
from .carrying import carry_root
from .launch import Blow, launched, own_speeds
from .letting_go import has_let_go
from .positions import HIPS_PLACE
from .ragdoll import HIPS_SPEED, ragdoll_of
from .recovery import READY, is_gathering_itself, on_way_back, recovering
from .surroundings import Surroundings
from .tumbling import tumbled, woken

_FRESH = 0.15  # the progress of a fall, up to which it has only just begun
_FRAILTY = 0.3  # the standard deviation of the logarithm of how fast each joint weakens
_CLEAR_OF_BLOW = 4  # steps, until which the other fighters are not in the way: one has just struck into it
# Metres from another fighter:
_TOUCHING = 0.02
_PRESSED = -0.02
_PARTED = 0.08
_UNBENDING_STEPS = 4  # over which knees and elbows come on to their hinges
_STILL = 0.025  # metres or radians a second, under which a body that a lock has left is at rest


def with_fall(fighters: Fighters, index: int, command: Command) -> Command:
    """A fighter's command, so that it does not get up or set off until its fall is over."""
    fall, cue = fighters.air.fall[index], command.action
    if fall is None or cue.start or command.replay or fighters.actions.playing[index].action.role == "rise":
        return command
    if command.lying_at and fall.awaits_lock:
        return replace(command, action=cue._replace(held=True), goal=None, heading=None)
    if fall.recovered < READY and not command.deadline:
        return replace(command, action=cue._replace(held=True))
    return command


def play_fall(setting: Setting, fighters: Fighters, index: int, command: Command, seed: list[int]) -> None:
    """If a fighter is falling or has just fallen, put the rag doll's pose in place of its shaped one."""
    air, now = fighters.air, fighters.actions.playing[index]
    fall = None if command.locked else air.fall[index]
    is_limp = _is_limp(setting, fighters, index, command)
    is_fresh = now.age == 0 and now.progress < _FRESH
    if is_limp and (fall is None or (fall.recovered and is_fresh)):
        may_begin = is_fresh or (now.blend == 1 and not air.has_begun_recovery[index])
        fall = _begun(setting, fighters, index, command, is_fresh, seed) if may_begin else None
    air.has_begun_recovery[index] &= now.age > 0
    if fall and has_let_go(setting.bodies[index], now.action, now.progress):
        fall = fall._replace(is_empty_handed=True)
    if fall and is_limp and not fall.recovered and not is_gathering_itself(now, fall):
        fall = _played(setting, fighters, index, fall)
    elif fall:
        fall = recovering(setting, fighters, index, fall)
        air.has_begun_recovery[index] = now.action.role == "fall"
    air.fall[index] = shown(setting, fighters, index, fall) if fall and fall.recovered < 1 else None


def _is_limp(setting: Setting, fighters: Fighters, index: int, command: Command) -> bool:
    """Whether physics has the fighter. A key that holds its root or its joints wins."""
    if fighters.actions.playing[index].action.role not in ("fall", "death") or command.locked:
        return False
    if setting.weights[index] < LEAST_FALLING_WEIGHT and fighters.air.fall[index] is None:  # a throw takes any body
        return False
    if command.replay:  # on its way into a lock, a fall goes on but none begins
        return fighters.air.fall[index] is not None
    return setting.rules.ground and not (fighters.roots.pinned[index] or command.notes.poses or command.notes.pins)


def limp_as_shown(setting: Setting, fighters: Fighters, index: int) -> Fall:
    """A rag doll in the pose that a fighter was last shown in, with the speed that it had."""
    ragdoll = ragdoll_of(setting.skeletons[index])
    before, last = (each[index].widened() for each in (fighters.postures.last_shown, fighters.postures.shown))
    return Fall(
        positions=ragdoll.positions_of(last),
        speeds=own_speeds(ragdoll, before, last),
        first_rotations=last.rotations,
        frailty=np.ones(len(last.rotations)),
        way=-fighters.roots.facing[index, :, 2],
        landing=None,
        flight_seconds=0.0,
        awaits_lock=False,
        root=last.root,
    )


def _begun(setting: Setting, fighters: Fighters, index: int, command: Command, is_fresh: bool, seed: list[int]) -> Fall:
    """A rag doll as the fighter was last shown. Unless the fall `is_fresh`, it goes on from a lock or a key."""
    ragdoll, random = ragdoll_of(setting.skeletons[index]), np.random.default_rng(seed)
    fall = limp_as_shown(setting, fighters, index)
    blow = _blow(setting, fighters, index, command, fall.positions[HIPS_PLACE], random)
    speeds, seconds = fall.speeds, 0.0
    if is_fresh:
        speeds, seconds = launched(ragdoll, setting.solvers[index].floor, fall.positions, speeds, blow, random)
    return fall._replace(
        speeds=speeds,
        frailty=np.exp(random.normal(0.0, _FRAILTY, len(fall.frailty))),
        way=blow.way,
        landing=blow.landing if is_fresh else None,
        flight_seconds=seconds,
        awaits_lock=is_fresh and command.lying_at is not None,
        is_resting=not is_fresh and np.abs(speeds).max() < _STILL,
    )


def _blow(
    setting: Setting, fighters: Fighters, index: int, command: Command, hips: Array, random: np.random.Generator
) -> Blow:
    """With no blow, an upright body falls backwards and any other to one side."""
    recoil, wound = fighters.impacts.recoil[index], fighters.impacts.wound[index]
    facing, flight = fighters.roots.facing[index], fighters.air.last_flight[index]
    if flight and flight.is_on_wings and not (recoil and recoil.to):  # it falls on as it flew, and is not thrown
        recoil = None
    if recoil:
        way = yaw_matrix(recoil.bearing)[:, 2]
    elif setting.skeletons[index].is_long:
        way = facing[:, 0] * random.choice([-1.0, 1.0])
    else:
        way = -facing[:, 2]
    footing = float(fighters.roots.last_place[index, 1])
    if place := command.lying_at or (recoil and recoil.to):
        landing = np.array(place)
        return Blow(unit((landing - hips) * LEVEL), footing, recoil, wound, landing, clears_hurdles=True)
    if recoil and recoil.is_keyed:
        landing = hips + way * recoil.distance
        landing[1] = footing
        return Blow(way, footing, recoil, wound, landing)
    return Blow(way, footing, recoil, wound)


def _played(setting: Setting, fighters: Fighters, index: int, fall: Fall) -> Fall:
    """The fall after this step's physics. A body at rest stays so until it is shoved, or what touches it changes."""
    near = [each for each in setting.indices if each != index and are_near(setting, fighters.roots, index, each)]
    if fall.age < _CLEAR_OF_BLOW or not setting.rules.bodies:
        near = []
    if fall.age < fall.flight_seconds * STEP_RATE:  # nor is the one that has thrown it, or that flies with it
        near = [each for each in near if not fighters.roots.is_paired[index, each]]
    cones, skeleton = fighters.postures.last_cones, setting.skeletons[index]
    ragdoll = ragdoll_of(empty_handed(skeleton) if fall.is_empty_handed else skeleton)
    others = {each: cones[each][setting.parts[each].flesh] for each in near}
    own = cones[index][setting.parts[index].flesh]
    gaps = {each: least_gap(own, theirs, _PARTED).metres for each, theirs in others.items()}
    shoved = (fighters.roots.last_place[index] - fall.root) * LEVEL
    if fall.is_resting:
        has_lost_prop = any(gaps.get(each, _PARTED) >= _PARTED for each in fall.touches)
        is_pressed = any(gap < _PRESSED for each, gap in gaps.items() if each not in fall.touches)
        if not (has_lost_prop or is_pressed or shoved.any()):
            return fall
        fall = woken(ragdoll, fall)
    fall = fall._replace(touches=tuple(each for each, gap in gaps.items() if gap < _TOUCHING))

    positions = fall.positions.copy()
    positions[HIPS_PLACE] += shoved
    solver = setting.solvers[index]
    reach = float(length(fall.speeds[HIPS_SPEED])[0]) / STEP_RATE
    walls = solver.walls_near(positions[HIPS_PLACE], reach) if setting.rules.walls else NO_WALLS
    theirs = np.concatenate([NO_CONES, *others.values()])
    surroundings = Surroundings(solver.floor, float(fall.root[1]), walls, theirs, int(ragdoll.skeleton.flesh[-1]))
    now, wanted = fighters.actions.playing[index], shaped_pose(fighters.roots, fighters.postures, index)
    return tumbled(ragdoll, fall._replace(positions=positions), now, wanted, surroundings)


def shown(setting: Setting, fighters: Fighters, index: int, fall: Fall) -> Fall:
    """Bring the root along, and show the rag doll's pose as far as the fighter has not recovered.

    Returns the fall with that root.
    """
    roots, postures = fighters.roots, fighters.postures
    ragdoll = ragdoll_of(setting.skeletons[index])
    if not roots.pinned[index] and (not fall.recovered or fighters.actions.playing[index].action.role == "fall"):
        carry_root(setting, fighters, index, fall)

    pose = ragdoll.pose_of(fall.positions, roots.place[index], roots.facing[index])
    if fall.age < _UNBENDING_STEPS:
        pose = ragdoll.with_leftovers(pose, fall.first_rotations, 1 - fall.age / _UNBENDING_STEPS)
    if fall.recovered:
        pose = on_way_back(ragdoll.skeleton, fall, pose, postures.shaped[index])
    contacts = postures.shaped[index].contacts * (fall.recovered > READY)
    postures.shaped[index] = RawPose(pose.hips, pose.rotations, contacts)
    place_shaped_pose(setting, roots, postures, index)
    return fall._replace(root=roots.place[index].copy())

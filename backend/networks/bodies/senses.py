"""What a body's networks are told about a running fight. The player and the teacher both read it from here."""

from dataclasses import replace

import numpy as np

from ...world.body.actions.action import FLY, Action
from ...world.body.actions.playing import Playing
from ...world.body.heft import with_heft
from ...world.body.performers.performer import playback_of
from ...world.fighters.awareness import Awareness, awareness, awareness_row
from ...world.fighters.recoil import NO_SWAY
from ...world.fighters.setting import Setting
from ...world.fighters.state import NOBODY, Fighters, at_own_size
from ...world.geometry.arrays import Array
from ...world.physics.limping import with_limp
from ...world.physics.stepping import detour, ground_round
from ...world.state import STEP_RATE
from ...world.terrain.patch import patch_points
from .encoding import blow_inputs, pose_inputs

_PATCH = patch_points(np.zeros(3), np.zeros(()))


def seen_by(setting: Setting, fighters: Fighters, index: int) -> Awareness:
    """What a fighter knows of the others. To one with a dagger its target seems further off, so it closes in."""
    body, seen = setting.bodies[index], _really_seen_by(setting, fighters, index)
    playback = playback_of(body)
    return seen._replace(gap=seen.gap + playback.shortfall / body.scale) if playback else seen


def _really_seen_by(setting: Setting, fighters: Fighters, index: int) -> Awareness:
    """It looks for a way round walls only if it is walking, or may choose to."""
    playing, targets = fighters.actions.playing, fighters.attention.target.tolist()
    seen = awareness(setting, fighters.roots, playing, targets, index)
    if targets[index] == NOBODY or not (playing[index].may_choose or playing[index].action.role == "travel"):
        return seen
    if fighters.ways.has_open_way[index] and not setting.terrain.movers:
        return seen
    metres = seen.gap * setting.bodies[index].scale
    return seen._replace(detour=detour(setting, fighters.roots, index, seen.bearing, metres))


def own_motion(setting: Setting, fighters: Fighters, index: int) -> Array:
    """A root's last step and turn (4,), at its body's own size."""
    return at_own_size(fighters.roots.motion[index], setting.bodies[index].scale)


def action_inputs(setting: Setting, fighters: Fighters, index: int, seen: Awareness) -> Array:
    """ActionGPT's numbers for a fighter that has `seen` this."""
    now, effort = fighters.actions.playing[index], fighters.attention.effort.item(index)
    return np.array(awareness_row(seen, now, own_motion(setting, fighters, index), effort), np.float32)


def sway_of(setting: Setting, fighters: Fighters, index: int) -> tuple[float, ...]:
    """How the last blow sways a fighter on this step."""
    recoil = fighters.impacts.recoil[index]
    if recoil is None:
        return NO_SWAY
    return recoil.sway(setting.skeletons[index], fighters.roots.yaw.item(index), fighters.actions.playing[index])


def shown_by(setting: Setting, fighters: Fighters, index: int) -> Playing:
    """Where in its actions a fighter's root and pose are, which in a heavy swing or a limp is not its clock."""
    skeleton, actions = setting.skeletons[index], setting.bodies[index].actions
    now = with_heft(skeleton, fighters.actions.playing[index], setting.weights[index])
    if actions.flying:
        now = now.with_each(lambda each: _under_wingbeat(each, actions.idle))
    return with_limp(skeleton, now, fighters.conditions, index)


def _under_wingbeat(now: Playing, idle: Action) -> Playing:
    """The wingbeat is laid over the networks' pose afterwards, and in its place they idle."""
    if now.action.role != FLY:
        return now
    return replace(now, action=idle, progress=now.age / (idle.seconds * STEP_RATE) % 1, speed=1.0)


def posing_inputs(setting: Setting, fighters: Fighters, index: int) -> Array:
    """PoseGPT's numbers for a fighter whose root has just moved."""
    now, attention = fighters.actions.playing[index], fighters.attention
    patch = ground_round(setting, fighters.roots, fighters.air, index, _PATCH)
    last_motion = at_own_size(fighters.roots.last_motion[index], setting.bodies[index].scale)
    blows = blow_inputs(now, sway_of(setting, fighters, index), attention.aim[index].tolist(), attention.gaze[index])
    share = fighters.roots.seen_speed.item(index)
    return pose_inputs(patch, share * own_motion(setting, fighters, index), share * last_motion, now, blows)

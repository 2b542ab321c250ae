"""How an action that begins is to be played: in which performance, in what style, and with how long a lunge."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions.action import Action
from ..body.actions.playing import BLEND_STEPS, Playing
from ..body.ways import AT_EASE, BOW, PUSHED_LEFT, PUSHED_RIGHT, STYLE_SIZE, USUAL
from ..fighters.setting import Setting
from ..fighters.state import NOBODY, Fighters
from ..planner.commands import Command

_STREAM = 1  # keeps these draws apart from those of the choice of action
_STYLED = {"attack": 1.0, "reaction": 1.0, "display": 0.7, "guard": 0.5, "idle": 0.4, "travel": 0.3, "turn": 0.3}
_FEET_TOGETHER = 0.15  # the progress of a gait at which a body that stands at ease sets off
_RUNNING = 3.5  # metres a second, at size 1. Nobody keeps a guard up at that speed
_FROM_THE_SIDE = 0.6  # the sine of a blow's angle to the way that the body faces
_LUNGES = (0.2, 1.25)  # the least and the most, times an attack's own
_FAR_OFF = 0.6  # metres beyond its range, at size 1, at which an attack is not meant for anyone
_BITE = 0.12  # of its lunge, that it goes further than it needs to
# Metres beyond the range of its longest attack, or of its target's, at size 1:
_WARY_WITHIN = 1.5
_AT_EASE_BEYOND = 3.0


def watch_target(setting: Setting, fighters: Fighters, index: int) -> None:
    """A fighter grows wary as a living target comes near, or as it fights. It takes longer to be at ease again."""
    attention, playing, body = fighters.attention, fighters.actions.playing, setting.bodies[index]
    target = attention.target[index]
    if playing[index].action.role in ("attack", "guard", "dodge", "reaction"):
        attention.is_wary[index] = True
    elif target == NOBODY or playing[target].action.role == "death":
        attention.is_wary[index] = False
    else:
        reach = max(body.actions.longest_range, setting.bodies[target].actions.longest_range)
        margin = _AT_EASE_BEYOND if attention.is_wary[index] else _WARY_WITHIN
        attention.is_wary[index] = fighters.roots.distance(index, target) < reach + margin * body.scale


def performed(
    setting: Setting,
    fighters: Fighters,
    index: int,
    command: Command,
    now: Playing,
    pace: float,
    seeds: Sequence[int],
    variety: float,
) -> Playing:
    """`now`, with a performance and a style if it has just begun. A loop whose own no longer suits gets another.

    `variety` is from 0, at which every play is the same, to 1.
    """
    if command.replay:
        return now
    is_opening = now.age == 1 and now.outgoing is None  # the idle with which a fight begins
    if now.age and not is_opening:
        may_change = now.action.loops and now.age >= BLEND_STEPS and len(now.action.marks) > 1
        may_change &= command.action.start is None or not command.action.start.age  # which says exactly how it goes on
        if not may_change or now.performance in _suitable(setting, fighters, index, command, now.action):
            return now
        now = fighters.actions.playing[index].cut_to(Playing(now.action, now.progress, speed=now.speed), pace)

    suitable = _suitable(setting, fighters, index, command, now.action)
    random = np.random.default_rng([*seeds, _STREAM])
    performance = suitable[random.integers(len(suitable)) if variety else 0]
    is_at_ease = now.action.marks[performance] == AT_EASE
    if is_at_ease and now.action.role == "travel" and now.outgoing and now.outgoing.action.role != "travel":
        now = replace(now, progress=_FEET_TOGETHER)
    amount = 0.0 if is_at_ease else variety * _STYLED.get(now.action.role, 0.0)
    style = amount * random.uniform(-1, 1, STYLE_SIZE)
    row = np.array([performance, _lunge(setting, fighters, index, command, now.action), *style], np.float32)
    return now.styled_as(row.tolist())  # in single precision, as a take stores it


def _suitable(setting: Setting, fighters: Fighters, index: int, command: Command, action: Action) -> list[int]:
    """The performances of an action that have the first of the marks that suit the fighter now."""
    body = setting.bodies[index]
    is_running = action.loops and action.speed > _RUNNING * math.sqrt(body.scale)
    has_no_guard = BOW in body.actions.ways or (command.manner.is_laden and not body.skeleton.weapon_points)
    is_at_ease = (is_running or has_no_guard or not fighters.attention.is_wary[index]) and not body.two_handed
    wanted = [*_sides_of_blow(fighters, index), *[AT_EASE] * is_at_ease, *reversed(body.actions.ways), USUAL]
    mark = next((mark for mark in wanted if mark in action.marks), action.marks[0])
    return [performance for performance, own in enumerate(action.marks) if own == mark]


def _sides_of_blow(fighters: Fighters, index: int) -> list[str]:
    """The mark for a fighter's last blow, if that went to one side."""
    recoil = fighters.impacts.recoil[index]
    leftwards = math.sin(recoil.bearing - fighters.roots.yaw[index]) if recoil else 0.0
    if abs(leftwards) < _FROM_THE_SIDE:
        return []
    return [PUSHED_LEFT if leftwards > 0 else PUSHED_RIGHT]


def _lunge(setting: Setting, fighters: Fighters, index: int, command: Command, action: Action) -> float:
    """An attack from nearer than its range takes a shorter step. A hit or a path has placed the fighter already."""
    body, target = setting.bodies[index], fighters.attention.target[index]
    if not (action.impact and action.impact.lunge) or target == NOBODY or command.deadline or command.goal:
        return 1.0
    beyond = fighters.roots.distance(index, target) - body.range_of(action, setting.bodies[target])
    if beyond > _FAR_OFF * body.scale:
        return 1.0
    return float(np.clip(1 + _BITE + beyond / action.impact.lunge, *_LUNGES))

"""The contacts of one step: each attacker's striking part against every fighter near it."""

import math
from collections.abc import Sequence

import numpy as np

from ..body.actions.playing import Playing
from ..body.ranged.names import is_ranged
from ..fighters.attention import bear_grudge
from ..fighters.setting import Setting
from ..fighters.state import Fighters, are_near
from ..planner.commands import Command
from ..solver.parts import part_name
from ..take.take import Contact
from .outcomes import Blow, speed_of, strike
from .swings import SWING_SECONDS, guarded_touch, keyed_touch, stop_swing, strikes_with_weapon, swept_touch

_SLOWEST = 0.5  # metres a second, below which a part only leans on another
_BLADE_SECONDS = 0.2  # before its impact. Any earlier, a blade is still being drawn back


def contacts_of_step(setting: Setting, fighters: Fighters, commands: Sequence[Command], step: int) -> list[Contact]:
    """Find this step's contacts, and begin both fighters' answers to each."""
    actions = fighters.actions
    contacts = []
    for by in setting.indices:
        now = actions.playing[by]
        if not (now.action.impact and now.age) or is_ranged(now.action):
            actions.touched[by] = frozenset()
            continue
        if not len(actions.striking[by]):  # jaws that are in a grab
            continue
        in_swing = _is_in_swing(setting, by, now)
        for on in setting.indices:
            if on == by or (on, in_swing) in actions.touched[by] or not are_near(setting, fighters.roots, by, on):
                continue
            if blow := _blow(setting, fighters, commands[by], by, on, in_swing):
                actions.touched[by] |= {(on, in_swing), (on, False)}
                contacts.append(contact_of(setting, fighters, commands[on], blow, step))
    return contacts


def _is_in_swing(setting: Setting, by: int, now: Playing) -> bool:
    before = _BLADE_SECONDS if strikes_with_weapon(setting.skeletons[by], now) else SWING_SECONDS
    return -SWING_SECONDS < now.seconds_to_impact / math.sqrt(setting.bodies[by].scale) < before


def _blow(setting: Setting, fighters: Fighters, command: Command, by: int, on: int, in_swing: bool) -> Blow | None:
    """The blow that one fighter deals another on this step, if it touches. A swing that was meant stops there."""
    keyed = command.blow if command.blow and command.blow.on == on else None
    if fighters.roots.is_paired[by, on] and not (keyed or (in_swing and fighters.attention.target[by] == on)):
        return None  # two that hold each other touch all the time
    touch = keyed_touch(setting, fighters, by, keyed) if keyed else swept_touch(setting, fighters, by, on)
    if touch is None or (not keyed and speed_of(touch) < _SLOWEST):
        return None
    is_enemy = setting.teams[on] != setting.teams[by] or on == fighters.attention.target[by]
    is_meant = bool(in_swing and is_enemy)
    if keyed:
        fighters.actions.stalled[by] = True
    elif is_meant and not (command.blow or command.replay):
        stop_swing(setting, fighters, by, touch.share)
        touch = guarded_touch(setting, fighters, by, on) or touch
    cone = fighters.postures.cones[on][touch.cone]
    part = part_name(setting.skeletons[on], cone, np.array(touch.point), fighters.postures.shaped_points[on])
    return Blow(by, on, touch, part, keyed, is_meant)


def contact_of(setting: Setting, fighters: Fighters, their_command: Command, blow: Blow, step: int) -> Contact:
    """Let a blow take effect, and return the record of it that the take keeps."""
    outcome, way = strike(setting, fighters, their_command, blow)
    if blow.is_meant:
        bear_grudge(fighters.attention, blow.on, blow.by)
    return Contact(
        step=step - blow.keyed.early if blow.keyed else float(step),
        by=blow.by,
        on=blow.on,
        part=blow.part,
        point=blow.touch.point,
        normal=blow.touch.normal,
        speed=speed_of(blow.touch),
        outcome=outcome,
        direction=tuple(way.tolist()),
        item=blow.keyed.prop if blow.keyed else None,
    )

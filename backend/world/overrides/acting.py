"""Moves a fighter on to this step's action, from ActionGPT's scores and its command."""

from dataclasses import replace

import numpy as np

from ..body.actions.playing import Playing
from ..choreography.choreography import Choreography
from ..fighters.attention import take_aim, turn_gaze
from ..fighters.setting import Setting
from ..fighters.state import Fighters, pace_of
from ..geometry.arrays import Array
from ..planner.commands import Command
from ..solver.parts import striking_cones
from .choosing import choose, in_phase
from .elbow_room import without_cramped_dodges
from .leanings import leanings
from .performing import performed, watch_target
from .sampling import chances_of, sensible, with_noise
from .steering import RootOverride, motion_to

_FULL_VARIETY = 0.9  # the temperature from which plays of an action differ as much as they can
_OLD_BLOW = 4  # steps, after which a reaction that begins is a key's and not that blow's


def act(
    setting: Setting,
    fighters: Fighters,
    index: int,
    command: Command,
    override: RootOverride,
    scores: Array,
    choreography: Choreography,
    step: int,
    imitates_reactions: bool,
) -> Array | None:
    """Choose and begin a fighter's action for a step. Returns the chances that the model gave each, if it chose.

    Networks that imitate reactions may begin one on any step. With any others, only a blow or a key does.
    """
    body, roots, playing = setting.bodies[index], fighters.roots, fighters.actions.playing
    before, cue = playing[index], command.action
    seeds = seed_of(choreography, index, command, step)
    is_choosing = before.may_choose or cue.release
    drawn = chances = None
    if is_choosing:
        if not imitates_reactions:
            scores = np.where(body.actions.forced, -np.inf, scores)
        scores = scores + leanings(setting, fighters, index, command.manner)
        chances = chances_of(body.actions, before, scores, choreography.temperature)
    if is_choosing or imitates_reactions:
        drawn = with_noise(scores, choreography.temperature, seeds)
        if not imitates_reactions:
            drawn = sensible(setting, playing, fighters.attention.target.tolist(), index, drawn, cue.release)
        if is_choosing and not setting.terrain.is_open_country:
            drawn = without_cramped_dodges(setting, roots, index, drawn)
    pace = pace_of(setting, roots, index)
    motion = motion_to(override, roots.place[index], roots.yaw[index])
    chosen = choose(body, command, before, pace, motion, drawn)
    chosen = in_phase(chosen, command.notes.phase, pace)
    watch_target(setting, fighters, index)
    variety = min(choreography.temperature / _FULL_VARIETY, 1.0)
    _play(setting, fighters, index, performed(setting, fighters, index, command, chosen, pace, seeds, variety))
    turn_gaze(setting, fighters, index, command)
    take_aim(setting, fighters, index, command)
    return chances


def seed_of(choreography: Choreography, index: int, command: Command, step: int) -> list[int]:
    """What a fighter's chances on one step are drawn from. At a temperature of 0 no seed matters."""
    seed = choreography.seed if command.action.seed is None else command.action.seed
    return [seed if choreography.temperature else 0, max(step, 0), choreography.roster[index].id or 0]


def _play(setting: Setting, fighters: Fighters, index: int, now: Playing) -> None:
    """Make `now` what a fighter is playing. A swing that is `stalled` on a body stays where it was.

    That lasts for this one step, since moving the root then clears the flag.
    """
    actions, skeleton = fighters.actions, setting.skeletons[index]
    before, recoil = actions.playing[index], fighters.impacts.recoil[index]
    actions.last_progress[index] = before.progress
    if now.age <= before.age:
        actions.stalled[index] = False
    actions.playing[index] = replace(now, progress=before.progress) if actions.stalled[index] else now
    if not now.age and now.action.is_involuntary and recoil and recoil.age > _OLD_BLOW:
        fighters.impacts.recoil[index] = None
    if impacts := [each.action.impact for each, _ in now.layers if each.action.impact]:
        actions.striking[index] = striking_cones(skeleton, skeleton.names.index(impacts[0].part))
    elif skeleton.weapon_points:  # without one, jaws that have bitten stay out of the others afterwards too
        actions.striking[index] = setting.parts[index].weapon

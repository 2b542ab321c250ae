"""What is wrong with a take's crowds. It reads only their roots and blows, so it adds little to an edit."""

from collections.abc import Iterator

import numpy as np

from ...body.skeleton import ROOT
from ...geometry.neighbours import level_distance
from ...measures.surface import runs_of
from ...state import STEP_RATE
from ...take.battle import Battle
from ...take.extras import scene_steps
from ...take.take import Take
from ..problem import Problem

_TOUCHING = 0.6  # of two girths, between a named fighter's root and an extra's
_STANDS_STILL = 1.0  # metres that all of a crowd stay within
_PATIENCE = 3 * STEP_RATE  # steps of a take, from which a crowd should have set off


def crowd_problems(take: Take) -> list[Problem]:
    if take.battle is None or not len(take.battle):
        return []
    return [*_among_extras(take, take.battle), *_without_a_way(take, take.battle)]


def _among_extras(take: Take, battle: Battle) -> Iterator[Problem]:
    """Extras do not see the named fighters, so one who leaves what they avoid can be walked through."""
    extras = take.extras
    girths, heights = np.zeros((2, len(battle)))
    for troop in battle.troops:
        girths[troop.members] = troop.body.skeleton.girth * battle.sizes[troop.members]
        heights[troop.members] = troop.body.skeleton.height * battle.sizes[troop.members]
    roots = battle.roots[np.minimum(np.rint(scene_steps(take.choreography)).astype(int), len(battle.roots) - 1)]
    for body, played in zip(take.cast, take.bodies, strict=True):
        own = played.scene_points[:, ROOT, None]
        depths = _TOUCHING * (girths + body.skeleton.girth) - level_distance(roots, own)
        rises = own[..., 1] - roots[..., 1]
        depths[(rises > heights) | (rises < -body.skeleton.height)] = 0.0
        for rows in runs_of(depths.max(1) > 0):
            row, extra = divmod(int(depths[rows].argmax()), len(battle))
            frames = take.frames[rows].tolist()
            span = (frames[0], frames[-1])
            size = float(depths[rows].max())
            yield Problem(span, body.name, "hips", "among_extras", size, frames[row], extras[extra].name)


def _without_a_way(take: Take, battle: Battle) -> Iterator[Problem]:
    """A crowd that has enemies and the will to fight them, and never leaves its place."""
    crowds, last = take.choreography.crowds, take.choreography.steps - 1
    travelled = level_distance(battle.roots[: last + 1], battle.roots[0]).max(0)
    teams = take.choreography.crowd_teams
    for place, crowd in enumerate(crowds if last >= _PATIENCE else ()):
        is_own = battle.crowds == place
        is_enemy = np.array(teams)[battle.crowds] != teams[place]
        is_held_back = any(key.aggression == 0 for key in crowd.manners)
        has_fought = is_own[battle.blows["by"]].any() or is_own[battle.blows["on"]].any()
        if is_own.any() and is_enemy.any() and not (is_held_back or has_fought):
            short = level_distance(battle.roots[last, is_own].mean(0), battle.roots[last, is_enemy]).min()
            if travelled[is_own].max() < _STANDS_STILL:
                yield Problem(take.choreography.frames, crowd.name, "hips", "no_way", float(short))

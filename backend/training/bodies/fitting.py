"""Makes a body of any name from a rig and its recipe: its clips, and how far its attacks reach."""

from dataclasses import replace

import numpy as np

from ...networks.dynamics import Dynamics
from ...world.body.actions.action import Action
from ...world.body.actions.action_set import ActionSet
from ...world.body.bodies import girth_towards
from ...world.body.performers.outfit import FIRST_MOVE
from ...world.body.ways import FISTS, SHIELD
from ...world.state import HUNTER, MONSTER
from ..capture.footage import NO_FOOTAGE, Footage
from ..capture.teaching import with_capture
from ..clips.library import Library, build_library, build_move, furthest_impact, with_ranges_against
from ..clips.replay import replay_clip
from ..clips.side_flinches import with_side_flinches
from ..recipes import BODY_RECIPES
from ..rigs.recipe import Recipe
from ..rigs.rig_motion import RigMotion

_SHALLOW_BITE = 0.03  # metres. A fist or a point is small, and goes less deep than a swing
_LEAST_LUNGE = 0.1  # leg lengths


def own_library(recipe: Recipe, rig: RigMotion) -> Library:
    """The recipe's clips, with those that only a body with networks of its own has."""
    moves = {move.id: move for move in (*recipe.moves, *recipe.own_moves)}
    library = build_library(replace(recipe, moves=tuple(moves.values())), rig)
    for mark, move in recipe.performances:
        action, clip = build_move(recipe, rig, library.body.skeleton, move)
        library = library.with_performances(action, [(mark, clip)])
    for name, ways in recipe.ways.items():
        library = library.with_action(replace(library.body.actions.find(name), ways=ways))
    return with_side_flinches(library)


def body_library(
    name: str, recipe: Recipe, rig: RigMotion, shipped: Dynamics, footage: Footage = NO_FOOTAGE
) -> Library:
    """Its ranges are measured against the `shipped` hunter; a hunter's own against the monster."""
    side = MONSTER if recipe is BODY_RECIPES["hunter"] else HUNTER
    library, rival = with_capture(own_library(recipe, rig), footage), shipped.cast[side]
    rival_girth = round(girth_towards(rival, library.body), 4)
    unmeasured = library
    library = with_ranges_against(library, rival, replay_clip(shipped.pair_alone(), side, rival.actions.idle))
    for attack in library.body.actions.with_role("attack"):
        if attack.id >= FIRST_MOVE or attack.ways == (SHIELD,):
            attack = _against_itself(unmeasured, unmeasured.body.actions.find(attack.id), rival_girth)
        library = library.with_action(_with_lunge(library, attack))
    body = replace(library.body, name=name, actions=ActionSet(name, library.body.actions.actions))
    return replace(library, body=replace(body, rival_girth=rival_girth))


def _against_itself(library: Library, attack: Action, rival_girth: float) -> Action:
    """With the range of a punch, a kick or a thrust. Those are meant for an equal's head and trunk, in its stance."""
    body, idle = library.body, library.body.actions.idle
    stance = library.performances(idle)[idle.marks.index(FISTS) if FISTS in idle.marks else 0]
    clip = library.performances(attack)[0]
    impact = furthest_impact(library, body, stance, attack, clip, _SHALLOW_BITE, body.skeleton.torso)
    metres = impact.range + rival_girth - girth_towards(body, body)
    return replace(attack, impact=replace(impact, range=round(metres, 2)))


def _with_lunge(library: Library, attack: Action) -> Action:
    """With how far it has travelled by its impact. A kick cannot be shortened, since its foot is the blow."""
    skeleton, impact, clip = library.body.skeleton, attack.impact, library.performances(attack)[0]
    if impact is None or skeleton.ancestry[skeleton.names.index(impact.part), skeleton.leg_joints[0]].any():
        return attack
    lunge = round(float(clip.at(clip.travel, np.array([impact.progress]))[0, 2]), 3)
    return (
        replace(attack, impact=replace(impact, lunge=lunge)) if lunge > _LEAST_LUNGE * skeleton.leg_length else attack
    )

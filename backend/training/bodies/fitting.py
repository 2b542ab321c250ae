"""Makes a body of any name from a rig and its recipe: its clips, and how far its attacks reach."""

from dataclasses import replace

from ...networks.dynamics import Dynamics
from ...world.body.actions import Action, ActionSet
from ...world.body.bodies import Body, girth_towards
from ...world.state import HUNTER, MONSTER
from ..clips.library import Library, build_library, with_ranges_against
from ..clips.replay import replay_clip
from ..recipes import BODY_RECIPES
from ..rigs.recipe import Recipe
from ..rigs.rig_motion import RigMotion


def body_library(name: str, recipe: Recipe, rig: RigMotion, shipped: Dynamics) -> Library:
    """Its ranges are measured against the `shipped` hunter; a hunter's own against the monster."""
    side = MONSTER if recipe is BODY_RECIPES["hunter"] else HUNTER
    library, rival = build_library(recipe, rig), shipped.cast[side]
    library = with_ranges_against(library, rival, replay_clip(shipped.pair_alone(), side, rival.actions.idle))
    body = replace(library.body, name=name, actions=ActionSet(name, library.body.actions.actions))
    for known in shipped.cast:
        # A take is out of date once its body's description changes, so rounding alone must not change that.
        if known.name == name and known.skeleton.names == body.skeleton.names and _moves(known) == _moves(body):
            body = known if abs(known.skeleton.rest - body.skeleton.rest).max() < 1e-4 else body
    return replace(library, body=replace(body, rival_girth=round(girth_towards(rival, body), 4)))


def _moves(body: Body) -> list[Action]:
    return [Action(each.name, each.id, each.role, each.seconds, turn=each.turn) for each in body.actions]

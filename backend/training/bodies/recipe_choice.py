"""The recipe for a body of any name. Blender suggests moves with it, so it needs no torch."""

from ...world.body.bodies import Body
from ...world.state import HUNTER, MONSTER
from ..clips.suggesting import Suggestions, is_source_of, recipe_for
from ..recipes import BODY_RECIPES
from ..rigs.normalising import normalised
from ..rigs.recipe import Recipe
from ..rigs.rig_motion import RigMotion


def body_recipe(
    name: str, rig: RigMotion, credit: str, chosen: Suggestions | None, known: Body | None
) -> tuple[Recipe, RigMotion, Suggestions]:
    """A shipped body's file has a recipe. Any other is fitted as a swordsman if it stands upright, else as a beast."""
    for written in BODY_RECIPES.values():
        if not (chosen and chosen.moves) and is_source_of(written, rig):
            return written, rig, chosen or Suggestions()
    heads = normalised(rig, "monster")[0].heads
    upright = name == "hunter" or (
        name != "monster" and heads[:, 2].max() - heads[:, 2].min() < 0.4 * heads[:, 1].max()
    )
    return recipe_for(rig, HUNTER if upright else MONSTER, credit, chosen, known)

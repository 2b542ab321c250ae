"""How each default body is made from its artist's file."""

from .dragon import DRAGON_RECIPE
from .hunter import HUNTER_RECIPE
from .monster import MONSTER_RECIPE
from .raptor import RAPTOR_RECIPE
from .wolf import WOLF_RECIPE

RECIPES = (MONSTER_RECIPE, HUNTER_RECIPE)
BODY_RECIPES = {recipe.body: recipe for recipe in (*RECIPES, RAPTOR_RECIPE, WOLF_RECIPE, DRAGON_RECIPE)}

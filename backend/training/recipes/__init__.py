"""How each default body is made from its artist's file."""

from .hunter import HUNTER_RECIPE
from .monster import MONSTER_RECIPE

RECIPES = (MONSTER_RECIPE, HUNTER_RECIPE)

"""Ways of fighting. They say which actions a free fighter chooses, and which performances of those it gives."""

SWORD, GREATSWORD, SPEAR, BOW = WEAPON_KINDS = ("sword", "greatsword", "spear", "bow")
FISTS = "fists"
SHIELD = "shield"  # goes with any of those

# A performance is marked with one of the ways, or with one of these:
USUAL = ""  # it is played where no other suits
AT_EASE = "at ease"  # with no enemy near
PUSHED_LEFT, PUSHED_RIGHT = "pushed left", "pushed right"  # a flinch from a blow that goes that way

STYLE_SIZE = 6  # numbers from -1 to 1, which make one play of a performance differ from the next
PLAIN_STYLE = (0.0,) * STYLE_SIZE
STYLE_ROW = 2 + STYLE_SIZE  # with the performance and the lunge before them

"""What a bone's name says, in the conventions of the common rigging tools."""

import re
import unicodedata
from functools import lru_cache

# Unreal, Rigify, Auto-Rig Pro, Mixamo, HumanIK, CMU, Character Creator, Daz, VRoid, Biped and MMD.
_PARTS = {
    "upper_arm": ("upperarm", "uparm", "arm", "shldr", "腕"),
    "forearm": ("lowerarm", "lowarm", "forearm", "elbow", "ひじ", "肘"),
    "hand": ("hand", "palm", "手首"),
    "thigh": ("thigh", "upleg", "upperleg", "足"),
    "shin": ("calf", "shin", "leg", "lowleg", "lowerleg", "knee", "ひざ", "膝"),
    "foot": ("foot", "ankle", "足首"),
    "head": ("head", "頭"),
    "jaw": ("jaw", "jawroot", "lowerjaw", "chin", "mouthlower"),
}
_PART_OF = {name: part for part, names in _PARTS.items() for name in names}
_SIDES = {"l": 1, "left": 1, "左": 1, "r": -1, "right": -1, "右": -1}
_SUFFIXES = {"bend", "stretch", "fk", "d", "x", "def", "jnt", "joint", "bone", "bind"}
_HELPERS = {"ik", "pole", "target", "ctrl", "control", "mch", "vis", "footsteps"}
_TWISTS = {"twist", "roll", "捩"}
_WORD = re.compile(r"[左右捩]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_左右捩]+")


def side_of(name: str) -> int:
    """+1 for a name that says left, -1 for right, and otherwise 0."""
    return next((_SIDES[word] for word in reversed(words_of(name)) if word in _SIDES), 0)


def part_of(name: str) -> str | None:
    """The part of a body that the name ends in, whatever prefix its rig has."""
    words = [word for word in words_of(name) if word not in _SIDES]
    while words and words[-1] in _SUFFIXES:
        words.pop()
    endings = ("".join(words[first:]) for first in range(len(words)))
    return None if is_helper(name) else next((_PART_OF[each] for each in endings if each in _PART_OF), None)


def is_helper(name: str) -> bool:
    """Whether it only steers other bones."""
    return bool(_HELPERS.intersection(words_of(name)))


def is_twist(name: str) -> bool:
    return bool(_TWISTS.intersection(words_of(name)))


@lru_cache(4096)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case, and without a namespace."""
    bare = re.split(r"[:|]", unicodedata.normalize("NFKC", name))[-1]
    return tuple(word.lower() for word in _WORD.findall(re.sub(r"(?i)(left|right)", r" \1 ", bare)))

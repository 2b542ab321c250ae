"""What a clip's name says that it is for. Training and a fighter's own clips both suggest their roles from this."""

import re
from collections.abc import Iterable

SKIP = "skip"  # in place of a role: the clip is not about fighting
KEYED = "keyed"  # in place of a role: it belongs in a fight, but only where a key asks for it

# The first pattern that is found in a name decides. Words are joined by "_", and "\b" stands for either end of one.
_PATTERNS = (
    (SKIP, r"rest_?pose|\b[ta]_?pose|\bpose\b|\bbind|\bswim|ladder|\bclimb|\bsit(ting)?\b|\bchair|\bdriv(e|ing)\b"),
    (SKIP, r"\bsleep|\beat(ing)?\b|\bdrink|\bdanc|\btalk|interact|pick_?up|\bitem\b|potion|\bfetch|\bfixing|\bpush"),
    (SKIP, r"ranged|pistol|rifle|\bgun\b|reload|\bshoot|\baim(ing)?\b|\bspell|weapon_change|\btorch"),
    ("rise", r"get(ting)?_?up|stand(ing)?_?up|\b(lay|lie|lying)_to\b|\brise\b"),
    ("fall", r"knock(ed)?_?(down|out)|\bfall_(down|over|back)|topple"),
    (SKIP, r"\b(lay|lie|lying)\b"),
    ("death", r"death|\bdie\b|\bdying|\bdead\b"),
    (KEYED, r"\bfly(ing)?_(attack|hit|kick|bite|start|stop|to)|\b(attack|hit|kick|bite)_fly|take_?off"),
    ("fly", r"\bfly|\bglid(e|ing)|\bflap|\bsoar"),
    (KEYED, r"\bfall(ing)?\b|\bair\b|\bjump|\bland(ing)?\b|\bthrow|flip\b|\bcrouch|\bkneel"),
    (KEYED, r"\b(block|guard)_(hit|attack|blocked|impact)|\bparry|\b(hurt|tired|injured|wounded)_(idle|walk|run)"),
    (KEYED, r"\b(heavy|slash|attack)_charge|\b(start|stop|enter|exit)\b"),
    ("reaction", r"\bhit\b(?!.*attack)|\bhurt|flinch|damage|stagger|\bstun|\bparried|knock_?back"),
    ("attack", r"attack|\bbite|slash|swipe|\bstab\b|thrust|kick|punch|\bjab\b|\bhook\b|\bclaw|sweep|smash|\bbash"),
    ("attack", r"\bchop|slice|strike|stomp|\bheavy_(\d|spin)|uppercut|head_?but"),
    ("dodge", r"dodge|\broll\b|evade|side_?step"),
    ("guard", r"\bguard|\bblock|\bdefend"),
    ("turn", r"\b(turn|pivot|rotate)"),
    ("travel", r"walk|\brun|\btrot|gallop|sprint|\bjog|sneak|strafe|crawl|back_?pedal"),
    ("idle", r"idle|\bstand|breath|stance"),
    ("display", r"taunt|cheer|victory|\broar|\bhowl|\bbark|snarl|\brear\b"),
)


def clip_words(name: str) -> list[str]:
    """The words of a Blender action's name in lower case, without an exporter's prefix or Blender's number."""
    bare = re.sub(r"\.\d{3}$", "", name).rpartition("|")[2]
    return [word.lower() for word in re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare))]


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each name's words, joined by "_", without a prefix that all of them share, such as the creature's name."""
    words = {name: clip_words(name) for name in names}
    while len(words) > 1 and _share_a_prefix(list(words.values())):
        words = {name: own[1:] for name, own in words.items()}
    return {name: "_".join(own) or "move" for name, own in words.items()}


def role_by_name(name: str) -> str | None:
    """One of the actions' roles, SKIP or KEYED; None if the name says nothing."""
    words = "_".join(re.findall(r"[^\W\d_]+|\d+", " ".join(clip_words(name))))
    for role, pattern in _PATTERNS:
        if re.search(pattern.replace(r"\b", "(?:(?<![^_])|(?![^_]))"), words):
            return role
    return None


def _share_a_prefix(names: list[list[str]]) -> bool:
    """Whether all begin with one word, which says nothing of their roles, and have more after it."""
    if any(len(words) < 2 for words in names):
        return False
    return len({words[0] for words in names}) == 1 and role_by_name(names[0][0]) is None

"""Reads the lines of a beat list that say how a fighter is, or who wins. They take no time, and so are no beats.

statement = FIGHTER is [DEGREE] MANNER [in the PART] | FIGHTER wins
"""

from dataclasses import dataclass

from . import refusals
from .cast import Cast
from .grammar import read_subject
from .lines import NotUnderstood
from .vocabulary import parts_of
from .words import Cursor, Phrase, phrases, verb_phrases, words_of

_IS = phrases("is", "was", "is now", "gets", "got", "grows", "grew", "becomes", "became")
_WINS = verb_phrases("win") | phrases("won")
_THE_FIGHT = phrases("the fight", "the duel", "the battle")
_IN = phrases("in", "on", "at")
_OWNERS = phrases("the", "his", "her", "its", "their")
_USUAL, _NEUTRAL_AGGRESSION = 0.7, 0.5
_DEGREES = {
    **dict.fromkeys(phrases("no longer"), 0.0),
    **dict.fromkeys(phrases("slightly", "a little", "a bit"), 0.35),
    **dict.fromkeys(phrases("very", "badly"), 1.0),
}
_MANNERS = {
    **dict.fromkeys(phrases("tired", "weary", "exhausted"), "tired"),
    **dict.fromkeys(phrases("wounded", "injured"), "wounded"),
    **dict.fromkeys(phrases("proud"), "proud"),
    **dict.fromkeys(phrases("aggressive", "angry", "cautious", "wary"), "aggression"),
}
_HOLDING_BACK = phrases("cautious", "wary")
_UTTER = phrases("exhausted")
_LIMBS = {"leg": "legs", "arm": "arms"}
_SIDES = {"left": 1, "right": -1}


@dataclass(frozen=True)
class Statement:
    by: int  # a place in the cast
    manner: str | None  # None for a victory
    amount: float = 1.0
    part: str | None = None
    frame: int | None = None  # if its line has a time
    after: int = 0  # how many beats come before it
    where: str = ""


def read_statement(text: str, cast: Cast) -> Statement | None:
    """Return None for a line that is not one. Raises NotUnderstood for one with a mistake."""
    cursor = Cursor(words_of(text))
    by = read_subject(cursor, cast)
    if cursor.take(_WINS):
        cursor.take(_THE_FIGHT)
        statement: Statement | None = Statement(by, None)
    else:
        statement = _manner(cursor, cast, by) if cursor.take(_IS) else None
    if statement and cursor.rest:
        raise refusals.left_over(cursor.rest, cast)
    return statement


def _manner(cursor: Cursor, cast: Cast, by: int) -> Statement | None:
    degree = cursor.look_up(_DEGREES)
    word = cursor.take(_MANNERS)
    if not word:
        return None
    if degree is None:
        degree = 1.0 if word in _UTTER else _USUAL
    manner = _MANNERS[word]
    if manner == "aggression":
        way = -1 if word in _HOLDING_BACK else 1
        return Statement(by, manner, round(_NEUTRAL_AGGRESSION * (1 + way * degree), 3))
    part = _part(cursor, cast, by) if manner == "wounded" and cursor.take(_IN) else None
    return Statement(by, manner, degree, part)


def _part(cursor: Cursor, cast: Cast, by: int) -> str:
    cursor.take(_OWNERS)
    part = cursor.look_up(_limbs_of(cast, by) | parts_of(cast.bodies[by]))
    if part is not None:
        return part
    if cursor.rest[:1] in phrases(*_LIMBS) and ("left", cursor.rest[0]) in _limbs_of(cast, by):
        raise NotUnderstood(f"it does not say which; write 'left {cursor.rest[0]}' or 'right {cursor.rest[0]}'")
    raise refusals.unknown_part(cursor.rest, cast, by)


def _limbs_of(cast: Cast, by: int) -> dict[Phrase, str]:
    """A whole limb answers by its middle joint. Of four legs, the hind ones do."""
    skeleton = cast.bodies[by].skeleton
    return {
        (side, word): skeleton.names[limb.middle]
        for word, kind in _LIMBS.items()
        for limb in getattr(skeleton, kind)[:2]
        for side, sign in _SIDES.items()
        if sign * skeleton.rest[limb.upper, 0] > 0
    }

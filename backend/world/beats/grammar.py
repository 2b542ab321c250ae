"""Reads one line as a beat. Every word must have its place in the grammar, so nothing is ever skipped.

beat   = [then] FIGHTER (hit | ACTION [at FIGHTER] [for N seconds] | grab [for N seconds])
hit    = ATTACK [target] [answer] | hits target with ATTACK [answer] | lands ATTACK on target [answer]
target = [at] FIGHTER ['s PART | on the PART]
answer = who ANSWER | and FIGHTER ANSWER | but misses
"""

import re
from dataclasses import replace

from ..body.actions.action import Action
from . import refusals
from .beat import Beat
from .cast import Cast
from .grab_grammar import read_grab
from .lines import NotUnderstood
from .vocabulary import ANSWERS, AUXILIARIES, DODGE, is_forwards, parts_of, usual_dodge, verbs_of
from .words import POSSESSIVE, Cursor, Tense, phrases, verb_phrases, words_of

MOST_HELD = 600.0  # seconds for which a line may hold a loop

_OPENERS = phrases("then", "and", "and then", "next", "first", "now", "finally", "after that", "at last")
_AGAIN = phrases("again", "once more")
_DOES = verb_phrases("do", "perform", "use")
_LANDS = verb_phrases("land")
_HITS = verb_phrases("hit", "strike", "attack")
_ARTICLES = phrases("a", "an", "the", "another")
_OWNERS = _ARTICLES | phrases("his", "her", "its", "their")
_BLOW_NOUNS = phrases("attack", "blow", "strike")
_AT_TARGET = phrases("at", "on", "into", "against")
_TOWARDS = phrases("at", "to", "toward", "towards")
_ON_PART = phrases("on", "in", "at", "across", "to", "through")
_JOINERS = phrases("and", "but")
_MISSES = verb_phrases("miss")
_THE_BLOW = phrases("it", "the blow", "the attack")
_WEAPONS = phrases("sword", "blade", "weapon")
_SECONDS = phrases("s", "sec", "secs", "second", "seconds")
_DURATION = re.compile(r"(\d{1,4}(?:\.\d+)?)(s?)")
_NUMBER_WORDS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_WITH, _FOR, _WHO, _OWN = (phrases(word) for word in ("with", "for", "who", POSSESSIVE))
_DEFENCES = ("guard", "parry", "miss")


def read_beat(text: str, cast: Cast) -> Beat:
    """Return the beat that a line without its time says. Raises NotUnderstood."""
    cursor = Cursor(words_of(text))
    by = read_subject(cursor, cast)
    is_own_action = Cursor(cursor.rest).look_up(verbs_of(cast.bodies[by]))  # such as a clip that is called "grab"
    if grab := None if is_own_action else read_grab(cursor, cast, by):
        beat = replace(grab, seconds=_seconds(cursor, grab.action)) if cursor.take(_FOR) else grab
    else:
        beat = _deed(cursor, cast, by)
        beat = _rest_of_hit(cursor, cast, beat) if beat.is_hit else _rest_of_action(cursor, cast, beat)
    cursor.take(_AGAIN)
    if cursor.rest:
        raise refusals.left_over(cursor.rest, cast)
    return beat


def read_as_answer(text: str, cast: Cast, hit: Beat) -> Beat | None:
    """Return the hit with its reaction, if the line after it says only how its target answers it.

    A guard or a roll may as well be what the target does next, and so stays a beat of its own.
    """
    cursor = Cursor(words_of(text))
    if read_subject(cursor, cast) != hit.on:
        return None
    if not cursor.rest or cursor.rest[0].startswith(("guard", "roll")):
        return None
    answered = _answer(cursor, cast, hit)
    cursor.take(_AGAIN)
    return None if cursor.rest else answered


def read_subject(cursor: Cursor, cast: Cast) -> int:
    cursor.pause()
    by = cursor.look_up(cast.places)
    if by is None:
        cursor.take(_OPENERS)
        cursor.pause()
        by = _fighter(cursor, cast)
    cursor.pause()
    return by


def _fighter(cursor: Cursor, cast: Cast) -> int:
    place = cursor.look_up(cast.places)
    if place is None:
        raise refusals.unknown_fighter(cursor.rest, cast)
    return place


def _deed(cursor: Cursor, cast: Cast, by: int) -> Beat:
    """Read the action, with an attack's target."""
    verbs, began = verbs_of(cast.bodies[by]), cursor.place
    if verb := cursor.look_up(verbs):
        return _with_target(cursor, cast, Beat(by, verb.action), is_past=verb.tense is Tense.PAST)
    if cursor.take(AUXILIARIES):
        verb = cursor.look_up(verbs)
        if verb and verb.tense is Tense.ONGOING:
            return _with_target(cursor, cast, Beat(by, verb.action))
    elif cursor.take(_DOES) or cursor.take(_LANDS):
        if cursor.take(_ARTICLES):
            return _with_target(cursor, cast, Beat(by, _named_action(cursor, cast, by)))
    elif cursor.take(_HITS) and (on := cursor.look_up(cast.places)) is not None:
        part = _part(cursor, cast, on)
        if cursor.take(_WITH):
            cursor.take(_OWNERS)
            beat = Beat(by, _named_action(cursor, cast, by), on, part or _part(cursor, cast, on))
            if not beat.is_hit:
                raise refusals.unnamed_attack(cast, by)
            return beat
    cursor.place = began
    raise refusals.unknown_action(cursor.rest, cast, by)


def _named_action(cursor: Cursor, cast: Cast, by: int) -> Action:
    """Read an action as a noun, as in "a heavy attack"."""
    verb = cursor.look_up(verbs_of(cast.bodies[by]))
    if not verb:
        raise refusals.unknown_action(cursor.rest, cast, by)
    if verb.action.impact:
        cursor.take(_BLOW_NOUNS)
    return verb.action


def _with_target(cursor: Cursor, cast: Cast, beat: Beat, is_past: bool = False) -> Beat:
    """Read whom an attack is on. Between two fighters that can go without saying."""
    if not beat.is_hit:
        return beat
    cursor.take(_AGAIN)
    began = cursor.place
    has_preposition = cursor.take(_AT_TARGET)
    on = cursor.look_up(cast.places)
    if on is not None:
        return replace(beat, on=on, part=_part(cursor, cast, on))
    if has_preposition or (cursor.rest and not (cursor.pause() or cursor.take(_JOINERS) or cursor.take(_WITH))):
        if not has_preposition and ("by" in cursor.rest or cursor.rest[:1] in verbs_of(cast.bodies[beat.by])):
            raise refusals.left_over(cursor.rest, cast)
        raise refusals.unknown_fighter(cursor.rest, cast)
    cursor.place = began
    # "Ada slashed" may as well mean that she was.
    if len(cast.fighters) != 2 or is_past:
        raise NotUnderstood(
            f"it does not say whom the blow is on; write it as in {refusals.example_hit(cast, beat.by)!r}"
        )
    return replace(beat, on=1 - beat.by)


def _part(cursor: Cursor, cast: Cast, on: int) -> str | None:
    if cursor.take(_ON_PART):
        cursor.take(_OWNERS)
    elif not cursor.take(_OWN):
        return None
    part = cursor.look_up(parts_of(cast.bodies[on]))
    if part is None:
        raise refusals.unknown_part(cursor.rest, cast, on)
    return part


def _rest_of_hit(cursor: Cursor, cast: Cast, beat: Beat) -> Beat:
    if beat.on == beat.by:
        raise NotUnderstood(f"{cast.name(beat.by)} cannot be its own target; name another fighter")
    _skip_striking_part(cursor, cast, beat)
    cursor.take(_AGAIN)
    began = cursor.place
    has_pause = cursor.pause()
    has_joiner = cursor.take(_JOINERS)
    if has_joiner and cursor.take(_MISSES):
        return replace(beat, reaction="miss")
    names_target = (has_pause or has_joiner) and cursor.look_up(cast.places) == beat.on
    if names_target and not cursor.rest:
        return beat
    if not names_target:
        cursor.place = began
        cursor.pause()
        if not cursor.take(_WHO):
            return beat
    began = cursor.place
    if answered := _answer(cursor, cast, beat):
        return answered
    cursor.place = began
    raise refusals.unknown_answer(cursor.rest, cast, beat.target)


def _skip_striking_part(cursor: Cursor, cast: Cast, beat: Beat) -> None:
    """Take "with her sword" or "with its tail", if that is what the attack strikes with."""
    assert beat.action.impact
    skeleton, began = cast.bodies[beat.by].skeleton, cursor.place
    striking = beat.action.impact.part
    is_weapon = skeleton.names.index(striking) not in skeleton.flesh
    names = _WEAPONS if is_weapon else verb_phrases(words_of(striking)[0])  # the plural is spelled as a verb's "s"
    if not (cursor.take(_WITH) and cursor.take(_OWNERS) and cursor.take(names)):
        cursor.place = began


def _answer(cursor: Cursor, cast: Cast, hit: Beat) -> Beat | None:
    """Read how the target answers. Returns None for other words, and refuses an answer that its body cannot give."""
    body, began = cast.bodies[hit.target], cursor.place
    kind = cursor.look_up(ANSWERS)
    answer_ends, cursor.place = cursor.place, began
    verb = cursor.look_up(verbs_of(body))
    dodge = usual_dodge(body.actions)
    if verb and verb.action.role == "dodge" and cursor.place > answer_ends:
        kind = DODGE
        if len(cursor.words[began : cursor.place]) > 1:  # a bare "rolls" is out of the way, not into the blow
            dodge = verb.action
    else:
        cursor.place = answer_ends
    if kind is None:
        return None
    _check_able(cast, hit.target, kind)
    answered = replace(hit, reaction="miss", dodge=dodge) if kind == DODGE else replace(hit, reaction=kind)
    if answered.reaction in _DEFENCES:
        cursor.take(_THE_BLOW)
    return answered


def _check_able(cast: Cast, place: int, kind: str) -> None:
    body = cast.bodies[place]
    guards = bool(body.actions.with_role("guard"))
    able = {
        DODGE: usual_dodge(body.actions) is not None,
        "guard": guards,
        "parry": guards and body.skeleton.weapon_points > 0,
        "none": True,
    }
    if not able.get(kind, body.actions.reaction(kind) is not None):
        problem = f"{cast.name(place)}, a {body.kind}, has no {kind.replace('_', '-')}"
        raise NotUnderstood(f"{problem}; end the hit with 'but misses' or 'who shrugs it off'")


def _rest_of_action(cursor: Cursor, cast: Cast, beat: Beat) -> Beat:
    """Read whom an action is aimed at, and for how long a loop is held."""
    action, began = beat.action, cursor.place
    approaches = action.role == "travel" and is_forwards(action)
    if approaches or action.role in ("display", "guard") or is_forwards(action):
        has_preposition = cursor.take(_TOWARDS)
        on = _fighter(cursor, cast) if has_preposition else cursor.look_up(cast.places)
        if on is not None and on != beat.by and (has_preposition or approaches):
            beat = replace(beat, on=on)
        else:
            cursor.place = began
    is_answer = action.is_involuntary or action.role in ("guard", "dodge") or action.name in ("parry", "block")
    began = cursor.place
    if is_answer and (other := cursor.look_up(cast.places)) is not None:
        if action.is_involuntary:
            raise refusals.unnamed_attack(cast, beat.by)
        raise NotUnderstood(
            f"a defence follows its blow; write it as in '{refusals.example_hit(cast, other)}, who ...'"
        )
    if cursor.take(_FOR):
        return replace(beat, seconds=_seconds(cursor, action))
    return beat


def _seconds(cursor: Cursor, action: Action) -> float:
    if not action.loops:
        raise NotUnderstood(f"{action.name!r} plays once, for {action.seconds:.1f} s; remove 'for' and what follows")
    word = cursor.words[cursor.place] if cursor.rest else ""
    cursor.place += 1
    number = _DURATION.fullmatch(word)
    seconds = float(number[1]) if number else _NUMBER_WORDS.get(word, 0)
    has_unit = (number and number[2]) or cursor.take(_SECONDS)
    if not (has_unit and 0 < seconds <= MOST_HELD):
        raise NotUnderstood(f"'for' needs a time of up to {MOST_HELD:g} s; write it as in 'for 2 seconds'")
    return seconds

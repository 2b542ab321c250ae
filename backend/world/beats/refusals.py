"""Says why some words are not understood, and which words would work."""

import difflib
from collections.abc import Iterable

from ..body.bodies import Body
from .cast import Cast
from .lines import NotUnderstood
from .times import number_refusal
from .vocabulary import parts_of, spoken_part, verbs_of
from .words import Phrase, third_person, verb_phrases, words_of

_LIKENESS = 0.65  # by difflib's ratio, from which a word is offered as the one that was meant
_LONGEST_GUESS = 3  # words that are compared with the known phrases
_NEGATIONS = {"not", "never", "no", "cannot", "nearly", "almost", "without", "fails", "failed", "tries", "tried"}
_PRONOUNS = {"he", "she", "it", "they", "him", "her", "them", "his", "its", "their", "both", "himself", "herself"}
_AT_ONCE = {"while", "meanwhile", "as", "simultaneously", "together"}
_NOT_PLAYED = {
    "props": verb_phrases("carry", "pick", "lift"),
    "shots": verb_phrases("shoot", "fire"),
}
_GRAB_VERBS = verb_phrases("grab", "seize", "grapple", "choke", "ride", "tackle", "throw", "hurl", "toss", "fling")
_MANNER_VERBS = verb_phrases("limp", "tire", "wound", "rage")
_OUTCOMES = verb_phrases("kill", "slay", "knock", "fell", "finish", "hit", "strike", "attack")


def unknown_fighter(words: Phrase, cast: Cast) -> NotUnderstood:
    names = [fighter.name for fighter in cast.fighters]
    words = words[1:] if words[:1] == ("the",) else words
    if not words:
        return NotUnderstood(f"a fighter's name is missing; choose one of: {', '.join(names)}")
    if words[0][0].isdigit():
        return number_refusal(words[0])
    if sharing := [each.name for each in cast.fighters if words_of(each.body) == words[:1]]:
        return NotUnderstood(f"there is more than one {words[0]}; write {' or '.join(sharing)}")
    return _by_grammar(words[:1], cast) or NotUnderstood(f"no fighter {words[0]!r}; {_nearest(words, names)}")


def unknown_action(words: Phrase, cast: Cast, by: int) -> NotUnderstood:
    body, name = cast.bodies[by], cast.name(by)
    actions = [action.name.replace("_", " ") for action in body.actions]
    if not words:
        return NotUnderstood(f"it does not say what {name} does; add one of: {', '.join(actions)}")
    if words[0] in ("and", "&"):
        return NotUnderstood("a beat has one fighter who acts; give each a line of its own")
    for missing, verbs in _NOT_PLAYED.items():
        if any((word,) in verbs for word in words[:2]):
            return NotUnderstood(f"beats have no {missing}; {name} can do these: {', '.join(actions)}")
    if words[:1] in _GRAB_VERBS:
        others = " or ".join(each.name for each in cast.fighters if each.name != name)
        return NotUnderstood(f"write '{name} grabs', 'throws' or 'rides', and then {others}; beats have no props")
    if words[:1] in _MANNER_VERBS:
        return NotUnderstood(
            f"a manner says how a fighter is; write '{name} is tired' or '{name} is wounded in the ...'"
        )
    if found := _by_grammar(tuple(word for word in words if word not in _PRONOUNS), cast):
        return found
    if words[0] in ("is", "was", "gets", "got"):
        return _passive(cast)
    if words[0].endswith("ly"):
        return _manner(words[0])
    if words[:1] in _OUTCOMES:
        return unnamed_attack(cast, by)
    remedy = _nearest_action(words, body) or f"choose one of: {', '.join(actions)}"
    return NotUnderstood(f"{name}, a {body.kind}, has no action {words[0]!r}; {remedy}")


def unnamed_attack(cast: Cast, by: int) -> NotUnderstood:
    attacks = [action.name.replace("_", " ") for action in cast.bodies[by].actions.with_role("attack")]
    if not attacks:
        return NotUnderstood(f"{cast.name(by)} has no attack; remove the beat")
    example = f"{example_hit(cast, by)}, who falls"
    return NotUnderstood(f"it needs an attack, as in {example!r}; {cast.name(by)} has these: {', '.join(attacks)}")


def unknown_part(words: Phrase, cast: Cast, on: int) -> NotUnderstood:
    parts = parts_of(cast.bodies[on])
    if not words:
        return NotUnderstood(f"a part of {cast.name(on)} is missing, such as 'head'")
    if ("left", words[0]) in parts:
        return NotUnderstood(f"{cast.name(on)} has two of that part; write 'left {words[0]}' or 'right {words[0]}'")
    spoken = dict.fromkeys(" ".join(spoken_part(joint)) for joint in parts.values())
    shown = " ".join(words[:2] if words[0] in ("left", "right") else words[:1])
    return NotUnderstood(f"{cast.name(on)} has no part {shown!r}; {_nearest(words, spoken)}")


def unknown_answer(words: Phrase, cast: Cast, on: int) -> NotUnderstood:
    answers = ["flinches", "staggers", "falls", "dies", "blocks", "parries", "dodges", "shrugs it off"]
    problem = f"{' '.join(words)!r} is no answer of {cast.name(on)}'s to a blow"
    return _by_grammar(words, cast) or NotUnderstood(f"{problem}; {_nearest(words, answers)}")


def left_over(words: Phrase, cast: Cast) -> NotUnderstood:
    """Return the refusal of a line that has words after a whole beat."""
    if words[0] == "with":
        return NotUnderstood(f"the action does not go {' '.join(words)!r}; remove that, or choose another action")
    if found := _by_grammar(words, cast):
        return found
    for length in range(1, _LONGEST_GUESS + 1):
        if words[:length] in cast.places:
            return NotUnderstood(f"{' '.join(words)!r} does not fit here; write one beat a line, with one target")
    if words[0] in ("and", "then", "but"):
        return NotUnderstood(
            f"{' '.join(words)!r} is a second beat; give it a line of its own, with its fighter's name"
        )
    if words[0].endswith("ly"):
        return _manner(words[0])
    return NotUnderstood(f"{' '.join(words)!r} is not understood; remove it, or put it after ' # ' as a comment")


def example_hit(cast: Cast, by: int) -> str:
    attacks = cast.bodies[by].actions.with_role("attack")
    verb = third_person(attacks[0].name.replace("_", " ")) if attacks else "bites"
    return f"{cast.name(by)} {verb} {cast.name((by + 1) % len(cast.fighters))}"


def _by_grammar(words: Phrase, cast: Cast) -> NotUnderstood | None:
    """Return a refusal if the words have a construction that beats do not."""
    for word in words:
        if word in _NEGATIONS or word.endswith("n't"):
            return NotUnderstood(f"{word!r} says what does not happen; write what does, or end a hit with 'but misses'")
        if word == "by":
            return _passive(cast)
        if word in _PRONOUNS:
            return NotUnderstood(f"{word!r} could be anyone; write the fighter's name")
        if word in _AT_ONCE:
            return NotUnderstood(f"{word!r} is not understood; for two beats at once, give two lines the same time")
    return None


def _manner(adverb: str) -> NotUnderstood:
    return NotUnderstood(
        f"beats have no manners, such as {adverb!r}; remove the word, or add a line like 'Rex is angry'"
    )


def _passive(cast: Cast) -> NotUnderstood:
    return NotUnderstood(f"a beat begins with the fighter who acts; write it as in {example_hit(cast, 0)!r}")


def _nearest_action(words: Phrase, body: Body) -> str | None:
    """Offer the actions whose names hold the first word, or else the one that is spelled most like the words."""
    verbs = {" ".join(phrase): verb.action.name.replace("_", " ") for phrase, verb in verbs_of(body).items()}
    names = dict.fromkeys(verbs.values())
    holding = [name for name in names if words[:1] in verb_phrases(*name.split())]
    if holding:
        return f"did you mean {' or '.join(map(repr, holding))}?"
    closest = _closest(words, verbs)
    return closest and f"did you mean {verbs[closest]!r}?"


def _nearest(words: Phrase, known: Iterable[str]) -> str:
    spelled = {each.casefold(): each for each in known}
    closest = _closest(words, spelled)
    return f"did you mean {spelled[closest]!r}?" if closest else f"choose one of: {', '.join(spelled.values())}"


def _closest(words: Phrase, known: Iterable[str]) -> str | None:
    """Return the known phrase that is most like the first one, two or three words."""
    known = list(known)
    scored = []
    for length in range(1, _LONGEST_GUESS + 1):
        typed = " ".join(words[:length])
        for match in difflib.get_close_matches(typed, known, n=1, cutoff=_LIKENESS):
            scored.append((difflib.SequenceMatcher(None, typed, match).ratio(), match))
    return max(scored)[1] if scored else None

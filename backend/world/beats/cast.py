"""Who is in a beat list: the fighters that exist already, those that its cast adds, or else the bodies it names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...errors import ChoreographyError, suggest
from ..body.bodies import Bodies, Body
from ..body.performers.performer import outfitted
from ..choreography.choreography import Fighter
from ..choreography.fighters import check_count, check_name
from ..state import BODIES
from .lines import Line, NotUnderstood
from .words import POSSESSIVE, Phrase, words_of

_LABEL = re.compile(r"\W*(?:cast|fighters|characters)[*\s]*(?::|-|$)[*\s]*", re.IGNORECASE)
_LINK = (
    r"\s+(?:is|are)\s+(?:(?:an?|the|both)\s+)?|,?\s+(?:the|as\s+an?|an?)\s+|\s*[:=(]\s*(?:an?\s+)?|\s+-\s+(?:an?\s+)?"
)
_ENTRY = re.compile(
    rf"(?P<names>.+?)(?:{_LINK})(?P<body>\w+)\)?\s*(?:[,;.]\s*(?:and\s)?|(?:and|vs\.?|versus|&)\s|$)\s*", re.IGNORECASE
)
_SENTENCE = re.compile(r"(?:(?!\bwho\b).)+\s(?:is\s+an?|are)\s+\w+\W*", re.IGNORECASE)
_ON_A_BODY = re.compile(r"\w\s+\w+\s+the\s+\w+\W*$", re.IGNORECASE)  # "Ada stabs the wolf" is no "Ada the wolf"
_BETWEEN_NAMES = re.compile(r"\s*,\s*(?:and\s+)?|\s+(?:and|&)\s+", re.IGNORECASE)
_EXAMPLE = "'Cast: Ada is a hunter, Rex is a monster'"


@dataclass(frozen=True)
class Cast:
    fighters: tuple[Fighter, ...]
    bodies: Bodies  # each at its fighter's size, with that one's own clips

    @classmethod
    def of(cls, fighters: Sequence[Fighter], kinds: Mapping[str, Body]) -> "Cast":
        for fighter in fighters:
            if fighter.body not in kinds:
                remedy = suggest(fighter.body, kinds)
                raise ChoreographyError(f"{fighter.name}: the pack has no body {fighter.body!r}; {remedy}")
            if [words_of(each.name) for each in fighters].count(words_of(fighter.name)) > 1:
                raise ChoreographyError(f"a beat list cannot tell {fighter.name!r} from another fighter; rename one")
        bodies = (outfitted(kinds[each.body], each.name, each.scale, each.outfit) for each in fighters)
        return cls(tuple(fighters), tuple(bodies))

    @cached_property
    def places(self) -> dict[Phrase, int]:
        """The fighter that each phrase names. One that alone has its body also answers to that, as in "the wolf"."""
        kinds = [fighter.body for fighter in self.fighters]
        places = {words_of(kind): place for place, kind in enumerate(kinds) if kinds.count(kind) == 1}
        places |= {words_of(fighter.name): place for place, fighter in enumerate(self.fighters)}
        places.pop((), None)
        return {("the", *name): place for name, place in places.items()} | places

    def name(self, place: int) -> str:
        return self.fighters[place].name


def cast_lines(lines: Sequence[Line], kinds: Mapping[str, Body]) -> list[bool]:
    """Say which lines are of the cast: those labelled "Cast:", a list under that label, and "Ada is a hunter"."""
    found = []
    is_listing = False
    for line in lines:
        label, entry = _LABEL.match(line.text), _ENTRY.fullmatch(line.text)
        has_body = entry is not None and _kind(entry["body"], kinds) is not None
        is_listed = is_listing and has_body and not _ON_A_BODY.search(line.text)
        is_sentence = _SENTENCE.fullmatch(line.text) and (has_body or " are " not in line.text.casefold())
        found.append(bool(label or is_listed or is_sentence))
        is_listing = label.end() == len(line.text) if label else is_listing and found[-1]
    return found


def with_cast_line(fighters: Sequence[Fighter], line: Line, kinds: Mapping[str, Body]) -> list[Fighter]:
    """Return the fighters with those that the line adds. One that it repeats must keep its body."""
    found = list(fighters)
    label = _LABEL.match(line.text)
    rest = line.text[label.end() :] if label else line.text
    while rest:
        entry = _ENTRY.match(rest)
        if not entry:
            raise NotUnderstood(f"{rest!r} is not a name with a body; write {_EXAMPLE}")
        kind = _kind(entry["body"], kinds)
        if not kind:
            raise NotUnderstood(f"the pack has no body {entry['body']!r}; {suggest(entry['body'], kinds)}")
        for name in _BETWEEN_NAMES.split(entry["names"]):
            _add(found, name.strip(" \"'*"), kind)
        rest = rest[entry.end() :]
    return found


def fighters_by_body(lines: Sequence[Line], kinds: Mapping[str, Body]) -> list[Fighter]:
    """Return a fighter for each body that a list without a cast names. The stock pair always come together."""
    spoken = {word for line in lines for word in words_of(line.text)}
    named = [kind for kind in kinds if set(words_of(kind)) <= spoken]
    if not named:
        raise ChoreographyError(f"the beat list does not say who fights; begin it with a line such as {_EXAMPLE}")
    if set(named) <= set(BODIES):
        named = list(BODIES)
    return [Fighter(name=kind, body=kind) for kind in named]


def _kind(typed: str, kinds: Mapping[str, Body]) -> str | None:
    """Return the body that a word names, in the singular or the plural."""
    word = typed.casefold()
    singulars = (word, word.removesuffix("s"), re.sub(r"ves$", "f", word))
    return next((each for each in singulars if each in kinds), None)


def _add(fighters: list[Fighter], name: str, kind: str) -> None:
    words = words_of(name)
    for same in (each for each in fighters if words_of(each.name) == words):
        if same.body != kind:
            raise NotUnderstood(f"{same.name} is a {same.body} already; give the {kind} another name")
        return
    if not words or {"is", "are", "not", POSSESSIVE} & set(words):
        raise NotUnderstood(f"{name!r} is no name for a fighter; write {_EXAMPLE}")
    try:
        check_name(name, [each.name for each in fighters])
        check_count(len(fighters) + 1)
    except ChoreographyError as error:
        raise NotUnderstood(str(error)) from None
    fighters.append(Fighter(name=name, body=kind))

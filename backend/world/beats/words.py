"""A line as lower-case words, the forms of an English verb, and a cursor that takes phrases off a line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import TypeVar

from .lines import plain_text

Phrase = tuple[str, ...]
Meaning = TypeVar("Meaning")

PAUSE = ","  # stands for any punctuation that parts two clauses
POSSESSIVE = "'s"

_PAUSES = re.compile(r"[,;:!()\[\]]|\.(?!\w)|(?<!\w)-+|-+(?!\w)|--")
_WORD = re.compile(r"\d+\.\d+|[^\W_]+(?:'(?!s\b)[^\W_]+)?|'s\b|[^\w\s\"'*.-]")
_BARE_POSSESSIVE = re.compile(r"(?<=[sxz])'(?=\s)")  # as in "Rex' tail"
_SHORT_STEM = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]|.*cut")  # its last letter doubles, as in "stabbed"
_IRREGULAR_PASTS = {
    "bite": "bit",
    "do": "did",
    "fall": "fell",
    "get": "got",
    "go": "went",
    "hit": "hit",
    "hold": "held",
    "ride": "rode",
    "rise": "rose",
    "run": "ran",
    "spin": "spun",
    "stand": "stood",
    "strike": "struck",
    "sweep": "swept",
    "swing": "swung",
    "throw": "threw",
    "shoot": "shot",
}


class Tense(Enum):
    PRESENT = "bites"
    PAST = "bit"
    ONGOING = "biting"


def words_of(text: str) -> Phrase:
    """Split a text into words. Hyphens and underscores part words, and a sign such as "?" is a word that none knows."""
    folded = _BARE_POSSESSIVE.sub(POSSESSIVE, plain_text(text).casefold())
    return tuple(_WORD.findall(_PAUSES.sub(f" {PAUSE} ", folded)))


def third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")


def forms_of(verb: str) -> dict[str, Tense]:
    """Return the spellings of a verb. Both the British and the American doubling of a last "l" are among them."""
    stems = [verb.removesuffix("e")]
    if _SHORT_STEM.fullmatch(verb) or verb.endswith("l"):
        stems.append(verb + verb[-1])
    pasts = [stem + "ed" for stem in stems] + [re.sub(r"y$", "ied", verb), _IRREGULAR_PASTS.get(verb, verb)]
    ongoing = [stem + "ing" for stem in stems] + [re.sub(r"ie$", "ying", verb)]
    forms = dict.fromkeys(pasts, Tense.PAST) | dict.fromkeys(ongoing, Tense.ONGOING)
    return forms | dict.fromkeys((verb, third_person(verb)), Tense.PRESENT)


def inflected(phrase: Phrase) -> Iterator[tuple[Phrase, Tense]]:
    """Yield the phrase with each word in turn as the verb, since nothing says which of "tail sweep" that is."""
    for place, word in enumerate(phrase):
        for form, tense in forms_of(word).items():
            yield (*phrase[:place], form, *phrase[place + 1 :]), tense


def phrases(*texts: str) -> frozenset[Phrase]:
    return frozenset(map(words_of, texts))


def verb_phrases(*texts: str) -> frozenset[Phrase]:
    """Return every form of some verbs."""
    return frozenset(form for text in texts for form, _ in inflected(words_of(text)))


class Cursor:
    """A place in a line's words. Each method that finds what it looks for moves past it."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(words)
        self.place = 0

    @property
    def rest(self) -> Phrase:
        """The words that are left, without punctuation."""
        return tuple(word for word in self.words[self.place :] if word != PAUSE)

    def take(self, wanted: Mapping[Phrase, object] | frozenset[Phrase]) -> Phrase:
        """Take the longest of the phrases that comes next. Returns it, or no words."""
        for end in range(len(self.words), self.place, -1):
            if (phrase := self.words[self.place : end]) in wanted:
                self.place = end
                return phrase
        return ()

    def look_up(self, meanings: Mapping[Phrase, Meaning]) -> Meaning | None:
        """Take the longest of the phrases that comes next, and return what it means."""
        return meanings.get(self.take(meanings))

    def pause(self) -> bool:
        """Take any punctuation that comes next, and say whether there was some."""
        began = self.place
        while self.words[self.place : self.place + 1] == (PAUSE,):
            self.place += 1
        return self.place > began

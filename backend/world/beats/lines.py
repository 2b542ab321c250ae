"""The lines of a beat list, from a text or from markers, without their bullets, numbers and comments."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...errors import ChoreographyError
from ...files import decode_text, read_bytes

MAX_TEXT = 2**20  # bytes of a file, or characters of a text
MAX_LINES = 2000  # that are neither empty nor comments
MAX_LINE = 600  # characters

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2212", "-")
    | dict.fromkeys("\u2012\u2013\u2014\u2015", " - ")
    | {"\x1a": ""}  # the end of a file, as DOS marks it
)
_COMMENT = re.compile(r"^\s*(?:#(?!\d)|//|title\s*:).*|\s(?:#|//)\s.*", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*+>\u2022\u2023\u2043\u00b7\u25a0\u25aa\u25cb\u25cf\u25e6\uf0b7\s]|\[[ xX]\])+")
_LIST_NUMBER = re.compile(r"(?:beat\s*|#)\d{1,4}[.):]?\s|\(?\d{1,4}\)|\d{1,4}\.(?!\d)|\(?[a-z]\)", re.IGNORECASE)
_BARE_NUMBER = re.compile(r"(\d{1,4}):?\s+(?!(?:s|secs?|seconds?)\b)", re.IGNORECASE)
_HEADING = re.compile(r"\W*(?:beats?|beat list)\W*", re.IGNORECASE)
_UNNAMED_MARKER = re.compile(r"F_-?\d+")  # as Blender names a new one


class NotUnderstood(ChoreographyError):
    """One line is refused. The message has the cause and the remedy, and whoever reads the list adds the place."""


@dataclass(frozen=True)
class Line:
    where: str  # as messages name it, such as "line 4"
    text: str
    frame: int | None = None  # a marker's
    is_item: bool = False  # it had a bullet or a number, or is a marker, and so cannot be a title


def lines_of_file(path: Path) -> list[Line]:
    return lines_of_text(decode_text(read_bytes(path, "beat list", ChoreographyError, MAX_TEXT)))


def lines_of_text(text: str) -> list[Line]:
    """Return the lines that say something. A bare number is dropped only if it counts up from 1: it may be a time."""
    if len(text) > MAX_TEXT:
        raise ChoreographyError(f"the beat list has over {MAX_TEXT:,} characters, which is the limit; split it")
    lines: list[Line] = []
    counted = 0
    for number, typed in enumerate(text.splitlines(), 1):
        where = f"line {number}"
        whole = _COMMENT.sub("", _plain(typed, where)).strip()
        rest = _BULLET.sub("", whole)
        if listed := _LIST_NUMBER.match(rest):
            rest = rest[listed.end() :]
        elif (bare := _BARE_NUMBER.match(rest)) and int(bare[1]) == counted + 1:
            counted += 1
            rest = rest[bare.end() :]
        if any(map(str.isalnum, rest)) and not _HEADING.fullmatch(rest):
            lines.append(Line(where, rest.strip(), is_item=rest != whole))
            _check_count(len(lines))
    return lines


def lines_of_markers(markers: Iterable[tuple[str, int]]) -> list[Line]:
    """Return a line for each marker's name and frame, in order of frame. Markers that nobody has named are left out."""
    lines: list[Line] = []
    for name, frame in sorted(markers, key=lambda marker: marker[1]):
        if _UNNAMED_MARKER.fullmatch(name):
            continue
        where = f"the marker on frame {frame}"
        lines += [Line(where, line.text, frame, is_item=True) for line in lines_of_text(_plain(name, where))]
        _check_count(len(lines))
    return lines


def plain_text(typed: str) -> str:
    """Return the text with straight quotes, plain dashes and spaces, and no invisible characters."""
    composed = unicodedata.normalize("NFKC", typed.translate(_PLAIN_MARKS))
    return "".join(each for each in composed if unicodedata.category(each) != "Cf")


def _plain(typed: str, where: str) -> str:
    if len(typed.strip()) > MAX_LINE:
        raise ChoreographyError(f"{where} has over {MAX_LINE} characters, which is the limit; write one beat a line")
    return plain_text(typed.strip())


def _check_count(count: int) -> None:
    if count > MAX_LINES:
        raise ChoreographyError(f"the beat list has over {MAX_LINES:,} lines, which is the limit; split it")

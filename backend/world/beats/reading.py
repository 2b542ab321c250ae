"""Reads a whole beat list: its title, its cast and its beats. All lines that are refused are named in one error."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile

from ...errors import ChoreographyError
from ..body.bodies import Body
from ..choreography.choreography import MAX_SECONDS, Fighter
from .beat import Beat
from .cast import Cast, cast_lines, fighters_by_body, with_cast_line
from .grab_grammar import as_end_of_grab
from .grammar import read_as_answer, read_beat
from .lines import Line, NotUnderstood
from .statements import Statement, read_statement
from .times import split_time
from .vocabulary import verbs_of
from .words import POSSESSIVE, Cursor, words_of

_MOST_REFUSALS = 10  # after which reading stops
_SHOWN = 60  # characters of a refused line
_ANSWERS_WITHIN = 0.5  # seconds after a hit, in which a timed line can be its reaction
_FASTEST_RATE = 240  # frames a second, at which any timecode can be read
_TITLE_LINKS = {"vs", "v", "versus", "against", "and", "&", POSSESSIVE}


@dataclass(frozen=True)
class BeatList:
    cast: Cast
    beats: tuple[Beat, ...]  # only those with a written time have a frame
    notes: tuple[str, ...]  # lines that were read as something other than a beat of their own
    statements: tuple[Statement, ...] = ()


def read_list(
    lines: Sequence[Line], kinds: Mapping[str, Body], existing: Sequence[Fighter], first_frame: int, fps: float
) -> BeatList:
    """Return what the lines say. Raises ChoreographyError, with each refused line and the words that would work."""
    if not lines:
        raise ChoreographyError("the beat list has no beats; write one a line, such as 'The monster roars'")
    refused: list[str] = []
    in_cast = cast_lines(lines, kinds)
    fighters = list(existing)
    for line in (line for line, is_cast in zip(lines, in_cast, strict=True) if is_cast):
        with _refusing(line, refused):
            fighters = with_cast_line(fighters, line, kinds)
    _raise_any(refused)
    cast = Cast.of(fighters or fighters_by_body(lines, kinds), kinds)

    titles = _titles(lines, in_cast, cast)
    beats: list[Beat] = []
    statements: list[Statement] = []
    notes = [f"{line.where}: {line.text!r} is taken as a title" for line in lines[:titles]]
    for number, line in enumerate(lines):
        if in_cast[number] or number < titles:
            continue
        with _refusing(line, refused):
            text, frame = split_time(line, first_frame, fps)
            _check_time(frame, beats, first_frame, fps)
            if statement := read_statement(text, cast):
                statements.append(replace(statement, frame=frame, after=len(beats), where=line.where))
            elif not refused and (answered := _as_answer(text, frame, beats, cast, fps)):
                notes.append(f"{line.where}: {line.text!r} is taken as the answer to the blow of {answered.where}")
                beats[-1] = answered
            elif beats and frame is None and (thrown := as_end_of_grab(beats[-1], read_beat(text, cast), cast)):
                beats[-1] = thrown
            else:
                beats.append(replace(read_beat(text, cast), frame=frame, where=line.where))
        if refused and number == 0:
            refused[0] += "; if it is a title, begin it with #"
    _raise_any(refused)
    if not beats and not statements:
        raise ChoreographyError("; ".join(["the beat list has no beats", *notes, "write one a line below the cast"]))
    return BeatList(cast, tuple(beats), tuple(notes), tuple(statements))


@contextmanager
def _refusing(line: Line, refused: list[str]) -> Iterator[None]:
    """Add a line that is not understood to those that are `refused`, and go on."""
    try:
        yield
    except NotUnderstood as error:
        shown = line.text if len(line.text) <= _SHOWN else f"{line.text[:_SHOWN]}..."
        refused.append(f"{line.where}, {shown!r}: {error}")
        if len(refused) == _MOST_REFUSALS:
            _raise_any([*refused, "later lines have not been read"])


def _raise_any(refused: Sequence[str]) -> None:
    if refused:
        raise ChoreographyError("\n".join(refused)) from None


def _titles(lines: Sequence[Line], in_cast: Sequence[bool], cast: Cast) -> int:
    """Return how many lines at the top are titles: all that stand above a cast which comes before the beats.

    Without such a cast, it is only those that cannot be a beat with a mistake in it.
    """
    above_cast = lines[: in_cast.index(True)] if any(in_cast) else None
    if above_cast is not None and not any(line.is_item or _is_beat(line, cast) for line in above_cast):
        return len(above_cast)
    return len(list(takewhile(lambda line: _is_title(line, cast), lines[:-1] if above_cast is None else above_cast)))


def _is_beat(line: Line, cast: Cast) -> bool:
    try:
        text = split_time(line, 0, _FASTEST_RATE)[0]
        return bool(read_statement(text, cast) or read_beat(text, cast))
    except NotUnderstood:
        return False


def _is_title(line: Line, cast: Cast) -> bool:
    """Say whether a line has no action and no time, and names fighters only as "Ada vs Rex" or "Ada's day" does."""
    words = Cursor(words_of(line.text)).rest
    if line.is_item or not words or words[0][0].isdigit():
        return False
    if any((word,) in verbs_of(body) for body in cast.bodies for word in words):
        return False
    names = {word for name in cast.places for word in name} - {"the"}
    return names.isdisjoint(words) or not _TITLE_LINKS.isdisjoint(words)


def _check_time(frame: int | None, beats: Sequence[Beat], first_frame: int, fps: float) -> None:
    if frame is None:
        return
    if frame < first_frame:
        raise NotUnderstood(f"frame {frame} is before the first, {first_frame}; give it a later time")
    if frame - first_frame > MAX_SECONDS * fps:
        raise NotUnderstood(f"a fight can last {MAX_SECONDS // 60} minutes at most; count its times from 0:00")
    timed = next((beat for beat in reversed(beats) if beat.frame is not None), None)
    if timed and timed.frame is not None and frame < timed.frame:
        raise NotUnderstood(f"its time is before that of {timed.where}; list the beats in order")


def _as_answer(text: str, frame: int | None, beats: Sequence[Beat], cast: Cast, fps: float) -> Beat | None:
    """Return the last beat with this line as its reaction, if it is a hit that has none and the line is one."""
    if not beats or not beats[-1].is_hit or beats[-1].reaction:
        return None
    hit = beats[-1]
    if frame is not None and (hit.frame is None or frame - hit.frame > _ANSWERS_WITHIN * fps):
        return None
    return read_as_answer(text, cast, hit)

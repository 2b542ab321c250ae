"""Reads a whole beat list: its title, its cast and its beats. All lines that are refused are named in one error."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...errors import ChoreographyError
from ..body.bodies import Body
from ..choreography.choreography import MAX_SECONDS, Fighter
from .beat import Beat
from .cast import Cast, fighters_by_body, is_cast_line, with_cast_line
from .grammar import read_as_answer, read_beat
from .lines import Line, NotUnderstood
from .times import split_time
from .vocabulary import verbs_of
from .words import POSSESSIVE, Cursor, words_of

_MOST_REFUSALS = 10  # after which reading stops
_SHOWN = 60  # characters of a refused line
_ANSWERS_WITHIN = 0.5  # seconds after a hit, in which a timed line can be its reaction
_TITLE_LINKS = {"vs", "v", "versus", "against", "and", "&", POSSESSIVE}


@dataclass(frozen=True)
class BeatList:
    cast: Cast
    beats: tuple[Beat, ...]  # only those with a written time have a frame
    notes: tuple[str, ...]  # lines that were read as something other than a beat of their own


def read_list(
    lines: Sequence[Line], kinds: Mapping[str, Body], existing: Sequence[Fighter], first_frame: int, fps: float
) -> BeatList:
    """Return what the lines say. Raises ChoreographyError, with each refused line and the words that would work."""
    if not lines:
        raise ChoreographyError("the beat list has no beats; write one a line, such as 'The monster roars'")
    refused: list[str] = []
    in_cast = [is_cast_line(line, kinds) for line in lines]
    fighters = list(existing)
    for line in (line for line, is_cast in zip(lines, in_cast, strict=True) if is_cast):
        with _refusing(line, refused):
            fighters = with_cast_line(fighters, line, kinds)
    _raise_any(refused)
    cast = Cast.of(fighters or fighters_by_body(lines, kinds), kinds)

    cast_begins = in_cast.index(True) if any(in_cast) else 0
    beats: list[Beat] = []
    notes = []
    for number, line in enumerate(lines):
        if in_cast[number]:
            continue
        if not (beats or refused) and _is_title(line, cast, is_above_cast=number < cast_begins):
            notes.append(f"{line.where}: {line.text!r} is taken as a title")
            continue
        with _refusing(line, refused):
            text, frame = split_time(line, first_frame, fps)
            _check_time(frame, beats, first_frame, fps)
            if not refused and (answered := _as_answer(text, frame, beats, cast, fps)):
                notes.append(f"{line.where}: {line.text!r} is taken as the answer to the blow of {answered.where}")
                beats[-1] = answered
            else:
                beats.append(replace(read_beat(text, cast), frame=frame, where=line.where))
    _raise_any(refused)
    if not beats:
        raise ChoreographyError("; ".join(["the beat list has no beats", *notes, "write one a line below the cast"]))
    return BeatList(cast, tuple(beats), tuple(notes))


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


def _is_title(line: Line, cast: Cast, is_above_cast: bool) -> bool:
    """Say whether a line above the beats is a title. One that might be a beat with a mistake in it is not."""
    cursor = Cursor(words_of(line.text))
    words = cursor.rest
    if line.is_item or not words or words[0][0].isdigit():
        return False
    has_verb = any((word,) in verbs_of(body) for body in cast.bodies for word in words[1:])
    if cursor.take(cast.places):
        return not has_verb and bool(cursor.rest) and cursor.rest[0] in _TITLE_LINKS
    has_name = any((word,) in cast.places for word in words)
    if is_above_cast:
        return not (has_verb and has_name)
    return not has_verb and not (has_name and _TITLE_LINKS.isdisjoint(words))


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

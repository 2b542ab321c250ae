"""The time that may stand before or after a beat."""

import re

from .lines import Line, NotUnderstood

_MINUTE = 60  # seconds
_DECIMALS = r"(?:\.\d{1,3}|,\d{1,2})?"
_TIME = (
    rf"(?:(?P<clock>\d{{1,2}}(?::\d\d){{1,3}}{_DECIMALS})"
    rf"|(?P<seconds>\d{{1,4}}{_DECIMALS})\s*(?:s|secs?|seconds?)"
    r"|(?:frame\s*|f)(?P<frame>-?\d{1,7}))"
)
_LEADING = re.compile(rf"[\[(*\"]*(?:(?:at|on)\s+|@\s*)?{_TIME}(?![\w']|[:.,]\d)[\])*\s:,.|;-]*", re.IGNORECASE)
_TRAILING = re.compile(rf"(?:\s(?:at|on)\s+|@\s*|[\[(](?:at\s+)?){_TIME}[\])]?[.!]?$", re.IGNORECASE)
_SPELLINGS = "write one time, such as 0:05, 5s or frame 120"


def split_time(line: Line, first_frame: int, fps: float) -> tuple[str, int | None]:
    """Return the line's text without its time, and the scene frame if it has one. 0:00 is the first frame."""
    found = _LEADING.match(line.text) or _TRAILING.search(line.text)
    if not found:
        return line.text, line.frame
    if line.frame is not None:
        raise NotUnderstood("a marker's frame is its time; take the time out of its name")
    text = line.text[: found.start()] + line.text[found.end() :]
    if _LEADING.match(text) or _TRAILING.search(text):
        raise NotUnderstood(f"it has two times; {_SPELLINGS}")
    if found["frame"]:
        return text, int(found["frame"])
    if found["seconds"]:
        return text, first_frame + round(_number(found["seconds"]) * fps)
    return text, first_frame + _frames_of_clock(found["clock"], fps)


def number_refusal(number: str) -> NotUnderstood:
    """Return the refusal of a line that begins with a number which is neither a time nor its place in the list."""
    return NotUnderstood(f"{number!r} may be a list's number, seconds or a frame; {_SPELLINGS}, or number it as '1.'")


def _frames_of_clock(clock: str, fps: float) -> int:
    """Read m:ss, h:mm:ss, or a timecode h:mm:ss:ff."""
    fields = [_number(field) for field in clock.split(":")]
    frames = fields.pop() if len(fields) == 4 else 0.0
    if frames >= fps or any(field >= _MINUTE for field in fields[1:]):
        raise NotUnderstood(f"{clock!r} is no time at {fps:g} frames a second; {_SPELLINGS}")
    seconds = 0.0
    for field in fields:
        seconds = seconds * _MINUTE + field
    return round(seconds * fps + frames)


def _number(typed: str) -> float:
    return float(typed.replace(",", "."))

"""Reads a beat in which one fighter holds, throws or rides another.

grab = (HOLDS | THROWS) FIGHTER [by the GRIP | in its jaws] [and THROWS [him]] | RIDES FIGHTER
"""

from dataclasses import replace

from ...errors import ChoreographyError
from ..choreography.grabs import ARM, COLLAR, HIP_THROW, JAWS, RIDE, SHOVE, TACKLE, THROAT, TOSS, WAIST, Grab
from ..planner.grabs.grasps import checked_grip
from .beat import Beat, Hold
from .cast import Cast
from .lines import NotUnderstood
from .words import Cursor, phrases, verb_phrases, words_of

_THROWING = {
    "throw": None,
    "hurl": None,
    "shove": SHOVE,
    "push": SHOVE,
    "hip throw": HIP_THROW,
    "tackle": TACKLE,
    "toss": TOSS,
}
_THROWS = {form: Hold(throws=True, throw=throw) for verb, throw in _THROWING.items() for form in verb_phrases(verb)}
_VERBS = dict.fromkeys(verb_phrases("grab", "seize", "hold", "grapple"), Hold()) | _THROWS
_VERBS |= dict.fromkeys(verb_phrases("ride", "mount", "climb on", "climb on to", "climb onto"), Hold(RIDE))
_GRIPS = {words_of(f"by the {grip}"): grip for grip in (COLLAR, THROAT, ARM, WAIST)}
_GRIPS |= {words_of("by the neck"): THROAT, words_of("round the waist"): WAIST, words_of("around the waist"): WAIST}
_GRIPS |= {(word, owner, "jaws"): JAWS for word in ("in", "with") for owner in ("his", "her", "its")}
_AND = phrases("and")
_THE_OTHER = phrases("him", "her", "it", "them")


def read_grab(cursor: Cursor, cast: Cast, by: int) -> Beat | None:
    """Return the beat if a grab's verb and a fighter come next. Raises NotUnderstood if the bodies forbid it."""
    began = cursor.place
    hold = cursor.look_up(_VERBS)
    on = cursor.look_up(cast.places)
    if hold is None or on is None:
        cursor.place = began
        return None
    if on == by:
        raise NotUnderstood(f"{cast.name(by)} cannot hold itself; name another fighter")
    if hold.grip != RIDE:
        hold = _with_later_throw(cursor, hold._replace(grip=cursor.look_up(_GRIPS)))
    return _checked(Beat(by, cast.bodies[by].actions.idle, on, hold=hold), cast)


def as_end_of_grab(grab: Beat, throw: Beat, cast: Cast) -> Beat | None:
    """Return one beat for both, if the `throw` is of the fighter whom the beat before it holds."""
    if not (grab.hold and throw.hold and (grab.by, grab.on) == (throw.by, throw.on)):
        return None
    if grab.hold.throws or grab.hold.grip == RIDE or not throw.hold.throws or throw.hold.grip or throw.seconds:
        return None
    return _checked(replace(grab, hold=throw.hold._replace(grip=grab.hold.grip)), cast)


def grip_of(beat: Beat, cast: Cast) -> str:
    """Return the grip that a grab names, or else the usual one. Raises ChoreographyError if the bodies forbid it."""
    assert beat.hold
    anywhere = (0.0, 0.0) if beat.hold.throws else None
    key = Grab((0, 1), cast.name(beat.by), cast.name(beat.target), beat.hold.grip, anywhere)
    return checked_grip(key, cast.bodies[beat.by], cast.bodies[beat.target], is_disarmed=False)


def _checked(beat: Beat, cast: Cast) -> Beat:
    assert beat.hold
    try:
        grip = grip_of(beat, cast)
    except ChoreographyError as error:
        raise NotUnderstood(str(error).partition(": ")[2]) from None  # without its frame, which is not known yet
    if grip == JAWS and beat.hold.throw not in (None, TOSS):
        raise NotUnderstood(f"jaws can only toss; write '{cast.name(beat.by)} throws {cast.name(beat.target)}'")
    return beat


def _with_later_throw(cursor: Cursor, hold: Hold) -> Hold:
    began = cursor.place
    cursor.pause()
    if not hold.throws and cursor.take(_AND) and (throw := cursor.look_up(_THROWS)):
        cursor.take(_THE_OTHER)
        return throw._replace(grip=hold.grip)
    cursor.place = began
    return hold

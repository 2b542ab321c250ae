"""The section of the bench's page that is about a director's notes."""

from ..targets import BLOW_TARGETS, FIGHT_TARGETS, HIT_GAP, Target
from .tables import JUDGED, Blocks, Figures, judged, table

_WAYS = [(name, f"`{name}` on the way in and out", "ratio", FIGHT_TARGETS[name]) for name in ("jolt", "worst_jolt")]
_SLIDE = ("slide", "`slide`", "cm/s", FIGHT_TARGETS["slide"])
_UNREPORTED = ("unreported", "others that no problem reports", "count", Target(0))
# By kind: what was keyed, and each figure's name, words, unit and target.
_KINDS: dict[str, tuple[str, list[tuple[str, str, str, Target | None]]]] = {
    "poses": (
        "Poses are whole-body ones from any frame of a free duel, and half are held.",
        [
            ("degrees", "the worst joint's angle", "°", Target(1)),
            ("metres", "its distance", "mm", Target(0.005)),
            *_WAYS,
            _SLIDE,
        ],
    ),
    "pins": (
        "Pins hold a hand, a foot or a jaw up to 2 m away, and one in three moves.",
        [("met", "held within 5 mm", "%", None), _UNREPORTED, *_WAYS, _SLIDE],
    ),
    "looks": (
        "Looks are on hills, at the hunter or at a point 8 m away in any direction.",
        [("met", "held within 3°", "%", None), _UNREPORTED, *_WAYS, _SLIDE],
    ),
    "jumps": (
        "Jumps take 0.6 to 1.1 s on hills, to up to 4 m behind or beside the start.",
        [
            ("metres", "the worst miss of the landing", "cm", Target(0.01)),
            ("least_gravity", "the slowest fall, over g", "ratio", BLOW_TARGETS["gravity"]),
            ("most_gravity", "the fastest", "ratio", BLOW_TARGETS["gravity"]),
            ("plunge_gap", "the gap of one hit on the monster's head, from a 3 m ledge", "cm", Target(HIT_GAP)),
        ],
    ),
    "loops": (
        "Loops are free duels of 6 s, or cycles of 2 s along a path.",
        [("seam", "the worst acceleration at the seam, over the worst elsewhere", "ratio", Target(1)), _SLIDE],
    ),
    "edits": (
        "An edit keys one action in the middle of a free duel of 16 s, with Keep Rest.",
        [
            ("local", "change at most 3 s before the action and 4 s after it", "%", Target(0.95, True)),
            ("joined", "rejoin the take with no leap or drag", "%", None),
        ],
    ),
}


def notes(figures: Figures) -> Blocks:
    own = figures["notes"]
    yield "### Notes"
    opening = "Each body in turn gets one note, with an idle hunter 6 m in front of it."
    yield " ".join([opening, *(words for words, _ in _KINDS.values())])
    rows = (
        judged(f"{own[kind]['count']:.0f} {kind}: {words}", own[kind][name], unit, target)
        for kind, (_, listed) in _KINDS.items()
        for name, words, unit, target in listed
    )
    yield table(JUDGED, rows)

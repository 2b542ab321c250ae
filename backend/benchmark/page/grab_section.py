"""The section of the bench's page that is about grabs, throws and rides."""

from ..grabs.trials import SIZES
from ..targets import FIGHT_TARGETS, FREE_FIGHT_TARGETS, GRAB_TARGETS
from .tables import JUDGED, Blocks, Figures, judged, table

_TARGETS = FIGHT_TARGETS | FREE_FIGHT_TARGETS | GRAB_TARGETS
_OF_BOTH = {
    "worst_depth": ("The deepest that any other part is inside", "cm"),
    "too_deep": ("Those with any over 5 cm", "count"),
    "unreported": ("Faults that are not in the problem list", "count"),
    "unsupported": ("`unsupported` of the two together", "ratio"),
    "unsupported_frames": ("Frames on which that is over 0.1", "%"),
    "jolt": ("`jolt` on the way in and out", "ratio"),
    "worst_jolt": ("And the worst", "ratio"),
}
_OF_GRABS = {
    "held": ("Grabs that held to their end", "count"),
    "worst_gap": ("The furthest that a grip is from the skin, on any frame", "cm"),
    "throws": ("Throws", "count"),
    "on_their_point": ("Those that land within 20 cm of their point", "%"),
}


def grabs(figures: Figures) -> Blocks:
    own, rides = figures["grabs"], figures["rides"]
    yield "### Grabs and rides"
    yield (
        f"In {own['trials']:.0f} random grabs, each body has {SIZES[0]:g} to {SIZES[1]:g} times its size. Half of the "
        "holders have hands, and three in four of the held. Half throw, a quarter walk a path, and half are on hills. "
        "A grip's gap is between the two posed meshes, and depths are between their shapes. The way in and the way "
        "out last 0.6 s each, and a body that is let fall has no way out."
    )
    rows = (_OF_GRABS | _OF_BOTH).items()
    yield table(JUDGED, (judged(words, own[name], unit, _TARGETS.get(name)) for name, (words, unit) in rows))
    yield (
        f"In {rides['trials']:.0f} rides, a hunter sits on each creature through its slowest gait, its fastest, its "
        "longest attack and a flight. A slip is how far his hips move against the skin under them. The jumps on and "
        "off count in the jolt."
    )
    ride_rows = [
        judged("Rides that held to their end", rides["held"], "count"),
        judged("The worst slip", rides["worst_gap"], "cm", GRAB_TARGETS["worst_slip"]),
        *(judged(words, rides[name], unit, _TARGETS.get(name)) for name, (words, unit) in _OF_BOTH.items()),
    ]
    yield table(JUDGED, ride_rows)

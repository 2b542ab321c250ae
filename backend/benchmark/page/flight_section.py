"""The section of the bench's page that is about flight on wings."""

from collections.abc import Mapping

from ..flight.fights import OVER, PASSING
from ..flight.paths import CLIMBING, HILLS_DEGREES, ROUND_KEY, SIZES, TURNING
from ..targets import FIGHT_TARGETS, FLIGHT_TARGETS
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table

_TARGETS = (
    FIGHT_TARGETS | FLIGHT_TARGETS | dict.fromkeys(("take_off_jolt", "landing_jolt"), FIGHT_TARGETS["worst_jolt"])
)
_PATH_ROWS = {
    "flights": ("Flights", "count"),
    "key_miss": ("The furthest that the root is from a key", "cm"),
    "wing_depth": ("The deepest that a wing is under the ground", "cm"),
    "jolt": ("`jolt` round take-offs and landings", "ratio"),
    "take_off_jolt": ("The worst at a take-off", "ratio"),
    "landing_jolt": ("And at a landing", "ratio"),
    "crouch": ("The crouch before a take-off, in leg lengths", "ratio"),
    "on_its_feet": ("Landings after which a foot stays down, and all come down", "%"),
    "slide": ("`slide`", "cm/s"),
    "banks_in": ("Frames of turns that bank inwards", "%"),
    "bank": ("The mean bank on those", "°"),
    "climbing_pitch": ("The mean pitch in a climb", "°"),
    "sinking_pitch": ("And in a descent", "°"),
    "climbing_beats": ("Beats a second in a climb", "ratio"),
    "level_beats": ("And in level flight", "ratio"),
    "problems": ("Problems in the reports", "count"),
}
_FIGHT_ROWS = {
    "bites_landed": ("Bites that land on their frame", "%"),
    "bite_key_miss": ("The furthest that those take the root from a key", "cm"),
    "bite_depth": ("The deepest that they take any skin under the ground", "cm"),
    "shots_landed": ("Shots that land on their frame", "%"),
    "fell": ("Of the flyers that are shot, those that end lying still", "%"),
    "least_gravity": ("Their fall, times gravity: the slowest", "ratio"),
    "most_gravity": ("And the fastest", "ratio"),
    "fall_depth": ("The deepest that any skin goes under the ground in it", "cm"),
}


def flight(figures: Figures) -> Blocks:
    own = figures["flight"]
    yield "### Flight"
    yield (
        f"A lone fighter flies through three random keys and lands, at {SIZES[0]:g} to {SIZES[-1]:g} times its size, "
        f"half of the time over hills of {HILLS_DEGREES}°. Every third flight begins with a walk. Jolts are those of "
        f"the changes of action within {ROUND_KEY:g} s of either key on the ground. A turn is over {TURNING:g} rad/s "
        f"and a climb over {CLIMBING:g} m/s. Times and speeds are at size 1. A wing's depth is that of the vertices of "
        "its generated mesh. While wings carry a fighter, `floating` and `unsupported` leave its frames aside, and "
        "while they are open, `jolt` allows each joint the acceleration that it has in the wingbeat."
    )
    yield table(("Figure", *own["paths"], "Target"), (_row(name, own["paths"]) for name in _PATH_ROWS))
    if fights := own.get("fights"):
        yield (
            f"In {fights['trials']} passes, keyed up to {PASSING:g} m beside a hunter and {OVER[0]:g} to {OVER[1]:g} m "
            "up, a dragon of those sizes is keyed to bite him. In as many, an archer is keyed to kill it."
        )
        rows = (judged(words, fights[name], unit, _TARGETS.get(name)) for name, (words, unit) in _FIGHT_ROWS.items())
        yield table(JUDGED, rows)


def _row(name: str, flyers: Mapping[str, Mapping[str, float]]) -> tuple[str, ...]:
    (words, unit), target = _PATH_ROWS[name], _TARGETS.get(name)
    cells = (number(each[name], unit, target) if name in each else "" for each in flyers.values())
    return words, *cells, limit(target, unit)

"""The section of the bench's page that is about sets: routes, fights among walls, a deck that moves, and props."""

from collections.abc import Mapping

from ..sets.chases import ARRIVED
from ..sets.fights import DECK_ROLL, DECK_SPEED, IN_WALL
from ..sets.mapping import LEVEL_METRES
from ..targets import FIGHT_TARGETS, FREE_FIGHT_TARGETS, SET_TARGETS
from .definitions import SCENE_MEASURES
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table

_TARGETS = FIGHT_TARGETS | FREE_FIGHT_TARGETS | SET_TARGETS
_CHASE_ROWS = {
    "pairs": ("Pairs of places", "count"),
    "with_a_way": ("Those with a way between them", "count"),
    "arrived": ("Of those, he arrived in", "%"),
    "median_way": ("His way over the shortest: the median", "ratio"),
    "longest_way": ("And the worst", "ratio"),
}
_AS_ON_HILLS = ("jolt", "standing_slide", "floating", "unsupported", "unsupported_frames", "skin_depth")
_FIGHT_ROWS = {
    "fights": ("Fights", "count"),
    **{name: (f"`{name}`", SCENE_MEASURES[name].unit) for name in _AS_ON_HILLS},
    "wall_depth": ("The deepest skin or blade in a wall", "cm"),
    "wall_frames": (f"Frames with any over {100 * IN_WALL:g} cm in one", "%"),
}


def sets(figures: Figures) -> Blocks:
    own = figures["sets"]
    yield "### Sets"
    yield (
        "A free hunter makes for one who waits at another random place, on any floor. He has arrived when he is within "
        f"{ARRIVED:g} m with no wall between them, and the rest counts as a straight line. The shortest way is a taut "
        "string on the same map as his route, on foot if there is one. So this judges how he follows the map, and "
        "does not find a passage that the map lacks."
    )
    yield _by_set(own["chases"], _CHASE_ROWS)
    yield (
        f"In fights of {own['seconds']:g} s, a hunter meets each of the four bodies at random walkable places. In "
        "half, he opens on a keyed path. The figures pool both fighters. The deck sails at "
        f"{DECK_SPEED:g} m/s and rolls by {DECK_ROLL:g}° either way, and slide is taken against it."
    )
    yield _by_set(own["fights"], _FIGHT_ROWS)
    yield from _throws(own["throws"])
    mapping = own["mapping"]
    yield f"A hunter's map of a whole level of {LEVEL_METRES:g} m each way, with {mapping['triangles']:,.0f} triangles:"
    rows = {
        "indexing": "Indexing the mesh, which any fight on it needs",
        "first": "The whole map",
        "edited": "Again, after a rock is moved",
        "again": "Again, with nothing changed",
    }
    yield table(JUDGED, (judged(words, mapping[name], "s", SET_TARGETS.get(name)) for name, words in rows.items()))


def _throws(own: Mapping[str, float]) -> Blocks:
    yield (
        f"Of {own['trials']:.0f} keyed hits on a named part of a moving target, {own['nearest']:.0f} to "
        f"{own['furthest']:.0f} m away, half are shots, and half are throws of a prop that is picked up first."
    )
    rows = [
        judged("They touch the part on their frame", own["landed"] / own["trials"], "%", SET_TARGETS["on_their_frame"]),
        judged("Misses that are not reported", own["trials"] - own["landed"] - own["reported_missed"], "count"),
        judged("Hits that are reported as too deep", own["too_deep"], "count"),
        judged("Props that are picked up", own["picked_up"] / own["pick_ups"], "%"),
        judged(
            "The furthest that a carried prop's grip is from the fist",
            own["worst_grip"],
            "cm",
            SET_TARGETS["worst_grip"],
        ),
        judged("The furthest that one moves on the frame on which it is taken", own["worst_jump"], "cm"),
    ]
    yield table(JUDGED, rows)


def _by_set(figures: Mapping[str, Mapping[str, float]], rows: Mapping[str, tuple[str, str]]) -> str:
    def row(name: str) -> tuple[str, ...]:
        (words, unit), target = rows[name], _TARGETS.get(name)
        return words, *(number(each[name], unit, target) for each in figures.values()), limit(target, unit)

    return table(("Figure", *figures, "Target"), map(row, rows))

"""The sections of the bench's page that are about weight: unsupported motion, and falls."""

from ..falls import ALONG, REST_SECONDS
from ..targets import FALL_TARGETS, FREE_FIGHT_TARGETS
from .definitions import SCENE_MEASURES
from .tables import Blocks, Figures, limit, number, table

UNSUPPORTED = ("unsupported", "unsupported_frames")
_FALL_ROWS = {
    "falls": ("Falls", "count"),
    "along_blow": (f"The hips end within {ALONG:g}° of the blow's way", "%"),
    "least_difference": ("The mean angle between the joints of the two dead that lie most alike", "°"),
    "past_limit": ("The furthest that a joint of the dead passes its limit, from 0.3 s after the blow", "°"),
    "depth": ("The deepest skin in the ground", "cm"),
    "speed_at_rest": (f"The fastest joint of the dead, {REST_SECONDS:g} s after the blow", "cm/s"),
    "worst_landing": ("The worst miss of a keyed `to`", "cm"),
}


def weight(figures: Figures) -> Blocks:
    free, capture = figures["free_fights"], figures.get("capture")

    def row(name: str) -> tuple[str, ...]:
        unit, target = SCENE_MEASURES[name].unit, FREE_FIGHT_TARGETS[name]
        cells = (number(value, unit, target) for value in free[name].values())
        return f"`{name}`", *cells, number(capture[name], unit) if capture else "-", limit(target, unit)

    yield "### Weight in free fights"
    if capture:
        yield (
            f"The captured motion is {capture['takes']:.0f} takes of a man who walks, runs, turns and lies down, from "
            "the Open Motion Project of ACCAD, The Ohio State University (CC BY 3.0). His segments have de Leva's "
            "masses, and his supports lie under his joints, on a plane that is fitted to each take's footprints."
        )
    yield table(("Measure", *map(str.title, free["jolt"]), "Captured", "Target"), map(row, UNSUPPORTED))


def falls(figures: Figures) -> Blocks:
    own = figures["falls"]

    def row(name: str) -> tuple[str, ...]:
        (words, unit), target = _FALL_ROWS[name], FALL_TARGETS.get(name)
        return words, *(number(value, unit, target) for value in own[name].values()), limit(target, unit)

    yield "### Falls"
    yield (
        "A hunter strikes an idle body down from a random side. Half are deaths and half knock-downs, and half of each "
        "are on slopes up to 15°. A quarter as many again are thrown to a mark that is 2 to 5 leg lengths away."
    )
    yield table(("Figure", *map(str.title, own["falls"]), "Target"), map(row, _FALL_ROWS))

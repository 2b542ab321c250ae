"""The sections of the bench's page that are about intent, and about the likeness to captured motion."""

from ...world.measures.intent import EXCHANGE_MOVES, NEAR, PAUSE
from ..intent import ON_TIME, PLAYS
from ..targets import DUEL_TARGETS, LIMP, NEARER_THAN_TABLE, OUTCOMES_ON_TIME, SAMENESS
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table

_DUEL_ROWS = {
    "attacks_per_minute": ("Attacks a minute, by both", "count"),
    "contacts_per_minute": ("Contacts a minute, without brushes", "count"),
    "falls_per_minute": ("Knock-downs a minute", "ratio"),
    "distance": ("The median distance between the roots", "m"),
    "defended": ("Contacts that are guarded, parried or met by a blade", "%"),
    "in_exchanges": ("Attacks that belong to an exchange", "%"),
    "guard_up": (f"Frames within {NEAR:g} m with a wrist as high as the chest's joint", "%"),
}


def intent(figures: Figures) -> Blocks:
    own = figures["intent"]

    def row(name: str) -> tuple[str, ...]:
        (words, unit), target = _DUEL_ROWS[name], DUEL_TARGETS.get(name)
        cells = (number(way[name], unit, target) if name in way else "-" for way in own["ways"].values())
        return words, *cells, limit(target, unit)

    yield "### Intent"
    yield (
        f"Two hunters with the same weapon fight {own['duels']} free duels of {own['seconds']} s, half of them on "
        f"hills. An exchange is {EXCHANGE_MOVES} or more attacks, guards and dodges by both fighters, with no pause of "
        f"{PAUSE:g} s. A dodge that clears a blow makes no contact, and so does not count as defended."
    )
    yield table(("Figure", *map(str.title, own["ways"]), "Target"), map(row, _DUEL_ROWS))
    yield (
        f"`sameness` is the mean angle between the joints of one play of an action and the likest of {PLAYS - 1} "
        "others, which are keyed from idle with nobody near. A limp is the time for which a leg that is wounded at 1 "
        "is down, over that of the leg beside it. Each row has the worst action, or the worst gait and leg."
    )
    outcomes = own["outcomes"]
    words = f"Of {outcomes['fights']:.0f} fights of random bodies and weapons, those won as keyed within {ON_TIME:g} s"
    rows = [judged(words, outcomes["on_time"], "%", OUTCOMES_ON_TIME)]
    for way, actions in own["sameness"].items():
        worst = min(actions, key=actions.get)
        rows.append(judged(f"`sameness`, {way}: `{worst}`", actions[worst], "°", SAMENESS))
    for body, gaits in own["limps"].items():
        worst = max(gaits, key=gaits.get)
        rows.append(judged(f"The {body}'s limp: `{worst}`", gaits[worst], "%", LIMP))
    yield table(JUDGED, rows)


def likeness(figures: Figures) -> Blocks:
    own = figures["likeness"]
    yield "### Likeness to capture"
    yield (
        f"Training keeps back {own['takes']} of CMU's takes of walking, running, starting, stopping and turning. With "
        f"their mirror images they last {own['seconds']:.0f} s. PoseGPT is given each one's root, its actions and the "
        "phase of its stride, and none of its poses. The figure is the mean distance of a joint from the actor's. The "
        "actors are among those that it learned from. The boxing takes are too few to keep one back."
    )
    rows = (
        judged("PoseGPT", own["pose_gpt"], "cm"),
        judged("The clip table, with the artist's one clip for each action", own["clip_table"], "cm"),
        judged("PoseGPT is nearer than that by", 1 - own["pose_gpt"] / own["clip_table"], "%", NEARER_THAN_TABLE),
        judged("A table of the other takes' mean cycles", own["captured_table"], "cm"),
    )
    yield table(JUDGED, rows)

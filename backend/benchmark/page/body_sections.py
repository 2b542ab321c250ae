"""The sections of the bench's page that are about each body, about groups, and about blows."""

from ..targets import BLOW_TARGETS, CHANGE_MEASURES, FIGHT_TARGETS, Target
from .definitions import SCENE_MEASURES
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table

_GROUPS = {"duel": "Two hunters", "hunt": "Two hunters against a monster and three raptors"}


def each_body(figures: Figures) -> Blocks:
    bodies = figures["each_body"]

    def footing(kind: str, name: str, unit: str) -> tuple[str, ...]:
        both = ((own["networks"][kind][name], own["clip_table"][kind][name]) for own in bodies.values())
        cells = (f"{number(ours, unit, Target(theirs))} ({number(theirs, unit)})" for ours, theirs in both)
        return f"`{name}` {'on slopes' if kind == 'slopes' else 'in turns'}", *cells, "under the clip table's"

    def changes(name: str) -> tuple[str, ...]:
        unit = SCENE_MEASURES[name].unit
        target = FIGHT_TARGETS[name]
        cells = (number(own["changes"][name], unit, target) for own in bodies.values())
        return f"`{name}` over random changes", *cells, limit(target, unit)

    count = next(iter(bodies.values()))["changes"]["count"]
    pairs = [own["pairs"] for own in bodies.values()]
    yield "### Each body alone"
    yield (
        f"On flat ground, {count:.0f} random changes of action are keyed: a loop plays for 0.6 to 1.5 s, and a "
        "one-shot for 40 to 100% of its length. "
        "Ordered pairs of actions are keyed there too, the second midway through the first. Then the body follows "
        "paths of 6 s at a walk and at a run: up, across and down a slope of 25°, and round a circle each way. The "
        "figure in brackets is that of the clip table in PoseGPT's place."
    )
    yield table(
        ("Figure", *map(str.title, bodies), "Target"),
        (
            *map(changes, CHANGE_MEASURES),
            ("Ordered pairs", *(number(each["pairs"], "count") for each in pairs), ""),
            ("Those that float", *(number(each["floating"], "count", Target(0)) for each in pairs), "0"),
            *(
                footing(kind, name, unit)
                for kind in ("slopes", "turns")
                for name, unit in (("slide", "cm/s"), ("correction", "cm"))
            ),
        ),
    )


def groups(figures: Figures) -> Blocks:
    fights = figures["groups"]

    def row(label: str, name: str, unit: str, target: Target | None = None) -> tuple[str, ...]:
        return label, *(number(each[name], unit, target) for each in fights.values()), limit(target, unit)

    sample = next(iter(fights.values()))
    yield "### Groups"
    yield f"Each group has {sample['fights']} free fights of {sample['seconds']} s, on unseen hills of up to 15°."
    yield table(
        ("Figure", *(_GROUPS[name] for name in fights), "Target"),
        (
            row("The fewest attacks by a fighter in a fight", "fewest_attacks", "count", Target(1, True)),
            row("The largest share of a fight that one spends attacking", "most_time_attacking", "%"),
            row("`crowded_frames` of the worst fighter", "crowded_frames", "%", FIGHT_TARGETS["crowded_frames"]),
            row("`deep_blow_frames`", "deep_blow_frames", "%", FIGHT_TARGETS["deep_blow_frames"]),
            row("`attacks_connected`", "attacks_connected", "%"),
        ),
    )


def blows(figures: Figures) -> Blocks:
    keyed, struck = figures["keyed_blows"], figures["struck"]

    def row(label: str, name: str, unit: str) -> tuple[str, ...]:
        target = BLOW_TARGETS.get(name)
        return label, *(number(each[name], unit, target) for each in struck.values()), limit(target, unit)

    yield "### Keyed blows"
    yield (
        f"There are {keyed['hits']:.0f} random hits between any two bodies, at 0.7 to 1.4 times their size, at 23.976 "
        "to 60 fps, on slopes up to 15°. The fighters start 4 to 8 m apart, 3.5 to 5 s earlier. Half name a part, and "
        f"a third have a keyed target. Another {keyed['out_of_reach']:.0f} were drawn and left out, because they are "
        "reported as out of reach before simulating."
    )
    yield table(
        JUDGED,
        (
            judged("Within 3 cm of the part on their frame", keyed["touched"], "%"),
            judged("That, and no part entered by over 5 cm in the swing", keyed["clean"], "%", BLOW_TARGETS["clean"]),
            judged("Others that no problem reports", keyed["unreported"], "count", BLOW_TARGETS["unreported"]),
            judged("Worst depth", keyed["worst_depth"], "cm"),
        ),
    )
    yield (
        "A hunter stabs an idle body from eight directions, and each angle is the worst of those, between the blow and "
        "the first 0.2 s of movement. Then he knocks it back by a keyed 4 m."
    )
    yield table(
        ("Figure", *map(str.title, struck), "Target"),
        (
            row("The struck part's angle", "part", "°"),
            row("The hips' angle, along the ground", "hips", "°"),
            row("The knock-back's miss", "miss", "cm"),
            row("Its fall, over g", "gravity", "ratio"),
            row("Its time in the air", "seconds", "s"),
        ),
    )

"""The sections of the bench's page that are about motion."""

from collections.abc import Callable, Iterable, Mapping

from ...world.state import BODIES
from ..targets import FIGHT_TARGETS, FREE_FIGHT_TARGETS, HIT_DEPTH, JOINT_ERROR, Target
from .definitions import SCENE_MEASURES, THRESHOLD_MEASURES
from .tables import JUDGED, Blocks, Figures, judged, limit, number, pair, table
from .weight_section import weight

COMPARED = ("jolt", "worst_jolt", "slide", "floating", "skin_depth", "sunk_frames", "correction")
_MEASURES = SCENE_MEASURES | THRESHOLD_MEASURES
_CONTACTS = ("attacks", "attacks_connected", "reactions", "reactions_caused", "open_contacts", "contacts_answered")
_BLOWS = ("blow_depth", "worst_blow_depth", "blow_speed", "deep_blow_frames", *_CONTACTS)
_MOTION = [name for name in SCENE_MEASURES if name not in _CONTACTS]


def fights(figures: Figures) -> Blocks:
    own = figures["rules_on"]
    yield "### Whole fights"
    yield (
        f"Each body has {_sample(own)} at 30 fps, as duels against each other body in turn. The ground is generated "
        "hills that were not trained on, with slopes up to 30°. A scripted fight opens on paths, then keys random "
        "actions, reactions among them, and cuts one in five short. The samples of all fights are pooled."
    )
    yield _by_body(own, _MOTION, FIGHT_TARGETS)
    yield "The measures with a threshold are means over the same fights."
    yield _by_body(own, THRESHOLD_MEASURES, FIGHT_TARGETS)


def free_fights(figures: Figures) -> Blocks:
    own = figures["free_fights"]
    attacks, target = own["attacks"], FREE_FIGHT_TARGETS["attacks_connected"]
    connected = sum(count * own["attacks_connected"][body] for body, count in attacks.items())
    yield "### Blows in free fights"
    yield (
        "These are the free half of those fights. Of all bodies' attacks together, "
        f"{number(connected / max(sum(attacks.values()), 1), '%', target)} connect or are defended."
    )
    yield _by_body(own, _BLOWS, FREE_FIGHT_TARGETS)
    yield from weight(figures)


def level(figures: Figures) -> Blocks:
    own = figures["level"]
    yield "### On a level"
    yield (
        f"Each body has {_sample(own)} on `{own['file']}`, beginning round its middle. The scripted paths are drawn "
        "blind, so some lead through a wall or end inside a pillar, and those frames count too."
    )
    yield _by_body(own, _MOTION, FIGHT_TARGETS)


def baselines(figures: Figures) -> Blocks:
    clips, artists = figures["clip_table"], figures.get("artists_clips", {})
    bodies = list(clips["jolt"])

    def row(name: str) -> tuple[str, ...]:
        unit = _MEASURES[name].unit
        cells = [f"`{name}`", pair(clips[name], unit), pair(figures["rules_off"][name], unit)]
        if artists:
            of_artists = (
                number(artists[body][name], unit) if name in artists.get(body, ()) else "-" for body in bodies
            )
            cells.append(" / ".join(of_artists))
        return tuple(cells)

    recovered = ", ".join(body for body in bodies if body not in clips["from_sources"])
    remark = f"These bodies' clips were recovered from the pack instead: {recovered}. " if recovered else ""
    columns = ["Measure", "Clip table and rules", "Networks alone"]
    yield "### Baselines"
    yield (
        f"Figures are {' / '.join(bodies)}, over {_sample(clips)} for each. The first column plays them through the "
        "same loop, but in place of PoseGPT it looks each pose up in the cleaned source clips and cross-fades them. "
        f"{remark}The second has every rule off."
    )
    if artists:
        columns.append("Artists' clips")
        yield (
            "The artists' clips are measured uncleaned, each alone on flat ground, and count for as long as the whole "
            "fights played them. They include the gestures that the recipes add. A clip has no change of action, so "
            "its jolts are those of 0.3 s windows laid end to end."
        )
    yield table(columns, map(row, COMPARED))


def _sample(survey: Figures) -> str:
    return f"{survey['fights']} free and {survey['fights']} scripted fights of {survey['seconds']} s"


def _by_body(measures: Figures, names: Iterable[str], targets: Mapping[str, Target]) -> str:
    """A measure that is newer than the figures has no row."""

    def row(name: str) -> tuple[str, ...]:
        unit, target = _MEASURES[name].unit, targets.get(name)
        return f"`{name}`", *(number(value, unit, target) for value in measures[name].values()), limit(target, unit)

    columns = ("Measure", *map(str.title, measures["jolt"]), "Target")
    return table(columns, (row(name) for name in names if name in measures))


def drills(figures: Figures) -> Blocks:
    def both(read: Callable[[Figures], float], unit: str = "count") -> str:
        return pair({body: read(figures[body]) for body in BODIES}, unit)

    def keyed(name: str, unit: str) -> str:
        return both(lambda own: own["interruptions"][name], unit)

    free, minutes = figures["long_fight"], figures["long_fight"]["seconds"] / 60
    rows = [
        ("Ordered pairs of actions at `weight` 0, the second keyed midway through the first", keyed("pairs", "count")),
        ("Of those, the second starts on its step", keyed("on_time", "%")),
        ("0.3 s later the pose is nearer the second clip than the first", keyed("recognised", "%")),
        ("Its mean distance from the second clip", keyed("mean_error", "cm")),
        (
            "Each attack, begun at its range from an idle opponent: the largest gap within 0.1 s of the impact",
            both(lambda own: max(own["gap_at_range"].values()), "cm"),
        ),
        (
            "4 s alone on a path, at several speeds and directions and turning on the spot: the worst `planted_slide`",
            both(lambda own: max(each["planted_slide"] for each in own["paths"].values()), "cm/s"),
        ),
        (
            "The fewest footfalls of a foot on those paths",
            both(lambda own: min(each["fewest_footfalls"] for each in own["paths"].values())),
        ),
        (
            "Gets round a wall 7 m long to an idle opponent within 30 s",
            both(lambda own: own["goes_round"]["wall"], "%"),
        ),
        ("The same for a pit", both(lambda own: own["goes_round"]["pit"], "%")),
        (
            f"A free fight of {minutes:g} minutes: the largest separation",
            number(free["largest_separation"]["hunter"], "m"),
        ),
        ("Attacks in its quietest minute", pair(free["attacks_in_quietest_minute"], "count")),
        ("Share of the actions that it uses", pair(free["share_of_actions_used"], "%")),
        ("Its longest stay in one action", pair(free["longest_seconds_in_one_action"], "s")),
    ]
    yield "### Drills"
    yield table(("Trial", "Monster / hunter"), rows)


def hits(figures: Figures) -> Blocks:
    hits = figures["hits"]
    yield "### Hits between the monster and the hunter"
    yield (
        f"There are {hits['hits']:.0f} random hits, half by each body, at 23.976 to 60 fps on slopes up to 15°. The "
        "bodies start 4 to 8 m apart, 3.5 to 5 s earlier. Half name a part, and a third have a keyed target."
    )
    depth, slide = Target(HIT_DEPTH), FIGHT_TARGETS["planted_slide"]
    yield table(
        JUDGED,
        (
            judged("Within 3 cm of the part on their frame", hits["landed"] / hits["hits"], "%", Target(0.95, True)),
            judged("Over 5 cm into some part during the swing", hits["too_deep"] / hits["hits"], "%", Target(0.05)),
            judged("Median depth", hits["median_depth"], "cm", depth),
            judged("Worst depth", hits["worst_depth"], "cm", depth),
            judged("The attacker's worst `planted_slide`", hits["worst_planted_slide"], "cm/s", slide),
        ),
    )


def joins(figures: Figures) -> Blocks:
    joins = figures["joins"]
    yield "### Joins"
    yield (
        "Free fights of 9 s are run again with another seed around a lock of both bodies, and continued from their "
        f"stored rows without a snapshot. That gives {joins['joins_of_each_kind']:.0f} joins of each kind."
    )
    kinds = {"into_lock": "into a lock", "out_of_lock": "out of a lock", "resumed": "where a run goes on"}
    popped = (
        judged(f"Joins that pop {words}", joins[f"pops_{kind}"], "count", Target(0)) for kind, words in kinds.items()
    )
    drift = judged("The state's largest drift from the locked joints", joins["largest_drift"], "mm")
    yield table(JUDGED, (*popped, drift))


def accuracy(figures: Figures) -> Blocks:
    accuracy = figures["accuracy"]
    cases = {
        "forced_actions_and_roots": "Actions and roots",
        "forced_actions_on_flat_ground": "Actions only, on flat ground",
        "forced_actions": "Actions only, on hills",
    }
    rows = [
        (words, *(number(accuracy[case][part], "cm", target) for part, target in JOINT_ERROR.items()))
        for case, words in cases.items()
    ]
    yield "### Accuracy of the pair's networks"
    yield (
        "This is the mean distance from the teacher's joints in the root's frame, in closed loop with rules off, "
        f"over {accuracy['fights']} simulated fights of 30 s that were not trained on. With actions only, a body "
        "takes its own route, so on hills it answers to other ground than the record's."
    )
    targets = ("Target", *(limit(target, "cm") for target in JOINT_ERROR.values()))
    yield table(("Forced from the record", "Monster", "Hunter", "Blade tip"), (*rows, targets))
    yield f"The error under misplaced actions is {accuracy['action_authority']:.0f} times that under the right ones."

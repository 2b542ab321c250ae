"""The sections of the bench's page that are about motion."""

from collections.abc import Callable, Iterator

from ..world.state import BODIES
from .definitions import SCENE_MEASURES, THRESHOLD_MEASURES, Definition
from .tables import JUDGED, Blocks, Figures, judged, limit, number, pair, table
from .targets import FIGHT_TARGETS, HIT_DEPTH, JOINT_ERROR, Target


def fights(figures: Figures) -> Blocks:
    effort, artists = figures["effort"], figures.get("artists_clips", {})

    def rows(definitions: dict[str, Definition]) -> Iterator[tuple[str, ...]]:
        for name, (unit, _) in definitions.items():
            target, clips = FIGHT_TARGETS.get(name), {body: own[name] for body, own in artists.items() if name in own}
            others = (pair(each, unit) for each in (figures["clip_table"][name], figures["rules_off"][name], clips))
            yield f"`{name}`", pair(figures["rules_on"][name], unit, target), *others, limit(target, unit)

    columns = ("Measure", "Networks and rules", "Clip table and rules", "Networks alone", "Artists' clips", "Target")
    yield "### Whole fights"
    yield (
        f"There are {effort['fights']} free and {effort['fights']} scripted fights of {effort['seconds']} s at 30 "
        "fps, on generated hills that were not trained on, with slopes up to 30°. A scripted fight opens on paths, "
        "then keys random actions, reactions among them, and cuts one in five short. The samples of all fights are "
        "pooled."
    )
    yield (
        "The first column is the product. The second plays the same choreographies through the same loop, but in "
        "place of PoseGPT it looks each pose up in "
        f"{'the cleaned source clips' if artists else 'clips recovered from the pack'} and cross-fades them: the "
        "difference is what PoseGPT adds. The artists' clips are measured uncleaned, each alone on flat ground, and "
        "count for as long as the fights played them. They include the gestures that the recipes add. A clip has no "
        "change of action, so its jolts are those of 0.3 s windows laid end to end."
    )
    yield table(columns, rows(SCENE_MEASURES))
    yield "The measures with a threshold are means over the same fights."
    yield table(columns, rows(THRESHOLD_MEASURES))


def drills(figures: Figures) -> Blocks:
    def both(read: Callable[[Figures], float], unit: str = "count") -> str:
        return pair({body: read(figures[body]) for body in BODIES}, unit)

    def keyed(name: str, unit: str) -> str:
        return both(lambda own: own["interruptions"][name], unit)

    free, minutes = figures["long_fight"], figures["effort"]["long_seconds"] / 60
    rows = [
        ("Ordered pairs of actions, the second keyed midway through the first", keyed("pairs", "count")),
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
    yield table(("Trial", "Result"), rows)


def hits(figures: Figures) -> Blocks:
    hits, joins = figures["hits"], figures["joins"]
    yield "### Hits and joins"
    yield (
        f"There are {hits['hits']:.0f} random hits, half by each body, at 23.976 to 60 fps on slopes up to 15°. The "
        "bodies start 4 to 8 m apart, 3.5 to 5 s earlier. Half name a part, and a third have a keyed target."
    )
    depth, slide = Target(HIT_DEPTH), FIGHT_TARGETS["planted_slide"]
    yield table(
        JUDGED,
        (
            judged("Within 5 cm of the part on their frame", hits["landed"] / hits["hits"], "%", Target(0.95, True)),
            judged("Over 5 cm into some part during the swing", hits["too_deep"] / hits["hits"], "%", Target(0.05)),
            judged("Median depth", hits["median_depth"], "cm", depth),
            judged("Worst depth", hits["worst_depth"], "cm", depth),
            judged("The attacker's worst `planted_slide`", hits["worst_planted_slide"], "cm/s", slide),
        ),
    )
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
    yield "### Accuracy"
    yield (
        "This is the mean distance from the teacher's joints in the root's frame, in closed loop with rules off, "
        f"over {accuracy['fights']} simulated fights of 30 s that were not trained on. With actions only, a body "
        "takes its own route, so on hills it answers to other ground than the record's."
    )
    targets = ("Target", *(limit(target, "cm") for target in JOINT_ERROR.values()))
    yield table(("Forced from the record", "Monster", "Hunter", "Blade tip"), (*rows, targets))
    yield f"The error under misplaced actions is {accuracy['action_authority']:.0f} times that under the right ones."
